/* Optics from published tables: ecCKD's for gases (Hogan and Matricardi 2022), and scattering tables for clouds.
 * Each function writes g-point g to out[g]. */
#ifndef KERNELS_RADIATION_TABULATED_OPTICS_H
#define KERNELS_RADIATION_TABULATED_OPTICS_H

#include "kernels/radiation/optics_tables.h"

/* The node below a value, and the weights of that node and the next. */
typedef struct {
    real node, weight[2];
} Bracket;

/* Beyond the axis, the nearest node holds. */
KERNEL Bracket bracket(TableAxis axis, real value)
{
    real index = clamp((value - axis.first) * axis.per_step, 0, (scalar)(axis.count - 1));
    real node = minimum(whole_part(index), (scalar)(axis.count - 2));
    Bracket b = {node, {1 - (index - node), index - node}};
    return b;
}

KERNEL real floored_logarithm(real x)
{
    return logarithm(maximum(x, K(1e-30)));
}

/* The absorption optical depth, which can come out slightly negative. Multilinear in ln p, T and, for H2O, ln x. */
KERNEL void tabulated_absorption(const Optics *optics, const GasLayer *layer, Profile out)
{
    Bracket p = bracket(optics->log_pressure, floored_logarithm(layer->pressure));
    const scalar *coldest = OPTICS_ARRAY(optics, optics->coldest_temperature);
    real excess = layer->temperature - interpolate(look_up(coldest, p.node), look_up(coldest + 1, p.node), p.weight[1]);
    Bracket t = bracket(optics->temperature_excess, excess);
    scalar pressures = (scalar)optics->log_pressure.count, plane = pressures * (scalar)optics->temperature_excess.count;

    TableTerm corners[4], terms[2 * (GASES + 1)];
    UNROLL
    for (int i = 0; i < 4; i++) {
        int warmer = i / 2, deeper = i % 2;
        corners[i].row = (t.node + (scalar)warmer) * pressures + p.node + (scalar)deeper;
        corners[i].weight = t.weight[warmer] * p.weight[deeper] * layer->air;
    }
    int count = 0;
    for (const Absorber *a = optics->absorbers; a < optics->absorbers + optics->absorber_count; a++) {
        real amount = a->gas < GASES ? layer->mole_fraction[a->gas] - a->reference : spread(K(1));
        Bracket x = {spread(K(0)), {spread(K(1)), spread(K(0))}};
        if (a->concentration.count)
            x = bracket(a->concentration, floored_logarithm(amount));
        for (int n = 0; n < (a->concentration.count ? 2 : 1); n++, count++) {
            terms[count].row = (scalar)a->first_row + (x.node + (scalar)n) * plane;
            terms[count].weight = (n ? x.weight[1] : x.weight[0]) * choose(absolute(amount) > K(1e-20), amount, 0);
        }
    }
    sum_table_rows(out, OPTICS_ARRAY(optics, optics->absorption), optics->width, terms, count, corners, 4);
}

/* The Planck flux [W m-2]. It is extrapolated above the table, and falls linearly to zero at 0 K below it. */
KERNEL void tabulated_planck(const Optics *optics, real temperature, Profile out)
{
    TableAxis axis = optics->planck_temperature;
    real node = bracket(axis, temperature).node;
    real beyond = (temperature - axis.first) * axis.per_step - node;
    mask cold = temperature < axis.first;
    TableTerm terms[2] = {{node, choose(cold, temperature / axis.first, 1 - beyond)}, {node + 1, maximum(beyond, 0)}};
    const TableTerm whole = {spread(K(0)), spread(K(1))};
    sum_table_rows(out, OPTICS_ARRAY(optics, optics->planck), optics->width, terms, 2, &whole, 1);
}

/* Each phase lies between two rows of its kind's table. */
KERNEL void particle_terms(const Hydrometeor kinds[PHASES], const CloudLayer *cloud, TableTerm terms[2 * PHASES])
{
    UNROLL
    for (int i = 0; i < 2 * PHASES; i++) {
        int phase = i / 2, larger = i % 2;
        Bracket r = bracket(kinds[phase].radius, cloud->radius[phase]);
        terms[i].row = r.node + (scalar)(larger + kinds[phase].first_row);
        terms[i].weight = r.weight[larger] * cloud->path[phase];
    }
}

/* The parts of the mixture's Medium, before delta scaling. */
KERNEL void tabulated_cloud(const Optics *optics, int parts, const CloudLayer *cloud, const CloudLayer *falling,
                            bool precipitates, Profile out)
{
    const TableTerm whole = {spread(K(0)), spread(K(1))};
    const scalar *table = OPTICS_ARRAY(optics, optics->particles);
    TableTerm terms[2 * HYDROMETEORS];
    particle_terms(optics->hydrometeors, cloud, terms);
    if (precipitates)
        particle_terms(optics->hydrometeors + RAIN, falling, terms + 2 * RAIN);
    sum_table_rows(out, table, parts * optics->width, terms, 2 * (precipitates ? HYDROMETEORS : PHASES), &whole, 1);
}

#endif
