/* The infrared fluxes of one chunk of g-points. Clear air does not scatter, so the downward flux is known first, in the
 * whole clear sky and above the highest cloud. Only from that cloud down are layers added, over three regions. */
#ifndef KERNELS_RADIATION_INFRARED_SOLVER_H
#define KERNELS_RADIATION_INFRARED_SOLVER_H

#include "kernels/radiation/heating.h"
#include "kernels/radiation/infrared_layers.h"

/* The blocks of surface_planck: at the skin temperature, and half a kelvin to either side, for the derivative. */
enum { AT_SKIN, COOLER_SKIN, WARMER_SKIN, SKIN_SAMPLES };

/* The rows of below_layer. */
enum { ALBEDO_BELOW, EMISSION_BELOW };

KERNEL bool wants_clear_infrared(const IrradColumn *c)
{
    return is_bound(c->flux_up_lw_clear) || is_bound(c->flux_dn_lw_clear) || is_bound(c->dflux_up_lw_clear_dts);
}

KERNEL bool wants_infrared_bands(const IrradColumn *c)
{
    return is_bound(c->flux_up_lw_by_point) || is_bound(c->flux_dn_lw_by_point);
}

KERNEL bool wants_derivative(const IrradColumn *c)
{
    return is_bound(c->dflux_up_lw_dts) || is_bound(c->dflux_up_lw_clear_dts);
}

/* What a chunk carries through the three passes. The ground stands for the cloud of a column that has none. */
typedef struct {
    real highest_cloud;
    int rarefied, last_in_detail; /* from heating.h */
    CloudMap clouds;
    SumQueue queue;
    int first_cloudy; /* the highest layer that is_cloudy, which may be for a neighbour's cloud */
    /* The clear sky's downward flux [W m-2] on that layer, on the column's own highest cloud, and on the ground. */
    real on_first_cloudy[CHUNK], on_cloud[CHUNK], on_ground[CHUNK];
} InfraredChunk;

/* ---- The fluxes at an interface ---- */

/* What rarefied layer k absorbs of the upward or the downward flux, less what it emits that way. */
RARE_KERNEL void gain_aloft(const IrradColumn *c, Step step, int k, int kind, real flux[CHUNK])
{
    InfraredAir air = infrared_air(c, step, k);
    Planck planck[CHUNK];
    planck_in_layer(c, &air, planck);
    EACH_IN_CHUNK(j) {
        InfraredLayer layer = rarefied_layer(maximum(air.absorption[j], 0), planck[j]);
        flux[j] = layer.emissivity * flux[j] - (kind == UP ? layer.emitted_up : layer.emitted_down);
    }
}

KERNEL void record_infrared(const IrradColumn *c, Step step, InfraredChunk *chunk, const int sky, const int kind,
                            int interface, const real flux[CHUNK])
{
    if (sky == WITHOUT_CLOUD && !wants_clear_infrared(c))
        return;
    add_chunk(&chunk->queue, c->sums, step, sum_at(interface, sky, kind), flux);
    if (kind == DERIVATIVE || interface > chunk->last_in_detail)
        return;
    const int entered = kind == UP ? interface - 1 : interface;
    if (entered < chunk->rarefied && entered >= 0) {
        real gain[CHUNK];
        EACH_IN_CHUNK(j)
            gain[j] = flux[j];
        gain_aloft(c, step, entered, kind, gain);
        add_chunk(&chunk->queue, c->sums, step, sum_at(entered, sky, kind == UP ? GAIN_FROM_BELOW : GAIN_FROM_ABOVE),
                  gain);
    }
    Profile by_point = kind == UP ? c->flux_up_lw_by_point : c->flux_dn_lw_by_point;
    if (sky == WITH_CLOUD) {
        EACH_IN_CHUNK(j)
            report(by_point, (step.item * CHUNK + j) * (step.levels + 1) + interface, flux[j]);
    }
}

/* ---- The first pass: down through the clear sky ---- */

