"""An env that goes wrong is named, and harms neither the others nor the process."""

import sys
import warnings

import mujoco
import numpy as np
import pytest

from pyx_pool import (
    CONTROL_FUNCTION,
    BatchEnvPool,
    EngineError,
    InstabilityError,
    InstabilityWarning,
    PDController,
    Status,
)

MODES = {
    "control": {},
    "callback": {"control_callback": lambda step, state, sensordata: np.zeros((len(state), 2))},
    "native": {"control_callback": PDController(1, 0.1, 0)},
}


@pytest.fixture
def model(walker):
    return walker(actuators="motors")


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("bad", [np.nan, 1e30])
def test_divergence_is_flagged_once_and_quietly(
    pool, model, state, assert_same, tmp_path, monkeypatch, capfd, mode, bad
):
    monkeypatch.chdir(tmp_path)
    healthy = pool.step(state, nstep=3, **MODES[mode])
    state[[1, 3], 1 + model.nq] = bad

    with pytest.warns(InstabilityWarning, match=r"envs \[1, 3\] diverged") as caught:
        result = pool.step(state, nstep=3, **MODES[mode])

    assert [warning.filename for warning in caught] == [__file__]
    assert pool.status.tolist() == [0, Status.DIVERGED, 0, Status.DIVERGED]
    assert_same(result[[0, 2]], healthy[[0, 2]])
    assert not list(tmp_path.iterdir())
    assert capfd.readouterr() == ("", "")
    pool.step(healthy, nstep=1)
    assert not pool.status.any()


@pytest.fixture
def through(pool):
    """Gives the same `(nbatch, nstep, ncontrol)` controls to each kind of loop."""

    def options(loop, control):
        def function(env, step, state, sensordata, written):
            for i, value in enumerate(control[env, step]):
                written[i] = value

        if loop == "control":
            return {"control": control}
        callback = CONTROL_FUNCTION(function) if "C" in loop else lambda step, *_: control[:, step].copy()
        return {"control_callback": callback, "callback_sensordata": "blind" not in loop, "warmstart": "carry"}

    return options


LOOPS = ["control", "Python", "blind Python", "C", "blind C"]


@pytest.mark.parametrize("loop", LOOPS)
@pytest.mark.parametrize("refresh", [False, True, "posvel"])
@pytest.mark.parametrize(("value", "flag"), [(np.nan, Status.BAD_CONTROL), (5e9, Status.DIVERGED)])
def test_in_every_loop_an_env_stops_after_the_substep_that_fails(
    pool, model, state, through, assert_same, loop, refresh, value, flag
):
    control = np.ones((4, 5, 2))
    options = {"return_sensor": True, "return_warmstart": True, "post_step_forward_sensor": refresh}
    options |= {"outputs": ["light_xpos", "geom_xpos", "cfrc_ext"], "trajectory": ["qvel"]}
    healthy = pool.step(state, nstep=5, control=control, **options)
    control[2, 1] = 0 if np.isnan(value) else value
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", InstabilityWarning)
        short = pool.step(state, nstep=2, control=control[:, :2], **options)
    control[2, 1] = value

    with pytest.warns(InstabilityWarning, match=r"envs \[2\] .* stopped after that substep"):
        result = pool.step(state, nstep=5, **through(loop, control), **options)

    assert pool.status.tolist() == [0, 0, flag, 0]
    for ours, before, whole in zip(*([*each[:3], *each[3].values()] for each in (result, short, healthy)), strict=True):
        assert_same(ours[2], before[2])
        assert_same(ours[[0, 1, 3]], whole[[0, 1, 3]])
    assert_same(result[4]["qvel"][2], short[4]["qvel"][2, [0, 1, 1, 1, 1]])


@pytest.mark.parametrize("loop", LOOPS)
@pytest.mark.parametrize("spec", ["CTRL", "XFRC_APPLIED", "MOCAP_POS", "USERDATA"])
def test_a_bad_control_is_flagged_at_once_and_never_reaches_the_state(walker, states, through, loop, spec):
    model, spec = walker("none", "delayed"), getattr(mujoco.mjtState, f"mjSTATE_{spec}")
    control = np.zeros((2, 2, mujoco.mj_stateSize(model, spec)))
    control[1, 1, 0] = np.nan
    with BatchEnvPool(model, nbatch=2, on_unstable="ignore") as pool:
        final = pool.step(states(model, 2), nstep=2, control_spec=spec, **through(loop, control))
    assert pool.status.tolist() == [0, Status.BAD_CONTROL]
    assert np.isfinite(final).all()


