"""The `env.yaml` and `agent.yaml` that a manager-based task of Isaac Lab or mjlab saves. They name few joints."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from hydra_sim2sim.deploy.document import Document
from hydra_sim2sim.deploy.formats.env_joints import ISAAC_LAB, MJLAB, Dialect, EnvJoints
from hydra_sim2sim.deploy.reading import KnownJoints, Reading, joint_specs, term_width
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.policy.spec import JOINT_KINDS, UNCLIPPED, Kind, Motion, PolicySpec, Term, policy_group
from hydra_sim2sim.report import Finding, Stated
from hydra_sim2sim.values.documents import COPY_AGAIN
from hydra_sim2sim.values.keys import Key, Value, children, dotted, get

NEEDS = frozenset({"decimation", "sim"})
"""The top-level keys by which such a file is recognised."""

_KINDS: dict[str, Value] = {
    **{name: name for name in ("base_lin_vel", "base_ang_vel", "projected_gravity", "last_action", *JOINT_KINDS)},
    **dict.fromkeys(("phase", "gait_phase"), "gait_phase"),
    "joint_vel_rel": "joint_vel",
    "root_lin_vel_w": "world_lin_vel",
    "root_ang_vel_w": "world_ang_vel",
    "height_scan": "height_scan",
    "motion_anchor_pos_b": "motion_anchor_pos",
    "motion_anchor_ori_b": "motion_anchor_ori",
}
"""By the name of the term's function."""

_SENSORS: dict[str, Kind] = {"imu_ang_vel": "base_ang_vel", "imu_lin_vel": "base_lin_vel"}
_NORMALIZERS = (
    *(("student", "obs_normalization"), ("policy", "student_obs_normalization")),
    *(("actor", "obs_normalization"), ("policy", "actor_obs_normalization")),
    *(("obs_normalization",), ("empirical_normalization",)),
)
"""Where each version of rsl_rl, and each of UniLab's trainers, says so. The first that is true or false counts."""


def read(path: Path) -> Reading:
    """Read an `env.yaml`, with the `agent.yaml` beside it."""
    file, beside = Document.open(path, by_hand=False), path.with_name("agent.yaml")
    # YAML that is cut off still parses. mjlab's file starts with `decimation`, and Isaac Lab's with `viewer`.
    missing = [key for key in ("observations", "actions", "sim") if key not in file.data]
    is_direct = file.data.keys() & {"action_space", "num_actions"}  # Such a task has its terms in code.
    if missing and file.data.keys() & {"decimation", "viewer"} and not is_direct:
        raise Sim2SimError(f"Cannot read {file.name}: it is cut off, and lacks {', '.join(missing)}. {COPY_AGAIN}")
    config = EnvConfig(file, Document.open(beside, by_hand=False) if beside.is_file() else Document({}, ""))
    motor_names = file.names((*config.joints.robot, "joint_sdk_names"))
    return Reading(
        path,
        config.spec(KnownJoints()),
        tuple(Finding(dotted(group), "unchecked", "it is an image") for group in config.images()),
        motor_names=motor_names,
        all_joints=config.order or [name for name in motor_names if name],
        patterns=config.joints.patterns(),
        bind=config.spec,
        also_read={beside: "its trainer's config"} if config.agent.data else {},
    )


def describe(config: Value, place: str, *, agent: Value = None) -> PolicySpec:
    """Read an env's config as a spec.

    Args:
        config: What Isaac Lab or mjlab saves as `env.yaml`, as plain data.
        place: What findings call it.
        agent: What it saves as `agent.yaml`.
    """
    return EnvConfig(Document(config, place), Document(agent or {}, place)).spec(KnownJoints())


def term_kind(function: str, params: Mapping[str, Value], commands: Mapping[str, Value]) -> Kind | None:
    """Tell what a term of Isaac Lab, mjlab or UniLab holds, if its function is a stock one.

    Args:
        function: The function's name, bare or dotted.
        params: The term's parameters.
        commands: The config's `commands`.
    """
    function = re.split("[.:]", function)[-1]
    if function == "builtin_sensor":
        return _SENSORS.get(str(params.get("sensor_name")).rpartition("/")[2])
    if function == "generated_commands":
        command = params.get("command_name")
        if "motion_file" in dict(children(get(commands, (command,)))):
            return "motion_command"
        ranges = {name for name, _ in children(get(commands, (command, "ranges")))} - {"heading"}
        return "command" if ranges == {"lin_vel_x", "lin_vel_y", "ang_vel_z"} else None
    return None if _KINDS.get(function) == "gait_phase" and "period" not in params else _KINDS.get(function)


