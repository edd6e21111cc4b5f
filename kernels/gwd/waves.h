/* Gravity waves on their way up: each keeps its momentum until it breaks or meets a critical level. */
#ifndef KERNELS_GWD_WAVES_H
#define KERNELS_GWD_WAVES_H

#include "kernels/gwd/sources.h"

enum { BACKGROUND_WAVES = 9, SPONGE_INTERFACES = 6 };

/* GEOS's factors on the saturation stress at the top interfaces, so that every wave breaks below the lid. */
TABLE scalar sponge_taper[SPONGE_INTERFACES] = {0, K(0.02), K(0.05), K(0.1), K(0.2), K(0.5)};

#define PER_BREAKING_PRESSURE K(1e-3) /* Pa-1; GEOS makes the orographic wave break above 10 hPa */

/* Upward fluxes of momentum in their source's direction [Pa]. Each has the sign of its phase speed less the wind. */
typedef struct {
    Source orographic, background;
    real orographic_flux, background_flux[BACKGROUND_WAVES];
} Waves;

/* Of background wave n, relative to the ground [m s-1]. */
KERNEL real phase_speed(const GwdOptions *p, int n)
{
    const int stationary = BACKGROUND_WAVES / 2;
    return (scalar)(n - stationary) * p->phase_speed_step;
}

/* The wind in the first layer that a source's waves enter. */
KERNEL real launch_wind(const GwdColumn *c, Source source)
{
    real layer = maximum(source.level - 1, 0);
    return along(source, at_level(c->u, layer), at_level(c->v, layer));
}

/* The stress of background wave n, over that of the stationary one: a Gaussian in phase speed. */
KERNEL real source_spectrum(const GwdOptions *p, int n)
{
    return decay(square(phase_speed(p, n) / p->spectrum_width)).left;
}

KERNEL Waves launch(const GwdColumn *c, const GwdOptions *p, int levels)
{
    Waves w;
    w.orographic = orographic_source(c, p, levels);
    w.orographic_flux = choose(launch_wind(c, w.orographic) > 0, -w.orographic.stress, w.orographic.stress);
    w.background = background_source(c, p, levels);
    real wind = launch_wind(c, w.background);
    UNROLL
    for (int n = 0; n < BACKGROUND_WAVES; n++) {
        real stress = w.background.stress * source_spectrum(p, n);
        w.background_flux[n] = choose(wind > phase_speed(p, n), -stress, stress);
    }
    return w;
}

/* The largest flux that passes interface k, over wavenumber times relative wind cubed (Lindzen 1981) [kg s m-3]. */
KERNEL real saturation_factor(const GwdOptions *p, Layer above, Layer below, int k)
{
    Interface face = between(above, below);
    real factor = ratio(K(0.5) * p->critical_froude2 * face.density, face.frequency);
    if (k >= SPONGE_INTERFACES)
        return factor;
    return choose(below.top < p->sponge_pressure, sponge_taper[k] * factor, factor);
}

/* The factor by which the orographic wave's wavenumber, and so its saturation stress, falls aloft. */
KERNEL real wavenumber_aloft(real pressure)
{
    return cube(minimum(pressure * PER_BREAKING_PRESSURE, 1));
}

/* Cuts a flux down to saturation, and returns the loss. Past a critical level their signs differ, and none is left. */
KERNEL real break_wave(real *flux, mask launched, real saturated)
{
    real entering = *flux;
    *flux = choose(launched, clamp(saturated, minimum(entering, 0), maximum(entering, 0)), entering);
    return entering - *flux;
}

/* What the waves leave in the air. */
typedef struct {
    real orographic, background; /* momentum [Pa] */
    real energy;                 /* the stationary orographic wave carries none [W m-2] */
} Deposit;

/* A wave's flux of energy is its phase speed times its flux of momentum (Eliassen and Palm 1961). */
KERNEL Deposit add_background(Deposit left, real momentum, real speed)
{
    left.background += momentum;
    left.energy = fused(speed, momentum, left.energy);
    return left;
}

/* What would leave through an open lid is shared by mass between the top layer and the air above it. */
KERNEL Deposit share_with_lid(const GwdOptions *p, Waves *w, Layer layer, Deposit left)
{
    real share = (layer.base - layer.top) / layer.base;
    left.orographic += share * w->orographic_flux;
    w->orographic_flux -= share * w->orographic_flux;
    UNROLL
    for (int n = 0; n < BACKGROUND_WAVES; n++) {
        real lost = share * w->background_flux[n];
        w->background_flux[n] -= lost;
        left = add_background(left, lost, phase_speed(p, n));
    }
    return left;
}

/* Takes the waves through layer k. As in GEOS, the wind at its top is that of the layer above. */
KERNEL Deposit cross_layer(const GwdOptions *p, Waves *w, Layer layer, Layer above, int k)
{
    real zero = spread(K(0)), factor = saturation_factor(p, above, layer, k);
    Deposit left = {zero, zero, zero};

    real saturated =
        factor * w->orographic.wavenumber * wavenumber_aloft(layer.top) * cube(-along(w->orographic, above.u, above.v));
    left.orographic = break_wave(&w->orographic_flux, w->orographic.level > (scalar)k, saturated);

    mask launched = w->background.level > (scalar)k;
    if (any(launched)) {
        real wind = along(w->background, above.u, above.v), scale = factor * w->background.wavenumber;
        UNROLL
        for (int n = 0; n < BACKGROUND_WAVES; n++) {
            real lost = break_wave(&w->background_flux[n], launched, scale * cube(phase_speed(p, n) - wind));
            left = add_background(left, lost, phase_speed(p, n));
        }
    }
    return k == 0 ? share_with_lid(p, w, layer, left) : left;
}

#endif
