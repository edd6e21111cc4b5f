"""Each diffusivity, and the implicit step, against the equations of docs/science/turbulence.md."""

import numpy as np
import pytest
from harness import (
    CP,
    GRAVITY,
    LATENT_FUSION,
    LATENT_VAPORISATION,
    R_DRY,
    compute,
    exports,
    layer_mass,
    middles,
    select,
    weather,
)
from test_turbulence import NO_FLUXES, VON_KARMAN, neutral_column

from colphys import saturation_humidity

VIRTUAL = 28.965 / 18.015 - 1
ONLY_LOCAL = NO_FLUXES | {"turbulence.surface_mixing": 0}
NO_LOCAL = {"turbulence.mixing_length": 0, "turbulence.plume_area": 0}
# The values in the equations below, so that they hold however the defaults are tuned.
PINNED = {
    "turbulence.surface_entrainment": 0.11,
    "turbulence.shear_entrainment": 0.4,
    "turbulence.cloud_top_entrainment": 0.6,
    "turbulence.decoupling": 0.1,
    "turbulence.plume_entrainment": 0.8,
}


class Column:
    """One column's diagnosis, with its grid. Interfaces are those between layers."""

    def __init__(self, fields, dt=1, **options):
        options |= PINNED
        options |= {name: fields[name] for name in fields if "." in name}
        fields = {name: value for name, value in fields.items() if "." not in name}
        out = compute("turbulence", fields, dt, outputs=exports("turbulence"), options=options)
        self.out = {name: values[0].astype(float) for name, values in out.items()}
        self.mass, pressure = layer_mass(fields)[0], middles(fields["pressure_hl"])[0]
        t, q, liquid, ice = (self.out[name] for name in ("temperature", "q", "q_liquid", "q_ice"))
        virtual = t * (1 + VIRTUAL * q - liquid - ice)
        thickness = R_DRY * virtual * self.mass / pressure
        self.z, self.density = (
            np.cumsum(thickness[::-1])[::-1] - thickness / 2,
            fields["pressure_hl"][0, -1] / (R_DRY * virtual[-1]),
        )
        self.distance, self.z_hl = -np.diff(self.z), -np.diff(self.z) / -np.diff(np.log(self.z))
        self.energy = t + (GRAVITY * self.z - LATENT_VAPORISATION * (liquid + ice) - LATENT_FUSION * ice) / CP
        self.water = q + liquid + ice
        self.n2 = -GRAVITY * (np.diff(self.energy) / t[:-1] + VIRTUAL * np.diff(self.water)) / self.distance
        self.s2 = (np.diff(self.out["u"]) ** 2 + np.diff(self.out["v"]) ** 2) / self.distance**2
        self.heat, self.momentum = self.out["heat_diffusivity"][1:-1], self.out["momentum_diffusivity"][1:-1]


def forced(fields, friction, buoyancy_flux):
    """Prescribes the surface of a neutral_column."""
    heat = buoyancy_flux * 1e5 * CP / (R_DRY * GRAVITY)
    return fields | NO_FLUXES | {"prescribed_friction_velocity": friction, "prescribed_sensible_heat_flux": heat}


def blackadar(z):
    return 1 / (1 / (VON_KARMAN * z) + 1 / 30)


@pytest.mark.parametrize("lapse", [-0.01, 0, 0.002, 0.02])
def test_local_diffusivity_follows_shear_and_richardson_number(lapse):
    z, fields = neutral_column(np.linspace(1000, 0, 21))
    rough = np.random.default_rng(1).uniform(0.5, 1.5, (3, 20))[:, ::-1].cumsum(1)[:, ::-1] * 50
    fields |= {"u": 0.02 * rough[:1], "v": -0.01 * rough[1:2], "q": 0.006 - 1e-4 * lapse * z}
    fields["temperature"] += lapse * rough[2]
    c = Column(fields | ONLY_LOCAL)

    def smoothed(values):
        return np.convolve(np.pad(values * c.z_hl**2, 1, "edge"), [0.25, 0.5, 0.25], "valid") / c.z_hl**2

    richardson = np.maximum(smoothed(c.n2), 0) / smoothed(c.s2)
    expected = blackadar(c.z_hl) ** 2 * np.sqrt(smoothed(c.s2) / (1 + 10 * richardson) ** 4 + 16 * np.maximum(-c.n2, 0))
    assert c.heat == pytest.approx(expected, rel=0.005)
    assert c.momentum == pytest.approx(expected, rel=0.005)


