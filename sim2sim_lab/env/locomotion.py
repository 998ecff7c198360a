"""Velocity tracking on flat ground: one batched env for every robot and engine."""

from dataclasses import dataclass, replace

import numpy as np
from omegaconf import DictConfig

from hydra_sim2sim import mujoco_interface
from hydra_sim2sim.policy.plain import from_plain, to_plain
from hydra_sim2sim.values.keys import Value
from sim2sim_lab.env.rewards import Objective
from sim2sim_lab.env.spec import TERMS, group_spec
from sim2sim_lab.errors import EnvConfigError, SimulationError
from sim2sim_lab.robots import task_robot
from sim2sim_lab.settings import DomainRand, ObservationGroup, ObservationTerm, read_settings, require_known
from sim2sim_player.control.observer import Observer
from sim2sim_player.simulation import Physics, Simulation

Observations = dict[str, np.ndarray]
"""The (n, width) float32 input of `actor`, of `critic`, and of any other group of the config."""


@dataclass(frozen=True)
class Step:
    """Fresh arrays, which the caller may keep."""

    obs: Observations  # for an env that ended, the first of its next episode
    reward: np.ndarray
    terminated: np.ndarray  # it fell
    truncated: np.ndarray  # its time ran out, and it did not fall
    final_obs: Observations  # before any reset
    log: dict[str, float]


class Env:
    """A batch of episodes of one task. It owns an engine, so close it.

    Args:
        cfg: The composed config, of which `env` and `sim_backend` are read.
        num_envs: How many robots to step side by side.
        seed: Draws the poses, commands, noise and randomization.
        training: Without it there is no noise and no domain randomization.

    Attributes:
        spec: What the policy sees, and what its output means.
        now: The present moment.
        widths: The width of each group of the observations.
    """

    def __init__(self, cfg: DictConfig, num_envs: int, seed: int = 0, training: bool = True) -> None:
        self.settings = settings = read_settings(cfg)
        self.num_envs, self._rng, self._all = num_envs, np.random.default_rng(seed), np.ones(num_envs, bool)
        self._rand = (training and settings.domain_rand) or DomainRand()
        self.robot = robot = task_robot(settings)
        groups = {"actor": ObservationGroup({}), **settings.observations}
        actor = groups["actor"]
        extra = {name: ObservationTerm() for name in settings.critic_terms if not actor.terms.get(name)}
        groups.setdefault(
            "critic", replace(actor, terms=actor.terms | extra, history_by_frame=False) if extra else actor
        )
        specs = {name: group_spec(settings, robot, name, group) for name, group in groups.items()}
        self.spec, self.action_dim = specs["actor"], len(specs["actor"].joint_names)
        self.objective = Objective(settings, robot, self.spec)
        physics, frames = self._draw_physics(), self.objective.soles
        self.simulation = Simulation(robot, [self.spec] * num_envs, cfg.sim_backend, physics, frames)
        self.close, self.now = self.simulation.close, self.simulation.now

        require_known("env.noise_config", settings.noise_config or {}, TERMS)
        noise = {"actor": settings.noise_config} if training else {}  # A critic always sees the truth.
        self.observers = {
            name: Observer([specs[name]] * num_envs, self.now, noise.get(name), self._rng) for name in specs
        }
        self.widths = {name: sum(observer.widths.values()) for name, observer in self.observers.items()}
        self.obs_groups_spec = {name: self.widths[name] for name in settings.observations}
        self.max_episode_length = settings.steps(settings.episode_seconds)
        self.episode_length = np.zeros(num_envs, np.int64)
        self.reset()

    def reset(self, envs: np.ndarray | None = None) -> Observations:
        """Restart the envs in the boolean mask, or all: near the default pose, at a random point of the gait cycle."""
        envs, simulation, jitter = self._all if envs is None else envs, self.simulation, self.settings.reset_joint_noise
        simulation.reset(envs, jitter * self._rng.uniform(-1, 1, (envs.sum(), len(self.robot.joints))))
        simulation.time = simulation.time + envs * self._rng.uniform(0, self.settings.gait.period, self.num_envs)
        self.episode_length[envs] = 0
        self._draw_commands(envs)
        self.now = simulation.now
        return {name: observer.reset(self.now, envs) for name, observer in self.observers.items()}

    def step(self, actions: np.ndarray) -> Step:
        """Apply (n, action_dim) actions for one control period, and restart the envs that end."""
        if not np.isfinite(actions).all():
            raise SimulationError("The policy gave a NaN or infinite action: its weights have probably diverged.")
        settings, simulation, before = self.settings, self.simulation, self.now
        if (pushed := self._rng.random(self.num_envs) < settings.ctrl_dt / self._rand.push_seconds).any():
            simulation.push(pushed, self._rand.push_speed * self._rng.uniform(-1, 1, (pushed.sum(), 2)))
        simulation.step(actions)
        self.now = simulation.now
        if self.now.diverged.any():
            raise SimulationError(
                f"The simulation diverged in {self.now.diverged.sum()} envs. "
                "Lower env.sim_dt, env.control.kp or env.control.kd, or give the actuators a forcerange."
            )
        self.episode_length += 1
        rewards, rates = self.objective.reward(before, self.now)
        terminated = self.objective.has_fallen(self.now)
        ended = terminated | (self.episode_length >= self.max_episode_length)
        self._draw_commands(~ended & (self.episode_length % settings.steps(settings.commands.resample_seconds) == 0))
        self.now = replace(self.now, command=simulation.command)
        final_obs = {name: observer.advance(self.now) for name, observer in self.observers.items()}
        obs = self.reset(ended) if ended.any() else final_obs
        return Step(obs, rewards, terminated, ended & ~terminated, final_obs, rates)

    def interface(self) -> dict[str, Value]:
        """Give the keywords of `record_interface` and `check_interface`.

        The body is MuJoCo's reading of the file in every engine. The foot probes check what the engine made of it.
        """
        widths = {name: self.observers[name].widths for name in self.obs_groups_spec}
        body = mujoco_interface(self.robot.original, feet=self.settings.scene.feet)["body"]
        return {**to_plain(from_plain({"observations": widths}, replace(self.spec, timestep=None))), "body": body}

    def _draw_commands(self, envs: np.ndarray) -> None:
        """If the policy's clock can rest, some of the commands are to stand still."""
        commands, drawn = self.settings.commands, self.simulation.command.copy()
        low, high = np.transpose(list(vars(commands.ranges).values()))
        standing_share = commands.standing_share if self.objective.clock.rest_below else 0.0
        drawn[envs] = self._rng.uniform(low, high, (envs.sum(), 3)) * (
            self._rng.random((envs.sum(), 1)) >= standing_share
        )
        self.simulation.command = drawn

    def _draw_physics(self) -> list[Physics]:
        rand, base_mass = self._rand, self.robot.model.body_mass[self.robot.base]
        if rand.friction_scale[0] < 0 or base_mass + rand.added_mass[0] <= 0:
            raise EnvConfigError(
                "env.domain_rand: friction_scale may not be negative, "
                f"and added_mass must leave some of the base's {base_mass:.3g} kg."
            )
        low, high = np.transpose([rand.friction_scale, rand.added_mass])
        drawn = self._rng.uniform(low, high, (self.num_envs, 2))
        return [Physics(friction=friction, payload=payload) for friction, payload in drawn.tolist()]
