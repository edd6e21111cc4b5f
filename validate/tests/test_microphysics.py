from functools import cache

import microphysics_equations as equations
import numpy as np
import pytest
import xarray as xr
from budgets import step_with_budgets
from harness import (
    EPSILON,
    REAL,
    assert_columns_independent,
    assert_same_bits,
    compute,
    exports,
    extreme_atmospheres,
    layer_mass,
    read,
    weather,
)
from microphysics_equations import WATER, saturation
from validate.cases import kinematic

import colphys

EXPORTS = exports("microphysics")
RATES = [name for name in EXPORTS if name.startswith("rate_")]
NUMBERS = ("n_rain", "n_ice", "n_liquid")
KINDS = [f"precip_{kind}" for kind in kinematic.SPECIES]


def random_cells(seed, columns, levels, aerosol=False):
    """Every mixture of species, from traces to storms, between -60 and 25 C and at any humidity."""
    rng = np.random.default_rng(seed)

    def decades(low, high, shape=(columns, levels)):
        return 10 ** rng.uniform(low, high, shape)

    def sometimes(share):
        return rng.uniform(size=(columns, levels)) < share

    pressure_hl = 1e5 * decades(-0.5, 0, (columns, 1)) - np.cumsum(decades(2, 3.5, (columns, levels + 1)), 1)[:, ::-1]
    pressure = (pressure_hl[:, 1:] + pressure_hl[:, :-1]) / 2
    temperature = np.where(sometimes(0.6), *(rng.uniform(*ends, pressure.shape) for ends in [(260, 281), (213, 298)]))
    humidity = 1 + np.where(sometimes(0.6), -1, 0.5) * decades(-2, -0.4)
    cells = {name: np.where(sometimes(0.7), decades(-5, -2.5), decades(-11, -5)) * sometimes(0.6) for name in WATER}
    cells |= {
        "pressure_hl": pressure_hl,
        "temperature": temperature,
        "q": humidity * saturation(temperature, pressure, sometimes(0.3) & (temperature < 273)),
        "n_rain": cells["q_rain"] * decades(5.7, 11.7),
        "n_ice": cells["q_ice"] * decades(8.7, 14.5),
        "w": decades(-2.5, 1) - 0.01,
        "droplet_number": decades(7.3, 9.2, columns),
    }
    if aerosol:
        cells["n_liquid"] = cells["q_liquid"] * decades(9, 16)
        cells |= {"aerosol_number": decades(7.5, 9.5, columns), "aerosol_profile": decades(-1, 0)}
    return {name: values.astype(REAL) for name, values in cells.items()}


def step(inputs, dt, component="microphysics", **arguments):
    return compute(component, inputs, dt, **{"steps": 1, "outputs": exports(component)} | arguments)


@cache
def ours_and_theirs(dt, aerosol):
    inputs = random_cells(1, 2000, 4, aerosol)
    return inputs, step(inputs, dt), equations.step(inputs, dt)


def assert_agrees(ours, expected, floor, what):
    """Single precision puts a few cells across a threshold, or too near saturation for their rate to be known."""
    acts = (abs(expected) > floor) | (abs(ours) > floor)
    wrong = abs(ours - expected) > 2e-3 * abs(expected) + floor
    assert acts.sum() >= 30, f"{what} is hardly tested"
    allowed = 2 + 0.002 * acts.sum() if EPSILON > 1e-10 else 0
    assert wrong.sum() <= allowed, f"{what}: {wrong.sum()} of {acts.sum()} differ"


@pytest.mark.parametrize("name", RATES)
@pytest.mark.parametrize("dt", [0.5, 20])
def test_each_process_follows_its_equation(name, dt):
    inputs, ours, expected = ours_and_theirs(dt, name == "rate_activation")
    near_saturation = name in ("rate_condensation", "rate_rain_evaporation", "rate_homogeneous_freezing")
    floor = 3e-6 * inputs["q"] / dt if near_saturation else 1e-15
    if name == "rate_activation":
        floor = 1e3 / dt
    assert_agrees(ours[name], expected[name], floor, name)


