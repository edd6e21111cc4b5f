"""Each process of gravity-wave drag against its equation in docs/science/gwd.md, evaluated here in float64."""

from types import SimpleNamespace

import numpy as np
import pytest
from harness import CP, GRAVITY, R_DRY, REAL, compute, exports, middles

COLUMNS, LEVELS, DT = 180, 30, 1800
DOCUMENTED = {
    "wavenumber": 6.28e-5,
    "critical_froude2": 0.5,
    "orographic_efficiency": 0.25,
    "min_wind": 2,
    "min_displacement": 10,
    "background_efficiency": 0.125,
    "launch_stress": 6.4e-3,
    "launch_pressure": 4e4,
    "phase_speed_step": 10,
    "spectrum_width": 30,
    "sponge_pressure": 1e4,
    "max_tendency": 500 / 86400,
    "finite_step": 1,
}
RETUNED = {name: value * (0.6 + 0.09 * n) for n, (name, value) in enumerate(DOCUMENTED.items())}
RETUNED |= {"finite_step": 0.5, "max_tendency": 3e-5, "min_wind": 6, "min_displacement": 50}
EACH = np.arange(COLUMNS)


def columns(with_references):
    """Every degree of latitude; turning winds, some calm; a few unstable layers; lids from 1 Pa to 300 hPa."""
    rng = np.random.default_rng(2)

    def uniform(low, high, count=1):
        return rng.uniform(low, high, (COLUMNS, count))

    lid = rng.choice([1, 300, 5e3, 3e4], (COLUMNS, 1))
    sigma = np.cumsum(np.c_[np.zeros(COLUMNS), uniform(0.5, 1, LEVELS) * np.geomspace(1, 0.03, LEVELS)], axis=1)
    pressure_hl = lid * (uniform(8e4, 1e5) / lid) ** (sigma / sigma[:, -1:])
    pressure = middles(pressure_hl)
    speed = rng.choice([0.03, 0.3, 1, 1, 3], (COLUMNS, 1))
    wind = (
        speed * (uniform(2, 20) + uniform(-4, 4, LEVELS)) * np.exp(1j * np.cumsum(uniform(-0.3, 0.3, LEVELS), axis=1))
    )
    wind[::9, -1] *= -0.1
    temperature = np.maximum(290 * (pressure / 1e5) ** 0.12, 220) + uniform(-0.1, 0.1, LEVELS)
    temperature[::7, -3] += 15
    inputs = {
        "pressure_hl": pressure_hl,
        "temperature": temperature,
        "u": wind.real,
        "v": wind.imag,
        "lat": (EACH + 0.2) / 2 * (-1) ** EACH,
        "orography_std": rng.permutation(np.geomspace(3, 3000, COLUMNS)),
    }
    if with_references:
        inputs |= {"reference_pressure_hl": 1.2 * pressure_hl, "height": 7e3 * np.log(pressure_hl[:, -1:] / pressure)}
    return {name: values.astype(REAL).astype(float) for name, values in inputs.items()}


def along(wind, direction):
    """Winds and directions are complex numbers, u + iv."""
    return (wind * direction.conj()[:, None]).real


@pytest.fixture(scope="module", params=[DOCUMENTED, RETUNED], ids=["defaults", "retuned"])
def case(request):
    """The air, the options, and what the scheme gives with and without its limit."""
    retuned = request.param is RETUNED
    inputs = columns(retuned)
    options = {f"gwd.{name}": value for name, value in RETUNED.items()} if retuned else {}
    c = SimpleNamespace(**inputs, **request.param)
    c.limited = compute("gwd", inputs, DT, steps=1, outputs=exports("gwd"), options=options)
    c.free = compute("gwd", inputs, DT, outputs=exports("gwd"), options=options | {"gwd.max_tendency": 10})

    c.wind, c.mass = c.u + 1j * c.v, np.diff(c.pressure_hl) / GRAVITY
    c.density = middles(c.pressure_hl) / (R_DRY * c.temperature)
    depth = c.mass / c.density
    c.height = inputs.get("height", np.cumsum(depth[:, ::-1], axis=1)[:, ::-1] - depth / 2)
    # At the top of each layer; the lid is isothermal.
    temperature = np.c_[c.temperature[:, 0], middles(c.temperature)]
    c.density_hl = c.pressure_hl[:, :-1] / (R_DRY * temperature)
    lapse = np.c_[np.zeros(COLUMNS), np.diff(c.temperature) / np.diff(middles(c.pressure_hl))]
    c.frequency_hl = np.sqrt(np.maximum(GRAVITY**2 / temperature * (1 / CP - c.density_hl * lapse), 1e-8))
    return c


