/* colphys demo: the synthetic globe through every component. */
#include "cli/commands.h"
#include "cli/timing.h"
#include "common/portable.h"
#include "common/report.h"
#include "matching/matching.h"
#include "netcdf/handle.h"
#include "netcdf/output.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGITUDES = 72, LATITUDES = 36, COLUMNS = LONGITUDES * LATITUDES, LEVELS = 72 };
#define TIME_STEP 900.0 /* s */

typedef struct Result {
    const char *component;
    colphys *handle;
    Sample inputs, outputs;
} Result;

static GlobePlace place_of(int column)
{
    int row = column / LONGITUDES;
    return (GlobePlace){-90 + 180 * (row + 0.5) / LATITUDES, 360 * (column % LONGITUDES + 0.5) / LONGITUDES};
}

/* Returns columns each second. */
static double run_component(Result *result, const Flags *flags, const char *component)
{
    GlobePlace places[COLUMNS];
    for (int c = 0; c < COLUMNS; c++)
        places[c] = place_of(c);
    colphys *handle = create_handle(flags, component, COLUMNS, LEVELS);
    Sample empty = {.columns = COLUMNS, .levels = LEVELS};
    *result = (Result){component, handle, empty, empty};
    Arrays arrays = {.handle = handle, .columns = COLUMNS, .layout.type = colphys_precision()};
    Timing timing;
    if (!sample_add_globe(&result->inputs, handle, places))
        fail("out of memory");
    check(handle, arrays_bind(&arrays, &result->inputs, PRINCIPAL_EXPORTS));

    /* The results are those of the first step: a handle may remember something from one step to the next. */
    check(handle, colphys_run(handle, TIME_STEP));
    if (!arrays_read(&arrays, &result->outputs))
        fail("out of memory");
    check(handle, time_steps(&arrays, match_usual_step(handle), 0.05, &timing));
    return COLUMNS / timing.seconds;
}

static void free_result(Result *result)
{
    sample_free(&result->inputs);
    sample_free(&result->outputs);
    colphys_destroy(result->handle);
}

/* The lines of the summary. One whose field the components do not give is left out. */
static const struct SummaryLine {
    const char *label, *field;
    bool at_the_ground; /* else at the top, if the field has levels */
    double factor;      /* from SI to the label's unit */
} summary[] = {
    {"Surface temperature (K)", "skin_temperature", true, 1},
    {"Sunlight at the top (W/m2)", "flux_dn_sw", false, 1},
    {"  reflected to space", "flux_up_sw", false, 1},
    {"  reaching the ground", "flux_dn_sw", true, 1},
    {"Infrared to space (W/m2)", "flux_up_lw", false, 1},
    {"  to the ground", "flux_dn_lw", true, 1},
    {"Sensible heat flux (W/m2)", "surface_sensible_heat_flux", true, 1},
    {"Evaporation (mm/day)", "evaporation", true, 86400},
    {"Rain and snow (mm/day)", "precip", true, 86400},
    {"Water vapour (mm)", "precipitable_water", true, 1},
    {"Cloud cover (%)", "cloud_cover", true, 100},
    {"Boundary layer depth (m)", "boundary_layer_height", true, 1},
};

static const struct Zone {
    const char *name;
    double south, north; /* degrees north */
} zones[] = {{"globe", -90, 90},   {"60-90S", -90, -60}, {"30-60S", -60, -30},
             {"tropics", -30, 30}, {"30-60N", 30, 60},   {"60-90N", 60, 90}};
enum { SUMMARY_LINES = sizeof summary / sizeof *summary, ZONES = sizeof zones / sizeof *zones };

static double zone_mean(const SampleField *field, int level, const struct Zone *zone)
{
    double sum = 0, area = 0;
    for (int c = 0; c < COLUMNS; c++) {
        double latitude = place_of(c).latitude;
        double weight = latitude > zone->south && latitude < zone->north ? cos_degrees(latitude) : 0;
        sum += weight * field->values[c * field->levels + level];
        area += weight;
    }
    return sum / area;
}

static void print_summary(const Result *result)
{
    bool headed = false;
    for (const struct SummaryLine *line = summary; line < summary + SUMMARY_LINES; line++) {
        const SampleField *field = sample_find(&result->outputs, line->field);
        if (!field && !(field = sample_find(&result->inputs, line->field)))
            continue;
        if (!headed) {
            printf("\nWhat %s gives in that step, as means over latitudes:\n%53s", result->component, "");
            for (int z = 0; z < ZONES; z++)
                printf("%8s", zones[z].name);
            printf("\n");
            headed = true;
        }
        printf("%-27s%-26s", line->label, line->field);
        for (int z = 0; z < ZONES; z++)
            printf("%8.1f", line->factor * zone_mean(field, line->at_the_ground ? field->levels - 1 : 0, &zones[z]));
        printf("\n");
    }
}

