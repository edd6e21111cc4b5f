"""A reusable handle, which computes on the caller's arrays without copying them."""

import ctypes as c
import functools
import itertools
import math
import os
import threading
import weakref
from collections.abc import Callable, Iterator, Mapping
from types import SimpleNamespace
from typing import Any, NoReturn, TypeVar, cast

import numpy as np

from colphys.arrays import Memory, locate
from colphys.library import View, lib

IMPORT, EXPORT, STATE = range(3)
SURFACE, LAYERS, INTERFACES, BETWEEN = range(1, 5)
TUNABLE, TABLE = 0, 4  # colphys_option_kind
MODES = ("run", "tendencies", "diagnose")  # colphys_mode


class Error(ValueError):
    """The library refused a call. `status` is its colphys_status.

    For a refused value, `field`, `column`, `level` and `extra` (the band or tracer) give its place, counting from 0,
    and `value`, `minimum` and `maximum` give it and its allowed range.
    """

    field = reason = ""
    column = level = extra = -1
    value = minimum = maximum = float("nan")

    def __init__(self, message: str, status: int = 1) -> None:
        super().__init__(message)
        self.status = status


def components() -> list[str]:
    """The names that Handle and run accept."""
    return [name.decode() for name in itertools.takewhile(bool, map(lib.colphys_component_at, itertools.count()))]


def gpu_count() -> int:
    """How many GPUs there are: 0 in a CPU-only build, or without a driver."""
    return int(lib.colphys_gpu_count())


def record(pointer: Any) -> SimpleNamespace:
    struct = pointer.contents
    values = {name: v.decode() if isinstance(v := getattr(struct, name), bytes) else v for name, _ in struct._fields_}
    if "band_edges" in values:
        values["band_edges"] = struct.band_edges[: struct.extent - 1] if values["band_edges"] else None
        values["on_globe"] = tuple(values["on_globe"])
    return SimpleNamespace(**values)


def as_text(value: Any) -> str:
    """A setting as the library reads it."""
    return ",".join(x if isinstance(x, str) else repr(float(x)) for x in np.ravel(value))


def read_table(table: Any) -> Any:
    """The variables of an optics table, if it is given by its path."""
    if not isinstance(table, str | os.PathLike) or table == "":
        return table
    import xarray  # here, as it takes a second to import

    try:
        return xarray.load_dataset(table, decode_times=False)
    except xarray.core.variable.MissingDimensionsError:  # before 2023.8, it refuses ecCKD's two-dimensional temperature
        import netCDF4

        with netCDF4.Dataset(table) as file:
            return {name: np.asarray(variable[...]) for name, variable in file.variables.items()}


Method = TypeVar("Method", bound=Callable[..., Any])


def locked(method: Method) -> Method:
    @functools.wraps(method)
    def in_turn(self: "Handle", *arguments: Any, **keywords: Any) -> Any:
        with self._lock:
            return method(self, *arguments, **keywords)

    return cast(Method, in_turn)


def grid_view(memory: Memory, axes: int) -> View | None:
    """The first `axes` axes as columns, in C order. A view has room for two strides, so further axes must merge."""
    runs: list[tuple[int, int]] = []  # length and stride, the innermost first
    for length, stride in reversed(list(zip(memory.shape[:axes], memory.strides, strict=False))):
        if runs and stride == runs[-1][0] * runs[-1][1]:
            runs[-1] = (runs[-1][0] * length, runs[-1][1])
        elif length > 1:
            runs.append((length, stride))
    view = View(memory.address, memory.dtype == np.float64, memory.on_gpu, runs[0][1] if runs else 1)
    if len(runs) > 1:
        view.row_length, view.row_stride = runs[0][0], runs[1][1]
    return view if len(runs) <= 2 else None


