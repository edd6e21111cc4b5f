/* The infrared fluxes of one chunk of g-points. Clear air does not scatter, so the downward flux is known first, in the
 * whole clear sky and above the highest cloud. Only from that cloud down are layers added, over three regions. */
#ifndef KERNELS_RADIATION_INFRARED_SOLVER_H
#define KERNELS_RADIATION_INFRARED_SOLVER_H

#include "kernels/radiation/adding.h"
#include "kernels/radiation/heating.h"

/* The blocks of surface_planck: at the skin temperature, and half a kelvin to either side, for the derivative. */
enum { AT_SKIN, COOLER_SKIN, WARMER_SKIN, SKIN_SAMPLES };

/* The rows of below_layer. */
enum { ALBEDO_BELOW, EMISSION_BELOW };

KERNEL bool wants_clear_infrared(const IrradColumn *c)
{
    return is_bound(c->flux_up_lw_clear) || is_bound(c->flux_dn_lw_clear) || is_bound(c->dflux_up_lw_clear_dts);
}

KERNEL bool wants_derivative(const IrradColumn *c)
{
    return is_bound(c->dflux_up_lw_dts) || is_bound(c->dflux_up_lw_clear_dts);
}

/* Given only interface temperatures, the Planck flux is linear across the layer. Otherwise it bends to meet the
 * layer's own value, without which radiation would not see, or damp, a zigzag in temperature. */
KERNEL void planck_in_layer(const IrradColumn *c, Step step, int k, Planck planck[CHUNK])
{
    const int at = chunk_at(step, 1, k);
    EACH_IN_CHUNK(j) {
        planck[j].top = c->interface_planck[at + j];
        planck[j].base = c->interface_planck[at + step.width + j];
        planck[j].twice_middle =
            is_bound(c->layer_planck) ? 2 * c->layer_planck[at + j] : planck[j].top + planck[j].base;
    }
}

/* The two-stream solutions for one region of layer k. Each step is taken for the whole chunk before the next, so that
 * the processor always has independent work. */
KERNEL void solve_infrared_region(const IrradColumn *c, Step step, int region, int k, InfraredLayer layers[CHUNK])
{
    real gas[CHUNK];
    Planck planck[CHUNK];
    EACH_IN_CHUNK(j)
        gas[j] = maximum(c->gas_absorption[chunk_at(step, 1, k) + j], LEAST_ABSORPTION);
    planck_in_layer(c, step, k, planck);
    if (region == CLEAR) {
        EACH_IN_CHUNK(j)
            layers[j] = absorbing_layer(gas[j], planck[j]);
        return;
    }
    Input cloud = c->cloud_medium + chunk_at(step, INFRARED_PARTS, k);
    real scale = regions_of(c->cloud_regions, k).scale[region];
    Streams streams[CHUNK];
    Decay diffuse[CHUNK];
    EACH_IN_CHUNK(j)
        streams[j] = infrared_streams(fused(scale, cloud[ABSORPTION * step.width + j], gas[j]),
                                      scale * cloud[BACKWARD * step.width + j]);
    EACH_IN_CHUNK(j)
        diffuse[j] = decay(streams[j].k);
    EACH_IN_CHUNK(j)
        layers[j] = scattering_layer(streams[j], diffuse[j], planck[j]);
}

/* The clear region's solutions for layer k, after the first pass has found them. */
KERNEL void recall_clear_air(const IrradColumn *c, Step step, int k, InfraredLayer layers[CHUNK])
{
    if (STORING_PAYS) {
        EACH_IN_CHUNK(j) {
            Passage passage = kept_passage(c->passages, step, CLEAR, k, j);
            layers[j].transmittance = passage.transmission;
            layers[j].emitted_down = passage.source;
            layers[j].emitted_up = solver_rows(c->emitted_upward, step, 1, 1, CLEAR, k, j)[0];
        }
    } else {
        solve_infrared_region(c, step, CLEAR, k, layers);
    }
}

KERNEL void look_ahead_in_air(const IrradColumn *c, Step step, int k, const int direction)
{
    const int ahead = k + 2 * LAYERS_AHEAD * direction;
    look_ahead_in_chunk(c->gas_absorption, step, 1, ahead);
    look_ahead_in_chunk(c->interface_planck, step, 1, ahead + (direction == DOWNWARD));
    if (is_bound(c->layer_planck))
        look_ahead_in_chunk(c->layer_planck, step, 1, ahead);
}

