"""The cases, and the range in which each measure must lie. docs/science/validation.md gives their sources."""

import shlex
import subprocess
from pathlib import Path
from typing import NamedTuple

import numpy as np
import xarray as xr

from . import metrics as m

SETUPS = {
    "default": "",
    "long_step": "--dt {}",
    "coarse": "--levels 64",
    "both": "--levels 64 --dt {}",
    "global": "--levels 64 --dt 900",
    "l30": "--levels 30 --dt 1800",
}
# The set-ups in which a measure is held to its range. A core measure may never be a known miss.
CORE, FURTHER = ("default", "long_step", "coarse", "both"), ("default", "global")


class Case(NamedTuple):
    source: str  # a file in the data's cases/, or the built-in case
    flags: str = ""
    long_step: int = 300  # [s], beside the default one


class Measure(NamedTuple):
    case: str
    name: str
    quantity: m.Quantity
    hours: tuple[float, float] | None  # the window; None for the whole run, with its first record
    least: float = -np.inf
    most: float = np.inf
    reference: float | None = None

    @property
    def label(self) -> str:
        return self.name + (" {:g}-{:g} h".format(*self.hours) if self.hours else "")

    @property
    def is_judged(self) -> bool:
        return bool(np.isfinite(self.least))

    @property
    def limits(self) -> str:
        return (
            f"{self.least:g} " + (f"to {self.most:g}" if np.isfinite(self.most) else "or more")
            if self.is_judged
            else ""
        )

    @property
    def setups(self) -> tuple[str, ...]:
        return CORE if self in CORE_MEASURES else FURTHER

    def of(self, run: xr.Dataset) -> xr.DataArray:
        return self.quantity(m.between(run, *(m.HOUR * hour for hour in self.hours)) if self.hours else run)

    def admits(self, value: float) -> bool:
        return self.least <= value <= self.most or not self.is_judged


Results = dict[tuple[Measure, str], float]  # by measure and set-up

RCEMIP_GASES = (
    "--set co2_vmr=348e-6 --set ch4_vmr=1650e-9 --set n2o_vmr=306e-9 --set cfc11_vmr=0 --set cfc12_vmr=0 "
    "--set radiation.default_ozone=tropical"
)
CASES = {
    "gabls1": Case("GABLS1_REF_SCM_driver.nc"),
    "ayotte": Case("AYOTTE_24SC_SCM_driver.nc"),
    "bomex": Case("BOMEX_REF_SCM_driver.nc", "--days 0.25"),
    "fire": Case("FIRE_REF_SCM_driver.nc"),
    "eurocs": Case("EUROCS_REF_SCM_driver.nc"),
    "dynamo": Case("DYNAMO_NSA3A_MJO1_SCM_driver.nc", long_step=900),
    "rcemip": Case("RCEMIP_SST300_SCM_driver.nc", f"--days 100 {RCEMIP_GASES}", 900),
    "armcu": Case("ARMCU_REF_DEF_driver.nc"),
    "rico": Case("RICO_MESONH_DEF_driver.nc", "--days 1"),
    "gabls4": Case("GABLS4_STAGE3_DEF_driver.nc", "--days 1"),
    "dycoms": Case("DYCOMS_RF01_SCM_driver.nc"),
    "sandu": Case("SANDU_REF_DEF_driver.nc"),
    "mpace": Case("MPACE_REF_DEF_driver.nc"),
    "comble": Case("COMBLE_MIP_SCM_driver.nc", "--set cloud.droplet_number_sea=20e6"),
    "lba": Case("LBA_REF_DEF_driver.nc"),
    "amma": Case("AMMA_REF_DEF_driver.nc"),
    "slab": Case("rce", "--slab 0.5 --days 1200 --output-interval 864000 --sweep co2_vmr=348e-6,696e-6", 900),
}

