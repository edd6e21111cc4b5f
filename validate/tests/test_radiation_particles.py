"""Aerosols from mixing ratios, rain and snow, large ice, and the cloud that radiation reports."""

import netCDF4
import numpy as np
import pytest
from harness import assert_columns_independent, assert_same_bits, compute, layer_mass, middles, read, weather
from radiation_equations import (
    FLUXES,
    PARTICLES,
    assert_same_fluxes,
    broken_clouds,
    by_the_equations,
    grey_options,
    sounding,
)

from colphys import Error, Handle

FALLING = {"rain": ([50e-6, 1e-3], [30, 2], 0.7, 0.9), "snow": ([20e-6, 300e-6], [80, 5], 0.9, 0.8)}
EDGES = np.array([0, 0.4, 0.7, 0.9])
# Mass extinction [m2 kg-1], albedo and asymmetry of two dry types, and of one type in each humidity bin.
DRY = np.array([[900, 0.9, 0.7], [4000, 0.2, 0.4]])
SWELLING = np.array([[[1000, 0.95, 0.6], [2000, 0.97, 0.7], [5000, 0.99, 0.75], [9000, 1, 0.8]]])


def aerosol_options(types="2,0,-1,1", slope=0):
    """Grey, unless the extinction is to grow with wavenumber."""
    wavenumber = np.array([10, 15000, 20000, 5e4])
    table = {"wavenumber": wavenumber, "relative_humidity1": EDGES}
    for family, values in (("hydrophobic", DRY), ("hydrophilic", SWELLING)):
        for i, name in enumerate(("mass_ext", "ssa", "asymmetry")):
            table[f"{name}_{family}"] = values[..., i, None] * (1 + slope * (i == 0) * wavenumber)
    return {"radiation.aerosol_table": table, "radiation.aerosol_types": types}


def hazy_columns(columns=3):
    """With humidities in every bin. Returns the inputs, and each species' path times its three properties."""
    rng = np.random.default_rng(5)
    inputs = sounding(columns, aerosol_mmr=rng.uniform(-1e-9, 1e-8, (columns, 20, 4)))
    temperature, humidity = inputs["temperature"], rng.choice([0.1, 0.39, 0.41, 0.69, 0.71, 0.91, 1.2], (columns, 20))
    vapour_pressure = 611 * np.exp(17.269 * (temperature - 273.16) / (temperature - 35.86))
    inputs["q"] = humidity * 0.622 * vapour_pressure / middles(inputs["pressure_hl"])
    wet = SWELLING[0, np.searchsorted(EDGES, humidity) - 1]
    beta, omega, g = np.stack(np.broadcast_arrays(DRY[1], 0 * DRY[0], wet, DRY[0]), 2).transpose(3, 0, 1, 2)
    return inputs, (np.maximum(inputs["aerosol_mmr"], 0) * layer_mass(inputs)[..., None] * beta, omega, g)


def test_species_mix_by_their_type_and_humidity():
    inputs, (depth, omega, g) = hazy_columns()
    out = compute("radiation", inputs, options=aerosol_options())
    extinction, scattering, forward = (x.sum(2, keepdims=True) for x in (depth, depth * omega, depth * omega * g))
    by_band = {
        "aerosol_optical_depth_sw": extinction,
        "aerosol_single_scattering_albedo_sw": scattering / extinction,
        "aerosol_asymmetry_sw": forward / scattering,
        "aerosol_absorption_optical_depth_lw": extinction - scattering,
    }
    assert_same_fluxes(out, compute("radiation", inputs | by_band))
    doubled = compute("radiation", inputs, options=aerosol_options() | {"radiation.aerosol_factors": "2,7,2,2"})
    assert_same_fluxes(doubled, compute("radiation", inputs | by_band, options=aerosol_options()))


def test_optical_depth_at_550_nm():
    inputs, (depth, _, _) = hazy_columns()
    out = compute("irrad", inputs, options=aerosol_options(slope=1e-4))
    np.testing.assert_allclose(out["aerosol_optical_depth_550"], depth.sum((1, 2)) * (1 + 1 / 0.55), rtol=1e-5)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"radiation.aerosol_types": "1,2"}, "4 species.*aerosol_types lists 2"),
        ({"radiation.aerosol_factors": "1"}, "4 species.*aerosol_factors lists 1"),
        ({"radiation.aerosol_types": "1,2,3,1"}, "holds 3.*from -1 to 2"),
        ({"radiation.aerosol_types": "1,2,-2,1"}, "holds -2"),
        ({"radiation.aerosol_types": "1,2,1.5,1"}, "holds 1.5"),
        ({"radiation.aerosol_table": {"mass_ext_sw_hydrophobic": [1.0]}}, "wavenumber is missing"),
    ],
)
def test_types_that_do_not_fit_are_refused(changes, message):
    with pytest.raises(Error, match=message):
        compute("radiation", hazy_columns()[0], options=aerosol_options() | changes)


