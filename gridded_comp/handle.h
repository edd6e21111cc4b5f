/* The inside of a handle, and the functions that the library's files share. */
#ifndef GRIDDED_COMP_HANDLE_H
#define GRIDDED_COMP_HANDLE_H

#include "gridded_comp/refusal.h"
#include "gridded_comp/scheme.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { MAX_PARTS = 16, MAX_SCHEME_FIELDS = 120, MAX_SCHEME_TUNABLES = 80, MAX_RANK = 4, NAME_SIZE = 64 };
#define SCALAR_TYPE BY_PRECISION(COLPHYS_FLOAT32, COLPHYS_FLOAT64)

/* What the caller gave for a field. */
typedef enum { NOTHING, CONSTANT, ARRAY } Given;

/* A field of the handle: all schemes that name it share it. */
typedef struct {
    colphys_field info;
    FieldSpec spec;
    char assumed[NAME_SIZE];
    bool hidden;  /* scratch, links, and the arrays of swept options */
    bool dormant; /* state that the options do not call for */
    Role role;
    Range sound;

    Given given;
    colphys_view binding;
    double *constants;
    void *kept; /* the array of a state field that the caller does not bind */
    colphys_memory kept_memory;
    int kept_extent;
    bool on_gpu; /* the GPU's copy of an unchanging array is current */

    /* From the plan. A field in use has `rows` rows in a tile; one with a view is also copied in, out or both. */
    bool in_use, reads, writes;
    bool checked_on_gpu;
    bool repeats; /* an input that is the same in all columns */
    int levels, rows, first_row;
    colphys_view view; /* from the top down; no data if the field lives only in tiles */
    scalar least, most, least_sound, most_sound;
} Field;

typedef struct {
    char *name;
    double *values;
    int rank;
    int64_t shape[MAX_RANK], size;
} TableVariable;

typedef struct {
    colphys_option info;
    char name[NAME_SIZE], initial[NAME_SIZE];
    char *text;
    double number; /* or the index of the choice */
    double *list;
    TableVariable *variables;
    int count;    /* of the list, or of the variables */
    Field *sweep; /* for a tunable: its values by column, if they are bound */
} Option;

/* A scheme within a handle. */
struct Part {
    const Scheme *scheme;
    Field *fields[MAX_SCHEME_FIELDS];
    Option *tunables[MAX_SCHEME_TUNABLES];
    bool active; /* something that it writes is wanted */
    int chunks, slots;
    void *tables; /* from cp_allocate_host; holds no pointers, so that it can be copied to the GPU */
    size_t table_bytes;
};

/* The options of the runner, which come first in a handle's list. */
typedef enum {
    OPTION_DEVICE,
    OPTION_THREADS,
    OPTION_STRIDE,
    OPTION_LANES,
    OPTION_LEVEL_ORDER,
    OPTION_STRICT,
    OPTION_COLUMN_OFFSET,
    OPTION_GPU,
    OPTION_GPU_BLOCK,
    OPTION_GPU_MEMORY,
    OPTION_PIN_HOST_ARRAYS,
    OPTION_SPLIT_SPECTRUM,
    OPTION_POISON_SCRATCH
} RunnerOption;
typedef enum { DEVICE_AUTO, DEVICE_CPU, DEVICE_GPU } DeviceChoice;

typedef struct Allocation {
    struct Allocation *next;
    void *pointer;
    size_t lead; /* bytes of its block that come before it */
    colphys_memory memory;
} Allocation;

/* A run of columns. */
typedef struct {
    int64_t first, count;
} Span;

/* Where the rows of a span of columns go: vector g of row r is at data + g * group_step + r * row_step. */
typedef struct {
    scalar *data;
    int64_t group_step, row_step;
} Packed;

/* The CPU's side of the runner, compiled once for each target. */
typedef struct {
    Target target;
    int lanes;
    void (*pack)(const Field *field, Span span, Packed to);
    void (*unpack)(const Field *field, Span span, Packed from);
    Refusal (*check)(colphys *h, Span span);
    void (*run_tile)(const colphys *h, Span span, Step step, bool advance, bool first, void *tile);
    bool (*stream_cells)(const colphys *h, Span span, Step step, void *tile);
} CpuRunner;

struct colphys {
    int64_t columns;
    int levels;
    Part parts[MAX_PARTS];
    Field *fields;
    Option *options;
    int part_count, field_count, option_count;

