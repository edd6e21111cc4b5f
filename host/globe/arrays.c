#include "arrays.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define HALO 2
#define NAN_BYTE 0xff /* in either type */

static size_t type_size(int32_t type)
{
    return type == COLPHYS_FLOAT32 ? sizeof(float) : sizeof(double);
}

static int64_t offset_of(const colphys_view *view, int64_t column, int level, int extra)
{
    int64_t row = view->row_length ? column / view->row_length : 0;
    return row * view->row_stride + (column - row * view->row_length) * view->column_stride +
           level * view->level_stride + extra * view->extra_stride;
}

static void lay_out(BoundArray *array, const Arrays *arrays, int extent)
{
    const Layout *layout = &arrays->layout;
    int64_t row = layout->row_length, padded_row = row ? row + 2 * HALO : 0;
    int64_t places = row ? (arrays->columns + row - 1) / row * padded_row : arrays->columns;
    colphys_view view = {.type = layout->type, .row_length = row, .extent = extent};
    view.column_stride = layout->c_order ? array->levels * extent : 1;
    view.level_stride = layout->c_order ? extent : places;
    view.extra_stride = layout->c_order ? 1 : places * array->levels;
    view.row_stride = padded_row * view.column_stride;
    int64_t origin = row ? HALO * view.column_stride : 0;
    if (layout->level_order != TOP_FIRST) {
        origin += (array->levels - 1) * view.level_stride;
        view.level_stride = -view.level_stride;
    }
    array->view = view;
    array->origin = (size_t)origin * type_size(view.type);
    array->bytes = (size_t)(places * array->levels * extent) * type_size(view.type);
}

/* Without a source, every value is `constant`. */
static void store(const Arrays *arrays, const BoundArray *array, const SampleField *source, double constant)
{
    enum { BATCH = 256 }; /* columns whose values stay in cache */
    const colphys_view view = array->view;
#pragma omp parallel for if (arrays->columns > 16 * BATCH)
    for (int64_t first = 0; first < arrays->columns; first += BATCH)
        for (int n = 0; n < view.extent; n++)
            for (int k = 0; k < array->levels; k++)
                for (int64_t c = first; c < first + BATCH && c < arrays->columns; c++) {
                    int64_t from = arrays->order ? arrays->order[c] : c;
                    double value = source ? source->values[(from * view.extent + n) * array->levels + k] : constant;
                    if (view.type == COLPHYS_FLOAT32)
                        ((float *)view.data)[offset_of(&view, c, k, n)] = (float)value;
                    else
                        ((double *)view.data)[offset_of(&view, c, k, n)] = value;
                }
}

static colphys_status bind_block(const Arrays *arrays, BoundArray *array, colphys_memory memory)
{
    array->view.data = (char *)array->block + array->origin;
    array->view.memory = memory;
    colphys_view view = array->view;
    if (arrays->layout.level_order == BOTTOM_FIRST_BY_OPTION) {
        view.data = (char *)view.data + (array->levels - 1) * view.level_stride * (int64_t)type_size(view.type);
        view.level_stride = -view.level_stride;
    }
    return colphys_bind(arrays->handle, array->name, &view);
}

static bool holds_values(const Arrays *arrays, const BoundArray *array)
{
    return array->role != COLPHYS_EXPORT || !arrays->discard_exports;
}

static colphys_status duplicate(const Arrays *arrays, const BoundArray *array, void **copy, const void *block,
                                colphys_memory memory)
{
    colphys_status status = colphys_allocate(arrays->handle, memory, array->bytes, copy);
    return status || !holds_values(arrays, array) ? status : colphys_copy(arrays->handle, *copy, block, array->bytes);
}

static colphys_status add_array(Arrays *arrays, const colphys_field *field, int levels, const SampleField *source)
{
    BoundArray *array = &arrays->bound[arrays->count++];
    *array = (BoundArray){.name = field->name, .role = (colphys_role)field->role, .levels = levels};
    lay_out(array, arrays, source ? source->extent : field->extent > 1 ? field->extent : 1);
    colphys_status status = colphys_allocate(arrays->handle, COLPHYS_HOST, array->bytes, &array->block);
    if (status || (status = bind_block(arrays, array, COLPHYS_HOST)))
        return status;
    if (holds_values(arrays, array) && (array->role == COLPHYS_EXPORT || arrays->layout.row_length))
        memset(array->block, NAN_BYTE, array->bytes);
    if (array->role != COLPHYS_EXPORT)
        store(arrays, array, source, field->initial);
    return COLPHYS_OK;
}

