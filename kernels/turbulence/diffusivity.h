/* Eddy diffusivities [m2 s-1]: the larger of a local one, and the sum of two profiles. */
#ifndef KERNELS_TURBULENCE_DIFFUSIVITY_H
#define KERNELS_TURBULENCE_DIFFUSIVITY_H

#include "kernels/turbulence/mixed_layers.h"

#define SURFACE_LAYER_SHARE K(0.1) /* of the mixed layer's depth (Troen and Mahrt 1986) */
#define CONVECTIVE_WEIGHT K(2.5)   /* of B z beside u*^3, in the velocity scale (Lock et al. 2000) */
#define CLOUD_TOP_PRANDTL K(0.75)  /* K_m over K_h, for eddies from cloud top (Lock et al. 2000) */
#define ENTRAINING_SHAPE K(0.4)    /* the floor of the surface profile's shape, times h over the grid's spacing */
#define LEAST_SHEAR2 K(1e-8)       /* m2 s-2; this and the next two are numerical floors */
#define LEAST_DAMPING K(1e-4)
#define LEAST_JUMP K(1e-9) /* m s-2 */

typedef struct {
    real momentum, heat;
} Diffusivity;

typedef struct {
    real z, mass, u, v, jump;
} Level;

KERNEL Level level_at(const TurbulenceColumn *c, int k)
{
    Level level = {c->z[k], layer_mass(c->pressure_hl, k), c->u[k], c->v[k], c->buoyancy_jump[k]};
    return level;
}

/* Between the middles of two layers. */
typedef struct {
    real z, below, distance; /* its height, that of the lower middle, and the distance of the middles [m] */
    real mass_above, density_per_distance;
    real u_step, v_step, jump;
    real shear2, stability; /* (z S)^2 and (z N)^2 [m2 s-2], which are even through a surface layer */
} Interface;

KERNEL Interface interface_between(Level above, Level below)
{
    Interface i;
    /* Close to the logarithmic mean, with which differences of a logarithmic profile are exact. */
    i.z = fused(K(2.0 / 3), square_root(above.z * below.z), K(1.0 / 6) * (above.z + below.z));
    i.below = below.z;
    i.distance = maximum(above.z - below.z, THINNEST);
    real per_distance = reciprocal(i.distance), scale = i.z * per_distance;
    i.mass_above = above.mass;
    i.density_per_distance = K(0.5) * (above.mass + below.mass) * square(per_distance);
    i.u_step = below.u - above.u;
    i.v_step = below.v - above.v;
    i.jump = below.jump;
    i.shear2 = (square(i.u_step) + square(i.v_step)) * square(scale);
    i.stability = i.jump * scale * i.z;
    return i;
}

/* 1/l = 1/(kappa z) + 1/asymptote (Blackadar 1962). Returns l / z. */
KERNEL real blackadar_length(real asymptote, real z)
{
    return ratio(VON_KARMAN * asymptote, fused(VON_KARMAN, z, asymptote));
}

/* 1 / (1 + b Ri)^2, the factor on mixing in stable air. */
KERNEL real stable_damping(real b, real shear2, real stability)
{
    return square(maximum(ratio(shear2, fused(b, stability, shear2)), LEAST_DAMPING));
}

/* The 1-2-1 filter. */
KERNEL real smoothed(real upper, real middle, real lower)
{
    return K(0.25) * (upper + lower) + K(0.5) * middle;
}

/* After Louis (1979). The Richardson number is smoothed over three interfaces: otherwise long steps
 * break a sheared layer into stairs. Overturning answers to the interface's own stability. */
KERNEL real local_diffusivity(const TurbulenceOptions *p, Interface upper, Interface i, Interface lower)
{
    real shear2 = maximum(smoothed(upper.shear2, i.shear2, lower.shear2), LEAST_SHEAR2);
    real stability = maximum(smoothed(upper.stability, i.stability, lower.stability), 0);
    real length = blackadar_length(p->mixing_length, i.z);
    real damping = stable_damping(p->richardson_damping, shear2, stability);
    real overturning = DYER_UNSTABLE * maximum(-i.stability, 0);
    return square(length) * i.z * square_root(fused(shear2, square(damping), overturning));
}

/* kappa w z (1 - z/h)^2, where w follows surface-layer similarity (Troen and Mahrt 1986; Lock et al. 2000). The shape
 * has a floor, which entrains at the top and fades in as the top nears the layer above. */
KERNEL Diffusivity surface_profile(const TurbulenceOptions *p, Surface surface, real top, Interface i)
{
    real shear = cube(surface.exchange.friction);
    real convection = CONVECTIVE_WEIGHT * maximum(surface.buoyancy_flux, 0) * minimum(i.z, SURFACE_LAYER_SHARE * top);
    real damping = DYER_STABLE * VON_KARMAN * i.z * maximum(-surface.buoyancy_flux, 0);
    real velocity = ratio(cube_root(shear + convection) * shear, shear + damping);
    real shape = maximum(square(maximum(1 - ratio(i.z, top), 0)),
                         ratio(ENTRAINING_SHAPE * clamp(top - i.below, 0, i.distance), top));
    real momentum = p->surface_mixing * VON_KARMAN * velocity * i.z * shape;
    Diffusivity d = {momentum, momentum * (1 + ratio(convection, shear + convection))};
    return d;
}

