"""Default ozone, low and very high lids, and thin layers in long steps."""

import numpy as np
import pytest
from harness import (
    CP,
    EPSILON,
    assert_columns_independent,
    assert_same_bits,
    compute,
    extreme_atmospheres,
    layer_mass,
    middles,
    read,
)
from optics_errors import rms
from radiation_equations import (
    ABSORPTION,
    STEFAN_BOLTZMANN,
    assert_same_fluxes,
    grey_gas_table,
    grey_options,
    infrared_layer,
    medium,
    moles,
    sounding,
)

import colphys

DAY = 86400
ABOVE = {"radiation.air_above_lid": 1}


def ozone_seen(pressure_hl, **place):
    """Each layer's mole fraction, from how much it dims the sun when nothing else absorbs."""
    inputs = {"pressure_hl": pressure_hl, "temperature": 250, "q": 0, "cos_solar_zenith_angle": 1} | place
    out = compute("sorad", inputs, options={"radiation.sw_gas_table": grey_gas_table(o3=(1, lambda *_: 20))})
    return -np.diff(np.log(out["flux_dn_direct_sw"].astype(float))) / (20 * moles(pressure_hl))


def test_ozone_has_the_observed_columns_and_seasons():
    """Near 260 Dobson units in the tropics, and most in the northern spring."""
    pressure_hl = np.tile(np.geomspace(1, 1e5, 60), (4, 1))
    place = {"lat": np.array([0, 65, 65, -65]), "day_of_year": np.array([80, 80, 260, 80])}
    dobson = (ozone_seen(pressure_hl, **place) * moles(pressure_hl)).sum(1) / 4.462e-4
    np.testing.assert_allclose(dobson, [260, 440, 310, 300], rtol=0.08)


def test_ozone_follows_the_climatology(data):
    climatology = read(data / "climate/ozone_climatology.nc")
    month, lat = (x.ravel() for x in np.meshgrid(np.arange(12), np.arange(64), indexing="ij"))
    pressure_hl = np.tile(np.geomspace(5, 1e5, 41), (len(lat), 1))
    ours = ozone_seen(pressure_hl, lat=climatology["lat"][lat], day_of_year=(month + 0.5) * 365.25 / 12)
    pressure, nodes = middles(pressure_hl[0]), climatology["pressure"]
    theirs = [np.interp(np.log(pressure), np.log(nodes), x) for x in climatology["o3_vmr"][month, :, lat]]
    assert rms(np.log(ours / theirs / np.minimum(pressure / nodes[0], 1) ** 0.83)) < 0.1


@pytest.mark.parametrize(("date", "error"), [({"day_of_year": 4}, 0.14), ({}, 0.22)])
def test_default_ozone_on_the_meridian(data, date, error):
    meridian = read(data / "radiation/ecrad_meridian.nc")
    own = compute("irrad", meridian)["flux_up_lw"][:, 0]
    del meridian["o3_mmr"]
    assert rms(compute("irrad", meridian | date)["flux_up_lw"][:, 0] - own) < error


def test_the_tropical_ozone_can_be_had_at_any_latitude():
    tropical = compute("radiation", sounding(lat=70), options={"radiation.default_ozone": "tropical"})
    assert_same_bits(tropical, compute("radiation", sounding()))


def test_net_fluxes_and_clear_sky_heating():
    inputs, names = sounding(), [f"flux_net_{s}{sky}" for s in ("sw", "lw") for sky in ("", "_clear")]
    out = compute("radiation", inputs, outputs=names)
    for name in names:
        np.testing.assert_array_equal(out[name], out[name.replace("net", "dn")] - out[name.replace("net", "up")])
    clear = compute("radiation", sounding(cloudy=False))
    for spectrum in ("sw", "lw"):
        alone = colphys.Handle("radiation", 1, 20)
        heating = np.empty((1, 20), alone.dtype)
        for name, values in (inputs | {f"heating_rate_{spectrum}_clear": heating}).items():
            alone.bind(name, values) if np.ndim(values) else alone.set(name, values)
        alone.diagnose()
        np.testing.assert_array_equal(heating, clear[f"heating_rate_{spectrum}"])


def test_grey_air_above_the_lid_is_the_missing_layers():
    """The column has the standard atmosphere's temperature, as the added air does."""
    pressure_hl = np.r_[0, 32000 / 2.0 ** np.arange(7, -1, -1), 5e4, 8e4, 1e5][None]
    corners = np.log([66.939, 110.91, 868.02, 5474.9, 22632, 101325]), [270.65, 270.65, 228.65, 216.65, 216.65, 288.15]
    temperature_hl = np.interp(np.log(np.maximum(pressure_hl, 250)), *corners)
    rest = {"q": 0, "q_liquid": 0, "cos_solar_zenith_angle": 0.4, "sw_albedo": 0.7, "lw_emissivity": 0.6}
    whole = compute(
        "radiation", rest | {"pressure_hl": pressure_hl, "temperature_hl": temperature_hl}, options=grey_options()
    )
    lower = {"pressure_hl": pressure_hl[:, 8:], "temperature_hl": temperature_hl[:, 8:]}
    cut = compute("radiation", rest | lower, options=grey_options() | ABOVE)
    for sky in ("", "_clear"):
        assert_same_fluxes(cut, {name: x[:, 8:] for name, x in whole.items() if name.startswith("flux")}, sky)


