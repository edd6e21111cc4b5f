/* Drag near the ground: flow that is blocked by mountains, and turbulent form drag on hills.
 * Each has the form dV/dt = -coefficient |V| V. */
#ifndef KERNELS_GWD_LOW_LEVEL_DRAG_H
#define KERNELS_GWD_LOW_LEVEL_DRAG_H

#include "kernels/gwd/air.h"

/* Lott and Miller (1997). Heights are in standard deviations of the orography. */
#define PEAK_HEIGHT K(3)
#define INCIDENT_FLOW_BASE K(1)
#define INCIDENT_FLOW_TOP K(2)
/* Phillips's (1984) B and C for an elliptical mountain are 1 + B_1 g + B_2 g^2 and C_1 g + C_2 g^2, for anisotropy g.
 */
#define PHILLIPS_B_1 K(-0.18)
#define PHILLIPS_B_2 K(-0.04)
#define PHILLIPS_C_1 K(0.48)
#define PHILLIPS_C_2 K(0.3)
#define STAGNANT_WIND K(0.1) /* m s-1; a numerical floor on the incident flow, where it is calm or reversed */
#define FLAT_GROUND K(0.01)  /* m; a numerical floor on standard deviations and heights */

/* Beljaars et al. (2004): beta C_md C_corr = 1 * 0.005 * 0.6, and the fit to the integral over the hills' spectrum. */
#define FORM_DRAG_FACTOR K(0.005 * 0.6 * 2.109)
#define FORM_DRAG_DEPTH K(1500) /* m */
#define FORM_DRAG_POWER K(-1.2)
/* Their spectrum's a2 over the variance: k1^(n1 - n2) / (I_H k_flt^n1), with k1 = 0.003, I_H = 0.00102 and
 * k_flt = 0.00035 m-1, n1 = -1.9 and n2 = -2.8. */
#define HILL_SPECTRUM K(1.42738e-6)
#define FORM_DRAG_TOP K(9000) /* m; the decay has reached 4e-7 */

typedef struct {
    real u, v;
} Wind;

/* The direction of the mean wind on the mountains' flanks, as a unit vector, or zero. */
KERNEL Wind incident_direction(const GwdColumn *c, real deviation, int levels)
{
    real base = spread(K(0)), u = base, v = base;
    for (int k = levels - 1; k >= 0 && any(base < INCIDENT_FLOW_TOP * deviation); k--) {
        Layer layer = read_layer(c, k);
        real top = base + layer_depth(layer);
        real part =
            maximum(minimum(top, INCIDENT_FLOW_TOP * deviation) - maximum(base, INCIDENT_FLOW_BASE * deviation), 0);
        u += part * layer.u;
        v += part * layer.v;
        base = top;
    }
    real per_size = 1 / maximum(square_root(square(u) + square(v)), K(1e-10));
    Wind unit = {u * per_size, v * per_size};
    return unit;
}

/* A height, and the non-dimensional height up to it: the integral of N / U from the ground. */
typedef struct {
    real height, phase;
} Climb;

/* Climbs until either reaches its limit. N is the mean of a layer's interfaces, and U is along the incident flow. */
KERNEL Climb climb_until(const GwdColumn *c, Wind incident, Climb limit, int levels)
{
    const real zero = spread(K(0));
    Climb climb = {zero, zero};
    Layer layer = read_layer(c, levels - 1);
    real frequency_below = zero;
    mask climbing = (limit.height > 0) & (limit.phase > 0);
    for (int k = levels - 1; k >= 0 && any(climbing); k--) {
        Layer above = k > 0 ? read_layer(c, k - 1) : layer;
        real frequency = between(above, layer).frequency, depth = layer_depth(layer);
        real wind = maximum(layer.u * incident.u + layer.v * incident.v, STAGNANT_WIND);
        real rate = layer_frequency(frequency, frequency_below, k, levels) / wind;
        real room = minimum(limit.height - climb.height, (limit.phase - climb.phase) / rate);
        real part = choose(climbing, minimum(depth, room), 0);
        climb.height += part;
        climb.phase += part * rate;
        climbing &= room > depth;
        frequency_below = frequency;
        layer = above;
    }
    return climb;
}

typedef struct {
    real deviation, slope, anisotropy;
    Direction axis;       /* of the steepest slope */
    real blocking_height; /* m */
} Mountains;

/* Air goes over the peaks only from within a non-dimensional height of blocking_froude below them. */
KERNEL real blocking_height(const GwdColumn *c, const GwdOptions *p, real deviation, int levels)
{
    Wind incident = incident_direction(c, deviation, levels);
    Climb limit = {PEAK_HEIGHT * deviation, spread(K(1e10))};
    limit.phase = climb_until(c, incident, limit, levels).phase - p->blocking_froude;
    return climb_until(c, incident, limit, levels).height;
}

KERNEL Mountains read_mountains(const GwdColumn *c, const GwdOptions *p, int levels)
{
    const real zero = spread(K(0));
    Mountains m = {maximum(c->orography_std[0], FLAT_GROUND), zero, zero + 1, {zero + 1, zero}, zero};
    if (!is_bound(c->orography_slope))
        return m;
    m.slope = maximum(c->orography_slope[0], 0);
    m.blocking_height = blocking_height(c, p, c->orography_std[0], levels);
    if (is_bound(c->orography_anisotropy))
        m.anisotropy = clamp(c->orography_anisotropy[0], 0, 1);
    if (is_bound(c->orography_angle))
        m.axis = direction(c->orography_angle[0]);
    return m;
}

