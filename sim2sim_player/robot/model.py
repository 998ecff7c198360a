"""A robot's model, made ready to play: on a floor, free to move, and with one actuator of ours on each joint."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import mujoco
import numpy as np

from hydra_sim2sim.body.readers.mujoco_actuators import Actuator, actuators, is_scalar, settings
from hydra_sim2sim.errors import Sim2SimError, suggestion
from hydra_sim2sim.policy.spec import UNCLIPPED, JointSpec
from hydra_sim2sim.text import count, short
from sim2sim_player.robot.ground import FAR, Ground, collides
from sim2sim_player.robot.scene import FLOOR, read_scene

CLEARANCE = 0.005
"""How far above the ground an episode starts, in m. Motrix throws a robot that starts inside the floor."""


@dataclass(frozen=True, eq=False)
class Robot:
    """A model file that any policy can drive.

    Attributes:
        path: The file.
        obstacles: Whether the file's obstacles were asked for.
        scene: What engines load, without visual meshes. Sites may be added and options changed before a simulation.
        model: `scene`, as it was compiled at first.
        original: The file with its own actuators, sensors and keyframes.
        base: The id of the body that has the free joint.
        joints: The hinges and slides below the base, in the model's order. Actuator `i` drives joint `i`.
        stated: What the file says of each joint: its limits, a position servo's gains, the first keyframe's angle.
        actuated: The joints that the file's own actuators drove, in their order.
        notes: What had to be changed in the file, or may surprise.
    """

    path: Path
    obstacles: bool
    scene: mujoco.MjSpec
    model: mujoco.MjModel
    original: mujoco.MjModel
    base: int
    joints: tuple[str, ...]
    stated: dict[str, JointSpec]
    actuated: tuple[str, ...]
    notes: tuple[str, ...]

    @cached_property
    def qpos_index(self) -> np.ndarray:
        """Where each of `joints` is in `qpos`."""
        return self.model.jnt_qposadr[self.model.actuator_trnid[:, 0]]

    @cached_property
    def qvel_index(self) -> np.ndarray:
        """Where each of `joints` is in `qvel`."""
        return self.model.jnt_dofadr[self.model.actuator_trnid[:, 0]]

    @cached_property
    def breadth_first(self) -> tuple[str, ...]:
        """The joints in Isaac Lab's order: by their depth in the tree, and by name among the children of one body."""
        model = self.model

        def ancestry(name: str) -> tuple[int, list[str]]:
            body, names = model.joint(name).bodyid[0], []
            while body != self.base:
                names += [model.joint(model.body_jntadr[body]).name] if model.body_jntnum[body] else []
                body = model.body_parentid[body]
            return len(names), names[::-1]

        return tuple(sorted(self.joints, key=ancestry))

    def rows(self, names: tuple[str, ...]) -> list[int]:
        """Find the index of each name in `joints`."""
        return [self.joints.index(name) for name in names]

    def body_named(self, name: str) -> str:
        """Check that the model has a body of this name, and return it."""
        names = [body.name for body in self.scene.bodies[1:]]
        if name not in names:
            raise Sim2SimError(f"{short(self.path)} has no body or site {name}. {suggestion(name, names)}")
        return name

    def posed(self, qpos: np.ndarray) -> mujoco.MjData:
        """Work out where the bodies and geoms are at `qpos`. The result is overwritten by the next call."""
        self._data.qpos = qpos
        mujoco.mj_kinematics(self.model, self._data)
        return self._data

    def standing(self, angles: np.ndarray) -> np.ndarray:
        """Give the `qpos` in which the robot is upright, with these (njoint,) angles, just above the ground."""
        qpos = self.model.qpos0.copy()
        qpos[3:7], qpos[self.qpos_index] = (1, 0, 0, 0), angles
        return self.grounded(qpos)

    def grounded(self, qpos: np.ndarray) -> np.ndarray:
        """Move a pose up or down until its lowest point is just above the ground."""
        data, floor = self.posed(qpos), self.model.geom(FLOOR).id
        lowest = min(
            (mujoco.mj_geomDistance(self.model, data, floor, geom, FAR, None) for geom in self._solids), default=FAR
        )
        moved = qpos.copy()
        moved[2] += self.ground_height(qpos[:2]) + CLEARANCE - lowest
        return moved

    def ground_height(self, xy: np.ndarray) -> float:
        """Measure the height in m of the highest ground at a point, or give 0 where there is none."""
        return self._ground.at(xy)[0]

    @cached_property
    def _data(self) -> mujoco.MjData:
        return mujoco.MjData(self.model)

    @cached_property
    def _solids(self) -> list[int]:
        return np.flatnonzero(
            collides(self.model) & (self.model.body_rootid[self.model.geom_bodyid] == self.base)
        ).tolist()

    @cached_property
    def _ground(self) -> Ground:
        return Ground(self.model)


def load_robot(path: str | os.PathLike[str], obstacles: bool = True) -> Robot:
    """Load an MJCF or a URDF, with or without a floor, actuators, a keyframe or its visual meshes.

    Args:
        path: The file.
        obstacles: Whether to keep the boxes, steps and hills of a scene whose robot starts on a plane.

    Raises:
        Sim2SimError: The file cannot be read, or holds no robot that can stand on a floor.
    """
    path = Path(path).expanduser()
    scene, notes = read_scene(path, obstacles)
    model = scene.compile()
    base = int(model.jnt_bodyid[0])
    own = np.flatnonzero(model.body_rootid[model.jnt_bodyid] == base).tolist()
    names = tuple(model.joint(joint).name for joint in own if is_scalar(model, joint))
    if not names or not all(names):
        raise Sim2SimError(f"{short(path)}: the robot needs hinge or slide joints, each with a name.")
    direct = [each for each in actuators(model) if is_scalar(model, each.joint)]
    drives = [each for each in direct if each.label in names]
    stated = {name: _stated(model, name, [each for each in drives if each.label == name]) for name in names}
    if others := len(scene.actuators) - len(direct):
        notes.append(f"The model has {count(others, 'actuator')} on a tendon, a site or a ball: left out.")

    for element in (*scene.sensors, *scene.keys, *scene.actuators):
        scene.delete(element)
    for name in names:
        scene.joint(name).actfrclimited = mujoco.mjtLimited.mjLIMITED_FALSE  # Motrix ignores a joint's own limit.
        actuator = scene.add_actuator(name=name, target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        actuator.set_to_motor()
        actuator.biastype, actuator.biasprm = mujoco.mjtBias.mjBIAS_AFFINE, np.zeros_like(actuator.biasprm)
        actuator.gear[0], actuator.inheritrange = 1, 0
        actuator.ctrllimited = actuator.forcelimited = mujoco.mjtLimited.mjLIMITED_FALSE
        if hasattr(actuator, "armature"):  # It comes from the file's defaults, and `stated` has counted it.
            actuator.armature = 0
    actuated = tuple(dict.fromkeys(each.label for each in drives))
    return Robot(path, obstacles, scene, scene.compile(), model, base, names, stated, actuated, tuple(notes))


def _stated(model: mujoco.MjModel, name: str, drives: list[Actuator]) -> JointSpec:
    joint = model.joint(name)
    values = settings(model, joint.id, drives)
    if values["kp"]:
        servo = next(each for each in drives if each.kp)
        clip = servo.control_range and servo.gear and tuple(sorted(end / servo.gear for end in servo.control_range))
        values["action_clip"] = clip or UNCLIPPED
    else:
        values["kp"] = values["kd"] = None
    return JointSpec(name, float(model.key_qpos[0, joint.qposadr[0]]) if model.nkey else None, **values)