@pytest.mark.parametrize("aerosol", [False, True])
@pytest.mark.parametrize("dt", [0.5, 20])
def test_the_limits_the_numbers_and_the_fall_follow_their_equations(dt, aerosol):
    inputs, ours, expected = ours_and_theirs(dt, aerosol)
    remnant = 1e9 * (expected["q_rain"] < 1e-4 * inputs["q"])  # its size is lost in the rounding of its evaporation
    for name in ("temperature", *WATER, *NUMBERS[: 2 + aerosol]):
        old = inputs[name].astype(float)
        floor = 1e-4 if name == "temperature" else 1e-5 * old + 1e-14
        floor += 3e-6 * inputs["q"] * (name in ("q_liquid", "q_rain"))  # the error of the saturation humidity
        assert_agrees(ours[name] - old, expected[name] - old, floor + remnant * (name == "n_rain"), name)
    floors = dict.fromkeys(KINDS, 1e-12) | {"re_liquid": 0, "re_rain": remnant, "re_ice": 0, "re_snow": 0}
    floors["precip_rain"] += 1e-5 * inputs["q_rain"][:, -1]  # rounding, where nearly all of it freezes
    floors["precip_liquid"] += 1e-8 * inputs["q"][:, -1]  # the error of the saturation humidity, settling at 3 mm/s
    for name, floor in floors.items():
        assert_agrees(ours[name], expected[name], floor, name)
    assert_agrees(10 ** (ours["reflectivity"] / 10), 10 ** (expected["reflectivity"] / 10), 0, "reflectivity")


def test_the_tendencies_of_the_numbers_are_their_changes():
    inputs, ours, _ = ours_and_theirs(20, True)
    for name in NUMBERS:
        np.testing.assert_allclose(20 * ours[f"dn{name[2]}dt_microphysics"], ours[name] - inputs[name], rtol=1e-6)


def test_the_sums_and_paths_are_what_they_say():
    inputs = random_cells(2, 100, 6)
    out = step(inputs, 70)
    liquid, solid = (
        out["precip_liquid"] + out["precip_rain"],
        out["precip_ice"] + out["precip_snow"] + out["precip_graupel"],
    )
    sums = [(out["precip"], liquid + solid), (out["snowfall"], solid)]
    sums += [(out["rain_flux"][:, -1], liquid), (out["snow_flux"][:, -1], solid)]
    paths = {f"{kind}_water_path": f"q_{kind}" for kind in kinematic.SPECIES} | {"precipitable_water": "q"}
    sums += [(out[path], (out[name] * layer_mass(inputs)).sum(1)) for path, name in paths.items()]
    for ours, expected in sums:
        np.testing.assert_allclose(ours, expected, rtol=10 * EPSILON)
    np.testing.assert_array_equal(out["cloud_fraction"], out["q_liquid"] + out["q_ice"] + out["q_snow"] > 1e-8)


def with_precipitation(inputs, seed, aerosol):
    """Any load, with any number or none."""
    rng = np.random.default_rng(seed)
    columns, levels = inputs["q"].shape

    def some(*scales):
        return (
            rng.choice(scales, (columns, 1))
            * rng.uniform(0, 1, (columns, levels))
            * (rng.random(inputs["q"].shape) < 0.5)
        )

    more = {name: some(0, 1e-30, 1e-11, 1e-6, 1e-3, 2e-2) for name in ("q_rain", "q_snow", "q_graupel")}
    more |= {name: some(0, -1, 1e-30, 1, 1e4, 1e8, 1e15) for name in NUMBERS[: 2 + aerosol]}
    more |= {"w": some(0, -5, 80), "droplet_number": rng.choice([0, 1e7, 1e8, 1e11], columns)}
    return inputs | more | ({"aerosol_number": rng.choice([0, 1e8, 1e12], columns)} if aerosol else {})


@pytest.mark.parametrize("aerosol", [False, True])
@pytest.mark.parametrize(("dt", "levels"), [(0.1, 30), (10, 1), (20, 30), (75, 2), (1800, 20)])
def test_water_and_energy_close_on_extreme_states(dt, levels, aerosol):
    inputs = with_precipitation(extreme_atmospheres(levels, 200, levels), round(dt), aerosol)
    out = step_with_budgets("microphysics", inputs, dt)
    assert all(out[name].min() >= 0 for name in (*NUMBERS[: 2 + aerosol], *KINDS))


@pytest.mark.parametrize("dt", [0.1, 10, 1800])
def test_water_and_energy_close_on_random_states(dt):
    step_with_budgets("microphysics", random_cells(3, 200, 8), dt)


def test_the_most_water_that_is_accepted_stays_finite():
    inputs = extreme_atmospheres(4, 300, 5)
    rng = np.random.default_rng(4)
    inputs |= {name: rng.choice([0, 0.5], inputs["q"].shape) for name in WATER}
    for name, values in step(inputs, 100).items():
        assert np.isfinite(values).all() and (name not in WATER or values.min() >= 0), name


