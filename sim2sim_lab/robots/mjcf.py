"""Read a scene's MJCF once, for every engine, and refuse a robot that the env would drive wrongly."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from hydra_sim2sim import mujoco_interface
from sim2sim_lab.errors import EnvConfigError
from sim2sim_lab.robots import find_model
from sim2sim_lab.robots.feet import FootPoint, collides, find_feet
from sim2sim_lab.robots.joints import Joints, per_joint
from sim2sim_lab.settings import Control, Scene

FLOOR_TOLERANCE = 0.025  # m


@dataclass(frozen=True)
class Mjcf:
    """A model file as MuJoCo reads it. Engines change only copies of `spec` and `model`."""

    path: Path
    spec: mujoco.MjSpec
    model: mujoco.MjModel
    repairs: list[str]  # how `spec` differs from the file
    has_servos: bool  # <position> actuators; otherwise they are torque motors


@dataclass(frozen=True)
class RobotFile:
    """A model file with the config's gains, default pose and feet."""

    mjcf: Mjcf
    joints: Joints  # in actuator order
    home: np.ndarray  # the qpos that episodes start near
    feet: list[FootPoint]

    @property
    def base(self) -> Any:
        """The body that has the free joint."""
        return self.mjcf.model.body(self.mjcf.model.jnt_bodyid[0])


def load_robot(scene: Scene, control: Control) -> RobotFile:
    mjcf = read_mjcf(scene.model_file)
    model, keyframe = mjcf.model, scene.default_keyframe_name
    keyframes = [model.key(index).name for index in range(model.nkey)]
    if keyframe not in (*keyframes, None):
        raise EnvConfigError(
            f"env.scene.default_keyframe_name: {keyframe} is not among the keyframes of {mjcf.path}: "
            f"{', '.join(keyframes) or 'none'}. Name one, or give null and set env.control.default_pose."
        )
    data = mujoco.MjData(model)
    data.qpos = model.qpos0 if keyframe is None else model.key(keyframe).qpos
    joints = _read_joints(mjcf, control, data.qpos)
    data.qpos[joints.qpos_index] = joints.default_pose
    mujoco.mj_kinematics(model, data)
    feet = find_feet(scene.feet, model, data)
    home = data.qpos.copy()
    if keyframe is None or control.default_pose is not None:  # The file's height is for another pose.
        home[2] -= min(foot.position(data)[2] for foot in feet)
    return RobotFile(mjcf, joints, home, feet)


def read_mjcf(model_file: str) -> Mjcf:
    """A file that holds only a robot gets a floor, and meshes that are not there are left out."""
    path = find_model(model_file)
    try:
        spec = mujoco.MjSpec.from_file(str(path))
        repairs = _drop_missing_meshes(spec, path)
        model = spec.compile()
        if not collides(model)[model.body_weldid[model.geom_bodyid] == 0].any():
            spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1], contype=1, conaffinity=1)
            model, repairs = spec.compile(), [*repairs, "It has no floor, so one was added."]
    except ValueError as error:
        raise EnvConfigError(f"env.scene.model_file: {path} is not valid MJCF: {error}") from error

    if model.njnt == 0 or model.jnt_type[0] != mujoco.mjtJoint.mjJNT_FREE or model.nq != model.njnt + 6:
        raise EnvConfigError(f"{path} must have one free joint, first, and then only hinges and slides.")
    if not model.body(model.jnt_bodyid[0]).name:
        raise EnvConfigError(f"{path}: give a name to the body that has the free joint.")
    _check_floor(model, path)
    kinds = {_actuator_kind(model, index, path) for index in range(len(model.actuator_trnid))}
    if len(kinds) != 1 or len(set(model.actuator_trnid[:, 0])) != model.nu:
        raise EnvConfigError(f"{path} must have only <motor> or only <position> actuators, one to a joint.")
    return Mjcf(path, spec, model, repairs, has_servos=kinds == {"position"})


def _check_floor(model: mujoco.MjModel, path: Path) -> None:
    """Falls and foot heights are measured from zero. Ground that is not made of planes is taken on trust."""
    ground = collides(model) & (model.body_weldid[model.geom_bodyid] == 0)
    if (model.geom_type[ground] == mujoco.mjtGeom.mjGEOM_PLANE).all():
        data = mujoco.MjData(model)
        mujoco.mj_kinematics(model, data)
        normals = data.geom_xmat[ground].reshape(-1, 3, 3)[:, :, 2]
        height = (normals * data.geom_xpos[ground]).sum(axis=1).max()
        if abs(height) > FLOOR_TOLERANCE:
            raise EnvConfigError(f"{path}: the floor is at height {height:.3g} m. Move it to 0, and the robot with it.")


def _drop_missing_meshes(spec: mujoco.MjSpec, path: Path) -> list[str]:
    folder = path.parent / spec.meshdir
    missing = {mesh.name: mesh for mesh in spec.meshes if mesh.file and not (folder / mesh.file).exists()}
    geoms = [geom for geom in spec.geoms if geom.meshname in missing]
    if weighed := [geom.meshname for geom in geoms if geom.density and not geom.parent.explicitinertial]:
        raise EnvConfigError(f"{path}: the mesh {weighed[0]} is not in {folder}, and its body has no <inertial>.")
    for element in [*geoms, *missing.values()]:
        spec.delete(element)
    return [f"{len(missing)} of its meshes are not in {folder}, so their geoms were left out."] if missing else []


def _read_joints(mjcf: Mjcf, control: Control, qpos: np.ndarray) -> Joints:
    interface = mujoco_interface(mjcf.model)
    names = interface["joints"]
    gains = {}
    for name, setting in {"kp": control.kp, "kd": control.kd}.items():
        if setting is None and not mjcf.has_servos:
            raise EnvConfigError(f"env.control.{name} is needed: the model's torque motors have no gains of their own.")
        gains[name] = np.array(interface[name]) if setting is None else per_joint(f"env.control.{name}", setting, names)
    ids = mjcf.model.actuator_trnid[:, 0]
    qpos_index = mjcf.model.jnt_qposadr[ids]
    return Joints(
        names,
        qpos_index=qpos_index,
        qvel_index=mjcf.model.jnt_dofadr[ids],
        default_pose=per_joint(
            "env.control.default_pose", control.default_pose, names, default=qpos[qpos_index], signed=True
        ),
        force_limits=np.array(interface["force_limits"]),
        joint_limits=np.array(interface["joint_limits"]),
        **gains,
    )


def _actuator_kind(model: mujoco.MjModel, index: int, path: Path) -> str:
    actuator = model.actuator(index)
    direct = (
        actuator.trntype[0] == mujoco.mjtTrn.mjTRN_JOINT
        and actuator.trnid[0] > 0
        and model.joint(actuator.trnid[0]).name
        and actuator.gear[0] == 1
        and actuator.dyntype[0] == mujoco.mjtDyn.mjDYN_NONE
        and actuator.gaintype[0] == mujoco.mjtGain.mjGAIN_FIXED
    )
    if direct and actuator.biastype[0] == mujoco.mjtBias.mjBIAS_NONE and actuator.gainprm[0] == 1:
        return "motor"
    if direct and np.array_equal(actuator.biasprm[:2], [0, -actuator.gainprm[0]]):
        return "position"
    raise EnvConfigError(
        f"{path}: actuator {actuator.name or index} must be a <motor> or <position> with gear 1 on a named joint."
    )
