"""The command line's flags, its safe output, MPI, diff, and bench on a file."""

import json
import os
import resource
import shlex
import shutil
import signal
import subprocess
import threading
import time

import made_up_tables
import netCDF4
import numpy as np
import pytest
import saved

import colphys

RUN = ("run", "in0.nc", "-o", "out.nc", "--components", "radiation")


@pytest.fixture(autouse=True)
def input_file(command):
    command.save([saved.clean()])


@pytest.fixture
def interruptible():
    """A shell's background jobs ignore Ctrl-C."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--component=radiaton"], "radiation"),
        (["--set", "sw_albdo=0.1"], "sw_albedo"),
        (["--set", "sw_albedo"], "NAME=VALUE"),
        (["--set", "sw_albedo=dark"], "dark"),
        (["--set", "hybrid_b=0.5"], "must come from a variable"),
        (["--map", "flux_up_sw=q"], "not an input"),
        (["--outputs", "flux_up"], "flux_up_"),
        (["--steps", "3"], "--steps needs --dt"),
        (["--dt", "-1"], "above 0"),
        (["--threads", "many"], "whole number"),
        (["--fast"], "unknown flag"),
    ],
)
def test_bad_usage_has_status_2(command, flags, message):
    assert message in command.refused(*RUN, *flags, status=2)


def test_settings_of_other_components_are_passed_over(command):
    flags = ["--set=sw_albedo=0.1", "--set=turbulence.sea_ice_roughness=0.01", "--map=u=v"]
    assert command.ok(*RUN, "--components=irrad", *flags).stderr.count("has no effect") == 3


@pytest.mark.parametrize("kind", ["NETCDF3_CLASSIC", "NETCDF3_64BIT", "NETCDF4"])
@pytest.mark.parametrize("kept", [0.01, 0.5, 0.999])
def test_a_truncated_file_is_refused(command, tmp_path, kind, kept):
    path = tmp_path / "in0.nc"
    saved.clean().to_netcdf(path, format=kind, unlimited_dims=["time"])
    os.truncate(path, int(kept * path.stat().st_size))
    assert "truncated" in command.refused(*RUN)


@pytest.mark.parametrize("damage", ["cut", "nan", "renamed", "other kind"])
def test_a_damaged_table_is_refused(command, tmp_path, damage):
    for option, table in made_up_tables.optics().items():
        made_up_tables.write_table(tmp_path / f"{option}.nc", table)
    flags = [f"--set={option}={option}.nc" for option in made_up_tables.optics()]
    command.ok(*RUN, *flags)
    table = tmp_path / "radiation.lw_gas_table.nc"
    with netCDF4.Dataset(table, "a") as file:
        if damage == "nan":
            file["h2o_molar_absorption_coeff"][0, 0, 0, 0] = np.nan
        if damage == "renamed":
            file.renameVariable("planck_function", "planck")
    if damage == "cut":
        os.truncate(table, table.stat().st_size - 1000)
    if damage == "other kind":
        shutil.copyfile(tmp_path / "radiation.liquid_table.nc", table)
    assert "radiation.lw_gas_table" in command.refused(*RUN, *flags)


@pytest.mark.parametrize("room", [100, 20000, 60000])
def test_a_full_disk_spares_the_old_output(command, tmp_path, room):
    """A limit on the size of files fails writes as a full disk does."""
    (tmp_path / "out.nc").write_text("old")
    message = command.refused(*RUN, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
    assert "cannot write" in message


@pytest.mark.usefixtures("interruptible")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2])
def test_an_interrupt_leaves_no_file(command, tmp_path, number):
    words = [command.program, *RUN, "--dt=1e-3", "--steps=1000000000"]
    with subprocess.Popen(words, cwd=tmp_path) as run:
        while run.poll() is None and not any(path.stat().st_size for path in tmp_path.glob("out.nc*")):
            time.sleep(0.01)
        run.send_signal(number)
    assert run.returncode == -number and os.listdir(tmp_path) == ["in0.nc"]


@pytest.mark.usefixtures("interruptible")
def test_python_can_be_interrupted_between_steps():
    dataset = saved.clean()
    threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        colphys.run(dataset, "gwd", dt=1e-3, steps=10**9)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


@pytest.mark.parametrize("name", ['it\'s "é" 100%s\n$HOME', " blank", "back\\slash"])
def test_odd_names_stay_as_they_are(command, tmp_path, name):
    os.rename(tmp_path / "in0.nc", tmp_path / name)
    words = ["run", name, "-o", name + ".nc", "--components=irrad"]
    command.ok(*words)
    assert sorted(os.listdir(tmp_path)) == [name, name + ".nc"]
    os.rename(tmp_path / (name + ".nc"), tmp_path / "out.nc")
    with netCDF4.Dataset(tmp_path / "out.nc") as file:
        assert shlex.split(file.history) == ["colphys", *words]


def test_the_output_never_replaces_an_input(command, tmp_path):
    (tmp_path / "out.nc").symlink_to("in0.nc")
    assert "would replace the input" in command.refused(*RUN)


@pytest.mark.parametrize(("columns", "levels", "message"), [(2**31, 2, "more than 2000000000"), (1, 1025, "limit is")])
def test_sizes_past_the_limits_are_refused_at_once(command, tmp_path, columns, levels, message):
    with netCDF4.Dataset(tmp_path / "in0.nc", "w") as file:
        for name, size in {"column": columns, "level": levels, "half_level": levels + 1}.items():
            file.createDimension(name, size)
        for name, vertical in {"pressure_hl": "half_level", "temperature": "level", "q": "level"}.items():
            file.createVariable(name, "f4", ("column", vertical), chunksizes=(1, 2))
    assert message in command.refused(*RUN, "--set", "cos_solar_zenith_angle=1")


def test_diff_finds_one_bit_and_says_where(command):
    clean = saved.clean()
    other = clean.copy(deep=True).drop_vars("v")
    other["q"][1, 2, 0, 4] = np.nextafter(clean.q.values[1, 2, 0, 4], 1)
    other["q_ice"][0, 0, 0, 0] = -0.0
    done = command("diff", *command.save([clean, other]))
    assert done.returncode == 1 and len(done.stdout.splitlines()) == 3
    for words in ("q: 1 of 936 values differ", "at time 1, lev 2, lat 0, lon 4", "q_ice: 1 of", "v: only in in0.nc"):
        assert words in done.stdout


def test_bench_repeats_a_files_columns(command):
    done = command.ok("bench", "radiation", "--input", "in0.nc", "--columns", 200, "--seconds", 0.01, "--json")
    figures = json.loads(done.stdout)
    assert (figures["columns"], figures["levels"]) == (200, saved.LEVELS) and figures["columns_per_second"] > 0


def test_bench_in_order_repeats_the_file_as_it_is(command):
    def checksum(name, *flags):
        done = command.ok("bench", "radiation", "--input", name, "--columns", 48, "--seconds", 1e-3, "--json", *flags)
        return json.loads(done.stdout)["checksum"]

    columns = saved.clean().isel(time=[0], lat=[0], lon=[0, 1, 2])
    command.save([columns, columns.isel(lon=[0, 1, 2] * 16)])
    assert checksum("in0.nc", "--in-order") == checksum("in1.nc", "--in-order") != checksum("in0.nc")


@pytest.mark.parametrize("ranks", [2, 3])
def test_ranks_give_the_same_bits(command, mpirun, ranks):
    flags = ("--dt", "600", "--steps", "2")
    alone = command.ok("run", "in0.nc", "-o", "one.nc", *flags)
    shared = command.ok("run", "in0.nc", "-o", "many.nc", *flags, launcher=[*mpirun, ranks])
    command.ok("diff", "one.nc", "many.nc")
    assert [line for line in shared.stderr.splitlines() if line.startswith("colphys")] == alone.stderr.splitlines()


def test_a_failure_on_one_rank_ends_all_with_one_message(command, mpirun):
    dataset = saved.clean()
    dataset["temperature"][1, 3, 2, 5] = 20
    command.save([dataset])
    assert command.refused(*RUN, launcher=[*mpirun, 3]).count("temperature at column 70") == 1


def test_ranks_share_a_scratch_file_for_chunks_too_large_for_the_cache(command, tmp_path, mpirun):
    """A chunk may be far longer than an unlimited dimension, so a small file can have large ones."""
    large = saved.clean()
    large["temperature"].encoding = {"zlib": True, "complevel": 1, "shuffle": False, "chunksizes": (30000, 6, 3, 7)}
    large.to_netcdf(tmp_path / "large.nc", unlimited_dims=["time"])
    command.ok(*RUN)
    command.ok("run", "large.nc", "-o", "ranks.nc", *RUN[4:], launcher=[*mpirun, 3])
    command.ok("diff", "out.nc", "ranks.nc")
    assert sorted(os.listdir(tmp_path)) == ["in0.nc", "large.nc", "out.nc", "ranks.nc"]