def test_a_state_that_goes_bad_in_the_last_substep_is_flagged():
    model = mujoco.MjModel.from_xml_string(
        '<mujoco><worldbody><body><joint type="slide"/><geom size="1"/></body></worldbody></mujoco>'
    )
    with BatchEnvPool(model, nbatch=1, on_unstable="raise") as pool, pytest.raises(InstabilityError, match="diverged"):
        pool.step([[0, 0.9999e10, 9e9]], nstep=1)


@pytest.mark.parametrize("nthread", [0, 2])
@pytest.mark.parametrize("error", [ValueError("mine"), KeyboardInterrupt()])
def test_an_exception_inside_a_ctypes_function_propagates(model, state, assert_same, nthread, error):
    @CONTROL_FUNCTION
    def function(env, step, state, sensordata, control):
        control[0] = control[1] = 0
        if env == 3 and step == 1:
            raise error

    hook = sys.unraisablehook
    with BatchEnvPool(model, nbatch=4, nthread=nthread) as pool:
        expected = pool.step(state, nstep=3)
        with pytest.raises(type(error)) as caught:
            pool.step(state, nstep=3, control_callback=function)
        assert caught.value is error
        assert sys.unraisablehook is hook
        assert_same(pool.step(state, nstep=3), expected)


def test_another_unraisable_error_during_a_ctypes_function_goes_where_it_did(pool, state, monkeypatch):
    class Broken:
        def __del__(self):
            raise KeyError

    @CONTROL_FUNCTION
    def function(env, step, state, sensordata, control):
        control[0] = control[1] = 0
        Broken()

    heard = []
    monkeypatch.setattr(sys, "unraisablehook", lambda unraisable: heard.append(unraisable.exc_type))
    pool.step(state, nstep=1, control_callback=function)
    assert heard == [KeyError] * 4


def test_reset_flags_the_env_and_not_the_row(pool, model, state):
    state[0, 1 + model.nq] = np.nan
    with pytest.warns(InstabilityWarning, match=r"envs \[3\]"):
        pool.reset([3, 0], state[:2])
    assert pool.status.tolist() == [0, 0, 0, Status.DIVERGED]
    pool.set_field_indexed(0, "gravity", 0, [0, 0, -1])  # runs no MuJoCo
    assert pool.status.tolist() == [0, 0, 0, Status.DIVERGED]


@pytest.mark.filterwarnings("error")
def test_instability_can_raise_or_be_left_to_status(model, states):
    state = states(model, 14)
    state[2:, 1] = np.nan
    with BatchEnvPool(model, nbatch=14, on_unstable="raise") as pool:
        with pytest.raises(InstabilityError, match=r"11\] and 2 more diverged.*QPOS") as caught:
            pool.step(state, nstep=1)
        assert caught.value.env_ids == tuple(range(2, 14))
    with BatchEnvPool(model, nbatch=14, on_unstable="ignore") as pool:
        pool.step(state, nstep=1)
        assert np.flatnonzero(pool.status).tolist() == list(range(2, 14))


def heap_of_balls(outcome):
    """Balls that lie apart in state 0 and all touch in state 1, in an arena too small for the heap.

    Whether that ends in an "error" or a "warning" depends on the size and the version, so plain MuJoCo is asked.
    """
    balls = "".join(f'<body pos="{i} 0 0"><freejoint/><geom size=".1"/></body>' for i in range(12))
    for kib in range(50, 400, 10):
        xml = f'<mujoco><size memory="{kib}K"/><worldbody>{balls}</worldbody><sensor><clock/></sensor></mujoco>'
        model = mujoco.MjModel.from_xml_string(xml)
        data, found = mujoco.MjData(model), []
        data.qpos[::7] *= 0.01
        state = np.array([np.r_[0, qpos, data.qvel] for qpos in (model.qpos0, data.qpos)])
        mujoco.set_mju_user_warning(lambda text, found=found: found.append("warning"))
        try:
            mujoco.mj_step(model, data)
        except mujoco.FatalError:
            found.append("error")
        finally:
            mujoco.set_mju_user_warning(None)
        if found == [outcome]:
            return model, state
    raise AssertionError(f"no arena size gives an {outcome}")


