"""Compare two bodies by meaning."""

import math
from collections.abc import Iterable, Iterator

from hydra_sim2sim.body.description import Body
from hydra_sim2sim.body.dynamics import dynamics
from hydra_sim2sim.body.findings import BodyFinding, Differences, Unstated
from hydra_sim2sim.body.geometry import Geometry
from hydra_sim2sim.body.space import Pose


def compare_bodies(
    source: Body,
    target: Body,
    *,
    sides: tuple[str, str] = ("the source", "the target"),
    more: Iterable[BodyFinding | Unstated] = (),
) -> Differences:
    """A joint that only one side has is reported, and welded at zero so that the rest can still be compared.

    Args:
        sides: What the findings call the two.
        more: The caller's own findings, to be ranked with these.
    """
    found: list[BodyFinding | Unstated] = [*_unmatched(source, target, sides[0]), *_unmatched(target, source, sides[1])]
    source, target = source.with_only(target.joints), target.with_only(source.joints)
    if source.joints or not found:
        found += min((_from(start, source, target) for start in _starts(source, target)), key=_weight)
    found += more
    return Differences(
        tuple(each for each in found if isinstance(each, BodyFinding)),
        tuple(each for each in found if isinstance(each, Unstated)),
    )


def _unmatched(own: Body, other: Body, side: str) -> Iterator[BodyFinding]:
    names = [name for name in own.joints if name not in other.joints]
    passive = {name for name, joint in own.joints.items() if joint.gear is None}
    if passive >= set(names) and passive < own.joints.keys() and other.joints.keys() <= own.joints.keys():
        # Such as backlash that is added to test a policy. The rest of the robot is the same.
        return (BodyFinding("joints", name, f"only in {side}, with no actuator", math.inf) for name in names)
    text = f"only in {side}" + (f" ({len(names)} of its {len(own.joints)} joints)" if len(names) > 1 else "")
    return (BodyFinding("joints", name, text, math.inf, is_error=True) for name in names)


def _starts(source: Body, target: Body) -> Iterator[Pose]:
    """Two fixed bases are the same if they agree in their own frames, or in the world's."""
    yield Pose()
    if source.mount != target.mount and not source.floating and not target.floating:
        yield (target.mount or Pose()).inverse() @ (source.mount or Pose())


def _from(start: Pose, source: Body, target: Body) -> list[BodyFinding | Unstated]:
    geometry = Geometry(source, target, start)
    return [*geometry.found, *dynamics(source, target, geometry.poses)]


def _weight(found: list[BodyFinding | Unstated]) -> tuple[int, int]:
    return sum(isinstance(each, BodyFinding) and each.is_error for each in found), len(found)
