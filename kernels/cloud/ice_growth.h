/* The growth of ice from the vapour, and so at the expense of droplets (the Wegener-Bergeron-Findeisen process). After
 * Rotstayn et al. (2000). */
#ifndef KERNELS_CLOUD_ICE_GROWTH_H
#define KERNELS_CLOUD_ICE_GROWTH_H

#include "kernels/cloud/distribution.h"

/* Ice nuclei, N = 1000 exp(12.96 S - 0.639) m-3 at a supersaturation S over ice (Meyers et al. 1992). */
#define NUCLEI_AT_SATURATION K(527.8) /* m-3 */
#define NUCLEI_EXPONENT K(12.96)
#define MOST_NUCLEATING_SUPERSATURATION K(0.45) /* that of droplets at ALL_ICE_TEMPERATURE */
#define NEW_CRYSTAL_MASS K(1e-12)               /* kg */
#define SPHERE_GROWTH K(0.878)                  /* 4 pi (3 / (4 pi rho_ice))^(1/3), for ice of 700 kg m-3 [m kg-1/3] */
#define AIR_CONDUCTIVITY K(0.024)               /* W m-1 K-1 */
#define DIFFUSIVITY_TIMES_PRESSURE K(2.21)      /* of vapour in air [m2 s-1 Pa] */
#define FEWEST_CRYSTALS K(1e-3)                 /* kg-1; a numerical floor */

/* Crystals in a unit mass of cloud [kg-1]. */
KERNEL real crystal_number(const CloudOptions *p, real supersaturation, real specific_volume)
{
    real active = exponential(NUCLEI_EXPONENT * minimum(supersaturation, MOST_NUCLEATING_SUPERSATURATION));
    return p->ice_nuclei * NUCLEI_AT_SATURATION * specific_volume * active;
}

/* 1 / (A + B) [kg m-1 s-1], where A and B are the resistances of heat conduction and vapour diffusion. */
KERNEL real growth_conductance(real temperature, real ice_saturation)
{
    real heat = LATENT_SUBLIMATION / AIR_CONDUCTIVITY * (LATENT_SUBLIMATION / R_VAPOUR - temperature);
    real vapour = DIFFUSIVITY_TIMES_PRESSURE / R_DRY * ice_saturation; /* T / B */
    return ratio(vapour * square(temperature), fused(heat, vapour, cube(temperature)));
}

/* The rate [kg kg-1 s-1] at which `number` spheres grow in a cloud that has `ice` [kg kg-1] over its `area`. */
KERNEL real growth_rate(real ice, real area, real number, real supersaturation, real conductance)
{
    real crystals = number * maximum(area, TRACE_AREA),
         per_crystal_mass = ratio(crystals, maximum(ice, NEW_CRYSTAL_MASS * crystals));
    return number * SPHERE_GROWTH * supersaturation * conductance * inverse_cube_root(per_crystal_mass);
}

/* The grid-box mean gain [kg kg-1] of `ice` that covers `area`. It grows at the saturation at which cloud forms, and
 * more slowly as it nears its `limit`. The rate is that of the ice which the last step's fall has left, so a steady
 * cloud does not depend on the step. */
KERNEL real deposition(const CloudOptions *p, const Cell *cell, Saturations s, real ice, real area, real limit,
                       scalar dt)
{
    real temperature = clamp(cell_temperature(cell), 100, FREEZING_POINT);
    real gap = maximum(s.nucleation.humidity - s.least.humidity, 0);
    real supersaturation = minimum(ratio(gap, maximum(s.least.humidity, K(1e-20))), 1);
    real number = maximum(crystal_number(p, supersaturation, R_DRY * temperature / cell->pressure), FEWEST_CRYSTALS);
    real growth =
        dt * growth_rate(ice, area, number, supersaturation, growth_conductance(temperature, s.least.humidity));
    real exhausted = ratio(growth, maximum(fused(s.least.condensable, gap, growth), K(1e-30)));
    return minimum(area * growth, maximum(limit - ice, 0) * exhausted);
}

#endif
