/* Runs the loaded columns. Those with the same levels above ground share a handle. */
#include "matching/job.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

double match_usual_step(colphys *handle)
{
    return colphys_find_field(handle, "dtdt_microphysics") ? 10 : 900;
}

static bool is_bound(const Quantity *quantity)
{
    return quantity->used && !quantity->ingredient;
}

/* The handle sees the levels in the source's order, so that its messages count them as the user does. */
void bind_quantity(MatchJob *job, colphys *handle, const Quantity *quantity, double *values, int layers)
{
    const colphys_field *field = &quantity->field;
    int levels = levels_in(field->shape, layers);
    if (levels == 0)
        return;
    colphys_view view = {.data = values + (job->layers_rise ? (levels - 1) * field->extent : 0),
                         .type = COLPHYS_FLOAT64,
                         .column_stride = values_per_column(job, quantity),
                         .level_stride = field->shape == COLPHYS_SURFACE ? 0
                                         : job->layers_rise              ? -field->extent
                                                                         : field->extent,
                         .extra_stride = *field->extra_dimension ? 1 : 0,
                         .extent = *field->extra_dimension ? field->extent : 0,
                         .flags = field->role == COLPHYS_IMPORT && job->request->steps > 1 ? COLPHYS_UNCHANGING : 0};
    if (colphys_bind(handle, field->name, &view) != COLPHYS_OK)
        job_refuse(job, "%s", colphys_message(handle));
}

static void prepare_handle(MatchJob *job, int64_t columns, int layers)
{
    if (job->handle && job->handle_columns == columns && job->handle_levels == layers)
        return;
    if (job->handle)
        job->source->destroy(job->source->context, job->handle);
    job->handle = NULL;
    job->handle = job_create(job, columns, layers);
    job->handle_columns = columns;
    job->handle_levels = layers;
    colphys_set(job->handle, "keep_digits", "0"); /* a restart has only the kernels' digits */
    if (colphys_set(job->handle, "level_order", job->layers_rise ? "bottom_first" : "top_first") != COLPHYS_OK)
        job_refuse(job, "%s", colphys_message(job->handle));
}

/* Integers of 16 bits cannot hold both the ground's pressure and the steps between the highest levels. */
static void blame_packing(const MatchJob *job, char *message)
{
    EACH_QUANTITY(quantity, job)
        if (quantity->used && quantity->reading_count &&
            is_named(quantity, "pressure_hl pressure pressure_edge hybrid_a hybrid_b") &&
            *match_attribute(source_of(job, quantity)->saved, "scale_factor"))
            append_text(message, "; '%s' is packed, perhaps too coarsely", source_of(job, quantity)->saved->name);
}

/* The handle numbers only its own columns, and only the levels above ground. */
static _Noreturn void refuse_run(MatchJob *job, colphys_status status, int64_t step)
{
    const colphys_error *error = colphys_last_error(job->handle);
    char message[MESSAGE_SIZE] = "";
    if (*error->reason && error->column >= 0 && error->column < job->handle_columns) {
        const colphys_field *field = colphys_find_field(job->described, error->field);
        append_text(message, "%s at %s", error->field, name_column(job, job->members[error->column]));
        if (error->level >= 0)
            append_text(message, ", level %d",
                        error->level + (job->layers_rise ? job->layout.levels - job->handle_levels : 0));
        if (error->extra >= 0 && field)
            append_text(message, ", %s %d", field->extra_dimension, error->extra);
        append_text(message, " %s", error->reason);
    } else {
        append_text(message, "%s", colphys_message(job->handle));
    }
    if (strcmp(error->field, "pressure_hl") == 0)
        blame_packing(job, message);
    if (step > 1)
        append_text(message, " (in step %" PRId64 ")", step);
    job_fail(job, status == COLPHYS_ERROR_USAGE ? COLPHYS_ERROR_INPUT : status, "%s", message);
}

static void bind_all(MatchJob *job, bool exports, bool gathered)
{
    EACH_QUANTITY(quantity, job)
        if (is_bound(quantity) && (quantity->field.role == COLPHYS_EXPORT) == exports)
            bind_quantity(job, job->handle, quantity, gathered ? quantity->gathered : quantity->values,
                          job->handle_levels);
}

