"""What a simulation asks of an engine. Every array has a row for each env, and is in MuJoCo's conventions."""

from dataclasses import dataclass
from typing import Protocol

import mujoco
import numpy as np

from sim2sim_player.robot import Robot


@dataclass(frozen=True)
class Dynamics:
    """What may differ from env to env. Joint `i` gets the torque `control[i] - stiffness * angle - damping * speed`.

    Attributes:
        stiffness, damping: (n, njoint) in N·m/rad and N·m·s/rad.
        force_limits: (n, njoint, 2) in N·m.
        armature: (n, njoint) in kg·m².
        friction: (n,) factors on the sliding friction of every contact.
        mass: (n,) factors on the mass and inertia of every body.
        payload: (n,) kg that are added to the base.
    """

    stiffness: np.ndarray
    damping: np.ndarray
    force_limits: np.ndarray
    armature: np.ndarray
    friction: np.ndarray
    mass: np.ndarray
    payload: np.ndarray

    def torque(self, control: np.ndarray, angles: np.ndarray, speeds: np.ndarray) -> np.ndarray:
        """Work out the torques in N·m, within the force limits, from (..., n, njoint) arrays."""
        wanted = control - self.stiffness * angles - self.damping * speeds
        return wanted.clip(self.force_limits[..., 0], self.force_limits[..., 1])


@dataclass(frozen=True)
class EngineState:
    """The state of every env. An engine never writes to one that it has handed out.

    Attributes:
        qpos: The base's position and wxyz quaternion, then the joints.
        qvel: The base's linear velocity in the world's frame and angular velocity in its own, then the joints.
        sensors: The scene's sensors. After a step, MuJoCo's are one physics step old.
        diverged: Whether the integration broke down since the env was last placed. Its other values then mean nothing.
    """

    qpos: np.ndarray
    qvel: np.ndarray
    sensors: np.ndarray
    diverged: np.ndarray


class PhysicsEngine(Protocol):
    """A batch of copies of one scene."""

    def __init__(self, robot: Robot, scene: mujoco.MjSpec, dynamics: Dynamics) -> None:
        """Load `scene`, which is a copy of the robot's with sensors and a timestep, and may be changed."""

    def place(self, envs: np.ndarray, qpos: np.ndarray, qvel: np.ndarray) -> EngineState:
        """Set the envs in the boolean mask `envs` from one row for each."""

    def step(self, control: np.ndarray, nstep: int, envs: np.ndarray | None = None) -> EngineState:
        """Hold (n, njoint) `control` for `nstep` physics steps. Envs outside the mask `envs` need not move."""

    def close(self) -> None:
        """Free the engine's threads."""
