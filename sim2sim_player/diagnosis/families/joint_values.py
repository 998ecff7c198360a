"""A list with a value for each joint is wrong: in one entry, in its order, or in its unit.

Robots are symmetric, so a joint's mirror image tells what its value should be.
"""

import math
from collections.abc import Iterator

from sim2sim_player.diagnosis.families.joint_order import known_orders
from sim2sim_player.diagnosis.repair import ANGLES, Odds, Repair, Suspect, tidy

_TITLES = {
    "default_pose": "default pose",
    "action_offset": "action offset",
    "action_scale": "action scale",
    "kp": "stiffness kp",
    "kd": "damping kd",
}
_SHIFT = 0.35


def repairs(suspect: Suspect) -> Iterator[Repair]:
    """Give each list in other orders, each odd entry as its mirror image has it, and other default poses."""
    yield from _offsets(suspect)
    for fields in (("default_pose",), ("action_scale",), ("kp", "kd"), ("kp",), ("kd",)):
        yield from _reordered(suspect, fields)
    for name, title in _TITLES.items():
        values, odd = suspect.column(name), suspect.lopsided(name)
        for joint in odd if len(odd) <= 4 else ():
            twin, sign = suspect.limbs.twins[joint]
            value = (values[twin] or 0) * (sign if name in ANGLES else 1) + 0.0
            fault = "has the wrong sign" if value == -(values[joint] or 0) else f"is wrong: it must mirror {twin}"
            yield Repair(name, f"The {title} of {joint} {fault}", suspect.setting(name, {joint: value}))
    yield from _poses(suspect)


def _offsets(suspect: Suspect) -> Iterator[Repair]:
    """A position action is nearly always centred on the default pose, so if the two differ, one is wrong."""
    driven = [joint for joint, kind in suspect.column("action_type").items() if kind == "position"]
    for name, other in (ANGLES[::-1], ANGLES):
        values = {joint: suspect.column(other)[joint] for joint in driven}
        changes = {name: suspect.setting(name, values)[name]}
        yield Repair(name, f"The {_TITLES[name]} is wrong: it must equal the {_TITLES[other]}", changes)


def _reordered(suspect: Suspect, fields: tuple[str, ...]) -> Iterator[Repair]:
    """A list was written in one order and is read in another."""
    names, words = suspect.names, " and ".join(_TITLES[name] for name in fields)
    mirrored = tuple(suspect.limbs.twins.get(name, (name,))[0] for name in names)
    before = sum(len(suspect.lopsided(name)) for name in fields)
    for order in (*known_orders(suspect), mirrored):
        for written, read in ((order, names), (names, order)):
            old = {name: suspect.column(name) for name in fields}
            new = {name: dict(zip(written, map(old[name].get, read), strict=True)) for name in fields}
            after = sum(len(suspect.lopsided(name, new[name])) for name in fields)
            if new != old and (after < before or not after):
                changes = {key: each for name in fields for key, each in suspect.setting(name, new[name]).items()}
                odds = Odds.USUAL if after < before else Odds.RARE
                yield Repair(fields[0], f"The values of the {words} are listed in the wrong order", changes, odds)


def _poses(suspect: Suspect) -> Iterator[Repair]:
    key, pose = "default_pose", suspect.column("default_pose")
    keyframe = {joint: suspect.robot.stated[joint].default_pose for joint in pose}
    if max(map(abs, pose.values())) > 2 * math.pi:
        yield Repair(key, "The default pose is in degrees, and must be in rad", suspect.scaling(key, math.pi / 180))
    yield Repair(key, "The default pose has the wrong sign", suspect.scaling(key, -1), Odds.RARE)
    for kind in suspect.limbs.kinds:
        words = f"The default pose of {', '.join(kind)}"
        yield Repair(key, f"{words} has the wrong sign", suspect.scaling(key, -1, kind), Odds.RARE)
        for shift in (_SHIFT, -_SHIFT):
            first, twins = kind[0], suspect.limbs.twins
            is_other_side = {joint: _is_left(suspect, joint) != _is_left(suspect, first) for joint in kind}
            signs = {joint: twins.get(joint, ("", 1))[1] if is_other_side[joint] else 1 for joint in kind}
            changes = suspect.setting(key, {joint: tidy(pose[joint] + shift * signs[joint]) for joint in kind})
            yield Repair(key, f"{words} may be off by about {shift:g} rad", changes, Odds.LOOSE, only_helps=True)
    if None not in keyframe.values() and max(abs(keyframe[joint] - pose[joint]) for joint in pose) > _SHIFT / 2:
        words = "The default pose is wrong: the policy needs one like the model's keyframe"
        yield Repair(key, words, suspect.setting(key, {joint: tidy(each or 0) for joint, each in keyframe.items()}))


def _is_left(suspect: Suspect, joint: str) -> bool:
    return next(end[1] > 0 for chain, end in suspect.limbs.ends.items() if joint in chain)
