/* The cloud scheme's first stage, in which every cell stands alone: anvil, condensation, and changes of phase. */
#ifndef KERNELS_CLOUD_CONDENSATION_H
#define KERNELS_CLOUD_CONDENSATION_H

#include "kernels/cloud/anvil.h"
#include "kernels/cloud/ice_growth.h"

#define WITHIN_ROUNDING K(0.999) /* numerical: a factor that keeps a bound on the safe side */
#define SETTLED_CHANGE (K(0.5) * CP_AIR / LATENT_SUBLIMATION) /* kg kg-1: it warms the air by half a kelvin */

/* The anvil at the end of the step. */
KERNEL CloudPart advance_anvil(const CloudColumn *c, const CloudOptions *p, Step step, const Cell *cell, Saturations s,
                               real critical)
{
    int k = step.item;
    real condensate = cell_total_condensate(cell), deficit = maximum(s.least.humidity - cell_vapour(cell), 0);
    real per_flux = ratio(spread(step.dt), layer_mass(c->pressure_hl, k));
    real outflow = maximum(c->detrained_mass_flux[k], 0) * per_flux;
    CloudPart anvil = fed_anvil(clamp(c->anvil_fraction[k], 0, 1), clamp(c->anvil_share[k], 0, 1), condensate,
                                c->detrained_condensate[k] * per_flux, outflow);
    mask no_history = c->anvil_fraction[k] < K(-0.5);
    if (any(no_history & (condensate > 0)))
        anvil = chosen_part(no_history & (condensate > 0), diagnosed_anvil(cell, s, critical), anvil);
    return eroded_anvil(p, anvil, deficit, outflow, step.dt);
}

/* Two clouds that overlap at random. */
KERNEL CloudPart combined(CloudPart a, CloudPart b)
{
    CloudPart sum = {interpolate(a.fraction, spread(K(1)), b.fraction), a.condensate + b.condensate};
    return sum;
}

/* The towers of deep convection. Their ice counts only once it reaches the anvil. */
KERNEL CloudPart towers(const CloudOptions *p, real updraught_area, real temperature)
{
    real area = clamp(updraught_area, 0, 1);
    CloudPart cloud = {minimum(p->tower_cloud_ratio * area, 1),
                       area * p->tower_condensate * (1 - ice_share(temperature).value)};
    return cloud;
}

KERNEL real beyond_trace(real water)
{
    return choose(water > TRACE_WATER, water, 0);
}

/* The ice that a cell's clouds are to hold [kg kg-1]. */
typedef struct {
    real convective, large_scale;
} IceParts;

/* Brings the cell to the cloud of the distribution `d`, by Newton's method. Ice beyond its limit sublimates. One pass
 * is enough unless it changes the temperature by half a kelvin. */
KERNEL Distribution adjust_to_distribution(Cell *cell, Distribution d, real critical, CloudPart convective,
                                           IceParts ice)
{
    enum { MOST_PASSES = 24 };
    mask unsettled = critical > 0; /* all lanes */
    for (int pass = 0; pass < MOST_PASSES; pass++) {
        Condensate now = cell_condensate(cell);
        real condensed =
            maximum(convective.condensate - ice.convective, 0) + beyond_trace(d.nucleated.condensate) - now.liquid;
        real deposited = ice.convective + beyond_trace(minimum(ice.large_scale, d.ice_limit.condensate)) - now.ice;
        real net = absolute(condensed + deposited);
        real most =
            minimum(choose(condensed + deposited > 0, WITHIN_ROUNDING * cell_vapour(cell), 1), LARGEST_PHASE_CHANGE);
        real share = choose(net > most, ratio(most, maximum(net, K(1e-30))), 1);
        cell->gain.liquid += choose(unsettled, share * condensed, 0);
        cell->gain.ice += choose(unsettled, share * deposited, 0);
        unsettled &= share * (absolute(condensed) + absolute(deposited)) > SETTLED_CHANGE;
        if (!any(unsettled))
            break;
        real temperature = cell_temperature(cell);
        Saturations s = {nucleation_saturation(temperature, cell->pressure),
                         least_saturation(temperature, cell->pressure)};
        Distribution next = distribution(cell, s, critical, convective, ice.large_scale);
        d.nucleated = chosen_part(unsettled, next.nucleated, d.nucleated);
        d.ice_limit = chosen_part(unsettled, next.ice_limit, d.ice_limit);
    }
    return d;
}

