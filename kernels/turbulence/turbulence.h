/* Turbulence: surface fluxes, eddy diffusion and a plume that makes shallow cumulus (docs/science/turbulence.md) */
#ifndef KERNELS_TURBULENCE_H
#define KERNELS_TURBULENCE_H

#include "kernels/turbulence/eliminate.h"
#include "kernels/turbulence/substitute.h"

/* A tracer has no flux at the surface. It uses the matrix that heat and water left. */
KERNEL void mix_tracer(const TurbulenceColumn *c, int first_row, int plume_level, Step step)
{
    Profile tracer = c->carried + first_row;
    real rhs = spread(K(0)), least = tracer[0], most = least;
    Elimination row = top_row();
    for (int k = 1; k < step.levels; k++) {
        Updraught plume = updraught_at(c, k, plume_level);
        row = eliminate_row(row, layer_mass(c->pressure_hl, k - 1), c->diffused[k], step.dt * plume.flux, plume.kept);
        rhs = eliminate_rhs(row, rhs, tracer[k] - tracer[k - 1]);
        least = minimum(least, tracer[k]);
        most = maximum(most, tracer[k]);
        c->water_rhs[k] = rhs;
    }
    /* Diffusion's tails fall without end. Cut far below rounding, they leave no subnormal numbers, which are slow. */
    real negligible = BY_PRECISION(K(1e-15), K(1e-30)) * (most - least);
    Solution solution = solution_at_surface(spread(K(0)));
    for (int k = step.levels - 1; k >= 0; k--) {
        solution = back_substitute(solution, scalar_row(c, k, plume_level, layer_mass(c->pressure_hl, k)),
                                   c->water_rhs[k], tracer[k]);
        real change = choose(absolute(solution.change) < negligible, 0, solution.change);
        tracer[k] = maximum(solution.old + change, least) + 0; /* the floor only catches rounding */
        report(c->carried_tendency, first_row + k, (tracer[k] - solution.old) * (1 / step.dt));
    }
}

KERNEL void turbulence_column(const TurbulenceColumn *c, const TurbulenceOptions *p, Step step)
{
    Surface surface = load_surface(c);
    MixedLayers layers = find_mixed_layers(c, p, surface, step);
    eliminate_downward(c, p, surface, layers, step);
    substitute_upward(c, layers.plume_level, step);
    report(c->turbulence_plume_level, 0, (scalar)layers.plume_level);
}

KERNEL void turbulence_tracers(const TurbulenceColumn *c, const TurbulenceOptions *p, Step step)
{
    int plume_level = 0; /* it is the same in all lanes */
    while (any(c->turbulence_plume_level[0] > (scalar)plume_level))
        plume_level++;
    for (int n = 0; n < step.tracers; n++)
        mix_tracer(c, n * step.levels, plume_level, step);
}

#endif
