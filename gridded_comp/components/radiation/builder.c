#include "gridded_comp/components/radiation/builder.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

scalar *cp_reserve(Builder *b, int *offset, size_t count)
{
    size_t start = b->used ? b->used : cp_round_up(sizeof(Optics), 64) / sizeof(scalar);
    size_t end = start + cp_round_up((int64_t)count, TABLE_ROW_MULTIPLE);
    scalar *block = b->status || end > INT32_MAX / 8 ? NULL : realloc(b->block, end * sizeof(scalar));
    if (!block) {
        b->status = b->status ? b->status : cp_out_of_memory(b->h, end * sizeof(scalar));
        return NULL;
    }
    b->block = block;
    b->used = end;
    *offset = (int)start;
    return memset(block + start, 0, (end - start) * sizeof(scalar));
}

bool cp_start_spectrum(Builder *b, int points, int intervals)
{
    b->points = points;
    b->intervals = intervals;
    b->optics.points = (int)cp_round_up(points, CPU_CHUNK);
    b->optics.width = (int)cp_round_up(points, TABLE_ROW_MULTIPLE);
    b->lower = calloc((size_t)(points + 2) * intervals, sizeof(double));
    if (!b->lower) {
        b->status = cp_out_of_memory(b->h, (size_t)(points + 2) * intervals * sizeof(double));
        return false;
    }
    b->upper = b->lower + intervals;
    b->weights = b->upper + intervals;
    return true;
}

/* The optics clamp a field to this range, so values outside it are counted. Those that a scheme exports are not the
 * caller's, whether they come from this step or the last. */
void cp_narrow_range(const Builder *b, const char *field, double low, double high)
{
    Field *narrowed = cp_field(b->h, field);
    if (narrowed->written_as != EXPORT)
        narrowed->physical = (Range){fmax(low, narrowed->physical.low), fmin(high, narrowed->physical.high)};
}

void cp_limit_radius(Builder *b, int kind, double least, double most, bool scaled)
{
    static const char *const fields[HYDROMETEORS] = {"re_liquid", "re_ice", "re_rain", "re_snow"};
    const double never = 1e3, rounding = 1e-6; /* the ends themselves are inside, however they were rounded */
    b->optics.hydrometeors[kind].largest_radius = (scalar)(scaled ? most : never);
    if (kind < PHASES || !scaled)
        cp_narrow_range(b, fields[kind], kind < PHASES ? least * (1 - rounding) : 0, most * (1 + rounding));
}

static double shared_length(double low, double high, double other_low, double other_high)
{
    double length = (high < other_high ? high : other_high) - (low > other_low ? low : other_low);
    return length > 0 ? length : 0;
}

/* The rising wavelengths `edges` [m] cut the spectrum into parts. Part i is band i, unless `band_of_part` says
 * otherwise. */
BandMap cp_map_bands(Builder *b, const double *edges, int edge_count, const int *band_of_part, int bands)
{
    BandMap map = {bands, 0};
    scalar *shares = cp_reserve(b, &map.weights, (size_t)b->optics.points * bands);
    for (int g = 0; shares && g < b->points; g++) {
        double in_band[COLPHYS_MAX_EXTENT + 1] = {0}, total = 0;
        for (int part = 0; part <= edge_count; part++) {
            double low = part < edge_count ? 0.01 / edges[part] : 0, high = part ? 0.01 / edges[part - 1] : 1e9;
            double weight = 0;
            for (int m = 0; m < b->intervals; m++)
                weight += b->weights[g * b->intervals + m] * shared_length(b->lower[m], b->upper[m], low, high) /
                          (b->upper[m] - b->lower[m]);
            in_band[band_of_part ? band_of_part[part] : part] += weight;
            total += weight;
        }
        for (int band = 0; band < bands; band++)
            shares[g * bands + band] = (scalar)(in_band[band] / total);
    }
    return map;
}

const TableVariable *cp_need(Builder *b, const Option *table, const char *name, Range range, int rank,
                             const int64_t *shape)
{
    if (b->status)
        return NULL;
    const TableVariable *variable = cp_table_variable(table, name);
    bool fits = variable && variable->rank == rank;
    for (int i = 0; fits && i < rank; i++)
        fits = !shape[i] || shape[i] == variable->shape[i];
    if (!fits) {
        b->status = cp_fail(b->h, COLPHYS_ERROR_INPUT, "%s: the variable %s %s; is it the right kind of table?",
                            table->name, name, variable ? "has the wrong shape" : "is missing");
        return NULL;
    }
    for (int64_t i = 0; i < variable->size; i++) {
        if (!isgreaterequal(variable->values[i], range.low) || isgreater(variable->values[i], range.high)) {
            b->status = cp_fail(b->h, COLPHYS_ERROR_INPUT,
                                "%s is damaged: value %lld of %s is %g; the allowed range is %g to %g", table->name,
                                (long long)i, name, variable->values[i], range.low, range.high);
            return NULL;
        }
    }
    return variable;
}

