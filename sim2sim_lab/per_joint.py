"""Settings that give each joint a number: one for all, or a mapping from joint-name patterns."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any

import numpy as np

from sim2sim_lab.settings import EnvConfigError


def per_joint(key: str, setting: Any, joints: list[str]) -> np.ndarray:
    patterns = setting if isinstance(setting, dict) else {"*": setting}
    values = []
    for joint in joints:
        # Exactly one, because the contract ignores a mapping's order: "first match wins" could drift unseen.
        matches = [pattern for pattern in patterns if fnmatchcase(joint, str(pattern))]
        if len(matches) != 1:
            raise EnvConfigError(f"{key}: exactly one pattern must match joint {joint}, but {matches or 'none'} do.")
        value = patterns[matches[0]]
        if not isinstance(value, int | float) or not 0 <= value < math.inf:
            raise EnvConfigError(f"{key}: the value for {joint} must be a number, zero or more, not {value!r}.")
        values.append(value)
    return np.array(values, dtype=float)


def joint_gains(name: str, setting: Any, joints: list[str], servo_gains: Sequence[float] | None) -> np.ndarray:
    """`env.control.<name>`, or else the MJCF's own `servo_gains`, which torque motors lack."""
    if setting is not None:
        return per_joint(f"env.control.{name}", setting, joints)
    if servo_gains is None:
        raise EnvConfigError(f"env.control.{name} is needed: the model's torque motors have no gains of their own.")
    return np.array(servo_gains, dtype=float)
