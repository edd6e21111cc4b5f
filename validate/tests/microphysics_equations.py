"""The equations of docs/science/microphysics.md in float64, written for clarity and apart from the kernels.

A process yields Transfers, in kg m-3 s-1. Those of one name add up, with their signs, to the export rate_<name>.
"""

from collections import defaultdict
from dataclasses import dataclass
from math import factorial
from types import SimpleNamespace

import numpy as np
from harness import CP, GRAVITY, LATENT_FUSION, LATENT_VAPORISATION, R_DRY
from numpy import clip, exp, log, maximum, minimum, pi, sqrt, where

R_VAPOUR = 8314.47 / 18.015
LATENT_SUBLIMATION = LATENT_VAPORISATION + LATENT_FUSION
V, C, R, I, S, G = WATER = ("q", "q_liquid", "q_rain", "q_ice", "q_snow", "q_graupel")  # noqa: E741
TRACE = 1e-12


def saturation(temperature, pressure, ice=False):
    t = temperature - 273.15
    e = 610.94 * exp(where(ice, 22.587 * t / (t + 273.86), 17.625 * t / (t + 243.04)))
    return R_DRY / R_VAPOUR * e / (pressure - (1 - R_DRY / R_VAPOUR) * e)


def excess(c, latent, ice=False):
    slope = (saturation(c.T + 1e-3, c.p, ice) - saturation(c.T - 1e-3, c.p, ice)) / 2e-3
    return (c.q[V] - saturation(c.T, c.p, ice)) / (1 + latent / CP * slope)


def growth(c, latent, ice=False):
    saturated = saturation(c.T, c.p, ice)
    s = c.q[V] / saturated - 1
    gamma = latent * c.psi / c.K * c.rho * saturated * (latent / (R_VAPOUR * c.T) - 1) / c.T
    x = 0.45 * s * (gamma / (1 + gamma)) ** 2
    return 4 * pi * c.psi * c.rho * saturated * s * (1 - x + 2 * x**2 - 5 * x**3) / (1 + gamma)


def describe_air(c):
    c.t = c.T - 273.15
    c.cold = c.t < 0
    c.rho = c.p / (R_DRY * c.T * (1 + (R_VAPOUR / R_DRY - 1) * c.q[V]))
    c.f = sqrt(1.185 / c.rho)
    c.psi = 2.11e-5 * (c.T / 273.15) ** 1.94 * 101325 / c.p
    c.K = 0.02384 + 7.04e-5 * c.t
    c.eta = 1e-5 * (1.718 + 0.0049 * c.t - 1.2e-5 * minimum(c.t, 0) ** 2)
    c.X = 0.858 * sqrt(c.f * c.rho / c.eta)
    c.G = growth(c, LATENT_SUBLIMATION, c.cold)
    deficit = maximum(saturation(273.15, c.p) - c.q[V], 0)
    c.H = maximum(4 * pi / LATENT_FUSION * (c.K * c.t - LATENT_VAPORISATION * c.psi * deficit), 0)


def bounded_droplets(c, number):
    content = c.rho * maximum(c.q[C], TRACE)
    return clip(clip(number, content / 3e-10, content / 3e-16), 2, 2e9)


def snow_moment(content, celsius, order):
    t = minimum(celsius, -0.1)

    def cubic(n, coefficients):
        terms = (1, t, n, t * n, t * t, n * n, t * t * n, t * n * n, n**3)
        return sum(a * term for a, term in zip(coefficients, terms, strict=True))

    a = (5.065339, -0.062659, -3.032362, 0.029469, -0.000285, 0.31255, 0.000204, 0.003199, -0.015952)
    b = (0.476221, -0.015896, 0.165977, 0.007468, -0.000141, 0.060366, 0.000079, 0.000594, -0.003577)
    return 10 ** cubic(order, a) * (content / (0.069 * 10 ** cubic(2, a))) ** (cubic(order, b) / cubic(2, b))


