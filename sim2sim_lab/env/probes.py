"""Answer the probes of `hydra_sim2sim`: what the env observes, where its feet are, and what an action becomes."""

from dataclasses import replace

import numpy as np
from omegaconf import DictConfig

from hydra_sim2sim.values.keys import Value
from sim2sim_lab.env.locomotion import Env
from sim2sim_lab.errors import EnvConfigError
from sim2sim_player.control.situation import Situation


class Prober(Env):
    """An env of one robot, without noise, so that probing disturbs no episode of another env."""

    def __init__(self, cfg: DictConfig) -> None:
        super().__init__(cfg, num_envs=1, training=False)
        self._names, self._rows = self.spec.joint_names, self.robot.rows(self.spec.joint_names)
        self._pose = self.now.default_pose[0, self._rows]

    def states(self, count: int) -> list[Value]:
        """Draw tilted, moving states, the same on every call. Angles are relative to the default pose."""
        rng, joints = np.random.default_rng(0), self._names

        def draw(size: int, high: float) -> list[float]:
            # Nothing is near zero, where a wrong sign, scale or frame would not show.
            return (rng.choice([-1, 1], size) * rng.uniform(0.3 * high, high, size)).round(4).tolist()

        quaternions = np.array([[1.0, *draw(2, 0.2), *draw(1, 1.5)] for _ in range(count)])
        return [
            {
                "base_quat_wxyz": (quaternion / np.linalg.norm(quaternion)).tolist(),
                "world_lin_vel": draw(3, 0.8),
                "base_ang_vel": draw(3, 1.0),
                "joint_offset": dict(zip(joints, draw(len(joints), 0.2), strict=True)),
                "joint_vel": dict(zip(joints, draw(len(joints), 2.0), strict=True)),
                "command": draw(3, 0.6 if index else 0.05),  # In the first, a clock that can rest does.
                "last_action": draw(len(joints), 1.0),
                "clock": round(rng.uniform(0.0, 2.0), 4),
            }
            for index, quaternion in enumerate(quaternions)
        ]

    def poses(self, count: int) -> list[dict[str, float]]:
        """Give the joint angles of those states. They are absolute, so that an edited keyframe moves no foot."""
        angles = [self._pose + self._in_order(state["joint_offset"]) for state in self.states(count)]
        return [dict(zip(self._names, row.round(4).tolist(), strict=True)) for row in angles]

    def observe(self, state: Value) -> dict[str, list[float]]:
        """Give the first observation of an episode that starts in `state`."""
        qvel = np.zeros(self.robot.model.nv)
        qvel[:6] = state["world_lin_vel"] + state["base_ang_vel"]
        qvel[self.robot.qvel_index[self._rows]] = self._in_order(state["joint_vel"])
        now = replace(
            self._placed(self._pose + self._in_order(state["joint_offset"]), state["base_quat_wxyz"], qvel),
            command=np.array([state["command"]]),
            last_action=np.array([state["last_action"]]),
            time=np.array([state["clock"]]),
        )
        return {group: self.observers[group].reset(now)[0].tolist() for group in self.obs_groups_spec}

    def locate_feet(self, pose: dict[str, float]) -> dict[str, list[float]]:
        """Tell where the engine puts each foot, in the base's frame. The base is turned, to show a misread rotation."""
        now = self._placed(self._in_order(pose), [0.8, 0.2, 0.4, 0.4], np.zeros(self.robot.model.nv))
        offsets = [now.base.from_world(now.frames[sole].position - now.base.position) for sole in self.objective.soles]
        return dict(zip(self.settings.scene.feet, np.vstack(offsets).tolist(), strict=True))

    def drive(self, actions: list[list[float]]) -> list[dict[str, float]]:
        """Give the joint targets, less the default pose, that these actions become at the start of an episode."""
        simulation, actuation, targets = self.simulation, self.simulation.actuation, []
        simulation.reset()
        for action in actions:
            simulation.step(np.array([action]))
            offsets = simulation.control[0] / actuation.stiffness[0].clip(1e-9) - actuation.default_pose[0]
            targets.append(dict(zip(self.robot.joints, offsets.tolist(), strict=True)))
        return [{name: row[name] for name in self.robot.actuated or row} for row in targets]

    def _placed(self, angles: np.ndarray, quaternion: list[float], qvel: np.ndarray) -> Situation:
        qpos = self.objective.home.copy()
        qpos[3:7], qpos[self.robot.qpos_index[self._rows]] = quaternion, angles
        self.simulation.place(self._all, qpos[None], qvel[None])
        return self.simulation.now

    def _in_order(self, by_joint: dict[str, float]) -> np.ndarray:
        if differing := sorted(set(self._names) ^ set(by_joint)):
            raise EnvConfigError(f"The probe is of another robot: only one has the joints {', '.join(differing)}.")
        return np.array([by_joint[joint] for joint in self._names])
