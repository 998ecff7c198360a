"""Parity on the benchmark's real robots, in motion. `make bench-pool` fetches those that are not in ../shared."""

import copy
import importlib
from pathlib import Path

import mujoco
import numpy as np
import pytest

from pyx_pool import BatchEnvPool, PDController

ROOT = Path(__file__).resolve().parents[2]
WHEELS = ROOT / ".venvs/robots"
pytestmark = pytest.mark.filterwarnings("ignore:this model caps the solver")

with pytest.MonkeyPatch.context() as patch:
    patch.syspath_prepend(ROOT / "benchmarks/pool")
    workload = importlib.import_module("workload")


@pytest.fixture(scope="module", params=workload.robots.ROBOTS)
def work(request):
    if not workload.robots.is_here(request.param, WHEELS):
        pytest.skip("its file is not here")
    return workload.make_workload(request.param, WHEELS, 10)


@pytest.mark.parametrize("refresh", [False, True, "posvel"])
def test_chained_calls_equal_a_plain_loop(work, reference, as_c_function, assert_same, refresh):
    def law(step, state, sensordata):
        hold = work.kp * (work.target[0] - state[:, work.qpos]) - work.kd * state[:, work.qvel]
        return hold + 0.01 * np.tanh(sensordata).max(axis=1, keepdims=True, initial=0)

    expected = reference.closed_loop(work.model, work.state, 12, law, refresh=refresh)[-1]
    with BatchEnvPool(work.model, nbatch=work.nbatch, nthread=2, on_unstable="raise") as pool:
        for callback in (law, as_c_function(law, pool)):
            state = work.state
            for _ in range(3):
                state, sensors = pool.step(
                    state, nstep=4, control_callback=callback, post_step_forward_sensor=refresh, return_sensor=True
                )
            assert_same((state, sensors), expected)


def test_randomized_envs_that_carry_the_warmstart(work, reference, assert_same):
    model, pd = work.model, PDController(work.kp, work.kd, work.target)
    with BatchEnvPool(model, nbatch=work.nbatch, nthread=2, on_unstable="raise") as pool:
        pool.reset([3], work.state[[3]], randomization={"body_mass": [1.1 * model.body_mass]})
        *result, controls = pool.step(
            work.state, nstep=20, control_callback=pd, warmstart="carry", return_sensor=True, return_control=True
        )
    heavier = copy.copy(model)
    heavier.body_mass[:] *= 1.1
    mujoco.mj_setConst(heavier, mujoco.MjData(heavier))
    for env in range(work.nbatch):
        expected = reference.open_loop(heavier if env == 3 else model, work.state[[env]], controls[[env]])
        assert_same([rows[[env]] for rows in result], expected)
