"""Pictures of the output of `colphys run`, `scm` or `demo`: python -m colphys.plot OUT.nc [NAME ...] -o PICTURE.png"""

import argparse
import math
import textwrap
from collections.abc import Hashable, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import xarray as xr

__all__ = ["overview", "profile", "section", "zonal_mean"]

_CUSTOMARY_UNITS = {
    "K s-1": ("K/day", 86400),
    "m s-2": ("m/s/day", 86400),
    "kg kg-1": ("g/kg", 1e3),
    "kg kg-1 s-1": ("g/kg/day", 86400e3),
    "kg m-2 s-1": ("mm/day", 86400),
}
_USUAL_FIELDS = (
    "temperature", "q", "cloud_fraction", "u", "heating_rate_lw", "heating_rate_sw", "precip", "liquid_water_path",
    "boundary_layer_height",
)  # fmt: skip
_MOST_PANELS, _MOST_LABELS, _MOST_BANDS = 9, 8, 64


def _vertical(dataset: xr.Dataset, field: xr.DataArray) -> xr.DataArray | None:
    """The mean height or pressure of the field's levels. Dimensions have the input's names, so sizes must tell."""
    if "pressure_hl" not in dataset:
        return None
    pressure = dataset.pressure_hl.astype(float)
    means = {dim: pressure.mean(set(pressure.dims) - {dim}).values for dim in pressure.dims}
    interfaces = max(means, key=lambda dim: float(np.ptp(means[dim])))
    at_interfaces = means[interfaces]
    in_layers = (at_interfaces[1:] + at_interfaces[:-1]) / 2
    places = {len(values): values for values in (at_interfaces[1:-1], in_layers, at_interfaces)}
    dims = [dim for dim in field.dims if (dim == interfaces or dim not in pressure.dims) and field.sizes[dim] in places]
    if not dims:
        return None
    level_pressure = places[field.sizes[dims[-1]]]
    if "height" not in dataset or "colphys_time_step" not in dataset.attrs:
        return xr.DataArray(level_pressure / 100, dims=dims[-1:], name="pressure (hPa)")
    height = dataset.height.mean(dataset.height.dims[:-1]).values / 1000
    level_height = np.interp(level_pressure, [*in_layers, at_interfaces[-1]], [*height, 0])
    return xr.DataArray(level_height, dims=dims[-1:], name="height (km)")


def _prepare(dataset: xr.Dataset, name: str, axes: Any, top: float | None) -> tuple[xr.DataArray, Any, Any]:
    """Returns the field in customary units, its levels up to `top`, and titled axes."""
    if name not in dataset:
        raise ValueError(f"the output has no {name}; it has {', '.join(map(str, dataset.data_vars))}")
    stated = dataset[name].attrs.get("units", "1")
    unit, factor = _CUSTOMARY_UNITS.get(stated, (stated, 1))
    if "mass_flux" in name:  # of air, so no depth of water
        unit, factor = stated, 1
    field, levels = dataset[name] * factor, _vertical(dataset, dataset[name])
    axes = axes or plt.gca()
    axes.set_title(textwrap.fill(name if unit == "1" else f"{name} ({unit})", 40), fontsize="medium")
    if levels is not None:
        by_height = levels.name == "height (km)"
        shown = levels <= (top or 20) if by_height else levels >= (top or 0)
        if not shown.any():
            raise ValueError(f"no level of {name} lies below the top, at {levels.name} = {top}")
        field, levels = field.isel({levels.dims[0]: shown.values}), levels[shown]
        axes.set(ylabel=levels.name, ylim=(0 if by_height else float(levels.max()), None))
        axes.set_ylim(top=float(levels.max() if by_height else levels.min()))
    return field, levels, axes


def _mean_but(field: xr.DataArray, *kept: Hashable) -> xr.DataArray:
    return field.mean([dim for dim in field.dims if dim not in kept]).transpose(*kept, missing_dims="ignore")


def _draw_members(dataset: xr.Dataset, axes: Any, x: Any, y: Any, style: dict[str, Any]) -> None:
    """One line, or one for each member of an ensemble."""
    lines = axes.plot(x, y, **style)
    swept = [values for name, values in dataset.data_vars.items() if str(name).startswith("swept_")]
    if swept and 1 < len(lines) <= _MOST_LABELS:
        labels = [", ".join(f"{float(values[m]):g}" for values in swept) for m in range(len(lines))]
        title = ", ".join(str(values.name).removeprefix("swept_") for values in swept)
        axes.legend(lines, labels, title=title, fontsize="x-small", title_fontsize="x-small")


def _draw_along(
    dataset: xr.Dataset, axes: Any, x: xr.DataArray, levels: Any, field: xr.DataArray, style: dict[str, Any]
) -> None:
    """Lines for a surface field, and colours for a profile."""
    axes.set_xlabel(x.name)
    if levels is None:
        _draw_members(dataset, axes, x, _mean_but(field, x.dims[0], "member"), style)
        return
    values = _mean_but(field, levels.dims[0], x.dims[0]).values
    # The colours suit the bulk of the picture: extremes in a few thin layers would hide the rest.
    evenly = np.linspace(float(levels.min()), float(levels.max()), 201)[1:-1]
    low, high = np.nanpercentile(values[np.abs(levels.values - evenly[:, None]).argmin(axis=1)], [0.5, 99.5])
    reach = max(-low, high)
    colours = {"cmap": "RdBu_r", "vmin": -reach, "vmax": reach} if low < -0.02 * reach else {"vmin": low, "vmax": high}
    mesh = axes.pcolormesh(x, levels, values, **{"shading": "nearest", **colours, **style})
    axes.figure.colorbar(mesh, ax=axes, extend="both", pad=0.02)


