"""Complete a policy's description from the robot that it will drive."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import get_close_matches
from statistics import median
from typing import Any, TypeVar

import numpy as np

from hydra_sim2sim.deploy.reading import is_stand_in
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.joints import match_joints
from hydra_sim2sim.policy.align import arranged
from hydra_sim2sim.policy.spec import JOINT_KINDS, UNCLIPPED, JointSpec, PolicySpec, Term
from hydra_sim2sim.text import short
from sim2sim_player.robot.model import Robot

PER_JOINT_KINDS = (*JOINT_KINDS, "motion_command")
_LIGHT = 0.002
"""A body with less than this share of the mass may be a mere marker, such as a point under a sole."""
_ROUNDING = 0.05
"""Two limits or armatures that differ by less than this share are not worth a note."""
_HOLDING_GAINS = {"kp": 50.0, "kd": 1.0}
NEEDED = {
    "position": ("default_pose", "action_scale", "kp", "kd"),
    "relative_position": ("default_pose", "action_scale", "kp", "kd"),
    "velocity": ("default_pose", "action_scale", "kd"),
    "effort": ("default_pose", "action_scale"),
}
_Part = TypeVar("_Part", PolicySpec, JointSpec, Term)


def fit(spec: PolicySpec, robot: Robot, also_missing: Sequence[str] = ()) -> tuple[PolicySpec, list[str]]:
    """Give a spec the model's joint names, and fill in all that it leaves out and that playing needs.

    The model is the robot: the tighter of two force limits holds, and the spec's armature only where the model has
    none. A joint that the model drives and the policy does not is held at its default angle.

    Args:
        spec: What the policy's files state.
        robot: The model.
        also_missing: What the caller lacks, as `key: meaning`, so that one error lists it all.

    Returns:
        The complete spec, and a sentence for each thing that was assumed.

    Raises:
        Sim2SimError: It lists all that neither the spec nor the model states.
    """
    notes: list[str] = []
    missing: list[str] = []
    if not spec.joints or any(map(is_stand_in, spec.joint_names)):
        if (driven := len(spec.joint_names) or spec.output_width or 0) > len(robot.joints):
            raise Sim2SimError(
                f"The policy drives {driven} joints, and {short(robot.path)} has only "
                f"{len(robot.joints)}. Give the model of the robot that it was trained for."
            )
        names = [name for name in robot.joints if name in (robot.actuated or robot.joints)]
        missing.append(f"joints: their names, in the action's order. The model's order is [{','.join(names)}]")
        nameless = spec.joints or tuple(map(JointSpec, names))
        stated = {joint.name: robot.stated[names[0]] for joint in nameless}
        spec = replace(spec, joints=nameless)
    else:
        spec, stated = _with_model_names(spec, robot, notes), robot.stated
    joints = tuple(_driven(joint, stated[joint.name]) for joint in spec.joints or ())
    for field in NEEDED["position"]:
        pairs = zip(spec.joints or (), joints, strict=True)
        needing = [(old, new) for old, new in pairs if field in NEEDED[new.action_type or "position"]]
        if names := [new.name for _, new in needing if getattr(new, field) is None]:
            missing.append(f"{field}: for {_some(names, len(joints))}")
        elif names := [old.name for old, _ in needing if getattr(old, field) is None]:
            source = "first keyframe" if field == "default_pose" else "position actuators"
            notes.append(f"{field} is taken from the model's {source}, for {_some(names, len(joints))}.")
    missing += [] if spec.control_period else ["control_period: the seconds between two actions, such as 0.02"]
    missing += [*_missing_of_terms(spec), *also_missing]
    if missing:
        lines = "".join(f"\n  {line}" for line in missing)
        raise Sim2SimError(f"To play, more must be known. Give each with --set KEY=VALUE, or in a policy.yaml:{lines}")

    notes += _overruled(spec, joints, robot)
    layout = {"history_layout": "by_term", "history_order": "oldest_first", "history_fill": "repeat"}
    if any((term.history or 1) > 1 for term in spec.terms or ()):
        notes += [f"{key} is taken to be {value}." for key, value in layout.items() if getattr(spec, key) is None]
    if spec.motion and spec.motion.file and not spec.motion.joints:
        order = "action's" if spec.motion.file.endswith(".npz") else "model's"
        notes.append(f"motion.joints, the clip's columns, are taken to be in the {order} order.")
    terms = tuple(
        _filled(term, history=1, joints=spec.joint_names if term.kind in PER_JOINT_KINDS else None)
        for term in spec.terms or ()
    )
    spec = replace(spec, joints=joints, held=_held(spec, joints, robot, notes), terms=terms)
    _require_sense(spec)
    _require_feet(spec, robot)
    return _filled(spec, **layout, action_delay=0, timestep=robot.scene.option.timestep), notes


def _overruled(spec: PolicySpec, fitted: tuple[JointSpec, ...], robot: Robot) -> Iterator[str]:
    """Say where a value that the spec states is not the one that is played."""
    played = [replace(joint, joint_limits=robot.stated[joint.name].joint_limits) for joint in fitted]
    for field in ("force_limits", "joint_limits", "armature"):
        names = [
            new.name
            for old, new in zip(spec.joints or (), played, strict=True)
            if _differs(getattr(old, field), getattr(new, field))
        ]
        if names:
            yield f"{field} is the model's and not the policy's, for {_some(names, len(played))}."


def _differs(stated: Any, played: Any) -> bool:
    if stated is None or stated == played:
        return False
    if isinstance(stated, tuple):
        return any(map(_differs, stated, played))
    return not math.isclose(stated, played, rel_tol=_ROUNDING)


def _require_sense(spec: PolicySpec) -> None:
    joints, terms = spec.acted_and_held, spec.terms or ()
    faults = {
        "joints must name each joint once": len({joint.name for joint in joints}) < len(joints),
        "kp, kd and armature cannot be negative": any(min(j.kp or 0, j.kd or 0, j.armature or 0) < 0 for j in joints),
        "motion.start cannot be negative": bool(spec.motion and (spec.motion.start or 0) < 0),
        "timestep must be at least 0.00001 s": (spec.timestep or 1) < 1e-5,
        "control_period must be at most 1 s": (spec.control_period or 0) > 1,
        "action_delay must be at most 1000 steps": (spec.action_delay or 0) > 1000,
        "a term's history and width must be at most 1000 and 10000": any(
            (term.history or 1) > 1000 or (term.width or 1) > 10_000 for term in terms
        ),
    }
    if broken := [rule for rule, is_broken in faults.items() if is_broken]:
        raise Sim2SimError(f"This cannot be played: {'; '.join(broken)}.")


def _require_feet(spec: PolicySpec, robot: Robot) -> None:
    """A robot that has lost the meshes of its feet would fall, through no fault of the policy."""
    model, angles = robot.model, {joint.name: joint.default_pose for joint in spec.acted_and_held}
    pose = robot.standing(np.array([angles.get(name) or 0.0 for name in robot.joints]))
    counts = (model.body_rootid == robot.base) & (model.body_mass > _LIGHT * model.body_subtreemass[robot.base])
    heights = np.where(counts, robot.posed(pose).xipos[:, 2], np.inf)
    if heights.min() < robot.ground_height(pose[:2]):
        raise Sim2SimError(
            f"{short(robot.path)} cannot stand, since no geom collides below {model.body(heights.argmin()).name}. "
            "Put the meshes of its feet where the file names them, or give the feet a box or spheres."
        )


def _filled(part: _Part, **values: Any) -> _Part:
    return replace(part, **{name: value for name, value in values.items() if getattr(part, name) is None})


def _some(names: list[str], total: int) -> str:
    return "every joint" if len(names) == total else ", ".join(names)


def _with_model_names(spec: PolicySpec, robot: Robot, notes: list[str]) -> PolicySpec:
    lists = [spec.joint_names, *(names or () for term in spec.terms or () for names in (term.joints, term.zeroed))]
    matches = match_joints([joint.name for joint in spec.held], robot.joints)
    for names in dict.fromkeys(lists):  # Each list may spell the names in its own way.
        matches |= match_joints(names, robot.joints)
    if absent := [joint.name for joint in spec.held if joint.name not in matches]:
        notes.append(f"The model has no joint {', '.join(absent)} to hold.")
    if unknown := list(dict.fromkeys(name for names in lists for name in names if name not in matches)):
        spare = [name for name in robot.joints if name not in matches.values()]
        nearest = {name: next(iter(get_close_matches(name, spare, 1, 0)), name) for name in unknown}
        likely = ",".join((nearest | matches)[name] for name in spec.joint_names)
        way_out = (
            f"If they only have other names, give the model's in the action's order, such as --set 'joints=[{likely}]'"
        )
        if len(set(nearest.values()) & set(spare)) < len(unknown):
            way_out = (
                f"Give --set 'joints=[...]' with the model's names, or another model. It has {', '.join(robot.joints)}."
            )
        if not set(unknown) & set(spec.joint_names):
            way_out = f"Correct it in the terms' joints or zeroed. The model has {', '.join(robot.joints)}."
        raise Sim2SimError(f"{short(robot.path)} has no joint {', '.join(unknown)}. {way_out}")
    spec = replace(spec, held=tuple(joint for joint in spec.held if joint.name in matches)).renamed(matches)
    is_unordered = spec.unordered or any(term.unordered for term in spec.terms or ())
    return _in_isaac_labs_order(spec, robot, notes) if is_unordered else spec


def _in_isaac_labs_order(spec: PolicySpec, robot: Robot, notes: list[str]) -> PolicySpec:
    by_name = {joint.name: joint for joint in spec.joints or ()}
    names = arranged(spec.joint_names, spec.unordered, robot.breadth_first)
    notes.append(f"The joint order is taken to be Isaac Lab's, a breadth-first walk of the model: {', '.join(names)}.")
    terms = spec.terms and tuple(
        replace(term, joints=term.joints and arranged(term.joints, term.unordered, robot.breadth_first), unordered=())
        for term in spec.terms
    )
    return replace(spec, joints=tuple(by_name[name] for name in names), terms=terms, unordered=())


def _driven(joint: JointSpec, stated: JointSpec) -> JointSpec:
    joint = _filled(joint, action_type="position", default_pose=stated.default_pose, output_clip=UNCLIPPED)
    if joint.action_type == "position" and joint.kp is None:
        joint = _filled(joint, action_clip=stated.action_clip)
    if joint.action_type != "effort":
        joint = _filled(joint, kp=stated.kp, kd=stated.kd)
    lows, highs = zip(joint.force_limits or UNCLIPPED, stated.force_limits or UNCLIPPED, strict=True)
    joint = replace(joint, force_limits=(max(lows), min(highs)), armature=stated.armature or joint.armature or 0.0)
    offset = joint.default_pose if joint.action_type == "position" else 0.0
    return _filled(joint, action_offset=offset, action_clip=UNCLIPPED)


def _held(spec: PolicySpec, driven: tuple[JointSpec, ...], robot: Robot, notes: list[str]) -> tuple[JointSpec, ...]:
    given = {joint.name: joint for joint in spec.held}
    names = [name for name in robot.joints if name in given or name in (robot.actuated or robot.joints)]
    gains = {key: median(getattr(each, key) or 0 for each in driven) or usual for key, usual in _HOLDING_GAINS.items()}
    held = [
        _driven(replace(given.get(name, JointSpec(name)), action_type="position"), robot.stated[name])
        for name in names
        if name not in spec.joint_names
    ]
    if others := [joint.name for joint in held if joint.name not in given]:
        notes.append(f"The policy does not drive {', '.join(others)}: held at the model's keyframe, or else at 0.")
    if loose := [joint.name for joint in held if joint.kp is None or joint.kd is None]:
        notes.append(f"{len(loose)} held joints have no gains, and get kp {gains['kp']:g} and kd {gains['kd']:g}.")
    return tuple(_filled(joint, default_pose=0.0, **gains) for joint in held)


def _missing_of_terms(spec: PolicySpec) -> list[str]:
    if not spec.terms or spec.partial_terms:
        known = f" Among them are {', '.join(term.name for term in spec.terms)}." if spec.terms else ""
        return [f"terms: the observation's terms in order, such as [base_ang_vel,projected_gravity,command].{known}"]
    kinds = {term.kind or "" for term in spec.terms}
    needs = {"gait_phase": ("period", "the clock's period in s"), "height_scan": ("width", "the number of its points")}
    missing = [
        f"terms.{term.name}.{field}: {meaning}"
        for term in spec.terms
        for kind, (field, meaning) in needs.items()
        if term.kind == kind and getattr(term, field) is None
    ]
    motion = spec.motion
    if any(kind.startswith("motion_") for kind in kinds) and not (motion and motion.file):
        missing.append("motion.file: the clip that it follows, a .csv or .npz")
    if motion and motion.file and not motion.fps and not motion.file.endswith(".npz"):
        missing.append("motion.fps: the clip's frames a second")
    if any(kind.startswith("motion_anchor") for kind in kinds) and not (motion and motion.anchor):
        missing.append("motion.anchor: the body whose pose is compared with the clip's, such as torso_link")
    return missing