def mountain_source(c):
    """The launch interface, the direction and the stress."""
    peak = 2 * c.orography_std
    inside = np.c_[np.sqrt(c.height[:, 1:] * c.height[:, :-1]) < peak[:, None], np.ones(COLUMNS, bool)]
    inside[:, : LEVELS // 2 - 1] = False
    frequency = middles(np.c_[c.frequency_hl, c.frequency_hl[:, -1]])
    rho, n, wind = (np.average(x, axis=1, weights=c.mass * inside) for x in (c.density, frequency, c.wind))
    speed = abs(wind)
    stress = c.wavenumber / 2 * rho * n * speed * np.minimum(peak**2, c.critical_froude2 * (speed / n) ** 2)
    launches = (speed > c.min_wind) & (peak > c.min_displacement) & (along(c.wind, wind)[:, -1] >= 0)
    return inside.argmax(axis=1), wind / speed, stress * launches


def background_source(c):
    """The launch interface, the direction, the phase speeds, each one's stress, and the wavenumber."""
    level = (getattr(c, "reference_pressure_hl", c.pressure_hl)[:, 1:-1] < c.launch_pressure).sum(axis=1)
    wind = (c.wind[EACH, level - 1] + c.wind[EACH, level]) / 2
    lat = abs(c.lat)
    profile = np.select(
        [lat <= 3, lat < 15.3, lat < 31, lat < 60],
        [0.9, 0.9 * np.exp(-(((lat - 3) / 8) ** 2)), 0.1, 0.5 * np.exp(-(((lat - 60) / 23) ** 2))],
        0.5 * np.exp(-(((lat - 60) / 70) ** 2)),
    )
    speeds = c.phase_speed_step * np.arange(-4, 5)
    stresses = [
        c.launch_stress * profile * np.exp(-((speed / c.spectrum_width) ** 2)) * (level > 0) for speed in speeds
    ]
    shortening = np.where(lat < 15, 1 / 7, 1 + np.tanh((lat - 20) / 6) / 2 - np.tanh((lat + 20) / 6) / 2)
    return level, wind / np.maximum(abs(wind), 0.1), speeds, stresses, c.wavenumber * shortening[:, None]


def propagate(c, level, direction, phase_speed, stress, wavenumber):
    """One wave's upward flux of momentum at each interface, with its launch value below its source."""
    relative = phase_speed - along(np.c_[c.wind[:, 0], c.wind[:, :-1]], direction)
    sign = np.sign(relative[EACH, level])[:, None]
    taper = np.where(c.pressure_hl[:, :-1] < c.sponge_pressure, [0, 0.02, 0.05, 0.1, 0.2, 0.5] + [1] * (LEVELS - 6), 1)
    saturated = taper * c.critical_froude2 * wavenumber * c.density_hl * (sign * relative) ** 3 / (2 * c.frequency_hl)
    passes = np.c_[np.where(np.arange(LEVELS) < level[:, None], saturated.clip(0), np.inf), stress]
    flux = sign * np.minimum.accumulate(passes[:, ::-1], axis=1)[:, ::-1]
    flux[:, 0] *= c.pressure_hl[:, 0] / c.pressure_hl[:, 1]  # the lid's share
    return flux


def background_fluxes(c):
    level, direction, speeds, stresses, wavenumber = background_source(c)
    fluxes = [propagate(c, level, direction, *wave, wavenumber) for wave in zip(speeds, stresses, strict=True)]
    return c.background_efficiency * np.array(fluxes)


def background_gain(c, weights):
    """What each kg of air gains of the waves' weighted momentum. The air below the source pays, evenly by volume."""
    deposit = np.diff(np.tensordot(weights, background_fluxes(c), 1))
    volume = (np.arange(LEVELS) >= background_source(c)[0][:, None]) * c.mass / c.density
    return (deposit - deposit.sum(1, keepdims=True) * volume / volume.sum(1, keepdims=True)) / c.mass


def vector(out, pattern):
    return out[pattern.format("u")].astype(float) + 1j * out[pattern.format("v")]


def background_drag(out):
    return vector(out, "d{}dt_gwd") - vector(out, "d{}dt_orographic")


def assert_close(actual, expected, scale=None):
    """To a share of each column's largest value."""
    scale = abs(expected if scale is None else scale).max(axis=1, keepdims=True)
    assert np.count_nonzero(scale) > COLUMNS / 4
    assert (abs(actual - expected) <= 1e-4 * scale).all(), np.nanmax(abs(actual - expected) / (scale + 1e-300))


def test_mountains_launch_a_linear_wave_along_the_mean_inflow(case):
    level, direction, stress = mountain_source(case)
    entered = along(case.wind, direction)[EACH, level - 1]
    expected = case.orographic_efficiency * stress * direction * np.sign(entered)
    assert_close(vector(case.free, "orographic_stress_{}")[:, -1:], expected[:, None])


def test_the_mountain_wave_saturates(case):
    level, direction, stress = mountain_source(case)
    wavenumber = case.wavenumber * np.minimum(case.pressure_hl[:, :-1] / 1000, 1) ** 3
    flux = case.orographic_efficiency * propagate(case, level, direction, 0, stress, wavenumber) * direction[:, None]
    assert_close(vector(case.free, "orographic_stress_{}"), -flux)
    assert_close(vector(case.free, "d{}dt_orographic") * case.mass, np.diff(flux), flux)


def test_the_background_has_its_spectrum_and_latitude_profile(case):
    level, _, _, stresses, _ = background_source(case)
    expected = case.background_efficiency * sum(stresses)
    assert_close(case.free["background_stress"][EACH, level, None], expected[:, None])


def test_the_background_waves_saturate(case):
    launched = np.arange(LEVELS + 1) <= background_source(case)[0][:, None]
    assert_close(case.free["background_stress"], launched * abs(background_fluxes(case)).sum(axis=0))


def test_the_background_moves_momentum_up_from_below_its_source(case):
    expected = background_gain(case, np.ones(9)) * background_source(case)[1][:, None]
    moved = abs(vector(case.free, "d{}dt_orographic")) * case.mass + case.free["background_stress"][:, 1:]
    assert_close(background_drag(case.free) * case.mass, expected * case.mass, moved)


def test_the_heating_is_the_waves_energy_less_the_work_on_the_wind(case):
    drag = vector(case.limited, "d{}dt_gwd")
    launched = [out["background_stress"].max(1, keepdims=True) for out in (case.limited, case.free)]
    work = ((case.wind + case.finite_step * DT / 2 * drag) * drag.conj()).real
    gain = background_gain(case, background_source(case)[2]) * launched[0] / launched[1].clip(1e-30)
    assert_close(CP * case.limited["dtdt_gwd"], gain - work, abs(gain) + abs(work))


def test_each_source_is_scaled_down_to_the_largest_tendency(case):
    level, direction = background_source(case)[:2]
    mountain = vector(case.free, "d{}dt_orographic")
    aloft = background_gain(case, np.ones(9)) * direction[:, None] * (np.arange(LEVELS) < level[:, None])
    shares = [
        case.max_tendency / np.maximum(abs(x).max(1, keepdims=True), case.max_tendency) for x in (mountain, aloft)
    ]
    assert (shares[0] < 1).any()
    assert (shares[1] < 1).any() or case.max_tendency == DOCUMENTED["max_tendency"]
    together = shares[0] * mountain + shares[1] * background_drag(case.free)
    assert_close(vector(case.limited, "d{}dt_gwd"), together)
    assert_close(vector(case.limited, "d{}dt_orographic"), shares[0] * mountain)
    assert_close(vector(case.limited, "orographic_stress_{}"), shares[0] * vector(case.free, "orographic_stress_{}"))
    assert_close(case.limited["background_stress"], shares[1] * case.free["background_stress"])


def test_a_step_adds_the_tendencies(case):
    for name, rate in {"u": "dudt_gwd", "v": "dvdt_gwd", "temperature": "dtdt_gwd"}.items():
        expected = getattr(case, name) + DT * case.limited[rate].astype(float)
        np.testing.assert_allclose(case.limited[name], expected, rtol=2e-7, atol=1e-12)
