"""A Dataset's variables as host/matching takes them: the numbers and attributes that the command line would read."""

from __future__ import annotations

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from colphys.handle import Error
from colphys.matching import DATE_UNIT, MAX_RANK, Array, Box, library

if TYPE_CHECKING:
    import xarray as xr

_MOVED_TO_ENCODING = ("bounds", "climatology", "formula_terms", "scale_factor")  # attributes that xarray may hide
_SI_UNITS = {"K": "K", "Pa": "Pa", "m": "m", "s": "s", "m s-1": "m/s", "W m-2": "W/m**2", "kg m-2": "kg/m**2"}


def is_quantity(value: Any) -> bool:
    """Whether it is one of pint's, which MetPy and pint-xarray put in place of the attribute `units`."""
    return hasattr(value, "magnitude") and hasattr(value, "to_base_units")


def in_si_units(quantity: Any) -> tuple[Any, str]:
    """Its numbers and their unit. pint has no dimension for angles, nor for the two kinds of mixing ratio."""
    spelled = str(quantity.units)
    if quantity.dimensionless and ("degree" in spelled or "radian" in spelled):
        return quantity.m_as("degree"), "degree"
    if quantity.dimensionless:
        return quantity.m_as(
            ""
        ), "kg kg-1" if "gram" in spelled else "mol mol-1" if "mole" in spelled or "ppm" in spelled else "1"
    for unit, in_pint in _SI_UNITS.items():
        if quantity.is_compatible_with(in_pint):
            return quantity.m_as(in_pint), unit
    base = quantity.to_base_units()
    return base.magnitude, format(base.units, "~C")


def plain_setting(value: Any) -> Any:
    """A value of `set` without its wrapping: dates become text, and quantities SI numbers."""
    value = value.data[()] if getattr(value, "dims", None) == () else value
    if isinstance(value, np.datetime64):
        return str(value.astype("datetime64[s]"))
    if isinstance(value, datetime.datetime) and value.tzinfo:
        value = value.astimezone(datetime.timezone.utc).replace(tzinfo=None)
    return value.isoformat() if hasattr(value, "isoformat") else in_si_units(value)[0] if is_quantity(value) else value


def join(datasets: Sequence[xr.Dataset]) -> xr.Dataset:
    """As the command line joins files. Of dimensions with one name, those of another length than the first differ."""
    import xarray as xr

    sizes: dict[Any, int] = {}
    parts = []
    for dataset in sorted(datasets, key=lambda d: -max((v.size for v in d.variables.values()), default=0)):
        other = {name: size for name, size in dataset.sizes.items() if sizes.setdefault(name, size) != size}
        part = dataset.squeeze([name for name, size in other.items() if size == 1], drop=True)
        parts.append(part.rename({name: f"{name}_{size}" for name, size in other.items() if size != 1}))
    try:
        return xr.merge(parts, compat="no_conflicts", join="exact", combine_attrs="override")
    except ValueError as error:
        raise Error(f"the datasets do not agree: {error}") from error


def _dates_as_numbers(name: str, variable: xr.Variable) -> xr.Variable:
    """Turns dates, whether xarray has decoded them or they are text, into a CF time."""
    import xarray as xr

    attributes = {key: variable.encoding[key] for key in _MOVED_TO_ENCODING if key in variable.encoding}
    attributes |= variable.attrs
    data, unit = variable, "days since 2000-01-01"
    is_bounds = name.endswith(("bnds", "bounds"))  # small enough to be worth computing
    is_object = variable.dtype.kind == "O" and variable.size > 0 and (is_bounds or not variable.chunks)
    if variable.dtype.kind == "M":
        data = xr.Variable(variable.dims, (variable.data - np.datetime64("2000-01-01")) / np.timedelta64(1, "D"))
        attributes |= {"units": unit, "calendar": "proleptic_gregorian"}
    elif is_object and hasattr(date := variable.values.flat[0], "calendar"):
        import cftime

        data = xr.Variable(variable.dims, cftime.date2num(variable.values, unit, date.calendar))
        attributes |= {"units": unit, "calendar": date.calendar}
    elif variable.dtype.kind in "SUO" and library().match_may_hold_dates(name.encode()):
        texts, dimensions = np.ascontiguousarray(variable.values.astype("S")).reshape(variable.shape), variable.dims
        if texts.itemsize == 1 and texts.ndim:  # characters that xarray has not joined
            texts, dimensions = texts.view(f"S{texts.shape[-1]}")[..., 0], dimensions[:-1]
        data = xr.Variable(dimensions, np.vectorize(library().match_date, otypes=[float])(texts.astype(object)))
        attributes |= {"units": DATE_UNIT}
    data = data.to_base_variable()
    data.attrs = attributes
    return data


