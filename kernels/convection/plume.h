/* One plume of the Relaxed Arakawa-Schubert scheme (Moorthi and Suarez 1992), in GEOS's form. */
#ifndef KERNELS_CONVECTION_PLUME_H
#define KERNELS_CONVECTION_PLUME_H

#include "kernels/convection/environment.h"

/* A plume entrains at this number over its diameter (Simpson and Wiggert 1969). */
#define ENTRAINMENT_TIMES_DIAMETER K(0.2)

typedef struct {
    mask possible;
    real entrainment; /* for each unit of geopotential [kg J-1]; 0 where the plume is not possible */
    real work;        /* the cloud work function [J kg-1] */
    real surplus;     /* of h over the top row's h*, times the mass that arrives there; 0 but under a lid [J kg-1] */
} Plume;

/* The plume that entrains just enough to lose its buoyancy in the middle of the row `top`. If even the narrowest
 * would pass that row, there is none, unless a lid stops it. */
KERNEL Plume plume_ending_in(const ConvectionOptions *p, Sums below, Air top, mask allowed, mask under_lid)
{
    real shortfall = fused(below.geopotential, top.saturated, -below.energy);
    real dilution = fused(top.heat * top.lower_half, top.saturation - top.vapour, shortfall);
    real most = ENTRAINMENT_TIMES_DIAMETER / GRAVITY / p->min_diameter;
    Plume plume;
    mask buoyant = allowed & (top.saturated < 0), passes = -top.saturated > most * dilution;
    mask neutral = buoyant & is_not(passes), stopped = buoyant & passes & under_lid;
    plume.possible = neutral | stopped;
    plume.entrainment = choose(neutral, -top.saturated, choose(stopped, most, 0)) / choose(neutral, dilution, 1);
    plume.surplus = choose(stopped, -fused(most, dilution, top.saturated), 0);
    plume.work = fused(plume.entrainment, below.work_slope, below.undiluted_work) -
                 top.buoyancy_weight * top.lower_half * fused(plume.entrainment, shortfall, top.saturated);
    return plume;
}

/* The observed work function [J kg-1] of a cloud between two pressures (Lord and Arakawa 1980). */
KERNEL real observed_work(real top, real base)
{
    enum { ENTRIES = 15 }; /* per hPa of depth, for tops at 150, 200, ... 850 hPa */
    const scalar table[ENTRIES] = {K(1.6851), K(1.1686), K(0.7663), K(0.5255), K(0.4100),
                                   K(0.3677), K(0.3151), K(0.2216), K(0.1521), K(0.1082),
                                   K(0.0750), K(0.0664), K(0.0553), K(0.0445), K(0.0633)};
    real place = (top - 15000) * K(1.0 / 5000), value = spread(table[0]);
    UNROLL
    for (int n = 1; n < ENTRIES; n++)
        value = fused(clamp(place - (scalar)(n - 1), 0, 1), table[n] - table[n - 1], value);
    return value * (base - top) * K(0.01);
}

/* The updraught at an interface, for a unit mass at its base. */
typedef struct {
    real mass;
    real water;          /* L times its total water [J kg-1] */
    real kinetic_energy; /* of a unit of its own mass [J kg-1] */
} Updraught;

/* Sundqvist's (1988) factor for the ice phase, in GEOS's form. */
KERNEL real cold_boost(real temperature)
{
    real chill = clamp((273 - temperature) * K(0.1), 0, 1);
    mask partly = (chill > 0) & (chill < 1);
    if (any(partly))
        chill = choose(partly, cube_root(chill), chill);
    return fused(K(0.3), chill, 1);
}

/* The condensate that turns into precipitation while the updraught crosses a row (Sundqvist 1978).
 * `per_mass` is 1 over the updraught's mass, and `rate` is in s-1. */
KERNEL real rain_out(const ConvectionOptions *p, Air air, Updraught up, real per_mass, real vapour, real rate)
{
    real boost = cold_boost(air.heat * air.exner * (1 / CP_AIR));
    real speed = square_root(maximum(2 * up.kinetic_energy, 1));
    real conversions = ratio(rate * (1 / GRAVITY) * boost * air.depth, speed);
    real per_critical = boost * per_mass * (1 / (LATENT_VAPORISATION * p->critical_condensate));
    real condensate = maximum(up.water - vapour, 0);
    return condensate * minimum(conversions * decay(square(condensate * per_critical)).lost, 1);
}

