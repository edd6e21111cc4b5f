"""The adapter, called as JCM calls it. docs/how-to/jcm.md takes steps in the whole model."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from dinosaur.hybrid_coordinates import HybridCoordinates
from harness import compute, weather
from jcm.forcing import ForcingData, SolarGeometry
from jcm.physics_interface import PhysicsState
from jcm.terrain import TerrainData
from jcm.utils import get_coords

import colphys.jcm

LEVELS, DT = 10, 1800.0


def test_jcm_gets_the_librarys_tendencies_for_its_own_sun_surface_and_gases():
    b = np.linspace(0, 1, LEVELS + 1) ** 2
    a = 100 + 4e4 * (np.sqrt(b) - b) - 100 * b
    coords = get_coords(HybridCoordinates(a, b), spectral_truncation=21)
    grid = coords.horizontal.nodal_shape
    air = weather(5, np.prod(grid), LEVELS)
    ground, land, sea = air["pressure_hl"][:, -1], air["land_fraction"], np.maximum(air["skin_temperature"], 272)

    def on_grid(values):
        return jnp.asarray(values.T.reshape(*values.shape[1:], *grid))

    state = PhysicsState(
        *(on_grid(air[name]) for name in ("u", "v", "temperature", "q", "u")),
        on_grid(ground / 1e5),
        {"qc": on_grid(air["q_liquid"]), "qi": on_grid(air["q_ice"])},
    )
    six_in_june = SolarGeometry(jnp.asarray(171.25 / 365), jnp.asarray(0.0), jnp.asarray(np.pi / 2))
    forcing = ForcingData.zeros(
        grid, alb0=jnp.full(grid, 0.3), stl_am=on_grid(sea + 5), sea_surface_temperature=on_grid(sea), co2_vmr=900.0
    ).copy(solar=six_in_june)
    terrain = TerrainData.aquaplanet(coords).copy(fmask=on_grid(land))

    physics = colphys.jcm.physics(options={"ch4_vmr": 3e-6}, outputs=["flux_up_lw", "flux_dn_sw"])
    physics.cache_coords(coords)
    step = jax.jit(lambda carry: physics.compute_tendencies(state, forcing, terrain, carry))
    tendency, carry = step(physics.get_empty_data(coords))

    lon, lat = np.degrees(np.meshgrid(coords.horizontal.longitudes, coords.horizontal.latitudes, indexing="ij"))
    inputs = {name: air[name] for name in ("u", "v", "temperature", "q", "q_liquid", "q_ice", "land_fraction")}
    inputs |= {"pressure_hl": a + b * ground[:, None], "reference_pressure_hl": a + b * 1e5}
    inputs |= {"lon": lon.ravel(), "lat": lat.ravel(), "clock_day": 366 + 171, "clock_seconds": 6 * 3600}
    inputs |= {"sea_surface_temperature": sea, "skin_temperature": sea + 5 * land, "land_albedo": 0.3}
    inputs |= {"sea_ice_fraction": 0, "land_wetness": 0, "orography_slope": 0, "co2_vmr": 9e-4, "ch4_vmr": 3e-6}
    inputs["n2o_vmr"] = float(forcing.n2o_vmr) / 1e6
    expected = compute("sun,physics,surface", inputs, DT, 1, ["dqidt_physics"], {"device": "cpu"})

    # The inputs differ by a rounding, which moves a few columns across a threshold.
    for actual, name in (
        (tendency.temperature, "dtdt_physics"),
        (tendency.v_wind, "dvdt_physics"),
        (tendency.specific_humidity, "dqdt_physics"),
        (tendency.tracers["qi"], "dqidt_physics"),
        (carry["colphys"]["flux_up_lw"], "flux_up_lw"),
    ):
        assert abs(actual.reshape(len(actual), -1).T - expected[name]).mean() < 1e-3 * abs(expected[name]).mean()
    sunlight = np.asarray(carry["colphys"]["flux_dn_sw"][0]).reshape(grid)
    assert (lon.flat[sunlight.argmax()], lat.flat[sunlight.argmax()]) == pytest.approx((86, 23.4), abs=4)
    assert not carry["colphys"]["column_status"].any()

    soil = [memory[colphys.jcm.MEMORY][1]["soil_temperature"] for memory in (carry, step(carry)[1])]
    assert (soil[0] != soil[1]).any(), "the second step forgot the first"
