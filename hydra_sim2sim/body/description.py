"""What is recorded of a robot's body. docs/reference/models.md gives each field.

Points, axes and inertias are in the base's frame with every joint at zero, in SI units. None means "not stated".
"""

from collections.abc import Iterable, Mapping
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

Number = Annotated[float, Meta(ge=-1e30, le=1e30)]
"""The bounds keep out infinity and NaN."""
Numbers = tuple[Number, ...]
Vector = Annotated[Numbers, Meta(min_length=3, max_length=3)]


class Link(Struct, frozen=True, forbid_unknown_fields=True):
    """A rigid piece. Its inertia is about its centre of mass, in the order xx, yy, zz, xy, xz, yz."""

    mass: Annotated[float, Meta(ge=0, le=1e30)] | None = None
    com: Vector | None = None
    inertia: Annotated[Numbers, Meta(min_length=6, max_length=6)] | None = None


class Base(Link, frozen=True):
    """The link that the first joints are on. A fixed one may state where it stands in the world."""

    floating: bool | None = None
    position: Vector | None = None
    rotation: tuple[Vector, Vector, Vector] | None = None


class Joint(Link, frozen=True):
    """A joint and its link, which is all that it moves before the next joints.

    Attributes:
        parent: The joint before it; None on the base.
        zero: Its value in the pose in which the file draws the robot: MJCF's `ref`.
        gear: With a motor's gain worked in. 0 if the joint has no actuator.
        control_range: The bounds on a servo's control; empty if it has none. A motor's are its force limits.
        force_law: Whatever else its compiled actuators and springs have, by name. Empty for a plain motor or servo.
        sole: For a foot, the height of its lowest point.
        footprint: For a foot, the x and y of the points that it stands on. Empty for a mesh.
        foot_friction: For a foot, its own sliding friction.
        floor_friction: For a foot, the sliding friction of its contact with the model's floor.
    """

    type: Literal["hinge", "slide", "ball", "free"] = "hinge"
    parent: str | None = None
    axis: Vector | None = None
    anchor: Vector | None = None
    zero: Number | None = None
    armature: Number | None = None
    damping: Number | None = None
    friction_loss: Number | None = None
    stiffness: Number | None = None
    velocity_limit: Number | None = None
    gear: Number | None = None
    control_range: Numbers | None = None
    force_law: dict[str, Numbers] | None = None
    sole: Number | None = None
    footprint: tuple[Annotated[Numbers, Meta(min_length=2, max_length=2)], ...] | None = None
    foot_friction: Number | None = None
    floor_friction: Number | None = None


class Foot(Struct, frozen=True, forbid_unknown_fields=True):
    """A named point on the link of a joint, or of the base if `joint` is None."""

    joint: str | None
    position: Vector


class Sensor(Struct, frozen=True, forbid_unknown_fields=True):
    """A sensor of a link's motion. It has a position and axes only as far as its reading depends on them.

    Its `response` is whatever clamps or delays the reading, by name. Any other sensor is described only if it has one.
    """

    type: str
    joint: str | None
    position: Vector | None = None
    axes: tuple[Vector, ...] | None = None
    response: dict[str, Numbers] | None = None


class Body(Struct, frozen=True, forbid_unknown_fields=True):
    """A robot's links and joints, and how they are driven and sensed.

    Attributes:
        joints: Each comes after its parent.
        gravity: In the world's frame.
        physics: Where its world departs from plain rigid bodies in a vacuum, such as `contact disabled`.
        coupled: Whether its model has constraints, tendons or actuators off its joints, which are not described.
        apart: Actuated joints that are no part of a floating robot, and are not described.
        omitted: Which of `parent` and `type` no joint states. Their defaults are then only placeholders.
        weighed: The same body as other engines read it, where they give mass to a URDF link that states none.
    """

    joints: dict[str, Joint]
    base: Base = Base()
    feet: dict[str, Foot] = {}
    sensors: dict[str, Sensor] | None = None
    gravity: Vector | None = None
    physics: tuple[str, ...] | None = None
    coupled: bool = False
    apart: tuple[str, ...] = ()
    omitted: frozenset[str] = frozenset()
    weighed: "Body | None" = None

    def link(self, joint: str | None) -> Link:
        """Give a joint's link, or the base for None."""
        return self.base if joint is None else self.joints[joint]

    def renamed(self, names: Mapping[str, str]) -> "Body":
        """Give joints other names. Those that `names` lacks keep theirs."""
        body = self.reattached({name: names.get(name, name) for name in self.joints})
        return replace(body, joints={names.get(name, name): joint for name, joint in body.joints.items()})

    def reattached(self, links: Mapping[str, str | None]) -> "Body":
        """Put all that is on each joint's link on the link that `links` gives for it."""
        new: dict[str | None, str | None] = dict([(None, None), *links.items()])
        return replace(
            self,
            joints={name: replace(each, parent=new[each.parent]) for name, each in self.joints.items()},
            feet={name: replace(each, joint=new[each.joint]) for name, each in self.feet.items()},
            sensors=self.sensors and {n: replace(each, joint=new[each.joint]) for n, each in self.sensors.items()},
        )

    def without(self, fields: Iterable[str]) -> "Body":
        """Leave these fields of every joint unstated."""
        blank = dict.fromkeys(fields)
        return replace(self, joints={name: replace(joint, **blank) for name, joint in self.joints.items()})