def cloud_deck(fraction, temperature_step=0.0):
    """Air of 10 layers with cloud in all of them, and static energy that is even but for a step at each interface."""
    z, fields = neutral_column(np.linspace(1000, 0, 11))
    fields["temperature"] += temperature_step * z / 100
    return fields | {"q_liquid": 1e-3 + 0 * z, "q": 0.008 + 0 * z, "cloud_fraction": fraction + 0 * z}


def condensation(temperature, pressure):
    """The slope of saturation over liquid, and the share of an excess that condenses."""
    slope = saturation_humidity(temperature + 0.5, pressure, 0) - saturation_humidity(temperature - 0.5, pressure, 0)
    return slope, 1 / (1 + LATENT_VAPORISATION / CP * slope)


@pytest.mark.parametrize(("fraction", "weight"), [(0.1, 0), (0.45, 0.5), (0.9, 1)])
def test_stability_passes_from_its_dry_to_its_saturated_form(fraction, weight):
    fields = cloud_deck(fraction, temperature_step=-0.5)
    c, t = Column(fields | ONLY_LOCAL), fields["temperature"][0, :-1]
    slope, condensed = condensation(t, middles(fields["pressure_hl"])[0, :-1])
    n2 = c.n2 * (1 - weight * (LATENT_VAPORISATION / CP - (1 + VIRTUAL) * t) * condensed * slope)
    assert c.heat == pytest.approx(blackadar(c.z_hl) ** 2 * np.sqrt(-16 * n2), rel=0.003)


def capped(depth=1000, jump=5):
    """Neutral air under an inversion."""
    z, fields = neutral_column(np.linspace(1500, 0, 31))
    fields["temperature"] += jump * (z > depth) + 1e-6 * z
    return fields


@pytest.mark.parametrize("buoyancy_flux", [-1e-4, 0, 3e-3])
def test_surface_profile_follows_its_velocity_scale(buoyancy_flux):
    c = Column(forced(capped(), 0.3, buoyancy_flux) | NO_LOCAL | {"turbulence.shear_entrainment": 10})
    z, top = c.z_hl, c.out["boundary_layer_height"]
    convection = 2.5 * max(buoyancy_flux, 0) * np.minimum(z, 0.1 * top)
    velocity = np.cbrt(0.3**3 + convection) / (1 + 5 * VON_KARMAN * z * max(-buoyancy_flux, 0) / 0.3**3)
    momentum, within = VON_KARMAN * velocity * z * (1 - z / top) ** 2, z < 0.8 * top
    assert within.sum() > 10
    assert c.momentum[within] == pytest.approx(momentum[within], rel=0.003)
    assert c.heat[within] == pytest.approx((momentum * (1 + convection / (0.3**3 + convection)))[within], rel=0.003)
    assert not c.heat[c.z[1:] > top].any()


@pytest.mark.parametrize(("friction", "buoyancy_flux"), [(0.8, 0), (0.1, 3e-3)])
def test_entrainment_bounds_the_buoyancy_flux_at_an_inversion(friction, buoyancy_flux):
    c = Column(forced(capped(), friction, buoyancy_flux) | NO_LOCAL)
    k = c.n2.argmax()
    supply = 0.11 * buoyancy_flux + 0.4 * friction**3 / c.z_hl[k]
    assert [c.heat[k] * c.n2[k], c.momentum[k] * c.n2[k]] == pytest.approx([supply, supply], rel=0.003)


def test_shear_layer_ends_at_the_critical_bulk_richardson_number():
    z, fields = neutral_column(np.linspace(600, 0, 121))
    fields["temperature"] += 0.01 * z
    c = Column(forced(fields | {"u": 0.018 * z, "v": 0.024 * z}, 0.5, 0))
    depth = np.sqrt(0.25 * 100 * 0.5**2 / (c.n2[-20] - 0.25 * 0.03**2))
    assert c.out["boundary_layer_height"] - c.z[-1] == pytest.approx(depth, rel=0.01)


def test_a_cold_surface_keeps_a_least_diffusivity():
    z, fields = neutral_column(np.linspace(200, 0, 21))
    fields["temperature"] += 0.05 * z
    c = Column(forced(fields, 0, -1e-3) | NO_LOCAL)
    assert c.heat == pytest.approx(1e-3 * np.maximum(1 - c.z_hl / 100, 0) / (0.2 * GRAVITY / 285), rel=0.003, abs=1e-4)


