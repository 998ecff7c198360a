"""Motrix, through `motrixsim-core`."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import mujoco
import numpy as np

from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.text import short
from sim2sim_player.engines.base import Dynamics, EngineState
from sim2sim_player.robot import Robot

# Its warnings give lines of the XML that we generate as if they were the user's. It reads this when it is imported.
os.environ.setdefault("RUST_LOG", "error")
import motrixsim

_GROUND_BIT = 1 << 30
MAX_SPEED = 1e4
"""Motrix has no flag for divergence. No joint or base of a sound simulation comes near this, in rad/s or m/s."""


class MotrixEngine:
    """Loads the scene as MuJoCo writes it. Motrix has one integrator, and keeps its quaternions as xyzw."""

    def __init__(self, robot: Robot, scene: mujoco.MjSpec, dynamics: Dynamics) -> None:
        if (dynamics.force_limits != dynamics.force_limits[0]).any():
            raise Sim2SimError("Motrix cannot give the episodes of one batch different force limits.")
        for actuator, limits in zip(scene.actuators, dynamics.force_limits[0], strict=True):
            actuator.biasprm[1:3] = -1  # If it is loaded without damping, what is set later escapes the force limit.
            actuator.forcelimited, actuator.forcerange = mujoco.mjtLimited.mjLIMITED_TRUE, limits.clip(-1e9, 1e9)
        for texture in scene.textures:
            texture.colorspace = mujoco.mjtColorSpace.mjCOLORSPACE_SRGB  # Motrix rejects "auto".
        if (dynamics.friction != 1).any():
            _unpair_ground(scene)
        reference, count = scene.compile(), len(dynamics.mass)
        with _failures(f"MuJoCo reads {short(robot.path)}, but Motrix does not"):
            model: Any = motrixsim.msd.build(motrixsim.msd.from_str(_xml(scene), file_path=str(robot.path)))
        self._model, self._data = model, motrixsim.SceneData(model, batch=[count])
        self._rest, self._diverged = reference.qpos0, np.zeros(count, bool)
        self._sensors = [sensor.name for sensor in scene.sensors]
        is_quaternion = reference.sensor_type == mujoco.mjtSensor.mjSENS_FRAMEQUAT
        self._sensor_order = _wxyz_order(reference.nsensordata, reference.sensor_adr[is_quaternion])
        is_free, is_ball = (
            reference.jnt_type == kind for kind in (mujoco.mjtJoint.mjJNT_FREE, mujoco.mjtJoint.mjJNT_BALL)
        )
        self._qpos_order = _wxyz_order(reference.nq, (reference.jnt_qposadr + 3 * is_free)[is_free | is_ball])
        self._vary(robot, dynamics)

    def place(self, envs: np.ndarray, qpos: np.ndarray, qvel: np.ndarray) -> EngineState:
        self._diverged = self._diverged & ~envs
        self._place(envs, qpos, qvel)
        return self._state()

    def step(self, control: np.ndarray, nstep: int, envs: np.ndarray | None = None) -> EngineState:
        with _failures("Motrix broke down"):
            self._data.actuator_ctrls = _native(control)
            self._model.step_n(self._data, nstep)
        qvel = self._data.dof_vel
        if (broken := ~(np.abs(qvel).max(axis=1) < MAX_SPEED)).any():  # Left as they are, they would make it panic.
            self._place(broken, np.tile(self._rest, (broken.sum(), 1)), np.zeros_like(qvel[broken]))
            self._diverged = self._diverged | broken
        return self._state()

    def close(self) -> None:
        """Do nothing, since Motrix holds only memory."""

    def _place(self, envs: np.ndarray, qpos: np.ndarray, qvel: np.ndarray) -> None:
        dof_pos = _native(qpos[:, np.argsort(self._qpos_order)])
        self._data[envs].reset(self._model, dof_pos, _native(qvel), reset_overrides=False)

    def _state(self) -> EngineState:
        if self._sensors:  # A reset leaves them at zero.
            self._model.forward_kinematic(self._data)
        readings = [self._model.get_sensor_value(name, self._data) for name in self._sensors]
        sensors = np.hstack([np.zeros((len(self._diverged), 0)), *readings])
        qpos = self._data.dof_pos[:, self._qpos_order].astype(float)
        return EngineState(qpos, self._data.dof_vel.astype(float), sensors[:, self._sensor_order], self._diverged)

    def _vary(self, robot: Robot, dynamics: Dynamics) -> None:
        model, data = self._model, self._data
        for index, name in enumerate(robot.joints):
            model.get_actuator(name).set_stiffness_override(data, _native(dynamics.stiffness[:, index]))
            model.get_actuator(name).set_damping_override(data, _native(dynamics.damping[:, index]))
            model.get_joint(name).set_armature_override(data, _native(dynamics.armature[:, index]))
        base = model.get_link(robot.model.body(robot.base).name)
        for link in model.links if (dynamics.mass != 1).any() else ():
            link.set_mass_override(data, _native(link.mass * dynamics.mass))
            link.set_inertia_override(data, _native(link.get_inertia_override(data) * dynamics.mass[:, None]))
        base.set_mass_override(data, _native(base.mass * dynamics.mass + dynamics.payload))
        for geom in (geom for geom in model.geoms if not geom.visual_only):
            friction = np.tile(geom.friction, (len(dynamics.friction), 1))
            friction[:, 0] *= dynamics.friction
            geom.set_friction_override(data, _native(friction))


def _xml(scene: mujoco.MjSpec) -> str:
    """MuJoCo leaves out a damping ratio of 1, and Motrix insists on both numbers of a `solref`."""
    return re.sub(r'( solref\w*="[^" ]+)"', r'\1 1"', scene.to_xml())


def _unpair_ground(scene: mujoco.MjSpec) -> None:
    """Motrix cannot vary the friction of a <pair>, so those with the ground become contacts between plain geoms."""
    for pair in list(scene.pairs):
        geoms = scene.geom(pair.geomname1), scene.geom(pair.geomname2)
        ground, solid = sorted(geoms, key=lambda geom: geom.parent.name != "world")
        if ground.parent.name == "world":
            ground.contype, solid.conaffinity = ground.contype | _GROUND_BIT, solid.conaffinity | _GROUND_BIT
            ground.friction[0], solid.friction[0] = min(ground.friction[0], pair.friction[0]), pair.friction[0]
            solid.condim = pair.condim
            scene.delete(pair)


def _wxyz_order(size: int, starts: np.ndarray) -> np.ndarray:
    """The columns that turn a row with xyzw quaternions at `starts` into one with wxyz."""
    order = np.arange(size)
    for start in starts:
        order[start : start + 4] = start + np.array([3, 0, 1, 2])
    return order


def _native(array: np.ndarray) -> np.ndarray:
    """Motrix silently scrambles Fortran-ordered input, which `a[:, index]` produces."""
    return np.ascontiguousarray(array, dtype=np.float32)


@contextmanager
def _failures(headline: str) -> Iterator[None]:
    """A Rust panic is a BaseException that cannot be imported, and slips past `except Exception`."""
    try:
        yield
    except BaseException as error:
        if type(error).__name__ not in ("PanicException", "RuntimeError"):
            raise
        raise Sim2SimError(f"{headline}: {error}") from error
