"""`algo=sac`: unilab-rl's `SACLearner` in a replay loop of our own, since its runner refuses a CPU."""

from pathlib import Path

import numpy as np
import torch
from omegaconf import DictConfig
from uni_rl.algos.common.normalization import EmpiricalNormalization
from uni_rl.algos.sac.learner import SACActor, SACLearner

from sim2sim_lab.env import Env
from sim2sim_lab.trainers.base import Actor, AfterIteration, Trainer, read_checkpoint, with_own_settings
from sim2sim_lab.trainers.monitor import Monitor


class SacTrainer(Trainer):
    def __init__(self, cfg: DictConfig, env: Env) -> None:
        self._algo = algo = cfg.algo
        torch.set_num_threads(algo.num_threads)
        torch.manual_seed(cfg.seed)
        self._monitor = Monitor(env, cfg.seed)
        self._replay = Replay(max(algo.replay_size, env.num_envs))
        self._learner = SACLearner(
            obs_dim=env.widths["actor"],
            critic_obs_dim=env.widths["critic"],
            action_dim=env.action_dim,
            actor_hidden_dim=algo.policy.actor_hidden_dim,
            use_layer_norm=algo.policy.use_layer_norm,
            obs_normalization=algo.obs_normalization,
            **algo.learner,
        )
        self._learner.actor.action_scale.fill_(algo.policy.action_limit)  # a buffer, so the checkpoint holds it

    def learn(self, after_iteration: AfterIteration) -> None:
        for _ in range(self._algo.max_iterations):
            for _ in range(self._algo.num_steps_per_env):
                self._collect()
                losses = self._update()
            after_iteration(self._monitor.steps, losses | self._monitor.take_scalars())

    def _collect(self) -> None:
        obs = self._monitor.obs
        actions = self._learner.actor.explore(self._learner.normalize_obs(torch.from_numpy(obs["actor"]))).numpy()
        step = self._monitor.step(actions)
        self._replay.add(
            obs=obs["actor"],
            critic=obs["critic"],
            actions=actions,
            rewards=step.reward,
            next_obs=step.final_obs["actor"],
            next_critic=step.final_obs["critic"],
            dones=step.terminated | step.truncated,
            truncated=step.truncated,
        )

    def _update(self) -> dict[str, float]:
        for _ in range(self._algo.num_updates_per_step):
            batch = self._replay.sample(self._algo.batch_size)
            losses = self._learner.update_critic(batch)
            self._learner.soft_update_target()
        return losses | self._learner.update_actor(batch)

    def act(self, obs: np.ndarray) -> np.ndarray:
        normalized = self._learner.normalize_obs(torch.from_numpy(obs))
        return self._learner.actor.explore(normalized, deterministic=True).numpy()

    def save(self, path: Path) -> None:
        torch.save(self._learner.get_state_dict(), path)

    def resume(self, path: Path) -> None:
        """The replay buffer is not in a checkpoint, so it starts empty."""
        saved = read_checkpoint(path)
        for name in ("actor_optimizer", "q_optimizer", "alpha_optimizer"):
            saved[name] = with_own_settings(saved[name], getattr(self._learner, name))
        self._learner.load_state_dict(saved)

    @classmethod
    def load(cls, path: Path, algo: DictConfig, obs_dim: int, action_dim: int) -> Actor:
        state = read_checkpoint(path)
        actor = SACActor(obs_dim, action_dim, algo.policy.actor_hidden_dim, use_layer_norm=algo.policy.use_layer_norm)
        actor.load_state_dict(state["actor"])
        normalizer = EmpiricalNormalization(obs_dim, "cpu") if algo.obs_normalization else torch.nn.Identity()
        normalizer.load_state_dict(state["obs_normalizer"])
        return Actor(torch.nn.Sequential(normalizer, actor.as_export_module()).eval())


class Replay:
    """The latest `capacity` transitions, as float32."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._added = 0
        self._columns: dict[str, torch.Tensor] = {}

    def add(self, **columns: np.ndarray) -> None:
        count = len(next(iter(columns.values())))
        rows = torch.arange(self._added, self._added + count) % self._capacity
        for name, values in columns.items():
            if name not in self._columns:
                self._columns[name] = torch.empty(self._capacity, *values.shape[1:])
            self._columns[name][rows] = torch.from_numpy(values).float()
        self._added += count

    def sample(self, count: int) -> dict[str, torch.Tensor]:
        rows = torch.randint(min(self._added, self._capacity), (count,))
        return {name: column[rows] for name, column in self._columns.items()}
