/* From the fluxes of g-points to broadband fluxes, in an order that is the same on every device. */
#ifndef KERNELS_RADIATION_SPECTRAL_SUMS_H
#define KERNELS_RADIATION_SPECTRAL_SUMS_H

#include "kernels/radiation/optics.h"

/* Fluxes at one interface: UP, DOWN and DIRECT or DERIVATIVE. */
typedef struct {
    real of[SUM_KINDS];
} Fluxes;

enum { ALL_SKY_SUMS = 0, CLEAR_SKY_SUMS = SUM_KINDS };

KERNEL Fluxes no_fluxes(void)
{
    Fluxes none = {{spread(K(0)), spread(K(0)), spread(K(0))}};
    return none;
}

KERNEL Fluxes add_fluxes(Fluxes a, Fluxes b)
{
    Fluxes sum = {{a.of[UP] + b.of[UP], a.of[DOWN] + b.of[DOWN], a.of[DIRECT] + b.of[DIRECT]}};
    return sum;
}

/* `sums` has `rows` rows for each interface, and `count` of them get these fluxes. Chunks that run side by side have a
 * slot each; those that run in turn add to one. The sum's order is the same. */
KERNEL void add_chunk(Profile sums, int rows, Step step, int interface, int first_row, const real *fluxes,
                      const int count)
{
    Profile at = sums + ((step.slot * (step.levels + 1) + interface) * rows + first_row);
    if (step.item == step.slot) {
        UNROLL
        for (int i = 0; i < count; i++)
            at[i] = fluxes[i];
    } else {
        UNROLL
        for (int i = 0; i < count; i++)
            at[i] += fluxes[i];
    }
}

KERNEL Fluxes fluxes_of_chunk(const Fluxes fluxes[CHUNK])
{
    Fluxes sum = fluxes[0];
    UNROLL
    for (int j = 1; j < CHUNK; j++)
        sum = add_fluxes(sum, fluxes[j]);
    return sum;
}

KERNEL real sum_over_chunk(const real fluxes[CHUNK])
{
    real sum = fluxes[0];
    UNROLL
    for (int j = 1; j < CHUNK; j++)
        sum += fluxes[j];
    return sum;
}

KERNEL real spectral_sum(Input sums, int rows, Step step, int interface, int row)
{
    real sum = sums[interface * rows + row];
    for (int slot = 1; slot < step.slots; slot++)
        sum += sums[(slot * (step.levels + 1) + interface) * rows + row];
    return sum;
}

#endif
