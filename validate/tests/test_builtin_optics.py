"""The built-in optics against line-by-line fluxes, the ecCKD tables and RRTMGP, and beyond their trained range."""

import numpy as np
import pytest
from harness import REAL, compute, select, weather
from optics_errors import (
    SPECTRA,
    against_ecckd,
    against_line_by_line,
    against_rrtmgp,
    cloudy_columns,
    forcings,
    rms,
)

from colphys import Error, Handle

STEFAN_BOLTZMANN = 5.670374e-8
ROUNDING = 1.05  # docs/science/optics.md gives the errors to two digits


@pytest.fixture(scope="module")
def models(data):
    return cloudy_columns(data)


@pytest.fixture(scope="module")
def sunlit(models):
    """Some of E3SM's columns. Those at night have no real albedo."""
    return select(models["E3SM"], np.flatnonzero(models["E3SM"]["cos_solar_zenith_angle"] > 0)[::3])


def assert_close_to_ecckd(inputs, tables):
    errors = against_ecckd(inputs, tables)
    np.testing.assert_array_less(errors["lw"].scores(), [1, 1, 0.15, 0.15])
    np.testing.assert_array_less(errors["sw"].scores(), [1.5, 1.5, 0.15, 0.15])
    assert max(rms(errors[spectrum].heating) for spectrum in SPECTRA) < 0.15


def test_ckdmip_line_by_line(data):
    errors = against_line_by_line(data)
    np.testing.assert_array_less(errors["lw"].scores(), ROUNDING * np.array([0.32, 0.63, 0.095, 0.084]))
    np.testing.assert_array_less(errors["sw"].scores(), ROUNDING * np.array([0.28, 0.52, 0.061, 0.13]))


def test_the_scores_are_those_known_for_ecckd(data, tables):
    """As ecRad scores with the same tables, which shows that the scoring is right."""
    errors = against_line_by_line(data, tables)
    for spectrum, known in {"lw": [0.14, 0.42, 0.064, 0.069], "sw": [0.35, 0.26, 0.060, 0.104]}.items():
        np.testing.assert_allclose(errors[spectrum].scores(), known, rtol=0.04)


def test_rfmip_is_close_to_rrtmgp(data):
    errors = against_rrtmgp(data)
    np.testing.assert_array_less(errors["lw"].scores(), ROUNDING * np.array([0.72, 0.74, 0.19, 1.2]))
    np.testing.assert_array_less(errors["sw"].scores(), ROUNDING * np.array([0.31, 0.72, 0.064, 0.42]))


@pytest.mark.parametrize(
    ("model", "infrared", "solar"),
    [
        ("IFS", [0.10, 0.27, 0.058, 0.097], [0.49, 0.58, 0.050, 0.083]),
        ("E3SM", [0.13, 0.37, 0.040, 0.056], [0.26, 0.36, 0.054, 0.085]),
    ],
)
def test_cloudy_columns(models, tables, model, infrared, solar):
    errors = against_ecckd(models[model], tables)
    np.testing.assert_array_less([errors[s].scores() for s in SPECTRA], ROUNDING * np.array([infrared, solar]))


@pytest.mark.parametrize(
    "changes",
    [
        {"cos_solar_zenith_angle": 1, "cloud_fraction": 1},
        {"re_liquid": 4e-6, "re_ice": 15e-6},
        {"re_liquid": 20e-6, "re_ice": 60e-6},
        dict.fromkeys(["sw_albedo", "sw_albedo_direct"], (0.95, 0.95, 0.95, 0.8, 0.15, 0.02)),
        {"lw_emissivity": (0.95, 0.8)},
    ],
    ids=["overcast", "small particles", "large particles", "snow", "desert"],
)
def test_other_clouds_and_surfaces(sunlit, tables, changes):
    columns = len(sunlit["pressure_hl"])
    banded = {name: np.tile(value, (columns, 1)) for name, value in changes.items() if np.ndim(value)}
    assert_close_to_ecckd(sunlit | changes | banded, tables)


def test_thick_layers(sunlit, tables):
    layers = {name: x.reshape(-1, 20, 3).mean(2) for name, x in sunlit.items() if x.shape[1:] == (60,)}
    assert_close_to_ecckd(sunlit | layers | {"pressure_hl": sunlit["pressure_hl"][:, ::3]}, tables)


@pytest.mark.parametrize("model", ["IFS", "E3SM"])
def test_forcings(models, tables, model):
    ours, theirs = forcings(models[model]), forcings(models[model], tables)
    for gas, factor in ours:
        np.testing.assert_allclose(ours[gas, factor], theirs[gas, factor], rtol=0.05 if gas == "co2" else 0.1)


