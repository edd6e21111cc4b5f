"""What a host model relies on: tendencies, bad columns, float64 state, and steps that do not block."""

import copy
import ctypes
import multiprocessing
import pickle
import threading

import numpy as np
import pytest
import xarray as xr
from harness import BAD_INPUT, BAD_RESULT, EPSILON, REAL, assert_same_bits, compute, select, weather

from colphys import Error, Handle, gpu_count
from colphys.handle import EXPORT, STATE
from colphys.library import lib

ON_GPU = pytest.mark.skipif(not gpu_count(), reason="no GPU")
PLACES = {
    "cpu": {"device": "cpu"},
    "one lane": {"device": "cpu", "lanes": 1, "stride": 3, "threads": 2},
    "pageable": {"device": "gpu", "stride": 32},
    "pinned": {"device": "gpu", "stride": 32, "pin_host_arrays": 1},
    "device": {"device": "gpu"},
    "device tiles": {"device": "gpu", "stride": 32},
}
everywhere = pytest.mark.parametrize(
    "place", [pytest.param(name, marks=[ON_GPU] * (o["device"] == "gpu")) for name, o in PLACES.items()]
)
lib.colphys_allocate.argtypes = [ctypes.c_void_p, ctypes.c_int, ctypes.c_size_t, ctypes.c_void_p]
lib.colphys_copy.argtypes = [ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t]


class OnDevice:
    def __init__(self, handle, values):
        self.handle, self.values, self.address = handle, values, ctypes.c_void_p()
        assert not lib.colphys_allocate(handle.address, 1, values.nbytes, ctypes.byref(self.address))
        assert not lib.colphys_copy(handle.address, self.address, values.ctypes.data, values.nbytes)
        self.__cuda_array_interface__ = values.__array_interface__ | {"data": (self.address.value, False)}

    def fetch(self):
        assert not lib.colphys_copy(self.handle.address, self.values.ctypes.data, self.address, self.values.nbytes)


class Model:
    """Binds the inputs, all state, the principal exports, column_status and every tendency."""

    def __init__(self, components, inputs, place="cpu", dtype=REAL, order="F", **options):
        columns, levels = inputs["temperature"].shape
        self.handle = Handle(components, columns, levels, {"poison_scratch": 1} | PLACES[place] | options)
        self.arrays, self.copies = {}, []
        for name, field in self.handle.fields.items():
            wanted = field.role == EXPORT and (field.principal or field.tendency_of or name == "column_status")
            if (
                wanted
                or (field.role != EXPORT and name in inputs)
                or (field.role == STATE and field.initial == field.initial)
            ):
                values = np.nan if wanted else inputs.get(name, field.initial)
                array = self.arrays[name] = np.full(np.shape(values) or self.handle.shape(name), values, dtype, order)
                if place.startswith("device"):
                    self.copies.append(array := OnDevice(self.handle, array))
                self.handle.bind(name, array)

    def results(self):
        for array in self.copies:
            array.fetch()
        return {name: values.copy() for name, values in self.arrays.items()}

    def named(self, test):
        return [name for name in self.arrays if test(self.handle.field(name))]


@everywhere
@pytest.mark.parametrize("options", [{}, {"radiation.interval": 1800}])
def test_tendencies_advance_the_memory_and_nothing_else(place, options):
    inputs = weather(1, 70, 20)
    stepped, model = Model("physics", inputs, **options), Model("physics", inputs, place, **options)
    before = model.results()
    stepped.handle.run(900)
    model.handle.tendencies(900)
    prognostic = model.named(lambda field: field.role == STATE and not field.remembered)
    assert {"temperature", "q", "q_ice", "u"} <= {*prognostic}
    assert_same_bits(model.results(), stepped.results() | {name: before[name] for name in prognostic})
    assert model.arrays["boundary_layer_height"].max() > 100


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_host_that_adds_the_tendencies_follows_one_that_runs(dtype):
    inputs = weather(2, 200, 40)
    stepped, model = (Model("physics", inputs, dtype=dtype, poison_scratch=0) for _ in range(2))
    totals = model.named(lambda field: field.tendency_of and not field.part_of)
    for _ in range(24):
        stepped.handle.run(900)
        model.handle.tendencies(900)
        for name in totals:
            model.arrays[model.handle.field(name).tendency_of] += 900 * model.arrays[name]
    error = abs(model.arrays["temperature"] - stepped.arrays["temperature"]).mean()
    print(f"after 24 steps, the two differ by {error:.1e} K on average")
    assert error < 0.003


def spoiled(seed):
    """Whole vectors, parts of vectors and the last column are bad, each in its own way."""
    inputs = weather(seed, 75, 20)
    inputs["temperature"][[2, 74], [5, 19]] = 400.5
    inputs["q"][16:48, 3] = np.nan
    inputs["pressure_hl"][50, 7] = 0
    inputs["lat"][51] = np.inf
    inputs["u"][52] = 1e30
    return inputs, np.isin(np.arange(75), [2, *range(16, 48), 50, 51, 52, 74])


