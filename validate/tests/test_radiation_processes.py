"""Each process of radiation against its equation, with made-up grey tables. These need no data."""

import ast
import re
from pathlib import Path

import numpy as np
import pytest
import radiation_equations as equations
from harness import EPSILON, GRAVITY, R_DRY, compute, middles
from radiation_equations import (
    ABSORPTION,
    AIR_MOLAR_MASS,
    STEFAN_BOLTZMANN,
    assert_same_fluxes,
    broken_clouds,
    by_the_equations,
    grey_gas_table,
    grey_options,
    medium,
    moles,
    sounding,
)


@pytest.mark.parametrize(("seed", "closure"), [(1, "pifm"), (2, "pifm"), (3, "eddington")])
def test_layers_regions_and_overlap_follow_their_equations(seed, closure):
    inputs = broken_clouds(seed)
    out = compute("radiation", inputs, options=grey_options() | {"radiation.two_stream": closure})
    assert_same_fluxes(out, by_the_equations(inputs, closure=closure))
    clear = inputs | {"cloud_fraction": 0 * inputs["cloud_fraction"]}
    assert_same_fluxes(out, by_the_equations(clear, closure=closure), "_clear")


def test_an_opaque_layer_emits_through_its_own_temperature():
    """Without interface temperatures, each side's Planck flux is linear through the interface's and the layer's."""
    inputs = {"pressure_hl": [[0, 5e4, 1e5]], "temperature": [[220, 280]], "q": 0}
    out = compute("irrad", inputs, options=grey_options())
    depth = medium(ABSORPTION * moles(inputs["pressure_hl"])[0, 0], 0, 0)
    b = {kelvin: STEFAN_BOLTZMANN * kelvin**4 for kelvin in (220, 250, 280, 310)}
    upper = equations.infrared_layer(depth, 2 * b[220] - b[250], b[250])
    lower = equations.infrared_layer(depth, 2 * b[280] - b[310], b[310])
    np.testing.assert_allclose(out["flux_dn_lw"][0], [0, upper[3], upper[3] * lower[1] + lower[3]], atol=1e-3)
    np.testing.assert_allclose(out["flux_up_lw"][0, -1], b[310], rtol=1e-6)


def test_tabulated_absorption_is_multilinear_in_its_three_axes():
    def water(temperature, pressure, fraction):
        return 1e-9 * temperature + 2e-8 * np.log(pressure) + 1e-8 * np.log(fraction / 1e-7)

    gases = {"h2o": (2, lambda *state: 1e3 * water(*state)), "o3": (1, lambda *_: 0.5), "ch4": (3, lambda *_: 0.2)}
    rng = np.random.default_rng(4)
    pressure_hl, temperature_hl = np.cumsum(rng.uniform(1e3, 2e4, (1, 7)), 1), rng.uniform(200, 300, (1, 7))
    q, ozone, methane = rng.uniform(0, 1, (3, 1, 6)) * np.reshape([5e-3, 2e-6, 2e-6], (3, 1, 1))
    inputs = {"pressure_hl": pressure_hl, "temperature_hl": temperature_hl, "q": q, "o3_mmr": ozone, "ch4_vmr": methane}
    table = grey_gas_table(composite=(0, lambda *_: 3e-7), **gases)
    out = compute("sorad", inputs | {"cos_solar_zenith_angle": 0.5}, options={"radiation.sw_gas_table": table})
    vapour, temperature = q * AIR_MOLAR_MASS / 18.0152833, middles(pressure_hl * temperature_hl) / middles(pressure_hl)
    per_mole = 3e-7 + 1e3 * water(temperature, middles(pressure_hl), vapour) * vapour
    per_mole += 0.5 * ozone * AIR_MOLAR_MASS / 47.9982 + 0.2 * (methane - 1e-6)
    depth = -0.5 * np.diff(np.log(out["flux_dn_direct_sw"].astype(float)))
    np.testing.assert_allclose(depth, per_mole * moles(pressure_hl), rtol=2e-5, atol=4 * EPSILON)


