"""The equations of docs/science/ocean_mixing.md for one column, in float64, as plainly as they can be written."""

from types import SimpleNamespace

import numpy as np
from harness import GRAVITY

KARMAN = 0.4
C_SCALAR = 24 * 17**0.5
DOCUMENTED = {
    "critical_richardson": 0.3,
    "surface_layer_fraction": 0.1,
    "shear_diffusivity": 0.005,
    "shear_richardson": 0.7,
    "convective_diffusivity": 1,
    "background_viscosity": 1e-4,
    "background_diffusivity": 1e-5,
    "solar_red_fraction": 0.67,
    "solar_red_depth": 1,
    "solar_blue_depth": 17,
    "density": 1026,
    "heat_capacity": 3992,
    "rotation_rate": 7.292115e-5,
}


def column(inputs, index, options):
    c = SimpleNamespace(**{name: values[index] for name, values in inputs.items()}, **options)
    c.z = c.depth_hl
    c.d = (c.z[1:] + c.z[:-1]) / 2
    c.current = c.ocean_u + 1j * c.ocean_v
    c.stress = (c.surface_stress_u + 1j * c.surface_stress_v) / c.density
    c.salt_flux = -c.ocean_salinity[0] * c.ocean_freshwater_flux / c.density
    warmer, saltier = (x - x[0] for x in (c.ocean_temperature, c.ocean_salinity))
    c.b = GRAVITY * (c.thermal_expansion * warmer - c.haline_contraction * saltier)
    c.n2 = -np.diff(c.b) / np.diff(c.d)
    return c


def sunlight(c, x):
    red = c.solar_red_fraction
    share = red * np.exp(-x / c.solar_red_depth) + (1 - red) * np.exp(-x / c.solar_blue_depth)
    return c.ocean_solar_flux * share / (c.density * c.heat_capacity)


def heat_above(c, x):
    return c.ocean_heat_flux / (c.density * c.heat_capacity) + sunlight(c, 0) - sunlight(c, x)


def buoyancy_flux(c, x):
    return GRAVITY * (c.thermal_expansion * heat_above(c, x) - c.haline_contraction * c.salt_flux)


def velocity_scales(c, length, flux):
    """For momentum and scalars."""
    wind, y = abs(c.stress) ** 0.5, KARMAN * length * flux
    if y >= 0:
        return np.full(2, KARMAN * wind**4 / (wind**3 + 5 * y) if wind else 0.0)
    forms = [(-0.2, 1 / 4, 1.8 / 4.2**0.25, 12 / 4.2**0.25), (-1, 1 / 2, -7 * 17**0.5, C_SCALAR)]
    return KARMAN * np.array(
        [
            wind * (1 - 16 * y / wind**3) ** power if y >= limit * wind**3 else np.cbrt(a * wind**3 - b * y)
            for limit, power, a, b in forms
        ]
    )


def bulk_richardson(c):
    share, result = c.surface_layer_fraction, [0]
    for k, d in list(enumerate(c.d))[1:]:
        weights = np.diff(np.minimum(c.z, share * d))
        b, current = (np.average(x, weights=weights) - x[k] for x in (c.b, c.current))
        n = max(c.n2[min(k, len(c.n2) - 1)], 0) ** 0.5
        w = velocity_scales(c, share * d, buoyancy_flux(c, d))[1]
        eddies = max(2.1 - 200 * n, 1.7) * (0.2 / (C_SCALAR * share)) ** 0.5 * d * n * w
        shear2 = abs(current) ** 2 + max(eddies / (KARMAN**2 * c.critical_richardson), 1e-10)
        result.append((1 - share / 2) * d * b / shear2)
    return np.array(result)


def boundary_layer_depth(c):
    ri = bulk_richardson(c)
    k = np.argmax(ri > c.critical_richardson)
    if k == 0:
        return c.d[-1]
    width = c.d[k] - c.d[k - 1]
    slope = (ri[k - 1] - ri[k - 2]) / (c.d[k - 1] - c.d[k - 2]) * width if k > 1 else 0
    roots = np.roots([ri[k] - ri[k - 1] - slope, slope, ri[k - 1] - c.critical_richardson]).real
    return c.d[k - 1] + width * roots[roots >= 0].min()


def coefficients(c, h):
    """Viscosity, diffusivity and the non-local shape, at the interior interfaces."""
    z, share, flux = c.z[1:-1], c.surface_layer_fraction, buoyancy_flux(c, h)

    def shape(x):
        return x / h * (1 - x / h) ** 2

    def profile(x):
        return h * velocity_scales(c, min(x, share * h), flux) * shape(x)

    shear2 = np.maximum(abs(np.diff(c.current) / np.diff(c.d)) ** 2, 1e-10)
    shear = c.shear_diffusivity * (1 - np.clip(c.n2 / (c.shear_richardson * shear2), 0, 1) ** 2) ** 3
    k = np.array([profile(x) if x <= h else [value, value] for x, value in zip(z, shear, strict=True)])
    nonlocal_shape = 10 * KARMAN * np.cbrt(C_SCALAR * KARMAN * share) * shape(z) * (z <= h) * (flux <= 0)
    j = np.flatnonzero(c.d <= h)[-1]
    if j < len(z):
        delta = (h - c.d[j]) / (c.d[j + 1] - c.d[j])
        blend = (1 - delta) * shear[j] + delta * ((1 - delta) ** 2 * profile(c.d[j]) + delta**2 * k[j])
        nonlocal_shape[j] = min(nonlocal_shape[j] * blend[1] / k[j, 1], 10) if k[j, 1] else 0
        k[j] = blend
    convective = c.convective_diffusivity * (z > h) * (c.n2 <= 0)
    return (
        k[:, 0] + convective + c.background_viscosity,
        k[:, 1] + convective + c.background_diffusivity,
        nonlocal_shape,
    )


def backward_euler(c, x, diffusivity, explicit_flux, dt):
    """The new values, from a dense matrix. `explicit_flux` starts at the surface."""
    difference = np.diff(np.eye(len(x)), axis=0)
    mixing = difference.T @ np.diag(diffusivity / np.diff(c.d)) @ difference
    gain = -np.diff(np.r_[explicit_flux, 0]) - mixing @ (x - x[0])
    return x + np.linalg.solve(np.diag(np.diff(c.z)) + dt * mixing, dt * gain)


def step(c, h, viscosity, diffusivity, nonlocal_shape, dt):
    """The new temperature, salinity and current."""
    heat = np.r_[heat_above(c, np.inf), sunlight(c, c.z[1:-1]) + nonlocal_shape * heat_above(c, h)]
    turn = np.exp(-1j * c.rotation_rate * np.sin(np.radians(c.lat)) * dt)
    return (
        backward_euler(c, c.ocean_temperature, diffusivity, heat, dt),
        backward_euler(c, c.ocean_salinity, diffusivity, c.salt_flux * np.r_[1, nonlocal_shape], dt),
        turn * backward_euler(c, turn * c.current, viscosity, np.r_[c.stress, 0 * viscosity], dt),
    )
