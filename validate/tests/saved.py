"""One small atmosphere, and the ways in which people save it."""

import numpy as np
import xarray as xr
from harness import compute, middles

from colphys import constants
from colphys.library import lib

EPSILON = constants["vapour_mass_ratio"]
LEVELS = 12
GRID = {"time": 2, "lat": 3, "lon": 13}  # as many longitudes as interfaces
SURFACE, LAYERS, INTERFACES = tuple(GRID), ("time", "lev", "lat", "lon"), ("time", "ilev", "lat", "lon")
ETA = np.linspace(0.04, 1, LEVELS + 1) ** 2
B = ETA**3
A = 1e5 * (ETA - B)  # [Pa]
HOURS = np.array([6.0, 15.0])  # after 2001-07-01
LAT, LON = np.array([-50.0, 0, 60]), np.arange(13) * 27.5
UNITS = {"pressure_hl": "Pa", "temperature": "K", "skin_temperature": "K", "u": "m s-1", "v": "m s-1"}


def clean():
    """Under our names, in SI units, top first. The sun follows from the coordinates."""
    rng = np.random.default_rng(3)

    def uniform(low, high, *levels):
        return rng.uniform(low, high, (2, *levels, 3, 13))

    ground, eta = uniform(9.2e4, 1.03e5), middles(ETA)[:, None, None]
    cloud = uniform(0.1, 1, LEVELS) * (uniform(0, 1, LEVELS) < 0.3) * (eta > 0.2)
    fields = {
        "pressure_hl": (INTERFACES, A[:, None, None] + B[:, None, None] * ground[:, None]),
        "temperature": (LAYERS, np.maximum(295 * eta**0.19, 210) + uniform(-3, 3, LEVELS)),
        "q": (LAYERS, 3e-6 + uniform(0.006, 0.014, LEVELS) * eta**3),
        "q_liquid": (LAYERS, cloud * 3e-5 * (eta > 0.5)),
        "q_ice": (LAYERS, cloud * 1e-5 * (eta < 0.5)),
        "cloud_fraction": (LAYERS, cloud),
        "o3_mmr": (LAYERS, uniform(1, 2, LEVELS) * 4e-8 / eta),
        "u": (LAYERS, uniform(-5, 20, LEVELS)),
        "v": (LAYERS, uniform(-5, 5, LEVELS)),
        "skin_temperature": (SURFACE, uniform(285, 300)),
        "sw_albedo": (SURFACE, uniform(0.05, 0.4)),
    }
    coordinates = {
        "time": ("time", HOURS, {"units": "hours since 2001-07-01"}),
        "lat": ("lat", LAT, {"units": "degrees_north"}),
        "lon": ("lon", LON, {"units": "degrees_east"}),
    }
    return xr.Dataset({name: (*v, {"units": UNITS.get(name, "1")}) for name, v in fields.items()}, coordinates)


def as_columns(variable):
    values = variable.transpose(*GRID, ...).values
    return values.reshape(-1, *values.shape[3:])


def fluxes(dataset):
    """Radiation on a dataset like the clean one, through a handle and with no matching."""
    inputs = {name: as_columns(variable) for name, variable in dataset.data_vars.items()}
    places = [(547 + hour / 24, lat, lon) for hour in HOURS for lat in LAT for lon in LON]
    inputs["cos_solar_zenith_angle"] = np.array([lib.colphys_sun(*place, None) for place in places])
    return inputs, compute("radiation", inputs)


def restate(dataset, **changes):
    """Each change is old=(new name, units, factor)."""
    dataset = dataset.copy()
    for old, (new, units, *factor) in changes.items():
        values = dataset[old] * (factor[0] if factor else 1)
        dataset = dataset.drop_vars(old).assign({new: values.assign_attrs(units=units)})
    return dataset


def middle_pressure(d):
    return xr.DataArray((d.pressure_hl.values[:, 1:] + d.pressure_hl.values[:, :-1]) / 2, dims=LAYERS)


def described(values, units, standard_name=""):
    return xr.Variable(values.dims, values.values, {"units": units, "standard_name": standard_name})


def vapour_pressure(d):
    return d.q * middle_pressure(d) / (EPSILON + (1 - EPSILON) * d.q)


def dew_point(d):
    x = np.log(vapour_pressure(d) / 610.94)
    return d.drop_vars("q").assign(td=described(273.15 + 243.04 * x / (17.625 - x), "K"))


def at_time(clean, values, units, calendar="standard"):
    return clean.assign_coords(time=("time", values, {"units": units, "calendar": calendar}))


def without_interfaces(dataset, name):
    return dataset.drop_vars("pressure_hl").assign({name: dataset.pressure_hl.isel(ilev=-1).assign_attrs(units="Pa")})


