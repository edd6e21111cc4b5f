/* What happens to the plumes' rain and snow as they fall through a layer. */
#ifndef KERNELS_CONVECTION_PRECIPITATION_H
#define KERNELS_CONVECTION_PRECIPITATION_H

#include "kernels/convection/convection_fields.h"

#define COLD_BASE_RANGE K(5) /* K below freezing, at which a cloud's base leaves it no raindrops */

/* [kg m-2] in this step */
typedef struct {
    real rain, snow;
} Precipitation;

/* The share of new precipitation that is snow from the start. A cloud with a warm base grows raindrops first, and
 * carries them well above the melting level. One with a cold base grows ice. */
KERNEL real snow_share(const ConvectionOptions *p, real base_temperature, real temperature)
{
    real cold_base = clamp((FREEZING_POINT - base_temperature) * (1 / COLD_BASE_RANGE), 0, 1);
    return choose(temperature < FREEZING_POINT, p->freezing * cold_base, 0);
}

/* The amount that freezes while it falls through a layer; negative if it melts. */
KERNEL real freezing(const ConvectionOptions *p, Precipitation falling, real temperature, real mass)
{
    real chill = FREEZING_POINT - temperature, exposure = absolute(chill) * mass * GRAVITY / p->melting_scale;
    real amount = minimum(choose(chill > 0, p->freezing * falling.rain, falling.snow) * ratio(exposure, 1 + exposure),
                          absolute(chill) * mass * (CP_AIR / LATENT_FUSION)); /* it cannot take the air past 0 C */
    return choose(chill > 0, amount, -amount);
}

/* The share of the precipitation that evaporates in a layer (Sundqvist 1988). */
KERNEL real evaporating_share(const ConvectionOptions *p, real amount, real q, Saturation s, real mass, scalar dt)
{
    real deficit = maximum(s.value - maximum(q, 0), 0);
    real wanted = ratio(p->evaporation_rate * square_root(amount * dt) * deficit, maximum(s.value, K(1e-20)));
    real most = ratio(deficit, fused(LATENT_SUBLIMATION / CP_AIR, s.slope, 1));
    return ratio(minimum(mass * minimum(wanted, most), amount), maximum(amount, K(1e-30)));
}

#endif
