"""Draw the experiments that measure.py saved in a folder, as bar charts in PNG files beside them."""

import argparse
import json
from pathlib import Path

from experiments import Row
from matplotlib.figure import Figure

LABELS = ("Component", "Input", "Columns", "Peer")
# For each experiment: how the headings of the drawn columns begin, and what they measure.
CHARTS = {
    "peers": ("Ratio", "speed over the peer's"),
    "rates": ("Rate", "columns/s"),
    "stride": ("Over", "speed of the default stride over a fixed one"),
    "transfers": ("Over", "speed of the GPU with transfers over one CPU core's"),
}


def draw(rows: list[Row], prefix: str, quantity: str) -> Figure:
    figure = Figure(figsize=(9, 5), layout="constrained")
    axes = figure.subplots()
    names = [name for name in rows[0] if name.startswith(prefix)]
    height = 0.8 / len(names)
    for index, name in enumerate(names):
        places = [place - 0.4 + (index + 0.5) * height for place in range(len(rows))]
        bars = axes.barh(places, [row[name] for row in rows], height, label=name, log=True)
        axes.bar_label(bars, fmt="%.3g", padding=2, fontsize=8)
    labels = [", ".join(str(row[name]) for name in LABELS if name in row).replace("`", "") for row in rows]
    axes.set(yticks=range(len(rows)), yticklabels=labels, xlabel=quantity)
    axes.margins(x=0.12)
    axes.invert_yaxis()
    if len(names) > 1:
        axes.legend()
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    paths = sorted(parser.parse_args().folder.glob("*.json"))
    if not paths:
        parser.error("the folder holds no JSON file; run `make bench-measure` first")
    for path in paths:
        for name, experiment in json.loads(path.read_text()).items():
            if name in CHARTS:
                figure = draw(experiment["rows"], *CHARTS[name])
                figure.suptitle(experiment["machine"][experiment["device"]])
                picture = path.with_name(f"{name}_{path.stem}.png")
                figure.savefig(picture, dpi=110)
                print(picture)


if __name__ == "__main__":
    main()
