/* Bulk microphysics with prognostic rain, snow and graupel, after Thompson et al. (2004, 2008);
 * docs/science/microphysics.md gives its equations. A cell needs only itself and what falls into it, so a step is one
 * pass from the top down. */
#ifndef KERNELS_MICROPHYSICS_H
#define KERNELS_MICROPHYSICS_H

#include "kernels/microphysics/condensation.h"
#include "kernels/microphysics/diagnostics.h"
#include "kernels/negative_water.h"

#define LONGEST_SUBSTEP K(20) /* s; the rates are explicit */

/* Droplets settle only in fog and low stratus: this near the ground [Pa], in updraughts weaker than this [m s-1]. */
#define SETTLING_DEPTH K(6000)
#define SETTLING_UPDRAUGHT K(0.1)

/* Where a cell is. */
typedef struct {
    int k;
    real mass;      /* kg m-2 */
    real updraught; /* m s-1 */
    mask near_ground;
} Site;

/* [m-3] */
KERNEL real droplet_concentration(const Cell *cell, const Air *air, Substep substep)
{
    if (substep.with_aerosol)
        return bounded_droplets(air, cell->q[LIQUID], cell->droplets);
    return maximum(cell->fixed_droplets, K(1e5));
}

KERNEL void bound_numbers(Cell *cell, const Air *air)
{
    cell->drops = bounded_drops(cell->q[RAIN], cell->drops);
    cell->crystals = bounded_crystals(air, cell->q[ICE], cell->crystals);
}

/* Bounding alone would make rain or ice that comes with no number the largest particles allowed. */
KERNEL void supply_missing_numbers(Cell *cell, const MicrophysicsOptions *p)
{
    if (!any((is_present(cell, RAIN) & (cell->drops <= 0)) | (is_present(cell, ICE) & (cell->crystals <= 0))))
        return;
    real drops = cell->q[RAIN] * number_per_mass(MEDIAN_SCALES / p->default_rain_diameter, WATER_DENSITY);
    real crystals = cell->q[ICE] * number_per_mass(K(1.5) / p->default_ice_radius, ICE_DENSITY);
    cell->drops = choose(cell->drops > 0, cell->drops, drops);
    cell->crystals = choose(cell->crystals > 0, cell->crystals, crystals);
}

KERNEL Surfaces transfer_mass(const MicrophysicsColumn *c, const MicrophysicsOptions *p, int k, Cell *cell,
                              const Air *air, Substep substep)
{
    real droplets = droplet_concentration(cell, air, substep);
    Mixture mixture = mixture_of(cell, air, droplets);
    Transfers transfers = {{ZERO}};
    Surfaces surfaces = find_rates(&transfers, &mixture, cell, air, p, substep.dt);
    apply_transfers(&transfers, cell, air, substep.dt);
    bound_numbers(cell, air);
    if (substep.with_aerosol) {
        real left = maximum(droplets - substep.dt * droplets_lost(&transfers, &mixture.cloud), 0);
        cell->droplets = choose(mixture.cloud.content > 0, left * air->volume, 0);
    }
    if (substep.with_rates)
        report_transfers(c, k, &transfers, air, substep);
    return surfaces;
}

/* Returns the saturation over liquid that it leaves. */
KERNEL Saturation condense(const MicrophysicsColumn *c, const Site *site, Cell *cell, const Air *air, Substep substep)
{
    Adjustment adjustment = saturation_adjustment(cell, air->pressure);
    convert(cell, VAPOUR, LIQUID, adjustment.condensed);
    tally_process(c->rate_condensation, site->k, adjustment.condensed, substep);
    mask condenses = adjustment.condensed > TRACE;
    if (substep.with_aerosol && any(condenses)) {
        real aerosol = air->density * c->aerosol_number[0];
        if (is_bound(c->aerosol_profile))
            aerosol *= c->aerosol_profile[site->k];
        real raised = maximum(cell->droplets, activated_droplets(air, aerosol, site->updraught) * air->volume);
        real droplets = choose(condenses, bounded_droplets(air, cell->q[LIQUID], raised) * air->volume, cell->droplets);
        tally_process(c->rate_activation, site->k, droplets - cell->droplets, substep);
        cell->droplets = droplets;
    }
    return adjustment.saturation;
}

/* Whole drops vanish, so the rest keep their size. */
KERNEL void evaporate_drops(Cell *cell, real amount)
{
    cell->drops *= maximum(1 - amount * reciprocal(maximum(cell->q[RAIN], TRACE)), 0);
    convert(cell, RAIN, VAPOUR, amount);
}

