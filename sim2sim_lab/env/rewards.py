"""Reward terms. Each gives (n,) values of zero or more; the sign is in `env.reward.scales`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sim2sim_lab.env.observations import Situation
from sim2sim_lab.settings import EnvSettings, require_known


@dataclass(frozen=True)
class Transition:
    settings: EnvSettings
    before: Situation
    after: Situation
    pose_weights: np.ndarray

    @property
    def swing_progress(self) -> np.ndarray:
        """(n, nfoot): from 0 to 1 while the clock wants the foot in the air, and above 1 while on the ground."""
        gait = self.settings.gait
        return (self.after.phase[:, None] + gait.offsets) % 1 / gait.swing_fraction


def _squared(vectors: np.ndarray) -> np.ndarray:
    return np.einsum("...i,...i->...", vectors, vectors)


def tracking_lin_vel(step: Transition) -> np.ndarray:
    error = step.after.command[:, :2] - step.after.base_lin_vel[:, :2]
    return np.exp(-_squared(error) / step.settings.reward.tracking_sigma)


def tracking_ang_vel(step: Transition) -> np.ndarray:
    """Not a Gaussian: exploration shakes the base so hard that its tails would teach nothing."""
    error = step.after.command[:, 2] - step.after.state.qvel[:, 5]
    return 1 / (1 + error**2 / step.settings.reward.tracking_sigma)


def feet_height(step: Transition) -> np.ndarray:
    """Each foot follows an arch during its swing, and stays down for the rest of the cycle.

    Linear in the error: under a Gaussian, a foot that has never left the ground earns nearly nothing for a first lift.
    """
    arch = np.sin(np.pi * np.minimum(step.swing_progress, 1))
    error = step.after.state.feet[..., 2] / step.settings.gait.swing_height - arch
    return np.maximum(1 - 2 * np.abs(error).mean(axis=1), 0)


def feet_slip(step: Transition) -> np.ndarray:
    """Speed over the ground of the feet that should be standing."""
    moved = step.after.state.feet[..., :2] - step.before.state.feet[..., :2]
    return (np.sqrt(_squared(moved)) * (step.swing_progress > 1)).sum(axis=1) / step.settings.ctrl_dt


TERMS: dict[str, Callable[[Transition], np.ndarray]] = {
    "alive": lambda step: np.ones(len(step.after.phase)),
    "tracking_lin_vel": tracking_lin_vel,
    "tracking_ang_vel": tracking_ang_vel,
    "feet_height": feet_height,
    "feet_slip": feet_slip,
    "lin_vel_z": lambda step: step.after.state.qvel[:, 2] ** 2,
    "ang_vel_xy": lambda step: _squared(step.after.state.qvel[:, 3:5]),
    "tilt": lambda step: _squared(step.after.state.rotation[:, 2, :2]),
    "base_height": lambda step: (step.after.state.qpos[:, 2] - step.settings.reward.base_height_target) ** 2,
    "action_rate": lambda step: _squared(step.after.last_action - step.before.last_action),
    "pose": lambda step: step.after.joint_offsets**2 @ step.pose_weights,
}


def reward_scales(settings: EnvSettings) -> dict[str, float]:
    require_known("env.reward.scales", settings.reward.scales, TERMS)
    return {name: scale for name, scale in settings.reward.scales.items() if scale}


def reward(step: Transition, scales: dict[str, float]) -> tuple[np.ndarray, dict[str, float]]:
    """The step's reward, and each term's mean rate per second. It is never negative, so falling never pays."""
    total = np.zeros(len(step.after.phase))
    log = {}
    for name, scale in scales.items():
        value = scale * TERMS[name](step)
        total += value
        log[f"reward/{name}"] = float(value.sum()) / len(value)
    return (np.maximum(total, 0) * step.settings.ctrl_dt).astype(np.float32), log
