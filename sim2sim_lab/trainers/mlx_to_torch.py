"""An MLX actor as a torch module, since MLX cannot write ONNX."""

import mlx.core as mx
import numpy as np
import torch

from sim2sim_lab.trainers.mlx_models import Mlp


class TorchMlp(torch.nn.Module):
    def __init__(self, actor: Mlp, activation: str) -> None:
        super().__init__()
        self.activation = getattr(torch.nn.functional, activation)
        self.mean = _parameter(mx.array(0.0) if actor.normalizer is None else actor.normalizer.mean)
        self.spread = _parameter(mx.array(1.0) if actor.normalizer is None else actor.normalizer.spread())
        self.weights = torch.nn.ParameterList(_parameter(layer.weight) for layer in actor.layers)
        self.biases = torch.nn.ParameterList(_parameter(layer.bias) for layer in actor.layers)

    def forward(self, obs: torch.Tensor) -> torch.Tensor:
        x = (obs - self.mean) / self.spread
        for index, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            x = torch.nn.functional.linear(self.activation(x) if index else x, weight, bias)
        return x


def _parameter(array: mx.array) -> torch.nn.Parameter:
    return torch.nn.Parameter(torch.from_numpy(np.array(array)))
