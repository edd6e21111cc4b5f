/* One plume of the Relaxed Arakawa-Schubert scheme (Moorthi and Suarez 1992), in GEOS's form: its entrainment and its
 * cloud work function. */
#ifndef KERNELS_CONVECTION_PLUME_H
#define KERNELS_CONVECTION_PLUME_H

#include "kernels/convection/environment.h"

/* A plume entrains at this number over its diameter (Simpson and Wiggert 1969). */
#define ENTRAINMENT_TIMES_DIAMETER K(0.2)

typedef struct {
    mask possible;
    real entrainment; /* for each unit of geopotential [kg J-1]; 0 where the plume is not possible */
    real work;        /* the cloud work function [J kg-1] */
    real surplus;     /* of h over the top row's h*, times the mass that arrives there; 0 but under a lid [J kg-1] */
} Plume;

/* The plume that entrains just enough to lose its buoyancy in the middle of the row `top`. If even the narrowest
 * would pass that row, there is none, unless a lid stops it. */
KERNEL Plume plume_ending_in(const ConvectionOptions *p, Sums below, Air top, mask allowed, mask under_lid)
{
    real shortfall = fused(below.geopotential, top.saturated, -below.energy);
    real dilution = fused(top.heat * top.lower_half, top.saturation - top.vapour, shortfall);
    real most = ENTRAINMENT_TIMES_DIAMETER / GRAVITY / p->min_diameter;
    Plume plume;
    mask buoyant = allowed & (top.saturated < 0), passes = -top.saturated > most * dilution;
    mask neutral = buoyant & is_not(passes), stopped = buoyant & passes & under_lid;
    plume.possible = neutral | stopped;
    plume.entrainment = ratio(choose(neutral, -top.saturated, choose(stopped, most, 0)), choose(neutral, dilution, 1));
    plume.surplus = choose(stopped, -fused(most, dilution, top.saturated), 0);
    plume.work = fused(plume.entrainment, below.work_slope, below.undiluted_work) -
                 top.buoyancy_weight * top.lower_half * fused(plume.entrainment, shortfall, top.saturated);
    return plume;
}

/* The observed work function [J kg-1] of a cloud between two pressures (Lord and Arakawa 1980). */
KERNEL real observed_work(real top, real base)
{
    enum { ENTRIES = 15 }; /* per hPa of depth, for tops at 150, 200, ... 850 hPa */
    const scalar table[ENTRIES] = {K(1.6851), K(1.1686), K(0.7663), K(0.5255), K(0.4100),
                                   K(0.3677), K(0.3151), K(0.2216), K(0.1521), K(0.1082),
                                   K(0.0750), K(0.0664), K(0.0553), K(0.0445), K(0.0633)};
    const scalar first_top = 15000, per_spacing = K(1.0 / 5000), hectopascals = K(0.01);
    real place = (top - first_top) * per_spacing, value = spread(table[0]);
    UNROLL
    for (int n = 1; n < ENTRIES; n++)
        value = fused(clamp(place - (scalar)(n - 1), 0, 1), table[n] - table[n - 1], value);
    return value * (base - top) * hectopascals;
}

#endif
