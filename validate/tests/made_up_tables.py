"""Small optics tables in the published layouts, for tests of reading and refusing, which need no true spectrum."""

import netCDF4
import numpy as np
from radiation_equations import PARTICLES, RAYLEIGH, grey_gas_table, grey_particle_table


def optics():
    """The options that choose tables for gases and cloud."""
    gases = grey_gas_table(
        RAYLEIGH,
        h2o=(2, lambda temperature, pressure, fraction: 2e-4 * (1 + fraction) * (pressure / 1e5) ** 0.5),
        co2=(1, lambda temperature, pressure, fraction: 1e-5 * temperature),
    )
    tables = {"lw_gas": gases, "sw_gas": gases} | {name: grey_particle_table(*PARTICLES[name]) for name in PARTICLES}
    return {
        f"radiation.{kind}_table": {name: np.array(values, float) for name, values in table.items()}
        for kind, table in tables.items()
    }


def aerosol_types():
    """As many types as the IFS has, no two alike."""
    rng = np.random.default_rng(2)
    table = {"wavenumber": np.array([10, 15000, 5e4]), "relative_humidity1": np.array([0, 0.5, 0.8])}
    for family, shape in (("hydrophobic", (14, 3)), ("hydrophilic", (7, 3, 3))):
        for name, ends in {"mass_ext": (500, 9000), "ssa": (0.3, 1), "asymmetry": (0.4, 0.8)}.items():
            table[f"{name}_{family}"] = rng.uniform(*ends, shape)
    return table


def write_table(path, table):
    """In netCDF's classic format, as ecRad's are. Returns the path, as an option's value."""
    with netCDF4.Dataset(path, "w", format="NETCDF3_CLASSIC") as file:
        for name, values in table.items():
            dimensions = [file.createDimension(f"{name}_{i}", size).name for i, size in enumerate(values.shape)]
            file.createVariable(name, "f8", dimensions)[...] = values
    return str(path)
