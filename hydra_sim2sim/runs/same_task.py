"""A policy belongs to its task. Another task is an error, never something to restore."""

import posixpath
from collections.abc import Mapping

from hydra_sim2sim.contract.rules import Contract, Level
from hydra_sim2sim.runs.run import Run
from hydra_sim2sim.tree.task_folders import SIMULATORS, TASK_GROUP, normal
from hydra_sim2sim.values.keys import Unknown, Value, dotted, get, parse_key, show, walk


def other_task(
    run: Run, config: Value, choices: Mapping[str, str | None], contract: Contract
) -> tuple[str, str] | None:
    """How the target's task differs from the run's, and the way out; None if it is the same."""
    trained, played = (named_choices(side, contract).get(TASK_GROUP) for side in (run.config, config))
    if trained and played and trained != played and contract.level(("task_name",)) != Level.ALLOW:
        return f"the source is {show(trained)} and the target {show(played)}", f"Pass {TASK_GROUP}={trained}."
    for key, name in walk(run.config):
        if key[-1:] == ("task_name",) and isinstance(name, str) and contract.level(key) != Level.ALLOW:
            theirs = get(config, key)
            if isinstance(theirs, str) and theirs != name and Unknown not in (type(name), type(theirs)):
                return (
                    f"{dotted(key)} is {show(name)} in the source and {show(theirs)} in the target",
                    f"Choose the run's task. If only its name differs, pass +sim2sim.allow=[{dotted(key)}].",
                )
    ours, theirs = task_folder(run.choices), task_folder(choices)
    if ours and theirs and theirs not in (ours, contract.renamed.get(ours)):
        return (
            f"the source is {ours} and the target {theirs}",
            "Choose the run's task. "
            f'If the folder was renamed, add "{ours}" = "{theirs}" under [renamed] in layering.toml.',
        )
    return None


def named_choices(config: Value, contract: Contract) -> dict[str, str]:
    """The options that a config gives away by a key such as `task.name`, as its profile declares."""
    names = {group: get(config, parse_key(key)) for group, key in contract.table("choices").items()}
    return {group: name for group, name in names.items() if type(name) is str}


def task_of(run: Run) -> tuple[Value, ...]:
    """Return what names a run's task: its task folder and its `task_name`, each None if it has none."""
    names = (name for key, name in walk(run.config) if key[-1:] == ("task_name",) and type(name) is str)
    return task_folder(run.choices), next(names, None)


def task_folder(choices: Mapping[str, str | None]) -> str | None:
    """The folder of the chosen backend file. It goes by names alone, since a run's folder may be gone."""
    for group, option in choices.items():
        group = group.partition("@")[0]
        folder, name = posixpath.split(normal(f"{group}/{option}"))
        if option and folder.startswith(f"{TASK_GROUP}/") and (group == TASK_GROUP or name in SIMULATORS):
            return folder
    return None
