"""What a policy expects, as one run, env or file states it. None always means "not stated"."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, get_args

from hydra_sim2sim.body.description import Body

Kind = Literal[
    "base_lin_vel",
    "base_ang_vel",
    "world_lin_vel",
    "world_ang_vel",
    "projected_gravity",
    "command",
    "joint_pos_rel",
    "joint_pos",
    "joint_vel",
    "last_action",
    "gait_phase",
    "height_scan",
    "motion_command",
    "motion_anchor_pos",
    "motion_anchor_ori",
]
"""What an observation term can be known to hold, whatever a format calls it."""
KINDS: tuple[Kind, ...] = get_args(Kind)
JOINT_KINDS = ("joint_pos_rel", "joint_pos", "joint_vel")
ActionType = Literal["position", "relative_position", "velocity", "effort"]
"""What a joint's target is. A relative position is added to the joint's present angle."""

Range = tuple[float, float]
UNCLIPPED: Range = (-math.inf, math.inf)
WIDE_CLIP = 100
"""A clip this wide only guards against a blow-up, and is compared as none."""


class Rounded(float):
    """A number from a hand-kept file, which may be off by up to `slack` from the one that it stands for."""

    slack: float

    def __new__(cls, value: float, slack: float = 0.0) -> "Rounded":
        number = super().__new__(cls, value)
        number.slack = slack
        return number


@dataclass(frozen=True)
class Term:
    """One part of the observation.

    Attributes:
        name: The label that its source gives it.
        kind: What it holds. None if that is not known.
        width: Numbers in one frame. If `history` is not stated, in all frames together.
        history: Frames, the present one included.
        scale: One factor for all components, or one for each.
        clip: Bounds on the value, applied before the scale unless `scale_first`.
        joints: The joints that it covers, in order.
        zeroed: The joints among those whose entry is always zero, such as wheels.
        site: The model's site in whose frame it is measured, if that is not the base's.
        period: A clock's period in s.
        phase_offsets: A clock has one phase for each offset, in periods: all the sines, then all the cosines.
        cosine_first: Whether a clock's cosines come before its sines.
        rest_below: A clock reads zero while the command's norm is below this. 0 for one that never rests.
        offset: What a height scan subtracts from the base's height above the ground, in m.
        params: Options of a term of the user's own.
        unordered: Groups of `joints` whose order among themselves is not stated.
        places: Where each field is written, by its name. The key "" serves for the rest.
    """

    name: str
    kind: Kind | None = None
    width: int | None = None
    history: int | None = None
    scale: tuple[float, ...] | None = None
    clip: Range | None = None
    scale_first: bool | None = None
    joints: tuple[str, ...] | None = None
    zeroed: tuple[str, ...] | None = None
    site: str | None = None
    period: float | None = None
    phase_offsets: tuple[float, ...] | None = None
    cosine_first: bool | None = None
    rest_below: float | None = None
    offset: float | None = None
    params: dict[str, Any] | None = None
    unordered: tuple[tuple[str, ...], ...] = ()
    places: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)

    @property
    def total_width(self) -> int | None:
        """Numbers in all its frames."""
        return None if self.width is None else self.width * (self.history or 1)


@dataclass(frozen=True)
class JointSpec:
    """One joint, and how an action drives it: `target = clip(clip(output) * action_scale + action_offset)`.

    Attributes:
        name: The joint's name.
        default_pose: Its default angle in rad, which is the zero of `joint_pos_rel`.
        kp: Stiffness in N·m/rad.
        kd: Damping in N·m·s/rad.
        action_type: What the target is.
        action_scale: The factor on the network's output.
        action_offset: What is added then. For a position action it is usually the default pose.
        output_clip: Bounds on the network's output, before the scale.
        action_clip: Bounds on the target.
        force_limits: Bounds on the torque, in N·m.
        joint_limits: Bounds on the angle, in rad.
        armature: The rotor's inertia at the joint, in kg·m².
        places: Where each field is written, by its name. The key "" serves for the rest.
    """

    name: str
    default_pose: float | None = None
    kp: float | None = None
    kd: float | None = None
    action_type: ActionType | None = None
    action_scale: float | None = None
    action_offset: float | None = None
    output_clip: Range | None = None
    action_clip: Range | None = None
    force_limits: Range | None = None
    joint_limits: Range | None = None
    armature: float | None = None
    places: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)


@dataclass(frozen=True)
class Motion:
    """The clip that a tracking policy follows.

    Attributes:
        file: Its path.
        fps: Frames a second.
        start: The time in the clip at which an episode starts, in s.
        anchor: The body whose pose the anchor terms compare with the clip's.
        joints: The joint of each of its columns of angles.
    """

    file: str | None = None
    fps: float | None = None
    start: float | None = None
    anchor: str | None = None
    joints: tuple[str, ...] | None = None


@dataclass(frozen=True)
class PolicySpec:
    """What a policy sees, and what its output means.

    Attributes:
        terms: The observation, in order.
        joints: The joints that it acts on, in the action's order.
        held: The joints that it does not act on, which stay at their default pose.
        history_layout: Whether each term's frames lie together, or each frame's terms.
        history_order: Which frame comes first.
        history_fill: What stands for the frames before the first.
        control_period: Seconds between two actions.
        action_delay: Control steps before an action takes effect.
        timestep: The physics step in s. It is never compared, since it is the engine's own.
        input_width: The network's input. If not stated, it follows from the terms.
        output_width: The network's output. If not stated, it follows from the joints.
        normalizer: Whether the observation is normalized before the first layer.
        network: The path of the exported network.
        motion: The clip that it follows.
        body: The robot that it drives.
        group: The name of the observation group that `terms` are.
        other_groups: The terms of a critic, or of a network's further inputs.
        unordered: Groups of `joints` whose order among themselves is not stated.
        partial_terms: Whether `terms` are only some of the terms, in no order.
        paired_by_place: The terms that only their place pairs with another description's, each as `own with other`.
        assumed: Keys whose value only stands in, such as `joints` or `terms.NAME.kind`. They are never compared.
        guessed: Keys whose value is read from a label. A difference there counts, but agreement proves nothing.
        from_training: Whether training wrote this description. Only then does it vouch for a value.
        format: The title of the file's format. Two terms of unknown kind differ by name only within one format.
        places: Where each field is written, by its name. The key "" names the file, and serves for the rest.
    """

    terms: tuple[Term, ...] | None = None
    joints: tuple[JointSpec, ...] | None = None
    held: tuple[JointSpec, ...] = ()
    history_layout: Literal["by_term", "by_frame"] | None = None
    history_order: Literal["oldest_first", "newest_first"] | None = None
    history_fill: Literal["repeat", "zeros"] | None = None
    control_period: float | None = None
    action_delay: int | None = None
    timestep: float | None = None
    input_width: int | None = None
    output_width: int | None = None
    normalizer: bool | None = None
    network: str | None = None
    motion: Motion | None = None
    body: Body | None = None
    group: str = "actor"
    other_groups: Mapping[str, tuple[Term, ...]] = field(default_factory=dict)
    unordered: tuple[tuple[str, ...], ...] = ()
    partial_terms: bool = False
    paired_by_place: tuple[str, ...] = ()
    assumed: frozenset[str] = frozenset()
    guessed: frozenset[str] = frozenset()
    from_training: bool = False
    format: str = ""
    places: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)

    @property
    def joint_names(self) -> tuple[str, ...]:
        """The names of the joints that it acts on, in the action's order."""
        return tuple(joint.name for joint in self.joints or ())

    @property
    def acted_and_held(self) -> tuple[JointSpec, ...]:
        """The joints that it acts on, and then the others."""
        return (*(self.joints or ()), *self.held)

    def place(self, name: str, part: Term | JointSpec | None = None) -> str:
        """Find where a field is written: one of the spec's own, or one of a term or a joint."""
        tables = (part.places, self.places) if part else (self.places,)
        return next((table[key] for table in tables for key in (name, "") if table.get(key)), "")

    def renamed(self, names: Mapping[str, str]) -> "PolicySpec":
        """Give joints other names, wherever they are named. Those that `names` lacks keep theirs."""

        def each(joints: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(names.get(name, name) for name in joints)

        def specs(joints: tuple[JointSpec, ...]) -> tuple[JointSpec, ...]:
            return tuple(replace(joint, name=names.get(joint.name, joint.name)) for joint in joints)

        def term(old: Term) -> Term:
            joints, zeroed = old.joints and each(old.joints), old.zeroed and each(old.zeroed)
            return replace(old, joints=joints, zeroed=zeroed, unordered=tuple(map(each, old.unordered)))

        return replace(
            self,
            joints=self.joints and specs(self.joints),
            held=specs(self.held),
            unordered=tuple(map(each, self.unordered)),
            terms=self.terms and tuple(map(term, self.terms)),
            motion=self.motion and replace(self.motion, joints=self.motion.joints and each(self.motion.joints)),
        )


def policy_group(groups: list[str]) -> str:
    """Pick the observation group that the policy sees: `actor`, `policy`, `obs`, or else the first."""
    return next((name for name in ("actor", "policy", "obs", *groups) if name in groups), "actor")
