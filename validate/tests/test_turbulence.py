"""Turbulence against analytic solutions and similarity theory, its budgets, and its limits."""

import numpy as np
import pytest
from budgets import step_with_budgets
from harness import (
    CP,
    EPSILON,
    GRAVITY,
    LATENT_VAPORISATION,
    R_DRY,
    REAL,
    compute,
    extreme_atmospheres,
    layer_mass,
    middles,
    weather,
)

from colphys import Handle

DENSITY = 1e5 / (R_DRY * 290)  # kg m-3, at the foot of neutral_column
VON_KARMAN = 0.4
NO_FLUXES = {"prescribed_sensible_heat_flux": 0, "prescribed_latent_heat_flux": 0}
DIFFUSIVITY = 10  # m2 s-1
ONLY_DIFFUSION = {
    "turbulence.background_diffusivity": DIFFUSIVITY,
    "turbulence.mixing_length": 0,
    "turbulence.surface_mixing": 0,
    **NO_FLUXES,
}
SCALE_HEIGHT = R_DRY * 280 / GRAVITY
CORIOLIS = 1e-4  # s-1


def isothermal_column(depth, levels):
    """Returns the heights of even layers of dry air at 280 K, and the fields."""
    z_hl = np.linspace(depth, 0, levels + 1)[None]
    z = middles(z_hl)
    fields = {"pressure_hl": 1e5 * np.exp(-z_hl / SCALE_HEIGHT), "temperature": 280 + 0 * z}
    return z, fields | {"q": 0 * z, "u": 0 * z, "v": 0 * z}


def neutral_column(z_hl, columns=1):
    """Returns the heights of layers of dry air with a potential temperature of 290 K, and the fields."""
    z_hl = np.tile(z_hl, (columns, 1))
    z = middles(z_hl)
    fields = {"pressure_hl": 1e5 * (1 - GRAVITY * z_hl / (290 * CP)) ** 3.5, "temperature": 290 - GRAVITY / CP * z}
    return z, fields | {"q": 0 * z, "u": 0 * z, "v": 0 * z}


def spin_up(fields, options, dt, steps):
    """The wind, as u + i v, under a geostrophic wind of 10 m/s. The temperature is held."""
    handle = Handle("turbulence", *fields["u"].shape, options)
    state = {name: np.array(values, REAL) for name, values in fields.items()}
    state["friction_velocity"] = np.zeros(1, REAL)
    for name, array in state.items():
        handle.bind(name, array)
    wind = 10 + 0j * fields["u"]
    for _ in range(steps):
        wind -= 1j * CORIOLIS * dt * (wind - 10)
        state["u"][:], state["v"][:], state["temperature"][:] = wind.real, wind.imag, fields["temperature"]
        handle.run(dt)
        wind = state["u"] + 1j * state["v"].astype(float)
    return wind, state["friction_velocity"][0]


def orders(errors):
    """Of convergence, from errors at resolutions that double."""
    return np.log2(np.divide(errors[:-1], errors[1:]))


def diffusion_error(levels, dt, steps, decay):
    """Against the slowest mode of diffusion in an isothermal layer; `decay` turns its rate into its amplitude."""
    z, fields = isothermal_column(1000, levels)
    wavenumber, growth = np.pi / 1000, 0.5 / SCALE_HEIGHT
    mode = np.exp(growth * z) * (np.cos(wavenumber * z) - growth / wavenumber * np.sin(wavenumber * z))
    tracer = mode[..., None]
    for _ in range(steps):
        tracer = compute("turbulence", fields | {"tracers": tracer}, dt, steps=1, options=ONLY_DIFFUSION)["tracers"]
    return np.abs(tracer[..., 0] - mode * decay(DIFFUSIVITY * (wavenumber**2 + growth**2))).max()


def test_diffusion_is_second_order_in_space():
    errors = [diffusion_error(levels, 3600, 1, lambda rate: 1 / (1 + 3600 * rate)) for levels in (8, 16, 32)]
    assert orders(errors)[-1] == pytest.approx(1.99, abs=0.01)
    assert errors[-1] < 2e-4


def test_diffusion_is_first_order_in_time():
    errors = [diffusion_error(200, 3600 / steps, steps, lambda rate: np.exp(-3600 * rate)) for steps in (2, 4, 8)]
    assert orders(errors)[-1] == pytest.approx(0.96, abs=0.01)
    assert errors[-1] < 0.006