def describe_particles(c):
    """It also bounds the numbers of rain and ice."""
    c.has = {x: c.q[x] > TRACE for x in WATER}
    c.W = W = {x: c.rho * maximum(c.q[x], TRACE) for x in WATER}
    c.Nc = c.fixed if c.aerosol is None else bounded_droplets(c, c.rho * c.n_liquid)
    c.nu = minimum(15, 2 + np.floor(1e9 / c.Nc + 0.5))
    c.P1, c.P4 = (c.nu + 1) * (c.nu + 2) * (c.nu + 3), (c.nu + 4) * (c.nu + 5) * (c.nu + 6)
    c.lc = np.cbrt(pi / 6 * 1000 * c.Nc * c.P1 / W[C])
    c.Dc = clip((c.nu + 3.672) / c.lc, 1e-6, 50e-6)
    c.d = c.Dc - 0.5e-6
    c.lr = clip(np.cbrt(1000 * pi * c.rho * c.n_rain / W[R]), 1469, 97920)
    c.li = clip(np.cbrt(890 * pi * minimum(c.rho * c.n_ice, 5e6) / W[I]), 13333, 8e5)
    c.Nr, c.Ni = c.has[R] * W[R] * c.lr**3 / (1000 * pi), c.has[I] * W[I] * c.li**3 / (890 * pi)
    c.n_rain, c.n_ice = c.Nr / c.rho, c.Ni / c.rho
    c.Dr, c.mi = 3.672 / c.lr, maximum(29824 / c.li**3, 1e-12)
    c.N0 = 4.85e5 * maximum(W[G], 1e-9) ** (2 / 7)
    c.lg = (500 * pi * c.N0 / W[G]) ** 0.25
    c.Ng = c.N0 / c.lg
    c.M = {n: snow_moment(W[S], c.T - 273.15, n) for n in (0, 1, 1.775, 2.55, 3, 4)}
    c.Ds = 0.069 * c.M[3] / W[S]
    c.Ur, c.Us, c.Ug = 19416 * c.lr**4 / (c.lr + 195) ** 5, 37.8 * c.Ds**0.55 * exp(-119 * c.Ds), 1500 * c.lg**-0.89
    c.sweep_r, c.sweep_s = 22874 * c.f * c.Nr * c.lr / (c.lr + 195) ** 4, 31.4 * c.f * c.M[2.55]
    c.Fs = 0.86 * c.M[1] + 1.771 * c.X * c.M[1.775]
    c.Fg = c.N0 * (0.86 / c.lg**2 + 11.2 * c.X * c.lg**-2.945)


@dataclass
class Transfer:
    name: str
    source: str
    to: str
    acts: object
    mass: object
    drops: object = 0
    crystals: object = 0
    sign: int = 1

    def scale(self, factor):
        self.mass, self.drops, self.crystals = self.mass * factor, self.drops * factor, self.crystals * factor


def efficiency(c, diameter, speed):
    x = log(speed * diameter / 1.718e-5)
    z = log(6.467e6 * c.d**2 * speed / diameter) + 0.1007 + 0.358 * x - 0.0261 * x**2
    y = 2 / pi * np.arctan(0.1465 + 1.302 * z - 0.607 * z**2 + 0.293 * z**3)
    return minimum(0.95, (maximum(y + c.d / diameter, 0) / (1 + c.d / diameter)) ** 2)


def tail(n, x):
    return exp(-x) * sum(x**j / factorial(j) for j in range(n))


def phi(c, share):
    return share / (10 + share * c.dt)


def closing(a, b):
    return sqrt((a - b) ** 2 + 0.3 * a * b)


def warm_rain(c):
    delta = 1e6 * np.cbrt(c.W[C] / (pi / 6 * 1000 * c.Nc))
    beta = delta * (c.P4 / c.P1 - 1) ** (1 / 6)
    rate = 7.26e-3 * c.W[C] ** 2 * maximum(6.25e-6 * delta * beta**3 - 0.4, 0) * maximum(beta / 2 - 7.5, 0)
    yield Transfer("autoconversion", C, R, c.W[C] > 1e-5, rate, rate / (6.545e-10 * c.nu))
    swept = efficiency(c, c.Dr, 4854 * c.Dr * exp(-195 * c.Dr)) * c.sweep_r * c.W[C]
    yield Transfer("accretion", C, R, c.has[C] & (c.Dr > 50e-6) & (c.d > 3e-6), swept)


