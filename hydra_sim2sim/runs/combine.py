"""Read the records of several jobs as one run, as long as they agree on what matters to a policy."""

import json
from dataclasses import replace

from hydra_sim2sim.runs.run import Run
from hydra_sim2sim.tree.task_folders import task_folder
from hydra_sim2sim.values.keys import Value, children, get, walk


def combine(run: Run) -> Run:
    """Add to a run what only its `others` recorded. Raise if they disagree, since any of them could be meant."""
    probed = [job.probes for job in (*run.others, run) if job.probes.get("policies")]
    for other in reversed(run.others):
        if reason := disagreement(run, other):
            raise run.ambiguous(reason)
        interface, dimensions = {**other.interface, **run.interface}, {**other.dimensions, **run.dimensions}
        run = replace(run, interface=interface, dimensions=dimensions, probes={**other.probes, **run.probes})
    if not (probed and run.others):
        return run
    # A policy's actions answer its own job's observations. If those differ, no policy can be checked.
    observations = probed[-1].get("observations")
    are_alike = len({json.dumps(each.get("observations")) for each in probed}) == 1
    policies = [policy for each in probed if are_alike for _, policy in children(each["policies"])]
    return replace(run, probes={**run.probes, "observations": observations, "policies": policies})


def disagreement(run: Run, other: Run) -> str | None:
    """Say how two jobs differ, by the lists of their time. `Run.require_one_config` applies today's."""
    if any(None not in pair and pair[0] != pair[1] for pair in zip(_task_of(run), _task_of(other), strict=True)):
        return "their tasks differ"
    levels, ordered = {**other.levels, **run.levels}, run.ordered | other.ordered
    contract = replace(run.recorded_contract, recorded=levels, recorded_order=ordered)
    for difference in run.differences(other, contract):
        if difference.level.protected:
            return run.contrast(other, difference)
    ours, theirs = ({**each.dimensions, **each.interface} for each in (run, other))
    if _states(run) == _states(other):
        ours["observation probes"], theirs["observation probes"] = (e.probes.get("observations") for e in (run, other))
    for name in ours:
        if None not in (ours[name], theirs.get(name)) and json.dumps(ours[name]) != json.dumps(theirs[name]):
            return f"they recorded other {name}"
    return None


def _states(run: Run) -> list[Value]:
    return [get(probe, ("state",)) for _, probe in children(run.probes.get("observations"))]


def _task_of(run: Run) -> tuple[Value, ...]:
    """Return what names a run's task: its task folder and its `task_name`, each None if it has none."""
    names = (name for key, name in walk(run.config) if key[-1:] == ("task_name",) and type(name) is str)
    return task_folder(run.choices), next(names, None)