@pytest.mark.parametrize(
    ("skin", "node", "weights"), [(250.25, 250, (0.75, 0.25)), (360, 349, (-10, 11)), (100, 120, (100 / 120, 0))]
)
def test_the_planck_table_is_interpolated_and_extended(skin, node, weights):
    out = compute("irrad", sounding(skin_temperature=skin), options=grey_options())
    expected = STEFAN_BOLTZMANN * np.dot(weights, np.array([node, node + 1.0]) ** 4)
    np.testing.assert_allclose(out["flux_up_lw"][0, -1], expected, rtol=3e-6)


def fitted(name):
    """An array of the built-in optics' coefficients."""
    header = (Path(__file__).parents[2] / "kernels/radiation/fitted_coefficients.h").read_text()
    braces = re.search(rf"fitted_{name}\[[^=]*=\s*([^;]*);", header)[1]
    return np.array(ast.literal_eval(re.sub(r"\b([A-Z]\w+)", r'"\1"', braces).replace("{", "[").replace("}", "]")))


def test_the_built_in_optics_follow_their_formulas():
    """The direct beam shows the extinction of the gases, and of an even overcast."""
    gases = {"H2O": 4e-3, "O3": 2e-7, "CO2": 6e-4, "CH4": 1e-6, "N2O": 4e-7}
    water = {
        "q_liquid": 3e-6,
        "q_ice": 4e-6,
        "re_liquid": 6e-6,
        "re_ice": 45e-6,
        "cloud_fraction": 1,
        "fractional_std": 0,
    }
    inputs = {"pressure_hl": [[1e4, 3e4]], "temperature": 290, "cos_solar_zenith_angle": 0.5} | water
    out = compute("sorad", inputs | {f"{gas.lower()}_vmr": x for gas, x in gases.items()})
    amount = dict(zip(gases, [*gases.values()] / fitted("reference_fraction")[:5], strict=True)) | {"GASES": 1}
    log_p, t, air = np.log(0.4), 0.8, moles([1e4, 3e4])
    terms = [[np.log(amount[gas]), log_p, t, t * t, log_p * t, log_p**2, 0.4] for gas in fitted("sw_gas")]
    features = np.exp((fitted("sw_exponents") * terms).sum(1))
    clear = air / 350000 * features @ fitted("sw_absorption") + air * fitted("sw_rayleigh")
    log_r = np.log([6e-6, 45e-6] / fitted("reference_radius"))[:, None]
    sizes = np.exp(fitted("sw_radius_exponents")[..., 0] * log_r + fitted("sw_radius_exponents")[..., 1] * log_r**2)
    cloud = np.einsum("p,pi,pikg->g", np.array([3e-6, 4e-6]) * 2e4 / GRAVITY, sizes, fitted("sw_cloud"))
    for sky, depth in (("_clear", clear), ("", clear + cloud)):
        expected = 0.5 * 1361 * fitted("sw_sunlight") @ np.exp(-depth / 0.5)
        np.testing.assert_allclose(out["flux_dn_direct_sw" + sky][0, 1], expected, rtol=1.2e-4)  # rough_power_of_two


def test_par_is_the_band_from_400_to_700_nm():
    names = {"surface_par": "flux_dn_sw_band", "surface_par_direct": "flux_dn_direct_sw_band"}
    out = compute(
        "sorad", sounding(), outputs=[*names, *names.values()], options={"radiation.sw_band_edges": [4e-7, 7e-7]}
    )
    for par, bands in names.items():
        np.testing.assert_allclose(out[par], out[bands][:, -1, 1], rtol=1e-6)


def assert_default(inputs, name, values, options=None):
    """Leaving out an input is the same as giving these values."""
    given = compute("radiation", inputs | {name: values}, options=options)
    assert_same_fluxes(compute("radiation", inputs, options=options), given)


def test_default_radii():
    inputs = sounding(q_ice=5e-6, cloud_fraction=0.3, temperature=np.linspace(180, 290, 20)[None])
    assert_default(inputs, "re_liquid", 10e-6)
    assert_default(inputs, "re_ice", np.interp(inputs["temperature"], [193.15, 273.15], [25e-6, 60e-6]))


