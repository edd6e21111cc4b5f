/* Solar radiation: two-stream layers, added over three regions (Shonk and Hogan 2008).
 * The solver works with unit flux at the top; the sun's strength enters at the end. */
#ifndef KERNELS_RADIATION_SORAD_H
#define KERNELS_RADIATION_SORAD_H

#include "kernels/radiation/above_lid.h"
#include "kernels/radiation/adding.h"
#include "kernels/radiation/aerosols.h"
#include "kernels/radiation/heating.h"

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
    c->likeness_in_sunlight[0] = choose(sunlit, cloud + (scalar)(step.levels + 2), cloud);
}

/* Stage 1. Between solutions the fluxes only follow the sun, until it stands twice as high as they were solved for. */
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

/* Stage 2. */
KERNEL void solar_optics(const SoradColumn *c, const SoradOptions *p, Step step)
{
    const Optics *optics = (const Optics *)step.tables;
    int k = step.item;
    if (!any(c->incoming[0] > 0))
        return;
    GasLayer layer = gas_layer(c->pressure_hl, c->layer_temperature, c->mole_fractions, k);
    gas_absorption(optics, SOLAR, &layer, c->gas_absorption + spectrum_at(step, 1, k));
    if (is_bound(c->aerosol_medium))
        add_solar_aerosol(c, step);
    if (is_cloudy(c->cloud_regions, k))
        cloud_optics(SOLAR, c->cloud_water, c->falling_water, step, c->cloud_medium);
}

/* What is the same in every layer, for one chunk. */
typedef struct {
    Sun sun;
    scalar closure, rayleigh[CHUNK];
} SolarChunk;

/* Gases, Rayleigh scattering and aerosol. */
KERNEL void solar_air(const SoradColumn *c, Step step, const SolarChunk *chunk, int k, Medium air[CHUNK])
{
    Input gas = c->gas_absorption + chunk_at(step, 1, k);
    real amount = air_amount(c->pressure_hl, k);
    EACH_IN_CHUNK(j) {
        Medium clean = {maximum(gas[j], LEAST_ABSORPTION), amount * chunk->rayleigh[j], spread(K(0))};
        air[j] = clean;
    }
    if (!is_bound(c->aerosol_medium))
        return;
    EACH_IN_CHUNK(j) {
        Medium aerosol = stored_medium(c->aerosol_medium + chunk_at(step, MEDIUM_PARTS, k) + j, step.width);
        air[j].scattering += aerosol.scattering;
        air[j].forward = aerosol.forward;
    }
}

/* The two-stream solutions for one region of layer k. */
KERNEL void solve_solar_region(const SoradColumn *c, Step step, const SolarChunk *chunk, int region, int k,
                               SolarLayer layers[CHUNK])
{
    Medium media[CHUNK];
    SolarDecays decays[CHUNK];
    solar_air(c, step, chunk, k, media);
    if (region != CLEAR) {
        Input cloud = c->cloud_medium + chunk_at(step, MEDIUM_PARTS, k);
        real scale = regions_of(c->cloud_regions, k).scale[region];
        EACH_IN_CHUNK(j)
            media[j] = mix(media[j], scale, stored_medium(cloud + j, step.width));
    }
    EACH_IN_CHUNK(j)
        decays[j] = solar_decays(media[j], chunk->sun, chunk->closure);
    EACH_IN_CHUNK(j)
        layers[j] = physically_bounded(solar_layer(media[j], chunk->sun, decays[j]));
}

KERNEL void look_ahead_in_sunlight(const SoradColumn *c, Step step, CloudScan cloud, int k, const int direction)
{
    const int ahead = k + LAYERS_AHEAD * direction;
    look_ahead_in_chunk(c->gas_absorption, step, 1, ahead);
    look_ahead(ahead, step.levels, c->pressure_hl + (direction == DOWNWARD));
    if (is_bound(c->aerosol_medium))
        for (int part = SCATTERING; part <= FORWARD; part++)
            look_ahead_at_rows(c->aerosol_medium + chunk_at(step, MEDIUM_PARTS, ahead) + part * step.width, CHUNK);
    if (cloud.next)
        look_ahead_at_cloud(c->cloud_regions, c->cloud_overlap, c->cloud_medium, step, MEDIUM_PARTS, k + direction);
}

