/* A job's life cycle, memory and messages. */
#include "matching/job.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct Block {
    Block *next;
    max_align_t data[];
};

void job_fail(MatchJob *job, colphys_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(job->message, sizeof job->message, format, arguments);
    va_end(arguments);
    job->status = status;
    longjmp(job->escape, 1);
}

static const char *keep_text(MatchJob *job, const char *format, va_list arguments)
{
    char text[MESSAGE_SIZE];
    vsnprintf(text, sizeof text, format, arguments);
    size_t size = strlen(text) + 1;
    return memcpy(job_allocate(job, &job->plan_memory, (int64_t)size, 1), text, size);
}

const char *job_text(MatchJob *job, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = keep_text(job, format, arguments);
    va_end(arguments);
    return text;
}

void job_note(MatchJob *job, Weight weight, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (job->note_count < MAX_NOTES)
        job->notes[job->note_count++] = (Note){keep_text(job, format, arguments), format, weight};
    va_end(arguments);
}

void job_warn_once(MatchJob *job, const char *format, ...)
{
    for (int i = 0; i < job->note_count; i++)
        if (job->notes[i].format == format)
            return;
    va_list arguments;
    va_start(arguments, format);
    if (job->note_count < MAX_NOTES)
        job->notes[job->note_count++] = (Note){keep_text(job, format, arguments), format, WARNING};
    va_end(arguments);
}

void match_tell(MatchJob *job)
{
    for (Weight weight = WARNING; weight < WEIGHTS; weight++)
        for (int i = job->notes_told; i < job->note_count; i++)
            if (job->notes[i].weight == weight)
                job->source->note(job->source->context, job->notes[i].text, weight == WARNING);
    job->notes_told = job->note_count;
}

/* `message` holds MESSAGE_SIZE bytes. */
void append_text(char *message, const char *format, ...)
{
    size_t end = strlen(message);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message + end, MESSAGE_SIZE - end, format, arguments);
    va_end(arguments);
}

void *job_allocate(MatchJob *job, Block **memory, int64_t count, size_t size)
{
    Block *block = calloc(1, sizeof *block + (size_t)count * size);
    if (!block)
        job_fail(job, COLPHYS_ERROR_MEMORY, "out of memory");
    block->next = *memory;
    *memory = block;
    return block->data;
}

void job_free(Block **memory)
{
    while (*memory) {
        Block *next = (*memory)->next;
        free(*memory);
        *memory = next;
    }
}

colphys *job_create(MatchJob *job, int64_t columns, int levels)
{
    colphys *handle = NULL;
    const char *problem = job->source->create(job->source->context, job->components, columns, levels, &handle);
    if (problem)
        job_fail(job, COLPHYS_ERROR_USAGE, "%s", problem);
    /* With no step, the drag's heating is the rate at this instant. */
    const char *finite_step = "gwd.finite_step";
    if (job->request->dt == 0 && !job_setting(job, finite_step) && colphys_find_option(handle, finite_step))
        colphys_set(handle, finite_step, "0");
    if (job->aerosol_types)
        colphys_set(handle, "radiation.aerosol_types", job->aerosol_types); /* plan_aerosols has tried it */
    return handle;
}

const char *job_setting(const MatchJob *job, const char *name)
{
    return last_setting(job->request->settings, job->request->setting_count, name);
}

Quantity *job_quantity(const MatchJob *job, const char *name)
{
    for (int i = 0; *name && i < job->quantity_count; i++) {
        const colphys_field *field = &job->quantities[i].field;
        if (field->role != COLPHYS_EXPORT && (strcmp(field->name, name) == 0 || strcmp(field->alias, name) == 0))
            return &job->quantities[i];
    }
    return NULL;
}

Quantity *job_field(const MatchJob *job, const char *name)
{
    EACH_QUANTITY(quantity, job)
        if (strcmp(quantity->field.name, name) == 0)
            return quantity;
    return NULL;
}

Quantity *job_used(const MatchJob *job, const char *name)
{
    Quantity *quantity = job_quantity(job, name);
    return quantity && quantity->used ? quantity : NULL;
}

Quantity *job_grid(const MatchJob *job)
{
    Quantity *pressure = job_quantity(job, "pressure_hl");
    return pressure ? pressure : job_quantity(job, "depth_hl");
}

int64_t values_per_column(const MatchJob *job, const Quantity *quantity)
{
    return (int64_t)levels_in(quantity->field.shape, job->layout.levels) * quantity->field.extent;
}

const double *column_of(const MatchJob *job, const Quantity *quantity, int64_t column)
{
    return quantity->values + column * values_per_column(job, quantity);
}

static void release(MatchJob *job)
{
    if (job->handle)
        job->source->destroy(job->source->context, job->handle);
    if (job->described)
        job->source->destroy(job->source->context, job->described);
    job_free(&job->lens_memory);
    job_free(&job->chunk_memory);
    job_free(&job->plan_memory);
}

static colphys_status plan(MatchJob *job)
{
    if (setjmp(job->escape))
        return job->status;
    job->components = job->request->components;
    open_view(job);
    if (!plan_inputs(job)) {
        MatchJob fresh = {.source = job->source, .request = job->request};
        memcpy(fresh.escape, job->escape, sizeof fresh.escape);
        release(job);
        *job = fresh;
        job->components = job_text(job, "sun,%s", job->request->components);
        open_view(job);
        plan_inputs(job);
    }
    plan_outputs(job);
    note_plan(job);
    return COLPHYS_OK;
}

colphys_status match_open(MatchJob **job, const MatchSource *source, const MatchRequest *request)
{
    *job = calloc(1, sizeof **job);
    if (!*job)
        return COLPHYS_ERROR_MEMORY;
    (*job)->source = source;
    (*job)->request = request;
    return plan(*job);
}

void match_close(MatchJob *job)
{
    if (!job)
        return;
    release(job);
    free(job);
}

const char *match_message(const MatchJob *job)
{
    return job ? job->message : "out of memory";
}

const MatchLayout *match_layout(const MatchJob *job)
{
    return &job->layout;
}

MatchUse match_use(const MatchJob *job, int variable)
{
    return job->uses[variable];
}

colphys *match_described(const MatchJob *job)
{
    return job->described;
}