@pytest.mark.parametrize("nthread", [0, 2])
@pytest.mark.parametrize("callback", [None, lambda step, state, sensordata: np.zeros((4, 0))])
def test_arena_overflow_raises_and_the_pool_lives_on(reference, assert_same, nthread, callback):
    model, state = heap_of_balls("error")
    with BatchEnvPool(model, nbatch=4, nthread=nthread) as pool:
        with pytest.raises(EngineError, match=r"envs \[1, 2\].*overflow") as caught:
            pool.step(state[[0, 1, 1, 0]], nstep=3, control_callback=callback)
        assert caught.value.env_ids == (1, 2)
        assert (pool.status & Status.ENGINE_ERROR).tolist() == [0, Status.ENGINE_ERROR, Status.ENGINE_ERROR, 0]

        apart = state[[0] * 4]
        assert_same(
            pool.step(apart, nstep=3, return_sensor=True), reference.open_loop(model, apart, np.zeros((4, 3, 0)))
        )


def test_dropped_constraints_are_flagged():
    model, state = heap_of_balls("warning")
    with BatchEnvPool(model, nbatch=2) as pool, pytest.warns(InstabilityWarning, match=r"envs \[1\] drew a warning"):
        pool.step(state, nstep=1)
    assert pool.status.tolist() == [0, Status.ENGINE_WARNING]


def test_mujoco_outside_the_pool_still_raises_and_warns(state, model):
    small, heap = heap_of_balls("error")
    with BatchEnvPool(small, nbatch=2) as pool, pytest.raises(EngineError):
        pool.step(heap, nstep=1)

    data = mujoco.MjData(small)
    data.qpos[:] = heap[1, 1 : 1 + small.nq]
    with pytest.raises(mujoco.FatalError, match="overflow"):
        mujoco.mj_step(small, data)

    heard, data = [], mujoco.MjData(model)
    data.qvel[0] = state[0, 1] = np.nan
    mujoco.set_mju_user_warning(heard.append)
    try:
        BatchEnvPool(model, nbatch=4, on_unstable="ignore").step(state, nstep=1)
        mujoco.mj_step(model, data)
    finally:
        mujoco.set_mju_user_warning(None)
    assert len(heard) == 1
    assert "QVEL" in heard[0]


@pytest.mark.parametrize("nthread", [0, 2])
def test_a_global_python_callback_that_raises_fails_the_call(model, state, assert_same, nthread):
    with BatchEnvPool(model, nbatch=4, nthread=nthread) as pool:
        expected = pool.step(state, nstep=2)
        mujoco.set_mjcb_passive(lambda model, data: 1 / 0)
        try:
            with pytest.raises((ZeroDivisionError, EngineError)):  # the exception itself is lost on a worker
                pool.step(state, nstep=2)
        finally:
            mujoco.set_mjcb_passive(None)
        assert_same(pool.step(state, nstep=2), expected)


def test_a_nan_position_never_reaches_the_collisions(run_python):
    script = """
        model = mujoco.MjModel.from_xml_string('''<mujoco><asset><mesh name="m" builtin="sphere" params="1"/></asset>
            <worldbody><geom name="a" type="mesh" mesh="m"/><body pos="3 0 0"><freejoint/>
            <geom name="b" type="mesh" mesh="m"/></body></worldbody>
            <sensor><fromto geom1="a" geom2="b" cutoff="9"/><clock/></sensor></mujoco>''')
        state = np.array([np.r_[0, model.qpos0, np.zeros(6)]] * 2)
        state[0, 1:] = np.nan
        pool = BatchEnvPool(model, nbatch=2, on_unstable="ignore")
        print(np.isnan(pool.forward(state)).sum(axis=1), pool.status)
    """
    assert run_python(script).strip() == "[7 0] [1 0]"
