"""What the env asks of an engine. Every array that goes in or out is in MuJoCo's conventions."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from sim2sim_lab.robots.joints import Joints
from sim2sim_lab.robots.mjcf import RobotFile
from sim2sim_lab.settings import EnvSettings

DIVERGENCE_ADVICE = "Lower env.sim_dt, env.control.kp or env.control.kd, or give the actuators a forcerange."


@dataclass(frozen=True)
class State:
    """One row for each env. The engine never writes to a State that it has handed out."""

    qpos: np.ndarray  # base position, wxyz quaternion, joint angles in model order
    qvel: np.ndarray  # base linear velocity in the world frame, angular in the base frame, joint speeds
    rotation: np.ndarray  # (n, 3, 3), base frame to world frame
    feet: np.ndarray  # (n, nfoot, 3) in the world frame; after a step, MuJoCo's are one substep old


class EngineAdapter(Protocol):
    joints: Joints
    """The actuated joints in actuator order, with the gains and limits that this engine applies."""
    control_period: float
    warnings: list[str]
    """What the engine ignores in the file."""

    def __init__(self, robot: RobotFile, settings: EnvSettings, num_envs: int) -> None: ...

    def place(self, envs: np.ndarray, qpos: np.ndarray, qvel: np.ndarray) -> State:
        """Set the envs in the boolean mask `envs`, one row for each, and return the state of all."""

    def step(self, targets: np.ndarray) -> State:
        """Pull the joints toward `targets`, (n, njoint) in rad and in actuator order, for one control period."""

    def randomize(self, friction_scale: np.ndarray, added_mass: np.ndarray) -> None:
        """Scale every geom's sliding friction and add mass to the base, (n,) each. Call it before `place`."""

    def close(self) -> None: ...
