/* What holds plumes back. Each gives a factor on their strength: 1 leaves it whole, and 0 or less stops them. */
#ifndef KERNELS_CONVECTION_TRIGGERS_H
#define KERNELS_CONVECTION_TRIGGERS_H

#include "kernels/convection/plume.h"

/* A dry sub-cloud layer. */
KERNEL real source_trigger(const ConvectionOptions *p, Sums sums)
{
    return minimum(ratio(sums.humidity - p->trigger_humidity, p->trigger_humidity_range), 1);
}

/* Too small a depth [J kg-1]: shallow cumulus is left to the turbulence scheme. */
KERNEL real depth_trigger(const ConvectionOptions *p, real depth)
{
    return minimum(ratio(depth, GRAVITY * maximum(p->min_depth, K(1e-3))) - 1, 1);
}

/* A grid that resolves the plume: (1 - sigma)^2, with sigma the share of the grid box that a cloud of radius
 * 0.2 / entrainment covers (Arakawa and Wu 2013; Grell and Freitas 2014). */
KERNEL real resolution_factor(real entrainment, real grid_spacing)
{
    real radii = entrainment * grid_spacing * (GRAVITY / ENTRAINMENT_TIMES_DIAMETER); /* across the box */
    return square(1 - PI / maximum(square(radii), PI));
}

/* An undiluted test parcel, on its way up from the cloud base. */
typedef struct {
    real water;      /* L q of the air that feeds the plumes [J kg-1] */
    real work;       /* of buoyancy on that air, undiluted; negative below the level of free convection [J kg-1] */
    real inhibition; /* the most negative work so far, as a positive number [J kg-1] */
    real trigger;    /* the least factor that any row has set */
} Parcel;

KERNEL Parcel source_parcel(const ConvectionColumn *c)
{
    Parcel parcel = {c->first_vapour[0] * (1 + c->source_excess[0]), spread(K(0)), spread(K(0)), spread(K(1))};
    return parcel;
}

/* A stable layer, or a dry one low down. `height` is that of the row's base above the cloud base [J kg-1]. */
KERNEL Parcel lift_through_row(const ConvectionOptions *p, Parcel parcel, Air air, real height)
{
    real unsaturated = -ratio(parcel.water + air.dry, air.exner), saturated = -air.saturated * air.buoyancy_weight;
    parcel.work = fused(maximum(unsaturated, saturated), air.upper_half + air.lower_half, parcel.work);
    real humidity = ratio(air.vapour, maximum(air.saturation, K(1e-20)));
    real moist = ratio(humidity - p->blocking_humidity, p->blocking_humidity_range);
    parcel.inhibition = maximum(parcel.inhibition, -parcel.work);
    parcel.trigger = minimum(parcel.trigger, 1 - ratio(parcel.inhibition, p->max_inhibition));
    parcel.trigger = minimum(parcel.trigger, choose(height < GRAVITY * p->blocking_depth, moist, 1));
    return parcel;
}

#endif
