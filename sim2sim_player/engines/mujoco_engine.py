"""MuJoCo, through `pyx_pool`."""

import mujoco
import numpy as np

from pyx_pool import BatchEnvPool, Status
from sim2sim_player.engines.base import Dynamics, EngineState
from sim2sim_player.robot import Robot

_BROKEN = int(Status.DIVERGED | Status.BAD_CONTROL)


class MujocoEngine:
    """Steps as a plain loop of `mj_step` would, on every core."""

    def __init__(self, robot: Robot, scene: mujoco.MjSpec, dynamics: Dynamics) -> None:
        model, count = scene.compile(), len(dynamics.mass)
        model.actuator_forcelimited = True
        self._pool = BatchEnvPool(model, nbatch=count, on_unstable="ignore")
        self._qpos = slice(1, 1 + model.nq)  # A row of the pool's state starts with the time.
        self._qvel = slice(1 + model.nq, 1 + model.nq + model.nv)
        self._rows = np.zeros((count, self._pool.nstate))
        self._rows[:, self._qpos] = model.qpos0
        self._sensors = np.zeros((count, model.nsensordata))
        self._warmstart = np.zeros((count, model.nv))
        self._diverged = np.zeros(count, bool)

        names = "actuator_biasprm actuator_forcerange dof_armature geom_friction pair_friction body_mass body_inertia"
        fields = {name: np.repeat(getattr(model, name)[None], count, axis=0) for name in names.split()}
        fields["actuator_biasprm"][..., 1], fields["actuator_biasprm"][..., 2] = -dynamics.stiffness, -dynamics.damping
        fields["actuator_forcerange"][:] = dynamics.force_limits
        fields["dof_armature"][:, robot.qvel_index] = dynamics.armature
        fields["geom_friction"][..., 0] *= dynamics.friction[:, None]
        fields["pair_friction"][..., :2] *= dynamics.friction[:, None, None]
        fields["body_inertia"] *= dynamics.mass[:, None, None]
        fields["body_mass"] *= dynamics.mass[:, None]
        fields["body_mass"][:, robot.base] += dynamics.payload
        self._pool.reset(np.arange(count), self._rows, randomization=fields)

    def place(self, envs: np.ndarray, qpos: np.ndarray, qvel: np.ndarray) -> EngineState:
        rows = self._rows[envs]
        rows[:, self._qpos], rows[:, self._qvel] = qpos, qvel
        self._rows, self._sensors, self._diverged = self._rows.copy(), self._sensors.copy(), self._diverged & ~envs
        self._warmstart[envs] = 0
        self._rows[envs], self._sensors[envs] = self._pool.reset(np.flatnonzero(envs), rows)
        return self._state()

    def step(self, control: np.ndarray, nstep: int, envs: np.ndarray | None = None) -> EngineState:
        ids = None if envs is None or envs.all() else np.flatnonzero(envs)
        rows = slice(None) if ids is None else ids
        self._rows, self._sensors = self._rows.copy(), self._sensors.copy()
        self._rows[rows], self._sensors[rows], self._warmstart[rows] = self._pool.step(
            self._rows[rows],
            nstep=nstep,
            env_ids=ids,
            control=control[rows],
            initial_warmstart=self._warmstart[rows],
            return_sensor=True,
            return_warmstart=True,
        )
        self._diverged = self._diverged | (self._pool.status & _BROKEN != 0)
        return self._state()

    def close(self) -> None:
        self._pool.close()

    def _state(self) -> EngineState:
        return EngineState(self._rows[:, self._qpos], self._rows[:, self._qvel], self._sensors, self._diverged)
