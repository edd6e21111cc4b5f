#include "scm/physics.h"

#include "common/report.h"
#include "common/shapes.h"
#include "netcdf/handle.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

/* Pinned memory opens a GPU, which takes a second. A smaller ensemble runs on the CPU unless it is told otherwise. */
enum { FEWEST_MEMBERS_TO_PIN = 512 };

static const Flags no_flags;

static bool knows(colphys *handle, const char *name)
{
    return handle && (colphys_find_option(handle, name) || colphys_find_field(handle, name));
}

colphys *handle_knowing(const Physics *physics, const char *name)
{
    return !knows(physics->trial, name) && knows(physics->catalogue, name) ? physics->catalogue : physics->trial;
}

/* The model itself sets these. */
static void refuse_reserved(const char *name)
{
    if (!strcmp(name, "level_order") || !strcmp(name, "pressure_hl") || !strcmp(name, "height"))
        fail_usage("%s cannot be set in a single-column run, which makes its own grid", name);
}

static void note_if_unused(const Physics *physics, const char *name)
{
    if (!knows(physics->handle, name) && !knows(physics->sky, name) && strcmp(name, "lat") != 0)
        note("%s has no effect: its component does not run in this case", name);
}

static void bind_both(const Physics *physics, const char *name, const colphys_view *view)
{
    bool is_known = knows(physics->handle, name);
    if (is_known)
        check(physics->handle, colphys_bind(physics->handle, name, view));
    const colphys_field *field = physics->sky ? colphys_find_field(physics->sky, name) : NULL;
    bool would_overwrite = is_known && field && field->role == COLPHYS_EXPORT;
    if (knows(physics->sky, name) && !would_overwrite)
        check(physics->sky, colphys_bind(physics->sky, name, view));
}

static void apply_sweep(Physics *physics, const Sweep *sweep)
{
    refuse_reserved(sweep->name);
    if (find_setting(&physics->flags->settings, sweep->name))
        fail_usage("%s is both set and swept", sweep->name);
    colphys *trial = handle_knowing(physics, sweep->name);
    const colphys_option *option = colphys_find_option(trial, sweep->name);
    if (option && option->kind != COLPHYS_TUNABLE)
        fail_usage("the option %s cannot vary by column, so it cannot be swept", sweep->name);
    for (int64_t m = 0; m < physics->ensemble->members; m++)
        if (colphys_set_number(trial, sweep->name, sweep->values[m]) != COLPHYS_OK)
            fail_usage("%s", colphys_message(trial));
    note_if_unused(physics, sweep->name);
    if (option)
        bind_both(physics, sweep->name, &(colphys_view){sweep->values, COLPHYS_FLOAT64, .column_stride = 1});
    else
        field_array(physics, sweep->name);
}

bool includes_field(const char *components, const char *name)
{
    colphys *handle = create_handle(&no_flags, components, 1, 2);
    bool found = colphys_find_field(handle, name);
    colphys_destroy(handle);
    return found;
}

Physics physics_create(const Flags *flags, const Ensemble *ensemble, const char *components, int levels,
                       double radiation_interval)
{
    Physics physics = {.flags = flags, .ensemble = ensemble, .levels = levels};
    physics.catalogue = create_handle(&no_flags, "physics", 1, levels);
    physics.trial = create_handle(&no_flags, components, 1, levels);
    physics.handle = create_handle(&no_flags, components, ensemble->members, levels);
    if (knows(physics.handle, "cloud_cover"))
        check(physics.handle, colphys_set_number(physics.handle, "radiation.interval", radiation_interval));
    else
        physics.sky = create_handle(&no_flags, "irrad", ensemble->members, levels);
    for (const Setting *s = flags->settings.items; s < flags->settings.items + flags->settings.count; s++) {
        refuse_reserved(s->name);
        apply_setting(handle_knowing(&physics, s->name), s);
        note_if_unused(&physics, s->name);
        if (knows(physics.handle, s->name))
            apply_setting(physics.handle, s);
        if (knows(physics.sky, s->name) && !has_word("radiation.interval order", s->name))
            apply_setting(physics.sky, s);
    }
    for (int i = 0; i < ensemble->count; i++)
        apply_sweep(&physics, &ensemble->sweeps[i]);
    int threads = (int)strtol(colphys_find_option(physics.handle, "threads")->value, NULL, 10);
    if (threads > 0 && threads < omp_get_max_threads()) /* the forcing keeps to --threads too */
        omp_set_num_threads(threads);
    return physics;
}

