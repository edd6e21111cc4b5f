/* Which way the input allows to the pressure at interfaces. */
#include "matching/job.h"

#include <stdlib.h>
#include <string.h>

static bool flagged(const MatchJob *job, const char *name)
{
    return is_flagged(job_quantity(job, name));
}

static bool use_surface_pressure(MatchJob *job)
{
    Quantity *plain = job_quantity(job, "surface_pressure"), *logarithm = job_quantity(job, "log_surface_pressure");
    plain->used = !is_flagged(logarithm) && search(job, plain);
    logarithm->used = !plain->used && search(job, logarithm);
    return plain->used || logarithm->used;
}

static bool search_in_shape(MatchJob *job, Quantity *quantity, int shape, int extent)
{
    quantity->searched = false;
    quantity->field.shape = shape;
    quantity->field.extent = extent;
    return search(job, quantity);
}

/* Coefficients come at interfaces, as a pair of bounds for each layer, or only for the middles of layers. */
static bool search_hybrid(MatchJob *job, int shape, int extent)
{
    Quantity *a = job_quantity(job, "hybrid_a"), *b = job_quantity(job, "hybrid_b"),
             *sigma = job_quantity(job, "sigma");
    if (!is_flagged(sigma) && search_in_shape(job, b, shape, extent) && search_in_shape(job, a, shape, extent)) {
        b->used = a->used = true;
        Quantity *p0 = job_quantity(job, "hybrid_p0");
        p0->used = !has_pressure_unit(source_of(job, a)) && search(job, p0);
    } else if (search_in_shape(job, sigma, shape, extent)) {
        sigma->used = true;
        a->used = search_in_shape(job, a, shape, extent) && a->evidence >= BY_RECIPE;
        use(job, "top_pressure");
    }
    return b->used || sigma->used;
}

static void drop_hybrid(MatchJob *job)
{
    EACH_QUANTITY(quantity, job)
        quantity->used &= !is_named(quantity, "hybrid_a hybrid_b hybrid_p0 sigma top_pressure");
}

/* ---- ECMWF's model levels, whose files lack the coefficients ---- */

static bool has_model_levels(const MatchJob *job)
{
    const Variable *levels = coordinate_of(job, job->layer_dimension);
    return variable_named(job, "lnsp") >= 0 ||
           (levels &&
            (has_word("hybrid model_level", levels->name) || has_word("model_level_number", levels->standard_name) ||
             (strstr(levels->standard_name, "hybrid_sigma") && !has_pressure_unit(levels))));
}

/* cfgrib can keep them as an attribute of each profile. Returns NULL unless they are for these levels. */
static const double *grib_coefficients(MatchJob *job)
{
    const char *text = job->profile >= 0 ? match_attribute(job->variables[job->profile].saved, "GRIB_pv") : "";
    if (!*text)
        return job->layout.levels == IFS_LEVELS && has_model_levels(job) ? match_ifs_coefficients : NULL;
    int wanted = 2 * (job->layout.levels + 1), count = 0;
    double *values = job_allocate(job, &job->plan_memory, wanted + 1, sizeof *values);
    for (char *end; count <= wanted && (values[count] = strtod(text, &end), end > text); text = end)
        count++;
    return count == wanted ? values : NULL;
}

static bool use_grib_coefficients(MatchJob *job)
{
    const double *values = grib_coefficients(job);
    for (int i = 0; values && i < 2; i++) {
        Quantity *quantity = job_quantity(job, i ? "hybrid_b" : "hybrid_a");
        compute(quantity);
        quantity->field.shape = COLPHYS_INTERFACES, quantity->field.extent = 1;
        quantity->profile = values + (i ? job->layout.levels + 1 : 0);
    }
    if (values == match_ifs_coefficients)
        job_note(job, ASSUMPTION, "assumed hybrid_a and hybrid_b: those of the 137 levels of ERA5 and the IFS");
    return values;
}

static _Noreturn void refuse_pressure(MatchJob *job)
{
    const Variable *levels = coordinate_of(job, job->layer_dimension);
    int count = job->layout.levels;
    if (levels && has_model_levels(job) && !job->sounding) {
        const double *numbers = read_whole(job, (int)(levels - job->variables));
        job_refuse(job,
                   "the input has only the %d model levels %g to %g, and no coefficients for just those. A column "
                   "needs all model levels, down to the ground (1 to 137 for ERA5); for other models, add a file with "
                   "hyai and hybi",
                   count, numbers[0], numbers[count - 1]);
    }
    const char *hint =
        !levels           ? ""
        : !*levels->units ? job_text(job, "; if the levels are pressures, use --units %s=hPa, or Pa", levels->name)
        : has_pressure_unit(levels) ? job_text(job,
                                               "; '%s' holds only reference pressures, for a standard surface, so add "
                                               "a file with the coefficients (CDO drops CAM's hyai and hybi)",
                                               levels->name)
                                    : "";
    job_refuse(job,
               "the input lacks pressure_hl at %d interfaces; use --map pressure_hl=VARIABLE, or map surface_pressure "
               "with hybrid_a and hybrid_b, with pressure_thickness, or with pressure%s",
               count + 1, hint);
}