def test_air_above_the_lid_dries_and_relaxes_to_the_standard_temperature():
    """The lid is 10 K warmer than the standard, which is isothermal from 226 to 55 hPa. Vapour alone absorbs."""
    table = grey_gas_table(h2o=(1, lambda *_: 0.01))
    inputs = {"pressure_hl": [[22000, 1e5]], "temperature": 226.65, "h2o_vmr": 2e-3, "cos_solar_zenith_angle": 1}
    out = compute("radiation", inputs, options=ABOVE | {f"radiation.{s}_gas_table": table for s in ("sw", "lw")})
    share = np.r_[0, 2.0 ** np.arange(-7, 1)]
    depth = 0.01 * np.maximum(2e-3 * middles(share) ** 3, 5e-6) * moles(22000 * share)
    np.testing.assert_allclose(out["flux_dn_direct_sw"][0, 0], 1361 * np.exp(-depth.sum()), rtol=1e-5)
    planck, flux = STEFAN_BOLTZMANN * (216.65 + 10 * np.sqrt(share)) ** 4, 0
    for k, tau in enumerate(depth):
        _, transmittance, _, emitted = infrared_layer(medium(tau, 0, 0), *planck[k : k + 2])
        flux = transmittance * flux + emitted
    np.testing.assert_allclose(out["flux_dn_lw"][0, 0], flux, rtol=1e-3)


@pytest.mark.parametrize(("first", "errors"), [(12, [0.2, 0.04, 0.55, 0.35]), (20, [1.1, 0.02, 4, 0.9])])
def test_air_above_lids_of_20_and_120_hpa(data, first, errors):
    whole = read(data / "global/e3sm_january.nc")
    lower = {name: x[:, first:] if x.ndim == 2 and x.shape[1] >= 60 else x for name, x in whole.items()}
    truth, out = compute("radiation", whole), compute("radiation", lower, options=ABOVE)
    names = {"heating_rate_lw": DAY, "heating_rate_sw": DAY, "flux_dn_lw": 1, "flux_dn_sw": 1}
    np.testing.assert_array_less([rms(out[x][:, 0] - truth[x][:, first]) * unit for x, unit in names.items()], errors)


def test_the_top_layer_under_a_low_lid(data):
    out = compute("radiation", read(data / "as_saved/low_lid.nc"), options=ABOVE)
    np.testing.assert_allclose([DAY * out[f"heating_rate_{s}"][0, 0] for s in ("lw", "sw")], [-1.4, 3.5], atol=0.25)


def test_sunlight_under_a_low_lid_follows_the_sun_between_solutions():
    inputs, options = sounding(lid=2e4), ABOVE | {"radiation.interval": 3600}
    solved = compute("sorad", inputs, steps=1, options=options)
    held = compute("sorad", inputs | solved | {"cos_solar_zenith_angle": 0.3}, steps=2, options=options)
    np.testing.assert_allclose(held["flux_dn_sw"], solved["flux_dn_sw"] / 2, rtol=1e-6)


@pytest.mark.parametrize("lid", [0.01, 0.0005, 1e-6])
def test_rarefied_grey_layers_heat_as_thin_ones_should(lid):
    """They absorb from the beam and from the flux that comes up, and emit from both sides."""
    mu = np.linspace(0.7, 0.8, 9)
    inputs = sounding(9, 40, pressure_hl=np.tile(np.geomspace(lid, 1e5, 41), (9, 1)), cos_solar_zenith_angle=mu)
    inputs |= {"temperature": 250, "sw_albedo": 0.9, "skin_temperature": 400}
    names = [f"heating_rate_{s}_clear" for s in ("sw", "lw")]
    out = compute("radiation", inputs, outputs=names, options=grey_options())
    per_flux = ABSORPTION * 1000 / 28.97 / CP
    for sky in ("", "_clear"):
        solar = per_flux * (1361 + 2 * out[f"flux_up_sw{sky}"][:, :5])
        infrared = per_flux * 1.66 * (out[f"flux_up_lw{sky}"][:, :5] - 2 * STEFAN_BOLTZMANN * 250**4)
        np.testing.assert_allclose(out[f"heating_rate_sw{sky}"][:, :5], solar, rtol=1e-3)
        np.testing.assert_allclose(out[f"heating_rate_lw{sky}"][:, :5], infrared, rtol=1e-3)


@pytest.mark.parametrize("lid", [0.01, 0.0005])
def test_solar_heating_is_smooth_under_a_very_high_lid(lid):
    grid = np.tile(np.geomspace(lid, 1e5, 61), (50, 1))
    inputs = sounding(50, 60, cloudy=False, pressure_hl=grid, q=4e-6, cos_solar_zenith_angle=np.linspace(0.7, 0.8, 50))
    heating = DAY * compute("sorad", inputs)["heating_rate_sw"]
    assert heating.min() > 0
    assert np.abs(np.diff(heating[:, np.diff(grid[0]) < 1], 2, 0)).max() < 0.005


