/* Copies between the caller's arrays and vectors of neighbouring columns. */
#ifndef GRIDDED_COMP_CPU_PACK_H
#define GRIDDED_COMP_CPU_PACK_H

#include "gridded_comp/compose/digits.h"
#include "gridded_comp/handle.h"

typedef BY_PRECISION(double, float) other_scalar;

KERNEL scalar load_one(const void *data, int64_t at, bool native)
{
    return native ? ((const scalar *)data)[at] : (scalar)((const other_scalar *)data)[at];
}

KERNEL void store_one(void *data, int64_t at, bool native, scalar value)
{
    if (native)
        ((scalar *)data)[at] = value;
    else
        ((other_scalar *)data)[at] = (other_scalar)value;
}

/* Runs that lie far apart defeat the processor's own prefetching. Returns how many runs to look ahead. */
KERNEL int64_t runs_ahead(int64_t length)
{
    enum { VALUES_AHEAD = 512, MOST_RUNS_AHEAD = 16 };
    return cp_least(VALUES_AHEAD / (length + 1) + 1, MOST_RUNS_AHEAD);
}

/* `at` may lie outside the array, so this does not form a pointer to it. */
KERNEL void prefetch(const void *data, int64_t at, bool native)
{
    __builtin_prefetch((const void *)((uintptr_t)data + at * (native ? sizeof(scalar) : sizeof(other_scalar))));
}

/* Moves LANES consecutive values of an array to a vector, or with `out` the other way. */
KERNEL void move_vector(void *data, int64_t at, bool native, real *vector, const bool out)
{
    if (native && out) {
        *(unaligned_real *)((scalar *)data + at) = *vector;
    } else if (native) {
        *vector = *(const unaligned_real *)((scalar *)data + at);
    } else {
        scalar *restrict values = (scalar *)vector;
        other_scalar *restrict others = (other_scalar *)data + at;
        for (int lane = 0; lane < LANES; lane++) {
            if (out)
                others[lane] = (other_scalar)values[lane];
            else
                values[lane] = (scalar)others[lane];
        }
    }
}

/* Columns are neighbours in memory, as in Fortran's (ncol, nlev). Returns how many it moved. */
KERNEL int64_t move_planes(const Field *field, Span span, Packed packed, const bool native, const bool out)
{
    const colphys_view view = field->view;
    int64_t groups = span.count / LANES, start = COLUMN_OFFSET(&view, span.first);
    int64_t ahead = runs_ahead(span.count) * view.level_stride;
    scalar *row = packed.data;
    for (int n = 0; n < view.extent; n++) {
        for (int k = 0; k < field->levels; k++, row += packed.row_step) {
            int64_t at = start + n * view.extra_stride + k * view.level_stride;
            for (int64_t group = 0; group < groups; group++) {
                prefetch(view.data, at + group * LANES + ahead, native);
                move_vector(view.data, at + group * LANES, native, (real *)(row + group * packed.group_step), out);
            }
        }
    }
    return groups * LANES;
}

/* Levels are neighbours in memory, as in C's [ncol][nlev]: squares of LANES levels and columns are transposed. */
KERNEL void move_squares(const Field *field, const int64_t *starts, scalar *rows, int64_t row_step, const bool native,
                         const bool out)
{
    const colphys_view *view = &field->view;
    int levels = field->levels;
    if (view->level_stride < 0) {
        rows += (levels - 1) * row_step;
        row_step = -row_step;
    }
    for (int next = 0; next < levels; next += LANES) {
        int k = next + LANES <= levels ? next : levels - LANES; /* the last square overlaps the one before */
        int64_t at = k - (view->level_stride < 0 ? levels - 1 : 0);
        real square[LANES];
        UNROLL
        for (int i = 0; i < LANES; i++) {
            if (out)
                square[i] = *(real *)(rows + (k + i) * row_step);
            else
                move_vector(view->data, starts[i] + at, native, &square[i], false);
        }
        transpose(square);
        UNROLL
        for (int i = LANES - 1; i >= 0; i--) {
            if (out)
                move_vector(view->data, starts[i] + at, native, &square[i], true);
            else
                *(real *)(rows + (k + i) * row_step) = square[i];
        }
    }
}

