"""The radiation solvers, with the published tables, against ecRad."""

import made_up_tables
import numpy as np
import pytest
from harness import assert_columns_independent, compute, extreme_atmospheres, read, weather

from colphys import Error

SKIES = ("", "_clear")
SOLAR = [f"flux_{kind}_sw{sky}" for kind in ("up", "dn", "dn_direct") for sky in SKIES]
INFRARED = [f"flux_{kind}_lw{sky}" for kind in ("up", "dn") for sky in SKIES]


@pytest.fixture(scope="module")
def meridian(data):
    return read(data / "radiation/ecrad_meridian.nc")


def test_meridian_matches_ecrad(data, tables, meridian):
    out = compute("radiation", meridian, options=tables)
    expected = read(data / "radiation/ecrad_meridian_expected.nc")
    errors = {name: np.abs(out[name] - expected[name]).max() for name in SOLAR + INFRARED}
    assert max(errors.values()) < 0.02, errors
    np.testing.assert_allclose(out["cloud_cover"], expected["cloud_cover_lw"], atol=1e-5)


def test_ckdmip_matches_ecrad(data, tables):
    profiles = read(data / "radiation/ckdmip_evaluation1_concentrations_present_reduced.nc")
    expected = read(data / "radiation/ckdmip_ecrad_expected.nc")
    for i, mu in enumerate(expected["mu0"]):
        out = compute("radiation", profiles | {"cos_solar_zenith_angle": mu}, options=tables)
        for name in SOLAR[::2] + INFRARED[::2]:
            assert np.abs(out[name] - (expected[name][:, i] if name in SOLAR else expected[name])).max() < 0.02, name


def test_the_total_heating_needs_only_the_interfaces_temperature():
    """As in ecRad's files."""
    inputs = weather(4, 5, 10)
    layers = inputs.pop("temperature")
    out = compute("radiation", inputs | {"temperature_hl": np.c_[layers, layers[:, -1]]})
    np.testing.assert_array_equal(out["dtdt_radiation"], out["dtdt_sorad"] + out["dtdt_irrad"])


def test_bits_with_tables(tables, meridian):
    assert_columns_independent("radiation", meridian, options=tables)


def test_the_96_point_table_agrees_with_the_32(data, tables, meridian):
    finer = {"radiation.sw_gas_table": read(next((data / "optics").glob("*sw*96*")))}
    coarse, fine = (compute("sorad", meridian, options=options) for options in (tables, tables | finer))
    assert 0.05 < np.sqrt(np.mean((coarse["flux_up_sw"][:, 0] - fine["flux_up_sw"][:, 0]) ** 2)) < 2.5


@pytest.mark.parametrize("levels", [1, 2, 40])
def test_tables_in_extreme_atmospheres(tables, levels):
    out = compute("radiation", extreme_atmospheres(levels, 64, levels), options=tables)
    assert all(np.isfinite(values).all() for values in out.values())
    assert all(out[name].min() >= 0 for name in SOLAR + INFRARED)


@pytest.mark.parametrize(
    ("option", "variable", "damage"),
    [
        ("lw_gas_table", "planck_function", lambda values: values[:-1]),
        ("lw_gas_table", "co2_molar_absorption_coeff", lambda values: values * np.nan),
        ("sw_gas_table", "h2o_molar_absorption_coeff", lambda values: values + 9.97e36),
        ("sw_gas_table", "pressure", lambda values: np.roll(values, 1)),
        ("sw_gas_table", "gpoint_fraction", None),
        ("ice_table", "single_scattering_albedo", lambda values: values + 1),
        ("liquid_table", "effective_radius", np.zeros_like),
    ],
)
def test_a_damaged_table_is_refused_by_name(option, variable, damage):
    tables = made_up_tables.optics()
    table = dict(tables[f"radiation.{option}"])
    values = table.pop(variable)
    if damage:
        table[variable] = damage(values)
    with pytest.raises(Error, match=f"{option}.*{variable}|{variable}.*{option}"):
        compute("radiation", weather(1, 2, 10), options=tables | {f"radiation.{option}": table})
