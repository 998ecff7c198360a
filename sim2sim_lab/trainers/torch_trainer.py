"""What the three trainers on torch share."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from omegaconf import DictConfig

from sim2sim_lab.policy import Observations, Policy
from sim2sim_lab.trainers.base import Trainer


class TorchTrainer(Trainer):
    @classmethod
    def load(cls, path: Path, algo: DictConfig, obs_dim: int, action_dim: int) -> Policy:
        network = cls.load_network(path, algo, obs_dim, action_dim)

        @torch.no_grad()
        def policy(obs: Observations) -> np.ndarray:
            return network(torch.from_numpy(obs["actor"])).numpy()

        return policy


def read_checkpoint(path: Path) -> dict[str, Any]:
    """Weights only. rsl-rl's own `load` would unpickle anything."""
    return torch.load(path, map_location="cpu", weights_only=True)


def with_own_settings(saved: dict[str, Any], optimizer: torch.optim.Optimizer) -> dict[str, Any]:
    """A saved optimizer's moments, with this job's learning rate in place of the saved one."""
    return {**saved, "param_groups": optimizer.state_dict()["param_groups"]}