class Handle:
    """Components for a fixed number of columns and levels. Arrays have the axes (column, level, band or tracer).

    The columns may also lie along several axes, such as (lon, lat, level); they then count in C order. `columns` is
    their number, or the shape of those axes. Every call releases the GIL. Calls from several threads take turns.
    """

    def __init__(
        self, components: str, columns: int | tuple[int, ...], levels: int, options: Mapping[str, Any] | None = None
    ) -> None:
        self.grid = tuple(columns) if isinstance(columns, tuple | list) else (columns,)
        self.columns = columns = math.prod(self.grid)
        self.levels = levels
        self._lock = threading.RLock()
        self.dtype = np.dtype(np.float64 if lib.colphys_precision() else np.float32)
        self._arrays: dict[str, tuple[Any, Memory]] = {}
        self._in_flight: list[dict[str, tuple[Any, Memory]]] = []
        self._stream: int | None = None
        self._stream_is_set = False
        self._handle = c.c_void_p()
        if c.c_int64(columns).value != columns or c.c_int(levels).value != levels:
            raise Error(f"{columns} columns of {levels} levels are past the limits")
        status = lib.colphys_create(c.byref(self._handle), components.encode(), columns, levels)
        weakref.finalize(self, lib.colphys_destroy, self._handle)
        self._check(status)
        known = (pointer.contents for pointer in self._each(lib.colphys_option_at))
        self._option_kinds = {o.name.decode(): o.kind for o in known}  # a search in vain would replace last_error
        for name, value in (options or {}).items():
            self.set(name, value)

    def __reduce_ex__(self, protocol: Any) -> NoReturn:
        raise TypeError("a colphys.Handle cannot be copied or pickled; create another, and bind arrays to it")

    def _check(self, status: int) -> None:
        if status:
            error = self.last_error
            error.status = status
            raise error

    def _each(self, at: Callable[[c.c_void_p, int], Any]) -> Iterator[Any]:
        return itertools.takewhile(bool, (at(self._handle, i) for i in itertools.count()))

    @locked
    def _list(self, at: Callable[[c.c_void_p, int], Any]) -> dict[str, SimpleNamespace]:
        return {record.name: record for record in map(record, self._each(at))}

    @property
    def address(self) -> int | None:
        """The `colphys *`, for C code."""
        return self._handle.value

    @property
    def fields(self) -> dict[str, SimpleNamespace]:
        """Describes each field, by name. The records have the members of colphys_field, such as `unit` and `role`."""
        return self._list(lib.colphys_field_at)

    @property
    def options(self) -> dict[str, SimpleNamespace]:
        """Describes each option, by name. The records have the members of colphys_option, such as `value`."""
        return self._list(lib.colphys_option_at)

    @property
    def defaults(self) -> dict[str, str]:
        """The optional inputs that nothing gives, each with what is assumed for it."""
        return {name: field.assumed for name, field in self.fields.items() if field.defaulted}

    @property
    @locked
    def last_run(self) -> SimpleNamespace:
        """Where and how the last step ran, and how many values it clamped, with the members of colphys_report."""
        return record(lib.colphys_last_run(self._handle))

    @property
    @locked
    def last_error(self) -> Error:
        """The last failure or, after a step that skipped columns, what was wrong with the first of them."""
        error = Error(lib.colphys_message(self._handle).decode(errors="replace"))
        if self._handle:
            vars(error).update(vars(record(lib.colphys_last_error(self._handle))))
        return error

    @locked
    def field(self, name: str) -> SimpleNamespace:
        """One record of `fields`. An unknown name raises an Error that suggests the nearest."""
        pointer = lib.colphys_find_field(self._handle, name.encode())
        self._check(not pointer)
        return record(pointer)

    @locked
    def option(self, name: str) -> SimpleNamespace:
        """One record of `options`. An unknown name raises an Error that suggests the nearest."""
        pointer = lib.colphys_find_option(self._handle, name.encode())
        self._check(not pointer)
        return record(pointer)

    def shape(self, name: str) -> tuple[int, ...]:
        """The shape of an array for this field."""
        return self._shape(self.field(name))

    def _shape(self, field: SimpleNamespace) -> tuple[int, ...]:
        levels = {SURFACE: (), LAYERS: (self.levels,), INTERFACES: (self.levels + 1,), BETWEEN: (self.levels - 1,)}
        return (*self.grid, *levels[field.shape], *([field.extent] if field.extra_dimension else []))

    @locked
    def set(self, name: str, value: Any) -> None:
        """Sets an option, or a constant for an input (a sequence gives one for each band).

        A table option takes the path of a netCDF file, a Dataset, or a mapping from names to arrays.
        """
        if self._option_kinds.get(name) == TABLE:
            value = read_table(value)
        if isinstance(value, Mapping):
            self._set_table(name, getattr(value, "variables", value))
        else:
            self._check(lib.colphys_set(self._handle, name.encode(), as_text(value).encode()))
            bound = name if name in self._option_kinds else self.field(name).name
            self._arrays.pop(bound, None)  # a number takes an array's place

    def _set_table(self, option: str, variables: Mapping[str, Any]) -> None:
        self._check(lib.colphys_set_table(self._handle, option.encode(), None, None, 0, None))
        for variable, values in variables.items():
            if np.issubdtype(np.asarray(values).dtype, np.number):
                array = np.array(values, np.float64, order="C")
                shape = (c.c_int64 * array.ndim)(*array.shape)
                names = option.encode(), variable.encode()
                self._check(lib.colphys_set_table(self._handle, *names, array.ctypes.data, array.ndim, shape))

    @locked
    def set_stream(self, stream: int) -> None:
        """Runs the kernels on this CUDA stream: CuPy's `stream.ptr`, or PyTorch's `stream.cuda_stream`."""
        self._check(lib.colphys_set_stream(self._handle, stream))
        self._stream_is_set = True

    @locked
    def bind(self, name: str, array: Any, *, unchanging: bool = False) -> None:
        """Binds a float32 or float64 array, on the host or the GPU, to a field or a tunable option. None unbinds.

        The array is not copied. `unchanging` promises that its values stay, so that they go to the GPU only once.
        """
        if name in self._option_kinds:
            field = SimpleNamespace(name=name, shape=SURFACE, extra_dimension="")
        else:
            if not lib.colphys_find_field(self._handle, name.encode()):
                self._check(lib.colphys_bind(self._handle, name.encode(), None))  # refuses, naming the nearest
            field = self.field(name)
        view = memory = None
        if array is not None:
            try:
                memory = locate(array)
            except TypeError as error:
                raise Error(f"{name} {error}") from None
            view = self._view(field, memory)
            view.flags = unchanging
            self._follow_stream(name, memory.stream)
        self._check(lib.colphys_bind(self._handle, name.encode(), view))
        self._arrays.pop(field.name, None)
        if memory is not None:
            self._arrays[field.name] = array, memory

    def _view(self, field: SimpleNamespace, memory: Memory) -> View:
        shape = memory.shape
        levels = () if field.shape == SURFACE else (self._shape(field)[len(self.grid)],)
        fitting = [
            axes
            for axes in range(1, len(shape) + 1)
            if math.prod(shape[:axes]) == self.columns
            and shape[axes : axes + len(levels)] == levels
            and len(shape) - axes - len(levels) <= 1
            and 0 not in shape[axes + len(levels) :]
            and (axes == 1 or len(self.grid) == 1 or shape[:axes] == self.grid)
        ]
        axes = fitting[0 if field.extra_dimension else -1] if fitting else 0
        view = grid_view(memory, axes) if fitting else None
        if view is None:
            expected = f"expected {(*self.grid, *levels)}, then any bands or tracers"
            problem = (
                "more than two strides between its columns" if fitting else f"the wrong shape: {shape}; {expected}"
            )
            raise Error(f"{field.name} has {problem}")
        if levels:
            view.levels, view.level_stride = shape[axes], memory.strides[axes]
        if len(shape) > axes + len(levels):
            view.extent, view.extra_stride = min(shape[-1], 2**31 - 1), memory.strides[-1]
        return view

    def _follow_stream(self, name: str, stream: int | None) -> None:
        """The CUDA Array Interface asks its consumer to work on the array's stream, or to wait for it."""
        if stream is None or stream == self._stream or self._stream_is_set:
            return
        if self._stream is not None:
            raise Error(f"{name} is on another CUDA stream than the arrays before it; choose one with set_stream")
        self._check(lib.colphys_set_stream(self._handle, stream))
        self._stream = stream

    def _check_arrays(self, mode: str) -> None:
        for name, (array, memory) in self._arrays.items():
            if not isinstance(array, np.ndarray) and locate(array)[:4] != memory[:4]:
                raise Error(
                    f"the {type(array).__name__} that is bound to {name} now holds another array; bind it again"
                )
            if memory.writable or name in self._option_kinds:
                continue
            field = lib.colphys_find_field(self._handle, name.encode())
            if field and (
                field.contents.role == EXPORT
                or (field.contents.role == STATE and mode == "run")
                or (field.contents.remembered and mode == "tendencies")
                or (field.contents.role == STATE and name[:2] == "d(" and self.option("derivative").value == "adjoint")
            ):
                raise Error(f"{name} would be written, but its array is read-only")

    @locked
    def start(self, dt: float, mode: str = "run") -> None:
        """Starts `run`, `tendencies` or `diagnose`. With all arrays on the GPU, it returns at once. See `wait`."""
        if mode not in MODES:
            raise Error(f"the mode is one of {MODES}, not {mode!r}")
        self._check_arrays(mode)
        self._check(lib.colphys_start(self._handle, dt, MODES.index(mode)))
        self._in_flight.append(dict(self._arrays))

    @locked
    def wait(self) -> None:
        """Returns when all steps that were started are done, and raises the first error among them."""
        status = lib.colphys_wait(self._handle)
        self._in_flight.clear()
        self._check(status)

    @locked
    def _step(self, dt: float, mode: str) -> None:
        self.start(dt, mode)
        self.wait()

    def run(self, dt: float) -> None:
        """One step of dt seconds: writes the bound exports and advances the state in place."""
        self._step(dt, "run")

    def tendencies(self, dt: float) -> None:
        """One step for a host that adds the tendencies itself: it advances the schemes' memory, and no other state."""
        self._step(dt, "tendencies")

    def diagnose(self, dt: float = 900) -> None:
        """Writes the same exports as run, and advances nothing. Not for time loops: the schemes get no memory."""
        self._step(dt, "diagnose")
