"""Read a TorchScript network. A recurrent one keeps its memory in buffers, which are swapped for each call."""

import warnings
from functools import cache, reduce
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
    saved = {
        name: each.numpy().copy() for name, each in module.named_buffers() if each.ndim == 3 and each.shape[1] == 1
    }

    def run(obs: np.ndarray, buffers: dict[str, np.ndarray]) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        threads = torch.get_num_threads()
        torch.set_num_threads(1)  # The other cores are the engine's, and a waiting thread of torch's would spin.
        try:
            with torch.no_grad(), torch.jit.optimized_execution(False):
                for name, value in buffers.items():
                    setattr(*owner(name), torch.tensor(value))
                result = module(torch.from_numpy(obs))
        finally:
            torch.set_num_threads(threads)
        action = result[0] if isinstance(result, tuple | list) else result
        return action.numpy().reshape(len(obs), -1).copy(), {name: getattr(*owner(name)).numpy() for name in buffers}

    def owner(name: str) -> tuple[object, str]:
        *parents, leaf = name.split(".")
        return reduce(getattr, parents, module), leaf

    @cache
    def constants(width: int) -> dict[str, np.ndarray]:
        """Find the saved buffers that a call leaves alone, such as a normalizer's, and refuse any other state."""
        obs = np.linspace(-0.5, 1, width, dtype=np.float32)[None]
        with torch.random.fork_rng(devices=[]):  # Some networks draw noise. Both calls get the same.
            first, after = run(obs, saved)
        with torch.random.fork_rng(devices=[]):
            second, _ = run(obs, saved)
        if not np.allclose(first, second, atol=1e-6, equal_nan=True):
            raise Sim2SimError(
                f"{short(path)} keeps a state that the player cannot give to each episode. Export it with its memory "
                "in buffers of the shape (layers, 1, size), or as ONNX with its memory as an input and an output."
            )
        return {name: value for name, value in saved.items() if np.array_equal(value, after[name])}

    def forward(obs: np.ndarray, memory: Memory) -> tuple[np.ndarray, Memory]:
        given, fixed = dict(zip(saved, memory, strict=True)), constants(obs.shape[1])
        action, after = run(obs, given | fixed)
        return action, [(given if name in fixed else after)[name] for name in saved]

    return Exported(forward, forward, [np.zeros_like(value) for value in saved.values()])
