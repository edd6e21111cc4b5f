/* What a forecaster reads from a sounding. It changes nothing. docs/science/sounding.md gives the definitions. */
#ifndef KERNELS_SOUNDING_H
#define KERNELS_SOUNDING_H

#include "kernels/sounding/parcel.h"
#include "kernels/sounding/tropopause.h"

KERNEL void read_sounding(const SoundingColumn *c, const SoundingOptions *p, Step step)
{
    if (is_bound(c->cape) || is_bound(c->convective_inhibition) || is_bound(c->lifting_condensation_pressure) ||
        is_bound(c->free_convection_pressure) || is_bound(c->equilibrium_pressure))
        lift_parcel(c, p, step.levels);
    if (is_bound(c->tropopause_pressure) || is_bound(c->tropopause_temperature) || is_bound(c->tropopause_height))
        find_tropopause(c, p, step.levels);
}

#endif
