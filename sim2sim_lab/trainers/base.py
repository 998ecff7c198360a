"""What `train` and `play` ask of a trainer."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import ClassVar

import numpy as np
from omegaconf import DictConfig

from sim2sim_lab.env import Env

Observations = Mapping[str, np.ndarray]  # {group: (n, width) float32}
Policy = Callable[[Observations], np.ndarray]  # deterministic; returns (n, action_dim)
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

    @staticmethod
    @abstractmethod
    def load(path: Path, algo: DictConfig, obs_dim: int, action_dim: int) -> Policy:
        """Read the actor and its normalizer from a checkpoint, running no code from it."""


def critic_group(groups: Mapping[str, object]) -> str:
    """The critic sees what the actor sees, unless the task gives it a group of its own."""
    return "critic" if "critic" in groups else "actor"


def on_lists(policy: Policy) -> Callable[[Mapping[str, Sequence[float]]], list[float]]:
    """The policy as the probes call it: on one observation, in plain lists."""
    return lambda obs: policy({group: np.array([row], np.float32) for group, row in obs.items()})[0].tolist()
