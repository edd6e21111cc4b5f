"""Radiation's equations in NumPy, solved in other ways than the kernels solve them, and small made-up tables."""

import numpy as np
from harness import GRAVITY, REAL, layer_mass

STEFAN_BOLTZMANN = 5.670374419e-8
AIR_MOLAR_MASS = 28.970
DIFFUSIVITY = 1.66
FLUXES = ("flux_up_sw", "flux_dn_sw", "flux_dn_direct_sw", "flux_up_lw", "flux_dn_lw")
ABSORPTION, RAYLEIGH = 2e-6, 5e-7  # m2 mol-1
# Radii [m], the extinction at each [m2 kg-1], single-scattering albedo and asymmetry.
PARTICLES = {"liquid": ([2e-6, 30e-6], [200, 50], 0.95, 0.85), "ice": ([10e-6, 60e-6], [120, 25], 0.8, 0.7)}


def sounding(columns=1, levels=20, lid=0.0, cloudy=True, **changes):
    """A moist column with a liquid and an ice cloud, repeated."""
    pressure_hl = np.linspace(lid, 1e5, levels + 1)
    sigma = (pressure_hl[1:] + pressure_hl[:-1]) / 2e5
    low, high = cloudy * (abs(sigma - 0.85) < 0.05), cloudy * (abs(sigma - 0.3) < 0.05)
    profiles = {
        "pressure_hl": pressure_hl,
        "temperature": np.maximum(295 * sigma**0.19, 210),
        "q": 0.012 * sigma**3 + 3e-6,
        "q_liquid": 5e-5 * low,
        "q_ice": 2e-5 * high,
        "cloud_fraction": 0.4 * low + 0.6 * high,
    }
    fields = {name: np.tile(values, (columns, 1)) for name, values in profiles.items()}
    return fields | {"cos_solar_zenith_angle": 0.6, "skin_temperature": 297} | changes


def moles(pressure_hl):
    """Of air in each layer [mol m-2]."""
    return np.diff(np.asarray(pressure_hl, REAL).astype(float)) / GRAVITY * 1000 / AIR_MOLAR_MASS


TABLE_PRESSURES = np.geomspace(1, 2e5, 6)
TABLE_TEMPERATURES = np.add.outer([0, 100, 200], np.linspace(130, 180, 6))
TABLE_HUMIDITIES = np.geomspace(1e-7, 0.1, 4)


def grey_gas_table(rayleigh=1e-20, **gases):
    """An ecCKD table of one g-point. Each gas has a code, and an absorption [m2 mol-1] at T, p and x."""
    planck_nodes = np.arange(120.0, 351)
    table = {
        "pressure": TABLE_PRESSURES,
        "temperature": TABLE_TEMPERATURES,
        "wavenumber1": [1000.0],
        "wavenumber2": [2000.0],
        "gpoint_fraction": [[1.0]],
        "n_gases": len(gases),
        "temperature_planck": planck_nodes,
        "planck_function": STEFAN_BOLTZMANN * planck_nodes[:, None] ** 4,
        "solar_irradiance": [1361.0],
        "rayleigh_molar_scattering_coeff": [rayleigh],
    }
    for gas, (code, absorption) in gases.items():
        values = absorption(TABLE_TEMPERATURES, TABLE_PRESSURES, TABLE_HUMIDITIES[:, None, None]) + np.zeros((4, 3, 6))
        table[f"{gas}_conc_dependence_code"] = code
        table[f"{gas}_molar_absorption_coeff"] = (values if code == 2 else values[0])[..., None]
        table[f"{gas}_mole_fraction"] = TABLE_HUMIDITIES
        table[f"{gas}_reference_mole_fraction"] = 1e-6
    return table


def grey_particle_table(radii, extinction, albedo, asymmetry):
    """The same at all wavenumbers. The extinction [m2 kg-1] is given at each of two radii."""
    grey = np.ones((2, 2))
    return {
        "effective_radius": np.array(radii),
        "wavenumber": np.array([10.0, 5e4]),
        "mass_extinction_coefficient": np.array(extinction)[:, None] * grey,
        "single_scattering_albedo": albedo * grey,
        "asymmetry_factor": asymmetry * grey,
    }


def medium(depth, omega, g):
    """tau, tau omega and tau omega g, which add when media mix."""
    return np.array(np.broadcast_arrays(depth, depth * omega, depth * omega * g))


def delta_scaled(parts):
    return parts - parts[2] ** 2 / np.maximum(parts[1], 1e-300)


def across(system):
    """The matrix exponential: it carries the state of linear equations from a layer's top to its base."""
    small = system / 2**12
    return np.linalg.matrix_power(
        sum(np.linalg.matrix_power(small, n) / factorial for n, factorial in enumerate([1, 1, 2, 6, 24])), 2**12
    )


