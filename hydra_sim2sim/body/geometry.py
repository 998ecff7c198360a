"""Where two bodies' joints, feet and sensors differ. This makes a policy wrong, so all but a little is an error."""

import math
from collections.abc import Mapping

import numpy as np

from hydra_sim2sim.body import space, tolerances
from hydra_sim2sim.body.alignment import Alignment, Placement
from hydra_sim2sim.body.description import Base, Body, Foot, Joint, Sensor
from hydra_sim2sim.body.soles import footprint_shift
from hydra_sim2sim.body.space import ORIGIN, Array, Pose, Z, direction, length, point
from hydra_sim2sim.body.tally import BASE, Tally
from hydra_sim2sim.joints import match_joints

_IMU = ("gyro", "accelerometer", "velocimeter", "magnetometer")


def starts(source: Base, target: Base) -> list[Pose]:
    """List the poses that may take one base to the other. Fixed ones agree in their own frames, or in the world's."""
    ours, theirs = (space.pose(each.position or ORIGIN, each.rotation or space.AXES) for each in (source, target))
    is_placed = not (source.floating or target.floating or np.array_equal(ours, theirs))
    return [space.IDENTITY, np.linalg.inv(theirs) @ ours] if is_placed else [space.IDENTITY]


class Geometry:
    """The comparison of two bodies that have the same joints, when `start` takes one base's frame to the other's.

    Attributes:
        poses: For each link, what takes it from its place in the source to its place in the target.
    """

    def __init__(self, source: Body, target: Body, start: Pose, tally: Tally) -> None:
        self._tally, self._is_fixed = tally, False in (source.base.floating, target.base.floating)
        alignment = Alignment(source, target)
        self.poses: dict[str | None, Pose] = {None: alignment.base(start)}
        self._drift: dict[str | None, Array] = {None: np.zeros(3)}
        self._base(source.base, target.base, self.poses[None] @ np.linalg.inv(start))
        for name, joint in source.joints.items():
            placement = alignment.link(name, self.poses[joint.parent])
            self.poses[name], self._drift[name] = placement.pose, self._drift[joint.parent] + placement.shift
            self._joint(name, joint, target.joints[name], placement)
        for name in {**source.feet, **target.feet}:
            ours, theirs = source.feet.get(name), target.feet.get(name)
            if tally.both("foot", name, ours, theirs) and ours and theirs and self._link("foot", name, ours, theirs):
                offset = theirs.position - point(self.poses[ours.joint], ours.position)
                self._moved("foot", name, "moved", offset, ours.joint)
        if tally.both("sensor", "", source.sensors, target.sensors):
            self._sensors(source.sensors or {}, target.sensors or {})

    def _base(self, ours: Base, theirs: Base, change: Pose) -> None:
        if {ours.floating, theirs.floating} == {True, False}:  # A warning: people hang a robot up to try a policy.
            self._tally.add("floating", "", "warning", values=(ours.floating, theirs.floating))
        # A floating base's frame is that of the policy's gravity and velocities. A fixed one's is the scene's choice.
        turn = math.acos(np.clip((np.trace(change) - 2) / 2, -1, 1))
        self._turned("frame", BASE, "turned", turn, may_refuse=not self._is_fixed)
        self._moved("frame", BASE, "moved", change[:3, 3], None, may_refuse=not self._is_fixed)
        if (ours.position or ours.rotation) and (theirs.position or theirs.rotation):
            ups = [(each.rotation or space.AXES)[2] for each in (ours, theirs)]
            tilt = space.angle(direction(self.poses[None], ups[0]), ups[1])
            self._turned("mount", BASE, "tilted", tilt, may_refuse=False)

    def _joint(self, name: str, ours: Joint, theirs: Joint, placement: Placement) -> None:
        tally, parent = self._tally, self.poses[ours.parent]
        if ours.type != theirs.type:
            tally.add("type", name, "error", values=(ours.type, theirs.type))
            return
        if ours.parent != theirs.parent:
            tally.add("parent", name, "error", values=(ours.parent or BASE, theirs.parent or BASE))
        axis, goal = direction(parent, ours.axis or ORIGIN), np.array(theirs.axis or ORIGIN)
        turn = space.angle(axis, goal) if tally.both("axis", name, ours.axis, theirs.axis) else 0
        if is_flipped := turn > math.pi - tolerances.ANGLE_ERROR:
            tally.add("axis", name, "error", "flipped")
        else:
            self._turned("axis", name, "turned", turn)
        placed_axis = direction(placement.pose, ours.axis or ORIGIN)
        if tally.both("anchor", name, ours.anchor, theirs.anchor):
            # A hinge is the same anywhere along its axis, and a slide anywhere at all, unless its link has moved too.
            along = goal * (goal @ placement.shift)
            offset = along + space.across((theirs.anchor or ORIGIN) - point(parent, ours.anchor or ORIGIN), goal)
            if ours.type == "slide":
                self._moved("zero", name, "moved", along + placed_axis * placement.zero, ours.parent)
                offset = placement.shift - along
            self._moved("anchor", name, "moved", offset, ours.parent)
        # A link that has turned over with its axis has no zero to compare.
        if ours.type == "hinge" and (not is_flipped or axis @ placed_axis > 0):
            self._turned("zero", name, "moved", abs(math.remainder(placement.zero, math.tau)))
        if placement.doubt:
            tally.add("zero", name, "unchecked", placement.doubt)
        if None not in (ours.sole, theirs.sole) or not self._is_fixed:  # A hand's lowest finger is no foot.
            self._sole(name, ours, theirs, placement.pose)

    def _sole(self, name: str, ours: Joint, theirs: Joint, pose: Pose) -> None:
        if None in (ours.sole, theirs.sole) and () in (ours.footprint, theirs.footprint):
            self._tally.add("sole", name, "unchecked", "a mesh, which is not read")
        elif not self._tally.both("sole", name, ours.sole, theirs.sole):
            return
        elif space.angle(direction(pose, Z), Z) > tolerances.ANGLE_ERROR:
            self._tally.add("sole", name, "unchecked", "the link is tilted, so another point is its lowest")
        else:
            spots = ours.footprint or [ours.anchor or ORIGIN]
            points = np.array([point(pose, (*spot[:2], ours.sole or 0)) for spot in spots])
            if abs(rise := theirs.sole - points[:, 2].min()) > tolerances.SOLE:
                self._moved("sole", name, "higher" if rise > 0 else "lower", rise * Z, name)
            is_stated = self._tally.both("footprint", name, ours.footprint or None, theirs.footprint or None)
            if is_stated and length(shift := footprint_shift(points, np.array(theirs.footprint))) > tolerances.SOLE:
                self._moved("footprint", name, "moved", shift, name)

    def _sensors(self, source: Mapping[str, Sensor], target: Mapping[str, Sensor]) -> None:
        matches = _match_sensors(source, target)
        for name in (name for name in target if name not in matches.values()):
            self._tally.both("sensor", name, None, target[name])
        for name, ours in source.items():
            if not self._tally.both("sensor", name, ours, matches.get(name)):
                continue
            theirs, pose = target[matches[name]], self.poses[ours.joint]
            if ours.type != theirs.type:
                self._tally.add("sensor", name, "error", "another type", (ours.type, theirs.type))
            elif self._link("sensor", name, ours, theirs):
                self._tally.entries("sensor", name, ours.response or {}, theirs.response or {})
                self._tally.both("sensor", name, ours.axes, theirs.axes)
                pairs = zip(ours.axes or (), theirs.axes or (), strict=False)
                turns = [space.angle(direction(pose, a), b) for a, b in pairs]
                self._turned("sensor", name, "turned", max(turns, default=0))
                if ours.position and theirs.position:  # It reads the same at rest, so it only warns.
                    offset = theirs.position - point(pose, ours.position)
                    self._moved("sensor", name, "moved", offset, ours.joint, may_refuse=False)

    def _link(self, key: str, name: str, ours: Foot | Sensor, theirs: Foot | Sensor) -> bool:
        if ours.joint != theirs.joint:
            self._tally.add(key, name, "error", "on another link", (ours.joint or BASE, theirs.joint or BASE))
        return ours.joint == theirs.joint

    def _moved(self, key: str, name: str, verb: str, offset: Array, link: str | None, may_refuse: bool = True) -> None:
        """`offset` is measured on `link`. Small offsets along a limb may add up to an error."""
        own, total = length(offset), length(offset + self._drift[link])
        if own > tolerances.LENGTH:
            text = f"{verb} by {1000 * own:.{1 if own < 0.00995 else 0}f} mm"
            if may_refuse and own <= tolerances.LENGTH_ERROR < total:
                text += f", which makes {1000 * total:.0f} mm with the joints before it"
            is_error = may_refuse and max(own, total) > tolerances.LENGTH_ERROR
            self._tally.add(key, name, "error" if is_error else "warning", text, share=2 + own)

    def _turned(self, key: str, name: str, verb: str, radians: float, may_refuse: bool = True) -> None:
        if radians > tolerances.ANGLE:
            text = f"{verb} by {round(radians, 3 if radians < 0.1 else 2):g} rad"
            is_error = may_refuse and radians > tolerances.ANGLE_ERROR
            self._tally.add(key, name, "error" if is_error else "warning", text, share=2 + radians)


def _match_sensors(source: Mapping[str, Sensor], target: Mapping[str, Sensor]) -> dict[str, str]:
    """Match sensors by name. Parts of an IMU also match as each side's only one of a type: in all, or on a link."""
    matches = match_joints(source, target)
    for name, ours in source.items():
        for links in ({None, *(each.joint for each in (*source.values(), *target.values()))}, {ours.joint}):
            own, other = (
                [n for n, each in side.items() if each.type == ours.type and each.joint in links]
                for side in (source, target)
            )
            if ours.type in _IMU and len(own) == len(other) == 1 and other[0] not in matches.values():
                matches.setdefault(name, other[0])
    return matches
