"""The quantities that are measured in a run. Each takes the records of a window, and keeps the dimension `member`."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import xarray as xr

from colphys import constants

HOUR, DAY = 3600, 86400
GRAVITY, CP, LATENT_VAPORISATION = (constants[name] for name in ("gravity", "cp_air", "latent_vaporisation"))
VISIBLE_CLOUD = 1e-3  # fraction
RAINING = 1 / DAY  # kg m-2 s-1

Quantity = Callable[[xr.Dataset], xr.DataArray]


def load(path: Path, group: str | None = None) -> xr.Dataset:
    return xr.load_dataset(path, group=group, decode_times=False, decode_timedelta=False)


def open_run(path: Path) -> xr.Dataset:
    """The output of `colphys scm`, in float64, with the variables in which the cases are judged."""
    run = load(path).astype(float)
    above, below = (run.pressure_hl.isel(half_level=s).rename(half_level="level") for s in (slice(-1), slice(1, None)))
    run["pressure"], run["mass"] = (above + below) / 2, (below - above) / GRAVITY
    run["theta_l"] = (run.temperature - LATENT_VAPORISATION / CP * run.q_liquid) * (1e5 / run.pressure) ** (2 / 7)
    run["q_total"] = run.q + run.q_liquid + run.q_ice
    run["physical_heating"] = sum(run.get(f"dtdt_{name}", 0) for name in ("moist", "turbulence", "radiation"))
    if {"flux_dn_sw", "flux_dn_lw"} <= set(run):
        run["top_net_flux"] = (run.flux_dn_sw - run.flux_up_sw + run.flux_dn_lw - run.flux_up_lw).isel(half_level=0)
    for name, unit in {
        "theta_l": "K",
        "q_total": "kg kg-1",
        "physical_heating": "K s-1",
        "top_net_flux": "W m-2",
    }.items():
        if name in run:
            run[name].attrs = {"units": unit}
    return run


def between(run: xr.Dataset, start: float, end: float) -> xr.Dataset:
    """A record holds the means since the one before, so the one at `start` is left out."""
    return run.sel(time=slice(start + 1, end))


def mean(run: xr.Dataset, start: float, end: float) -> xr.Dataset:
    return between(run, start, end).mean("time")


def interpolated(values: xr.DataArray, place: xr.DataArray, wanted: xr.DataArray) -> xr.DataArray:
    """At the places `wanted`, which have the dimension `at`. `place` must rise with the level."""
    dimensions = [["at"], ["level"], ["level"]]
    return xr.apply_ufunc(
        np.interp, wanted, place, values, input_core_dims=dimensions, output_core_dims=[["at"]], vectorize=True
    )


def at_heights(run: xr.Dataset, name: str, heights: xr.DataArray) -> xr.DataArray:
    return interpolated(run[name], -run.height, -heights)


def points(first: float, last: float, count: int) -> xr.DataArray:
    return xr.DataArray(np.linspace(first, last, count), dims="at")


# ---- Means and times ----


def average(name: str, factor: float = 1) -> Quantity:
    return lambda run: factor * run[name].mean("time")


cover, rain, depth = average("cloud_cover"), average("precip", DAY), average("boundary_layer_height")
liquid_path, ice_path = average("liquid_water_path", 1000), average("ice_water_path", 1000)


def hours_when(happens: xr.DataArray) -> xr.DataArray:
    return (happens.time / HOUR).where(happens)


def hour_of_most_rain(run: xr.Dataset) -> xr.DataArray:
    return run.precip.idxmax("time") / HOUR


# ---- Cloud ----


def cloud_tops(run: xr.Dataset, fraction: float = VISIBLE_CLOUD, below: float = np.inf) -> xr.DataArray:
    return run.height.where((run.cloud_fraction > fraction) & (run.height < below)).max("level")


def cloud_top(fraction: float = VISIBLE_CLOUD, below: float = np.inf) -> Quantity:
    return lambda run: cloud_tops(run, fraction, below).mean("time")


def cloud_base(run: xr.Dataset) -> xr.DataArray:
    return run.height.where(run.cloud_fraction > VISIBLE_CLOUD).min("level").mean("time")


def first_cloud(run: xr.Dataset) -> xr.DataArray:
    return hours_when(run.cloud_cover > 0.01).min("time")


def last_cloud(run: xr.Dataset) -> xr.DataArray:
    return hours_when(run.cloud_cover > 0.01).max("time")


def first_top_over(height: float, starting_hour: float = 0) -> Quantity:
    return lambda run: starting_hour + hours_when(cloud_tops(run) > height).min("time")


def albedo(run: xr.Dataset) -> xr.DataArray:
    top = run[["flux_up_sw", "flux_dn_sw"]].isel(half_level=0).mean("time")
    return top.flux_up_sw / top.flux_dn_sw


# ---- The boundary layer ----


def inversion_heights(run: xr.Dataset) -> xr.DataArray:
    """Where theta_l rises most in 100 m, from 300 to 3000 m."""
    heights = points(300, 3000, 271)
    rise = at_heights(run, "theta_l", heights + 50) - at_heights(run, "theta_l", heights - 50)
    return heights.where(rise >= 0.9999 * rise.max("at")).mean("at")  # a thick layer makes a plateau


def inversion(run: xr.Dataset) -> xr.DataArray:
    return inversion_heights(run).mean("time")


def decoupling(run: xr.Dataset) -> xr.DataArray:
    """Total water at 0.1 to 0.2 of the inversion's height, less that at 0.7 to 0.8 of it [g/kg]."""
    top = inversion_heights(run)
    low, high = (at_heights(run, "q_total", top * points(share, share + 0.1, 11)) for share in (0.1, 0.7))
    return 1000 * (low - high).mean(["at", "time"])


