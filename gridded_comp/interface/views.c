/* Checks on the shapes and places of the caller's arrays. */
#include "gridded_comp/handle.h"

#include <stdlib.h>

/* Beyond this, offsets could overflow. */
#define MAX_SPAN ((int64_t)1 << 56)

enum { AXES = 4 };

typedef struct {
    int64_t length, bytes;
} Axis;

/* An array's elements: its lowest address, and its axes by falling stride. */
typedef struct {
    uintptr_t first, last;
    int element_bytes;
    Axis axes[AXES];
    const Field *field;
} Lattice;

static void list_axes(const colphys *h, const Field *field, const colphys_view *view, Axis axes[AXES])
{
    int64_t row_length = view->row_length > 0 ? cp_least(view->row_length, h->columns) : h->columns;
    axes[0] = (Axis){row_length, view->column_stride};
    axes[1] = (Axis){row_length ? (h->columns + row_length - 1) / row_length : 1, view->row_stride};
    axes[2] = (Axis){cp_field_levels(h, field), view->level_stride};
    axes[3] = (Axis){view->extent, view->extra_stride};
}

static int by_falling_stride(const void *a, const void *b)
{
    int64_t first = ((const Axis *)a)->bytes, second = ((const Axis *)b)->bytes;
    return (first < second) - (first > second);
}

static Lattice lattice_of(const colphys *h, const Field *field)
{
    const colphys_view *view = &field->view;
    Lattice lattice = {(uintptr_t)view->data, (uintptr_t)view->data, ELEMENT_BYTES(view), .field = field};
    list_axes(h, field, view, lattice.axes);
    for (Axis *axis = lattice.axes; axis < lattice.axes + AXES; axis++) {
        int64_t bytes = axis->length > 1 ? axis->bytes * lattice.element_bytes : 0;
        *(bytes < 0 ? &lattice.first : &lattice.last) += (axis->length - 1) * bytes;
        axis->bytes = llabs(bytes);
    }
    qsort(lattice.axes, AXES, sizeof(Axis), by_falling_stride);
    return lattice;
}

void cp_view_bounds(const colphys *h, const Field *field, char **begin, char **end)
{
    Lattice lattice = lattice_of(h, field);
    *begin = (char *)field->view.data - ((uintptr_t)field->view.data - lattice.first);
    *end = *begin + (lattice.last - lattice.first) + lattice.element_bytes;
}

colphys_status cp_check_view(colphys *h, const Field *field, const colphys_view *view)
{
    const char *name = field->spec.name;
    int levels = cp_field_levels(h, field);
    if (!view->data && h->columns > 0 && levels > 0)
        return cp_fail_field(h, COLPHYS_ERROR_USAGE, field, "%s: the view's data pointer is NULL", name);
    if (view->type < COLPHYS_FLOAT32 || view->type > COLPHYS_FLOAT64 || view->memory < COLPHYS_HOST ||
        view->memory > COLPHYS_PINNED || view->row_length < 0 || (view->flags & ~COLPHYS_UNCHANGING) || view->reserved)
        return cp_fail_field(h, COLPHYS_ERROR_USAGE, field,
                             "%s: the view's type, memory, row_length or flags are not valid", name);
    if ((uintptr_t)view->data % ELEMENT_BYTES(view))
        return cp_fail_field(h, COLPHYS_ERROR_USAGE, field, "%s: the data are not aligned for their type", name);
    if (view->levels && view->levels != levels)
        return cp_fail_field(h, COLPHYS_ERROR_USAGE, field, "%s has the wrong shape: %d levels, where %d are needed",
                             name, view->levels, levels);
    int most = field->spec.extra_dimension ? COLPHYS_MAX_EXTENT : 1;
    if (view->extent < 0 || view->extent > most)
        return cp_fail_field(h, COLPHYS_ERROR_USAGE, field,
                             "%s has the wrong shape: %d bands or tracers, where the most is %d", name, view->extent,
                             most);
    Axis axes[AXES];
    list_axes(h, field, view, axes);
    for (const Axis *axis = axes; axis < axes + AXES; axis++) {
        int64_t limit = MAX_SPAN / (axis->length > 1 ? axis->length : 1);
        if (axis->bytes > limit || axis->bytes < -limit)
            return cp_fail_field(h, COLPHYS_ERROR_USAGE, field, "%s: a stride of %lld is too large", name,
                                 (long long)axis->bytes);
    }
    return COLPHYS_OK;
}

static bool holds(const Lattice *lattice, uintptr_t address)
{
    if (address < lattice->first || address >= lattice->last + lattice->element_bytes)
        return false;
    int64_t rest = (int64_t)(address - lattice->first);
    for (const Axis *axis = lattice->axes; axis < lattice->axes + AXES && axis->bytes; axis++)
        rest -= cp_least(rest / axis->bytes, axis->length - 1) * axis->bytes;
    return rest < lattice->element_bytes;
}

static bool overlaps_itself(const Lattice *lattice)
{
    int64_t span = 0;
    for (const Axis *axis = lattice->axes + AXES - 1; axis >= lattice->axes; axis--) {
        if (axis->length > 1 && axis->bytes <= span)
            return true;
        span += axis->length > 1 ? (axis->length - 1) * axis->bytes : 0;
    }
    return false;
}

/* Interleaved arrays, such as slices of one large array, are fine. Two arrays clash if one holds an end of the other.
 */
static bool clash(const Lattice *a, const Lattice *b)
{
    return holds(a, b->first) || holds(a, b->last) || holds(b, a->first) || holds(b, a->last);
}

colphys_status cp_check_overlaps(colphys *h)
{
    Lattice *lattices = malloc(h->field_count * sizeof(Lattice));
    if (!lattices)
        return cp_out_of_memory(h, h->field_count * sizeof(Lattice));
    colphys_status status = COLPHYS_OK;
    for (int i = 0, count = 0; i < h->field_count && !status; i++) {
        const Field *field = &h->fields[i];
        if (field->given != ARRAY || !field->view.data)
            continue;
        Lattice *lattice = &lattices[count++];
        *lattice = lattice_of(h, field);
        if (field->writes && overlaps_itself(lattice))
            status = cp_fail_field(h, COLPHYS_ERROR_USAGE, field,
                                   "%s is written, but its strides make its values overlap", field->spec.name);
        for (const Lattice *earlier = lattices; earlier < lattice && !status; earlier++) {
            const Field *other = earlier->field;
            if ((field->writes || other->writes) && clash(lattice, earlier))
                status = cp_fail_field(h, COLPHYS_ERROR_USAGE, field,
                                       "%s and %s overlap in memory, and one of them is written", other->spec.name,
                                       field->spec.name);
        }
    }
    free(lattices);
    return status;
}
