"""The speed experiments. Each yields the rows of one table; rates are columns each second."""

import json
import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

Row = dict[str, Any]
RATE = "columns_per_second"
BEST = f"best_{RATE}"
SCHEMES = ("gwd", "turbulence", "convection", "cloud")
TABLES = {
    "lw_gas_table": "ecckd-1.0_lw_climate_fsck-32b_ckd-definition.nc",
    "sw_gas_table": "ecckd-1.4_sw_climate_rgb-32b_ckd-definition.nc",
    "liquid_table": "mie_droplet_scattering.nc",
    "ice_table": "baum-general-habit-mixture_ice_scattering.nc",
}
INPUTS = {
    "meridian": "radiation/ecrad_meridian.nc",
    "E3SM": "global/e3sm_january.nc",
    "IFS": "schemes/gwd_geos_L137.nc",
    "E3SM, 100": "schemes/ras_geos_L60.nc",
    "CLOUDSC": "schemes/cloudsc_ifs.nc",
    "storms": "schemes/microphysics_step_L50.nc",
    "ocean": "schemes/ocean_kpp_L60.nc",
    "layers": "radiation/raddedmx_samples.nc",
}


class Skipped(Exception):
    """The experiment does not apply here."""


def run(command: list[str], **environment: str) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True, env=os.environ | environment).stdout


@cache
def folder_of_varied_columns(meridian: Path) -> tempfile.TemporaryDirectory[str]:
    folder = tempfile.TemporaryDirectory()
    run([sys.executable, str(Path(__file__).with_name("varied_columns.py")), str(meridian), f"{folder.name}/varied.nc"])
    return folder


class Case(NamedTuple):
    """The input is one of INPUTS, or: globe (synthetic), varied (see varied_columns.py), snapshot (a model's state)."""

    component: str
    input: str
    gpu_columns: int = 131072
    cpu_columns: int = 4096
    tables: bool = False

    @property
    def label(self) -> str:
        return f"`{self.component}`" + (", ecCKD tables" if self.tables else "")


@dataclass(frozen=True)
class Bench:
    program: Path
    baseline: Path | None
    device: str
    data: Path
    snapshot: Path | None
    max_columns: int

    @property
    def on_gpu(self) -> bool:
        return self.device == "gpu"

    @property
    def programs(self) -> list[Path | None]:
        """None stands for our own."""
        return [None, self.baseline] if self.baseline else [None]

    def sweep(self, component: str, *extra: str, program: Path | None = None, **flags: object) -> list[Row]:
        defaults = {"device": self.device, "memory": "none", "seconds": 0.15 if self.on_gpu else 0.2}
        words = [f"--{name}={value}" for name, value in (defaults | flags).items()]
        binding = {"OMP_PROC_BIND": "true"} if "sweep" in flags else {}  # so that all cases meet the same cores
        output = run([str(program or self.program), "bench", component, "--json", *words, *extra], **binding)
        return [json.loads(line) for line in output.splitlines()]

    def compare(self, component: str, option: str, values: list[int], turns: int, **flags: Any) -> list[Row]:
        """The values take turns, since a shared machine has slow spells. Returns the best turn of each."""
        rows = self.sweep(component, sweep=f"{option}={','.join(map(str, values * turns))}", **flags)
        return [max(rows[i :: len(values)], key=lambda row: row[BEST]) for i in range(len(values))]

    def path(self, name: str) -> Path | None:
        if name == "varied":
            return Path(folder_of_varied_columns(self.data / INPUTS["meridian"]).name, "varied.nc")
        return self.snapshot if name == "snapshot" else self.data / INPUTS[name] if name in INPUTS else None

    def has(self, case: Case) -> bool:
        path = self.path("meridian" if case.input == "varied" else case.input)
        return case.input == "globe" or bool(path and path.exists())

    def columns(self, case: Case) -> int:
        return min(self.max_columns, case.gpu_columns if self.on_gpu else case.cpu_columns)

    def time(self, case: Case, program: Path | None = None) -> Row:
        """On one CPU core, or with the arrays on the GPU. Empty if the baseline lacks the component or a flag."""
        words = [] if case.input == "globe" else [f"--input={self.path(case.input)}"]
        words += ["--in-order"] if case.input == "snapshot" else []
        words += [] if self.on_gpu else ["--threads=1"]
        if case.tables:
            words += [f"--set=radiation.{option}={self.data / 'optics' / name}" for option, name in TABLES.items()]
        try:
            return self.sweep(case.component, *words, program=program, columns=self.columns(case))[0]
        except subprocess.CalledProcessError as error:
            if program is None:
                raise
            warnings.warn(f"the baseline cannot time {case.label}: {error.stderr.strip()}", stacklevel=1)
            return {}

    def in_turns(self, sides: Sequence[Callable[[], Row]]) -> list[Row]:
        """The best turn of each side. A shared CPU has slow spells of many seconds, which a GPU has not."""
        turns = [[side() for side in sides] for _ in range(1 if self.on_gpu else 3)]
        return [max(rows, key=lambda row: row.get(BEST, 0)) for rows in zip(*turns, strict=True)]

    def require(self, device: str) -> None:
        if self.device != device:
            raise Skipped(f"it is for the {device.upper()}")