/* One kind of flux at an interface, for one of the SKIES. */
KERNEL void record_infrared(const IrradColumn *c, Step step, const int sky, const int kind, int interface,
                            const real flux[CHUNK])
{
    if (sky == WITHOUT_CLOUD && !wants_clear_infrared(c))
        return;
    real sum = sum_over_chunk(flux);
    add_chunk(c->sums, SUM_ROWS, step, interface, sky * SUM_KINDS + kind, &sum, 1);
    Profile by_point = kind == UP ? c->flux_up_lw_by_point : c->flux_dn_lw_by_point;
    if (sky == WITH_CLOUD && kind != DERIVATIVE && is_bound(by_point)) {
        EACH_IN_CHUNK(j)
            report(by_point, (step.item * CHUNK + j) * (step.levels + 1) + interface, flux[j]);
    }
}

/* None comes from space. */
KERNEL real infrared_through_lid(const IrradColumn *c, int g)
{
    return is_bound(c->lid_optics) ? c->lid_optics[g] : spread(K(0));
}

/* Downward fluxes in clear air [W m-2]. The ground stands for the cloud of a column that has none. */
typedef struct {
    int first_cloudy; /* the highest layer that is_cloudy, which may be for a neighbour's cloud */
    real on_first_cloudy[CHUNK];
    real on_cloud[CHUNK]; /* on the column's own highest cloud */
    real on_ground[CHUNK];
} ClearDescent;

/* The first pass. */
KERNEL ClearDescent descend_through_clear_sky(const IrradColumn *c, Step step)
{
    const real highest_cloud = c->highest_cloud[0];
    real down[CHUNK];
    ClearDescent clear;
    clear.first_cloudy = 0;
    bool above_cloud = true;
    EACH_IN_CHUNK(j)
        down[j] = clear.on_cloud[j] = clear.on_first_cloudy[j] = infrared_through_lid(c, step.item * CHUNK + j);
    for (int k = 0;; k++) {
        record_infrared(c, step, WITHOUT_CLOUD, DOWN, k, down);
        mask on_cloud = highest_cloud == (scalar)k;
        if (above_cloud)
            record_infrared(c, step, WITH_CLOUD, DOWN, k, down);
        if (any(on_cloud)) {
            clear.first_cloudy = above_cloud ? k : clear.first_cloudy;
            EACH_IN_CHUNK(j) {
                clear.on_first_cloudy[j] = above_cloud ? down[j] : clear.on_first_cloudy[j];
                clear.on_cloud[j] = choose(on_cloud, down[j], clear.on_cloud[j]);
            }
            above_cloud = false;
        }
        if (k == step.levels)
            break;
        look_ahead_in_air(c, step, k, DOWNWARD);
        InfraredLayer layers[CHUNK];
        solve_infrared_region(c, step, CLEAR, k, layers);
        EACH_IN_CHUNK(j) {
            Passage passage = {layers[j].transmittance, layers[j].emitted_down};
            down[j] = fused(passage.transmission, down[j], passage.source);
            keep_passage(c->passages, step, CLEAR, k, j, passage);
            if (STORING_PAYS)
                solver_rows(c->emitted_upward, step, 1, 1, CLEAR, k, j)[0] = layers[j].emitted_up;
        }
    }
    EACH_IN_CHUNK(j)
        clear.on_ground[j] = down[j];
    return clear;
}

/* For one g-point, on each path, everything below an interface: its albedo, the upward flux [W m-2] that it emits
 * for each unit of the path's area, and that flux's derivative with skin temperature. */
typedef struct {
    real albedo[PATHS], emission[PATHS], derivative[PATHS];
} LowerBoundary;

KERNEL LowerBoundary emitting_surface(const IrradColumn *c, const Optics *optics, int g)
{
    real emissivity = from_bands(optics, optics->surface, g, c->lw_emissivity, 1, 1);
    Profile planck = c->surface_planck + g;
    real albedo = 1 - emissivity, emission = emissivity * planck[AT_SKIN * optics->width];
    real slope = emissivity * (planck[WARMER_SKIN * optics->width] - planck[COOLER_SKIN * optics->width]);
    LowerBoundary ground = {
        {albedo, albedo, albedo, albedo}, {emission, emission, emission, emission}, {slope, slope, slope, slope}};
    return ground;
}

/* Where the downward flux is known, its reflection counts as emission. From there up, the albedo is zero, and the
 * emission is the upward flux. */
