"""Tell a robot's feet from its collision shapes, since a model file does not say which links they are."""

import itertools
import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from hydra_sim2sim.body import tolerances
from hydra_sim2sim.body.description import Body
from hydra_sim2sim.body.space import ORIGIN, Pose, Vector


@dataclass(frozen=True)
class Shape:
    joint: str | None
    """The joint whose link it is on."""
    kind: str
    size: Vector
    """As in MJCF: radii and half-lengths."""
    pose: Pose
    friction: float | None = None
    floor_friction: float | None = None
    meets_floor: bool = True
    """False if the model has a floor, and this shape passes through it."""

    @property
    def depth(self) -> float | None:
        """How far it reaches below its centre. None for a mesh, whose file may be missing."""
        up = self.pose.rotation[2]
        if self.kind in ("box", "ellipsoid"):
            reaches = [abs(each * half) for each, half in zip(up, self.size, strict=True)]
            return sum(reaches) if self.kind == "box" else math.hypot(*reaches)
        if self.kind in ("capsule", "cylinder"):
            return self.size[1] * abs(up[2]) + self.size[0] * (1 if self.kind == "capsule" else math.hypot(*up[:2]))
        return self.size[0] if self.kind == "sphere" else None

    @property
    def bottom(self) -> float:
        return self.pose.position[2] - (self.depth or 0)

    def footprint(self, below: float) -> list[Vector]:
        """The x and y of a box's corners, a rod's ends or a ball's centre, wherever it reaches below that height."""
        points: Iterable[Vector] = [] if self.depth is None else [ORIGIN]
        if self.kind == "box":
            points = itertools.product(*((-half, half) for half in self.size))
        elif self.kind in ("capsule", "cylinder"):
            points = [(0, 0, -self.size[1]), (0, 0, self.size[1])]
        placed = list(map(self.pose.point, points))
        lowest = min((z for _, _, z in placed), default=0)
        return [(x, y) for x, y, z in placed if self.bottom + z - lowest <= below]


def with_soles(body: Body, shapes: Iterable[Shape], named: Collection[Shape] = ()) -> Body:
    """Give each foot's joint the height, footprint and friction of its lowest shapes, or of those that are `named`.

    The feet are the links of `body.feet`, and those last links of a limb that hang at least half as low as any.
    """
    on_link: dict[str | None, list[Shape]] = {}
    for shape in shapes:
        on_link.setdefault(shape.joint, []).append(shape)
    for link, own in on_link.items():
        on_link[link] = [each for each in own if each in named] or [each for each in own if each.meets_floor] or own
    lowest = {link: min(reversed(own), key=lambda shape: shape.bottom) for link, own in on_link.items()}
    feet = {foot.joint for foot in body.feet.values()}
    heights = [shape.bottom for shape in lowest.values()] + [j.anchor[2] for j in body.joints.values() if j.anchor]
    if not body.is_fixed and (ground := min(heights, default=0)) < 0:
        feet |= {link for link, shape in lowest.items() if not body.children[link] and shape.bottom <= ground / 2}
    joints = dict(body.joints)
    for name, shape in lowest.items():
        if name in feet and name is not None:
            points = {point for each in on_link[name] for point in each.footprint(shape.bottom + tolerances.SOLE)}
            is_mesh = shape.depth is None
            joints[name] = replace(
                joints[name],
                sole=None if is_mesh else shape.bottom,
                footprint=() if is_mesh else tuple(sorted(points)),
                foot_friction=shape.friction,
                floor_friction=shape.floor_friction,
            )
    return replace(body, joints=joints)


def footprint_shift(source: Sequence[Vector], target: Sequence[Vector]) -> Vector:
    """How far heel and toe, or both sides, have moved together. A sole that has only another size has not moved."""
    shift = []
    for axis in (0, 1):
        ours, theirs = ([point[axis] for point in points] for points in (source, target))
        edges = min(theirs) - min(ours), max(theirs) - max(ours)
        shift.append(min(edges, key=abs) if edges[0] * edges[1] > 0 else 0.0)
    return (*shift, 0.0)
