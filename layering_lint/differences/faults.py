"""All of a task's faults, each found once."""

from collections.abc import Iterator
from dataclasses import replace

from layering_lint.compose.task import Task
from layering_lint.differences.drift import DifferenceIndex, Drift
from layering_lint.differences.fault import Fault
from layering_lint.differences.overrides import overrides, restatements
from layering_lint.differences.sharing import Sharing


def faults_of(task: Task) -> list[Fault]:
    faults: list[Fault] = []
    for suffix, names in task.variants.items():
        # A variant exists in order to change the base, unless the folder holds nothing else.
        faults += _of_variant(task, names, against_base=not suffix or len(task.variants) == 1)
    return faults


def _of_variant(task: Task, names: list[str], *, against_base: bool) -> Iterator[Fault]:
    peers, sharing = [name for name in task.configs if name in names], Sharing(task)
    based = [name for name in peers if against_base and name in task.bases]
    found = {name: list(overrides(task, name, peers, sharing)) for name in based}
    told = {name: DifferenceIndex(fault.difference for fault in faults) for name, faults in found.items()}
    faults = [*(fault for each in found.values() for fault in each), *Drift(task, peers, told).faults()]
    known = DifferenceIndex(fault.difference for fault in faults if fault.kind != "shared")
    for option, other in task.alternatives.items():
        drift = Drift(other, [name for name in peers if name in other.configs], {}).faults()
        faults += [replace(fault, option=option) for fault in drift if not known.overlapping(fault.difference)]
    yield from faults
    disputed = DifferenceIndex(fault.difference for fault in faults if fault.kind == "drift")
    restated = (fault for name in based for fault in restatements(task, name))
    yield from (fault for fault in restated if not disputed.overlapping(fault.difference))
