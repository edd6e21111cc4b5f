/* For derivatives, each field x gets a twin d(x). It holds the tangent or the adjoint of x, and the runners check, move
 * and store it as they do any field. */
#include "gridded_comp/handle.h"

#include <float.h>
#include <stdio.h>

colphys_status cp_add_twins(colphys *h)
{
#ifndef COLPHYS_DERIVATIVES
    return cp_fail(h, COLPHYS_ERROR_USAGE, "this build of colphys has no derivatives; they need a C++ compiler");
#else
    for (Field *field = h->fields, *end = field + h->field_count; field < end && !h->absent.twin; field++) {
        const FieldSpec *of = &field->spec;
        char *name = h->fields[h->field_count].twin_name;
        (void)snprintf(name, NAME_SIZE, "d(%s)", of->name);
        FieldSpec spec = {name,
                          of->role,
                          of->shape,
                          cp_or_empty(of->unit),
                          "The tangent or the adjoint of that field",
                          .valid = {-FLT_MAX, FLT_MAX},
                          DEFAULT(0),
                          .extra_dimension = of->extra_dimension};
        field->twin = cp_add_field(h, &spec, field->info.scheme);
        field->twin->primal = field;
        field->twin->hidden = field->hidden && !cp_option(h, of->name);
    }
    h->absent.twin = &h->absent;
    return COLPHYS_OK;
#endif
}

/* An adjoint flows the other way: from weights on the exports to gradients for the imports. */
void cp_configure_twin(const colphys *h, Field *twin)
{
    const Field *field = twin->primal;
    bool reversed = cp_derivative(h) == ADJOINT && field->role <= EXPORT;
    twin->spec.role = twin->role = !reversed ? field->role : field->role == IMPORT ? EXPORT : IMPORT;
    twin->dormant = field->dormant || cp_derivative(h) == NO_DERIVATIVE;
    twin->info.role = (int32_t)twin->role;
    twin->info.extent = field->info.extent;
    twin->info.remembered = field->info.remembered;
    twin->info.defaulted = false;
}

/* After the fields' own use is known. The kernels read a tangent wherever they read a value. */
colphys_status cp_find_twins_in_use(colphys *h)
{
    for (Field *twin = h->fields; twin < h->fields + h->field_count; twin++) {
        const Field *field = twin->primal;
        if (!field)
            continue;
        bool given = twin->given && cp_derivative(h) != NO_DERIVATIVE;
        if (given && !field->hidden && !cp_is_available(h, field))
            return cp_fail_field(h, COLPHYS_ERROR_USAGE, twin, "%s is given, but %s has no value", twin->info.name,
                                 field->info.name);
        twin->info.extent = field->info.extent;
        twin->in_use = given || (cp_derivative(h) == TANGENT && field->in_use);
    }
    return COLPHYS_OK;
}
