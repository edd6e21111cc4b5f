"""colphys.jax against the C library on the CPU. JAX's default device runs it, which is the GPU if there is one."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from harness import REAL, assert_same_bits, compute, weather
from jax.sharding import AxisType, NamedSharding, PartitionSpec

import colphys
from colphys.jax import Physics, free_scratch

COLUMNS, LEVELS, DT = 24, 20, 900
OUTPUTS = ("precip", "flux_up_lw", "flux_up_sw_band", "boundary_layer_height")
OPTION = "cloud.critical_humidity_low"


@pytest.fixture(scope="module")
def fields():
    return {name: values.astype(REAL) for name, values in weather(3, COLUMNS, LEVELS).items()}


@pytest.fixture(scope="module")
def physics():
    return Physics("physics", outputs=OUTPUTS)


def in_c(fields, steps=1, components="physics", options=(), outputs=OUTPUTS):
    return compute(components, fields, DT, steps, outputs, {"device": "cpu", **dict(options)})


def first_step(physics, fields):
    return physics.run(fields, physics.memory(fields), DT)


def scan(physics, fields, steps):
    def one(carry, _):
        step = physics.run(*carry, DT)
        return (carry[0] | step.state, step.memory), step

    return jax.tree.map(lambda x: x[-1], jax.lax.scan(one, (fields, physics.memory(fields)), length=steps)[1])


def flat(step):
    return jax.device_get(step.state | step.memory | step.outputs)


@pytest.mark.parametrize(
    ("components", "options"),
    [("physics", {}), ("physics", {"radiation.interval": 1800, "sw_albedo": [0.1, 0.3]}), ("sun,physics,surface", {})],
)
def test_a_scan_and_a_loop_have_the_bits_of_the_library(fields, components, options):
    physics = Physics(components, options, OUTPUTS[:2])
    if "sun" in components:
        fields = {name: x for name, x in fields.items() if name != "cos_solar_zenith_angle"} | {
            "lon": 4 * fields["lat"]
        }
    expected = in_c(fields, 3, components, options, ())
    now, memory = fields, physics.memory(fields)
    for _ in range(3):
        step = physics.run(now, memory, DT)
        now, memory = now | step.state, step.memory
    assert not step.status.any() and (step.state["temperature"] != fields["temperature"]).any()
    assert_same_bits(expected, flat(step))
    assert_same_bits(expected, flat(jax.jit(lambda fields: scan(physics, fields, 3))(fields)))


def test_a_scan_may_keep_each_state_in_the_layout_of_the_call(physics, fields):
    """No transpose then stands between the call and the scan's output, which tempts XLA to fuse the two."""

    def one(carry, _):
        step = physics.run(*jax.tree.map(jnp.transpose, carry), DT)
        state, memory = jax.tree.map(jnp.transpose, (step.state, step.memory))
        return (carry[0] | state, memory), (carry[0], state)

    start = jax.tree.map(lambda x: jnp.transpose(x)[None], (fields, physics.memory(fields)))
    _, (before, after) = jax.jit(jax.vmap(lambda start: jax.lax.scan(one, start, length=3)))(start)
    assert_same_bits(in_c(fields, 2), {name: np.asarray(before[name][0, -1]).T for name in after})
    assert_same_bits(in_c(fields, 3), {name: np.asarray(x[0, -1]).T for name, x in after.items()})


def test_a_call_is_pure(physics, fields):
    arrays = jax.device_put(fields)
    memory = physics.memory(arrays)
    first = flat(physics.run(arrays, memory, DT))
    physics.run(arrays | {"q": arrays["q"] / 2}, memory, DT)
    assert_same_bits(flat(physics.run(arrays, memory, DT)), first)
    free_scratch()
    with ThreadPoolExecutor(3) as pool:
        for result in pool.map(lambda _: flat(physics.run(arrays, memory, DT)), range(6)):
            assert_same_bits(result, first)
    assert_same_bits(jax.device_get(arrays), fields)


def test_one_array_may_serve_several_fields(physics, fields):
    def calm(fields):
        zero = 0 * fields["u"]
        return first_step(physics, fields | {"u": zero, "v": zero, "q_ice": zero, "o3_vmr": zero})

    zero = 0 * fields["u"]
    assert_same_bits(in_c(fields | {"u": zero, "v": zero, "q_ice": zero, "o3_vmr": zero}), flat(jax.jit(calm)(fields)))


