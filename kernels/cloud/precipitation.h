/* The processes that make, change and remove rain and snow in one layer. Rain and snow are diagnostic: what forms
 * in a step reaches the ground or evaporates in that step. */
#ifndef KERNELS_CLOUD_PRECIPITATION_H
#define KERNELS_CLOUD_PRECIPITATION_H

#include "kernels/cloud/cloud_water.h"

#define WATER_DENSITY K(1000) /* kg m-3 */

/* What crosses an interface during the step. */
typedef struct {
    real rain, snow, ice; /* kg m-2; `ice` is cloud ice */
    real area;            /* of the rain and snow */
    real ice_area;
} Falling;

/* A layer after condensation, and what it gains and loses to precipitation. */
typedef struct {
    real pressure, temperature, vapour;
    real mass, per_mass; /* kg m-2, and its inverse */
    real density;        /* kg m-3 */
    real fraction;       /* of cloud; at least TRACE_AREA */
    Condensate cloud, gain;
    real evaporated, frozen; /* kg kg-1; `frozen` is the net gain of all solid water */
} Layer;

KERNEL real layer_temperature(const Layer *layer)
{
    return layer->temperature + latent_warming(-layer->evaporated, layer->frozen);
}

/* The cube of the droplets' mean-volume radius [um3]. */
KERNEL real droplet_radius_cubed(const Layer *layer, real liquid, real droplet_number)
{
    return ratio(K(1e18 * 3 / 4) / (PI * WATER_DENSITY) * layer->density * liquid, layer->fraction * droplet_number);
}

/* New rain and snow [kg m-2] fall from the cloud's area; the area of the sum is weighted by mass. */
KERNEL void add_precipitation(Falling *falling, real rain, real snow, real area)
{
    real added = rain + snow;
    real weight = ratio(added, maximum(falling->rain + falling->snow + added, K(1e-30)));
    falling->area = interpolate(falling->area, area, weight);
    falling->rain += rain;
    falling->snow += snow;
}

/* Autoconversion goes as the cube of the liquid over the square of the droplet number: the powers of Khairoutdinov
 * and Kogan (2000), rounded up. Rain and snow sweep up more. Both are implicit. Supercooled water leaves as snow. */
KERNEL void collect_droplets(const CloudOptions *p, Layer *layer, Falling *falling, real droplet_number, scalar dt)
{
    real liquid = choose(layer->cloud.liquid > TRACE_WATER, layer->cloud.liquid, 0);
    real size = minimum(droplet_radius_cubed(layer, liquid, droplet_number) * K(1.0 / (12 * 12 * 12)), 100);
    real conversion = p->autoconversion_rate * dt * square(size);
    /* On average, half of what the layer itself converts falls through it. */
    real collector = falling->rain + falling->snow + K(0.5) * implicit_loss(conversion) * liquid * layer->mass;
    real accretion = minimum(ratio(p->accretion * collector, maximum(falling->area, layer->fraction)), K(1e6));

    /* The share y that stays solves (1 + accretion) y + conversion y^3 = 1: a guess, and one Newton step. */
    real guess = reciprocal(square_root(square(1 + accretion) + conversion));
    real stays = (1 + 2 * conversion * cube(guess)) / (1 + accretion + 3 * conversion * square(guess));
    real lost = liquid * implicit_loss(fused(conversion, square(stays), accretion));

    real frozen = choose(layer->temperature < FREEZING_POINT, lost, 0);
    layer->gain.liquid -= lost;
    layer->frozen += frozen;
    add_precipitation(falling, (lost - frozen) * layer->mass, frozen * layer->mass, layer->fraction);
}

/* Ice from above stays cloud ice where it falls into cold cloud (maximum overlap), and is snow elsewhere.
 * Returns what stays [kg kg-1]. */
KERNEL real receive_ice(const Layer *layer, Falling *falling)
{
    mask cold_cloud = (layer->temperature < FREEZING_POINT) & (layer->fraction > TRACE_AREA);
    real overlap = layer->fraction / maximum(falling->ice_area, layer->fraction);
    real caught = choose(cold_cloud & (falling->ice > TRACE_WATER), overlap * falling->ice, 0);
    add_precipitation(falling, spread(K(0)), falling->ice - caught, falling->ice_area);
    return caught * layer->per_mass;
}