KERNEL void descend_through_clear_sky(const IrradColumn *c, Step step, InfraredChunk *chunk)
{
    real down[CHUNK];
    EACH_IN_CHUNK(j) /* none comes from space */
        down[j] = is_bound(c->lid_optics) ? c->lid_optics[step.item * CHUNK + j] : spread(K(0));
    chunk->first_cloudy = step.levels;
    InfraredAir next = infrared_air(c, step, 0);
    for (int k = 0;; k++) {
        make_room(&chunk->queue, c->sums, step);
        record_infrared(c, step, chunk, WITHOUT_CLOUD, DOWN, k, down);
        mask on_cloud = chunk->highest_cloud == (scalar)k;
        if (k <= chunk->first_cloudy)
            record_infrared(c, step, chunk, WITH_CLOUD, DOWN, k, down);
        if (any(on_cloud)) {
            chunk->first_cloudy = k < chunk->first_cloudy ? k : chunk->first_cloudy;
            EACH_IN_CHUNK(j) {
                chunk->on_cloud[j] = choose(on_cloud, down[j], chunk->on_cloud[j]);
                if (k == chunk->first_cloudy)
                    chunk->on_first_cloudy[j] = down[j];
            }
        }
        if (k == step.levels)
            break;
        InfraredAir air = next_air(c, step, k, DOWNWARD, &next);
        InfraredLayer layers[CHUNK];
        solve_clear_air(c, &air, layers);
        EACH_IN_CHUNK(j) {
            Passage passage = {layers[j].transmittance, layers[j].emitted_down};
            down[j] = fused(passage.transmission, down[j], passage.source);
            keep_passage(c->passages, step, REGIONS, CLEAR, k, j, passage);
            if (STORING_PAYS)
                solver_rows(c->emitted_upward, step, 1, 1, CLEAR, k, j)[0] = layers[j].emitted_up;
        }
    }
    EACH_IN_CHUNK(j)
        chunk->on_ground[j] = down[j];
}

/* ---- The second pass: from the ground up ---- */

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
KERNEL void record_upward_flux(const IrradColumn *c, Step step, InfraredChunk *chunk, const int sky, int interface,
                               const LowerBoundary below[CHUNK])
{
    real up[CHUNK];
    EACH_IN_CHUNK(j)
        up[j] = below[j].emission[path_of(sky)];
    record_infrared(c, step, chunk, sky, UP, interface, up);
}

/* At the top of layer k. The derivative leaves out what a cloud reflects down and the surface then reflects up again.
 */
KERNEL void record_derivative(const IrradColumn *c, Step step, InfraredChunk *chunk, const bool cloudy, int k,
                              const LowerBoundary below[CHUNK])
{
    real all[CHUNK], clear[CHUNK];
    EACH_IN_CHUNK(j) {
        const real *of = below[j].derivative;
        all[j] = of[CLEAR];
        clear[j] = of[CLEAR_SKY];
        if (cloudy) {
            Regions r = regions_of(c->cloud_regions, k);
            all[j] = fused(r.area[THICK], of[THICK], fused(r.area[THIN], of[THIN], r.area[CLEAR] * of[CLEAR]));
        }
    }
    record_infrared(c, step, chunk, WITH_CLOUD, DERIVATIVE, k, all);
    record_infrared(c, step, chunk, WITHOUT_CLOUD, DERIVATIVE, k, clear);
}

/* The adding method: puts layer k on top of what is below in a region.
 * The `first_time`, it keeps that for the last pass, and takes the derivative along. */
