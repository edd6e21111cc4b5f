/* A backward-Euler step of diffusion and of the plume's transport, together. Fluxes point up, and are summed over the
 * step. Through the top of layer k, with new values throughout,
 *
 *     flux = diffused (phi[k] - phi[k-1]) + lifted (plume[k] - phi[k-1])
 *     plume[k] = kept plume[k+1] + (1 - kept) phi[k]
 *
 * A sweep from the top down sums up all the air above each layer in three numbers, such that
 *
 *     flux = demand + uptake (change of phi[k]) + plume_uptake (plume[k+1] - old phi[k])
 *
 * A sweep back up then finds the changes. No term grows with the step, so nothing cancels, and since the new values are
 * weighted means of the old ones, water stays positive.
 */
#ifndef KERNELS_TURBULENCE_IMPLICIT_MIXING_H
#define KERNELS_TURBULENCE_IMPLICIT_MIXING_H

#include "kernels/maths.h"

/* The part that is the same for every variable. */
typedef struct {
    real uptake, plume_uptake; /* kg m-2 */
    real passed, coupling;     /* see next_demand */
} Sweep;

KERNEL Sweep sweep_at_lid(void)
{
    Sweep s = {spread(K(0)), spread(K(0)), spread(K(0)), spread(K(0))};
    return s;
}

/* From the layer above, of mass `mass`, to the next. */
KERNEL Sweep sweep_down(Sweep above, real mass, real diffused, real lifted, real kept)
{
    real capacity = mass + above.uptake;
    real per_sum = reciprocal(capacity + diffused + lifted), share = capacity * per_sum;
    real by_plume = fused(share, lifted - above.plume_uptake, above.plume_uptake);
    real coupling = fused(share, diffused, by_plume);
    Sweep s = {fused(share, diffused, (1 - kept) * by_plume), kept * by_plume, (diffused + lifted) * per_sum, coupling};
    return s;
}

/* `step` is the old value of this layer less that of the layer above. */
KERNEL real next_demand(Sweep s, real demand_above, real step)
{
    return fused(s.passed, demand_above, s.coupling * step);
}

/* The flux from a surface that would give `first` if the lowest layer did not change, and `transfer` less for each
 * unit that it does. `capacity` is that layer's mass and uptake. */
KERNEL real surface_flux(real first, real transfer, real capacity, real demand)
{
    return fused(transfer, demand, capacity * first) / (capacity + transfer);
}

/* One variable, on the way back up. */
typedef struct {
    real flux;       /* through the top of the last layer */
    real change;     /* of that layer */
    real old, plume; /* its old value, and the plume's excess over that */
} Rise;

KERNEL Rise rise_from_surface(real flux)
{
    Rise r = {flux, spread(K(0)), spread(K(0)), spread(K(0))};
    return r;
}

/* What the sweep down left for a layer. */
typedef struct {
    real mass, uptake, plume_uptake, kept, per_capacity;
} Rung;

KERNEL Rung plain_rung(real mass, real uptake)
{
    Rung rung = {mass, uptake, spread(K(0)), spread(K(0)), reciprocal(mass + uptake)};
    return rung;
}

KERNEL Rise sweep_up(Rise below, Rung rung, real demand, real old)
{
    real plume = below.plume + (below.old - old);
    real taken = fused(rung.plume_uptake, plume, demand);
    real change = (below.flux - taken) * rung.per_capacity;
    /* Two forms of the same flux. The one with the smaller terms closes the layer's budget best. */
    real flux =
        choose(rung.uptake > rung.mass, fused(-rung.mass, change, below.flux), fused(rung.uptake, change, taken));
    Rise r = {flux, change, old, fused(rung.kept, plume, (1 - rung.kept) * change)};
    return r;
}

#endif
