/* The birth and death of a handle. step.c has its life. */
#include "gridded_comp/handle.h"

#include <stdlib.h>

colphys_status colphys_create(colphys **handle, const char *components, int64_t columns, int levels)
{
    if (!handle)
        return COLPHYS_ERROR_USAGE;
    colphys *h = *handle = calloc(1, sizeof(colphys));
    if (!h)
        return COLPHYS_ERROR_MEMORY;
    cp_fail(h, COLPHYS_OK, "%s", "");
    if (columns < 0 || columns > COLPHYS_MAX_COLUMNS)
        return cp_fail(h, COLPHYS_ERROR_USAGE, "%lld columns: the allowed range is 0 to %d", (long long)columns,
                       COLPHYS_MAX_COLUMNS);
    if (levels < 1 || levels > COLPHYS_MAX_LEVELS)
        return cp_fail(h, COLPHYS_ERROR_USAGE, "%d levels: the allowed range is 1 to %d", levels, COLPHYS_MAX_LEVELS);
    h->columns = columns;
    h->levels = levels;
    h->absent.spec.shape = SURFACE;
    colphys_status status = cp_choose_schemes(h, cp_or_empty(components));
    if (!status)
        status = cp_link(h);
    if (!status)
        status = cp_add_totals(h);
    if (!status)
        status = cp_set_order(h, "");
    h->created = !status;
    return status;
}

void colphys_destroy(colphys *h)
{
    if (!h)
        return;
    while (h->allocations)
        colphys_free(h, h->allocations->pointer);
    for (Field *field = h->fields; field && field < h->fields + h->field_count; field++) {
        free(field->constants);
        cp_release(h, field->kept_memory, field->kept);
    }
    cp_gpu_destroy(h);
    for (Option *option = h->options; option && option < h->options + h->option_count; option++) {
        cp_empty_table(option);
        free(option->text);
        free(option->list);
    }
    for (Part *part = h->parts; part < h->parts + h->part_count; part++) {
        free(part->fields);
        free(part->tunables);
        free(part->carried);
        free(part->tables);
    }
    cp_cpu_destroy(h);
    free(h->fields);
    free(h->options);
    free(h);
}

colphys_status colphys_set_stream(colphys *h, void *stream)
{
    if (!h)
        return COLPHYS_ERROR_USAGE;
    h->stream = stream;
    return COLPHYS_OK;
}

const char *colphys_version(void)
{
    return COLPHYS_VERSION;
}

colphys_type colphys_precision(void)
{
    return SCALAR_TYPE;
}
