"""What is odd about a failure, short of a cause: the description against the model, and the trace."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from hydra_sim2sim.body.files import open_model
from hydra_sim2sim.policy.robot import compare_with_model
from hydra_sim2sim.policy.spec import PolicySpec
from hydra_sim2sim.report.lines import sentence
from sim2sim_player.rollout import Variant, rollout
from sim2sim_player.session import AT_LIMIT, Session, pose_outside_limits, some_names
from sim2sim_player.trace import Trace

_OFTEN = 0.25
"""A joint that is at a limit for this share of the time is worth a word."""
_SAG = 0.4
"""How far a joint may give under the robot's weight, in rad."""


def clues(session: Session, trace: Trace) -> Iterator[str]:
    """Give a sentence for each thing that is odd."""
    robot, joints = session.robot, session.spec.joints or ()
    limits = np.array([robot.stated[name].joint_limits for name in robot.joints])
    rows, pose = robot.rows(session.spec.joint_names), np.array([joint.default_pose for joint in joints])
    yield from limp_joints(session.spec)
    yield from pose_outside_limits(session)
    if not pose.any():
        yield "The default pose is all zeros. Most policies are trained about one with bent knees."
    if robot.path.is_file():
        report = compare_with_model([session.stated], open_model(robot.path), ("the policy", "the model"))
        yield from (sentence(each) for each in report.findings if each.label in ("error", "warning"))

    up = np.isfinite(trace.tilt)
    torque, angles = trace.torque[up], trace.qpos[up][:, robot.qpos_index]
    saturated = (torque <= 0.99 * trace.force_limits[:, 0]) | (torque >= 0.99 * trace.force_limits[:, 1])
    stopped = (angles <= limits[:, 0] + AT_LIMIT) | (angles >= limits[:, 1] - AT_LIMIT)
    for words, shares in (("The torque is at its limit", saturated), ("The angle is at its limit", stopped)):
        if (often := shares.mean(axis=0) > _OFTEN).any():
            where = some_names(robot.joints, often)
            yield f"{words} for up to {shares.mean(axis=0).max():.0%} of the time, at {where}."

    if all(joint.action_type == "position" for joint in joints) and not session.spec.motion:
        still = replace(session.spec, joints=tuple(replace(joint, action_scale=0.0) for joint in joints))
        (held,) = rollout(robot, [Variant(still)], session.network, episodes=1, seconds=0.4)
        sag = np.nanmax(np.abs(held.qpos[:, 0, robot.qpos_index[rows]] - pose), axis=0)
        if (weak := sag > _SAG).any():
            where = some_names(session.spec.joint_names, weak)
            yield f"With no action, the default pose cannot be held: it gives by up to {sag.max():.1f} rad at {where}."


def limp_joints(spec: PolicySpec) -> Iterator[str]:
    """Give a sentence if the policy sends positions to joints that have no stiffness."""
    limp = np.array([joint.action_type not in ("velocity", "effort") and not joint.kp for joint in spec.joints or ()])
    if limp.any():
        yield f"kp is 0 at joints that the policy drives, so they hang limp: {some_names(spec.joint_names, limp)}."
