/* An entraining plume from the surface (Siebesma et al. 2007). Above its condensation level it is shallow cumulus. */
#ifndef KERNELS_TURBULENCE_PLUME_H
#define KERNELS_TURBULENCE_PLUME_H

#include "kernels/turbulence/tiles.h"

#define SLOWEST_CUMULUS K(0.5)      /* m s-1; bounds the cloud's area under weak heating */
#define BASE_SPREAD K(100)          /* m, between the lowest and the highest cloud base */
#define INHIBITION_TIME K(150)      /* s */
#define MOST_INHIBITION_RELIEF K(1) /* K; so that an inversion still stops the plume */
#define THICKEST_ONSET K(500)       /* m; the most that the grid adds to BASE_SPREAD */
#define OVERSHOOT_TIME K(3600)      /* s; a step this long halves the bound on the mass flux at cloud base */
#define THERMAL_DEPTH K(1000)       /* m; a usual depth, for comparing thermals with the eddies of shear */
#define NO_LIMIT K(100)             /* kg m-2 s-1 */

/* A layer, as the scans from the ground up see it. */
typedef struct {
    Air air;
    real z, thickness, energy, water;
    real sheet; /* 0 for clear air or scattered cumulus, 1 for stratiform cloud */
} Layer;

/* The plume at an interface. */
typedef struct {
    mask rising;
    real energy, water, speed2;
    real kept;       /* share of its air that came from below the last layer */
    real most_flux;  /* that the plume below can feed [kg m-2 s-1] */
    real production; /* the greatest buoyancy flux below [m2 s-3] */
    real area;       /* below cloud */
    real survivors;  /* share of its thermals that still rise */
    real cumulus;    /* share of those that have condensed */
    real top;        /* mean height at which they have stopped so far [m] */
    real dry_top;    /* the same for stopping or condensing */
} Plume;

/* From 0 to 1. Thermals fade in as heating grows beside shear, so that nothing jumps when the heat flux passes zero. */
KERNEL real thermal_share(real buoyancy_flux, real friction_velocity)
{
    real shear = cube(friction_velocity);
    return 1 - square(shear / fused(maximum(buoyancy_flux, 0), THERMAL_DEPTH, shear));
}

/* The share of the plume's transport that a grid leaves unresolved (Boutle et al. 2014). */
KERNEL real unresolved_share(real depth, real grid_spacing)
{
    const scalar steepness = K(0.15), coarsest = 4; /* a grid of this many depths resolves nothing */
    real spacing = grid_spacing / maximum(depth, THINNEST);
    return 1 - hyperbolic_tangent(steepness / spacing) * maximum(1 - spacing * (1 / coarsest), 0);
}

/* The plume leaves the lowest layer, if the surface heats that. */
KERNEL Plume launch_plume(const TurbulenceOptions *p, Surface surface, Layer lowest)
{
    real convective = maximum(surface.buoyancy_flux, 0) * lowest.thickness;
    real per_velocity = p->plume_excess / cube_root(cube(surface.exchange.friction) + convective);
    Plume plume;
    plume.rising = surface.buoyancy_flux > 0;
    plume.energy = fused(per_velocity, surface.exchange.heat_flux, lowest.energy);
    plume.water = fused(per_velocity, surface.exchange.water_flux, lowest.water);
    plume.speed2 = square(cube_root(convective));
    plume.most_flux = choose(plume.rising, NO_LIMIT, 0);
    plume.production = maximum(surface.buoyancy_flux, 0);
    plume.survivors = thermal_share(surface.buoyancy_flux, surface.exchange.friction);
    plume.area = p->plume_area * plume.survivors;
    plume.kept = plume.cumulus = spread(K(0));
    plume.top = plume.dry_top = plume.survivors * lowest.thickness;
    return plume;
}

/* About e^-x, and positive for all x >= 0. */
KERNEL real dilution(real x)
{
    return reciprocal(fused(x, fused(K(0.5), x, 1), 1));
}

/* The plume in the middle of a layer. */
typedef struct {
    real kept, drag;             /* shares of its air and of its kinetic energy that last through half the layer */
    real cloudy, cloudy_at_base; /* shares that are saturated */
    real condensate, buoyancy;
} Parcel;

/* d(phi)/dz = -epsilon (phi - environment). */
KERNEL Parcel parcel_in(const TurbulenceOptions *p, Plume plume, Layer layer, Condensation in, scalar dt)
{
    real entrained = ratio(K(0.5) * p->plume_entrainment * layer.thickness, layer.z);
    Parcel a;
    a.kept = dilution(entrained);
    a.drag = dilution(2 * p->plume_drag * entrained);
    real energy = a.kept * (plume.energy - layer.energy), water = a.kept * (plume.water - layer.water);
    real around = condensate_of(layer.air);
    real excess = around + condensate_change(in, energy, layer.air.vapour + water - in.saturation.value);

    /* Condensation sets in over a depth, so that nothing jumps when the cloud base passes a level. */
    real lapse = condensate_lapse(in);
    real resolved = lapse * minimum(layer.thickness, THICKEST_ONSET), onset = fused(lapse, BASE_SPREAD, resolved);
    real per_onset = reciprocal(onset);
    a.cloudy = clamp(fused(excess, per_onset, K(0.5)), 0, 1);
    a.cloudy_at_base = clamp(fused(excess - K(0.5) * resolved, per_onset, K(0.5)), 0, 1);
    a.condensate = maximum(excess, K(0.5) * onset * square(a.cloudy));

    real warming = fused(condensation_lift(layer.air, in), a.condensate - layer.sheet * around,
                         virtual_warming(layer.air, energy, water));
    /* Cumulus builds up its own inhibition within minutes. A long step would overshoot, and switch it on and off. */
    real lag = a.cloudy * dt;
    warming += clamp(ratio(-warming * lag, lag + INHIBITION_TIME), 0, MOST_INHIBITION_RELIEF);
    a.buoyancy = ratio(GRAVITY * warming, layer.air.temperature);
    return a;
}

