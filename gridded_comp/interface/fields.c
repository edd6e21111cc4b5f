/* A handle's fields: how callers find them, and bind to them. */
#include "gridded_comp/handle.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const colphys_field *colphys_field_at(colphys *h, int index)
{
    if (!h || !h->created)
        return NULL;
    cp_configure(h);
    for (const Field *field = h->fields; field < h->fields + h->field_count && index >= 0; field++)
        if (!field->hidden && !field->dormant && !field->primal && index-- == 0)
            return &field->info;
    return NULL;
}

const colphys_field *colphys_find_field(colphys *h, const char *name)
{
    if (!h || !h->created)
        return NULL;
    cp_configure(h);
    const Field *field = cp_field(h, cp_or_empty(name));
    if (field && !field->hidden)
        return &field->info;
    cp_unknown_name(h, "field", cp_or_empty(name));
    return NULL;
}

/* Whether a plan made for one view serves the other, so that a host can rebind at each step for free. */
static bool same_layout(colphys_view a, colphys_view b)
{
    a.data = b.data;
    return !memcmp(&a, &b, sizeof a);
}

static void give(colphys *h, Field *field, Given given, colphys_view view)
{
    if (given != field->given || !same_layout(view, field->binding))
        h->configured = h->planned = false;
    if (view.data != field->binding.data)
        cp_gpu_forget(h, field);
    cp_release(h, field->kept_memory, field->kept);
    field->kept = NULL;
    field->given = given;
    field->binding = view;
    field->on_gpu = h->aimed = false;
}

colphys_status cp_set_constants(colphys *h, Field *field, const double *values, int count)
{
    const colphys_field *info = &field->info;
    cp_configure(h);
    if (field->role == EXPORT)
        return cp_fail_field(h, COLPHYS_ERROR_USAGE, field, "%s is an output, so it cannot be set", info->name);
    if (count > 1 && !field->spec.extra_dimension)
        return cp_fail_field(h, COLPHYS_ERROR_USAGE, field, "%s has no bands, so it takes one number, not %d",
                             info->name, count);
    for (int i = 0; i < count; i++)
        if (!isfinite(values[i]) || values[i] < info->minimum || values[i] > info->maximum)
            return cp_fail_field(h, COLPHYS_ERROR_INPUT, field, "%s is set to %g; the allowed range is %g to %g [%s]",
                                 info->name, values[i], info->minimum, info->maximum, info->unit);
    double *constants = malloc(count * sizeof(double));
    if (!constants)
        return cp_out_of_memory(h, count * sizeof(double));
    memcpy(constants, values, count * sizeof(double));
    give(h, field, CONSTANT,
         (colphys_view){constants, COLPHYS_FLOAT64, .extra_stride = 1, .extent = count, .flags = COLPHYS_UNCHANGING});
    free(field->constants);
    field->constants = constants;
    return COLPHYS_OK;
}

colphys_status colphys_bind(colphys *h, const char *name, const colphys_view *view)
{
    if (!h || !h->created)
        return COLPHYS_ERROR_USAGE;
    const Option *option = cp_option(h, cp_or_empty(name));
    Field *field = option ? option->sweep : cp_field(h, cp_or_empty(name));
    if (option && !field)
        return cp_fail(h, COLPHYS_ERROR_USAGE, "the option %s cannot vary by column", name);
    if (!field || (field->hidden && !option))
        return cp_unknown_name(h, strchr(cp_or_empty(name), '.') ? "option" : "field", cp_or_empty(name));
    if (!view) {
        if (field->given)
            give(h, field, NOTHING, (colphys_view){0});
        return COLPHYS_OK;
    }
    colphys_status status = cp_check_view(h, field, view);
    if (status)
        return status;
    colphys_view tidy = *view;
    tidy.extent = view->extent ? view->extent : 1;
    tidy.memory = view->memory == COLPHYS_DEVICE ? COLPHYS_DEVICE : COLPHYS_HOST;
    if (tidy.row_length >= h->columns || tidy.row_stride == tidy.row_length * tidy.column_stride)
        tidy.row_length = tidy.row_stride = 0;
    if (cp_field_levels(h, field) == 1)
        tidy.level_stride = 0;
    give(h, field, ARRAY, tidy);
    return COLPHYS_OK;
}
