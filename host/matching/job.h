/* What the files under this folder share. */
#ifndef COLPHYS_MATCHING_JOB_H
#define COLPHYS_MATCHING_JOB_H

#include "common/shapes.h"
#include "matching/conventions/units.h"
#include "matching/matching.h"

#include <setjmp.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))
#define EACH_QUANTITY(quantity, job) \
    for (Quantity *quantity = (job)->quantities; quantity < (job)->quantities + (job)->quantity_count; quantity++)

enum { MAX_READINGS = 32, MAX_NOTES = 96, MAX_LATE_FIELDS = 64, MESSAGE_SIZE = 2048 };

/* How a variable of the view gets its values from another, along one axis of that one. */
typedef enum Lens {
    AS_SAVED,
    PICKED,      /* one index */
    FIRST_VALID, /* the first value that is not missing */
    DESTAGGERED, /* the means of neighbours */
    SAMPLED      /* the job's samples */
} Lens;

/* A variable of the view. Its attributes are "" where absent. */
typedef struct Variable {
    const MatchVariable *saved;
    const char *name, *units, *standard_name, *long_name, *positive, *axis, *formula_terms, *bounds, *calendar;
    int rank, dimensions[MATCH_MAX_RANK];
    Lens lens;
    int parent, lens_axis; /* the parent is -1 for the saved variable itself */
    int64_t index;         /* that is PICKED; else the length of the parent's axis */
} Variable;

/* How a quantity was found. A later one beats an earlier one. */
typedef enum Evidence {
    ABSENT,
    BY_UNIT, /* of a coordinate */
    BY_MODEL_NAME,
    BY_STANDARD_NAME,
    BY_BOTH_NAMES,
    BY_RECIPE,
    BY_OWN_NAME,
    BY_MAP,
    BY_SET,
    COMPUTED
} Evidence;

typedef enum Operation { ASSIGN, ADD, MULTIPLY, DIVIDE } Operation;

/* One variable's part in a quantity. */
typedef struct Reading {
    int variable;
    int level_axis, band_axis; /* among the variable's dimensions, or -1 */
    double scale, offset;      /* to the quantity's unit */
    int band;                  /* that it gives, if variables are stacked */
    Operation operation;       /* by which factor * value + addend joins the readings before it */
    double factor, addend;
    double category; /* unless it is NaN, the value counts as 1 where it equals this, and else as 0 */
} Reading;

typedef struct Form Form;

/* A field of the handle, or something that a field is computed from. */
typedef struct Quantity {
    colphys_field field;
    bool ingredient; /* the handle does not take it */
    bool searched;
    bool used; /* it has values: an input that is loaded, or an export that is asked for */
    Evidence evidence;
    const char *map, *constant; /* from the request, or NULL */
    const char *expression;     /* that the readings come from, or NULL */
    Reading readings[MAX_READINGS];
    int reading_count, stack_count;
    bool unit_assumed;
    const Form *form;                /* in which it was given, or NULL */
    double *constants;               /* one for each band */
    const double *profile;           /* the same for all columns, top first */
    double *values;                  /* [column][level][extent], top first */
    double *gathered;                /* the same, for the columns that are run together */
    const colphys_field *written_as; /* or NULL */
    int64_t repaired;
    bool is_twin;                  /* it is d(x) */
    const struct Quantity *primal; /* that x, or NULL */
} Quantity;

/* How a variable's box lies in memory. A stride of 0 repeats a value. */
typedef struct Strides {
    int64_t grid[MATCH_MAX_RANK], level, band;
} Strides;

typedef enum PressureRecipe { PRESSURE_GIVEN, FROM_HYBRID, FROM_THICKNESS, FROM_EDGES, FROM_MID_LEVELS } PressureRecipe;

/* Notes are given in this order. */
typedef enum Weight { WARNING, ASSUMPTION, REMARK, WEIGHTS } Weight;

