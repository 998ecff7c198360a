"""`algo=ppo`: rsl-rl's `OnPolicyRunner`."""

import io
import logging
from contextlib import closing, redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np
import torch
from omegaconf import DictConfig
from rsl_rl.runners import OnPolicyRunner
from tensordict import TensorDict

from sim2sim_lab.env import Env
from sim2sim_lab.env.mirror import MOMENTS, find_mirror
from sim2sim_lab.trainers.base import Actor, AfterIteration, Trainer, read_checkpoint, with_own_settings
from sim2sim_lab.trainers.monitor import Monitor
from sim2sim_lab.trainers.rsl_models import actor_network, mean_action, model_configs

log = logging.getLogger(__name__)


class PpoTrainer(Trainer):
    """It adds `algo.mirror`, and the schedule `linear`, under which the rate falls to a tenth in the second half."""

    def __init__(self, cfg: DictConfig, env: Env) -> None:
        self._algo = algo = cfg.algo
        torch.set_num_threads(algo.num_threads)
        torch.manual_seed(cfg.seed)
        self._monitor = Monitor(env, cfg.seed)
        schedule = algo.learner.get("schedule", "adaptive").replace("linear", "fixed")
        runner_cfg = {
            "num_steps_per_env": algo.num_steps_per_env,
            "obs_groups": {"actor": ["actor"], "critic": ["critic"]},
            "algorithm": {"class_name": "PPO", "symmetry_cfg": _symmetry(cfg), **algo.learner, "schedule": schedule},
            "check_for_nan": False,  # The env checks.
            **model_configs(algo),
        }
        with redirect_stdout(io.StringIO()):  # it prints both networks
            self._runner = OnPolicyRunner(_VecEnv(self._monitor), runner_cfg)
        alg = self._runner.alg
        alg.optimizer.param_groups[0]["fused"] = True
        if alg.symmetry and not alg.symmetry.use_mirror_loss:  # It would take a tenth of an update, only to be logged.
            alg.symmetry.compute_loss = lambda *_: torch.zeros(())
        for weights in alg.actor.mlp[-1].parameters():  # The first policy holds the default pose.
            weights.data *= 0.01

    def learn(self, after_iteration: AfterIteration) -> None:
        alg, shares = self._runner.alg, iter(np.linspace(2.1, 0.1, self._algo.max_iterations).clip(max=1).tolist())

        def report(runner: OnPolicyRunner, iteration: int, losses: dict[str, float], stats: dict[str, float]) -> None:
            if self._algo.learner.get("schedule") == "linear":
                alg.learning_rate = alg.optimizer.param_groups[0]["lr"] = (
                    next(shares) * self._algo.learner.learning_rate
                )
            scalars = {f"Loss/{name}": value for name, value in losses.items() if value}
            after_iteration(self._monitor.steps, scalars | stats | self._monitor.take_scalars())

        self._runner.iteration_callbacks.append(report)
        self._runner.learn(self._algo.max_iterations)

    def act(self, obs: np.ndarray) -> np.ndarray:
        return mean_action(self._runner.alg.get_policy(), obs)

    def save(self, path: Path) -> None:
        self._runner.save(str(path))

    def resume(self, path: Path) -> None:
        saved, alg = read_checkpoint(path), self._runner.alg
        saved["optimizer_state_dict"] = with_own_settings(saved["optimizer_state_dict"], alg.optimizer)
        alg.load(saved, load_cfg=None, strict=True)
        self._runner.current_learning_iteration = saved["iter"]

    @classmethod
    def load(cls, path: Path, algo: DictConfig, obs_dim: int, action_dim: int) -> Actor:
        return Actor(actor_network(read_checkpoint(path)["actor_state_dict"], algo, obs_dim, action_dim))


def _symmetry(cfg: DictConfig) -> dict[str, Any] | None:
    """rsl-rl's settings for learning from the mirror image of each step too."""
    if not cfg.algo.get("mirror"):
        return None
    with closing(Env(cfg, MOMENTS, training=False)) as env:
        found = find_mirror(env)
    if not found:
        log.info("algo.mirror has no effect: the robot, its settings or its gait are not the same left and right.")
        return None
    swaps = {name: (torch.from_numpy(order), torch.from_numpy(sign).float()) for name, (order, sign) in found.items()}

    def doubled(name: str, rows: torch.Tensor) -> torch.Tensor:
        return torch.cat([rows, rows.index_select(1, swaps[name][0]) * swaps[name][1]])

    def augment(env: object, obs: TensorDict | None, actions: torch.Tensor | None) -> tuple[Any, Any]:
        if obs is not None:
            obs = TensorDict({name: doubled(name, rows) for name, rows in obs.items()}, batch_size=[2 * len(obs)])
        return obs, None if actions is None else doubled("actions", actions)

    return {"data_augmentation_func": augment, "use_data_augmentation": True}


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
