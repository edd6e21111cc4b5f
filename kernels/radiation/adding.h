/* What the upward pass of the adding method leaves for the downward one, in both spectra.
 *
 * If STORING_PAYS, that is all it needs, for every layer. Otherwise it is only what lies below every other layer, a
 * checkpoint. The downward pass then solves the layers again, and adds each checkpoint's layer to find what lies below
 * the layer above it. The results are the same. */
#ifndef KERNELS_RADIATION_ADDING_H
#define KERNELS_RADIATION_ADDING_H

#include "kernels/radiation/optics.h"

/* The lowest layer is one. */
KERNEL int layers_to_checkpoint(Step step, int k)
{
    return (int)((unsigned)(step.levels - 1 - k) % CHECKPOINT_SPACING);
}

/* A chunk's part of a scratch field that has `rows` rows for each g-point of each layer of each of `paths` paths. */
KERNEL Profile solver_rows(Profile scratch, Step step, int paths, int rows, int path, int k, int j)
{
    return scratch + (((step.slot * paths + path) * step.levels + k) * CHUNK + j) * rows;
}

/* The albedo and the sources of all that lies below layer k, which is a checkpoint. */
KERNEL Profile below_layer(Profile lower_boundaries, Step step, int paths, int path, int k, int j)
{
    step.levels = (step.levels - 1) / CHECKPOINT_SPACING + 1;
    return solver_rows(lower_boundaries, step, paths, BOUNDARY_ROWS, path, (int)((unsigned)k / CHECKPOINT_SPACING), j);
}

/* The diffuse flux at a layer's base is `transmission` times that at its top, plus `source`. Both include the
 * reflections between the layer and what lies below it. */
typedef struct {
    real transmission, source;
} Passage;

KERNEL void keep_passage(Profile passages, Step step, int paths, int path, int k, int j, Passage passage)
{
    if (STORING_PAYS) {
        Profile rows = solver_rows(passages, step, paths, PASSAGE_ROWS, path, k, j);
        rows[TRANSMISSION] = passage.transmission;
        rows[DOWNWARD_SOURCE] = passage.source;
    }
}

KERNEL Passage kept_passage(Profile passages, Step step, int paths, int path, int k, int j)
{
    Profile rows = solver_rows(passages, step, paths, PASSAGE_ROWS, path, k, j);
    Passage passage = {rows[TRANSMISSION], rows[DOWNWARD_SOURCE]};
    return passage;
}

/* The first row of the chunk's g-points, in a field that is laid out as spectrum_at says. */
KERNEL int chunk_at(Step step, int parts, int k)
{
    return spectrum_at(step, parts, k) + step.item * CHUNK;
}

/* Layer k, or the nearest that there is. */
KERNEL int nearest_layer(Step step, int k)
{
    return k < 0 ? 0 : k < step.levels ? k : step.levels - 1;
}

/* Hints of what a pass will soon read. They start a GPU's loads early, and may point past the column's ends. */
enum { LAYERS_AHEAD = 4 };

KERNEL void look_ahead_in_chunk(Input by_point, Step step, const int parts, int k)
{
    UNROLL
    for (int part = 0; part < parts; part++)
        look_ahead_at_rows(by_point + chunk_at(step, parts, k) + part * step.width, CHUNK);
}

KERNEL void look_ahead_below(Profile lower_boundaries, Step step, int paths, int path, int k)
{
    look_ahead_at_rows(below_layer(lower_boundaries, step, paths, path, k, 0), CHUNK * BOUNDARY_ROWS);
}

KERNEL void look_ahead_at_cloud(Input regions, Input overlap, Input medium, Step step, const int parts, int k)
{
    look_ahead_at_rows(regions + k * REGION_ROWS, REGION_ROWS);
    look_ahead_at_rows(overlap + k * OVERLAP_ROWS, OVERLAP_ROWS);
    look_ahead_in_chunk(medium, step, parts, k);
}

#endif
