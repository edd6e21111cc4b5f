"""The column budgets of water, energy and momentum, for any component. docs/science/physics.md states them."""

from collections import defaultdict

import numpy as np
from harness import CP, EPSILON, LATENT_FUSION, LATENT_VAPORISATION, REAL, compute, exports, layer_mass

TENDENCIES = {"temperature": "dtdt", "q": "dqdt", "q_liquid": "dqldt", "q_ice": "dqidt", "u": "dudt", "v": "dvdt"}
TENDENCIES |= {"q_rain": "dqrdt", "q_snow": "dqsdt", "q_graupel": "dqgdt"}
WATER = ("q", "q_liquid", "q_ice")
ALL_WATER = (*WATER, "q_rain", "q_snow", "q_graupel")
NUMBER_RATES = ("rate_self_collection", "rate_activation")
ROUNDINGS = 20
FASTEST_WAVE = 40  # m s-1


def step_with_budgets(component, inputs, dt, options=None):
    """Takes a step, checks it, and returns all that the component gives."""
    outputs = [name for name in exports(component) if not name.endswith("_band")]
    new = compute(component, inputs, dt, steps=1, outputs=outputs, options=options)
    for name, values in new.items():
        assert np.isfinite(values).all(), name
    for name in (*ALL_WATER, "precip", "snowfall"):
        assert component == "radiation" or np.all(new.get(name, 0) >= 0), name

    mass = layer_mass(inputs)
    out = defaultdict(lambda: np.zeros((len(mass), 1)))  # what a component lacks is zero
    out |= {name: values.astype(float).reshape(len(mass), -1) for name, values in new.items()}
    old = {name: np.asarray(inputs.get(name, 0), REAL) + 0 * mass for name in TENDENCIES}
    rate = {name: out[f"{prefix}_{component}"] for name, prefix in TENDENCIES.items()}
    # Rounding goes with what moves, in any of the schemes, and not with what is there.
    moved = {name: sum((abs(out[n]) for n in new if n.startswith(f"{x}_")), 0 * mass) for name, x in TENDENCIES.items()}

    for name in (name for name, x in TENDENCIES.items() if f"{x}_{component}" in new and name in new):
        kin = ALL_WATER if name in ALL_WATER else [name]
        size = sum(abs(old[n]) + dt * moved[n].max(1, keepdims=True) for n in kin)
        assert np.all(abs(old[name] + dt * rate[name] - out[name]) <= ROUNDINGS * EPSILON * size + 1e-30), name

    def total(values):
        return values.sum(1, keepdims=True)

    def carried(*fluxes):
        return sum(total(abs(out[name])) for name in fluxes)

    def assert_closed(what, rates, inflow, moving, fluxes):
        error = abs(total(rates * mass) - inflow) / (EPSILON * (total(moving * mass) + fluxes) + 1e-30)
        assert error.max() <= ROUNDINGS, f"{what} is off by {error.max():.0f} roundings in column {error.argmax()}"

    def lifted(values):
        return total(out["detrained_mass_flux"]) * np.ptp(values, axis=1, keepdims=True)

    vapour_in = out["evaporation"] + sum(out[name] for name in new if name.startswith("water_added_"))
    water_moved = sum(moved[name] for name in ALL_WATER) + abs(out["condensation_rate"])
    water_moved += sum(abs(out[n]) for n in new if n.startswith("rate_") and n not in NUMBER_RATES)
    water_carried = carried("rain_flux", "snow_flux", "turbulent_water_flux") + lifted(np.c_[old["q"], 0 * mass])
    assert_closed("water", sum(rate[name] for name in ALL_WATER), vapour_in - out["precip"], water_moved, water_carried)

    background = out["background_stress"].max(1, keepdims=True)
    for wind in "uv":
        waves = out[f"orographic_stress_{wind}"]
        stress = out[f"surface_stress_{wind}"] + out[f"low_level_stress_{wind}"] + waves[:, -1:] - waves[:, :1]
        fluxes = carried(f"turbulent_stress_{wind}", f"orographic_stress_{wind}") + background + lifted(old[wind])
        assert_closed(f"momentum in {wind}", rate[wind], -stress, moved[wind], fluxes)

    net_down = out["flux_dn_sw"] - out["flux_up_sw"] + out["flux_dn_lw"] - out["flux_up_lw"]
    heat_in = out["surface_sensible_heat_flux"] + net_down[:, :1] - net_down[:, -1:]
    assert_closed(
        "energy",
        CP * rate["temperature"]
        + LATENT_VAPORISATION * rate["q"]
        - LATENT_FUSION * (rate["q_ice"] + rate["q_snow"] + rate["q_graupel"])
        + sum((old[wind] + dt / 2 * rate[wind]) * rate[wind] for wind in "uv"),
        heat_in + LATENT_VAPORISATION * vapour_in + LATENT_FUSION * out["snowfall"],
        CP * moved["temperature"]
        + LATENT_VAPORISATION * water_moved
        + sum((abs(old[wind]) + dt * moved[wind]) * moved[wind] for wind in "uv"),
        carried("turbulent_heat_flux", "flux_dn_sw", "flux_up_sw", "flux_dn_lw", "flux_up_lw")
        + LATENT_VAPORISATION * water_carried
        + FASTEST_WAVE * background
        + CP * lifted(old["temperature"]),
    )
    return new
