/* The stages of solar radiation. */
#ifndef KERNELS_RADIATION_SORAD_H
#define KERNELS_RADIATION_SORAD_H

#include "kernels/radiation/aerosols.h"
#include "kernels/radiation/solar_solver.h"

/* Columns that are not to be solved get a harmless sun. */
KERNEL Sun sun_to_solve_for(const SoradColumn *c)
{
    real mu = choose(c->incoming[0] > 0, minimum(c->cos_solar_zenith_angle[0], 1), 1);
    Sun sun = {mu, 1 / mu};
    return sun;
}

/* Night is skipped only where a whole vector or warp is dark, so the sunlit columns are put before all others. */
KERNEL void solar_likeness(const SoradColumn *c, const SoradOptions *p, Step step)
{
    real cloud = c->likeness_in_cloud[0];
    mask sunlit = (cloud > 0) & (c->cos_solar_zenith_angle[0] >= LOWEST_SUN);
    c->likeness_in_sunlight[0] = choose(sunlit, cloud + (scalar)(1 << CLOUD_BANDS), cloud);
}

/* Where a solution is due. Between solutions the fluxes only follow the sun, until it stands twice as high as they were
 * solved for. */
KERNEL void find_sunlight(const SoradColumn *c, const SoradOptions *p, Step step)
{
    real mu = minimum(c->cos_solar_zenith_angle[0], 1);
    real incoming = choose(mu >= LOWEST_SUN, mu * c->solar_irradiance[0], 0);
    mask due = c->radiation_due[0] > 0;
    c->brightening[0] = spread(K(0));
    if (is_bound(c->radiation_last_sun)) {
        real before = c->flux_dn_sw[0];
        if (is_bound(c->radiation_lid_transmittance))
            before /= maximum(c->radiation_lid_transmittance[0], K(1e-10));
        due = due | (mu > 2 * c->radiation_last_sun[0]) | (before < K(1e-20));
        c->radiation_last_sun[0] = choose(due, mu, c->radiation_last_sun[0]);
        c->brightening[0] = choose(due, 0, incoming / maximum(before, K(1e-20)));
    }
    c->incoming[0] = choose(due, incoming, 0); /* zero where there is nothing to solve */
    if (is_bound(c->air_above) && any(c->incoming[0] > 0))
        solar_air_above(c, (const Optics *)step.tables, sun_to_solve_for(c));
}

/* The optical depths of one layer. */
KERNEL void solar_optics(const SoradColumn *c, const SoradOptions *p, Step step)
{
    const Optics *optics = (const Optics *)step.tables;
    int k = step.item;
    if (!any(c->incoming[0] > 0))
        return;
    GasLayer layer = gas_layer(c->pressure_hl, c->layer_temperature, c->mole_fractions, k);
    gas_absorption(optics, SOLAR, &layer, c->gas_absorption + spectrum_at(step, 1, k));
    c->air_moles[k] = layer.air;
    if (is_bound(c->aerosol_medium))
        add_solar_aerosol(c, step);
    if (is_cloudy(c->cloud_regions, k))
        cloud_optics(SOLAR, c->cloud_water, c->falling_water, step, c->cloud_medium);
}

KERNEL void solve_solar(const SoradColumn *c, const SoradOptions *p, Step step)
{
    if (!any(c->incoming[0] > 0))
        return;
    const Optics *optics = (const Optics *)step.tables;
    SolarChunk chunk = {sun_to_solve_for(c), optics->closure};
    chunk.rarefied = count_rarefied(c->pressure_hl, step.levels);
    chunk.last_in_detail = last_in_detail(chunk.rarefied, wants_solar_bands(c), step.levels);
    chunk.clouds = no_cloud_map();
    Light albedo[CHUNK];
    EACH_IN_CHUNK(j) {
        chunk.rayleigh[j] = OPTICS_ARRAY(optics, optics->rayleigh)[step.item * CHUNK + j];
        albedo[j] = surface_albedo(c, optics, step.item * CHUNK + j);
    }
    solar_upward_pass(c, step, &chunk, albedo);
    solar_downward_pass(c, step, &chunk, albedo);
    finish_chunk(&chunk.queue, c->sums, step);
}

