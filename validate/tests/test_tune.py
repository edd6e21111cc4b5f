"""The tuner and the table of cases."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np

from colphys import Handle

VALIDATE = Path(__file__).resolve().parents[1]
sys.path.append(str(VALIDATE))
from cases import __main__ as cases  # noqa: E402
from cases.table import CASES, CORE_MEASURES, FURTHER_MEASURES  # noqa: E402
from tune.fit import Aim, Evidence, best_of_fit, ensemble  # noqa: E402
from tune.ranges import RANGES  # noqa: E402


def test_each_default_lies_in_its_physical_range():
    options = Handle("physics", 1, 2).options
    for name, (low, high) in RANGES.items():
        assert options[name].minimum <= low <= float(options[name].initial) <= high <= options[name].maximum, name


def test_the_fit_finds_the_options_that_meet_all_aims():
    measures = {
        Aim("sum", 1.15, 1.25, 5): lambda x: x[:, 0] + x[:, 1],
        Aim("curve with a cliff", 0.25, 0.35, 5): lambda x: x[:, 0] ** 2 - x[:, 1] - 9 * (x[:, 0] < x[:, 1] - 0.1),
        Aim("beyond the range", 2, np.inf): lambda x: 10 * x[:, 2] - 9,
    }
    random, evidence = np.random.default_rng(1), {aim: Evidence() for aim in measures}
    centre = start = np.array([0.6, 0.4, 0.9, 0.5])
    for radius in (0.2, 0.15, 0.1, 0.07):
        points = ensemble(centre, radius, 24, random)
        assert points.min() >= 0 and points.max() <= 1
        for aim, measure in measures.items():
            evidence[aim].points += list(points)
            evidence[aim].values += list(measure(points))
        centre = best_of_fit(evidence, start, centre, radius, random)
    assert [bool(aim.admits(measure(centre[None]))) for aim, measure in measures.items()] == [True, True, False]
    assert 0.99 < centre[2] <= 1 and abs(centre[3] - 0.5) < 0.1


def test_tuning_follows_a_case_and_an_ensemble_of_the_globe(build, data, tmp_path):
    """This made-up globe wants more cumulus cloud than the default gives."""
    name, ratios = "turbulence.cumulus_cloud_ratio", [2, 3, 4, 5]
    report = {
        "settings": {"options": {}, "members": [{name: ratio} for ratio in ratios]},
        "aims": {"cover": {"low": 0.68, "high": 0.75}, "unscored": {"low": 0, "high": None}},
        "scores": [{"cover": 0.7 + 0.3 * np.log(ratio / 4.6), "unscored": None} for ratio in ratios],
    }
    (tmp_path / "scores.json").write_text(json.dumps(report))
    assert (data / "cases" / CASES["bomex"].source).is_file()
    flags = f"bomex --setup global --options {name} --members 4 --rounds 3 --radius 0.4".split()
    paths = ["--globe", tmp_path, "--folder", tmp_path, "--program", build / "bin/colphys", "--data", data]
    search = {"PYTHONPATH": os.pathsep.join(sys.path)}
    printed = subprocess.check_output(
        [sys.executable, "-m", "tune", *flags, *paths], env=os.environ | search, text=True
    )
    value = printed.split("=")[-1].strip()
    assert 4.3 < float(value) <= 5
    assert f"| {value} |" in (tmp_path / "record.md").read_text()


def test_only_a_listed_further_measure_may_miss(tmp_path, monkeypatch):
    core, further = CORE_MEASURES[0], FURTHER_MEASURES[0]
    monkeypatch.setattr(cases, "KNOWN_MISSES", tmp_path / "misses")
    cases.KNOWN_MISSES.write_text("".join(cases.miss_line(measure, "default") + "\n" for measure in (core, further)))
    assert cases.verdict({(further, "default"): 99, (core, "default"): core.least}) == 0
    assert cases.verdict({(further, "global"): 99}) == 1
    assert cases.verdict({(core, "default"): np.nan}) == 1


def test_the_file_of_rcemip_runs_with_the_protocols_gases(scm, data):
    """The built-in case has them. Its air differs from the file's by up to 0.1 K, which is 0.4 W m-2."""
    case = data / "cases" / CASES["rcemip"].source
    built_in, plain = scm("rce", "--steps=1"), scm(case, "--steps=1")
    out = scm(case, "--steps=1", *CASES["rcemip"].flags.split()[2:])
    for name in ("flux_up_lw", "flux_dn_sw"):
        assert abs(out[name] - built_in[name]).max() < 0.5 < abs(plain[name] - built_in[name]).max(), name
