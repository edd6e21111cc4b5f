"""The surface against analytic solutions, its budgets together with the air's, and its limits."""

import ctypes

import numpy as np
import pytest
from harness import (
    CP,
    EPSILON,
    LATENT_FUSION,
    LATENT_VAPORISATION,
    assert_columns_independent,
    assert_same_bits,
    compute,
    exports,
    extreme_atmospheres,
    layer_mass,
    read,
    rough_saturation,
    weather,
)
from surface_runs import (
    DAY,
    ICE,
    ICE_LAYERS,
    LAND,
    MELTING,
    NO_FLUXES,
    SEA,
    SEA_FREEZING,
    SIGMA,
    SOIL_CAPACITY,
    SOIL_LAYERS,
    WATER_CAPACITY,
    Run,
    changes,
    gains,
    still_air,
    stores,
)

from colphys import Error

ONLY_SUNLIGHT = NO_FLUXES | {"lw_emissivity": 0, "flux_up_sw": 0, "soil_water": 0}  # the ground gets flux_dn_sw


def damped_wave(depth, whole_depth, frequency, capacity=1, conductivity=1):
    """The complex amplitude of temperature, under a unit flux exp(i frequency t), in ground with an insulated base."""
    m = np.sqrt(1j * frequency * capacity / conductivity)
    return np.cosh(m * (whole_depth - depth)) / (conductivity * m * np.sinh(m * whole_depth))


def wave_error(build, layers, steps, frequency_seen=None):
    """After one period, relative to the amplitude at the top. The ground is four damping depths deep."""
    frequency = 32
    dt = np.array([2 * np.pi / frequency / steps])
    seen = frequency_seen(frequency, dt[0]) if frequency_seen else frequency
    exact = 100 + damped_wave((np.arange(layers) + 0.5) / layers, 1, seen).real
    temperature, fluxes = exact.copy(), np.cos(2 * np.pi * np.arange(1, steps + 1) / steps)
    library = ctypes.CDLL(str(build / "tests/float64.so"))
    library.conduct_through_layers(layers, steps, dt.ctypes, fluxes.ctypes, temperature.ctypes)
    return np.abs(temperature - exact).max() / abs(damped_wave(0, 1, frequency))


def test_damped_wave_is_second_order_in_space_and_first_in_time(build):
    def backward_euler(frequency, dt):
        return (1 - np.exp(-1j * frequency * dt)) / (1j * dt)

    in_space = np.array([wave_error(build, layers, 100, backward_euler) for layers in (16, 32, 64)])
    in_time = np.array([wave_error(build, 64, steps) for steps in (24, 48, 96)])
    print("orders", np.log2(in_space[:-1] / in_space[1:]), np.log2(in_time[:-1] / in_time[1:]))
    assert np.log2(in_space[:-1] / in_space[1:]) == pytest.approx(2, abs=0.05)
    assert np.log2(in_time[:-1] / in_time[1:]) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(("period", "dt", "flux", "bound"), [(DAY, 300, 50, 0.075), (365 * DAY, DAY, 3, 0.06)])
