/* colphys bench: how fast a component runs, and on a GPU how near that is to the hardware's limits. */
#include "cli/commands.h"
#include "cli/input.h"
#include "cli/timing.h"
#include "common/portable.h"
#include "common/report.h"
#include "netcdf/handle.h"

#include <inttypes.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DISTINCT_COLUMNS = 4096, ORDER_SEED = 1, MAX_CASES = 64, MEMORIES = 3 };
#define SMALL_CHANGE 1e-6

typedef struct Request {
    const char *input, *columns, *levels, *json, *c_order, *memory, *seconds, *sweep, *dt, *in_order;
} Request;

/* Bytes each second. */
typedef struct Ceilings {
    double copy;                                 /* on the GPU, read plus written */
    double two_way;                              /* pinned, in plus out, in the step's proportion */
    double to_gpu[MEMORIES], from_gpu[MEMORIES]; /* by colphys_memory */
} Ceilings;

/* One value of the swept option, measured with the arrays in each kind of memory. */
typedef struct Case {
    Setting setting;
    Timing timings[MEMORIES]; /* by colphys_memory; no repeats where it was not measured */
    colphys_report reports[MEMORIES];
    uint64_t checksum;
} Case;

typedef struct Bench {
    const char *component;
    bool on_gpu, json;
    int levels, case_count;
    double dt, duration;
    Arrays arrays;
    Ceilings ceilings;
    Case cases[MAX_CASES];
} Bench;

static const char *const memory_names[MEMORIES] = {
    [COLPHYS_HOST] = "pageable", [COLPHYS_DEVICE] = "device", [COLPHYS_PINNED] = "pinned"};

static int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

/* delta_eddington's layers are independent, so a file of single layers can be cut into columns of any length. */
static void stack_layers(Sample *sample, int levels)
{
    sample->columns /= levels;
    sample->levels = levels;
    for (int i = 0; i < sample->count; i++)
        sample->fields[i].levels = levels;
}

static void set_up(Bench *bench, const Flags *flags, const Request *request)
{
    const char *device = find_setting(&flags->settings, "device");
    bench->on_gpu = device && strcmp(device, "auto") != 0 ? strcmp(device, "gpu") == 0 : colphys_gpu_count() > 0;
    int64_t columns = request->columns ? parse_count("columns", request->columns, COLPHYS_MAX_COLUMNS)
                      : bench->on_gpu  ? 262144
                                       : 4000 * (int64_t)omp_get_max_threads();
    bool layers_alone = strcmp(bench->component, "delta_eddington") == 0;
    bench->levels = layers_alone ? 27 : 137;
    if (request->levels)
        bench->levels = (int)parse_count("levels", request->levels, COLPHYS_MAX_LEVELS);
    Sample sample = {.columns = smaller(columns, DISTINCT_COLUMNS), .levels = bench->levels};
    if (request->input) {
        Input *input = input_open(flags, bench->component, 1, &request->input);
        input_sample(input, request->in_order ? columns : DISTINCT_COLUMNS, &sample);
        input_close(input);
        if (layers_alone && sample.levels == 1 && sample.columns >= bench->levels)
            stack_layers(&sample, bench->levels);
        if (request->levels && bench->levels != sample.levels)
            fail_usage("--levels cannot change the %d levels of %s", sample.levels, request->input);
        bench->levels = sample.levels;
    }
    colphys *handle =
        (request->input ? create_with_options : create_handle)(flags, bench->component, columns, bench->levels);
    check(handle, colphys_set(handle, "device", bench->on_gpu ? "gpu" : "cpu"));
    if (!request->input && !sample_add_globe(&sample, handle, NULL))
        fail("out of memory");
    int64_t *order = allocate((size_t)columns, sizeof *order);
    if (request->in_order)
        for (int64_t i = 0; i < columns; i++)
            order[i] = i % sample.columns;
    else
        random_order(order, columns, sample.columns, ORDER_SEED);
    bench->arrays = (Arrays){.handle = handle,
                             .columns = columns,
                             .order = order,
                             .layout = {.type = colphys_precision(), .c_order = request->c_order != NULL},
                             .discard_exports = true};
    check(handle, arrays_bind(&bench->arrays, &sample, PRINCIPAL_EXPORTS));
    bench->arrays.order = NULL;
    free(order);
    sample_free(&sample);
}

