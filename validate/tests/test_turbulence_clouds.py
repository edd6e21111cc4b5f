"""The plume, and the cloud and entrainment at an inversion, against the equations of docs/science/turbulence.md."""

import numpy as np
import pytest
from harness import CP, GRAVITY, LATENT_VAPORISATION, R_DRY, middles
from test_turbulence import NO_FLUXES, neutral_column
from test_turbulence_processes import NO_LOCAL, VIRTUAL, Column, capped, condensation, forced

from colphys import saturation_humidity

LATENT = LATENT_VAPORISATION / CP
SHEET = {
    "turbulence.capping_inversion": 6,
    "turbulence.inversion_drying": 0,
    "turbulence.sheet_variability": 0,
    "turbulence.plume_area": 0,
}
NO_DECAY = {"turbulence.cumulus_decay": 0, "turbulence.cumulus_dry_decay": 0}
PLUME = {"turbulence.plume_area": 0.1, "turbulence.plume_entrainment": 0.8, "turbulence.plume_drag": 1}


def adjusted(cool, water, pressure):
    """The temperature and liquid of air that would have the temperature `cool` without its liquid."""
    liquid = 0 * cool
    for _ in range(40):
        liquid = np.maximum(
            liquid + 0.3 * (water - liquid - saturation_humidity(cool + LATENT * liquid, pressure, 0)), 0
        )
    return cool + LATENT * liquid, liquid


def deck(top, jump=10, water=0.0085):
    """A mixed layer under free air, as means over layers of 250 m. Also returns its true liquid water path."""
    z, fine = neutral_column(np.linspace(2000, 0, 2001))
    cool = fine["temperature"] + (z > top) * (jump + 0.005 * (z - top))
    total = np.where(z > top, 0.002, water)
    path = (adjusted(cool, total, middles(fine["pressure_hl"]))[1] * np.diff(fine["pressure_hl"])).sum() / GRAVITY
    fields = neutral_column(np.linspace(2000, 0, 9))[1]
    cool, total = (values.reshape(1, 8, -1).mean(2) for values in (cool, total))
    fields["temperature"], fields["q_liquid"] = adjusted(cool, total, middles(fields["pressure_hl"]))
    fields |= {"q": total - fields["q_liquid"], "cloud_fraction": 1.0 * (total > 0.95 * water)}
    fields["q_liquid"] += 1e-7 * fields["cloud_fraction"]  # so that the mixed layer counts as stirred
    return fields | NO_FLUXES | SHEET, path


def water_path(c):
    return (np.maximum(c.out["shallow_cloud_condensate"], c.out["q_liquid"]) * c.mass).sum()


@pytest.mark.parametrize("top", [1000, 1060, 1120, 1180, 1240])
def test_the_water_path_follows_an_inversion_within_its_layer(top):
    fields, path = deck(top)
    c = Column(fields)
    assert water_path(c) == pytest.approx(path, rel=0.17)
    assert list(c.out["shallow_cloud_fraction"]) == [k == (3 if top == 1240 else 4) for k in range(8)]


@pytest.mark.parametrize(("jump", "cover"), [(2, 0), (4.5, 0.5), (7, 1)])
def test_the_sheet_fades_in_with_the_inversion(jump, cover):
    """The inversion lies half a layer above the middle of the stirred one, so 0.6 K of the jump is as in free air."""
    c = Column(deck(1000, jump + 0.005 * 125)[0])
    assert c.out["shallow_cloud_fraction"].max() == pytest.approx(cover, abs=0.03)


def test_dry_air_above_weakens_the_inversion():
    jump = 4.5 + 0.23 * LATENT * (0.0085 - 0.002) + 0.005 * 125
    c = Column(deck(1000, jump)[0] | {"turbulence.inversion_drying": 0.23})
    assert c.out["shallow_cloud_fraction"].max() == pytest.approx(0.5, abs=0.03)


def test_air_that_nothing_stirs_forms_no_sheet():
    fields = deck(1120)[0]
    assert not Column(fields | {"cloud_fraction": 0 * fields["q"]}).out["shallow_cloud_fraction"].any()


