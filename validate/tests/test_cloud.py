import numpy as np
import pytest
from budgets import WATER, step_with_budgets
from harness import (
    CP,
    LATENT_VAPORISATION,
    assert_columns_independent,
    compute,
    exports,
    extreme_atmospheres,
    layer_mass,
    read,
)

DAY = 86400
ANVIL = ("anvil_fraction", "anvil_share")


def saturation(temperature, pressure):
    """Over liquid, by Bolton (1980): not the library's formula."""
    vapour_pressure = 611.2 * np.exp(17.67 * (temperature - 273.15) / (temperature - 29.65))
    return 0.622 * vapour_pressure / (pressure - 0.378 * vapour_pressure)


def column(top, ground, levels, temperature, humidity):
    """One clear column with no anvil. Temperature and relative humidity are functions of pressure."""
    pressure_hl = np.linspace(top, ground, levels + 1)[None]
    pressure = (pressure_hl[:, 1:] + pressure_hl[:, :-1]) / 2
    return {
        "pressure_hl": pressure_hl,
        "temperature": temperature(pressure) + 0 * pressure,
        "q": humidity(pressure) * saturation(temperature(pressure), pressure),
        **{name: np.zeros_like(pressure) for name in ("q_liquid", "q_ice", *ANVIL)},
    }


def with_history(inputs, seed):
    rng = np.random.default_rng(seed)
    shape = inputs["q"].shape

    def some(scale):
        return scale * rng.uniform(0, 1, shape) * (rng.uniform(0, 1, shape) < 0.3)

    return inputs | {
        "anvil_fraction": rng.choice([-1, 0, 1e-30, 0.3, 1], shape),
        "anvil_share": rng.choice([0, 0.5, 1], shape),
        "detrained_condensate": some(1e-4),
        "detrained_mass_flux": some(0.1),
        "convective_cloud_fraction": some(0.1),
        "shallow_cloud_fraction": some(0.3),
        "shallow_cloud_condensate": some(1e-4),
    }


@pytest.mark.parametrize("levels", [1, 30])
@pytest.mark.parametrize("dt", [1, 300, 3600])
def test_budgets_close_with_any_history(levels, dt):
    inputs = with_history(extreme_atmospheres(levels + dt, 200, levels), dt)
    out = step_with_budgets("cloud", inputs, dt)
    assert all(out[name].min() >= 0 for name in ("rain_flux", "snow_flux"))
    assert all(0 <= out[name].min() <= out[name].max() <= 1 for name in ("cloud_fraction", *ANVIL))
    assert 100 < out["temperature"].min() < out["temperature"].max() < 400
    assert not out["water_added_cloud"].any()


def test_columns_are_independent():
    inputs = with_history(extreme_atmospheres(7, 70, 24), 7)
    inputs["q"][::5, 3] = -1e-5
    assert_columns_independent("cloud", inputs, steps=2, outputs=exports("cloud"))


@pytest.mark.parametrize("name", WATER)
@pytest.mark.parametrize("value", [-1e-12, -1e-5])
@pytest.mark.parametrize("level", [0, -1])
def test_negative_water_is_borrowed_from_the_column(name, value, level):
    inputs = column(5e4, 1e5, 10, lambda p: 280, lambda p: 0.5)
    inputs[name][0, level] = value
    out = step_with_budgets("cloud", inputs, 900)
    assert out[name][0, level] == 0
    assert out["water_added_cloud"] == 0


def test_water_added_to_an_empty_column_is_reported():
    inputs = column(5e4, 1e5, 10, lambda p: 280, lambda p: 0)
    inputs["q"][0, 4] = -1e-5
    out = step_with_budgets("cloud", inputs, 900)
    assert out["water_added_cloud"] * 900 == pytest.approx(1e-5 * layer_mass(inputs)[0, 4])


def test_heavy_cloud_in_one_thin_layer_rains_out():
    inputs = column(99765, 1e5, 1, lambda p: 285, lambda p: 1)
    inputs["q_liquid"] += 2e-2
    out = step_with_budgets("cloud", inputs, 1800)
    assert 0.9 < out["precip"] * 1800 / (2e-2 * layer_mass(inputs).sum()) < 1


