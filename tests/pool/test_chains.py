"""A chain of calls, each starting where the last ended, equals one long call."""

import mujoco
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


def write_state(pool, state):
    state[2, -1] += 1e-9


def write_live_model(pool, state):
    pool.get_model(2).site_pos[1] += 0.01


def write_live_option(pool, state):
    pool.get_model(2).opt.gravity[2] = -3


@pytest.mark.parametrize("held_before", [False, True])
@pytest.mark.parametrize(
    "change",
    [
        write_state,
        write_live_model,
        write_live_option,
        lambda pool, state: pool.set_field_indexed(2, "geom_friction", 0, [0.1, 0, 0]),
        lambda pool, state: pool.set_field_indexed(2, "body_mass", 2, 9),
        lambda pool, state: pool.reset([2], state[[2]]),
        lambda pool, state: pool.reset([2], state[[2]], skipsensor=True),
    ],
)
def test_only_the_env_that_changed_gets_a_forward(pool, state, step_0_sees, assert_same, change, held_before):
    if held_before:
        pool.get_all_models()
    state, expected = pool.step(state, nstep=2, control_callback=reading_sensors, return_sensor=True)
    change(pool, state)
    expected[2] = pool.forward(state)[2]
    assert_same(step_0_sees(pool, state), expected)


def test_an_edit_to_any_array_of_a_live_model_gets_a_forward(pool, state, step_0_sees, assert_same):
    live = pool.get_model(2)
    for name in ("qpos_spring", "body_mass", "geom_rgba", "site_size", "tendon_width", "sensor_noise"):
        for index in range(min(9, getattr(live, name).size)):
            ended = pool.step(state, nstep=1, control_callback=reading_sensors)
            getattr(live, name).flat[-index] += 1e-3
            expected = pool.forward(ended)[2]
            assert_same(step_0_sees(pool, ended)[2], expected)


@pytest.mark.parametrize("undone", [False, True])
@pytest.mark.parametrize("kind", ["control", "blind callback", "reset"])
def test_only_an_edit_since_the_last_call_gets_a_forward(walker, states, step_0_sees, assert_same, kind, undone):
    model, control = walker(edit=CAPPED), np.ones((4, 2))
    start = states(model, 4)
    with BatchEnvPool(model, nbatch=4) as pool:
        live = pool.get_model(2)
        live.site_pos[1] += 0.01
        if kind == "reset":
            state, expected = pool.reset(range(4), start, initial_warmstart=np.full((4, model.nv), -1.0))
        else:
            blind = {"control_callback": lambda *_: control, "callback_sensordata": False}
            options = {"control": control} if kind == "control" else blind
            state, expected = pool.step(start, nstep=2, return_sensor=True, **options)
        if undone:
            live.site_pos[:] = model.site_pos
            expected[2] = pool.forward(state)[2]
        assert_same(step_0_sees(pool, state), expected)


def test_a_reset_hands_on_its_sensors(walker, states, step_0_sees, assert_same):
    model = walker(edit=CAPPED)
    with BatchEnvPool(model, nbatch=4) as pool:
        state, sensors = pool.reset(range(4), states(model, 4), initial_warmstart=np.full((4, model.nv), -1.0))
        assert not np.allclose(sensors, pool.forward(state))
        assert_same(step_0_sees(pool, state), sensors)


def test_an_env_that_is_reset_many_times_at_once_keeps_the_last(pool, model, states, step_0_sees, assert_same):
    state, sensors = pool.reset([0, 1, 2, 3] * 50, states(model, 200), chunk_size=1)
    assert_same(step_0_sees(pool, state[-4:]), sensors[-4:])


def test_initial_sensordata_wins_and_results_are_the_callers(pool, state, step_0_sees, assert_same):
    state, sensors = pool.step(state, nstep=2, return_sensor=True)
    expected, sensors[:] = sensors.copy(), 7
    with pytest.raises(ZeroDivisionError):
        pool.step(state, nstep=3, control_callback=lambda step, *_: np.ones((4, 2)) * (1 // (2 - step)))
    assert_same(step_0_sees(pool, state), expected)
    assert_same(step_0_sees(pool, pool.step(state, nstep=1), initial_sensordata=sensors), sensors)


@pytest.mark.parametrize("rows", [4, 600], ids=["watched", "too large to watch"])
def test_an_edit_to_a_live_terrain_gets_a_forward(step_0_sees, assert_same, rows):
    model = mujoco.MjModel.from_xml_string(f"""<mujoco><asset><hfield name="h" nrow="{rows}" ncol="{rows}"
        size="1 1 1 1"/></asset><worldbody><geom type="hfield" hfield="h"/><body pos=".1 .2 2"><joint name="j"/>
        <geom size=".1"/><site name="s" euler="180 0 0"/></body></worldbody>
        <actuator><motor joint="j"/><motor joint="j"/></actuator><sensor><rangefinder site="s"/></sensor></mujoco>""")
    with BatchEnvPool(model, nbatch=4) as pool:
        terrain = pool.get_model(1).hfield_data
        state = pool.step(np.zeros((4, 3)), nstep=1)
        terrain[:] = 0.5
        assert_same(step_0_sees(pool, state)[:, 0], np.array([2, 1.5, 2, 2]))