def test_aerosol_without_a_table_is_refused():
    handle = Handle("irrad", 1, 1, {"temperature": 280, "q": 0, "aerosol_mmr": [1e-9] * 12})
    handle.bind("pressure_hl", np.array([[0, 1e5]]))
    with pytest.raises(Error, match=r"aerosol_mmr needs the option radiation\.aerosol_table"):
        handle.diagnose()


def raining(seed):
    inputs, rng = broken_clouds(seed), np.random.default_rng(seed)
    shape = inputs["q_ice"].shape
    inputs |= {"q_rain": rng.uniform(0, 2e-5, shape), "re_rain": rng.uniform(40e-6, 1.2e-3, shape)}
    inputs |= {"q_snow": rng.uniform(0, 5e-6, shape), "re_snow": rng.uniform(10e-6, 400e-6, shape)}
    inputs["q_liquid"][0, 4] = inputs["q_ice"][0, 4] = inputs["q_snow"][0, 4] = 0
    return inputs


def test_rain_and_snow_are_two_more_phases_inside_the_cloud():
    inputs, particles = raining(6), PARTICLES | FALLING
    assert_same_fluxes(
        compute("radiation", inputs, options=grey_options(particles)), by_the_equations(inputs, particles)
    )


def test_beyond_the_largest_radius_extinction_can_fall_as_one_over_r():
    """Rain and snow without tables always do."""
    inputs = raining(7)
    particles = PARTICLES | {"rain": PARTICLES["liquid"], "snow": PARTICLES["ice"]}
    for choice, scaled in (("auto", ["rain", "snow"]), ("scaled", ["ice", "rain", "snow"])):
        less = {f"q_{x}": inputs[f"q_{x}"] * np.minimum(1, particles[x][0][1] / inputs[f"re_{x}"]) for x in scaled}
        out = compute("radiation", inputs, options=grey_options() | {"radiation.large_ice": choice})
        assert_same_fluxes(out, by_the_equations(inputs | less, particles))


def test_the_built_in_optics_scale_large_ice_unless_told_not_to():
    large, largest = sounding(re_ice=120e-6), sounding(re_ice=60e-6)
    assert_same_fluxes(compute("radiation", large), compute("radiation", largest | {"q_ice": large["q_ice"] / 2}))
    assert_same_bits(
        compute("radiation", large, options={"radiation.large_ice": "capped"}), compute("radiation", largest)
    )


@pytest.mark.parametrize(("kind", "density", "radius"), [("rain", 1000, 400e-6), ("snow", 917, 120e-6)])
def test_built_in_precipitation_blocks_infrared_with_its_cross_section(kind, density, radius):
    """Such particles are nearly black, with an area of 3 / (4 density r) for each kilogram. The radii are defaults."""
    inputs = sounding(cloudy=False, cloud_fraction=1, fractional_std=0, **{f"q_{kind}": 2e-5})
    out = compute("irrad", inputs, outputs=["dflux_up_lw_dts", "dflux_up_lw_clear_dts"])
    depth = -np.log(out["dflux_up_lw_dts"][0, 0] / out["dflux_up_lw_clear_dts"][0, 0]) / 1.66
    assert depth == pytest.approx(2e-5 * layer_mass(inputs).sum() * 3 / (4 * density * radius), rel=0.15)


def test_bits_with_aerosol_and_precipitation():
    rng = np.random.default_rng(8)
    inputs = weather(8, 37, 12) | {
        "aerosol_mmr": rng.uniform(0, 1e-8, (37, 12, 4)),
        "re_ice": rng.uniform(0, 8e-5, (37, 12)),
    }
    inputs |= {name: 1e-4 * (rng.random((37, 12)) < 0.05) for name in ("q_rain", "q_snow")}
    for options in ({}, grey_options()):
        assert_columns_independent("radiation", inputs, options=options | aerosol_options())


def test_water_paths_stand_for_mixing_ratios():
    inputs = sounding()
    paths = {f"layer_{phase}_water_path": inputs[f"q_{phase}"] * layer_mass(inputs) for phase in ("liquid", "ice")}
    assert_same_fluxes(compute("radiation", inputs | {"q_liquid": 0, "q_ice": 0} | paths), compute("radiation", inputs))


def test_the_cloud_that_was_used_can_be_held():
    inputs, names = weather(9, 16, 20), ("cloud_fraction", "re_liquid", "re_ice")
    out = compute("radiation", inputs, outputs=[f"{name}_used" for name in names])
    held = inputs | {name: out.pop(f"{name}_used") for name in names}
    assert 0 < held["cloud_fraction"].mean() < 1
    assert_same_bits(compute("radiation", held), out)
    moister = {"q": 1.07 * inputs["q"]}
    assert_same_bits(compute("radiation", held | moister), {"cloud_cover": out["cloud_cover"]})
    assert (compute("radiation", inputs | moister)["cloud_cover"] > out["cloud_cover"]).any()


