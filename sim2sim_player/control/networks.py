"""Run an exported network on a batch, with a memory for each episode if it is recurrent."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name

import numpy as np

from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.text import short

Memory = list[np.ndarray]
"""A recurrent network's state. The last axis but one of each array runs over the episodes."""
Forward = Callable[[np.ndarray, Memory], tuple[np.ndarray, Memory]]


@dataclass(frozen=True)
class Exported:
    """What a reader makes of a network's file.

    Attributes:
        single: Runs the file as it is, on one episode.
        batched: Is meant to do the same for many. It is used only if it does.
        memory: The state that one episode starts with.
        width: The width of the input, if the file states it.
    """

    single: Forward
    batched: Forward
    memory: Memory
    width: int | None = None


class Network:
    """An ONNX or TorchScript file, or a function from (n, width) observations to (n, naction) actions.

    It holds no state of its own, so one may serve any number of rollouts.

    Attributes:
        name: What errors call it.
        is_batched: Whether one call serves all episodes. For a file, that is found out at the first call.
    """

    def __init__(self, source: str | os.PathLike[str] | Callable[[np.ndarray], np.ndarray]) -> None:
        if callable(source):

            def forward(obs: np.ndarray, memory: Memory) -> tuple[np.ndarray, Memory]:
                return np.asarray(source(obs)), memory

            self.name, self._exported = "The network", Exported(forward, forward, [])
        else:
            path = Path(source)
            reader = "onnx_network" if path.suffix.lower() == ".onnx" else "torch_network"
            self.name, self._exported = short(path), resolve_name(f"sim2sim_player.control.{reader}:read")(path)
        self.is_batched: bool | None = True if callable(source) else None

    @property
    def width(self) -> int | None:
        """The width of the input, if the file states it."""
        return self._exported.width

    def memory(self, episodes: int) -> Memory:
        """Give the state with which this many episodes start."""
        return [np.repeat(each, episodes, axis=-2) for each in self._exported.memory]

    def __call__(self, obs: np.ndarray, memory: Memory) -> tuple[np.ndarray, Memory]:
        """Give the (n, naction) outputs for (n, width) float32 observations, and the next memory."""
        if self.is_batched is None:
            self.is_batched = self._batches(obs.shape[1])
        return (self._exported.batched if self.is_batched else self._one_by_one)(obs, memory)

    def _one_by_one(self, obs: np.ndarray, memory: Memory) -> tuple[np.ndarray, Memory]:
        rows = [self._exported.single(obs[[row]], [each[..., [row], :] for each in memory]) for row in range(len(obs))]
        outputs, memories = zip(*rows, strict=True)
        return np.vstack(outputs), [np.concatenate(parts, axis=-2) for parts in zip(*memories, strict=True)]

    def _batches(self, width: int) -> bool:
        """Whether a batch gives what its rows give alone, over two steps of random input."""
        steps = np.random.default_rng(0).normal(0, 0.5, (2, 5, width)).astype(np.float32)

        def run(forward: Forward) -> np.ndarray:
            return forward(steps[1], forward(steps[0], self.memory(5))[1])[0]

        try:
            expected = run(self._one_by_one)
        except Sim2SimError:
            raise
        except Exception as error:  # Each runtime has errors of its own.
            reason = str(error).strip().splitlines()[-1]
            raise Sim2SimError(
                f"{self.name} does not run on the {width} numbers that the terms give: {reason}"
            ) from None
        try:
            return bool(np.allclose(run(self._exported.batched), expected, rtol=1e-3, atol=1e-4))
        except Exception:
            return False
