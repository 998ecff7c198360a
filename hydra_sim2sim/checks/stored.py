"""The probes as a run stores them, and how far apart two of their numbers are."""

import math
from typing import Annotated, Any

import msgspec

from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.runs import Run
from hydra_sim2sim.runs.readers import sidecar
from hydra_sim2sim.values.keys import Value, plain, show, walk

Vector = list[float]


class ObservationProbe(msgspec.Struct):
    """A state, and each observation group's vector in it."""

    state: Any
    observation: dict[str, Vector]


class PolicyProbe(msgspec.Struct):
    """One checkpoint's action for each probed observation."""

    actions: list[Vector]
    checkpoint: str = ""


class ActionProbes(msgspec.Struct):
    """Five actions, each held for `hold` steps, and each joint's target at every step."""

    actions: Annotated[list[Annotated[Vector, msgspec.Meta(min_length=1)]], msgspec.Meta(min_length=5, max_length=5)]
    hold: Annotated[int, msgspec.Meta(gt=0)]
    outputs: dict[str, Vector]

    def __post_init__(self) -> None:
        if any(len(series) != self.hold * len(self.actions) for series in self.outputs.values()):
            raise ValueError("Expected a target for each step")


class FootProbe(msgspec.Struct):
    """A pose, and where each foot is in it, in the base's frame and in m."""

    pose: Any
    feet: dict[str, tuple[float, float, float]]


class Probes(msgspec.Struct, omit_defaults=True):
    """All the probes of a run."""

    observations: list[ObservationProbe] = []
    policies: list[PolicyProbe] = []
    actions: ActionProbes | None = None
    feet: list[FootProbe] = []


def stored_probes(run: Run) -> Probes:
    """Read a run's probes. Raise `Sim2SimError` if they are damaged."""
    try:
        return msgspec.convert(run.probes, Probes)
    except msgspec.ValidationError as error:
        raise sidecar.damaged(run.file, f"in its probes: {error}") from None


def as_vector(values: Value) -> Vector:
    """Flatten numbers, and round them to float32's digits to keep the record small."""
    numbers = [value for _, value in walk(plain(values)) if not isinstance(value, list)]
    if not all(isinstance(value, int | float) for value in numbers):
        raise Sim2SimError(f"What a probe gives must be a vector of numbers, not {show(plain(values))}.")
    return [float(f"{value:.8g}") for value in numbers]


def gap(a: float, b: float) -> float:
    """Measure a difference: absolute for small numbers, relative for large ones, and infinite for a NaN."""
    difference = abs(a - b) / (1 + abs(a))
    return 0.0 if a == b else math.inf if math.isnan(difference) else difference
