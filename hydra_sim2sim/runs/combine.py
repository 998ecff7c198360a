"""Read the records of several jobs as one run, as long as they agree on what matters to a policy."""

import json
from collections.abc import Iterator
from dataclasses import replace

from hydra_sim2sim.runs.run import Run, between_jobs
from hydra_sim2sim.runs.same_task import other_task
from hydra_sim2sim.values.keys import Value


def combine(main: Run, others: list[Run]) -> Run:
    """`main`, with what only the others recorded. It is an error if they disagree, since either could be meant."""
    run = replace(main, others=tuple(others))
    for other in others:
        if disagreement := next(_disagreements(run, other), None):
            raise run.ambiguous(disagreement)
        probes = {**other.probes, **run.probes}
        if policies := [policy for each in (other, run) for policy in _policies(each)]:
            probes["policies"] = policies
        interface, dimensions = {**other.interface, **run.interface}, {**other.dimensions, **run.dimensions}
        run = replace(run, interface=interface, dimensions=dimensions, probes=probes)
    return run


def _disagreements(run: Run, other: Run) -> Iterator[str]:
    """Only keys that were protected in training count here. `Run.require_one_config` applies today's contract."""
    contract = replace(
        run.recorded_contract, recorded={**other.levels, **run.levels}, recorded_order=run.ordered | other.ordered
    )
    if other_task(run, other.config, other.choices, contract):
        yield "their tasks differ"
    snapshot = (run.snapshot or frozenset()) | (other.snapshot or frozenset())
    for difference in run.differences(other, contract):
        key = difference.key
        if difference.level.protected and any(key[:depth] in snapshot for depth in range(1, len(key) + 1)):
            yield between_jobs(difference)
    ours, theirs = (
        {**each.dimensions, **each.interface, "observation probes": each.probes.get("observations")}
        for each in (run, other)
    )
    for name in ours:
        if None not in (ours[name], theirs.get(name)) and json.dumps(ours[name]) != json.dumps(theirs[name]):
            yield f"they recorded other {name}"


def _policies(run: Run) -> list[Value]:
    policies = run.probes.get("policies", [])
    return policies if isinstance(policies, list) else [policies]
