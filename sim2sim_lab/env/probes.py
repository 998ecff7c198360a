"""Answer the probes of `hydra_sim2sim`: what the env observes, where its feet are, and what an action becomes."""

from __future__ import annotations

from typing import Any

import numpy as np
from omegaconf import DictConfig

from sim2sim_lab.env.locomotion import Env
from sim2sim_lab.env.observations import Situation
from sim2sim_lab.errors import EnvConfigError

_ONLY_ENV = np.array([True])


class Prober:
    """It owns an env of its own, without noise, so that no episode of another env is disturbed."""

    def __init__(self, cfg: DictConfig) -> None:
        self._env = Env(cfg, num_envs=1, training=False, quiet=True)
        self._joints = self._env.joints
        self.close = self._env.close

    def states(self, count: int) -> list[dict[str, Any]]:
        """Tilted, moving states, the same on every call. Angles are relative to the default pose."""
        rng, joints = np.random.default_rng(0), self._joints.names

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

    def poses(self, count: int) -> list[dict[str, float]]:
        """The joint angles of those states. They are absolute, so that an edited keyframe moves no foot."""
        angles = [self._joints.default_pose + self._in_order(state["joint_offset"]) for state in self.states(count)]
        return [dict(zip(self._joints.names, row.round(4).tolist(), strict=True)) for row in angles]

    def observe(self, state: dict[str, Any]) -> dict[str, list[float]]:
        """The first observation of an episode that starts in `state`."""
        env, joints = self._env, self._joints
        qpos, qvel = self._at_rest(joints.default_pose + self._in_order(state["joint_offset"]))
        qpos[0, 3:7] = state["base_quat_wxyz"]
        qvel[0, :6] = state["world_lin_vel"] + state["base_ang_vel"]
        qvel[0, joints.qvel_index] = self._in_order(state["joint_vel"])
        now = Situation(
            joints,
            env.engine.place(_ONLY_ENV, qpos, qvel),
            command=np.array([state["command"]]),
            last_action=np.array([state["last_action"]]),
            phase=np.array([state["clock"] / env.settings.gait.period]),
        )
        return {group: rows[0].tolist() for group, rows in env.observer.restart(_ONLY_ENV, now).items()}

    def locate_feet(self, pose: dict[str, float]) -> dict[str, list[float]]:
        """Where the engine puts each foot, in the base's frame."""
        state = self._env.engine.place(_ONLY_ENV, *self._at_rest(self._in_order(pose)))
        positions = (state.feet[0] - state.qpos[0, :3]) @ state.rotation[0]
        return dict(zip(self._env.settings.scene.feet, positions.tolist(), strict=True))

    def drive(self, actions: list[list[float]]) -> list[dict[str, float]]:
        """The joint targets, less the default pose, that these actions become at the start of an episode."""
        actuation, actuated = self._env.actuation, self._env.engine.joints
        actuation.restart(_ONLY_ENV)
        offsets = [actuation.targets(np.array([action]))[0] - actuated.default_pose for action in actions]
        return [dict(zip(actuated.names, row.tolist(), strict=True)) for row in offsets]

    def _at_rest(self, angles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        qpos = self._env.robot.home[None].copy()
        qpos[0, self._joints.qpos_index] = angles
        return qpos, np.zeros((1, qpos.shape[1] - 1))

    def _in_order(self, by_joint: dict[str, float]) -> np.ndarray:
        if differing := sorted(set(self._joints.names) ^ set(by_joint)):
            raise EnvConfigError(f"The probe is of another robot: only one has the joints {', '.join(differing)}.")
        return np.array([by_joint[joint] for joint in self._joints.names])