/* What subsidence across an interface brings to the rows on its two sides [J kg-1]. */
typedef struct {
    real heat_below, vapour_below, heat_above, vapour_above;
} Subsidence;

KERNEL Subsidence subsidence(const ConvectionOptions *p, Air below, Air above, real mass)
{
    real heat = mass * (above.dry - below.dry), vapour = mass * (above.vapour - below.vapour);
    real centred = below.upper_half / (below.upper_half + above.lower_half);
    Subsidence s;
    s.heat_below = heat * fused(centred, 1 - p->upwind_share, p->upwind_share);
    s.vapour_below = vapour * (K(0.5) + K(0.5) * p->upwind_share);
    s.heat_above = heat - s.heat_below;
    s.vapour_above = vapour - s.vapour_below;
    return s;
}

/* What a unit base mass of a plume does. The rest is in the scratch fields *_response. */
typedef struct {
    real work_change;      /* the kernel [J kg-1 Pa-1] */
    real mass, condensate; /* detrained */
    real displacement;     /* the largest share of a row that it moves [Pa-1] */
} Response;

/* Stores row j's response to a gain of dry static energy and of vapour, and returns the change of cp theta. */
KERNEL real store_response(const ConvectionColumn *c, int j, Air air, real heating, real moistening, real rain)
{
    real heat = heating * fused(air.buoyancy_weight, air.gamma, air.buoyancy_weight);
    c->heat_response[j] = heat;
    c->vapour_response[j] = moistening;
    c->rain_response[j] = rain;
    return heat;
}

/* Follows the plume from the cloud base to the row `top`. */
KERNEL Response ascend(const ConvectionColumn *c, const ConvectionOptions *p, int top, Plume plume, real origin,
                       real rain_rate)
{
    real zero = spread(K(0)), datum = -origin;
    Air source = air_in_row(c, 0, datum), air = air_in_row(c, 1, datum);
    Updraught up = {zero + 1, source.vapour + source_excess(p, source), zero};
    source.dry = -up.water; /* by definition; rounding here would leak energy */
    Subsidence base = subsidence(p, source, air, up.mass);
    base.vapour_below -= source_excess(p, source);
    real per_thickness = c->per_thickness[0];
    store_response(c, 0, source, base.heat_below * per_thickness, base.vapour_below * per_thickness, zero);

    /* The updraught's moist static energy times its mass, and the change of that as the air it draws on changes. */
    real energy = zero, energy_change = (base.heat_below + base.vapour_below) * per_thickness;
    Response r = {energy_change * air.buoyancy_weight * air.lower_half, zero, zero, zero};
    for (int j = 1; j < top; j++) {
        datum += air.depth;
        Air above = air_in_row(c, j + 1, datum);
        per_thickness = c->per_thickness[j];
        real entrained = plume.entrainment * air.depth, mass_at_base = up.mass;
        up.mass += entrained;
        up.water = fused(entrained, air.vapour, up.water);
        energy = fused(entrained, air.dry + air.vapour, energy);

        real warming_share = air.buoyancy_weight * air.exner; /* 1 / (1 + gamma) */
        real exner_at_base = air.exner + air.lower_half, inverse = reciprocal(up.mass * exner_at_base);
        real excess = maximum(fused(-up.mass, air.saturated, energy), 0);
        up.kinetic_energy =
            fused(excess * inverse, warming_share * (air.upper_half + air.lower_half), up.kinetic_energy);

        real moistening_share = fused(K(-0.5), fused(above.buoyancy_weight, above.exner, warming_share), 1);
        real half_mass = K(0.5) * up.mass;
        real vapour = fused(moistening_share, fused(-half_mass, air.saturated + above.saturated, energy),
                            half_mass * (air.saturation + above.saturation));
        real rain = rain_out(p, air, up, inverse * exner_at_base, vapour, rain_rate);
        up.water -= rain;

        Subsidence lid = subsidence(p, air, above, up.mass);
        real heating = (base.heat_above + lid.heat_below) * per_thickness;
        real moistening = (base.vapour_above + lid.vapour_below) * per_thickness;
        real heat = store_response(c, j, air, heating, moistening, rain);
        energy_change = fused(entrained, heating + moistening, energy_change);
        real reach = fused(above.buoyancy_weight, above.lower_half, air.buoyancy_weight * air.upper_half);
        r.work_change +=
            fused(energy_change, reach, -heat * fused(mass_at_base, air.lower_half, up.mass * air.upper_half));
        r.displacement = maximum(r.displacement, up.mass * per_thickness);
        base = lid;
        air = above;
    }

    per_thickness = c->per_thickness[top];
    real entrained = plume.entrainment * air.heat * air.lower_half, mass_at_base = up.mass;
    up.mass += entrained;
    up.water = fused(entrained, air.vapour, up.water);
    real surplus_heat = plume.surplus * air.buoyancy_weight * air.exner, surplus_vapour = plume.surplus - surplus_heat;
    real vapour = fused(up.mass, air.saturation, surplus_vapour);
    real rain = rain_out(p, air, up, 1 / up.mass, vapour, rain_rate);
    real moistening = fused(up.mass, air.saturation - air.vapour, base.vapour_above + surplus_vapour) * per_thickness;
    real heat = store_response(c, top, air, (base.heat_above + surplus_heat) * per_thickness, moistening, rain);
    r.work_change -= heat * mass_at_base * air.lower_half;
    r.displacement = maximum(r.displacement, up.mass * per_thickness);
    r.mass = up.mass;
    r.condensate = up.water - vapour - rain;
    return r;
}