typedef struct Note {
    const char *text, *format;
    Weight weight;
} Note;

typedef struct Block Block;

struct MatchJob {
    const MatchSource *source;
    const MatchRequest *request;
    const char *components; /* the request's, and the sun if steps follow the day */

    /* The view. Indices are the source's, and variables that are seen through a lens follow those. */
    MatchDimension *dimensions;
    Variable *variables;
    int variable_count, lens_count;
    int64_t *samples; /* of a sounding that are kept, or NULL */

    /* The plan */
    MatchLayout layout;
    colphys *described; /* answers questions about fields */
    Quantity *quantities;
    int quantity_count, quantity_room;
    MatchUse *uses;
    Quantity **written;                       /* for each output */
    int layer_dimension, interface_dimension; /* or -1 */
    int profile;                              /* a variable whose other dimensions are all horizontal, or -1 */
    int level_position;                       /* how many dimensions of the grid come before the vertical one */
    bool sounding;                            /* one column, sampled along some dimension such as time */
    PressureRecipe pressure_recipe;
    Clock clock, bounds_clock; /* of time and time_bounds */
    bool irradiance_at_1_au;   /* so it is scaled to the date, if there is one */
    double period_before;      /* the share of averaging_period that lies before `time` */
    const char *aerosol_types; /* for the library's option, or NULL */

    /* The loaded columns. "rise": the source has them bottom first. */
    int64_t window_start[MATCH_MAX_RANK], window_count[MATCH_MAX_RANK];
    bool order_known, layers_rise, interfaces_rise;
    int64_t first, count, capacity;
    int *above_ground; /* layers, for each column; 0 for land in an ocean file */
    bool *on_ground;   /* whether its lowest level lies on the ground */
    bool *rejected;    /* whether it is left out, under bad_columns=skip */
    double *raw;       /* a box of one variable, as read */

    /* The run */
    int64_t *members; /* the columns that are run together */
    colphys *handle;
    int64_t handle_columns;
    int handle_levels;
    colphys_report report;
    int64_t skipped;

    Note notes[MAX_NOTES];
    int note_count, notes_told;
    Block *plan_memory, *chunk_memory, *lens_memory;
    jmp_buf escape;
    colphys_status status;
    char message[MESSAGE_SIZE], column_name[MESSAGE_SIZE];
};

/* ---- job.c. Failing returns from the match_ function that is running. ---- */

#define PRINTF_AT(place) __attribute__((format(printf, place, (place) + 1)))
_Noreturn void job_fail(MatchJob *job, colphys_status status, const char *format, ...) PRINTF_AT(3);
#define job_refuse(job, ...) job_fail(job, COLPHYS_ERROR_INPUT, __VA_ARGS__)
void job_note(MatchJob *job, Weight weight, const char *format, ...) PRINTF_AT(3);
void job_warn_once(MatchJob *job, const char *format, ...) PRINTF_AT(2); /* for the first column of a kind */
const char *job_text(MatchJob *job, const char *format, ...) PRINTF_AT(2);
void append_text(char *message, const char *format, ...) PRINTF_AT(2);
void *job_allocate(MatchJob *job, Block **memory, int64_t count, size_t size);
void job_free(Block **memory);
colphys *job_create(MatchJob *job, int64_t columns, int levels);
const char *job_setting(const MatchJob *job, const char *name);
Quantity *job_quantity(const MatchJob *job, const char *name); /* an input or an ingredient, or NULL */
Quantity *job_field(const MatchJob *job, const char *name);    /* one of the handle's, in any role, or NULL */
Quantity *job_used(const MatchJob *job, const char *name);     /* the same, if it is used */
Quantity *job_grid(const MatchJob *job);                       /* the handle's pressure_hl or depth_hl, or NULL */
int64_t values_per_column(const MatchJob *job, const Quantity *quantity);
const double *column_of(const MatchJob *job, const Quantity *quantity, int64_t column);

