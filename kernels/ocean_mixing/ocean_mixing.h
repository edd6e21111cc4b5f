/* Ocean mixing by the K-profile, with a backward-Euler step.
 *
 * The unknowns of the tridiagonal system are the downward fluxes at the interfaces, not the new values. So whatever
 * one layer loses the next one gains, and no digits are spent on a temperature of 290 K. */
#ifndef KERNELS_OCEAN_MIXING_H
#define KERNELS_OCEAN_MIXING_H

#include "kernels/ocean_mixing/coefficients.h"
#include "kernels/store.h"

/* Half a step of the Coriolis force, which is applied before the mixing and again after it. */
typedef struct {
    Direction turn; /* clockwise, by f dt / 2 */
    real rate;      /* 2 sin(f dt / 2) / dt, which tends to f [s-1] */
} Rotation;

KERNEL Rotation half_step_rotation(const OceanOptions *p, real latitude, scalar dt)
{
    real coriolis = 2 * p->rotation_rate * direction(latitude).sine;
    Direction turn = direction(K(0.5) * DEGREES_PER_RADIAN * dt * coriolis);
    Rotation rotation = {turn, turn.sine * (2 / dt)};
    return rotation;
}

KERNEL void rotate(Direction turn, real x[PROPERTIES])
{
    real u = x[EASTWARD], v = x[NORTHWARD];
    x[EASTWARD] = turn.cosine * u + turn.sine * v;
    x[NORTHWARD] = turn.cosine * v - turn.sine * u;
}

/* In still water the solution dies away from layer to layer, and would reach the slow subnormal numbers. */
KERNEL real unless_tiny(real flux)
{
    return choose(absolute(flux) > K(1e-20), flux, 0);
}

/* One row of the Thomas algorithm. With all above it eliminated, an interface's flux is offset + gain times the flux
 * at the next, where offset = from_here (its flux at the old values) + from_above (the offset above). */
typedef struct {
    real gain, one_less_gain; /* the second is kept apart, as a subtraction would cancel in strong mixing */
    real from_here, from_above;
} Row;

/* `conductance` is K over the spacing [m s-1]. A layer's response is the time step over its thickness [s m-1]. */
KERNEL Row eliminate_row(Row previous, real conductance, real response_above, real response_below)
{
    real up = conductance * response_above, down = conductance * response_below;
    real rest = fused(up, previous.one_less_gain, 1), per_pivot = reciprocal(rest + down);
    Row row = {down * per_pivot, rest * per_pivot, per_pivot, up * per_pivot};
    return row;
}

KERNEL Profile offsets_of(const OceanColumn *c, int property)
{
    const Profile all[PROPERTIES] = {c->heat_flux_offset, c->salt_flux_offset, c->eastward_flux_offset,
                                     c->northward_flux_offset};
    return all[property];
}

KERNEL void store_row(const OceanColumn *c, const real offset[PROPERTIES], Row scalars, Row momentum, int k)
{
    UNROLL
    for (int n = 0; n < PROPERTIES; n++)
        offsets_of(c, n)[k] = offset[n];
    c->scalar_flux_gain[k] = scalars.gain;
    c->momentum_flux_gain[k] = momentum.gain;
}

/* From the surface down: the forward elimination. `heat_gain` is the boundary layer's [K m s-1]. */
KERNEL void eliminate_downward(const OceanColumn *c, const Sea *sea, real heat_gain, Direction turn, Step step)
{
    const real zero = spread(K(0));
    real offset[PROPERTIES] = {sea->heat + sea->sunlight, sea->salt, sea->stress_u, sea->stress_v};
    Row scalars = {zero, zero + 1, zero, zero}, momentum = scalars;
    Water above = read_water(c, sea, 0);
    real response_above = step.dt * per_thickness(above);
    store_row(c, offset, scalars, momentum, 0);
    for (int k = 1; k < step.levels; k++) {
        Water below = read_water(c, sea, k);
        real per_spacing = reciprocal(spacing(above, below)), response_below = step.dt * per_thickness(below);
        Mixing conductance = {c->ocean_viscosity[k] * per_spacing, c->ocean_diffusivity[k] * per_spacing};
        scalars = eliminate_row(scalars, conductance.scalars, response_above, response_below);
        momentum = eliminate_row(momentum, conductance.momentum, response_above, response_below);

        real flux[PROPERTIES]; /* at the old values */
        UNROLL
        for (int n = 0; n < PROPERTIES; n++)
            flux[n] = (n < EASTWARD ? conductance.scalars : conductance.momentum) * (above.value[n] - below.value[n]);
        rotate(turn, flux);
        flux[HEAT] += fused(c->nonlocal_shape[k], heat_gain, c->passing_sunlight[k]);
        flux[SALT] += c->nonlocal_shape[k] * sea->salt;
        UNROLL
        for (int n = 0; n < PROPERTIES; n++) {
            Row row = n < EASTWARD ? scalars : momentum;
            offset[n] = unless_tiny(fused(row.from_above, offset[n], row.from_here * flux[n]));
        }
        store_row(c, offset, scalars, momentum, k);
        above = below;
        response_above = response_below;
    }
}