/* Derivatives are timed for all inputs and all results. */
static void add_twins(Bench *bench)
{
    colphys *handle = bench->arrays.handle;
    const char *swept = bench->cases[0].setting.name;
    if (swept && strcmp(swept, "derivative") == 0)
        check(handle, colphys_set(handle, swept, "tangent"));
    if (strcmp(colphys_find_option(handle, "derivative")->value, "none") != 0)
        check(handle, arrays_bind_twins(&bench->arrays, SMALL_CHANGE));
}

/* Splits NAME=A,B,C in place. */
static void list_cases(Bench *bench, char *sweep)
{
    bench->case_count = sweep ? 0 : 1;
    const char *name = sweep ? strsep(&sweep, "=") : NULL;
    if (name && !sweep)
        fail_usage("--sweep needs OPTION=A,B,..., not '%s'", name);
    if (name && strcmp(name, "device") == 0)
        fail_usage("--sweep cannot change the device");
    while (sweep) {
        if (bench->case_count == MAX_CASES)
            fail_usage("--sweep takes at most %d values", MAX_CASES);
        bench->cases[bench->case_count++].setting = (Setting){name, strsep(&sweep, ",")};
    }
}

/* Of the first and last 256 KiB of each result: enough to tell whether two cases differ, at any size. */
static uint64_t checksum_results(const Arrays *arrays)
{
    static char part[256 << 10];
    uint64_t checksum = 0;
    for (const BoundArray *array = arrays->bound; array < arrays->bound + arrays->count; array++)
        for (int end = 0; end < 2 && array->role != COLPHYS_IMPORT; end++) {
            size_t bytes = array->bytes < sizeof part ? array->bytes : sizeof part;
            const char *start = (const char *)array->block + (end ? array->bytes - bytes : 0);
            check(arrays->handle, colphys_copy(arrays->handle, part, start, bytes));
            checksum = checksum_add(checksum, part, bytes);
        }
    return checksum;
}

static void measure(Bench *bench, colphys_memory memory)
{
    colphys *handle = bench->arrays.handle;
    if (memory != COLPHYS_HOST)
        check(handle, arrays_move(&bench->arrays, memory));
    for (Case *c = bench->cases; c < bench->cases + bench->case_count; c++) {
        if (c->setting.name)
            apply_setting(handle, &c->setting);
        check(handle, time_steps(&bench->arrays, bench->dt, bench->duration, &c->timings[memory]));
        c->reports[memory] = *colphys_last_run(handle);
        c->checksum = checksum_results(&bench->arrays);
    }
    if (bench->on_gpu && memory != COLPHYS_DEVICE) {
        bench->ceilings.to_gpu[memory] = copy_rate(handle, COLPHYS_DEVICE, memory);
        bench->ceilings.from_gpu[memory] = copy_rate(handle, memory, COLPHYS_DEVICE);
    }
    if (memory == COLPHYS_PINNED) {
        const colphys_report *last = colphys_last_run(handle);
        double in = (double)last->bytes_to_gpu, out = (double)last->bytes_from_gpu;
        bench->ceilings.two_way = two_way_rate(handle, in / fmax(in + out, 1));
    }
}

/* Each input read once, and each result written once. */
static double compulsory_bytes(const Arrays *arrays)
{
    double bytes = 0;
    for (const BoundArray *array = arrays->bound; array < arrays->bound + arrays->count; array++)
        bytes += (double)array->bytes * (array->role == COLPHYS_STATE ? 2 : 1);
    return bytes;
}

static void print_number(const Bench *bench, const char *prefix, const char *name, double value)
{
    if (bench->json)
        printf(", \"%s%s%s\": %.10g", prefix, *prefix ? "_" : "", name, value);
    else
        printf(value >= 1e3 ? "%s%s%-*s %.0f\n" : "%s%s%-*s %.4g\n", prefix, *prefix ? "_" : "",
               36 - (int)strlen(prefix) - (*prefix != 0), name, value);
}

