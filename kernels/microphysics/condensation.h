/* The exchange of cloud water and rain with vapour, and the number of droplets. */
#ifndef KERNELS_MICROPHYSICS_CONDENSATION_H
#define KERNELS_MICROPHYSICS_CONDENSATION_H

#include "kernels/microphysics/particles.h"
#include "kernels/microphysics/transfers.h"

typedef struct {
    real condensed;        /* kg kg-1 */
    Saturation saturation; /* over liquid, afterwards */
} Adjustment;

/* Two steps of Newton's method bring the cell to saturation over liquid, or evaporate all its cloud water. */
KERNEL Adjustment saturation_adjustment(const Cell *cell, real pressure)
{
    const scalar heating = LATENT_VAPORISATION / CP_AIR;
    real temperature = cell_temperature(cell), vapour = cell->q[VAPOUR], liquid = cell->q[LIQUID];
    Saturation saturation = saturation_over_liquid(temperature, pressure);
    real first = maximum(saturation_excess(vapour, saturation, LATENT_VAPORISATION), -liquid), both = first;
    if (any(first != 0)) {
        saturation = saturation_over_liquid(fused(heating, first, temperature), pressure);
        both = clamp(first + saturation_excess(vapour - first, saturation, LATENT_VAPORISATION), -liquid, vapour);
        saturation.value = maximum(fused(saturation.slope, heating * (both - first), saturation.value), 0);
    }
    Adjustment adjustment = {both, saturation};
    return adjustment;
}

/* The rain [kg kg-1] that evaporates in clear air. Drops that have just melted from graupel are still cold. */
KERNEL real rain_evaporation(const Cell *cell, const Air *air, const Rain *rain, Saturation saturation,
                             mask graupel_melts, scalar dt)
{
    real temperature = cell_temperature(cell), vapour = cell->q[VAPOUR], q_rain = cell->q[RAIN];
    real growth = diffusional_growth(air, temperature, vapour, saturation.value, LATENT_VAPORISATION);
    /* The ventilation factor is 0.78 + 0.308 Sc^1/3 Re^1/2, and 42.9 is 0.308 sqrt(RAIN_SPEED) Gamma(3). */
    real wind = K(42.9) * air->ventilation * rain->slope * cube(reciprocal(rain->slope + K(0.5) * RAIN_DRAG));
    real ventilated = rain->number * fused(K(0.78), rain->scale, wind);
    real most = minimum(q_rain, -saturation_excess(vapour, saturation, LATENT_VAPORISATION));
    real amount = minimum(K(-0.5) * dt * growth * ventilated * air->volume, most);
    amount *= choose(graupel_melts, clamp(fused(K(0.049), temperature - FREEZING_POINT, K(0.01)), 0, 1), 1);
    amount = choose((vapour < K(0.95) * saturation.value) & (q_rain < K(1e-8)), q_rain, amount);
    return choose(is_present(cell, RAIN) & is_not(is_present(cell, LIQUID)) & (vapour < saturation.value), amount, 0);
}

/* The droplets [m-3] that form on soluble aerosol [m-3] in an updraught [m s-1]: a fit to the parcel model's table of
 * Thompson and Eidhammer (2014). */
KERNEL real activated_droplets(const Air *air, real aerosol, real updraught)
{
    real log_competition = K(0.67) * rough_logarithm(maximum(K(1e-8) * aerosol, TINY)) -
                           K(0.9) * rough_logarithm(maximum(updraught, K(0.01))) +
                           K(0.018) * clamp(air->celsius, -30, 30);
    return aerosol * reciprocal(fused(K(0.143), rough_exponential(log_competition), 1));
}

/* The droplets that the limited transfers take [m-3 s-1]. */
KERNEL real droplets_lost(const Transfers *t, const Droplets *cloud)
{
    real swept = t->accretion.mass + t->rime_on_snow.mass + t->dense_rime_on_snow.mass + t->shed_by_snow.mass +
                 t->rime_on_graupel.mass + t->shed_by_graupel.mass;
    return swept * reciprocal(maximum(cloud->content, TINY)) * cloud->number +
           t->autoconversion.mass * reciprocal(maximum(WATER_SPHERE * cube(cloud->diameter), TINY)) +
           new_crystals(t->droplet_freezing);
}

#endif
