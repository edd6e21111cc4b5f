"""Run speed experiments, print a table for each, and save them as JSON. Only the varied columns need netCDF4."""

import argparse
import json
import os
import platform
import subprocess
import sys
import time
from pathlib import Path

from experiments import EXPERIMENTS, Bench, Row, Skipped, run


def describe_machine(device: str) -> Row:
    names = [line for line in Path("/proc/cpuinfo").read_text().splitlines() if line.startswith("model name")]
    machine: Row = {
        "cpu": names[0].partition(": ")[2] if names else platform.machine(),
        "cores": len(os.sched_getaffinity(0)),
    }
    if device == "gpu":
        machine["gpu"] = run(["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]).splitlines()[0]
    return machine


def cell(value: object) -> str:
    if isinstance(value, float):
        value = float(f"{value:.3g}")
        return f"{value / 1e6:g} M" if value >= 1e6 else f"{value:,g}" if value >= 0.01 else f"{value:.0g}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def markdown(rows: list[Row]) -> str:
    names = list(dict.fromkeys(name for row in rows for name in row if row[name] != ""))
    lines = [names, *([cell(row.get(name, "")) for name in names] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines)


def parse_arguments() -> argparse.Namespace:
    listing = "\n".join(f"  {name:10} {experiment.__doc__}" for name, experiment in EXPERIMENTS.items())
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=f"experiments:\n{listing}", formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("experiments", nargs="*", help="default: all")
    parser.add_argument("--program", type=Path, required=True, help="the colphys command")
    parser.add_argument("--baseline", type=Path, help="another build of it, to compare with")
    parser.add_argument("--device", choices=["cpu", "gpu"], default="cpu")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="the folder of outside data")
    parser.add_argument("--snapshot", type=Path, help="a model's state, to time in its own order")
    parser.add_argument("--max-columns", type=int, default=1024**2, help="leave out larger problems")
    parser.add_argument("--output", type=Path, required=True, help="a JSON file; other experiments in it are kept")
    arguments = parser.parse_args()
    if unknown := set(arguments.experiments) - set(EXPERIMENTS):
        parser.error(f"no experiment is named {', '.join(sorted(unknown))}; choose from {', '.join(EXPERIMENTS)}")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    bench = Bench(
        arguments.program,
        arguments.baseline,
        arguments.device,
        arguments.data,
        arguments.snapshot,
        arguments.max_columns,
    )
    machine = describe_machine(arguments.device)
    output: Path = arguments.output
    output.parent.mkdir(parents=True, exist_ok=True)
    saved = json.loads(output.read_text()) if output.exists() else {}
    print(markdown([machine]))
    failed = False
    for name in arguments.experiments or EXPERIMENTS:
        print(f"\n{name}: {EXPERIMENTS[name].__doc__}", flush=True)
        start = time.monotonic()
        rows: list[Row] = []
        try:
            for row in EXPERIMENTS[name](bench):
                rows.append(row)  # one at a time, so that a failure keeps those before it
        except Skipped as reason:
            print(f"skipped: {reason}")
        except (OSError, ValueError, subprocess.CalledProcessError) as error:
            print(f"failed: {error}\n{getattr(error, 'stderr', '')}", file=sys.stderr)
            failed = True
        if rows:
            print(f"{markdown(rows)}\n({time.monotonic() - start:.0f} s)", flush=True)
            saved[name] = {"machine": machine, "device": arguments.device, "rows": rows}
            output.write_text(json.dumps(saved, indent=1) + "\n")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