KERNEL void add_to_infrared_path(const IrradColumn *c, Step step, const InfraredLayer layers[CHUNK], int region, int k,
                                 const bool first_time, LowerBoundary below[CHUNK])
{
    real transmission[CHUNK];
    EACH_IN_CHUNK(j) {
        const InfraredLayer *layer = &layers[j];
        real albedo = below[j].albedo[region], emission = below[j].emission[region];
        Passage passage = infrared_passage(layer, region, albedo, emission);
        if (first_time && layers_to_checkpoint(step, k) == 0) {
            Profile stored = below_layer(c->lower_boundaries, step, REGIONS, region, k, j);
            stored[ALBEDO_BELOW] = albedo;
            stored[EMISSION_BELOW] = emission;
        }
        if (region != CLEAR)
            keep_passage(c->passages, step, REGIONS, region, k, j, passage);
        transmission[j] = passage.transmission;
        real returned = transmission[j] * (layer->transmittance * albedo);
        below[j].albedo[region] = unless_negligible(region == CLEAR ? returned : returned + layer->reflectance);
        below[j].emission[region] =
            fused(transmission[j], fused(albedo, layer->emitted_down, emission), layer->emitted_up);
    }
    if (first_time && wants_derivative(c)) {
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

/* Turns what lies below layer k into what the layer above sees. Its clear air is solved already. */
KERNEL void add_infrared_layer(const IrradColumn *c, Step step, InfraredChunk *chunk, int k, const bool first_time,
                               InfraredLayer layers[REGIONS][CHUNK], LowerBoundary below[CHUNK])
{
    const bool with_derivative = first_time && wants_derivative(c);
    add_to_infrared_path(c, step, layers[CLEAR], CLEAR, k, first_time, below);
    if (has_cloud(chunk->clouds, k)) {
        Overlap overlap = overlap_at(c->cloud_overlap, c->cloud_regions, k);
        EACH_CLOUDY_REGION(i) {
            solve_infrared_cloud(c, step, i, k, layers[i]);
            add_to_infrared_path(c, step, layers[i], i, k, first_time, below);
        }
        EACH_IN_CHUNK(j) {
            average_over_regions(&overlap, below[j].albedo);
            average_over_regions(&overlap, below[j].emission);
        }
        if (any(chunk->highest_cloud == (scalar)k))
            reflect_known_flux(chunk->highest_cloud == (scalar)k, chunk->on_cloud, CLEAR, below);
        if (with_derivative) {
            record_derivative(c, step, chunk, true, k, below);
            EACH_IN_CHUNK(j)
                average_over_regions(&overlap, below[j].derivative);
        }
        return;
    }
    if (with_derivative)
        record_derivative(c, step, chunk, false, k, below);
    if (has_cloud(chunk->clouds, k - 1)) {
        EACH_IN_CHUNK(j) {
            average_over_clear_layer(below[j].albedo);
            average_over_clear_layer(below[j].emission);
            if (with_derivative)
                average_over_clear_layer(below[j].derivative);
        }
    }
}

KERNEL void recall_boundary(const IrradColumn *c, Step step, int region, int k, LowerBoundary below[CHUNK])
{
    EACH_IN_CHUNK(j) {
        Input stored = below_layer(c->lower_boundaries, step, REGIONS, region, k, j);
        below[j].albedo[region] = stored[ALBEDO_BELOW];
        below[j].emission[region] = stored[EMISSION_BELOW];
    }
}

KERNEL void look_ahead_at_infrared_cloud(const IrradColumn *c, Step step, const InfraredChunk *chunk, int k)
{
    if (has_cloud(chunk->clouds, k))
        look_ahead_at_cloud(c->cloud_regions, c->cloud_overlap, c->cloud_medium, step, INFRARED_PARTS, k);
}

KERNEL void infrared_upward_pass(const IrradColumn *c, Step step, InfraredChunk *chunk)
{
    make_room(&chunk->queue, c->sums, step);
    LowerBoundary below[CHUNK];
    EACH_IN_CHUNK(j)
        below[j] = emitting_surface(c, (const Optics *)step.tables, step.item * CHUNK + j);
    reflect_known_flux(chunk->highest_cloud >= 0, chunk->on_ground, CLEAR_SKY, below);
    reflect_known_flux(chunk->highest_cloud == (scalar)step.levels, chunk->on_ground, CLEAR, below);
    record_upward_flux(c, step, chunk, WITHOUT_CLOUD, step.levels, below);
    if (wants_derivative(c))
        record_derivative(c, step, chunk, false, step.levels, below);

    InfraredAir next = infrared_air(c, step, step.levels - 1);
    InfraredLayer layers[REGIONS][CHUNK];
    for (int k = step.levels - 1; k >= chunk->first_cloudy; k--) {
        make_room(&chunk->queue, c->sums, step);
        map_clouds_near(&chunk->clouds, c->cloud_regions, step.levels, k, UPWARD);
        look_ahead_at_infrared_cloud(c, step, chunk, k - MAP_REACH);
        InfraredAir air = next_air(c, step, k, UPWARD, &next);
        recall_clear_air(c, step, &air, k, layers[CLEAR]);
        rise_through_clear_air(c, layers[CLEAR], CLEAR_SKY, below);
        record_upward_flux(c, step, chunk, WITHOUT_CLOUD, k, below);
        add_infrared_layer(c, step, chunk, k, true, layers, below);
    }
    record_upward_flux(c, step, chunk, WITH_CLOUD, chunk->first_cloudy, below);

    for (int k = chunk->first_cloudy - 1; k >= 0; k--) {
        make_room(&chunk->queue, c->sums, step);
        InfraredAir air = next_air(c, step, k, UPWARD, &next);
        recall_clear_air(c, step, &air, k, layers[CLEAR]);
        UNROLL
        for (int sky = 0; sky < SKIES; sky++) {
            rise_through_clear_air(c, layers[CLEAR], path_of(sky), below);
            record_upward_flux(c, step, chunk, sky, k, below);
        }
        if (wants_derivative(c))
            record_derivative(c, step, chunk, false, k, below);
    }
}

/* ---- The last pass: from the highest cloud down ---- */

/* Takes a region's downward flux through layer k, where it has this area. The fluxes at the base are added to those of
 * the regions before it. `layers` is unused if STORING_PAYS. */
KERNEL void down_infrared_path(const IrradColumn *c, Step step, const InfraredLayer layers[CHUNK],
                               const LowerBoundary below[CHUNK], const int region, real area, int k,
                               real down[CHUNK][PATHS], real all_up[CHUNK], real all_down[CHUNK])
{
    EACH_IN_CHUNK(j) {
        real albedo = below[j].albedo[region], emission = below[j].emission[region];
        Passage passage = STORING_PAYS ? kept_passage(c->passages, step, REGIONS, region, k, j)
                                       : infrared_passage(&layers[j], region, albedo, emission);
        down[j][region] = fused(passage.transmission, down[j][region], area * passage.source);
        real up = fused(albedo, down[j][region], area * emission);
        all_up[j] = region == CLEAR ? up : all_up[j] + up;
        all_down[j] = region == CLEAR ? down[j][region] : all_down[j] + down[j][region];
    }
}

/* Takes the flux through layer k. At a checkpoint, the layer has been solved and what lies `below` it is recalled.
 * Elsewhere that is given, and the layer is solved from its `air`. */
KERNEL void down_infrared_layer(const IrradColumn *c, Step step, InfraredChunk *chunk, const bool at_checkpoint,
                                const InfraredAir *air, int k, InfraredLayer layers[REGIONS][CHUNK],
                                LowerBoundary below[CHUNK], real down[CHUNK][PATHS])
{
    real all_up[CHUNK], all_down[CHUNK];
    if (at_checkpoint)
        recall_boundary(c, step, CLEAR, k, below);
    else
        solve_clear_air(c, air, layers[CLEAR]);
    if (has_cloud(chunk->clouds, k)) {
        Overlap overlap = overlap_at(c->cloud_overlap, c->cloud_regions, k);
        Regions regions = regions_of(c->cloud_regions, k);
        EACH_IN_CHUNK(j)
            share_among_regions(&overlap, down[j]);
        UNROLL
        for (int i = 0; i < REGIONS; i++) {
            if (i != CLEAR && at_checkpoint)
                recall_boundary(c, step, i, k, below);
            else if (i != CLEAR)
                solve_infrared_cloud(c, step, i, k, layers[i]);
            down_infrared_path(c, step, layers[i], below, i, regions.area[i], k, down, all_up, all_down);
        }
    } else {
        if (has_cloud(chunk->clouds, k - 1)) {
            EACH_IN_CHUNK(j)
                merge_regions(down[j]);
        }
        down_infrared_path(c, step, layers[CLEAR], below, CLEAR, spread(K(1)), k, down, all_up, all_down);
    }
    record_infrared(c, step, chunk, WITH_CLOUD, UP, k + 1, all_up);
    record_infrared(c, step, chunk, WITH_CLOUD, DOWN, k + 1, all_down);
}

/* Takes the flux through the checkpoint's layer k and the one above it, solving both again. */
KERNEL void down_two_infrared_layers(const IrradColumn *c, Step step, InfraredChunk *chunk, int k,
                                     real down[CHUNK][PATHS])
{
    InfraredAir lower_air = infrared_air(c, step, k), upper_air = infrared_air(c, step, nearest_layer(step, k - 1));
    InfraredLayer lower[REGIONS][CHUNK], upper[REGIONS][CHUNK];
    LowerBoundary below[CHUNK];
    UNROLL
    for (int i = 0; i < REGIONS; i++) {
        if (i == CLEAR || has_cloud(chunk->clouds, k))
            recall_boundary(c, step, i, k, below);
        if (i == CLEAR || has_cloud(chunk->clouds, k + 2))
            look_ahead_below(c->lower_boundaries, step, REGIONS, i, k + 2);
    }
    UNROLL
    for (int n = 1; n <= 2; n++) {
        look_ahead_in_air(c, step, k + n - 2, DOWNWARD);
        look_ahead_at_infrared_cloud(c, step, chunk, k + n);
    }
    solve_clear_air(c, &lower_air, lower[CLEAR]);
    add_infrared_layer(c, step, chunk, k, false, lower, below);
    if (k > chunk->first_cloudy)
        down_infrared_layer(c, step, chunk, false, &upper_air, k - 1, upper, below, down);
    down_infrared_layer(c, step, chunk, true, &lower_air, k, lower, below, down);
}

KERNEL void descend_through_clouds(const IrradColumn *c, Step step, InfraredChunk *chunk)
{
    real down[CHUNK][PATHS];
    EACH_IN_CHUNK(j) {
        down[j][CLEAR] = chunk->on_first_cloudy[j];
        down[j][THIN] = down[j][THICK] = spread(K(0));
    }
    const int first = chunk->first_cloudy;
    for (int k = first + layers_to_checkpoint(step, first); k < step.levels; k += CHECKPOINT_SPACING) {
        make_room(&chunk->queue, c->sums, step);
        map_clouds_near(&chunk->clouds, c->cloud_regions, step.levels, k, DOWNWARD);
        if (STORING_PAYS) {
            InfraredLayer unused[REGIONS][CHUNK];
            LowerBoundary below[CHUNK];
            down_infrared_layer(c, step, chunk, true, NULL, k, unused, below, down);
        } else {
            down_two_infrared_layers(c, step, chunk, k, down);
        }
    }
}

#endif
