"""What a newcomer's first `make` says and does. A script stands in for the compiler."""

import os
import re
import subprocess
from pathlib import Path

import pytest

import colphys

ROOT = Path(__file__).resolve().parents[2]
COMPILER = """#!/bin/sh
echo "$* $MAKEFLAGS" >> calls
case "$*" in *-labsent*) exit 1 ;; esac
while [ $# -gt 1 ]; do [ "$1" = -o ] && echo > "$2"; shift; done
"""


@pytest.fixture
def make(tmp_path):
    """Runs make in a tree with nothing built, and returns its status, what it said and the compiler's calls."""
    for name in ("Makefile", "gridded_comp", "host", "kernels"):
        (tmp_path / name).symlink_to(ROOT / name)
    (tmp_path / "stand-in").write_text(COMPILER)
    (tmp_path / "stand-in").chmod(0o755)

    def run(*arguments):
        (tmp_path / "calls").write_text("")
        command = ["make", "CC=./stand-in", "AR=true", "DERIVATIVES=0", "BUILD=build/x", *arguments]
        environment = {"PATH": os.environ["PATH"], "OMP_NUM_THREADS": "1"}
        result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        return result.returncode, result.stdout + result.stderr, (tmp_path / "calls").read_text()

    return run


def test_a_build_is_quiet_unless_asked(make):
    assert make("library")[:2] == (0, "Compiling the library in build/x\n")
    assert make("library")[:2] == (0, "")
    assert make("-s", "clean", "build/x/gridded_comp/step.o")[:2] == (0, "")
    assert "-c gridded_comp/step.c" in make("V=1", "clean", "build/x/gridded_comp/step.o")[1]


@pytest.mark.parametrize(("flags", "jobs"), [([], min(len(os.sched_getaffinity(0)), 16)), (["-j1"], 1), (["-j19"], 19)])
def test_a_build_uses_the_cores_unless_told_how_many(make, flags, jobs):
    status, said, calls = make(*flags, "build/x/gridded_comp/step.o")
    assert (status, "warning" in said) == (0, False)
    assert re.search(r"step\.o .*-j(\d+)", calls)[1] == str(jobs)


def test_goals_stay_in_order(make, tmp_path):
    target = "build/x/gridded_comp/step.o"
    assert make("-j8", target, "clean")[0] == 0 and not (tmp_path / "build").exists()
    assert make(target)[0] == 0
    assert "step.c" in make("-j8", "clean", target)[2] and (tmp_path / target).exists()


@pytest.mark.parametrize("goals", [[], ["demo"], ["library", "install"]])
def test_a_missing_netcdf_is_named_before_anything_compiles(make, goals):
    status, said, calls = make("NETCDF_LIBS=-labsent", *goals)
    assert status and "libnetcdf-dev" in said and "udunits2" not in said
    assert " -c " not in calls


def test_the_first_run_fits_on_a_screen(demo):
    """make adds two lines for the build, and one each for what it installs and for the picture."""
    assert len(demo[0].splitlines()) + 4 < 60


def test_the_citation_and_the_changelog_name_this_version():
    assert f"\nversion: {colphys.__version__}\n" in (ROOT / "CITATION.cff").read_text()
    assert re.search(r"^## (\S+)", (ROOT / "CHANGELOG.md").read_text(), re.M)[1] == colphys.__version__
