"""`deploy.yaml`, as the C++ runner of unitree_rl_lab and unitree_rl_mjlab reads it.

It has two joint orders. `stiffness` and `damping` are by motor index; every other list is in the policy's order, and
`joint_ids_map` gives the motor of each. Many people extend this runner, so what the stock one throws on only warns.
"""

import difflib
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from hydra_sim2sim.deploy.document import Document
from hydra_sim2sim.deploy.formats.unitree_runner import (
    ACTIONS,
    CLOCK_RESTS_BELOW,
    KINDS,
    NEEDED,
    TERM_KEYS,
    TERMS,
    obstacles,
    review,
)
from hydra_sim2sim.deploy.motors import MOTORS
from hydra_sim2sim.deploy.reading import Format, Reading, action_type, by_motor, listed_joints, numbered, term_width
from hydra_sim2sim.deploy.rounding import as_pose
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.policy.spec import JOINT_KINDS, UNCLIPPED, Motion, PolicySpec, Term, policy_group
from hydra_sim2sim.report import Finding, Stated
from hydra_sim2sim.values.keys import Key, dotted

__all__ = ["FORMAT", "TERM_KEYS", "obstacles"]

_MAP = ("joint_ids_map",)
_OPTIONS = ("scale_first", "use_gym_history")


def read(path: Path) -> Reading:
    """Read a `deploy.yaml`."""
    file = Document.open(path)
    names = numbered(len(file.items(_MAP)))
    motors = file.indices(_MAP) if any(motor is not None for motor in file.get(_MAP)) else ()
    pose = as_pose(file.column(("default_joint_pos",), len(names), "one for each entry of joint_ids_map", "angle"))
    (kp, kd), actions = _gains(file, motors, len(names)), _actions(file, len(names))
    count = len(actions.get("action_type", ()))
    joints = listed_joints(names, default_pose=pose, kp=kp, kd=kd, **actions)
    groups = _groups(file)
    terms = {name: tuple(_terms(file, key, names, count)) for name, key in groups.items()}
    group = policy_group(list(groups))
    own, by_frame = terms.pop(group), any(file.flag((*key, "use_gym_history")) for key in groups.values())
    spec = PolicySpec(
        own,
        joints[:count] or None,
        joints[count:],
        history_layout="by_frame" if by_frame else "by_term",
        history_order="oldest_first",
        history_fill="repeat",
        control_period=file.number(("step_dt",), "period"),
        motion=_motion(path, motors) if any(term.kind == "motion_command" for term in own) else None,
        other_groups=terms,
        assumed=frozenset(f"terms.{term.name}.rest_below" for term in own if term.rest_below),
        format=FORMAT.title,
        places={
            "": file.name,
            **dict.fromkeys(("observations", "input_width", "history_order"), file.place(groups[group])),
            "history_layout": file.place((*groups[group], "use_gym_history")),
            "joints": file.place(_MAP),
            "output_width": file.place(("actions",)),
            "control_period": file.place(("step_dt",)),
        },
    )
    faults = [*_start_up_faults(file, groups), *_motor_faults(file, spec, motors)]
    findings = tuple(Finding(f"runner.{name}", "warning", f"{file.place(key)}: {text}") for name, key, text in faults)
    return Reading(path, spec, findings, motors, file.names(("joint_sdk_names",)), review=partial(review, group))


def _gains(file: Document, motors: Sequence[int], joints: int) -> list[list[Stated]]:
    """The stiffness of each joint's motor, and its damping."""
    lengths, needed = [len(file.items((key,))) for key in ("stiffness", "damping")], max(motors, default=0) + 1
    # Where the two lists differ in length, the one that fits the map is right.
    count = next((count for count in (needed, joints) if count in lengths), max(lengths[0], needed))
    # Unitree's own file for the G1 with 23 joints is short like this: it counts up, and skips the motors that it lacks.
    if count < needed and (list(motors) != sorted(motors) or needed > max(map(len, MOTORS.values()))):
        raise Sim2SimError(
            f"{file.place(_MAP)}: joint_ids_map goes up to motor {needed - 1}, past the {count} entries of stiffness "
            "and damping. Correct the index, or give the gains of every motor up to it."
        )
    per = "stiffness and damping have one for each motor index"
    columns = [file.column((key,), count, per) for key in ("stiffness", "damping")]
    return [[column[motor] if motor < count else Stated(None) for motor in motors] for column in columns]


def _actions(file: Document, joints: int) -> dict[str, list[Stated]]:
    """The actions' fields, end to end. The runner sends output `i` to joint `i`, whatever `joint_ids` lists.

    An action of someone's own counts as one number for each joint only if it has a scale for each.
    """
    columns: dict[str, list[Stated]] = {}
    for name in file.mapping(("actions",), required=True):
        key, per = ("actions", name), "one for each joint that the action drives"
        count, place = len(_selected(file, (*key, "joint_ids"), joints)), file.place(key)
        scale = file.mapping(key, required=True).get("scale")
        if name not in ACTIONS and not (isinstance(scale, list) and len(scale) == count):
            return {}
        defaults = {"action_scale": 1.0, "action_offset": 0.0, "action_clip": UNCLIPPED, "output_clip": UNCLIPPED}
        own = {field: [Stated(value, place)] * count for field, value in defaults.items()}
        own["action_type"] = [Stated(action_type(str(name)), place)] * count
        if file.states((*key, "scale")):
            own["action_scale"] = file.column((*key, "scale"), count, per)
        if file.states((*key, "offset")):
            own["action_offset"] = as_pose(file.column((*key, "offset"), count, per, "angle"))
        if file.states((*key, "clip")):
            own["action_clip"] = [
                Stated(file.bounds(at), file.place(at)) for at in file.items((*key, "clip"), count, per)
            ]
        columns = {field: columns.get(field, []) + column for field, column in own.items()}
    if len(columns["action_type"]) > joints:
        raise file.fault(("actions",), f"for {joints} joints in all, one for each entry of joint_ids_map")
    return columns