/* For one g-point, on each path: albedos in the upward pass, fluxes in the downward one. */
typedef struct {
    real diffuse[PATHS], beam[PATHS];
} Light;

/* The rows of below_layer. */
enum { DIFFUSE_ALBEDO, BEAM_ALBEDO };

/* Through a layer over these albedos. The source is for each unit of direct flux. */
KERNEL Passage solar_passage(const SolarLayer *layer, real diffuse_albedo, real beam_albedo)
{
    real multiple = multiple_reflections(layer->reflectance, diffuse_albedo);
    real scattered = fused(layer->reflectance, beam_albedo * layer->beam.left, layer->beam_scattered_down);
    Passage passage = {layer->transmittance * multiple, scattered * multiple};
    return passage;
}

KERNEL Profile beam_transmittance(const SoradColumn *c, Step step, int region, int k, int j)
{
    return solver_rows(c->beam_passing, step, REGIONS, 1, region, k, j);
}

KERNEL bool wants_clear_solar(const SoradColumn *c)
{
    return is_bound(c->flux_up_sw_clear) || is_bound(c->flux_dn_sw_clear) || is_bound(c->flux_dn_direct_sw_clear);
}

/* The adding method: puts layer k on top of a path's albedos, and stores the old ones for the downward pass. */
KERNEL void add_solar_layer(const SoradColumn *c, Step step, const SolarLayer layers[CHUNK], int path, int k,
                            Light albedo[CHUNK])
{
    EACH_IN_CHUNK(j) {
        const SolarLayer *layer = &layers[j];
        real diffuse = albedo[j].diffuse[path], beam = albedo[j].beam[path];
        Passage passage = solar_passage(layer, diffuse, beam);
        Profile below = below_layer(c->lower_boundaries, step, path, k, j);
        below[DIFFUSE_ALBEDO] = diffuse;
        below[BEAM_ALBEDO] = beam;
        keep_passage(c->passages, step, path, k, j, passage);
        if (STORING_PAYS && path != CLEAR_SKY)
            beam_transmittance(c, step, path, k, j)[0] = layer->beam.left;
        real returned = fused(layer->beam_scattered_down, diffuse, beam * layer->beam.left);
        albedo[j].diffuse[path] = fused(passage.transmission, layer->transmittance * diffuse, layer->reflectance);
        albedo[j].beam[path] = fused(passage.transmission, returned, layer->beam_reflectance);
    }
}

KERNEL Light surface_albedo(const SoradColumn *c, const Optics *optics, int g)
{
    real diffuse = from_bands(optics, optics->surface, g, c->sw_albedo, 1, 1);
    real beam = is_bound(c->sw_albedo_direct) ? from_bands(optics, optics->surface_direct, g, c->sw_albedo_direct, 1, 1)
                                              : diffuse;
    Light albedo = {{diffuse, diffuse, diffuse, diffuse}, {beam, beam, beam, beam}};
    return albedo;
}

/* From the ground up: the albedo of everything below each interface. It ends with that of the whole column. */
KERNEL void solar_upward_pass(const SoradColumn *c, Step step, const SolarChunk *chunk, Light albedo[CHUNK])
{
    CloudScan cloud = start_scan(c->cloud_regions, step.levels, step.levels - 1, UPWARD);
    for (int k = step.levels - 1; k >= 0; k--) {
        cloud = scan_on(cloud, c->cloud_regions, step.levels, k, UPWARD);
        look_ahead_in_sunlight(c, step, cloud, k, UPWARD);
        SolarLayer layers[CHUNK];
        solve_solar_region(c, step, chunk, CLEAR, k, layers);
        add_solar_layer(c, step, layers, CLEAR, k, albedo);
        if (wants_clear_solar(c))
            add_solar_layer(c, step, layers, CLEAR_SKY, k, albedo);
        if (cloud.here) {
            EACH_CLOUDY_REGION(i) {
                solve_solar_region(c, step, chunk, i, k, layers);
                add_solar_layer(c, step, layers, i, k, albedo);
            }
            Overlap overlap = overlap_at(c->cloud_overlap, c->cloud_regions, k);
            EACH_IN_CHUNK(j) {
                average_over_regions(&overlap, albedo[j].diffuse);
                average_over_regions(&overlap, albedo[j].beam);
            }
        } else if (cloud.next) {
            EACH_IN_CHUNK(j) {
                average_over_clear_layer(albedo[j].diffuse);
                average_over_clear_layer(albedo[j].beam);
            }
        }
    }
}

