"""The custom call, and how JAX maps and shards it. host/xla/handler.c is its other half.

Arrays here have the axes (band, level, columns...), which is the layout that the kernels read fastest.
"""

import ctypes as c
import hashlib
import pickle
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import jax
import jax.numpy as jnp
from jax.experimental.custom_partitioning import custom_partitioning
from jax.sharding import NamedSharding, PartitionSpec

from colphys.handle import Handle
from colphys.library import PATH, load

Arrays = Sequence[jax.Array]
FIRST_COLUMN_AXIS = 2
STATUS = "column_status"


@dataclass(frozen=True, eq=False)
class Recipe:
    """What a call runs. Its operands are `imports` and then `state`; its results are `state` and then `exports`."""

    components: str
    options: Mapping[str, Any]
    levels: int
    dt: float
    imports: tuple[str, ...]
    state: tuple[str, ...]
    exports: Mapping[str, tuple[int, int]]  # their bands and levels
    dtype: str  # of the exports
    import_shapes: Mapping[str, tuple[int, int]]  # likewise, with all bands

    @cached_property
    def number(self) -> int:
        """Comes from the content and not from an address, so that JAX's cache on disk serves the next process."""
        content = pickle.dumps([*vars(self).values()])
        return int.from_bytes(hashlib.sha256(content).digest()[:8], "little", signed=True)


class _Step(c.Structure):
    _fields_ = (
        ("handle", c.c_void_p),
        ("names", c.POINTER(c.c_char_p)),
        ("states", c.c_int64),
        ("dt", c.c_double),
        ("waits", c.c_bool),
    )


_recipes: dict[int, Recipe] = {}
_kept: dict[int | None, tuple[Handle, Any]] = {}  # what the handler points to, by the handle's address


def _make_step(number: int, columns: int, on_gpu: bool, step: Any) -> None:
    """XLA's thread calls this when it finds no idle handle, which is mostly at the first step."""
    recipe = _recipes[number]
    options = {"device": "gpu" if on_gpu else "cpu", **recipe.options}
    handle = Handle(recipe.components, columns, recipe.levels, options)
    names = [name.encode() for name in (*recipe.imports, *recipe.state, *recipe.state, *recipe.exports)]
    pointers = (c.c_char_p * len(names))(*names)
    _kept[handle.address] = handle, pointers
    waits = not on_gpu or options["bad_columns"] != "skip"
    step[0] = _Step(handle.address, pointers, len(recipe.state), recipe.dt, waits)


_MakeStep = c.CFUNCTYPE(None, c.c_int64, c.c_int64, c.c_bool, c.POINTER(_Step))
_maker = _MakeStep(_make_step)
_handler = load(
    PATH.with_name("libcolphys_xla.so"), "colphys_xla_", {"connect": (None, [_MakeStep]), "retire": (c.c_void_p, [])}
)
_handler.colphys_xla_connect(_maker)
jax.ffi.register_ffi_target("colphys", jax.ffi.pycapsule(_handler.colphys_xla_on_cpu), platform="cpu")
jax.ffi.register_ffi_target("colphys", jax.ffi.pycapsule(_handler.colphys_xla_on_gpu), platform="CUDA")


def free_scratch() -> None:
    """Frees the working memory of all calls that are not running. A later call sets up its own again."""
    while address := _handler.colphys_xla_retire():
        del _kept[address]


def _on_one_device(recipe: Recipe, *operands: jax.Array) -> Arrays:
    _recipes[recipe.number] = recipe
    imports = len(recipe.imports)
    # Inside shard_map, an array's type says whether it differs between devices. Results do if any operand does.
    like = jax.typeof(sum(operand[:0, :0] for operand in operands))
    shapes = [(array.shape[:FIRST_COLUMN_AXIS], array.dtype) for array in operands[imports:]]
    shapes += [(shape, jnp.dtype(recipe.dtype)) for shape in recipe.exports.values()]
    types = [like.update(shape=shape + like.shape[FIRST_COLUMN_AXIS:], dtype=dtype) for shape, dtype in shapes]
    in_place = {imports + index: index for index in range(len(recipe.state))}
    custom_call = jax.ffi.ffi_call("colphys", types, input_output_aliases=in_place)
    # On a GPU, XLA would fuse the call with the slices of a scan, and then no longer run it in place.
    results = custom_call(*jax.lax.optimization_barrier(operands), recipe=jnp.dtype("int64").type(recipe.number))
    return list(jax.lax.optimization_barrier(results))


def _by_columns(shardings: Sequence[NamedSharding]) -> PartitionSpec:
    """Whole columns, divided as those of the first array whose columns are."""
    specs = [tuple(sharding.spec)[FIRST_COLUMN_AXIS:] for sharding in shardings]
    return PartitionSpec(None, None, *next((spec for spec in specs if any(spec)), ()))


def _on_all_devices(recipe: Recipe, *operands: jax.Array) -> Arrays:
    """Each device takes its own columns. JAX knows their division now (explicit axes), or XLA finds it later."""

    def local(*arrays: jax.Array) -> Arrays:
        return _on_one_device(recipe, *arrays)

    shardings = [jax.typeof(operand).sharding for operand in operands]
    if any(any(sharding.spec) for sharding in shardings):
        mesh, spec = next(sharding.mesh for sharding in shardings if any(sharding.spec)), _by_columns(shardings)
        operands = jax.sharding.reshard(operands, NamedSharding(mesh, spec))
        return list(jax.shard_map(local, mesh=mesh, in_specs=spec, out_specs=spec)(*operands))

    def partition(mesh: Any, arguments: Any, results: Any) -> tuple[Any, Callable[..., Arrays], Any, Any]:
        sharding = NamedSharding(mesh, _by_columns([argument.sharding for argument in arguments]))
        return mesh, local, [sharding] * len(results), (sharding,) * len(arguments)

    count = len(operands) + len(recipe.state) + len(recipe.exports)
    columns = " ".join(f"column{axis}" for axis in range(FIRST_COLUMN_AXIS, operands[0].ndim))
    axes = [f"band{index} level{index} {columns}" for index in range(count)]
    partitioned = custom_partitioning(local)
    partitioned.def_partition(
        partition,
        sharding_rule=", ".join(axes[: len(operands)]) + " -> " + ", ".join(axes[len(operands) :]),
        need_replication_factors=tuple(f"{axis}{index}" for index in range(count) for axis in ("band", "level")),
    )
    return list(partitioned(*operands))


def call(recipe: Recipe, operands: Arrays) -> Arrays:
    """One step. Under vmap the mapped axis joins the columns, so that it is still one call."""
    mappable = jax.custom_batching.custom_vmap(partial(_on_all_devices, recipe))

    def mapped(size: int, is_mapped: Sequence[bool], *arrays: jax.Array) -> tuple[Arrays, list[bool]]:
        whole = [x if has else jnp.broadcast_to(x, (size, *x.shape)) for x, has in zip(arrays, is_mapped, strict=True)]
        results = call(recipe, [jnp.moveaxis(array, 0, FIRST_COLUMN_AXIS) for array in whole])
        return [jnp.moveaxis(result, FIRST_COLUMN_AXIS, 0) for result in results], [True] * len(results)

    mappable.def_vmap(mapped)
    return list(mappable(*operands))