@pytest.mark.parametrize("humidity", [1.2, 2, 8])
def test_supersaturation_ends_at_saturation(humidity):
    inputs = column(8e4, 9e4, 1, lambda p: 280, lambda p: humidity)
    out = compute("cloud", inputs, 1, steps=1)
    assert out["q"] == pytest.approx(saturation(out["temperature"], 8.5e4), rel=4e-3)
    assert out["cloud_fraction"] == 1


def test_cloud_matches_a_sampled_distribution():
    """Each point of a triangular distribution of total water is brought to saturation by bisection."""
    pressure, humidity = 95000, np.array([0.9, 0.96, 0.99, 1.0, 1.02, 1.05, 1.1])
    inputs = column(pressure - 5, pressure + 5, len(humidity), lambda p: 288, lambda p: 1)
    # Half-width and saturation are the library's, so that only the distribution is judged.
    saturated = (
        inputs["q"]
        / compute("cloud", inputs | {"q": inputs["q"] / 2}, outputs=["relative_humidity"])["relative_humidity"]
        / 2
    )
    out = compute("cloud", inputs | {"q": humidity * saturated}, 1, 1, options={"cloud.critical_humidity_low": 0.94})

    offsets = np.linspace(-1, 1, 2001)[:, None]
    weights = (1 - np.abs(offsets)) / (1 - np.abs(offsets)).sum()
    total = (humidity + 0.06 * offsets) * saturated
    low, high = 0 * total, total
    for _ in range(40):
        liquid = (low + high) / 2
        growth = saturation(288 + LATENT_VAPORISATION / CP * liquid, pressure) / saturation(288, pressure)
        too_little = total - liquid > saturated * growth
        low, high = np.where(too_little, liquid, low), np.where(too_little, high, liquid)
    assert out["q_liquid"][0] == pytest.approx((weights * low).sum(0), rel=0.03, abs=1e-8)
    assert out["cloud_fraction"][0] == pytest.approx((weights * (low > 0)).sum(0), abs=0.01)


def test_ice_falls_at_its_speed():
    inputs = column(2.5e4, 2.6e4, 1, lambda p: 220, lambda p: 0.7)
    inputs["q_ice"] += 1e-4
    options = {"cloud.ice_autoconversion_rate": 0, "cloud.ice_fall_speed": 3.29 * 1e-5**0.16}  # the default is tuned
    out = compute("cloud", inputs, 1, steps=1, options=options)
    area = out["cloud_fraction"][0]
    content = out["q_ice"][0] / area * 2.55e4 / (287 * 220)
    assert out["precip"] / area == pytest.approx(3.29 * content**1.16, rel=0.06)  # Heymsfield and Donner (1990)


def test_snow_melts_and_rain_evaporates_on_the_way_down():
    inputs = column(5e4, 1e5, 50, lambda p: 255 + 35 * (p - 5e4) / 5e4, lambda p: np.where(p < 6.5e4, 1.3, 0.95))
    out = step_with_budgets("cloud", inputs, 900)
    cold = inputs["temperature"][0] < 273
    assert not out["rain_flux"][0, 1:][cold].any()
    assert out["snowfall"] < 1e-3 * out["precip"]
    assert 0 < out["precip"] < 0.8 * out["snow_flux"].max()


def stratocumulus(levels):
    """A mixed layer like FIRE's, before condensation."""
    inputs = column(94300, 101250, levels, lambda p: 287.5 * (p / 1e5) ** (2 / 7), lambda p: 1)
    return inputs | {"q": 0 * inputs["q"] + 9.6e-3}


@pytest.mark.parametrize("levels", [7, 60])
def test_stratocumulus_is_overcast_with_light_drizzle(levels):
    droplets = 100  # cm-3
    options = {"cloud.droplet_number_sea": 1e6 * droplets}
    out = compute("cloud", stratocumulus(levels), 60, steps=1, outputs=["rain_flux", "re_liquid"], options=options)
    assert out["cloud_fraction"].max() > 0.99
    assert 0.1 < out["liquid_water_path"] < 0.2
    observed = 0.37 * (1000 * out["liquid_water_path"][0] / droplets) ** 1.75  # mm/day, Comstock et al. (2004)
    assert observed / 2 < out["rain_flux"].max() * DAY < observed * 2
    assert 9e-6 < out["re_liquid"].max() < 15e-6


