import os
import shutil
import subprocess
from pathlib import Path, PosixPath

import pytest
import saved
import xarray as xr
from command import Command
from harness import lacking, need_derivatives
from optics_errors import ecckd_options
from readers import Reader
from scm_cases import runner

collect_ignore = ["with_jax"]  # make test-jax names that folder


class Data(PosixPath):
    """Naming a file that is not there skips the test, as a user may have fetched only some."""

    def __truediv__(self, name):
        path = super().__truediv__(name)
        if not path.exists():
            lacking(f"no data in {path}")
        return path

    def glob(self, pattern):
        return iter([*Path(self).glob(pattern)] or lacking(f"no data in {self}/{pattern}"))


@pytest.fixture(scope="package")
def data():
    """The folder of outside data; docs/reference/data.md lists its files."""
    return Data(os.environ.get("COLPHYS_DATA", "../shared/data")).absolute()


@pytest.fixture(scope="package")
def tables(data):
    """The options that choose the ecCKD optics."""
    return ecckd_options(data)


@pytest.fixture(scope="package")
def derivatives():
    need_derivatives()


@pytest.fixture(scope="package")
def build():
    """The build folder under test."""
    return Path(os.environ["COLPHYS_BUILD"])


@pytest.fixture(scope="package")
def demo(build, tmp_path_factory):
    """What `colphys demo` prints, and the file that it writes."""
    path = tmp_path_factory.mktemp("demo") / "demo.nc"
    return subprocess.check_output([build / "bin/colphys", "demo", "-o", path], text=True), path


@pytest.fixture
def clean():
    return saved.clean()


@pytest.fixture
def command(build, tmp_path):
    return Command(build / "bin/colphys", tmp_path)


@pytest.fixture
def small_globe(command):
    """A few of the demo's columns, with the inputs of one component."""

    def write(component):
        command.ok("demo", "--components", component, "-o", "globe.nc")
        return xr.load_dataset(command.folder / "globe.nc").isel(lat=slice(3, None, 6), lon=slice(None, None, 18))

    return write


@pytest.fixture
def scm(command):
    """Runs a single-column case, and returns its output."""
    return runner(command)


@pytest.fixture(params=["command", "python"])
def reader(request, command):
    return Reader(command, in_python=request.param == "python")


@pytest.fixture
def mpirun(build):
    """The words before a number of ranks and a command."""
    if not shutil.which("mpirun") or not (build / "host/mpi-1").exists():
        lacking("no MPI")
    settings = ["OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1", "OMPI_MCA_rmaps_base_oversubscribe=1"]
    return ["env", *settings, "mpirun", "-n"]


def pytest_unconfigure(config):
    stats = config.pluginmanager.get_plugin("terminalreporter").stats
    skipped = stats.get("skipped", [])
    without_data = sum("no data in" in str(report.longrepr) for report in skipped)
    if without_data:
        print(f"{without_data} tests were skipped for lack of outside data; see docs/reference/data.md")
    failed = len(stats.get("failed", [])) + len(stats.get("error", []))
    print(f"{len(stats.get('passed', []))} passed, {failed} failed" + (f", {len(skipped)} skipped" if skipped else ""))
