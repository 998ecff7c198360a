"""What the env asks of an engine. Every array crosses this seam in MuJoCo's conventions."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from sim2sim_lab.errors import LabError

DIVERGENCE_ADVICE = "Lower env.sim_dt, env.control.kp or env.control.kd, or give the actuators a forcerange."


class SimulationError(LabError):
    """The physics broke down, so that no later state or number can be trusted."""


@dataclass(frozen=True)
class Robot:
    """The robot as the engine loaded it. Per-joint values are in actuator order, which is the action's order."""

    joints: list[str]
    qpos_index: np.ndarray
    qvel_index: np.ndarray
    keyframe_qpos: np.ndarray
    base_mass: float
    kp: np.ndarray
    kd: np.ndarray
    force_limits: np.ndarray  # (njoint, 2), infinite where there is none
    joint_limits: np.ndarray

    @property
    def default_pose(self) -> np.ndarray:
        return self.keyframe_qpos[self.qpos_index]


@dataclass(frozen=True)
class State:
    """One row for each env. The engine never writes to a State that it has handed out."""

    qpos: np.ndarray  # base position, wxyz quaternion, joint angles in model order
    qvel: np.ndarray  # base linear velocity in the world frame, angular in the base frame, joint speeds
    rotation: np.ndarray  # (n, 3, 3), base frame to world frame
    feet: np.ndarray  # (n, nfoot, 3) in the world frame; after a step, MuJoCo's are one substep old


class Engine(Protocol):
    robot: Robot
    control_period: float

    def place(self, envs: np.ndarray, qpos: np.ndarray, qvel: np.ndarray) -> State:
        """Set the envs in the boolean mask `envs`, one row for each, and return the state of all."""

    def step(self, targets: np.ndarray) -> State:
        """Pull the joints toward `targets`, (n, njoint) in rad, for one control period."""

    def randomize(self, friction_scale: np.ndarray, added_mass: np.ndarray) -> None:
        """Scale every geom's sliding friction and add mass to the base, (n,) each. Call it before `place`."""

    def close(self) -> None: ...