def test_default_soil_follows_the_daily_and_yearly_waves(period, dt, flux, bound):
    """For dry soil, wet soil and firn, in the mean of each layer."""
    capacity, conductivity = np.array([[1.8e6, 1.8e6, 8e5], [0.5, 1.6, 0.4]])[..., None, None]
    depths = np.cumsum(SOIL_LAYERS)[:, None] - SOIL_LAYERS[:, None] * np.arange(0.01, 1, 0.02)
    frequency = 2 * np.pi / period
    wave = flux * damped_wave(depths, SOIL_LAYERS.sum(), frequency, capacity, conductivity).mean(2)
    ground = {"soil_temperature": 250 + wave.real, "soil_water": [0, 150, 0], "land_ice_fraction": [0, 0, 1]}
    run = Run("surface", still_air(3, 250) | ONLY_SUNLIGHT | ground | {"snow_amount": 0})
    error = 0
    for n in range(1, period // dt + 1):
        phase = np.exp(1j * frequency * n * dt)
        run.step(dt, flux_dn_sw=flux * phase.real)
        error = np.maximum(error, abs(run["soil_temperature"] - 250 - (wave * phase).real).max(1) / abs(wave[:, 0]))
    print("error", error)
    assert error.max() < bound


def test_sea_ice_conducts_its_steady_flux():
    thickness, sky = np.array([0.1, 0.5, 1, 3]), 180
    ice = {"land_fraction": 0, "sea_ice_fraction": 1, "sea_ice_thickness": thickness, "flux_dn_lw": sky}
    run = Run("surface", still_air(4, 265) | NO_FLUXES | ice).step(DAY, 300)
    skin = np.full(4, 250.0)
    for _ in range(10):  # Newton's method on the balance of conduction and radiation
        skin += (2.03 * (SEA_FREEZING - skin) / thickness + sky - SIGMA * skin**4) / (
            2.03 / thickness + 4 * SIGMA * skin**3
        )
    assert run["skin_temperature"] == pytest.approx(skin, abs=1e-3)
    assert run["ocean_heat_flux"] == pytest.approx(-2.03 * (SEA_FREEZING - skin) / thickness, rel=1e-4)
    linear = skin[:, None] + (SEA_FREEZING - skin[:, None]) * (np.cumsum(ICE_LAYERS) - ICE_LAYERS / 2)
    assert run["sea_ice_temperature"] == pytest.approx(linear, abs=1e-3)


def test_slab_relaxes_at_its_analytic_rate():
    slab = {"land_fraction": 0, "slab_depth": [1, 2], "slab_heat_export": [0, -3], "flux_dn_lw": SIGMA * 290**4}
    run = Run("surface", still_air(2) | NO_FLUXES | slab | {"skin_temperature": 290.2}).step(3600, 240)
    damping = 4 * SIGMA * 290**3
    final, left = np.array([0, 3 / damping]), np.exp(-damping * 10 * DAY / (WATER_CAPACITY * np.array([1, 2])))
    assert run["skin_temperature"] - 290 == pytest.approx(final + (0.2 - final) * left, abs=1e-3)


def test_sea_keeps_its_temperature_or_takes_the_given_one():
    sea = still_air(2, land_fraction=0, skin_temperature=[300, 275], u=10)
    assert np.all(Run("surface", sea).step(3600, 3)["skin_temperature"] == [300, 275])
    run = Run("surface", sea | {"sea_surface_temperature": 280}).step(3600)
    assert np.all(run.step(3600, sea_surface_temperature=285)["skin_temperature"] == 285)


def test_a_host_may_change_the_skin_temperature_of_open_sea_but_not_of_a_coast_or_a_slab():
    fields = still_air(3, land_fraction=[0, 0.5, 0], slab_depth=[0, 0, 50], skin_temperature=290, u=10)
    changed = Run("surface", fields).step(600).step(600, skin_temperature=295)
    assert changed["tile_skin_temperature"][:, SEA] == pytest.approx([295, 290, 290], abs=0.01)
    given = Run("surface", fields | {"sea_surface_temperature": 290}).step(600).step(600, sea_surface_temperature=295)
    assert changed["surface_sensible_heat_flux"][0] == given["surface_sensible_heat_flux"][0]


@pytest.mark.parametrize("dt", [1, 60])
def test_small_increments_are_not_lost(dt):
    """Each step moves the deep soil, the slab, the soil water and the snow by far less than their rounding."""
    fields = still_air(3, np.array([290, 290, 250]), land_fraction=[1, 0, 1], slab_depth=100) | ONLY_SUNLIGHT
    fields |= {"soil_temperature": [[290, 290, 290, 290, 289]] * 2 + [[250] * 5], "snow_amount": [0, 0, 500]}
    fields |= {"flux_dn_sw": [0, 10, 0], "soil_water": [75, 0, 0], "precip": 1e-8, "snowfall": [0, 0, 1e-8]}
    run = Run("surface", fields)
    before, time = stores(run.step(dt)), 200 * dt
    change = changes(run.step(dt, 200), before)
    flux = (0.5 + 1.6) / 2 / SOIL_LAYERS[3:].mean()
    assert change["soil"][0, 4] == pytest.approx(flux * time / (SOIL_CAPACITY * SOIL_LAYERS[4]), rel=0.04)
    assert change["sea"][1] == pytest.approx(10 * time / (100 * WATER_CAPACITY), rel=1e-3)
    assert change["water"][0] == pytest.approx(1e-8 * time * (1 - 0.5**4), rel=1e-3)
    assert change["snow"][2] == pytest.approx(1e-8 * time, rel=1e-3)


def earth(seed, columns, levels, air=weather):
    """Columns with every mixture of tiles, and ground that is far from balance."""
    rng = np.random.default_rng(seed)
    fields = air(seed, columns, levels)

    def some(*choices):
        return np.choose(rng.integers(len(choices), size=columns), np.broadcast_arrays(*choices, np.zeros(columns)))

    def uniform(low, high, *more):
        return rng.uniform(low, high, (columns, *more))

    skin = fields["skin_temperature"][:, None]
    return fields | {
        "land_fraction": some(0, 1, uniform(0, 1)),
        "sea_ice_fraction": some(0, 1, uniform(0, 1)),
        "land_ice_fraction": some(0, 0, 1, uniform(0, 1)),
        "sea_ice_thickness": uniform(0.05, 4),
        "slab_depth": some(0, 0.1, 50),
        "slab_heat_export": uniform(-50, 50),
        "tile_skin_temperature": skin + uniform(-3, 3, 3),
        "soil_temperature": skin + uniform(-5, 5, 5),
        "sea_ice_temperature": uniform(250, 272, 3),
        "soil_water": some(0, 150, uniform(0, 150)),
        "snow_amount": some(0, 1e-3, 1000, uniform(0, 30)),
    }


def step_and_close_budgets(run, dt):
    """Over air, soil, snow, ice and sea together. Returns the largest errors, in roundings of what moves."""
    before, wind = stores(run), {name: run[name] for name in "uv"}
    run.step(dt)
    heat, water = gains(run, before)
    mass, (sea, ice, _) = layer_mass(run), run["tile_fraction"].T
    sea_loss = np.where(run["slab_depth"] > 0, (sea + ice) * run["slab_heat_export"], run["ocean_heat_flux"])
    into_sea = (sea + ice) * run["precip"] - (run["tile_fraction"] * run["tile_evaporation"])[:, :LAND].sum(1)
    added = sum(run[name] for name in run.arrays if name.startswith("water_added_"))
    dudt, dvdt, dtdt, dqdt, dqldt, dqidt = (run[f"d{x}dt_physics"] for x in ("u", "v", "t", "q", "ql", "qi"))
    kinetic = (wind["u"] + dt / 2 * dudt) * dudt + (wind["v"] + dt / 2 * dvdt) * dvdt
    at_top = run["flux_dn_sw"] - run["flux_up_sw"] + run["flux_dn_lw"] - run["flux_up_lw"]

    def column(values):
        return (values * mass).sum(1)

    def moved(*prefixes):
        return sum(column(abs(run[name])) for name in run.arrays if name.startswith(prefixes))

    water_terms = [*water / dt, column(dqdt + dqldt + dqidt), run["runoff"], run["land_ice_growth"], into_sea, -added]
    water_moved = moved("dqdt_", "dqldt_", "dqidt_") + abs(run["tile_evaporation"]).sum(1) + run["snow_melt"]
    water_moved += abs(run["turbulent_water_flux"]).sum(1)
    air = column(CP * dtdt + LATENT_VAPORISATION * dqdt - LATENT_FUSION * dqidt + kinetic)
    heat_terms = [*heat / dt, air, sea_loss, -LATENT_FUSION * run["land_ice_growth"], -at_top[:, 0]]
    heat_terms.append(-LATENT_VAPORISATION * added)
    heat_moved = CP * moved("dtdt_") + LATENT_VAPORISATION * water_moved + abs(run["turbulent_heat_flux"]).sum(1)
    heat_moved += run["flux_dn_sw"][:, 0] + run["flux_up_lw"][:, -1] + abs(run["tile_sensible_heat_flux"]).sum(1)
    for what, terms, size in [("energy", heat_terms, heat_moved), ("water", water_terms, water_moved)]:
        error = abs(sum(terms)) / (EPSILON * (np.abs(terms).sum(0) + size) + 1e-30)
        print(what, error.max())
        assert error.max() <= 20, f"{what} is off by {error.max():.0f} roundings in column {error.argmax()}"


@pytest.mark.parametrize(
    ("dt", "options"),
    [
        (1, {}),
        (60, {}),
        (3600, {}),
        (900, {"radiation.interval": 2700}),
        (1800, {"order": "radiation,turbulence,gwd,convection,cloud"}),
        (1800, {"order": "turbulence,cloud,radiation,gwd,convection", "radiation.interval": 3600}),
    ],
)
def test_air_and_ground_conserve_energy_and_water_from_the_first_step(dt, options):
    run = Run("physics,surface", earth(1, 96, 20), options)
    for n in range(4):
        run["cos_solar_zenith_angle"] = np.cos(np.arange(96) + 0.3 * n)
        step_and_close_budgets(run, dt)
    assert run["snowfall"].any()
    assert run["snow_melt"].any()
    assert run["runoff"].any()


@pytest.mark.parametrize(("levels", "dt"), [(1, 3600), (2, 1), (12, 3600)])
def test_budgets_close_in_extreme_atmospheres(levels, dt):
    run = Run("physics,surface", earth(levels, 500, levels, extreme_atmospheres), is_extreme=True)
    step_and_close_budgets(run, dt)
    for name, values in run.state().items():
        assert np.isfinite(values).all(), name
    assert run["soil_water"].min() >= 0
    assert run["snow_amount"].min() >= 0


@pytest.mark.parametrize("dt", [60, 1200, 3600])
@pytest.mark.parametrize("lowest", [2, 30])
def test_skin_does_not_oscillate(dt, lowest):
    """Calm to a gale, by night and by day, over dry and wet soil, snow and sea ice. The air aloft is held."""
    wind, sunlight, kind = (x.ravel() for x in np.meshgrid([0, 0.5, 2, 6, 40], [0, 150, 700], range(4)))
    warmth = np.choose(kind, [295, 295, 255, 255])
    fields = still_air(len(kind), warmth, lowest, flux_dn_sw=sunlight, cos_solar_zenith_angle=sunlight / (0.6 * 1361))
    fields |= {"land_fraction": kind < 3, "soil_water": 150 * (kind == 1), "snow_amount": 100 * (kind == 2)}
    fields["flux_dn_lw"] *= 0.8
    fields["q"] = 0.6 * rough_saturation(fields["temperature"], 1e5)
    run, skins = Run("surface", fields), []
    for _ in range(24):
        run.arrays["temperature"][:, :2], run.arrays["q"][:, :2] = fields["temperature"][:, :2], fields["q"][:, :2]
        skins.append(run.step(dt, u=wind)["skin_temperature"])
    steps = np.diff(skins[4:], axis=0)
    zigzag = (steps[:-2] * steps[1:-1] < 0) & (steps[1:-1] * steps[2:] < 0)
    swing = (zigzag * np.min(np.abs([steps[:-2], steps[1:-1], steps[2:]]), axis=0)).max(0)
    print("swing", swing[sunlight == 0].max(), swing[wind == 40].max(), swing.max())
    assert swing[sunlight == 0].max() < 0.01
    # Under a weak sun the plume of the air can start and stop; docs/science/surface.md has this limit.
    assert swing[wind == 40].max() < 0.1
    assert swing.max() < {2: 1.5, 30: 0.15}[lowest]


def test_first_step_expects_a_sky_and_not_darkness(data):
    """With no state but the skin's temperature, that moves little, and the sea's not at all."""
    fields = read(data / "global/e3sm_january.nc")
    new = compute("physics,surface", fields, 1800, steps=1)
    change, land = new["skin_temperature"] - fields["skin_temperature"], fields["land_fraction"]
    assert not change[(land == 0) & (fields["skin_temperature"] > SEA_FREEZING)].any()
    assert abs(change[land > 0.5].mean()) < 1
    assert abs(change).max() < 10


def test_state_starts_from_the_skin_temperature():
    fields = still_air(4, np.array([300, 258, 258, 280]), land_fraction=[1, 1, 0, 1], land_wetness=0.4)
    run = Run("surface", fields | {"lat": [0, 0, 0, -70]}).step(1e-3)
    assert run["soil_temperature"][[0, 1, 3]] == pytest.approx(np.repeat([[300], [258], [MELTING]], 5, 1), abs=1e-3)
    assert run["sea_ice_temperature"][2] == pytest.approx(258 + (SEA_FREEZING - 258) * np.array([1, 5, 17]) / 26)
    assert run["soil_water"] == pytest.approx(0.4 * 0.75 * 150)
    assert run["snow_amount"] == pytest.approx([0, 40, 0, 0], abs=1e-4)
    assert run["tile_fraction"].tolist() == [[0, 0, 1], [0, 0, 1], [0, 1, 0], [0, 0, 1]]


def test_leads_in_cold_ice_start_at_the_freezing_point():
    run = Run("surface", still_air(1, 250, land_fraction=0, sea_ice_fraction=0.9)).step(60)
    assert run["tile_skin_temperature"][0, SEA] == pytest.approx(SEA_FREEZING)


def test_sea_ice_can_appear_and_vanish():
    run = Run("surface", still_air(1, 250, land_fraction=0, sea_ice_fraction=0, skin_temperature=272, u=5))
    run.step(3600, 2).step(1, sea_ice_fraction=0.5)
    assert run["sea_ice_temperature"] == pytest.approx(271.7, abs=0.4)
    skins = run.step(3600, 5)["tile_skin_temperature"][0]
    assert skins[ICE] < 270 < skins[SEA] == 272
    assert run["skin_temperature"] == pytest.approx(np.mean(skins[:LAND] ** 4) ** 0.25)
    assert run.step(3600, sea_ice_fraction=0)["skin_temperature"] == 272


def test_missing_or_celsius_temperatures_are_refused():
    fields = still_air()
    with pytest.raises(Error, match="soil_temperature"):
        Run("surface", fields | {"soil_temperature": 15}).step(60)
    del fields["skin_temperature"]
    with pytest.raises(Error, match="skin_temperature"):
        Run("surface", fields).step(60)


@pytest.mark.parametrize("skin", [100, 120, 275, 350, 400])
def test_calm_thin_air_over_any_skin_stays_within_bounds(skin):
    """A lowest layer of 2 m, with slightly negative humidity, under a grazing sun."""
    fields = still_air(
        4, lowest=1, land_fraction=[0, 0, 1, 1], sea_ice_fraction=[0, 1, 0, 0], land_ice_fraction=[0, 0, 0, 1]
    )
    run = Run(
        "surface", fields | {"skin_temperature": skin, "q": -1e-5, "cos_solar_zenith_angle": [-1, -0.0, 1e-30, 1e-3]}
    )
    for _ in range(3):
        run.step(3600)
        assert all(np.isfinite(values).all() for values in run.arrays.values())
        assert not run["surface_stress_u"].any()
        assert min(skin, 273) - 1 < run["temperature_2m"].min() <= run["temperature_2m"].max() < max(skin, 290) + 1


def test_each_optional_array_may_be_absent():
    """An export changes no other bits, and is written in full. An input falls back on what is assumed."""
    fields = earth(7, 9, 3) | {"flux_dn_sw": 300, "flux_dn_lw": 300}
    whole = Run("surface", fields).step(900).arrays
    for name in exports("surface"):
        alone = compute("surface", fields, 900, steps=1, outputs=[name])
        assert np.isfinite(alone[name]).all(), name
        assert_same_bits(whole, alone)
    for name in fields.keys() - still_air().keys():
        results = compute("surface", {other: fields[other] for other in fields.keys() - {name}}, 900, steps=1)
        assert all(np.isfinite(values).all() for values in results.values()), name


def test_columns_are_independent():
    fields = earth(3, 37, 12)
    for inputs in (
        fields,
        {name: v for name, v in fields.items() if not name.startswith(("s", "t")) or name in weather(3, 1, 1)},
    ):
        outputs = [
            "tile_evaporation",
            "tile_dsensible_dts",
            "temperature_2m",
            "wind_gust_10m",
            "snow_cover",
            "sw_albedo",
        ]
        assert_columns_independent("physics,surface", inputs, dt=1800, steps=2, outputs=outputs)


def test_diagnostics_and_restarts_keep_the_bits():
    fields, options = earth(4, 24, 12), {"radiation.interval": 2700}
    whole = Run("physics,surface", fields, options).step(900, 7).state()
    first = compute("physics,surface", fields, 900, steps=4, options=options)
    second = compute("physics,surface", fields | first, 900, steps=3, options=options)
    assert_same_bits(whole, {name: second[name] for name in second.keys() & whole.keys()})


def test_surface_takes_the_precipitation_of_the_microphysics():
    fields = earth(6, 16, 20) | {"q_rain": 1e-4, "q_snow": 1e-4, "land_fraction": 1}
    run = Run("physics_km,surface", fields)
    before = stores(run)
    run.step(20)
    kept = run["precip"] - run["evaporation"] - run["runoff"] - run["land_ice_growth"]
    assert run["precip"].min() > 1e-5
    assert gains(run, before)[1].sum(0) == pytest.approx(20 * kept, abs=1e-5 * 20 * run["precip"].max())


def test_command_line_runs_and_restarts_with_no_further_input(clean, command):
    flags = ["--components", "physics,surface", "--dt", "1800"]
    (start,) = command.save([clean.assign(land_fraction=2 * clean.sw_albedo)])
    command.ok("run", start, "-o", "whole.nc", *flags, "--steps", "3")
    command.ok("run", start, "-o", "first.nc", *flags, "--steps", "1")
    command.ok("run", "first.nc", "-o", "second.nc", *flags, "--steps", "2")
    command.ok("diff", "whole.nc", "second.nc")
