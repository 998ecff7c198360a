"""Compare two bodies by meaning."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

from hydra_sim2sim.body.description import Body, Joint
from hydra_sim2sim.body.dynamics import dynamics
from hydra_sim2sim.body.findings import SIDES, WORLD, BodyFinding, Differences, Outcome, Unknown, Unstated
from hydra_sim2sim.body.geometry import Geometry
from hydra_sim2sim.body.space import Pose


def compare_bodies(
    source: Body, target: Body, *, sides: tuple[str, str] = SIDES, more: Iterable[Outcome] = ()
) -> Differences:
    """A joint that only one side has is reported, and welded at zero so that the rest can still be compared.

    Args:
        sides: What the findings call the two.
        more: The caller's own findings, to be ranked with these.
    """
    found: list[Outcome] = [*_unmatched(source, target, sides[0]), *_unmatched(target, source, sides[1])]
    source, target = source.with_only(target.joints), target.with_only(source.joints)
    if source.joints or not found:  # With no joint in common, two whole robots would be compared as bases.
        found += _omissions(source, target)
        source, target = _completed(source, target), _completed(target, source)
        found += min((_from(start, source, target) for start in _starts(source, target)), key=_weight)
    for name, joint in source.joints.items():
        found += _actuator(name, joint, target.joints[name], sides)
    found += _physics(source, target, sides)
    found += _not_described(dict(zip(sides, (source, target), strict=True)))
    return Differences([*found, *more], sides)


def _physics(source: Body, target: Body, sides: tuple[str, str]) -> Iterator[Outcome]:
    for own, other, side in ((source, target, sides[0]), (target, source, sides[1])):
        if only := ", ".join(each for each in own.physics or () if each not in (other.physics or ())):
            if other.physics is None:
                yield Unstated("physics", WORLD, other is source, only)
            else:
                yield BodyFinding("physics", WORLD, f"{only}, only in {side}", share=1.0)


def _not_described(bodies: dict[str, Body]) -> Iterator[Unknown]:
    if coupled := " and ".join(side for side, body in bodies.items() if body.coupled):
        yield Unknown("equality constraints, tendons or mimic joints", coupled, "never compared")
    for side, body in bodies.items():
        yield from (Unknown("geometry and dynamics", name, f"in {side}, no part of the robot") for name in body.apart)
        if any(joint.type == "free" for joint in body.joints.values()):
            yield Unknown("the feet", side, "the actuated joints are not on one floating base")


def _unmatched(own: Body, other: Body, side: str) -> Iterator[BodyFinding]:
    names = [name for name in own.joints if name not in other.joints]
    driven = {name for name, joint in own.joints.items() if joint.gear}
    if driven and driven <= other.joints.keys() <= own.joints.keys():
        # It only adds passive joints, such as backlash to test a policy with. The rest of the robot is the same.
        return (BodyFinding("joints", name, f"only in {side}, with no actuator", math.inf) for name in names)
    text = f"only in {side}" + (f" ({len(names)} of its {len(own.joints)} joints)" if len(names) > 1 else "")
    return (BodyFinding("joints", name, text, math.inf, is_error=True) for name in names)


def _omissions(source: Body, target: Body) -> Iterator[Unstated]:
    """Parents and types that only one side states, unless they are the defaults."""
    for field in sorted(source.omitted ^ target.omitted):
        for name, joint in source.joints.items():
            if getattr(joint, field) != getattr(target.joints[name], field):
                yield Unstated(field, name, field in source.omitted)


def _completed(own: Body, other: Body) -> Body:
    """`own` with the other's parents and types, where it omits them."""
    if not (fields := own.omitted - other.omitted):
        return own
    joints = {
        name: replace(own.joints[name], **{field: getattr(other.joints[name], field) for field in fields})
        for name in (other if "parent" in fields else own).joints  # Each joint comes after its parent.
    }
    return replace(own, joints=joints)


def _actuator(name: str, ours: Joint, theirs: Joint, sides: tuple[str, str]) -> Iterator[Outcome]:
    gears = ours.gear, theirs.gear
    if 0 not in gears:
        if _direction(ours) * _direction(theirs) < 0:
            yield BodyFinding("gear", name, "actuator reversed by the sign of its gear or gain", math.pi, is_error=True)
    elif None in gears:
        yield Unstated("actuator", name, ours.gear is None, "none")
    elif any(gears):
        yield BodyFinding("actuator", name, f"has no actuator in {sides[gears.index(0)]}", math.inf, is_error=True)


def _direction(joint: Joint) -> float:
    """With no gear, as in a URDF, a positive command drives a joint along its axis. 0 if neither is stated."""
    return joint.gear or (1 if joint.axis else 0)


def _starts(source: Body, target: Body) -> Iterator[Pose]:
    """Two fixed bases are the same if they agree in their own frames, or in the world's."""
    yield Pose()
    if source.mount != target.mount and not source.floating and not target.floating:
        yield (target.mount or Pose()).inverse() @ (source.mount or Pose())


def _from(start: Pose, source: Body, target: Body) -> list[Outcome]:
    geometry = Geometry(source, target, start)
    return [*geometry.found, *dynamics(source, target, geometry.poses)]


def _weight(found: list[Outcome]) -> tuple[int, int]:
    return sum(isinstance(each, BodyFinding) and each.is_error for each in found), len(found)