def test_negative_water_is_filled_from_the_column():
    inputs = random_cells(5, 60, 8)
    for level, name in enumerate(WATER):
        inputs[name][:, level] = -1e-5
    for name in WATER:
        inputs[name][0] = -1e-4
    out = step_with_budgets("microphysics", inputs, 30)
    assert out["water_added_microphysics"][0] > 0 and not out["water_added_microphysics"][1:].any()


def rain_shaft(q_rain):
    pressure_hl = np.linspace(7e4, 1e5, 31)[None]
    pressure = (pressure_hl[:, 1:] + pressure_hl[:, :-1]) / 2
    return {"pressure_hl": pressure_hl, "temperature": 290.0, "q": saturation(290, pressure), "q_rain": q_rain}


def test_rain_takes_time_to_fall_and_all_of_it_arrives():
    inputs = rain_shaft(np.eye(1, 30) * 1e-3)
    path = 1e-3 * layer_mass(inputs)[0, 0]
    assert step(inputs, 60)["precip"] * 60 < 1e-6 * path  # it starts 3 km up
    assert step(inputs, 3600)["precip"] * 3600 == pytest.approx(path, rel=0.01)


def test_a_long_step_is_its_equal_parts():
    inputs = random_cells(6, 100, 8)
    whole, parts = step(inputs, 45), step(inputs, 15, steps=3)
    for name in WATER:
        assert kinematic.error(whole[name], parts[name]) < 0.01, name
    first = step(inputs, 15)
    second = step(inputs | first, 15)
    for name in (*RATES[:-1], "precip", "dnrdt_microphysics"):
        assert kinematic.error(step(inputs, 30)[name], (first[name] + second[name]) / 2) < 0.1, name


def test_a_host_with_no_numbers_gets_ordinary_sizes():
    out = step(rain_shaft(1e-3), 0.01)
    np.testing.assert_allclose(out["re_rain"] * 3.672 / 1.5, 1e-3, rtol=1e-3)
    cirrus = {"pressure_hl": [[3e4, 3.1e4]], "temperature": 230.0, "q": saturation(230, 3.05e4, True), "q_ice": 1e-5}
    assert step(cirrus, 0.01)["re_ice"] == pytest.approx(50e-6, rel=1e-3)


def test_clear_air_is_left_alone():
    inputs = weather(7, 40, 20) | {"q_liquid": 0, "q_ice": 0}
    pressure = (inputs["pressure_hl"][:, 1:] + inputs["pressure_hl"][:, :-1]) / 2
    inputs["q"] = np.minimum(
        inputs["q"], saturation(inputs["temperature"], pressure, inputs["temperature"] < 273) * 0.99
    )
    inputs["q"] = np.maximum(inputs["q"], 0)
    out = step(inputs, 60)
    assert_same_bits(out, {name: inputs[name].astype(REAL) for name in ("temperature", "q")})
    assert (out["reflectivity"] == -35).all() and not any(out[name].any() for name in (*RATES, "precip", "re_liquid"))


@pytest.mark.parametrize("aerosol", [False, True])
def test_columns_are_independent(aerosol):
    for inputs in (random_cells(8, 150, 8, aerosol), with_precipitation(extreme_atmospheres(8, 150, 12), 8, aerosol)):
        assert_columns_independent("microphysics", inputs, dt=50, steps=2, outputs=EXPORTS)
        assert_columns_independent("microphysics", inputs, dt=10, steps=2)


@pytest.mark.parametrize("dt", [10, 30])
def test_diagnostics_change_nothing(dt):
    inputs = random_cells(9, 50, 8)
    everything = step(inputs, dt)
    for name in EXPORTS:
        assert_same_bits(everything, step(inputs, dt, outputs=[name]))


def test_one_step_agrees_with_tempo(data):
    for label, error in kinematic.step_errors(read(data / kinematic.STEP_FILE)).items():
        assert error <= kinematic.STEP_LIMITS[label], label


@pytest.mark.parametrize("file", kinematic.CASE_LIMITS)
def test_the_kinematic_cases_agree_with_tempo(data, file):
    given = read(data / file)
    errors = kinematic.case_errors(kinematic.run_cases(given), kinematic.expected_series(given))
    for label, limit in kinematic.CASE_LIMITS[file].items():
        assert np.nanmax(errors[label]) <= limit, label


def test_halving_the_step_hardly_changes_the_ice_path(data):
    given = read(data / kinematic.FIXED_FILE)
    errors = kinematic.case_errors(kinematic.run_cases(given, 5), kinematic.run_cases(given, 10))
    assert np.nanmax(errors["ice"]) < 5