def foggy(columns=1, thickness=24, foggy_layers=1, **changes):
    """Dense fog in the lowest of five layers that are 2 m thick, over warm ground."""
    pressure_hl = np.r_[np.linspace(0, 1e5 - 5 * thickness, 16), 1e5 - thickness * np.arange(4, -1, -1)]
    fog = np.tile(np.arange(20) >= 20 - foggy_layers, (columns, 1))
    changes = {"q_liquid": 5e-3 * fog, "cloud_fraction": 1.0 * fog, "skin_temperature": 310} | changes
    return sounding(columns, cloudy=False, pressure_hl=np.tile(pressure_hl, (columns, 1)), **changes)


@pytest.mark.parametrize("foggy_layers", [1, 3, 5])
def test_long_steps_follow_short_ones_in_thin_fog(foggy_layers):
    inputs = foggy(foggy_layers=foggy_layers)
    short = compute("radiation", inputs, dt=60, steps=720)["temperature"]
    for dt, interval in ((3600, 0), (600, 3600)):
        long = compute("radiation", inputs, dt=dt, steps=43200 // dt, options={"radiation.interval": interval})
        assert np.abs(long["temperature"] - short).max() < 0.5


def test_a_hot_desert_layer_of_5_m_cools_without_overshooting():
    inputs = foggy(thickness=55, foggy_layers=0, temperature=np.r_[np.full(19, 300.0), 399][None], skin_temperature=300)
    out = compute("irrad", inputs | {"q": 2e-3}, dt=10800, steps=1)
    assert 10800 * out["heating_rate_lw"][0, -1] < -150
    assert out["temperature"][0, -5:].min() > 300 and out["temperature"][0, -1] < 380


def test_a_stiff_black_layer_is_heated_for_its_relaxation_time():
    inputs = foggy(q_liquid=0.1 * (np.arange(20) == 19), fractional_std=0)
    out = compute("irrad", inputs, dt=3600, steps=1, outputs=["dtdt_irrad"])
    equilibrium = ((out["flux_dn_lw"][0, -2] + out["flux_up_lw"][0, -1]) / (2 * STEFAN_BOLTZMANN)) ** 0.25
    relaxation = CP * layer_mass(inputs)[0, -1] / (8 * STEFAN_BOLTZMANN * equilibrium**3)
    assert relaxation < 600
    assert 3600 * out["dtdt_irrad"][0, -1] == pytest.approx(relaxation * out["heating_rate_lw"][0, -1], rel=0.02)


def test_bounded_heating_keeps_the_fluxes_and_the_budget():
    inputs = foggy(foggy_layers=3)
    instant, long = (compute("radiation", inputs, dt=dt) for dt in (1, 3600))
    assert_same_bits(long, {name: x for name, x in instant.items() if name not in ("dtdt_irrad", "dtdt_radiation")})
    assert 3600 * np.abs(instant["dtdt_radiation"]).max() > 50 > 15 > 3600 * np.abs(long["dtdt_radiation"]).max()
    gain = [CP * (layer_mass(inputs) * out["dtdt_radiation"]).sum() for out in (instant, long)]
    assert abs(gain[0] - gain[1]) < 2000 * EPSILON


def test_a_stiff_layer_keeps_one_over_its_stiffness():
    """It is warmer than all around it, and partly cloudy. Half of the rest warms the air, and half is spread evenly."""
    inputs = {"pressure_hl": np.array([[0, 99976, 1e5]]), "temperature": [[280, 300]], "skin_temperature": 280, "q": 0}
    inputs |= {"q_liquid": [[0, 0.1]], "cloud_fraction": 0.4}
    table = grey_gas_table(composite=(0, lambda *_: 2e-3))
    out = compute("irrad", inputs, dt=3600, options=grey_options() | {"radiation.lw_gas_table": table})
    capacity, emissivity = CP * layer_mass(inputs)[0], 0.4 + 0.6 * 1.66 * 2e-3 * moles(inputs["pressure_hl"])[0, 1]
    stiffness = 8 * emissivity * STEFAN_BOLTZMANN * 300**3 * 3600 / capacity[1]
    gain = out["heating_rate_lw"][0] * capacity
    rest = gain[1] * (1 - 1 / stiffness)
    expected = (gain + np.array([rest / 2, -rest])) / capacity + rest / 2 / capacity.sum()
    np.testing.assert_allclose(out["dtdt_irrad"][0], expected, rtol=1e-4)


def test_ordinary_layers_are_not_bounded():
    out = compute("irrad", sounding(levels=100), dt=3600)
    np.testing.assert_array_equal(out["dtdt_irrad"], out["heating_rate_lw"])


def test_bits_at_both_ends_of_extreme_columns():
    assert_columns_independent("radiation", extreme_atmospheres(3, 48, 20), dt=3600, options=ABOVE)