def wind_speeds(run: xr.Dataset) -> xr.DataArray:
    """The mean of each layer below 200 m."""
    return ((run.u**2 + run.v**2) ** 0.5).mean("time").where(run.height.mean("time") < 200)


def jet_speed(run: xr.Dataset) -> xr.DataArray:
    return wind_speeds(run).max("level")


def jet_height(run: xr.Dataset) -> xr.DataArray:
    return run.height.mean("time").where(wind_speeds(run) == jet_speed(run)).min("level")


def final_depth(run: xr.Dataset) -> xr.DataArray:
    return run.boundary_layer_height.isel(time=-1)


def final_mixed_theta(run: xr.Dataset) -> xr.DataArray:
    last = run.isel(time=-1)
    return last.theta_l.weighted(last.mass * (abs(last.height / final_depth(run) - 0.5) < 0.3)).mean("level")


def heat_budget(run: xr.Dataset) -> xr.DataArray:
    """Heat gained over heat supplied, less 1 [%]."""
    first, last, duration = run.isel(time=0), run.isel(time=-1), float(run.time[-1])
    gained = (CP * (last.temperature - first.temperature) * last.mass).sum("level")
    return 100 * (gained / (mean(run, 0, duration).surface_sensible_heat_flux * duration) - 1)


def drift(name: str, factor: float = 1) -> Quantity:
    """The largest change below 3 km."""
    return lambda run: factor * abs(run[name][-1] - run[name][0]).where(run.height[0] < 3000).max("level")


# ---- The daily cycle ----


def nights_of_fire(run: xr.Dataset, name: str) -> xr.DataArray:
    """The case starts at local midnight."""
    return xr.concat([mean(run[[name]], a * HOUR, b * HOUR)[name] for a, b in ((2, 5), (22, 29))], "night")


def night_cover(run: xr.Dataset) -> xr.DataArray:
    return nights_of_fire(run, "cloud_cover").min("night")


