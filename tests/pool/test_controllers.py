"""Native controllers give what the same law gives as a Python callback."""

import ctypes
import subprocess

import mujoco
import numpy as np
import pytest

from pyx_pool import CONTROL_FUNCTION, BatchEnvPool, InstabilityWarning, PDController, Status

GEARS = np.array([2.0, -3.0])
EVERYTHING = {"nstep": 6, "return_sensor": True, "return_control": True}


@pytest.fixture
def model(walker):
    return walker(actuators="motors")


def as_callback(model, pd):
    joints = [model.joint(name) for name in ("right", "left")]  # the actuators' order is not the joints'
    qpos, qvel = [1 + j.qposadr[0] for j in joints], [1 + model.nq + j.dofadr[0] for j in joints]

    def callback(step, state, sensordata):
        torque = pd.kp * (pd.target - state.take(qpos, axis=1)) - pd.kd * state.take(qvel, axis=1)
        return np.clip(torque, -pd.torque_limit, pd.torque_limit) / GEARS

    return callback


@pytest.mark.parametrize("shape", [(), (2,), (4, 2)])
@pytest.mark.parametrize("sensors", ["all", "kinematic", "history"])
@pytest.mark.parametrize(("nthread", "refresh"), [(0, False), (2, True), (8, "posvel")])
def test_pd_equals_numpy(walker, states, reference, assert_same, shape, sensors, nthread, refresh):
    model, rng = walker(sensors, "motors"), np.random.default_rng(1)
    pd = PDController(*(rng.uniform(low, 2 * low, shape) for low in (5, 0.1, 0.1, 0.8)))
    start, warmstart = states(model, 4), rng.normal(size=(4, model.nv))
    options = EVERYTHING | {"post_step_forward_sensor": refresh, "initial_warmstart": warmstart}
    with BatchEnvPool(model, nbatch=4, nthread=nthread) as pool:
        result = pool.step(start, control_callback=pd, **options)
        assert_same(result, pool.step(start, control_callback=as_callback(model, pd), **options))
    plain = reference.closed_loop(model, start, 6, as_callback(model, pd), warmstart=warmstart, refresh=refresh)
    assert_same(result[:2], plain[-1])


def test_pd_torque_is_limited_at_the_joint_and_targets_are_live(pool, state, assert_same):
    pd = PDController(kp=100, kd=0, target=np.array([1.0, -1.0]), torque_limit=[0.5, 0.25])
    assert_same(pool.step(state, nstep=1, control_callback=pd, return_control=True)[1][0, 0] * GEARS, np.r_[0.5, -0.25])
    pd.target *= -1
    assert_same(pool.step(state, nstep=1, control_callback=pd, return_control=True)[1][0, 0] * GEARS, np.r_[-0.5, 0.25])


def test_a_nan_target_is_flagged_not_clipped(pool, state):
    target = np.zeros((4, 2))
    target[1, 0] = np.nan
    with pytest.warns(InstabilityWarning):
        pool.step(state, nstep=2, control_callback=PDController(1, 0, target, torque_limit=1))
    assert pool.status.tolist() == [0, Status.BAD_CONTROL, 0, 0]


def test_pd_refuses_a_position_servo(walker, states):
    model = walker()
    with BatchEnvPool(model, nbatch=1) as pool, pytest.raises(ValueError, match="actuator 1 is not a motor"):
        pool.step(states(model, 1), nstep=1, control_callback=PDController(1, 0, 0))


def test_pd_follows_an_edit_to_a_live_models_actuators(pool, model, state, assert_same):
    pd = PDController(10, 0.1, 0.3)
    before = pool.step(state, nstep=3, control_callback=pd)
    live = pool.get_model(2)
    live.actuator_trnid[0, 0] = model.joint("left").id
    after = pool.step(state, nstep=3, control_callback=pd)
    with BatchEnvPool(live, nbatch=4) as other:
        assert_same(after[2], other.step(state, nstep=3, control_callback=pd)[2])
    assert_same(after[[0, 1, 3]], before[[0, 1, 3]])
    assert not np.allclose(after[2], before[2])

    live.actuator_biastype[1] = mujoco.mjtBias.mjBIAS_AFFINE
    with pytest.raises(ValueError, match="in env 2 actuator 1 is not a motor"):
        pool.step(state, nstep=3, control_callback=pd)


