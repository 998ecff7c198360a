"""PD gains for each joint, from `env.control` or from the MJCF's own servos."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any

import numpy as np

from sim2sim_lab.settings import EnvConfigError


def joint_gains(name: str, setting: Any, joints: list[str], servo_gains: Sequence[float] | None) -> np.ndarray:
    """Spread `env.control.<name>` over the joints; `servo_gains` is None for torque motors."""
    key = f"env.control.{name}"
    if setting is None:
        if servo_gains is None:
            raise EnvConfigError(f"{key} is needed: the model has torque motors, which have no gains of their own.")
        return np.array(servo_gains, dtype=float)

    patterns = setting if isinstance(setting, dict) else {"*": setting}
    gains = []
    for joint in joints:
        # Exactly one, because the contract ignores a mapping's order: "first match wins" could drift unseen.
        matches = [pattern for pattern in patterns if fnmatchcase(joint, str(pattern))]
        if len(matches) != 1:
            raise EnvConfigError(f"{key}: exactly one pattern must match joint {joint}, but {matches or 'none'} do.")
        gain = patterns[matches[0]]
        if not isinstance(gain, int | float) or not 0 <= gain < math.inf:
            raise EnvConfigError(f"{key}: the gain of {joint} must be a number, zero or more, not {gain!r}.")
        gains.append(gain)
    return np.array(gains, dtype=float)
