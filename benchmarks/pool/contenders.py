"""Each way to run the workload. All zero the warmstart before each substep, so all reach the same states.

A contender takes a workload and returns `run(ncall) -> (seconds, final qpos)`, which starts from the workload's states
and makes `ncall` consecutive calls of `nstep` substeps.
"""

import time
from collections.abc import Callable
from typing import Any

import mujoco
import numpy as np
from workload import Workload

from pyx_pool import BatchEnvPool, PDController
from pyx_pool.arguments import Floats

Run = Callable[[int], tuple[float, Floats]]


def _chained(work: Workload, step: Callable[[Floats], Floats]) -> Run:
    def run(ncall: int) -> tuple[float, Floats]:
        state, start = work.state, time.perf_counter()
        for _ in range(ncall):
            state = step(state)
        return time.perf_counter() - start, state[:, 1 : 1 + work.model.nq]

    return run


def _in_place(work: Workload, batch: Any, step: Callable[[], None]) -> Run:
    qpos, qvel = batch.bind("qpos"), batch.bind("qvel")

    def run(ncall: int) -> tuple[float, Floats]:
        qpos[:], qvel[:] = np.split(work.state[:, 1:], [work.model.nq], axis=1)
        start = time.perf_counter()
        for _ in range(ncall):
            step()
        return time.perf_counter() - start, qpos

    return run


def ours(work: Workload, pool_class: Any = BatchEnvPool, sensors: bool = False) -> Run:
    pool = pool_class(work.model, nbatch=work.nbatch, nthread=work.nthread)

    def callback(step: int, state: Floats, sensordata: Floats | None) -> Floats:
        return work.pd_of_state(state)

    return _chained(
        work, lambda state: pool.step(state, nstep=work.nstep, control_callback=callback, callback_sensordata=sensors)
    )


def ours_pd(work: Workload) -> Run:
    pool = BatchEnvPool(work.model, nbatch=work.nbatch, nthread=work.nthread)
    pd = PDController(work.kp, work.kd, work.target)
    return _chained(work, lambda state: pool.step(state, nstep=work.nstep, control_callback=pd))


def ours_with_sensors(work: Workload, refresh: Any) -> Run:
    """The callback is given sensors at every substep; the first come from the call before."""
    pool = BatchEnvPool(work.model, nbatch=work.nbatch, nthread=work.nthread)
    sensors = pool.forward(work.state)

    def step(state: Floats) -> Floats:
        nonlocal sensors
        state, sensors = pool.step(
            state,
            nstep=work.nstep,
            control_callback=lambda step, state, sensordata: work.pd_of_state(state),
            initial_sensordata=sensors,
            return_sensor=True,
            post_step_forward_sensor=refresh,
        )
        return state

    return _chained(work, step)


def uni_runtime(work: Workload, sensors: bool = False) -> Run:
    from mujoco_uni.batch_env import BatchEnvPool as TheirPool

    return ours(work, TheirPool, sensors)


def mjbatch_uni(work: Workload) -> Run:
    import mjbatch

    batch = mjbatch.Batch(work.model, work.nbatch, work.nthread)
    warmstart = slice(work.state.shape[1], work.state.shape[1] + work.model.nv)  # it follows the physics state

    def callback(step: int, state: Floats, ctrl: Floats) -> None:
        ctrl[:] = work.pd_of_state(state)
        state[:, warmstart] = 0

    return _in_place(work, batch, lambda: batch.step(nstep=work.nstep, callback=callback))


def mujoco_batch(work: Workload) -> Run:
    from mujoco.batch import Batch

    batch = Batch(work.model, work.nbatch, work.nthread)
    qpos, qvel, ctrl, warmstart = map(batch.bind, ("qpos", "qvel", "ctrl", "qacc_warmstart"))

    def step() -> None:
        for _ in range(work.nstep):
            ctrl[:] = work.pd(qpos, qvel)
            warmstart[:] = 0
            batch.step()

    return _in_place(work, batch, step)


def mujoco_rollout(work: Workload) -> Run:
    """With its checks off and its outputs preallocated, which is as fast as it goes."""
    from mujoco.rollout import Rollout

    rollout = Rollout(nthread=work.nthread)
    models, datas = [work.model] * work.nbatch, [mujoco.MjData(work.model) for _ in range(work.nthread)]
    outputs = [np.empty((work.nbatch, 1, work.state.shape[1])) for _ in range(2)]

    def step(state: Floats) -> Floats:
        for _ in range(work.nstep):
            outputs.reverse()
            control = work.pd_of_state(state)[:, None]
            rollout.rollout(models, datas, state, control, nstep=1, state=outputs[0], skip_checks=True)
            state = outputs[0][:, 0]
        return state

    return _chained(work, step)


PEERS: dict[str, Callable[[Workload], Run]] = {
    "mujoco-uni-runtime": uni_runtime,
    "mjbatch-uni": mjbatch_uni,
    "mujoco.batch": mujoco_batch,
    "mujoco.rollout": mujoco_rollout,
}