@pytest.mark.parametrize("surplus", [0, 1e-3, 1e-2])
def test_a_decoupled_sheet_is_patchy(surplus):
    fields = deck(1000, water=0.0071)[0]
    fields["q"][0, -1] = 0.0071 + surplus
    c = Column(fields | {"turbulence.sheet_variability": 0.8})
    temperature, pressure = fields["temperature"][0, 4], middles(fields["pressure_hl"])[0, 4]
    slope, condensed = condensation(temperature, pressure)
    rise = slope * GRAVITY / CP  # of the excess over saturation, with height
    thickness = R_DRY * temperature * (1 + VIRTUAL * 0.0071) * c.mass[4] / pressure
    mean = (0.0071 - saturation_humidity(temperature, pressure, 0)) / rise + thickness / 2
    depths = mean + np.clip(0.8 * surplus / rise, 50, 300) * np.linspace(-1, 1, 2001)
    squares = np.maximum(depths, 0) ** 2 - np.maximum(depths - thickness, 0) ** 2
    assert c.out["shallow_cloud_fraction"][4] == pytest.approx((depths > 0).mean(), abs=0.02)
    expected = condensed * rise * squares.mean() / 2 / thickness
    assert c.out["shallow_cloud_condensate"][4] == pytest.approx(expected, rel=0.05, abs=1e-6)


def test_a_stratified_layer_holds_the_cloud_of_its_own_profile():
    """Water falls with height, so that the excess over saturation rises half as fast as in well-mixed air."""
    fields = deck(1000, water=0.0075)[0]
    temperature, pressure = fields["temperature"][0, 4], middles(fields["pressure_hl"])[0, 4]
    mixed = Column(fields)
    slope, condensed = condensation(temperature, pressure)
    rise, thickness = slope * GRAVITY / CP, mixed.distance[4]
    fields["q"][0, 5:] += rise / 2 * thickness
    middle = fields["q_liquid"][0, 4] + condensed * (fields["q"][0, 4] - saturation_humidity(temperature, pressure, 0))
    z, offset = np.meshgrid(thickness * np.linspace(-0.5, 0.5, 501), np.linspace(-50, 50, 101))
    for share, column in (1, mixed), (0.5, Column(fields)):
        expected = np.maximum(middle + condensed * rise * (share * z + offset), 0).mean()
        assert column.out["shallow_cloud_condensate"][4] == pytest.approx(expected, rel=0.05)
    assert Column(fields).out["shallow_cloud_condensate"][4] < 0.8 * mixed.out["shallow_cloud_condensate"][4]


def cooled_top(stable_below=0):
    z, fields = neutral_column(np.linspace(1500, 0, 31))
    cloud = (z > 950) & (z < 1000)
    fields |= {"q_liquid": 1e-6 * cloud, "cloud_fraction": 1.0 * cloud, "heating_rate_lw": -1e-3 * cloud}
    fields["temperature"] += 1.0 * (z > 1000) + 5.0 * (z > 1050) - stable_below * (z < 500)
    return fields


@pytest.mark.parametrize(("stable_below", "share"), [(0, 1), (5, 0)])
def test_a_plume_adds_to_entrainment_only_if_it_reaches_the_cloud(stable_below, share):
    """A weak plume's buoyancy flux is greatest at the ground."""
    fields = forced(cooled_top(stable_below), 0.1, 1e-3) | {
        "turbulence.mixing_length": 0,
        "turbulence.plume_area": 0.01,
    }
    none, some = (Column(fields | {"turbulence.penetrative_entrainment": x}) for x in (0, 0.5))
    assert (some.heat - none.heat)[9] * some.n2[9] == pytest.approx(share * 0.5e-3, rel=0.02)


@pytest.mark.parametrize("dt", [60, 1800])
def test_what_a_long_step_leaves_of_entrainment_acts_on_the_next_interface(dt):
    c = Column(cooled_top() | NO_FLUXES | NO_LOCAL | {"turbulence.surface_mixing": 0}, dt)
    work = c.heat * c.n2
    assert work[8] / work[9] == pytest.approx(1 / (1 + c.n2[9] * c.distance[9] ** 2 / (work[9] * dt)), rel=0.01)
    assert not work[:8].any()


