"""`algo=appo`: unilab-rl's `APPORunner`, which steps its own env in a collector process."""

import inspect
import queue
import signal
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from omegaconf import DictConfig, OmegaConf

from sim2sim_lab.env import Env
from sim2sim_lab.settings import require_known
from sim2sim_lab.trainers.base import Actor, AfterIteration, Trainer, read_checkpoint, with_own_settings
from sim2sim_lab.trainers.monitor import Monitor
from sim2sim_lab.trainers.rsl_models import actor_network, mean_action, model_configs

# isort: split
# These come after rsl_models, which prepares rsl-rl's import.
from uni_rl.algos.appo.learner import APPOLearner
from uni_rl.algos.appo.runner import APPORunner


class AppoTrainer(Trainer):
    def __init__(self, cfg: DictConfig, env: Env) -> None:
        self._algo = algo = cfg.algo
        # The learner ignores an argument that it does not know.
        require_known("algo.learner", algo.learner, inspect.getfullargspec(APPOLearner).args[3:])
        resolved = DictConfig(OmegaConf.to_container(cfg, resolve=True))  # the collector has no Hydra resolvers
        self._runner = _Runner(
            env_name=cfg.task_name,
            env_cfg_overrides={},
            rl_cfg={"algorithm": {**algo.learner, "enable_compile": False}, **model_configs(algo)},
            env_factory=partial(_CollectorEnv, resolved),
            device="cpu",
            num_envs=algo.num_envs,
            steps_per_env=algo.num_steps_per_env,
            replay_queue_size=algo.num_staged_rollouts,
            seed=cfg.seed,
        )

    def learn(self, after_iteration: AfterIteration) -> None:
        self._runner.after_iteration = after_iteration
        # The runner insists on a last checkpoint of its own, which the recorded probes would not match.
        with TemporaryDirectory() as scratch, closing(self._runner):
            self._runner.learn(self._algo.max_iterations, save_interval=0, log_dir=scratch, logger_type="no_print")

    def act(self, obs: np.ndarray) -> np.ndarray:
        return mean_action(self._runner.learner.actor, obs)

    def save(self, path: Path) -> None:
        torch.save(self._runner.learner.get_state_dict(), path)

    def resume(self, path: Path) -> None:
        self._runner.resumed = read_checkpoint(path)

    @classmethod
    def load(cls, path: Path, algo: DictConfig, obs_dim: int, action_dim: int) -> Actor:
        return Actor(actor_network(read_checkpoint(path)["actor"], algo, obs_dim, action_dim))


class _Runner(APPORunner):
    """The runner has no callbacks, so this hooks three private methods. The version bound on unilab-rl guards them."""

    after_iteration: AfterIteration
    resumed: dict[str, Any] | None = None  # its own `resume_path` would bring back the saved learning rate

    def _build_learner(self) -> Any:
        self.learner = learner = super()._build_learner()
        if self.resumed:
            learner.actor.load_state_dict(self.resumed["actor"])
            learner.target_actor.load_state_dict(self.resumed["actor"])
            learner.critic.load_state_dict(self.resumed["critic"])
            learner.optimizer.load_state_dict(with_own_settings(self.resumed["optimizer"], learner.optimizer))
        self._steps = 0
        self._scalars: dict[str, float] = {}
        process_batch, update = learner.process_batch, learner.update

        def update_and_report(batch: dict[str, torch.Tensor]) -> dict[str, float]:
            losses = update(batch)
            self.after_iteration(self._steps, losses | self._scalars)
            return losses

        learner.process_batch = lambda batch: process_batch(bootstrap_from_last_step(batch))
        learner.update = update_and_report
        return learner

    def _drain_metrics(self, messages: Any, *_: object) -> None:
        with suppress(queue.Empty):
            while True:
                message = messages.get_nowait()
                self._steps = message.get("total_steps", self._steps)
                self._scalars |= {f"reward/{name}": mean for name, mean in message.get("reward_components", {}).items()}
                if "return_mean_ep100" in message:
                    self._scalars["episode/return"] = message["return_mean_ep100"]
                    self._scalars["episode/length"] = message["mean_episode_length"]

    def _start_collector(self, target_fn: Callable[..., None], kwargs: dict[str, Any]) -> None:
        # A terminal sends Ctrl-C to both processes. The collector inherits the mask, and stops when it is told to.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            super()._start_collector(target_fn, kwargs)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def bootstrap_from_last_step(batch: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    """Give up each rollout's last step, in place, and bootstrap the values from its observation.

    The collector of unilab-rl 1.4.15 never fills `last_obs` and `last_critic`. The learner would take the value of an
    all-zero observation, and feed the zeros to its normalizers.
    """
    last = {"last_obs": batch["observations"][-1], "last_critic": batch["critic"][-1]}
    batch.update({name: steps[:-1] for name, steps in batch.items()} | last)
    return batch


class _CollectorEnv:
    """As much of unilab-rl's env protocol as APPO uses: tensors, and the groups `obs` and `critic`."""

    device = "cpu"

    def __init__(self, cfg: DictConfig, num_envs: int, overrides: object) -> None:
        torch.set_num_threads(cfg.algo.num_threads)  # in both processes; with torch's default they starve each other
        env = Env(cfg, num_envs=num_envs, seed=cfg.seed)
        self._monitor = Monitor(env, cfg.seed)
        self.obs_groups_spec = {"obs": env.widths["actor"], "critic": env.widths["critic"]}
        self.action_space = SimpleNamespace(shape=(env.action_dim,))
        self.close = env.close

    def reset(self, indices: None) -> tuple[dict[str, torch.Tensor], dict[str, Any]]:
        return self._tensors(self._monitor.obs), {}

    def step(self, actions: torch.Tensor) -> SimpleNamespace:
        step = self._monitor.env.step(actions.numpy())  # the collector keeps its own figures
        return SimpleNamespace(
            obs=self._tensors(step.obs),
            final_observation=self._tensors(step.final_obs),
            reward=torch.from_numpy(step.reward),
            terminated=torch.from_numpy(step.terminated),
            truncated=torch.from_numpy(step.truncated),
            info={"log": step.log},
        )

    def _tensors(self, obs: dict[str, np.ndarray]) -> dict[str, torch.Tensor]:
        return {"obs": torch.from_numpy(obs["actor"]), "critic": torch.from_numpy(obs["critic"])}
