"""The elementary functions against NumPy's long double, and saturation against published values."""

import ctypes
import re
from pathlib import Path

import numpy as np
import pytest

PRECISIONS = (np.float32, np.float64)
COUNT = 100_000
MASS_RATIO = 18.015 / 28.965


def call(build, precision, name, x, y=0):
    x, y = (np.array(values, precision) for values in np.broadcast_arrays(np.atleast_1d(x), y))
    results = np.empty_like(x)
    function = ctypes.CDLL(str(build / f"tests/{precision.__name__}.so"))[f"on_arrays_{name}"]
    function(x.size, x.ctypes, y.ctypes, results.ctypes)
    return results


def sample(low, high):
    """Evenly over the range, over the magnitudes within it, and around 1."""
    rng = np.random.default_rng(0)
    sizes = 10 ** rng.uniform(-30, 30, COUNT) * rng.choice([-1, 1], COUNT)
    x = np.r_[rng.uniform(low, high, COUNT), sizes, rng.uniform(-3, 3, COUNT), low, high]
    return x[(low <= x) & (x <= high)]


# As docs/reference/kernels.md names it: the function here, the exact one, and the range of x.
FUNCTIONS = {
    "exponential(x)": ("exponential", lambda x, y: np.exp(x), -80, 80),
    "decay(x).left": ("decay_left", lambda x, y: np.exp(-x), 0, 25),
    "decay(x).lost": ("decay_lost", lambda x, y: -np.expm1(-x), 0, 1e30),
    "logarithm(x)": ("logarithm", lambda x, y: np.log(x), 1e-30, 1e30),
    "power(x, y)": ("power", np.power, 1e-4, 1e4),
    "cube_root(x)": ("cube_root", lambda x, y: np.cbrt(x), 1e-30, 1e30),
    "inverse_cube_root(x)": ("inverse_cube_root", lambda x, y: 1 / np.cbrt(x), 1e-36, 1e36),
    "hyperbolic_tangent(x)": ("hyperbolic_tangent", lambda x, y: np.tanh(x), -1e30, 1e30),
    "arc_tangent(x)": ("arc_tangent", lambda x, y: np.arctan(x), -1e30, 1e30),
}


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("title", FUNCTIONS)
def test_errors_are_within_the_documented_ulps(build, title, precision):
    name, exact_function, low, high = FUNCTIONS[title]
    x = sample(low, high).astype(precision)
    y = np.random.default_rng(1).uniform(-1, 1, x.size).astype(precision)
    exact = exact_function(x.astype(np.longdouble), y.astype(np.longdouble))
    ulps = (np.abs(call(build, precision, name, x, y) - exact) / np.spacing(np.abs(exact).astype(precision))).max()
    print(f"{title}: {ulps:.2f} ulps")
    page = (Path(__file__).parents[2] / "docs/reference/kernels.md").read_text()
    documented = re.search(rf"`{re.escape(title)}` \|.*\| ([\d.]+) \| ([\d.]+) \|", page).groups()
    assert ulps <= float(documented[PRECISIONS.index(precision)])


@pytest.mark.parametrize("precision", PRECISIONS)
def test_limits_are_exact_or_held(build, precision):
    assert call(build, precision, "exponential", [0, -1e30, 1e30]) == pytest.approx(np.exp([0, -80, 80]), 1e-6, 0)
    assert list(call(build, precision, "decay_lost", [0, 1e30])) == [0, 1]
    assert list(call(build, precision, "cube_root", [0, 8, 27])) == [0, 2, 3]
    assert call(build, precision, "logarithm", 1) == 0


def murphy_koop_ice(t):
    """[Pa], Murphy and Koop (2005), equation 7."""
    return np.exp(9.550426 - 5723.265 / t + 3.53068 * np.log(t) - 0.00728332 * t)


def murphy_koop_liquid(t):
    """[Pa], their equation 10."""
    correction = np.tanh(0.0415 * (t - 218.8)) * (53.878 - 1331.22 / t - 9.44523 * np.log(t) + 0.014025 * t)
    return np.exp(54.842763 - 6763.22 / t - 4.210 * np.log(t) + 0.000367 * t + correction)


def vapour_pressure(build, precision, phase, temperature):
    humidity = call(build, precision, phase, temperature, 1e5).astype(float)
    return 1e5 * humidity / (MASS_RATIO + (1 - MASS_RATIO) * humidity)


@pytest.mark.parametrize("precision", PRECISIONS)
def test_saturation_matches_published_values(build, precision):
    steam_table = {273.16: 611.657, 293.15: 2339.3, 303.15: 4247.0, 323.15: 12352}  # IAPWS-95
    assert vapour_pressure(build, precision, "liquid", list(steam_table)) == pytest.approx(
        [*steam_table.values()], 3e-3
    )
    for phase, reference, low, high, tolerance in (
        ("liquid", murphy_koop_liquid, 235, 323, 4e-3),
        ("ice", murphy_koop_ice, 193, 273, 4e-3),
        ("ice", murphy_koop_ice, 170, 193, 2e-2),
    ):
        temperature = np.linspace(low, high, 100)
        assert vapour_pressure(build, precision, phase, temperature) == pytest.approx(reference(temperature), tolerance)


def test_mixed_saturation_goes_from_ice_to_liquid(build):
    temperature = np.linspace(150, 320, 1000)
    ice, mixed, liquid = (call(build, np.float64, phase, temperature, 5e4) for phase in ("ice", "mixed", "liquid"))
    cold, warm = temperature <= 235.15, temperature >= 273.15
    assert np.array_equal(mixed[cold], ice[cold])
    assert np.array_equal(mixed[warm], liquid[warm])
    assert np.all(((ice < mixed) & (mixed < liquid))[~cold & ~warm])


@pytest.mark.parametrize("phase", ["liquid", "ice", "mixed"])
@pytest.mark.parametrize("pressure", [1, 2e4, 1e5])
def test_saturation_slope_is_the_derivative(build, phase, pressure):
    temperature = np.linspace(130, 400, 1000)
    below, above = (call(build, np.float64, phase, temperature + offset, pressure) for offset in (-1e-5, 1e-5))
    slope = call(build, np.float64, f"{phase}_slope", temperature, pressure)
    assert slope == pytest.approx((above - below) / 2e-5, rel=1e-6, abs=0)
    assert above[-1] == pytest.approx(1)  # it boils


@pytest.mark.parametrize(
    ("name", "exact", "low", "high", "relative", "absolute"),
    [
        ("rough_exponential", np.exp, -80, 80, 4e-6, 0),
        ("rough_logarithm", np.log, 1e-30, 1e30, 0, 2e-5),
        ("rough_arc_tangent", np.arctan, -1e30, 1e30, 0, 2e-5),
    ],
)
def test_the_rough_functions_have_five_digits(build, name, exact, low, high, relative, absolute):
    x = sample(low, high).astype(np.float32)
    np.testing.assert_allclose(call(build, np.float32, name, x), exact(x.astype(float)), relative, absolute)
