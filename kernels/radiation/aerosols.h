/* Aerosol optics, from mixing ratios and a table of types (Bozzo et al. 2020), or as the host gives them in bands. */
#ifndef KERNELS_RADIATION_AEROSOLS_H
#define KERNELS_RADIATION_AEROSOLS_H

#include "kernels/radiation/optics.h"

/* Delta scaling with f = g^2 needs g above -1/2 and below 1. */
#define LEAST_ASYMMETRY K(-0.4)
#define MOST_ASYMMETRY K(0.99)

/* Numerical floor on a mixing ratio [kg kg-1], against subnormal numbers. */
#define LEAST_AEROSOL K(1e-18)

/* Tetens's formula over liquid, with ecRad's constants and not those of thermodynamics.h: the optics jump from one
 * humidity bin to the next, so the fluxes match only if the bins do. */
#define TETENS_PRESSURE K(611) /* Pa */
#define TETENS_RATE K(17.269)
#define TETENS_ORIGIN K(273.16) /* K */
#define TETENS_POLE K(35.86)    /* K */
#define TETENS_MASS_RATIO K(0.622)

KERNEL real aerosol_relative_humidity(real humidity, real temperature, real pressure)
{
    real saturated =
        TETENS_PRESSURE * exponential(TETENS_RATE * (temperature - TETENS_ORIGIN) / (temperature - TETENS_POLE));
    return humidity * maximum(pressure / (TETENS_MASS_RATIO * saturated), 1);
}

/* The last bin whose lower edge lies below the relative humidity, or else the first. */
KERNEL real humidity_bin(const Optics *optics, real relative_humidity)
{
    real bin = spread(K(0));
    for (int i = 1; i < optics->humidity_bins; i++)
        bin += choose(relative_humidity > OPTICS_ARRAY(optics, optics->humidity_edges)[i], 1, 0);
    return bin;
}

/* A species' row of the table, and its path [kg m-2], in a layer of this mass. */
KERNEL TableTerm species_term(Species species, Input mixing_ratios, int k, int levels, real bin, real mass)
{
    real amount = mixing_ratios[species.index * levels + k];
    TableTerm term = {(scalar)species.first_row + (species.swells ? bin : spread(K(0))),
                      choose(amount > LEAST_AEROSOL, amount, 0) * mass};
    return term;
}

/* The sum over species of the first `parts` of the MEDIUM_PARTS, before delta scaling. They are laid out as a cloud's.
 */
KERNEL void species_optics(const Optics *optics, Input mixing_ratios, int k, int levels, real bin, real mass, int parts,
                           Profile out)
{
    TableTerm terms[MAX_SPECIES];
    for (int i = 0; i < optics->species_count; i++)
        terms[i] = species_term(optics->species[i], mixing_ratios, k, levels, bin, mass);
    const TableTerm whole = {spread(K(0)), spread(K(1))};
    sum_table_rows(out, OPTICS_ARRAY(optics, optics->aerosol_rows), parts * optics->width, terms, optics->species_count,
                   &whole, 1);
}

/* Layer k's unscaled extinction. Sky's table has one value in a row, that at 550 nm. */
KERNEL real optical_depth_at_550_nm(const SkyColumn *c, const Optics *optics, int k, int levels, real bin)
{
    const scalar *extinction = OPTICS_ARRAY(optics, optics->aerosol_rows);
    real depth = spread(K(0)), mass = layer_mass(c->pressure_hl, k);
    for (int i = 0; i < optics->species_count; i++) {
        TableTerm term = species_term(optics->species[i], c->aerosol_mmr, k, levels, bin, mass);
        if (optics->species[i].swells)
            depth = fused(term.weight, look_up(extinction, term.row), depth);
        else
            depth = fused(term.weight, extinction[optics->species[i].first_row], depth);
    }
    return depth;
}

/* `aerosol` with g-point g's share of the host's bands mixed in. */
KERNEL Medium add_banded_aerosol(const SoradColumn *c, const Optics *optics, Medium aerosol, int g, int k, int levels)
{
    for (int band = 0; band < optics->aerosol.bands; band++) {
        scalar weight = band_weight(optics, optics->aerosol, g, band);
        int at = band * levels + k;
        if (weight == 0)
            continue;
        real omega = clamp(c->aerosol_single_scattering_albedo_sw[at], 0, 1);
        real asymmetry = clamp(c->aerosol_asymmetry_sw[at], LEAST_ASYMMETRY, MOST_ASYMMETRY);
        Medium per_depth = {1 - omega, omega, omega * asymmetry};
        aerosol = mix(aerosol, weight * unless_negligible(c->aerosol_optical_depth_sw[at]), per_depth);
    }
    return aerosol;
}

/* All aerosol is mixed, and then delta-scaled. Its absorption joins the gases'. */
RARE_KERNEL void add_solar_aerosol(const SoradColumn *c, Step step)
{
    const Optics *optics = (const Optics *)step.tables;
    const int k = step.item, levels = step.levels;
    Profile gas = c->gas_absorption + spectrum_at(step, 1, k);
    Profile stored = c->aerosol_medium + spectrum_at(step, MEDIUM_PARTS, k);
    if (is_bound(c->aerosol_mmr))
        species_optics(optics, c->aerosol_mmr, k, levels, c->aerosol_humidity_bin[k], layer_mass(c->pressure_hl, k),
                       MEDIUM_PARTS, stored);
    for (int g = 0; g < optics->points; g++) {
        Medium aerosol = {spread(K(0)), spread(K(0)), spread(K(0))};
        if (is_bound(c->aerosol_mmr))
            aerosol = stored_medium(stored + g, step.width);
        if (is_bound(c->aerosol_optical_depth_sw))
            aerosol = add_banded_aerosol(c, optics, aerosol, g, k, levels);
        aerosol = delta_scale(aerosol);
        gas[g] = maximum(gas[g], 0) + aerosol.absorption;
        stored[SCATTERING * step.width + g] = aerosol.scattering;
        stored[FORWARD * step.width + g] = aerosol.forward;
    }
}

/* Aerosol only absorbs in the infrared. */
RARE_KERNEL void add_infrared_aerosol(const IrradColumn *c, Step step)
{
    const Optics *optics = (const Optics *)step.tables;
    const int k = step.item, levels = step.levels;
    Profile gas = c->gas_absorption + spectrum_at(step, 1, k);
    if (is_bound(c->aerosol_mmr))
        species_optics(optics, c->aerosol_mmr, k, levels, c->aerosol_humidity_bin[k], layer_mass(c->pressure_hl, k), 1,
                       c->aerosol_absorption + spectrum_at(step, 1, k));
    for (int g = 0; g < optics->points; g += CHUNK) {
        real depth[CHUNK];
        EACH_IN_CHUNK(j)
            depth[j] = maximum(gas[g + j], 0);
        if (is_bound(c->aerosol_mmr)) {
            EACH_IN_CHUNK(j)
                depth[j] += (c->aerosol_absorption + spectrum_at(step, 1, k) + g)[j];
        }
        if (is_bound(c->aerosol_absorption_optical_depth_lw)) {
            EACH_IN_CHUNK(j)
                depth[j] += from_bands(optics, optics->aerosol, g + j, c->aerosol_absorption_optical_depth_lw + k,
                                       levels, K(1e4));
        }
        EACH_IN_CHUNK(j)
            gas[g + j] = depth[j];
    }
}

#endif
