/* Large-scale cloud: the droplets and the ice in a distribution of total water. */
#ifndef KERNELS_CLOUD_DISTRIBUTION_H
#define KERNELS_CLOUD_DISTRIBUTION_H

#include "kernels/cloud/cloud_water.h"

/* The shares of the surface pressure between which the critical humidity passes from its high to its low value. */
#define HIGH_SIGMA 0.4
#define LOW_SIGMA 0.85

/* Haze freezes at a humidity over ice of 2.583 - T / 207.8 K (Karcher and Lohmann 2002; Tompkins et al. 2007). */
#define HAZE_FREEZING_HUMIDITY K(2.583)
#define HAZE_FREEZING_PER_KELVIN K(1 / 207.8)

KERNEL real critical_humidity(const CloudOptions *p, real pressure, real surface_pressure)
{
    real lowness = clamp((ratio(pressure, surface_pressure) - K(HIGH_SIGMA)) * (1 / K(LOW_SIGMA - HIGH_SIGMA)), 0, 1);
    return interpolate(p->critical_humidity_high, p->critical_humidity_low, lowness);
}

/* The saturation at which new cloud forms: over liquid or, where no droplet can exist, that at which haze freezes. */
KERNEL CloudSaturation nucleation_saturation(real temperature, real pressure)
{
    mask haze_freezes = temperature < ALL_ICE_TEMPERATURE;
    Saturation ice = {choose(haze_freezes, 1, 0), spread(K(0))}, s = saturation_humidity(temperature, pressure, ice);
    real threshold = choose(haze_freezes, fused(-HAZE_FREEZING_PER_KELVIN, temperature, HAZE_FREEZING_HUMIDITY), 1);
    s.value *= threshold;
    s.slope *= threshold;
    return with_latent_heat(s, ice.value);
}

/* The saturation below which no cloud lasts: over ice, or over liquid where ice melts. */
KERNEL CloudSaturation least_saturation(real temperature, real pressure)
{
    return saturation_for_phase(temperature, pressure, choose(temperature < FREEZING_POINT, 1, 0));
}

typedef struct {
    CloudSaturation nucleation, least;
} Saturations;

/* The cloud in a triangular distribution of total water (Smith 1990, appendix C). `excess` is its mean above
 * saturation; both it and `half_width` are in kg kg-1 of condensate. */
KERNEL CloudPart triangular_cloud(real excess, real half_width)
{
    real tail = ratio(maximum(half_width - absolute(excess), 0), maximum(half_width, TRACE_WATER));
    real tail_area = K(0.5) * square(tail);
    CloudPart cloud = {choose(excess > 0, 1 - tail_area, tail_area),
                       fused(half_width * tail_area, K(1.0 / 3) * tail, maximum(excess, 0))};
    return cloud;
}

/* Areas are shares of the air outside the convective cloud. */
typedef struct {
    CloudPart nucleated; /* the air that is past the saturation at which cloud forms, and its droplets */
    CloudPart ice_limit; /* the air that is supersaturated over ice, and the ice that would remove that */
} Distribution;

/* The share of its limit that the ice has reached. */
KERNEL real glaciation(real ice, CloudPart limit)
{
    return ratio(clamp(ice, 0, limit.condensate), maximum(limit.condensate, TRACE_WATER));
}

/* The droplets beside a given large-scale `ice` [kg kg-1]. They are in equilibrium with the vapour, but the ice is not.
 * It has taken the same share of the excess over ice saturation everywhere, which narrows what is left to the droplets
 * (compare Wilson and Ballard 1999). */
KERNEL Distribution distribution(const Cell *cell, Saturations s, real critical, CloudPart convective, real ice)
{
    real own = cell_total_condensate(cell) - convective.condensate;
    real vapour = cell_vapour(cell), width = (1 - convective.fraction) * (1 - critical);
    real ice_excess = fused(s.least.condensable, vapour - s.least.humidity, own);
    Distribution d;
    d.ice_limit = triangular_cloud(ice_excess, width * s.least.condensable * s.least.humidity);
    real taken = glaciation(ice, d.ice_limit);
    real excess = fused(s.nucleation.condensable, vapour - s.nucleation.humidity, own) - taken * ice_excess;
    d.nucleated = triangular_cloud(excess, (1 - taken) * width * s.nucleation.condensable * s.nucleation.humidity);
    return d;
}

/* The area that holds droplets or `ice` [kg kg-1]. Ice spreads over the supersaturated air as it grows. */
KERNEL real cloudy_share(Distribution d, real ice)
{
    return maximum(d.nucleated.fraction, d.ice_limit.fraction * square_root(glaciation(ice, d.ice_limit)));
}

#endif
