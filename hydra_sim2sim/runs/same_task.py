"""Which task a run was trained on."""

import posixpath
from collections.abc import Mapping

from hydra_sim2sim.runs.run import Run
from hydra_sim2sim.tree.task_folders import SIMULATORS, TASK_GROUP, normal
from hydra_sim2sim.values.keys import Value, walk


def task_of(run: Run) -> tuple[Value, ...]:
    """Return what names a run's task: its task folder and its `task_name`, each None if it has none."""
    names = (name for key, name in walk(run.config) if key[-1:] == ("task_name",) and type(name) is str)
    return task_folder(run.choices), next(names, None)


def task_folder(choices: Mapping[str, str | None]) -> str | None:
    """Return the folder of the chosen backend file. It goes by names alone, since a run's folder may be gone."""
    for group, option in choices.items():
        group = group.partition("@")[0]
        folder, name = posixpath.split(normal(f"{group}/{option}"))
        if option and folder.startswith(f"{TASK_GROUP}/") and (group == TASK_GROUP or name in SIMULATORS):
            return folder
    return None
