/* Finds the variable for one quantity. */
#include "matching/job.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef enum Fit { FITS, OTHER_SHAPE, OTHER_LEVELS } Fit;

#define AMOUNTS "cloud_fraction q_liquid q_ice q_rain q_snow q_graupel aerosol_mmr"

/* Each layer holds a share of these, so a column's total is not each layer's value. */
bool is_extensive(const Quantity *quantity)
{
    const char *name = quantity->field.name;
    return strstr(name, "optical_depth") || strstr(name, "_path") || is_named(quantity, "pressure_thickness");
}

/* May one value stand for all levels? Not where it is more likely to be the value at 2 m, or a column's total. */
static bool may_be_uniform(const Quantity *quantity, const Variable *variable, Evidence evidence)
{
    const char *name = quantity->field.name;
    if (gas_of(name) && strcmp(gas_of(name), "h2o") != 0)
        return true;
    if (evidence == BY_MAP)
        return !is_extensive(quantity) && !is_named(quantity, AMOUNTS " pressure pressure_hl pressure_edge");
    bool amount = quantity->field.required || is_named(quantity, AMOUNTS) || is_extensive(quantity);
    return evidence == BY_OWN_NAME && !quantity->ingredient && strcmp(name, "height") != 0 &&
           (variable->rank == 0 || !amount);
}

/* The dimension of the profiles, lacking in a wind, whose cells lie between the points along one of its axes; or -1. */
static int staggered_from(const MatchJob *job, const Variable *wind, int axis)
{
    const Variable *profile = &job->variables[job->profile];
    int own = wind->dimensions[axis], found = -1;
    for (int a = 0; axis_of(profile, own) < 0 && a < profile->rank; a++)
        if (axis_of(wind, profile->dimensions[a]) < 0 &&
            length_of(job, profile->dimensions[a]) == length_of(job, own) - 1)
            found = profile->dimensions[a];
    return wind->rank == profile->rank ? found : -1;
}

/* Winds are moved to the middles of cells, and a sonde's time and place are those of its launch.
 * ECMWF keeps the surface pressure on the first model level. */
static int adapt(MatchJob *job, const Quantity *quantity, int index)
{
    for (int axis = 0; job->profile >= 0 && is_named(quantity, "u v w") && axis < job->variables[index].rank; axis++) {
        int cells = staggered_from(job, &job->variables[index], axis);
        if (cells >= 0)
            index = see_through(job, index, DESTAGGERED, axis, cells);
    }
    int axis = axis_of(&job->variables[index], job->layer_dimension);
    bool alone = job->profile >= 0 && job->variables[job->profile].rank == 1;
    bool at_launch = is_named(quantity, "time lat lon") && (job->sounding || alone);
    return axis >= 0 && (at_launch || is_named(quantity, "log_surface_pressure"))
               ? see_through(job, index, FIRST_VALID, axis, 0)
               : index;
}

static bool is_coefficient(const Quantity *quantity)
{
    return is_named(quantity, "hybrid_a hybrid_b sigma layer_b");
}

static Fit fit(MatchJob *job, const Quantity *quantity, int index, Evidence evidence, Reading *reading)
{
    index = adapt(job, quantity, index);
    const Variable *variable = &job->variables[index];
    const colphys_field *field = &quantity->field;
    *reading =
        (Reading){index, find_level_axis(job, variable, field->shape), -1, .scale = 1, .factor = 1, .category = NAN};
    for (int axis = 0; axis < variable->rank; axis++) {
        int dimension = variable->dimensions[axis];
        int64_t length = job->dimensions[dimension].length;
        if (axis_of(variable, dimension) != axis)
            return OTHER_SHAPE;
        if (axis != reading->level_axis && length != 1 && is_vertical(job, dimension))
            return dimension == job->layer_dimension || length == job->layout.levels + 1 ? OTHER_SHAPE : OTHER_LEVELS;
    }
    if (is_coefficient(quantity)) {
        /* Coefficients are one profile, or CF bounds: a pair for each layer. */
        reading->band_axis = find_bounds_axis(job, variable);
        return reading->level_axis >= 0 && (field->extent == 2) == (reading->band_axis >= 0) ? FITS : OTHER_SHAPE;
    }
    bool flat = job->layer_dimension < 0 && job->interface_dimension < 0;
    if (field->shape == COLPHYS_SURFACE || flat)
        return FITS;
    return reading->level_axis >= 0 || may_be_uniform(quantity, variable, evidence) ? FITS : OTHER_SHAPE;
}

