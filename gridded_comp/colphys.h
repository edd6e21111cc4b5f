/* colphys: the column physics of an atmosphere model, on CPU vector lanes or NVIDIA GPUs, with the same bits.
 *
 * Life cycle: create a handle, set options, bind arrays, run many times, destroy.
 * Units are SI: Pa, K, kg/kg of moist air, m, s, W m-2. colphys_field states the unit of each field.
 * The library has no global state, never prints and never exits. Use each handle from one thread at a time.
 */
#ifndef COLPHYS_H
#define COLPHYS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* ---- Limits and statuses ---- */

/* The version of this header, and the largest sizes that a handle takes. */
#define COLPHYS_VERSION "0.2.0"
#define COLPHYS_MAX_LEVELS 1024
#define COLPHYS_MAX_COLUMNS 2000000000
#define COLPHYS_MAX_EXTENT 1024 /* bands or tracers in one field */

/* A handle: some components of the physics for a fixed number of columns and levels, with their options and arrays. */
typedef struct colphys colphys;

/* What most calls return. After an error, colphys_message gives the cause. */
typedef enum colphys_status {
    COLPHYS_OK = 0,
    COLPHYS_ERROR_USAGE = 1,  /* an unknown name, a missing field, a wrong shape or a bad option value */
    COLPHYS_ERROR_INPUT = 2,  /* a value in a field or table was refused; state fields are unchanged */
    COLPHYS_ERROR_MEMORY = 3, /* out of host or GPU memory */
    COLPHYS_ERROR_DEVICE = 4, /* no GPU, no driver, a CPU-only build, or a CUDA error */
    COLPHYS_ERROR_RESULT = 5  /* the step took a state field out of its valid range; all results were written */
} colphys_status;

/* ---- Life cycle ---- */

/* Makes a handle for `columns` columns of `levels` layers. `components` is a comma-separated list, such as "radiation"
 * or "gwd,turbulence". They run in the order of `physics`, unless the option `order` gives another.
 * In "physics,cloud=other", one component stands in for another.
 * On failure *handle still carries the message (it is NULL only when memory ran out), and must be destroyed. */
colphys_status colphys_create(colphys **handle, const char *components, int64_t columns, int levels);

/* Frees the handle, and any memory from colphys_allocate. The caller's own arrays are left alone. */
void colphys_destroy(colphys *handle);

/* One step of `dt` seconds: writes the bound exports, and advances the state fields in place.
 * Returns when all results are written. */
colphys_status colphys_run(colphys *handle, double dt);

/* One step for a host that adds the tendencies itself. It writes the same exports as colphys_run, and advances only
 * the schemes' memory (colphys_field.remembered). Temperature, water, wind and tracers stay as they are. */
colphys_status colphys_tendencies(colphys *handle, double dt);

/* Writes the same exports, and advances nothing. NOT FOR TIME LOOPS: the schemes would never get their memory, and the
 * climate would be wrong. It is for looking at one state. */
colphys_status colphys_diagnose(colphys *handle, double dt);

/* Which of the three kinds of step colphys_start takes. */
typedef enum colphys_mode { COLPHYS_RUN = 0, COLPHYS_TENDENCIES = 1, COLPHYS_DIAGNOSE = 2 } colphys_mode;

/* A step, in two halves. If all arrays are in GPU memory, colphys_start only queues the step on the handle's
 * stream; otherwise it does the step. More steps can be started, and arrays bound anew, before colphys_wait.
 * colphys_wait returns when all are done, with the first COLPHYS_ERROR_INPUT or _RESULT among them. The steps that
 * follow a refused input do nothing. */
colphys_status colphys_start(colphys *handle, double dt, colphys_mode mode);
colphys_status colphys_wait(colphys *handle);

/* ---- Errors ---- */

/* Values of the export column_status. With the option bad_columns=skip, a column that is not OK keeps its state, and
 * its other exports are 0. The call then succeeds, and colphys_last_error describes the first such column. */
enum { COLPHYS_COLUMN_OK = 0, COLPHYS_COLUMN_BAD_INPUT = 1, COLPHYS_COLUMN_BAD_RESULT = 2 };

/* Why the last failed call on this handle failed. Columns, levels and bands count from 0. */
const char *colphys_message(const colphys *handle);

/* The last failure, as data. The library owns the record, and later versions may add members at its end. */
typedef struct colphys_error {
    int32_t status;          /* a colphys_status; COLPHYS_OK if no call has failed */
    int32_t level, extra;    /* the level, and the band or tracer, of a refused value; else -1 */
    int64_t column;          /* its column, with the option column_offset added; else -1 */
    const char *field;       /* the field or swept option at fault, or "" */
    const char *reason;      /* for a refused value, the part of the message that follows its place; else "" */
    double value;            /* the refused value; else NaN */
    double minimum, maximum; /* what was allowed for it */
} colphys_error;
const colphys_error *colphys_last_error(const colphys *handle);

