/* What the microphysics reports: process rates, precipitation, and what radiation and a radar see. */
#ifndef KERNELS_MICROPHYSICS_DIAGNOSTICS_H
#define KERNELS_MICROPHYSICS_DIAGNOSTICS_H

#include "kernels/microphysics/fall.h"

/* One of the equal parts of a step, and what it must do besides advancing the state. */
typedef struct {
    scalar dt;         /* s */
    scalar per_second; /* the inverse of the whole step */
    bool first, last;
    bool with_aerosol, with_rates, with_budgets; /* the last is for the particles' tendencies and fluxes */
} Substep;

/* Adds a substep's `change` to an export that is the mean rate over the whole step. */
KERNEL void tally(Profile mean_rate, int row, real change, Substep substep)
{
    report(mean_rate, row, fused(change, substep.per_second, substep.first ? ZERO : mean_rate[row]));
}

#define OR_IS_BOUND(name, ...) || is_bound(c->name)
#define SET_TO_ZERO(name, ...) report(c->name, k, ZERO);

/* Process rates start at zero, as clear cells add nothing to them. Returns whether any is wanted. */
KERNEL bool start_rates(const MicrophysicsColumn *c, int levels)
{
    bool wanted = false PROCESS_RATES(OR_IS_BOUND);
    for (int k = 0; wanted && k < levels; k++) {
        PROCESS_RATES(SET_TO_ZERO)
    }
    return wanted;
}

KERNEL void tally_process(Profile mean_rate, int k, real change, Substep substep)
{
    if (substep.with_rates)
        report(mean_rate, k, fused(change, substep.per_second, mean_rate[k]));
}

KERNEL void report_transfers(const MicrophysicsColumn *c, int k, const Transfers *t, const Air *air, Substep substep)
{
#define TALLY(name, rate) tally_process(c->rate_##name, k, (rate)*air->volume *substep.dt, substep)
    TALLY(autoconversion, t->autoconversion.mass);
    TALLY(accretion, t->accretion.mass);
    TALLY(self_collection, t->merged_drops);
    TALLY(droplet_freezing, t->droplet_freezing.mass);
    TALLY(rain_freezing, t->large_drop_freezing.mass + t->small_drop_freezing.mass);
    TALLY(nucleation, t->nucleation.mass);
    TALLY(ice_deposition, t->ice_deposition.mass + t->large_ice_deposition.mass - t->ice_sublimation.mass);
    TALLY(ice_to_snow, t->ice_to_snow.mass);
    TALLY(snow_deposition, t->snow_deposition.mass - t->snow_sublimation.mass);
    TALLY(graupel_deposition, -t->graupel_sublimation.mass);
    TALLY(snow_ice, t->ice_on_snow.mass);
    TALLY(rain_ice, t->rain_meeting_ice.mass);
    TALLY(snow_riming, t->rime_on_snow.mass + t->dense_rime_on_snow.mass + t->shed_by_snow.mass);
    TALLY(rime_to_graupel, t->dense_rime_on_snow.mass);
    TALLY(graupel_riming, t->rime_on_graupel.mass + t->shed_by_graupel.mass);
    TALLY(splintering, t->splintering.mass);
    TALLY(rain_snow, t->rain_meeting_snow.mass + t->rain_on_snow.mass - t->snow_into_rain.mass);
    TALLY(rain_graupel, t->rain_on_graupel.mass - t->graupel_into_rain.mass);
    TALLY(snow_melting, t->snow_melting.mass);
    TALLY(graupel_melting, t->graupel_melting.mass);
}

KERNEL bool wants_budgets(const MicrophysicsColumn *c)
{
    return false PARTICLE_TENDENCIES(OR_IS_BOUND) || is_bound(c->rain_flux) || is_bound(c->snow_flux);
}

/* It must come before the new numbers are stored. */
KERNEL void report_tendencies(const MicrophysicsColumn *c, int k, const Cell *cell, Substep substep)
{
    tally(c->dqldt_microphysics, k, cell->gain[LIQUID], substep);
    tally(c->dqrdt_microphysics, k, cell->gain[RAIN], substep);
    tally(c->dqidt_microphysics, k, cell->gain[ICE], substep);
    tally(c->dqsdt_microphysics, k, cell->gain[SNOW], substep);
    tally(c->dqgdt_microphysics, k, cell->gain[GRAUPEL], substep);
    tally(c->dnidt_microphysics, k, cell->crystals - c->n_ice[k], substep);
    tally(c->dnrdt_microphysics, k, cell->drops - c->n_rain[k], substep);
    tally(c->dnldt_microphysics, k, substep.with_aerosol ? cell->droplets - c->n_liquid[k] : ZERO, substep);
}

/* [kg m-2] */
KERNEL real liquid_fallout(const Fallout *fallout)
{
    return fallout->of[LIQUID].amount + fallout->of[RAIN].amount;
}

KERNEL real solid_fallout(const Fallout *fallout)
{
    return fallout->of[ICE].amount + fallout->of[SNOW].amount + fallout->of[GRAUPEL].amount;
}

