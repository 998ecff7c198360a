"""Say in the lab's `env` keys what a bundle's interface says."""

import glob
import logging
import math
from collections.abc import Mapping

from hydra_sim2sim.deploy import Bundle
from hydra_sim2sim.deploy.joint_names import respelled
from hydra_sim2sim.values.keys import Value
from sim2sim_lab.env.observations import KINDS
from sim2sim_lab.errors import LabError
from sim2sim_lab.robots.joints import Joints

NEEDED = ("terms", "joints", "default_pose", "kp", "kd", "action_scale", "control_period")
_TERM_OF_KIND = {kind: term for term, kind in KINDS.items()}

log = logging.getLogger(__name__)


def env_values(bundle: Bundle, robot: Joints) -> dict[str, Value]:
    """`{dotted key: value}`. A joint that the bundle does not describe keeps the gains and pose that `robot` has."""
    interface = bundle.interface
    if missing := [name for name in NEEDED if not interface.get(name)]:
        raise LabError(
            f"The bundle does not state its {', '.join(missing)}. Put its deploy.yaml in params/, beside exported/."
        )
    joints = respelled(interface["joints"], robot.names)
    held = dict(zip(respelled([*bundle.held], robot.names), bundle.held.values(), strict=True))
    if absent := [name for name in joints if name not in robot.names]:
        raise LabError(
            f"The bundle has joints that the robot lacks: {', '.join(absent)}. "
            "Choose the task of its robot, or give env.scene.model_file."
        )
    if idle := [name for name in robot.names if name not in joints]:
        log.warning("Held at the default pose, since the policy does not drive them: %s.", ", ".join(idle))
    if dropped := [name for name in held if name not in robot.names]:
        log.warning("The policy was trained with joints that this robot lacks: %s.", ", ".join(dropped))
    values: dict[str, Value] = {"env.ctrl_dt": interface["control_period"], "env.control.joints": joints}
    for name in ("kp", "kd", "default_pose"):
        table = dict(zip(robot.names, getattr(robot, name), strict=True))
        table |= {joint: stated[name] for joint, stated in held.items() if name in stated and joint in table}
        values[f"env.control.{name}"] = _per_joint(table | dict(zip(joints, interface[name], strict=True)))
    values["env.action_scale"] = _per_joint(dict(zip(joints, interface["action_scale"], strict=True)))
    values["env.control.action_offset"] = _per_joint(
        dict(zip(joints, interface.get("action_offset", []), strict=False))
    )
    values["env.control.target_limits"] = {
        side: _per_joint(
            {joint: clip[index] for joint, clip in zip(joints, interface.get("action_clip", []), strict=False)}
        )
        for index, side in enumerate(("low", "high"))
    }
    values["env.observations"] = {"actor": _group(interface, joints, robot)}
    for name, term in interface["terms"].items():
        if term["kind"] == "gait_phase":
            if term.get("period") is None:
                raise LabError(f"The bundle does not state the period of its term {name}.")
            values["env.gait.period"] = term["period"]
    return values


def _group(interface: Mapping[str, Value], joints: list[str], robot: Joints) -> dict[str, Value]:
    stated = interface["terms"]
    if unknown := [name for name, term in stated.items() if term.get("kind") not in _TERM_OF_KIND]:
        raise LabError(
            f"The lab cannot compute the bundle's {', '.join(unknown)}. It has these kinds of term: "
            f"{', '.join(_TERM_OF_KIND)}. To add one, see TERMS in sim2sim_lab/env/observations.py."
        )
    terms: dict[str, Value] = {}
    for name, term in stated.items():
        ours = _TERM_OF_KIND[term["kind"]]
        if ours in terms:
            raise LabError(f"The lab cannot compute the bundle's {name}: it is a second term of kind {term['kind']}.")
        terms[ours] = {
            "scale": term.get("scale", 1.0),
            "clip": term.get("clip"),
            "history_length": term.get("history", 1),
        }
        if (seen := respelled(term.get("joints", joints), robot.names)) != joints:
            terms[ours]["joints"] = seen
    return {
        "terms": terms,
        "scale_first": any(term.get("scale_first") for term in stated.values()),
        "history_by_frame": interface.get("history_layout") == "by_frame",
        "newest_first": interface.get("history_order") == "newest_first",
    }


def _per_joint(table: Mapping[str, float]) -> Value:
    """As a per-joint setting: one number if all are equal, and null if there is none. Infinite limits are left out."""
    finite = {glob.escape(joint): float(value) for joint, value in table.items() if math.isfinite(value)}
    return next(iter(finite.values())) if len(finite) == len(table) and len({*finite.values()}) == 1 else finite or None
