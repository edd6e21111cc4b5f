/* What the plumes leave behind, from the top down: their precipitation falls, and the state and the exports change. */
#ifndef KERNELS_CONVECTION_FEEDBACK_H
#define KERNELS_CONVECTION_FEEDBACK_H

#include "kernels/convection/downdraught.h"
#include "kernels/convection/organization.h"
#include "kernels/convection/precipitation.h"
#include "kernels/negative_water.h"

/* What all plumes did to one layer in this step. Amounts are in kg m-2. */
typedef struct {
    real temperature, q, u, v; /* changes */
    real rain, condensate;     /* formed, and detrained */
    real base_mass, mass_detrained, mass_entering;
} Effect;

/* The mass that rises through the base of layer k [Pa]. The sub-cloud layers give to the plumes in equal measure. */
KERNEL real mass_entering_layer(const ConvectionColumn *c, int k)
{
    real base_level = c->base_level[0], top_row = c->top_row[0], row = base_level - (scalar)k;
    mask reached = (top_row > 0) & (row <= top_row);
    real mass = choose(reached, at_level(c->mass_entering, choose(reached, maximum(row, 1), 0)), 0);
    return choose(row > 0, mass, mass * maximum(c->source_base[0] - c->pressure_hl[k + 1], 0) * c->per_thickness[0]);
}

KERNEL Effect effect_on_layer(const ConvectionColumn *c, int k, mask reached)
{
    reached &= c->pressure_hl[k] < c->source_base[0];
    /* Row 0 is always filled. It neither rains nor detrains, so it also serves the columns that are not reached. */
    real row = choose(reached, maximum(c->base_level[0] - (scalar)k, 0), 0), exner_here = at_level(c->row_exner, row);
    mask below_base = reached & (row == 0);
    if (any(below_base))
        exner_here = choose(below_base, layer_exner(c->pressure_hl[k], c->pressure_hl[k + 1]).mean, exner_here);
    const scalar per_water = 1 / (LATENT_VAPORISATION * GRAVITY);
    Effect e = {choose(reached, at_level(c->heat_change, row) * exner_here * (1 / CP_AIR), 0),
                choose(reached, at_level(c->vapour_change, row) * (1 / LATENT_VAPORISATION), 0),
                choose(reached, at_level(c->u_change, row), 0),
                choose(reached, at_level(c->v_change, row), 0),
                at_level(c->rain_formed, row) * per_water,
                at_level(c->water_detrained, row) * per_water,
                spread(K(0)),
                spread(K(0)),
                spread(K(0))};
    if (is_bound(c->plume_base_mass_flux))
        e.base_mass = at_level(c->base_mass, row) * (1 / GRAVITY);
    if (is_bound(c->detrained_mass_flux))
        e.mass_detrained = at_level(c->mass_detrained, row) * (1 / GRAVITY);
    if (is_bound(c->convective_mass_flux) || is_bound(c->convective_cloud_fraction))
        e.mass_entering = mass_entering_layer(c, k) * (1 / GRAVITY);
    return e;
}

/* The changes of one layer's state. */
typedef struct {
    real temperature, q, liquid, ice;
    real evaporated; /* kg m-2 */
} Change;

/* Shares the detrained condensate between liquid and ice, and lets the precipitation fall through layer k. */
KERNEL Change fall_through(const ConvectionColumn *c, const ConvectionOptions *p, int k, Effect e,
                           real base_temperature, DowndraughtPath path, Precipitation *falling, Downdraught *down,
                           Step step)
{
    real mass = layer_mass(c->pressure_hl, k), per_mass = reciprocal(mass), zero = spread(K(0));
    real temperature = c->temperature[k] + e.temperature, amount = falling->rain + falling->snow;
    real ice = e.condensate * p->freezing * ice_share(temperature).value;

    Saturation saturation = saturation_mixed(temperature, layer_pressure(c->pressure_hl, k));
    real share = evaporating_share(p, amount, c->q[k] + e.q, saturation, mass, step.dt);
    DowndraughtEffect sunk = {zero, zero, zero};
    if (any(path.first_level <= (scalar)k)) {
        sunk = sink_through(c, p, k, step.levels, path, saturation, (1 - share) * amount, down);
        share = minimum(share + ratio(sunk.evaporated, maximum(amount, K(1e-30))), 1);
    }
    real sublimated = share * falling->snow, evaporated = share * falling->rain;
    real new_snow = e.rain * snow_share(p, base_temperature, temperature);
    falling->rain = (falling->rain - evaporated) + (e.rain - new_snow);
    falling->snow = (falling->snow - sublimated) + new_snow;
    real frozen = freezing(p, *falling, temperature, mass);
    falling->rain -= frozen;
    falling->snow += frozen;

    evaporated += sublimated;
    real heat = LATENT_FUSION * (ice + new_snow + frozen - sublimated) - LATENT_VAPORISATION * evaporated;
    Change change = {fused(fused(heat, 1 / CP_AIR, sunk.temperature), per_mass, e.temperature),
                     fused(evaporated + sunk.vapour, per_mass, e.q), (e.condensate - ice) * per_mass, ice * per_mass,
                     evaporated};
    return change;
}

/* One wind component on the way down. */
typedef struct {
    real wind;   /* in the layer above, half-way through the step */
    real gained; /* the momentum of all layers above [kg m-1 s-1] */
} Friction;

/* The kinetic energy lost [J m-2]: the stress times the shear at the layer's top, which no uniform wind alters. */
KERNEL real dissipation(Friction *f, real wind, real change, real mass)
{
    real mean_wind = fused(K(0.5), change, wind), lost = f->gained * (mean_wind - f->wind);
    f->wind = mean_wind;
    f->gained = fused(change, mass, f->gained);
    return lost;
}