colphys_status arrays_bind(Arrays *arrays, const Sample *inputs, Exports exports)
{
    bool flipped = arrays->layout.level_order == BOTTOM_FIRST_BY_OPTION;
    colphys_status status = colphys_set(arrays->handle, "level_order", flipped ? "bottom_first" : "top_first");
    const colphys_field *field;
    for (int i = 0; !status && (field = colphys_field_at(arrays->handle, i)); i++) {
        const SampleField *source = sample_find(inputs, field->name);
        if (source && source->levels > 0 && field->role != COLPHYS_EXPORT && !field->given)
            status = add_array(arrays, field, source->levels, source);
    }
    for (int i = 0; !status && (field = colphys_field_at(arrays->handle, i)); i++) {
        int levels = levels_in(field->shape, inputs->levels);
        bool wanted = field->role == COLPHYS_EXPORT ? *field->scheme && (field->principal || exports == ALL_EXPORTS)
                                                    : field->role == COLPHYS_STATE && !isnan(field->initial);
        if (wanted && levels > 0 && !field->given)
            status = add_array(arrays, field, levels, NULL);
    }
    return status;
}

colphys_status arrays_bind_twins(Arrays *arrays, double value)
{
    colphys_status status = COLPHYS_OK;
    for (int i = 0, count = arrays->count; !status && i < count; i++) {
        char name[128];
        snprintf(name, sizeof name, "d(%s)", arrays->bound[i].name);
        const colphys_field *found = colphys_find_field(arrays->handle, name);
        if (!found)
            return COLPHYS_ERROR_USAGE;
        colphys_field twin = *found;
        twin.role = COLPHYS_STATE;
        twin.initial = value;
        status = add_array(arrays, &twin, arrays->bound[i].levels, NULL);
    }
    return status;
}

/* The old block goes last, as the library may hold it pinned while it is bound. */
static colphys_status move_array(const Arrays *arrays, BoundArray *array, colphys_memory memory)
{
    void *block = array->block, *saved = array->saved;
    colphys_status status = duplicate(arrays, array, &array->block, block, memory);
    if (!status && saved)
        status = duplicate(arrays, array, &array->saved, saved, memory);
    if (status || (status = bind_block(arrays, array, memory)) || (status = colphys_free(arrays->handle, saved)))
        return status;
    return colphys_free(arrays->handle, block);
}

colphys_status arrays_move(Arrays *arrays, colphys_memory memory)
{
    colphys_status status = COLPHYS_OK;
    for (int i = 0; !status && i < arrays->count; i++)
        status = move_array(arrays, &arrays->bound[i], memory);
    return status;
}

colphys_status arrays_save_state(Arrays *arrays)
{
    colphys_status status = COLPHYS_OK;
    for (BoundArray *array = arrays->bound; !status && array < arrays->bound + arrays->count; array++)
        if (array->role == COLPHYS_STATE && !array->saved)
            status = duplicate(arrays, array, &array->saved, array->block, (colphys_memory)array->view.memory);
    return status;
}

colphys_status arrays_restore_state(const Arrays *arrays)
{
    colphys_status status = COLPHYS_OK;
    for (const BoundArray *array = arrays->bound; !status && array < arrays->bound + arrays->count; array++)
        if (array->saved)
            status = colphys_copy(arrays->handle, array->block, array->saved, array->bytes);
    return status;
}

bool arrays_read(const Arrays *arrays, Sample *results)
{
    for (const BoundArray *array = arrays->bound; array < arrays->bound + arrays->count; array++) {
        if (array->role == COLPHYS_IMPORT)
            continue;
        const colphys_view *view = &array->view;
        SampleField *field = sample_add(results, array->name, view->extent, array->levels);
        if (!field)
            return false;
        double *value = field->values;
        for (int64_t c = 0; c < arrays->columns; c++)
            for (int n = 0; n < field->extent; n++)
                for (int k = 0; k < field->levels; k++) {
                    int64_t at = offset_of(view, c, k, n);
                    *value++ = view->type == COLPHYS_FLOAT32 ? ((float *)view->data)[at] : ((double *)view->data)[at];
                }
    }
    return true;
}