def test_trade_cumulus_layer_has_little_cloud():
    """BOMEX's humidity and detrainment, with the environment held."""
    inputs = column(8.5e4, 9.55e4, 10, lambda p: 289 + 6 * (p - 8.5e4) / 1e4, lambda p: 0.8 + 0.15 * (p - 8.5e4) / 1e4)
    outflow = 4e-5 * layer_mass(inputs)
    inputs |= {"detrained_mass_flux": outflow, "detrained_condensate": 7e-4 * outflow}
    for _ in range(30):
        out = compute("cloud", inputs | {"q_liquid": inputs["q_liquid"] + 7e-4 * 4e-5 * 300}, 300, steps=1)
        inputs |= {name: out[name] for name in ("q_liquid", "anvil_fraction", "anvil_share")}
    assert 0.02 < out["cloud_fraction"].max() < 0.15
    assert 2e-3 < out["liquid_water_path"] < 3e-2


def steady_cloud(levels, dt, base, warmth):
    """Moistens 100 hPa above `base` for 6 hours, with the temperature and the air below held. Returns the cloud's
    water path and the precipitation at its base."""
    start = column(base - 1e4, base + 1e4, levels, lambda p: warmth, lambda p: 0.8 if warmth > 273 else 0.55)
    cloudy = np.arange(levels) < levels // 2
    state = start | {"q": np.where(cloudy, start["q"] * 1.25, start["q"])}
    for _ in range(6 * 3600 // dt):
        out = compute(
            "cloud",
            state | {"q": state["q"] + cloudy * dt * (1e-7 if warmth > 273 else 1e-8)},
            dt,
            1,
            ["rain_flux", "snow_flux"],
        )
        state |= {name: np.where(cloudy, out[name], start[name]) for name in WATER}
    return (out["liquid_water_path"] + out["ice_water_path"])[0], (out["rain_flux"] + out["snow_flux"])[0, levels // 2]


@pytest.mark.parametrize(("base", "warmth"), [(85000, 283), (30000, 230)])
def test_steady_cloud_depends_little_on_step_and_grid(base, warmth):
    reference = steady_cloud(40, 300, base, warmth)
    for levels, dt in ((8, 300), (40, 1800), (8, 1800)):
        assert steady_cloud(levels, dt, base, warmth) == pytest.approx(reference, rel=0.2)


def test_given_condensate_becomes_a_cloud(data):
    inputs = read(data / "global/e3sm_january.nc")
    out = compute("cloud", inputs, steps=1)
    given, kept = (inputs["q_liquid"] * layer_mass(inputs)).sum(), out["liquid_water_path"].sum()
    assert 0.5 < kept / given < 1.1
    assert np.all(out["cloud_fraction"][out["q_liquid"] + out["q_ice"] > 1e-7] > 0)


def test_snowfall_is_close_to_cloudsc(data):
    file = read(data / "schemes/cloudsc_ifs.nc")
    dt = float(file["dt"])
    now = {name: file[name] + dt * file[f"d{name}dt_in"] for name in ("T", "q", "ql", "qi", "qr", "qs")}
    inputs = {"pressure_hl": file["p_half"], "temperature": now["T"], "q": now["q"], "q_liquid": now["ql"] + now["qr"]}
    detrained = (file["conv_detrained_condensate"] + file["conv_detrained_snow"]) * dt / layer_mass(inputs)
    inputs["q_ice"] = now["qi"] + now["qs"] + detrained
    snowfall = compute("cloud", inputs, dt, outputs=["snowfall"])["snowfall"]
    ratio, correlation = (
        snowfall.mean() / file["ref_surface_snow"].mean(),
        np.corrcoef(snowfall, file["ref_surface_snow"])[0, 1],
    )
    print(f"snowfall over CLOUDSC's {ratio:.2f}, correlation {correlation:.2f}")
    assert 0.5 < ratio < 2
    assert correlation > 0.7
