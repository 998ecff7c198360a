"""Stepping some of the envs, and making state rows."""

import mujoco
import numpy as np
import pytest

from pyx_pool import CONTROL_FUNCTION, BatchEnvPool, InstabilityWarning, PDController, Status

IDS = [3, 1]
TARGETS = np.arange(8.0).reshape(4, 2) / 10
KEYS = '<keyframe><key name="low" time="2" act="0.5"/><key name="fast" ctrl="1 2" time="3"/></keyframe></mujoco>'


@pytest.fixture
def model(walker):
    return walker(actuators="motors")


@CONTROL_FUNCTION
def by_env(env, step, state, sensordata, control):
    control[0], control[1] = TARGETS[env] + 0.01 * sensordata[0]


@pytest.mark.parametrize(
    "options",
    [
        lambda ids: {"control": TARGETS[ids]},
        lambda ids: {"control_callback": lambda step, state, sensors: TARGETS[ids] + 0.01 * sensors[:, :2]},
        lambda ids: {"control_callback": PDController(3, 0.1, TARGETS[ids])},
        lambda ids: {"control_callback": by_env},
    ],
    ids=["control", "Python", "PD", "C"],
)
def test_subsets_in_turn_equal_the_whole_batch(model, state, assert_same, options):
    masses = {"body_mass": model.body_mass * np.arange(1, 5)[:, None]}
    extras = {"nstep": 3, "return_sensor": True, "return_control": True, "return_warmstart": True, "outputs": ["xpos"]}
    with BatchEnvPool(model, nbatch=4, nthread=2) as whole, BatchEnvPool(model, nbatch=4, nthread=2) as parts:
        for pool in (whole, parts):
            pool.reset(range(4), state, randomization=masses)
        for _ in range(2):
            *expected, arrays = whole.step(state, **options(slice(None)), **extras)
            for ids in (IDS, [0], [], [2]):
                *result, found = parts.step(state[ids], env_ids=ids, **options(ids), **extras)
                assert_same([*result, found["xpos"]], [rows[ids] for rows in (*expected, arrays["xpos"])])
            state = expected[0]
        assert_same(parts.forward(state[IDS], env_ids=IDS), whole.forward(state)[IDS])


def test_a_subset_flags_the_env_and_not_the_row(pool, state):
    with pytest.warns(InstabilityWarning, match=r"envs \[3\]"):
        pool.step(state[IDS], nstep=2, env_ids=IDS, control=[[np.nan, 0], [0, 0]])
    assert pool.status.tolist() == [0, 0, 0, Status.BAD_CONTROL]


def test_rows_from_keyframes_and_data(walker, reference, assert_same):
    model = walker("history", edit=("</mujoco>", KEYS))
    datas = [mujoco.MjData(model) for _ in range(4)]
    for key in range(2):
        mujoco.mj_resetDataKeyframe(model, datas[key], key)
    mujoco.mj_step(model, datas[3], 5)
    expected = np.array([reference.get_state(model, data) for data in datas])
    with BatchEnvPool(model, nbatch=4) as pool:
        assert_same(pool.state_from(["low", 1, None, datas[3]]), expected)
        assert_same([pool.state_from(0), pool.state_from("fast"), pool.state_from()], list(expected[:3]))
        assert pool.state_from([]).shape == (0, pool.nstate)


def test_a_source_that_does_not_fit_is_refused(walker, pool):
    with pytest.raises(ValueError, match="no keyframes"):
        pool.state_from("home")
    with BatchEnvPool(walker(edit=("</mujoco>", KEYS)), nbatch=1) as keyed:
        with pytest.raises(ValueError, match="no keyframe 'home'; it has 'low', 'fast'"):
            keyed.state_from("home")
        with pytest.raises(ValueError, match=r"keyframe must be in \[0, 2\)"):
            keyed.state_from(2)
        with pytest.raises(ValueError, match=r"'na': 0.*the pool's has .*'na': 1"):
            keyed.state_from(mujoco.MjData(walker(actuators="motors")))
