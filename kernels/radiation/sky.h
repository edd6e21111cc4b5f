/* What both spectra need to know of a column, with defaults for what the host leaves out. */
#ifndef KERNELS_RADIATION_SKY_H
#define KERNELS_RADIATION_SKY_H

#include "kernels/radiation/above_lid.h"
#include "kernels/radiation/aerosols.h"
#include "kernels/radiation/clouds.h"

/* Linear in pressure between the layers' middles, and beyond them at the ground. The top takes its layer's value. */
KERNEL real temperature_at_interface(const SkyColumn *c, int k, int levels)
{
    if (is_bound(c->temperature_hl))
        return c->temperature_hl[k];
    if (k == 0 || levels == 1)
        return c->temperature[0];
    int below = k < levels ? k : k - 1;
    real upper = layer_pressure(c->pressure_hl, below - 1), lower = layer_pressure(c->pressure_hl, below);
    real fraction = (c->pressure_hl[k] - upper) / maximum(lower - upper, K(1e-20));
    return clamp(interpolate(c->temperature[below - 1], c->temperature[below], minimum(fraction, 2)), 100, 400);
}

KERNEL real temperature_of_layer(const SkyColumn *c, int k)
{
    if (is_bound(c->temperature))
        return c->temperature[k];
    real top = c->pressure_hl[k], base = c->pressure_hl[k + 1];
    return interpolate(c->temperature_hl[k], c->temperature_hl[k + 1], base / (top + base));
}

/* Moist air counts as dry here, as it does in ecRad. */
KERNEL real mole_fraction(Input by_mass, Input by_volume, int k, int gas)
{
    return maximum(is_bound(by_mass) ? by_mass[k] * (AIR_MOLAR_MASS / gas_molar_mass[gas]) : by_volume[k], 0);
}

KERNEL void describe_gases(const SkyColumn *c, int k)
{
    Profile x = c->mole_fractions + k * GASES;
    x[H2O] = mole_fraction(c->q, c->h2o_vmr, k, H2O);
    x[O3] = is_bound(c->o3_mmr) || is_bound(c->o3_vmr)
                ? mole_fraction(c->o3_mmr, c->o3_vmr, k, O3)
                : default_ozone(c->ozone_profile, layer_pressure(c->pressure_hl, k));
    x[CO2] = mole_fraction(c->co2_mmr, c->co2_vmr, k, CO2);
    x[CH4] = mole_fraction(c->ch4_mmr, c->ch4_vmr, k, CH4);
    x[N2O] = mole_fraction(c->n2o_mmr, c->n2o_vmr, k, N2O);
    x[CFC11] = mole_fraction(c->cfc11_mmr, c->cfc11_vmr, k, CFC11);
    x[CFC12] = mole_fraction(c->cfc12_mmr, c->cfc12_vmr, k, CFC12);
}

/* Given interface temperatures, ecRad's aerosols feel their plain mean. */
KERNEL void describe_aerosol(const SkyColumn *c, const Optics *optics, int k, int levels)
{
    real temperature =
        is_bound(c->temperature) ? c->temperature[k] : K(0.5) * (c->temperature_hl[k] + c->temperature_hl[k + 1]);
    real humidity = c->mole_fractions[k * GASES + H2O] * (gas_molar_mass[H2O] / AIR_MOLAR_MASS);
    real bin =
        humidity_bin(optics, aerosol_relative_humidity(humidity, temperature, layer_pressure(c->pressure_hl, k)));
    c->aerosol_humidity_bin[k] = bin;
    if (is_bound(c->aerosol_optical_depth_550))
        c->layer_depth_550[k] = optical_depth_at_550_nm(c, optics, k, levels, bin);
}

KERNEL real column_depth_550(const SkyColumn *c, int levels)
{
    real depth = spread(K(0));
    for (int k = 0; is_bound(c->aerosol_mmr) && k < levels; k++)
        depth += c->layer_depth_550[k];
    return depth;
}

KERNEL mask is_due(const SkyColumn *c, const SkyOptions *p, Step step)
{
    return (is_bound(c->radiation_age) ? c->radiation_age[0] : p->interval) >= p->interval - K(0.5) * step.dt;
}

/* A vector or warp solves a layer as cloudy if any of its columns is. So columns are grouped by which bands of layers
 * have cloud. Those are read from the top down as a Gray code, in which neighbouring numbers differ in one band.
 * The likeness is from 1 to 2^CLOUD_BANDS, or 0 where no solution is due. */
KERNEL void cloud_likeness(const SkyColumn *c, const SkyOptions *p, Step step)
{
    enum { READ_AT_ONCE = 8 };
    const int band = (step.levels - 1) / CLOUD_BANDS + 1;
    mask due = is_due(c, p, step);
    real code = spread(K(0)), digit = code, cloudy = code;
    for (int first = any(due) ? 0 : step.levels, in_band = 0; first < step.levels; first += READ_AT_ONCE) {
        mask guess[READ_AT_ONCE];
        UNROLL
        for (int i = 0; i < READ_AT_ONCE; i++)
            guess[i] = may_be_cloudy(c, first + i < step.levels ? first + i : first);
        UNROLL
        for (int i = 0; i < READ_AT_ONCE; i++) {
            if (first + i >= step.levels)
                break;
            cloudy = choose(guess[i], 1, cloudy);
            if (++in_band < band && first + i < step.levels - 1)
                continue;
            digit = absolute(digit - cloudy);
            code = 2 * code + digit;
            cloudy = spread(K(0));
            in_band = 0;
        }
    }
    c->likeness_in_cloud[0] = choose(due, 1 + code, 0);
}

KERNEL void describe_ozone(const SkyColumn *c, const SkyOptions *p, Step step)
{
    if (is_bound(c->ozone_profile))
        find_ozone_profile(c->lat[0], c->day_of_year, c->ozone_profile);
}

KERNEL void describe_layer(const SkyColumn *c, const SkyOptions *p, Step step)
{
    int k = step.item;
    real temperature = temperature_of_layer(c, k);
    c->layer_temperature[k] = temperature;
    c->interface_temperature[k] = temperature_at_interface(c, k, step.levels);
    if (k == step.levels - 1)
        c->interface_temperature[k + 1] = temperature_at_interface(c, k + 1, step.levels);
    describe_gases(c, k);
    describe_cloud(c, k, temperature);
    if (is_bound(c->aerosol_mmr))
        describe_aerosol(c, (const Optics *)step.tables, k, step.levels);
}

KERNEL void describe_column(const SkyColumn *c, const SkyOptions *p, Step step)
{
    describe_cover(c, step.levels);
    report(c->cloud_cover_low, 0, partial_cloud_cover(c, step.levels, LOW_CLOUD_TOP, 1));
    report(c->cloud_cover_middle, 0, partial_cloud_cover(c, step.levels, HIGH_CLOUD_BASE, LOW_CLOUD_TOP));
    report(c->cloud_cover_high, 0, partial_cloud_cover(c, step.levels, 0, HIGH_CLOUD_BASE));
    report(c->aerosol_optical_depth_550, 0, column_depth_550(c, step.levels));
    if (is_bound(c->air_above))
        describe_air_above(c);
    mask due = is_due(c, p, step);
    c->radiation_due[0] = choose(due, 1, 0);
    if (is_bound(c->radiation_age))
        c->radiation_age[0] = choose(due, 0, c->radiation_age[0]) + step.dt;
}

#endif
