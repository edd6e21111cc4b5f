/* How the library describes a scheme: its fields, options and stages. */
#ifndef GRIDDED_COMP_SCHEME_H
#define GRIDDED_COMP_SCHEME_H

#include "gridded_comp/colphys.h"
#include "kernels/scheme.h"

typedef enum {
    IMPORT = COLPHYS_IMPORT,
    EXPORT = COLPHYS_EXPORT,
    STATE = COLPHYS_STATE,
    SCRATCH, /* the scheme's own, for one run; it starts undefined */
    LINK     /* scratch in column order, which later schemes may read under the same name */
} Role;

typedef enum {
    SHARED = 0, /* described in shared_fields.c */
    SURFACE = COLPHYS_SURFACE,
    LAYERS = COLPHYS_LAYERS,
    INTERFACES = COLPHYS_INTERFACES,
    BETWEEN = COLPHYS_BETWEEN
} Shape;

typedef struct {
    double low, high;
} Range;

/* One line of a table of fields. */
typedef struct {
    const char *name;
    Role role;
    Shape shape;
    const char *unit, *description;

    const char *standard_name, *alias;
    Range valid; /* an input outside it is refused; any finite value if not stated */
    Range sound; /* an input outside it is counted, and the kernel must clamp it; `valid` if not stated */
    bool rising; /* it must rise strictly from the top down */
    bool has_default;
    double initial;
    const char *assumed; /* for an input with no DEFAULT, makes it optional: what the kernel does if it is not bound */
    bool principal;

    const char *extra_dimension; /* the field has several profiles, one after the other */
    int extent;                  /* how many, if the binding or the scheme's set-up does not say */
    bool per_slot;               /* scratch with that many for each of Step.slots */
    const char *extent_of;       /* as many as this field has; unused if that one is */

    /* These belong to one scheme's use of the field, so a SHARED line may state them too. */
    const char *alternative; /* this input may be left out if that one is given */
    const char *only_for;    /* this scheme needs the field only if that export is wanted */
    bool always;             /* an export that the kernel reads back, so that it needs storage even if not bound */
} FieldSpec;

#define DEFAULT(value) .has_default = true, .initial = (value)

/* One line of a table of tunable options. */
typedef struct {
    const char *name;
    double initial;
    const char *unit;
    double minimum, maximum;
    const char *description;
} TunableSpec;

/* The independent work of a stage. PER_CELL is PER_LAYER for a scheme's only stage, if that has no state, and is safe
 * for any input because it looks nothing up. Its input is checked as it goes, in one pass over memory.
 * An ESTIMATE returns how much work a column will be in the next stage, so that a GPU can put like columns in a warp.
 * It comes first in its scheme, and leaves nothing for the other stages: a CPU skips it. */
typedef enum { PER_COLUMN, PER_LAYER, PER_CELL, PER_INTERFACE, PER_CHUNK, ESTIMATE } Work;

/* The kernels are compiled once for each of these. */
typedef enum { ONE_LANE, BASELINE, AVX2, AVX512, CUDA, TARGET_COUNT } Target;

/* On the CPU, a function that runs `items` items of a stage for one group of lanes.
 * On the GPU, a __global__ one; each stage has two, the second for swept options. */
typedef void (*StageFunction)(const void *column, const void *options, Step step, int items);

typedef struct Part Part;

/* For the few schemes that need more than their tables. */
typedef struct {
    const colphys_option *settings;                    /* options that are not tunable numbers; ends at a NULL name */
    void (*configure)(colphys *h, Part *part);         /* adjusts roles and extents to the options; cheap */
    colphys_status (*prepare)(colphys *h, Part *part); /* builds part->tables, before a run */
} Setup;

typedef struct {
    const char *option_prefix;
    const FieldSpec *fields;
    const TunableSpec *tunables;
    const Work *stages;
    int field_count, tunable_count, stage_count;
    bool weaves_scratch;
    const StageFunction *functions[TARGET_COUNT];
    const Setup *setup;
} Scheme;

#endif
