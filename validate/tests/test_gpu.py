"""What only the GPU's side of the runner does. `make verify` covers its layouts and kinds of memory."""

import subprocess

import numpy as np
import pytest
from harness import REAL, assert_same_bits, compute, exports, extreme_atmospheres, weather

from colphys import Error, Handle, gpu_count

pytestmark = pytest.mark.skipif(not gpu_count(), reason="no GPU")
CPU, GPU = {"device": "cpu"}, {"device": "gpu"}
LAYERS = {"coszrs": 0.5, "pflx_top": 0, "pflx_bottom": 1e4, "trayoslp": 1e-7, "wcl": 0.9}


def bound(components, inputs, options):
    """A handle, and the arrays that it is bound to."""
    columns, levels = inputs.get("q", inputs.get("wcl")).shape
    handle = Handle(components, columns, levels, options)
    arrays = {name: np.array(values, REAL) for name, values in inputs.items() if name in handle.fields}
    for name, array in arrays.items():
        handle.bind(name, array)
    return handle, arrays


@pytest.mark.parametrize("options", [{}, {"stride": 64}, {"stride": 64, "pin_host_arrays": 1}, {"gpu_memory": 2}])
@pytest.mark.parametrize("components", ["physics", "gwd,sorad"])
@pytest.mark.parametrize(("name", "value"), [("temperature", np.nan), ("q", 9.97e36), ("pressure_hl", 0)])
def test_a_refusal_reads_the_same_and_leaves_the_state(options, components, name, value):
    inputs, messages = extreme_atmospheres(1, 700, 20), []
    inputs[name][[650, 690], [7, 3]] = value
    for device in (CPU, GPU):
        handle, arrays = bound(components, inputs, device | options)
        with pytest.raises(Error, match="column 650") as refusal:
            handle.run(900)
        messages.append(str(refusal.value))
        assert_same_bits(arrays, {name: inputs[name].astype(REAL) for name in arrays})
        arrays[name][:] = extreme_atmospheres(1, 700, 20)[name]
        handle.diagnose(900)
    assert messages[0] == messages[1]


@pytest.mark.parametrize("value", [np.nan, 1.5])
def test_a_stage_that_checks_its_own_input_refuses_it(value):
    inputs = {name: np.full((300, 5), constant, REAL) for name, constant in LAYERS.items()}
    inputs["wcl"][290, 3] = value
    handle, _ = bound("delta_eddington", inputs, GPU | {"stride": 64})
    handle.bind("rdir", np.empty((300, 5), REAL))
    with pytest.raises(Error, match=r"wcl .*column 290.*level 3"):
        handle.diagnose()


def test_repairs_are_counted_anew_in_each_step():
    inputs = extreme_atmospheres(2, 300, 20)
    inputs["q"][::7, 3] = -1e-6
    counts = []
    for device in (CPU, GPU):
        handle, _ = bound("radiation", inputs, device)
        handle.bind("dtdt_radiation", np.empty((300, 20), REAL))
        for _ in range(2):
            handle.diagnose()
            counts.append(handle.field("q").repaired)
    assert counts == [counts[0]] * 4 and counts[0] >= 43


def test_a_problem_larger_than_the_memory_runs_in_tiles():
    inputs = weather(3, 3000, 20)
    tiled = compute("physics", inputs, steps=2, options=GPU | {"gpu_memory": 4})
    assert_same_bits(tiled, compute("physics", inputs, steps=2, options=CPU))


@pytest.mark.parametrize("mebibytes", [2, 3, 5, 20])
def test_the_tiles_fit_in_the_memory_that_is_allowed(mebibytes):
    handle, _ = bound("physics", weather(3, 3000, 20), GPU | {"gpu_memory": mebibytes})
    handle.run(900)
    assert 0 < handle.last_run.scratch_bytes <= mebibytes << 20


@pytest.mark.parametrize("options", [{}, {"stride": 64}, {"stride": 64, "pin_host_arrays": 1}, {"gpu_block": 96}])
def test_swept_options_and_concurrent_tiles_keep_their_bits(options):
    inputs = weather(5, 2500, 30)
    inputs["tracers"] = np.random.default_rng(5).uniform(size=(2500, 30, 2))
    inputs["convection.shallow_time_scale"] = np.linspace(1800, 20000, 2500)
    arguments = {"steps": 2, "outputs": exports("moist")}
    expected = compute("physics", inputs, options=CPU, **arguments)
    assert 0.05 < np.mean(expected["convective_top_pressure"] > 0) < 0.95
    assert_same_bits(compute("physics", inputs, options=GPU | options, **arguments), expected)


def repeated(fields, order):
    return {name: values[order] for name, values in fields.items()}


@pytest.mark.parametrize("stride", [8192, 25000])
@pytest.mark.parametrize(("components", "dt"), [("physics", 900), ("physics_km", 10)])
def test_columns_enough_to_be_sorted_or_to_fill_the_gpu_keep_their_bits(components, dt, stride):
    """The other tests have so few that each sweep takes its second copy, and convection is not sorted."""
    random = np.random.default_rng(7)
    inputs, order = weather(7, 400, 20) | {"tracers": random.uniform(size=(400, 20, 2))}, random.integers(0, 400, 50000)
    expected = compute(components, inputs, dt, 2, options=CPU)
    found = compute(components, repeated(inputs, order), dt, 2, options=GPU | {"stride": stride})
    assert_same_bits(found, repeated(expected, order))


def test_radiation_takes_at_most_two_gigabytes():
    handle, _ = bound("radiation", repeated(weather(8, 10, 137), np.arange(40000) % 10), GPU)
    handle.run(900)
    assert 1e9 < handle.last_run.scratch_bytes <= 2e9


@pytest.mark.parametrize("options", [{}, {"pin_host_arrays": 1}, {"gpu_memory": 4}])
def test_a_refusal_in_the_last_tile_leaves_the_state_that_the_handle_keeps(options):
    inputs, results = weather(6, 700, 20), []
    for refused in (False, True):
        handle, arrays = bound("physics", inputs, GPU | {"stride": 64} | options)
        handle.run(900)
        if refused:
            kept, arrays["u"][699, 0] = arrays["u"][699, 0], np.nan
            with pytest.raises(Error, match="column 699"):
                handle.run(900)
            arrays["u"][699, 0] = kept
        handle.run(900)
        results.append(arrays)
    assert_same_bits(*results)


def test_the_root_the_reciprocal_and_the_ratio_round_exactly(build):
    output = subprocess.check_output(build / "tests/exact_operations", text=True)
    assert output == "0 wrong roots, 0 wrong reciprocals, 0 wrong ratios\n"


def test_an_unchanging_array_crosses_the_link_once():
    handle, arrays = bound("radiation", extreme_atmospheres(4, 300, 20), GPU)
    handle.bind("dtdt_radiation", np.empty((300, 20), REAL))
    sent = {}
    for unchanging in (True, False):
        handle.bind("q", arrays["q"], unchanging=unchanging)
        handle.diagnose()
        handle.diagnose()
        sent[unchanging] = handle.last_run.bytes_to_gpu
    assert sent[False] - sent[True] == arrays["q"].nbytes
