/* One bulk downdraught, driven by the evaporation of the plumes' precipitation. After Tiedtke (1989).
 * It carries heat and vapour. */
#ifndef KERNELS_CONVECTION_DOWNDRAUGHT_H
#define KERNELS_CONVECTION_DOWNDRAUGHT_H

#include "kernels/convection/convection_fields.h"

#define DOWNDRAUGHT_DEPTH K(1e4)   /* Pa, over which it gathers its mass, and can evaporate 1 - 1/e of the rain */
#define STALLING_DEPTH K(2500)     /* Pa, over which it loses 1 - 1/e of its mass where it is buoyant */
#define DOWNDRAUGHT_COURANT K(0.5) /* the largest share of a layer that it displaces in a step */

/* What is the same all the way down. */
typedef struct {
    real first_level;        /* in which it starts; past the last one if there is no downdraught */
    real full_mass;          /* in this step [kg m-2] */
    real plume_base, ground; /* Pa */
} DowndraughtPath;

KERNEL DowndraughtPath downdraught_path(const ConvectionColumn *c, const ConvectionOptions *p, int levels)
{
    real base_level = c->base_level[0], row = c->sinking_row[0];
    DowndraughtPath path = {choose(row > 0, base_level - row, (scalar)levels),
                            p->downdraught_share * (1 / GRAVITY) * at_level(c->mass_entering, minimum(row, 1)),
                            at_level(c->pressure_hl, base_level), c->pressure_hl[levels]};
    return path;
}

typedef struct {
    real mass;                /* in this step [kg m-2] */
    real gathered;            /* the share of its full mass that it has entrained */
    real temperature, vapour; /* excesses over the layer that it is in [K, kg kg-1] */
} Downdraught;

/* Entrains across `thickness` [Pa], until it has gathered its `full` mass. */
KERNEL Downdraught gather_mass(Downdraught down, real full, real thickness)
{
    real share = minimum(thickness * (1 / DOWNDRAUGHT_DEPTH), 1 - down.gathered), mass = fused(share, full, down.mass);
    real kept = ratio(down.mass, maximum(mass, K(1e-30)));
    Downdraught mixed = {mass, down.gathered + share, kept * down.temperature, kept * down.vapour};
    return mixed;
}

/* The precipitation [kg m-2] whose evaporation brings the draught to its humidity. `vapour` and `saturation` are the
 * layer's. */
KERNEL real downdraught_demand(const ConvectionOptions *p, Downdraught down, real vapour, Saturation saturation)
{
    real wanted = p->downdraught_humidity * fused(saturation.slope, down.temperature, saturation.value);
    real damping = fused(LATENT_VAPORISATION / CP_AIR * p->downdraught_humidity, saturation.slope, 1);
    return ratio(down.mass * maximum(wanted - (vapour + down.vapour), 0), damping);
}

KERNEL Downdraught moistened(Downdraught down, real evaporated)
{
    real gain = ratio(evaporated, maximum(down.mass, K(1e-30)));
    down.vapour += gain;
    down.temperature -= LATENT_VAPORISATION / CP_AIR * gain;
    return down;
}

/* A layer as the step found it. */
typedef struct {
    real top, base; /* Pa */
    real temperature, vapour;
} Surroundings;

KERNEL Surroundings surroundings(const ConvectionColumn *c, int k)
{
    Surroundings layer = {c->pressure_hl[k], c->pressure_hl[k + 1], c->temperature[k], c->q[k]};
    return layer;
}

/* The mass that leaves through the layer's base. The draught detrains where it is buoyant, and evenly between the
 * plumes' base and the ground. */
KERNEL real mass_left(Downdraught down, DowndraughtPath path, Surroundings here, Surroundings below)
{
    real thickness = here.base - here.top;
    mask buoyant = fused(VIRTUAL_FACTOR * here.temperature, down.vapour, down.temperature) > 0;
    real kept = choose(buoyant, ratio(spread(STALLING_DEPTH), STALLING_DEPTH + thickness), 1);
    kept *= choose(here.top >= path.plume_base, ratio(path.ground - here.base, path.ground - here.top), 1);
    real most = DOWNDRAUGHT_COURANT / GRAVITY * minimum(thickness, below.base - here.base);
    real mass = minimum(kept * down.mass, most);
    return choose(mass > K(1e-12), mass, 0); /* numerical floor, clear of subnormals */
}

/* Sinks dry-adiabatically to the middle of the layer below. */
KERNEL Downdraught descended(Downdraught down, Surroundings here, Surroundings below)
{
    real log_pressure_step = ratio(2 * (below.base - here.top), (here.top + here.base) + (below.top + below.base));
    real compression = K(0.5) * KAPPA * (here.temperature + below.temperature) * log_pressure_step;
    down.temperature += compression - (below.temperature - here.temperature);
    down.vapour -= below.vapour - here.vapour;
    return down;
}

/* What the downdraught does to a layer. */
typedef struct {
    real temperature, vapour; /* what it brings, less what it takes on [K kg m-2, kg m-2] */
    real evaporated;          /* kg m-2 */
} DowndraughtEffect;

/* Takes the downdraught through layer k, in which `falling` precipitation [kg m-2] is left to evaporate. The air that
 * it displaces rises, and is taken upwind. */
KERNEL DowndraughtEffect sink_through(const ConvectionColumn *c, const ConvectionOptions *p, int k, int levels,
                                      DowndraughtPath path, Saturation saturation, real falling, Downdraught *down)
{
    Surroundings here = surroundings(c, k), below = surroundings(c, k + 1 < levels ? k + 1 : k);
    real mass = layer_mass(c->pressure_hl, k), available = falling * mass / (mass + DOWNDRAUGHT_DEPTH / GRAVITY);
    DowndraughtEffect effect = {down->mass * down->temperature, down->mass * down->vapour, spread(K(0))};
    mask entraining = (path.first_level <= (scalar)k) & (here.top < path.plume_base);
    Downdraught d = gather_mass(*down, path.full_mass, choose(entraining, here.base - here.top, 0));
    effect.evaporated = minimum(downdraught_demand(p, d, here.vapour, saturation), available);
    d = moistened(d, effect.evaporated);
    d.mass = mass_left(d, path, here, below);
    *down = descended(d, here, below);
    effect.temperature -= down->mass * down->temperature;
    effect.vapour -= down->mass * down->vapour;
    return effect;
}

#endif