def profile(dataset: xr.Dataset, name: str, axes: Any = None, top: float | None = None, **style: Any) -> Any:
    """Draws the mean over all times and columns against the vertical, with a line for each member.

    In all these functions, `top` is in km for `scm` output (by default 20), and in hPa for any other. `style` goes to
    matplotlib, and the result is its axes.
    """
    field, levels, axes = _prepare(dataset, name, axes, top)
    if levels is None:
        raise ValueError(f"{name} has no levels, or the output has no pressure_hl")
    _draw_members(dataset, axes, _mean_but(field, levels.dims[0], "member"), levels, style)
    return axes


def _elapsed(time: xr.DataArray) -> xr.DataArray:
    dates = xr.decode_cf(xr.Dataset(coords={"time": time.variable})).time.values
    if np.issubdtype(dates.dtype, np.number) and dates.dtype.kind != "m":
        return xr.DataArray(dates, dims="time", name="time")
    hours = (dates - dates[0]).astype("timedelta64[ms]").astype(float) / 3.6e6
    in_days = hours[-1] > 72
    return xr.DataArray(hours / 24 if in_days else hours, dims="time", name="days" if in_days else "hours")


def section(dataset: xr.Dataset, name: str, axes: Any = None, top: float | None = None, **style: Any) -> Any:
    """Draws a time-height section of the members' mean, or the time series of a surface field."""
    field, levels, axes = _prepare(dataset, name, axes, top)
    if "time" not in field.dims:
        raise ValueError(f"{name} does not vary in time")
    _draw_along(dataset, axes, _elapsed(dataset.time), levels, field, style)
    return axes


def _latitude(dataset: xr.Dataset) -> xr.DataArray | None:
    for name, variable in dataset.variables.items():
        if (name in ("lat", "latitude") or variable.attrs.get("units") == "degrees_north") and variable.size > 1:
            return dataset[name]
    return None


def zonal_mean(dataset: xr.Dataset, name: str, axes: Any = None, top: float | None = None, **style: Any) -> Any:
    """Draws the unweighted mean of the columns at each latitude, or in bands of latitude on an unstructured grid."""
    field, levels, axes = _prepare(dataset, name, axes, top)
    latitude = _latitude(dataset)
    if latitude is None or not set(latitude.dims) <= set(field.dims):
        raise ValueError(f"{name} does not vary with latitude")
    bands = latitude.values.ravel().astype(float)
    counts = np.unique(bands, return_counts=True)[1]
    is_regular = latitude.dims == (latitude.name,) or (
        np.ptp(counts) == 0 and (counts[0] > 1 or len(counts) <= _MOST_BANDS)
    )
    if not is_regular:
        width = np.ptp(bands) / min(math.sqrt(len(bands)), _MOST_BANDS)
        bands = np.round(bands / width) * width
    columns = _mean_but(field, *(() if levels is None else levels.dims), *latitude.dims)
    dims = [*columns.dims[: -latitude.ndim], "column"]
    flat = xr.DataArray(columns.values.reshape(-1, len(bands))[... if levels is not None else 0], dims=dims)
    means = flat.groupby(xr.DataArray(bands, dims="column", name="latitude")).mean()
    _draw_along(dataset, axes, means.latitude, levels, means, style)
    return axes


_KINDS = {"profile": profile, "section": section, "zonal_mean": zonal_mean}


def overview(dataset: xr.Dataset, names: Sequence[str] = (), kind: str | None = None, top: float | None = None) -> Any:
    """Returns a figure with a panel for each name, by default the usual fields, as `python -m colphys.plot` draws it.

    `kind` is "zonal_mean", "section" or "profile". By default it is the first if there are latitudes, else the second
    if there are times.
    """
    if not kind:
        over_time = dataset.sizes.get("time", 1) > 1
        kind = "zonal_mean" if _latitude(dataset) is not None else "section" if over_time else "profile"
    if not names:
        fields = [
            str(name)
            for name, field in dataset.data_vars.items()
            if field.dtype.kind == "f" and field.attrs.get("units")
        ]
        others = [
            name for name in fields if not name.startswith(("pressure_hl", "height", "swept_", "lat", "lon", "time"))
        ]
        ordered = dict.fromkeys([*(name for name in _USUAL_FIELDS if name in fields), *others])
        names = [n for n in ordered if kind != "profile" or _vertical(dataset, dataset[n]) is not None][:_MOST_PANELS]
    if not names:
        raise ValueError(f"the output has nothing to draw as a {kind}")
    across = min(len(names), 3)
    down = math.ceil(len(names) / across)
    figure = plt.figure(figsize=(4 * across, 3 * down), layout="constrained")
    for index, name in enumerate(names):
        _KINDS[kind](dataset, name, figure.add_subplot(down, across, index + 1), top)
    figure.suptitle(dataset.attrs.get("title", "").replace("$", r"\$"))
    return figure


def _main() -> None:
    parser = argparse.ArgumentParser(prog="python -m colphys.plot", description=__doc__.partition(":")[0])
    parser.add_argument("file", metavar="OUT.nc")
    parser.add_argument("names", nargs="*", metavar="NAME", help="the fields to draw (default: the usual ones)")
    parser.add_argument("-o", "--output", required=True, metavar="PICTURE.png")
    parser.add_argument("--kind", choices=_KINDS, help="default: what suits the file")
    parser.add_argument("--top", type=float, help="the highest level: in km for scm output, else in hPa")
    arguments = parser.parse_intermixed_args()
    try:
        with xr.open_dataset(arguments.file, decode_times=False, decode_timedelta=False) as dataset:
            overview(dataset, arguments.names, arguments.kind, arguments.top).savefig(arguments.output)
    except (OSError, ValueError) as error:
        parser.exit(1, f"colphys.plot: {error}\n")


if __name__ == "__main__":
    _main()