@everywhere
@pytest.mark.parametrize("mode", ["run", "tendencies", "diagnose"])
@pytest.mark.parametrize(("dtype", "order"), [(np.float32, "F"), (np.float64, "F"), (np.float64, "C")])
def test_bad_columns_are_skipped_and_the_others_keep_their_bits(place, mode, dtype, order):
    inputs, bad = spoiled(2)
    model = Model("physics", inputs, place, dtype, order, bad_columns="skip")
    good = Model("physics", select(inputs, ~bad), dtype=dtype)
    before = model.results()
    for _ in range(2):
        getattr(model.handle, mode)(900)
        getattr(good.handle, mode)(900)
    after = model.results()
    assert after["column_status"].tolist() == bad.tolist()
    assert_same_bits(select(after, ~bad), good.results())
    for name in model.named(lambda field: field.name != "column_status"):
        expected = np.zeros_like(before[name]) if model.handle.field(name).role == EXPORT else before[name]
        assert after[name][bad].tobytes() == expected[bad].tobytes(), name
    error = model.handle.last_error
    assert (model.handle.last_run.skipped, error.field, error.column, error.value) == (
        bad.sum(),
        "temperature",
        2,
        400.5,
    )


@everywhere
def test_a_scheme_that_checks_its_own_input_skips_too(place):
    inputs = {name: 0 for name, field in Handle("delta_eddington", 1, 1).fields.items() if field.required}
    inputs |= {"temperature": np.zeros((40, 3)), "coszrs": np.full((40, 3), 0.5), "pflx_bottom": 1e4}
    inputs["coszrs"][33, 1] = np.nan
    model = Model("delta_eddington", inputs, place, bad_columns="skip")
    model.handle.run(900)
    out = model.results()
    assert np.flatnonzero(out["column_status"]).tolist() == np.flatnonzero(out["explay"][:, 0] == 0).tolist() == [33]


@everywhere
def test_a_refusal_comes_as_data(place):
    inputs, _ = spoiled(3)
    inputs["temperature"][2, 5] = 300
    inputs["q"][:] = 1e-3
    model = Model("physics", inputs, place, column_offset=1000)
    with pytest.raises(Error, match="out of order") as caught:
        model.handle.run(900)
    error, above = caught.value, float(REAL.type(inputs["pressure_hl"][50, 6]))
    assert (error.status, error.field, error.column, error.level, error.extra) == (
        BAD_INPUT,
        "pressure_hl",
        1050,
        7,
        -1,
    )
    assert (error.value, error.minimum) == (0, above) and str(error).endswith(error.reason)


def overheated():
    """In columns 5 and 37, the ground heats a thin layer, and nothing mixes it."""
    inputs = weather(4, 40, 1)
    inputs["pressure_hl"][:] = [99900, 1e5]
    inputs["prescribed_sensible_heat_flux"] = np.where(np.isin(np.arange(40), [5, 37]), 4000.0, 0)
    return inputs


@everywhere
@pytest.mark.parametrize("mode", ["run", "tendencies"])
def test_a_step_that_leaves_the_valid_range_says_so(place, mode):
    model = Model("turbulence", overheated(), place)
    with pytest.raises(Error, match="temperature at column 5, level 0 came out of the step") as caught:
        getattr(model.handle, mode)(900)
    out = model.results()
    expected = overheated()["temperature"][5, 0] + 900 * out["dtdt_turbulence"][5, 0]
    assert caught.value.status == BAD_RESULT and caught.value.value == pytest.approx(expected) and expected > 400
    assert np.flatnonzero(out["column_status"] == 2).tolist() == [5, 37]


@everywhere
def test_a_column_with_a_bad_result_can_be_skipped(place):
    model = Model("turbulence", overheated(), place, np.float64, bad_columns="skip")
    before = model.results()
    model.handle.run(900)
    after = model.results()
    assert np.flatnonzero(after["column_status"] == 2).tolist() == [5, 37] and model.handle.last_run.skipped == 2
    assert np.flatnonzero(after["u"] == before["u"]).tolist() == [5, 37] and not after["dtdt_turbulence"][5].any()


@everywhere
def test_started_steps_give_the_bits_of_steps_that_block(place):
    inputs = weather(5, 70, 20)
    blocking, model = Model("physics", inputs), Model("physics", inputs, place)
    for _ in range(3):
        blocking.handle.run(900)
        model.handle.start(900)
    model.handle.wait()
    assert_same_bits(model.results(), blocking.results())


@everywhere
def test_the_first_fault_of_started_steps_comes_when_they_are_waited_for(place):
    once, model = Model("turbulence", overheated()), Model("turbulence", overheated(), place)
    once.handle.start(900)
    for _ in range(3):
        model.handle.start(900)
    for handle in (once.handle, model.handle):
        with pytest.raises(Error, match="column 5, level 0 came out of the step"):
            handle.wait()
        handle.wait()
    assert_same_bits(model.results(), {"temperature": once.results()["temperature"]})
    with pytest.raises(Error, match="temperature at column 5, level 0 is"):
        model.handle.run(900)