def new_ice(c):
    k = 0.0278 * (exp(clip(-c.t, 0, 45)) - 1)
    frozen = c.W[C] * phi(c, k * c.P4 / c.lc**3)
    crystals = (c.W[C] > 1e-6) * minimum(c.Nc * phi(c, k * c.P1 / c.lc**3), frozen / 2e-12)
    yield Transfer("droplet_freezing", C, I, c.W[C] > 1e-6, frozen, 0, crystals)
    mass, number = c.W[R] * phi(c, 120 * k / c.lr**3), c.Nr * phi(c, 6 * k / c.lr**3)
    heavy, large, ample = tail(7, 325e-6 * c.lr), tail(4, 325e-6 * c.lr), c.W[R] > 1e-6
    trace = c.has[R] & ~ample & (c.T < 235.15)
    small = ample * number * (1 - large) + trace * c.Nr / c.dt
    yield Transfer("rain_freezing", R, G, ample, mass * heavy, -number * large)
    yield Transfer("rain_freezing", R, I, ample | trace, where(ample, mass * (1 - heavy), c.W[R] / c.dt), -small, small)
    new = maximum(minimum(5 * exp(-0.304 * c.t), 1e6) - c.Ni - c.dt * (crystals + small), 0) / c.dt
    moist = (c.q[V] >= 1.25 * saturation(c.T, c.p, True)) | ((c.q[V] > saturation(c.T, c.p)) & (c.t < -20))
    yield Transfer("nucleation", V, I, c.cold & moist, 1e-12 * new, 0, new)


def snow_growth(c):
    return where(c.cold, clip(0.15 - 0.35 * (c.t + 1.5) / 28.5, 0.15, 0.5), 0.5) * c.G * c.Fs


def vapour_and_ice(c):
    x = 300e-6 * maximum(13333, np.cbrt(890 * pi * minimum(c.Ni, 1e6) / c.W[I]))
    gain, ice = 0.5 * c.G * c.Ni / c.li, c.cold & c.has[I]
    yield Transfer("ice_deposition", V, S, ice & (gain > 0), gain * tail(2, x))
    yield Transfer("ice_deposition", V, I, ice & (gain > 0), gain * (1 - tail(2, x)))
    yield Transfer("ice_deposition", I, V, ice & (gain < 0), -gain, 0, gain / c.mi, sign=-1)
    number = minimum(c.Ni, 1e6) * phi(c, 0.6 * exp(-x))
    yield Transfer("ice_to_snow", I, S, ice, c.W[I] * phi(c, 0.6 * tail(4, x)), 0, -number)
    yield Transfer("snow_deposition", V, S, c.has[S] & c.cold & (c.G > 0), snow_growth(c))
    yield Transfer("snow_deposition", S, V, c.has[S] & (c.G < 0) & (c.H == 0), -snow_growth(c), sign=-1)
    yield Transfer("graupel_deposition", G, V, c.has[G] & (c.G < 0) & (c.H == 0), -0.5 * c.G * c.Fg, sign=-1)


def collection_of_ice(c):
    ice, swept = c.cold & c.has[I], 0.05 * c.sweep_s * c.W[I]
    yield Transfer("snow_ice", I, S, ice & (c.W[S] > 1e-6), swept, 0, -swept / c.mi)
    meets, sweep = ice & (c.W[R] > 1e-6) & (c.Dr > 16 / c.li), 0.95 * c.sweep_r
    yield Transfer("rain_ice", I, G, meets, sweep * c.W[I], 0, -sweep * c.W[I] / c.mi, sign=0)
    yield Transfer("rain_ice", R, G, meets, sweep * c.Ni * 62832 / (c.lr + 195) ** 3, -sweep * c.Ni)


