"""A backend file gives a denied key another value than its base.yaml and the app's defaults do.

A policy trained on one backend cannot be played on this one. Nulling or replacing a parent counts too, and so does
a file pulled in through `defaults`. Restating the base's value is a warning: the copy is left behind when the base
changes.
"""

import posixpath
from collections.abc import Iterator
from typing import Final

from hydra_sim2sim.contract.compare import compare
from hydra_sim2sim.contract.rules import Level
from hydra_sim2sim.tree.provenance import setters
from hydra_sim2sim.values.keys import Index, dotted, get, walk
from layering_lint.faults import Fault, findings_of
from layering_lint.findings import Finding
from layering_lint.task import Task

NAME: Final = "denied-override"
SEVERITY: Final = "error"

FAILING = {
    "task/walk/base.yaml": "env: {action_scale: 0.25}\n",
    "task/walk/motrix.yaml": "env: {action_scale: 0.5}\n",
}
PASSING = FAILING | {"task/walk/motrix.yaml": "sim_backend: motrix\n"}


def check(task: Task, faults: list[Fault]) -> Iterator[Finding]:
    denied = [fault for fault in faults if fault.against_base and fault.difference.level is Level.DENY]
    yield from findings_of(denied, NAME, SEVERITY)
    for backend in task.bases:
        yield from _restated(task, backend)


def _restated(task: Task, backend: str) -> Iterator[Finding]:
    config, base, contract = task.configs[backend], task.bases[backend], task.root.contract
    own = task.own_part(backend)
    beneath = {part.name for part in base.parts}
    for key, value in walk(own.tree):
        if value is None or isinstance(value, dict) or any(isinstance(segment, Index) for segment in key):
            continue
        if contract.level(key) is not Level.DENY or get(base.raw, key) is None:
            continue
        # A file that undoes what a sibling or an included file did has to say the value again.
        alone = [setter.layer for setter in setters(config.parts, key) if setter.layer.name not in beneath] == [own]
        if alone and not compare(get(base.raw, key), value, contract, everything=True):
            message = f"{dotted(key)} restates the value that it has without this file; delete it here"
            origin = base.setter(key)
            if origin and posixpath.dirname(origin.layer.name) not in ("", task.folder):
                message = (
                    f"{dotted(key)} restates the value in {origin.layer.name}.yaml. "
                    "Under another option the backends may differ, so move it to base.yaml or delete it"
                )
            yield Finding(NAME, "warning", own.place(key), message, dotted(key))
