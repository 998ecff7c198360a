"""Tell a robot's feet from its collision shapes, since a model file does not say which links they are."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from hydra_sim2sim.body import tolerances
from hydra_sim2sim.body.description import Body
from hydra_sim2sim.body.space import ORIGIN, Array, Point, Pose, length, numbers, point


@dataclass(frozen=True)
class Shape:
    """A collision shape on a joint's link, with its `kind` and `size` as in MJCF.

    Of a link's shapes, only those of the highest `rank` can be its sole.
    """

    joint: str | None
    kind: str
    size: Point
    pose: Pose
    friction: float | None = None
    floor_friction: float | None = None
    rank: int = 0

    @property
    def depth(self) -> float | None:
        """How far it reaches below its centre, in m. None for a mesh, whose file may be missing."""
        size, up = self.size, abs(self.pose[2, :3])
        reaches = {
            "sphere": size[0],
            "box": up @ size,
            "ellipsoid": length(up * size),
            "capsule": size[1] * up[2] + size[0],
            "cylinder": size[1] * up[2] + size[0] * length(up[:2]),
        }
        return float(reaches[self.kind]) if self.kind in reaches else None

    @property
    def bottom(self) -> float:
        """The height of its lowest point, or of a mesh's centre."""
        return float(self.pose[2, 3]) - (self.depth or 0)

    def footprint(self, below: float) -> list[tuple[float, ...]]:
        """List the x and y of a box's corners, a rod's ends or a ball's centre, where it reaches below that height."""
        ends: list[Point] = [(0, 0, -self.size[1]), (0, 0, self.size[1])]
        corners: list[Point] = list(itertools.product(*((-half, half) for half in self.size)))
        points = {"box": corners, "capsule": ends, "cylinder": ends, "mesh": []}.get(self.kind, [ORIGIN])
        placed = [point(self.pose, each) for each in points]
        lowest = min((each[2] for each in placed), default=0)
        return [numbers(each[:2]) for each in placed if self.bottom + each[2] - lowest <= below]


def with_soles(body: Body, shapes: Iterable[Shape]) -> Body:
    """Give each foot's joint the height, footprint and friction of its lowest shapes.

    The feet are the links of `body.feet`, and those last links of a limb that hang at least half as low as any.
    """
    on_link: dict[str | None, list[Shape]] = {}
    for shape in sorted(shapes, key=lambda shape: -shape.rank):
        own = on_link.setdefault(shape.joint, [])
        own += [shape] if not own or own[0].rank == shape.rank else []
    lowest = {link: min(reversed(own), key=lambda shape: shape.bottom) for link, own in on_link.items()}
    feet, parents = {foot.joint for foot in body.feet.values()}, {joint.parent for joint in body.joints.values()}
    heights = [shape.bottom for shape in lowest.values()] + [j.anchor[2] for j in body.joints.values() if j.anchor]
    if body.base.floating is not False and (ground := min(heights, default=0)) < 0:
        feet |= {link for link, shape in lowest.items() if link not in parents and shape.bottom <= ground / 2}
    joints = dict(body.joints)
    for name, shape in ((name, shape) for name, shape in lowest.items() if name and name in feet):
        points = {spot for each in on_link[name] for spot in each.footprint(shape.bottom + tolerances.SOLE)}
        joints[name] = replace(
            joints[name],
            sole=None if shape.depth is None else shape.bottom,
            footprint=() if shape.depth is None else tuple(sorted(points)),
            foot_friction=shape.friction,
            floor_friction=shape.floor_friction,
        )
    return replace(body, joints=joints)


def footprint_shift(source: Array, target: Array) -> Array:
    """Measure how far heel and toe, or both sides, have moved together. A sole of another size has not moved."""
    low, high = (edge(target, axis=0) - edge(source[:, :2], axis=0) for edge in (np.min, np.max))
    return np.append(np.where(abs(low) < abs(high), low, high) * (low * high > 0), 0)