KERNEL void reflect_known_flux(mask known, const real down[CHUNK], int path, LowerBoundary below[CHUNK])
{
    EACH_IN_CHUNK(j) {
        real albedo = below[j].albedo[path], emission = below[j].emission[path];
        below[j].emission[path] = choose(known, fused(albedo, down[j], emission), emission);
        below[j].albedo[path] = choose(known, 0, albedo);
    }
}

/* At and above the interface where reflect_known_flux has acted on the sky's path. */
KERNEL void record_upward_flux(const IrradColumn *c, Step step, const int sky, int interface,
                               const LowerBoundary below[CHUNK])
{
    real up[CHUNK];
    EACH_IN_CHUNK(j)
        up[j] = below[j].emission[path_of(sky)];
    record_infrared(c, step, sky, UP, interface, up);
}

/* The derivative leaves out what a cloud reflects down and the surface then reflects up again. */
KERNEL void record_derivative(const IrradColumn *c, Step step, int interface, const LowerBoundary below[CHUNK],
                              const real area[REGIONS], const int regions)
{
    real all[CHUNK], clear[CHUNK];
    EACH_IN_CHUNK(j) {
        all[j] = area[CLEAR] * below[j].derivative[CLEAR];
        UNROLL
        for (int i = THIN; i < regions; i++)
            all[j] = fused(area[i], below[j].derivative[i], all[j]);
        clear[j] = below[j].derivative[CLEAR_SKY];
    }
    record_infrared(c, step, WITH_CLOUD, DERIVATIVE, interface, all);
    record_infrared(c, step, WITHOUT_CLOUD, DERIVATIVE, interface, clear);
}

KERNEL void keep_boundary(const IrradColumn *c, Step step, int path, int k, const LowerBoundary below[CHUNK])
{
    EACH_IN_CHUNK(j) {
        Profile stored = below_layer(c->lower_boundaries, step, path, k, j);
        stored[ALBEDO_BELOW] = below[j].albedo[path];
        stored[EMISSION_BELOW] = below[j].emission[path];
    }
}

/* Through a layer over this albedo and emission. Clear air reflects nothing. */
KERNEL Passage infrared_passage(const InfraredLayer *layer, int region, real albedo, real emission)
{
    Passage passage = {layer->transmittance, layer->emitted_down};
    if (region != CLEAR) {
        real multiple = multiple_reflections(layer->reflectance, albedo);
        passage.transmission *= multiple;
        passage.source = fused(layer->reflectance, emission, layer->emitted_down) * multiple;
    }
    return passage;
}

/* The adding method: puts layer k on top of what is below in a region, and stores that for the last pass. */
KERNEL void add_infrared_layer(const IrradColumn *c, Step step, const InfraredLayer layers[CHUNK], int region, int k,
                               LowerBoundary below[CHUNK])
{
    real transmission[CHUNK];
    keep_boundary(c, step, region, k, below);
    EACH_IN_CHUNK(j) {
        const InfraredLayer *layer = &layers[j];
        real albedo = below[j].albedo[region], emission = below[j].emission[region];
        Passage passage = infrared_passage(layer, region, albedo, emission);
        if (region != CLEAR)
            keep_passage(c->passages, step, region, k, j, passage);
        transmission[j] = passage.transmission;
        real returned = transmission[j] * (layer->transmittance * albedo);
        below[j].albedo[region] = unless_negligible(region == CLEAR ? returned : returned + layer->reflectance);
        below[j].emission[region] =
            fused(transmission[j], fused(albedo, layer->emitted_down, emission), layer->emitted_up);
    }
    if (wants_derivative(c)) {
        EACH_IN_CHUNK(j)
            below[j].derivative[region] = unless_negligible(transmission[j] * below[j].derivative[region]);
    }
}

/* The same for clear air on a path whose albedo is zero. */
KERNEL void rise_through_clear_air(const IrradColumn *c, const InfraredLayer layers[CHUNK], int path,
                                   LowerBoundary below[CHUNK])
{
    EACH_IN_CHUNK(j)
        below[j].emission[path] = fused(layers[j].transmittance, below[j].emission[path], layers[j].emitted_up);
    if (wants_derivative(c)) {
        EACH_IN_CHUNK(j)
            below[j].derivative[path] = unless_negligible(layers[j].transmittance * below[j].derivative[path]);
    }
}

