"""colphys.tangent and colphys.adjoint, against differences of colphys.run and against each other."""

import numpy as np
import pytest
import xarray as xr
from harness import as_dataset, weather

import colphys

pytestmark = pytest.mark.usefixtures("derivatives")
OPTION = "cloud.critical_humidity_low"


@pytest.fixture(scope="module")
def state():
    return as_dataset(weather(2, 6, 16))


def difference(state, changes, components, **how):
    ends = [
        colphys.run(state.assign({n: state[n] + s * c for n, c in changes.items()}), components, **how) for s in (1, -1)
    ]
    return (ends[0] - ends[1]) / 2


def dot(a, b):
    return sum(float((a[name] * b[name]).astype(float).sum()) for name in a)


def assert_transposed(state, changes, components, results, **how):
    found = colphys.tangent(state, changes, components, outputs=results, **how)
    rng = np.random.default_rng(0)
    weights = {
        n: found[n].copy(data=rng.uniform(size=found[n].shape)) * np.sign(found[n]) / abs(found[n]).max()
        for n in results
    }
    assert dot(changes, colphys.adjoint(state, weights, components, **how)) == pytest.approx(dot(weights, found), 1e-4)
    return found


def test_a_step_of_the_physics_with_an_option(state):
    changes = {"temperature": 0.1 + 0 * state.temperature, "q": 0.01 * state.q, OPTION: 0.01, "skin_temperature": 0.1}
    found = assert_transposed(state, changes, "physics", ["precip", "temperature", "flux_up_lw"], dt=900)
    assert found.precip.attrs["units"] == "kg m-2 s-1" and found.temperature.dims == state.temperature.dims
    assert found.temperature.mean() == pytest.approx(0.1, 0.2) and "pressure_hl" not in found


def test_without_a_step_it_is_the_derivative_of_the_diagnosis(state):
    changes = {"temperature": 0.1, "q": 0.01 * state.q}
    clear = state.drop_vars(["q_liquid", "q_ice"])
    found = assert_transposed(clear, changes, "radiation", ["flux_up_lw", "flux_dn_sw"])
    for name in found:
        np.testing.assert_allclose(found[name], difference(clear, changes, "radiation")[name], rtol=0.02, atol=2e-3)
    assert_transposed(state, changes, "physics", ["cloud_fraction", "dtdt_physics"])
    assert "flux_up_sw" in colphys.tangent(state, xr.Dataset(changes), components="radiation")


def test_several_steps_carry_the_tangent(state):
    found = colphys.tangent(state, {"skin_temperature": 0.1}, "irrad", dt=3600, steps=10)
    expected = difference(state, {"skin_temperature": 1}, "irrad", dt=3600, steps=10, set={"cloud_fraction": 0})
    clear = colphys.tangent(state, {"skin_temperature": 1}, "irrad", dt=3600, steps=10, set={"cloud_fraction": 0})
    np.testing.assert_allclose(clear.temperature, expected.temperature, rtol=0.02, atol=2e-4)
    assert found.temperature.max() > 1e-3


def test_names_units_and_order_are_the_states(state):
    changes = {"temperature": 1 + 0.1 * state.level, "q": 0.01 * state.q, "pressure_hl": 1e-3 * state.pressure_hl}
    expected = colphys.tangent(state, changes, "irrad").flux_dn_lw
    upward = {"level": slice(None, None, -1), "half_level": slice(None, None, -1)}
    saved = state.assign(
        temperature=(state.temperature - 273.15).assign_attrs(units="degC"),
        pressure_hl=(state.pressure_hl / 100).assign_attrs(units="hPa"),
    )
    saved = saved.rename(q="hus").isel(upward).transpose()
    own = xr.Dataset(changes | {"pressure_hl": changes["pressure_hl"] / 100}).drop_vars("level", errors="ignore")
    pytest.importorskip("cf_units")
    found = colphys.tangent(saved, own.rename(q="hus").isel(upward), "irrad").flux_dn_lw
    assert found.dims == ("half_level", "column")
    np.testing.assert_allclose(found[::-1].T, expected, rtol=1e-4, atol=1e-5)


def test_a_change_passes_through_what_the_reader_derives():
    pressure = np.r_[np.geomspace(1, 100, 10), np.linspace(200, 1000, 9)]
    table = {"p [Pa]": 100 * pressure, "t [K]": np.maximum(290 * (pressure / 1000) ** 0.19, 215)}
    table |= {"q": 0.008 * (pressure / 1000) ** 3 + 3e-6, "sp": ("column", [102e3, 78e3])}
    state = colphys.sounding(table).isel({"level": slice(None, None, -1)})
    changes = {"t": 0.2, "sp": xr.DataArray([50.0, 20.0], dims="column")}
    found = colphys.tangent(state, changes, "irrad")
    np.testing.assert_allclose(found.flux_dn_lw, difference(state, changes, "irrad").flux_dn_lw, rtol=0.01, atol=1e-3)
    assert found.heating_rate_lw.isnull().sum() == 3  # below the ground
    assert_transposed(state, {"temperature": 1}, "irrad", ["flux_dn_lw"])


def test_bands_and_defaults_have_gradients(state):
    state = state.assign(sw_albedo=("band", [0.1, 0.3]))
    weights = {"flux_up_sw": state.half_level == 0}
    gradient = colphys.adjoint(state, weights, "sorad", inputs="sw_albedo,co2_vmr")
    assert gradient.sw_albedo.shape == (6, 2) and gradient.co2_vmr.shape == (6, 16)
    brighter = colphys.tangent(state, {"sw_albedo": 1}, "sorad").flux_up_sw[:, 0]
    np.testing.assert_allclose(gradient.sw_albedo.sum("band"), brighter, rtol=1e-4)
    assert brighter.max() > 10


def test_dask_arrays_give_the_same(state):
    pytest.importorskip("dask")
    lazy = colphys.tangent(state.chunk(column=4), {"temperature": 1}, "irrad")
    assert lazy.flux_up_lw.chunks
    xr.testing.assert_equal(lazy.compute(), colphys.tangent(state, {"temperature": 1}, "irrad"))


@pytest.mark.parametrize(
    ("function", "seeds", "message"),
    [
        (colphys.tangent, {"temprature": 1}, "temperature"),
        (colphys.tangent, {"flux_up_lw": 1}, "is a result"),
        (colphys.tangent, {"temperature": np.ones(16)}, "named dimensions"),
        (colphys.tangent, {"temperature": np.nan}, "NaN"),
        (colphys.tangent, {"o3_mmr": 1}, "has no value"),
        (colphys.adjoint, {"temperature": 1}, "without dt"),
        (colphys.adjoint, {"pressure_hl": 1}, "no result"),
    ],
)
def test_mistakes_are_named(state, function, seeds, message):
    with pytest.raises(colphys.Error, match=message):
        function(state, seeds, "irrad")