static inline bool is_named(const Quantity *quantity, const char *names)
{
    return has_word(names, quantity->field.name);
}

static inline bool is_input(const Quantity *quantity)
{
    return !quantity->ingredient && quantity->field.role != COLPHYS_EXPORT;
}

static inline bool is_flagged(const Quantity *quantity)
{
    return quantity && (quantity->constant || (quantity->map && *quantity->map));
}

/* The reader gives the temperature at interfaces only to columns whose lowest level lies on the ground. */
static inline bool is_for_some_columns(const Quantity *quantity)
{
    return quantity->evidence == COMPUTED && is_named(quantity, "temperature_hl");
}

static inline const Variable *source_of(const MatchJob *job, const Quantity *quantity)
{
    return &job->variables[quantity->readings[0].variable];
}

static inline int64_t length_of(const MatchJob *job, int dimension)
{
    return job->dimensions[dimension].length;
}

static inline const char *name_of(const MatchJob *job, int dimension)
{
    return job->dimensions[dimension].name;
}

/* ---- conventions/ ---- */

/* names.c */
extern const colphys_field match_ingredients[];
Evidence name_evidence(const MatchJob *job, const Quantity *quantity, const Variable *variable);
bool has_model_name(const Quantity *quantity, const Variable *variable); /* whatever its standard name says */
bool is_bounds(const MatchJob *job, const Variable *variable);           /* of a coordinate */
bool has_names(const char *field);                                       /* in models' files */
bool is_vertical_name(const char *dimension);
bool is_time_name(const char *dimension);
bool is_ensemble_name(const char *dimension);
const char *gas_of(const char *field); /* such as "h2o" for q, or NULL */

/* models.c. A `mark` is a variable or dimension that only one model's files have; "" is always there. */
typedef struct Amendment {
    const char *mark, *variables, *units, *standard_name; /* NULL leaves an attribute as it is */
    const char *if_units;                                 /* that it must have, which `units` replaces; or NULL */
} Amendment;
typedef struct Recipe {
    const char *mark, *field, *expression;
} Recipe;
typedef struct Aerosol {
    const char *variable;
    int type;
    double factor;
} Aerosol;
extern const Amendment match_amendments[];
extern const Recipe match_recipes[];
extern const Recipe match_global_attributes[];
extern const Aerosol match_aerosols[];
size_t length_without_region(const char *name);
bool are_one_dimension(const MatchDimension *a, const MatchDimension *b);
bool holds_alternatives(const char *dimension);
bool is_reference_pressure(const Variable *coordinate);

/* ifs_levels.c */
enum { IFS_LEVELS = 137 };
extern const double match_ifs_coefficients[2 * (IFS_LEVELS + 1)];

/* forms.c */
typedef struct Air { /* around a value, with the library's constants */
    double pressure, thickness, temperature, q, land_fraction;
    double gravity, r_dry, kappa, vapour_mass_ratio, water_molar_ratio, standard_pressure, stefan_boltzmann;
} Air;
struct Form {
    const char *fields;
    const char *ingredient;                              /* it is computed from this; or else ... */
    bool (*applies)(const Quantity *, const Variable *); /* its variable is of this kind, or ... */
    const char *unit;                                    /* has this unit */
    double (*convert)(double value, const Air *air);
    const char *words; /* for the note */
};
extern const Form match_forms[];

/* units.c */
typedef enum Ratio { UNSTATED_RATIO, MASS_RATIO, MOLE_RATIO } Ratio;
Ratio stated_ratio(const Variable *variable);
bool has_pressure_unit(const Variable *variable);
void plan_units(MatchJob *job);

/* ---- 1_view/ ---- */

