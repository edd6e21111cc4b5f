/* Averages tables of particle scattering over each g-point's part of the spectrum. */
#include "gridded_comp/components/radiation/builder.h"

#include <math.h>
#include <stdlib.h>

/* ecRad interpolates extinction, albedo and asymmetry separately between radii. Their products, which are what
 * mixing needs, are tabulated this many times more finely, and so follow the same curves. */
enum { REFINEMENT = 8 };

/* Published tables reach an albedo of 0 and an asymmetry of 1, where the thick average would be 0 / 0. */
#define LEAST_ALBEDO 1e-20
#define MOST_ASYMMETRY 0.9999

typedef struct {
    double extinction, coalbedo, asymmetry; /* m2 kg-1, 1 - omega, g */
} Particle;

typedef struct {
    const TableVariable *wavenumber;
    const double *extinction, *albedo, *asymmetry;
    int nodes;
    TableAxis radius;
} ScatteringTable;

static ScatteringTable read_table(Builder *b, const Option *table, int kind)
{
    const TableVariable *radius = cp_need(b, table, "effective_radius", (Range){1e-8, 0.01}, 1, (int64_t[]){0});
    const TableVariable *wavenumber = cp_need_wavenumbers(b, table);
    TableAxis axis = cp_even_axis(b, table, radius, false);
    int64_t shape[] = {axis.count, wavenumber ? wavenumber->size : 0};
    const TableVariable *extinction = cp_need(b, table, "mass_extinction_coefficient", (Range){1e-10, 1e5}, 2, shape);
    const TableVariable *albedo = cp_need(b, table, "single_scattering_albedo", (Range){0, 1}, 2, shape);
    const TableVariable *asymmetry = cp_need(b, table, "asymmetry_factor", (Range){-0.4, 1}, 2, shape);
    if (!radius || !wavenumber || !extinction || !albedo || !asymmetry)
        return (ScatteringTable){0};
    cp_limit_radius(b, kind, radius->values[0], radius->values[radius->size - 1],
                    kind != LIQUID && b->scales_large_particles);
    return (ScatteringTable){wavenumber,        extinction->values,    albedo->values,
                             asymmetry->values, (int)wavenumber->size, axis};
}

/* Thick averaging (Edwards and Slingo 1996): the mean keeps the reflectance of a very deep, delta-scaled cloud. */
static Particle average(const ScatteringTable *t, int radius, const double *node_weights)
{
    double total = 0, extinction = 0, scattering = 0, forward = 0, reflectance = 0;
    for (int j = 0; j < t->nodes; j++) {
        int at = radius * t->nodes + j;
        double weight = node_weights[j], beta = t->extinction[at];
        double omega = t->albedo[at] > LEAST_ALBEDO ? t->albedo[at] : LEAST_ALBEDO;
        double g = t->asymmetry[at] < MOST_ASYMMETRY ? t->asymmetry[at] : MOST_ASYMMETRY;
        if (weight == 0)
            continue;
        double z = sqrt((1 - omega) / (1 - omega * g)); /* delta scaling leaves it unchanged */
        total += weight;
        extinction += weight * beta * (1 - omega * g * g);
        scattering += weight * beta * omega * (1 - g * g);
        forward += weight * beta * omega * g * (1 - g);
        reflectance += weight * (1 - z) / (1 + z);
    }
    double rho = reflectance / total, scaled_g = forward / scattering;
    double scaled_omega = 4 * rho / ((1 + rho) * (1 + rho) - scaled_g * (1 - rho) * (1 - rho));
    double g = scaled_g / (1 - scaled_g), omega = scaled_omega / (1 - g * g + g * g * scaled_omega);
    return (Particle){extinction / total / (1 - omega * g * g), omega < 1 ? 1 - omega : 0, g};
}

static void store_between(Spectrum spectrum, scalar *column, int width, Particle smaller, Particle larger)
{
    for (int i = 0; i <= REFINEMENT; i++, column += CLOUD_PARTS(spectrum) * width) {
        double x = (double)i / REFINEMENT;
        double extinction = (1 - x) * smaller.extinction + x * larger.extinction;
        double coalbedo = (1 - x) * smaller.coalbedo + x * larger.coalbedo;
        double asymmetry = (1 - x) * smaller.asymmetry + x * larger.asymmetry;
        column[ABSORPTION * width] = (scalar)(extinction * coalbedo);
        if (spectrum == SOLAR) {
            column[SCATTERING * width] = (scalar)(extinction * (1 - coalbedo));
            column[FORWARD * width] = (scalar)(extinction * (1 - coalbedo) * asymmetry);
        } else {
            column[BACKWARD * width] = (scalar)(extinction * (1 - coalbedo) * (1 - asymmetry));
        }
    }
}

static void add_hydrometeor(Builder *b, const ScatteringTable *t, int kind)
{
    Optics *optics = &b->optics;
    const Spectrum spectrum = b->solar ? SOLAR : INFRARED;
    int row = CLOUD_PARTS(spectrum) * optics->width, offset = 0;
    TableAxis fine = {t->radius.first, t->radius.per_step * REFINEMENT, (t->radius.count - 1) * REFINEMENT + 1};
    scalar *rows = cp_reserve(b, &offset, (size_t)fine.count * row);
    optics->particles = kind == LIQUID ? offset : optics->particles;
    optics->hydrometeors[kind].radius = fine;
    optics->hydrometeors[kind].first_row = (offset - optics->particles) / row;
    for (int g = 0; rows && g < b->points; g++) {
        double *node_weights = cp_node_weights(b, t->wavenumber, g);
        if (!node_weights)
            return;
        Particle smaller = average(t, 0, node_weights);
        for (int r = 1; r < t->radius.count; r++) {
            Particle larger = average(t, r, node_weights);
            store_between(spectrum, rows + (size_t)(r - 1) * REFINEMENT * row + g, optics->width, smaller, larger);
            smaller = larger;
        }
        free(node_weights);
    }
}

/* Without a table of their own, rain and snow are very large droplets and cloud ice. */
static void stand_in(Optics *optics, int kind)
{
    Hydrometeor *falling = &optics->hydrometeors[kind];
    *falling = optics->hydrometeors[kind - RAIN];
    falling->largest_radius = falling->radius.first + (scalar)(falling->radius.count - 1) / falling->radius.per_step;
}

void cp_use_cloud_tables(Builder *b, const Option *const tables[HYDROMETEORS])
{
    b->optics.tabulated_clouds = true;
    for (int kind = 0; kind < HYDROMETEORS && !b->status; kind++) {
        if (!tables[kind]->count) {
            stand_in(&b->optics, kind);
            continue;
        }
        ScatteringTable table = read_table(b, tables[kind], kind);
        if (!b->status && table.nodes > 0)
            add_hydrometeor(b, &table, kind);
    }
}
