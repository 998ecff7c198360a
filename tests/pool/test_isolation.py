"""Nothing passes from one env to another, from one call to the next, or from a callback into the physics."""

import mujoco
import numpy as np
import pytest

from pyx_pool import CONTROL_FUNCTION, BatchEnvPool

USER = mujoco.mjtState.mjSTATE_USER
ZERO = np.zeros((4, 2))


def test_control_none_means_zero_control(pool, state, assert_same):
    expected = pool.step(state, nstep=3, control=ZERO)
    pool.step(state, nstep=3, control=ZERO + 5)
    assert_same(pool.step(state, nstep=3), expected)


def test_no_user_input_outlives_its_call(model, state, reference, assert_same):
    with BatchEnvPool(model, nbatch=4, nthread=0) as pool:
        pool.step(state, nstep=1, control_spec=USER, control=np.ones((4, mujoco.mj_stateSize(model, USER))))
        assert_same(
            pool.step(state, nstep=3, return_sensor=True), reference.open_loop(model, state, np.zeros((4, 3, 2)))
        )


@pytest.mark.parametrize("loop", ["control", "Python", "C"])
def test_userdata_lasts_for_one_envs_call(model, state, as_c_function, loop):
    def count(model, data):
        data.userdata[0] += 1

    def law(step, state, sensordata):
        return np.zeros((len(state), 2))

    with BatchEnvPool(model, nbatch=4, nthread=0) as pool:
        callback = {"control": None, "Python": law, "C": as_c_function(law, pool)}[loop]
        mujoco.set_mjcb_control(count)
        try:
            results = [pool.step(state, nstep=3, control_callback=callback, trajectory=["userdata"]) for _ in range(2)]
        finally:
            mujoco.set_mjcb_control(None)
    assert [found["userdata"][..., 0].tolist() for _, found in results] == [[[1, 2, 3]] * 4] * 2


def test_callback_arrays_are_read_only_and_may_be_kept(pool, state, assert_same):
    kept, copies, original = [], [], state.copy()

    def callback(step, state, sensordata):
        for array in (state, sensordata):
            with pytest.raises(ValueError, match="read-only"):
                array[0] = 0
            kept.append(array[1:])
            copies.append(array[1:].copy())
        return ZERO

    outputs = pool.step(state, nstep=4, control_callback=callback, return_sensor=True)
    assert_same(state, original)
    pool.step(state, nstep=4, control_callback=callback)
    for array in (state, *outputs):
        array[:] = -1
    pool.close()
    assert len(kept) == 16
    assert_same(kept, copies)


def test_results_are_new_arrays(pool, state):
    arrays = [state, pool.step(state, nstep=1), pool.step(state, nstep=1), pool.reset(range(4), state)[0]]
    assert not any(np.shares_memory(a, b) for i, a in enumerate(arrays) for b in arrays[:i])


@pytest.mark.parametrize("error", [KeyError("mine"), KeyboardInterrupt(), StopIteration()])
def test_a_callback_exception_propagates_unchanged(pool, state, assert_same, error):
    expected = pool.step(state, nstep=3)

    def callback(step, state, sensordata):
        if step == 2:
            raise error
        return ZERO + 1

    with pytest.raises(type(error)) as caught:
        pool.step(state, nstep=3, control_callback=callback)
    assert caught.value is error
    assert_same(pool.step(state, nstep=3), expected)


@pytest.mark.parametrize(
    "call",
    [
        lambda pool, state: pool.step(state, nstep=1),
        lambda pool, state: pool.forward(state),
        lambda pool, state: pool.set_field_indexed(0, "kp", 0, 1),
        lambda pool, state: pool.close(),
    ],
)
def test_a_callback_may_not_use_or_close_its_pool(pool, state, assert_same, call):
    def callback(step, state, sensordata):
        with pytest.raises(RuntimeError, match="inside a callback"):
            call(pool, state)
        return ZERO

    assert_same(
        pool.step(state, nstep=2, control_callback=callback),
        pool.step(state, nstep=2, control_callback=lambda *_: ZERO),
    )


def test_a_callback_on_a_worker_may_not_either(model, states):
    refused = []

    def function(env, step, state, sensordata, control):
        control[0] = control[1] = 0
        try:
            pool.close()
        except RuntimeError:
            refused.append(env)

    with BatchEnvPool(model, nbatch=64, nthread=4) as pool:
        pool.step(states(model, 64), nstep=4, control_callback=CONTROL_FUNCTION(function))
    assert len(refused) == 64 * 4


def test_a_callback_may_use_another_pool(pool, model, state, assert_same):
    with BatchEnvPool(model, nbatch=4, nthread=2) as other:
        result = pool.step(state, nstep=3, control_callback=lambda _, state, __: other.forward(state)[:, :2].copy())
    expected = pool.step(
        state, nstep=3, control_callback=lambda _, __, sensors: sensors[:, :2].copy(), post_step_forward_sensor=True
    )
    assert_same(result, expected)


def test_sleeping_is_refused(pool, model, state):
    pool.get_model(2).opt.enableflags |= int(mujoco.mjtEnableBit.mjENBL_SLEEP)
    with pytest.raises(RuntimeError, match=r"envs \[2\].*sleeping"):
        pool.step(state, nstep=1)
    with pytest.raises(ValueError, match="sleeping"):
        BatchEnvPool(pool.get_model(2), nbatch=2)


@pytest.mark.skipif(not hasattr(mujoco.mjtEnableBit, "mjENBL_IPC"), reason="this MuJoCo has no IPC contact")
def test_ipc_contact_is_refused(model):
    model.opt.enableflags |= int(mujoco.mjtEnableBit.mjENBL_IPC)
    with pytest.raises(ValueError, match="IPC"):
        BatchEnvPool(model, nbatch=2)