/* The most exact way that the input allows, unless the flags name the ingredients of another. */
static PressureRecipe choose_recipe(MatchJob *job, const Quantity *interfaces)
{
    bool hybrid = flagged(job, "hybrid_a") || flagged(job, "hybrid_b") || flagged(job, "sigma");
    bool thickness = flagged(job, "pressure_thickness"), edges = flagged(job, "pressure_edge");
    bool any = !hybrid && !thickness && !edges && !flagged(job, "pressure");
    /* Some models label their interfaces with a reference profile. */
    bool label = interfaces->used && interfaces->evidence < BY_OWN_NAME && source_of(job, interfaces)->rank == 1;
    if (interfaces->used && (interfaces->evidence >= BY_MAP || (any && !label)))
        return PRESSURE_GIVEN;
    if ((any || hybrid) && (search_hybrid(job, COLPHYS_INTERFACES, 1) || search_hybrid(job, COLPHYS_LAYERS, 2))) {
        if (hybrid || use_surface_pressure(job) || !search(job, job_quantity(job, "pressure_thickness")))
            return FROM_HYBRID;
        drop_hybrid(job);
    }
    if ((any || thickness) && !job->sounding && use(job, "pressure_thickness"))
        return FROM_THICKNESS;
    if ((any || edges) && use(job, "pressure_edge"))
        return FROM_EDGES;
    if (any && label)
        return PRESSURE_GIVEN;
    if ((any || hybrid) && search_hybrid(job, COLPHYS_LAYERS, 1))
        compute(job_quantity(job, "pressure"));
    if (job_used(job, "pressure") || (!hybrid && use(job, "pressure")))
        return FROM_MID_LEVELS;
    if (any && use_grib_coefficients(job))
        return FROM_HYBRID;
    refuse_pressure(job);
}

/* Summing from the surface would put all rounding into the thinnest layers, so the top is preferred as a start. */
static void plan_thickness(MatchJob *job)
{
    const Quantity *thickness = job_used(job, "pressure_thickness");
    Quantity *middles = job_quantity(job, "pressure");
    middles->used = search(job, middles) && middles->evidence > BY_UNIT;
    if (use(job, "top_pressure") || (middles->used && !flagged(job, "surface_pressure")))
        return;
    if (job->layout.levels == 72 && thickness->reading_count && !strcmp(source_of(job, thickness)->name, "DELP") &&
        !flagged(job, "surface_pressure")) {
        fill(job, job_quantity(job, "top_pressure"), 1);
        job_note(job, ASSUMPTION, "assumed top_pressure: 1 Pa, as on the 72 levels of GEOS and MERRA-2");
    } else if (!use_surface_pressure(job)) {
        job_refuse(job,
                   "pressure_thickness needs a start: use --map surface_pressure=VARIABLE, or --set top_pressure=PA");
    }
}

/* Sondes and model levels begin next to the ground. The fixed levels of a whole grid do not. */
static bool may_end_at_ground(const MatchJob *job)
{
    const Quantity *middles = job_used(job, "pressure");
    if (!middles || !middles->reading_count || job->profile < 0)
        return false;
    const Variable *profile = &job->variables[job->profile];
    for (int axis = 0; axis < profile->rank; axis++)
        if (length_of(job, profile->dimensions[axis]) > 1 &&
            axis_of(source_of(job, middles), profile->dimensions[axis]) < 0)
            return false;
    return true;
}

/* What is not needed, but lets the order of the layers and the ground be checked. */
static void use_witnesses(MatchJob *job)
{
    Quantity *surface = job_quantity(job, "surface_pressure"), *order = job_quantity(job, "layer_b");
    if (!surface->used && !job_used(job, "log_surface_pressure") && !surface->constant)
        surface->used = search_if_plain(job, surface) && has_pressure_unit(source_of(job, surface)) &&
                        !find_conversion(job->source, source_of(job, surface)->units, "Pa", &(double){0}, &(double){0});
    if (job->pressure_recipe == FROM_HYBRID)
        order->used = search_if_plain(job, order);
}

void plan_pressure(MatchJob *job)
{
    static const char *const from[] = {[FROM_HYBRID] = "hybrid or sigma coefficients",
                                       [FROM_THICKNESS] = "layer thickness",
                                       [FROM_EDGES] = "one interface of each layer",
                                       [FROM_MID_LEVELS] = "pressure levels"};
    Quantity *interfaces = job_quantity(job, "pressure_hl");
    if (!interfaces)
        return;
    PressureRecipe recipe = job->pressure_recipe = choose_recipe(job, interfaces);
    if (recipe != PRESSURE_GIVEN) {
        *interfaces = (Quantity){.field = interfaces->field, .used = true, .searched = true, .evidence = COMPUTED};
        job_note(job, REMARK, "pressure_hl is computed from %s%s", from[recipe],
                 recipe == FROM_MID_LEVELS ? ": interfaces lie halfway, and levels below ground are left out" : "");
    }
    if (recipe == FROM_THICKNESS) {
        plan_thickness(job);
    } else if (recipe == FROM_EDGES) {
        use(job, "pressure");
        use(job, "top_pressure");
        use_surface_pressure(job);
    } else if (recipe != PRESSURE_GIVEN && !use_surface_pressure(job)) {
        if (recipe == FROM_HYBRID || !may_end_at_ground(job))
            job_refuse(job, "%s need the surface pressure; add its file, or use --map surface_pressure=VARIABLE",
                       from[recipe]);
        job_note(job, ASSUMPTION, "assumed surface_pressure: that of the lowest level");
    }
    use_witnesses(job);
}