def test_default_overlap_decays_with_distance():
    inputs = sounding(q_liquid=3e-6, cloud_fraction=0.2 + 0.1 * np.cos(np.arange(20)))
    distance = R_DRY / GRAVITY * middles(inputs["temperature"]) * np.diff(np.log(middles(inputs["pressure_hl"])))
    assert_default(inputs, "overlap_param", np.exp(-distance / 2000))
    assert_default(inputs, "overlap_param", np.exp(-distance / 700), {"radiation.decorrelation_length": 700})


def test_default_ozone_without_a_latitude_is_rcemips():
    inputs = sounding(pressure_hl=np.geomspace(1, 1e5, 21)[None])
    p = middles(inputs["pressure_hl"]) / 100
    assert_default(inputs, "o3_vmr", np.maximum(3.6478e-6 * p**0.83209 * np.exp(-p / 11.3515), 30e-9))


def test_default_cloud_fraction_is_xu_and_randalls():
    """Snow counts as condensate, and rain does not."""
    lowest = (np.arange(20) == 19)[None]
    inputs = sounding(q_liquid=1e-4 * lowest, q_ice=6e-5 * lowest, q_snow=4e-5 * lowest, q_rain=1e-4 * lowest)
    del inputs["cloud_fraction"]
    celsius, pressure, q = inputs["temperature"][0, -1] - 273.15, 97500, inputs["q"][0, -1]
    vapour_pressure = 610.94 * np.exp(17.625 * celsius / (celsius + 243.04))
    saturation = 0.62196 * vapour_pressure / (pressure - 0.37804 * vapour_pressure)
    expected = (q / saturation) ** 0.25 * -np.expm1(-100 * 2e-4 / np.sqrt(saturation - q))
    np.testing.assert_allclose(compute("radiation", inputs)["cloud_cover"], expected, rtol=1e-4)


@pytest.mark.parametrize(
    ("gas", "molar_mass", "fraction"),
    [
        ("o3", 47.998, 1e-6),
        ("co2", 44.01, 8e-4),
        ("ch4", 16.043, 3e-6),
        ("n2o", 44.013, 6e-7),
        ("cfc11", 137.37, 2e-9),
        ("cfc12", 120.91, 1e-9),
    ],
)
def test_mass_mixing_ratios_become_mole_fractions(gas, molar_mass, fraction):
    by_mass = compute("radiation", sounding(**{f"{gas}_mmr": fraction * molar_mass / AIR_MOLAR_MASS}))
    assert_same_fluxes(by_mass, compute("radiation", sounding(**{f"{gas}_vmr": fraction})))


def test_each_spectrum_advances_temperature_by_its_heating():
    inputs = sounding()
    for component, spectrum in (("sorad", "sw"), ("irrad", "lw")):
        out = compute(component, inputs, dt=3600, steps=1)
        np.testing.assert_array_equal(out[f"dtdt_{component}"], out[f"heating_rate_{spectrum}"])
        expected = inputs["temperature"] + 3600 * out[f"dtdt_{component}"].astype(float)
        np.testing.assert_allclose(out["temperature"], expected, rtol=2 * EPSILON)


@pytest.mark.parametrize(("last_sun", "solved"), [(0.31, False), (0.29, True), (-0.1, True)])
def test_a_climbing_sun_is_solved_for_early(last_sun, solved):
    options = {"radiation.interval": 7200}
    first = compute("sorad", sounding(cos_solar_zenith_angle=last_sun), steps=1, options=options)
    second = compute("sorad", sounding() | first | {"temperature": sounding()["temperature"]}, steps=1, options=options)
    expected = compute("sorad", sounding())["flux_up_sw"] if solved else first["flux_up_sw"] * 0.6 / last_sun
    np.testing.assert_allclose(second["flux_up_sw"], expected, rtol=1e-6)


def test_solutions_come_at_the_interval():
    ages = [
        compute("irrad", sounding(), steps=n, options={"radiation.interval": 2700})["radiation_age"]
        for n in range(1, 6)
    ]
    assert np.ravel(ages).tolist() == [900, 1800, 2700, 900, 1800]
