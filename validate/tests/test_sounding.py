"""CAPE and inhibition against an integration of the pseudo-adiabat, and the tropopause against its definition."""

import numpy as np
import pytest
from harness import (
    CP,
    GRAVITY,
    R_DRY,
    assert_columns_independent,
    assert_same_bits,
    compute,
    exports,
    extreme_atmospheres,
    middles,
    weather,
)

import colphys

MASS_RATIO = 18.015 / 28.965
CP_VAPOUR, CP_LIQUID = 1870, 4190


def saturation_ratio(temperature, pressure):
    """Bolton (1980)."""
    vapour = 611.2 * np.exp(17.67 * (temperature - 273.15) / (temperature - 29.65))
    return MASS_RATIO * vapour / (pressure - vapour)


def virtual(temperature, ratio):
    return temperature * (1 + ratio / MASS_RATIO) / (1 + ratio)


def pseudo_adiabatic_slope(temperature, pressure):
    """dT / d ln p from the first law, with a latent heat that varies and the heat capacity of the vapour."""
    ratio, latent = saturation_ratio(temperature, pressure), 2.501e6 - (CP_LIQUID - CP_VAPOUR) * (temperature - 273.15)
    by_temperature = (saturation_ratio(temperature + 0.01, pressure) - ratio) / 0.01
    by_pressure = -ratio * (1 + ratio / MASS_RATIO)
    work = R_DRY * temperature * (1 + ratio / MASS_RATIO)
    return (work - latent * by_pressure) / (CP + ratio * CP_VAPOUR + latent * by_temperature)


def interpolated(wanted, pressure, values):
    return np.array([np.interp(np.log(x), np.log(p), y) for x, p, y in zip(wanted, pressure, values, strict=True)])


def lifted(inputs, temperature=None, humidity=None):
    """The five exports, as sums over 3000 points, for a parcel that rises from the lowest layer."""
    pressure = middles(inputs["pressure_hl"])
    path = np.geomspace(pressure[:, -1], pressure[:, 0], 3000).T
    step = np.log(path[:, 1] / path[:, 0])
    t = inputs["temperature"][:, -1:] if temperature is None else temperature[:, None]
    q = inputs["q"][:, -1:] if humidity is None else humidity[:, None]
    ratio = q / (1 - q)
    dry = t * (path / path[:, :1]) ** (R_DRY * (1 + ratio / MASS_RATIO) / (CP + ratio * CP_VAPOUR))
    saturated = saturation_ratio(dry, path) <= ratio

    cloud = np.geomspace((path * saturated).max(1), path[:, -1], 150)
    moist, h = [(dry * saturated).max(1)], np.log(cloud[1] / cloud[0])
    for p in cloud[:-1]:
        midway = moist[-1] + h / 2 * pseudo_adiabatic_slope(moist[-1], p)
        moist.append(moist[-1] + h * pseudo_adiabatic_slope(midway, p * np.exp(h / 2)))
    t = np.where(saturated, interpolated(path, cloud[::-1].T, np.array(moist)[::-1].T), dry)
    around = interpolated(path, pressure, virtual(inputs["temperature"], inputs["q"] / (1 - inputs["q"])))
    excess = virtual(t, np.minimum(ratio, saturation_ratio(t, path))) - around
    buoyant, work = saturated & (excess > 0), -R_DRY * step[:, None] * excess
    free = np.maximum.accumulate(buoyant, axis=1)
    return {
        "cape": (work * buoyant).sum(1),
        "convective_inhibition": -(work.clip(None, 0) * ~free).sum(1) * free[:, -1],
        "lifting_condensation_pressure": (path * saturated).max(1),
        "free_convection_pressure": (path * buoyant).max(1),
        "equilibrium_pressure": np.where(buoyant, path, np.inf).min(1, initial=2e5) * free[:, -1],
    }


def soundings(levels, lid=5000):
    """From cool and stable to hot and explosive. Some have a cap, some a warm layer aloft, some a hot ground."""
    rng = np.random.default_rng(5)

    def uniform(low, high):
        return rng.uniform(low, high, (40, 1))

    pressure_hl = np.linspace(lid, uniform(85000, 102000)[:, 0], levels + 1).T
    pressure = middles(pressure_hl)
    sigma = pressure / pressure_hl[:, -1:]
    temperature = np.maximum(uniform(285, 306) * sigma ** uniform(0.17, 0.23), uniform(195, 215))
    for centre, width, most in [(0.85, 0.08, 3), (0.5, 0.06, 8), (1, 0.03, 2)]:
        temperature += uniform(-most, most).clip(0) * np.exp(-(((sigma - centre) / width) ** 2))
    ratio = saturation_ratio(temperature, pressure) * uniform(0.45, 0.98) * sigma**2
    return {"pressure_hl": pressure_hl, "temperature": temperature, "q": ratio / (1 + ratio)}


def assert_parcels_agree(ours, theirs):
    np.testing.assert_allclose(ours["cape"], theirs["cape"], rtol=0.01, atol=30)  # 0.1 K through the troposphere
    np.testing.assert_allclose(ours["lifting_condensation_pressure"], theirs["lifting_condensation_pressure"], atol=250)
    clear = theirs["cape"] > 100  # elsewhere the levels hang on hundredths of a kelvin
    assert clear.sum() > 15
    np.testing.assert_allclose(ours["convective_inhibition"][clear], theirs["convective_inhibition"][clear], 0.03, 2)
    for name, tolerance in {"free_convection_pressure": 1000, "equilibrium_pressure": 400}.items():
        np.testing.assert_allclose(ours[name][clear], theirs[name][clear], atol=tolerance)


