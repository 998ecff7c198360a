"""One term of the observation is wrong: in its scale, its sign, its frame or its clip."""

from collections.abc import Iterator

from hydra_sim2sim.policy.spec import WIDE_CLIP, Term
from hydra_sim2sim.values.keys import Value
from sim2sim_player.diagnosis.repair import Odds, Repair, Suspect

_TERMS: dict[str | None, tuple[str, tuple[tuple[float, ...], ...]]] = {
    "base_lin_vel": ("linear velocity", ((1.0,), (2.0,))),
    "base_ang_vel": ("angular velocity (gyro)", ((0.25,), (1.0,), (0.2,))),
    "projected_gravity": ("gravity", ((1.0,),)),
    "command": ("command", ((1.0,), (2.0, 2.0, 0.25))),
    "joint_pos_rel": ("joint position", ((1.0,),)),
    "joint_pos": ("joint position", ((1.0,),)),
    "joint_vel": ("joint velocity", ((0.05,), (1.0,), (0.1,))),
    "last_action": ("last action", ((1.0,),)),
    "gait_phase": ("clock", ((1.0,),)),
    "height_scan": ("height scan", ((1.0,), (5.0,))),
}
"""What each kind is called, and the scales that frameworks give it."""
_LEGGED_GYM = {"base_lin_vel": [2.0], "base_ang_vel": [0.25], "command": [2.0, 2.0, 0.25], "joint_vel": [0.05]}
_OTHER_KIND = {
    "world_lin_vel": ("base_lin_vel", "The linear velocity is in the world's frame, and must be in the base's"),
    "world_ang_vel": ("base_ang_vel", "The angular velocity (gyro) is in the world's frame, and must be in the base's"),
    "base_lin_vel": ("world_lin_vel", "The linear velocity is in the base's frame, and must be in the world's"),
    "base_ang_vel": ("world_ang_vel", "The angular velocity (gyro) is in the base's frame, and must be in the world's"),
    "joint_pos": ("joint_pos_rel", "The joint positions are absolute, and must be relative to the default pose"),
    "joint_pos_rel": ("joint_pos", "The joint positions are relative to the default pose, and must be absolute"),
}
_VECTORS = ("base_lin_vel", "base_ang_vel", "projected_gravity", "command")
_AXES = {"x": (-1, 1, 1), "y": (1, -1, 1), "z": (1, 1, -1), "x and y": (-1, -1, 1), "y and z": (1, -1, -1)}


def repairs(suspect: Suspect) -> Iterator[Repair]:
    """Give each term its usual scales, the other sign, the other frame and no clip."""
    for term in suspect.terms():
        yield from _scales(term)
        key = f"terms.{term.name}"
        if term.kind in _OTHER_KIND:
            kind, words = _OTHER_KIND[term.kind]
            odds = Odds.LOOSE if kind.startswith("world") else Odds.RARE if kind == "joint_pos" else Odds.USUAL
            yield Repair(f"{key}.kind", words, {f"{key}.kind": kind}, odds, only_helps=odds is Odds.LOOSE)
        for kind in _VECTORS if term.kind in _VECTORS else ():
            is_twice = len(suspect.terms(term.kind or "")) > 1
            if not suspect.terms(kind) and (is_twice or kind != "base_lin_vel"):
                words = f"The term {term.name} holds the wrong quantity: the policy expects the {_TERMS[kind][0]} there"
                yield Repair(f"{key}.kind", words, {f"{key}.kind": kind}, Odds.RARE)
    scaled = suspect.terms(*_LEGGED_GYM)
    for scales, words in ((_LEGGED_GYM, "those of legged_gym"), ({}, "none")):
        wrong = [term for term in scaled if {*(term.scale or [1.0])} != {*scales.get(term.kind or "", [1.0])}]
        changes: dict[str, Value] = {f"terms.{term.name}.scale": scales.get(term.kind or "", 1.0) for term in wrong}
        if len(changes) > 2:
            yield Repair("terms", f"The observation's scales are wrong: the policy needs {words}", changes, Odds.RARE)
    if tight := [term for term in suspect.terms() if term.clip and min(-term.clip[0], term.clip[1]) < WIDE_CLIP]:
        changes = {f"terms.{term.name}.clip": WIDE_CLIP for term in tight}
        yield Repair(next(iter(changes)), "The clip on the observation is too tight", changes)
    if placed := [term for term in suspect.terms() if term.site]:
        changes = {f"terms.{term.name}.site": suspect.robot.model.body(suspect.robot.base).name for term in placed}
        yield Repair(
            next(iter(changes)), "The IMU's site is wrong: the policy needs the base's frame", changes, Odds.RARE
        )


def _scales(term: Term) -> Iterator[Repair]:
    (title, usual), scale = _TERMS.get(term.kind, (term.name, ())), term.scale or (1.0,)
    key = f"terms.{term.name}.scale"
    hint = ". A quaternion that is read in the wrong order, xyzw for wxyz, does that too" * (title == "gravity")
    if min(scale) < 0:
        yield Repair(key, f"The {title} has the wrong sign", {key: [abs(each) for each in scale]})
    else:
        odds = Odds.USUAL if title == "gravity" else Odds.RARE
        yield Repair(key, f"The {title} has the wrong sign{hint}", {key: [-each for each in scale]}, odds)
    for values in usual:
        yield Repair(key, f"The {title} scale is wrong", {key: list(values)})
    for axes, signs in _AXES.items() if term.kind in _VECTORS and min(scale) > 0 else ():
        flipped = [sign * each for sign, each in zip(signs, scale * 3, strict=False)]
        yield Repair(key, f"The {title} has the wrong sign in {axes}{hint}", {key: flipped}, Odds.LOOSE)
