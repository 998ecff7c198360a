"""MuJoCo, through `pyx_pool`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import mujoco
import numpy as np

from pyx_pool import BatchEnvPool, EngineError, InstabilityError, PDController
from sim2sim_lab.engines.engine import DIVERGENCE_ADVICE, Robot, SimulationError, State
from sim2sim_lab.per_joint import joint_gains
from sim2sim_lab.robots import load_spec
from sim2sim_lab.settings import Settings, require_known

INTEGRATORS = {name.removeprefix("mjINT_").lower(): value for name, value in mujoco.mjtIntegrator.__members__.items()}


class MujocoEngine:
    def __init__(self, settings: Settings, num_envs: int) -> None:
        spec = load_spec(settings.scene)
        for foot in settings.scene.feet:
            spec.add_sensor(type=mujoco.mjtSensor.mjSENS_FRAMEPOS, objtype=mujoco.mjtObj.mjOBJ_SITE, objname=foot)
        self._model = model = spec.compile()
        model.opt.timestep = settings.sim_dt
        if settings.solver.iterations is not None:
            model.opt.iterations = settings.solver.iterations
        if settings.solver.integrator is not None:
            require_known("env.solver.integrator", [settings.solver.integrator], INTEGRATORS)
            model.opt.integrator = INTEGRATORS[settings.solver.integrator]
        self._substeps = settings.substeps
        self._servos = model.actuator_biastype[0] != mujoco.mjtBias.mjBIAS_NONE
        self.control_period = model.opt.timestep * self._substeps
        self.robot = robot = self._read_robot(settings)
        if self._servos:
            model.actuator_gainprm[:, 0] = robot.kp
            model.actuator_biasprm[:, 1] = -robot.kp
            model.actuator_biasprm[:, 2] = -robot.kd

        self._pool = BatchEnvPool(model, nbatch=num_envs, on_unstable="raise")
        self._qpos = slice(1, 1 + model.nq)  # a row of the pool's state starts with the time
        self._qvel = slice(1 + model.nq, 1 + model.nq + model.nv)
        self._feet = slice(model.nsensordata - 3 * len(settings.scene.feet), None)
        self._rows = np.zeros((num_envs, self._pool.nstate))
        self._rows[:, self._qpos] = robot.keyframe_qpos
        self._sensors = np.zeros((num_envs, model.nsensordata))

    def place(self, envs: np.ndarray, qpos: np.ndarray, qvel: np.ndarray) -> State:
        rows = self._rows[envs]
        rows[:, self._qpos], rows[:, self._qvel] = qpos, qvel
        self._rows, self._sensors = self._rows.copy(), self._sensors.copy()
        with _failures_as_errors():
            self._rows[envs], self._sensors[envs] = self._pool.reset(np.flatnonzero(envs), rows)
        return self._read_state()

    def step(self, targets: np.ndarray) -> State:
        # A motor's torque is computed anew on every substep; MuJoCo clips it to the model's limits.
        pd = PDController(self.robot.kp, self.robot.kd, targets)
        control: dict[str, Any] = {"control": targets} if self._servos else {"control_callback": pd}
        with _failures_as_errors():
            self._rows, self._sensors = self._pool.step(self._rows, nstep=self._substeps, return_sensor=True, **control)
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

    def _read_robot(self, settings: Settings) -> Robot:
        model = self._model
        joints = model.actuator_trnid[:, 0]
        names = [model.joint(joint).name for joint in joints]
        force_limits = _bounds(model.actuator_forcerange, model.actuator_forcelimited)
        if not self._servos:  # a motor's control is its torque
            force_limits = _narrowed(force_limits, _bounds(model.actuator_ctrlrange, model.actuator_ctrllimited))
        own_kp = model.actuator_gainprm[:, 0] if self._servos else None
        own_kd = -model.actuator_biasprm[:, 2] if self._servos else None
        return Robot(
            joints=names,
            qpos_index=model.jnt_qposadr[joints],
            qvel_index=model.jnt_dofadr[joints],
            keyframe_qpos=model.key(settings.scene.default_keyframe_name).qpos.copy(),
            base_mass=float(model.body_mass[model.jnt_bodyid[0]]),
            kp=joint_gains("kp", settings.control.kp, names, own_kp),
            kd=joint_gains("kd", settings.control.kd, names, own_kd),
            force_limits=_narrowed(force_limits, _bounds(model.jnt_actfrcrange, model.jnt_actfrclimited)[joints]),
            joint_limits=_bounds(model.jnt_range, model.jnt_limited)[joints],
        )


def rotation_matrices(wxyz: np.ndarray) -> np.ndarray:
    """(n, 4) unit quaternions to (n, 3, 3)."""
    w, x, y, z = wxyz.T
    half = [
        [0.5 - y * y - z * z, x * y - w * z, x * z + w * y],
        [x * y + w * z, 0.5 - x * x - z * z, y * z - w * x],
        [x * z - w * y, y * z + w * x, 0.5 - x * x - y * y],
    ]
    return 2 * np.moveaxis(np.array(half), 2, 0)


def _bounds(ranges: np.ndarray, limited: np.ndarray) -> np.ndarray:
    return np.where(limited[:, None], ranges, [-np.inf, np.inf])


def _narrowed(limits: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.clip(limits, others[:, :1], others[:, 1:])


@contextmanager
def _failures_as_errors() -> Iterator[None]:
    try:
        yield
    except (InstabilityError, EngineError) as error:
        raise SimulationError(f"MuJoCo broke down: {error}\n{DIVERGENCE_ADVICE}") from error
