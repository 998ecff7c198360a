"""rsl-rl's actor and critic, which PPO and APPO both train."""

import os
from typing import Any

# rsl-rl imports GitPython for a logger that we do not use, and that import fails where git is not installed.
os.environ.setdefault("GIT_PYTHON_REFRESH", "quiet")

import numpy as np
import torch
from omegaconf import DictConfig
from rsl_rl.models import MLPModel
from tensordict import TensorDict


def model_configs(algo: DictConfig) -> dict[str, dict[str, Any]]:
    """Give the `actor` and `critic` sections of a runner's config."""
    critic = {
        "class_name": "rsl_rl.models.MLPModel",
        "hidden_dims": list(algo.policy.hidden_dims),
        "activation": algo.policy.activation,
        "obs_normalization": algo.obs_normalization,
    }
    distribution = {"class_name": "GaussianDistribution", "init_std": algo.policy.init_std, "std_type": "log"}
    return {"actor": {**critic, "distribution_cfg": distribution}, "critic": critic}


@torch.no_grad()
def mean_action(actor: MLPModel, obs: np.ndarray) -> np.ndarray:
    """Run an actor without its exploration."""
    return actor(TensorDict(dict.fromkeys(actor.obs_groups, torch.from_numpy(obs)))).numpy()


def actor_network(weights: dict[str, Any], algo: DictConfig, obs_dim: int, action_dim: int) -> torch.nn.Module:
    """Build the deterministic actor with these weights, on plain tensors."""
    options = {name: value for name, value in model_configs(algo)["actor"].items() if name != "class_name"}
    actor = MLPModel(TensorDict(actor=torch.zeros(1, obs_dim)), {"actor": ["actor"]}, "actor", action_dim, **options)
    actor.load_state_dict(weights)
    return actor.as_onnx().eval()