@pytest.mark.parametrize("base", [0, 400])
def test_cloud_top_profile_reaches_down_to_stable_air(base):
    """A cloud one layer thick, with net cooling of 40 W m-2. A step of 1 K stops air that is 0.5 K colder halfway."""
    z, fields = neutral_column(np.linspace(1500, 0, 31))
    cloud = (z > 950) & (z < 1000)
    fields |= {"q_liquid": 1e-6 * cloud, "q": 1e-6 * ~cloud, "cloud_fraction": 1.0 * cloud}
    fields["temperature"] += 10 * (z > 1000) - 1.0 * (z < base) + LATENT_VAPORISATION / CP * fields["q_liquid"]
    rate = cloud / (CP * layer_mass(fields))
    c = Column(
        fields
        | NO_FLUXES
        | NO_LOCAL
        | {"heating_rate_lw": -60 * rate, "heating_rate_sw": 20 * rate, "turbulence.surface_mixing": 0}
        | {"turbulence.cloud_top_deficit": 0.5}
    )
    top, k = 2 * c.z[10] - c.z_hl[10], 9
    flux = 40 * GRAVITY * R_DRY / (CP * middles(fields["pressure_hl"])[0, 10])
    x = np.clip((c.z_hl - base) / (top - base), 0, 1)
    profile = 0.85 * VON_KARMAN * np.cbrt(flux * (top - base)) * (top - base) * x**2 * np.sqrt(1 - x)
    mixed = (x > 0.3) & (x < 0.95)
    assert c.heat[mixed] == pytest.approx(profile[mixed], rel=0.02)
    assert c.momentum[mixed] == pytest.approx(0.75 * profile[mixed], rel=0.02)
    assert c.heat[k] * c.n2[k] == pytest.approx(0.6 * flux, rel=0.003)
    assert not c.heat[c.z_hl < base - 50].any()
    assert (c.out["boundary_layer_height"] > 990) == (base == 0)


def test_a_stable_step_below_cloud_passes_only_the_decoupling_flux():
    z, fields = neutral_column(np.linspace(1500, 0, 31))
    cloud = (z > 950) & (z < 1000)
    fields |= {"q_liquid": 1e-6 * cloud, "cloud_fraction": 1.0 * cloud, "heating_rate_lw": -1e-3 * cloud}
    fields["temperature"] += 10 * (z > 1000) - 0.2 * (z < 500) - 0.2 * (z < 850)
    c = Column(fields | NO_FLUXES | NO_LOCAL | {"turbulence.surface_mixing": 0})
    work, steps = c.heat * c.n2, [12, 19]
    assert work[steps] / work[9] == pytest.approx((0.1 + 0.5 * (c.z_hl[steps] / 1000) ** 8) / 0.6, rel=0.02)


def backward_euler(c, dt, diffusivity, old, surface_flux, transfer):
    """By a dense solve. The flux from the surface falls by `transfer` for each unit that the lowest layer gains."""
    difference = np.diff(np.eye(len(old)), axis=0)
    conductance = diffusivity * middles(c.mass) / c.distance**2
    operator = difference.T @ (conductance[:, None] * difference)
    lowest = np.arange(len(old)) == len(old) - 1
    return np.linalg.solve(np.diag(c.mass / dt + transfer * lowest) + operator, surface_flux * lowest - operator @ old)


def heated_icy_column():
    """Its diffusivities for heat and momentum differ, and it has ice to mix."""
    z, fields = neutral_column(np.linspace(1500, 0, 16))
    fields |= {
        "u": 3 + 0.002 * z,
        "v": 1e-3 * z,
        "q": 0.005 + 0 * z,
        "q_ice": 1e-4 * (z < 500),
        "cloud_fraction": 0 * z,
    }
    return fields | {"skin_temperature": 294, "land_fraction": 1}