/* Cloud ice melts at once, and cloud water freezes homogeneously. Traces return to vapour. */
KERNEL void finish_phases(const MicrophysicsColumn *c, int k, Cell *cell, const Air *air, Substep substep)
{
    real temperature = cell_temperature(cell);
    real melted = choose(temperature > FREEZING_POINT, cell->q[ICE], 0);
    mask freezes = (temperature < ALL_ICE_TEMPERATURE) & is_present(cell, LIQUID);
    real frozen = choose(freezes, cell->q[LIQUID], 0);
    cell->crystals += choose(freezes, droplet_concentration(cell, air, substep) * air->volume, 0);
    convert(cell, LIQUID, ICE, frozen - melted);
    tally_process(c->rate_ice_melting, k, melted, substep);
    tally_process(c->rate_homogeneous_freezing, k, frozen, substep);

    EACH_SPECIES(s, LIQUID)
        convert(cell, s, VAPOUR, choose(is_present(cell, s), 0, cell->q[s]));
    bound_numbers(cell, air);
    cell->crystals = minimum(cell->crystals, MOST_CRYSTALS * air->volume);
    cell->droplets = choose(is_present(cell, LIQUID), cell->droplets, 0);
}

/* All that happens in a cell in one substep. */
KERNEL void advance_cell(const MicrophysicsColumn *c, const MicrophysicsOptions *p, const Site *site, Cell *cell,
                         const Air *air, Fallout *fallout, Substep substep)
{
    supply_missing_numbers(cell, p);
    bound_numbers(cell, air);
    Surfaces surfaces = transfer_mass(c, p, site->k, cell, air, substep);
    Saturation saturation = condense(c, site, cell, air, substep);

    Rain rain = {ZERO};
    if (any(is_present(cell, RAIN))) {
        rain = rain_of(air, cell->q[RAIN], cell->drops);
        real evaporated = rain_evaporation(cell, air, &rain, saturation, surfaces.graupel_melts, substep.dt);
        evaporate_drops(cell, evaporated);
        tally_process(c->rate_rain_evaporation, site->k, evaporated, substep);
    }

    Slab slab = slab_of(site->mass, air, substep.dt);
    mask settle = site->near_ground & (site->updraught < SETTLING_UPDRAUGHT);
    sediment(cell, fallout, &slab, air, &rain, &surfaces, droplet_concentration(cell, air, substep), settle);
    finish_phases(c, site->k, cell, air, substep);
}

/* Negative condensate takes from the vapour. Returns what then lifts the vapour to zero [kg kg-1]. */
KERNEL real fill_negative_water(Cell *cell)
{
    real least = cell->q[VAPOUR];
    EACH_SPECIES(s, LIQUID)
        least = minimum(least, cell->q[s]);
    if (!any(least < 0))
        return ZERO;
    EACH_SPECIES(s, LIQUID)
        convert(cell, s, VAPOUR, minimum(cell->q[s], 0));
    real filled = maximum(-cell->q[VAPOUR], 0);
    cell->q[VAPOUR] += filled;
    return filled;
}

/* Whether the cell holds condensate, or may form some. */
KERNEL mask is_active(const Cell *cell, const Air *air)
{
    real condensate = cell->q[LIQUID] + cell->q[RAIN] + cell->q[ICE] + cell->q[SNOW] + cell->q[GRAUPEL];
    return (condensate > 0) | (cell->q[VAPOUR] > air->over_ice.value);
}

/* A substep changes these by little beside their size, so they take the sum of all substeps, in one rounding. */
typedef struct {
    real warming, moistening; /* K, kg kg-1 */
} AirChange;

KERNEL AirChange change_so_far(const MicrophysicsColumn *c, int k, Substep substep)
{
    AirChange change = {ZERO, ZERO};
    if (!substep.first) {
        change.warming = c->warming_so_far[k];
        change.moistening = c->moistening_so_far[k];
    }
    return change;
}

KERNEL void store_air(const MicrophysicsColumn *c, int k, AirChange change, Substep substep)
{
    if (!substep.last) {
        c->warming_so_far[k] = change.warming;
        c->moistening_so_far[k] = change.moistening;
        return;
    }
    real temperature = c->temperature[k] + change.warming, vapour = maximum(c->q[k] + change.moistening, 0) + 0;
    c->temperature[k] = temperature;
    c->q[k] = vapour;
    report(c->dtdt_microphysics, k, change.warming * substep.per_second);
    report(c->dqdt_microphysics, k, change.moistening * substep.per_second);
}

KERNEL Cell load_cell(const MicrophysicsColumn *c, int k, AirChange change, Substep substep)
{
    Cell cell = {{c->q[k] + change.moistening, flat_at(c->q_liquid[k], 0), flat_at(c->q_rain[k], 0),
                  flat_at(c->q_ice[k], 0), flat_at(c->q_snow[k], 0), flat_at(c->q_graupel[k], 0)}};
    cell.droplets = substep.with_aerosol ? c->n_liquid[k] : ZERO;
    cell.drops = c->n_rain[k];
    cell.crystals = c->n_ice[k];
    cell.fixed_droplets = c->droplet_number[0];
    cell.first_temperature = c->temperature[k] + change.warming;
    return cell;
}

