"""An install outside the checkout serves C, C++, Fortran, CMake, Python and MPI, all with the same bits."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from harness import lacking, read

import colphys

ROOT = Path(__file__).resolve().parents[2]
HOSTS = ROOT / "validate/tests/hosts"
STRICT = ["-Wall", "-Wextra", "-Werror", "-Wno-missing-field-initializers"]


def run(*command, cwd=None, **environment):
    if not shutil.which(command[0]):
        lacking(f"no {command[0]}")
    result = subprocess.run(
        list(map(str, command)), cwd=cwd, env=os.environ | environment, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """The variables given to `make test` reach this make through MAKEFLAGS."""
    folder = tmp_path_factory.mktemp("install") / "a prefix"
    run("make", "install", f"PREFIX={folder}", cwd=ROOT)
    return folder


def pkg_config(prefix, *arguments):
    return shlex.split(run("pkg-config", *arguments, PKG_CONFIG_PATH=str(prefix / "lib/pkgconfig")))


def compile_host(prefix, folder, compiler, *arguments):
    flags = pkg_config(prefix, "--cflags", "--libs", "colphys_netcdf")
    if compiler == "gfortran":
        modules = [prefix / "share/colphys" / name for name in ("colphys.f90", "colphys_netcdf.f90")]
        arguments = ("-std=f2008", "-fcheck=all", "-ffpe-trap=invalid,zero,overflow", *modules, *arguments)
    run(compiler, *arguments, *flags, "-o", "host", cwd=folder)
    return folder / "host"


def numbers(text):
    return np.array([re.findall(r"-?\d+\.\d*", line) for line in text.splitlines() if "." in line], float)


@pytest.mark.parametrize("compiler", [("cc", "-std=c11"), ("c++", "-x", "c++")])
def test_the_c_example_runs(prefix, tmp_path, compiler):
    program = compile_host(prefix, tmp_path, *compiler, *STRICT, prefix / "share/colphys/examples/fluxes.c")
    cosine, sunlight, infrared = numbers(run(program)).T
    assert sunlight[0] == 0
    assert np.all((0.7 * 1361 * cosine <= sunlight) & (sunlight <= 0.9 * 1361 * cosine))
    assert np.all((infrared > 230) & (infrared < 290))


def test_a_static_link_needs_only_what_pkg_config_names(prefix, tmp_path):
    flags = pkg_config(prefix, "--static", "--cflags", "--libs", "colphys")
    flags[flags.index("-lcolphys")] = "-l:libcolphys.a"
    run(os.environ.get("CC", "cc"), prefix / "share/colphys/examples/fluxes.c", *flags, cwd=tmp_path)
    assert "libcolphys" not in run("objdump", "--private-headers", tmp_path / "a.out")
    assert "sunlight" in run(tmp_path / "a.out")


def test_the_gpu_example_builds_and_runs(prefix, tmp_path, build):
    if not list(build.glob("**/*.cuda.o")):
        pytest.skip("not a GPU build")
    (tmp_path / "plain").symlink_to(prefix)  # nvcc cannot pass on a path with a space
    flags = pkg_config(prefix, f"--define-variable=prefix={tmp_path}/plain", "--cflags", "--libs", "colphys")
    run("nvcc", "-forward-unknown-to-host-compiler", "plain/share/colphys/examples/on_gpu.cu", *flags, cwd=tmp_path)
    if not colphys.gpu_count():
        pytest.skip("built, but there is no GPU to run it on")
    assert "sent 0 bytes" in run(tmp_path / "a.out")


def test_cmake_builds_the_geos_style_example(prefix, tmp_path):
    run("gfortran", "--version")
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.16)
        project(host Fortran)
        find_package(colphys {colphys.__version__} REQUIRED)
        add_executable(host "${{colphys_FORTRAN_MODULE}}" "{prefix}/share/colphys/examples/geos_style.f90")
        target_link_libraries(host colphys::colphys)
    """)
    run("cmake", ".", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=tmp_path)
    run("cmake", "--build", ".", cwd=tmp_path, MAKEFLAGS="")
    latitude, rain, infrared = numbers(run(tmp_path / "host")).T
    assert rain[abs(latitude) < 30].mean() > rain[abs(latitude) > 60].mean() >= 0
    assert np.all((infrared > 100) & (infrared < 330))


