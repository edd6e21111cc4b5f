"""Time steps from files, and restarts from their output."""

import numpy as np
import pytest
import saved
from readers import assert_restart_keeps_the_bits, at_top
from saved import at_time, described

import colphys


@pytest.mark.parametrize("settings", [{}, {"radiation.interval": 7200, "solar_irradiance": 1300}])
@pytest.mark.parametrize("components", ["physics", "physics,surface"])
def test_steps_follow_the_day_across_a_restart(reader, clean, components, settings):
    d = at_time(clean.isel(lon=[0, 4, 9]), 181 + saved.HOURS / 24, "days since 0007-01-01", "noleap")
    whole = assert_restart_keeps_the_bits(reader, [d], components, dt=3600, set=settings)
    later = at_time(d, saved.HOURS / 24 + 4.5 / 24, "days since 2001-07-01")
    expected = colphys.run(later, "sorad", set={"averaging_period": 3600} | settings)
    np.testing.assert_allclose(at_top(whole, "flux_dn_sw"), at_top(expected, "flux_dn_sw"), atol=1)


def test_a_given_sun_stands_still(reader, clean):
    result = reader([clean], "sorad", dt=3600, steps=3, set={"cos_solar_zenith_angle": 0.5})
    np.testing.assert_allclose(at_top(result, "flux_dn_sw"), 680.5, rtol=1e-5)


def test_the_seas_temperature_may_be_masked_over_land(reader, clean):
    land = (clean.sw_albedo > 0.2).astype(float)
    d = clean.assign(lsm=land, sst=described((290 + 0 * land).where(land == 0), "K"), FRLAND=land, FRLANDICE=0.5 * land)
    result = reader([d], "physics,surface", dt=60, map={"land_fraction": "lsm"})
    np.testing.assert_allclose(result.sea_surface_temperature, np.where(land, clean.skin_temperature, 290), rtol=1e-6)
    np.testing.assert_allclose(result.land_ice_fraction, 0.5 * land)


@pytest.mark.parametrize(
    ("name", "components", "dt"),
    [
        ("schemes/microphysics_step_L50.nc", "microphysics", 10),
        ("as_saved/wrfout.nc", "physics_km", 20),
        ("as_saved/arm_sonde.cdf", "physics", 60),
        ("as_saved/icon_atm_3d.nc", "radiation", 900),
        ("schemes/ocean_kpp_L60.nc", "ocean_mixing", 600),
    ],
)
def test_each_component_restarts_from_a_real_file(reader, data, name, components, dt):
    settings = {"q": 1e-4} if "icon" in name else {}
    assert_restart_keeps_the_bits(reader, [data.resolve() / name], components, dt=dt, set=settings)


@pytest.mark.parametrize(("component", "dt"), [("microphysics", 10), ("ocean_mixing", 600)])
def test_each_component_restarts_from_the_demos_file(reader, small_globe, component, dt):
    assert_restart_keeps_the_bits(reader, [small_globe(component)], component, dt=dt)


def test_an_ocean_may_come_bottom_first(reader, small_globe):
    ocean = small_globe("ocean_mixing")
    down = reader([ocean], "ocean_mixing")
    up = reader([ocean.isel(level=slice(None, None, -1), half_level=slice(None, None, -1))], "ocean_mixing")
    np.testing.assert_array_equal(up.ocean_diffusivity[::-1], down.ocean_diffusivity)
    np.testing.assert_array_equal(down.ocean_boundary_layer_depth, ocean.ocean_boundary_layer_depth)
    assert "depth_hl" in down


def test_the_tendencies_of_tracers_can_be_asked_for(reader, clean):
    result = reader([clean.assign(tracers=clean.q)], "turbulence", outputs="dtracersdt_turbulence")
    assert result.dtracersdt_turbulence.any()
