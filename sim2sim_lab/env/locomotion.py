"""Velocity-tracking locomotion on flat ground: one batched env for every robot and engine."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from omegaconf import DictConfig

from hydra_sim2sim import mujoco_interface
from sim2sim_lab.engines import engine_class
from sim2sim_lab.env.actions import Actuation
from sim2sim_lab.env.observations import JOINT_TERMS, KINDS, Observer, Situation, TermHistory
from sim2sim_lab.env.rewards import Transition, reward, reward_scales
from sim2sim_lab.errors import EnvConfigError
from sim2sim_lab.robots.joints import per_joint
from sim2sim_lab.robots.mjcf import load_robot
from sim2sim_lab.settings import DomainRand, read_settings

# An episode starts with the lowest foot this far up, in m: Motrix throws a robot that starts inside the floor.
DROP_HEIGHT = 0.01

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Step:
    """Fresh arrays, which the caller may keep."""

    obs: dict[str, np.ndarray]  # for an env that ended, the first of its next episode
    reward: np.ndarray
    terminated: np.ndarray  # it fell
    truncated: np.ndarray  # its time ran out, and it did not fall
    final_obs: dict[str, np.ndarray]  # before any reset
    log: dict[str, float]


class Env:
    """`cfg` is the whole composed config. With `training=False` there is no noise and no domain randomization.

    With `quiet`, warnings about the model file are left out, because another env of the job has logged them.
    """

    def __init__(
        self, cfg: DictConfig, num_envs: int, seed: int = 0, training: bool = True, *, quiet: bool = False
    ) -> None:
        if num_envs < 1:
            raise EnvConfigError(f"The number of envs must be at least 1, not {num_envs}.")
        self.settings = settings = read_settings(cfg)
        self.num_envs = num_envs
        self._reward_scales = reward_scales(settings)
        self._rng = np.random.default_rng(seed)
        self._domain_rand = settings.domain_rand if training else None

        self.robot = load_robot(settings.scene, settings.control)
        self.engine = engine_class(cfg.sim_backend)(self.robot, settings, num_envs)
        for warning in [] if quiet else [*self.robot.mjcf.repairs, *self.engine.warnings]:
            log.warning("%s: %s", self.robot.mjcf.path.name, warning)
        self.actuation = Actuation(settings, self.engine.joints, num_envs)
        self.joints = self.actuation.joints
        self.action_dim = len(self.joints.names)
        self._pose_weights = per_joint("env.reward.pose_weights", settings.reward.pose_weights, self.joints.names)
        if self._domain_rand:
            self._randomize(self._domain_rand)

        self.max_episode_length = settings.steps(settings.episode_seconds)
        self.episode_length = np.zeros(num_envs, dtype=np.int64)
        self.held_command: Sequence[float] | None = None  # when set, it is drawn in place of a random command
        self._command = np.zeros((num_envs, 3))
        self._phase = np.zeros(num_envs)
        self._all = np.ones(num_envs, dtype=bool)
        self._restart(self._all)
        self.observer = Observer(settings, self.engine.joints, self.situation, self._rng if training else None)
        self.observer.restart(self._all, self.situation)
        self.obs_groups_spec = {name: sum(terms.values()) for name, terms in self.observer.widths.items()}

    @property
    def situation(self) -> Situation:
        """The present moment. Later steps replace these arrays and never write to them."""
        return Situation(self.joints, self._state, self._command, self.actuation.last_action, self._phase)

    def reset(self) -> dict[str, np.ndarray]:
        self._restart(self._all)
        return self.observer.restart(self._all, self.situation)

    def step(self, actions: np.ndarray) -> Step:
        """Apply (n, action_dim) actions for one control period, and restart the envs that end."""
        settings = self.settings
        if self._domain_rand:
            self._push(self._domain_rand)
        before = self.situation
        self._state = self.engine.step(self.actuation.targets(actions))
        self._phase = self._phase + settings.ctrl_dt / settings.gait.period
        self.episode_length += 1

        rewards, rates = reward(Transition(settings, before, self.situation, self._pose_weights), self._reward_scales)
        tilted = self._state.rotation[:, 2, 2] < np.cos(np.radians(min(settings.max_tilt_deg, 180)))
        terminated = tilted | (self._state.qpos[:, 2] < settings.min_base_height)
        truncated = ~terminated & (self.episode_length >= self.max_episode_length)
        ended = terminated | truncated
        self._draw_commands(~ended & (self.episode_length % settings.steps(settings.commands.resample_seconds) == 0))

        obs = final_obs = self.observer.advance(self.situation)
        if ended.any():
            self._restart(ended)
            obs = self.observer.restart(ended, self.situation)
        return Step(obs, rewards, terminated, truncated, final_obs, rates)

    def interface(self) -> dict[str, Any]:
        """The arguments of `record_interface` and `check_interface`, as the engine loaded them.

        The body is MuJoCo's reading of the file in every engine. The foot probes check what the engine made of it.
        """
        joints, actuation, actor = self.joints, self.actuation, self.settings.observations["actor"]
        return {
            "observations": {name: dict(terms) for name, terms in self.observer.widths.items()},
            "terms": {name: self._describe(term) for name, term in self.observer.groups["actor"].items()},
            "history_layout": "by_frame" if actor.history_by_frame else "by_term",
            "history_order": "newest_first" if actor.newest_first else "oldest_first",
            "joints": list(joints.names),
            "default_pose": joints.default_pose.tolist(),
            "kp": joints.kp.tolist(),
            "kd": joints.kd.tolist(),
            "force_limits": joints.force_limits.tolist(),
            "joint_limits": joints.joint_limits.tolist(),
            "action_type": "position",
            "action_scale": actuation.scale.tolist(),
            "action_offset": actuation.offset.tolist(),
            "action_clip": actuation.target_limits.tolist(),
            "control_period": self.engine.control_period,
            "body": mujoco_interface(self.robot.mjcf.model, feet=self.settings.scene.feet)["body"],
        }

    def _describe(self, term: TermHistory) -> dict[str, Any]:
        options = term.options
        description = {"kind": KINDS.get(term.name), "scale": options.scale, "history": options.history_length}
        description |= {"clip": options.clip, "scale_first": term.scale_first}
        if term.name in JOINT_TERMS:
            description["joints"] = list(options.joints or self.joints.names)
        if term.name == "gait_clock":
            description["period"] = self.settings.gait.period
        return description

    def close(self) -> None:
        self.engine.close()

    def _restart(self, envs: np.ndarray) -> None:
        """The default pose with jittered joints, at rest, at a random point of the gait cycle."""
        count, jitter = int(envs.sum()), self.settings.reset_joint_noise
        qpos = np.tile(self.robot.home, (count, 1))
        qpos[:, self.joints.qpos_index] += jitter * self._rng.uniform(-1, 1, (count, self.action_dim))
        qvel = np.zeros((count, qpos.shape[1] - 1))
        lowest_foot = self.engine.place(envs, qpos, qvel).feet[envs, :, 2].min(axis=1)
        qpos[:, 2] += np.maximum(DROP_HEIGHT - lowest_foot, 0)
        self._state = self.engine.place(envs, qpos, qvel)
        self.actuation.restart(envs)
        self._phase = np.where(envs, self._rng.random(self.num_envs), self._phase)
        self.episode_length[envs] = 0
        self._draw_commands(envs)

    def _draw_commands(self, envs: np.ndarray) -> None:
        if envs.any():
            ranges = self.settings.commands.ranges
            low, high = np.transpose([ranges.lin_vel_x, ranges.lin_vel_y, ranges.ang_vel_z])
            drawn = self._rng.uniform(low, high, self._command.shape)
            self._command = np.where(
                envs[:, None], drawn if self.held_command is None else self.held_command, self._command
            )

    def _randomize(self, rand: DomainRand) -> None:
        base_mass = self.robot.base.mass.item()
        if rand.friction_scale[0] < 0 or base_mass + rand.added_mass[0] <= 0:
            raise EnvConfigError(
                "env.domain_rand: friction_scale may not be negative, "
                f"and added_mass must leave some of the base's {base_mass:.3g} kg."
            )
        friction_scale = self._rng.uniform(rand.friction_scale[0], rand.friction_scale[1], self.num_envs)
        self.engine.randomize(friction_scale, self._rng.uniform(rand.added_mass[0], rand.added_mass[1], self.num_envs))

    def _push(self, rand: DomainRand) -> None:
        envs = self._rng.random(self.num_envs) < self.settings.ctrl_dt / rand.push_seconds
        if envs.any():
            qvel = self._state.qvel[envs]
            qvel[:, :2] += rand.push_speed * self._rng.uniform(-1, 1, (len(qvel), 2))
            self._state = self.engine.place(envs, self._state.qpos[envs], qvel)
