"""Each process of land, snow, ice and albedo against its equation in docs/science/surface.md."""

import numpy as np
import pytest
from harness import CP, GRAVITY, LATENT_FUSION, LATENT_VAPORISATION, rough_saturation
from surface_runs import (
    DAY,
    ICE,
    LAND,
    MELTING,
    NO_FLUXES,
    SEA,
    SEA_FREEZING,
    SIGMA,
    SOIL_CAPACITY,
    SOIL_LAYERS,
    Run,
    changes,
    still_air,
    stores,
)

from colphys import saturation_humidity

SUN = np.array([0.05, 0.3, 0.5, 1])
KNOWN_SKY = {"surface_sunlight_share": 1, "solar_irradiance": 1000}  # the skin expects 1000 W m-2 times the cosine


def albedos(temperature=290, **fields):
    """By the sun's height and the band: the diffuse albedo, and the direct one."""
    run = Run("surface", still_air(4, temperature, cos_solar_zenith_angle=SUN, snow_amount=0) | fields).step(1)
    return np.array([run["sw_albedo"], run["sw_albedo_direct"]])


def under_low_sun(*diffuse):
    """Of snow and ice."""
    diffuse = diffuse + np.zeros((4, 2))
    return np.array([diffuse, diffuse + 0.4 * np.maximum((3 / (1 + 4 * SUN[:, None]) - 1) / 2, 0) * (1 - diffuse)])


def test_albedo_of_the_sea():
    diffuse, direct = albedos(land_fraction=0)
    assert diffuse == pytest.approx(0.06)
    assert direct == pytest.approx(np.tile(0.037 / (1.1 * SUN[:, None] ** 1.4 + 0.15), 2), rel=1e-5)
    assert albedos(land_fraction=0, sea_albedo=0.07) == pytest.approx(0.07)


def test_albedo_of_land():
    diffuse, direct = albedos(land_albedo=0.3)
    assert diffuse == pytest.approx(np.tile([0.2, 0.4], (4, 1)))
    assert direct == pytest.approx(diffuse * 1.25 / (1 + 0.5 * SUN[:, None]))


@pytest.mark.parametrize(("temperature", "thaw"), [(250, 0), (MELTING - 1, 0.8)])
def test_albedo_of_snow_ice_sheets_and_sea_ice(temperature, thaw):
    snow = under_low_sun(0.95 - 0.15 * thaw, 0.68 - 0.18 * thaw)
    ice = under_low_sun(0.92 - 0.24 * thaw, 0.64 - 0.26 * thaw)
    land, sea = albedos(), albedos(land_fraction=0)
    frozen_sea = {"land_fraction": 0, "sea_ice_fraction": 1}
    for fields, expected in [
        ({"land_ice_fraction": 1}, snow),
        ({"snow_amount": 30}, land + 0.75 * (snow - land)),
        ({"snow_amount": 10, "forest_fraction": 0.8}, land + 0.5 * 0.4 * (snow - land)),
        (frozen_sea, ice),
        (frozen_sea | {"sea_ice_thickness": 0.2}, sea + 0.4 * (ice - sea)),
        ({"land_fraction": 0.2, "sea_ice_fraction": 0.75}, 0.2 * land + 0.6 * ice + 0.2 * sea),
    ]:
        assert albedos(temperature, **fields) == pytest.approx(expected, rel=1e-5), fields


def test_tiles_share_sunlight_by_their_albedo_and_emit_by_their_temperature():
    fields = still_air(land_fraction=0.5, land_albedo=0.4, sea_albedo=0.1, cos_solar_zenith_angle=0.5) | NO_FLUXES
    fields |= {"tile_skin_temperature": [[280, 270, 300]], "lw_emissivity": 0.9, "flux_dn_sw": 400, "flux_dn_lw": 350}
    infrared = 0.9 * (350 - SIGMA * np.array([280.0, 300]) ** 4)
    for upward, light in [({}, 400), ({"flux_up_sw": 130, "flux_up_lw": 350 - infrared.mean()}, 360)]:
        run = Run("surface", fields | upward).step(60)
        heating = np.r_[run["ocean_heat_flux"], run["ground_heat_flux"]] / 0.5
        assert heating == pytest.approx(light * np.array([0.9, 0.6]) + infrared, rel=1e-5)


def test_skin_expects_the_last_sky_under_the_new_sun():
    run = Run("surface", still_air(flux_dn_lw=300, flux_dn_sw=400, cos_solar_zenith_angle=0.5, solar_irradiance=1000))
    assert [run.step(60)["surface_sunlight_share"], run["surface_absorbed_lw"]] == pytest.approx([0.8, 300])
    assert run.step(60, flux_dn_sw=0, cos_solar_zenith_angle=-0.2)["surface_sunlight_share"] == pytest.approx(0.8)


