"""What the commands ask of a trainer."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from omegaconf import DictConfig

from sim2sim_lab.env import Env

AfterIteration = Callable[[int, dict[str, float]], None]
"""Takes the env steps so far, and scalars to log."""


class Actor(NamedTuple):
    """A checkpoint's deterministic policy: a function from (n, width) float32 observations to actions."""

    module: torch.nn.Module

    @torch.no_grad()
    def __call__(self, obs: np.ndarray) -> np.ndarray:
        return self.module(torch.from_numpy(obs)).numpy()


class Trainer(ABC):
    """An adapter around one library's learner."""

    suffix: ClassVar[str] = ".pt"

    @abstractmethod
    def __init__(self, cfg: DictConfig, env: Env) -> None: ...

    @abstractmethod
    def learn(self, after_iteration: AfterIteration) -> None:
        """Run `algo.max_iterations` iterations. The callback may call `act` and `save`, or raise to stop."""

    @abstractmethod
    def act(self, obs: np.ndarray) -> np.ndarray:
        """Run the policy as it is in memory. Probes are recorded from this, so they also test `save` and `load`."""

    @abstractmethod
    def save(self, path: Path) -> None:
        """Write a checkpoint in the library's own format."""

    @abstractmethod
    def resume(self, path: Path) -> None:
        """Before `learn`, take up what a checkpoint holds. Learning rates stay as the config has them."""

    @classmethod
    @abstractmethod
    def load(cls, path: Path, algo: DictConfig, obs_dim: int, action_dim: int) -> Actor:
        """Read the deterministic actor and its normalizer from a checkpoint, running no code from it."""


def read_checkpoint(path: Path) -> dict[str, Any]:
    """Read weights only. rsl-rl's own `load` would unpickle anything."""
    return torch.load(path, map_location="cpu", weights_only=True)


def with_own_settings(saved: dict[str, Any], optimizer: torch.optim.Optimizer) -> dict[str, Any]:
    """Give a saved optimizer's moments this job's learning rate in place of the saved one."""
    return {**saved, "param_groups": optimizer.state_dict()["param_groups"]}
