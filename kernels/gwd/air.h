/* The air through which gravity waves travel. It is dry, and a layer's pressure is the mean of its interfaces'. */
#ifndef KERNELS_GWD_AIR_H
#define KERNELS_GWD_AIR_H

#include "kernels/gwd/gwd_fields.h"

#define MIN_BUOYANCY_FREQUENCY K(1e-4) /* s-1; as in GEOS, unstable air counts as barely stable */
#define MIN_BUOYANCY_FREQUENCY2 K(1e-8)

typedef struct {
    real top, base; /* Pa */
    real temperature, u, v;
} Layer;

/* Layers are read from the ground up, so k of them are still to come. */
KERNEL Layer read_layer(const GwdColumn *c, int k)
{
    look_ahead(k - 2, k, c->pressure_hl, c->temperature, c->u, c->v);
    Layer layer = {c->pressure_hl[k], c->pressure_hl[k + 1], c->temperature[k], c->u[k], c->v[k]};
    return layer;
}

/* [m3 kg-1] */
KERNEL real specific_volume(Layer layer)
{
    return ratio(2 * R_DRY * layer.temperature, layer.top + layer.base);
}

/* [m] */
KERNEL real layer_depth(Layer layer)
{
    return (layer.base - layer.top) * (1 / GRAVITY) * specific_volume(layer);
}

/* The height of the lowest layer's middle above the ground [m]. */
KERNEL real lowest_height(const GwdColumn *c, Layer lowest, int levels)
{
    return is_bound(c->height) ? c->height[levels - 1] : K(0.5) * layer_depth(lowest);
}

/* The height of the middle of the layer above layer k [m]. */
KERNEL real height_above(const GwdColumn *c, real height, Layer layer, Layer above, int k)
{
    return is_bound(c->height) ? c->height[k - 1] : height + K(0.5) * (layer_depth(layer) + layer_depth(above));
}

typedef struct {
    real density;   /* kg m-3 */
    real frequency; /* the buoyancy frequency N [s-1] */
} Interface;

/* N^2 = (g^2 / T) (1 / cp - density dT/dp) */
KERNEL Interface between(Layer above, Layer below)
{
    real per_temperature = 2 * reciprocal(above.temperature + below.temperature);
    real density = below.top * per_temperature * (1 / R_DRY);
    real lapse = ratio(2 * (below.temperature - above.temperature), below.base - above.top);
    real frequency2 = GRAVITY * GRAVITY * per_temperature * fused(-density, lapse, 1 / CP_AIR);
    Interface face = {density, ordinary_root(maximum(frequency2, MIN_BUOYANCY_FREQUENCY2))};
    return face;
}

/* N in layer k, from its interfaces'. The ground has none of its own. */
KERNEL real layer_frequency(real at_top, real at_base, int k, int levels)
{
    return k == levels - 1 ? at_top : K(0.5) * (at_top + at_base);
}

/* The kinetic energy that a layer gains [W kg-1], with the wind of the middle of the step. */
KERNEL real work_on_wind(const GwdOptions *p, Layer layer, real dudt, real dvdt, scalar dt)
{
    real midway = K(0.5) * dt * p->finite_step;
    return fused(fused(midway, dudt, layer.u), dudt, fused(midway, dvdt, layer.v) * dvdt);
}

#endif
