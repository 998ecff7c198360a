"""`algo=ppo`: rsl-rl's `OnPolicyRunner`."""

import io
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np
import torch
from omegaconf import DictConfig
from rsl_rl.runners import OnPolicyRunner
from tensordict import TensorDict

from sim2sim_lab.env import Env
from sim2sim_lab.policy import Observations
from sim2sim_lab.trainers.base import AfterIteration, critic_group
from sim2sim_lab.trainers.monitor import Monitor
from sim2sim_lab.trainers.rsl_models import actor_network, mean_action, model_configs
from sim2sim_lab.trainers.torch_trainer import TorchTrainer, read_checkpoint, with_own_settings


class PpoTrainer(TorchTrainer):
    def __init__(self, cfg: DictConfig, env: Env) -> None:
        self._algo = algo = cfg.algo
        torch.set_num_threads(algo.num_threads)
        torch.manual_seed(cfg.seed)
        self._monitor = Monitor(env, cfg.seed)
        runner_cfg = {
            "num_steps_per_env": algo.num_steps_per_env,
            "obs_groups": {"actor": ["actor"], "critic": [critic_group(env.obs_groups_spec)]},
            "algorithm": {"class_name": "PPO", **algo.learner},
            **model_configs(algo),
        }
        with redirect_stdout(io.StringIO()):  # it prints both networks
            self._runner = OnPolicyRunner(_VecEnv(self._monitor), runner_cfg)

    def learn(self, after_iteration: AfterIteration) -> None:
        def report(runner: OnPolicyRunner, iteration: int, losses: dict[str, float], stats: dict[str, float]) -> None:
            scalars = {f"Loss/{name}": value for name, value in losses.items()}
            after_iteration(self._monitor.steps, scalars | stats | self._monitor.take_scalars())

        self._runner.iteration_callbacks.append(report)
        self._runner.learn(self._algo.max_iterations)

    def act(self, obs: Observations) -> np.ndarray:
        return mean_action(self._runner.alg.get_policy(), obs)

    def save(self, path: Path) -> None:
        self._runner.save(str(path))

    def resume(self, path: Path) -> None:
        saved, alg = read_checkpoint(path), self._runner.alg
        saved["optimizer_state_dict"] = with_own_settings(saved["optimizer_state_dict"], alg.optimizer)
        alg.load(saved, load_cfg=None, strict=True)
        self._runner.current_learning_iteration = saved["iter"]

    @classmethod
    def load_network(cls, path: Path, algo: DictConfig, obs_dim: int, action_dim: int) -> torch.nn.Module:
        return actor_network(read_checkpoint(path)["actor_state_dict"], algo, obs_dim, action_dim)


class _VecEnv:
    """As much of rsl-rl's `VecEnv` as its runner uses when it has no log folder."""

    device = "cpu"
    cfg = None

    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor
        self.num_envs = monitor.env.num_envs
        self.num_actions = monitor.env.action_dim

    def get_observations(self) -> TensorDict:
        obs = {group: torch.from_numpy(values) for group, values in self._monitor.obs.items()}
        return TensorDict(obs, batch_size=[self.num_envs])

    def step(self, actions: torch.Tensor) -> tuple[TensorDict, torch.Tensor, torch.Tensor, dict[str, Any]]:
        step = self._monitor.step(actions.numpy())
        dones = torch.from_numpy(step.terminated | step.truncated)
        extras = {"time_outs": torch.from_numpy(step.truncated)}
        return self.get_observations(), torch.from_numpy(step.reward).float(), dones, extras
