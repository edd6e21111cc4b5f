/* Anvil: the cloud that convection leaves behind. */
#ifndef KERNELS_CLOUD_ANVIL_H
#define KERNELS_CLOUD_ANVIL_H

#include "kernels/cloud/distribution.h"

#define PER_THINNEST_ANVIL K(1e6) /* physical threshold: an anvil with less than 1 mg kg-1 inside breaks up */

/* With no history, the condensate that the distribution cannot hold is taken as anvil. */
KERNEL CloudPart diagnosed_anvil(const Cell *cell, Saturations s, real critical)
{
    CloudPart none = {spread(K(0)), spread(K(0))};
    Condensate now = cell_condensate(cell);
    Distribution d = distribution(cell, s, critical, none, now.ice);
    real unexplained = maximum(now.liquid + maximum(now.ice - d.ice_limit.condensate, 0) - d.nucleated.condensate, 0);
    CloudPart anvil = {empirical_cloud_fraction(cell_vapour(cell), unexplained, s.least.humidity), unexplained};
    return anvil;
}

/* Convection has already put its `detrained` condensate in the cell. `outflow` is its air, over the cell's. */
KERNEL CloudPart fed_anvil(real fraction, real share, real condensate, real detrained, real outflow)
{
    real fresh = clamp(detrained, 0, condensate);
    CloudPart anvil = {ratio(fraction + outflow, 1 + outflow), fused(share, condensate - fresh, fresh)};
    return anvil;
}

/* Clear air mixes in at the anvil's edges, and takes area and condensate in proportion (Tiedtke 1993).
 * What the anvil loses joins the distribution, which evaporates it unless the cell is moist. */
KERNEL CloudPart eroded_anvil(const CloudOptions *p, CloudPart anvil, real deficit, real outflow, scalar dt)
{
    real mixing = fused(p->outflow_erosion, outflow, p->anvil_erosion * dt);
    real condensate = maximum(anvil.condensate, TRACE_WATER);
    real kept = ratio(condensate, fused(condensate, 1 + dt / p->anvil_lifetime, mixing * anvil.fraction * deficit));
    anvil.condensate = choose(kept * anvil.condensate > TRACE_WATER, kept * anvil.condensate, 0);
    anvil.fraction = minimum(kept * anvil.fraction, anvil.condensate * PER_THINNEST_ANVIL);
    return anvil;
}

/* The liquid of an anvil that freezes in `dt`: the colder, the faster. */
KERNEL real anvil_freezing(const CloudOptions *p, real liquid, real temperature, scalar dt)
{
    return liquid * implicit_loss(ice_share(temperature).value * dt / p->freezing_time);
}

#endif