static void print_text(const Bench *bench, const char *name, const char *value)
{
    if (!bench->json) {
        printf("%-36s %s\n", name, value);
        return;
    }
    printf("%s\"%s\": \"", strcmp(name, "component") == 0 ? "{" : ", ", name);
    for (const unsigned char *c = (const unsigned char *)value; *c; c++)
        printf(*c < ' ' || *c == '"' || *c == '\\' ? "\\u%04x" : "%c", *c);
    putchar('"');
}

/* The floor is the slowest of the kernels, each direction of the link, and both directions together, since all can
 * overlap. A plain port would copy in, launch and copy out, one after another. */
static void print_transfers(const Bench *bench, const Case *c, colphys_memory memory)
{
    const char *name = memory_names[memory];
    const colphys_report *report = &c->reports[memory];
    double columns = (double)bench->arrays.columns, seconds = c->timings[memory].seconds;
    double kernel = c->timings[COLPHYS_DEVICE].seconds;
    double in = (double)report->bytes_to_gpu / bench->ceilings.to_gpu[memory];
    double out = (double)report->bytes_from_gpu / bench->ceilings.from_gpu[memory];
    double moved = (double)(report->bytes_to_gpu + report->bytes_from_gpu);
    double both = memory == COLPHYS_PINNED ? moved / bench->ceilings.two_way : 0;
    print_number(bench, name, "columns_per_second", columns / seconds);
    print_number(bench, name, "share_of_floor", fmax(fmax(kernel, both), fmax(in, out)) / seconds);
    print_number(bench, name, "plain_columns_per_second", columns / (in + kernel + out));
    print_number(bench, name, "link_columns_per_second", columns / (in + out));
    print_number(bench, name, "bytes_to_gpu", (double)report->bytes_to_gpu);
    print_number(bench, name, "bytes_from_gpu", (double)report->bytes_from_gpu);
    print_number(bench, name, "link_in_bytes_per_second", bench->ceilings.to_gpu[memory]);
    print_number(bench, name, "link_out_bytes_per_second", bench->ceilings.from_gpu[memory]);
    if (memory == COLPHYS_PINNED)
        print_number(bench, name, "link_two_way_bytes_per_second", bench->ceilings.two_way);
}

static void print_case(const Bench *bench, const Case *c)
{
    colphys_memory own = bench->on_gpu ? COLPHYS_DEVICE : COLPHYS_HOST;
    const Timing *timing = &c->timings[own];
    const colphys_report *report = &c->reports[own];
    double columns = (double)bench->arrays.columns, bytes = compulsory_bytes(&bench->arrays);
    char checksum[17];
    snprintf(checksum, sizeof checksum, "%016" PRIx64, c->checksum);
    print_text(bench, "component", bench->component);
    print_text(bench, "device", bench->on_gpu ? "gpu" : "cpu");
    print_text(bench, "precision", colphys_precision() == COLPHYS_FLOAT32 ? "float32" : "float64");
    if (c->setting.name)
        print_text(bench, "swept_value", c->setting.value);
    print_text(bench, "checksum", checksum);
    print_number(bench, "", "columns", columns);
    print_number(bench, "", "levels", bench->levels);
    print_number(bench, "", "dt", bench->dt);
    print_number(bench, "", "lanes", report->lanes);
    print_number(bench, "", "threads", report->threads);
    print_number(bench, "", "stride", (double)report->stride);
    print_number(bench, "", "scratch_bytes", (double)report->scratch_bytes);
    print_number(bench, "", "compulsory_bytes_per_column", bytes / columns);
    print_number(bench, "", "repeats", timing->repeats);
    print_number(bench, "", "seconds", timing->seconds);
    print_number(bench, "", "columns_per_second", columns / timing->seconds);
    print_number(bench, "", "best_columns_per_second", columns / timing->best_seconds);
    if (bench->on_gpu) {
        print_number(bench, "", "copy_bytes_per_second", bench->ceilings.copy);
        print_number(bench, "", "share_of_floor", bytes / bench->ceilings.copy / timing->seconds);
    } else {
        print_number(bench, "", "columns_per_cpu_second", columns / timing->cpu_seconds);
    }
    if (c->timings[COLPHYS_PINNED].repeats)
        print_transfers(bench, c, COLPHYS_PINNED);
    if (bench->on_gpu && c->timings[COLPHYS_HOST].repeats)
        print_transfers(bench, c, COLPHYS_HOST);
    fputs(bench->json ? "}\n" : c + 1 < bench->cases + bench->case_count ? "\n" : "", stdout);
}

