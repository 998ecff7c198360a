"""The motion clip that a tracking policy follows, as poses of the robot."""

from dataclasses import dataclass
from pathlib import Path

import mujoco
import numpy as np

from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.joints import match_joints
from hydra_sim2sim.policy.spec import PolicySpec
from hydra_sim2sim.text import short
from sim2sim_player.robot.model import Robot


@dataclass(frozen=True, eq=False)
class Clip:
    """A clip from its start time on, with a row for each frame.

    Attributes:
        fps: Frames a second.
        qpos, qvel: The robot's state, in MuJoCo's conventions.
        anchor: The body that the anchor terms are about.
        anchor_pose: That body's position and wxyz quaternion in the world.
    """

    fps: float
    qpos: np.ndarray
    qvel: np.ndarray
    anchor: str
    anchor_pose: np.ndarray

    @property
    def seconds(self) -> float:
        """Its length."""
        return (len(self.qpos) - 1) / self.fps

    @property
    def first_qvel(self) -> np.ndarray:
        """The velocity to start with. It is a median, since the first frames of a retargeted clip often jump."""
        return np.median(self.qvel[:9], axis=0)

    def at(self, rows: np.ndarray, time: np.ndarray) -> np.ndarray:
        """Interpolate one of the clip's arrays at (n,) times in s. After the end, the last frame holds."""
        frame = np.clip(time * self.fps, 0, len(rows) - 1)
        before = np.minimum(frame.astype(int), len(rows) - 2)
        return rows[before] + (frame - before)[:, None] * (rows[before + 1] - rows[before])


def load_clip(spec: PolicySpec, robot: Robot) -> Clip | None:
    """Read the clip of a fitted spec, if it has one.

    A row of a `.csv` is the base's position, its xyzw quaternion, and the angles in the model's order. A `.npz` has
    `fps`, `joint_pos` in the action's order, and `body_pos_w` and wxyz `body_quat_w` whose first body is the base.
    """
    if not (spec.motion and spec.motion.file):
        return None
    motion, path, model = spec.motion, Path(spec.motion.file), robot.model
    form = "BeyondMimic's arrays" if path.suffix == ".npz" else "rows of numbers with commas between them"
    try:
        if path.suffix == ".npz":
            data, order = np.load(path), spec.joint_names
            table = np.hstack([data["body_pos_w"][:, 0], data["body_quat_w"][:, 0], data["joint_pos"]])
            fps = motion.fps or data["fps"].item()
        else:
            table = np.loadtxt(path, delimiter=",", comments="# ", ndmin=2, encoding="utf-8-sig")
            order, fps = robot.joints, motion.fps
            table[:, 3:7] = table[:, [6, 3, 4, 5]]
    except (OSError, ValueError, LookupError) as error:
        raise Sim2SimError(f"Cannot read the clip {short(path)} as {form}: {error}") from None
    columns = tuple(match_joints(motion.joints or order, robot.joints).values())
    if table.shape[1] != 7 + len(columns):
        raise Sim2SimError(
            f"{short(path)} has {table.shape[1] - 7} columns of angles, for {len(columns)} joints of the model. "
            "Name the joint of each with motion.joints."
        )
    table = table[round((motion.start or 0) * fps) :]
    if len(table) < 2 or not np.isfinite(table).all() or np.abs(np.linalg.norm(table[:, 3:7], axis=1) - 1).max() > 0.01:
        raise Sim2SimError(
            f"{short(path)} needs two frames or more after motion.start, with finite numbers and unit quaternions."
        )

    qpos = np.tile(model.qpos0, (len(table), 1))
    qpos[:, robot.qpos_index[robot.rows(spec.joint_names)]] = [joint.default_pose for joint in spec.joints or ()]
    qpos[:, :7], qpos[:, robot.qpos_index[robot.rows(columns)]] = table[:, :7], table[:, 7:]
    anchor = model.body(robot.body_named(motion.anchor) if motion.anchor else robot.base)
    qvel, pose = np.zeros((len(qpos), model.nv)), np.zeros((len(qpos), 7))
    for frame, row in enumerate(qpos):
        mujoco.mj_differentiatePos(model, qvel[frame], 1 / fps, row, qpos[min(frame + 1, len(qpos) - 1)])
        data = robot.posed(row)
        pose[frame] = *data.xpos[anchor.id], *data.xquat[anchor.id]
    for quaternions in (qpos[:, 3:7], pose[:, 3:]):  # q and -q are one rotation, but their mean is none.
        quaternions[1:] *= np.cumprod(np.sign((quaternions[1:] * quaternions[:-1]).sum(axis=1)))[:, None]
    return Clip(fps, qpos, qvel, anchor.name, pose)
