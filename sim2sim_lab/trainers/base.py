"""What the commands ask of a trainer."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from omegaconf import DictConfig

from sim2sim_lab.env import Env
from sim2sim_lab.policy import Observations, Policy

if TYPE_CHECKING:
    import torch

AfterIteration = Callable[[int, dict[str, float]], None]  # takes the env steps so far, and scalars to log


class Trainer(ABC):
    suffix: ClassVar[str] = ".pt"

    @abstractmethod
    def __init__(self, cfg: DictConfig, env: Env) -> None: ...

    @abstractmethod
    def learn(self, after_iteration: AfterIteration) -> None:
        """Run `algo.max_iterations` iterations. The callback may call `act` and `save`, or raise to stop."""

    @abstractmethod
    def act(self, obs: Observations) -> np.ndarray:
        """The policy as it is in memory. Probes are recorded from this, so that they also test `save` and `load`."""

    @abstractmethod
    def save(self, path: Path) -> None:
        """Write a checkpoint in the library's own format."""

    @abstractmethod
    def resume(self, path: Path) -> None:
        """Before `learn`, take up what a checkpoint holds. Learning rates stay as the config has them."""

    @classmethod
    @abstractmethod
    def load(cls, path: Path, algo: DictConfig, obs_dim: int, action_dim: int) -> Policy:
        """Read the actor and its normalizer from a checkpoint, running no code from it."""

    @classmethod
    @abstractmethod
    def load_network(cls, path: Path, algo: DictConfig, obs_dim: int, action_dim: int) -> torch.nn.Module:
        """The same policy as a module from the actor's observation to the action, for export to ONNX."""


def critic_group(groups: Mapping[str, object]) -> str:
    """The critic sees what the actor sees, unless the task gives it a group of its own."""
    return "critic" if "critic" in groups else "actor"