void open_view(MatchJob *job);
int see_through(MatchJob *job, int parent, Lens lens, int axis, int64_t index);
void read_view(MatchJob *job, int variable, const int64_t *start, const int64_t *count, double *values);
const double *read_whole(MatchJob *job, int variable);
int find_variable(const MatchJob *job, const char *name, size_t length); /* NAME or ORIGIN:NAME; or -1 */
int variable_named(const MatchJob *job, const char *name);
bool has_mark(const MatchJob *job, const char *mark);
int axis_of(const Variable *variable, int dimension);
bool is_coordinate(const MatchJob *job, const Variable *variable); /* it labels its one dimension */
const Variable *coordinate_of(const MatchJob *job, int dimension); /* or NULL */
void describe_dimensions(const MatchJob *job, const Variable *variable, char *message);

/* ---- 2_plan/ ---- */

/* inputs.c */
bool plan_inputs(MatchJob *job); /* false if it must start again, with other components */
bool use(MatchJob *job, const char *name);
void compute(Quantity *quantity);
void fill(MatchJob *job, Quantity *quantity, double value);
bool wants(const MatchJob *job, const Quantity *field, const char *ingredient);
const Quantity *used_alternative(const MatchJob *job, const Quantity *quantity);
bool are_alternatives(const Quantity *a, const Quantity *b);
bool is_carried_result(const Quantity *quantity); /* an export that is state, because the next step reads it */

/* levels.c */
void plan_levels(MatchJob *job);
void plan_samples(MatchJob *job);
bool is_horizontal(const MatchJob *job, int dimension);
bool is_vertical(const MatchJob *job, int dimension);
int find_level_axis(const MatchJob *job, const Variable *variable, int shape);
int find_bounds_axis(const MatchJob *job, const Variable *variable);

/* search.c, expressions.c */
bool search(MatchJob *job, Quantity *quantity);
bool is_extensive(const Quantity *quantity);
bool search_if_plain(MatchJob *job, Quantity *quantity);
bool take_variable(MatchJob *job, const Quantity *quantity, int variable, bool insist, Reading *reading);
bool take_expression(MatchJob *job, Quantity *quantity, const char *expression, bool insist);
int leading_variable(const MatchJob *job, const char *expression); /* unless part of it is picked; or -1 */

/* pressure.c, depth.c, sun.c, aerosols.c */
void plan_pressure(MatchJob *job);
void plan_depth(MatchJob *job);
bool plan_sun(MatchJob *job); /* false if the component `sun` is needed */
void plan_aerosols(MatchJob *job);

/* twins.c */
bool has_derivative(const MatchJob *job, const char *kinds);
Quantity *twin_named(MatchJob *job, const char *name); /* added if need be; NULL if it is no twin */
void add_buried_weights(const MatchJob *job, const Quantity *quantity, const double *own, double *packed, int layers);

/* grid.c */
void plan_grid(MatchJob *job);
int64_t grid_box(const MatchJob *job, int64_t first, int64_t limit, int64_t *start, int64_t *count);
int64_t column_offset(const MatchJob *job, const Strides *strides, const int64_t *count, int64_t column);
const char *name_column(MatchJob *job, int64_t loaded);

/* outputs.c, summary.c */
void plan_outputs(MatchJob *job);
bool result_rises(const MatchJob *job, const Quantity *quantity);
void note_plan(MatchJob *job);

/* ---- 3_load/ ---- */

void reject_column(MatchJob *job, int64_t column, const char *format, ...) PRINTF_AT(3);
int trend(const double *values, int64_t count);
int hybrid_trend(MatchJob *job);
void find_level_order(MatchJob *job);
bool rises(const MatchJob *job, const Quantity *quantity);
void compute_pressure(MatchJob *job);
void compute_interface_temperature(MatchJob *job);
void compute_sun(MatchJob *job);
void convert_forms(MatchJob *job);
void check_plausibility(MatchJob *job);

/* ---- 4_run/ ---- */

void bind_quantity(MatchJob *job, colphys *handle, const Quantity *quantity, double *values, int layers);

#endif
