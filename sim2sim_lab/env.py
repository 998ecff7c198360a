"""Velocity-tracking locomotion on flat ground: one batched env for every robot and engine."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from omegaconf import DictConfig

from sim2sim_lab import probes
from sim2sim_lab.engines import make_engine
from sim2sim_lab.engines.engine import Engine, SimulationError
from sim2sim_lab.observations import Observer, Situation
from sim2sim_lab.per_joint import per_joint
from sim2sim_lab.rewards import Transition, reward, reward_scales
from sim2sim_lab.settings import DomainRand, EnvConfigError, read_settings

# An episode starts with the lowest foot this far up, in m: Motrix throws a robot that starts inside the floor.
DROP_HEIGHT = 0.01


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
    """`cfg` is the whole composed config. With `training=False` there is no noise and no domain randomization."""

    def __init__(self, cfg: DictConfig, num_envs: int, seed: int = 0, training: bool = True) -> None:
        if num_envs < 1:
            raise EnvConfigError(f"The number of envs must be at least 1, not {num_envs}.")
        self.settings = settings = read_settings(cfg)
        self.backend: str = cfg.sim_backend
        self.num_envs = num_envs
        self._observer = Observer(settings)
        self._reward_scales = reward_scales(settings)
        self._rng = np.random.default_rng(seed)
        self._noise = self._rng if training else None
        self._domain_rand = settings.domain_rand if training else None

        self.engine = make_engine(self.backend, settings, num_envs)
        self._probe_engine: Engine | None = None
        self.robot = self.engine.robot
        self.action_dim = len(self.robot.joints)
        self._pose_weights = per_joint("env.reward.pose_weights", settings.reward.pose_weights, self.robot.joints)
        if self._domain_rand:
            self._randomize(self._domain_rand)

        self.max_episode_length = settings.steps(settings.episode_seconds)
        self.episode_length = np.zeros(num_envs, dtype=np.int64)
        self.held_command: Sequence[float] | None = None  # when set, it is drawn in place of a random command
        self._command = np.zeros((num_envs, 3))
        self._last_action = np.zeros((num_envs, self.action_dim))
        self._phase = np.zeros(num_envs)
        self.reset()
        self._widths = self._observer.widths(self.situation)
        self.obs_groups_spec = {group: sum(terms.values()) for group, terms in self._widths.items()}

    @property
    def situation(self) -> Situation:
        """The present moment. Later steps replace these arrays and never write to them."""
        return Situation(self.robot, self._state, self._command, self._last_action, self._phase)

    def reset(self) -> dict[str, np.ndarray]:
        self._restart(np.ones(self.num_envs, dtype=bool))
        return self._observer.observe(self.situation, self._noise)

    def step(self, actions: np.ndarray) -> Step:
        """Hold each joint at its default angle plus `action_scale * action`, and restart the envs that end."""
        settings = self.settings
        actions = self._checked(actions)
        if self._domain_rand:
            self._push(self._domain_rand)
        before = self.situation
        applied = self._last_action if settings.simulate_action_latency else actions
        self._state = self.engine.step(self.robot.default_pose + settings.action_scale * applied)
        self._last_action = actions
        self._phase = self._phase + settings.ctrl_dt / settings.gait.period
        self.episode_length += 1

        rewards, log = reward(Transition(settings, before, self.situation, self._pose_weights), self._reward_scales)
        tilted = self._state.rotation[:, 2, 2] < np.cos(np.radians(settings.max_tilt_deg))
        terminated = tilted | (self._state.qpos[:, 2] < settings.min_base_height)
        truncated = ~terminated & (self.episode_length >= self.max_episode_length)
        ended = terminated | truncated
        self._draw_commands(~ended & (self.episode_length % settings.steps(settings.commands.resample_seconds) == 0))

        obs = final_obs = self._observer.observe(self.situation, self._noise)
        if ended.any():
            self._restart(ended)
            fresh = self._observer.observe(self.situation, self._noise)
            obs = {group: np.where(ended[:, None], fresh[group], final_obs[group]) for group in fresh}
        return Step(obs, rewards, terminated, truncated, final_obs, log)

    def interface(self) -> dict[str, Any]:
        """The arguments of `record_interface` and `check_interface`, as the engine loaded them."""
        robot = self.robot
        return {
            "observations": {group: dict(terms) for group, terms in self._widths.items()},
            "joints": list(robot.joints),
            "default_pose": robot.default_pose.tolist(),
            "kp": robot.kp.tolist(),
            "kd": robot.kd.tolist(),
            "force_limits": robot.force_limits.tolist(),
            "joint_limits": robot.joint_limits.tolist(),
            "control_period": self.engine.control_period,
        }

    def probe_states(self, count: int) -> list[dict[str, Any]]:
        return probes.probe_states(self.robot.joints, count)

    def observe_at(self, state: dict[str, Any]) -> dict[str, list[float]]:
        """The noise-free observation in a probe state. It is staged in a spare engine, so no episode is disturbed."""
        self._probe_engine = self._probe_engine or make_engine(self.backend, self.settings, 1)
        staged = probes.stage(self._probe_engine, state, self.settings.gait.period)
        return {group: rows[0].tolist() for group, rows in self._observer.observe(staged).items()}

    def close(self) -> None:
        self.engine.close()
        if self._probe_engine:
            self._probe_engine.close()

    def _checked(self, actions: np.ndarray) -> np.ndarray:
        actions = np.array(actions, dtype=float)
        if actions.shape != self._last_action.shape:
            raise ValueError(f"Expected actions of shape {self._last_action.shape}, got {actions.shape}.")
        if not np.isfinite(actions).all():
            raise SimulationError("The policy gave a NaN or infinite action: its weights have probably diverged.")
        return actions

    def _restart(self, envs: np.ndarray) -> None:
        """The default pose with jittered joints, at rest, at a random point of the gait cycle."""
        count, jitter = int(envs.sum()), self.settings.reset_joint_noise
        qpos = np.tile(self.robot.keyframe_qpos, (count, 1))
        qpos[:, self.robot.qpos_index] += jitter * self._rng.uniform(-1, 1, (count, self.action_dim))
        qvel = np.zeros((count, qpos.shape[1] - 1))
        lowest_foot = self.engine.place(envs, qpos, qvel).feet[envs, :, 2].min(axis=1)
        qpos[:, 2] += np.maximum(DROP_HEIGHT - lowest_foot, 0)
        self._state = self.engine.place(envs, qpos, qvel)
        self._last_action = np.where(envs[:, None], 0.0, self._last_action)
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
        if rand.friction_scale[0] < 0 or self.robot.base_mass + rand.added_mass[0] <= 0:
            raise EnvConfigError(
                "env.domain_rand: friction_scale may not be negative, "
                f"and added_mass must leave some of the base's {self.robot.base_mass:.3g} kg."
            )
        friction_scale = self._rng.uniform(rand.friction_scale[0], rand.friction_scale[1], self.num_envs)
        self.engine.randomize(friction_scale, self._rng.uniform(rand.added_mass[0], rand.added_mass[1], self.num_envs))

    def _push(self, rand: DomainRand) -> None:
        envs = self._rng.random(self.num_envs) < self.settings.ctrl_dt / rand.push_seconds
        if envs.any():
            qvel = self._state.qvel[envs]
            qvel[:, :2] += rand.push_speed * self._rng.uniform(-1, 1, (len(qvel), 2))
            self._state = self.engine.place(envs, self._state.qpos[envs], qvel)
