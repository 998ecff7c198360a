"""What is odd about a failure, short of a cause: the description against the model, and the trace."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from hydra_sim2sim.body.files import open_model
from hydra_sim2sim.policy.robot import compare_with_model
from hydra_sim2sim.report.lines import sentence
from sim2sim_player.rollout import Variant, rollout
from sim2sim_player.session import Session
from sim2sim_player.trace import Trace

_OFTEN = 0.25
"""A joint that is at a limit for this share of the time is worth a word."""
_AT_LIMIT, _SAG = 0.01, 0.4
"""How near a limit counts as on it, and how far a joint may give under the robot's weight, in rad."""


def clues(session: Session, trace: Trace) -> Iterator[str]:
    """Give a sentence for each thing that is odd."""
    robot, joints = session.robot, session.spec.joints or ()
    limits = np.array([robot.stated[name].joint_limits for name in robot.joints])
    rows, pose = robot.rows(session.spec.joint_names), np.array([joint.default_pose for joint in joints])
    outside = (pose < limits[rows, 0] - _AT_LIMIT) | (pose > limits[rows, 1] + _AT_LIMIT)
    if outside.any():
        yield f"The default pose is outside the model's joint limits at {_names(session.spec.joint_names, outside)}."
    if not pose.any():
        yield "The default pose is all zeros. Most policies are trained about one with bent knees."
    if robot.path.is_file():
        report = compare_with_model([session.stated], open_model(robot.path), ("the policy", "the model"))
        yield from (sentence(each) for each in report.findings if each.label in ("error", "warning"))

    up = np.isfinite(trace.tilt)
    torque, angles = trace.torque[up], trace.qpos[up][:, robot.qpos_index]
    saturated = (torque <= 0.99 * trace.force_limits[:, 0]) | (torque >= 0.99 * trace.force_limits[:, 1])
    stopped = (angles <= limits[:, 0] + _AT_LIMIT) | (angles >= limits[:, 1] - _AT_LIMIT)
    for words, shares in (("The torque is at its limit", saturated), ("The angle is at its limit", stopped)):
        if (often := shares.mean(axis=0) > _OFTEN).any():
            yield f"{words} for up to {shares.mean(axis=0).max():.0%} of the time, at {_names(robot.joints, often)}."

    if all(joint.action_type == "position" for joint in joints) and not session.spec.motion:
        still = replace(session.spec, joints=tuple(replace(joint, action_scale=0.0) for joint in joints))
        (held,) = rollout(robot, [Variant(still)], session.network, episodes=1, seconds=0.4)
        sag = np.nanmax(np.abs(held.qpos[:, 0, robot.qpos_index[rows]] - pose), axis=0)
        if (weak := sag > _SAG).any():
            where = _names(session.spec.joint_names, weak)
            yield f"With no action, the default pose cannot be held: it gives by up to {sag.max():.1f} rad at {where}."


def _names(names: Sequence[str], chosen: np.ndarray) -> str:
    picked = [name for name, is_chosen in zip(names, chosen, strict=True) if is_chosen]
    return ", ".join(picked[:4]) + (f" and {len(picked) - 4} more" if picked[4:] else "")
