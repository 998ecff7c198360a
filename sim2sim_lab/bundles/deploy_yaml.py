"""Describe an env in the layout of the `deploy.yaml` that Unitree's runner reads."""

import logging

import numpy as np

from hydra_sim2sim.deploy.joint_names import as_unitree_spells, respelled
from hydra_sim2sim.deploy.motors import motor_order
from hydra_sim2sim.deploy.readers.unitree import TERM_KEYS
from hydra_sim2sim.values.keys import Value
from sim2sim_lab.env import Env
from sim2sim_lab.env.observations import JOINT_TERMS, KINDS
from sim2sim_lab.errors import LabError

log = logging.getLogger(__name__)


def deploy_yaml(env: Env) -> dict[str, Value]:
    """The gains are in the order of the robot's motors. All else is in the policy's, with the held joints last."""
    if env.settings.simulate_action_latency:
        log.warning("The files cannot state env.simulate_action_latency=true. To play them as trained, type it again.")
    actuated, actuation, driven = env.engine.joints, env.actuation, env.joints.names
    joints = actuated.select(driven + [name for name in actuated.names if name not in driven])
    motors = respelled(motor_order(map(as_unitree_spells, joints.names)) or actuated.names, joints.names)
    motor_ids = [motors.index(name) for name in joints.names]
    gains = np.zeros((2, max(motor_ids) + 1))  # A motor that this variant of the robot lacks keeps its place.
    gains[:, motor_ids] = joints.kp, joints.kd
    is_clipped = np.isfinite(actuation.target_limits).any()
    return {
        "joint_ids_map": motor_ids,
        "joint_sdk_names": list(motors),
        "step_dt": env.settings.ctrl_dt,
        "stiffness": gains[0].tolist(),
        "damping": gains[1].tolist(),
        "default_joint_pos": joints.default_pose.tolist(),
        "commands": {"base_velocity": {"ranges": vars(env.settings.commands.ranges)}},
        "actions": {
            "JointPositionAction": {
                "clip": actuation.target_limits.tolist() if is_clipped else None,
                "joint_names": [".*"] if driven == joints.names else driven,
                "scale": actuation.scale.tolist(),
                "offset": actuation.offset.tolist(),
                "joint_ids": None if driven == joints.names else joints.rows(driven),
            }
        },
        "observations": _observations(env, joints.names),
    }


def _observations(env: Env, joints: list[str]) -> dict[str, Value]:
    group = env.settings.observations["actor"]
    entries: dict[str, Value] = {}
    for option in ("newest_first", "scale_first"):
        if getattr(group, option):
            raise LabError(f"A run with env.observations.actor.{option}=true cannot be written in Unitree's layout.")
    for name, term in env.observer.groups["actor"].items():
        kind, options = KINDS.get(name, name), term.options
        if kind not in TERM_KEYS:
            log.warning("Unitree's runner lacks the term %s. Register one of that name before you deploy.", kind)
        params: dict[str, Value] = {"period": env.settings.gait.period} if kind == "gait_phase" else {}
        if name in JOINT_TERMS and (seen := options.joints or env.joints.names) != joints:
            params = {"asset_cfg": {"joint_ids": [joints.index(joint) for joint in seen]}}
        entries[TERM_KEYS.get(kind, kind)] = {
            "params": params,
            "clip": options.clip,
            "scale": np.full(term.frames.shape[2], options.scale, dtype=float).tolist(),
            "history_length": options.history_length,
        }
    if group.history_by_frame:
        entries["use_gym_history"] = True
    return entries
