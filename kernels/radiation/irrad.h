/* The stages of infrared radiation, in which clouds scatter and gases do not. */
#ifndef KERNELS_RADIATION_IRRAD_H
#define KERNELS_RADIATION_IRRAD_H

#include "kernels/radiation/above_lid.h"
#include "kernels/radiation/aerosols.h"
#include "kernels/radiation/infrared_solver.h"

/* What the ground emits, and what comes down through a low lid. */
KERNEL void infrared_surface(const IrradColumn *c, const IrradOptions *p, Step step)
{
    const Optics *optics = (const Optics *)step.tables;
    real skin = is_bound(c->skin_temperature) ? c->skin_temperature[0] : c->interface_temperature[step.levels];
    if (is_bound(c->radiation_last_skin_temperature)) {
        c->skin_warming[0] = skin - c->radiation_last_skin_temperature[0];
        c->radiation_last_skin_temperature[0] = skin;
    }
    if (!any(c->radiation_due[0] > 0))
        return;
    for (int i = 0; i < SKIN_SAMPLES; i++)
        planck_flux(optics, i == AT_SKIN ? skin : skin + (i == COOLER_SKIN ? K(-0.5) : K(0.5)),
                    c->surface_planck + i * optics->width);
    if (is_bound(c->air_above))
        infrared_air_above(c, optics);
}

/* The Planck flux at one interface, and the optical depths of the layer below it. */
KERNEL void infrared_optics(const IrradColumn *c, const IrradOptions *p, Step step)
{
    const Optics *optics = (const Optics *)step.tables;
    int k = step.item, at = spectrum_at(step, 1, k);
    if (!any(c->radiation_due[0] > 0))
        return;
    planck_flux(optics, c->interface_temperature[k], c->interface_planck + at);
    if (k == step.levels)
        return;
    if (is_bound(c->layer_planck))
        planck_flux(optics, c->layer_temperature[k], c->layer_planck + at);
    GasLayer layer = gas_layer(c->pressure_hl, c->layer_temperature, c->mole_fractions, k);
    gas_absorption(optics, INFRARED, &layer, c->gas_absorption + at);
    if (is_bound(c->aerosol_mmr) || is_bound(c->aerosol_absorption_optical_depth_lw))
        add_infrared_aerosol(c, step);
    if (is_cloudy(c->cloud_regions, k))
        cloud_optics(INFRARED, c->cloud_water, c->falling_water, step, c->cloud_medium);
}

KERNEL void solve_infrared(const IrradColumn *c, const IrradOptions *p, Step step)
{
    if (!any(c->radiation_due[0] > 0))
        return;
    InfraredChunk chunk = {c->highest_cloud[0], count_rarefied(c->pressure_hl, step.levels)};
    chunk.last_in_detail = last_in_detail(chunk.rarefied, wants_infrared_bands(c), step.levels);
    chunk.clouds = no_cloud_map();
    descend_through_clear_sky(c, step, &chunk);
    infrared_upward_pass(c, step, &chunk);
    descend_through_clouds(c, step, &chunk);
    finish_chunk(&chunk.queue, c->sums, step);
}

/* Stores the new solution. Between solutions, the upward flux follows the skin temperature (Hogan and Bozzo 2015). */
KERNEL void report_infrared(const IrradColumn *c, Step step, int sky, Profile up, Profile down, Profile derivative)
{
    int k = step.item;
    mask due = c->radiation_due[0] > 0;
    real fluxes[FLUX_KINDS] = {spread(K(0)), spread(K(0)), spread(K(0))};
    if (is_bound(c->radiation_last_skin_temperature)) {
        fluxes[UP] = fused(derivative[k], c->skin_warming[0], up[k]);
        fluxes[DOWN] = down[k];
        fluxes[DERIVATIVE] = derivative[k];
    }
    if (any(due) && (sky == WITH_CLOUD || wants_clear_infrared(c))) {
        UNROLL
        for (int kind = 0; kind < FLUX_KINDS; kind++)
            if (kind != DERIVATIVE || wants_derivative(c))
                fluxes[kind] = choose(due, c->sums[sum_at(k, sky, kind)], fluxes[kind]);
    }
    report(up, k, fluxes[UP]);
    report(down, k, fluxes[DOWN]);
    report(derivative, k, fluxes[DERIVATIVE]);
}

KERNEL void infrared_fluxes(const IrradColumn *c, const IrradOptions *p, Step step)
{
    const Optics *optics = (const Optics *)step.tables;
    int k = step.item, interfaces = step.levels + 1;
    report_infrared(c, step, WITH_CLOUD, c->flux_up_lw, c->flux_dn_lw, c->dflux_up_lw_dts);
    report_infrared(c, step, WITHOUT_CLOUD, c->flux_up_lw_clear, c->flux_dn_lw_clear, c->dflux_up_lw_clear_dts);
    report(c->flux_net_lw, k, c->flux_dn_lw[k] - c->flux_up_lw[k]);
    report(c->flux_net_lw_clear, k, c->flux_dn_lw_clear[k] - c->flux_up_lw_clear[k]);
    for (int band = 0; band < optics->output.bands; band++) {
        int row = band * interfaces + k;
        report(c->flux_up_lw_band, row, to_band(optics, optics->output, band, c->flux_up_lw_by_point + k, interfaces));
        report(c->flux_dn_lw_band, row, to_band(optics, optics->output, band, c->flux_dn_lw_by_point + k, interfaces));
    }
}

KERNEL void infrared_heating(const IrradColumn *c, const IrradOptions *p, Step step)
{
    int k = step.item;
    real due = c->radiation_due[0];
    real heating = layer_heating(c->pressure_hl, c->flux_dn_lw, c->flux_up_lw, c->sums, due, WITH_CLOUD, step);
    report(c->heating_rate_lw, k, heating);
    report(c->heating_rate_lw_clear, k,
           layer_heating(c->pressure_hl, c->flux_dn_lw_clear, c->flux_up_lw_clear, c->sums, due, WITHOUT_CLOUD, step));
    if (is_bound(c->radiation_reemission)) {
        real held = choose(due > 0, 0, c->radiation_reemission[k]);
        report(c->radiation_reemission, k, held);
        heating += held;
    }
    report(c->dtdt_irrad, k, heating);
    if (is_bound(c->temperature)) {
        c->temperature[k] += step.dt * heating;
        c->reemitted[k] = reemitted_share(c, step, maximum(p->interval, step.dt));
    }
}

#endif