KERNEL void add_infrared_cloud(const IrradColumn *c, Step step, int k, LowerBoundary below[CHUNK])
{
    EACH_CLOUDY_REGION(i) {
        InfraredLayer layers[CHUNK];
        solve_infrared_region(c, step, i, k, layers);
        add_infrared_layer(c, step, layers, i, k, below);
    }
    Regions regions = regions_of(c->cloud_regions, k);
    Overlap overlap = overlap_at(c->cloud_overlap, c->cloud_regions, k);
    EACH_IN_CHUNK(j) {
        average_over_regions(&overlap, below[j].albedo);
        average_over_regions(&overlap, below[j].emission);
    }
    if (wants_derivative(c)) {
        record_derivative(c, step, k, below, regions.area, REGIONS);
        EACH_IN_CHUNK(j)
            average_over_regions(&overlap, below[j].derivative);
    }
}

/* Takes the clear sky up through layer k, and returns the clear air's solutions. */
KERNEL void raise_clear_sky(const IrradColumn *c, Step step, int k, int rarefied, InfraredLayer layers[CHUNK],
                            LowerBoundary below[CHUNK])
{
    look_ahead_in_air(c, step, k, UPWARD);
    recall_clear_air(c, step, k, layers);
    if (k < rarefied) {
        keep_boundary(c, step, CLEAR, k, below);
        keep_boundary(c, step, CLEAR_SKY, k, below);
    }
    rise_through_clear_air(c, layers, CLEAR_SKY, below);
    record_upward_flux(c, step, WITHOUT_CLOUD, k, below);
}

/* The second pass, from the ground up. */
KERNEL void infrared_upward_pass(const IrradColumn *c, Step step, const ClearDescent *clear)
{
    const real one = spread(K(1)), whole[REGIONS] = {one, one, one}, highest_cloud = c->highest_cloud[0];
    const int rarefied = count_rarefied(c->pressure_hl, step.levels);
    InfraredLayer layers[CHUNK];
    LowerBoundary below[CHUNK];
    EACH_IN_CHUNK(j)
        below[j] = emitting_surface(c, (const Optics *)step.tables, step.item * CHUNK + j);
    reflect_known_flux(one > 0, clear->on_ground, CLEAR_SKY, below);
    reflect_known_flux(highest_cloud == (scalar)step.levels, clear->on_ground, CLEAR, below);
    record_upward_flux(c, step, WITHOUT_CLOUD, step.levels, below);
    if (wants_derivative(c))
        record_derivative(c, step, step.levels, below, whole, 1);

    CloudScan cloud = start_scan(c->cloud_regions, step.levels, step.levels - 1, UPWARD);
    for (int k = step.levels - 1; k >= clear->first_cloudy; k--) {
        cloud = scan_on(cloud, c->cloud_regions, step.levels, k, UPWARD);
        if (cloud.next)
            look_ahead_at_cloud(c->cloud_regions, c->cloud_overlap, c->cloud_medium, step, INFRARED_PARTS, k - 1);
        raise_clear_sky(c, step, k, rarefied, layers, below);
        add_infrared_layer(c, step, layers, CLEAR, k, below);
        if (cloud.here) {
            add_infrared_cloud(c, step, k, below);
            if (any(highest_cloud == (scalar)k))
                reflect_known_flux(highest_cloud == (scalar)k, clear->on_cloud, CLEAR, below);
            continue;
        }
        if (wants_derivative(c))
            record_derivative(c, step, k, below, whole, 1);
        if (!cloud.next)
            continue;
        EACH_IN_CHUNK(j) {
            average_over_clear_layer(below[j].albedo);
            average_over_clear_layer(below[j].emission);
            average_over_clear_layer(below[j].derivative);
        }
    }
    record_upward_flux(c, step, WITH_CLOUD, clear->first_cloudy, below);

    EACH_IN_CHUNK(j)
        below[j].albedo[CLEAR] = spread(K(0)); /* as it is by now */
    for (int k = clear->first_cloudy - 1; k >= 0; k--) {
        raise_clear_sky(c, step, k, rarefied, layers, below);
        rise_through_clear_air(c, layers, CLEAR, below);
        record_upward_flux(c, step, WITH_CLOUD, k, below);
        if (wants_derivative(c))
            record_derivative(c, step, k, below, whole, 1);
    }
}

/* Takes a region's downward flux through layer k, where it has this area. Returns the upward flux at the base.
 * `layer` is unused if STORING_PAYS. */