KERNEL void store_particles(const MicrophysicsColumn *c, int k, const Cell *cell, Substep substep)
{
    if (substep.with_budgets)
        report_tendencies(c, k, cell, substep);
    c->q_liquid[k] = cell->q[LIQUID] + 0;
    c->q_rain[k] = cell->q[RAIN] + 0;
    c->q_ice[k] = cell->q[ICE] + 0;
    c->q_snow[k] = cell->q[SNOW] + 0;
    c->q_graupel[k] = cell->q[GRAUPEL] + 0;
    c->n_rain[k] = cell->drops + 0;
    c->n_ice[k] = cell->crystals + 0;
    if (substep.with_aerosol)
        c->n_liquid[k] = cell->droplets + 0;
}

/* Sums over the column [kg m-2]. */
typedef struct {
    real of[SPECIES]; /* at the end of the step */
    real filled;
} WaterPaths;

KERNEL void sweep_column(const MicrophysicsColumn *c, const MicrophysicsOptions *p, int levels, Substep substep,
                         WaterPaths *paths)
{
    const scalar least_mass = K(1e-12); /* kg m-2; numerical floor */
    real settling_top = c->pressure_hl[levels] - SETTLING_DEPTH;
    Fallout fallout = {{{ZERO}}};
    report_fluxes(c, 0, &fallout, substep);
    for (int k = 0; k < levels; k++) {
        look_ahead(k + 1, levels, c->pressure_hl + 1, c->temperature, c->q, c->q_liquid, c->q_rain, c->q_ice, c->q_snow,
                   c->q_graupel, c->n_rain, c->n_ice, c->w);
        Site site = {k, maximum(layer_mass(c->pressure_hl, k), least_mass), c->w[k]};
        site.near_ground = c->pressure_hl[k + 1] > settling_top;
        AirChange change = change_so_far(c, k, substep);
        Cell cell = load_cell(c, k, change, substep);
        real filled = fill_negative_water(&cell);
        change.moistening += filled;
        paths->filled = fused(filled, site.mass, paths->filled);
        Air air = thermal_state(layer_pressure(c->pressure_hl, k), cell_temperature(&cell), cell.q[VAPOUR]);

        Appearance seen = {ZERO, ZERO, ZERO, ZERO, spread(NO_ECHO)};
        if (any(is_active(&cell, &air) | is_falling(&fallout))) {
            add_transport_properties(&air);
            advance_cell(c, p, &site, &cell, &air, &fallout, substep);
            if (substep.last)
                seen = appearance_of(c, &cell, &air, droplet_concentration(&cell, &air, substep));
        } else {
            cell.droplets = cell.drops = cell.crystals = ZERO;
        }

        change.warming += cell_warming(&cell);
        change.moistening += cell.gain[VAPOUR];
        store_air(c, k, change, substep);
        store_particles(c, k, &cell, substep);
        report_fluxes(c, k + 1, &fallout, substep);
        if (substep.last) {
            report_appearance(c, k, &seen);
            report(c->cloud_fraction, k,
                   choose(cell.q[LIQUID] + cell.q[ICE] + cell.q[SNOW] > p->cloud_threshold, 1, 0));
            EACH_SPECIES(s, VAPOUR)
                paths->of[s] = fused(cell.q[s], site.mass, paths->of[s]);
        }
    }
    report_precipitation(c, &fallout, substep);
}

KERNEL void microphysics_column(const MicrophysicsColumn *c, const MicrophysicsOptions *p, Step step)
{
    /* With a division here, nvcc cannot see that all threads take the same branches. */
    int substeps = (int)(step.dt * (1 / LONGEST_SUBSTEP));
    substeps += (scalar)substeps * LONGEST_SUBSTEP < step.dt;
    const Substep plain = {step.dt, 1 / step.dt, true, true};
    Substep substep = {step.dt / (scalar)substeps, plain.per_second};
    substep.with_aerosol = is_bound(c->aerosol_number);
    substep.with_rates = start_rates(c, step.levels);
    substep.with_budgets = wants_budgets(c);

    WaterPaths paths = {{ZERO}};
    if (substeps == 1 && !substep.with_aerosol && !substep.with_rates && !substep.with_budgets) {
        sweep_column(c, p, step.levels, plain, &paths); /* the compiler makes a lean copy of this usual case */
    } else {
        for (int n = 1; n <= substeps; n++) {
            substep.first = n == 1;
            substep.last = n == substeps;
            sweep_column(c, p, step.levels, substep, &paths);
        }
    }

    real repaid = repay_filling(c->q, c->dqdt_microphysics, paths.filled, paths.of[VAPOUR], step);
    report(c->water_added_microphysics, 0, (paths.filled - repaid) * substep.per_second);
    report(c->precipitable_water, 0, paths.of[VAPOUR] - repaid);
    report(c->liquid_water_path, 0, paths.of[LIQUID]);
    report(c->rain_water_path, 0, paths.of[RAIN]);
    report(c->ice_water_path, 0, paths.of[ICE]);
    report(c->snow_water_path, 0, paths.of[SNOW]);
    report(c->graupel_water_path, 0, paths.of[GRAUPEL]);
}

#endif
