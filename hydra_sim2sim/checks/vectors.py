"""The vectors that probes record, and how far apart two of their numbers are."""

import math

from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.values.keys import Value, plain, show, walk


def as_vector(values: Value) -> list[float]:
    """Flat, and rounded to float32's digits to keep the sidecar small."""
    numbers = [value for _, value in walk(plain(values)) if not isinstance(value, list)]
    if not all(isinstance(value, int | float) for value in numbers):
        raise Sim2SimError(f"What a probe gives must be a vector of numbers, not {show(plain(values))}.")
    return [float(f"{value:.8g}") for value in numbers]


def is_vector(value: Value, size: int | None = None) -> bool:
    numbers = isinstance(value, list) and all(isinstance(each, int | float) for each in value)
    return numbers and size in (None, len(value))


def gap(a: float, b: float) -> float:
    """Absolute for small numbers, relative for large ones, and infinite for a NaN."""
    difference = abs(a - b) / (1 + abs(a))
    return 0.0 if a == b else math.inf if math.isnan(difference) else difference
