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
        given = pool.step(start, nstep=4, control=control, warmstart="zero", return_warmstart=True)
        with pytest.warns(UserWarning, match="caps the solver"):
            assert_same(given, pool.step(start, nstep=4, control_callback=lambda *_: control, return_warmstart=True))


def reading_sensors(step, state, sensordata):
    return np.sin(sensordata).sum(axis=1, keepdims=True) * np.array([0.1, -0.2])


@pytest.fixture
def step_0_sees():
    def look(pool, state, **options):
        seen = []
        pool.step(state, nstep=1, control_callback=lambda *args: seen.append(args[2]) or np.ones((4, 2)), **options)
        return seen[0]

    return look


@pytest.mark.parametrize("refresh", [False, True, "posvel"])
@pytest.mark.parametrize("native", [False, True])
@pytest.mark.parametrize("live", [False, True])
def test_a_chain_equals_one_long_call(pool, state, as_c_function, assert_same, refresh, native, live):
    if live:
        pool.get_model(1)
    callback = as_c_function(reading_sensors, pool) if native else reading_sensors
    options = {"control_callback": callback, "post_step_forward_sensor": refresh}
    expected = pool.step(state, nstep=6, **options)
    for nstep in (2, 1, 3):
        state = pool.step(state, nstep=nstep, **options).tolist()  # equal values are enough
    assert_same(state, expected)


@pytest.mark.parametrize(
    "options",
    [
        {"control": np.ones((4, 2))},
        {"control_callback": PDController(3, 0.1, 0.2)},
        {"control_callback": lambda *_: np.ones((4, 2)), "callback_sensordata": False},
    ],
    ids=["control", "pd", "blind callback"],
)
def test_any_kind_of_step_hands_on_its_sensors(walker, states, step_0_sees, assert_same, options):
    model = walker(actuators="motors")
    start = states(model, 4)
    with BatchEnvPool(model, nbatch=4) as pool:
        _, sensors = pool.step(start, nstep=3, return_sensor=True, **options)
        pool.step(start, nstep=1)
        state = pool.step(start, nstep=3, **options)
        assert not np.allclose(pool.forward(state), sensors)  # and a query is not part of the chain
        assert_same(step_0_sees(pool, state), sensors)


def push(pool, state):
    state[2, -1] += 1e-9


def round_to_float32(pool, state):
    state[:] = state.astype(np.float32)


def edit_live_model(pool, state):
    pool.get_model(2).site_pos[1] += 1e-9


def set_mass_to_itself(pool, state):
    pool.set_field_indexed(2, "body_mass", 2, pool.get_field_indexed(2, "body_mass", 2))


@pytest.mark.parametrize("time", [0, 1e6 + 0.02])
@pytest.mark.parametrize("change", [push, round_to_float32, edit_live_model, set_mass_to_itself])
def test_a_small_change_does_not_make_the_sensors_jump(pool, state, step_0_sees, assert_same, change, time):
    state[:, 0] = time
    state, expected = pool.step(state, nstep=2, control=np.ones((4, 2)), return_sensor=True)
    change(pool, state)
    assert_same(step_0_sees(pool, state), expected)


def go_back_a_substep(pool, state):
    state[2, 0] -= 0.004


@pytest.mark.parametrize(
    "change",
    [
        go_back_a_substep,
        lambda pool, state: pool.reset([2], state[[2]]),
        lambda pool, state: pool.reset([2] * 50, state[[0] * 50], skipsensor=True),
    ],
)
def test_only_an_env_that_starts_anew_gets_a_forward(pool, state, step_0_sees, assert_same, change):
    state, expected = pool.step(state, nstep=2, control_callback=reading_sensors, return_sensor=True)
    change(pool, state)
    expected[2] = pool.forward(state)[2]
    assert_same(step_0_sees(pool, state), expected)


def test_rollouts_from_one_state_are_the_same(pool, state, assert_same):
    assert_same(*(pool.step(state, nstep=3, control_callback=reading_sensors) for _ in range(2)))


def test_initial_sensordata_wins_and_results_are_the_callers(pool, state, step_0_sees, assert_same):
    state, sensors = pool.step(state, nstep=2, return_sensor=True)
    expected, sensors[:] = sensors.copy(), 7
    with pytest.raises(ZeroDivisionError):
        pool.step(state, nstep=3, control_callback=lambda step, *_: np.ones((4, 2)) * (1 // (2 - step)))
    assert_same(step_0_sees(pool, state), expected)
    assert_same(step_0_sees(pool, pool.step(state, nstep=1), initial_sensordata=sensors), sensors)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("native", [False, True])
def test_a_capped_solver_is_told_once_about_the_warmstart(walker, states, native):
    model = walker(actuators="motors")
    start, options = states(model, 2), {"control_callback": PDController(1, 0, 0) if native else damping(model)}
    with BatchEnvPool(model, nbatch=2) as pool:
        pool.step(start, nstep=2, **options)
        pool.set_field_indexed(1, "opt.iterations", 0, 2)
        for chosen in ({"nstep": 1}, {"nstep": 2, "warmstart": "zero"}, {"nstep": 2, "warmstart": "carry"}):
            pool.step(start, **chosen, **options)
        pool.step(start, nstep=2)
        with pytest.warns(UserWarning, match='warmstart="carry", which is what mj_step does') as caught:
            pool.step(start, nstep=2, **options)
        pool.step(start, nstep=2, **options)
    assert [warning.filename for warning in caught] == [__file__]
