/* The transport of momentum by one plume: cumulus friction. */
#ifndef KERNELS_CONVECTION_MOMENTUM_H
#define KERNELS_CONVECTION_MOMENTUM_H

#include "kernels/convection/convection_fields.h"

/* One wind component on its way up. */
typedef struct {
    real wind;   /* in the present row, before this plume */
    real change; /* of that wind, by the plumes before */
    real excess; /* of the updraught's wind over it, times the updraught's mass */
    real flux;   /* through the row's base */
} Momentum;

/* Steps to the next row. Returns the new change of the row that it leaves: that gains `share` of the flux through its
 * base, less that through its top. */
KERNEL real carry_momentum(const ConvectionOptions *p, Momentum *m, real first_above, real change_above, real mass,
                           real share)
{
    real wind_above = first_above + change_above, jump = mass * (wind_above - m->wind);
    real flux_in = m->flux, change = m->change;
    m->flux = fused(K(-0.5) - K(0.5) * p->upwind_share, jump, m->excess);
    m->excess -= jump;
    m->wind = wind_above;
    m->change = change_above;
    return fused(share, flux_in - m->flux, change);
}

/* One plume's friction on its way up. */
typedef struct {
    Momentum u, v;
    real carrying; /* the base mass that carries momentum [Pa] */
} CumulusFriction;

KERNEL Momentum momentum_at_source(Input first_wind, Input change)
{
    Momentum m = {first_wind[0] + change[0], change[0], spread(K(0)), spread(K(0))};
    return m;
}

/* Narrow plumes carry less momentum, as pressure forces drag them along with the wind. */
KERNEL CumulusFriction start_friction(const ConvectionColumn *c, const ConvectionOptions *p, real entrainment,
                                      real base_mass)
{
    CumulusFriction f = {momentum_at_source(c->first_u, c->u_change), momentum_at_source(c->first_v, c->v_change),
                         base_mass * decay(entrainment * GRAVITY / p->friction_entrainment).left};
    return f;
}

/* Changes the wind of row j, and steps to the next. `mass` leaves the row for each unit of base mass. */
KERNEL void transport_momentum(const ConvectionColumn *c, const ConvectionOptions *p, CumulusFriction *f, int j,
                               real mass)
{
    real share = f->carrying * c->per_thickness[j];
    real u_change = carry_momentum(p, &f->u, c->first_u[j + 1], c->u_change[j + 1], mass, share);
    real v_change = carry_momentum(p, &f->v, c->first_v[j + 1], c->v_change[j + 1], mass, share);
    c->u_change[j] = u_change;
    c->v_change[j] = v_change;
}

KERNEL void detrain_momentum(const ConvectionColumn *c, CumulusFriction f, int top)
{
    real share = f.carrying * c->per_thickness[top];
    c->u_change[top] = fused(share, f.u.flux, f.u.change);
    c->v_change[top] = fused(share, f.v.flux, f.v.change);
}

#endif