/* Takes a path's light through layer k, and returns the fluxes at its base. `layer` is unused if STORING_PAYS. */
KERNEL Fluxes through_solar_layer(const SoradColumn *c, Step step, const SolarLayer *layer, int path, int k, int j,
                                  Light *light)
{
    Input below = below_layer(c->lower_boundaries, step, path, k, j);
    Passage passage = STORING_PAYS ? kept_passage(c->passages, step, path, k, j)
                                   : solar_passage(layer, below[DIFFUSE_ALBEDO], below[BEAM_ALBEDO]);
    real beam = light->beam[path];
    real diffuse = fused(passage.transmission, light->diffuse[path], passage.source * beam);
    if (STORING_PAYS)
        beam *= beam_transmittance(c, step, region_of(path), k, j)[0];
    else
        beam *= layer->beam.left;
    light->diffuse[path] = unless_negligible(diffuse);
    light->beam[path] = unless_negligible(beam);
    Fluxes fluxes = {{fused(below[DIFFUSE_ALBEDO], diffuse, below[BEAM_ALBEDO] * beam), diffuse + beam, beam}};
    return fluxes;
}

/* The all-sky fluxes. */
KERNEL void record_solar(const SoradColumn *c, Step step, int interface, const Fluxes all[CHUNK])
{
    add_chunk(c->sums, SUM_ROWS, step, interface, ALL_SKY_SUMS, fluxes_of_chunk(all).of, SUM_KINDS);
    if (!is_bound(c->flux_up_sw_by_point) && !is_bound(c->flux_dn_sw_by_point) &&
        !is_bound(c->flux_dn_direct_sw_by_point))
        return;
    EACH_IN_CHUNK(j) {
        int row = (step.item * CHUNK + j) * (step.levels + 1) + interface;
        report(c->flux_up_sw_by_point, row, all[j].of[UP]);
        report(c->flux_dn_sw_by_point, row, all[j].of[DOWN]);
        report(c->flux_dn_direct_sw_by_point, row, all[j].of[DIRECT]);
    }
}

/* The light of g-point g that comes down through the lid, over a column of these albedos. */
KERNEL Light light_at_lid(const SoradColumn *c, const Optics *optics, int g, const Light *albedo)
{
    real sun = spread(OPTICS_ARRAY(optics, optics->sunlight)[g]), dark = spread(K(0));
    Light light = {{dark, dark, dark, dark}, {sun, dark, dark, sun}};
    if (!is_bound(c->lid_optics))
        return light;
    Input lid = c->lid_optics + g;
    real beam = lid[LID_BEAM * optics->width], reflectance = lid[LID_REFLECTANCE * optics->width];
    UNROLL
    for (int sky = 0; sky < SKIES; sky++) {
        int path = path_of(sky);
        real scattered = fused(reflectance, albedo->beam[path] * beam, lid[LID_SCATTERED_DOWN * optics->width]);
        light.beam[path] = sun * beam;
        light.diffuse[path] = sun * scattered * multiple_reflections(reflectance, albedo->diffuse[path]);
    }
    return light;
}

KERNEL Fluxes solar_fluxes_at_lid(const Light *light, const Light *albedo, int path)
{
    real diffuse = light->diffuse[path], beam = light->beam[path];
    Fluxes fluxes = {{fused(albedo->diffuse[path], diffuse, albedo->beam[path] * beam), diffuse + beam, beam}};
    return fluxes;
}

/* Rarefied layers hardly scatter. They absorb from the beam, and from diffuse light at a mean secant of 2. */
RARE_KERNEL void absorb_sunlight_aloft(const SoradColumn *c, Step step, SolarChunk chunk)
{
    const Optics *optics = (const Optics *)step.tables;
    const int count = count_rarefied(c->pressure_hl, step.levels), first = step.item * CHUNK;
    for (int sky = 0; count && sky < (wants_clear_solar(c) ? SKIES : 1); sky++) {
        real beam[CHUNK];
        EACH_IN_CHUNK(j)
            beam[j] = OPTICS_ARRAY(optics, optics->sunlight)[first + j] *
                      (is_bound(c->lid_optics) ? c->lid_optics[LID_BEAM * optics->width + first + j] : spread(K(1)));
        for (int k = 0; k < count; k++) {
            real absorbed = spread(K(0));
            Medium air[CHUNK];
            solar_air(c, step, &chunk, k, air);
            EACH_IN_CHUNK(j) {
                real depth = maximum(c->gas_absorption[chunk_at(step, 1, k) + j], 0);
                absorbed = fused(beam[j], decay(depth * chunk.sun.inverse_mu).lost, absorbed);
                beam[j] = unless_negligible(beam[j] * decay(slant_depth(air[j], chunk.sun)).left);
                real up = beam[j] * below_layer(c->lower_boundaries, step, path_of(sky), k, j)[BEAM_ALBEDO];
                absorbed = fused(up, decay(2 * depth).lost, absorbed);
            }
            add_chunk(c->absorbed_aloft, SKIES, step, k, sky, &absorbed, 1);
        }
    }
}