/* Negative to melt. */
KERNEL void freeze(Cell *cell, real amount)
{
    cell->gain.liquid -= amount;
    cell->gain.ice += amount;
}

/* Above the freezing point, ice melts as far as the cell's heat allows. */
KERNEL real melting(const Cell *cell)
{
    return clamp((cell_temperature(cell) - FREEZING_POINT) * (1 / FUSION_HEATING), 0, cell_condensate(cell).ice);
}

/* Where no droplet can exist, all liquid freezes. */
KERNEL real homogeneous_freezing(const Cell *cell, real temperature)
{
    return choose(temperature < ALL_ICE_TEMPERATURE, cell_condensate(cell).liquid, 0);
}

/* Ice grows, and droplets condense or evaporate beside it. Returns the area of all cloud. Anvil has the cell's ratio
 * of ice to liquid, and cumulus is too young to have ice. */
KERNEL real form_cloud(const CloudOptions *p, Cell *cell, Saturations s, real critical, CloudPart anvil,
                       CloudPart cumulus, scalar dt)
{
    real temperature = cell_temperature(cell), all_ice = cell_condensate(cell).ice;
    real anvil_ice = anvil.condensate * ratio(all_ice, maximum(cell_total_condensate(cell), K(1e-30)));
    CloudPart convective = combined(anvil, cumulus);
    IceParts ice = {anvil_ice, maximum(all_ice - anvil_ice, 0)};
    Distribution d = distribution(cell, s, critical, convective, ice.large_scale);
    if (any((temperature < FREEZING_POINT) & (d.nucleated.fraction + ice.large_scale > 0))) {
        real area = (1 - convective.fraction) * cloudy_share(d, ice.large_scale);
        ice.large_scale += deposition(p, cell, s, ice.large_scale, area, d.ice_limit.condensate, dt);
        d = distribution(cell, s, critical, convective, ice.large_scale);
    }
    if (any(anvil.condensate > anvil_ice))
        ice.convective += anvil_freezing(p, maximum(anvil.condensate - anvil_ice, 0), temperature, dt);
    d = adjust_to_distribution(cell, d, critical, convective, ice);
    freeze(cell, homogeneous_freezing(cell, temperature));
    return interpolate(convective.fraction, spread(K(1)), cloudy_share(d, ice.large_scale));
}

KERNEL void cloud_condensation(const CloudColumn *c, const CloudOptions *p, Step step)
{
    int k = step.item;
    /* Negative condensate is filled from the vapour. */
    Cell cell = {layer_pressure(c->pressure_hl, k),
                 c->temperature[k],
                 c->q[k],
                 {c->q_liquid[k], c->q_ice[k]},
                 {maximum(-c->q_liquid[k], 0), maximum(-c->q_ice[k], 0)}};
    real critical = critical_humidity(p, cell.pressure, c->pressure_hl[step.levels]);
    freeze(&cell, -melting(&cell));
    real temperature = cell_temperature(&cell);
    CloudSaturation nucleation = nucleation_saturation(temperature, cell.pressure);
    CloudPart shallow = {clamp(c->shallow_cloud_fraction[k], 0, 1), maximum(c->shallow_cloud_condensate[k], 0)};
    CloudPart cumulus = combined(shallow, towers(p, c->convective_cloud_fraction[k], temperature));

    real fraction = spread(K(0));
    CloudPart anvil = {fraction, fraction};
    mask humid = cell.vapour > WITHIN_ROUNDING * critical * nucleation.humidity;
    if (any(humid | (cell_total_condensate(&cell) + cumulus.fraction + cumulus.condensate > 0))) {
        Saturations s = {nucleation, nucleation};
        if (any(temperature < FREEZING_POINT))
            s.least = least_saturation(temperature, cell.pressure);
        anvil = advance_anvil(c, p, step, &cell, s, critical);
        fraction = form_cloud(p, &cell, s, critical, anvil, cumulus, step.dt);
    }

    c->liquid_gain[k] = cell.gain.liquid;
    c->ice_gain[k] = cell.gain.ice;
    c->cloud_fraction[k] = minimum(fraction, 1);
    c->anvil_fraction[k] = anvil.fraction;
    c->anvil_share[k] = minimum(ratio(anvil.condensate, maximum(cell_total_condensate(&cell), TRACE_WATER)), 1);
}

#endif