@pytest.mark.parametrize(("asked", "found"), [("0.1", True), ("0.1.0", True), ("0.99", False), ("1", False)])
def test_cmake_serves_a_project_that_asks_for_an_earlier_release(prefix, tmp_path, asked, found):
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.16)
        project(host NONE)
        find_package(colphys {asked} QUIET PATHS "{prefix}" NO_DEFAULT_PATH)
        message(STATUS "found ${{colphys_FOUND}}")
    """)
    assert f"found {int(found)}" in run("cmake", ".", cwd=tmp_path)


@pytest.mark.parametrize("flags", [(), ("-fdefault-integer-8",)])
def test_the_fortran_module(prefix, tmp_path, flags):
    program = compile_host(prefix, tmp_path, "gfortran", *flags, HOSTS / "module.f90")
    assert run(program).strip() == colphys.__version__


@pytest.mark.parametrize(("compiler", "source"), [("cc", "derivatives.c"), ("gfortran", "derivatives.f90")])
def test_hosts_get_derivatives(prefix, tmp_path, derivatives, compiler, source):
    difference, tangent, adjoint = numbers(run(compile_host(prefix, tmp_path, compiler, HOSTS / source)))[:, 0]
    assert difference == pytest.approx(tangent, 1e-3) and adjoint == pytest.approx(tangent, 1e-5) and tangent > 2


def test_a_c_compiler_alone_builds_a_library_that_says_it_has_no_derivatives(build, tmp_path, derivatives):
    """Only what depends on the choice is compiled again."""
    shutil.copytree(
        build, tmp_path / "build", symlinks=True, ignore=shutil.ignore_patterns("*.gch", "*tangent_*", "*adjoint_*")
    )
    library = tmp_path / "build/lib/libcolphys.so"
    variables = re.sub(r"DERIVATIVES=\d", "", os.environ.get("MAKEFLAGS", ""))
    make = "make", "CXX=absent", "CFLAGS=-O0", f"BUILD={tmp_path}/build", library
    run("env", "-u", "DERIVATIVES", *make, cwd=ROOT, MAKEFLAGS=variables)
    asking = "import colphys; colphys.Handle('gwd', 1, 1, {'derivative': 'adjoint'})"
    with pytest.raises(AssertionError, match="this build of colphys has no derivatives"):
        run(sys.executable, "-c", asking, COLPHYS_LIBRARY=str(library))


def test_destdir_stages_and_uninstall_removes(tmp_path):
    arguments = f"DESTDIR={tmp_path}", "PREFIX=/opt/colphys"
    run("make", "install", *arguments, cwd=ROOT)
    libraries = tmp_path / "opt/colphys/lib"
    assert (libraries / "libcolphys.so").resolve() == libraries / f"libcolphys.so.{colphys.__version__}"
    assert re.search(
        r"SONAME +libcolphys.so.0$", run("objdump", "--private-headers", libraries / "libcolphys.so"), re.M
    )
    assert pkg_config(libraries.parent, "--cflags", "colphys") == ["-I/opt/colphys/include"]
    run("make", "uninstall", *arguments, cwd=ROOT)
    assert all(path.is_dir() for path in tmp_path.rglob("*"))


@pytest.fixture(scope="module")
def globe(prefix, demo, tmp_path_factory):
    """A file of inputs on (level, lat, lon), and the command line's results for two steps."""
    folder = tmp_path_factory.mktemp("globe")
    fields = colphys.Handle("physics", 1, 2).fields
    with xr.open_dataset(demo[1]) as saved:
        inputs = saved[[name for name in saved.data_vars if not fields[name].principal]]
        inputs.isel(lat=slice(1, None, 5), lon=slice(None, None, 8)).to_netcdf(folder / "in.nc")
    command = [prefix / "bin/colphys", "run", folder / "in.nc", "--components=physics", "--dt=900", "--steps=2"]
    run(*command, "-o", folder / "out.nc")
    results = {name: v for name, v in read(folder / "out.nc").items() if name in fields and fields[name].principal}
    results |= {name: read(folder / "out.nc")[name] for name in ("temperature", "q", "u")}
    assert results["precip"].any()
    return folder / "in.nc", command, results


def assert_same_bits(actual, expected):
    for name, values in expected.items():
        assert np.asarray(actual[name], float).tobytes() == values.astype(float).tobytes(), name


@pytest.mark.parametrize(("compiler", "source"), [("cc", "files.c"), ("gfortran", "files.f90")])
def test_hosts_give_the_command_lines_bits(prefix, globe, tmp_path, compiler, source):
    path, _, expected = globe
    inputs = read(path)
    levels, jm, im = inputs["temperature"].shape
    inputs["lat"] = np.repeat(inputs["lat"], im)
    del inputs["lon"]
    fields = colphys.Handle("physics", 1, 2).fields
    arrays = {name: np.full(values.shape, fields[name].initial) for name, values in expected.items()} | inputs
    for name, values in arrays.items():
        values.astype(float).tofile(tmp_path / name)
    grid = (im, jm) if compiler == "gfortran" else (im * jm,)
    run(compile_host(prefix, tmp_path, compiler, HOSTS / source), *grid, levels, *arrays, cwd=tmp_path)
    assert_same_bits({name: np.fromfile(tmp_path / name) for name in expected}, expected)


def test_python_gives_the_command_lines_bits(globe):
    path, _, expected = globe
    assert_same_bits(colphys.run(xr.load_dataset(path), components="physics", dt=900, steps=2), expected)


@pytest.mark.parametrize("ranks", [1, 2, 3])
def test_ranks_give_the_command_lines_bits(globe, mpirun, tmp_path, ranks):
    _, command, expected = globe
    run(*mpirun, ranks, *command, "-o", tmp_path / "out.nc")
    assert_same_bits(read(tmp_path / "out.nc"), expected)
