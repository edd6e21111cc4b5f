"""What the tests of all schemes share."""

import os

import netCDF4
import numpy as np
import pytest
import xarray as xr

from colphys import Error, Handle, gpu_count
from colphys.handle import EXPORT, STATE

REAL = Handle("delta_eddington", 1, 1).dtype
EPSILON = float(np.finfo(REAL).eps)

BAD_INPUT, BAD_RESULT = 2, 5  # colphys_status

GRAVITY = 9.80665
R_DRY = 8314.47 / 28.965
CP = 3.5 * R_DRY
LATENT_VAPORISATION = 2.4665e6
LATENT_FUSION = 3.337e5


def lacking(reason):
    """Skips a test for which this machine lacks something. CI has everything, so there it fails."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


def need_derivatives():
    if os.environ.get("DERIVATIVES") == "0":
        pytest.skip("DERIVATIVES=0")
    try:
        Handle("gwd", 1, 1, {"derivative": "tangent"})
    except Error as error:
        lacking(str(error))


def read(path):
    """A netCDF file's numeric variables."""
    with netCDF4.Dataset(path) as file:
        file.set_auto_mask(False)
        return {name: v[...] for name, v in file.variables.items() if np.issubdtype(v.dtype, np.number)}


def grid_shape(inputs):
    """The numbers of columns and interfaces."""
    grid = inputs.get("pressure_hl", inputs.get("depth_hl"))
    return np.shape(grid) if grid is not None else (len(inputs.get("coszrs", inputs.get("lon"))), 2)


def compute(components, inputs, dt=900, steps=0, outputs=(), options=None):
    """Diagnoses, or takes steps, with scratch full of NaN. Returns the principal exports, `outputs`, and the state.

    Inputs that are not fields are ignored. An input with a dot in its name sweeps that option over the columns.
    """
    columns, interfaces = grid_shape(inputs)
    handle = Handle(components, columns, interfaces - 1, {"poison_scratch": 1, **(options or {})})
    fields, results = handle.fields, {}
    fields |= {field.alias: field for field in fields.values() if field.alias}
    for name, value in inputs.items():
        if "." in name:
            handle.bind(name, np.array(value, REAL))
        elif name in fields and fields[name].role != EXPORT:
            array = np.array(value, REAL)
            if array.ndim == 0 or (
                array.ndim == 1 and len(handle.shape(name)) > 1 and not fields[name].extra_dimension
            ):
                array = np.broadcast_to(array, handle.shape(name)).copy()
            handle.bind(name, array)
            if fields[name].role == STATE:
                results[name] = array
    for name, field in handle.fields.items():
        starts_at_default = field.role == STATE and not field.given and not np.isnan(field.initial)
        if starts_at_default or (field.role == EXPORT and (field.principal or name in outputs)):
            results[name] = np.full(handle.shape(name), field.initial if starts_at_default else np.nan, REAL)
            handle.bind(name, results[name])
    for _ in range(max(steps, 1)):
        try:
            handle.run(dt) if steps else handle.diagnose(dt)
        except Error as error:
            if error.status != BAD_RESULT:  # extreme columns may leave the valid range; their results are written
                raise
        assert not handle.last_run.floating_point, "a kernel raised invalid, overflow or divide-by-zero"
    return results


def exports(component):
    return [name for name, field in Handle(component, 1, 1).fields.items() if field.role == EXPORT]


def select(fields, columns):
    """Those columns of every field that has columns."""
    count = grid_shape(fields)[0]
    return {name: v[columns] if np.ndim(v) and len(v) == count else v for name, v in fields.items()}


def assert_same_bits(actual, expected):
    for name, values in expected.items():
        assert actual[name].tobytes() == values.tobytes(), f"{name} differs by {np.abs(actual[name] - values).max()}"


def assert_columns_independent(components, inputs, **arguments):
    """The bits depend on neither the lanes, the stride, the threads, the neighbours nor, given a GPU, the device."""
    options = arguments.pop("options", {})
    alone = compute(components, inputs, options={**options, "lanes": 1}, **arguments)
    order = np.random.default_rng(1).permutation(grid_shape(inputs)[0])
    layouts = [{"lanes": 4, "stride": 5}, {"lanes": 8, "threads": 3}, {"lanes": 16, "stride": 32}]
    for layout in layouts + [{"device": "gpu"}] * (gpu_count() > 0):
        shuffled = compute(components, select(inputs, order), options={**options, **layout}, **arguments)
        assert_same_bits(shuffled, {name: values[order] for name, values in alone.items()})


def middles(interfaces):
    return (interfaces[..., 1:] + interfaces[..., :-1]) / 2


def layer_mass(inputs):
    """[kg m-2], in float64, from the pressures as the kernels see them."""
    return np.diff(np.asarray(inputs["pressure_hl"], REAL).astype(float), axis=1) / GRAVITY


def rough_saturation(temperature, pressure):
    return np.minimum(380 * np.exp(17.625 * (temperature - 273.15) / (temperature - 30.11)) / pressure, 0.05)