@pytest.mark.parametrize("dt", [1, 60])
def test_the_suite_closes_its_budgets(dt):
    step_with_budgets("physics_km", with_precipitation(extreme_atmospheres(10, 100, 20), 10, aerosol=True), dt)


def test_turbulence_mixes_every_new_field():
    inputs = weather(11, 20, 30)
    inputs["skin_temperature"] = inputs["temperature"][:, -1] + 5
    lowest = np.eye(1, 30, 29)[0]
    inputs |= dict.fromkeys(("q_rain", "q_snow", "q_graupel", "q_ice", "q_liquid"), 5e-3 * lowest)
    out = step(inputs | {"aerosol_number": 1e8, "temperature": inputs["temperature"].clip(0, 268)}, 1, "physics_km")
    for symbol, name in zip(
        ("qr", "qs", "qg", "nr", "ni", "nl"), ("q_rain", "q_snow", "q_graupel", *NUMBERS), strict=True
    ):
        change = out[f"d{symbol}dt_turbulence"] * layer_mass(inputs)
        assert (change[:, -2] != 0).mean() > 0.5, symbol
        assert np.all(abs(change.sum(1)) <= 4 * EPSILON * (out[name] * layer_mass(inputs)).sum(1)), symbol


def test_radiation_sees_the_radii_and_the_snow():
    inputs = weather(13, 20, 30) | {"cos_solar_zenith_angle": 0.7, "q_liquid": 0, "q_ice": 0}
    cold = (inputs["temperature"] < 265) & (inputs["pressure_hl"][:, 1:] > 3e4)
    suite = step(inputs | {"q_snow": 1e-3 * cold, "q_ice": 1e-7 * cold}, 1, "physics_km")
    seen = ["cloud_fraction", *WATER[:-1], *(f"re_{kind}" for kind in ("liquid", "ice", "rain", "snow"))]
    given = inputs | {name: suite[name] for name in (*seen, "temperature")}

    def reflected(**changes):
        return compute("radiation", given | changes)["flux_up_sw"][:, 0]

    assert set(np.unique(suite["cloud_fraction"])) == {0, 1}
    np.testing.assert_allclose(suite["flux_up_sw"][:, 0], reflected(), rtol=1e-5)
    assert np.all(reflected(q_snow=0) < 0.9 * reflected())
    assert np.all(reflected(re_snow=2 * suite["re_snow"]) < 0.99 * reflected())


def test_the_suite_restarts_with_the_same_bits(command):
    flags = ("--components=physics_km", "--dt=30", "--set=aerosol_number=2e8", "--set=w=0.5")
    columns = weather(12, 30, 20)
    axes = {(30,): ["column"], (30, 20): ["column", "level"], (30, 21): ["column", "half_level"]}
    fields = colphys.Handle("physics_km", 1, 1).fields
    globe = xr.Dataset({name: (axes[v.shape], v, {"units": fields[name].unit}) for name, v in columns.items()})
    whole = command.result([globe], *flags, "--steps=4")
    resumed = command.result([command.result([globe], *flags, "--steps=1")], *flags, "--steps=3")
    assert all(whole[name].max() > 0 for name in ("q_rain", "q_snow", *NUMBERS))
    xr.testing.assert_equal(whole, resumed)


def test_a_run_with_no_step_shows_the_storm_that_it_was_given(reader, small_globe):
    """And not what is left of it after the quarter of an hour that suits the other schemes."""
    calm = small_globe("microphysics")
    dims, kelvin = calm.temperature.dims, calm.temperature.values
    storms = [calm.assign(q_rain=(dims, 2e-3 * (kelvin > 280)), q_snow=(dims, 1e-3 * (abs(kelvin - 255) < 15)))]
    given = reader(storms, "microphysics", dt=0.01).reflectivity.values
    assert abs(reader(storms, "microphysics").reflectivity.values - given)[given > 20].mean() < 1
    assert abs(reader(storms, "microphysics", dt=900).reflectivity.values - given)[given > 20].mean() > 3


def test_a_single_column_keeps_its_stratocumulus(command, data):
    """DYCOMS-II starts with 0.06 kg m-2 of liquid, and its deck lasts the night with next to no drizzle."""
    command.ok("scm", data / "cases/DYCOMS_RF01_SCM_driver.nc", "-o", "out.nc", "--components=physics_km", "--dt=30")
    run = read(command.folder / "out.nc")
    assert 0.02 < run["liquid_water_path"][-1] < 0.1 and run["precip"].max() < 1e-6
    assert run["cloud_fraction"][-1].max() == 1 and run["cloud_fraction"][-1, -1] == 0
