"""Replay a few recorded states and observations, to catch code that computes something else under the same names."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from hydra_sim2sim.checks import action_probes, foot_probes
from hydra_sim2sim.checks.stored import Probes, Vector, as_vector, gap, stored_probes
from hydra_sim2sim.checks.verdict import settled
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.job.options import Mode, Options
from hydra_sim2sim.policy.recorded import recorded_spec
from hydra_sim2sim.policy.spec import PolicySpec
from hydra_sim2sim.report import Finding, Report
from hydra_sim2sim.runs import open_run
from hydra_sim2sim.values.keys import Value, plain

Observe = Callable[[Any], Mapping[str, Any]]
"""Puts the env in a state and gives `{group: vector}`, with noise off. It leaves the env as it found it."""
Act = Callable[[dict[str, Vector]], Any]
"""Gives the deterministic action for one observation, normalizer included."""

TOLERANCE = 1e-3
"""Absolute and relative. float32 engines and networks differ by about 1e-5, and real faults by about 0.1."""

WAYS_OUT = {
    "probes.observations": "Check each term's frame, quaternion order, scale and place in the vector.",
    "probes.policy": "Check that the checkpoint is this run's, and that its observation normalizer is loaded.",
    "probes.actions": "Check the code between the policy's output and the joint targets.",
    "probes.feet": "Check the axes, zeros and link lengths of the robot as this engine loads it.",
}
"""The key of each kind of probe, and where to look if it differs."""


def check_probes(
    source_run_dir: str | os.PathLike[str],
    *,
    observe: Observe | None = None,
    act: Act | None = None,
    drive: action_probes.Drive | None = None,
    locate_feet: foot_probes.LocateFeet | None = None,
    tolerance: float = TOLERANCE,
    mode: Mode | None = None,
    allow: Sequence[str] = (),
    deny: Sequence[str] = (),
) -> Report:
    """Replay the run's probes. Each function that is given makes one check, if the run recorded its probes.

    Args:
        source_run_dir: The run's folder, or one of its checkpoints.
        observe: Checks `probes.observations`: the env observes what it did in training.
        act: Checks `probes.policy`: the policy is one of the run's checkpoints.
        drive: Checks `probes.actions`: an action becomes the same joint targets.
        locate_feet: Checks `probes.feet`: the feet go to the same places.
        tolerance: Two values agree if `|a - b| <= tolerance * (1 + |a|)`.
        mode: With `strict`, every warning is an error.
        allow: Patterns of the keys whose differences refuse nothing, such as `probes.observations.actor.gyro`.
        deny: Patterns of the keys at which any difference is an error.

    Returns:
        What was checked and found. A probe that the run did not record is unchecked.

    Raises:
        CrossBackendIncompatibleError: A probe gives other values than in training.
    """
    probes = stored_probes(run := open_run(source_run_dir))
    functions = dict(zip(WAYS_OUT, (observe, act, drive, locate_feet), strict=True))
    found: dict[str, Iterable[Finding]] = {}
    if observe and probes.observations:
        pairs = [(each.observation, _observation(observe, each.state)) for each in probes.observations]
        found["probes.observations"] = observation_findings(pairs, recorded_spec(run) or PolicySpec(), tolerance)
    if act and probes.policies:
        found["probes.policy"] = _policy_findings(probes, act, tolerance)
    if drive and (actions := probes.actions):
        found["probes.actions"] = action_probes.action_findings(
            actions, action_probes.joint_outputs(actions.actions, actions.hold, drive), tolerance
        )
    if locate_feet and probes.feet:
        found["probes.feet"] = foot_probes.foot_findings(probes.feet, locate_feet)
    report = probe_report(found, [key for key in functions if functions[key]] or functions)
    way_out = " ".join(text for key, text in WAYS_OUT.items() if any(each.startswith(key) for each in report.errors))
    return settled(report, run, way_out, Options.of().overridden(mode=mode, allow=allow, deny=deny)).logged()


def probe_report(found: Mapping[str, Iterable[Finding]], asked: Iterable[str]) -> Report:
    """Gather what each kind of probe found. A kind that was asked for and not compared is unchecked."""
    findings = tuple(each for key in asked for each in found.get(key, [Finding(key, "unchecked", "not compared")]))
    return Report(findings, tuple(key for key in found if key not in Report(findings).unchecked))


def observed(states: Iterable[Any], observe: Observe) -> list[dict[str, Value]]:
    """Observe each state, and give the probes as a run stores them."""
    probes = [{"state": plain(state), "observation": _observation(observe, state)} for state in states]
    if not probes or not all(probe["observation"] and all(probe["observation"].values()) for probe in probes):
        raise Sim2SimError("Probes need at least one state, and an observation for each.")
    return probes


def acted(probes: list[dict[str, Value]], act: Act) -> list[Vector]:
    """Give a policy's action for each stored probe's observation."""
    return [as_vector(act(plain(probe["observation"]))) for probe in probes]


def observes_otherwise(probes: list[dict[str, Value]], observe: Observe) -> bool:
    """Tell whether `observe` gives other values than the stored probes have."""
    pairs = [(each["observation"], _observation(observe, each["state"])) for each in probes]
    return any(observation_findings(pairs, PolicySpec(), TOLERANCE))


def observation_findings(
    pairs: list[tuple[dict[str, Vector], dict[str, Vector]]], layout: PolicySpec, tolerance: float
) -> Iterator[Finding]:
    """Compare pairs of observations. Report each term of `layout` that differs, or each group that it lacks."""
    worst: dict[str, tuple[float, str]] = {}
    for source, target in pairs:
        for group, ours in source.items():
            theirs = target.get(group, [])
            if len(ours) != len(theirs):
                worst[group] = (math.inf, f"the source is {len(ours)} wide, the target {len(theirs)}")
                continue
            for (term, index), a, b in zip(_places(layout, group, len(ours)), ours, theirs, strict=True):
                if (error := gap(a, b)) > worst.get(term, (tolerance,))[0]:
                    worst[term] = (error, f"in the same state, [{index}] is: source {a:.4g}, target {b:.4g}")
    yield from (Finding(f"probes.observations.{term}", "error", reason) for term, (_, reason) in worst.items())


def _places(layout: PolicySpec, group: str, width: int) -> list[tuple[str, int]]:
    """The term of each place in a group's vector, and the place's index in that term."""
    terms = {**layout.other_groups, layout.group: layout.terms}.get(group) or ()
    places = [(f"{group}.{term.name}", index) for term in terms for index in range(term.total_width or 0)]
    return places if len(places) == width else [(group, index) for index in range(width)]


def _policy_findings(probes: Probes, act: Act, tolerance: float) -> Iterator[Finding]:
    actions = [as_vector(act(each.observation)) for each in probes.observations]
    error, name = min((_error(policy.actions, actions), policy.checkpoint) for policy in probes.policies)
    if error > tolerance:
        yield Finding(
            "probes.policy",
            "error",
            "the policy differs: on the same observations it acts like none of the run's recorded checkpoints "
            f"(nearest: {name}, off by {error:.3g})",
        )


def _error(recorded: list[Vector], actions: list[Vector]) -> float:
    fits = list(map(len, recorded)) == list(map(len, actions))
    return max(map(gap, as_vector(recorded), as_vector(actions)), default=math.inf) if fits else math.inf


def _observation(observe: Observe, state: Any) -> dict[str, Vector]:
    groups = observe(plain(state))
    if not hasattr(groups, "items"):
        raise Sim2SimError(f"observe must return {{group: vector}}, not a {type(groups).__name__}.")
    return {str(group): as_vector(vector) for group, vector in groups.items()}
