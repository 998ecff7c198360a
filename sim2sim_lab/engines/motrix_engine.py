"""Motrix, through `motrixsim-core`."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import motrixsim
import numpy as np

from sim2sim_lab.engines.engine import DIVERGENCE_ADVICE, Robot, SimulationError, State
from sim2sim_lab.per_joint import joint_gains
from sim2sim_lab.robots import find_model, load_spec
from sim2sim_lab.settings import EnvConfigError, Settings

log = logging.getLogger(__name__)

# Motrix has no divergence flag. No joint or base of a sound simulation comes near this, in rad/s or m/s.
MAX_SPEED = 1e4


class MotrixEngine:
    def __init__(self, settings: Settings, num_envs: int) -> None:
        if settings.solver.integrator is not None:
            raise EnvConfigError("env.solver.integrator: Motrix has only one integrator. Remove the key.")
        parsed = load_spec(settings.scene).compile()
        if ignored := [parsed.joint(i).name for i in np.flatnonzero(parsed.jnt_actfrclimited)]:
            log.warning("Motrix ignores actuatorfrcrange on %s. Use the actuators' forcerange.", ", ".join(ignored))
        path = find_model(settings.scene.model_file)
        try:
            with _panics_as_errors():
                model: Any = motrixsim.load_model(path)  # its stubs give None for names that load_spec has checked
        except RuntimeError as error:
            raise EnvConfigError(f"env.scene.model_file: MuJoCo reads {path}, but Motrix does not: {error}") from error
        model.options.timestep = settings.sim_dt
        if settings.solver.iterations is not None:
            model.options.max_iterations = settings.solver.iterations
        self._model = model
        self._data = motrixsim.SceneData(model, batch=[num_envs])
        self._base = model.get_link(parsed.body(parsed.jnt_bodyid[0]).name)
        self._feet = [model.get_site(name) for name in settings.scene.feet]
        self._substeps = settings.substeps
        self._servos = isinstance(model.actuators[0], motrixsim.PositionActuator)
        self.control_period = model.options.timestep * self._substeps
        self.robot = self._read_robot(settings)
        if self._servos:
            for actuator, kp, kd in zip(model.actuators, self.robot.kp, self.robot.kd, strict=True):
                actuator.set_kp_override(self._data, _native(np.full(num_envs, kp)))
                actuator.set_damping_override(self._data, _native(np.full(num_envs, kd)))

    def place(self, envs: np.ndarray, qpos: np.ndarray, qvel: np.ndarray) -> State:
        with _panics_as_errors():
            self._data[envs].reset(self._model, _native(to_xyzw(qpos)), _native(qvel), reset_overrides=False)
            return self._read_state()

    def step(self, targets: np.ndarray) -> State:
        data, robot = self._data, self.robot
        with _panics_as_errors():
            if self._servos:
                data.actuator_ctrls = _native(targets)
                self._model.step_n(data, self._substeps)
            else:
                for _ in range(self._substeps):
                    error = targets - data.dof_pos[:, robot.qpos_index]
                    torque = robot.kp * error - robot.kd * data.dof_vel[:, robot.qvel_index]
                    data.actuator_ctrls = _native(np.clip(torque, *robot.force_limits.T))
                    self._model.step(data)
            return self._read_state()

    def randomize(self, friction_scale: np.ndarray, added_mass: np.ndarray) -> None:
        self._base.set_mass_override(self._data, _native(self._base.mass + added_mass))
        for geom in self._model.geoms:
            if not geom.visual_only:
                friction = np.tile(geom.friction, (len(friction_scale), 1))
                friction[:, 0] *= friction_scale
                geom.set_friction_override(self._data, _native(friction))

    def close(self) -> None:
        """Motrix holds nothing but memory."""

    def _read_state(self) -> State:
        data = self._data
        qvel = data.dof_vel
        if broken := np.flatnonzero(~(np.abs(qvel) < MAX_SPEED).all(axis=1)).tolist():
            raise SimulationError(f"Motrix diverged in {len(broken)} envs, such as {broken[:10]}.\n{DIVERGENCE_ADVICE}")
        self._model.forward_kinematic(data)
        return State(
            qpos=to_wxyz(data.dof_pos),
            qvel=qvel,
            # From Motrix's own kinematics: a quaternion written and read back in the same wrong order would look right.
            rotation=self._base.get_rotation_mat(data),
            feet=np.stack([site.get_position(data) for site in self._feet], axis=1),
        )

    def _read_robot(self, settings: Settings) -> Robot:
        actuators = self._model.actuators
        names = [actuator.target_name for actuator in actuators]
        joints = [self._model.get_joint(name) for name in names]
        keyframe = next(key for key in self._model.keyframes if key.name == settings.scene.default_keyframe_name)
        force_limits = np.array([_bounds(actuator.force_range) for actuator in actuators])
        if not self._servos:  # a motor's control is its torque
            force_limits = np.array(
                [np.clip(f, *_bounds(a.ctrl_range)) for f, a in zip(force_limits, actuators, strict=True)]
            )
        own_kp = [actuator.kp for actuator in actuators] if self._servos else None
        own_kd = [actuator.kd or 0.0 for actuator in actuators] if self._servos else None
        return Robot(
            joints=names,
            qpos_index=np.array([joint.dof_pos_index for joint in joints]),
            qvel_index=np.array([joint.dof_vel_index for joint in joints]),
            keyframe_qpos=to_wxyz(np.array(keyframe.dof_pos, dtype=float)),
            base_mass=self._base.mass,
            kp=joint_gains("kp", settings.control.kp, names, own_kp),
            kd=joint_gains("kd", settings.control.kd, names, own_kd),
            force_limits=force_limits,
            joint_limits=np.array([_bounds(joint.range) for joint in joints]),
        )


def to_xyzw(qpos: np.ndarray) -> np.ndarray:
    return np.concatenate([qpos[..., :3], qpos[..., 4:7], qpos[..., 3:4], qpos[..., 7:]], axis=-1)


def to_wxyz(dof_pos: np.ndarray) -> np.ndarray:
    return np.concatenate([dof_pos[..., :3], dof_pos[..., 6:7], dof_pos[..., 3:6], dof_pos[..., 7:]], axis=-1)


def _native(array: np.ndarray) -> np.ndarray:
    """Motrix silently scrambles Fortran-ordered input, which `a[:, index]` produces."""
    return np.ascontiguousarray(array, dtype=np.float32)


def _bounds(limits: Any) -> np.ndarray:
    return np.array([-np.inf, np.inf] if limits is None else limits, dtype=float).reshape(2)


@contextmanager
def _panics_as_errors() -> Iterator[None]:
    """A Rust panic is a BaseException that cannot be imported, and slips past `except Exception`."""
    try:
        yield
    except BaseException as error:
        if type(error).__name__ != "PanicException":
            raise
        raise SimulationError(f"Motrix panicked: {error}") from error