static int write_axis(Output *output, const char *name, const char *standard_name, const char *unit, bool latitude)
{
    int length = latitude ? LATITUDES : LONGITUDES, dimension = output_dimension(output, name, (size_t)length);
    double values[LATITUDES + LONGITUDES];
    for (int i = 0; i < length; i++)
        values[i] = latitude ? place_of(i * LONGITUDES).latitude : place_of(i).longitude;
    int variable = output_variable(output, name, standard_name, unit, COLPHYS_FLOAT64, 1, &dimension);
    output_text(output, variable, "standard_name", standard_name);
    output_write(output, variable, NULL, NULL, COLPHYS_FLOAT64, values);
    return dimension;
}

/* As ([band,] [level,] lat, lon), the order that CF recommends. */
static void write_field(Output *output, const colphys_field *field, const SampleField *values, int lat, int lon)
{
    int dimensions[4], rank = 0, planes = values->extent * values->levels;
    if (values->extent > 1)
        dimensions[rank++] = output_dimension(output, field->extra_dimension, (size_t)values->extent);
    if (field->shape != COLPHYS_SURFACE)
        dimensions[rank++] =
            output_dimension(output, field->shape == COLPHYS_LAYERS ? "level" : "half_level", (size_t)values->levels);
    dimensions[rank++] = lat;
    dimensions[rank++] = lon;
    double *turned = allocate((size_t)planes * COLUMNS, sizeof *turned);
    for (int plane = 0; plane < planes; plane++)
        for (int c = 0; c < COLUMNS; c++)
            turned[plane * COLUMNS + c] = values->values[c * planes + plane];
    output_write(output, output_field(output, field, rank, dimensions), NULL, NULL, COLPHYS_FLOAT64, turned);
    free(turned);
}

/* The inputs and the exports, so that the file is also an input for `colphys run`. */
static void write_result(const Result *result, const Flags *flags)
{
    Output *output = output_create(flags, result->component, result->handle);
    output_text(output, NC_GLOBAL, "title", "A synthetic globe, generated in code, and its physics");
    int lat = write_axis(output, "lat", "latitude", "degrees_north", true);
    int lon = write_axis(output, "lon", "longitude", "degrees_east", false);
    const colphys_field *field;
    for (int i = 0; (field = colphys_field_at(result->handle, i)); i++) {
        const SampleField *values = sample_find(field->principal ? &result->outputs : &result->inputs, field->name);
        if (values && strcmp(field->name, "lat") != 0 && strcmp(field->name, "lon") != 0)
            write_field(output, field, values, lat, lon);
    }
    output_commit(output);
}

int command_demo(int argc, char **argv)
{
    const Syntax syntax = {"demo [-o OUT.nc] [FLAG]...", FLAGS_OUTPUT | FLAGS_COMPONENTS | FLAGS_MACHINE, 0, 0, NULL};
    const Flags *flags = parse_flags(argc, argv, &syntax);
    printf("A synthetic globe in January: %d x %d columns of %d levels, one step of %g s.\n", LONGITUDES, LATITUDES,
           LEVELS, TIME_STEP);
    printf("With microphysics, the rate is for the shorter steps that it is made for.\n\n");
    printf("%-21s %10s  %s\n", "component", "columns/s", "on");

    Result result, shown = {0}; /* the first, `physics`, stands for the whole */
    uint64_t checksum = 0;
    const char *component;
    for (int i = 0; (component = flags->components ? (i ? NULL : flags->components) : colphys_component_at(i)); i++) {
        double rate = run_component(&result, flags, component);
        const colphys_report *report = colphys_last_run(result.handle);
        if (report->on_gpu)
            printf("%-21s %10.0f  the GPU, with transfers\n", component, rate);
        else
            printf("%-21s %10.0f  the CPU (threads %d, lanes %d)\n", component, rate, report->threads, report->lanes);
        checksum = sample_checksum(checksum, &result.outputs);
        if (i == 0)
            shown = result;
        else
            free_result(&result);
    }
    print_summary(&shown);
    printf("\nchecksum %016" PRIx64 " (%s; the same on every machine)\n", checksum,
           colphys_precision() == COLPHYS_FLOAT32 ? "float32" : "float64");
    if (flags->output) {
        write_result(&shown, flags);
        printf("wrote %s\n", flags->output);
    }
    free_result(&shown);
    return 0;
}
