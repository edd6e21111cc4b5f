/* From fluxes to heating. It is their convergence, with care for two kinds of thin layer. */
#ifndef KERNELS_RADIATION_HEATING_H
#define KERNELS_RADIATION_HEATING_H

#include "kernels/radiation/optics.h"
#include "kernels/radiation/spectral_sums.h"

/* [J m-2 K-1] */
KERNEL real heat_capacity(Input pressure_hl, int k)
{
    return CP_AIR * maximum(layer_mass(pressure_hl, k), K(1e-20));
}

/* Near a very high lid, a layer absorbs less than the rounding error of the fluxes that cross it. The solvers then
 * find its absorption directly. These numerical thresholds pick such layers. */
#define RAREFIED_PRESSURE K(100) /* Pa */
#define RAREFIED_THICKNESS K(1)  /* Pa */
#define FLUX_ROUNDING BY_PRECISION(K(1e-6), K(2e-15))

KERNEL mask is_rarefied(Input pressure_hl, int k)
{
    return (pressure_hl[k + 1] < RAREFIED_PRESSURE) & (pressure_hl[k + 1] - pressure_hl[k] < RAREFIED_THICKNESS);
}

/* The number of layers from the top that hold all the rarefied ones. */
KERNEL int count_rarefied(Input pressure_hl, int levels)
{
    int count = 0;
    for (int k = 0; k < levels && any(pressure_hl[k + 1] < RAREFIED_PRESSURE); k++)
        count = any(is_rarefied(pressure_hl, k)) ? k + 1 : count;
    return count;
}

/* The lowest interface at which a solver needs more than the sums of its fluxes, or -1. */
KERNEL int last_in_detail(int rarefied, bool wants_bands, int levels)
{
    return wants_bands ? levels : rarefied ? rarefied : -1;
}

/* The heating of layer k [K s-1], for one of the SKIES. Like fluxes are subtracted first, which is exact.
 * The `sums` are for each unit of `scale`, which is 0 where there is no new solution. */
KERNEL real layer_heating(Input pressure_hl, Input down, Input up, Input sums, real scale, int sky, Step step)
{
    int k = step.item;
    real absorbed = (down[k] - down[k + 1]) + (up[k + 1] - up[k]);
    mask rarefied = is_rarefied(pressure_hl, k) & (scale > 0);
    if (any(rarefied)) {
        real direct = scale * (sums[sum_at(k, sky, GAIN_FROM_BELOW)] + sums[sum_at(k, sky, GAIN_FROM_ABOVE)]);
        real rounding = FLUX_ROUNDING * (down[k] + up[k]);
        absorbed = choose(rarefied, clamp(direct, absorbed - rounding, absorbed + rounding), absorbed);
    }
    return absorbed / heat_capacity(pressure_hl, k);
}

/* A thin, opaque layer comes to radiative equilibrium in less than a long step, so heating it at the first rate would
 * overshoot. Its stiffness is the step over its relaxation time. Where that exceeds 1, the layer is treated implicitly:
 * it emits again a share of what it gains, and the air around it absorbs that. The column's total is unchanged. */
#define WARMEST_AIR K(400) /* K */

/* The layer's absorptance for diffuse flux, weighted by the Planck flux. min(x, 1) bounds 1 - e^-x from above. */
KERNEL real broadband_emissivity(const IrradColumn *c, Step step, int k)
{
    Input gases = c->gas_absorption + spectrum_at(step, 1, k), planck = c->interface_planck + spectrum_at(step, 1, k);
    real area = c->cloud_regions[k * REGION_ROWS + CLOUDY_AREA], emitted = spread(K(0)), black = spread(K(0));
    for (int g = 0; g < ((const Optics *)step.tables)->points; g++) {
        real gas = maximum(gases[g], 0), emissivity = minimum(DIFFUSIVITY * gas, 1);
        if (any(area > 0)) {
            real cloud = c->cloud_medium[spectrum_at(step, INFRARED_PARTS, k) + ABSORPTION * step.width + g];
            emissivity = interpolate(emissivity, minimum(DIFFUSIVITY * (gas + cloud), 1), area);
        }
        emitted = fused(emissivity, planck[g], emitted);
        black += planck[g];
    }
    return minimum(emitted / black, 1);
}

/* A black layer emits 4 sigma T^3 more from each of its two sides for each kelvin [W m-2 K-1]. */
KERNEL real black_conductance(real temperature)
{
    return 2 * 4 * STEFAN_BOLTZMANN * cube(temperature);
}