static void run_members(MatchJob *job, int64_t columns, int layers, bool gathered)
{
    prepare_handle(job, columns, layers);
    bind_all(job, false, gathered);
    EACH_QUANTITY(quantity, job)
        if (is_bound(quantity) && (quantity->field.role == COLPHYS_EXPORT ||
                                   (is_for_some_columns(quantity) && !job->on_ground[*job->members])))
            colphys_bind(job->handle, quantity->field.name, NULL);
    double dt = job->request->dt, usual = match_usual_step(job->described);
    int64_t steps = dt > 0 ? job->request->steps : 1;
    for (int64_t step = 1; step <= steps; step++) {
        if (step == steps) /* only the last step's exports are kept */
            bind_all(job, true, gathered);
        colphys_status status = (dt > 0 || gathered ? colphys_run : colphys_diagnose)(job->handle, dt > 0 ? dt : usual);
        if (status != COLPHYS_OK)
            refuse_run(job, status, step);
        job->report = *colphys_last_run(job->handle);
        job->skipped += step == steps ? job->report.skipped : 0;
        const colphys_field *field;
        for (int i = 0; job->report.repaired && (field = colphys_field_at(job->handle, i)); i++)
            if (field->repaired && job_field(job, field->name))
                job_field(job, field->name)->repaired += field->repaired;
        const char *problem = job->source->stepped ? job->source->stepped(job->source->context, columns) : NULL;
        if (problem)
            job_refuse(job, "%s", problem);
    }
}

/* Moves the members' values to their own array, or back. Below ground, interfaces repeat the surface's value. */
static void gather(MatchJob *job, Quantity *quantity, int64_t columns, int layers, bool back)
{
    int64_t size = values_per_column(job, quantity), extent = quantity->field.extent;
    int64_t kept = levels_in(quantity->field.shape, layers) * extent;
    if (!quantity->gathered)
        quantity->gathered = job_allocate(job, &job->chunk_memory, job->capacity * size, sizeof(double));
    for (int64_t i = 0; i < columns; i++) {
        double *own = quantity->values + job->members[i] * size, *packed = quantity->gathered + i * size;
        memcpy(back ? own : packed, back ? packed : own, kept * sizeof(double));
        if (!back)
            add_buried_weights(job, quantity, own, packed, layers);
        for (int64_t k = kept; back && k < size; k++)
            own[k] = quantity->field.shape == COLPHYS_INTERFACES ? own[k - extent] : NAN;
    }
}

static void run_alike(MatchJob *job, int layers, bool on_ground)
{
    int64_t columns = 0;
    for (int64_t column = 0; column < job->count; column++)
        if (job->above_ground[column] == layers && job->on_ground[column] == on_ground)
            job->members[columns++] = column;
    if (columns == 0)
        return;
    /* colphys_diagnose would leave carried results as they were. A step on copies gives them. */
    bool gathered = columns < job->count || layers < job->layout.levels;
    bool stepping = job->request->dt > 0;
    for (int i = 0; !stepping && i < job->layout.output_count; i++)
        gathered |= is_carried_result(job->written[i]->primal ? job->written[i]->primal : job->written[i]);
    for (int i = 0; gathered && i < job->quantity_count; i++)
        if (is_bound(&job->quantities[i]))
            gather(job, &job->quantities[i], columns, layers, false);
    run_members(job, columns, layers, gathered);
    for (int i = 0; gathered && i < job->layout.output_count; i++)
        if (stepping || job->written[i]->field.role == COLPHYS_EXPORT || is_carried_result(job->written[i]) ||
            job->written[i]->is_twin)
            gather(job, job->written[i], columns, layers, true);
}

/* A column with no water has no results. */
static void mask_land(const MatchJob *job)
{
    for (int i = 0; i < job->layout.output_count; i++) {
        const Quantity *output = job->written[i];
        int64_t size = output->field.role == COLPHYS_IMPORT ? 0 : values_per_column(job, output);
        for (int64_t column = 0; column < job->count; column++)
            for (int64_t k = 0; job->above_ground[column] == 0 && k < size; k++)
                output->values[column * size + k] = NAN;
    }
}

colphys_status match_run(MatchJob *job)
{
    if (setjmp(job->escape))
        return job->status;
    for (int layers = job->layout.levels; layers > 0; layers--)
        for (int on_ground = 0; on_ground <= 1; on_ground++)
            run_alike(job, layers, on_ground);
    mask_land(job);
    return COLPHYS_OK;
}

const colphys_report *match_last_run(const MatchJob *job)
{
    return &job->report;
}

const char *match_repairs(const MatchJob *job, int index, int64_t *count)
{
    if (index >= job->quantity_count)
        return NULL;
    *count = job->quantities[index].repaired;
    return job->quantities[index].field.name;
}

int64_t match_skipped(const MatchJob *job)
{
    return job->skipped;
}
