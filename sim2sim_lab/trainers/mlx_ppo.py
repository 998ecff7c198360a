"""`algo=mlx_ppo`: clipped PPO (Schulman et al., 2017) on MLX, with safetensors checkpoints."""

from pathlib import Path
from typing import Any

import mlx.core as mx
import mlx.nn as nn
import mlx.optimizers as optim
import numpy as np
from omegaconf import DictConfig

from sim2sim_lab.env import Env
from sim2sim_lab.settings import require_known
from sim2sim_lab.trainers.base import Actor, AfterIteration, Trainer
from sim2sim_lab.trainers.mlx_models import ActorCritic, Mlp, as_torch
from sim2sim_lab.trainers.monitor import Monitor

Batch = dict[str, mx.array]

LEARNER_KEYS = (
    "num_learning_epochs",
    "num_mini_batches",
    "learning_rate",
    "clip_param",
    "max_grad_norm",
    "gamma",
    "lam",
    "entropy_coef",
)


class MlxPpoTrainer(Trainer):
    suffix = ".safetensors"

    def __init__(self, cfg: DictConfig, env: Env) -> None:
        require_known("algo.learner", cfg.algo.learner, LEARNER_KEYS)
        self._algo, self._learner = cfg.algo, cfg.algo.learner
        mx.random.seed(cfg.seed)
        self._monitor = Monitor(env, cfg.seed)
        widths = env.widths["actor"], env.widths["critic"], env.action_dim
        self._model = ActorCritic(cfg.algo, *widths)
        self._optimizer = optim.Adam(self._learner.learning_rate, bias_correction=True)

    def learn(self, after_iteration: AfterIteration) -> None:
        for share in np.linspace(1, 0.1, self._algo.max_iterations).tolist():
            self._optimizer.learning_rate = share * self._learner.learning_rate
            losses = self._update(self._collect())
            after_iteration(self._monitor.steps, losses | self._monitor.take_scalars())

    def _collect(self) -> Batch:
        model, monitor = self._model, self._monitor
        rows, rewards, dones, values = [], [], [], [self._value(monitor.obs["critic"])]
        for _ in range(self._algo.num_steps_per_env):
            row = {"actor": mx.array(monitor.obs["actor"]), "critic": mx.array(monitor.obs["critic"])}
            mean = model.actor(row["actor"])
            actions = mean + mx.exp(model.log_std) * mx.random.normal(mean.shape)
            rows.append(row | {"actions": actions, "log_prob": model.log_prob(mean, actions)})
            step = monitor.step(np.array(actions))
            if step.truncated.any():  # running out of time is no failure
                unreached = self._value(step.final_obs["critic"][step.truncated])
                step.reward[step.truncated] += self._learner.gamma * unreached
            rewards.append(step.reward)
            dones.append(step.terminated | step.truncated)
            values.append(self._value(step.obs["critic"]))

        gains = advantages(np.array(rewards), np.array(values), np.array(dones), self._learner.gamma, self._learner.lam)
        batch = {name: mx.concatenate([row[name] for row in rows]) for name in rows[0]}
        batch["returns"] = mx.array((gains + values[:-1]).ravel())
        batch["advantages"] = mx.array(((gains - gains.mean()) / (gains.std() + 1e-8)).ravel())
        mx.eval(batch)  # MLX is lazy
        return batch

    def _value(self, obs: np.ndarray) -> np.ndarray:
        return np.array(self._model.critic(mx.array(obs)))[:, 0]

    def _update(self, batch: Batch) -> dict[str, float]:
        model, size = self._model, len(batch["actions"])
        loss_and_gradients = nn.value_and_grad(model, self._loss)
        parts = min(self._learner.num_mini_batches, size)
        for _ in range(self._learner.num_learning_epochs):
            order = mx.random.permutation(size)
            for part in range(parts):
                rows = order[part::parts]
                (_, losses), gradients = loss_and_gradients({name: column[rows] for name, column in batch.items()})
                self._optimizer.update(model, optim.clip_grad_norm(gradients, self._learner.max_grad_norm)[0])
                mx.eval(model.parameters(), self._optimizer.state)
        for group, network in {"actor": model.actor, "critic": model.critic}.items():
            if network.normalizer is not None:  # after the update, which must see the inputs as the rollout did
                network.normalizer.observe(batch[group])
        return {name: loss.item() for name, loss in losses.items()}

    def _loss(self, batch: Batch) -> tuple[mx.array, dict[str, mx.array]]:
        model, clip = self._model, self._learner.clip_param
        ratio = mx.exp(model.log_prob(model.actor(batch["actor"]), batch["actions"]) - batch["log_prob"])
        gain = mx.minimum(ratio * batch["advantages"], mx.clip(ratio, 1 - clip, 1 + clip) * batch["advantages"])
        losses = {
            "Loss/surrogate": -gain.mean(),
            "Loss/value": mx.square(model.critic(batch["critic"])[:, 0] - batch["returns"]).mean(),
            "Loss/entropy": -self._learner.entropy_coef * model.log_std.sum(),
        }
        return sum(losses.values(), mx.array(0.0)), losses

    def act(self, obs: np.ndarray) -> np.ndarray:
        return np.array(self._model.actor(mx.array(obs)))

    def save(self, path: Path) -> None:
        self._model.save_weights(str(path))

    def resume(self, path: Path) -> None:
        """The optimizer is not in a checkpoint, so it starts anew."""
        self._model.load_weights(list(_read(path).items()))

    @classmethod
    def load(cls, path: Path, algo: DictConfig, obs_dim: int, action_dim: int) -> Actor:
        actor, saved = Mlp(algo, obs_dim, action_dim), _read(path)
        actor.load_weights([(name.removeprefix("actor."), saved[name]) for name in saved if name.startswith("actor.")])
        return Actor(as_torch(actor, algo.policy.activation))


def _read(path: Path) -> dict[str, mx.array]:
    saved: Any = mx.load(str(path), format="safetensors")
    mx.eval(saved)  # read all of it now, so that a truncated file fails here
    return saved


def advantages(rewards: np.ndarray, values: np.ndarray, dones: np.ndarray, gamma: float, lam: float) -> np.ndarray:
    """Generalized advantage estimates for (steps, n) rewards; `values` has one more row, for the state reached."""
    discounts = gamma * ~dones
    gains = rewards + discounts * values[1:] - values[:-1]
    for step in reversed(range(len(gains) - 1)):
        gains[step] += lam * discounts[step] * gains[step + 1]
    return gains.astype(np.float32)