def day_over_night(run: xr.Dataset) -> xr.DataArray:
    return (
        liquid_path(between(run, 11 * HOUR, 17 * HOUR)) / 1000 / nights_of_fire(run, "liquid_water_path").min("night")
    )


def days_of(values: xr.DataArray) -> xr.DataArray:
    """Splits the time after the first record into whole days, and times within them."""
    records = int(np.searchsorted(values.time, DAY))
    return values.isel(time=slice(1, None)).coarsen(time=records, boundary="trim").construct(time=("day", "record"))


def driest_day(run: xr.Dataset) -> xr.DataArray:
    return DAY * days_of(run.precip).mean("record").min("day")


def rain_starts(run: xr.Dataset) -> xr.DataArray:
    """The local hour on each day of EUROCS, which starts at 05:00. Over 24 is the night after; NaN is no start."""
    begins = (run.precip > RAINING) & (run.precip.shift(time=1, fill_value=0) <= RAINING)
    hours = hours_when(begins)
    hours[{"time": 1}] = hours.isel(time=[0, 1]).min("time")  # the first record repeats the first step
    first = days_of(hours).min("record")
    return first - 24 * xr.DataArray(np.arange(first.sizes["day"]), dims="day") + 5


def rain_start(day: int) -> Quantity:
    return lambda run: rain_starts(run).isel(day=day - 1)


def late_starts(run: xr.Dataset) -> xr.DataArray:
    return (rain_starts(run) > 10).sum("day")


# ---- The tropical atmosphere ----


def dynamo_bias(run: xr.Dataset) -> xr.DataArray:
    """The mean temperature less the sounding array's, at its pressures [hPa] from 1000 to 100."""
    observed = load(run.attrs["references"] / "DYNAMO_NSA_obs.nc")["T"].mean("time").sel(level=slice(1000, 100))
    observed, model = observed.rename(level="at") + 273.15, run[["temperature", "pressure"]].mean("time")
    log_pressure = xr.apply_ufunc(np.log, model.pressure / 100)
    return interpolated(model.temperature, log_pressure, xr.apply_ufunc(np.log, observed["at"])) - observed


def largest_bias(run: xr.Dataset) -> xr.DataArray:
    bias = dynamo_bias(run).sel(at=slice(1000, 150))
    return bias.where(abs(bias) == abs(bias).max("at")).max("at")


def relative_humidity(run: xr.Dataset) -> xr.DataArray:
    """Over ice below 0 C, by the Magnus forms of Alduchov and Eskridge (1996) [%]."""
    celsius = run.temperature - 273.15
    exponent = (17.625 * celsius / (celsius + 243.04)).where(celsius > 0, 22.587 * celsius / (celsius + 273.86))
    return 100 * run.q * run.pressure / (0.622 + 0.378 * run.q) / (610.94 * np.exp(exponent))


def mid_level_humidity(run: xr.Dataset) -> xr.DataArray:
    return interpolated(relative_humidity(run).mean("time"), run.pressure.mean("time"), points(3e4, 7e4, 17)).mean("at")


def temperature_at_500(run: xr.Dataset) -> xr.DataArray:
    return interpolated(run.temperature.mean("time"), run.pressure.mean("time"), points(5e4, 5e4, 1)).mean("at")


def rain_over_evaporation(run: xr.Dataset) -> xr.DataArray:
    return 100 * (run.precip.mean("time") / run.evaporation.mean("time") - 1)


# ---- The slab ocean, whose second member has twice the CO2 ----


def imbalance(member: int) -> Quantity:
    """What enters at the top must leave with the ocean's currents."""
    return lambda run: run.top_net_flux.isel(member=member).mean("time") - float(run.attrs["colphys_heat_export"])


def sea_temperature(run: xr.Dataset) -> xr.DataArray:
    return run.skin_temperature.isel(member=0).mean("time")


def warming(run: xr.Dataset) -> xr.DataArray:
    return run.skin_temperature.isel(member=1).mean("time") - sea_temperature(run)
