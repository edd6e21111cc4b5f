"""A program written against a release keeps working, and the files that a release wrote open whole."""

import re
import shutil
import subprocess

import numpy as np
import pytest
import xarray as xr
from harness import lacking
from promises import FORTRAN_NAMES, INCLUDES, RESTARTS, ROOT, interface, record, step_flags

import colphys

MODULES = [ROOT / "host/fortran" / name for name in ("colphys.f90", "colphys_netcdf.f90")]


@pytest.fixture(scope="module", params=sorted(path.name for path in ROOT.glob("test_data/release_*")))
def release(request):
    return ROOT / "test_data" / request.param


def test_every_name_is_kept(release, build):
    promised, offered = (release / "names.txt").read_text().splitlines(), set(interface(build))
    assert [line for line in promised if line not in offered and not line.startswith("requires ")] == []
    for _, component, *required in (line.split() for line in promised if line.startswith("requires ")):
        fields = colphys.Handle(component, 1, 10).fields
        assert {name for name, field in fields.items() if field.required} <= set(required), component


def test_the_headers_keep_layouts_values_and_prototypes(release):
    subprocess.check_call(["cc", "-std=c11", "-fsyntax-only", *INCLUDES, release / "layout.c"])


def test_the_fortran_modules_keep_their_names(release, tmp_path):
    if not shutil.which("gfortran"):
        lacking("no gfortran")
    subprocess.check_call(["gfortran", "-fsyntax-only", *MODULES, release / "names.f90"], cwd=tmp_path)


@pytest.mark.parametrize("name", RESTARTS)
def test_a_restart_continues(release, name, command):
    before = xr.load_dataset(release / name)
    after = command.result([release / name], *step_flags(name))
    assert set(before) <= set(after)
    assert all(np.isfinite(after[variable]).all() for variable in before)
    assert 0 < abs(after.temperature - before.temperature).max() < 2
    solved_again = not np.allclose(after.flux_dn_lw, before.flux_dn_lw, rtol=1e-6, atol=0)
    assert solved_again == (not RESTARTS[name])


@pytest.mark.parametrize("name", RESTARTS)
def test_every_variable_of_a_restart_is_read(release, name):
    """A value that is never read would not be refused."""
    restart = xr.load_dataset(release / name)
    lines = (release / "names.txt").read_text().splitlines()
    variables = [variable for variable in restart if f"reads {name} {variable}" in lines]
    assert "anvil_fraction" in variables
    for variable in variables:
        spoiled = restart.assign({variable: restart[variable] + np.inf})
        with pytest.raises(colphys.Error, match=variable):
            colphys.run(spoiled, dt=900, set={"radiation.interval": RESTARTS[name]})


def test_a_record_of_this_build_holds_every_function_and_fortran_name(build, tmp_path):
    record(build, tmp_path)
    layout, names = (tmp_path / "layout.c").read_text(), (tmp_path / "names.txt").read_text()
    assert set(re.findall(r"(colphys_\w+)\(", layout)) == set(re.findall(r"^symbol \S+ (\w+)", names, re.M))
    by_hand = (ROOT / "test_data/release_0.1.0/layout.c").read_text()
    assert set(re.findall(r"^(?:MEMBER|VALUE|_Static).*", by_hand, re.M)) <= set(layout.splitlines())
    test_the_headers_keep_layouts_values_and_prototypes(tmp_path)
    public = re.findall(r"public ::((?:.*&\n)*.*)", "".join(path.read_text() for path in MODULES))
    assert set(re.findall(r"(?i)colphys_\w+", str(public))) <= set(re.findall(r"\w+", FORTRAN_NAMES.read_text()))
    test_the_fortran_modules_keep_their_names(tmp_path, tmp_path)
