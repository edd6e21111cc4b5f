/* Stratocumulus under an inversion that the grid does not resolve. The layer that holds the inversion is taken as
 * mixed-layer air below and free air above (Lock 2001; Grenier and Bretherton 2001). Cloud can then be thinner than a
 * layer, and its top can move smoothly. */
#ifndef KERNELS_TURBULENCE_INVERSION_H
#define KERNELS_TURBULENCE_INVERSION_H

#include "kernels/turbulence/plume.h"

#define FREE_STABILITY K(5e-3)  /* K m-1; the usual rise of static energy above a subtropical inversion */
#define WIDEST_SPREAD K(300)    /* m; the most by which the depth of a sheet departs from its mean */
#define LEAST_FREE_SHARE K(0.1) /* a layer with less free air than this is part of the mixed layer */

/* The cloud that belongs to the highest mixed layer. */
typedef struct {
    real level, fraction, condensate;
} CappedCloud;

/* How much warmer [K] the upper layer is than the stability of free air explains. */
KERNEL real inversion_strength(Layer lower, Layer upper)
{
    return upper.energy - lower.energy - FREE_STABILITY * (upper.z - lower.z);
}

/* The same, less the cooling by which dry air from above breaks up a cloud that it mixes into (Kawai et al. 2017). */
KERNEL real entrainment_index(const TurbulenceOptions *p, Layer lower, Layer upper)
{
    real drying = LATENT_VAPORISATION / CP_AIR * maximum(lower.water - upper.water, 0);
    return inversion_strength(lower, upper) - p->inversion_drying * drying;
}

/* The share of free air in the layer `split`, such that its mean static energy is kept. */
KERNEL real free_share(Layer mixed, Layer split, Layer free)
{
    real jump = free.energy - FREE_STABILITY * (free.z - split.z) - mixed.energy;
    return clamp((split.energy - mixed.energy) / maximum(jump, K(1e-3)), 0, 1);
}

/* The mean of max(depth, 0)^2 [m2], for depths that are spread evenly within `width` of their mean. */
KERNEL real mean_square_depth(real mean, real width)
{
    real cloudy = clamp(mean + width, 0, 2 * width);
    return choose(mean > width, fused(K(1.0 / 3), square(width), square(mean)), ratio(cube(cloudy), 6 * width));
}

/* How static energy [K m-1] and total water [m-1] fall with height. */
typedef struct {
    real energy, water;
} Gradient;

/* The rise of condensate with height, over that in well-mixed air. It is small in a layer of trade cumulus. */
KERNEL real adiabatic_share(Condensation in, Gradient gradient)
{
    const scalar least = K(0.1); /* numerical floor */
    return clamp(1 - ratio(condensate_change(in, gradient.energy, gradient.water), condensate_lapse(in)), least, 1);
}

/* Air of the layer `mixed` forms cloud up to the inversion, with the gradients that lie `under` it. Depths are those of
 * adiabatic cloud with the same water at its top. All of the cloud is given to that layer, so that the cooling at its
 * top drives the mixed layer. */
KERNEL CappedCloud capped_cloud(const TurbulenceOptions *p, Layer mixed, Layer split, Layer free, Gradient under,
                                real lowest_water)
{
    Condensation in = condensation_in(mixed.air);
    real lapse = condensate_lapse(in);
    real saturated_middle =
        (condensate_of(mixed.air) + in.condensed * (mixed.air.vapour - in.saturation.value)) / lapse;
    real to_inversion = fused(K(0.5), mixed.thickness, (1 - free_share(mixed, split, free)) * split.thickness);
    real adiabatic = adiabatic_share(in, under);
    real depth = fused(adiabatic, to_inversion, saturated_middle);
    real depth_below = fused(K(-0.5) * adiabatic, mixed.thickness, saturated_middle);
    /* A decoupled sheet is patchy: cumulus feeds some of it with air from the ground. */
    real patchiness = p->sheet_variability * in.condensed * maximum(lowest_water - mixed.water, 0) / lapse;
    real width = clamp(patchiness, K(0.5) * BASE_SPREAD, WIDEST_SPREAD);
    real path =
        ratio(K(0.5) * lapse, adiabatic) * (mean_square_depth(depth, width) - mean_square_depth(depth_below, width)) -
        condensate_of(split.air) * split.thickness;

    real capped = clamp(ratio(2 * entrainment_index(p, mixed, free), p->capping_inversion) - 1, 0, 1);
    CappedCloud cloud;
    cloud.fraction = capped * clamp(K(0.5) * (1 + depth / width), 0, 1);
    cloud.condensate = capped * maximum(path, 0) / mixed.thickness;
    return cloud;
}

#endif