KERNEL void report_fluxes(const MicrophysicsColumn *c, int interface, const Fallout *fallout, Substep substep)
{
    if (!substep.with_budgets)
        return;
    tally(c->rain_flux, interface, liquid_fallout(fallout), substep);
    tally(c->snow_flux, interface, solid_fallout(fallout), substep);
}

KERNEL void report_precipitation(const MicrophysicsColumn *c, const Fallout *fallout, Substep substep)
{
    tally(c->precip_liquid, 0, fallout->of[LIQUID].amount, substep);
    tally(c->precip_rain, 0, fallout->of[RAIN].amount, substep);
    tally(c->precip_ice, 0, fallout->of[ICE].amount, substep);
    tally(c->precip_snow, 0, fallout->of[SNOW].amount, substep);
    tally(c->precip_graupel, 0, fallout->of[GRAUPEL].amount, substep);
    tally(c->precip_large_scale, 0, liquid_fallout(fallout) + solid_fallout(fallout), substep);
    tally(c->snowfall_microphysics, 0, solid_fallout(fallout), substep);
}

/* Effective radii [m] are half the third moment over the second, and 0 for a species that is absent. */

#define SMALLEST_RADIUS K(2.51e-6)

KERNEL real droplet_radius(const Cell *cell, const Air *air, real droplets)
{
    Droplets cloud = droplets_of(air, cell->q[LIQUID], droplets);
    real radius = clamp(K(0.5) * (cloud.shape + 3) * cloud.scale, SMALLEST_RADIUS, K(50e-6));
    return choose(is_present(cell, LIQUID), radius, 0);
}

KERNEL real sphere_radius(const Air *air, real q, real n, const scalar density)
{
    return choose(q > TRACE, maximum(K(1.5) * spectrum_of(air, q, n, density).scale, SMALLEST_RADIUS), 0);
}

KERNEL real snow_radius(const Snow *snow)
{
    return choose(snow->content > 0, clamp(K(0.5) * snow->diameter, K(5.01e-6), K(999e-6)), 0);
}

#define NO_ECHO K(-35) /* dBZ */

/* Rayleigh scattering by drops and by dry ice particles, each as the sphere of its mass [dBZ]. The factors for
 * snow and graupel hold the dielectric factor of ice over that of water, 0.19, and a density of ice of 900 kg m-3. */
KERNEL real radar_reflectivity(const Cell *cell, const Air *air, const Snow *snow)
{
    const scalar per_snow_moment = K(4.05e-9), per_graupel_moment = 42, in_mm6 = K(1e18);
    real rain_moment = content_of(air, cell->q[RAIN]) * cell->q[RAIN] * reciprocal(maximum(cell->drops, TINY));
    real echo = in_mm6 * 720 / (PI * WATER_DENSITY * PI * WATER_DENSITY) * rain_moment;
    if (any(is_present(cell, SNOW)))
        echo = fused(in_mm6 * per_snow_moment, snow_moment(snow, 4), echo);
    if (any(is_present(cell, GRAUPEL))) {
        real volume = rough_exponential(3 * graupel_log_scale(air, cell->q[GRAUPEL]));
        echo = fused(in_mm6 * per_graupel_moment / (PI * GRAUPEL_DENSITY) * volume, content_of(air, cell->q[GRAUPEL]),
                     echo);
    }
    return maximum(10 / LN_10 * rough_logarithm(maximum(echo, TINY)), NO_ECHO);
}

/* What radiation and a radar see in a cell at the end of the step. */
typedef struct {
    real re_liquid, re_rain, re_ice, re_snow, reflectivity;
} Appearance;

KERNEL Appearance appearance_of(const MicrophysicsColumn *c, const Cell *cell, const Air *air, real droplets)
{
    Appearance seen = {ZERO};
    if (is_bound(c->re_liquid) && any(is_present(cell, LIQUID)))
        seen.re_liquid = droplet_radius(cell, air, droplets);
    if (is_bound(c->re_rain) && any(is_present(cell, RAIN)))
        seen.re_rain = sphere_radius(air, cell->q[RAIN], cell->drops, WATER_DENSITY);
    if (is_bound(c->re_ice) && any(is_present(cell, ICE)))
        seen.re_ice = minimum(sphere_radius(air, cell->q[ICE], cell->crystals, ICE_DENSITY), K(1.5) / LEAST_ICE_SLOPE);
    Snow snow = {ZERO};
    if ((is_bound(c->re_snow) || is_bound(c->reflectivity)) && any(is_present(cell, SNOW)))
        snow = snow_of(air, cell->q[SNOW], cell_temperature(cell) - FREEZING_POINT);
    if (is_bound(c->re_snow))
        seen.re_snow = snow_radius(&snow);
    if (is_bound(c->reflectivity))
        seen.reflectivity = radar_reflectivity(cell, air, &snow);
    return seen;
}

KERNEL void report_appearance(const MicrophysicsColumn *c, int k, const Appearance *seen)
{
    report(c->re_liquid, k, seen->re_liquid);
    report(c->re_rain, k, seen->re_rain);
    report(c->re_ice, k, seen->re_ice);
    report(c->re_snow, k, seen->re_snow);
    report(c->reflectivity, k, seen->reflectivity);
}

#endif
