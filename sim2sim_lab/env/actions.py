"""Turn the policy's actions into targets for the engine's joints."""

from __future__ import annotations

import numpy as np

from sim2sim_lab.errors import EnvConfigError, SimulationError
from sim2sim_lab.robots.joints import Joints, per_joint
from sim2sim_lab.settings import EnvSettings, Limits, require_known


class Actuation:
    """A target is `offset + scale * action`. The joints that the policy does not drive stay at their default angle."""

    def __init__(self, settings: EnvSettings, actuated: Joints, num_envs: int) -> None:
        control = settings.control
        names = actuated.names if control.joints is None else control.joints
        require_known("env.control.joints", names, actuated.names)
        if not names or len(set(names)) != len(names):
            raise EnvConfigError(f"env.control.joints must name at least one joint, and each only once: {names}.")
        self.joints = actuated.select(names)
        """The policy's joints, in the order of its action and its observations."""
        self.scale = per_joint("env.action_scale", settings.action_scale, names, signed=True)
        self.offset = per_joint(
            "env.control.action_offset", control.action_offset, names, default=self.joints.default_pose, signed=True
        )
        self.target_limits = _limits("env.control.target_limits", control.target_limits, names)
        self.last_action = np.zeros((num_envs, len(names)))
        self._is_late = settings.simulate_action_latency
        self._rest, self._rows = actuated.default_pose, actuated.rows(names)

    def targets(self, actions: np.ndarray) -> np.ndarray:
        """Take one control step's (n, action_dim) actions, and give the (n, actuators) targets in actuator order."""
        actions = np.array(actions, dtype=float)
        if actions.shape != self.last_action.shape:
            raise ValueError(f"Expected actions of shape {self.last_action.shape}, got {actions.shape}.")
        if not np.isfinite(actions).all():
            raise SimulationError("The policy gave a NaN or infinite action: its weights have probably diverged.")
        applied = self.last_action if self._is_late else actions
        self.last_action = actions
        targets = np.tile(self._rest, (len(actions), 1))
        targets[:, self._rows] = np.clip(self.offset + self.scale * applied, *self.target_limits.T)
        return targets

    def restart(self, envs: np.ndarray) -> None:
        self.last_action = np.where(envs[:, None], 0.0, self.last_action)


def _limits(key: str, limits: Limits, joints: list[str]) -> np.ndarray:
    """(njoint, 2), infinite where there is none."""
    unlimited = np.full(len(joints), np.inf)
    low = per_joint(f"{key}.low", limits.low, joints, default=-unlimited, signed=True)
    high = per_joint(f"{key}.high", limits.high, joints, default=unlimited, signed=True)
    if (low > high).any():
        raise EnvConfigError(f"{key}: low is above high for {joints[np.argmax(low > high)]}.")
    return np.stack([low, high], axis=1)