def test_ekman_spiral_is_second_order():
    def error(levels):
        z, fields = isothermal_column(1500, levels)
        no_slip = {"prescribed_friction_velocity": 20}  # holds the lowest layer still
        wind, _ = spin_up(fields, ONLY_DIFFUSION | no_slip, dt=600, steps=2500)
        # Two exponentials in height, with no stress at the lid.
        a, b = np.roots([1, -1 / SCALE_HEIGHT, -1j * CORIOLIS / DIFFUSIVITY])
        spiral = b * np.exp(a * (z - 1500)) - a * np.exp(b * (z - 1500))
        return np.abs(wind - 10 * (1 - spiral / spiral[0, -1])).max()

    errors = [error(levels) for levels in (10, 20, 40)]
    assert orders(errors)[-1] == pytest.approx(1.99, abs=0.015)
    assert errors[-1] < 0.004


@pytest.mark.parametrize("roughness", [1e-4, 0.01, 0.1])
def test_neutral_wind_follows_the_log_law(roughness):
    z, fields = neutral_column(np.r_[np.geomspace(1500, 4, 30), 0])
    surface = {"land_fraction": 1, "roughness_length": roughness}
    wind, friction = spin_up(fields, NO_FLUXES | surface, dt=60, steps=1000)
    low = z < 40
    assert np.abs(wind[low]) == pytest.approx(friction / VON_KARMAN * np.log(z[low] / roughness), rel=0.02)


def resistance(phi, z, roughness, inverse_length):
    """The integral of phi over ln z, by the midpoint rule."""
    heights = np.geomspace(roughness, z, 2001)
    return np.sum(phi(middles(heights) * inverse_length) * np.diff(np.log(heights)))


def businger_dyer(power):
    return lambda zeta: 1 + 5 * zeta if zeta[0] >= 0 else (1 - 16 * zeta) ** -power


@pytest.mark.parametrize("zeta", [-5, -0.5, -0.01, 0, 0.05, 0.4])
def test_surface_fluxes_obey_similarity(zeta):
    """Builds the air at 10 m from chosen fluxes, and expects those fluxes back."""
    _, fields = neutral_column([100, 20, 0])
    friction, inverse_length = 0.2, zeta / 10
    heat_flux = -inverse_length * friction**3 * 290 / (VON_KARMAN * GRAVITY)
    fields["u"] += friction / VON_KARMAN * resistance(businger_dyer(1 / 4), 10, 0.05, inverse_length)
    skin = 290 + heat_flux / (VON_KARMAN * friction) * resistance(businger_dyer(1 / 2), 10, 0.002, inverse_length)
    land = {"land_fraction": 1, "land_wetness": 0, "roughness_length": 0.05, "roughness_length_heat": 0.002}
    out = compute("turbulence", fields | land | {"skin_temperature": skin}, 0.01, options={"turbulence.gustiness": 0})
    assert out["friction_velocity"] == pytest.approx(friction, rel=0.005)
    assert out["surface_sensible_heat_flux"] == pytest.approx(DENSITY * CP * heat_flux, rel=0.01, abs=0.01)


def test_drag_of_the_sea_follows_charnock():
    _, fields = neutral_column([100, 20, 0], columns=4)
    friction = np.array([0.05, 0.2, 0.5, 1])
    roughness = 0.018 * friction**2 / GRAVITY + 0.11 * 1.5e-5 / friction
    fields["u"] += (friction / VON_KARMAN * np.log(10 / roughness))[:, None]
    assert compute("turbulence", fields | NO_FLUXES)["friction_velocity"] == pytest.approx(friction, rel=0.005)


def test_land_evaporates_by_its_wetness_and_roughness():
    _, fields = neutral_column([100, 20, 0], columns=3)
    land = {"land_fraction": 1, "land_wetness": [1, 0.5, 1], "roughness_length_moisture": [0.01, 0.01, 1e-4]}
    flux = compute("turbulence", fields | land | {"u": 40}, 0.01)["evaporation"]
    assert flux / flux[0] == pytest.approx([1, 0.5, np.log(10 / 0.01) / np.log(10 / 1e-4)], rel=0.01)


def test_prescribed_fluxes_are_kept():
    _, fields = neutral_column(np.linspace(1000, 0, 11))
    given = {"sensible_heat_flux": 100, "latent_heat_flux": 200, "friction_velocity": 0.3}
    out = step_with_budgets("turbulence", fields | {"u": 8} | {f"prescribed_{n}": v for n, v in given.items()}, 600)
    assert out["surface_sensible_heat_flux"] == pytest.approx(100)
    assert out["surface_latent_heat_flux"] == pytest.approx(200)
    assert out["surface_stress_u"] == pytest.approx(DENSITY * 0.3**2, rel=0.01)


@pytest.mark.parametrize("land_fraction", [0, 1])
@pytest.mark.parametrize("skin_excess", [-15, 0, 15])
def test_calm_air_over_a_thin_layer_feels_no_stress(land_fraction, skin_excess):
    _, fields = neutral_column([1000, 100, 10, 2, 0])
    surface = {"land_fraction": land_fraction, "skin_temperature": 290 + skin_excess}
    out = step_with_budgets("turbulence", fields | surface, 3600)
    for name in ("friction_velocity", "surface_stress_u", "surface_stress_v", "u", "v"):
        assert not out[name].any(), name
    assert np.all(abs(out["temperature"] - fields["temperature"]) <= abs(skin_excess) + 0.01)
    assert skin_excess * out["surface_sensible_heat_flux"] >= 0