def test_tendencies_are_the_librarys_and_advance_the_memory(physics, fields):
    memory = physics.memory(fields)
    handle, expected = colphys.Handle("physics", COLUMNS, LEVELS, {"device": "cpu"}), {}
    arrays = {name: np.array(values) for name, values in (fields | memory).items()}
    for name, field in handle.fields.items():
        if field.tendency_of in fields and not field.part_of:
            arrays[name] = expected[field.tendency_of] = np.empty(handle.shape(name), REAL)
    for name, array in arrays.items():
        handle.bind(name, array)
    for _ in range(2):
        handle.tendencies(DT)
        tendencies, memory, _, _ = physics.tendencies(fields, memory, DT)
    assert tendencies.keys() == {"temperature", "u", "v", "q", "q_liquid", "q_ice"}
    assert_same_bits(jax.device_get(tendencies), expected)
    assert_same_bits(arrays, jax.device_get(memory))


def test_options_vary_by_column_and_under_vmap(physics, fields):
    values = np.array([0.7, 0.94], REAL)
    members = jax.jit(jax.vmap(lambda value: first_step(physics, fields | {OPTION: value})))
    assert members.lower(values).as_text().count("custom_call @colphys") == 1
    mapped, broadcast = flat(members(values)), flat(first_step(physics, fields | {OPTION: values[:, None]}))
    for index, value in enumerate(values):
        assert_same_bits(in_c(fields, options={OPTION: value}), {name: x[index] for name, x in mapped.items()})
    assert (mapped["q"][0] != mapped["q"][1]).any()
    assert_same_bits(broadcast, mapped)


def test_columns_may_have_any_axes(physics, fields):
    grid = {name: x.reshape(4, 6, *x.shape[1:]) for name, x in fields.items()}
    expected = in_c(fields)
    for step in (first_step(physics, grid), jax.vmap(jax.vmap(lambda column: first_step(physics, column)))(grid)):
        assert step.status.shape == (4, 6)
        assert_same_bits(expected, flat(step))
    assert first_step(physics, {name: x[:0] for name, x in fields.items()}).outputs["precip"].shape == (0,)


def test_bands_tracers_and_profiles(physics, fields):
    rng = np.random.default_rng(0)
    banded = {"sw_albedo": rng.uniform(0, 1, (COLUMNS, 2)), "tracers": rng.uniform(0, 1, (COLUMNS, LEVELS, 3))}
    more = jax.tree.map(REAL.type, banded | {"o3_vmr": np.geomspace(5e-6, 3e-8, LEVELS), "co2_vmr": 8e-4})
    assert_same_bits(in_c(fields | more), flat(first_step(physics, fields | more)))


def test_published_tables(fields, tables):
    physics = Physics("radiation", tables, ["flux_up_lw"])
    air = {name: x for name, x in fields.items() if name in physics.fields}
    assert_same_bits(in_c(air, 1, "radiation", tables, ()), flat(first_step(physics, air)))


