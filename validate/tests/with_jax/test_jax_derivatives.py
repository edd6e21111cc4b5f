"""jax.jvp and jax.grad through the physics. The adjoint runs only on the CPU."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from harness import REAL, need_derivatives, weather
from validate.climate.core import Sphere
from validate.climate.model import Model
from validate.climate.planets import Aquaplanet

from colphys.jax import Physics

OPTION = "cloud.critical_humidity_low"


@pytest.fixture(autouse=True)
def on_the_cpu():
    need_derivatives()
    with jax.default_device(jax.devices("cpu")[0]):
        yield


@pytest.fixture(scope="module")
def fields():
    return {name: values.astype(REAL) for name, values in weather(3, 8, 12).items()}


def outgoing_after_three_steps(components):
    physics = Physics(components, outputs=["flux_up_lw", "flux_up_sw"])

    def total(fields):
        def one(carry, _):
            step = physics.run(*carry, 900)
            return (carry[0] | step.state, step.memory), step.outputs

        outputs = jax.lax.scan(one, (fields, physics.memory(fields)), length=3)[1]
        return (outputs["flux_up_lw"] + outputs["flux_up_sw"])[-1, :, 0].mean()

    return total


def test_grad_is_the_transpose_of_jvp_inside_jit_and_scan(fields):
    fields = fields | {OPTION: REAL.type(0.85), "sw_albedo": REAL.type(0.2)}
    total = outgoing_after_three_steps("physics")
    changes = {name: 1e-3 * values for name, values in fields.items()}
    value, slope = jax.jit(lambda x, dx: jax.jvp(total, (x,), (dx,)))(fields, changes)
    again, gradient = jax.jit(jax.value_and_grad(total))(fields)
    assert value == again == jax.jit(total)(fields)
    assert sum((gradient[name] * changes[name]).sum() for name in fields) == pytest.approx(float(slope), 1e-3)
    assert gradient[OPTION] != 0 and gradient["sw_albedo"] > 10


def test_jacobians_and_sharded_gradients_match_a_difference(fields):
    given = {name: fields[name] for name in ("pressure_hl", "temperature", "q")}
    physics = Physics("irrad", outputs=["flux_up_lw"])

    def outgoing(warming, given=given):
        warmer = given | {"temperature": given["temperature"] + warming}
        return physics.run(warmer, physics.memory(warmer), 900).outputs["flux_up_lw"][:, 0]

    zero = jnp.zeros(12, REAL)
    forward = jax.jacfwd(outgoing)(zero)
    np.testing.assert_allclose(forward.sum(1), outgoing(zero + 0.5) - outgoing(zero - 0.5), rtol=2e-3)
    np.testing.assert_allclose(jax.jacrev(outgoing)(zero), forward, rtol=1e-3, atol=1e-5)
    for kind in (jax.sharding.AxisType.Auto, jax.sharding.AxisType.Explicit):
        mesh = jax.make_mesh((2,), ("columns",), (kind,), devices=jax.devices("cpu"))
        with jax.set_mesh(mesh):
            sharded = jax.device_put(given, jax.NamedSharding(mesh, jax.P("columns")))
            gradient = jax.jit(jax.grad(lambda x: outgoing(0, x).sum()))(sharded)
        np.testing.assert_allclose(gradient["temperature"], forward, rtol=1e-3, atol=1e-5)


def test_a_derivative_that_is_not_finite_shows_in_its_own_column(fields):
    physics = Physics("gwd", outputs=["dudt_gwd"])
    given = {name: values for name, values in fields.items() if name in physics.fields}
    change = np.ones_like(given["u"])
    change[2, 5] = np.inf
    _, found = jax.jvp(lambda u: physics.run(given | {"u": u}, {}, 900).outputs["dudt_gwd"], [given["u"]], [change])
    assert np.flatnonzero(np.isnan(found).any(1)).tolist() == [2]


def test_grad_through_ten_steps_of_an_aquaplanet():
    sphere = Sphere(5, 8)
    planet = Aquaplanet(sphere, None)
    model = Model(sphere, planet, 1800, planet.components, {}, [])
    start = jax.jit(model.start)(model.first_air())

    def last_latent_heat_flux(gustiness):
        def one(state, step):
            state, sample = model.step(state, {"turbulence.gustiness": gustiness}, jnp.int32(0), step)
            return state, sphere.mean(sample["surface_latent_heat_flux"])

        return jax.lax.scan(one, start, jnp.arange(10))[1][-1]

    both = jax.jit(jax.value_and_grad(last_latent_heat_flux))
    values, gradients = zip(*(both(REAL.type(value)) for value in np.linspace(1.16, 1.24, 9)), strict=True)
    slope = np.median(np.diff(values)) / 0.01  # the median passes over a jump, where one column crosses a threshold
    assert gradients[4] == pytest.approx(slope, 0.03) and gradients[4] > 0.1