    bool configured; /* roles and extents agree with the options and bindings */
    bool planned;    /* so do the tables and the layout of tiles */
    bool aimed;      /* the views point at the arrays now bound */
    int tile_rows, first_scratch_row;
    const CpuRunner *cpu;
    void *cpu_tiles;
    size_t cpu_tile_bytes;
    struct GpuRunner *gpu;
    void *stream;

    Allocation *allocations;
    size_t staggered; /* how many of them were */
    colphys_report report;
    char message[640];
};

static inline int64_t cp_setting(const colphys *h, RunnerOption option)
{
    return (int64_t)h->options[option].number;
}

static inline int64_t cp_least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t cp_round_up(int64_t n, int64_t multiple)
{
    return (n + multiple - 1) / multiple * multiple;
}

/* The distance of a column's first value from view->data, in elements. */
#define COLUMN_OFFSET(view, column) \
    ((view)->row_length \
         ? (column) / (view)->row_length * (view)->row_stride + (column) % (view)->row_length * (view)->column_stride \
         : (column) * (view)->column_stride)
#define ROW_OFFSET(view, levels, row) \
    ((row) / (levels) * (view)->extra_stride + (row) % (levels) * (view)->level_stride)
#define ELEMENT_BYTES(view) ((view)->type == COLPHYS_FLOAT32 ? 4 : 8)

/* messages.c */
__attribute__((format(printf, 3, 4))) colphys_status cp_fail(colphys *h, colphys_status status, const char *format,
                                                             ...);
colphys_status cp_out_of_memory(colphys *h, size_t bytes);
colphys_status cp_unknown_name(colphys *h, const char *what, const char *name);
colphys_status cp_explain_refusal(colphys *h, Refusal refusal);

/* components.c, shared_fields.c */
colphys_status cp_choose_schemes(colphys *h, const char *components);
const FieldSpec *cp_shared_field(const char *name);

/* fields.c */
colphys_status cp_declare_fields(colphys *h, Part *part);
Field *cp_add_field(colphys *h, const FieldSpec *spec);
Field *cp_field(const colphys *h, const char *name);
int cp_field_levels(const colphys *h, const Field *field);
colphys_status cp_set_constants(colphys *h, Field *field, const double *values, int count);
void cp_configure(colphys *h);

/* options.c, tables.c */
int cp_count_settings(const Setup *setup);
colphys_status cp_declare_options(colphys *h, Part *part);
Option *cp_option(const colphys *h, const char *name);
void cp_empty_table(Option *option);
const TableVariable *cp_table_variable(const Option *option, const char *name);

/* views.c */
colphys_status cp_check_view(colphys *h, const Field *field, const colphys_view *view);
colphys_status cp_check_overlaps(colphys *h);
void cp_view_bounds(const colphys *h, const Field *field, char **begin, char **end);

/* plan.c */
colphys_status cp_plan(colphys *h);
int cp_stage_items(const colphys *h, const Part *part, int stage);
bool cp_stage_can_check(const colphys *h, const Field *field);

/* memory.c */
void *cp_allocate_host(size_t bytes);
colphys_status cp_allocate(colphys *h, colphys_memory memory, size_t bytes, void **pointer);
void cp_release(colphys *h, colphys_memory memory, void *pointer);

/* runner_cpu.c */
void cp_choose_cpu(colphys *h);
int cp_cpu_threads(const colphys *h);
Refusal cp_cpu_check(colphys *h, int threads);
colphys_status cp_cpu_plan(colphys *h);
Refusal cp_cpu_run(colphys *h, Step step, bool advance);
void cp_cpu_copy(const colphys *h, Field *const *fields, const Packed *places, int count, Span span, bool unpack);

/* cuda/, or no_gpu.c */
colphys_status cp_gpu_plan(colphys *h);
colphys_status cp_gpu_run(colphys *h, Step step, bool advance, Refusal *refusal);
void cp_gpu_forget(colphys *h, const Field *field);
void cp_gpu_destroy(colphys *h);
colphys_status cp_gpu_allocate(colphys *h, colphys_memory memory, size_t bytes, void **pointer);
void cp_gpu_release(colphys *h, colphys_memory memory, void *pointer);
colphys_status cp_gpu_copy(colphys *h, void *to, const void *from, size_t bytes);

#ifdef __cplusplus
}
#endif
#endif