def numeric_variables(dataset: xr.Dataset) -> dict[str, xr.Variable]:
    import xarray as xr

    dataset = dataset.copy()
    for name, variable in dataset.variables.items():
        if is_quantity(variable._data):  # `data` would load a whole file
            numbers, unit = in_si_units(variable.data)
            kept = {key: value for key, value in variable.attrs.items() if not key.startswith("valid_")}
            dataset[name] = xr.Variable(variable.dims, numbers, kept | {"units": unit})
        elif not isinstance(variable.dtype, np.dtype):  # one of pandas's, such as dates with a time zone
            plain = np.asarray(variable.data, "datetime64[us]" if variable.dtype.kind == "M" else None)
            dataset[name] = xr.Variable(variable.dims, plain, variable.attrs)
    unpacked = xr.decode_cf(dataset, decode_times=False, decode_timedelta=False, concat_characters=False)
    variables = {str(name): _dates_as_numbers(str(name), variable) for name, variable in unpacked.variables.items()}
    return {name: v for name, v in variables.items() if v.dtype.kind in "biuf" and v.ndim <= MAX_RANK}


def describe(variable: xr.Variable, unit: str | None) -> tuple[tuple[str, ...], dict[str, str]]:
    """Its dimensions, and its attributes as text."""
    texts = {
        str(key): " ".join(map(repr, np.ravel(value).tolist()))
        if isinstance(value, np.ndarray | list)
        else str(value).strip()
        for key, value in variable.attrs.items()
    }
    return tuple(map(str, variable.dims)), texts | ({} if unit is None else {"units": unit})


@dataclass(frozen=True)
class Decoding:
    """What xarray leaves undone: it ignores valid ranges, and may unpack in float32 (CF sections 2.5.1 and 8.1)."""

    scale: float | None
    offset: float
    least: float
    most: float

    @classmethod
    def of(cls, variable: xr.Variable) -> Decoding:
        encoding, attributes = variable.encoding, variable.attrs
        stored = np.dtype(encoding.get("dtype", variable.dtype))
        packed = "scale_factor" in encoding or "add_offset" in encoding
        scale, offset = (float(np.ravel(encoding.get(*item))[0]) for item in (("scale_factor", 1), ("add_offset", 0)))
        ends, real = np.array([-np.inf, np.inf]), False
        for key, place in {"valid_range": [0, 1], "valid_min": [0], "valid_max": [1]}.items():
            given = np.ravel(attributes.get(key, ""))
            if given.dtype.kind in "iuf" and given.size == len(place):
                ends[place], real = given, given.dtype.kind == "f"
        with np.errstate(over="ignore"):
            ends = ends.astype(stored).astype(float) if stored == np.float32 else ends
        if ends[0] > ends[1]:
            ends = np.array([-np.inf, np.inf])
        elif stored.kind == "f" or not real:
            ends = np.sort(ends * scale + offset)
        return cls(scale if packed and stored.kind != "f" and scale else None, offset, ends[0], ends[1])

    def __call__(self, values: Array) -> Array:
        if self.scale is not None:  # a value that has been changed since it was unpacked stays as it is
            exact = np.round((values.astype(float) - self.offset) / self.scale) * self.scale + self.offset
            rounding = 2 * np.finfo(np.float32).eps * (np.abs(exact - self.offset) + abs(self.offset))
            values = np.where(np.abs(exact - values) <= rounding, exact, values)
        if np.isfinite([self.least, self.most]).any():
            values = np.where((values < self.least) | (values > self.most), np.nan, values)
        return values


class Reader:
    """Reads boxes of variables. Of one that is compressed on disk, it keeps the last slab, as a chunk may span that."""

    def __init__(self, variables: Mapping[str, xr.Variable]) -> None:
        self._variables = variables
        self._slabs: dict[str, tuple[slice, Array]] = {}

    def __call__(self, name: str, box: Box) -> Array:
        variable = self._variables[name]
        chunk = variable.encoding.get("chunksizes")
        if not chunk or variable.ndim < 2 or variable.chunks:
            return np.asarray(variable[box].values)
        outer = slice(box[0].start - box[0].start % chunk[0], box[0].stop + -box[0].stop % chunk[0])
        if name not in self._slabs or self._slabs[name][0] != outer:
            self._slabs[name] = outer, variable[outer].values
        return self._slabs[name][1][(slice(box[0].start - outer.start, box[0].stop - outer.start), *box[1:])]
