/* From the fluxes of g-points to broadband fluxes. Every device adds them in pairs, and then the pairs in order. */
#ifndef KERNELS_RADIATION_SPECTRAL_SUMS_H
#define KERNELS_RADIATION_SPECTRAL_SUMS_H

#include "kernels/radiation/radiation_fields.h"

/* The row of the field `sums`. */
KERNEL int sum_at(int interface, int sky, int kind)
{
    return (interface * SKIES + sky) * SUM_KINDS + kind;
}

KERNEL void add_chunk(SumQueue *queue, Profile sums, Step step, int row, const real fluxes[CHUNK])
{
    UNROLL
    for (int j = 0; j < CHUNK; j += 2)
        add_in_order(queue, step.slot, sums, row, fluxes[j] + fluxes[j + 1], j == 0 && step.item == step.slot);
}

/* For up to ROOM_FOR_SUMS calls of add_chunk. The solvers ask for it before each layer. */
KERNEL void make_room(SumQueue *queue, Profile sums, Step step)
{
    make_room_for_sums(queue, step.slot, sums, step.item == step.slot);
}

KERNEL void finish_chunk(SumQueue *queue, Profile sums, Step step)
{
    finish_sums(queue, step.slot, sums, step.item == step.slot);
}

#endif