def ozone_by_mole(dataset, name, units, factor=1):
    return restate(dataset, o3_mmr=(name, units, factor * 28.97 / 47.9982))


# Each way returns datasets, one for each file.


def transposed(d):
    return [d.transpose("lon", "ilev", "time", "lat", "lev").assign(q=d.q.transpose("lat", "lev", "lon", "time"))]


def bottom_first(d):
    return [d.isel(lev=slice(None, None, -1), ilev=slice(None, None, -1))]


def interfaces_numbered_upwards(d):
    return [d.assign_coords(lev=np.arange(LEVELS), ilev=np.arange(LEVELS, -1, -1))]


def other_units(d):
    d = restate(d, pressure_hl=("pressure_hl", "mb", 0.01), q=("q", "g/kg", 1e3), q_ice=("q_ice", "mg kg-1", 1e6))
    d = restate(ozone_by_mole(d, "o3_vmr", "ppmv", 1e6), cloud_fraction=("cloud_fraction", "%", 100))
    return [d.assign(temperature=(d.temperature - 273.15).assign_attrs(units="degC"))]


def standard_names(d):
    names = {
        "pressure_hl": "air_pressure",
        "temperature": "air_temperature",
        "q": "specific_humidity",
        "q_liquid": "mass_fraction_of_cloud_liquid_water_in_air",
        "q_ice": "mass_fraction_of_cloud_ice_in_air",
        "cloud_fraction": "cloud_area_fraction_in_atmosphere_layer",
        "o3_mmr": "mass_fraction_of_ozone_in_air",
        "skin_temperature": "surface_temperature",
        "sw_albedo": "surface_diffuse_shortwave_hemispherical_reflectance",
    }
    renamed = {f"x{i}": d[name].assign_attrs(standard_name=cf) for i, (name, cf) in enumerate(names.items())}
    screen = (d.skin_temperature - 9).assign_attrs(standard_name="air_temperature")
    return [xr.Dataset(renamed | {"screen": screen}).rename_dims(lev="k", ilev="kk")]


def era5_names(d):
    mass, fraction = "kg kg**-1", "(0 - 1)"
    d = restate(d, temperature=("t", "K"), q=("q", mass), q_liquid=("clwc", mass), q_ice=("ciwc", mass))
    d = restate(d, cloud_fraction=("cc", fraction), o3_mmr=("o3", mass), u=("u", "m s**-1"), v=("v", "m s**-1"))
    d = restate(d, skin_temperature=("skt", "K"), sw_albedo=("fal", fraction))
    seconds = ("time", (993945600 + 3600 * HOURS).astype(int), {"units": "seconds since 1970-01-01"})
    d = d.assign_coords(time=seconds, number=0, expver=("time", ["0001", "0005"]))
    return d.rename(time="valid_time", lat="latitude", lon="longitude")


def era5_model_levels(d):
    """lnsp lies on the first level, and the coefficients come in a file of their own, without units."""
    d = era5_names(without_interfaces(d, "lnsp")).assign_coords(lev=np.arange(1, LEVELS + 1))
    d["lnsp"] = np.log(d.lnsp).where(d.lev == 1).assign_attrs(units="~")
    return [d.drop_vars(["skt", "fal"]), d[["skt", "fal"]], xr.Dataset({"hyai": ("nhyi", A), "hybi": ("nhyi", B)})]


def era5_through_cdo(d):
    """lnsp has a level of its own, and sorting the layers has left the coefficients top first."""
    d = era5_names(without_interfaces(d, "lnsp"))
    terms = {"formula_terms": "ap: hyam b: hybm ps: aps", "positive": "down", "units": "level"}
    d = d.assign(lnsp=np.log(d.lnsp).assign_attrs(units="Numeric").expand_dims(lev_2=[1.0], axis=1))
    d = d.assign(hyai=("nhyi", A), hybi=("nhyi", B), hyam=("nhym", middles(A)), hybm=("nhym", middles(B)))
    return [d.assign_coords(lev=("lev", np.arange(1.0, LEVELS + 1), terms)).isel(lev=slice(None, None, -1))]


def long_names(d):
    """Variables that are called by their standard names, and water as a mixing ratio."""
    ratio = (d.q / (1 - d.q)).assign_attrs(units="kg/kg", standard_name="humidity_mixing_ratio")
    return [d.assign(q=ratio).rename(temperature="air_temperature", cloud_fraction="fraction_of_cloud_cover")]


