"""Replay a few recorded states and observations, to catch code that computes something else under the same names."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from hydra_sim2sim.body.findings import Differences
from hydra_sim2sim.checks import action_probes, foot_probes
from hydra_sim2sim.checks.interface import recorded_interface
from hydra_sim2sim.checks.vectors import as_vector, gap, is_vector
from hydra_sim2sim.errors import CrossBackendIncompatibleError, Sim2SimError
from hydra_sim2sim.former_report import Report
from hydra_sim2sim.runs import Run, open_run
from hydra_sim2sim.runs.readers import sidecar
from hydra_sim2sim.text import count, short
from hydra_sim2sim.values.keys import Value, plain

Observe = Callable[[Any], Mapping[str, Any]]
"""Puts the env in a state and gives `{group: vector}`, with noise off. It leaves the env as it found it."""
Act = Callable[[dict[str, list[float]]], Any]
"""Gives the deterministic action for one observation, normalizer included."""

TOLERANCE = 1e-3
"""Absolute and relative. float32 engines and networks differ by about 1e-5, and real faults by about 0.1."""

Probe = dict[str, Value]


def check_probes(
    source_run_dir: str | os.PathLike[str],
    *,
    observe: Observe | None = None,
    act: Act | None = None,
    drive: action_probes.Drive | None = None,
    locate_feet: foot_probes.LocateFeet | None = None,
    tolerance: float = TOLERANCE,
) -> Report:
    """Replay the run's probes. Each function that is given makes one check, if the run recorded its probes.

    Args:
        observe: The env observes what it did in training.
        act: The policy is one of the run's checkpoints.
        drive: An action becomes the same joint targets.
        locate_feet: The feet go to the same places.
    """
    run = open_run(source_run_dir)
    probes, policies, actions, poses = _recorded(run)
    folder, checked, feet = short(run.folder), [], Differences()
    if observe and probes:
        _refuse(
            f"in the same states, the env does not observe what {folder} was trained on:",
            observation_faults(probes, observe, recorded_interface(run).get("observations", {}), tolerance),
            "Check each term's frame, quaternion order, scale and place in the vector.",
        )
        checked.append("observation probes")
    if locate_feet and poses:  # After the observations, since a misread quaternion moves the feet too.
        feet, compared = foot_probes.foot_differences(poses, locate_feet)
        _refuse(
            f"in the same poses, the feet are not where they were when {folder} was trained:",
            feet.errors(),
            "Check the axes, zeros and link lengths of the robot as this engine loads it.",
        )
        checked += ["foot probes"] if compared else []
    if act and policies:
        _check_policy(folder, policies, acted(probes, act), tolerance)
        checked.append("policy probes")
    if drive and actions:
        _refuse(
            f"the same actions do not drive the joints as they did when {folder} was trained:",
            action_probes.action_faults(actions, drive, tolerance),
            "Check the code between the policy's output and the joint targets.",
        )
        checked.append("action probes")
    given = {"observation probes": observe, "policy probes": act, "action probes": drive, "foot probes": locate_feet}
    asked = [name for name in given if given[name] or not any(given.values())]
    unchecked = (*(name for name in asked if name not in checked), *feet.unchecked())
    return Report(
        run.folder,
        tuple(name for name in given if name in checked),
        warnings=tuple(feet.warnings()),
        unchecked=unchecked,
    ).logged()


def _check_policy(folder: str, policies: list[dict[str, Value]], actions: list[list[float]], tolerance: float) -> None:
    error, name = min((_error(policy["actions"], actions), str(policy.get("checkpoint"))) for policy in policies)
    if error > tolerance:
        raise CrossBackendIncompatibleError(
            f"the policy differs from the one that {folder} trained: on the same observations it acts like none of "
            f"the run's {count(len(policies), 'recorded checkpoint')} (nearest: {name}, off by {error:.3g}).\n"
            "Check that the checkpoint is this run's, and that its observation normalizer is loaded."
        )


def _refuse(headline: str, faults: list[str], way_out: str) -> None:
    if faults:
        raise CrossBackendIncompatibleError("\n".join([headline, *(f"  {fault}" for fault in faults), way_out]))


def observed(states: Iterable[Any], observe: Observe) -> list[Probe]:
    probes = [{"state": plain(state), "observation": _observation(observe, plain(state))} for state in states]
    if not probes or not all(probe["observation"] and all(probe["observation"].values()) for probe in probes):
        raise Sim2SimError("Probes need at least one state, and an observation for each.")
    return probes


def acted(probes: list[Probe], act: Act) -> list[list[float]]:
    return [as_vector(act(plain(probe["observation"]))) for probe in probes]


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
                if (error := gap(a, b)) > worst.get(term, (tolerance,))[0]:
                    worst[term] = (error, f"{label}: source {a:.4g}, target {b:.4g}")
    return [line for _, line in worst.values()]


def _places(group: str, terms: dict[str, int], width: int) -> Iterator[tuple[str, str]]:
    """The term and the label of each place in a group's vector."""
    named = (
        {f"{group}.{term}": size for term, size in terms.items()} if sum(terms.values()) == width else {group: width}
    )
    return ((name, f"{name}[{offset}]") for name, size in named.items() for offset in range(size))


def _error(recorded: list[list[float]], actions: list[list[float]]) -> float:
    if list(map(len, recorded)) != list(map(len, actions)):
        return math.inf
    return max(map(gap, as_vector(recorded), as_vector(actions)), default=math.inf)


def _observation(observe: Observe, state: Any) -> dict[str, list[float]]:
    groups = observe(state)
    if not hasattr(groups, "items"):
        raise Sim2SimError(f"observe must return {{group: vector}}, not a {type(groups).__name__}.")
    return {str(group): as_vector(vector) for group, vector in groups.items()}


def _recorded(run: Run) -> tuple[list[Probe], list[dict[str, Value]], Value, Value]:
    probes, policies = run.probes.get("observations", []), run.probes.get("policies", [])
    try:
        vectors = [vector for probe in probes for vector in probe["observation"].values()]
        vectors += [vector for policy in policies for vector in policy["actions"]]
        intact = all("state" in probe for probe in probes) and all(map(is_vector, vectors))
    except (AttributeError, KeyError, TypeError):
        intact = False
    if not intact:
        raise sidecar.damaged(run.file, "its probes are not states with vectors of numbers")
    actions, poses = run.probes.get("actions"), run.probes.get("feet")
    if (actions and not action_probes.is_intact(actions)) or (poses and not foot_probes.is_intact(poses)):
        raise sidecar.damaged(run.file, "its action or foot probes are not vectors of numbers")
    return probes, policies, actions, poses
