"""The joint at each motor index of Unitree's SDK, which its deploy files refer to without naming.

The orders are those of `joint_sdk_names` in unitree_rl_lab, and of the H1-2 model in unitree_rl_mjlab.
"""

from collections.abc import Iterable, Sequence


def _both_sides(*parts: str) -> list[str]:
    return [f"{side}_{part}_joint" for side in ("left", "right") for part in parts]


_LEGS = ("FR", "FL", "RR", "RL")
_SHOULDER = ("shoulder_pitch", "shoulder_roll", "shoulder_yaw")
_ARMS = _both_sides(*_SHOULDER, "elbow", "wrist_roll", "wrist_pitch", "wrist_yaw")
_QUADRUPED = [f"{leg}_{part}_joint" for leg in _LEGS for part in ("hip", "thigh", "calf")]

MOTORS = {
    "Go2": _QUADRUPED,
    "Go2-W": [*_QUADRUPED, *(f"{leg}_foot_joint" for leg in _LEGS)],
    "G1": [
        *_both_sides("hip_pitch", "hip_roll", "hip_yaw", "knee", "ankle_pitch", "ankle_roll"),
        *(f"waist_{axis}_joint" for axis in ("yaw", "roll", "pitch")),
        *_ARMS,
    ],
    "H1-2": [
        *_both_sides("hip_yaw", "hip_pitch", "hip_roll", "knee", "ankle_pitch", "ankle_roll"),
        "torso_joint",
        *_ARMS,
    ],
    "H1": [
        *(f"{side}_{part}_joint" for side in ("right", "left") for part in ("hip_roll", "hip_pitch", "knee")),
        "torso_joint",
        *_both_sides("hip_yaw"),
        "",
        *_both_sides("ankle"),
        *(f"{side}_{part}_joint" for side in ("right", "left") for part in (*_SHOULDER, "elbow")),
    ],
}


def motor_order(joints: Iterable[str]) -> list[str] | None:
    """List the joint at each motor of the Unitree robot that has these joints. None if they fit none, or several."""
    names = list(joints)
    fitting = [order for order in MOTORS.values() if set(names) <= set(order)]
    return list(fitting[0]) if len({tuple(map(order.index, names)) for order in fitting}) == 1 else None


def names_at(order: Sequence[str], motors: Sequence[int]) -> list[str] | None:
    """List the joints at these motor indices, if the robot has them all."""
    return [order[motor] for motor in motors] if all(motor < len(order) and order[motor] for motor in motors) else None