/* Condenses vapour to fill negative condensate. */
KERNEL Change fill_condensate(Change change, real liquid, real ice)
{
    real filled_liquid = maximum(change.liquid, -liquid), filled_ice = maximum(change.ice, -ice);
    real condensed = filled_liquid - change.liquid, deposited = filled_ice - change.ice;
    change.temperature += LATENT_VAPORISATION / CP_AIR * condensed + LATENT_SUBLIMATION / CP_AIR * deposited;
    change.q -= condensed + deposited;
    change.liquid = filled_liquid;
    change.ice = filled_ice;
    return change;
}

KERNEL void report_plumes(const ConvectionColumn *c, const ConvectionOptions *p, int k, Effect e, real mass_leaving,
                          scalar per_second)
{
    report(c->detrained_condensate, k, e.condensate * per_second);
    report(c->detrained_mass_flux, k, e.mass_detrained * per_second);
    report(c->plume_base_mass_flux, k, e.base_mass * per_second);
    report(c->convective_precip_production, k, e.rain * per_second);
    report(c->convective_mass_flux, k + 1, e.mass_entering * per_second);
    if (is_bound(c->convective_cloud_fraction)) {
        real flux = K(0.5) * per_second * (e.mass_entering + mass_leaving);
        real area = flux * R_DRY * c->temperature[k] / (layer_pressure(c->pressure_hl, k) * p->updraught_speed);
        report(c->convective_cloud_fraction, k, choose(c->base_level[0] > (scalar)k, minimum(area, 1), 0));
    }
}

KERNEL void report_column(const ConvectionColumn *c, Precipitation fallen, scalar per_second)
{
    real base_level = c->base_level[0], top_row = c->top_row[0];
    report(c->precip_convective, 0, (fallen.rain + fallen.snow) * per_second);
    report(c->snowfall_convective, 0, fallen.snow * per_second);
    report(c->convective_mass_flux, 0, K(0));
    report(c->downdraught_mass_flux, 0, K(0));
    report(c->convective_base_pressure, 0, choose(top_row > 0, at_level(c->pressure_hl, base_level), 0));
    report(c->convective_top_pressure, 0, choose(top_row > 0, at_level(c->pressure_hl, base_level - top_row), 0));
}

KERNEL void convection_feedback(const ConvectionColumn *c, const ConvectionOptions *p, Step step)
{
    real zero = spread(K(0)), mass_leaving = zero, evaporated = zero;
    real top_level = choose(c->top_row[0] > 0, c->base_level[0] - c->top_row[0], (scalar)step.levels);
    real base_temperature = at_level(c->temperature, c->base_level[0]);
    scalar per_second = 1 / step.dt;
    Precipitation falling = {zero, zero};
    DowndraughtPath path = downdraught_path(c, p, step.levels);
    Downdraught down = {zero, zero, zero, zero};
    Friction east = {zero, zero}, north = {zero, zero};
    VapourPaths paths = {zero, zero};

    for (int k = 0; k < step.levels; k++) {
        look_ahead(k + 1, step.levels, c->pressure_hl + 1, c->temperature, c->q, c->q_liquid, c->q_ice, c->u, c->v);
        real temperature = c->temperature[k], q = c->q[k], liquid = c->q_liquid[k], ice = c->q_ice[k];
        real u = c->u[k], v = c->v[k], mass = layer_mass(c->pressure_hl, k);
        Effect e = {zero, zero, zero, zero, zero, zero, zero, zero, zero};
        Change change = {zero, zero, zero, zero, zero};
        mask reached = top_level <= (scalar)k;
        if (any(reached)) {
            e = effect_on_layer(c, k, reached);
            change = fall_through(c, p, k, e, base_temperature, path, &falling, &down, step);
            real lost = dissipation(&east, u, e.u, mass) + dissipation(&north, v, e.v, mass);
            change.temperature += ratio(p->friction_heating * lost, CP_AIR * mass);
        }
        change = fill_condensate(change, liquid, ice);
        real filled = fill_vapour(&paths, q + change.q, mass);

        report_plumes(c, p, k, e, mass_leaving, per_second);
        report(c->convective_precip_evaporation, k, change.evaporated * per_second);
        report(c->downdraught_mass_flux, k + 1, down.mass * per_second);
        report(c->dtdt_convection, k, change.temperature * per_second);
        report(c->dqdt_convection, k, (change.q + filled) * per_second);
        report(c->dqldt_convection, k, change.liquid * per_second);
        report(c->dqidt_convection, k, change.ice * per_second);
        report(c->dudt_convection, k, e.u * per_second);
        report(c->dvdt_convection, k, e.v * per_second);
        /* Adding zero turns -0 into 0, so that the work skipped above leaves no trace. */
        c->temperature[k] = temperature + change.temperature;
        c->q[k] = q + change.q + filled + 0;
        c->q_liquid[k] = liquid + change.liquid + 0;
        c->q_ice[k] = ice + change.ice + 0;
        c->u[k] = u + e.u + 0;
        c->v[k] = v + e.v + 0;
        mass_leaving = e.mass_entering;
        evaporated += change.evaporated;
    }
    c->convective_organization[0] =
        advanced_organization(p, organization(c, p), c->forcing[0], evaporated * per_second, step.dt);
    real repaid = repay_filling(c->q, c->dqdt_convection, paths.filled, paths.vapour, step);
    report(c->water_added_convection, 0, (paths.filled - repaid) * per_second);
    report_column(c, falling, per_second);
}

#endif