def test_imposed_cooling_of_calm_air_spreads_upward():
    _, fields = neutral_column(np.linspace(300, 0, 61))
    cooling = NO_FLUXES | {"prescribed_sensible_heat_flux": -30}
    out = compute("turbulence", fields | cooling, 300, steps=144)
    assert 10 < (fields["temperature"] - out["temperature"]).max() < 25  # the lowest layer alone would cool by 215 K


@pytest.mark.parametrize(("levels", "dt"), [(25, 300), (100, 60)])
def test_heated_layer_grows_as_the_root_of_time(levels, dt):
    """h^2 = 2 (1 + 2 A) F t / lapse (Tennekes 1973), where large-eddy models give A = 0.1 to 0.25."""
    z, fields = neutral_column(np.linspace(2500, 0, levels + 1))
    lapse, flux, duration = 0.005, 0.1, 6 * 3600
    fields["temperature"] += lapse * z
    heating = NO_FLUXES | {"prescribed_sensible_heat_flux": flux * DENSITY * CP}
    out = compute("turbulence", fields | heating, dt, steps=duration // dt)
    assert 0.1 < (out["boundary_layer_height"] ** 2 * lapse / (2 * flux * duration) - 1) / 2 < 0.25
    mixed = abs(z / out["boundary_layer_height"] - 0.5) < 0.3
    assert np.ptp((out["temperature"] + GRAVITY / CP * z)[mixed]) < 0.2


@pytest.mark.parametrize("levels", [10, 40])
def test_cloud_top_cooling_mixes_and_entrains(levels):
    z, fields = neutral_column(np.linspace(1000, 0, levels + 1), columns=2)
    cloud, top = (z > 300) & (z < 600), int(0.4 * levels)
    fields["q_liquid"] = 2e-4 * cloud
    fields["temperature"] += 10 * (z > 600) + LATENT_VAPORISATION / CP * fields["q_liquid"]
    fields["q"] += 0.008 - fields["q_liquid"]
    fields["heating_rate_lw"] = 0 * z
    fields["heating_rate_lw"][1, top] = -60 / (CP * layer_mass(fields)[1, top])
    out = compute(
        "turbulence",
        fields | NO_FLUXES,
        1,
        outputs=["turbulent_heat_flux", "heat_diffusivity"],
        options={"turbulence.cloud_top_entrainment": 0.6},
    )
    assert out["turbulent_heat_flux"][:, top] == pytest.approx([0, -0.6 * 60], abs=2)
    assert out["heat_diffusivity"][0].max() < 2 < 30 < out["heat_diffusivity"][1].max()


@pytest.mark.parametrize("dt", [1, 3600])
def test_tracers_are_conserved_bounded_and_mixed_like_water(dt):
    inputs = weather(1, 32, 40) | {"q_liquid": 0, "q_ice": 0, "prescribed_latent_heat_flux": 0}
    old = np.stack([inputs["q"], np.ones((32, 40)), np.eye(40)[8:]], axis=2).astype(REAL)
    out = compute("turbulence", inputs | {"tracers": old}, dt, steps=1, outputs=["shallow_mass_flux"])
    new, mass = out["tracers"], layer_mass(inputs)[..., None]
    assert out["shallow_mass_flux"].max() > 0.01
    assert (new * mass).sum(1) == pytest.approx((old * mass).sum(1), rel=20 * EPSILON)
    assert new[..., 0] == pytest.approx(out["q"], rel=20 * EPSILON)
    assert np.all(new[..., 1] == 1)
    assert 0 <= new[..., 2].min() <= new[..., 2].max() <= 1


@pytest.mark.parametrize("levels", [2, 3, 8])
def test_budgets_close_when_a_thin_layer_lies_under_a_deep_one(levels):
    inputs = extreme_atmospheres(levels, 2000, levels)
    inputs["q"] += 1e-6  # in air with no vapour, the rounding of condensate in other layers would dwarf that of q
    step_with_budgets("turbulence", inputs, 3600)


def test_friction_heats_and_never_cools():
    inputs = extreme_atmospheres(2, 100, 30)
    inputs["heating_rate_lw"] = np.random.default_rng(2).uniform(-3e-3, 1e-3, (100, 30))
    heating = step_with_budgets("turbulence", inputs, 900)["dissipative_heating"]
    assert heating.max() > 1e-3
    assert heating.min() > -20 * EPSILON * heating.max()
