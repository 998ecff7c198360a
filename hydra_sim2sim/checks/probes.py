"""Replay a few recorded states and observations, to catch code that computes something else under the same names."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from hydra_sim2sim.checks.interface import recorded_interface
from hydra_sim2sim.errors import CrossBackendIncompatibleError, Sim2SimError
from hydra_sim2sim.report import Report
from hydra_sim2sim.runs import Run, open_run
from hydra_sim2sim.runs.readers import sidecar
from hydra_sim2sim.text import count, short
from hydra_sim2sim.values.keys import plain, show, walk

Observe = Callable[[Any], Mapping[str, Any]]
"""Puts the env in a state and gives `{group: vector}`, with noise off. It leaves the env as it found it."""
Act = Callable[[dict[str, list[float]]], Any]
"""Gives the deterministic action for one observation, normalizer included."""

TOLERANCE = 1e-3
"""Absolute and relative. float32 engines and networks differ by about 1e-5, and real faults by about 0.1."""

Probe = dict[str, Any]


def check_probes(
    source_run_dir: str | os.PathLike[str],
    *,
    observe: Observe | None = None,
    act: Act | None = None,
    tolerance: float = TOLERANCE,
) -> Report:
    """Check that the env observes what it did in training, and that the policy is one of the run's checkpoints."""
    run = open_run(source_run_dir)
    probes, policies = _recorded(run)
    checked = []
    if observe and probes:
        if faults := observation_faults(probes, observe, recorded_interface(run).get("observations", {}), tolerance):
            raise CrossBackendIncompatibleError(
                f"in the same states, the env does not observe what {short(run.folder)} was trained on:"
                + "".join(f"\n  {fault}" for fault in faults)
                + "\nCheck each term's frame, quaternion order, scale and place in the vector."
            )
        checked.append("observation probes")
    if act and policies:
        actions = acted(probes, act)
        error, name = min((_error(policy["actions"], actions), str(policy.get("checkpoint"))) for policy in policies)
        if error > tolerance:
            raise CrossBackendIncompatibleError(
                f"the policy differs from the one that {short(run.folder)} trained: on the same observations it acts "
                f"like none of the run's {count(len(policies), 'recorded checkpoint')} (nearest: {name}, off by "
                f"{error:.3g}).\n"
                "Check that the checkpoint is this run's, and that its observation normalizer is loaded."
            )
        checked.append("policy probes")
    unchecked = (name for name in ("observation probes", "policy probes") if name not in checked)
    asked = {"observation probes": observe, "policy probes": act}
    return Report(
        run.folder, tuple(checked), unchecked=tuple(n for n in unchecked if asked[n] or not (observe or act))
    ).logged()


def observed(states: Iterable[Any], observe: Observe) -> list[Probe]:
    probes = [{"state": plain(state), "observation": _observation(observe, plain(state))} for state in states]
    if not probes or not all(probe["observation"] and all(probe["observation"].values()) for probe in probes):
        raise Sim2SimError("Probes need at least one state, and an observation for each.")
    return probes


def acted(probes: list[Probe], act: Act) -> list[list[float]]:
    return [_vector(act(plain(probe["observation"]))) for probe in probes]


def observation_faults(
    probes: list[Probe], observe: Observe, layout: dict[str, dict[str, int]], tolerance: float
) -> list[str]:
    """A line for each term that differs, with its worst place."""
    worst: dict[str, tuple[float, str]] = {}
    for probe in probes:
        now = _observation(observe, plain(probe["state"]))
        for group, ours in probe["observation"].items():
            theirs = now.get(group, [])
            if len(ours) != len(theirs):
                worst[group] = (math.inf, f"{group}: source is {len(ours)} wide, target {len(theirs)}")
                continue
            for (term, label), a, b in zip(_places(group, layout.get(group, {}), len(ours)), ours, theirs, strict=True):
                if (error := _gap(a, b)) > worst.get(term, (tolerance,))[0]:
                    worst[term] = (error, f"{label}: source {a:.4g}, target {b:.4g}")
    return [line for _, line in worst.values()]


def _places(group: str, terms: dict[str, int], width: int) -> Iterator[tuple[str, str]]:
    """The term and the label of each place in a group's vector."""
    named = (
        {f"{group}.{term}": size for term, size in terms.items()} if sum(terms.values()) == width else {group: width}
    )
    return ((name, f"{name}[{offset}]") for name, size in named.items() for offset in range(size))


def _gap(a: float, b: float) -> float:
    gap = abs(a - b) / (1 + abs(a))
    return 0.0 if a == b else math.inf if math.isnan(gap) else gap


def _error(recorded: list[list[float]], actions: list[list[float]]) -> float:
    if list(map(len, recorded)) != list(map(len, actions)):
        return math.inf
    return max(map(_gap, _vector(recorded), _vector(actions)), default=math.inf)


def _observation(observe: Observe, state: Any) -> dict[str, list[float]]:
    groups = observe(state)
    if not hasattr(groups, "items"):
        raise Sim2SimError(f"observe must return {{group: vector}}, not a {type(groups).__name__}.")
    return {str(group): _vector(vector) for group, vector in groups.items()}


def _vector(values: Any) -> list[float]:
    """Flat, and rounded to float32's digits to keep the sidecar small."""
    numbers = [value for _, value in walk(plain(values)) if not isinstance(value, list)]
    if not all(isinstance(value, int | float) for value in numbers):
        raise Sim2SimError(f"A probe's observation or action must be a vector of numbers, not {show(plain(values))}.")
    return [float(f"{value:.8g}") for value in numbers]


def _recorded(run: Run) -> tuple[list[Probe], list[dict[str, Any]]]:
    probes, policies = run.probes.get("observations", []), run.probes.get("policies", [])
    try:
        vectors = [vector for probe in probes for vector in probe["observation"].values()]
        vectors += [vector for policy in policies for vector in policy["actions"]]
        intact = all("state" in probe for probe in probes) and all(
            isinstance(x, int | float) for v in vectors for x in v
        )
    except (AttributeError, KeyError, TypeError):
        intact = False
    if not intact:
        raise sidecar.damaged(run.file, "its probes are not states with vectors of numbers")
    return probes, policies