/* Near 290 K, float32 cannot take ten minutes of 10 W m-2 over 100 m, so the rest is kept for the next step. */
KERNEL void advance_with_remainder(Profile field, Profile remainder, int k, real old, real change)
{
    Store store = {old, remainder[k]};
    store = add_to_store(store, change, NO_LEAST_VALUE);
    field[k] = store.value;
    remainder[k] = store.remainder;
}

/* From the floor up: the back substitution, and each layer's change. */
KERNEL void substitute_upward(const OceanColumn *c, const Sea *sea, Rotation rotation, Step step)
{
    const real zero = spread(K(0));
    real flux[PROPERTIES] = {zero, zero, zero, zero}, rate[PROPERTIES];
    for (int k = step.levels - 1; k >= 0; k--) {
        Water water = read_water(c, sea, k);
        real per_depth = choose(water.wet, per_thickness(water), 0), coriolis = choose(water.wet, rotation.rate, 0);
        UNROLL
        for (int n = 0; n < PROPERTIES; n++) {
            real gain = n < EASTWARD ? c->scalar_flux_gain[k] : c->momentum_flux_gain[k];
            real entering = unless_tiny(fused(gain, flux[n], offsets_of(c, n)[k]));
            rate[n] = (entering - flux[n]) * per_depth;
            flux[n] = entering;
        }
        rate[EASTWARD] += coriolis * water.value[NORTHWARD];
        rate[NORTHWARD] -= coriolis * water.value[EASTWARD];
        rotate(rotation.turn, rate);

        advance_with_remainder(c->ocean_temperature, c->ocean_temperature_remainder, k, water.value[HEAT],
                               step.dt * rate[HEAT]);
        advance_with_remainder(c->ocean_salinity, c->ocean_salinity_remainder, k, water.value[SALT],
                               step.dt * rate[SALT]);
        c->ocean_u[k] = fused(step.dt, rate[EASTWARD], water.value[EASTWARD]) + 0;
        c->ocean_v[k] = fused(step.dt, rate[NORTHWARD], water.value[NORTHWARD]) + 0;
        report(c->dtdt_ocean_mixing, k, rate[HEAT]);
        report(c->dsdt_ocean_mixing, k, rate[SALT]);
        report(c->dudt_ocean_mixing, k, rate[EASTWARD]);
        report(c->dvdt_ocean_mixing, k, rate[NORTHWARD]);
    }
}

/* The passes are short, so that a processor can work on several layers at once. */
KERNEL void mix_ocean(const OceanColumn *c, const OceanOptions *p, Step step)
{
    Sea sea = read_sea(c, p, step.levels);
    survey_water(c, p, &sea, step.levels);
    survey_stratification(c, &sea, step.levels);
    find_unresolved_shear(c, p, &sea, step.levels);
    BoundaryLayer boundary_layer = describe_boundary_layer(p, &sea, find_base(c, p, &sea, step.levels));
    Rotation rotation = half_step_rotation(p, c->lat[0], step.dt);
    report(c->ocean_boundary_layer_depth, 0, boundary_layer.depth);
    find_coefficients(c, p, &sea, &boundary_layer, step.levels);
    eliminate_downward(c, &sea, boundary_layer.heat, rotation.turn, step);
    substitute_upward(c, &sea, rotation, step);
}

#endif
