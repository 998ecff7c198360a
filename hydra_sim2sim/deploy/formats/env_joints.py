"""The joints and the action of a manager-based env's config, where they are selected by regular expressions."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from hydra_sim2sim.deploy.document import Document
from hydra_sim2sim.deploy.reading import Patterns, action_type
from hydra_sim2sim.joints import select_joints
from hydra_sim2sim.policy.spec import UNCLIPPED
from hydra_sim2sim.report import Stated
from hydra_sim2sim.values.keys import Key, Value, children


@dataclass(frozen=True)
class Dialect:
    """Where one framework's config differs from the others'.

    Attributes:
        title: What reports call it.
        scene: Where the robot is, by its name.
        actuators: Where the robot's actuators are.
        order: The robot's key that lists its joints in order, if it has one.
        acts_on_actuators: Whether an action picks among the actuated joints, and ignores the order of its patterns.
        pose_by_prefix: Whether a pattern of the pose need only match the start of a name. The first that does wins.
    """

    title: str
    scene: Key = ("scene", "entities")
    actuators: Key = ("articulation", "actuators")
    order: str = ""
    acts_on_actuators: bool = True
    pose_by_prefix: bool = False


ISAAC_LAB = Dialect("Isaac Lab training config", ("scene",), ("actuators",), "joint_ordering", acts_on_actuators=False)
MJLAB = Dialect("mjlab training config", pose_by_prefix=True)
UNILAB = Dialect("UniLab training config", order="joint_names")

_SELECTORS = ("joint_names", "actuator_names", "target_names_expr", "joint_names_expr")
_OF_ACTUATORS = {
    "kp": ("stiffness",),
    "kd": ("damping",),
    "armature": ("armature",),
    "force_limits": ("effort_limit", "effort_limit_sim"),
}


class EnvJoints:
    """The robot, the actuators and the actions of one config."""

    def __init__(self, file: Document, dialect: Dialect) -> None:
        self.file, self.dialect = file, dialect
        terms = {name: term for name, term in file.mapping(("actions",)).items() if isinstance(term, dict)}
        self.actions: list[Key] = [("actions", name) for name in terms]
        first = next(iter(terms.values()), {})
        self.robot: Key = (*dialect.scene, first.get("entity_name") or first.get("asset_name") or "robot")
        self.pose: Key = (*self.robot, "init_state", "joint_pos")
        group = (*self.robot, *dialect.actuators)
        self.actuators = [
            file.first((*group, name, "base_cfg"), (*group, name)) for name, _ in children(file.get(group))
        ]
        # The action of a gripper or an IK solver is not one number for each selected joint.
        is_per_joint = all(self.selection(key) and (not self.class_of(key) or self._type(key)) for key in self.actions)
        self.joint_actions = self.actions if is_per_joint else []

    def selection(self, key: Key) -> list[str]:
        """List the patterns by which an action, an actuator or a term chooses its joints."""
        own = self.file.first(*((*key, name) for name in _SELECTORS))
        return [self._checked(pattern, own) for pattern in self.file.names(own)]

    def actuated(self, names: Sequence[str]) -> list[str]:
        """Keep the joints that some actuator drives, or all if the config's actuators match none."""
        driven = {name for key in self.actuators for group in self.groups(key, names) for name in group}
        return [name for name in names if name in driven or not driven]

    def groups(self, key: Key, names: Sequence[str]) -> list[tuple[str, ...]]:
        """List the joints that a key chooses, in groups that follow each other. In a group, the model's order holds."""
        by_actuator = self.dialect.acts_on_actuators and key in self.actions
        names = self.actuated(names) if by_actuator else names
        chosen = {pattern: select_joints(pattern, names) for pattern in self.selection(key)}
        firsts = {name: next((each for each in chosen if name in chosen[each]), None) for name in names}
        if self.file.get((*key, "preserve_order")) and not by_actuator:
            return [tuple(name for name in firsts if firsts[name] == pattern) for pattern in chosen]
        return [tuple(name for name in firsts if firsts[name])]

    def class_of(self, key: Key) -> str:
        """Give an action's class. mjlab saves none."""
        return str(self.file.get(self.file.first((*key, "class_type"), (*key, "_target_"))) or "")

    def columns(self, names: Sequence[str]) -> dict[str, dict[str, Stated]]:
        """Give the value of each field of a `JointSpec`, by joint."""
        file, pose = self.file, self._table(self.pose, names, 0.0)
        columns: dict[str, dict[str, Stated]] = {"default_pose": pose}
        for key in (*self.actuators, *self.joint_actions):
            joints = [name for group in self.groups(key, names) for name in group]
            if key in self.actuators:
                own = {name: file.first(*((*key, each) for each in keys)) for name, keys in _OF_ACTUATORS.items()}
                tables = {name: self._table(option, joints) for name, option in own.items()}
            else:
                tables = self._action(key, joints, pose)
            columns |= {name: columns.get(name, {}) | table for name, table in tables.items()}
        limits = columns.get("force_limits", {}).items()
        return columns | {"force_limits": {name: Stated((-x.value, x.value), x.place) for name, x in limits}}

    def patterns(self) -> Patterns:
        """Give the patterns themselves, for when no file has names to match them with."""
        scales = {k: v for key in self.joint_actions for k, v in self._entries((*key, "scale"), 1.0, key).items()}
        values = {"default_pose": self._entries(self.pose, 0.0), "action_scale": scales}
        for name, option in (("kp", "stiffness"), ("kd", "damping")):
            tables = [self._entries((*key, option), None, key) for key in self.actuators]
            values[name] = {k: v for table in tables if all(tables) for k, v in table.items()}
        acted = [*scales, *(pattern for key in self.joint_actions for pattern in self.selection(key))]
        acted, posed = ([each for each in group if each not in ("", ".*")] for group in (acted, values["default_pose"]))
        return Patterns(acted, posed, values)

    def _type(self, key: Key) -> str | None:
        """Without a class it is a guess from the name: mjlab's position and velocity actions have the same keys."""
        if self.class_of(key):
            return action_type(self.class_of(key))
        if self.file.get((*key, "use_default_offset")) is None:
            return "effort" if re.search("effort|torque", str(key[-1])) else None
        return "velocity" if "vel" in str(key[-1]) else "position"

    def _action(self, key: Key, joints: list[str], pose: dict[str, Stated]) -> dict[str, dict[str, Stated]]:
        file, kind = self.file, self._type(key)
        offsets = self._table((*key, "offset"), joints, 0.0)
        if file.get((*key, "use_default_offset")):
            offsets = {name: pose[name] for name in joints if name in pose}
        clips = dict.fromkeys(joints, Stated(UNCLIPPED, file.place((*key, "clip"))))
        for pattern in file.mapping((*key, "clip")):
            clip = Stated(file.bounds((*key, "clip", pattern)), file.place((*key, "clip", pattern)))
            clips |= dict.fromkeys(select_joints(self._checked(pattern, (*key, "clip")), joints), clip)
        return {
            "action_type": dict.fromkeys(joints, Stated(kind, file.place(key))),
            "action_scale": self._table((*key, "scale"), joints, 1.0),
            "action_offset": offsets if kind == "position" else {},
            "action_clip": clips,
        }

    def _entries(self, key: Key, default: float | None, owner: Key = ()) -> dict[str, Stated]:
        """A setting that is one number, or one for each pattern. The pattern "" comes last, and takes the rest."""
        file, value = self.file, self.file.get(key)
        if isinstance(value, dict):
            keys = {self._checked(pattern, key): (*key, pattern) for pattern in value}
            rest = {} if default is None else {"": Stated(default, file.place(key))}
            return {pattern: Stated(file.number(each), file.place(each)) for pattern, each in keys.items()} | rest
        pattern = "|".join(self.selection(owner)) if owner else ""
        return {} if value is None else {pattern: Stated(file.number(key), file.place(key))}

    def _table(self, key: Key, joints: Sequence[str], default: float | None = None) -> dict[str, Stated]:
        entries = self._entries(key, default)
        form = "(?:{}).*" if key == self.pose and self.dialect.pose_by_prefix else "{}"
        chosen = {each: select_joints(form.format(each), joints) for each in entries if each}
        if chosen and not any(chosen.values()):  # Training may have named its joints otherwise.
            return {}
        return {name: value for each, value in reversed(entries.items()) for name in chosen.get(each, joints)}

    def _checked(self, pattern: Value, key: Key) -> str:
        try:
            re.compile(f"(?:{pattern})")
        except re.error:
            raise self.file.fault(key, f"regular expressions, which {pattern!r} is not") from None
        return str(pattern)
