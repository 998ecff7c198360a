"""A robot's actuated joints, and the settings that give each of them a number."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fnmatch import fnmatchcase

import numpy as np

from hydra_sim2sim.values.keys import Value
from sim2sim_lab.errors import EnvConfigError


@dataclass(frozen=True)
class Joints:
    """Every array has a row for each name."""

    names: list[str]
    qpos_index: np.ndarray
    qvel_index: np.ndarray
    default_pose: np.ndarray
    kp: np.ndarray
    kd: np.ndarray
    force_limits: np.ndarray  # (njoint, 2), infinite where there is none
    joint_limits: np.ndarray

    def rows(self, names: list[str]) -> list[int]:
        return [self.names.index(name) for name in names]

    def select(self, names: list[str]) -> Joints:
        """These joints, in this order."""
        rows = self.rows(names)
        return Joints(names, **{field: values[rows] for field, values in vars(self).items() if field != "names"})


def per_joint(
    key: str, setting: Value, joints: list[str], *, default: np.ndarray | None = None, signed: bool = False
) -> np.ndarray:
    """A number for each joint, from one number or from a mapping of joint-name patterns to numbers.

    Args:
        key: The setting's name, for errors.
        default: The values of the joints that `setting` leaves out. Without it, every joint must be matched.
        signed: Whether a value may be negative.
    """
    patterns = setting if isinstance(setting, dict) else {} if setting is None else {"*": setting}
    values = []
    for row, joint in enumerate(joints):
        # Not the first match, because the contract ignores a mapping's order, which could then drift unseen.
        matches = [pattern for pattern in patterns if fnmatchcase(joint, str(pattern))]
        if not matches and default is not None:
            values.append(default[row])
            continue
        if len(matches) != 1:
            raise EnvConfigError(f"{key}: exactly one pattern must match joint {joint}, but {matches or 'none'} do.")
        value = patterns[matches[0]]
        if not isinstance(value, int | float) or not math.isfinite(value) or (value < 0 and not signed):
            wanted = "a number" if signed else "a number, zero or more"
            raise EnvConfigError(f"{key}: the value for {joint} must be {wanted}, not {value!r}.")
        values.append(value)
    if default is not None and isinstance(setting, dict):  # Here a misspelt name would otherwise go unnoticed.
        for pattern in patterns:
            if not any(fnmatchcase(joint, str(pattern)) for joint in joints):
                raise EnvConfigError(f"{key}: {pattern} matches none of the joints {', '.join(joints)}.")
    return np.array(values, dtype=float)
