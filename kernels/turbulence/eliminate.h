/* From the top down: the diffusivities, and the forward elimination of the implicit step (tridiagonal.h). */
#ifndef KERNELS_TURBULENCE_ELIMINATE_H
#define KERNELS_TURBULENCE_ELIMINATE_H

#include "kernels/turbulence/diffusivity.h"
#include "kernels/turbulence/tridiagonal.h"

/* One layer's rows, for all variables. The plume carries heat and water, but no momentum. */
typedef struct {
    Elimination wind, scalars;
    real u, v, energy, water; /* right-hand sides */
} EliminatedRows;

KERNEL void store_rows(const TurbulenceColumn *c, int k, int plume_level, const EliminatedRows *above)
{
    c->wind_diagonal[k] = above->wind.diagonal;
    c->diagonal[k] = above->scalars.diagonal;
    if (k >= plume_level)
        c->plume_term[k] = above->scalars.plume_term;
    c->u_rhs[k] = above->u;
    c->v_rhs[k] = above->v;
    c->energy_rhs[k] = above->energy;
    c->water_rhs[k] = above->water;
}

KERNEL void report_diffusivity(const TurbulenceColumn *c, int k, Diffusivity d)
{
    report(c->momentum_diffusivity, k, d.momentum);
    report(c->heat_diffusivity, k, d.heat);
}

KERNEL void eliminate_downward(const TurbulenceColumn *c, const TurbulenceOptions *p, Surface surface,
                               MixedLayers layers, Step step)
{
    const real zero = spread(K(0));
    const Diffusivity none = {zero, zero};
    EliminatedRows above = {top_row(), top_row(), zero, zero, zero, zero};
    store_rows(c, 0, layers.plume_level, &above);
    report_diffusivity(c, 0, none);
    report_diffusivity(c, step.levels, none);
    if (step.levels == 1)
        return;

    Level level = level_at(c, 1);
    Interface here = interface_between(level_at(c, 0), level), upper = here;
    for (int k = 1; k < step.levels; k++) {
        look_ahead(k + 2, step.levels, c->pressure_hl + 1, c->z, c->u, c->v, c->buoyancy_jump, c->energy_step,
                   c->water_step);
        real energy_step = c->energy_step[k], water_step = c->water_step[k];
        Updraught plume = updraught_at(c, k, layers.plume_level);
        Interface lower = here;
        if (k + 1 < step.levels) {
            Level next = level_at(c, k + 1);
            lower = interface_between(level, next);
            level = next;
        }

        Diffusivity d = diffusivity_at(p, surface, layers, k, upper, here, lower, plume.work, step.dt);
        real exchange = step.dt * here.density_per_distance; /* kg m-2 for each m2 s-1 */
        above.wind = eliminate_row(above.wind, here.mass_above, exchange * d.momentum, zero, zero);
        above.u = eliminate_rhs(above.wind, above.u, here.u_step);
        above.v = eliminate_rhs(above.wind, above.v, here.v_step);
        above.scalars =
            eliminate_row(above.scalars, here.mass_above, exchange * d.heat, step.dt * plume.flux, plume.kept);
        above.energy = eliminate_rhs(above.scalars, above.energy, energy_step);
        above.water = eliminate_rhs(above.scalars, above.water, water_step);

        store_rows(c, k, layers.plume_level, &above);
        if (step.tracers)
            c->diffused[k] = exchange * d.heat;
        report_diffusivity(c, k, d);
        upper = here;
        here = lower;
    }
}

#endif