/* Stores the new solution or, between solutions, the old one scaled to the sun. */
KERNEL void report_solar(const SoradColumn *c, Profile flux, int row, real per_incoming)
{
    if (!is_bound(flux))
        return;
    real held = is_bound(c->radiation_last_sun) ? flux[row] * c->brightening[0] : spread(K(0));
    report(flux, row, choose(c->incoming[0] > 0, c->incoming[0] * per_incoming, held));
}

/* Scales the sums over the spectrum to the sun's strength, at one interface. */
KERNEL void solar_fluxes(const SoradColumn *c, const SoradOptions *p, Step step)
{
    const Optics *optics = (const Optics *)step.tables;
    const int k = step.item, interfaces = step.levels + 1;
    const bool solved = any(c->incoming[0] > 0);
    const real dark = spread(K(0));
    const Profile fluxes[SKIES][FLUX_KINDS] = {{c->flux_up_sw, c->flux_dn_sw, c->flux_dn_direct_sw},
                                               {c->flux_up_sw_clear, c->flux_dn_sw_clear, c->flux_dn_direct_sw_clear}};
    real sums[SKIES][FLUX_KINDS];
    UNROLL
    for (int n = 0; n < SKIES * FLUX_KINDS; n++) {
        const int sky = n / FLUX_KINDS, kind = n % FLUX_KINDS;
        sums[sky][kind] = dark;
        if (solved && is_bound(fluxes[sky][kind]))
            sums[sky][kind] = c->sums[sum_at(k, sky, kind)];
    }
    UNROLL
    for (int n = 0; n < SKIES * FLUX_KINDS; n++)
        report_solar(c, fluxes[n / FLUX_KINDS][n % FLUX_KINDS], k, sums[n / FLUX_KINDS][n % FLUX_KINDS]);
    report(c->flux_net_sw, k, c->flux_dn_sw[k] - c->flux_up_sw[k]);
    report(c->flux_net_sw_clear, k, c->flux_dn_sw_clear[k] - c->flux_up_sw_clear[k]);
    if (k == 0)
        report(c->radiation_lid_transmittance, 0,
               choose(c->incoming[0] > 0, sums[WITH_CLOUD][DOWN], c->radiation_lid_transmittance[0]));

    const Profile bands[FLUX_KINDS] = {c->flux_up_sw_band, c->flux_dn_sw_band, c->flux_dn_direct_sw_band};
    const Profile points[FLUX_KINDS] = {c->flux_up_sw_by_point, c->flux_dn_sw_by_point, c->flux_dn_direct_sw_by_point};
    UNROLL
    for (int kind = 0; kind < FLUX_KINDS; kind++)
        for (int band = 0; is_bound(bands[kind]) && band < optics->output.bands; band++)
            report_solar(c, bands[kind], band * interfaces + k,
                         solved ? to_band(optics, optics->output, band, points[kind] + k, interfaces) : dark);

    if (k == step.levels) {
        Profile total = c->surface_by_point, direct = total + step.width;
        report_solar(c, c->surface_par, 0, solved ? to_band(optics, optics->photosynthetic, 1, total, 1) : dark);
        report_solar(c, c->surface_par_direct, 0,
                     solved ? to_band(optics, optics->photosynthetic, 1, direct, 1) : dark);
    }
}

KERNEL void solar_heating(const SoradColumn *c, const SoradOptions *p, Step step)
{
    int k = step.item;
    real heating =
        layer_heating(c->pressure_hl, c->flux_dn_sw, c->flux_up_sw, c->sums, c->incoming[0], WITH_CLOUD, step);
    if (is_bound(c->temperature))
        c->temperature[k] += step.dt * heating;
    report(c->heating_rate_sw, k, heating);
    report(c->dtdt_sorad, k, heating);
    report(c->heating_rate_sw_clear, k,
           layer_heating(c->pressure_hl, c->flux_dn_sw_clear, c->flux_up_sw_clear, c->sums, c->incoming[0],
                         WITHOUT_CLOUD, step));
}

#endif