KERNEL real through_infrared_layer(const IrradColumn *c, Step step, const InfraredLayer *layer, int region, real area,
                                   int k, int j, real down[PATHS])
{
    Input below = below_layer(c->lower_boundaries, step, region, k, j);
    Passage passage = STORING_PAYS ? kept_passage(c->passages, step, region, k, j)
                                   : infrared_passage(layer, region, below[ALBEDO_BELOW], below[EMISSION_BELOW]);
    down[region] = fused(passage.transmission, down[region], area * passage.source);
    return fused(below[ALBEDO_BELOW], down[region], area * below[EMISSION_BELOW]);
}

/* The last pass, from the highest cloud down. */
KERNEL void descend_through_clouds(const IrradColumn *c, Step step, const ClearDescent *clear)
{
    real down[CHUNK][PATHS];
    EACH_IN_CHUNK(j) {
        down[j][CLEAR] = clear->on_first_cloudy[j];
        down[j][THIN] = down[j][THICK] = spread(K(0));
    }
    CloudScan cloud = start_scan(c->cloud_regions, step.levels, clear->first_cloudy, DOWNWARD);
    for (int k = clear->first_cloudy; k < step.levels; k++) {
        cloud = scan_on(cloud, c->cloud_regions, step.levels, k, DOWNWARD);
        look_ahead_in_air(c, step, k, DOWNWARD);
        look_ahead_below(c->lower_boundaries, step, CLEAR, k + LAYERS_AHEAD);
        if (cloud.next) {
            look_ahead_at_cloud(c->cloud_regions, c->cloud_overlap, c->cloud_medium, step, INFRARED_PARTS, k + 1);
            EACH_CLOUDY_REGION(i)
                look_ahead_below(c->lower_boundaries, step, i, k + 1);
        }
        real clear_area = spread(K(1)), all_up[CHUNK], all_down[CHUNK];
        if (cloud.here) {
            Overlap overlap = overlap_at(c->cloud_overlap, c->cloud_regions, k);
            clear_area = regions_of(c->cloud_regions, k).area[CLEAR];
            EACH_IN_CHUNK(j)
                share_among_regions(&overlap, down[j]);
        } else if (cloud.last) {
            EACH_IN_CHUNK(j)
                merge_regions(down[j]);
        }
        InfraredLayer layers[CHUNK];
        if (!STORING_PAYS)
            solve_infrared_region(c, step, CLEAR, k, layers);
        EACH_IN_CHUNK(j) {
            all_up[j] = through_infrared_layer(c, step, &layers[j], CLEAR, clear_area, k, j, down[j]);
            all_down[j] = down[j][CLEAR];
        }
        if (cloud.here) {
            Regions regions = regions_of(c->cloud_regions, k);
            EACH_CLOUDY_REGION(i) {
                if (!STORING_PAYS)
                    solve_infrared_region(c, step, i, k, layers);
                EACH_IN_CHUNK(j) {
                    all_up[j] += through_infrared_layer(c, step, &layers[j], i, regions.area[i], k, j, down[j]);
                    all_down[j] += down[j][i];
                }
            }
        }
        record_infrared(c, step, WITH_CLOUD, UP, k + 1, all_up);
        record_infrared(c, step, WITH_CLOUD, DOWN, k + 1, all_down);
    }
}

/* What rarefied layers absorb, less what they emit. */
RARE_KERNEL void absorb_infrared_aloft(const IrradColumn *c, Step step)
{
    const int count = count_rarefied(c->pressure_hl, step.levels);
    for (int sky = 0; count && sky < (wants_clear_infrared(c) ? SKIES : 1); sky++) {
        real down[CHUNK];
        EACH_IN_CHUNK(j)
            down[j] = infrared_through_lid(c, step.item * CHUNK + j);
        for (int k = 0; k < count; k++) {
            real absorbed = spread(K(0));
            Planck planck[CHUNK];
            planck_in_layer(c, step, k, planck);
            EACH_IN_CHUNK(j) {
                InfraredLayer layer =
                    rarefied_layer(maximum(c->gas_absorption[chunk_at(step, 1, k) + j], 0), planck[j]);
                Input below = below_layer(c->lower_boundaries, step, path_of(sky), k, j);
                real from_above = down[j];
                down[j] = fused(layer.transmittance, from_above, layer.emitted_down);
                real from_below = fused(below[ALBEDO_BELOW], down[j], below[EMISSION_BELOW]);
                absorbed += layer.emissivity * (from_above + from_below) - (layer.emitted_up + layer.emitted_down);
            }
            add_chunk(c->absorbed_aloft, SKIES, step, k, sky, &absorbed, 1);
        }
    }
}

#endif
