"""The networks of `algo=mlx_ppo`."""

import math
from itertools import pairwise

import mlx.core as mx
import mlx.nn as nn
import numpy as np
import torch
from omegaconf import DictConfig

from sim2sim_lab.settings import require_known

# Not those of `mlx.nn`: they are compiled, which on a CPU runs a C++ compiler.
ACTIVATIONS = {
    "relu": lambda x: mx.maximum(x, 0),
    "elu": lambda x: mx.where(x > 0, x, mx.expm1(mx.minimum(x, 0))),
    "tanh": mx.tanh,
}
_IN_TORCH = {"relu": torch.nn.ReLU, "elu": torch.nn.ELU, "tanh": torch.nn.Tanh}


class Normalizer(nn.Module):
    """Standardizes by the mean and variance of all that `observe` was given; until then it only rescales by 1%."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.mean, self.var, self.count = mx.zeros(width), mx.ones(width), mx.array(0.0)
        self.freeze()

    def __call__(self, obs: mx.array) -> mx.array:
        return (obs - self.mean) / self.spread()

    def spread(self) -> mx.array:
        return mx.sqrt(self.var) + 0.01

    def observe(self, obs: mx.array) -> None:
        self.count = self.count + len(obs)
        share, shift = len(obs) / self.count, obs.mean(axis=0) - self.mean
        self.var = (1 - share) * self.var + share * obs.var(axis=0) + share * (1 - share) * shift**2
        self.mean = self.mean + share * shift


class Mlp(nn.Module):
    def __init__(self, algo: DictConfig, inputs: int, outputs: int) -> None:
        super().__init__()
        require_known("algo.policy.activation", [algo.policy.activation], ACTIVATIONS)
        self.activation = ACTIVATIONS[algo.policy.activation]
        self.normalizer = Normalizer(inputs) if algo.obs_normalization else None
        self.layers = [nn.Linear(*widths) for widths in pairwise([inputs, *algo.policy.hidden_dims, outputs])]

    def __call__(self, obs: mx.array) -> mx.array:
        x = obs if self.normalizer is None else self.normalizer(obs)
        for layer in self.layers[:-1]:
            x = self.activation(layer(x))
        return self.layers[-1](x)


class ActorCritic(nn.Module):
    """A Gaussian policy whose spread does not depend on the state, and a value function."""

    def __init__(self, algo: DictConfig, actor_dim: int, critic_dim: int, action_dim: int) -> None:
        super().__init__()
        self.actor = Mlp(algo, actor_dim, action_dim)
        self.critic = Mlp(algo, critic_dim, 1)
        self.log_std = mx.full(action_dim, math.log(algo.policy.init_std))

    def log_prob(self, mean: mx.array, actions: mx.array) -> mx.array:
        """Up to a constant, which cancels in PPO's ratio."""
        return (-0.5 * mx.square((actions - mean) * mx.exp(-self.log_std)) - self.log_std).sum(axis=-1)


def as_torch(actor: Mlp, activation: str) -> torch.nn.Module:
    """Copy an actor into a torch module, since MLX cannot write ONNX."""
    modules: list[torch.nn.Module] = []
    for layer in actor.layers:
        modules += [torch.nn.Linear(*layer.weight.shape[::-1]), _IN_TORCH[activation]()]
        modules[-2].load_state_dict({name: torch.from_numpy(np.array(layer[name])) for name in ("weight", "bias")})
    network = torch.nn.Sequential(*modules[:-1])
    if actor.normalizer is not None:
        mean, spread = (torch.from_numpy(np.array(each)) for each in (actor.normalizer.mean, actor.normalizer.spread()))
        network.register_forward_pre_hook(lambda _, inputs: (inputs[0] - mean) / spread)
    return network.eval()
