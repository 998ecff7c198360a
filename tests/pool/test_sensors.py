"""What the sensors read, and that the shortcuts stay out of everyone else's way."""

import ctypes

import mujoco
import numpy as np
import pytest

from pyx_pool import BatchEnvPool


@pytest.mark.parametrize(
    ("sensors", "outputs", "whole_stages"),
    [
        ("kinematic", [], 0),
        ("imu", [], 0),
        ("contacts", [], 0),
        ("imu", ["xpos", "site_xpos", "cvel", "actuator_force", "cfrc_ext"], 0),
        ("imu", ["ten_length"], 1),
        ("posvel", [], 1),
        ("history", [], 1),
    ],
)
def test_a_refresh_runs_the_whole_position_stage_only_if_it_must(
    walker, states, lane_data, sensors, outputs, whole_stages
):
    model = walker(sensors)
    with BatchEnvPool(model, nbatch=1) as pool:
        pool.step(states(model, 1), nstep=3, post_step_forward_sensor="posvel", outputs=outputs)
        assert lane_data(pool).timer[mujoco.mjtTimer.mjTIMER_POSITION].number == 3 + whole_stages


def test_shortcuts_follow_an_edit_to_a_live_models_sensors(walker, states, reference, assert_same):
    model, edited = walker('<gyro site="imu"/>'), walker('<accelerometer site="imu"/>')
    start, control = states(model, 1), np.ones((1, 3, model.nu))
    with BatchEnvPool(model, nbatch=1) as pool:
        live = pool.get_model(0)
        pool.step(start, nstep=1)
        live.sensor_type[:], live.sensor_needstage[:] = edited.sensor_type, edited.sensor_needstage
        assert_same(pool.forward(start), reference.forward(edited, start))
        for refresh in (True, "posvel"):
            result = pool.step(start, nstep=3, control=control, return_sensor=True, post_step_forward_sensor=refresh)
            assert_same(result, reference.open_loop(edited, start, control, refresh=refresh))


def test_an_envs_energy_is_its_own(walker, states, assert_same):
    model, results = walker("<e_kinetic/><e_potential/>"), []
    for flags in (0, int(mujoco.mjtEnableBit.mjENBL_ENERGY)):
        model.opt.enableflags = flags
        with BatchEnvPool(model, nbatch=3, nthread=0) as pool:
            results.append(pool.step(states(model, 3), nstep=1, return_sensor=True))
    assert_same(*results)


@pytest.mark.parametrize(
    "sensors", ["none", "kinematic", "posvel", "contacts", "all", "history", "<e_kinetic/><e_potential/>"]
)
def test_forward_and_reset_equal_mj_forward(walker, states, reference, assert_same, sensors):
    model = walker(sensors)
    start = states(model, 4)
    expected = reference.forward(model, start)
    with BatchEnvPool(model, nbatch=4, nthread=2) as pool:
        assert_same(pool.forward(start), expected)
        assert_same(pool.reset([3, 1], start[:2]), (start[:2], expected[:2]))


def test_forward_uses_the_warmstart(walker, states, reference, assert_same):
    model = walker(edit=("<option ", '<option iterations="1" '))
    start = states(model, 1)
    data = reference.load(model, start[0])
    mujoco.mj_forward(model, data)
    data.qacc_warmstart[:] = data.qacc
    mujoco.mj_forward(model, data)
    with BatchEnvPool(model, nbatch=1) as pool:
        assert_same(pool.forward(start, initial_warmstart=[data.qacc_warmstart])[0], data.sensordata)
        assert not np.allclose(pool.forward(start)[0], data.sensordata)


def test_skipsensor_gives_zeros(pool, state):
    assert pool.forward(state).any()
    assert not pool.forward(state, skipsensor=True).any()
    assert not pool.reset([0, 1], state[:2], skipsensor=True)[1].any()


def test_initial_sensordata_is_what_step_0_sees(pool, model, state, assert_same):
    given, seen = np.full((4, model.nsensordata), 3.0), []

    def callback(step, state, sensordata):
        seen.append(sensordata)
        return np.zeros((4, model.nu))

    pool.step(state, nstep=1, control_callback=callback, initial_sensordata=given)
    assert_same(seen, [given])
    assert given.flags.writeable


def test_refresh_keeps_the_control(walker, states):
    model = walker('<actuatorfrc actuator="a"/>', "motors")
    with BatchEnvPool(model, nbatch=1) as pool:
        _, force = pool.step(
            states(model, 1), nstep=2, control=[[7, 0]], return_sensor=True, post_step_forward_sensor=True
        )
    assert force[0, 0] == 7


def test_a_model_with_sensors_disabled_stays_so(walker, states):
    model = walker()
    model.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_SENSOR)
    with BatchEnvPool(model, nbatch=2, nthread=0) as pool:
        assert not pool.step(states(model, 2), nstep=3, return_sensor=True)[1].any()


def test_sensors_are_computed_for_a_global_callback(pool, model, state, reference, assert_same):
    def control(model, data):
        data.ctrl[0] = 10 * data.sensordata[1]

    mujoco.set_mjcb_control(control)
    try:
        result = pool.step(state, nstep=4)
        expected, _ = reference.open_loop(model, state, np.zeros((4, 4, 0)), spec=0)
    finally:
        mujoco.set_mjcb_control(None)
    assert_same(result, expected)
    assert not np.allclose(result, pool.step(state, nstep=4))


def test_the_profiler_is_muted_in_the_pool_only(pool, model, state):
    hook = ctypes.c_void_p.in_dll(ctypes.CDLL(mujoco._functions.__file__), "mjcb_time")
    ticks, original = [], hook.value
    clock = ctypes.CFUNCTYPE(ctypes.c_double)(lambda: ticks.append(0) or len(ticks))
    data = mujoco.MjData(model)
    hook.value = installed = ctypes.cast(clock, ctypes.c_void_p).value
    try:
        pool.step(state, nstep=3)
        assert not ticks
        assert hook.value == installed
        mujoco.mj_step(model, data)
    finally:
        hook.value = original
    assert data.timer[mujoco.mjtTimer.mjTIMER_STEP].duration > 0
