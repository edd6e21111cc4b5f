/* The clouds that radiation sees: their fraction, water, radii, overlap and cover. */
#ifndef KERNELS_RADIATION_CLOUDS_H
#define KERNELS_RADIATION_CLOUDS_H

#include "kernels/cloud/empirical_cloud.h"
#include "kernels/radiation/optics_tables.h"

/* A layer with less counts as clear, as in ecRad. */
#define LEAST_CLOUD_FRACTION K(1e-6)
#define LEAST_CONDENSATE K(1e-9) /* kg kg-1 */
/* Numerical cap on a cloud's path [kg m-2], for much water in a vanishing fraction. Such a cloud is opaque anyway. */
#define MOST_WATER_PATH K(1e3)

/* Effective radii [m], where none is given. */
#define USUAL_DROPLET_RADIUS K(10e-6) /* between continental and maritime cloud */
#define USUAL_RAIN_RADIUS K(400e-6)   /* Marshall and Palmer's (1948) distribution at 1.3 mm h-1 */
#define USUAL_SNOW_RADIUS K(120e-6)   /* twice that of the largest cloud ice */

/* ECMWF's bounds of low and high cloud, as fractions of the surface pressure. */
#define LOW_CLOUD_TOP K(0.8)
#define HIGH_CLOUD_BASE K(0.45)

/* A grid-box mean [kg kg-1]. */
KERNEL real mixing_ratio_or_none(Input mixing_ratio, int k)
{
    return maximum(known_or(mixing_ratio, k, spread(K(0))), 0);
}

/* The same, from the layer's water path if that is given. */
KERNEL real cloud_condensate(const SkyColumn *c, Input path, Input mixing_ratio, int k)
{
    if (is_bound(path))
        return ratio(maximum(path[k], 0), maximum(layer_mass(c->pressure_hl, k), K(1e-20)));
    return maximum(mixing_ratio[k], 0);
}

/* A quick guess, which changes no result. It takes a path for a mixing ratio. */
KERNEL mask may_be_cloudy(const SkyColumn *c, int k)
{
    real liquid = is_bound(c->layer_liquid_water_path) ? c->layer_liquid_water_path[k] : c->q_liquid[k];
    real ice = is_bound(c->layer_ice_water_path) ? c->layer_ice_water_path[k] : c->q_ice[k];
    real water = liquid + ice + mixing_ratio_or_none(c->q_snow, k);
    return (water >= LEAST_CONDENSATE) & (known_or(c->cloud_fraction, k, spread(K(1))) >= LEAST_CLOUD_FRACTION);
}

/* The given fraction or, failing that, Xu and Randall's. It is zero where the layer counts as clear. */
KERNEL real cloudy_area(const SkyColumn *c, int k, real temperature, real suspended, real all_water)
{
    mask has_water = all_water >= LEAST_CONDENSATE;
    real fraction = spread(K(0));
    if (any(has_water & is_not(is_known(c->cloud_fraction, k))))
        fraction =
            empirical_cloud_fraction(c->mole_fractions[k * GASES + H2O] * (gas_molar_mass[H2O] / AIR_MOLAR_MASS),
                                     suspended, saturation_mixed(temperature, layer_pressure(c->pressure_hl, k)).value);
    fraction = minimum(known_or(c->cloud_fraction, k, fraction), 1);
    return choose(has_water & (fraction >= LEAST_CLOUD_FRACTION), fraction, 0);
}

KERNEL real droplet_radius_used(const SkyColumn *c, int k)
{
    return known_or(c->re_liquid, k, spread(USUAL_DROPLET_RADIUS));
}

KERNEL real ice_radius_used(const SkyColumn *c, int k, real temperature)
{
    return known_or(c->re_ice, k, ice_radius(temperature, spread(K(ICE_RADIUS_COLD)), spread(K(ICE_RADIUS_WARM))));
}

/* [kg m-2]. Numerical floor: a trace of one phase beside another counts as none. */
KERNEL real in_cloud_path(real mixing_ratio, real in_cloud_mass)
{
    return minimum(unless_negligible(mixing_ratio) * in_cloud_mass, MOST_WATER_PATH);
}