def riming(c):
    melted, speed = 0.0509 * c.Ds ** (2 / 3), 40 * c.Ds**0.55 * exp(-100 * c.Ds)
    rimes = c.has[S] & c.has[C] & (c.Ds > 300e-6) & (c.d > 6e-6) & (c.d < melted / 4)
    c.Rs = rimes * efficiency(c, melted, maximum(speed - 2.975e7 * c.d**2, 1e-3)) * c.sweep_s * c.W[C]
    chi = minimum(c.Rs / snow_growth(c), 30)
    heavy = c.cold & (snow_growth(c) > 1e-15) & (chi > 2)
    c.speed_up = where(heavy, minimum(1.1 + 0.014 * (chi - 2), 1.5), 1)
    dense = (heavy & (5e5 * c.Dc * speed / maximum(-c.t, 0.1) > 0.908)) * (0.15 + 0.028 * (chi - 2))
    yield Transfer("snow_riming rime_to_graupel", C, G, c.cold, dense * c.Rs)
    yield Transfer("snow_riming", C, S, c.cold, (1 - dense) * c.Rs)
    yield Transfer("snow_riming", C, R, ~c.cold, c.Rs)
    stokes = 1000 * c.Dc**2 * c.f * c.Ug * c.lg / (36 * c.eta)
    swept = clip(0.55 * np.log10(2.51 * stokes), 0, 0.77) * 1817 * c.f * c.N0 * c.lg**-3.89 * c.W[C]
    rimes = c.has[C] & (c.W[G] > 1e-6) & (4 / c.lg > 350e-6)
    yield Transfer("graupel_riming", C, G, rimes & c.cold, swept)
    yield Transfer("graupel_riming", C, R, rimes & ~c.cold, swept / 10)
    splinters = 3.5e8 * swept * maximum(0, minimum((-3 - c.t) / 2, (8 + c.t) / 3))
    yield Transfer("splintering", G, I, rimes, 1e-12 * splinters, 0, splinters)


def rain_and_snow(c):
    meets = (c.W[R] > 1e-6) & (c.W[S] > 1e-6)
    u, z, speed = 1 / (c.lr * (c.Ds + 1.6e-3)), 2.2e-5 * c.Ds**2 * c.lr**3, 1.5 * c.Us
    both = c.W[R] * c.W[S] * closing(c.Ur, speed)
    drops = 5.7 * c.Nr * c.W[S] * (1 + 2.5 * u + 5 * u**2) * closing(0.63 * c.Ur, speed)
    c.Z = meets * 0.13 * c.Nr * c.W[S] * (c.Ds + 1 / c.lr) ** 2 * c.Ur / (1 + 0.53 * z) ** 1.5
    yield Transfer("rain_snow", R, G, meets & c.cold, 20 * both * (1 + 10 * u + 50 * u**2) / (1 + 0.1 * z), -drops)
    yield Transfer("rain_snow", R, S, meets & c.cold, 5.3 * both * z / (z + 8))
    yield Transfer("rain_snow", S, G, c.cold, c.Z, sign=0)
    yield Transfer("rain_snow", S, R, ~c.cold, c.Z, sign=-1)


def rain_and_graupel(c):
    meets, a, b = (c.W[R] > 1e-6) & (c.W[G] > 1e-6), 1 / c.lr, 1 / c.lg
    omega = c.Nr * c.Ng * (a * a + a * b + b * b)
    c.broken = (meets & ~c.cold) * 0.84 * omega * maximum(c.Ug - 0.22 * c.Ur, 0)
    frozen = 0.62 * c.W[R] * c.Ng * (10 * a * a + 4 * a * b + b * b) * closing(c.Ur, c.Ug)
    taken = 0.41 * c.W[G] * c.Nr * a * a * c.Ur * (c.Ur / c.Ug) ** 1.5
    yield Transfer("rain_graupel", R, G, meets & c.cold, frozen, -0.49 * omega * c.Ug)
    yield Transfer("rain_graupel", G, R, meets & ~c.cold, taken, sign=-1)


def melting(c):
    c.snow_melts, c.graupel_melts = c.has[S] & (c.H > 0), c.has[G] & (c.H > 0)
    snow = 0.15 * c.H * c.Fs + 4218 * c.t * (c.Z + c.Rs) / LATENT_FUSION
    graupel = 0.5 * c.H * c.Fg * maximum(1, 1e-4 / (c.W[G] * c.Ng))
    yield Transfer("snow_melting", S, R, c.snow_melts, snow, snow * c.M[0] / c.W[S] * 10 ** (-0.25 * c.t))
    yield Transfer("graupel_melting", G, R, c.graupel_melts, graupel, graupel * c.Ng / c.W[G] * 10 ** (-0.33 * c.t))


PROCESSES = (warm_rain, new_ice, vapour_and_ice, collection_of_ice, riming, rain_and_snow, rain_and_graupel, melting)


