"""Read a TorchScript network. A recurrent one keeps its memory in buffers, which are swapped for each call."""

import warnings
from functools import reduce
from pathlib import Path

import numpy as np

from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.text import short
from sim2sim_player.control.networks import Exported, Memory


def read(path: Path) -> Exported:
    """Open a network whose `forward` takes the observation and returns the action."""
    try:
        import torch
    except ImportError:
        raise Sim2SimError(f"{short(path)} is TorchScript, which needs torch: pip install torch") from None
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # torch deprecates the format, about which a player can do nothing.
            module = torch.jit.load(path, map_location="cpu").eval()
    except (RuntimeError, ValueError) as error:
        raise Sim2SimError(
            f"{short(path)} is not ONNX or TorchScript. A training checkpoint must be exported first. "
            f"torch says: {str(error).splitlines()[0]}"
        ) from None
    # Exporters give a memory the shape (layers, 1, size). Any other buffer is left to itself.
    buffers = {name: buffer for name, buffer in module.named_buffers() if buffer.ndim == 3 and buffer.shape[1] == 1}

    def forward(obs: np.ndarray, memory: Memory) -> tuple[np.ndarray, Memory]:
        threads = torch.get_num_threads()
        torch.set_num_threads(1)  # The other cores are the engine's, and a waiting thread of torch's would spin.
        try:
            with torch.no_grad(), torch.jit.optimized_execution(False):
                for name, value in zip(buffers, memory, strict=True):
                    setattr(*owner(name), torch.tensor(value))
                result = module(torch.from_numpy(obs))
        finally:
            torch.set_num_threads(threads)
        action = result[0] if isinstance(result, tuple | list) else result
        return action.numpy().reshape(len(obs), -1), [getattr(*owner(name)).numpy() for name in buffers]

    def owner(name: str) -> tuple[object, str]:
        *parents, leaf = name.split(".")
        return reduce(getattr, parents, module), leaf

    return Exported(forward, forward, [np.zeros_like(buffer.numpy()) for buffer in buffers.values()])
