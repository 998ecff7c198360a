"""The `env.yaml` that a manager-based task of Isaac Lab or mjlab saves. It names few joints, and no widths."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path

from hydra_sim2sim.checks.description import (
    JOINT_KINDS,
    POLICY,
    UNCLIPPED,
    Interface,
    Term,
    Written,
    policy_group,
    target_bounds,
)
from hydra_sim2sim.deploy.description import FIXED_WIDTHS, Description, KnownJoints
from hydra_sim2sim.deploy.precision import control_period
from hydra_sim2sim.deploy.readers.env_joints import EnvJoints
from hydra_sim2sim.deploy.yaml_file import YamlFile
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.text import short
from hydra_sim2sim.values.documents import COPY_AGAIN
from hydra_sim2sim.values.keys import Key, Value

_KINDS = {
    **{name: name for name in ("base_lin_vel", "base_ang_vel", "projected_gravity", "last_action", *JOINT_KINDS)},
    **dict.fromkeys(("phase", "gait_phase"), "gait_phase"),
    "joint_vel_rel": "joint_vel",
    "root_lin_vel_w": "world_lin_vel",
    "root_ang_vel_w": "world_ang_vel",
    "motion_anchor_pos_b": "motion_anchor_pos",
    "motion_anchor_ori_b": "motion_anchor_ori",
}
"""By the name of the term's function."""

_SENSORS = {"imu_ang_vel": "base_ang_vel", "imu_lin_vel": "base_lin_vel"}


def recognises(text: str) -> bool:
    return all(re.search(rf"^{key} *:", text, re.M) for key in ("decimation", "sim"))


def read(path: Path) -> Description:
    file = YamlFile(path, by_hand=False)
    _require_whole(file)
    joints = EnvJoints(file)
    motor_names = file.names((*joints.robot, "joint_sdk_names"))
    ordering = (*joints.robot, "joint_ordering")
    in_order = file.names(ordering) if isinstance(file.get(ordering), list) else None
    beside = path.with_name("agent.yaml")
    agent = YamlFile(beside, by_hand=False) if beside.is_file() else None
    limit = agent.number(("clip_actions",)) if agent and agent.get(("clip_actions",)) is not None else None
    bind = partial(_interface, joints, _policy_groups(file, agent), in_order, limit)
    own = in_order or [name for name in motor_names or () if name]
    return Description(
        path,
        f"{'mjlab' if joints.is_mjlab else 'Isaac Lab'} training config",
        bind(KnownJoints(own, bool(own), None, [], None)),
        is_training=True,
        motor_names=motor_names,
        all_joints=own or None,
        patterns=joints.patterns(),
        bind=bind,
        also_read=[beside] if agent else [],
    )


def _require_whole(file: YamlFile) -> None:
    """YAML that is cut off still parses. mjlab's file starts with `decimation`, and Isaac Lab's with `viewer`."""
    keys = file.data.keys()
    is_direct = keys & {"action_space", "num_actions"}  # Such a task has its terms in code.
    missing = [key for key in ("observations", "actions", "sim") if key not in keys]
    if missing and keys & {"decimation", "viewer"} and not is_direct:
        raise Sim2SimError(
            f"Cannot read {short(file.path)}: it is cut off, and lacks {', '.join(missing)}. {COPY_AGAIN}"
        )


def _policy_groups(file: YamlFile, agent: YamlFile | None) -> list[Key]:
    """The observation groups that the policy sees, end to end. rsl_rl's `obs_groups` may name several."""
    groups = [name for name, group in file.mapping(("observations",)).items() if group]
    for role in ("student", "actor", "policy"):
        chosen = agent.get(("obs_groups", role)) if agent else None
        if chosen and isinstance(chosen, list) and all(name in groups for name in chosen):
            return [("observations", name) for name in chosen]
    return [("observations", policy_group(groups))]


def _term_keys(file: YamlFile, group: Key) -> list[Key]:
    """Isaac Lab has the terms among the group's options, and mjlab under `terms`."""
    block = (*group, "terms") if isinstance(file.get((*group, "terms")), dict) else group
    return [(*block, name) for name, term in file.mapping(block).items() if isinstance(term, dict) and "func" in term]


