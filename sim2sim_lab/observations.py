"""Observation terms, and their layout in each group's vector."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sim2sim_lab.engines.engine import Robot, State
from sim2sim_lab.settings import EnvConfigError, Settings, require_known


@dataclass(frozen=True)
class Situation:
    """All that a policy may be shown, one row for each env."""

    robot: Robot
    state: State
    command: np.ndarray  # forward and sideways speed in m/s, yaw rate in rad/s
    last_action: np.ndarray
    phase: np.ndarray  # (n,) gait cycles since the clock's zero

    @cached_property
    def base_lin_vel(self) -> np.ndarray:
        return np.einsum("nij,ni->nj", self.state.rotation, self.state.qvel[:, :3])

    @cached_property
    def joint_offsets(self) -> np.ndarray:
        return self.state.qpos[:, self.robot.qpos_index] - self.robot.default_pose


def _gait_clock(now: Situation) -> np.ndarray:
    angle = 2 * np.pi * now.phase
    return np.stack([np.sin(angle), np.cos(angle)], axis=1)


# Vectors are in the base frame, and joints in actuator order.
TERMS: dict[str, Callable[[Situation], np.ndarray]] = {
    "base_lin_vel": lambda now: now.base_lin_vel,
    "base_ang_vel": lambda now: now.state.qvel[:, 3:6],
    "projected_gravity": lambda now: -now.state.rotation[:, 2],
    "command": lambda now: now.command,
    "joint_pos": lambda now: now.joint_offsets,
    "joint_vel": lambda now: now.state.qvel[:, now.robot.qvel_index],
    "last_action": lambda now: now.last_action,
    "gait_clock": _gait_clock,
}


class Observer:
    """Lays out `env.observations`. Noise reaches the `actor` group only, so a critic sees the truth."""

    def __init__(self, settings: Settings) -> None:
        self._scales = {
            name: {term: options.scale for term, options in group.terms.items() if options is not None}
            for name, group in settings.observations.items()
        }
        for name, terms in {"actor": {}, **self._scales}.items():
            require_known(f"env.observations.{name}.terms", terms, TERMS)
            if not terms:
                raise EnvConfigError(f"env.observations.{name}.terms needs at least one of: {', '.join(TERMS)}.")
        self._noise = settings.noise_config or {}
        require_known("env.noise_config", self._noise, TERMS)

    def widths(self, now: Situation) -> dict[str, dict[str, int]]:
        return {name: {term: TERMS[term](now).shape[1] for term in terms} for name, terms in self._scales.items()}

    def observe(self, now: Situation, noise: np.random.Generator | None = None) -> dict[str, np.ndarray]:
        """Fresh (n, width) float32 arrays; without a generator there is no noise."""
        groups = {}
        for name, terms in self._scales.items():
            columns = []
            for term, scale in terms.items():
                value = TERMS[term](now)
                if noise is not None and name == "actor" and (amplitude := self._noise.get(term)):
                    value = value + noise.uniform(-amplitude, amplitude, value.shape)
                columns.append(value * scale)
            groups[name] = np.ascontiguousarray(np.concatenate(columns, axis=1, dtype=np.float32))
        return groups