@pytest.mark.parametrize("dt", [10, 3600])
def test_skin_is_in_balance_with_the_new_air_and_the_new_ground(dt):
    """Wet soil, dry soil under trees, thin and deep snow, and sea ice. Its emission is linear about the old skin."""
    old, snow = np.array([295.0, 295, 255, 255, 255]), np.array([0, 0, 30, 300, 0])
    fields = still_air(5, old, lowest=5, u=6, cos_solar_zenith_angle=0.5, land_fraction=[1, 1, 1, 1, 0]) | KNOWN_SKY
    fields |= {"soil_water": [150, 0, 0, 0, 0], "forest_fraction": [0, 0.5, 0, 0, 0], "snow_amount": snow}
    fields |= {"flux_dn_sw": 500, "surface_absorbed_lw": fields["flux_dn_lw"], "q": 0.5 * rough_saturation(old, 1e5)}
    run = Run("surface", fields).step(dt)
    skin, albedo = run["skin_temperature"], (run["sw_albedo"] + run["sw_albedo_direct"]).mean(1) / 2
    frozen = old < MELTING
    net = 500 * (1 - albedo) - run["surface_sensible_heat_flux"]
    net -= (LATENT_VAPORISATION + frozen * LATENT_FUSION) * run["evaporation"]
    emitted = 4 * SIGMA * old**3 * (skin - old)
    resistance = np.r_[0.0175 / np.array([1.6, 0.5, 0.5, 0.5]) + [0, 0.05, 0.1 / 0.3, 0.2 / 0.3], 1 / 13 / 2.03]
    top = np.r_[run["soil_temperature"][:4, 0], run["sea_ice_temperature"][4, 0]]
    # The ground also gets the emission that radiation has not yet seen, and warms by it.
    unseen = emitted * dt / np.r_[np.full(4, SOIL_CAPACITY * SOIL_LAYERS[0]), 1.93e6 * 2 / 13]
    conducted = net - emitted
    assert np.all(abs(skin - old) > 0.5)
    assert np.all(abs(skin - top - resistance * conducted + unseen / 2) < abs(unseen) / 2 + 0.005)

    # The fluxes follow the new skin and the new air, with one transfer velocity for both.
    air = run["temperature"][:, -1] - dt * run["dissipative_heating"][:, -1] + 5 * GRAVITY / CP
    transfer = run["surface_sensible_heat_flux"][4] / (CP * (skin - air)[4])
    deficit = saturation_humidity(skin[4], 1e5, 1) - run["q"][4, -1]
    assert dt > 10 or run["evaporation"][4] == pytest.approx(transfer * deficit, rel=0.02)


@pytest.mark.parametrize(
    ("water", "sunlight", "soil", "factor"),
    [
        (150, 900, 300, 0.92),
        (45, 900, 300, 0.92 * 0.4),
        (150, 0, 300, 0.2),
        (150, 900, 283, 0.92 * 0.64),
        (150, 900, 265, 0.92 * 0.05),
    ],
)
def test_land_resists_evaporation_when_dry_dark_or_cold(water, sunlight, soil, factor):
    fields = still_air(1, 300, u=8, soil_water=water, snow_amount=0, soil_temperature=[[300, soil, 300, 300, 300]])
    run = Run("surface", fields | KNOWN_SKY | {"cos_solar_zenith_angle": sunlight / 1000}).step(1e-2)
    density = 1e5 / (287.05 * 299.8)
    through_air = density * CP / run["tile_dsensible_dts"][0, LAND]
    in_all = density * saturation_humidity(run["skin_temperature"], 1e5, 0) / run["evaporation"]
    assert in_all - through_air == pytest.approx(60 / factor, rel=0.005)


def test_dew_meets_no_resistance_and_wets_the_soil():
    fields = still_air(u=8, q=0.0135, soil_water=0, flux_dn_lw=300)
    run = Run("surface", fields).step(1)
    excess = 0.0135 - saturation_humidity(run["skin_temperature"], 1e5, 0)
    assert run["evaporation"] == pytest.approx(-run["tile_dsensible_dts"][0, LAND] / CP * excess, rel=0.01)
    assert run["soil_water"] == pytest.approx(-run["evaporation"])


def test_runoff_grows_with_the_filling_and_takes_the_overflow():
    water, capacity = np.array([0, 50, 90, 100]), 100
    fields = still_air(4, soil_water=water, soil_water_capacity=capacity, precip=40 / 3600, land_fraction=0.5)
    run = Run("surface", fields | NO_FLUXES).step(3600)
    kept = np.minimum(40 * (1 - (water / capacity) ** 4), capacity - water)
    assert run["soil_water"] == pytest.approx(water + kept)
    assert run["runoff"] * 3600 == pytest.approx(0.5 * (40 - kept), abs=1e-5)