def test_the_dry_plume_follows_its_equations():
    _, fields = neutral_column(np.linspace(1000, 0, 501))
    c = Column(forced(fields, 0.05, 3e-3) | PLUME | {"turbulence.plume_excess": 1})
    start = 2 * c.z[-1]
    speed = np.cbrt(3e-3 * start)
    buoyancy = 3e-3 / np.cbrt(0.05**3 + speed**3)
    # With b = b0 (z / z0)^-e, d(w^2/2)/dz = b - e w^2 / z has this solution.
    x, e = c.z_hl / start, 0.8
    speed2 = speed**2 * x ** (-2 * e) + 2 * buoyancy * start / (1 + e) * (x ** (1 - e) - x ** (-2 * e))
    density, aloft = c.mass[1:] / c.distance, (c.z_hl > 50) & (c.z_hl < 400)
    assert c.out["shallow_mass_flux"][1:-1][aloft] == pytest.approx((0.1 * density * np.sqrt(speed2))[aloft], rel=0.04)


def test_thermals_fade_in_as_heating_grows_beside_shear():
    def flux(buoyancy_flux, friction):
        fields = forced(neutral_column(np.linspace(1000, 0, 11))[1], friction, buoyancy_flux)
        return Column(fields | PLUME | {"turbulence.plume_excess": 0}).out["shallow_mass_flux"][-2]

    assert flux(1e-3, 1) / flux(1e-3, 0.01) == pytest.approx(1 - 0.5**2, rel=0.01)
    assert flux(1e-6, 1) / flux(1e-6, 0.001) < 0.003


def cumulus(humidity=0.9):
    """Air near a moist adiabat, over a mixed layer that is saturated at 600 m."""
    z, fields = neutral_column(np.linspace(3000, 0, 61))
    fields["temperature"] += 0.002 * np.maximum(z - 600, 0) + 10 * (z > 2500)
    saturation = saturation_humidity(fields["temperature"], middles(fields["pressure_hl"]), 0)
    fields["q"] = np.where(z < 600, saturation[0, 48], humidity * saturation)
    return forced(fields, 0.1, 1e-3) | PLUME | {"prescribed_latent_heat_flux": 150}


@pytest.mark.parametrize("humidity", [0.85, 0.95])
def test_cumulus_starts_from_the_convective_velocity_and_decays_with_dryness(humidity):
    options = {"cumulus_mass_flux": 0.03, "cumulus_decay": 5e-4, "cumulus_dry_decay": 0.01, "cumulus_cloud_ratio": 3}
    c = Column(cumulus(humidity) | {f"turbulence.{name}": value for name, value in options.items()})
    flux, density, k = c.out["shallow_mass_flux"][1:], c.mass / np.gradient(-c.z), 40
    velocity = c.out["convective_velocity"] * np.cbrt(c.z / c.out["boundary_layer_height"])
    rate = 5e-4 + 0.01 * (1 - humidity)
    assert np.log(flux[k] / flux[k - 4]) / (c.z[k - 4] - c.z[k]) == pytest.approx(rate, rel=0.03)
    undecayed = Column(cumulus(humidity) | {"turbulence.cumulus_mass_flux": 0.03} | NO_DECAY).out["shallow_mass_flux"][
        k
    ]
    assert undecayed == pytest.approx(0.03 * density[45] * velocity[45], rel=0.04)
    area = np.sqrt(flux[k] * flux[k - 1]) / (density[k] * velocity[k])
    assert c.out["shallow_cloud_fraction"][k] == pytest.approx(3 * area, rel=0.03)


@pytest.mark.parametrize("spacing", [50, 500, 2000, 1e5])
def test_the_plume_fades_as_the_grid_resolves_it(spacing):
    fields = forced(capped(), 0.05, 3e-3) | {"turbulence.critical_richardson": 0.01}
    whole, part = Column(fields), Column(fields | {"grid_spacing": spacing})
    depth = whole.out["boundary_layer_height"]
    share = 1 - np.tanh(0.15 * depth / spacing) * max(0, 1 - spacing / (4 * depth))
    assert part.out["shallow_mass_flux"] == pytest.approx(share * whole.out["shallow_mass_flux"], rel=0.01)


def test_its_cloud_and_its_transport_fade_with_it():
    no_eddies = cumulus() | {"turbulence.mixing_length": 0, "turbulence.surface_mixing": 0}
    whole, part = Column(no_eddies), Column(no_eddies | {"grid_spacing": 500})
    share = part.out["shallow_mass_flux"][40] / whole.out["shallow_mass_flux"][40]
    assert 0.2 < share < 0.7
    for name in ("shallow_cloud_fraction", "shallow_cloud_condensate", "turbulent_water_flux"):
        assert part.out[name][30:44] == pytest.approx(share * whole.out[name][30:44], rel=0.01)
