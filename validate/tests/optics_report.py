"""Prints the figures of docs/science/optics.md, and draws its error profiles: optics_report.py DATA PICTURE."""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from optics_errors import against_ecckd, against_line_by_line, against_rrtmgp, cloudy_columns, ecckd_options, forcings

TITLES = {"lw": "Infrared", "sw": "Solar"}


def draw(line_by_line, picture):
    figure = Figure(figsize=(9, 3.2), layout="constrained")
    panels = iter(figure.subplots(1, 4, sharey=True))
    for spectrum, title in TITLES.items():
        flux_axes, heating_axes = next(panels), next(panels)
        for colour, (name, by_spectrum) in zip(("C0", "C1"), line_by_line.items(), strict=True):
            errors = by_spectrum[spectrum]
            up, down, heating = (np.sqrt(np.mean(x**2, 0)) for x in (errors.up, errors.down, errors.heating))
            flux_axes.plot(up, errors.pressure_hl.mean(0) / 100, colour, label=f"{name}, up")
            flux_axes.plot(down, errors.pressure_hl.mean(0) / 100, colour + "--", label=f"{name}, down")
            heating_axes.plot(heating, errors.pressure.mean(0) / 100, colour)
        flux_axes.set(title=f"{title} flux", xlabel="RMS error (W/m²)", xlim=(0, None))
        heating_axes.set(title=f"{title} heating", xlabel="RMS error (K/day)", xscale="log", xlim=(0.01, 2))
    figure.axes[0].set(yscale="log", ylim=(1100, 0.02), ylabel="Pressure (hPa)")
    figure.axes[0].legend(fontsize=7, loc="upper right")
    figure.savefig(picture, dpi=100)


def main(data, picture):
    tables, models = ecckd_options(data), cloudy_columns(data)
    line_by_line = {"built-in": against_line_by_line(data), "ecCKD": against_line_by_line(data, tables)}
    rows = {f"CKDMIP, {name}": errors for name, errors in line_by_line.items()}
    rows |= {f"{name}, against ecCKD": against_ecckd(inputs, tables) for name, inputs in models.items()}
    rows["RFMIP, against RRTMGP"] = against_rrtmgp(data)
    print("RMS errors: top and surface [W m-2], heating below and above 4 hPa [K/day]")
    for name, by_spectrum in rows.items():
        for spectrum, errors in by_spectrum.items():
            print(f"{name:24}{TITLES[spectrum]:9}", *(f"{score:.3f}" for score in errors.scores()))
    print("Forcing at the top of E3SM's columns [W m-2]: built-in, ecCKD")
    ours, theirs = forcings(models["E3SM"]), forcings(models["E3SM"], tables)
    for gas, factor in ours:
        print(f"{factor:3} x {gas} {ours[gas, factor][-1]:6.2f} {theirs[gas, factor][-1]:6.2f}")
    draw(line_by_line, picture)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
