"""Probe states: plain data that puts either engine in the same tilted, moving situation."""

from __future__ import annotations

from typing import Any

import numpy as np

from sim2sim_lab.engines.engine import Engine
from sim2sim_lab.observations import Situation
from sim2sim_lab.settings import EnvConfigError


def probe_states(joints: list[str], count: int) -> list[dict[str, Any]]:
    """The same states on every call. Joint values go by name, and angles are relative to the default pose."""
    rng = np.random.default_rng(0)

    def draw(size: int, high: float) -> list[float]:
        # Nothing is near zero, where a wrong sign, scale or frame would not show.
        return (rng.choice([-1, 1], size) * rng.uniform(0.3 * high, high, size)).round(4).tolist()

    states = []
    for _ in range(count):
        quaternion = np.array([1.0, *draw(2, 0.2), *draw(1, 1.5)])
        states.append(
            {
                "base_quat_wxyz": (quaternion / np.linalg.norm(quaternion)).tolist(),
                "world_lin_vel": draw(3, 0.8),
                "base_ang_vel": draw(3, 1.0),
                "joint_offset": dict(zip(joints, draw(len(joints), 0.2), strict=True)),
                "joint_vel": dict(zip(joints, draw(len(joints), 2.0), strict=True)),
                "command": draw(3, 0.6),
                "last_action": draw(len(joints), 1.0),
                "clock": round(rng.uniform(0.0, 2.0), 4),
            }
        )
    return states


def stage(engine: Engine, probe: dict[str, Any], gait_period: float) -> Situation:
    """Put a one-env engine in the probe's state, and read the situation back from it."""
    robot = engine.robot
    if differing := set(robot.joints) ^ set(probe["joint_offset"]):
        raise EnvConfigError(f"The probe is of another robot: only one has the joints {', '.join(sorted(differing))}.")
    qpos = robot.keyframe_qpos.copy()
    qpos[3:7] = probe["base_quat_wxyz"]
    qpos[robot.qpos_index] += [probe["joint_offset"][joint] for joint in robot.joints]
    qvel = np.zeros(len(qpos) - 1)
    qvel[:6] = probe["world_lin_vel"] + probe["base_ang_vel"]
    qvel[robot.qvel_index] = [probe["joint_vel"][joint] for joint in robot.joints]
    return Situation(
        robot,
        engine.place(np.array([True]), qpos[None], qvel[None]),
        command=np.array([probe["command"]]),
        last_action=np.array([probe["last_action"]]),
        phase=np.array([probe["clock"] / gait_period]),
    )