/* ---- Options ---- */

/* Sets an option, or gives an input field one constant value (a comma-separated list gives one for each band). */
colphys_status colphys_set(colphys *handle, const char *name, const char *value);
colphys_status colphys_set_number(colphys *handle, const char *name, double value);

/* Adds one variable of a published optics table, under its name in the file, to the table option `option`.
 * `values` are in C order, and are copied. A NULL `variable` empties the table. colphys_netcdf.h reads whole files. */
colphys_status colphys_set_table(colphys *handle, const char *option, const char *variable, const double *values,
                                 int rank, const int64_t *shape);

/* ---- Fields ---- */

/* The type of an array's values. Either works with either precision of the kernels. */
typedef enum colphys_type { COLPHYS_FLOAT32 = 0, COLPHYS_FLOAT64 = 1 } colphys_type;

/* Where an array is held. */
typedef enum colphys_memory {
    COLPHYS_HOST = 0,
    COLPHYS_DEVICE = 1, /* on the handle's GPU; never crosses the host link */
    COLPHYS_PINNED = 2  /* for colphys_allocate. In a view it is the same as COLPHYS_HOST: pinning is detected. */
} colphys_memory;

/* A view's flag: the values stay the same until the field is bound again, so they go to the GPU only once. */
#define COLPHYS_UNCHANGING 1

/* Where an array's values are. Strides count elements, and may be negative; an input's may be 0, to repeat a value.
 * The value for (column c, level k, band or tracer n) is data[c * column_stride + k * level_stride + n * extra_stride].
 * Level 0 is the top, unless the option `level_order` says otherwise. Members that do not apply stay 0. */
typedef struct colphys_view {
    void *data;
    int32_t type;   /* a colphys_type */
    int32_t memory; /* a colphys_memory */
    int64_t column_stride;
    int64_t level_stride;
    int64_t extra_stride;
    /* A horizontal grid with halos: column c is element c % row_length of row c / row_length. */
    int64_t row_length;
    int64_t row_stride;
    int32_t levels; /* the array's number of levels, to have it checked; 0 for no check */
    int32_t extent; /* the number of bands or tracers; 0 counts as 1 */
    int32_t flags;
    int32_t reserved;
} colphys_view;

/* Binds an array to a field, or, with one value for each column, to a tunable option. The view is copied; the array
 * must live until it is replaced. A NULL view unbinds. An export that is not bound is not computed. */
colphys_status colphys_bind(colphys *handle, const char *name, const colphys_view *view);

/* ---- What a handle offers ---- */

/* What the components do with a field. */
typedef enum colphys_role {
    COLPHYS_IMPORT = 0, /* read */
    COLPHYS_EXPORT = 1, /* written */
    COLPHYS_STATE = 2   /* read and advanced. The handle keeps an optional one itself if it is not bound. */
} colphys_role;

/* How many values a field has in a column. */
typedef enum colphys_shape {
    COLPHYS_SURFACE = 1,    /* one value for each column */
    COLPHYS_LAYERS = 2,     /* levels */
    COLPHYS_INTERFACES = 3, /* levels + 1 */
    COLPHYS_BETWEEN = 4     /* levels - 1: between neighbouring layers */
} colphys_shape;

/* Describes a field. The library owns the record, and later versions may add members at its end. */
typedef struct colphys_field {
    const char *name;
    const char *alias;         /* another name that is accepted, or "" */
    const char *standard_name; /* CF's, or "" */
    const char *description;
    const char *unit;
    const char *extra_dimension; /* such as "sw_albedo_band" or "tracer"; "" if there is none */
    const char *alternative;     /* a field that can stand in for this one, such as co2_mmr for co2_vmr, or "" */
    const char *assumed;         /* what stands in for an optional input that is not bound, in words */
    int32_t role;                /* a colphys_role. Options can change it. */
    int32_t shape;               /* a colphys_shape */
    int32_t required;            /* it, or its alternative, must be bound or set */
    int32_t principal;           /* an export that most users want; the others are optional diagnostics */
    int32_t given;               /* it is bound, or set to a constant */
    int32_t extent;              /* the length of the extra dimension, as the options and bindings stand */
    double minimum, maximum;     /* values outside are refused */
    double initial;           /* the default of an optional input or state; NaN if it is computed, or there is none */
    int64_t repaired;         /* how many values the last run clamped */
    const double *band_edges; /* extent - 1 wavelengths [m] between the bands of an export, rising; or NULL */
    const char *scheme;       /* the scheme or suite that writes it, or else the first that reads it */
    const char *tendency_of;  /* the state field whose tendency this export is, or "" */
    const char *part_of;      /* the total that includes it, or "". A host adds the tendencies that have none. */
    int32_t carried;          /* turbulence and convection mix it as a tracer, and a host should advect it */
    int32_t remembered;       /* state that has no tendency: the schemes' memory from one step to the next */
    double on_globe[2];       /* plausible values at the top and the bottom, for made-up columns; NaN if not stated */
    int32_t defaulted;        /* an import that nothing gives, so that `assumed` is in use */
} colphys_field;