def _selected(file: Document, key: Key, joints: int) -> Sequence[int]:
    return range(joints) if not file.states(key) or file.means_all(key) else file.indices(key, below=joints)


def _groups(file: Document) -> dict[str, Key]:
    """The terms stand directly under `observations`, as the input `obs`, or under the name of each input."""
    entries = file.mapping(("observations",), required=True)
    blocks = {name: entry for name, entry in entries.items() if isinstance(entry, dict)}
    if not blocks or any(not entry or {"params", "scale", "history_length"} & set(entry) for entry in blocks.values()):
        return {"obs": ("observations",)}
    return {str(name): ("observations", name) for name in blocks}


def _terms(file: Document, group: Key, names: Sequence[str], actions: int) -> Iterator[Term]:
    entries, scale_first = file.mapping(group), False
    if not any(isinstance(entry, dict) for entry in entries.values()):
        raise file.fault(group, "a mapping of at least one term")
    for name, entry in entries.items():
        key, kind = (*group, name), KINDS.get(name)
        if name == "scale_first":
            scale_first = file.flag(key)  # It holds for the terms that follow it.
        elif kind or isinstance(entry, dict):
            keys = {"scale": (*key, "scale"), "clip": (*key, "clip"), "history": (*key, "history_length"), "": key}
            keys |= {"period": (*key, "params", "period"), "joints": (*key, "params", "asset_cfg", "joint_ids")}
            covered = _selected(file, keys["joints"], len(names)) if kind in JOINT_KINDS else ()
            scale = tuple(map(file.number, file.items(keys["scale"]))) if file.states(keys["scale"]) else ()
            yield Term(
                str(name),
                kind,
                len(scale) or term_width(kind, len(covered), actions),
                file.whole(keys["history"], 1) if file.states(keys["history"]) else 1,
                scale or (1.0,),
                file.bounds(keys["clip"]) if file.states(keys["clip"]) else UNCLIPPED,
                scale_first or None,
                tuple(names[index] for index in covered) or None,
                period=file.number(keys["period"], "period") if file.states(keys["period"]) else None,
                rest_below=CLOCK_RESTS_BELOW if kind == "gait_phase" else None,
                places={field: file.place(each) for field, each in keys.items()},
            )


def _motion(path: Path, motors: Sequence[int]) -> Motion:
    """The clip lies beside the file, with a column for each motor. Its rate and start are in another config."""
    clips = [str(file) for pattern in ("*.csv", "*.npz") for file in path.parent.glob(pattern)]
    return Motion(clips[0] if len(clips) == 1 else None, anchor="torso_link", joints=by_motor(motors))


def _start_up_faults(file: Document, groups: dict[str, Key]) -> Iterator[tuple[str, Key, str]]:
    """What the stock runner throws on."""
    terms = [(*group, name) for group in groups.values() for name in file.mapping(group) if name not in _OPTIONS]
    actions = [("actions", name) for name in file.mapping(("actions",))]
    for part, keys, known in (("term", terms, TERMS), ("action", actions, ACTIONS)):
        for key in (key for key in keys if key[-1] not in known):
            hint = "".join(f" (is it {each}?)" for each in difflib.get_close_matches(str(key[-1]), known, 1, 0.8))
            yield f"{part}s", key, f"Unitree's runner has no {part} {key[-1]}{hint}, and throws unless you add it"
    needed = [
        (*key, name) for keys, part in ((terms, "term"), (actions, "action")) for key in keys for name in NEEDED[part]
    ]
    needed += [key for term in terms for key in TERMS.get(term[-1], ())]
    needed += [(*term, "params", "period") for term in terms if term[-1] == "gait_phase"]
    for key in dict.fromkeys(needed):
        if isinstance(above := file.get(key[:-1]) or {}, dict) and key[-1] not in above:
            yield "keys", key, f"{dotted(key)} is missing, so Unitree's runner throws"
    first = next(iter(file.mapping(("observations",))))
    if ("observations",) in groups.values() and file.get(("observations", first, "params")) is None:
        yield (
            "keys",
            ("observations", first),
            "Unitree's runner throws unless a term with params, clip and scale comes first",
        )


def _motor_faults(file: Document, spec: PolicySpec, motors: Sequence[int]) -> Iterator[tuple[str, Key, str]]:
    """Where the stock runner drives the motors otherwise than the file seems to say."""
    joints = spec.acted_and_held
    if not motors:
        yield "motors", _MAP, "joint_ids_map has no indices, so Unitree's runner throws"
    elif unset := [str(motor) for motor, joint in zip(motors, joints, strict=True) if joint.kp is None]:
        yield "gains", ("stiffness",), f"Unitree's runner reads gains by motor, and sets none on {', '.join(unset)}"
    keys = [("actions", name, "joint_ids") for name in file.mapping(("actions",))]
    listed = [index for key in keys for index in _selected(file, key, len(joints))]
    if spec.joints and listed != list(range(len(listed))):
        yield "joint_ids", keys[0], "Unitree's runner uses only the length of joint_ids, and sends output i to joint i"
    if spec.joints and spec.held:
        text = f"the action has {len(spec.joints)} numbers and joint_ids_map {len(joints)}"
        yield "actions", keys[0], f"{text}, so Unitree's runner reads past the action's end, with the gains on"


FORMAT = Format(
    "Unitree deploy file",
    read,
    ("joint_ids_map", "step_dt", "stiffness", "damping", "default_joint_pos", "actions", "observations"),
    ("commands", "joint_sdk_names"),
)
