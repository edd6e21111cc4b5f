/* Small schemes, valid and faulty, that test_composition.py adds to the catalogue. */
#include "gridded_comp/components/define_scheme.h"

// clang-format off
/* Damps the wind, and lifts a dye from the ground. */
#define BREEZE_FIELDS(X) \
    X(u, STATE, SHARED) \
    X(dye, STATE, LAYERS, "1", "Dye", .carried = true, .on_globe = {0, 1}) \
    X(dudt_breeze, EXPORT, LAYERS, "m s-2", "Drag", .tendency_of = "u", .principal = true) \
    X(ddyedt_breeze, EXPORT, LAYERS, "s-1", "Source of dye", .tendency_of = "dye")
#define HAZE_FIELDS(X) X(aerosol_optical_depth_sw, EXPORT, SHARED)

#define FLAT_FIELDS(X) X(cloud_fraction, EXPORT, SURFACE, "1", "Not layered")
#define CELSIUS_FIELDS(X) X(temperature, IMPORT, LAYERS, "degC", "Not in K")
#define RIVAL_FIELDS(X) X(cloud_cover, EXPORT, SHARED)
#define RAINER_FIELDS(X) X(precip, EXPORT, SHARED)
#define ORPHAN_FIELDS(X) X(radiation_due, IMPORT, SURFACE)
#define VAGUE_FIELDS(X) X(unheard_of, IMPORT, SHARED)
#define SILENT_FIELDS(X) X(u, STATE, SHARED)
#define KNOTS_FIELDS(X) X(u, STATE, SHARED) X(dudt_knots, EXPORT, LAYERS, "knot s-1", "Drag", .tendency_of = "u")
// clang-format on

DECLARE_SCHEME(Breeze, BREEZE_FIELDS, NO_OPTIONS);
KERNEL void breeze_layer(const BreezeColumn *c, const BreezeOptions *p, Step step)
{
    int k = step.item;
    real drag = K(-1e-5) * c->u[k], source = spread(k == step.levels - 1 ? K(1e-4) : K(0));
    report(c->dudt_breeze, k, drag);
    report(c->ddyedt_breeze, k, source);
    c->u[k] += step.dt * drag;
    c->dye[k] += step.dt * source;
}
#define BREEZE_STAGES(X) X(breeze_layer, PER_LAYER)
DEFINE_SCHEME(breeze, "breeze", BREEZE_FIELDS, NO_OPTIONS, BREEZE_STAGES, NULL);

DECLARE_SCHEME(Haze, HAZE_FIELDS, NO_OPTIONS);
KERNEL void haze_layer(const HazeColumn *c, const HazeOptions *p, Step step)
{
    report(c->aerosol_optical_depth_sw, step.item, K(0.03125));
}
#define HAZE_STAGES(X) X(haze_layer, PER_LAYER)
DEFINE_SCHEME(haze, "haze", HAZE_FIELDS, NO_OPTIONS, HAZE_STAGES, NULL);

/* These never run, so they need only their tables. */
#if VECTOR_BYTES == 16 && !defined(__cplusplus)
static const Work one_stage[] = {PER_COLUMN};
#define TABLES_ONLY(name, FIELDS) \
    static const FieldSpec name##_fields[] = {FIELDS(AS_SPEC)}; \
    const Scheme cp_##name = {#name, name##_fields, NULL, one_stage, COUNT(name##_fields), 0, 1}
TABLES_ONLY(flat, FLAT_FIELDS);
TABLES_ONLY(celsius, CELSIUS_FIELDS);
TABLES_ONLY(rival, RIVAL_FIELDS);
TABLES_ONLY(rainer, RAINER_FIELDS);
TABLES_ONLY(orphan, ORPHAN_FIELDS);
TABLES_ONLY(vague, VAGUE_FIELDS);
TABLES_ONLY(silent, SILENT_FIELDS);
TABLES_ONLY(knots, KNOTS_FIELDS);
#endif