/* What kind of value an option takes. */
typedef enum colphys_option_kind {
    COLPHYS_TUNABLE = 0, /* a number that colphys_bind can also vary by column */
    COLPHYS_INTEGER = 1,
    COLPHYS_CHOICE = 2,
    COLPHYS_LIST = 3,  /* comma-separated numbers */
    COLPHYS_TABLE = 4, /* see colphys_set_table */
    COLPHYS_NAMES = 5  /* comma-separated names */
} colphys_option_kind;

/* Describes an option. The library owns the record, and later versions may add members at its end. */
typedef struct colphys_option {
    const char *name;
    const char *description;
    const char *unit;
    const char *choices; /* such as "cpu|gpu|auto", or "" */
    const char *initial; /* the default, as text */
    const char *value;   /* the present value, as text */
    int32_t kind;        /* a colphys_option_kind */
    int32_t affects_results;
    double minimum, maximum;
} colphys_option;

/* The names that colphys_create accepts, from index 0; NULL past the end. */
const char *colphys_component_at(int index);

/* A handle's fields and options, by an index from 0 or by name. Each returns NULL past the end of its list, or for an
 * unknown name (colphys_message then names the nearest one). */
const colphys_field *colphys_field_at(colphys *handle, int index);
const colphys_field *colphys_find_field(colphys *handle, const char *name);
const colphys_option *colphys_option_at(colphys *handle, int index);
const colphys_option *colphys_find_option(colphys *handle, const char *name);

/* Where and how the last step ran, and how many values it clamped. The library owns the record, and later versions
 * may add members at its end. */
typedef struct colphys_report {
    int32_t on_gpu;
    int32_t lanes;
    int32_t threads;        /* OpenMP threads, or threads for each GPU block */
    int32_t floating_point; /* 1 if CPU kernels raised invalid, overflow or divide-by-zero; the caller sees none */
    int64_t stride;         /* columns in a tile */
    int64_t scratch_bytes;  /* tiles' working memory */
    int64_t repaired;       /* the sum over all fields */
    int64_t bytes_to_gpu;   /* sent over the host link */
    int64_t bytes_from_gpu;
    int64_t skipped; /* columns, with bad_columns=skip. This and `repaired` add up over steps that are waited for
                        together. */
} colphys_report;
const colphys_report *colphys_last_run(const colphys *handle);

/* The version of the library that is linked, and the type that its kernels compute in. */
const char *colphys_version(void);
colphys_type colphys_precision(void);

/* ---- GPU ---- */

/* How many GPUs there are: 0 in a CPU-only build, or without a driver. */
int colphys_gpu_count(void);

/* A step starts after the work already in this cudaStream_t, and later work there follows it. The handle also
 * uses streams of its own. The default is CUDA's legacy default stream. */
colphys_status colphys_set_stream(colphys *handle, void *stream);

/* Memory for fields. COLPHYS_PINNED moves fastest to and from a GPU, and is ordinary memory where there is none.
 * It lives until colphys_free or colphys_destroy. */
colphys_status colphys_allocate(colphys *handle, colphys_memory memory, size_t bytes, void **pointer);
colphys_status colphys_free(colphys *handle, void *pointer);

/* Copies between any two kinds of memory. */
colphys_status colphys_copy(colphys *handle, void *to, const void *from, size_t bytes);

/* ---- The schemes' thermodynamics, so that a host's budgets can agree with theirs ---- */

/* A constant in SI units, such as "gravity", "cp_air" or "latent_vaporisation"; NaN for an unknown name. */
double colphys_constant(const char *name);
const char *colphys_constant_at(int index); /* their names; NULL past the end */

/* Saturation specific humidity [kg kg-1] at a temperature [K] and pressure [Pa]. `ice` is 0 over liquid, 1 over ice,
 * and colphys_ice_share(temperature) in mixed-phase cloud. */
double colphys_saturation_humidity(double temperature, double pressure, double ice);
double colphys_ice_share(double temperature);

/* ---- Sun ---- */

/* The sun at `days` since 2000-01-01 00:00 UTC, seen from a latitude and longitude in degrees north and east.
 * `irradiance_factor` is (1 au / distance)^2; it may be NULL. Returns the cosine of the zenith angle. */
double colphys_sun(double days, double latitude, double longitude, double *irradiance_factor);

/* The sun over an interval of up to 1000 years. Returns the mean cosine while the sun is up, and `irradiance_factor`
 * includes the share of the time that it is, so their product is the mean sunlight on a level plane over that at 1 au.
 * If the interval is empty or dark, this is colphys_sun at its middle. If it runs backward, the results are NaN. */
double colphys_sun_mean(double first_day, double last_day, double latitude, double longitude,
                        double *irradiance_factor);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
