"""What is recorded of a robot's body. docs/models.md gives each field.

Points, axes and inertias are in the base's frame with every joint at zero, in SI units. None means "not stated".
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from hydra_sim2sim.body.inertia import Inertial, merged
from hydra_sim2sim.body.space import Pose, Vector

JOINT_TYPES = ("hinge", "slide", "ball", "free")


@dataclass(frozen=True)
class Joint:
    """A joint and its link, which is all that it moves before the next joints, as one rigid piece."""

    type: str = "hinge"
    parent: str | None = None
    """The joint before it; None on the base."""
    axis: Vector | None = None
    anchor: Vector | None = None
    zero: float | None = None
    """The joint's value in the pose in which the file draws the robot: MJCF's `ref`."""
    link: Inertial = field(default_factory=Inertial)
    armature: float | None = None
    damping: float | None = None
    friction_loss: float | None = None
    stiffness: float | None = None
    gear: float | None = None
    """0 if the joint has no actuator."""
    sole: float | None = None
    """For a foot, the height of its lowest point."""
    footprint: tuple[Vector, ...] | None = None
    """For a foot, the x and y of the points that it stands on. Empty for a mesh, whose points are not read."""
    foot_friction: float | None = None
    """For a foot, its own sliding friction."""
    floor_friction: float | None = None
    """For a foot, the sliding friction of its contact with the model's floor."""


@dataclass(frozen=True)
class Foot:
    joint: str | None
    """The joint whose link it is on."""
    position: Vector


@dataclass(frozen=True)
class Body:
    joints: dict[str, Joint]
    """Each comes after its parent."""
    base: Inertial = field(default_factory=Inertial)
    floating: bool | None = None
    mount: Pose | None = None
    """Where a fixed base stands in the world."""
    feet: dict[str, Foot] = field(default_factory=dict)
    coupled: bool = False
    """Whether its model has equality constraints, tendons or mimic joints, which are not described."""
    gravity: Vector | None = None
    """In the world's frame."""
    physics: tuple[str, ...] | None = None
    """Where its world departs from plain rigid bodies in a vacuum, such as `contact disabled`."""
    apart: tuple[str, ...] = ()
    """Actuated joints that are no part of a floating robot, and are not described."""
    omitted: frozenset[str] = frozenset()
    """Which of `parent` and `type` no joint states. Their defaults are then only placeholders."""
    reread: tuple[str, ...] = ()
    """The action's joints whose gains or limits release 0.1.0 misread. It keeps that release's runs free of alarms."""

    @property
    def is_fixed(self) -> bool:
        """Whether the base is stated to be fixed."""
        return self.floating is False

    @cached_property
    def children(self) -> dict[str | None, list[str]]:
        """The joints on each joint's link; None stands for the base."""
        children: dict[str | None, list[str]] = {name: [] for name in (None, *self.joints)}
        for name, joint in self.joints.items():
            children[joint.parent].append(name)
        return children

    def link(self, joint: str | None) -> Inertial:
        return self.base if joint is None else self.joints[joint].link

    def with_only(self, kept: Collection[str]) -> "Body":
        """The body with every other joint welded at zero."""
        owner: dict[str | None, str | None] = {None: None}
        pieces: dict[str | None, list[Inertial]] = {None: [self.base]}
        for name, joint in self.joints.items():
            owner[name] = name if name in kept else owner[joint.parent]
            pieces.setdefault(owner[name], []).append(joint.link)
        joints = {
            name: replace(joint, parent=owner[joint.parent], link=merged(pieces[name]))
            for name, joint in self.joints.items()
            if name in kept
        }
        feet = {name: replace(foot, joint=owner[foot.joint]) for name, foot in self.feet.items()}
        return replace(self, joints=joints, base=merged(pieces[None]), feet=feet)

    def renamed(self, names: Mapping[str, str]) -> "Body":
        """The body with a new name for every joint."""
        joints = {names[name]: replace(j, parent=j.parent and names[j.parent]) for name, j in self.joints.items()}
        feet = {name: replace(foot, joint=foot.joint and names[foot.joint]) for name, foot in self.feet.items()}
        return replace(self, joints=joints, feet=feet)

    def without(self, constants: Iterable[str]) -> "Body":
        """The body with these fields of every joint not stated."""
        blank: dict = dict.fromkeys(constants)
        return replace(self, joints={name: replace(joint, **blank) for name, joint in self.joints.items()})