@pytest.mark.parametrize(("levels", "lid"), [(40, 5000), (300, 5000), (30, 60000)], ids=["coarse", "fine", "low lid"])
def test_the_parcel_follows_the_first_law(levels, lid):
    inputs = soundings(levels, lid)
    assert_parcels_agree(compute("sounding", inputs), lifted(inputs))


def test_a_mixed_parcel_has_the_mean_potential_temperature_and_humidity():
    inputs = soundings(100)
    pressure_hl, pressure = inputs["pressure_hl"], middles(inputs["pressure_hl"])
    weights = np.diff(np.maximum(pressure_hl, pressure_hl[:, -1:] - 5000))
    brought_down = inputs["temperature"] * (pressure[:, -1:] / pressure) ** (R_DRY / CP)
    means = [np.average(x, axis=1, weights=weights) for x in (brought_down, inputs["q"])]
    assert_parcels_agree(compute("sounding", inputs, options={"sounding.parcel_depth": 5000}), lifted(inputs, *means))


@pytest.mark.parametrize(("warmth", "humidity"), [(260, 1e-3), (300, 0), (300, -1e-5)])
def test_isothermal_air_has_no_free_convection(warmth, humidity):
    out = compute("sounding", soundings(20) | {"temperature": warmth, "q": humidity})
    for name in ("cape", "convective_inhibition", "free_convection_pressure", "equilibrium_pressure"):
        assert not out[name].any()


def test_the_tropopause_of_the_standard_atmosphere():
    """It is at 11 km, 226.32 hPa and 216.65 K."""
    height = np.arange(20125, -126, -250.0)
    temperature = np.maximum(288.15 - 6.5e-3 * height, 216.65)
    pressure = 101325 * (temperature / 288.15) ** (GRAVITY / R_DRY / 6.5e-3)
    pressure *= np.exp(-GRAVITY / R_DRY / 216.65 * np.maximum(height - 11000, 0))
    pressure[-1] = 101325
    inputs = {
        "pressure_hl": pressure[None],
        "temperature": np.maximum(288.15 - 6.5e-3 * middles(height), 216.65),
        "q": 0,
    }
    out = compute("sounding", inputs)
    assert out["tropopause_pressure"] == pytest.approx(22632, rel=1e-3)
    assert out["tropopause_temperature"] == pytest.approx(216.65)
    assert out["tropopause_height"] == pytest.approx(11000, abs=5)


def wmo_tropopause(pressure, temperature, height, max_pressure):
    """Each level in turn, against every point within 2 km. The arrays start at the ground."""
    for p, t, z in zip(pressure, temperature, height, strict=True):
        points = np.r_[height[(height > z) & (height < z + 2000)], z + 2000]
        lapse = (t - np.interp(points, height, temperature)) / (points - z)
        if p <= max_pressure and z + 2000 <= height[-1] and lapse.max() <= 2e-3:
            return p, t, z
    return 0, 0, 0


@pytest.mark.parametrize(("levels", "max_pressure"), [(8, None), (60, None), (200, None), (60, 7e4)])
def test_the_tropopause_is_the_lowest_level_that_meets_the_definition(levels, max_pressure):
    """The lapse rate is random, so there are shallow inversions and stable layers, and columns with no tropopause."""
    rng = np.random.default_rng(levels)
    pressure_hl = np.geomspace(rng.uniform(4e3, 3e4, 60), 1e5, levels + 1).T
    pressure = middles(pressure_hl)[:, ::-1]
    lapse = rng.uniform(-2e-3, 7e-3, pressure.shape) + 3e-3 * (pressure > rng.uniform(1e4, 6e4, (60, 1)))
    temperature = 300 * np.exp(np.cumsum(R_DRY / GRAVITY * lapse * np.diff(np.log(pressure_hl[:, ::-1])), axis=1))
    q = 0.02 * (pressure / 1e5) ** 3
    warmth = virtual(temperature, q / (1 - q))
    rise = (
        -R_DRY / GRAVITY * np.c_[warmth[:, 0], middles(warmth)] * np.diff(np.log(np.c_[pressure_hl[:, -1], pressure]))
    )
    columns = zip(pressure, temperature, np.cumsum(rise, axis=1), strict=True)
    expected = np.array([wmo_tropopause(*column, max_pressure or 5e4) for column in columns]).T
    assert 0 < np.count_nonzero(expected[0]) < 60
    inputs = {"pressure_hl": pressure_hl, "temperature": temperature[:, ::-1], "q": q[:, ::-1]}
    out = compute("sounding", inputs, options=max_pressure and {"sounding.tropopause_max_pressure": max_pressure})
    np.testing.assert_allclose([out[f"tropopause_{x}"] for x in ("pressure", "temperature", "height")], expected, 1e-5)


@pytest.mark.parametrize("levels", [1, 2, 50])
def test_any_air_gives_finite_results_that_depend_on_its_column_alone(levels):
    inputs = extreme_atmospheres(levels, 300, levels)
    for options in ({}, {"sounding.parcel_depth": 1e4}):
        assert all(
            (values >= 0).all() and (values < 1e6).all()
            for values in compute("sounding", inputs, options=options).values()
        )
        assert_columns_independent("sounding", inputs, options=options)


def test_physics_describes_the_state_that_it_is_given_and_only_on_request():
    inputs, names = weather(1, 20, 30), set(exports("sounding")) - {"column_status"}
    assert not any(colphys.Handle("physics", 1, 1).fields[name].principal for name in names)
    plain, alone = compute("physics", inputs, steps=1), compute("sounding", inputs)
    assert alone["cape"].any()
    for name in names:
        assert_same_bits(compute("physics", inputs, steps=1, outputs=[name]), plain | {name: alone[name]})