def test_snow_builds_up_and_turns_into_ice_when_deep():
    fields = still_air(2, 250, snow_amount=[0, 999], precip=1e-3, snowfall=1e-3, soil_water=20) | NO_FLUXES
    run = Run("surface", fields).step(3600)
    assert run["snow_amount"] == pytest.approx([3.6, 1000])
    assert run["land_ice_growth"] * 3600 == pytest.approx([0, 2.6], abs=1e-4)
    assert run["soil_water"] == pytest.approx(20)
    assert run.step(1)["snow_cover"] == pytest.approx([3.6 / 13.6, 1000 / 1010])


def test_snow_and_ice_melt_at_the_melting_point():
    """Deep snow, snow that runs out, a bare ice sheet and sea ice, under 100 W m-2 more than they emit."""
    sky = SIGMA * MELTING**4 + 100
    fields = still_air(4, MELTING, snow_amount=[50, 0.2, 0, 0], land_ice_fraction=[0, 0, 1, 0], soil_water=0)
    fields |= {"flux_dn_lw": sky, "surface_absorbed_lw": sky, "land_fraction": [1, 1, 1, 0], "sea_ice_fraction": 1}
    run = Run("surface", fields | NO_FLUXES).step(3600)
    melted = 100 * 3600 / LATENT_FUSION
    assert run["snow_melt"] * 3600 == pytest.approx([melted, 0.2, melted, 0], rel=1e-3)
    assert run["soil_water"] == pytest.approx([melted, 0.2, melted, 0], rel=1e-3)
    assert run["snow_amount"] == pytest.approx([50 - melted, 0, 0, 0], rel=1e-4)
    assert run["land_ice_growth"] * 3600 == pytest.approx([0, 0, -melted, 0], rel=1e-3)
    assert run["skin_temperature"][[0, 2, 3]] == pytest.approx(MELTING, abs=1e-4)
    assert run["skin_temperature"][1] > MELTING + 2
    assert run["ocean_heat_flux"][3] == pytest.approx(100, rel=1e-3)
    assert run["sea_ice_temperature"].max() < MELTING


def test_cold_snow_does_not_melt_in_sunshine_that_it_did_not_expect():
    fields = still_air(1, 265, snow_amount=50, flux_dn_sw=600) | NO_FLUXES
    assert not Run("surface", fields).step(600)["snow_melt"].any()


def test_warm_soil_melts_snow_from_below():
    fields = still_air(1, 260, snow_amount=30, soil_temperature=MELTING + 2) | NO_FLUXES
    heat = 0.75 * 2 * SOIL_CAPACITY * SOIL_LAYERS[0] / (1800 + 600)
    assert Run("surface", fields).step(600)["snow_melt"] == pytest.approx(heat / LATENT_FUSION, rel=1e-4)


def test_snow_and_ice_sheets_sublime_without_resistance():
    """Patchy snow over dry soil, a bare ice sheet, and patchy snow over wet soil, which is cold and dark."""
    fields = still_air(3, 260, u=10, snow_amount=[30, 0, 30], soil_water=[0, 0, 150], land_ice_fraction=[0, 1, 0])
    run = Run("surface", fields)
    before = stores(run)
    change, evaporation = changes(run.step(1e-2), before), run["evaporation"]
    transfer, density = run["tile_dsensible_dts"][:, LAND] / CP, 1e5 / (287.05 * 259.8)
    potential = transfer * saturation_humidity(run["skin_temperature"], 1e5, 1)
    from_soil = np.array([0, 0, 0.25]) * potential / (1 + transfer / density * 60 / (0.2 * 0.05))
    assert evaporation == pytest.approx(potential * [0.75, 1, 0.75] + from_soil, rel=1e-3)
    assert change["water"] / 1e-2 == pytest.approx(-from_soil, rel=0.01, abs=1e-10)
    assert change["snow"] / 1e-2 + run["land_ice_growth"] == pytest.approx(from_soil - evaporation, rel=1e-3)


def test_snow_does_not_shield_an_ice_sheet():
    fields = still_air(2, 250, snow_amount=[0, 100], land_ice_fraction=1, flux_dn_lw=150, surface_absorbed_lw=150)
    skins = Run("surface", fields | NO_FLUXES).step(1)["skin_temperature"]
    assert skins == pytest.approx(250 - (SIGMA * 250**4 - 150) / (4 * SIGMA * 250**3 + 0.4 / 0.0175), abs=0.01)


def test_a_slab_under_ice_cools_towards_the_skin_and_no_further():
    fields = still_air(1, 260, land_fraction=0, slab_depth=0.1, sea_ice_thickness=0.3) | NO_FLUXES
    run = Run("surface", fields).step(1)
    assert run["tile_skin_temperature"][0, SEA] == pytest.approx(SEA_FREEZING, abs=0.02)
    assert run.step(3600, 30 * DAY // 3600)["tile_skin_temperature"][0, [SEA, ICE]] == pytest.approx(260, abs=0.01)
