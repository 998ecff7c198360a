"""An env that goes wrong is named, and harms neither the others nor the process."""

import mujoco
import numpy as np
import pytest

from pyx_pool import BatchEnvPool, EngineError, InstabilityError, InstabilityWarning, PDController, Status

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


@pytest.mark.parametrize("refresh", [False, True])
def test_with_control_an_env_stops_at_its_first_warning(pool, model, state, assert_same, refresh):
    control, options = np.ones((4, 5, 2)), {"return_sensor": True, "post_step_forward_sensor": refresh}
    control[2, 1] = 0
    expected = pool.step(state, nstep=2, control=control[:, :2], **options)
    control[2, 1] = np.nan

    with pytest.warns(InstabilityWarning, match=r"envs \[2\] had a NaN or huge control"):
        final, sensors = pool.step(state, nstep=5, control=control, **options)

    assert pool.status.tolist() == [0, 0, Status.BAD_CONTROL, 0]
    assert final[:, 0] == pytest.approx(np.array([5, 5, 2, 5]) * model.opt.timestep)
    assert_same((final[2], sensors[2]), (expected[0][2], expected[1][2]))


def test_with_a_callback_a_warning_stops_nothing(pool, model, state):
    with pytest.warns(InstabilityWarning):
        final = pool.step(
            state, nstep=5, control_callback=lambda step, *_: np.full((4, 2), np.nan if step == 1 else 0.0)
        )
    assert (pool.status == Status.BAD_CONTROL).all()
    assert final[:, 0] == pytest.approx(5 * model.opt.timestep)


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
