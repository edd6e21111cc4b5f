"""colphys demo and colphys bench, and the synthetic globe behind them."""

import json
import re

import numpy as np
import pytest
from harness import GRAVITY, read

import colphys


def bench(command, *arguments):
    result = command.ok("bench", *arguments, "--json", "--seconds=0.001", "--device=cpu", "--threads=1")
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_the_demo_runs_every_component_to_one_checksum(command, demo):
    text, _ = demo
    assert "synthetic" in text
    assert all(re.search(rf"^{name} +\d+ ", text, re.MULTILINE) for name in colphys.components())
    other = command.ok("demo", "--device=cpu", "--threads=1", "--stride=50").stdout
    assert re.search(r"checksum \w+", text)[0] in other


def test_the_globe_resembles_the_earth(demo):
    """Observed global means: 25 kg m-2 of vapour, 288 K, 29% land, and 240 W m-2 both absorbed and emitted.

    The fluxes are those of a first step, in which the clouds are far from their balance.
    """
    globe = read(demo[1])

    def mean(values):
        return np.average(values.mean(axis=-1), weights=np.cos(np.radians(globe["lat"])))

    assert mean((globe["q"] * np.diff(globe["pressure_hl"], axis=0)).sum(axis=0) / GRAVITY) == pytest.approx(25, abs=4)
    assert mean(globe["skin_temperature"]) == pytest.approx(288, abs=3)
    assert mean(globe["land_fraction"]) == pytest.approx(0.29, abs=0.05)
    assert mean(globe["flux_dn_sw"][0] - globe["flux_up_sw"][0]) == pytest.approx(240, rel=0.2)
    assert mean(globe["flux_up_lw"][0]) == pytest.approx(240, rel=0.2)
    assert 0.25 < ((globe["q_liquid"] + globe["q_ice"])[globe["pressure_hl"][1:] > 2e4] > 0).mean() < 0.4


@pytest.mark.parametrize(
    ("label", "name", "level", "factor"),
    [
        ("Infrared to space", "flux_up_lw", 0, 1),
        ("reaching the ground", "flux_dn_sw", -1, 1),
        ("Rain", "precip", ..., 86400),
    ],
)
def test_the_demos_summary_is_that_of_its_file(demo, label, name, level, factor):
    text, globe = demo[0], read(demo[1])
    zonal, latitude = factor * globe[name][level].mean(axis=-1), globe["lat"]
    zones = [(-90, 90), (-90, -60), (-60, -30), (-30, 30), (30, 60), (60, 90)]
    weights = [np.cos(np.radians(latitude)) * ((latitude > south) & (latitude < north)) for south, north in zones]
    printed = np.array(re.search(rf"{label}.* {name} (.*)", text)[1].split(), float)
    assert printed == pytest.approx([np.average(zonal, weights=zone) for zone in weights], abs=0.051)


@pytest.mark.parametrize("component", colphys.components())
def test_bench_reports_a_rate(command, component):
    (result,) = bench(command, component, "--columns=40", "--levels=9")
    assert (result["columns"], result["levels"]) == (40, 9)
    assert result["columns_per_second"] == pytest.approx(40 / result["seconds"])


def test_bench_counts_the_compulsory_bytes(command):
    """RADDEDMX takes 24 numbers for a layer, and gives 10."""
    (result,) = bench(command, "delta_eddington", "--columns=10")
    assert result["compulsory_bytes_per_column"] == 34 * 27 * int(result["precision"][-2:]) / 8


def test_bench_restores_the_state_between_repeats(command):
    results = bench(command, "cloud", "--columns=40", "--levels=20", "--sweep=stride=16,32,64")
    assert len(results) == 3
    assert len({result["checksum"] for result in results}) == 1


@pytest.mark.parametrize("component", ["radiation", "delta_eddington"])
def test_bench_repeats_a_files_columns(command, component):
    command.ok("demo", "--components", component, "-o", "globe.nc")
    (result,) = bench(command, component, "--input=globe.nc", "--columns=3000")
    assert (result["columns"], result["levels"]) == (3000, 72)


@pytest.mark.parametrize("flag", ["--columns=0", "--levels=x", "--memory=disk", "--sweep=stride", "--sweep=strid=1"])
def test_bench_refuses_bad_flags(command, flag):
    assert command.refused("bench", "delta_eddington", "--columns=10", flag, status=2)