def convert(c, source, to, amount):
    c.q[source], c.q[to] = c.q[source] - amount, c.q[to] + amount
    solid = (to in (I, S, G)) - (source in (I, S, G))
    c.T = c.T + (LATENT_VAPORISATION * ((source == V) - (to == V)) + LATENT_FUSION * solid) * amount / CP


def limit(c, transfers):
    spare = c.rho * excess(c, LATENT_SUBLIMATION, c.cold) / c.dt
    supply = {x: c.rho * c.q[x] / c.dt for x in WATER} | {V: maximum(spare, 0)}

    def fit(group, most):
        factor = minimum(most / (sum(t.mass for t in group) + 1e-300), 1)
        for t in group:
            t.scale(factor)

    for t in transfers:
        t.scale(t.acts)
        fit([t], supply[t.source])
    fit([t for t in transfers if t.to == V], maximum(-spare, 0))
    for source in WATER:
        fit([t for t in transfers if t.source == source], supply[source])


def transfer_mass(c):
    transfers = [transfer for process in PROCESSES for transfer in process(c)]
    limit(c, transfers)
    merged = (c.Dr > 50e-6) * 2 * c.Nr * c.W[R] * maximum(1 - exp(2300 * (c.Dr - 1.95e-3)), -0.1)
    c.rates["self_collection"] = merged / c.rho
    droplets = c.Nc
    for t in transfers:
        convert(c, t.source, t.to, t.mass * c.dt / c.rho)
        for name in t.name.split():
            c.rates[name] = c.rates[name] + t.sign * t.mass / c.rho
        if t.source == C:
            special = {"autoconversion": t.mass / (523.6 * c.Dc**3), "droplet_freezing": t.crystals}
            droplets = droplets - c.dt * special.get(t.name, t.mass * c.Nc / c.W[C])
    c.n_liquid = c.has[C] * maximum(droplets, 0) / c.rho
    c.n_rain = maximum(c.Nr + c.dt * (c.broken - merged + sum(t.drops for t in transfers)), 0) / c.rho
    c.n_ice = maximum(c.Ni + c.dt * sum(t.crystals for t in transfers), 0) / c.rho
    describe_particles(c)


def condense(c):
    before = c.q[C]
    for _ in range(2):
        convert(c, V, C, maximum(excess(c, LATENT_VAPORISATION), -c.q[C]))
    c.rates["condensation"] = (c.q[C] - before) / c.dt
    if c.aerosol is not None:
        aerosol = c.rho * c.aerosol
        hindrance = 0.143 * (aerosol / 1e8) ** 0.67 * maximum(c.w, 0.01) ** -0.9 * exp(0.018 * clip(c.t, -30, 30))
        raised = bounded_droplets(c, maximum(c.rho * c.n_liquid, aerosol / (1 + hindrance))) / c.rho
        c.rates["activation"] = (c.q[C] > before + TRACE) * (raised - c.n_liquid) / c.dt
        c.n_liquid = c.n_liquid + c.dt * c.rates["activation"]


def evaporate(c):
    humidity = c.q[V] / saturation(c.T, c.p)
    ventilated = c.Nr * c.lr * (0.78 / c.lr**2 + 42.9 * c.X / (c.lr + 97.5) ** 3)
    amount = -0.5 * growth(c, LATENT_VAPORISATION) * ventilated * c.dt / c.rho
    amount = minimum(amount, minimum(c.q[R], -excess(c, LATENT_VAPORISATION)))
    amount *= where(c.graupel_melts, clip(0.01 + 0.049 * (c.T - 273.15), 0, 1), 1)
    amount = where((humidity < 0.95) & (c.q[R] < 1e-8), c.q[R], amount) * (
        c.has[R] & (c.q[C] <= TRACE) & (humidity < 1)
    )
    c.rates["rain_evaporation"] = amount / c.dt
    c.n_rain = c.n_rain * (1 - amount / maximum(c.q[R], TRACE))
    convert(c, R, V, amount)


