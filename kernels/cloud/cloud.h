/* A one-moment cloud scheme after Bacmeister et al. (2006); docs/cloud.md gives its equations.
 * condensation.h holds its first stage. The second, here, follows the precipitation down the column. */
#ifndef KERNELS_CLOUD_H
#define KERNELS_CLOUD_H

#include "kernels/cloud/condensation.h"
#include "kernels/cloud/precipitation.h"
#include "kernels/negative_water.h"

/* Sums over the column [kg m-2]. */
typedef struct {
    VapourPaths gas;
    real liquid, ice;
} WaterPaths;

KERNEL Layer layer_after_condensation(const CloudColumn *c, int k, const Cell *cell)
{
    Layer layer;
    layer.pressure = cell->pressure;
    layer.temperature = cell_temperature(cell);
    layer.vapour = cell_vapour(cell);
    layer.mass = layer_mass(c->pressure_hl, k);
    layer.per_mass = reciprocal(layer.mass);
    layer.density = layer.pressure / (R_DRY * maximum(layer.temperature, 100)); /* absurd loads can cool it below 0 K */
    layer.fraction = maximum(c->cloud_fraction[k], TRACE_AREA);
    layer.cloud = cell_condensate(cell);
    layer.gain.liquid = layer.gain.ice = layer.evaporated = layer.frozen = spread(K(0));
    return layer;
}

/* Broken cloud shrinks as it precipitates. Without this, its area would grow with the length of the step. */
KERNEL real fraction_left(const Layer *layer, real condensate_left)
{
    real kept = minimum(ratio(condensate_left, maximum(layer->cloud.liquid + layer->cloud.ice, TRACE_WATER)), 1);
    return layer->fraction * interpolate(square_root(kept), spread(K(1)), layer->fraction);
}

/* What radiation needs. Droplets have the spectral shape of Martin et al. (1994). */
KERNEL void report_cloud(const CloudColumn *c, const CloudOptions *p, int k, const Layer *layer, Condensate left,
                         real updraught_area, real droplet_number)
{
    real condensate = left.liquid + left.ice;
    real fraction = interpolate(fraction_left(layer, condensate), spread(K(1)), clamp(updraught_area, 0, 1));
    c->cloud_fraction[k] = choose(condensate > TRACE_WATER, minimum(fraction, 1), 0);
    if (is_bound(c->re_liquid)) {
        real radius = spread(K(4)); /* um */
        if (any(left.liquid > 0))
            radius =
                clamp(power(droplet_radius_cubed(layer, left.liquid, droplet_number) * K(1 / 0.8), K(1.0 / 3)), 4, 30);
        c->re_liquid[k] = K(1e-6) * radius;
    }
    report(c->re_ice, k, ice_radius(layer->temperature, p->ice_radius_cold, p->ice_radius_warm));
}

/* Applies the changes of both stages, each with one rounding. Returns the condensate that is left. */
KERNEL Condensate update_layer(const CloudColumn *c, int k, const Cell *cell, const Layer *layer, WaterPaths *paths,
                               scalar per_second)
{
    real condensed = cell->gain.liquid + cell->gain.ice;
    real moistening = layer->evaporated - condensed;
    real warming = latent_warming(-moistening, cell->gain.ice + layer->frozen);
    real filled = fill_vapour(&paths->gas, cell->vapour + moistening, layer->mass);
    real vapour = cell->vapour + moistening + filled;
    Condensate left = {maximum(layer->cloud.liquid + layer->gain.liquid, 0),
                       maximum(layer->cloud.ice + layer->gain.ice, 0)};

    c->temperature[k] = cell->temperature + warming;
    c->q[k] = vapour;
    c->q_liquid[k] = left.liquid;
    c->q_ice[k] = left.ice;
    report(c->dtdt_cloud, k, warming * per_second);
    report(c->dqdt_cloud, k, (moistening + filled) * per_second);
    report(c->dqldt_cloud, k, (cell->gain.liquid + layer->gain.liquid) * per_second);
    report(c->dqidt_cloud, k, (cell->gain.ice + layer->gain.ice) * per_second);
    report(c->condensation_rate, k, condensed * per_second);
    report(c->precip_evaporation_rate, k, layer->evaporated * per_second);
    report(c->relative_humidity, k,
           vapour / maximum(saturation_mixed(cell->temperature + warming, cell->pressure).value, K(1e-30)));

    paths->liquid = fused(left.liquid, layer->mass, paths->liquid);
    paths->ice = fused(left.ice, layer->mass, paths->ice);
    return left;
}

KERNEL void cloud_precipitation(const CloudColumn *c, const CloudOptions *p, Step step)
{
    const real zero = spread(K(0));
    const scalar per_second = 1 / step.dt;
    real droplet_number = interpolate(p->droplet_number_sea, p->droplet_number_land, clamp(c->land_fraction[0], 0, 1));
    Falling falling = {zero, zero, zero, zero, zero};
    WaterPaths paths = {{zero, zero}, zero, zero};
    report(c->rain_flux, 0, zero);
    report(c->snow_flux, 0, zero);

    for (int k = 0; k < step.levels; k++) {
        look_ahead(k + 1, step.levels, c->pressure_hl + 1, c->temperature, c->q, c->q_liquid, c->q_ice, c->liquid_gain,
                   c->ice_gain, c->cloud_fraction);
        Cell cell = {layer_pressure(c->pressure_hl, k),
                     c->temperature[k],
                     c->q[k],
                     {c->q_liquid[k], c->q_ice[k]},
                     {c->liquid_gain[k], c->ice_gain[k]}};
        Layer layer = layer_after_condensation(c, k, &cell);
        real updraught_area = c->convective_cloud_fraction[k];

        if (any((layer.cloud.ice > TRACE_WATER) | (falling.ice > 0)))
            settle_ice(p, &layer, &falling, step.dt);
        falling.ice_area = layer.fraction;
        if (any(layer.cloud.liquid > TRACE_WATER))
            collect_droplets(p, &layer, &falling, droplet_number, step.dt);
        if (any(falling.rain + falling.snow > 0)) {
            melt_and_refreeze(p, &layer, &falling);
            evaporate_precipitation(p, &layer, &falling, step.dt);
        }

        Condensate left = update_layer(c, k, &cell, &layer, &paths, per_second);
        report_cloud(c, p, k, &layer, left, updraught_area, droplet_number);
        report(c->rain_flux, k + 1, falling.rain * per_second);
        report(c->snow_flux, k + 1, (falling.snow + falling.ice) * per_second);
    }

    real repaid = repay_filling(c->q, c->dqdt_cloud, paths.gas.filled, paths.gas.vapour, step);
    real snow = (falling.snow + falling.ice) * per_second, precipitation = falling.rain * per_second + snow;
    report(c->precip_large_scale, 0, precipitation);
    report(c->precip, 0, precipitation + c->precip_convective[0]);
    report(c->snowfall, 0, snow + c->snowfall_convective[0]);
    report(c->liquid_water_path, 0, paths.liquid);
    report(c->ice_water_path, 0, paths.ice);
    report(c->precipitable_water, 0, paths.gas.vapour - repaid);
    report(c->water_added_cloud, 0, (paths.gas.filled - repaid) * per_second);
}

#endif
