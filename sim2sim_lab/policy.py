"""A policy as the lab calls it, whichever library or file it came from."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

Observations = Mapping[str, np.ndarray]  # {group: (n, width) float32}
Policy = Callable[[Observations], np.ndarray]  # deterministic; returns (n, action_dim)


def on_lists(policy: Policy) -> Callable[[Mapping[str, Sequence[float]]], list[float]]:
    """The policy as the probes call it: on one observation, in plain lists."""
    return lambda obs: policy({group: np.array([row], np.float32) for group, row in obs.items()})[0].tolist()