@pytest.mark.parametrize("fields", [*(select(weather(5, 3, 25), [n]) for n in range(3)), heated_icy_column()])
def test_step_is_backward_euler_with_the_surface_fluxes(fields):
    fields, dt = fields | {"turbulence.plume_area": 0}, 1800
    c, first = Column(fields, dt), Column(fields, 1e-3).out
    out, latent = c.out, LATENT_VAPORISATION / CP

    def close(actual, expected):
        assert dt * actual == pytest.approx(expected, abs=0.003 * abs(expected).max())

    drag = c.density * first["friction_velocity"] ** 2 / np.hypot(out["u"], out["v"])[-1]
    for wind in "uv":
        close(out[f"d{wind}dt_turbulence"], backward_euler(c, dt, c.momentum, out[wind], -drag * out[wind][-1], drag))
    condensing = out["dqldt_turbulence"] + out["dqidt_turbulence"]
    transfer = first["tile_dsensible_dts"].sum() / CP
    wetness = 0.1 if fields["land_fraction"] else 1
    close(
        out["dqdt_turbulence"] + condensing,
        backward_euler(c, dt, c.heat, c.water, first["evaporation"], wetness * transfer),
    )
    warming = out["dtdt_turbulence"] - latent * condensing - LATENT_FUSION / CP * out["dqidt_turbulence"]
    expected = backward_euler(c, dt, c.heat, c.energy, first["surface_sensible_heat_flux"] / CP, transfer)
    assert dt * warming == pytest.approx(
        expected, abs=0.003 * abs(expected).max() + dt * out["dissipative_heating"].max()
    )


def test_plume_lifts_a_tracer_by_its_implicit_equations():
    """The plume's own value is a further unknown in each layer. It keeps (1 + x + x^2/2)^-2 of what it brings in."""
    dt, old = 1800, np.random.default_rng(3).uniform(0, 1, 30)
    fields = forced(capped(), 0.1, 3e-3)
    c, n = Column(fields, dt), len(old)
    new = compute("turbulence", fields | {"tracers": old[None, :, None]}, dt, steps=1, options=PINNED)["tracers"][
        0, :, 0
    ]
    x = 0.4 * 50 / c.z
    kept, eye = np.r_[(1 + x + x**2 / 2)[:-1] ** -2, 0], np.eye(n)
    plume = np.linalg.solve(eye - kept[:, None] * np.eye(n, k=1), np.diag(1 - kept))  # from the layers' values
    difference, lifted = np.diff(eye, axis=0), c.out["shallow_mass_flux"][1:-1, None]
    flux = (c.heat * middles(c.mass) / c.distance**2)[:, None] * difference + lifted * (plume[1:] - eye[:-1])
    assert lifted.max() > 0.05
    assert new == pytest.approx(np.linalg.solve(np.diag(c.mass) + dt * difference.T @ flux, c.mass * old), abs=1e-4)


def test_tails_of_a_tracer_stop_short_of_subnormal_numbers():
    fields = neutral_column(np.linspace(3000, 0, 61))[1] | {"tracers": np.eye(60)[None, :, 30:31]}
    new = compute("turbulence", fields, 1, steps=2, options={"turbulence.background_diffusivity": 1})["tracers"]
    assert 1e-35 < new[new > 0].min() < 1e-9


def test_cloud_fills_a_layer_by_its_condensate_if_no_fraction_is_given():
    fields = cloud_deck(0.45, temperature_step=-0.5) | ONLY_LOCAL | {"q_liquid": 0.45 * 5e-5}
    given = Column(fields).heat
    del fields["cloud_fraction"]
    assert Column(fields).heat == pytest.approx(given, rel=1e-4)


def test_friction_heats_where_the_shear_is():
    z, fields = neutral_column(np.linspace(1000, 0, 11))
    c = Column(forced(fields | {"u": 5.0 * (z > 500), "v": 3.0 * (z > 800)}, 0, 0), dt=0.01)
    work = c.momentum * c.s2 * middles(c.mass)
    assert CP * c.mass * c.out["dissipative_heating"] == pytest.approx(np.r_[work, 0], abs=0.003 * work.max())


@pytest.mark.parametrize("fraction", [0.5, 1])
def test_cloudy_air_stays_saturated_and_keeps_its_share_of_ice(fraction):
    fields = cloud_deck(fraction, temperature_step=0.5) | {"q_ice": 5e-4, "turbulence.background_diffusivity": 10}
    fields["q"] = fields["q"] * np.linspace(0.8, 1, 10) ** 2
    out = Column(fields | ONLY_LOCAL, dt=60).out
    slope, condensed = condensation(fields["temperature"][0], middles(fields["pressure_hl"])[0])
    formed = out["dqldt_turbulence"] + out["dqidt_turbulence"]
    energy = out["dtdt_turbulence"] - (LATENT_VAPORISATION * formed + LATENT_FUSION * out["dqidt_turbulence"]) / CP
    assert formed == pytest.approx(
        fraction * condensed * (out["dqdt_turbulence"] + formed - slope * energy), abs=0.003 * abs(formed).max()
    )
    assert out["dqidt_turbulence"] == pytest.approx(formed / 3, rel=1e-3)
