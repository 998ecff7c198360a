"""Unitree's joint names end in `_joint`, and those of many models of its robots do not. Both mean the same joint."""

import re
from collections.abc import Sequence

_SUFFIX = "_joint"


def as_unitree_spells(joint: str) -> str:
    return joint.removesuffix(_SUFFIX) + _SUFFIX


def respelled(joints: Sequence[str], model_joints: Sequence[str]) -> list[str]:
    """The names as the model spells them. One that the model lacks stays as it is."""
    own = {as_unitree_spells(name): name for name in model_joints}
    return [name if name in model_joints else own.get(as_unitree_spells(name), name) for name in joints]


def matching(pattern: str, joints: Sequence[str], *, from_start: bool = False) -> list[str]:
    """The joints that a regular expression selects. If none has the suffix, they are tried with it too."""
    match = re.match if from_start else re.fullmatch
    is_bare = _SUFFIX in pattern and not any(_SUFFIX in joint for joint in joints)
    return [joint for joint in joints if match(pattern, joint) or (is_bare and match(pattern, joint + _SUFFIX))]
