"""A policy's interface, as one run, env or deploy file states it. Whatever it does not state is None or absent."""

import math
from dataclasses import dataclass, field

from hydra_sim2sim.values.keys import Value

KINDS = (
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
    "motion_command",
    "motion_anchor_pos",
    "motion_anchor_ori",
)
"""What an observation term can be known to hold, whatever a format calls it. docs/deploy.md defines each."""

JOINT_KINDS = ("joint_pos_rel", "joint_pos", "joint_vel")
ACTION_TYPES = ("position", "relative_position", "velocity", "effort")
"""What a joint's target is. A relative position is added to the joint's present angle."""

ACTION_FIELDS = ("action_type", "action_scale", "action_offset", "action_clip")
PER_JOINT = ("default_pose", "kp", "kd", "force_limits", "joint_limits", *ACTION_FIELDS)
POLICY = "actor"
"""The name that a deploy file's one observation group goes by."""

UNCLIPPED = [-math.inf, math.inf]
WIDE_CLIP = 100
"""A clip this wide only guards against a blow-up, and counts as none."""


class Written(float):
    """A number from a file, which may have been rounded by up to `slack`. `place` is where it stands."""

    slack: float
    place: str

    def __new__(cls, value: float, slack: float = 0.0, place: str = "") -> "Written":
        number = super().__new__(cls, value)
        number.slack, number.place = slack, place
        return number

    def __neg__(self) -> "Written":
        return Written(-float(self), self.slack, self.place)


class Word(str):
    """A word that a file states or implies. `place` is where."""

    place: str

    def __new__(cls, text: str, place: str = "") -> "Word":
        word = super().__new__(cls, text)
        word.place = place
        return word


@dataclass(frozen=True)
class Term:
    name: str
    kind: str | None = None
    width: int | None = None
    """Of one frame."""
    history: int | None = None
    """Frames, the present one included."""
    scale: list[float] | None = None
    """One number for all components, or one for each."""
    clip: list[float] | None = None
    scale_first: bool = False
    """Whether `clip` bounds the scaled value."""
    period: float | None = None
    joints: list[str] | None = None
    unordered: list[list[str]] = field(default_factory=list)
    """Groups of `joints` whose order among themselves is not stated."""
    place: str = ""
    history_place: str = ""

    @property
    def total_width(self) -> int | None:
        return None if self.width is None else self.width * (self.history or 1)


@dataclass(frozen=True)
class Interface:
    observations: dict[str, list[Term]] = field(default_factory=dict)
    terms_in_order: bool = True
    """False if the source knows only some of the terms, in no order."""
    history_layout: str | None = None
    history_order: str | None = None
    joints: list[str] | None = None
    """The joints that the policy acts on."""
    unordered: list[list[str]] = field(default_factory=list)
    """Groups of `joints` whose order among themselves is not stated, such as those that one pattern matches."""
    per_joint: dict[str, dict[str, Value]] = field(default_factory=dict)
    """For each stated field of PER_JOINT, the value by joint name."""
    control_period: float | None = None
    input_width: int | None = None
    output_width: int | None = None
    vocabulary: str = "recorded"
    """Whose names the terms have. Two names can be told apart only within one vocabulary."""
    places: dict[str, str] = field(default_factory=dict)
    """Where each field is written, for a source that is a file."""

    @property
    def policy_group(self) -> str | None:
        return policy_group(list(self.observations))

    @property
    def terms(self) -> list[Term]:
        """What the policy sees, in order."""
        return self.observations.get(self.policy_group or "", [])


def policy_group(groups: list[str]) -> str | None:
    """The observation group that the policy sees."""
    return next((name for name in (POLICY, "policy", "obs", *groups) if name in groups), None)


def arranged(joints: list[str], unordered: list[list[str]], like: list[str]) -> list[str]:
    """`joints`, with each unordered group in the order that its members have in `like`."""
    ranks = {name: rank for rank, name in enumerate(like)}
    moved: dict[str, str] = {}
    for group in unordered:
        moved.update(zip(group, sorted(group, key=lambda name: ranks.get(name, len(like))), strict=True))
    return [moved.get(name, name) for name in joints]


def target_bounds(bounds: list[Written], scale: float, offset: float) -> list[float]:
    """What a clip on the network's output means for the joint's target."""

    def target(bound: Written) -> float:
        if abs(bound) >= WIDE_CLIP:
            return Written(math.copysign(math.inf, bound * scale), 0.0, bound.place)
        slack = abs(bound) * getattr(scale, "slack", 0.0) + getattr(offset, "slack", 0.0)
        return Written(offset + scale * bound, slack, f"{bound.place} (the target for an action of {bound:g})")

    return sorted(map(target, bounds))


def close(a: Value, b: Value) -> bool:
    """Equal, but for an engine's float32 and the rounding of the coarser number."""
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(close, a, b))
    if not (isinstance(a, int | float) and isinstance(b, int | float)):
        return bool(a == b)
    slack = max(getattr(a, "slack", 0.0), getattr(b, "slack", 0.0))
    return math.isclose(a, b, rel_tol=1e-5, abs_tol=slack + 1e-6)
