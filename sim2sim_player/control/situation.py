"""All that a policy may be shown at one moment."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sim2sim_player.robot import Robot
from sim2sim_player.robot.clip import Clip


def _products_to_matrix() -> np.ndarray:
    """A rotation matrix is linear in the 16 products of its quaternion's components. These are the factors."""
    ww, wx, wy, wz, _, xx, xy, xz, _, _, yy, yz, _, _, _, zz = np.eye(16)
    rows = [
        [ww + xx - yy - zz, 2 * (xy - wz), 2 * (xz + wy)],
        [2 * (xy + wz), ww - xx + yy - zz, 2 * (yz - wx)],
        [2 * (xz - wy), 2 * (yz + wx), ww - xx - yy + zz],
    ]
    return np.reshape(rows, (9, 16)).T.copy()


_TO_MATRIX = _products_to_matrix()


@dataclass(frozen=True)
class Frame:
    """A body's or a site's frame, with a row for each env.

    Attributes:
        position: (n, 3) in the world, in m.
        quaternion: (n, 4) wxyz, from this frame to the world's.
        world_lin_vel: (n, 3) in the world's frame, in m/s.
        ang_vel: (n, 3) in this frame, in rad/s.
    """

    position: np.ndarray
    quaternion: np.ndarray
    world_lin_vel: np.ndarray
    ang_vel: np.ndarray

    @classmethod
    def of_base(cls, qpos: np.ndarray, qvel: np.ndarray) -> "Frame":
        """Take the frame of the free joint from MuJoCo's state."""
        return cls(qpos[:, :3], qpos[:, 3:7], qvel[:, :3], qvel[:, 3:6])

    @cached_property
    def rotation(self) -> np.ndarray:
        """(n, 3, 3) matrices from this frame to the world's."""
        return rotation_matrices(self.quaternion)

    @cached_property
    def lin_vel(self) -> np.ndarray:
        """(n, 3) in this frame, in m/s."""
        return self.from_world(self.world_lin_vel)

    def from_world(self, vectors: np.ndarray) -> np.ndarray:
        """Express (n, 3) vectors of the world's frame in this one."""
        return np.einsum("nij,ni->nj", self.rotation, vectors)

    def to_world(self, vectors: np.ndarray) -> np.ndarray:
        """Express (n, 3) vectors of this frame in the world's."""
        return np.einsum("nij,nj->ni", self.rotation, vectors)


def rotation_matrices(wxyz: np.ndarray) -> np.ndarray:
    """Turn (n, 4) quaternions, which need not have length 1, into (n, 3, 3) matrices."""
    products = (wxyz[:, :, None] * wxyz[:, None]).reshape(-1, 16)
    return (products @ _TO_MATRIX / products[:, ::5].sum(axis=1, keepdims=True)).reshape(-1, 3, 3)


@dataclass(frozen=True)
class Situation:
    """One moment, with a row for each env. A simulation never writes to one that it has handed out.

    Attributes:
        robot: The model. Arrays over joints follow `robot.joints`, which is not the action's order.
        qpos, qvel: MuJoCo's state, whatever the engine.
        base: The base's frame.
        frames: The frames that the terms or the caller asked for, by name. MuJoCo's are one physics step old.
        default_pose: (n, njoint) in rad.
        command: (n, 3) forward and sideways speed in m/s, and yaw rate in rad/s.
        last_action: (n, naction) the network's last output after its clip, in the action's order.
        time: (n,) s since the episode began.
        diverged: (n,) whether the integration broke down, so that the rest means nothing.
        clip: The motion that the policy follows, if any.
    """

    robot: Robot
    qpos: np.ndarray
    qvel: np.ndarray
    base: Frame
    frames: dict[str, Frame]
    default_pose: np.ndarray
    command: np.ndarray
    last_action: np.ndarray
    time: np.ndarray
    diverged: np.ndarray
    clip: Clip | None = None

    @cached_property
    def joint_pos(self) -> np.ndarray:
        """(n, njoint) angles in rad."""
        return self.qpos[:, self.robot.qpos_index]

    @cached_property
    def joint_vel(self) -> np.ndarray:
        """(n, njoint) speeds in rad/s."""
        return self.qvel[:, self.robot.qvel_index]