static bool asks_for(const Request *request, colphys_memory memory)
{
    return strcmp(request->memory, "all") == 0 || strcmp(request->memory, memory_names[memory]) == 0;
}

int command_bench(int argc, char **argv)
{
    Request r = {.memory = "all"};
    const OwnFlag own[] = {
        {"input", "IN.nc", "repeat this file's columns in random order (default: a synthetic globe)", &r.input},
        {"in-order", NULL, "take all of the input's columns as they come, not its first 4096 shuffled", &r.in_order},
        {"columns", "N", "default: 4000 for each CPU thread, or 262144 on a GPU", &r.columns},
        {"levels", "N", "default: the input's, or 137; delta_eddington stacks single layers to 27", &r.levels},
        {"dt", "SECONDS", "the time step (default: 900, or 10 with microphysics)", &r.dt},
        {"json", NULL, "print one JSON object (with --sweep, one on each line)", &r.json},
        {"c-order", NULL, "hold arrays as [column][level], not as Fortran's (column, level)", &r.c_order},
        {"memory", "KIND", "on a GPU, time device arrays and also: pinned, pageable, all (default) or none", &r.memory},
        {"seconds", "S", "how long to repeat each measurement (default: 1 on a CPU, 0.25 on a GPU)", &r.seconds},
        {"sweep", "OPTION=A,B", "measure once for each value of an option, on the same arrays", &r.sweep},
        {0}};
    const Syntax syntax = {"bench COMPONENT [FLAG]...", FLAGS_SET | FLAGS_MAP | FLAGS_MACHINE, 1, 1, own};
    const Flags *flags = parse_flags(argc, argv, &syntax);
    if (!asks_for(&r, COLPHYS_HOST) && !asks_for(&r, COLPHYS_PINNED) && strcmp(r.memory, "none") != 0)
        fail_usage("--memory needs pinned, pageable, all or none, not '%s'", r.memory);

    Bench *bench = allocate(1, sizeof *bench);
    char *sweep = r.sweep ? text("%s", r.sweep) : NULL;
    bench->component = flags->operands[0];
    bench->json = r.json != NULL;
    bench->duration = r.seconds ? parse_positive("seconds", r.seconds) : 0;
    list_cases(bench, sweep);
    set_up(bench, flags, &r);
    add_twins(bench);
    bench->dt = r.dt ? parse_positive("dt", r.dt) : match_usual_step(bench->arrays.handle);
    if (!r.seconds)
        bench->duration = bench->on_gpu ? 0.25 : 1;

    if (!bench->on_gpu || asks_for(&r, COLPHYS_HOST))
        measure(bench, COLPHYS_HOST);
    if (bench->on_gpu && asks_for(&r, COLPHYS_PINNED))
        measure(bench, COLPHYS_PINNED);
    if (bench->on_gpu) {
        measure(bench, COLPHYS_DEVICE);
        bench->ceilings.copy = 2 * copy_rate(bench->arrays.handle, COLPHYS_DEVICE, COLPHYS_DEVICE);
    }
    note_fewer_lanes(flags, colphys_last_run(bench->arrays.handle));
    for (int i = 0; i < bench->case_count; i++)
        print_case(bench, &bench->cases[i]);
    colphys_destroy(bench->arrays.handle);
    free(sweep);
    free(bench);
    return 0;
}