class EnvConfig:
    """The config of a manager-based env, with its trainer's."""

    def __init__(self, file: Document, agent: Document, dialect: Dialect | None = None) -> None:
        is_mjlab = file.get(file.first(("scene", "entities"), ("sim", "mujoco"))) is not None
        self.file, self.agent = file, agent
        self.joints = joints = EnvJoints(file, dialect or (MJLAB if is_mjlab else ISAAC_LAB))
        order = (*joints.robot, joints.dialect.order)
        self.order = file.names(order) if isinstance(file.get(order), list) else []
        patterns = [pattern for key in joints.actions for pattern in joints.selection(key)]
        self._spelled_out = patterns if all(re.fullmatch(r"[\w-]+", pattern) for pattern in patterns) else []

    def spec(self, known: KnownJoints) -> PolicySpec:
        """Make the spec, with each pattern applied to the joints that are known."""
        file, joints, chosen = self.file, self.joints, self._groups()
        groups = [group for group in chosen if group not in self.images()] or chosen
        names = joints.actuated(known.names) if known.of_model else known.names
        names = self.order or (names if known.complete else list(dict.fromkeys([*names, *self._spelled_out])))
        parts = [part for key in joints.joint_actions for part in joints.groups(key, names)]
        acted = [name for part in parts for name in part]
        if len(file.names((*joints.robot, "actuator_names")) or names) != len(names):
            acted = []  # UniLab's config does not say which of its joints are the passive ones.
        complete = known.complete or bool(self.order)
        outputs = len(acted) if acted and (complete or self._spelled_out) else None
        known = replace(known, names=names, complete=complete, outputs=outputs or known.outputs)
        terms = tuple(self._term(group, key, known) for group in groups for key in self._term_keys(group))
        columns = joints.columns(names) | {"output_clip": dict.fromkeys(acted, self._output_clip())}
        normalizer = next((key for key in _NORMALIZERS if isinstance(self.agent.get(key), bool)), _NORMALIZERS[0])
        period, is_typed = self._period(), all(map(joints.class_of, joints.actions))
        anchors = [get(each, ("anchor_body_name",)) for each in file.mapping(("commands",)).values()]
        return PolicySpec(
            terms or None,
            joint_specs(acted, columns) or None,
            joint_specs([name for name in names if name not in acted], columns),
            history_layout="by_frame" if file.get((*groups[0], "history_order")) == "time" else "by_term",
            history_order="oldest_first",
            history_fill="repeat",
            control_period=period.value,
            output_width=outputs,
            normalizer=self.agent.get(normalizer) if isinstance(self.agent.get(normalizer), bool) else None,
            motion=next((Motion(anchor=anchor) for anchor in anchors if isinstance(anchor, str)), None),
            group="+".join(str(group[-1]) for group in groups),
            unordered=self._unordered(parts),
            assumed=frozenset(() if is_typed else {"action_type"}),
            from_training=True,
            format=joints.dialect.title,
            places={
                "": file.name,
                **dict.fromkeys(("observations", "input_width", "history_layout"), file.place(groups[0])),
                **dict.fromkeys(("joints", "output_width"), file.place(("actions",))),
                "control_period": period.place,
                "normalizer": self.agent.place(normalizer),
            },
        )

    def images(self) -> list[Key]:
        """List the policy's groups that a convolutional actor takes as inputs of their own, beside its vector."""
        functions = {
            group: [self.file.get((*key, "func")) for key in self._term_keys(group)] for group in self._groups()
        }
        is_convolutional = self.agent.get(("actor", "cnn_cfg"))
        return [group for group, own in functions.items() if is_convolutional and re.search("camera|image", str(own))]

    def _groups(self) -> list[Key]:
        """The observation groups that the policy sees, end to end. rsl_rl's `obs_groups` may name several."""
        groups = [name for name, group in self.file.mapping(("observations",)).items() if group]
        choices = [[self.file.get(("policy_observation_group",))]]
        choices += [self.agent.get(("obs_groups", role)) for role in ("student", "actor", "policy")]
        valid = (each for each in choices if each and isinstance(each, list) and all(name in groups for name in each))
        return [("observations", name) for name in next(valid, [policy_group(groups)])]

    def _term_keys(self, group: Key) -> list[Key]:
        """Isaac Lab has the terms among the group's options, and the others under `terms`."""
        block = self.file.first((*group, "terms"), group)
        return [(*block, name) for name, term in self.file.mapping(block).items() if get(term, ("func",)) is not None]

    def _term(self, group: Key, key: Key, known: KnownJoints) -> Term:
        file, params = self.file, self.file.mapping((*key, "params"))
        kind = term_kind(str(file.get((*key, "func"))), params, file.mapping(("commands",)))
        is_a_part = kind == "last_action" and params.get("action_name") and len(self.joints.actions) > 1
        kind = None if is_a_part or file.get((*key, "modifiers")) else kind  # Modifiers filter or shift the value.
        keys = {"scale": (*key, "scale"), "clip": (*key, "clip"), "period": (*key, "params", "period"), "": key}
        keys["history"] = file.first((*group, "history_length"), (*key, "history_length"))
        scale = (1.0,) if file.get(keys["scale"]) is None else file.numbers(keys["scale"])
        parts, count = self._covered(key, known) if kind in JOINT_KINDS else ([], None)
        return Term(
            str(key[-1]),
            kind,
            len(scale) if scale[1:] else term_width(kind, count, known.outputs),
            file.whole(keys["history"], 1) if file.get(keys["history"]) else 1,
            scale,
            UNCLIPPED if file.get(keys["clip"]) is None else file.bounds(keys["clip"]),
            joints=tuple(name for part in parts for name in part) or None,
            unordered=self._unordered(parts),
            period=file.number(keys["period"]) if kind == "gait_phase" else None,
            offset=self._scan_offset(key) if kind == "height_scan" else None,
            places={name: file.place(each) for name, each in keys.items()},
        )

    def _covered(self, key: Key, known: KnownJoints) -> tuple[list[tuple[str, ...]], int | None]:
        """The groups of joints that a term covers, and their number if the names or the action's width give it."""
        joints, asset = self.joints, (*key, "params", "asset_cfg")
        is_other_asset = self.file.get((*asset, "name")) not in (None, joints.robot[-1])
        if is_other_asset or not self.file.means_all((*asset, "joint_ids")):
            return [], None
        patterns = joints.selection(asset)
        parts = joints.groups(asset, known.names) if patterns else [tuple(known.names)]
        acted = [pattern for action in joints.joint_actions for pattern in joints.selection(action)]
        # mjlab's action chooses among the actuated joints, and a term among all.
        is_same = acted == (patterns or [".*"]) and (self._spelled_out or not joints.dialect.acts_on_actuators)
        return parts, sum(map(len, parts)) if known.complete else known.outputs if is_same else None

    def _unordered(self, parts: list[tuple[str, ...]]) -> tuple[tuple[str, ...], ...]:
        return () if self.order else tuple(part for part in parts if part[1:])

    def _scan_offset(self, key: Key) -> float:
        offset, default = (*key, "params", "offset"), 0.5 if self.joints.dialect is ISAAC_LAB else 0.0
        return default if self.file.get(offset) is None else self.file.number(offset)

    def _output_clip(self) -> Stated:
        key = ("clip_actions",)
        if self.agent.get(key) in (None, {}):
            return Stated(None)
        return Stated((-self.agent.number(key), self.agent.number(key)), self.agent.place(key))

    def _period(self) -> Stated:
        file, step = self.file, self.file.first(("sim", "dt"), ("sim", "mujoco", "timestep"))
        if file.get(("ctrl_dt",)) is not None:
            return Stated(file.number(("ctrl_dt",)), file.place(("ctrl_dt",)))
        return file.period(step, ("decimation",)) if file.get(step) and file.get(("decimation",)) else Stated(None)