/* The share of layer k's gain that it emits again, if its heating is applied for `duration` seconds. */
KERNEL real reemitted_share(const IrradColumn *c, Step step, real duration)
{
    int k = step.item;
    real capacity = heat_capacity(c->pressure_hl, k);
    real ceiling = maximum(c->layer_temperature[k], WARMEST_AIR);
    mask may_be_stiff = (c->radiation_due[0] > 0) & (black_conductance(ceiling) * duration > capacity);
    if (!any(may_be_stiff))
        return spread(K(0));
    real arriving = K(0.5) * maximum(c->flux_dn_lw[k] + c->flux_up_lw[k + 1], 0);
    real equilibrium = square_root(square_root(arriving * (1 / STEFAN_BOLTZMANN)));
    real warmest = minimum(maximum(c->layer_temperature[k], equilibrium), ceiling);
    real stiffness = broadband_emissivity(c, step, k) * black_conductance(warmest) * duration / capacity;
    return choose(may_be_stiff, 1 - reciprocal(maximum(stiffness, 1)), 0);
}

/* What is emitted again crosses the column as grey diffuse flux, for which a stiff layer is a scatterer. */
typedef struct {
    real reflectance, transmittance, absorptance;
    real source; /* W m-2, from each side */
} GreyLayer;

KERNEL GreyLayer reemitting_layer(const IrradColumn *c, Step step, int k)
{
    real share = c->reemitted[k], emissivity = broadband_emissivity(c, step, k);
    real gain = (c->temperature[k] - c->layer_temperature[k]) * heat_capacity(c->pressure_hl, k) / step.dt;
    real scattered = K(0.5) * emissivity * share;
    GreyLayer layer = {scattered, 1 - emissivity + scattered, emissivity * (1 - share), K(0.5) * share * gain};
    return layer;
}

KERNEL real unless_tiny(real x)
{
    return choose(absolute(x) > K(1e-14), x, 0);
}

/* The adding method again, between a black ground and space. It leaves what each layer gains [W m-2] in `reemitted`,
 * and returns their sum, which is the opposite of what escapes. */
KERNEL real exchange_reemitted_flux(const IrradColumn *c, Step step)
{
    real albedo = spread(K(0)), emission = albedo, down = albedo, total = albedo;
    for (int k = step.levels - 1; k >= 0; k--) {
        GreyLayer layer = reemitting_layer(c, step, k);
        c->reemission_below[2 * k] = albedo;
        c->reemission_below[2 * k + 1] = emission;
        real transmission = layer.transmittance * multiple_reflections(layer.reflectance, albedo);
        emission = unless_tiny(fused(transmission, fused(albedo, layer.source, emission), layer.source));
        albedo = unless_negligible(fused(transmission, layer.transmittance * albedo, layer.reflectance));
    }
    for (int k = 0; k < step.levels; k++) {
        GreyLayer layer = reemitting_layer(c, step, k);
        albedo = c->reemission_below[2 * k];
        emission = c->reemission_below[2 * k + 1];
        real down_at_base = fused(layer.transmittance, down, fused(layer.reflectance, emission, layer.source)) *
                            multiple_reflections(layer.reflectance, albedo);
        real gained = layer.absorptance * (down + fused(albedo, down_at_base, emission)) - 2 * layer.source;
        c->reemitted[k] = gained;
        total += gained;
        down = unless_tiny(down_at_base);
    }
    return total;
}

/* The last stage of the infrared, after both spectra have changed the temperature. What would escape is spread over the
 * column's mass, so that the fluxes through the ground and the lid stay as they were reported. */
KERNEL void reemit_from_stiff_layers(const IrradColumn *c, const IrradOptions *p, Step step)
{
    if (!is_bound(c->temperature) || step.dt == 0)
        return;
    real most = spread(K(0));
    for (int k = 0; k < step.levels; k++)
        most = maximum(most, c->reemitted[k]);
    if (!any(most > 0))
        return;
    real column_capacity = CP_AIR / GRAVITY * maximum(c->pressure_hl[step.levels] - c->pressure_hl[0], K(1e-20));
    real returned = -exchange_reemitted_flux(c, step) / column_capacity;
    for (int k = 0; k < step.levels; k++) {
        real heating = choose(most > 0, c->reemitted[k] / heat_capacity(c->pressure_hl, k) + returned, 0);
        c->temperature[k] += step.dt * heating;
        report(c->dtdt_irrad, k, c->dtdt_irrad[k] + heating);
        report(c->radiation_reemission, k, c->radiation_reemission[k] + heating);
    }
}

#endif
