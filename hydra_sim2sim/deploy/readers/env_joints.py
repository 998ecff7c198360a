"""The joints and the action in an `env.yaml`, where they are selected by regular expressions."""

import re
from collections.abc import Iterator

from hydra_sim2sim.checks.description import UNCLIPPED, Word, Written
from hydra_sim2sim.deploy.description import Patterns, action_type
from hydra_sim2sim.deploy.joint_names import matching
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

    def selected(self, key: Key, names: list[str]) -> list[str]:
        return [name for group in self.groups(key, names) for name in group]

    def groups(self, key: Key, names: list[str]) -> list[list[str]]:
        """The joints that it chooses, in groups that follow each other. Inside a group, the model's order holds."""
        if self.is_mjlab and self.actuators and key in self.actions:
            actuated = {name for actuator in self.actuators for name in self.selected(actuator, names)}
            names = [name for name in names if name in actuated]
        patterns = self.selection(key)
        chosen = {pattern: matching(pattern, names) for pattern in patterns}
        firsts = {name: next((each for each in patterns if name in chosen[each]), None) for name in names}
        if self.file.get((*key, "preserve_order")) and not (self.is_mjlab and key in self.actions):
            return [[name for name in firsts if firsts[name] == pattern] for pattern in dict.fromkeys(patterns)]
        return [[name for name in firsts if firsts[name]]]

    @property
    def drives_joints(self) -> bool:
        """Whether the action is one number for each selected joint, unlike that of a gripper or an IK solver."""
        return bool(self.actions) and all(self.selection(key) and self._is_per_joint(key) for key in self.actions)

    def action_type(self, key: Key) -> Word | None:
        """mjlab saves no class. Its position and velocity actions have the same keys, and differ only by name."""
        if class_name := self.file.get((*key, "class_type")):
            return action_type(str(class_name), self.file.place((*key, "class_type")))
        types = {"effort": "effort", "torque": "effort"}
        if self.file.get((*key, "use_default_offset")) is not None:
            types = {"vel": "velocity", "pos": "position"}
        return next((Word(types[word], self.file.place(key)) for word in types if word in str(key[-1]).lower()), None)

    def _may_set_positions(self, key: Key) -> bool:
        stated = self.action_type(key)
        return stated == "position" if stated else self.file.get((*key, "use_default_offset")) is not None

    def spelled_out(self) -> list[str]:
        """The acted joints, if the action names each one."""
        patterns = [pattern for key in self.actions for pattern in self.selection(key)]
        return patterns if all(re.fullmatch(r"[\w-]+", pattern) for pattern in patterns) else []

    def per_joint(self, names: list[str]) -> dict[str, dict[str, Value]]:
        fields = {"default_pose": self._table(self.pose, names, 0.0, from_start=self.is_mjlab)}
        for field, option in (("kp", "stiffness"), ("kd", "damping")):
            tables = [self._table((*key, option), self.selected(key, names)) for key in self.actuators]
            fields[field] = {joint: value for table in tables for joint, value in table.items()}
        for key in self.actions if self.drives_joints else ():
            joints = self.selected(key, names)
            fields.setdefault("action_type", {}).update(dict.fromkeys(joints, self.action_type(key)))
            fields.setdefault("action_scale", {}).update(self._table((*key, "scale"), joints, 1.0))
            if not self._may_set_positions(key):
                continue
            offsets = self._table((*key, "offset"), joints, 0.0)
            if self.file.get((*key, "use_default_offset")):
                offsets = {joint: angle for joint, angle in fields["default_pose"].items() if joint in joints}
            fields.setdefault("action_offset", {}).update(offsets)
            clips = dict.fromkeys(joints, UNCLIPPED)
            for pattern in self.file.mapping((*key, "clip")):
                own = self._checked(pattern, (*key, "clip"))
                clips |= {joint: self.file.bounds((*key, "clip", pattern)) for joint in matching(own, joints)}
            fields.setdefault("action_clip", {}).update(clips)
        return fields

    def patterns(self) -> Patterns:
        actions = self.actions if self.drives_joints else []
        values: dict[str, dict[str, Value]] = {
            "default_pose": dict(self._entries(self.pose, 0.0)),
            "action_scale": {k: v for key in actions for k, v in self._entries((*key, "scale"), 1.0, key)},
        }
        for field, option in (("kp", "stiffness"), ("kd", "damping")):
            if all(self.file.get((*key, option)) is not None for key in self.actuators):
                values[field] = {k: v for key in self.actuators for k, v in self._entries((*key, option), None, key)}
        if actions and all(
            self._may_set_positions(key) and self.file.get((*key, "use_default_offset")) for key in actions
        ):
            values["action_offset"] = values["default_pose"]
        if all(types := list(map(self.action_type, actions))):
            values["action_type"] = {str(key[-1]): each for key, each in zip(actions, types, strict=True)}
        acted = [*values["action_scale"], *(pattern for key in actions for pattern in self.selection(key))]
        telling = ([each for each in group if each not in ("", ".*")] for group in (acted, values["default_pose"]))
        return Patterns(next(telling), next(telling), values)

    def _is_per_joint(self, key: Key) -> bool:
        return not self.file.get((*key, "class_type")) or self.action_type(key) is not None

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
        entries = list(self._entries(key, default))
        chosen = {each: matching(each, joints, from_start=from_start) for each, _ in entries if each}
        if chosen and not any(chosen.values()):  # Training may have named its joints otherwise.
            return {}
        found = {joint: [value for each, value in entries if not each or joint in chosen[each]] for joint in joints}
        return {joint: values[0] for joint, values in found.items() if values}

    def _checked(self, pattern: Value, key: Key) -> str:
        try:
            return str(re.compile(str(pattern)).pattern)
        except re.error:
            raise self.file.fault(key, f"regular expressions, which {pattern!r} is not") from None
