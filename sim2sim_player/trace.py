"""What happened in the episodes of one variant, and the figures that sum it up."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

SETTLING = 2.0
"""Seconds at the start that count toward no mean, or the first half of a shorter episode."""
SPEED_TOLERANCE, YAW_TOLERANCE, SHARE_OF_COMMAND = 0.15, 0.25, 0.5
"""A policy follows if it is off by less than these m/s and rad/s, or by less than this share of the command."""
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
        notes: What was changed to keep the integration stable.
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
    def mean_velocity(self) -> np.ndarray:
        """(3,) once settled, over the steps before each fall. It is zero if no episode lasted that long."""
        return self._settled_mean(self.velocity)

    @property
    def error(self) -> float:
        """How far it is from what it is told, once settled: from the clip in rad, or from the commanded velocity."""
        if self.clip_error is not None:
            return float(self._settled_mean(self.clip_error)) or np.inf
        return float(np.linalg.norm(self.mean_velocity - self.command))

    @property
    def follows(self) -> bool:
        """Whether it does what it is told while it is up."""
        if self.clip_error is not None:
            return self.error < CLIP_TOLERANCE
        off, allowed = self.mean_velocity - self.command, SHARE_OF_COMMAND * self.command
        return bool(
            np.hypot(*off[:2]) < max(SPEED_TOLERANCE, np.hypot(*allowed[:2]))
            and abs(off[2]) < max(YAW_TOLERANCE, abs(allowed[2]))
        )

    @property
    def passed(self) -> bool:
        """Whether every episode ran to its end, and it followed."""
        return not self.falls and not self.diverged.any() and self.follows

    def _settled_mean(self, values: np.ndarray) -> np.ndarray:
        settled = self.time >= min(SETTLING, self.time[-1] / 2)
        return np.nansum(values[settled], axis=(0, 1), dtype=float) / max(1, np.isfinite(self.tilt[settled]).sum())
