"""`deploy.yaml`, as the C++ runner of unitree_rl_lab and unitree_rl_mjlab reads it.

It has two joint orders. `stiffness` and `damping` are by motor index; every other list is in the policy's order, and
`joint_ids_map` gives the motor of each.
"""

import difflib
import re
from pathlib import Path

from hydra_sim2sim.checks.comparison import Comparison, Mismatch
from hydra_sim2sim.checks.description import (
    ACTION_FIELDS,
    JOINT_KINDS,
    POLICY,
    UNCLIPPED,
    Interface,
    Term,
    Written,
    policy_group,
)
from hydra_sim2sim.deploy.description import FIXED_WIDTHS, Description, action_type, numbered
from hydra_sim2sim.deploy.motors import MOTORS
from hydra_sim2sim.deploy.precision import as_pose
from hydra_sim2sim.deploy.yaml_file import YamlFile, has_keys
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.values.keys import Key, Value

TITLE = "Unitree deploy file"

TERM_KEYS = {
    "base_ang_vel": "base_ang_vel",
    "projected_gravity": "projected_gravity",
    "command": "velocity_commands",
    "joint_pos_rel": "joint_pos_rel",
    "joint_pos": "joint_pos",
    "joint_vel": "joint_vel_rel",
    "last_action": "last_action",
    "gait_phase": "gait_phase",
    "motion_command": "motion_command",
    "motion_anchor_ori": "motion_anchor_ori_b",
}
"""The key under which the runner computes each kind of term."""

_KINDS = {key: kind for kind, key in TERM_KEYS.items()} | {
    "keyboard_velocity_commands": "command",
    "base_lin_vel": "base_lin_vel",
    "joint_vel": "joint_vel",
    "motion_anchor_pos_b": "motion_anchor_pos",
}
_ACTIONS = ("JointPositionAction", "JointVelocityAction")
_MAP, _POSE = ("joint_ids_map",), ("default_joint_pos",)
_EACH_JOINT = "one for each entry of joint_ids_map"


def recognises(text: str) -> bool:
    has_map = re.search(r"""^[ {]*["']?joint_ids_map["']? *:""", text, re.M) is not None
    return has_map or has_keys(text, (*_MAP, *_POSE, "step_dt", "stiffness", "observations"))


def read(path: Path) -> Description:
    file = YamlFile(path)
    joints = numbered(len(file.items(_MAP)))
    warnings: list[str] = []
    motors = file.indices(_MAP) if any(motor is not None for motor in file.get(_MAP)) else None
    if motors is None:
        warnings.append(f"{file.place(_MAP)}: joint_ids_map has no indices, so the gains cannot be given to joints")
    pose = dict(zip(joints, as_pose(file.numbers(_POSE, len(joints), _EACH_JOINT, "angle")), strict=True))
    acted, actions = _actions(file, joints) if _drives_joints(file, joints, warnings) else (None, {})
    groups = _groups(file)
    observations = {name: _terms(file, key, joints, len(acted or ()), warnings) for name, key in groups.items()}
    by_frame = any(file.flag((*key, "use_gym_history")) for key in groups.values())
    policy = groups[str(policy_group(list(groups)))]
    interface = Interface(
        observations=observations,
        history_layout="by_frame" if by_frame else "by_term",
        history_order="oldest_first",
        joints=acted,
        per_joint={"default_pose": pose, **_gains(file, joints, motors, warnings), **actions},
        control_period=file.number(("step_dt",), "period"),
        vocabulary=TITLE,
        places={
            **dict.fromkeys(("observations", "input_width", "history_order"), file.place(policy)),
            **dict.fromkeys(("output_width", "action_clip"), file.place(("actions",))),
            "history_layout": file.place((*policy, "use_gym_history")),
            "joints": file.place(_MAP),
        },
    )
    return Description(
        path,
        TITLE,
        interface,
        numbered=joints,
        motors=motors,
        motor_names=file.names(("joint_sdk_names",)),
        doubts=_doubts(interface),
        warnings=warnings,
    )


def _gains(file: YamlFile, joints: list[str], motors: list[int] | None, warnings: list[str]) -> dict[str, Value]:
    lengths, needed = [len(file.items((key,))) for key in ("stiffness", "damping")], max(motors or [0]) + 1
    # Where the two lists differ in length, the one that fits the map is right.
    count = next((count for count in (needed, len(joints)) if count in lengths), max(lengths[0], needed))
    if count < needed:
        unset = ", ".join(str(motor) for motor in sorted(motors or []) if motor >= count)
        text = (
            f"{file.place(_MAP)}: joint_ids_map goes past the {count} entries of stiffness and damping, which the "
            f"runner reads by motor index, so it sets no gains on motors {unset}"
        )
        # Unitree's own file for the G1 with 23 joints is like this: it counts up, and skips the motors that it lacks.
        if motors != sorted(motors or []) or needed > max(map(len, MOTORS.values())):
            raise Sim2SimError(f"{text}. Correct the index, or give the gains of every motor up to it.")
        warnings.append(text)
    gains = {
        name: file.numbers((key,), count, "stiffness and damping have one for each motor index")
        for name, key in (("kp", "stiffness"), ("kd", "damping"))
    }
    driven = [(joint, motor) for joint, motor in zip(joints, motors or [], strict=False) if motor < count]
    return {name: {joint: values[motor] for joint, motor in driven} for name, values in gains.items()}


