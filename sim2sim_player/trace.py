"""What happened in the episodes of one variant, and the figures that sum it up."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

SETTLING = 2.0
"""Seconds at the start that count toward no mean, or the first half of a shorter episode."""
SPEED_TOLERANCE, YAW_TOLERANCE, SHARE_OF_COMMAND = 0.15, 0.25, 0.5
"""A policy follows if it is off by less than these m/s and rad/s, or by less than this share of the command."""
STILL_SHARE = 0.25
"""A robot that makes less than this share of the commanded velocity is as good as standing still."""
CLIP_TOLERANCE = 0.15
"""A policy follows a clip if its joints are off by less than this in the mean, in rad."""


@dataclass(frozen=True, eq=False)
class Trace:
    """Arrays are (step, episode, ...), and NaN once an episode has ended. Joints are in the model's order.

    Attributes:
        seconds: How long an episode was to last.
        command: (3,) forward and sideways speed in m/s, and yaw rate in rad/s.
        qpos: MuJoCo's positions, whatever the engine.
        velocity: The base's, laid out like the command, along its heading.
        tilt: The angle in rad between the base's vertical and the world's, or the clip's.
        torque: Each joint's in N·m, as the step began.
        force_limits: (njoint, 2) in N·m.
        clip_error: The mean distance of the driven joints from the clip in rad. None without a clip.
        fell_at: (episode,) the time of the fall in s, or NaN.
        diverged: (episode,) whether the integration broke down first. That is never counted as a fall.
        timestep: The physics step in s.
        notes: What was changed to keep the integration stable, and whether the network gave NaN.
        is_told: Whether the policy observes the command. Otherwise it cannot be held to it.
    """

    seconds: float
    command: np.ndarray
    qpos: np.ndarray
    velocity: np.ndarray
    tilt: np.ndarray
    torque: np.ndarray
    force_limits: np.ndarray
    clip_error: np.ndarray | None
    fell_at: np.ndarray
    diverged: np.ndarray
    timestep: float
    notes: tuple[str, ...] = ()
    is_told: bool = True

    @property
    def time(self) -> np.ndarray:
        """(step,) s at which each step began."""
        return np.linspace(0, self.seconds, len(self.tilt), endpoint=False)

    @property
    def episodes(self) -> int:
        """How many were played."""
        return len(self.fell_at)

    @property
    def falls(self) -> int:
        """How many episodes ended in a fall."""
        return int(np.isfinite(self.fell_at).sum())

    @property
    def worst(self) -> int:
        """The episode that fell earliest, or else the first."""
        return int(np.argmin(np.nan_to_num(self.fell_at, nan=self.seconds + 1)))

    @cached_property
    def settled(self) -> np.ndarray:
        """(step, episode) which steps count toward a mean: those after the settling, and before the episode's end."""
        return (self.time >= min(SETTLING, self.time[-1] / 2))[:, None] & np.isfinite(self.tilt)

    @cached_property
    def mean_velocity(self) -> np.ndarray:
        """(3,) once settled, over the steps before each fall. It is zero if no episode lasted that long."""
        return self.velocity[self.settled].sum(axis=0, dtype=float) / max(1, self.settled.sum())

    @property
    def error(self) -> float:
        """How far it is from what it is told, once settled: from the clip in rad, or from the commanded velocity."""
        if self.clip_error is not None:
            return float(self.clip_error[self.settled].mean(dtype=float)) if self.settled.any() else np.inf
        return float(np.linalg.norm(self.mean_velocity - self.command))

    @property
    def follows(self) -> bool:
        """Whether it does what it is told while it is up. Episodes that err to opposite sides do not cancel out."""
        if self.clip_error is not None:
            return self.error < CLIP_TOLERANCE
        if not self.is_told or not self.settled.any():
            return not self.is_told
        sums = np.where(self.settled[..., None], self.velocity - self.command, 0).sum(axis=0)  # for each episode
        off_speed, off_yaw = np.array([np.hypot(*sums.T[:2]).sum(), np.abs(sums[:, 2]).sum()]) / self.settled.sum()
        allowed = SHARE_OF_COMMAND * self.command
        return bool(
            off_speed < max(SPEED_TOLERANCE, np.hypot(*allowed[:2])) and off_yaw < max(YAW_TOLERANCE, abs(allowed[2]))
        )

    @property
    def stands_still(self) -> bool:
        """Whether it is told to move and hardly does. Under a small command, that is still within the tolerances."""
        is_slow = self.mean_velocity @ self.command < STILL_SHARE * self.command @ self.command
        return bool(self.is_told and self.clip_error is None and is_slow)

    @property
    def is_too_short(self) -> bool:
        """Whether it stayed up, and the episodes ended before it could be expected to reach the command."""
        return self.seconds < SETTLING - 1e-6 and self.clip_error is None and not self.falls and not self.follows

    @property
    def passed(self) -> bool:
        """Whether every episode ran to its end, and it followed."""
        return not self.falls and not self.diverged.any() and self.follows