const TableVariable *cp_need_wavenumbers(Builder *b, const Option *table)
{
    const TableVariable *wavenumber = cp_need(b, table, "wavenumber", (Range){1e-3, 1e7}, 1, (int64_t[]){0});
    for (int j = 1; wavenumber && j < wavenumber->size; j++) {
        if (wavenumber->values[j] <= wavenumber->values[j - 1]) {
            b->status = cp_fail(b->h, COLPHYS_ERROR_INPUT, "%s is damaged: wavenumber must rise", table->name);
            return NULL;
        }
    }
    return wavenumber;
}

/* Adds `weight` times the mean over (low, high] of each node's hat function; the end nodes' are 1 outwards. */
static void add_hats(const double *nu, int nodes, double low, double high, double weight, double *node_weights)
{
    double per_width = weight / (high - low);
    for (int j = 0; j <= nodes && (j == 0 || nu[j - 1] < high); j++) { /* the stretch below node j */
        double from = j > 0 && nu[j - 1] > low ? nu[j - 1] : low, to = j < nodes && nu[j] < high ? nu[j] : high;
        if (to <= from)
            continue;
        double upper_share = j == 0 ? 1 : 0;
        if (j > 0 && j < nodes) {
            upper_share = ((from + to) / 2 - nu[j - 1]) / (nu[j] - nu[j - 1]);
            /* ecRad gives a node less of the stretch that reaches it from outside its interval. Fluxes follow it. */
            if (nu[j] <= high && nu[j - 1] <= low)
                node_weights[j] -= per_width * (to - from) / 2;
        }
        if (j < nodes)
            node_weights[j] += per_width * (to - from) * upper_share;
        if (j > 0)
            node_weights[j - 1] += per_width * (to - from) * (1 - upper_share);
    }
}

/* Planck's nu^3 / (e^x - 1). The series gives e^x - 1 for x / 1024, and each turn of the loop doubles x. */
double cp_source_weight(const Builder *b, double wavenumber)
{
    const double second_radiation_constant = 1.438777, temperature = b->solar ? 5777 : 273.15; /* cm K, K */
    double x = second_radiation_constant * wavenumber / temperature / 1024;
    double excess = x * (1 + x / 2 * (1 + x / 3 * (1 + x / 4 * (1 + x / 5))));
    for (int i = 0; i < 10; i++)
        excess *= excess + 2;
    return wavenumber * wavenumber * wavenumber / excess;
}

/* The built-in optics' solar intervals are wide, so within each the weight follows the sun's spectrum. In the infrared,
 * even weights agree better with the ecCKD tables. */
static void add_interval(const Builder *b, const TableVariable *wavenumber, int m, double weight, double *node_weights)
{
    enum { MOST_PIECES = 16 };
    int pieces = b->solar && !b->optics.tabulated_gases ? MOST_PIECES : 1;
    double width = (b->upper[m] - b->lower[m]) / pieces, sources[MOST_PIECES], total = 0;
    for (int i = 0; i < pieces; i++)
        total += sources[i] = pieces > 1 ? cp_source_weight(b, b->lower[m] + (i + 0.5) * width) : 1;
    for (int i = 0; i < pieces; i++)
        add_hats(wavenumber->values, (int)wavenumber->size, b->lower[m] + i * width,
                 b->upper[m] - (pieces - 1 - i) * width, weight * sources[i] / total, node_weights);
}

double *cp_node_weights(Builder *b, const TableVariable *wavenumber, int g)
{
    double *node_weights = calloc(wavenumber->size, sizeof(double));
    if (!node_weights)
        b->status = cp_out_of_memory(b->h, wavenumber->size * sizeof(double));
    for (int m = 0; node_weights && m < b->intervals; m++)
        if (b->weights[g * b->intervals + m] > 0)
            add_interval(b, wavenumber, m, b->weights[g * b->intervals + m], node_weights);
    return node_weights;
}

/* Six square roots bring x near 1, where the series of artanh is short. */
static double portable_logarithm(double x)
{
    for (int i = 0; i < 6; i++)
        x = sqrt(x);
    double s = (x - 1) / (x + 1), sum = 0;
    for (int n = 41; n > 0; n -= 2)
        sum = sum * s * s + 1.0 / n;
    return 128 * s * sum;
}

TableAxis cp_even_axis(Builder *b, const Option *table, const TableVariable *nodes, bool logarithmic)
{
    if (b->status)
        return (TableAxis){0};
    int count = (int)nodes->shape[0];
    int64_t apart = nodes->size / count; /* the axis is the variable's first */
    double first = 0, step = 0;
    bool even = count > 1;
    for (int i = 0; i < count && even; i++) {
        double value = logarithmic ? portable_logarithm(nodes->values[i * apart]) : nodes->values[i * apart];
        first = i ? first : value;
        step = i == 1 ? value - first : step;
        even = i == 0 || (step > 1e-9 && fabs(value - first - i * step) < 0.05 * step);
    }
    if (!even) {
        b->status = cp_fail(b->h, COLPHYS_ERROR_INPUT, "%s is damaged or unsuitable: %s must rise in even steps",
                            table->name, nodes->name);
        return (TableAxis){0};
    }
    return (TableAxis){(scalar)first, (scalar)(1 / step), count};
}