def _interface(
    joints: EnvJoints, groups: list[Key], ordering: list[str] | None, limit: Written | None, known: KnownJoints
) -> Interface:
    file, spelled_out = joints.file, joints.spelled_out()
    names = ordering or (known.names if known.complete else list(dict.fromkeys([*known.names, *spelled_out])))
    parts = [part for key in joints.actions for part in joints.groups(key, names)] if joints.drives_joints else []
    acted = [name for part in parts for name in part]
    outputs = len(acted) if acted and (known.complete or spelled_out) else None
    per_joint = joints.per_joint(names)
    if limit is not None:
        _clip_outputs(per_joint, limit)
    known = replace(known, names=names, outputs=outputs or known.outputs)
    terms = [_sized(_term(file, group, key), joints, key, known) for group in groups for key in _term_keys(file, group)]
    terms = [replace(term, unordered=[]) for term in terms] if ordering else terms
    group = groups[0]
    action = joints.actions[0] if joints.actions else ("actions",)
    return Interface(
        observations={POLICY: terms} if terms else {},
        history_layout="by_frame" if file.get((*group, "history_order")) == "time" else "by_term",
        history_order="oldest_first",
        joints=acted or None,
        unordered=[] if ordering else [part for part in parts if part[1:]],
        per_joint=per_joint,
        control_period=_period(file),
        output_width=outputs,
        vocabulary="labels",
        places={
            **dict.fromkeys(("observations", "input_width", "history_layout", "history_order"), file.place(group)),
            **dict.fromkeys(("joints", "output_width", "action_clip"), file.place(action)),
        },
    )


def _clip_outputs(per_joint: dict[str, dict[str, Value]], limit: Written) -> None:
    """Narrow each target's bounds by the trainer's clip on the network's output."""
    scales, offsets, clips = (per_joint.get(f"action_{name}", {}) for name in ("scale", "offset", "clip"))
    for joint in clips.keys() & scales.keys() & offsets.keys():
        low, high = target_bounds([-limit, limit], scales[joint], offsets[joint])
        clips[joint] = [max(low, clips[joint][0]), min(high, clips[joint][1])]


def _term(file: YamlFile, group: Key, key: Key) -> Term:
    history = (*group, "history_length")
    history = history if file.get(history) is not None else (*key, "history_length")
    scale, clip, period = (*key, "scale"), (*key, "clip"), (*key, "params", "period")
    is_list = isinstance(file.get(scale), list)
    return Term(
        str(key[-1]),
        _kind(file, key),
        history=max(file.whole(history), 1) if file.get(history) else 1,
        scale=[1.0] if file.get(scale) is None else list(file.numbers(scale)) if is_list else [file.number(scale)],
        clip=UNCLIPPED if file.get(clip) is None else file.bounds(clip),
        period=file.number(period) if isinstance(file.get(period), int | float) else None,
        place=file.place(key),
        history_place=file.place(history),
    )


def _kind(file: YamlFile, key: Key) -> str | None:
    function, params = re.split("[.:]", str(file.get((*key, "func"))))[-1], file.mapping((*key, "params"))
    if file.get((*key, "modifiers")):  # They filter or shift what the function gives.
        return None
    if function == "builtin_sensor":
        return _SENSORS.get(str(params.get("sensor_name")).rpartition("/")[2])
    if function == "generated_commands":
        command = ("commands", params.get("command_name"))
        if "motion_file" in file.mapping(command):
            return "motion_command"
        ranges = set(file.mapping((*command, "ranges"))) - {"heading"}
        return "command" if ranges == {"lin_vel_x", "lin_vel_y", "ang_vel_z"} else None
    if function in ("phase", "gait_phase") and "period" not in params:
        return None
    return None if function == "last_action" and params.get("action_name") else _KINDS.get(function)


def _sized(term: Term, joints: EnvJoints, key: Key, known: KnownJoints) -> Term:
    """The term with its joints and its width, where the kind, the joints' names or the number of actions gives it."""
    if term.kind not in JOINT_KINDS:
        width = known.outputs if term.kind == "last_action" else FIXED_WIDTHS.get(term.kind or "")
        return replace(term, width=len(term.scale) if term.scale and term.scale[1:] else width)
    asset = (*key, "params", "asset_cfg")
    patterns = joints.selection(asset)
    is_other_asset = joints.file.get((*asset, "name")) not in (None, joints.robot[-1])
    if is_other_asset or not joints.file.means_all((*asset, "joint_ids")):
        return term
    parts = joints.groups(asset, known.names) if patterns else [known.names]
    covered = [name for part in parts for name in part]
    term = replace(term, joints=covered or None, unordered=[part for part in parts if part[1:]])
    if known.complete:
        return replace(term, width=len(covered))
    acted = [pattern for action in joints.actions for pattern in joints.selection(action)]
    # mjlab's action chooses among the actuated joints, and a term among all.
    same = joints.drives_joints and acted == (patterns or [".*"]) and (not joints.is_mjlab or joints.spelled_out())
    return replace(term, width=known.outputs if same else None)


def _period(file: YamlFile) -> Written | None:
    key = next((key for key in (("sim", "dt"), ("sim", "mujoco", "timestep")) if file.get(key) is not None), None)
    if key is None or file.get(("decimation",)) is None:
        return None
    return control_period(file.number(key), file.whole(("decimation",), 1), file.place(("decimation",)))
