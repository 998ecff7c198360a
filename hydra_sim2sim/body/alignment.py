"""Find how each link of one body has been moved in another, so that an edit is named once, at its own joint.

A link's frame is the modeller's choice, so only its landmarks can tell: the next joints, its feet, its centre of mass
and the shape of its inertia. A moved zero, for one, shows as a turn of them all about the joint's axis.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from hydra_sim2sim.body import space, tolerances
from hydra_sim2sim.body.description import Body, Joint
from hydra_sim2sim.body.inertia import rotated
from hydra_sim2sim.body.space import ORIGIN, Pose, Vector

_ENOUGH = 2
"""Landmarks that must bear out a rotation. One alone may as well have been moved by itself."""
_EXACT = 0.01
"""Of the distance that a point has moved: a turn that leaves less than this unexplained is no accident."""


@dataclass(frozen=True)
class Landmark:
    kind: str
    """`point`, `line` (a point, and the target's direction), `axis` (of either sign) or `inertia`."""
    source: Vector
    target: Vector
    direction: Vector = ORIGIN

    def gap(self, pose: Pose) -> float:
        """How far `pose` leaves the source from the target, in tolerances."""
        if self.kind == "inertia":
            return math.dist(rotated(self.source, pose.rotation), self.target) / tolerances.RELATIVE
        if self.kind == "axis":
            return space.length(space.cross(pose.direction(self.source), self.target)) / tolerances.ANGLE
        offset = space.subtract(self.target, pose.point(self.source))
        return space.length(space.across(offset, self.direction)) / tolerances.LENGTH


@dataclass(frozen=True)
class Placement:
    pose: Pose
    """Takes the source's link to the target's."""
    shift: Vector = ORIGIN
    """How far the link has moved along with its joint."""
    zero: float = 0.0
    """How far it has moved as its joint would move it, in rad or m."""
    doubt: str = ""
    """Why its zero may have moved although `zero` does not say so."""


class Alignment:
    """For two bodies that have the same joints."""

    def __init__(self, source: Body, target: Body) -> None:
        self._source, self._target = source, target
        self._landmarks = {link: list(self._find_landmarks(link)) for link in source.children}

    def base(self, start: Pose) -> Pose:
        """`start`, unless everything on the base shows that the target has put the base's frame elsewhere."""
        roots, landmarks = self._source.children[None], self._landmarks[None]
        of_joints = [landmark for landmark in landmarks if landmark.kind in ("axis", "line")]
        for name in roots:
            pose = self.link(name, start).pose
            if pose == start or any(each.gap(pose) > 1 for each in of_joints):
                continue
            votes = _votes(landmarks, start, pose)
            fits = sum(votes) >= _ENOUGH and min(votes) >= 0
            if fits and all(space.length(self.link(root, pose).shift) <= tolerances.LENGTH for root in roots):
                return pose
        return start

    def link(self, name: str, parent: Pose) -> Placement:
        """The simplest placement that fits the link's landmarks best, given the pose of the link before it."""
        ours, theirs = self._source.joints[name], self._target.joints[name]
        if ours.type != theirs.type:
            return Placement(parent)
        if not ours.anchor or not theirs.anchor:
            is_stated = None not in (ours.zero, theirs.zero) and ours.zero != theirs.zero
            return Placement(parent, doubt="it differs, but the joint has no anchor to tell by" if is_stated else "")
        best = self._with_zero(name, Placement(parent))
        most = self._support(name, parent, best.pose)
        for start, needed in _starts(ours, theirs, parent):
            placement = self._with_zero(name, start)
            support = self._support(name, parent, placement.pose)
            is_closer = support == most and self._error(name, placement.pose) < self._error(name, best.pose) - 1
            if support >= needed and (support > most or is_closer):
                best, most = placement, support
        return best

    def _with_zero(self, name: str, start: Placement) -> Placement:
        ours, theirs = self._source.joints[name], self._target.joints[name]
        if not ours.axis or not ours.anchor:
            return start
        axis, anchor = start.pose.direction(ours.axis), start.pose.point(ours.anchor)

        def moved(amount: float) -> Placement:
            return Placement(space.joint_motion(ours.type, axis, anchor, amount) @ start.pose, start.shift, amount)

        best, most = start, _ENOUGH - 1
        if ours.zero is not None and theirs.zero is not None and ours.zero != theirs.zero:
            # The files say that the zero has moved. That holds unless the link was drawn elsewhere to make up for it.
            stated = moved(ours.zero - theirs.zero * (-1 if space.dot(axis, theirs.axis or axis) < 0 else 1))
            if (support := self._support(name, start.pose, stated.pose)) >= 0:
                best, most = stated, max(support, most)
        for landmark in (each for each in self._landmarks[name] if each.gap(start.pose) > 1):
            for placement in map(moved, _amounts(ours.type, axis, anchor, landmark, start.pose)):
                if (support := self._support(name, start.pose, placement.pose)) > most:
                    best, most = placement, support
        return self._by_centre_of_mass(name, start, axis, anchor) if best is start and ours.type == "hinge" else best

    def _by_centre_of_mass(self, name: str, start: Placement, axis: Vector, anchor: Vector) -> Placement:
        """A foot or a hand may have no other landmark, as when one file gives it a placeholder for an inertia."""
        ours, theirs = self._source.link(name).com, self._target.link(name).com
        if not ours or not theirs:
            return start
        before = start.pose.point(ours)
        angle = space.angle_about(axis, space.subtract(before, anchor), space.subtract(theirs, anchor))
        pose = space.joint_motion("hinge", axis, anchor, angle) @ start.pose
        landmarks = [*self._landmarks[name], *self._further(name)]
        if math.dist(before, pose.point(ours)) <= tolerances.LENGTH or min(_votes(landmarks, start.pose, pose)) < 0:
            return start
        # A slip of one coordinate's sign keeps the radius too, but a turn changes a second coordinate as well.
        second = sorted(map(abs, space.subtract(theirs, before)))[1]
        if math.dist(pose.point(ours), theirs) < _EXACT * math.dist(before, theirs) < second:
            return Placement(pose, start.shift, angle)
        if abs(angle) > tolerances.ANGLE_ERROR:
            return replace(
                start, doubt=f"only its centre of mass can tell, and that lies {abs(angle):.2g} rad further round"
            )
        return start

    def _further(self, name: str) -> list[Landmark]:
        return [landmark for child in self._source.children[name] for landmark in self._landmarks[child]]

    def _error(self, name: str, pose: Pose) -> float:
        return sum(landmark.gap(pose) for landmark in self._landmarks[name])

    def _support(self, name: str, before: Pose, after: Pose) -> int:
        """The landmarks for a change of pose, less those against it. The next links may only add to the link's own."""
        own = sum(_votes(self._landmarks[name], before, after))
        if own <= 0:
            return own
        return own + max(0, sum(_votes(self._further(name), before, after)))

    def _find_landmarks(self, link: str | None) -> Iterator[Landmark]:
        source, target = self._source, self._target
        for child in source.children[link]:
            ours, theirs = source.joints[child], target.joints[child]
            if ours.axis and theirs.axis:
                yield Landmark("axis", ours.axis, theirs.axis)
            if ours.anchor and theirs.anchor and theirs.type != "slide":
                yield Landmark("line" if theirs.axis else "point", ours.anchor, theirs.anchor, theirs.axis or ORIGIN)
        for name, foot in source.feet.items():
            if name in target.feet and foot.joint == link == target.feet[name].joint:
                yield Landmark("point", foot.position, target.feet[name].position)
        a, b = source.link(link), target.link(link)
        if a.com and b.com:
            yield Landmark("point", a.com, b.com)
        if a.inertia and b.inertia and any(a.inertia) and any(b.inertia):
            yield Landmark("inertia", _shape(a.inertia), _shape(b.inertia))


def _starts(ours: Joint, theirs: Joint, parent: Pose) -> Iterator[tuple[Placement, int]]:
    """The ways in which a link may have followed its joint, simplest first, each with the support that it needs."""
    anchor = parent.point(ours.anchor or ORIGIN)
    whole = space.subtract(theirs.anchor or ORIGIN, anchor)
    shifts = [ORIGIN]
    for shift in (space.across(whole, theirs.axis or ORIGIN), whole):
        if math.dist(shift, shifts[-1]) > tolerances.LENGTH / 100:
            shifts.append(shift)
    yield from ((Placement(Pose(shift) @ parent, shift), 1) for shift in shifts[1:])
    if ours.axis and theirs.axis:
        axis = parent.direction(ours.axis)
        for goal in [theirs.axis] if space.dot(axis, theirs.axis) > 0 else [space.scale(theirs.axis, -1), theirs.axis]:
            if space.angle(axis, goal) > tolerances.ANGLE:
                tilted = space.pivot(anchor, space.turn_between(axis, goal)) @ parent
                yield from ((Placement(Pose(shift) @ tilted, shift), _ENOUGH) for shift in shifts)


def _amounts(kind: str, axis: Vector, anchor: Vector, landmark: Landmark, pose: Pose) -> list[float]:
    """The motions of a joint that would bring one landmark nearest to its place."""
    if landmark.kind == "inertia" or (kind == "slide" and landmark.kind == "axis"):
        return []
    if landmark.kind == "axis":
        direction = pose.direction(landmark.source)
        return [space.angle_about(axis, direction, space.scale(landmark.target, sign)) for sign in (1, -1)]
    ours, theirs = space.subtract(pose.point(landmark.source), anchor), space.subtract(landmark.target, anchor)
    return [space.dot(space.subtract(theirs, ours), axis) if kind == "slide" else space.angle_about(axis, ours, theirs)]


def _votes(landmarks: list[Landmark], before: Pose, after: Pose) -> list[int]:
    """1 for each landmark that the change of pose brings to its place, or nearly; -1 for each that it takes away."""
    gaps = [(landmark.gap(before), landmark.gap(after)) for landmark in landmarks]
    return [_closes(old, new) - _closes(new, old) for old, new in gaps]


def _closes(old: float, new: float) -> bool:
    """A gap that was within tolerance counts only if it all but vanishes, which is no accident."""
    return new <= max(1, old / 5) if old > 1 else old > 0.1 and new < old / 20


def _shape(inertia: Vector) -> Vector:
    """An inertia without its size, which a heavier link does not change."""
    return space.scale(inertia, 1 / math.hypot(*inertia, *inertia[3:]))