/* The same upside down, for eddies that sink from cloud top (Lock et al. 2000). x runs from 0 at their base to 1. */
KERNEL real cloud_top_profile(const TurbulenceOptions *p, MixedLayers layers, real depth, real x)
{
    return p->cloud_top_mixing * VON_KARMAN * layers.cloud_velocity * depth * square(x) * square_root(1 - x);
}

/* The buoyancy flux [m2 s-3] that entrainment at cloud top may use up: shares of what radiative cooling and cumulus
 * produce (Bretherton and Park 2009). */
KERNEL real cloud_top_supply(const TurbulenceOptions *p, CloudLayer cloud)
{
    return fused(p->cloud_top_entrainment, cloud.buoyancy_flux, p->penetrative_entrainment * cloud.plume_production);
}

/* A long step wears down the jump at an interface, and so uses only part of the supply. The rest acts on the next. */
KERNEL real unused_supply(real supply, Interface i, scalar dt)
{
    return supply * ratio(supply * dt, fused(maximum(i.jump, LEAST_JUMP), i.distance, supply * dt));
}

/* Both profiles, and entrainment at their tops. No interface may use up more buoyancy than entrainment does, the
 * plume's share included. So an inversion holds, wherever it lies on the grid. */
KERNEL Diffusivity nonlocal_diffusivity(const TurbulenceOptions *p, Surface surface, MixedLayers layers, int k,
                                        Interface i, Interface lower, real plume_work, scalar dt)
{
    Diffusivity d = {spread(K(0)), spread(K(0))};
    CloudLayer cloud = layers.cloud;
    mask from_surface = i.below < layers.surface_top;
    mask from_cloud = (cloud.buoyancy_flux > 0) & (cloud.level <= (scalar)(k + 1)) & (i.z > cloud.base);
    if (!any(from_surface | from_cloud))
        return d;

    real supply = spread(K(0)); /* m2 s-3 (Moeng and Sullivan 1994) */
    if (any(from_surface)) {
        d = surface_profile(p, surface, layers.surface_top, i);
        supply = p->surface_entrainment * maximum(surface.buoyancy_flux, 0) +
                 ratio(p->shear_entrainment * cube(surface.exchange.friction), i.z);
        supply = choose(from_surface, supply, 0);
    }
    if (any(from_cloud)) {
        mask at_top = cloud.level >= (scalar)k;
        real depth = maximum(cloud.top - cloud.base, THINNEST);
        real x = choose(at_top, 1, clamp(ratio(i.z - cloud.base, depth), 0, 1));
        real entraining = p->cloud_top_entrainment * layers.cloud_velocity * i.distance;
        real profile = choose(from_cloud, choose(at_top, entraining, cloud_top_profile(p, layers, depth, x)), 0);
        d.momentum += CLOUD_TOP_PRANDTL * profile;
        d.heat += profile;
        /* Just below the top, the entrained air has not yet been cooled. */
        real at_cloud_top = cloud_top_supply(p, cloud);
        at_cloud_top = choose(cloud.level > (scalar)k, unused_supply(at_cloud_top, lower, dt), at_cloud_top);
        real below = p->decoupling * cloud.buoyancy_flux;
        supply += choose(from_cloud, interpolate(below, at_cloud_top, square(square(square(x)))), 0);
    }
    real per_stability = ratio(i.distance, maximum(i.jump, LEAST_JUMP));
    d.heat = minimum(d.heat, maximum(supply - plume_work, 0) * per_stability);
    d.momentum = minimum(d.momentum, supply * per_stability);
    return d;
}

/* Cooling from the surface always spreads upward, so that an imposed flux cannot chill a calm layer without end. */
KERNEL real least_diffusivity(Surface surface, real z)
{
    const scalar depth = 100, strongest_inversion = K(0.2) * BUOYANCY_PER_KELVIN; /* m, and s-2 for 0.2 K m-1 */
    return maximum(-surface.buoyancy_flux, 0) * maximum(depth - z, 0) * (1 / (depth * strongest_inversion));
}

KERNEL Diffusivity diffusivity_at(const TurbulenceOptions *p, Surface surface, MixedLayers layers, int k,
                                  Interface upper, Interface i, Interface lower, real plume_work, scalar dt)
{
    real local = maximum(local_diffusivity(p, upper, i, lower), least_diffusivity(surface, i.z));
    Diffusivity d = nonlocal_diffusivity(p, surface, layers, k, i, lower, plume_work, dt);
    d.momentum = maximum(local, d.momentum) + p->background_diffusivity;
    d.heat = maximum(local, d.heat) + p->background_diffusivity;
    return d;
}

#endif
