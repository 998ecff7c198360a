"""Write a spec in the layout of the `deploy.yaml` that Unitree's runner reads."""

import numpy as np
import yaml

from hydra_sim2sim.deploy.formats import unitree
from hydra_sim2sim.deploy.motors import MOTORS, motor_order
from hydra_sim2sim.joints import match_joints
from hydra_sim2sim.policy.spec import UNCLIPPED, PolicySpec, Term
from hydra_sim2sim.values.keys import Value


def obstacles(spec: PolicySpec) -> list[str]:
    """Say why Unitree's runner could not run the policy as it was trained. An empty list means that it could."""
    scales_first = any(term.scale_first and term.clip != UNCLIPPED for term in spec.terms or ())
    return [*unitree.obstacles(spec), *["it clips a term before it scales it"] * scales_first]


def deploy_yaml(spec: PolicySpec, actuated: tuple[str, ...], command_ranges: dict[str, list[float]]) -> str:
    """Give the file's text, for a spec with no `obstacles`. Gains are in the motors' order, all else in the policy's.

    Args:
        spec: A fitted spec, with the widths of its terms.
        actuated: The order of the motors, if the robot is none of Unitree's.
        command_ranges: `[low, high]` by axis.
    """
    joints, names = spec.joints or (), spec.joint_names
    spelled = match_joints(names, {name for order in MOTORS.values() for name in order})
    order = motor_order(spelled.get(name, name) for name in names) or actuated
    own = match_joints(order, names)
    motors = [own.get(name, name) for name in order]
    motor_ids = [motors.index(name) for name in names]
    gains = np.zeros((2, max(motor_ids) + 1))  # A motor that this variant of the robot lacks keeps its place.
    gains[:, motor_ids] = [joint.kp for joint in joints], [joint.kd for joint in joints]
    clips = [list(joint.action_clip or UNCLIPPED) for joint in joints]
    action = {
        "clip": clips if np.isfinite(clips).any() else None,
        "joint_names": [".*"],
        "scale": [joint.action_scale for joint in joints],
        "offset": [joint.action_offset for joint in joints],
        "joint_ids": None,
    }
    terms = {unitree.TERM_KEYS[term.kind]: _term(term, names) for term in spec.terms or () if term.kind}
    document = {
        "joint_ids_map": motor_ids,
        "joint_sdk_names": motors,
        "step_dt": spec.control_period,
        "stiffness": gains[0].tolist(),
        "damping": gains[1].tolist(),
        "default_joint_pos": [joint.default_pose for joint in joints],
        "commands": {"base_velocity": {"ranges": command_ranges}},
        "actions": {"JointPositionAction": action},
        "observations": terms | ({"use_gym_history": True} if spec.history_layout == "by_frame" else {}),
    }
    return yaml.safe_dump(document, sort_keys=False, default_flow_style=None, width=120)


def _term(term: Term, joints: tuple[str, ...]) -> Value:
    params: Value = {"period": term.period} if term.period else {}
    if term.joints and term.joints != joints:
        params = {"asset_cfg": {"joint_ids": [joints.index(joint) for joint in term.joints]}}
    return {
        "params": params,
        "clip": list(term.clip) if term.clip and term.clip != UNCLIPPED else None,
        "scale": np.resize(term.scale or 1.0, term.width or 0).tolist(),
        "history_length": term.history,
    }