/* From the top down: the fluxes. */
KERNEL void solar_downward_pass(const SoradColumn *c, Step step, const SolarChunk *chunk, const Light albedo[CHUNK])
{
    const Optics *optics = (const Optics *)step.tables;
    Light light[CHUNK];
    Fluxes all[CHUNK], clear[CHUNK];
    EACH_IN_CHUNK(j) {
        light[j] = light_at_lid(c, optics, step.item * CHUNK + j, &albedo[j]);
        all[j] = solar_fluxes_at_lid(&light[j], &albedo[j], CLEAR);
        clear[j] = solar_fluxes_at_lid(&light[j], &albedo[j], CLEAR_SKY);
    }
    record_solar(c, step, 0, all);
    add_chunk(c->sums, SUM_ROWS, step, 0, CLEAR_SKY_SUMS, fluxes_of_chunk(clear).of, SUM_KINDS);

    CloudScan cloud = start_scan(c->cloud_regions, step.levels, 0, DOWNWARD);
    for (int k = 0; k < step.levels; k++) {
        cloud = scan_on(cloud, c->cloud_regions, step.levels, k, DOWNWARD);
        look_ahead_in_sunlight(c, step, cloud, k, DOWNWARD);
        look_ahead_below(c->lower_boundaries, step, CLEAR, k + 1);
        if (wants_clear_solar(c))
            look_ahead_below(c->lower_boundaries, step, CLEAR_SKY, k + 1);
        if (cloud.next) {
            EACH_CLOUDY_REGION(i)
                look_ahead_below(c->lower_boundaries, step, i, k + 1);
        }
        if (cloud.here) {
            Overlap overlap = overlap_at(c->cloud_overlap, c->cloud_regions, k);
            EACH_IN_CHUNK(j) {
                share_among_regions(&overlap, light[j].diffuse);
                share_among_regions(&overlap, light[j].beam);
            }
        } else if (cloud.last) {
            EACH_IN_CHUNK(j) {
                merge_regions(light[j].diffuse);
                merge_regions(light[j].beam);
            }
        }
        SolarLayer layers[CHUNK];
        if (!STORING_PAYS)
            solve_solar_region(c, step, chunk, CLEAR, k, layers);
        EACH_IN_CHUNK(j)
            all[j] = through_solar_layer(c, step, &layers[j], CLEAR, k, j, &light[j]);
        if (wants_clear_solar(c)) {
            EACH_IN_CHUNK(j)
                clear[j] = through_solar_layer(c, step, &layers[j], CLEAR_SKY, k, j, &light[j]);
            add_chunk(c->sums, SUM_ROWS, step, k + 1, CLEAR_SKY_SUMS, fluxes_of_chunk(clear).of, SUM_KINDS);
        }
        if (cloud.here) {
            EACH_CLOUDY_REGION(i) {
                if (!STORING_PAYS)
                    solve_solar_region(c, step, chunk, i, k, layers);
                EACH_IN_CHUNK(j)
                    all[j] = add_fluxes(all[j], through_solar_layer(c, step, &layers[j], i, k, j, &light[j]));
            }
        }
        record_solar(c, step, k + 1, all);
    }
    EACH_IN_CHUNK(j) {
        c->surface_by_point[step.item * CHUNK + j] = all[j].of[DOWN];
        c->surface_by_point[optics->points + step.item * CHUNK + j] = all[j].of[DIRECT];
    }
}

