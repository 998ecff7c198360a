"""Motrix, through `motrixsim-core`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import motrixsim
import mujoco
import numpy as np

from sim2sim_lab.engines.base import DIVERGENCE_ADVICE, State
from sim2sim_lab.errors import EnvConfigError, SimulationError
from sim2sim_lab.robots.feet import FootPoint
from sim2sim_lab.robots.joints import Joints
from sim2sim_lab.robots.mjcf import Mjcf, RobotFile
from sim2sim_lab.settings import EnvSettings

# Motrix has no divergence flag. No joint or base of a sound simulation comes near this, in rad/s or m/s.
MAX_SPEED = 1e4


class MotrixEngine:
    def __init__(self, robot: RobotFile, settings: EnvSettings, num_envs: int) -> None:
        if settings.solver.integrator is not None:
            raise EnvConfigError("env.solver.integrator: Motrix has only one integrator. Remove the key.")
        self._model = model = _load(robot.mjcf)
        model.options.timestep = settings.sim_dt
        if settings.solver.iterations is not None:
            model.options.max_iterations = settings.solver.iterations
        self._data = motrixsim.SceneData(model, batch=[num_envs])
        self._base = model.get_link(robot.base.name)
        self._feet = [self._foot_locator(foot, robot.mjcf) for foot in robot.feet]
        self._substeps = settings.substeps
        self._servos = robot.mjcf.has_servos
        self.control_period = model.options.timestep * self._substeps
        self.joints = self._read_joints(robot.joints)
        applied = np.isclose(self.joints.force_limits, robot.joints.select(self.joints.names).force_limits).all(axis=1)
        ignored = ", ".join(np.array(self.joints.names)[~applied])
        self.warnings = (
            [f"Motrix ignores actuatorfrcrange on {ignored}. Use the actuators' forcerange."] if ignored else []
        )
        if self._servos:
            for actuator, kp, kd in zip(model.actuators, self.joints.kp, self.joints.kd, strict=True):
                self._set_gains(actuator, _native(np.full(num_envs, kp)), _native(np.full(num_envs, kd)))

    def place(self, envs: np.ndarray, qpos: np.ndarray, qvel: np.ndarray) -> State:
        with _panics_as_errors():
            self._data[envs].reset(self._model, _native(to_xyzw(qpos)), _native(qvel), reset_overrides=False)
            return self._read_state()

    def step(self, targets: np.ndarray) -> State:
        data, joints = self._data, self.joints
        with _panics_as_errors():
            if self._servos:
                data.actuator_ctrls = _native(targets)
                self._model.step_n(data, self._substeps)
            else:
                for _ in range(self._substeps):
                    error = targets - data.dof_pos[:, joints.qpos_index]
                    torque = joints.kp * error - joints.kd * data.dof_vel[:, joints.qvel_index]
                    data.actuator_ctrls = _native(np.clip(torque, *joints.force_limits.T))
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
            feet=np.stack([locate(data) for locate in self._feet], axis=1),
        )

    def _foot_locator(self, foot: FootPoint, mjcf: Mjcf) -> Callable[[Any], np.ndarray]:
        if foot.is_site:
            return self._model.get_site(foot.name).get_position
        link = self._model.get_link(mjcf.model.body(foot.body).name)
        return lambda data: link.get_position(data) + link.get_rotation_mat(data) @ foot.offset

    def _read_joints(self, parsed: Joints) -> Joints:
        """The joints in Motrix's own order, with the limits that it applies."""
        actuators = self._model.actuators
        parsed = parsed.select([actuator.target_name for actuator in actuators])
        joints = [self._model.get_joint(name) for name in parsed.names]
        limits = np.array([_bounds(actuator.force_range) for actuator in actuators])
        if not self._servos:  # a motor's control is its torque
            limits = np.array([np.clip(f, *_bounds(a.ctrl_range)) for f, a in zip(limits, actuators, strict=True)])
        return replace(
            parsed,
            qpos_index=np.array([joint.dof_pos_index for joint in joints]),
            qvel_index=np.array([joint.dof_vel_index for joint in joints]),
            force_limits=limits,
            joint_limits=np.array([_bounds(joint.range) for joint in joints]),
        )

    def _set_gains(self, actuator: Any, kp: np.ndarray, kd: np.ndarray) -> None:
        if isinstance(actuator, motrixsim.PositionActuator):
            actuator.set_kp_override(self._data, kp)
        else:  # MuJoCo saves a <position> as a <general>
            actuator.set_gain_override(self._data, kp)
            actuator.set_stiffness_override(self._data, kp)
        actuator.set_damping_override(self._data, kd)


def _load(mjcf: Mjcf) -> Any:
    """The result is `Any` because Motrix's stubs give None for names that `read_mjcf` has checked."""
    try:
        with _panics_as_errors():
            if not mjcf.repairs:
                return motrixsim.load_model(mjcf.path)
            spec = mjcf.spec.copy()
            for texture in spec.textures:
                texture.colorspace = mujoco.mjtColorSpace.mjCOLORSPACE_SRGB  # Motrix rejects "auto".
            return motrixsim.msd.build(motrixsim.msd.from_str(spec.to_xml(), file_path=str(mjcf.path)))
    except RuntimeError as error:
        raise EnvConfigError(f"env.scene.model_file: MuJoCo reads {mjcf.path}, but Motrix does not: {error}") from error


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
