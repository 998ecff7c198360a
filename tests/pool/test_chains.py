"""A chain of calls, each starting where the last ended, equals one long call."""

import numpy as np
import pytest

from pyx_pool import BatchEnvPool, PDController

CAPPED = "<option ", '<option iterations="1" '  # with one solver iteration, the result shows which warmstart was used


def damping(model):
    def law(step, state, sensordata):
        return -0.2 * state[:, 1 + model.nq : 1 + model.nq + model.nu]

    return law


@pytest.mark.parametrize("refresh", [False, True, "posvel"])
@pytest.mark.parametrize("kind", ["python", "pd", "control"])
def test_a_chain_that_carries_the_warmstart_equals_a_plain_loop(walker, states, reference, assert_same, kind, refresh):
    model = walker(actuators="motors", edit=CAPPED)
    start = states(model, 3)
    options = {
        "python": {"control_callback": damping(model)},
        "pd": {"control_callback": PDController(3, 0.1, 0.2)},
        "control": {"control": np.ones((3, model.nu))},
    }[kind] | {"post_step_forward_sensor": refresh, "return_sensor": True, "return_control": True}

    state, warmstart, controls = start, None, []
    with BatchEnvPool(model, nbatch=3, nthread=2) as pool:
        for _ in range(3):
            state, sensors, applied, warmstart = pool.step(
                state, nstep=3, warmstart="carry", initial_warmstart=warmstart, return_warmstart=True, **options
            )
            controls.append(applied)
        zeroed = pool.step(start, nstep=9, warmstart="zero", **options)[0]

    assert_same((state, sensors), reference.open_loop(model, start, np.hstack(controls), refresh=refresh))
    assert not np.allclose(state, zeroed)


def test_given_controls_may_zero_the_warmstart_too(walker, states, assert_same):
    model = walker(edit=CAPPED)
    start, control = states(model, 3), np.ones((3, model.nu))
    with BatchEnvPool(model, nbatch=3) as pool:
        assert_same(
            pool.step(start, nstep=4, control=control, warmstart="zero", return_warmstart=True),
            pool.step(start, nstep=4, control_callback=lambda *_: control, return_warmstart=True),
        )
