"""Where two bodies' joints and feet differ. Geometry is what makes a policy wrong, so all but a little is an error."""

import math
from collections.abc import Iterator
from dataclasses import replace

from hydra_sim2sim.body import space, tolerances
from hydra_sim2sim.body.alignment import Alignment, Placement
from hydra_sim2sim.body.description import Body, Joint
from hydra_sim2sim.body.findings import BASE, BodyFinding, Outcome, Unknown, Unstated, millimetres
from hydra_sim2sim.body.soles import footprint_shift
from hydra_sim2sim.body.space import ORIGIN, Pose, Vector, Z


class Geometry:
    """The comparison of two bodies that have the same joints, when `start` takes one base's frame to the other's."""

    def __init__(self, source: Body, target: Body, start: Pose) -> None:
        self._source, self._target = source, target
        self._is_fixed = source.is_fixed or target.is_fixed
        alignment = Alignment(source, target)
        self.poses: dict[str | None, Pose] = {None: alignment.base(start)}
        """For each link, what takes it from its place in the source to its place in the target."""
        self._drift: dict[str | None, Vector] = {None: ORIGIN}
        self.found: list[Outcome] = [*self._base(self.poses[None] @ start.inverse())]
        for name, joint in source.joints.items():
            placement = alignment.link(name, self.poses[joint.parent])
            self.poses[name] = placement.pose
            self._drift[name] = space.add(self._drift[joint.parent], placement.shift)
            self.found += self._joint(name, joint, target.joints[name], placement)
        self.found += self._feet()

    def _base(self, change: Pose) -> Iterator[BodyFinding]:
        source, target = self._source, self._target
        if {source.floating, target.floating} == {True, False}:  # A warning: people hang a robot up to try a policy.
            kinds = ("floating", "fixed") if source.floating else ("fixed", "floating")
            yield BodyFinding("base", BASE, " against ".join(kinds), math.inf)
        moves = [*_turned("frame", BASE, "frame turned", change.radians)]
        moves += self._moved("frame", BASE, "frame moved", change.position, None)
        # A floating base's frame is that of the policy's gravity and velocities. A fixed one's is the scene's choice.
        yield from (replace(each, is_error=each.is_error and not self._is_fixed) for each in moves)
        if source.mount and target.mount:
            ups = self.poses[None].direction(source.mount.rotation[2]), target.mount.rotation[2]
            if (tilt := space.angle(*ups)) > tolerances.ANGLE:
                yield BodyFinding("mount", BASE, f"mounted at another tilt, by {tilt:.2g} rad", tilt)

    def _joint(self, name: str, ours: Joint, theirs: Joint, placement: Placement) -> Iterator[Outcome]:
        if ours.type != theirs.type:
            yield BodyFinding("type", name, f"a {ours.type} against a {theirs.type}", math.inf, is_error=True)
            return
        if ours.parent != theirs.parent:
            text = f"comes after {ours.parent or BASE} against {theirs.parent or BASE}"
            yield BodyFinding("parent", name, text, math.inf, is_error=True)
        for field in ("axis", "anchor"):
            if (getattr(ours, field) is None) != (getattr(theirs, field) is None):
                yield Unstated(field, name, getattr(ours, field) is None)
        parent, turn = self.poses[ours.parent], 0.0
        if ours.axis and theirs.axis:
            turn = space.angle(parent.direction(ours.axis), theirs.axis)
        if is_flipped := turn > math.pi - tolerances.ANGLE_ERROR:
            yield BodyFinding("axis", name, "axis flipped", turn, is_error=True)
        else:
            yield from _turned("axis", name, "axis turned", turn)
        yield from self._anchor(name, ours, theirs, placement)
        # A link that has turned over with its axis has no zero to compare.
        if ours.type == "hinge" and (not is_flipped or _is_parallel(ours.axis, parent, placement.pose)):
            yield from _turned("zero", name, "zero moved", abs(math.remainder(placement.zero, math.tau)))
        if placement.doubt:
            yield Unknown("zero", name, placement.doubt)
        yield from self._sole(name, ours, theirs, placement.pose)

    def _sole(self, name: str, ours: Joint, theirs: Joint, pose: Pose) -> Iterator[Outcome]:
        if ours.sole is None or theirs.sole is None:
            if self._is_fixed:  # A hand's lowest finger is no foot.
                return
            if () in (ours.footprint, theirs.footprint):
                yield Unknown("sole", name, "a mesh, which is not read")
            elif ours.sole != theirs.sole:
                yield Unstated("sole", name, ours.sole is None)
            return
        if space.angle(pose.direction(Z), Z) > tolerances.ANGLE_ERROR:
            yield Unknown("sole", name, "the link is tilted, so another point is its lowest")
            return
        points = [pose.point((*point[:2], ours.sole)) for point in ours.footprint or [ours.anchor or ORIGIN]]
        if abs(rise := theirs.sole - min(z for _, _, z in points)) > tolerances.SOLE:
            yield from self._moved("sole", name, f"sole {'higher' if rise > 0 else 'lower'}", (0, 0, rise), name)
        if ours.footprint and theirs.footprint:
            if space.length(shift := footprint_shift(points, theirs.footprint)) > tolerances.SOLE:
                yield from self._moved("footprint", name, "sole moved", shift, name)
        elif ours.footprint or theirs.footprint:
            yield Unstated("footprint", name, not ours.footprint)

    def _anchor(self, name: str, ours: Joint, theirs: Joint, placement: Placement) -> Iterator[BodyFinding]:
        """A hinge is the same anywhere along its axis, and a slide anywhere at all, unless its link has moved too."""
        if not ours.anchor or not theirs.anchor:
            return
        parent, axis = self.poses[ours.parent], theirs.axis or ORIGIN
        along = space.scale(axis, space.dot(placement.shift, axis))
        if ours.type == "slide":
            zero = space.add(along, space.scale(placement.pose.direction(ours.axis or ORIGIN), placement.zero))
            yield from self._moved("zero", name, "zero moved", zero, ours.parent)
            offset = space.across(placement.shift, axis)
        else:
            offset = space.add(along, space.across(space.subtract(theirs.anchor, parent.point(ours.anchor)), axis))
        yield from self._moved("anchor", name, "moved", offset, ours.parent)

    def _feet(self) -> Iterator[Outcome]:
        source, target = self._source.feet, self._target.feet
        for name in {**source, **target}:
            if name not in source or name not in target:
                yield Unstated("position", name, name not in source)
            elif (link := source[name].joint) != target[name].joint:
                text = f"is on {link or BASE} against {target[name].joint or BASE}"
                yield BodyFinding("foot", name, text, math.inf, is_error=True)
            else:
                offset = space.subtract(target[name].position, self.poses[link].point(source[name].position))
                yield from self._moved("foot", name, "moved", offset, link)

    def _moved(self, quantity: str, name: str, what: str, offset: Vector, link: str | None) -> Iterator[BodyFinding]:
        """`offset` is measured on `link`. Small offsets along a limb may add up to an error."""
        own, total = space.length(offset), space.length(space.add(offset, self._drift[link]))
        if own > tolerances.LENGTH:
            text = f"{what} by {millimetres(own)}"
            if own <= tolerances.LENGTH_ERROR < total:
                text += f", which makes {millimetres(total)} with the joints before it"
            yield BodyFinding(quantity, name, text, own, is_error=max(own, total) > tolerances.LENGTH_ERROR)


def _turned(quantity: str, name: str, what: str, radians: float) -> Iterator[BodyFinding]:
    if radians > tolerances.ANGLE:
        text = f"{what} by {round(radians, 3 if radians < 0.1 else 2):g} rad"
        yield BodyFinding(quantity, name, text, radians, is_error=radians > tolerances.ANGLE_ERROR)


def _is_parallel(axis: Vector | None, a: Pose, b: Pose) -> bool:
    return axis is not None and space.dot(a.direction(axis), b.direction(axis)) > 0
