"""Find how each link of one body has been moved in another, so that an edit is named once, at its own joint.

A link's frame is the modeller's choice, so only its landmarks can tell: the next joints, its feet, its centre of mass
and the shape of its inertia. A moved zero, for one, shows as a turn of them all about the joint's axis.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from hydra_sim2sim.body import space, tolerances
from hydra_sim2sim.body.description import Body, Joint
from hydra_sim2sim.body.inertia import rotated
from hydra_sim2sim.body.space import ORIGIN, Array, Point, Pose, direction, length, point

_ENOUGH = 2
"""Landmarks that must bear out a rotation. One alone may as well have been moved by itself."""
_EXACT = 0.01
"""Of the distance that a point has moved: a turn that leaves less than this unexplained is no accident."""


@dataclass(frozen=True)
class _Landmark:
    """A `point`, a `line` (a point that may slide `along` the target's), an `axis` of either sign, or an `inertia`."""

    kind: str
    source: Point
    target: Point
    along: Point = ORIGIN

    def gap(self, pose: Pose) -> float:
        """Measure how far `pose` leaves the source from the target, in tolerances."""
        if self.kind == "inertia":
            return length(rotated(self.source, pose) - self.target) / tolerances.RELATIVE
        if self.kind == "axis":
            return math.sin(space.angle(direction(pose, self.source), self.target)) / tolerances.ANGLE
        return length(space.across(self.target - point(pose, self.source), self.along)) / tolerances.LENGTH

    def amounts(self, kind: str, axis: Array, anchor: Array, pose: Pose) -> list[float]:
        """List the motions of a joint that would bring it nearest to its place."""
        if self.kind == "inertia" or (kind == "slide" and self.kind == "axis"):
            return []
        if self.kind == "axis":
            return [space.angle_about(axis, sign * direction(pose, self.source), self.target) for sign in (1, -1)]
        ours, theirs = point(pose, self.source) - anchor, self.target - anchor
        return [float((theirs - ours) @ axis) if kind == "slide" else space.angle_about(axis, ours, theirs)]


@dataclass(frozen=True)
class Placement:
    """Where the source's link lies in the target.

    Attributes:
        pose: Takes the source's link to the target's.
        shift: How far the link has moved along with its joint.
        zero: How far it has moved as its joint would move it, in rad or m.
        doubt: Why its zero may have moved although `zero` does not say so.
    """

    pose: Pose
    shift: Point = ORIGIN
    zero: float = 0.0
    doubt: str = ""


class Alignment:
    """The placements of the links of two bodies that have the same joints."""

    def __init__(self, source: Body, target: Body) -> None:
        self._source, self._target = source, target
        self._children: dict[str | None, list[str]] = {name: [] for name in (None, *source.joints)}
        for name, joint in source.joints.items():
            self._children[joint.parent].append(name)
        self._own = {link: list(self._landmarks(link)) for link in self._children}
        self._further = {
            link: [each for child in children for each in self._own[child]] for link, children in self._children.items()
        }

    def base(self, start: Pose) -> Pose:
        """Give `start`, unless everything on the base shows that the target has put the base's frame elsewhere."""
        roots, landmarks = self._children[None], self._own[None]
        for pose in (self.link(name, start).pose for name in roots):
            votes = _votes(landmarks, start, pose)
            if (
                sum(votes) >= _ENOUGH
                and min(votes) >= 0
                and all(each.gap(pose) <= 1 for each in landmarks if each.kind in ("axis", "line"))
                and all(length(self.link(root, pose).shift) <= tolerances.LENGTH for root in roots)
            ):
                return pose
        return start

    def link(self, name: str, parent: Pose) -> Placement:
        """Find the simplest placement that fits the link's landmarks best, given the pose of the link before it."""
        ours, theirs = self._source.joints[name], self._target.joints[name]
        if ours.type != theirs.type or not ours.anchor or not theirs.anchor:
            is_stated = None not in (ours.zero, theirs.zero) and ours.zero != theirs.zero
            return Placement(parent, doubt="it differs, but the joint has no anchor to tell by" if is_stated else "")
        best = self._with_zero(name, Placement(parent))
        most = self._support(name, parent, best.pose)
        for start, needed in _starts(ours, theirs, parent):
            placement = self._with_zero(name, start)
            support = self._support(name, parent, placement.pose)
            gain = sum(each.gap(best.pose) - each.gap(placement.pose) for each in self._own[name])
            if support >= needed and (support > most or (support == most and gain > 1)):
                best, most = placement, support
        return best

    def _with_zero(self, name: str, start: Placement) -> Placement:
        ours, theirs = self._source.joints[name], self._target.joints[name]
        if not ours.axis or not ours.anchor:
            return start
        axis, anchor = direction(start.pose, ours.axis), point(start.pose, ours.anchor)

        def moved(amount: float) -> Placement:
            return Placement(space.joint_motion(ours.type, axis, anchor, amount) @ start.pose, start.shift, amount)

        best, most = start, _ENOUGH - 1
        if ours.zero is not None and theirs.zero is not None and ours.zero != theirs.zero:
            # The files say that the zero has moved. That holds unless the link was drawn elsewhere to make up for it.
            stated = moved(ours.zero - theirs.zero * (-1 if axis @ (theirs.axis or axis) < 0 else 1))
            if (support := self._support(name, start.pose, stated.pose)) >= 0:
                best, most = stated, max(support, most)
        for landmark in (each for each in self._own[name] if each.gap(start.pose) > 1):
            for placement in map(moved, landmark.amounts(ours.type, axis, anchor, start.pose)):
                if (support := self._support(name, start.pose, placement.pose)) > most:
                    best, most = placement, support
        if best is not start or ours.type != "hinge" or not ours.com or not theirs.com:
            return best
        # A foot or a hand may have only its centre of mass, as when one file gives it a placeholder for an inertia.
        before = point(start.pose, ours.com)
        swung = moved(space.angle_about(axis, before - anchor, theirs.com - anchor))
        after, landmarks = point(swung.pose, ours.com), self._own[name] + self._further[name]
        if length(after - before) <= tolerances.LENGTH or min(_votes(landmarks, start.pose, swung.pose)) < 0:
            return start
        # A slip of one coordinate's sign keeps the radius too, but a turn changes a second coordinate as well.
        if length(theirs.com - after) < _EXACT * length(theirs.com - before) < np.median(abs(theirs.com - before)):
            return swung
        doubt = "only its centre of mass can tell, and that lies further round"
        return replace(start, doubt=doubt) if abs(swung.zero) > tolerances.ANGLE_ERROR else start

    def _support(self, name: str, before: Pose, after: Pose) -> int:
        """Count the landmarks for a change of pose, less those against. The next links only add to the link's own."""
        own = sum(_votes(self._own[name], before, after))
        return own + max(0, sum(_votes(self._further[name], before, after))) if own > 0 else own

    def _landmarks(self, link: str | None) -> Iterator[_Landmark]:
        source, target = self._source, self._target
        for ours, theirs in ((source.joints[child], target.joints[child]) for child in self._children[link]):
            if ours.axis and theirs.axis:
                yield _Landmark("axis", ours.axis, theirs.axis)
            if ours.anchor and theirs.anchor and theirs.type != "slide":
                yield _Landmark("line" if theirs.axis else "point", ours.anchor, theirs.anchor, theirs.axis or ORIGIN)
        for name, foot in source.feet.items():
            if name in target.feet and foot.joint == link == target.feet[name].joint:
                yield _Landmark("point", foot.position, target.feet[name].position)
        a, b = source.link(link), target.link(link)
        if a.com and b.com:
            yield _Landmark("point", a.com, b.com)
        if a.inertia and b.inertia and any(a.inertia) and any(b.inertia):  # Without its size, which a mass changes.
            shapes = [np.divide(each, math.hypot(*each, *each[3:])) for each in (a.inertia, b.inertia)]
            yield _Landmark("inertia", *shapes)


def _starts(ours: Joint, theirs: Joint, parent: Pose) -> Iterator[tuple[Placement, int]]:
    """List the ways in which a link may have followed its joint, simplest first, with the support that each needs."""
    anchor = point(parent, ours.anchor or ORIGIN)
    whole = (theirs.anchor or ORIGIN) - anchor
    shifts = [np.zeros(3)]
    for shift in (space.across(whole, theirs.axis or ORIGIN), whole):
        shifts += [shift] if length(shift - shifts[-1]) > tolerances.LENGTH / 100 else []
    yield from ((Placement(space.pose(shift) @ parent, shift), 1) for shift in shifts[1:])
    if ours.axis and theirs.axis:
        axis = direction(parent, ours.axis)
        for goal in (np.multiply(sign, theirs.axis) for sign in ([1] if axis @ theirs.axis > 0 else [-1, 1])):
            if (angle := space.angle(axis, goal)) > tolerances.ANGLE:
                normal = max(np.cross(axis, [goal, 1e-9 * space.X, 1e-9 * space.Y]), key=length)  # Any, if opposite.
                tilted = space.turn(normal, angle, anchor) @ parent
                yield from ((Placement(space.pose(shift) @ tilted, shift), _ENOUGH) for shift in shifts)


def _votes(landmarks: list[_Landmark], before: Pose, after: Pose) -> list[int]:
    """Give 1 for each landmark that a change of pose brings to its place, or nearly; -1 for each that it takes away."""
    gaps = [(landmark.gap(before), landmark.gap(after)) for landmark in landmarks if before is not after]
    return [_closes(old, new) - _closes(new, old) for old, new in gaps]


def _closes(old: float, new: float) -> bool:
    """A gap that was within tolerance counts only if it all but vanishes, which is no accident."""
    return new <= max(1, old / 5) if old > 1 else old > 0.1 and new < old / 20