/* One group in any layout. Lanes past the last column repeat it, so that they hold valid values.
 * On the way out they go first, and the column's own lane overwrites them. */
KERNEL void move_group(const Field *field, Span span, scalar *rows, int64_t row_step, const bool native, const bool out)
{
    const colphys_view *view = &field->view;
    int64_t starts[LANES];
    for (int lane = 0; lane < LANES; lane++)
        starts[lane] = COLUMN_OFFSET(view, span.first + cp_least(lane, span.count - 1));
    for (int n = 0; n < view->extent; n++, rows += field->levels * row_step) {
        if ((view->level_stride == 1 || view->level_stride == -1) && field->levels >= LANES) {
            move_squares(field, starts, rows, row_step, native, out);
        } else {
            for (int k = 0; k < field->levels; k++) {
                for (int lane = LANES - 1; lane >= 0; lane--) {
                    int64_t at = starts[lane] + k * view->level_stride;
                    if (out)
                        store_one(view->data, at, native, rows[k * row_step + lane]);
                    else
                        rows[k * row_step + lane] = load_one(view->data, at, native);
                }
            }
        }
        for (int lane = 0; lane < LANES; lane++)
            starts[lane] += view->extra_stride;
    }
}

KERNEL void move(const Field *field, Span span, Packed packed, const bool native, const bool out)
{
    const colphys_view *view = &field->view;
    for (int64_t done = 0; done < span.count;) {
        Span rest = {span.first + done, span.count - done};
        Packed place = {packed.data + done / LANES * packed.group_step, packed.group_step, packed.row_step};
        int64_t run =
            view->row_length ? cp_least(rest.count, view->row_length - rest.first % view->row_length) : rest.count;
        if (view->column_stride == 1 && run >= LANES) {
            done += move_planes(field, (Span){rest.first, run}, place, native, out);
        } else {
            move_group(field, rest, place.data, place.row_step, native, out);
            done += LANES;
        }
    }
}

static void pack(const Field *field, Span span, Packed to)
{
    if (field->view.type == SCALAR_TYPE)
        move(field, span, to, true, false);
    else
        move(field, span, to, false, false);
}

/* Into float64 state, whose old digits count. The innermost loop follows the caller's memory. */
KERNEL void merge(const Field *field, Span span, Packed from, const bool adds)
{
    const colphys_view *view = &field->view;
    for (int64_t done = 0; done < span.count; done += LANES) {
        const scalar *rows = from.data + done / LANES * from.group_step;
        const int lanes = (int)cp_least(LANES, span.count - done);
        const bool whole_vectors = view->column_stride == 1 && !view->row_length && lanes == LANES;
        for (int n = 0; n < view->extent; n++, rows += field->levels * from.row_step) {
            for (int first = 0; first < (whole_vectors ? 1 : lanes); first++) {
                double *at =
                    (double *)view->data + COLUMN_OFFSET(view, span.first + done + first) + n * view->extra_stride;
                for (int k = 0; k < field->levels; k++) {
                    double *restrict values = at + k * view->level_stride;
                    const scalar *restrict given = rows + k * from.row_step + first;
                    for (int lane = 0; whole_vectors && lane < LANES; lane++)
                        values[lane] = merged(values[lane], given[lane], adds);
                    if (!whole_vectors)
                        *values = merged(*values, *given, adds);
                }
            }
        }
    }
}

static void unpack(const Field *field, Span span, Packed from)
{
    if (field->view.type == SCALAR_TYPE)
        move(field, span, from, true, true);
    else if (field->adds)
        merge(field, span, from, true);
    else if (field->keeps_old && field->view.type == COLPHYS_FLOAT64)
        merge(field, span, from, false);
    else
        move(field, span, from, false, true);
}

#endif
