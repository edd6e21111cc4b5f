/* Infrared radiation: clouds scatter and gases do not. Layers are added over three regions (Shonk and Hogan 2008). */
#ifndef KERNELS_RADIATION_IRRAD_H
#define KERNELS_RADIATION_IRRAD_H

#include "kernels/radiation/above_lid.h"
#include "kernels/radiation/aerosols.h"
#include "kernels/radiation/infrared_solver.h"

/* Stage 1. */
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

/* Stage 2, for each interface and the layer below it. */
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

/* Stage 3. */
KERNEL void solve_infrared(const IrradColumn *c, const IrradOptions *p, Step step)
{
    if (!any(c->radiation_due[0] > 0))
        return;
    ClearDescent clear = descend_through_clear_sky(c, step);
    infrared_upward_pass(c, step, &clear);
    descend_through_clouds(c, step, &clear);
    absorb_infrared_aloft(c, step);
}

/* Stores the new solution. Between solutions, the upward flux follows the skin temperature (Hogan and Bozzo 2015). */
KERNEL void report_infrared(const IrradColumn *c, Step step, int first_row, Profile up, Profile down,
                            Profile derivative)
{
    int k = step.item;
    mask due = c->radiation_due[0] > 0;
    Fluxes fluxes = no_fluxes();
    if (is_bound(c->radiation_last_skin_temperature)) {
        Fluxes held = {{fused(derivative[k], c->skin_warming[0], up[k]), down[k], derivative[k]}};
        fluxes = held;
    }
    if (any(due) && (first_row == ALL_SKY_SUMS || wants_clear_infrared(c))) {
        UNROLL
        for (int kind = 0; kind < SUM_KINDS; kind++)
            if (kind != DERIVATIVE || wants_derivative(c))
                fluxes.of[kind] =
                    choose(due, spectral_sum(c->sums, SUM_ROWS, step, k, first_row + kind), fluxes.of[kind]);
    }
    report(up, k, fluxes.of[UP]);
    report(down, k, fluxes.of[DOWN]);
    report(derivative, k, fluxes.of[DERIVATIVE]);
}

/* Stage 4. */
KERNEL void infrared_fluxes(const IrradColumn *c, const IrradOptions *p, Step step)
{
    const Optics *optics = (const Optics *)step.tables;
    int k = step.item, interfaces = step.levels + 1;
    report_infrared(c, step, ALL_SKY_SUMS, c->flux_up_lw, c->flux_dn_lw, c->dflux_up_lw_dts);
    report_infrared(c, step, CLEAR_SKY_SUMS, c->flux_up_lw_clear, c->flux_dn_lw_clear, c->dflux_up_lw_clear_dts);
    report(c->flux_net_lw, k, c->flux_dn_lw[k] - c->flux_up_lw[k]);
    report(c->flux_net_lw_clear, k, c->flux_dn_lw_clear[k] - c->flux_up_lw_clear[k]);
    for (int band = 0; band < optics->output.bands; band++) {
        int row = band * interfaces + k;
        report(c->flux_up_lw_band, row, to_band(optics, optics->output, band, c->flux_up_lw_by_point + k, interfaces));
        report(c->flux_dn_lw_band, row, to_band(optics, optics->output, band, c->flux_dn_lw_by_point + k, interfaces));
    }
}

/* Stage 5. */
KERNEL void infrared_heating(const IrradColumn *c, const IrradOptions *p, Step step)
{
    int k = step.item;
    real due = c->radiation_due[0];
    real heating =
        layer_heating(c->pressure_hl, c->flux_dn_lw, c->flux_up_lw, c->absorbed_aloft, due, WITH_CLOUD, step);
    report(c->heating_rate_lw, k, heating);
    report(c->heating_rate_lw_clear, k,
           layer_heating(c->pressure_hl, c->flux_dn_lw_clear, c->flux_up_lw_clear, c->absorbed_aloft, due,
                         WITHOUT_CLOUD, step));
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