def test_low_middle_and_high_cover_each_count_their_own_layers():
    fractions = np.zeros((2, 20))
    fractions[:, [7, 8, 9, 15, 16, 17]] = 0.1, 0.2, 0.6, 0.5, 0.3, 0.4
    inputs = sounding(2, q_liquid=1e-4, cloud_fraction=fractions, overlap_param=np.array([[1.0], [0.0]]) * np.ones(19))
    expected = {"high": [0.2, 1 - 0.9 * 0.8], "middle": [1 - 0.4 * 0.5] * 2, "low": [0.4, 1 - 0.7 * 0.6]}
    out = compute("radiation", inputs, outputs=[f"cloud_cover_{height}" for height in expected])
    for height, cover in expected.items():
        np.testing.assert_allclose(out[f"cloud_cover_{height}"], cover, atol=1e-6)


@pytest.fixture(scope="module")
def meridian(data):
    columns = read(data / "radiation/ecrad_meridian.nc")
    return columns | {"aerosol_mmr": columns["aerosol_mmr"].transpose(0, 2, 1)}


@pytest.fixture(scope="module")
def ifs_aerosol(data):
    return {"radiation.aerosol_table": read(data / "optics/aerosol_ifs_49R1_20230119.nc")}


@pytest.fixture(scope="module")
def precipitation(data):
    """Its inputs with ecRad's fluxes, and its tables."""
    files = {"rain": "mie_rain_coarse", "snow": "fu-muskatel_ice_coarse"}
    options = {f"radiation.{kind}_table": read(data / f"optics/{name}_scattering.nc") for kind, name in files.items()}
    return read(data / "radiation/ecrad_meridian_precipitation_expected.nc"), options


def test_aerosols_match_ecrad(data, tables, meridian, ifs_aerosol):
    out = compute("radiation", meridian, options=tables | ifs_aerosol)
    expected = read(data / "radiation/ecrad_meridian_aerosol_expected.nc")
    assert_same_fluxes(out, expected, atol=0.005)
    np.testing.assert_allclose(out["aerosol_optical_depth_550"], expected["aerosol_optical_depth_550"], rtol=1e-5)


def test_rain_and_snow_match_ecrad(tables, meridian, precipitation):
    expected, options = precipitation
    assert_same_fluxes(compute("radiation", meridian | expected, options=tables | options), expected, atol=0.005)


def test_large_ice_matches_ecrad(data, tables, meridian):
    out = compute("radiation", meridian, options=tables | {"radiation.large_ice": "scaled"})
    assert_same_fluxes(out, read(data / "radiation/ecrad_meridian_large_ice_expected.nc"), atol=0.005)


def mean_effect(plain, changed, options):
    """On the net flux of each spectrum, at the top and at the surface."""
    names = ["flux_net_sw", "flux_net_lw"]
    before, after = (compute("radiation", inputs, outputs=names, options=options) for inputs in (plain, changed))
    return [(after[name] - before[name])[:, [0, -1]].mean(0) for name in names]


@pytest.mark.parametrize("factor", [1, 10])
def test_built_in_optics_feel_aerosols_as_the_tables_do(tables, meridian, ifs_aerosol, factor):
    clean, hazy = (meridian | {"aerosol_mmr": x * meridian["aerosol_mmr"]} for x in (0, factor))
    np.testing.assert_allclose(
        mean_effect(clean, hazy, ifs_aerosol), mean_effect(clean, hazy, tables | ifs_aerosol), 0.015
    )


def test_built_in_optics_feel_precipitation_as_the_tables_do(tables, meridian, precipitation):
    wet, options = meridian | precipitation[0], tables | precipitation[1]
    np.testing.assert_allclose(mean_effect(meridian, wet, {}), mean_effect(meridian, wet, options), rtol=0.07)


def test_a_table_may_reach_the_limits_and_hold_an_unwritten_variable(command, demo, tmp_path):
    table = grey_options()["radiation.ice_table"]
    table["single_scattering_albedo"][0], table["asymmetry_factor"][1] = 0, 1
    with netCDF4.Dataset(tmp_path / "table.nc", "w") as file:
        file.createDimension("two", 2)
        file.createVariable("unwritten", "f4", "two")
        for name, values in table.items():
            file.createVariable(name, "f8", ["two"] * values.ndim)[...] = values
    flags = [f"--set=radiation.{phase}_table=table.nc" for phase in ("liquid", "ice")]
    out = command.result([demo[1]], "--components", "radiation", *flags)
    assert all(out[name].min() >= 0 and out[name].max() < 2000 for name in FLUXES)
