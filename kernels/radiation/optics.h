/* A layer's optical properties in each g-point, from the built-in fit or from published tables. */
#ifndef KERNELS_RADIATION_OPTICS_H
#define KERNELS_RADIATION_OPTICS_H

#include "kernels/radiation/fitted_optics.h"
#include "kernels/radiation/tabulated_optics.h"
#include "kernels/radiation/two_stream.h"
#include "kernels/thermodynamics.h"

#define MOLES_PER_PASCAL (1000 / (AIR_MOLAR_MASS * GRAVITY)) /* mol m-2 Pa-1 */

/* [mol m-2] */
KERNEL real air_amount(Input pressure_hl, int k)
{
    return layer_mass(pressure_hl, k) * (1000 / AIR_MOLAR_MASS);
}

KERNEL GasLayer gas_layer(Input pressure_hl, Input temperature, Input mole_fractions, int k)
{
    GasLayer layer;
    layer.pressure = layer_pressure(pressure_hl, k);
    layer.temperature = temperature[k];
    layer.air = air_amount(pressure_hl, k);
    UNROLL
    for (int gas = 0; gas < GASES; gas++)
        layer.mole_fraction[gas] = mole_fractions[k * GASES + gas];
    return layer;
}

/* These three write g-point g to out[g]. */
KERNEL void gas_absorption(const Optics *optics, Spectrum spectrum, const GasLayer *layer, Profile out)
{
    if (optics->tabulated_gases)
        tabulated_absorption(optics, layer, out);
    else
        fitted_absorption(spectrum, layer, out);
}

KERNEL void planck_flux(const Optics *optics, real temperature, Profile out)
{
    if (optics->tabulated_gases)
        tabulated_planck(optics, temperature, out);
    else
        fitted_planck(temperature, out);
}

/* Particles beyond the optics' largest radius count as that large, with their path reduced so as to keep their area. */
KERNEL CloudLayer cloud_layer(const Hydrometeor kinds[PHASES], Input water)
{
    CloudLayer cloud = {{water[LIQUID_PATH], water[ICE_PATH]}, {water[LIQUID_RADIUS], water[ICE_RADIUS]}};
    UNROLL
    for (int phase = 0; phase < PHASES; phase++) {
        scalar largest = kinds[phase].largest_radius;
        if (any(cloud.radius[phase] > largest))
            cloud.path[phase] *= largest / maximum(cloud.radius[phase], largest);
    }
    return cloud;
}

/* The first row for layer or interface k, in a field with `parts` blocks of step.width g-points for each. */
KERNEL int spectrum_at(Step step, int parts, int k)
{
    return k * parts * step.width;
}

KERNEL Medium stored_medium(Input stored, int width)
{
    Medium medium = {stored[ABSORPTION * width], stored[SCATTERING * width], stored[FORWARD * width]};
    return medium;
}

/* The CLOUD_PARTS of the cloud and precipitation in this step's layer, delta-scaled. */
KERNEL void cloud_optics(Spectrum spectrum, Input cloud_water, Input falling_water, Step step, Profile cloud_medium)
{
    const Optics *optics = (const Optics *)step.tables;
    const int k = step.item;
    Profile out = cloud_medium + spectrum_at(step, CLOUD_PARTS(spectrum), k);
    CloudLayer cloud = cloud_layer(optics->hydrometeors, cloud_water + k * WATER_ROWS), falling = cloud;
    if (is_bound(falling_water))
        falling = cloud_layer(optics->hydrometeors + RAIN, falling_water + k * WATER_ROWS);
    bool precipitates = is_bound(falling_water) && any(falling.path[LIQUID] + falling.path[ICE] > 0);
    if (!optics->tabulated_clouds) {
        fitted_cloud(spectrum, &cloud, out);
        if (precipitates) {
            add_fitted_precipitation(spectrum, LIQUID, &falling, out);
            add_fitted_precipitation(spectrum, ICE, &falling, out);
        }
        return;
    }
    tabulated_cloud(optics, CLOUD_PARTS(spectrum), &cloud, &falling, precipitates, out);
    for (int g = 0; spectrum == SOLAR && g < step.width; g += CHUNK) {
        Medium scaled[CHUNK];
        EACH_IN_CHUNK(j)
            scaled[j] = delta_scale(stored_medium(out + g + j, step.width));
        EACH_IN_CHUNK(j) {
            out[SCATTERING * step.width + g + j] = scaled[j].scattering;
            out[FORWARD * step.width + g + j] = scaled[j].forward;
        }
    }
}

KERNEL scalar band_weight(const Optics *optics, BandMap map, int g, int band)
{
    return OPTICS_ARRAY(optics, map.weights)[g * map.bands + band];
}

/* A g-point's mean of a banded input, held within 0 and `most`. The bands are `step` rows apart. */
KERNEL real from_bands(const Optics *optics, BandMap map, int g, Input banded, int step, scalar most)
{
    real mean = spread(K(0));
    for (int band = 0; band < map.bands; band++)
        mean = fused(band_weight(optics, map, g, band), clamp(banded[band * step], 0, most), mean);
    return minimum(mean, most);
}

/* A band's part of the fluxes of all g-points, which are `step` rows apart. */
KERNEL real to_band(const Optics *optics, BandMap map, int band, Input by_point, int step)
{
    real sum = spread(K(0));
    for (int g = 0; g < optics->points; g++)
        sum = fused(band_weight(optics, map, g, band), by_point[g * step], sum);
    return sum;
}

#endif
