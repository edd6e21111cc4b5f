"""What the tests of the surface share: a run whose inputs can change, and the stores of docs/science/surface.md."""

import numpy as np
from harness import BAD_RESULT, CP, GRAVITY, LATENT_FUSION, REAL

from colphys import Error, Handle
from colphys.handle import EXPORT, STATE

SEA, ICE, LAND = range(3)
SIGMA = 5.670374419e-8
MELTING, SEA_FREEZING = 273.15, 271.35
DAY = 86400
SOIL_LAYERS = 0.035 * 2.2 ** np.arange(5)  # m
ICE_LAYERS = np.array([1, 3, 9]) / 13  # of the thickness
SOIL_CAPACITY, FIRN_CAPACITY, ICE_CAPACITY, WATER_CAPACITY = 1.8e6, 8e5, 1.93e6, 4.18e6  # J m-3 K-1
NO_FLUXES = {"prescribed_sensible_heat_flux": 0, "prescribed_latent_heat_flux": 0}


class Run:
    """A handle with the inputs, all state and all exports bound. `run[name]` reads a field as float64, or writes it."""

    def __init__(self, components, inputs, options=None, is_extreme=False):
        self.is_extreme = is_extreme  # the state may then leave its valid range
        columns, interfaces = np.shape(inputs["pressure_hl"])
        self.handle = Handle(components, columns, interfaces - 1, {"poison_scratch": 1, **(options or {})})
        self.arrays = {}
        for name, field in self.handle.fields.items():
            if field.role == EXPORT:
                value = None if name.endswith("_band") or "_clear" in name else np.nan
            else:
                value = inputs.get(
                    name, field.initial if field.role == STATE and field.initial == field.initial else None
                )
            if value is not None:
                self.arrays[name] = np.empty(self.handle.shape(name), REAL)
                self[name] = value
                self.handle.bind(name, self.arrays[name])

    def __getitem__(self, name):
        return self.arrays[name].astype(float)

    def __setitem__(self, name, value):
        """Values for each column hold at all its levels."""
        array = self.arrays[name]
        array[...] = np.reshape(value, np.shape(value) + (1,) * (array.ndim - np.ndim(value)))

    def get(self, name, default):
        return self[name] if name in self.arrays else default

    def step(self, dt, count=1, **held):
        """The fields in `held` are set before each step."""
        for _ in range(count):
            for name, value in held.items():
                self[name] = value
            try:
                self.handle.run(dt)
            except Error as error:
                if not (self.is_extreme and error.status == BAD_RESULT):
                    raise
            assert not self.handle.last_run.floating_point, "a kernel raised invalid, overflow or divide-by-zero"
        return self

    def state(self):
        return {name: array.copy() for name, array in self.arrays.items() if self.handle.fields[name].role == STATE}


def still_air(columns=1, temperature=290, lowest=20, **more):
    """Three neutral layers of dry air over land, in the dark and under a black sky at the air's temperature."""
    z_hl = np.tile([1000, 200, 2 * lowest, 0], (columns, 1))
    z, ground = (z_hl[:, 1:] + z_hl[:, :-1]) / 2, np.reshape(temperature + np.zeros(columns), (-1, 1))
    fields = {
        "pressure_hl": 1e5 * (1 - GRAVITY * z_hl / (ground * CP)) ** 3.5,
        "temperature": ground - GRAVITY / CP * z,
        "skin_temperature": ground[:, 0],
        "flux_dn_lw": SIGMA * ground[:, 0] ** 4,
        "land_fraction": 1,
    }
    return fields | dict.fromkeys(["q", "u", "v", "flux_dn_sw", "cos_solar_zenith_angle", "forest_fraction"], 0) | more


def stores(run):
    """Soil, sea ice and sea temperatures, soil water and snow, each with its remainder."""
    rest = run["surface_remainder"]
    return {
        "soil": (run["soil_temperature"], rest[:, :5]),
        "ice": (run["sea_ice_temperature"], rest[:, 5:8]),
        "sea": (run["tile_skin_temperature"][:, SEA], rest[:, 8]),
        "water": (run["soil_water"], rest[:, 9]),
        "snow": (run["snow_amount"], rest[:, 10]),
    }


def changes(run, before):
    return {name: (now[0] - before[name][0]) + (now[1] - before[name][1]) for name, now in stores(run).items()}


def gains(run, before):
    """The terms of the heat [J m-2] and of the water [kg m-2] that a column's stores have gained."""
    change, (sea, ice, land) = changes(run, before), run["tile_fraction"].T
    capacity = SOIL_CAPACITY + (FIRN_CAPACITY - SOIL_CAPACITY) * run.get("land_ice_fraction", 0)
    heat = [
        *(land * capacity * (change["soil"] * SOIL_LAYERS).T),
        *(ice * ICE_CAPACITY * run.get("sea_ice_thickness", 2) * (change["ice"] * ICE_LAYERS).T),
        (sea + ice) * WATER_CAPACITY * run.get("slab_depth", 0) * change["sea"],
        -land * LATENT_FUSION * change["snow"],
    ]
    return np.array(heat), land * np.array([change["water"], change["snow"]])