def test_bands_and_photosynthetic_light(sunlit, tables):
    """In the worst band at the worst level. Two ecCKD tables differ by 1.4 W m-2 in downward solar bands."""
    bands = [f"flux_{way}_{spectrum}_band" for way in ("up", "dn") for spectrum in SPECTRA]
    names = [*bands, "surface_par", "surface_par_direct"]
    ours, theirs = (compute("radiation", sunlit, outputs=names, options=options) for options in (None, tables))
    for name in names:
        errors = (ours[name] - theirs[name]).T.reshape(-1, len(ours[name]))
        assert max(map(rms, errors)) < (4 if name == "flux_dn_sw_band" else 1.5), name


@pytest.mark.parametrize(
    ("name", "bands", "band"),
    [("aerosol_optical_depth_sw", 6, band) for band in range(1, 6)]
    + [("aerosol_absorption_optical_depth_lw", 2, band) for band in range(2)],
)
def test_aerosol_in_one_band(sunlit, tables, name, bands, band):
    spectrum = name[-2:]
    profile = 0.3 * np.diff((sunlit["pressure_hl"] / sunlit["pressure_hl"][:, -1:]) ** 4)

    def effect_at_surface(options):
        hazy, clean = (
            compute("radiation", sunlit | {name: profile[..., None] * depth}, options=options)[f"flux_dn_{spectrum}"]
            for depth in (np.eye(bands)[band], np.zeros(bands))
        )
        return (hazy - clean)[:, -1].mean()

    assert effect_at_surface(None) == pytest.approx(effect_at_surface(tables), rel=0.1)


BEYOND = [
    ("temperature", 100),
    ("temperature", 400),
    ("skin_temperature", 400),
    ("q", 0.5),
    ("o3_vmr", 1e-3),
    ("co2_vmr", 0),
    ("co2_vmr", 1),
    ("ch4_vmr", 0.1),
    ("n2o_vmr", 0.01),
    ("cfc11_vmr", 1e-4),
    ("cfc12_vmr", 1e-4),
    ("re_liquid", 1e-7),
    ("re_ice", 5e-4),
]


@pytest.mark.parametrize(("name", "value"), BEYOND)
def test_beyond_the_trained_range_results_stay_physical(name, value):
    inputs = weather(1, 16, 30) | {"cos_solar_zenith_angle": 0.5, name: value}
    out = compute("radiation", inputs)
    assert all(np.isfinite(values).all() for values in out.values())
    assert min(values.min() for flux, values in out.items() if flux.startswith("flux")) >= 0
    assert (np.diff(out["flux_dn_sw"] - out["flux_up_sw"]) < 1e-3).all(), "sunlight can only warm a layer"
    warmest = 5 + max(np.max(inputs["temperature"]), np.max(inputs["skin_temperature"]))
    assert max(out["flux_up_lw"].max(), out["flux_dn_lw"].max()) < STEFAN_BOLTZMANN * warmest**4


@pytest.mark.parametrize(("name", "value"), BEYOND)
def test_values_beyond_the_trained_range_are_counted_or_refused(name, value):
    usual = {"temperature": 280, "q": 1e-3, "cos_solar_zenith_angle": 0.5}
    handle = Handle("radiation", 3, 2, usual)
    handle.bind("pressure_hl", np.tile(np.array([0, 5e4, 1e5], REAL), (3, 1)))
    handle.diagnose()
    assert handle.last_run.repaired == 0
    handle.bind(name, np.full(handle.shape(name), value, REAL))
    handle.diagnose()
    assert handle.last_run.repaired == handle.field(name).repaired == np.prod(handle.shape(name))
    handle.set("strict", 1)
    with pytest.raises(Error, match=name):
        handle.diagnose()


@pytest.mark.parametrize("gas", ["co2", "ch4", "n2o", "cfc11", "cfc12"])
def test_more_of_a_gas_always_absorbs_more(gas):
    """From none to far past the trained range, in air at 100 K, which hardly emits."""
    amounts = np.r_[0, np.geomspace(1e-12, 1e-4 if "cfc" in gas else 1e-2, 31)]
    inputs = select(weather(1, 1, 30), np.zeros(32, int)) | {"temperature": 100, "skin_temperature": 300}
    out = compute("irrad", inputs | {f"{gas}_vmr": np.outer(amounts, np.ones(30))})
    escaping = out["flux_up_lw_clear"][:, 0]
    assert np.diff(escaping).max() < 1e-3
    assert escaping[-1] < escaping[0] - 1