/* One wind component on its way up. */
typedef struct {
    real wind;   /* in the present row, before this plume */
    real excess; /* of the updraught's wind over it, times the updraught's mass */
    real flux;   /* through the row's base */
} Momentum;

/* Steps to the next row. Returns the flux through the base, less that through the top. */
KERNEL real carry_momentum(const ConvectionOptions *p, Momentum *m, real wind_above, real mass)
{
    real jump = mass * (wind_above - m->wind), flux_in = m->flux;
    m->flux = fused(K(-0.5) - K(0.5) * p->upwind_share, jump, m->excess);
    m->excess -= jump;
    m->wind = wind_above;
    return flux_in - m->flux;
}

/* Cumulus friction. Narrow plumes carry less momentum, as pressure forces drag them along with the wind. */
KERNEL void transport_momentum(const ConvectionColumn *c, const ConvectionOptions *p, int top, real entrainment,
                               real base_mass)
{
    real carrying = base_mass * decay(entrainment * GRAVITY / p->friction_entrainment).left, zero = spread(K(0));
    real u_change = c->u_change[0], v_change = c->v_change[0];
    Momentum u = {c->first_u[0] + u_change, zero, zero}, v = {c->first_v[0] + v_change, zero, zero};
    for (int j = 0; j < top; j++) {
        real u_change_above = c->u_change[j + 1], v_change_above = c->v_change[j + 1];
        real mass = fused(entrainment, c->row_geopotential[j + 1], 1), share = carrying * c->per_thickness[j];
        real u_gain = carry_momentum(p, &u, c->first_u[j + 1] + u_change_above, mass);
        real v_gain = carry_momentum(p, &v, c->first_v[j + 1] + v_change_above, mass);
        c->u_change[j] = fused(share, u_gain, u_change);
        c->v_change[j] = fused(share, v_gain, v_change);
        u_change = u_change_above;
        v_change = v_change_above;
    }
    real share = carrying * c->per_thickness[top];
    c->u_change[top] = fused(share, u.flux, u_change);
    c->v_change[top] = fused(share, v.flux, v_change);
}

/* Adds the response to row j, and returns the row as it then is. */
KERNEL Air adjust_row(const ConvectionColumn *c, int j, real base_mass, real datum)
{
    real heat_change = fused(base_mass, c->heat_response[j], c->heat_change[j]);
    real vapour_change = fused(base_mass, c->vapour_response[j], c->vapour_change[j]);
    real rain = fused(base_mass, c->rain_response[j], c->rain_formed[j]);
    Air air = changed_air(c, j, datum, heat_change, vapour_change);
    c->heat_change[j] = heat_change;
    c->vapour_change[j] = vapour_change;
    c->rain_formed[j] = rain;
    return air;
}

/* Lets the plume act on heat and water, and returns the new sums over all its rows. */
KERNEL Sums adjust(const ConvectionColumn *c, const ConvectionOptions *p, int top, real base_mass)
{
    adjust_row(c, 0, base_mass, spread(K(0)));
    Sums sums = sums_at_cloud_base(c, p);
    for (int j = 1; j <= top; j++) {
        Air air = adjust_row(c, j, base_mass, sums.geopotential - sums.origin);
        c->row_geopotential[j] = sums.geopotential;
        sums = add_row(sums, air);
    }
    return sums;
}

#endif
