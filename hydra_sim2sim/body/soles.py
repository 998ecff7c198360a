"""Tell a robot's feet from its collision shapes, since a model file does not say which links they are."""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

from hydra_sim2sim.body.description import Body
from hydra_sim2sim.body.space import Pose, Vector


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


def with_soles(body: Body, shapes: Iterable[Shape], named: Collection[Shape] = ()) -> Body:
    """Give each foot's joint the height and the friction of its lowest shape, or of the one that the caller named.

    The feet are the links of `body.feet`, and those last links of a limb that hang at least half as low as any.
    """
    lowest: dict[str | None, Shape] = {}
    ranked = sorted(shapes, key=lambda shape: (shape.meets_floor, shape.depth is not None, -shape.bottom))
    for shape in (*ranked, *named):
        lowest[shape.joint] = shape
    feet = {foot.joint for foot in body.feet.values()}
    heights = [shape.bottom for shape in lowest.values()] + [j.anchor[2] for j in body.joints.values() if j.anchor]
    if body.floating is not False and (ground := min(heights, default=0)) < 0:
        feet |= {link for link, shape in lowest.items() if not body.children[link] and shape.bottom <= ground / 2}
    joints = dict(body.joints)
    for name, shape in lowest.items():
        if name in feet and name is not None:
            sole = None if shape.depth is None else shape.bottom
            joints[name] = replace(
                joints[name], sole=sole, foot_friction=shape.friction, floor_friction=shape.floor_friction
            )
    return replace(body, joints=joints)