# The variable that names each peer's program, its device, and what it is timed on.
PEERS = (
    ("PEER_ECRAD", "cpu", [Case("radiation", "varied"), Case("radiation", "varied", tables=True)]),
    ("PEER_RADDEDMX", "cpu", [Case("delta_eddington", "layers", cpu_columns=32000)]),
    ("PEER_CVMIX", "cpu", [Case("ocean_mixing", "ocean")]),
    ("PEER_GEOS_RAS", "cpu", [Case("convection", "E3SM, 100")]),
    ("PEER_GEOS_GWD", "cpu", [Case("gwd", "IFS")]),
    ("PEER_CLOUDSC", "cpu", [Case("cloud", "CLOUDSC")]),
    ("PEER_TEMPO", "cpu", [Case("microphysics", "storms")]),
    ("PEER_CLOUDSC_CUDA", "gpu", [Case("cloud", "CLOUDSC")]),
    ("PEER_RRTMGP_CUDA", "gpu", [Case("radiation", "varied")]),
    ("PEER_GPUWM", "gpu", [Case("microphysics", "storms", 262144)]),
)
RATES = (
    Case("radiation", "varied"),
    Case("radiation", "varied", tables=True),
    Case("radiation", "meridian"),
    Case("radiation", "snapshot", cpu_columns=8192),
    Case("physics", "snapshot", cpu_columns=8192),
    Case("physics", "E3SM"),
    Case("physics,surface", "E3SM"),
    Case("physics", "E3SM", 8192, cpu_columns=0),
    *(Case(component, "globe") for component in SCHEMES),
    Case("delta_eddington", "globe", 262144),
    Case("microphysics", "storms", 262144),
    Case("ocean_mixing", "ocean", 262144),
)


def time_peer(bench: Bench, variable: str, case: Case) -> Row:
    """A peer is called as PROGRAM INPUT.nc COLUMNS, and prints JSON with the rate of its best pass."""
    answer = run([os.environ[variable], str(bench.path(case.input)), str(bench.columns(case))], OMP_NUM_THREADS="1")
    return {BEST: json.loads(answer)[RATE]}


def describe(case: Case, result: Row) -> Row:
    return {"Component": case.label, "Input": case.input, "Levels": result["levels"]}


def peers(bench: Bench) -> Iterator[Row]:
    """Ours beside each peer, in turns on the same input: one CPU core, or arrays on the GPU."""
    known = [(variable, cases) for variable, device, cases in PEERS if device == bench.device]
    if not any(os.environ.get(variable) for variable, _ in known):
        raise Skipped("no peer is named; set any of " + ", ".join(dict(known)))
    for variable, cases in known:
        if not os.environ.get(variable):
            continue
        sides = [partial(bench.time, case, program) for case in cases for program in bench.programs]
        theirs, *results = bench.in_turns([partial(time_peer, bench, variable, cases[0]), *sides])
        for index, case in enumerate(cases):
            ours, *old = results[index * len(bench.programs) :][: len(bench.programs)]
            yield describe(case, ours) | {
                "Peer": variable.removeprefix("PEER_").lower(),
                "Peer's rate": float(theirs[BEST]),
                "colphys": float(ours[BEST]),
                "Ratio": ours[BEST] / theirs[BEST],
                "Baseline's ratio": old[0][BEST] / theirs[BEST] if any(old) else "",
            }


def rates(bench: Bench) -> Iterator[Row]:
    """Each component, beside the baseline if there is one: one CPU core, or arrays on the GPU."""
    for case in (case for case in RATES if bench.has(case) and bench.columns(case)):
        ours, *old = bench.in_turns([partial(bench.time, case, program) for program in bench.programs])
        row = describe(case, ours) | {"Columns": ours["columns"], "Rate": float(ours[BEST])}
        row["Over the baseline"] = ours[BEST] / old[0][BEST] if any(old) else ""
        if bench.on_gpu:
            seconds = ours["columns"] / ours[BEST]
            row["Step, ms"] = 1e3 * seconds
            row["Floor, %"] = 100 * ours["share_of_floor"] * ours["seconds"] / seconds
            row["Scratch, GB"] = ours["scratch_bytes"] / 1e9
            row["Baseline's, GB"] = old[0]["scratch_bytes"] / 1e9 if any(old) else ""
        yield row


