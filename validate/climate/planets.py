"""What lies under and over the air. Maps have the axes (longitude, latitude)."""

from pathlib import Path
from typing import Any, ClassVar

import jax
import jax.numpy as jnp
import numpy as np
import xarray as xr

from colphys import constants

from .core import Sphere
from .grids import DAY, MONTH_STARTS, YEAR, regrid

FIRST_DAY = 366  # 1 January 2001, on the sun's clock. Every year of a run is that one.
# Under grass and crops, and under a closed forest, whose roots reach deeper (Garratt 1992; Nepstad et al. 1994).
ROUGHNESS = 0.05, 1.0  # m
WATER_CAPACITY = 150, 450  # kg m-2


def haze(lat: np.ndarray, land: np.ndarray, land_albedo: np.ndarray, interfaces: np.ndarray) -> dict[str, np.ndarray]:
    """A rough yearly mean of today's aerosol, with the global depth and absorption of Kinne (2019)."""
    over_sea, over_land, over_desert = 0.12, 0.16, 0.35  # optical depths at 550 nm
    desert = np.clip((land_albedo - 0.2) / 0.1, 0, 1) * (abs(lat) < 50)
    clean_poles = np.minimum(1.5 * np.cos(np.radians(lat)), 1)
    depth = clean_poles * (over_sea + land * (over_land - over_sea + desert * (over_desert - over_land)))
    by_layer, by_band = np.diff(interfaces**4), np.array([1.1, 0.6])  # a scale height of 2 km; visible, near infrared
    return {
        "aerosol_optical_depth_sw": depth[..., None, None] * by_layer[:, None] * by_band,
        "aerosol_single_scattering_albedo_sw": (0.98 - 0.05 * land)[..., None, None],
    }


class Aquaplanet:
    """The Aqua-Planet Experiment with the sea temperature Qobs (Neale and Hoskins 2000), at a perpetual equinox."""

    components = "physics,surface"
    constants: ClassVar = {
        "solar_irradiance": 1365,
        "co2_vmr": 348e-6,
        "ch4_vmr": 1650e-9,
        "n2o_vmr": 306e-9,
        "cfc11_vmr": 0,
        "cfc12_vmr": 0,
    }

    def __init__(self, sphere: Sphere, data: Path) -> None:
        self.lon, self.lat = np.meshgrid(sphere.lon, sphere.lat, indexing="ij")
        self.orography = np.zeros_like(self.lat)
        self.masks: dict[str, np.ndarray] = {}
        square = np.sin(np.radians(1.5 * np.minimum(abs(self.lat), 60))) ** 2
        self.first_skin_temperature = constants["freezing_point"] + 27 * (1 - (square + square**2) / 2)

    def fields(self, day: jax.Array, seconds: jax.Array) -> dict[str, Any]:
        """At the middle of a step."""
        hour_angle = 2 * np.pi * (seconds / DAY - 0.5) + np.radians(self.lon)
        return {
            "lat": self.lat,
            "cos_solar_zenith_angle": np.cos(np.radians(self.lat)) * jnp.cos(hour_angle),
            "sea_surface_temperature": self.first_skin_temperature,
        }

    def clock(self, day: jax.Array) -> dict[str, Any]:
        """What to set in the schemes' memory at midnight."""
        return {}


class Earth:
    """Observed monthly sea temperature and ice cover, and a free land surface."""

    components = "sun,physics,surface"
    constants: ClassVar = {"co2_vmr": 390e-6}  # in 2010, the middle of the years that CERES's climatology covers
    # The files' variables for each field. Those of the land, or the sea, are averaged over that alone.
    OF_TERRAIN: ClassVar = {
        "land_fraction": "lsm",
        "orography_std": "orostd",
        "orography_slope": "orosig",
        "orography_anisotropy": "orogam",
    }
    OF_LAND: ClassVar = {"land_albedo": "alb", "forest_fraction": "forest", "land_ice_fraction": "glac"}
    OF_SEA_BY_MONTH: ClassVar = {"sea_surface_temperature": "sst", "sea_ice_fraction": "icec"}

    def __init__(self, sphere: Sphere, data: Path) -> None:
        terrain = xr.load_dataset(data / "climate/t63_terrain.nc")
        surface = xr.load_dataset(data / "climate/t63_surface_monthly.nc", decode_times=False)
        # Their latitudes differ by rounding, and xarray's arithmetic would drop those that do.
        terrain, surface = xr.align(terrain, surface, join="override")

        def on_grid(values: xr.DataArray, weight: Any = 1) -> np.ndarray:
            weight = xr.ones_like(surface.lsm) * weight + 1e-4  # where there is none of it, all count alike
            return regrid(values * weight, sphere.lon, sphere.lat) / regrid(weight, sphere.lon, sphere.lat)

        land, sea = surface.lsm, 1 - surface.lsm
        lon, lat = np.meshgrid(sphere.lon, sphere.lat, indexing="ij")
        self.orography = on_grid(terrain.orog)
        self.fixed = {"lon": lon, "lat": lat}
        self.fixed |= {name: on_grid(terrain[variable]) for name, variable in self.OF_TERRAIN.items()}
        self.fixed |= {name: on_grid(surface[variable], land) for name, variable in self.OF_LAND.items()}
        axis = terrain.orosig**2 * np.exp(2j * np.radians(terrain.orothe))  # doubled, as 90 and -90 degrees are one
        self.fixed["orography_angle"] = np.angle(on_grid(axis), deg=True) / 2
        self.fixed["land_wetness"] = on_grid(surface.soilw_am.mean("time") / surface.soilw_am.max(), land)
        self.fixed["roughness_length"] = np.exp(np.interp(self.fixed["forest_fraction"], (0, 1), np.log(ROUGHNESS)))
        self.fixed["soil_water_capacity"] = np.interp(self.fixed["forest_fraction"], (0, 1), WATER_CAPACITY)
        self.fixed |= haze(lat, self.fixed["land_fraction"], self.fixed["land_albedo"], sphere.interfaces)
        self.masks = {"land_fraction": self.fixed["land_fraction"]}
        self.monthly = {name: on_grid(surface[variable], sea) for name, variable in self.OF_SEA_BY_MONTH.items()}
        # The soil starts from the skin. The year's mean is near the deep layers' equilibrium, which is slow to reach.
        self.first_skin_temperature = on_grid((land * surface.stl + sea * surface.sst).mean("time"))

    def fields(self, day: jax.Array, seconds: jax.Array) -> dict[str, Any]:
        middles = (MONTH_STARTS[1:] + MONTH_STARTS[:-1]) / 2
        month = jnp.interp(day % YEAR + 0.5, np.r_[middles[-1] - YEAR, middles, middles[0] + YEAR], np.arange(-1.0, 13))
        earlier, share = jnp.floor(month).astype(int), month % 1
        today = {
            name: jnp.asarray(maps)[earlier % 12] * (1 - share) + jnp.asarray(maps)[(earlier + 1) % 12] * share
            for name, maps in self.monthly.items()
        }
        return self.fixed | today

    def clock(self, day: jax.Array) -> dict[str, Any]:
        return {"clock_day": FIRST_DAY + day % YEAR, "clock_seconds": 0}


Planet = Aquaplanet | Earth
PLANETS: dict[str, type[Planet]] = {"aqua": Aquaplanet, "earth": Earth}
