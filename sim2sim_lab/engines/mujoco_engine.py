"""MuJoCo, through `pyx_pool`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import mujoco
import numpy as np

from pyx_pool import BatchEnvPool, EngineError, InstabilityError, PDController
from sim2sim_lab.engines.base import DIVERGENCE_ADVICE, State
from sim2sim_lab.errors import SimulationError
from sim2sim_lab.robots.mjcf import RobotFile
from sim2sim_lab.settings import EnvSettings, require_known

INTEGRATORS = {name.removeprefix("mjINT_").lower(): value for name, value in mujoco.mjtIntegrator.__members__.items()}


class MujocoEngine:
    def __init__(self, robot: RobotFile, settings: EnvSettings, num_envs: int) -> None:
        spec = robot.mjcf.spec.copy()
        for index, foot in enumerate(robot.feet):
            site = spec.bodies[foot.body].add_site(name=f"sim2sim_sole_{index}", pos=foot.offset)
            spec.add_sensor(type=mujoco.mjtSensor.mjSENS_FRAMEPOS, objtype=mujoco.mjtObj.mjOBJ_SITE, objname=site.name)
        self._model = model = spec.compile()
        model.opt.timestep = settings.sim_dt
        if settings.solver.iterations is not None:
            model.opt.iterations = settings.solver.iterations
        if settings.solver.integrator is not None:
            require_known("env.solver.integrator", [settings.solver.integrator], INTEGRATORS)
            model.opt.integrator = INTEGRATORS[settings.solver.integrator]
        self._substeps = settings.substeps
        self._servos = robot.mjcf.has_servos
        self.control_period = model.opt.timestep * self._substeps
        self.joints = robot.joints
        self.warnings: list[str] = []
        if self._servos:
            model.actuator_gainprm[:, 0] = self.joints.kp
            model.actuator_biasprm[:, 1] = -self.joints.kp
            model.actuator_biasprm[:, 2] = -self.joints.kd

        self._pool = BatchEnvPool(model, nbatch=num_envs, on_unstable="raise")
        self._qpos = slice(1, 1 + model.nq)  # a row of the pool's state starts with the time
        self._qvel = slice(1 + model.nq, 1 + model.nq + model.nv)
        self._feet = slice(model.nsensordata - 3 * len(robot.feet), None)
        self._rows = np.zeros((num_envs, self._pool.nstate))
        self._rows[:, self._qpos] = robot.home
        self._sensors = np.zeros((num_envs, model.nsensordata))
        self._warmstart = np.zeros((num_envs, model.nv))  # Carried, so that the steps equal a plain mj_step loop.

    def place(self, envs: np.ndarray, qpos: np.ndarray, qvel: np.ndarray) -> State:
        rows = self._rows[envs]
        rows[:, self._qpos], rows[:, self._qvel] = qpos, qvel
        self._rows, self._sensors = self._rows.copy(), self._sensors.copy()
        self._warmstart[envs] = 0
        with _failures_as_errors():
            self._rows[envs], self._sensors[envs] = self._pool.reset(np.flatnonzero(envs), rows)
        return self._read_state()

    def step(self, targets: np.ndarray) -> State:
        # A motor's torque is computed anew on every substep; MuJoCo clips it to the model's limits.
        pd = PDController(self.joints.kp, self.joints.kd, targets)
        control: dict[str, Any] = {"control": targets} if self._servos else {"control_callback": pd}
        with _failures_as_errors():
            self._rows, self._sensors, self._warmstart = self._pool.step(
                self._rows,
                nstep=self._substeps,
                warmstart="carry",
                initial_warmstart=self._warmstart,
                return_sensor=True,
                return_warmstart=True,
                **control,
            )
        return self._read_state()

    def randomize(self, friction_scale: np.ndarray, added_mass: np.ndarray) -> None:
        model, count = self._model, len(self._rows)
        mass = np.tile(model.body_mass, (count, 1))
        mass[:, model.jnt_bodyid[0]] += added_mass
        friction = np.tile(model.geom_friction, (count, 1, 1))
        friction[..., 0] *= friction_scale[:, None]
        fields = {"body_mass": mass, "geom_friction": friction.reshape(count, -1)}
        self._pool.reset(np.arange(count), self._rows, randomization=fields)

    def close(self) -> None:
        self._pool.close()

    def _read_state(self) -> State:
        qpos = self._rows[:, self._qpos]
        feet = self._sensors[:, self._feet].reshape(len(qpos), -1, 3)
        return State(qpos, self._rows[:, self._qvel], rotation_matrices(qpos[:, 3:7]), feet)


def rotation_matrices(wxyz: np.ndarray) -> np.ndarray:
    """(n, 4) unit quaternions to (n, 3, 3)."""
    w, x, y, z = wxyz.T
    half = [
        [0.5 - y * y - z * z, x * y - w * z, x * z + w * y],
        [x * y + w * z, 0.5 - x * x - z * z, y * z - w * x],
        [x * z - w * y, y * z + w * x, 0.5 - x * x - y * y],
    ]
    return 2 * np.moveaxis(np.array(half), 2, 0)


@contextmanager
def _failures_as_errors() -> Iterator[None]:
    try:
        yield
    except (InstabilityError, EngineError) as error:
        raise SimulationError(f"MuJoCo broke down: {error}\n{DIVERGENCE_ADVICE}") from error