static _Noreturn void refuse_shape(MatchJob *job, const Quantity *quantity, int index)
{
    const colphys_field *field = &quantity->field;
    char found[MESSAGE_SIZE] = "", wanted[MESSAGE_SIZE] = "";
    describe_dimensions(job, &job->variables[index], found);
    if (field->shape == COLPHYS_SURFACE)
        append_text(wanted, "one value for each column");
    else
        append_text(wanted, "%d levels", levels_in(field->shape, job->layout.levels));
    if (field->shape == COLPHYS_LAYERS && job->layer_dimension >= 0)
        append_text(wanted, " along '%s'", job->dimensions[job->layer_dimension].name);
    if (is_extensive(quantity) && field->shape == COLPHYS_LAYERS)
        append_text(wanted, ", each with its share of the column's total");
    job_refuse(job, "%s needs %s, but the input has %s; use --map %s=VARIABLE, or --map %s= to leave it out",
               field->name, wanted, found, field->name, field->name);
}

/* With `insist`, refuses a variable of another shape. Coefficients are tried in several shapes, so never those. */
bool take_variable(MatchJob *job, const Quantity *quantity, int variable, bool insist, Reading *reading)
{
    if (fit(job, quantity, variable, insist ? BY_MAP : BY_RECIPE, reading) == FITS)
        return true;
    if (insist && !is_coefficient(quantity))
        refuse_shape(job, quantity, variable);
    return false;
}

static void take_constant(MatchJob *job, Quantity *quantity)
{
    const char *name = quantity->field.name, *text = quantity->constant;
    if (!quantity->ingredient && colphys_set(job->described, name, text) != COLPHYS_OK)
        job_fail(job, COLPHYS_ERROR_USAGE, "%s", colphys_message(job->described));
    int room = *quantity->field.extra_dimension ? COLPHYS_MAX_EXTENT : 1, count = 0;
    quantity->constants = job_allocate(job, &job->plan_memory, room, sizeof(double));
    for (char *end;; text = end + 1) {
        double value = strtod(text, &end);
        if (end == text || !isfinite(value) || count == room || (*end && *end != ','))
            job_fail(job, COLPHYS_ERROR_USAGE, "--set %s needs a number, not '%s'", name, quantity->constant);
        quantity->constants[count++] = value;
        if (!*end)
            break;
    }
    quantity->field.extent = count;
    if (is_extensive(quantity) && quantity->field.shape == COLPHYS_LAYERS && quantity->constants[0] > 0 &&
        job->layout.levels > 1)
        job_note(job, WARNING, "--set %s gives that to each of %d layers, so a column has %g", name, job->layout.levels,
                 job->layout.levels * quantity->constants[0]);
}

/* A coordinate gives values to a field only if it has a unit, which can also tell what it is (CF chapter 4). */
static Evidence evidence_for(const MatchJob *job, const Quantity *quantity, int index)
{
    const Variable *variable = &job->variables[index];
    Evidence evidence = name_evidence(job, quantity, variable);
    if (is_named(quantity, "time") && evidence < BY_OWN_NAME && !is_time_unit(variable->units))
        return ABSENT;
    if (!is_coordinate(job, variable) || is_coefficient(quantity))
        return evidence;
    if (is_named(quantity, "pressure pressure_hl"))
        return has_pressure_unit(variable) && !is_reference_pressure(variable) ? BY_UNIT : ABSENT;
    if (quantity->field.shape != COLPHYS_SURFACE)
        return *variable->units && !is_named(quantity, "pressure_edge") ? evidence : ABSENT;
    bool by_unit =
        is_named(quantity, "time") ? is_time_unit(variable->units) && !*variable->standard_name
        : is_named(quantity, "lat")
            ? has_word("degrees_north degree_north degrees_N degree_N", variable->units)
            : is_named(quantity, "lon") && has_word("degrees_east degree_east degrees_E degree_E", variable->units);
    return evidence == ABSENT && by_unit ? BY_UNIT : evidence;
}

/* Whether the profiles have all of a reading's dimensions, apart from its levels and bands. */
static bool is_on_grid(const MatchJob *job, const Reading *reading)
{
    const Variable *variable = &job->variables[reading->variable];
    for (int axis = 0; axis < variable->rank; axis++)
        if (axis != reading->level_axis && !is_horizontal(job, variable->dimensions[axis]) &&
            length_of(job, variable->dimensions[axis]) != 1)
            return false;
    return true;
}

typedef struct Candidate {
    int variable;
    Evidence evidence;
    Reading reading;
} Candidate;

/* Higher for the better of two variables: by evidence, then on the grid of the profiles, then data before coordinates,
 * then the longer coordinate, then that in the file of the profiles. */
static double preference(const MatchJob *job, const Candidate *candidate)
{
    const Variable *variable = &job->variables[candidate->variable];
    double rank = candidate->evidence + 0.5 * is_on_grid(job, &candidate->reading);
    if (!is_coordinate(job, variable))
        return rank + 0.4;
    bool with_profiles = job->profile >= 0 && variable->saved->origin == job->variables[job->profile].saved->origin;
    return rank + 0.2 * (length_of(job, variable->dimensions[0]) > 1) + 0.1 * with_profiles;
}