void physics_free(Physics *physics)
{
    for (Array *array = physics->arrays, *next; array; array = next) {
        next = array->next;
        free(array);
    }
    colphys_destroy(physics->sky);
    colphys_destroy(physics->handle);
    colphys_destroy(physics->trial);
    colphys_destroy(physics->catalogue);
}

Array *find_array(const Physics *physics, const char *name)
{
    Array *array = physics->arrays;
    while (array && strcmp(array->field.name, name) != 0)
        array = array->next;
    return array;
}

static Array *add_array(Physics *physics, const colphys_field *field)
{
    Array *array = allocate(1, sizeof *array);
    *array = (Array){*field, levels_in(field->shape, physics->levels), .next = physics->arrays};
    array->size = (size_t)array->levels * field->extent;
    size_t bytes = physics->ensemble->members * array->size * sizeof(double);
    colphys_memory memory = physics->ensemble->members < FEWEST_MEMBERS_TO_PIN ? COLPHYS_HOST : COLPHYS_PINNED;
    check(physics->handle, colphys_allocate(physics->handle, memory, bytes, (void **)&array->values));
    memset(array->values, 0, bytes);
    return physics->arrays = array;
}

Array *own_array(Physics *physics, const char *name, colphys_shape shape, const char *unit, const char *description)
{
    return add_array(physics, &(colphys_field){.name = name,
                                               .standard_name = "",
                                               .description = description,
                                               .unit = unit,
                                               .role = COLPHYS_EXPORT,
                                               .shape = shape,
                                               .extent = 1});
}

static const char *set_value(const Physics *physics, const colphys_field *field)
{
    const char *value = find_setting(&physics->flags->settings, field->name);
    return value ? value : find_setting(&physics->flags->settings, field->alias);
}

static const double *swept_field(const Physics *physics, const colphys_field *field)
{
    const double *values = swept_values(physics->ensemble, field->name);
    return values ? values : swept_values(physics->ensemble, field->alias);
}

Array *field_array(Physics *physics, const char *name)
{
    const colphys_field *field = colphys_find_field(physics->handle, name);
    if (!field && !(field = colphys_find_field(physics->catalogue, name)))
        fail_usage("%s", colphys_message(physics->catalogue));
    Array *array = find_array(physics, field->name);
    if (array)
        return array;
    array = add_array(physics, field);
    const char *set = set_value(physics, field);
    const double *swept = swept_field(physics, field);
    array->overridden = set || swept;
    for (int n = 0; n < field->extent; n++) {
        double constant = set ? strtod(set, NULL) : isnan(field->initial) ? 0 : field->initial;
        set = set && strchr(set, ',') ? strchr(set, ',') + 1 : set;
        for (int64_t m = 0; m < physics->ensemble->members; m++)
            for (int k = 0; k < array->levels; k++)
                of_member(array, m)[n * array->levels + k] = swept ? swept[m] : constant;
    }
    bind_both(physics, field->name,
              &(colphys_view){array->values, COLPHYS_FLOAT64, COLPHYS_HOST, .column_stride = (int64_t)array->size,
                              .level_stride = 1, .extra_stride = array->levels, .extent = field->extent});
    return array;
}

Array *input_array(Physics *physics, const char *name)
{
    const colphys_field *field = colphys_find_field(physics->trial, name);
    if (!field)
        fail("%s", colphys_message(physics->trial));
    const colphys_field *other = *field->alternative ? colphys_find_field(physics->trial, field->alternative) : NULL;
    return field->extent > 1 || (other && other->given) ? NULL : field_array(physics, name);
}

void physics_run(const Physics *physics, double time, double dt)
{
    colphys *failed = colphys_run(physics->handle, dt) ? physics->handle : NULL;
    if (!failed && physics->sky && colphys_diagnose(physics->sky, dt))
        failed = physics->sky;
    if (failed)
        fail("%g hours into the case: %s", time / 3600, colphys_message(failed));
}