def weather(seed, columns, levels):
    """Ordinary columns from polar to tropical, over land and sea, which can be stepped for days."""
    rng = np.random.default_rng(seed)

    def uniform(low, high, count=1):
        return rng.uniform(low, high, (columns, count))

    ground, warmth = uniform(90000, 103000), uniform(255, 305)
    pressure_hl = 100 + (ground - 100) * np.sin(np.linspace(0, 1.5, levels + 1)) ** 2 / np.sin(1.5) ** 2
    pressure = middles(pressure_hl)
    sigma = pressure / ground
    temperature = np.maximum(warmth * sigma**0.19, 205) + uniform(-0.5, 0.5, levels)
    saturation = rough_saturation(temperature, pressure)
    land = uniform(0, 1) < 0.4
    surface = {
        "skin_temperature": warmth + uniform(-3, 4),
        "cos_solar_zenith_angle": uniform(-0.5, 1),
        "land_fraction": 1.0 * land,
        "orography_std": land * uniform(0, 400),
        "lat": uniform(-90, 90),
    }
    return {
        "pressure_hl": pressure_hl,
        "temperature": temperature,
        "q": saturation * uniform(0.6, 1.05, levels) * np.sqrt(sigma) * (sigma > 0.1) + 3e-6,
        "q_liquid": 0.02 * saturation * (uniform(0, 1, levels) < 0.15) * (temperature > 250),
        "q_ice": 0.1 * saturation * (uniform(0, 1, levels) < 0.15) * (temperature < 260) * (sigma > 0.1),
        "u": uniform(-10, 10) + uniform(-10, 40) * (1 - sigma),
        "v": uniform(-10, 10) + uniform(-1, 1, levels),
        **{name: values[:, 0] for name, values in surface.items()},
    }


def as_dataset(fields):
    """Of arrays with the shapes that `weather` gives."""
    interfaces = grid_shape(fields)[1]
    vertical = {(): (), (interfaces - 1,): ("level",), (interfaces,): ("half_level",)}
    return xr.Dataset({name: (("column", *vertical[values.shape[1:]]), values) for name, values in fields.items()})


def extreme_atmospheres(seed, columns, levels):
    """Extreme but possible columns: any lid, 2 m layers, 120 to 350 K, no water or far too much, calm or 150 m/s."""
    rng = np.random.default_rng(seed)

    def pick(*choices):
        return np.choose(rng.integers(len(choices), size=(columns, 1)), np.broadcast_arrays(*choices, np.zeros((1, 1))))

    def uniform(low, high, count=levels):
        return rng.uniform(low, high, (columns, count))

    lid, ground = pick(0, 0.01, 1, 1000, 70000), uniform(75000, 108000, 1)
    thickness = pick(1, uniform(0.02, 1), np.geomspace(1e-4, 1, levels), np.geomspace(1, 0.05, levels))
    sigma = np.cumsum(np.c_[np.zeros(columns), np.broadcast_to(thickness, (columns, levels))], axis=1)
    pressure_hl = lid + (ground - lid) * sigma / sigma[:, -1:]
    if levels > 1:
        pressure_hl[:, -2:-1] = np.maximum(pressure_hl[:, -2:-1], pick(0, 0, ground - 24))
    pressure = middles(pressure_hl)
    lapsing = np.maximum(uniform(250, 315, 1) * (pressure / ground) ** uniform(0.1, 0.33, 1), 190)
    temperature = pick(lapsing, lapsing, lapsing + uniform(-15, 15), uniform(120, 350, 1), uniform(120, 350))
    saturation = rough_saturation(temperature, pressure)

    def condensate():
        return pick(0, 1e-30, 1e-4, 1e-3, 2e-2) * uniform(0, 1) * (uniform(0, 1) < 0.4)

    def wind():
        return strength * pick(1, uniform(-1, 1), np.linspace(-1, 1, levels)) + np.zeros((columns, levels))

    strength = pick(0, 1e-3, 10, 40, 150)
    surface = {
        "skin_temperature": np.clip(temperature[:, -1:] + pick(0, -15, 2, 30), 120, 350),
        "cos_solar_zenith_angle": pick(-1, -0.0, 1e-30, 7.5e-8, 1e-3, 0.5, 1),
        "land_fraction": pick(0, 1, uniform(0, 1, 1)),
        "sea_ice_fraction": pick(0, 0, 1, uniform(0, 1, 1)),
        "orography_std": pick(0, 20, 300, 2000),
        "lat": uniform(-90, 90, 1),
        "sw_albedo": pick(0, 0.2, 1),
        "lw_emissivity": pick(0, 0.95, 1),
    }
    return {
        "pressure_hl": pressure_hl,
        "temperature": temperature,
        "q": pick(0, saturation * uniform(0.5, 1), saturation * uniform(0, 1.5), uniform(0, 0.1)),
        "q_liquid": condensate(),
        "q_ice": condensate(),
        "u": wind(),
        "v": wind(),
        **{name: values[:, 0] for name, values in surface.items()},
    }
