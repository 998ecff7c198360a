"""The joints and the action in an `env.yaml`, where they are selected by regular expressions."""

import re
from collections.abc import Iterator

from hydra_sim2sim.checks.description import UNCLIPPED, Written
from hydra_sim2sim.deploy.description import Patterns
from hydra_sim2sim.deploy.yaml_file import YamlFile
from hydra_sim2sim.values.keys import Key, Value, children


class EnvJoints:
    def __init__(self, file: YamlFile) -> None:
        self.file = file
        self.is_mjlab = file.get(("scene", "entities")) is not None or file.get(("sim", "mujoco")) is not None
        terms = {name: term for name, term in file.mapping(("actions",)).items() if isinstance(term, dict)}
        self.actions: list[Key] = [("actions", name) for name in terms]
        first = next(iter(terms.values()), {})
        name = first.get("entity_name") or first.get("asset_name") or "robot"
        self.robot: Key = ("scene", "entities", name) if self.is_mjlab else ("scene", name)
        self.pose: Key = (*self.robot, "init_state", "joint_pos")
        group = (*self.robot, "articulation", "actuators") if self.is_mjlab else (*self.robot, "actuators")
        actuators = [(*group, name) for name, _ in children(file.get(group))]
        self.actuators = [(*key, "base_cfg") if file.get((*key, "base_cfg")) else key for key in actuators]

    def selection(self, key: Key) -> list[str]:
        """The patterns by which an action, an actuator or a term chooses its joints."""
        for name in ("joint_names", "actuator_names", "target_names_expr", "joint_names_expr"):
            if patterns := self.file.names((*key, name)):
                return [self._checked(pattern, (*key, name)) for pattern in patterns]
        return []

    def selected(self, key: Key, names: list[str]) -> tuple[list[str], bool]:
        """The joints that it chooses, and whether it also fixes their order."""
        matches = [[name for name in names if re.fullmatch(pattern, name)] for pattern in self.selection(key)]
        chosen = list(dict.fromkeys(name for found in matches for name in found))
        keeps = self.file.get((*key, "preserve_order")) and not (self.is_mjlab and key in self.actions)
        if keeps and all(len(found) == 1 for found in matches):
            return chosen, True
        return [name for name in names if name in chosen], False

    @property
    def drives_joints(self) -> bool:
        """Whether the action is one number for each selected joint, unlike that of a gripper or an IK solver."""
        return bool(self.actions) and all(self.selection(key) and self._is_per_joint(key) for key in self.actions)

    def sets_positions(self, key: Key) -> bool:
        if kind := self.file.get((*key, "class_type")):
            return re.search(r"(?<!Relative)JointPositionAction$", str(kind)) is not None
        return self.file.get((*key, "use_default_offset")) is not None and "vel" not in str(key[-1]).lower()

    def spelled_out(self) -> list[str]:
        """The acted joints, if the action names each one."""
        patterns = [pattern for key in self.actions for pattern in self.selection(key)]
        return patterns if all(re.fullmatch(r"[\w-]+", pattern) for pattern in patterns) else []

    def acted(self, key: Key, names: list[str]) -> tuple[list[str], bool]:
        if self.is_mjlab and self.actuators:
            actuated = {name for actuator in self.actuators for name in self.selected(actuator, names)[0]}
            names = [name for name in names if name in actuated]
        return self.selected(key, names)

    def per_joint(self, names: list[str]) -> dict[str, dict[str, Value]]:
        fields = {"default_pose": self._table(self.pose, names, 0.0, from_start=self.is_mjlab)}
        for field, option in (("kp", "stiffness"), ("kd", "damping")):
            tables = [self._table((*key, option), self.selected(key, names)[0]) for key in self.actuators]
            fields[field] = {joint: value for table in tables for joint, value in table.items()}
        for key in self.actions if self.drives_joints else ():
            joints = self.acted(key, names)[0]
            fields.setdefault("action_scale", {}).update(self._table((*key, "scale"), joints, 1.0))
            if not self.sets_positions(key):
                continue
            offsets = self._table((*key, "offset"), joints, 0.0)
            if self.file.get((*key, "use_default_offset")):
                offsets = {joint: angle for joint, angle in fields["default_pose"].items() if joint in joints}
            fields.setdefault("action_offset", {}).update(offsets)
            clips = dict.fromkeys(joints, UNCLIPPED)
            for pattern in self.file.mapping((*key, "clip")):
                own = self._checked(pattern, (*key, "clip"))
                clips |= {
                    joint: self.file.bounds((*key, "clip", pattern)) for joint in joints if re.fullmatch(own, joint)
                }
            fields.setdefault("action_clip", {}).update(clips)
        return fields

    def patterns(self) -> Patterns:
        actions = self.actions if self.drives_joints else []
        values = {
            "default_pose": dict(self._entries(self.pose, 0.0)),
            "action_scale": {k: v for key in actions for k, v in self._entries((*key, "scale"), 1.0, key)},
        }
        for field, option in (("kp", "stiffness"), ("kd", "damping")):
            if all(self.file.get((*key, option)) is not None for key in self.actuators):
                values[field] = {k: v for key in self.actuators for k, v in self._entries((*key, option), None, key)}
        if actions and all(self.sets_positions(key) and self.file.get((*key, "use_default_offset")) for key in actions):
            values["action_offset"] = values["default_pose"]
        acted = [*values["action_scale"], *(pattern for key in actions for pattern in self.selection(key))]
        telling = ([each for each in group if each not in ("", ".*")] for group in (acted, values["default_pose"]))
        return Patterns(next(telling), next(telling), values)

    def _is_per_joint(self, key: Key) -> bool:
        kind = str(self.file.get((*key, "class_type")) or "JointPositionAction")
        return re.search(r"(?<!Binary)Joint(Position|Velocity|Effort)Action$", kind) is not None

    def _entries(self, key: Key, default: float | None, owner: Key = ()) -> Iterator[tuple[str, Written]]:
        """A setting that is one number, or one for each pattern. The pattern "" comes last, and takes the rest."""
        value = self.file.get(key)
        if isinstance(value, dict):
            yield from ((self._checked(pattern, key), self.file.number((*key, pattern))) for pattern in value)
            if default is not None:
                yield "", Written(default, 0.0, self.file.place(key))
        elif value is not None:
            yield "|".join(self.selection(owner)) if owner else "", self.file.number(key)

    def _table(self, key: Key, joints: list[str], default: float | None = None, from_start: bool = False) -> Value:
        match, entries = re.match if from_start else re.fullmatch, list(self._entries(key, default))
        found = {joint: [value for each, value in entries if not each or match(each, joint)] for joint in joints}
        return {joint: values[0] for joint, values in found.items() if values}

    def _checked(self, pattern: Value, key: Key) -> str:
        try:
            return str(re.compile(str(pattern)).pattern)
        except re.error:
            raise self.file.fault(key, f"regular expressions, which {pattern!r} is not") from None
