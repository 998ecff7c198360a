"""What a format's reader returns: one file's `PolicySpec`, and what it takes to name its joints from other files."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from hydra_sim2sim.deploy.graph import Graph
from hydra_sim2sim.policy.spec import JOINT_KINDS, ActionType, JointSpec, PolicySpec
from hydra_sim2sim.report import Finding, Stated
from hydra_sim2sim.values.keys import Value

_FIXED_WIDTHS = {
    **dict.fromkeys(("base_lin_vel", "base_ang_vel", "world_lin_vel", "world_ang_vel", "projected_gravity"), 3),
    "command": 3,
    "gait_phase": 2,
    "motion_anchor_pos": 3,
    "motion_anchor_ori": 6,
}


@dataclass(frozen=True)
class KnownJoints:
    """What the other files know, for one that selects its joints by pattern or leaves out which are acted on.

    Attributes:
        names: The joints that they name.
        complete: Whether those are all the joints of the robot that was trained.
        of_model: Whether they come from a model file, which may have joints that training lacked.
        acted: The joints that the policy acts on.
        unordered: Groups of `acted` that are in the order of the robot's model.
        outputs: The network's output width.
    """

    names: Sequence[str] = ()
    complete: bool = False
    of_model: bool = False
    acted: Sequence[str] = ()
    unordered: Sequence[Sequence[str]] = ()
    outputs: int | None = None


@dataclass(frozen=True)
class Patterns:
    """A training config's joint name patterns, for when no file has the names.

    Attributes:
        acted: Each matches some joint that the policy acts on.
        posed: Each matches some joint of the robot.
        values: For a field of the joints, the value by pattern. The pattern "" stands for all other joints.
    """

    acted: list[str]
    posed: list[str]
    values: dict[str, dict[str, Stated]]


@dataclass(frozen=True)
class Reading:
    """One file.

    Attributes:
        file: Its path.
        spec: What it states. Joints that it does not name have the stand-in names of `numbered`.
        findings: What is wrong with it, whatever the other files say.
        motors: The robot's motor index of each numbered joint.
        motor_names: The joint at each motor index, if it lists them.
        all_joints: Every joint of the robot, acted on or not, if it lists them.
        patterns: Its name patterns, if it is a training config.
        graph: Its graph, if it is a network.
        bind: Makes the spec anew, once the other files have named the joints.
        review: Finds what is wrong with the named spec, given the files that training wrote.
        also_read: The files that it is built on, each with what it is.
    """

    file: Path
    spec: PolicySpec
    findings: tuple[Finding, ...] = ()
    motors: Sequence[int] = ()
    motor_names: Sequence[str] = ()
    all_joints: Sequence[str] = ()
    patterns: Patterns | None = None
    graph: Graph | None = None
    bind: Callable[[KnownJoints], PolicySpec] | None = None
    review: Callable[[PolicySpec, Sequence["Reading"]], Iterable[Finding]] = lambda spec, trained: ()
    also_read: Mapping[Path, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Format:
    """A runner's YAML format, which is recognised by its keys.

    Attributes:
        title: What reports call it.
        read: Reads one file.
        needs: The keys that every file has. No other format has the first.
        optional: The other keys that stock files have.
        depth: How many mappings lie above these keys.
        often_forked: Whether a file with keys of its own that does not fit is of a fork, and not damaged.
    """

    title: str
    read: Callable[[Path], Reading]
    needs: tuple[str, ...]
    optional: tuple[str, ...] = ()
    depth: int = 0
    often_forked: bool = False


def numbered(count: int) -> tuple[str, ...]:
    """Make stand-in names for joints that a file lists without naming them."""
    return tuple(f"joint {index}" for index in range(count))


def by_motor(motors: Sequence[int]) -> tuple[str, ...] | None:
    """List a file's numbered joints in the order of their motors, which is that of a motion clip's columns."""
    return tuple(name for _, name in sorted(zip(motors, numbered(len(motors)), strict=True))) or None


def is_stand_in(name: str) -> bool:
    """Tell whether a joint is known only by its position in a file, or by its motor."""
    return re.fullmatch(r"(joint|motor) \d+", name) is not None


def joint_specs(names: Sequence[str], columns: Mapping[str, Mapping[str, Stated]]) -> tuple[JointSpec, ...]:
    """Turn the value of each field by joint into a `JointSpec` for each name."""
    rows = [{key: column[name] for key, column in columns.items() if name in column} for name in names]
    return tuple(
        JointSpec(name, **{key: row[key].value for key in row}, places={key: row[key].place for key in row})
        for name, row in zip(names, rows, strict=True)
    )


def listed_joints(names: Sequence[str], **columns: Sequence[Stated]) -> tuple[JointSpec, ...]:
    """Turn a list for each field into a `JointSpec` for each name. A list that ends early leaves the rest unstated."""
    return joint_specs(names, {key: dict(zip(names, column, strict=False)) for key, column in columns.items()})


def term_width(kind: str | None, joints: int | None, actions: int | None) -> int | None:
    """Count the numbers in one frame of a term, from its kind, the joints that it covers and the action's width."""
    widths = {**dict.fromkeys(JOINT_KINDS, joints), "motion_command": joints and 2 * joints, "last_action": actions}
    return (widths | _FIXED_WIDTHS).get(kind or "") or None


def action_type(class_name: str) -> ActionType | None:
    """Tell what an action class of Isaac Lab, UniLab or Unitree's runner sets, if that is one number for each joint."""
    found = re.search(r"(Relative)?(?<!Binary)Joint(Position|Velocity|Effort)Action(?:Cfg)?$", class_name)
    name: Value = found and "_".join(filter(None, found.groups())).lower()
    return name