def leaving(matrix, entering):
    """Up at the top and down at the base, with nothing from below. The state is (up, down, sources)."""
    up = -matrix[0, 1:] @ entering / matrix[0, 0]
    return up, matrix[1] @ [up, *entering]


def solar_layer(parts, mu, closure="pifm"):
    """R, T, R0, T0 and E0, by integrating the two-stream equations with Meador and Weaver's (1980) coefficients."""
    depth, omega, g = parts[0], parts[1] / parts[0], parts[2] / parts[1]
    gamma1, gamma2 = {
        "pifm": (2 - omega * (5 + 3 * g) / 4, 3 * omega * (1 - g) / 4),
        "eddington": ((7 - omega * (4 + 3 * g)) / 4, (omega * (4 - 3 * g) - 1) / 4),
    }[closure]
    gamma3 = (2 - 3 * g * mu) / 4
    system = [[gamma1, -gamma2, -omega * gamma3 / mu], [gamma2, -gamma1, omega * (1 - gamma3) / mu], [0, 0, -1 / mu]]
    matrix = across(depth * np.array(system))
    return *leaving(matrix, [1, 0]), *leaving(matrix, [0, 1]), matrix[2, 2]


def infrared_layer(parts, top, base):
    """R, T, and the emission up and down, for a Planck flux that is linear in optical depth (Fu et al. 1997)."""
    depth, scattering, forward = parts
    gamma1, gamma2 = DIFFUSIVITY * (depth - (scattering + forward) / 2), DIFFUSIVITY * (scattering - forward) / 2
    emission = gamma1 - gamma2
    matrix = across(np.array([[gamma1, -gamma2, -emission, 0], [gamma2, -gamma1, emission, 0], [0, 0, 0, 1], [0] * 4]))
    return *leaving(matrix, [1, 0, 0]), *leaving(matrix, [0, top, base - top])


def joint_areas(upper, lower, alpha):
    """[outside or inside above, outside or inside below], from the pair's cover (Hogan and Illingworth 2000)."""
    cover = alpha * max(upper, lower) + (1 - alpha) * (upper + lower - upper * lower)
    return np.array([[1 - cover, cover - upper], [cover - lower, upper + lower - cover]])


def tripleclouds(fraction, deviation, alpha):
    """The regions' areas and factors on optical depth, and the areas that they share at the top of each layer."""
    thin = np.clip(0.5 + 0.4 * (deviation - 1.5) / 2.225, 0.5, 0.9)
    thin_scale = 0.025 + 0.975 * np.exp(-deviation - deviation**2 / 2 - deviation**3 / 4)
    areas = np.c_[1 - fraction, thin * fraction, (1 - thin) * fraction]
    scales = np.c_[0 * thin, thin_scale, (1 - thin * thin_scale) / (1 - thin)]
    shared = [np.outer([1, 0, 0], areas[0])]
    for k, a in enumerate(alpha, 1):
        cloud = joint_areas(fraction[k - 1], fraction[k], a)
        joint = np.empty((3, 3))
        joint[0] = cloud[0, 0], cloud[0, 1] * thin[k], cloud[0, 1] * (1 - thin[k])
        joint[1:, 0] = cloud[1, 0] * thin[k - 1], cloud[1, 0] * (1 - thin[k - 1])
        joint[1:, 1:] = cloud[1, 1] * joint_areas(1 - thin[k - 1], 1 - thin[k], a * a)
        shared.append(joint)
    return areas, scales, shared


def _transfers(shared):
    return [joint / np.maximum(joint.sum(1, keepdims=True), 1e-300) for joint in shared]


def solar_column(layers, shared, diffuse_albedo, direct_albedo):
    """Up, down and direct at each interface, for a unit beam (Shonk and Hogan 2008). layers is [layer, region, 5]."""
    transfers, bases = _transfers(shared), []
    a, d = np.full(3, diffuse_albedo), np.full(3, direct_albedo)
    for (r, t, r0, t0, e0), v in zip(layers.transpose(0, 2, 1)[::-1], transfers[::-1], strict=True):
        bases.insert(0, (a, d))
        a, d = v @ (r + t * t * a / (1 - r * a)), v @ (r0 + t * (e0 * d + t0 * a) / (1 - r * a))
    diffuse, beam, fluxes = np.zeros(3), np.eye(3)[0], [(d[0], 1, 1)]
    for (r, t, _, t0, e0), v, (a, d) in zip(layers.transpose(0, 2, 1), transfers, bases, strict=True):
        diffuse, beam = (t * (diffuse @ v) + (t0 + r * d * e0) * (beam @ v)) / (1 - r * a), e0 * (beam @ v)
        fluxes.append((d @ beam + a @ diffuse, sum(diffuse + beam), sum(beam)))
    return np.transpose(fluxes)