/* A climb through half a layer. */
typedef struct {
    real speed2;
    real survivors; /* share of the thermals */
    real reach;     /* their mean, as a share of the climb */
} Climb;

/* d(w^2/2)/dz = buoyancy - drag epsilon w^2, for the fastest thermal. The others have energies spread evenly below its
 * own, so a stable layer stops them one by one. The plume thus fades out, and is never just on or off. */
KERNEL Climb climb(real speed2, Parcel a, Layer layer)
{
    real start = a.drag * speed2, gain = a.buoyancy * layer.thickness, loss = maximum(-gain, 0);
    real per_larger = reciprocal(maximum(maximum(start, loss), K(1e-12))),
         survivors = maximum(start - loss, 0) * per_larger;
    Climb up = {maximum(start + gain, 0), survivors, K(0.5) * (start * per_larger + survivors)};
    return up;
}

/* Share of the mass flux that is left after half a layer of cloud. Dry surroundings erode it faster. */
KERNEL real cumulus_survival(const TurbulenceOptions *p, Layer layer, Condensation in)
{
    real dryness = 1 - clamp(ratio(layer.air.vapour, maximum(in.saturation.value, K(1e-12))), 0, 1);
    return dilution(fused(p->cumulus_dry_decay, dryness, p->cumulus_decay) * K(0.5) * layer.thickness);
}

/* The plume's transport through an interface. */
typedef struct {
    real flux; /* kg m-2 s-1 */
    real kept; /* share of that flux which came from below the layer under the interface */
    real work; /* buoyancy that it uses up [m2 s-3] */
} Updraught;

/* What the plume does at the base of a layer, and its cloud within it. */
typedef struct {
    Updraught base;
    real cloud_fraction, condensate;
} PlumeEffect;

KERNEL PlumeEffect no_plume(void)
{
    const real zero = spread(K(0));
    PlumeEffect none = {{zero, zero, zero}, zero, zero};
    return none;
}

/* Nothing is stored above the interface `plume_level`. */
KERNEL Updraught updraught_at(const TurbulenceColumn *c, int k, int plume_level)
{
    Updraught stored = no_plume().base;
    if (k >= plume_level) {
        stored.flux = c->plume_flux[k];
        stored.kept = c->plume_kept[k];
        stored.work = c->plume_work[k];
    }
    return stored;
}

/* Takes the plume from the base of a layer to its top. */
KERNEL PlumeEffect lift_plume(const TurbulenceOptions *p, Surface surface, Plume *plume, Layer layer, Condensation in,
                              scalar dt)
{
    Parcel a = parcel_in(p, *plume, layer, in, dt);
    Climb lower = climb(plume->speed2, a, layer), upper = climb(lower.speed2, a, layer);
    real density = ratio(layer.air.mass, layer.thickness), dry_flux = plume->area * density * square_root(lower.speed2);
    real flux = minimum(dry_flux, plume->most_flux * lower.survivors);
    /* Where the plume is heavier than the layer, its flux is entrainment, which the turbulence below must pay for. */
    flux = minimum(flux, ratio(p->surface_entrainment * plume->production * density, maximum(-a.buoyancy, K(1e-9))));

    PlumeEffect effect = no_plume();
    real cumulus = choose(plume->rising, maximum(plume->cumulus, a.cloudy), 0), growth = 1 / square(a.kept);
    if (any(cumulus > 0)) {
        /* Only the strongest thermals become clouds (Grant 2001). The bound falls with the step, to damp overshoots. */
        real velocity = cube_root(surface.buoyancy_flux * layer.z);
        real most = p->cumulus_mass_flux * (OVERSHOOT_TIME / (OVERSHOOT_TIME + dt)) * density * velocity;
        flux = minimum(flux, interpolate(maximum(dry_flux, most), most, a.cloudy_at_base));
        real left = cumulus_survival(p, layer, in);
        real area = ratio(minimum(flux, most) * left, density * maximum(velocity, SLOWEST_CUMULUS));
        effect.cloud_fraction = minimum(p->cumulus_cloud_ratio * area * a.cloudy, 1);
        effect.condensate = choose(cumulus > 0, area * a.condensate, 0);
        growth = interpolate(growth, square(left), cumulus);
    }
    real buoyancy_flux = ratio(flux * a.buoyancy, density);
    effect.base.flux = flux;
    effect.base.kept = choose(plume->rising, plume->kept, 0);
    effect.base.work = maximum(-buoyancy_flux, 0);

    real climbed = K(0.5) * layer.thickness * fused(lower.survivors, upper.reach, lower.reach);
    plume->top = fused(plume->survivors, climbed, plume->top);
    plume->dry_top = fused(plume->survivors * (1 - cumulus), climbed, plume->dry_top);
    plume->kept = square(a.kept);
    plume->energy = interpolate(layer.energy, plume->energy, plume->kept);
    plume->water = interpolate(layer.water, plume->water, plume->kept);
    plume->rising = plume->rising & (upper.survivors > 0) & (layer.z < p->highest_top);
    plume->speed2 = choose(plume->rising, upper.speed2, 0);
    plume->most_flux = choose(plume->rising, flux * growth * upper.survivors, 0);
    plume->production = maximum(plume->production, buoyancy_flux);
    plume->survivors *= choose(plume->rising, lower.survivors * upper.survivors, 0);
    plume->cumulus = cumulus;
    return effect;
}

#endif
