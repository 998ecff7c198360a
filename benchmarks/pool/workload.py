"""What every contender is given: a model on torque motors, states in motion, and a PD law in NumPy."""

from dataclasses import dataclass, replace
from pathlib import Path

import mujoco
import numpy as np
import robots

FULLPHYSICS = int(mujoco.mjtState.mjSTATE_FULLPHYSICS)


@dataclass(frozen=True)
class Workload:
    model: mujoco.MjModel
    state: np.ndarray
    target: np.ndarray
    kp: np.ndarray
    kd: float
    qpos: slice  # the actuated joints, in a state row
    qvel: slice
    nstep: int = 4
    nthread: int = 1

    @property
    def nbatch(self) -> int:
        return len(self.state)

    @property
    def workers(self) -> int:
        """For the peers in which 0 means that the caller works, and 1 that it waits for one thread."""
        return self.nthread if self.nthread > 1 else 0

    def pd(self, state: np.ndarray) -> np.ndarray:
        """Every peer's state rows also start with the time, qpos and qvel."""
        return self.kp * (self.target - state[:, self.qpos]) - self.kd * state[:, self.qvel]

    @property
    def held(self) -> np.ndarray:
        """Controls to hold for a whole call: gentle, so that no robot is thrown about."""
        return 0.1 * self.pd(self.state)

    def last(self, nbatch: int) -> "Workload":
        return replace(self, state=self.state[-nbatch:], target=self.target[-nbatch:])


def make_workload(name: str, wheels: Path, nbatch: int, visual: bool = True) -> Workload:
    """Each env is caught up to 0.4 s after its start pose, chasing joint targets that jump every 40 ms."""
    (model, kp), robot = robots.load(name, wheels, visual), robots.ROBOTS[name]
    data, rng = mujoco.MjData(model), np.random.default_rng(0)
    joint = model.actuator_trnid[0, 0]
    qpos, qvel = 1 + int(model.jnt_qposadr[joint]), 1 + model.nq + int(model.jnt_dofadr[joint])
    qpos, qvel = slice(qpos, qpos + model.nu), slice(qvel, qvel + model.nu)

    start = np.zeros(mujoco.mj_stateSize(model, FULLPHYSICS))
    start[1 : 1 + model.nq] = model.key_qpos[0] if model.nkey else model.qpos0
    start[1 : 1 + len(robot.pose)] = robot.pose
    targets = start[qpos] + rng.uniform(-0.3, 0.3, (nbatch + 1, model.nu))
    states, state = np.empty((nbatch, len(start))), start.copy()
    for env in range(nbatch):
        if env % 10 == 0:
            mujoco.mj_setState(model, data, start, FULLPHYSICS)
        for _ in range(round(0.04 / model.opt.timestep)):
            mujoco.mj_getState(model, data, state, FULLPHYSICS)
            data.ctrl[:] = kp * (targets[env] - state[qpos]) - robot.kd * state[qvel]
            mujoco.mj_step(model, data)
        mujoco.mj_getState(model, data, states[env], FULLPHYSICS)
    if data.warning.number.any():
        raise RuntimeError(f"{name} is unstable under this controller")
    return Workload(model, states, targets[1:], kp, robot.kd, qpos, qvel)
