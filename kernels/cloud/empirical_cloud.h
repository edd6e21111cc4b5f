/* Fits that describe a cloud whose history is not known. Radiation falls back on them too. */
#ifndef KERNELS_CLOUD_EMPIRICAL_CLOUD_H
#define KERNELS_CLOUD_EMPIRICAL_CLOUD_H

#include "kernels/thermodynamics.h"

#define ICE_RADIUS_COLD 25e-6 /* m, at 193 K and below */
#define ICE_RADIUS_WARM 60e-6 /* m, at the freezing point; the optics end here */

/* The effective radius of ice, linear in temperature. */
KERNEL real ice_radius(real temperature, real cold, real warm)
{
    return interpolate(warm, cold, clamp((FREEZING_POINT - temperature) * K(1.0 / 80), 0, 1));
}

/* Xu and Randall (1996), equation 4, with the exponent 0.49 rounded to a square root. */
KERNEL real empirical_cloud_fraction(real vapour, real condensate, real saturation)
{
    real humidity = minimum(vapour, saturation) / maximum(saturation, K(1e-30));
    real filling = ratio(100 * condensate, square_root(maximum(saturation - vapour, K(1e-30))));
    return square_root(square_root(humidity)) * decay(filling).lost;
}

#endif