@everywhere
@pytest.mark.parametrize("components", ["radiation", "sorad,irrad"])
def test_float64_state_gains_what_float32_would_round_away(place, components):
    inputs = weather(6, 9, 12)
    model, heating = Model(components, inputs, place, np.float64, "C", poison_scratch=0), 0
    for _ in range(20):
        model.handle.run(0.5)
        out = model.results()
        heating += 0.5 * (out["dtdt_sorad"] + out["dtdt_irrad"])
    error = abs(out["temperature"] - inputs["temperature"] - heating).max() * 86400 / 10
    assert error < 1e-4, f"{error} K/day"


@everywhere
@pytest.mark.parametrize("order", "CF")
def test_float64_state_is_the_float32_result_with_more_digits(place, order):
    inputs = weather(7, 70, 20)
    model, reference = Model("physics", inputs, place, np.float64, order), Model("physics", inputs, dtype=np.float64)
    model.handle.run(900)
    reference.handle.run(900)
    out, rounded = model.results(), compute("physics", inputs, steps=1)
    assert_same_bits(out, reference.results())
    for name in ("temperature", "u", "q", "q_liquid", "q_ice"):
        assert np.all(abs(out[name] - rounded[name]) <= 18 * EPSILON * (abs(inputs[name]) + abs(out[name]))), name
        assert np.all(out[name][rounded[name] == 0] == 0) and np.all(out[name][rounded[name] > 0] >= 0), name


def test_the_undershoots_of_a_spectral_core_are_filled():
    inputs = weather(8, 8, 20)
    inputs["q"][:, 12] = -0.004
    assert compute("physics", inputs, steps=1)["q"].min() >= 0


def test_calls_that_succeed_leave_no_error():
    model = Model("physics", weather(8, 4, 5))
    model.handle.set("co2_vmr", 4e-4)
    model.handle.bind("turbulence.gustiness", np.broadcast_to(1.2, 4))
    model.handle.run(900)
    assert str(model.handle.last_error) == ""


def test_a_host_can_ask_which_defaults_are_in_use():
    handle = Handle("sorad", 1, 5, {"q": 1e-3, "ch4_mmr": 1e-6})
    defaults = handle.defaults
    assert defaults["sw_albedo"] == "0.15" and {"co2_vmr", "o3_vmr"} <= defaults.keys()
    assert not {"co2_mmr", "ch4_vmr", "h2o_vmr", "q", "pressure_hl", "aerosol_asymmetry_sw"} & defaults.keys()


def threaded_step(_=None):
    return compute("gwd", weather(9, 256, 10), steps=1, options={"threads": 2, "device": "cpu"})


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_gives_the_same_bits():
    in_parent = threaded_step()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_same_bits(pool.apply_async(threaded_step).get(timeout=60), in_parent)
    assert_same_bits(threaded_step(), in_parent)


def test_a_data_array_whose_values_are_replaced_is_noticed():
    model = Model("gwd", weather(10, 8, 10))
    wind = xr.DataArray(model.arrays["u"].copy())
    model.handle.bind("u", wind)
    model.handle.run(900)
    wind.values = wind.values + 1
    with pytest.raises(Error, match="bound to u now holds another array"):
        model.handle.run(900)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, pickle.dumps])
def test_a_handle_cannot_be_duplicated(duplicate):
    with pytest.raises(TypeError, match="create another"):
        duplicate(Handle("gwd", 1, 5))


def test_threads_that_share_a_handle_take_turns():
    inputs = weather(11, 200, 20)
    shared, alone = Model("gwd", inputs), Model("gwd", inputs)

    def work(model, stride):
        for _ in range(10):
            model.handle.set("stride", stride)
            model.handle.run(900)

    threads = [threading.Thread(target=work, args=(shared, stride)) for stride in (8, 64, 200)]
    for thread in threads:
        thread.start()
    for thread in threads:
        work(alone, 0)
        thread.join()
    assert_same_bits(shared.results(), alone.results())


class OnlyDLPack:
    def __init__(self, values):
        self.__dlpack__ = values.__dlpack__


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("offer", [np.asarray, OnlyDLPack])
@pytest.mark.parametrize(("columns", "grid"), [(12, (4, 3)), ((4, 3), (4, 3)), (12, (12, 1)), ((1, 2, 6), (1, 2, 6))])
def test_columns_may_lie_on_a_grid(order, offer, columns, grid):
    inputs, handle = weather(12, 12, 3), Handle("gwd", columns, 3)
    arrays = {
        n: np.array(v.reshape(*grid, *v.shape[1:]), REAL, order=order) for n, v in inputs.items() if n in handle.fields
    }
    for name, array in arrays.items():
        handle.bind(name, offer(array))
    handle.run(900)
    assert_same_bits({"u": arrays["u"].reshape(12, 3)}, {"u": compute("gwd", inputs, steps=1)["u"]})