/* The drag of elliptical mountains on a wind, as a factor that is 2 across long ridges and 0 along them. */
KERNEL real obstacle_factor(Mountains m, Layer layer)
{
    real across2 = square(layer.u * m.axis.cosine + layer.v * m.axis.sine);
    real along2 = square(layer.v * m.axis.cosine - layer.u * m.axis.sine);
    real per_speed2 = 1 / maximum(across2 + along2, K(1e-20)), g = m.anisotropy;
    real cosine2 = across2 * per_speed2, sine2 = along2 * per_speed2;
    real length_over_width = square_root(ratio(g * g * cosine2 + sine2, maximum(cosine2 + g * g * sine2, K(1e-20))));
    real b = 1 + g * (PHILLIPS_B_1 + g * PHILLIPS_B_2), c = g * (PHILLIPS_C_1 + g * PHILLIPS_C_2);
    return maximum(2 - length_over_width, 0) * (b * cosine2 + c * sine2);
}

/* [m-1], as the mean over a layer that starts at the height `base`, of which only a part may be blocked. */
KERNEL real blocking_coefficient(const GwdOptions *p, Mountains m, Layer layer, real base, real depth)
{
    real blocked = clamp(m.blocking_height - base, 0, depth), height = base + K(0.5) * blocked;
    real width = square_root(ratio(maximum(m.blocking_height - height, 0), height + m.deviation));
    return p->blocking_drag * obstacle_factor(m, layer) * ratio(m.slope, 4 * m.deviation) * width *
           ratio(blocked, depth);
}

/* [m-1] */
KERNEL real form_drag_coefficient(const GwdOptions *p, real deviation, real height)
{
    real z = clamp(height, FLAT_GROUND, FORM_DRAG_TOP), scaled = z * (1 / FORM_DRAG_DEPTH);
    real profile = exponential(FORM_DRAG_POWER * logarithm(z) - scaled * square_root(scaled));
    return choose(height < FORM_DRAG_TOP, p->form_drag * FORM_DRAG_FACTOR * HILL_SPECTRUM * square(deviation) * profile,
                  0);
}

/* Adds to an export that the waves have written. */
KERNEL void add_to(Profile tendency, int k, real more)
{
    report(tendency, k, tendency[k] + more);
}

/* Slows layer k by both drags, and heats it with the energy that it loses. Returns the force on the ground [Pa].
 * The step V / (1 + coefficient |V| dt) solves the drag law exactly, so the wind never reverses. */
KERNEL Wind slow_layer(const GwdColumn *c, const GwdOptions *p, Layer layer, real blocking, real form, int k, scalar dt)
{
    real speed = square_root(square(layer.u) + square(layer.v));
    real mean_speed = ratio(speed, fused(dt * speed, blocking + form, 1));
    Wind unit = {-mean_speed * layer.u, -mean_speed * layer.v}; /* the tendency for a coefficient of 1 */
    real dudt = (blocking + form) * unit.u, dvdt = (blocking + form) * unit.v;
    real dtdt = -work_on_wind(p, layer, dudt, dvdt, dt) * (1 / CP_AIR);
    report(c->dudt_blocking, k, blocking * unit.u);
    report(c->dvdt_blocking, k, blocking * unit.v);
    report(c->dudt_form_drag, k, form * unit.u);
    report(c->dvdt_form_drag, k, form * unit.v);
    add_to(c->dudt_gwd, k, dudt);
    add_to(c->dvdt_gwd, k, dvdt);
    add_to(c->dtdt_gwd, k, dtdt);
    c->u[k] = fused(dt, dudt, layer.u) + 0;
    c->v[k] = fused(dt, dvdt, layer.v) + 0;
    c->temperature[k] = fused(dt, dtdt, layer.temperature);
    real mass = (layer.base - layer.top) * (1 / GRAVITY);
    Wind force = {-mass * dudt, -mass * dvdt};
    return force;
}

KERNEL void low_level_drag(const GwdColumn *c, const GwdOptions *p, Step step)
{
    const real zero = spread(K(0));
    Wind stress = {zero, zero};
    real blocked = zero;
    int k = step.levels - 1;
    if (is_bound(c->orography_slope) || is_bound(c->orography_small_std)) {
        Mountains mountains = read_mountains(c, p, step.levels);
        real hills = zero, base = zero;
        if (is_bound(c->orography_small_std))
            hills = maximum(c->orography_small_std[0], 0);
        blocked = mountains.blocking_height;
        for (; k >= 0 && any((base < blocked) | ((hills > 0) & (base < FORM_DRAG_TOP))); k--) {
            Layer layer = read_layer(c, k);
            real depth = layer_depth(layer);
            Wind force = slow_layer(c, p, layer, blocking_coefficient(p, mountains, layer, base, depth),
                                    form_drag_coefficient(p, hills, base + K(0.5) * depth), k, step.dt);
            stress.u += force.u;
            stress.v += force.v;
            base += depth;
        }
    }
    const Profile parts[] = {c->dudt_blocking, c->dvdt_blocking, c->dudt_form_drag, c->dvdt_form_drag};
    UNROLL
    for (int n = 0; n < 4; n++)
        for (int above = k; is_bound(parts[n]) && above >= 0; above--)
            parts[n][above] = zero;
    report(c->blocking_height, 0, blocked);
    report(c->low_level_stress_u, 0, stress.u);
    report(c->low_level_stress_v, 0, stress.v);
}

#endif