/* Rain and snow lie wholly inside the cloud, as in ecRad. */
KERNEL void describe_cloud(const SkyColumn *c, int k, real temperature)
{
    real liquid = cloud_condensate(c, c->layer_liquid_water_path, c->q_liquid, k);
    real ice = cloud_condensate(c, c->layer_ice_water_path, c->q_ice, k);
    real rain = mixing_ratio_or_none(c->q_rain, k), snow = mixing_ratio_or_none(c->q_snow, k);
    real area = cloudy_area(c, k, temperature, liquid + ice + snow, liquid + ice + snow + rain);
    report(c->cloud_fraction_used, k, area);
    report(c->re_liquid_used, k, droplet_radius_used(c, k));
    report(c->re_ice_used, k, ice_radius_used(c, k, temperature));

    Profile regions = c->cloud_regions + k * REGION_ROWS;
    real thick = thick_share(c->fractional_std[k]);
    regions[CLOUDY_AREA] = area;
    regions[THICK_SHARE] = thick;
    if (!any(area > 0))
        return;
    real thin = thin_scale(c->fractional_std[k]);
    regions[THIN_SCALE] = thin;
    regions[THICK_SCALE] = thick_scale(thick, thin);

    real in_cloud_mass = choose(area > 0, layer_mass(c->pressure_hl, k) / maximum(area, LEAST_CLOUD_FRACTION), 0);
    Profile water = c->cloud_water + k * WATER_ROWS;
    water[LIQUID_PATH] = in_cloud_path(liquid, in_cloud_mass);
    water[ICE_PATH] = in_cloud_path(ice, in_cloud_mass);
    water[LIQUID_RADIUS] = droplet_radius_used(c, k);
    water[ICE_RADIUS] = ice_radius_used(c, k, temperature);
    if (!is_bound(c->falling_water))
        return;
    Profile falling = c->falling_water + k * WATER_ROWS;
    falling[LIQUID_PATH] = in_cloud_path(rain, in_cloud_mass);
    falling[ICE_PATH] = in_cloud_path(snow, in_cloud_mass);
    falling[LIQUID_RADIUS] = known_or(c->re_rain, k, spread(USUAL_RAIN_RADIUS));
    falling[ICE_RADIUS] = known_or(c->re_snow, k, spread(USUAL_SNOW_RADIUS));
}

/* Between layers k - 1 and k. By default it falls off with the distance between their middles. */
KERNEL real overlap_parameter(const SkyColumn *c, const SkyOptions *p, int k)
{
    if (is_bound(c->overlap_param))
        return minimum(c->overlap_param[k - 1], 1);
    real scale_height = R_DRY / GRAVITY * c->interface_temperature[k];
    real deepening = layer_pressure(c->pressure_hl, k) / maximum(layer_pressure(c->pressure_hl, k - 1), K(1e-20));
    return decay(maximum(scale_height * logarithm(deepening) / p->decorrelation_length, 0)).left;
}

/* At the top of layer k. Space counts as a clear layer. */
KERNEL void describe_overlap(const SkyColumn *c, const SkyOptions *p, Step step)
{
    int k = step.item;
    Profile overlap = c->cloud_overlap + k * OVERLAP_ROWS;
    if (!is_cloudy(c->cloud_regions, k)) {
        overlap[ENTER_CLOUD] = spread(K(0));
        return;
    }
    Input below = c->cloud_regions + k * REGION_ROWS, above = c->cloud_regions + (k ? k - 1 : 0) * REGION_ROWS;
    real alpha = k ? overlap_parameter(c, p, k) : spread(K(0));
    OverlapProbabilities cloud = exponential_random_overlap(above[CLOUDY_AREA], below[CLOUDY_AREA], alpha);
    /* Structure within a cloud decorrelates over half the distance (Shonk and Hogan 2008). */
    OverlapProbabilities thick =
        exponential_random_overlap(above[THICK_SHARE], below[THICK_SHARE], choose(alpha > 0, alpha * alpha, alpha));
    overlap[ENTER_CLOUD] = cloud.enter;
    overlap[STAY_IN_CLOUD] = cloud.stay;
    overlap[ENTER_THICK] = thick.enter;
    overlap[STAY_IN_THICK] = thick.stay;
}

/* The total cover, and the highest cloudy layer, which is `levels` in a clear column. */
KERNEL void describe_cover(const SkyColumn *c, int levels)
{
    real open_sky = spread(K(1)), highest = spread((scalar)levels);
    for (int k = 0; k < levels; k++) {
        mask cloudy = c->cloud_regions[k * REGION_ROWS + CLOUDY_AREA] > 0;
        open_sky = unless_negligible(open_sky * (1 - c->cloud_overlap[k * OVERLAP_ROWS + ENTER_CLOUD]));
        highest = minimum(highest, choose(cloudy, (scalar)k, (scalar)levels));
    }
    report(c->cloud_cover, 0, clamp(1 - open_sky, 0, 1));
    c->highest_cloud[0] = highest;
}

/* The cover of the layers whose middles lie between two fractions of the surface pressure, as if they were alone. */
KERNEL real partial_cloud_cover(const SkyColumn *c, int levels, scalar top, scalar base)
{
    real open_sky = spread(K(1)), ground = c->pressure_hl[levels];
    for (int k = 0; k < levels; k++) {
        if (!is_cloudy(c->cloud_regions, k))
            continue;
        real pressure = layer_pressure(c->pressure_hl, k);
        real above = k ? layer_pressure(c->pressure_hl, k - 1) : spread(K(0));
        real covering = choose(above > top * ground, c->cloud_overlap[k * OVERLAP_ROWS + ENTER_CLOUD],
                               c->cloud_regions[k * REGION_ROWS + CLOUDY_AREA]);
        mask inside = (pressure > top * ground) & (pressure <= base * ground);
        open_sky = unless_negligible(open_sky * (1 - choose(inside, covering, 0)));
    }
    return clamp(1 - open_sky, 0, 1);
}

#endif
