/* The sub-cloud layer, which feeds the plumes: the boundary layer, or a slab of air above it. */
#ifndef KERNELS_CONVECTION_SOURCE_H
#define KERNELS_CONVECTION_SOURCE_H

#include "kernels/convection/environment.h"

/* The pressures between which the sub-cloud layer lies [Pa]. It ends at the interface nearest to `top`. */
typedef struct {
    real top, base;
} Slab;

KERNEL real boundary_layer_top(const ConvectionColumn *c, const ConvectionOptions *p, int levels)
{
    real ground = c->pressure_hl[levels];
    real scale_heights = c->boundary_layer_height[0] * GRAVITY / (R_DRY * c->temperature[levels - 1]);
    return minimum(ground - p->subcloud_depth, ground * exponential(-scale_heights));
}

/* Plumes start from the greatest moist static energy of the lower troposphere (Wang et al. 2015): the boundary
 * layer's mean, with the excess of its thermals, or that of a layer above it. */
KERNEL Slab source_slab(const ConvectionColumn *c, const ConvectionOptions *p, int levels)
{
    real ground = c->pressure_hl[levels], zero = spread(K(0));
    Slab slab = {is_bound(c->subcloud_top_pressure) ? c->subcloud_top_pressure[0] : zero, ground};
    if (is_bound(c->subcloud_top_pressure))
        return slab;
    real mixed_top = boundary_layer_top(c, p, levels), geopotential = zero, greatest = zero;
    slab.top = mixed_top;
    for (int k = levels - 1; k >= 0; k--) {
        look_ahead(k - 3, levels, c->pressure_hl, c->temperature, c->q, c->u, c->v);
        real top = c->pressure_hl[k], base = c->pressure_hl[k + 1], temperature = c->temperature[k];
        mask mixed = (top + base > 2 * mixed_top) | (base == ground);
        mask candidate = is_not(mixed) & (top + base > 2 * p->highest_source * ground);
        if (!any(mixed | candidate))
            break;
        real half_depth = ratio(R_DRY * temperature * (base - top), base + top);
        real vapour = c->q[k] * choose(mixed, 1 + p->vapour_excess, 1);
        real energy = fused(CP_AIR, temperature, fused(LATENT_VAPORISATION, vapour, geopotential + half_depth));
        mask better = candidate & (energy > greatest);
        greatest = choose(mixed, interpolate(greatest, energy, ratio(base - top, ground - top)), greatest);
        greatest = choose(better, energy, greatest);
        slab.base = choose(better, base, slab.base);
        slab.top = choose(better, base - p->subcloud_depth, slab.top);
        geopotential = fused(2, half_depth, geopotential);
    }
    return slab;
}

typedef struct {
    real level;           /* its highest layer */
    real top, thickness;  /* Pa */
    real exner_thickness; /* from its top to its base */
    mask elevated;
} Subcloud;

/* Merges the source's layers into row 0, by their mass means. */
KERNEL Subcloud merge_subcloud(const ConvectionColumn *c, const ConvectionOptions *p, int levels)
{
    Slab slab = source_slab(c, p, levels);
    real zero = spread(K(0));
    Subcloud sub = {zero, slab.base, zero, zero, slab.base < c->pressure_hl[levels]};
    FirstRow sum = {zero, zero, zero, zero, zero, zero, zero, zero};
    for (int k = levels - 1; k >= 0; k--) {
        real top = c->pressure_hl[k], base = c->pressure_hl[k + 1];
        mask reached = (top + base > 2 * slab.top) | (base >= slab.base), inside = reached & (base <= slab.base);
        if (!any(reached))
            break;
        if (!any(inside))
            continue;
        LayerExner e = layer_exner(top, base);
        real weight = choose(inside, base - top, 0), across = choose(inside, e.upper_half + e.lower_half, 0);
        sum.exner += weight * e.mean;
        sum.upper_half += weight * e.upper_half + (slab.base - sub.top) * across;
        sum.theta += ratio(weight * c->temperature[k], e.middle);
        sum.q += weight * c->q[k];
        sum.u += weight * c->u[k];
        sum.v += weight * c->v[k];
        sub.level = choose(inside, (scalar)k, sub.level);
        sub.top = choose(inside, top, sub.top);
        sub.exner_thickness += across;
    }
    sub.thickness = slab.base - sub.top;
    real per = 1 / sub.thickness, upper_half = per * sum.upper_half;
    /* Plumes start at this row's top, so its halves are made to cancel. */
    FirstRow row = {sub.thickness,   per * sum.exner, upper_half,  -upper_half,
                    per * sum.theta, per * sum.q,     per * sum.u, per * sum.v};
    start_row(c, 0, row, saturation_over_liquid(row.theta * row.exner, K(0.5) * (slab.base + sub.top)));
    c->fusion_heat[0] = zero;
    c->source_base[0] = slab.base;
    c->source_excess[0] = choose(sub.elevated, 0, p->vapour_excess);
    return sub;
}

#endif