def infrared_column(layers, areas, shared, emissivity, skin):
    """Up and down at each interface. layers is [layer, region, 4]."""
    transfers, bases = _transfers(shared), []
    a, source = np.full(3, 1 - emissivity), areas[-1] * emissivity * skin
    for k in reversed(range(len(layers))):
        r, t, up, down = layers[k].T
        bases.insert(0, (a, source))
        source = areas[k] * up + t * (source + a * areas[k] * down) / (1 - r * a)
        a, source = transfers[k] @ (r + t * t * a / (1 - r * a)), shared[k] / np.maximum(areas[k], 1e-300) @ source
    flux, fluxes = np.zeros(3), [(source[0], 0)]
    for (r, t, _, down), v, area, (a, source) in zip(layers.transpose(0, 2, 1), transfers, areas, bases, strict=True):
        flux = (t * (flux @ v) + r * source + area * down) / (1 - r * a)
        fluxes.append((sum(source + a * flux), sum(flux)))
    return np.transpose(fluxes)


def grey_options(particles=PARTICLES):
    gases = grey_gas_table(RAYLEIGH, composite=(0, lambda *_: ABSORPTION))
    tables = {"sw_gas": gases, "lw_gas": gases}
    tables |= {phase: grey_particle_table(*values) for phase, values in particles.items()}
    return {f"radiation.{name}_table": table for name, table in tables.items()}


def broken_clouds(seed, levels=8):
    """One column with clouds in most layers, the top one too, and whole kelvins at the interfaces."""
    rng = np.random.default_rng(seed)
    fraction = rng.uniform(0.1, 0.9, levels)
    fraction[[2, 3, 6]] = 0, 0, 1
    profiles = {
        "pressure_hl": np.cumsum(rng.uniform(5e3, 13e3, levels + 1)),
        "temperature_hl": rng.integers(210, 300, levels + 1),
        "cloud_fraction": fraction,
        "q_liquid": rng.uniform(0, 6e-6, levels) * fraction,
        "q_ice": rng.uniform(0, 6e-6, levels) * fraction,
        "re_liquid": rng.uniform(1e-6, 35e-6, levels),
        "re_ice": rng.uniform(5e-6, 80e-6, levels),
        "fractional_std": rng.permutation(np.geomspace(0.2, 4.5, levels)),
        "overlap_param": rng.uniform(0, 1, levels - 1),
    }
    surface = {"sw_albedo": 0.3, "sw_albedo_direct": 0.1, "lw_emissivity": 0.8, "skin_temperature": 305}
    return {name: v[None] for name, v in profiles.items()} | surface | {"q": 0, "cos_solar_zenith_angle": 0.6}


def by_the_equations(inputs, particles=PARTICLES, closure="pifm"):
    column = {name: values[0] if np.ndim(values) else values for name, values in inputs.items()}
    fraction, mu = column["cloud_fraction"], column["cos_solar_zenith_angle"]
    in_cloud = layer_mass(inputs)[0] / np.where(fraction > 0, fraction, np.inf)
    cloud = delta_scaled(
        sum(
            medium(column[f"q_{phase}"] * in_cloud * np.interp(column[f"re_{phase}"], radii, extinction), omega, g)
            for phase, (radii, extinction, omega, g) in particles.items()
        )
    ).T
    areas, scales, shared = tripleclouds(fraction, column["fractional_std"], column["overlap_param"])
    air, planck = moles(column["pressure_hl"]), STEFAN_BOLTZMANN * column["temperature_hl"].astype(float) ** 4
    solar, infrared = [], []
    for k, amount in enumerate(air):
        regions = [medium(ABSORPTION * amount, 0, 0) + scale * cloud[k] for scale in scales[k]]
        solar.append([solar_layer(m + medium(RAYLEIGH * amount, 1, 0), mu, closure) for m in regions])
        infrared.append([infrared_layer(m, *planck[k : k + 2]) for m in regions])
    solar = np.maximum(solar, 0)
    skin = STEFAN_BOLTZMANN * column["skin_temperature"] ** 4
    fluxes = [
        *1361 * mu * solar_column(solar, shared, column["sw_albedo"], column["sw_albedo_direct"]),
        *infrared_column(np.array(infrared), areas, shared, column["lw_emissivity"], skin),
    ]
    return dict(zip(FLUXES, fluxes, strict=True))


def assert_same_fluxes(actual, expected, suffix="", atol=2e-3):
    for name in FLUXES:
        np.testing.assert_allclose(actual[name + suffix].ravel(), np.ravel(expected[name]), 0, atol, err_msg=name)