PATH, TOP, RAIN, COVER = "liquid water path (g/m2)", "cloud top (m)", "rain (mm/day)", "cloud cover"
SENSIBLE = m.average("surface_sensible_heat_flux")
DAYS_70_TO_100, LAST_600_DAYS = (1680, 2400), (14400, 28800)
CORE_MEASURES = [
    Measure("gabls1", "depth (m)", m.depth, (8, 9), 140, 300, 155),
    Measure("gabls1", "friction velocity (m/s)", m.average("friction_velocity"), (8, 9), 0.24, 0.36, 0.289),
    Measure("ayotte", "final depth (m)", m.final_depth, None, 1040, 1500),
    Measure("ayotte", "final mixed-layer theta (K)", m.final_mixed_theta, None, 307, 309),
    Measure("ayotte", "heat gained over supplied, less 1 (%)", m.heat_budget, None, -1, 1, 0),
    Measure("bomex", COVER, m.cover, (3, 6), 0.05, 0.35, 0.13),
    Measure("bomex", "cloud base (m)", m.cloud_base, (3, 6), 400, 750, 509),
    Measure("bomex", TOP, m.cloud_top(), (3, 6), 1300, 2300, 1760),
    Measure("bomex", PATH, m.liquid_path, (3, 6), 2, 30, 6.2),
    Measure("bomex", "largest drift of theta_l (K)", m.drift("theta_l"), None, 0, 1, 0),
    Measure("bomex", "largest drift of total water (g/kg)", m.drift("q_total", 1000), None, 0, 1.5, 0),
    Measure("fire", "night cloud cover", m.night_cover, None, 0.9, 1, 1),
    Measure("fire", PATH, m.liquid_path, (2, 5), 60, 250),
    Measure("fire", PATH, m.liquid_path, (22, 29), 60, 250),
    Measure("fire", "path by day over that by night", m.day_over_night, None, 0, 0.99),
    Measure("eurocs", "rain on the driest day (mm)", m.driest_day, None, 0.1),
    *(Measure("eurocs", f"local hour at which rain starts, day {d}", m.rain_start(d), None) for d in (1, 2, 3, 4)),
    Measure("dynamo", RAIN, m.rain, (0, 504), 12, 18, 15),
    Measure("dynamo", "largest temperature bias, to 150 hPa (K)", m.largest_bias, None, -3, 3, 0),
    Measure("rcemip", "precipitable water (mm)", m.average("precipitable_water"), DAYS_70_TO_100, 26.8, 48.7),
    Measure("rcemip", "temperature at 500 hPa (K)", m.temperature_at_500, DAYS_70_TO_100, 256.6, 265.1),
    Measure("rcemip", RAIN, m.rain, DAYS_70_TO_100, 2, 4.5),
    Measure("rcemip", "rain over evaporation, less 1 (%)", m.rain_over_evaporation, DAYS_70_TO_100, -2, 2, 0),
    Measure("slab", "imbalance at the top (W/m2)", m.imbalance(0), LAST_600_DAYS, -0.1, 0.1, 0),
    Measure("slab", "the same with doubled CO2", m.imbalance(1), LAST_600_DAYS, -0.1, 0.1, 0),
    Measure("slab", "sea temperature (K)", m.sea_temperature, LAST_600_DAYS),
    Measure("slab", "warming for doubled CO2 (K)", m.warming, LAST_600_DAYS, 1, 4),
]
FURTHER_MEASURES = [
    Measure("armcu", "first cloud (h)", m.first_cloud, None, 3, 5, 4),
    Measure("armcu", COVER, m.cover, (6, 9), 0.15, 0.45, 0.329),
    Measure("armcu", PATH, m.liquid_path, (6, 11), 10, 45, 20.4),
    Measure("armcu", TOP, m.cloud_top(), (9, 11), 2400, 3300, 3134),
    Measure("armcu", "last cloud (h)", m.last_cloud, None, 11.5, 14, 12.8),
    Measure("rico", COVER, m.cover, (20, 24), 0.1, 0.3, 0.19),
    Measure("rico", PATH, m.liquid_path, (20, 24), 8, 35, 19),
    Measure("rico", RAIN, m.rain, (20, 24), 0.02, 1, 0.25),
    Measure("rico", TOP, m.cloud_top(), (20, 24), 2000, 3200, 2600),
    Measure("rico", "latent heat flux (W/m2)", m.average("surface_latent_heat_flux"), (20, 24), 130, 190, 160),
    Measure("gabls4", "sensible heat flux (W/m2)", SENSIBLE, (4, 6), 12, 30, 20),
    Measure("gabls4", "sensible heat flux (W/m2)", SENSIBLE, (17, 19), -15, -3, -8),
    Measure("gabls4", "height of the jet (m)", m.jet_height, (17, 19), 12, 60, 25),
    Measure("gabls4", "speed of the jet (m/s)", m.jet_speed, (17, 19), 4.5, 6.5, 5.5),
    Measure("dycoms", PATH, m.liquid_path, (3, 4), 30, 90, 60),
    Measure("dycoms", COVER, m.cover, (3, 4), 0.85, 1, 0.99),
    Measure("dycoms", "inversion (m)", m.inversion, (3, 4), 810, 910, 855),
    Measure("sandu", COVER, m.cover, (12, 20), 0.9, 1, 1),
    Measure("sandu", COVER, m.cover, (51, 56), 0.15, 0.9, 0.6),
    Measure("sandu", PATH, m.liquid_path, (48, 72), 15, 80, 40),
    Measure("sandu", "inversion (m)", m.inversion, (68, 72), 1700, 2600, 2100),
    Measure("sandu", "decoupling (g/kg)", m.decoupling, (60, 72), 1.3, 4, 2.5),
    Measure("mpace", PATH, m.liquid_path, (4, 12), 100, 240, 160),
    Measure("mpace", "ice water path (g/m2)", m.ice_path, (4, 12), 4, 45, 15),
    Measure("mpace", TOP, m.cloud_top(0.1, 3000), (4, 12), 1200, 1900, 1500),
    Measure("comble", PATH, m.liquid_path, (6, 12), 25, 160, 54),
    Measure("comble", PATH, m.liquid_path, (13, 19), 15, 120, 41.6),
    Measure("comble", TOP, m.cloud_top(0.1, 5000), (8, 12), 2400, 4200, 3500),
    Measure("comble", TOP, m.cloud_top(0.1, 5000), (16, 20), 3000, 5000, 3950),
    Measure("lba", RAIN, m.rain, (0, 2), 0, 1, 0),
    Measure("lba", "first cloud top over 7 km (h)", m.first_top_over(7000), None, 2.5, 5.5, 3.61),
    Measure("lba", "time of the greatest rain (h)", m.hour_of_most_rain, None, 4, 7, 6),
    Measure("lba", RAIN, m.rain, (5, 6), 3, 30, 10),
    Measure("amma", "first cloud top over 6 km (UTC hour)", m.first_top_over(6000, 6), None, 13.5, 19, 16.5),
    Measure("amma", RAIN, m.rain, (0, 6), 0, 0.3, 0),
    Measure("amma", "depth (m)", m.depth, (9, 10), 1800, 3000, 2400),
    Measure("dynamo", "humidity, 300-700 hPa (%)", m.mid_level_humidity, (0, 504), 60, 88, 75.3),
    Measure("dynamo", "planetary albedo", m.albedo, (0, 504), 0.2, 0.45, 0.32),
]
LATE_RAIN = Measure("eurocs", "days on which rain starts after 10:00", m.late_starts, None, 3)
MEASURES = [*CORE_MEASURES, *FURTHER_MEASURES, LATE_RAIN]


class Runner(NamedTuple):
    program: Path
    data: Path
    folder: Path

    def run(self, name: str, setup: str, flags: str = "") -> Path:
        case, output = CASES[name], self.folder / f"{name}_{setup}.nc"
        source = self.data / "cases" / case.source if case.source.endswith(".nc") else case.source
        words = shlex.split(f"--threads 1 {case.flags} {SETUPS[setup].format(case.long_step)} {flags}")
        self.folder.mkdir(parents=True, exist_ok=True)
        result = subprocess.run(
            [self.program, "scm", source, "-o", output, *words], check=False, stderr=subprocess.PIPE, text=True
        )
        if result.returncode:
            raise SystemExit(f"{name}, {setup}: {result.stderr}")
        return output

    def open(self, output: Path) -> xr.Dataset:
        return m.open_run(output).assign_attrs(references=self.data / "cases/reference")