/* Stage 3. */
KERNEL void solve_solar(const SoradColumn *c, const SoradOptions *p, Step step)
{
    if (!any(c->incoming[0] > 0))
        return;
    const Optics *optics = (const Optics *)step.tables;
    SolarChunk chunk = {sun_to_solve_for(c), optics->closure};
    Light albedo[CHUNK];
    EACH_IN_CHUNK(j) {
        chunk.rayleigh[j] = OPTICS_ARRAY(optics, optics->rayleigh)[step.item * CHUNK + j];
        albedo[j] = surface_albedo(c, optics, step.item * CHUNK + j);
    }
    solar_upward_pass(c, step, &chunk, albedo);
    solar_downward_pass(c, step, &chunk, albedo);
    absorb_sunlight_aloft(c, step, chunk);
}

/* Stores the new solution or, between solutions, the old one scaled to the sun. */
KERNEL void report_solar(const SoradColumn *c, Profile flux, int row, real per_incoming)
{
    if (!is_bound(flux))
        return;
    real held = is_bound(c->radiation_last_sun) ? flux[row] * c->brightening[0] : spread(K(0));
    report(flux, row, choose(c->incoming[0] > 0, c->incoming[0] * per_incoming, held));
}

/* Stage 4. */
KERNEL void solar_fluxes(const SoradColumn *c, const SoradOptions *p, Step step)
{
    const Optics *optics = (const Optics *)step.tables;
    const int k = step.item, interfaces = step.levels + 1;
    const bool solved = any(c->incoming[0] > 0);
    const real dark = spread(K(0));
    const Profile fluxes[SUM_ROWS] = {c->flux_up_sw,       c->flux_dn_sw,       c->flux_dn_direct_sw,
                                      c->flux_up_sw_clear, c->flux_dn_sw_clear, c->flux_dn_direct_sw_clear};
    real sums[SUM_ROWS];
    UNROLL
    for (int row = 0; row < SUM_ROWS; row++)
        sums[row] = solved && is_bound(fluxes[row]) ? spectral_sum(c->sums, SUM_ROWS, step, k, row) : dark;
    UNROLL
    for (int row = 0; row < SUM_ROWS; row++)
        report_solar(c, fluxes[row], k, sums[row]);
    report(c->flux_net_sw, k, c->flux_dn_sw[k] - c->flux_up_sw[k]);
    report(c->flux_net_sw_clear, k, c->flux_dn_sw_clear[k] - c->flux_up_sw_clear[k]);
    if (k == 0)
        report(c->radiation_lid_transmittance, 0,
               choose(c->incoming[0] > 0, sums[DOWN], c->radiation_lid_transmittance[0]));

    const Profile bands[SUM_KINDS] = {c->flux_up_sw_band, c->flux_dn_sw_band, c->flux_dn_direct_sw_band};
    const Profile points[SUM_KINDS] = {c->flux_up_sw_by_point, c->flux_dn_sw_by_point, c->flux_dn_direct_sw_by_point};
    UNROLL
    for (int kind = 0; kind < SUM_KINDS; kind++)
        for (int band = 0; is_bound(bands[kind]) && band < optics->output.bands; band++)
            report_solar(c, bands[kind], band * interfaces + k,
                         solved ? to_band(optics, optics->output, band, points[kind] + k, interfaces) : dark);

    if (k == step.levels) {
        Profile total = c->surface_by_point, direct = total + optics->points;
        report_solar(c, c->surface_par, 0, solved ? to_band(optics, optics->photosynthetic, 1, total, 1) : dark);
        report_solar(c, c->surface_par_direct, 0,
                     solved ? to_band(optics, optics->photosynthetic, 1, direct, 1) : dark);
    }
}

/* Stage 5. */
KERNEL void solar_heating(const SoradColumn *c, const SoradOptions *p, Step step)
{
    int k = step.item;
    real heating = layer_heating(c->pressure_hl, c->flux_dn_sw, c->flux_up_sw, c->absorbed_aloft, c->incoming[0],
                                 WITH_CLOUD, step);
    if (is_bound(c->temperature))
        c->temperature[k] += step.dt * heating;
    report(c->heating_rate_sw, k, heating);
    report(c->dtdt_sorad, k, heating);
    report(c->heating_rate_sw_clear, k,
           layer_heating(c->pressure_hl, c->flux_dn_sw_clear, c->flux_up_sw_clear, c->absorbed_aloft, c->incoming[0],
                         WITHOUT_CLOUD, step));
}

#endif