/* Ice falls at the speed of Heymsfield and Donner (1990), and aggregates into snow with the temperature factor of
 * Lin et al. (1983). Both are implicit, so ice can cross many thin layers in a step. */
KERNEL void settle_ice(const CloudOptions *p, Layer *layer, Falling *falling, scalar dt)
{
    real received = receive_ice(layer, falling);
    real in_cloud = maximum(ratio(layer->cloud.ice, layer->fraction), K(1e-7));
    real speed = p->ice_fall_speed * power(minimum(in_cloud * layer->density * K(1e5), 1000), K(0.16));
    real fall = dt * speed * layer->density * layer->per_mass;
    real stickiness = exponential(K(0.025) * minimum(layer->temperature - FREEZING_POINT, 0));
    real aggregation =
        dt * p->ice_autoconversion_rate * stickiness * square(in_cloud) / (square(in_cloud) + square(p->ice_threshold));

    real ice = layer->cloud.ice + received;
    real stays = ratio(choose(ice > TRACE_WATER, ice, 0), 1 + fall + aggregation);
    layer->gain.ice += received - stays * (fall + aggregation);
    falling->ice = stays * fall * layer->mass;
    add_precipitation(falling, spread(K(0)), stays * aggregation * layer->mass, layer->fraction);
}

/* Snow melts in warm air and rain freezes in cold air, neither past the freezing point. */
KERNEL void melt_and_refreeze(const CloudOptions *p, Layer *layer, Falling *falling)
{
    real warmth = (layer_temperature(layer) - FREEZING_POINT) * layer->mass; /* K kg m-2 */
    mask warm = warmth > 0;
    real source = choose(warm, falling->snow, falling->rain);
    if (!any(source > 0))
        return;
    real share = decay(absolute(warmth) / choose(warm, p->melting_depth, p->refreezing_depth)).lost;
    real changed =
        minimum(choose(source > TRACE_WATER, share * source, source), absolute(warmth) * (1 / FUSION_HEATING));
    real frozen = choose(warm, -changed, changed);
    falling->rain -= frozen;
    falling->snow += frozen;
    layer->frozen += frozen * layer->per_mass;
}

/* Below cloud, evaporation goes as the saturation deficit and the root of the local flux (Kessler 1969; Sundqvist
 * 1988). The root then falls linearly with air mass, which is integrated exactly. The deficit is implicit. */
KERNEL void evaporate_precipitation(const CloudOptions *p, Layer *layer, Falling *falling, scalar dt)
{
    const scalar millimetre_an_hour = K(1.0 / 3600); /* kg m-2 s-1 */
    real total = falling->rain + falling->snow, temperature = layer_temperature(layer);
    real snow_share = ratio(falling->snow, maximum(total, K(1e-30)));
    Saturation phase = {choose(temperature < FREEZING_POINT, snow_share, 0), spread(K(0))};
    CloudSaturation saturation = saturation_for_phase(temperature, layer->pressure, phase);
    real area = maximum(falling->area, TRACE_AREA);
    real clear_area = choose(layer->fraction > TRACE_AREA, maximum(area - layer->fraction, 0), area);
    real deficit = ratio(maximum(saturation.humidity - layer->vapour, 0), maximum(1 - layer->fraction, TRACE_AREA));
    deficit = minimum(deficit, saturation.humidity);

    real rate = interpolate(p->rain_evaporation, p->snow_sublimation, snow_share);
    real root_flux = square_root(maximum(total, TRACE_WATER) / (area * (dt * millimetre_an_hour)));
    real root_lost = minimum(ratio(rate * deficit * layer->mass, 2 * millimetre_an_hour * root_flux), 1);
    real unhindered = root_lost * (2 - root_lost) * ratio(clear_area, area); /* as a share of the total */
    real room = minimum(saturation.condensable * deficit, LARGEST_PHASE_CHANGE) * clear_area * layer->mass;
    real share = ratio(unhindered * room, maximum(fused(unhindered, total, room), K(1e-30)));
    share = choose((1 - share) * total > TRACE_WATER, share, 1);

    real rain = share * falling->rain, snow = share * falling->snow;
    falling->rain -= rain;
    falling->snow -= snow;
    layer->evaporated += (rain + snow) * layer->per_mass;
    layer->frozen -= snow * layer->per_mass;
}

#endif