@pytest.mark.parametrize("way", ["automatic", "explicit", "shard_map"])
def test_two_devices_equal_one(physics, fields, way):
    kind = AxisType.Explicit if way == "explicit" else AxisType.Auto
    mesh = jax.make_mesh((2,), ("columns",), (kind,), devices=jax.devices("cpu"))
    spec = PartitionSpec("columns")
    sharded = jax.device_put(fields, NamedSharding(mesh, spec))

    def steps(fields):
        return scan(physics, fields, 2)

    function = jax.shard_map(steps, mesh=mesh, in_specs=spec, out_specs=spec) if way == "shard_map" else steps
    compiled = jax.jit(function).lower(sharded).compile()
    step = compiled(sharded)
    assert "all-gather" not in compiled.as_text()
    assert [shard.data.shape for shard in step.state["q"].addressable_shards] == [(COLUMNS // 2, LEVELS)] * 2
    assert_same_bits(in_c(fields, 2), flat(step))


def test_a_refusal_comes_back_as_data(physics, fields):
    bad = {name: x.copy() for name, x in fields.items()}
    bad["temperature"][5, 7], bad["q"][11, 0] = 400.5, np.nan
    memory, good = physics.memory(bad), np.setdiff1d(range(COLUMNS), [5, 11])
    step = physics.run(bad, memory, DT)
    assert list(np.flatnonzero(step.status)) == [5, 11]
    assert_same_bits({k: x[good] for k, x in in_c(fields).items()}, {k: x[good] for k, x in flat(step).items()})
    kept = jax.device_get(step.state | step.memory)
    assert_same_bits({k: x[5] for k, x in jax.device_get(bad | memory).items()}, {k: x[5] for k, x in kept.items()})
    assert not physics.tendencies(bad, memory, DT).tendencies["temperature"][5].any()
    reason = physics.explain(bad, memory, DT)
    assert all(words in reason for words in ("temperature", "column 5", "400.5"))
    assert physics.explain(fields, memory, DT) == ""
    with pytest.raises(Exception, match=r"400\.5"):
        jax.block_until_ready(first_step(Physics(options={"bad_columns": "refuse"}), bad))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"temprature": 280.0}, "temperature"),
        ({"cloud.acretion": 1.0}, "cloud.accretion"),
        ({"pressure_hl": None}, "pressure_hl.*is needed"),
        ({"u": np.zeros((COLUMNS, LEVELS - 1))}, "u has the wrong shape"),
        ({"lat": np.zeros(COLUMNS + 1)}, r"do not match.*lat \(25,\)"),
        ({"sw_albedo": np.zeros((COLUMNS, 5))}, "sw_albedo"),
        ({"precip": 0.0}, "precip is an output"),
        ({"anvil_share": 0.0}, "anvil_share: given both"),
        ({"q_ice": None}, "the memory lacks q_ice"),
    ],
)
def test_mistakes_are_named_while_tracing(physics, fields, change, message):
    wrong = {name: x for name, x in (fields | change).items() if x is not None}
    with pytest.raises(colphys.Error, match=message):
        jax.eval_shape(lambda fields, memory: physics.run(fields, memory, DT), wrong, physics.memory(fields))


def test_memory_among_the_fields_is_not_dropped_in_silence(physics, fields):
    given = fields | {"boundary_layer_height": jnp.zeros(COLUMNS)}
    with pytest.raises(colphys.Error, match="boundary_layer_height has no tendency"):
        physics.tendencies(given, physics.memory(given), DT)


def test_the_handlers_structures_are_jaxlibs():
    pairs = {
        ("XlaVersion", "Api_Version"): "major:major_version minor:minor_version",
        ("XlaMetadata", "Metadata"): "version:api_version traits:traits",
        ("XlaExtension", "Metadata_Extension"): "type:extension_base.type metadata:metadata",
        ("XlaBuffer", "Buffer"): "type:dtype data:data rank:rank shape:dims",
        ("XlaBuffers", "Args"): "count:size buffers:args",
        ("XlaBuffers", "Rets"): "count:size buffers:rets",
        ("XlaScalar", "Scalar"): "value:value",
        ("XlaAttributes", "Attrs"): "scalars:attrs",
        ("XlaErrorRequest", "Error_Create_Args"): "message:message code:errc",
        ("XlaStreamRequest", "Stream_Get_Args"): "context:ctx stream:stream",
        ("XlaApi", "Api"): "version:api_version create_error:XLA_FFI_Error_Create get_stream:XLA_FFI_Stream_Get",
        ("XlaFrame", "CallFrame"): "header.extensions:extension_start api:api context:ctx operands:args results:rets "
        "attributes:attrs",
    }
    claims = [
        f"offsetof({ours}, {mine}) == offsetof(XLA_FFI_{theirs}, {other})"
        for (ours, theirs), members in pairs.items()
        for mine, other in (member.split(":") for member in members.split())
    ]
    claims += [
        "XLA_MAJOR_VERSION == XLA_FFI_API_MAJOR",
        "XLA_METADATA_EXTENSION == +XLA_FFI_Extension_Metadata",
        "XLA_INVALID_ARGUMENT == +XLA_FFI_Error_Code_INVALID_ARGUMENT",
        "XLA_FLOAT64 == +XLA_FFI_DataType_F64",
    ]
    source = '#include "host/xla/abi.h"\n#include "xla/ffi/api/c_api.h"\n'
    source += "".join(f'_Static_assert({claim}, "");\n' for claim in claims)
    folders = [f"-I{Path(__file__).parents[3]}", f"-I{jax.ffi.include_dir()}"]
    subprocess.run(["cc", "-fsyntax-only", *folders, "-xc", "-"], input=source, text=True, check=True)