def merra2(d):
    pressure = d.pressure_hl.values
    d = without_interfaces(d, "PS").assign(DELP=(LAYERS, np.diff(pressure, axis=1), {"units": "Pa"}))
    mass = "kg kg-1"
    d = restate(d, temperature=("T", "K"), q=("QV", mass), q_liquid=("QL", mass), q_ice=("QI", mass))
    d = restate(d, cloud_fraction=("CLOUD", "1"), o3_mmr=("O3", mass), skin_temperature=("TS", "K"))
    d = restate(d, sw_albedo=("ALBEDO", "1"))
    d["ALBEDO"][0, :2, 10:] = np.nan  # at night
    d["ALBEDO"].encoding["_FillValue"] = 1e15
    lev = ("lev", np.arange(1.0, LEVELS + 1), {"units": "layer", "positive": "down"})
    return [d.assign_coords(lev=lev, time=("time", [0, 540], {"units": "minutes since 2001-07-01 06:00:00"}))]


def merra2_with_mid_levels(d):
    """Bit shaving has left PS too coarse to start from."""
    (saved,) = merra2(d)
    pressure = (d.pressure_hl.values[:, 1:] + d.pressure_hl.values[:, :-1]) / 2
    return [saved.assign(PL=(LAYERS, pressure, {"units": "Pa"}), PS=(saved.PS // 512 * 512).assign_attrs(units="Pa"))]


def thickness_bottom_first(d):
    return [merra2(d)[0].drop_vars("lev").isel(lev=slice(None, None, -1))]


def cmip(d):
    """A file for each variable, bottom first, with the bounds of the coefficients and a calendar of 365 days."""
    d = restate(without_interfaces(d, "ps"), temperature=("ta", "K"), q=("hus", "1"), q_liquid=("clw", "kg kg-1"))
    d = restate(d, q_ice=("cli", "kg kg-1"), cloud_fraction=("cl", "%", 100), skin_temperature=("ts", "K"))
    d = ozone_by_mole(d, "o3", "mol mol-1")
    terms = {"formula_terms": "p0: p0 a: a b: b ps: ps", "positive": "down", "units": "1", "bounds": "lev_bnds"}
    days = ("time", 151 * 365 + 181 + HOURS / 24, {"units": "days since 1850-01-01", "calendar": "noleap"})
    d = d.assign_coords(lev=("lev", middles(ETA), terms), time=days).assign(p0=((), 1e5, {"units": "Pa"}))
    for name, values in {"a": A / 1e5, "b": B, "lev": ETA}.items():
        d[f"{name}_bnds"] = ("lev", "bnds"), np.c_[values[1:], values[:-1]]
    d = d.assign(a=("lev", middles(A) / 1e5), b=("lev", middles(B))).isel(lev=slice(None, None, -1))
    shared = ["a", "b", "a_bnds", "b_bnds", "lev_bnds", "p0", "ps"]
    return [*(d[[name, *shared]] for name in ("ta", "hus", "clw", "cli", "cl", "o3")), d[["ts"]], d[["sw_albedo"]]]


def cmip_joined_in_time(d):
    """xarray has given the coefficients a time, and the bounds have a coordinate, as GFDL's do."""
    d = xr.merge(cmip(d), compat="equals").assign_coords(bnds=[1.0, 2.0])
    return [
        d.assign(
            {
                name: d[name].variable.set_dims({"time": 2, **d[name].sizes})
                for name in ("a", "b", "a_bnds", "b_bnds", "p0")
            }
        )
    ]


def cam(d):
    d = restate(without_interfaces(d, "PS"), temperature=("T", "K"), q=("Q", "kg/kg"), q_liquid=("CLDLIQ", "kg/kg"))
    d = restate(d, q_ice=("CLDICE", "kg/kg"), cloud_fraction=("CLOUD", "fraction"), skin_temperature=("TS", "K"))
    d = restate(ozone_by_mole(d, "O3", "mol/mol"), sw_albedo=("ASDIF", "1"))
    for name, end, a, b in (("ilev", "i", A, B), ("lev", "m", middles(A), middles(B))):
        terms = {"units": "hPa", "positive": "down", "formula_terms": f"a: hya{end} b: hyb{end} p0: P0 ps: PS"}
        d = d.assign({f"hya{end}": (name, a / 1e5), f"hyb{end}": (name, b), name: (name, a / 100 + 1e3 * b, terms)})
    return [d.assign(P0=((), 1e5, {"units": "Pa"}), ALDIF=d.ASDIF, co2vmr=("time", [415e-6] * 2))]


def skin_from_its_flux(d):
    flux = (5.670374419e-8 * d.skin_temperature**4).assign_attrs(units="W/m2")
    return [d.drop_vars("skin_temperature").assign(rlus=flux)]


WAYS = [
    transposed,
    bottom_first,
    interfaces_numbered_upwards,
    other_units,
    standard_names,
    long_names,
    era5_model_levels,
    era5_through_cdo,
    merra2,
    merra2_with_mid_levels,
    thickness_bottom_first,
    cmip,
    cmip_joined_in_time,
    cam,
    skin_from_its_flux,
]
