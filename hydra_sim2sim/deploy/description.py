"""What one file says of a policy, before its joints are matched with the other files'."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from hydra_sim2sim.checks.comparison import Mismatch
from hydra_sim2sim.checks.description import Interface, Word
from hydra_sim2sim.values.keys import Value

FIXED_WIDTHS = {
    "base_lin_vel": 3,
    "base_ang_vel": 3,
    "world_lin_vel": 3,
    "world_ang_vel": 3,
    "projected_gravity": 3,
    "command": 3,
    "gait_phase": 2,
    "motion_anchor_pos": 3,
    "motion_anchor_ori": 6,
}


@dataclass(frozen=True)
class KnownJoints:
    """What the other files know, for one that selects its joints by pattern or leaves out which are acted on."""

    names: list[str]
    complete: bool
    """Whether `names` are all of the robot's joints."""
    acted: list[str] | None
    unordered: list[list[str]]
    """Groups of `acted` that are in the order of the robot's model."""
    outputs: int | None


@dataclass(frozen=True)
class Patterns:
    """A file's joint name patterns, for when no file has the names."""

    acted: list[str]
    """Each matches some joint that the policy acts on."""
    posed: list[str]
    """Each matches some joint of the robot."""
    values: dict[str, dict[str, Value]]
    """For a per-joint field, the value by pattern. The pattern "" stands for the joints that no other matches."""


@dataclass(frozen=True)
class Description:
    file: Path
    title: str
    interface: Interface
    is_training: bool = False
    """Written by the training run. Otherwise it is part of what is deployed."""
    numbered: list[str] = field(default_factory=list)
    """Stand-in names, in the file's order, if it lists its joints without naming them."""
    motors: list[int] | None = None
    """The robot's motor index for each of `numbered`."""
    motor_names: list[str] | None = None
    """The joint at each motor index."""
    all_joints: list[str] | None = None
    """Every joint of the robot, acted on or not."""
    patterns: Patterns | None = None
    bind: Callable[[KnownJoints], Interface] | None = None
    """Completes `interface` once the joints are known."""
    inputs: dict[str, int | None] = field(default_factory=dict)
    """The width of each of the network's inputs, by name."""
    settings: dict[str, Value] = field(default_factory=dict)
    """What only its own format states, by key. It is compared with another file of that format."""
    doubts: list[tuple[str, Mismatch]] = field(default_factory=list)
    """Where the file disagrees with itself, each with the field by which another file would settle it."""
    warnings: list[str] = field(default_factory=list)
    also_read: list[Path] = field(default_factory=list)

    @property
    def is_network(self) -> bool:
        return self.file.suffix.lower() == ".onnx"


def numbered(count: int) -> list[str]:
    return [f"joint {index}" for index in range(count)]


def action_type(class_name: str, place: str) -> Word | None:
    """What an action class of Isaac Lab, mjlab or Unitree's runner sets. None unless that is one number a joint."""
    found = re.search(r"(Relative)?(?<!Binary)Joint(Position|Velocity|Effort)Action$", class_name)
    return Word("_".join(filter(None, found.groups())).lower(), place) if found else None
