"""Each way to step the workload. All reach the same states.

Under the PD law, all zero the warmstart before each substep. Those named "control" hold one control for the call, start
it from a zero warmstart, and return no sensors.

A contender takes a workload, and returns a function that makes one call of `nstep` substeps and gives the state rows.
With `restart`, the call starts from the workload's states, and otherwise from where the last one ended.
"""

import ctypes
from collections.abc import Callable
from functools import partial
from typing import Any

import mujoco
import numpy as np
from workload import Workload

from pyx_pool import BatchEnvPool, PDController

Step = Callable[[bool], np.ndarray]


def _chained(work: Workload, step: Callable[[np.ndarray], np.ndarray]) -> Step:
    state = work.state

    def call(restart: bool) -> np.ndarray:
        nonlocal state
        state = step(work.state if restart else state)
        return state

    return call


def _in_place(work: Workload, rows: np.ndarray, step: Callable[[], None]) -> Step:
    def call(restart: bool) -> np.ndarray:
        if restart:
            rows[:, : work.state.shape[1]] = work.state
        step()
        return rows

    return call


def uni_pool(work: Workload) -> Any:
    from mujoco_uni.batch_env import BatchEnvPool as TheirPool

    return TheirPool(work.model, nbatch=work.nbatch, nthread=work.workers)


def our_pool(work: Workload) -> BatchEnvPool:
    return BatchEnvPool(work.model, nbatch=work.nbatch, nthread=work.nthread, on_unstable="raise")


def pool_step(
    work: Workload, make: Callable[[Workload], Any] = our_pool, controller: Any = None, **options: Any
) -> Step:
    callback = controller or (lambda step, state, sensordata: work.pd(state))
    return _chained(work, partial(make(work).step, nstep=work.nstep, control_callback=callback, **options))


def pool_control(work: Workload, make: Callable[[Workload], Any] = our_pool) -> Step:
    pool, control, nstep = make(work), work.held, work.nstep
    return _chained(work, lambda state: pool.step(state, nstep=nstep, control=control))


def _batch_control(work: Workload, batch: Any, rows: np.ndarray) -> Step:
    ctrl, warmstart, control, nstep = batch.bind("ctrl"), batch.bind("qacc_warmstart"), work.held, work.nstep

    def step() -> None:
        ctrl[:], warmstart[:] = control, 0
        batch.step(nstep=nstep)

    return _in_place(work, rows, step)


def ours(work: Workload, law: ctypes.CDLL) -> dict[str, Step]:
    pointers = [ctypes.c_void_p(array.ctypes.data) for array in (work.kp, work.target)]
    law.set_law(pointers[0], ctypes.c_double(work.kd), pointers[1], work.model.nu, work.qpos.start, work.qvel.start)
    return {
        "callback": pool_step(work),
        "control": pool_control(work),
        "workers": pool_step(work, controller=PDController(work.kp, work.kd, work.target)),
        "callback, fresh": pool_step(work, post_step_forward_sensor="posvel"),
        "workers, fresh": pool_step(work, controller=law.control, post_step_forward_sensor="posvel"),
    }


def uni_runtime(work: Workload) -> dict[str, Step]:
    return {
        "mujoco-uni-runtime": pool_step(work, uni_pool),
        "mujoco-uni-runtime, control": pool_control(work, uni_pool),
        "mujoco-uni-runtime, fresh": pool_step(work, uni_pool, post_step_forward_sensor=True),
    }


def mjbatch_uni(work: Workload) -> dict[str, Step]:
    import mjbatch

    batch, other = (mjbatch.Batch(work.model, work.nbatch, work.nthread) for _ in range(2))
    warmstart = slice(work.state.shape[1], work.state.shape[1] + work.model.nv)  # it follows the physics state

    def callback(step: int, state: np.ndarray, ctrl: np.ndarray) -> None:
        ctrl[:] = work.pd(state)
        state[:, warmstart] = 0

    return {
        "mjbatch-uni": _in_place(work, batch.bind("state"), partial(batch.step, nstep=work.nstep, callback=callback)),
        "mjbatch-uni, control": _batch_control(work, other, other.bind("state")),
    }


def _mujoco_batch(work: Workload, stage: mujoco.mjtStage, persistent: bool = False) -> Step:
    from mujoco.batch import Batch

    batch = Batch(work.model, work.nbatch, work.nthread, persistent)
    ctrl, warmstart, _ = map(batch.bind, ("ctrl", "qacc_warmstart", "sensordata"))

    def step() -> None:
        for _ in range(work.nstep):
            ctrl[:] = work.pd(batch.state)
            warmstart[:] = 0
            batch.step(stage=stage.value)

    return _in_place(work, batch.state, step)


def _mujoco_rollout(work: Workload) -> Step:
    """With its checks off and its outputs preallocated, which is as fast as it goes."""
    from mujoco.rollout import Rollout

    rollout = Rollout(nthread=work.workers)
    models, datas = [work.model] * work.nbatch, [mujoco.MjData(work.model) for _ in range(work.nthread)]
    outputs = [np.empty((work.nbatch, 1, work.state.shape[1])) for _ in range(2)]
    options = {"nstep": 1, "sensordata": np.empty((work.nbatch, 1, work.model.nsensordata)), "skip_checks": True}

    def step(state: np.ndarray) -> np.ndarray:
        for _ in range(work.nstep):
            outputs.reverse()
            rollout.rollout(models, datas, state, work.pd(state)[:, None], state=outputs[0], **options)
            state = outputs[0][:, 0]
        return state

    return _chained(work, step)


def _rollout_control(work: Workload) -> Step:
    from mujoco.rollout import Rollout

    rollout = Rollout(nthread=work.workers)
    models, datas = [work.model] * work.nbatch, [mujoco.MjData(work.model) for _ in range(work.nthread)]
    control = np.repeat(work.held[:, None], work.nstep, axis=1)
    states = np.empty((work.nbatch, work.nstep, work.state.shape[1]))

    def step(state: np.ndarray) -> np.ndarray:
        rollout.rollout(models, datas, state, control, nstep=work.nstep, state=states, skip_checks=True)
        return states[:, -1].copy()

    return _chained(work, step)


def mujoco_itself(work: Workload) -> dict[str, Step]:
    from mujoco.batch import Batch

    batch = Batch(work.model, work.nbatch, work.nthread)
    return {
        "mujoco.batch, control": _batch_control(work, batch, batch.state),
        "mujoco.rollout, control": _rollout_control(work),
        "mujoco.batch": _mujoco_batch(work, mujoco.mjtStage.mjSTAGE_NONE),
        "mujoco.batch, fresh": _mujoco_batch(work, mujoco.mjtStage.mjSTAGE_VEL),
        "persistent mujoco.batch, fresh": _mujoco_batch(work, mujoco.mjtStage.mjSTAGE_VEL, persistent=True),
        "mujoco.rollout": _mujoco_rollout(work),
    }


PEERS = {"mujoco-uni-runtime": uni_runtime, "mjbatch-uni": mjbatch_uni, "mujoco": mujoco_itself}