def threads(bench: Bench) -> Iterator[Row]:
    """Scaling with CPU threads, for a fixed problem."""
    bench.require("cpu")
    cores = len(os.sched_getaffinity(0))
    counts = sorted({cores} | {2**n for n in range(cores.bit_length())})
    for component in ("radiation", "physics"):
        results = bench.compare(component, "threads", counts, 2, columns=1024 * cores, levels=60, seconds=0.05)
        yield {"Component": f"`{component}`"} | {
            str(count): result[BEST] / results[0][BEST] for count, result in zip(counts, results, strict=True)
        }


def stride(bench: Bench) -> Iterator[Row]:
    """Kommera and Appelhans: the default stride over fixed ones, from column-based to plane-based, on 50 levels."""
    size: dict[str, Any] = {} if bench.on_gpu else {"threads": 1}
    for component in ("cloud", "radiation"):
        for columns in (n for n in ((32**2, 512**2) if bench.on_gpu else (32**2, 128**2)) if n <= bench.max_columns):
            least = max(32, columns // 256) if bench.on_gpu else 16
            strides = [0, *(4**n for n in range(2, 11) if least <= 4**n <= columns)]
            turns = 1 if bench.on_gpu else 3
            default, *fixed = bench.compare(
                component, "stride", strides, turns, columns=columns, levels=50, seconds=0.02, **size
            )
            if any(row["checksum"] != default["checksum"] for row in fixed):
                raise ValueError(f"the stride changes the bits of {component}")
            yield {
                "Component": f"`{component}`",
                "Columns": columns,
                "Default stride": default["stride"],
                "Over the best": default[BEST] / max(row[BEST] for row in fixed),
                "Over the narrowest": default[BEST] / fixed[0][BEST],
                "Over one tile": default[BEST] / fixed[-1][BEST],
            }


def transfers(bench: Bench) -> Iterator[Row]:
    """Thompson, and Kelly and Garcia: the GPU with arrays in the host's memory, over one CPU core."""
    bench.require("gpu")
    problems = [(component, 131072, 72) for component in ("gwd", "turbulence", "moist", "radiation", "physics")]
    for component, columns, levels in (*problems, ("delta_eddington", 32000, 27)):
        core = {"device": "cpu", "threads": 1, "columns": 512, "levels": levels, "seconds": 0.02}
        vector, scalar = bench.compare(component, "lanes", [0, 1], 1, **core)
        (gpu,) = bench.sweep(component, columns=min(columns, bench.max_columns), levels=levels, memory="all")
        pinned = float(gpu[f"pinned_{RATE}"])
        yield {
            "Component": f"`{component}`",
            "On the GPU": float(gpu[RATE]),
            "Pageable": float(gpu[f"pageable_{RATE}"]),
            "Pinned": pinned,
            "Floor, %": 100 * gpu["pinned_share_of_floor"],
            "Over one lane": pinned / scalar[RATE],
            "Over one core": pinned / vector[RATE],
        }


def derivatives(bench: Bench) -> Iterator[Row]:
    """The tangent and the adjoint for all inputs and results, in ordinary runs, on 137 levels: one core, or a GPU."""
    kinds = ["none", "tangent"] if bench.on_gpu else ["none", "tangent", "adjoint"]
    size: dict[str, Any] = {"columns": 65536} if bench.on_gpu else {"columns": 256, "threads": 1}
    for component in ("radiation", "physics", *SCHEMES, "microphysics", "ocean_mixing"):
        try:
            rows = bench.sweep(component, sweep=f"derivative={','.join(3 * kinds)}", seconds=0.05, **size)
        except subprocess.CalledProcessError as error:
            raise Skipped("the build has none") if "no derivatives" in error.stderr else error from None
        rate = RATE if bench.on_gpu else "columns_per_cpu_second"
        best = {kind: max(row[rate] for row in rows if row["swept_value"] == kind) for kind in kinds}
        yield {"Component": f"`{component}`"} | {kind: best["none"] / best[kind] for kind in kinds[1:]}


EXPERIMENTS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    experiment.__name__: experiment for experiment in (peers, rates, threads, stride, transfers, derivatives)
}
