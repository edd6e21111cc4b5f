/* What both stages of the cloud scheme use. */
#ifndef KERNELS_CLOUD_WATER_H
#define KERNELS_CLOUD_WATER_H

#include "kernels/cloud/cloud_fields.h"
#include "kernels/thermodynamics.h"

/* Numerical floors. Less water than this counts as none, so that decaying amounts never become subnormal. */
#define TRACE_WATER K(1e-14) /* kg kg-1, or kg m-2 */
#define TRACE_AREA K(1e-4)

/* The most that one linearisation of the saturation curve may change the temperature [K], as condensate [kg kg-1]. */
#define LARGEST_PHASE_CHANGE (8 * CP_AIR / LATENT_SUBLIMATION)

typedef struct {
    real liquid, ice; /* kg kg-1 */
} Condensate;

/* The share that a backward Euler step removes, for a rate times the step. A steady source then leaves the same
 * amount whatever the step. */
KERNEL real implicit_loss(real rate_times_step)
{
    return ratio(rate_times_step, 1 + rate_times_step);
}

/* Saturation as a cloud sees it. */
typedef struct {
    real humidity;    /* kg kg-1 */
    real condensable; /* the share of a supersaturation that condenses, given its latent heat */
    real ice_share;   /* of new condensate */
} CloudSaturation;

KERNEL CloudSaturation saturation_for_phase(real temperature, real pressure, Saturation ice)
{
    Saturation s = saturation_humidity(temperature, pressure, ice);
    CloudSaturation cloud = {s.value, reciprocal(1 + latent_warming(s.slope, s.slope * ice.value)), ice.value};
    return cloud;
}

KERNEL CloudSaturation cloud_saturation(real temperature, real pressure)
{
    return saturation_for_phase(temperature, pressure, ice_share(temperature));
}

#endif