def test_pd_torque_does_not_depend_on_an_envs_gear_or_gain(pool, state, assert_same):
    pd = PDController(10, 0.1, 1, torque_limit=2)
    expected = pool.step(state, nstep=1, control_callback=pd)
    with pytest.warns(UserWarning, match="not position servos"):
        pool.set_field_indexed(1, "kp", 0, 32.0)
    pool.get_model(2).actuator_gear[1, 0] *= 4
    assert_same(pool.step(state, nstep=1, control_callback=pd), expected)


@pytest.mark.parametrize(
    ("pd", "spec", "text"),
    [
        (PDController(np.ones(4), 0, 0), mujoco.mjtState.mjSTATE_CTRL, r"kp must have shape \(4, 2\) or \(2,\)"),
        (PDController(1, 0, 0, torque_limit=[-1, 1]), mujoco.mjtState.mjSTATE_CTRL, "torque_limit must be >= 0"),
        (PDController(1, 0, 0), mujoco.mjtState.mjSTATE_QFRC_APPLIED, "mjSTATE_CTRL"),
    ],
)
def test_pd_refuses_bad_arguments(pool, state, pd, spec, text):
    with pytest.raises(ValueError, match=text):
        pool.step(state, nstep=1, control_callback=pd, control_spec=spec)


def law(env, step, state, sensordata, control):
    control[0] = 0.125 * env - 0.25 * step + state[8] + sensordata[1]
    control[1] = 0


def numpy_law(step, state, sensordata):
    control = np.zeros((len(state), 2))
    control[:, 0] = 0.125 * np.arange(len(state)) - 0.25 * step + state[:, 8] + sensordata[:, 1]
    return control


@pytest.fixture(params=["ctypes", "library", "numba"])
def c_function(request, tmp_path):
    if request.param == "ctypes":
        return CONTROL_FUNCTION(law)
    if request.param == "numba":
        numba = pytest.importorskip("numba")
        return numba.cfunc("void(intc, intc, CPointer(float64), CPointer(float64), CPointer(float64))")(law)
    source = """void law(int e, int t, double *x, double *y, double *u) {
        u[0] = 0.125 * e - 0.25 * t + x[8] + y[1], u[1] = 0;
    }"""
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "law.so"], input=source.encode(), check=True)
    return ctypes.CDLL(str(tmp_path / "law.so")).law


@pytest.mark.parametrize("refresh", [False, True])
def test_c_function_equals_numpy(pool, state, assert_same, c_function, refresh):
    options = EVERYTHING | {"post_step_forward_sensor": refresh}
    assert_same(
        pool.step(state, control_callback=c_function, **options),
        pool.step(state, control_callback=numpy_law, **options),
    )


def test_c_function_gets_null_for_sensors_that_it_declined(pool, state):
    given = []

    @CONTROL_FUNCTION
    def function(env, step, state, sensordata, control):
        given.append(bool(sensordata))
        control[0] = control[1] = 0

    pool.step(state, nstep=2, control_callback=function, callback_sensordata=False, return_sensor=True)
    assert given == [False] * 8


def test_a_control_that_a_c_function_leaves_unwritten_is_flagged(pool, state):
    @CONTROL_FUNCTION
    def function(env, step, state, sensordata, control):
        if env != 2:
            control[0] = control[1] = 0

    with pytest.warns(InstabilityWarning):
        pool.step(state, nstep=2, control_callback=function)
    assert pool.status.tolist() == [0, 0, Status.BAD_CONTROL, 0]


def test_c_function_that_would_crash_is_refused(pool, state):
    with pytest.raises(TypeError, match=r"takes \(c_double\)"):
        pool.step(state, nstep=1, control_callback=ctypes.CFUNCTYPE(None, ctypes.c_double)(print))
    with pytest.raises(ValueError, match="null"):
        pool.step(state, nstep=1, control_callback=CONTROL_FUNCTION())