def _drives_joints(file: YamlFile, joints: list[str], warnings: list[str]) -> bool:
    """An action of someone's own counts as one number a joint only if it has a scale for each."""
    for name in file.mapping(("actions",), required=True):
        key = ("actions", name)
        scale, count = file.get((*key, "scale")), len(_selected(file, (*key, "joint_ids"), joints))
        if name not in _ACTIONS and not (isinstance(scale, list) and len(scale) == count):
            warnings.append(f"{file.place(key)}: {name} is no action of Unitree's runner, so its outputs are unknown")
            return False
    return True


def _actions(file: YamlFile, joints: list[str]) -> tuple[list[str], dict[str, Value]]:
    acted: list[str] = []
    fields: dict[str, Value] = {name: {} for name in ACTION_FIELDS}
    for name in file.mapping(("actions",), required=True):
        key = ("actions", name)
        file.mapping(key, required=True)
        stated = {option for option in ("scale", "offset", "clip") if file.states((*key, option))}
        own = _selected(file, (*key, "joint_ids"), joints)
        count, per = len(own), "one for each joint that the action drives"
        types = [action_type(str(name), file.place(key))] * count
        one, zero = (Written(default, 0.0, f"{file.place(key)} (not set)") for default in (1.0, 0.0))
        scale = file.numbers((*key, "scale"), count, per) if "scale" in stated else [one] * count
        offset = as_pose(file.numbers((*key, "offset"), count, per, "angle")) if "offset" in stated else [zero] * count
        clip = map(file.bounds, file.items((*key, "clip"), count, per)) if "clip" in stated else [UNCLIPPED] * count
        for table, values in zip(fields.values(), (types, scale, offset, clip), strict=True):
            table.update(zip(own, values, strict=True))
        acted += own
    return acted, fields


def _selected(file: YamlFile, key: Key, joints: list[str]) -> list[str]:
    if not file.states(key) or file.means_all(key):
        return joints
    return [joints[index] for index in file.indices(key, below=len(joints))]


def _groups(file: YamlFile) -> dict[str, Key]:
    """The terms stand directly under `observations`, or under the name of each input of the network."""
    entries = file.mapping(("observations",), required=True)
    blocks = {name: entry for name, entry in entries.items() if isinstance(entry, dict)}
    if not blocks or any(not entry or {"params", "scale", "history_length"} & set(entry) for entry in blocks.values()):
        return {POLICY: ("observations",)}
    return {str(name): ("observations", name) for name in blocks}


def _terms(file: YamlFile, group: Key, joints: list[str], actions: int, warnings: list[str]) -> list[Term]:
    terms, scale_first = [], False
    for name, entry in file.mapping(group).items():
        key, kind = (*group, name), _KINDS.get(name)
        if name == "scale_first":
            scale_first = file.flag(key)  # It holds for the terms that follow it.
        elif isinstance(entry, dict):
            covered = _selected(file, (*key, "params", "asset_cfg", "joint_ids"), joints) if kind in JOINT_KINDS else []
            scale = file.numbers((*key, "scale")) if file.states((*key, "scale")) else None
            period, history = (*key, "params", "period"), (*key, "history_length")
            if kind is None:
                nearest = "".join(f" (is it {each}?)" for each in difflib.get_close_matches(str(name), _KINDS, 1, 0.8))
                warnings.append(f"{file.place(key)}: Unitree's runner has no term {name} unless you add it{nearest}")
            terms.append(
                Term(
                    str(name),
                    kind,
                    width=len(scale) if scale else _runner_width(kind, covered, actions),
                    history=file.whole(history, 1) if file.states(history) else 1,
                    scale=list(scale) if scale else [1.0],
                    clip=file.bounds((*key, "clip")) if file.states((*key, "clip")) else UNCLIPPED,
                    scale_first=scale_first,
                    period=file.number(period, "period") if file.states(period) else None,
                    joints=covered or None,
                    place=file.place(key),
                    history_place=file.place(history),
                )
            )
        elif kind:
            raise file.fault(key, "a mapping of params, clip, scale and history_length")
        elif name != "use_gym_history":
            warnings.append(f"{file.place(key)}: {name} is no term and no option of Unitree's runner, so it is ignored")
    if not terms:
        raise file.fault(group, "a mapping of at least one term")
    return terms


def _runner_width(kind: str | None, joints: list[str] | None, actions: int) -> int | None:
    return (actions or None) if kind == "last_action" else len(joints or ()) or FIXED_WIDTHS.get(kind or "")


def _doubts(interface: Interface) -> list[tuple[str, Mismatch]]:
    """The file has the pose twice, and a scale for each component of a term whose width the runner decides."""
    offsets, widths = Comparison(interface, interface), Comparison(interface, interface)
    pose, offset = interface.per_joint["default_pose"], interface.per_joint.get("action_offset", {})
    if any(term.kind == "joint_pos_rel" for term in interface.terms):
        for joint in (joint for joint in offset if interface.per_joint["action_type"][joint] == "position"):
            offsets.values("action_offset", pose[joint], offset[joint], joint=joint)
    for term in interface.terms:
        computed = _runner_width(term.kind, term.joints, len(offset))
        widths.values(f"terms.{term.name}.width", computed, term.width, places=("what the runner computes", term.place))
    return [("action_offset", each) for each in offsets.findings] + [("input_width", each) for each in widths.findings]