def fall(c, amounts, present, speeds):
    """Returns the new amounts, and the flux at the ground."""
    new, inflow, above = np.empty_like(amounts), 0, 0
    for k in range(amounts.shape[1]):
        speed, mass = where(present[:, k], speeds[:, k], above), c.mass[:, k]
        depth, own = mass / c.rho[:, k], amounts[:, k] * mass
        passing = maximum(0, 1 - depth / (maximum(speed, above) * c.dt + 1e-300))
        outflow = own * minimum(speed * c.dt / depth, 1) + inflow * passing
        new[:, k], inflow, above = (own + inflow - outflow) / mass, outflow, speed
    return new, inflow / c.dt


def sediment(c):
    describe_particles(c)
    snow_share = c.q[S] / maximum(c.q[S] + c.q[R], TRACE)
    speeds = {
        C: c.settles * 3.17e7 * (c.nu + 4) * (c.nu + 5) / c.lc**2,
        R: c.Ur,
        I: 5976 / c.li,
        S: where(c.snow_melts, snow_share * c.Us + (1 - snow_share) * c.Ur, c.Us * c.speed_up),
        G: c.Ug,
    }
    for x, speed in speeds.items():
        c.q[x], c.precipitation["precip" + x[1:]] = fall(c, c.q[x], c.has[x], c.f * speed)
    c.n_rain, _ = fall(c, c.n_rain, c.has[R], 12135 * c.f * c.lr**2.5 / (c.lr + 195) ** 3.5)
    c.n_ice, _ = fall(c, c.n_ice, c.has[I], 3735 * c.f / c.li)


def finish(c):
    melted, freezes = (c.T > 273.15) * c.q[I], (c.T < 235.15) & (c.q[C] > TRACE)
    c.rates["ice_melting"], c.rates["homogeneous_freezing"] = melted / c.dt, freezes * c.q[C] / c.dt
    c.n_ice = c.n_ice + freezes * (c.fixed if c.aerosol is None else bounded_droplets(c, c.rho * c.n_liquid)) / c.rho
    convert(c, C, I, freezes * c.q[C] - melted)
    for x in WATER[1:]:
        convert(c, x, V, (c.q[x] <= TRACE) * c.q[x])
    describe_particles(c)
    c.n_ice, c.n_liquid = minimum(c.n_ice, 5e6 / c.rho), c.has[C] * c.n_liquid


def appearance(c):
    echo = 720 * c.Nr / c.lr**6 + c.has[S] * 4.05e-9 * c.M[4] + c.has[G] * 42 * c.N0 / c.lg**7
    return {
        "re_liquid": c.has[C] * clip((c.nu + 3) / (2 * c.lc), 2.51e-6, 50e-6),
        "re_rain": c.has[R] * 1.5 / c.lr,
        "re_ice": c.has[I] * maximum(1.5 / c.li, 2.51e-6),
        "re_snow": c.has[S] * clip(c.Ds / 2, 5.01e-6, 999e-6),
        "reflectivity": maximum(10 * np.log10(1e18 * echo + 1e-300), -35),
    }


def step(inputs, dt):
    """The new state and the exports, for a step of no more than 20 s."""
    given = {name: np.asarray(values, float) for name, values in inputs.items()}
    interfaces = given["pressure_hl"]
    c = SimpleNamespace(dt=dt, T=given["temperature"], q={x: given[x] for x in WATER}, w=given["w"])
    c.p, c.mass = (interfaces[:, 1:] + interfaces[:, :-1]) / 2, np.diff(interfaces) / GRAVITY
    c.settles = (interfaces[:, -1:] - interfaces[:, 1:] < 6000) & (c.w < 0.1)
    c.n_rain, c.n_ice, c.n_liquid = given["n_rain"], given["n_ice"], given.get("n_liquid")
    c.fixed = given["droplet_number"][:, None]
    c.aerosol = given["aerosol_number"][:, None] * given["aerosol_profile"] if "aerosol_number" in given else None
    c.rates, c.precipitation = defaultdict(float), {}
    for stage in (describe_air, describe_particles, transfer_mass, condense, evaporate, sediment, finish):
        stage(c)
    state = c.q | {"temperature": c.T, "n_rain": c.n_rain, "n_ice": c.n_ice, "n_liquid": c.n_liquid}
    return state | {f"rate_{name}": rate for name, rate in c.rates.items()} | c.precipitation | appearance(c)