/* Can two variables that both fit be told apart? `best` is preferred to `other`. */
static bool outranks(const MatchJob *job, const Candidate *best, const Candidate *other)
{
    const Variable *a = &job->variables[best->variable], *b = &job->variables[other->variable];
    bool twins = strcmp(a->saved->name, b->saved->name) == 0;
    if (best->evidence > other->evidence ||
        (is_coordinate(job, b) && (twins || !is_coordinate(job, a) || other->evidence == BY_UNIT)))
        return true;
    if (twins) /* in two files: the caller compares their values */
        return a->rank == b->rank && memcmp(a->dimensions, b->dimensions, a->rank * sizeof(int)) == 0;
    return is_on_grid(job, &best->reading) && !is_on_grid(job, &other->reading);
}

static void refuse_rivals(MatchJob *job, const Quantity *quantity, const Candidate *best)
{
    for (int v = 0; v < job->variable_count; v++) {
        Candidate other = {v, v == best->variable ? ABSENT : evidence_for(job, quantity, v)};
        if (other.evidence == ABSENT || fit(job, quantity, v, other.evidence, &other.reading) != FITS ||
            outranks(job, best, &other))
            continue;
        const MatchVariable *a = job->variables[best->variable].saved, *b = job->variables[v].saved;
        job_refuse(job, "%s could be '%s' in %s, or '%s' in %s; choose with --map %s=%s", quantity->field.name, a->name,
                   a->origin, b->name, b->origin, quantity->field.name,
                   strcmp(a->name, b->name) ? "VARIABLE" : "FILE:VARIABLE, or run the files one at a time");
    }
}

static Evidence search_by_name(MatchJob *job, Quantity *quantity)
{
    Candidate best = {-1, ABSENT};
    int misfit = -1;
    for (int v = 0; v < job->variable_count; v++) {
        Candidate next = {v, evidence_for(job, quantity, v)};
        if (next.evidence == ABSENT)
            continue;
        Fit how = fit(job, quantity, v, next.evidence, &next.reading);
        if (how == FITS && (best.variable < 0 || preference(job, &next) > preference(job, &best)))
            best = next;
        /* To pass over a field that is plainly there would give a wrong answer in silence. */
        bool plainly = next.evidence == BY_OWN_NAME ? how != FITS
                                                    : how == OTHER_LEVELS && !is_coordinate(job, &job->variables[v]) &&
                                                          quantity->field.shape == COLPHYS_LAYERS;
        if (plainly && !quantity->ingredient && !is_named(quantity, "height"))
            misfit = v;
    }
    for (const Recipe *recipe = match_recipes; best.evidence < BY_RECIPE && recipe->mark; recipe++)
        if (is_named(quantity, recipe->field) && has_mark(job, recipe->mark) &&
            take_expression(job, quantity, recipe->expression, false))
            return BY_RECIPE;
    if (best.variable < 0 && misfit >= 0)
        refuse_shape(job, quantity, misfit);
    if (best.variable >= 0)
        refuse_rivals(job, quantity, &best);
    quantity->readings[0] = best.reading;
    quantity->reading_count = quantity->stack_count = best.variable >= 0;
    quantity->expression = NULL;
    return best.evidence;
}

static Evidence search_global_attributes(MatchJob *job, Quantity *quantity)
{
    for (const Recipe *recipe = match_global_attributes; job->source->global && recipe->mark; recipe++) {
        double value = strtod(match_attribute(job->source->global, recipe->expression), NULL);
        if (is_named(quantity, recipe->field) && has_mark(job, recipe->mark) && value > 0) {
            fill(job, quantity, value);
            job_note(job, REMARK, "%s is the attribute %s", recipe->field, recipe->expression);
            return BY_RECIPE;
        }
    }
    return ABSENT;
}

/* Looks for a quantity in the request, then in the source. It is not yet `used`. */
bool search(MatchJob *job, Quantity *quantity)
{
    if (!quantity || levels_in(quantity->field.shape, job->layout.levels) == 0)
        return false;
    if (!quantity->searched && quantity->constant) {
        take_constant(job, quantity);
        quantity->evidence = BY_SET;
    } else if (!quantity->searched && quantity->map) {
        quantity->evidence = *quantity->map && take_expression(job, quantity, quantity->map, true) ? BY_MAP : ABSENT;
    } else if (!quantity->searched) {
        quantity->evidence = search_by_name(job, quantity);
        quantity->evidence = quantity->evidence ? quantity->evidence : search_global_attributes(job, quantity);
    }
    quantity->searched = true;
    return quantity->evidence != ABSENT;
}

/* For what the job can do without: an ambiguous variable, or one on another grid, counts as absent. */
bool search_if_plain(MatchJob *job, Quantity *quantity)
{
    if (!quantity || is_flagged(quantity))
        return search(job, quantity);
    jmp_buf outer;
    memcpy(outer, job->escape, sizeof outer);
    volatile bool found = false;
    if (!setjmp(job->escape))
        found = search(job, quantity) && is_on_grid(job, quantity->readings);
    memcpy(job->escape, outer, sizeof outer);
    return found;
}
