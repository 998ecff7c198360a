"""A difference with the line that causes it."""

import posixpath
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from hydra_sim2sim.contract.compare import compare
from hydra_sim2sim.contract.difference import Difference
from hydra_sim2sim.contract.period import control_period
from hydra_sim2sim.contract.rules import KeyLevel
from hydra_sim2sim.tree.provenance import Setter, setters
from hydra_sim2sim.values.keys import Index, get
from layering_lint.compose.merged import Config, Part, place_of
from layering_lint.compose.task import Task
from layering_lint.findings import Place


@dataclass(frozen=True)
class Fault:
    kind: Literal["override", "drift", "restated", "shared"]
    """A backend differs from its base, or from other backends; it repeats the base; or all set what the base lacks."""
    difference: Difference
    """Its target is the value that `setter` gives."""
    setter: Setter[Part]
    other: str
    """Who has the other value, and where."""
    allies: tuple[str, ...] = ()
    """Other backends that have this value, where the one that differs has no line to show."""
    advice: str = ""
    option: str = ""
    """The option under which alone the difference shows, such as `algo=sac`."""

    @cached_property
    def place(self) -> Place:
        return place_of(self.setter)

    @property
    def whole(self) -> Setter[Part]:
        """The setter of the list, if it is an item of a list that is set."""
        key = self.setter.key
        while key and isinstance(key[-1], Index):
            key = key[:-1]
        return Setter(self.setter.layer, key)

    @property
    def is_indirect(self) -> bool:
        """Whether the line at fault sets another key, which this one follows."""
        return self.setter.key != self.difference.key[: len(self.setter.key)]


def differences(task: Task, source: Config, target: Config) -> list[Difference]:
    """Another time step that gives the same control period is none. A narrowed range is one, though it plays."""
    found = compare(source.values, target.values, task.contract)
    if any(each.sets_period for each in found):
        theirs, ours = (control_period(side.values, task.contract) for side in (source, target))
        found = [
            replace(each, note=f"control runs at {ours} here and {theirs} there") if each.sets_period else each
            for each in found
        ]
    return [each for each in found if not (each.harmless and each.sets_period) and not _is_empty_section(each)]


def _is_empty_section(difference: Difference) -> bool:
    """Including an empty file makes one, with no line to waive. Play refuses it only at a denied key."""
    return difference.level is not KeyLevel.DENY and (difference.source, difference.target) in (({}, None), (None, {}))


def blame(difference: Difference, config: Config, other: Config) -> Setter[Part] | None:
    """The line that makes `config` differ, among the files that `other` does not have in the same package."""
    shared = {(part.name, part.package) for part in other.parts}
    links = config.followed.chain(difference.key)
    if len(links) > 1:  # Of `scale: ${tuned}` on both sides, it is `tuned` that differs.
        links.sort(key=lambda link: repr(get(config.raw, link)) == repr(get(other.raw, link)))
    for link in links:
        found = setters(config.parts, link)[::-1]
        for setter in found if isinstance(get(config.raw, link), dict) else found[:1]:  # Mappings add up.
            if (setter.layer.name, setter.layer.package) not in shared:
                return setter
    return None


def defaults_of(task: Task, backend: str) -> Setter[Part]:
    """The cause when no line sets the value: the backend leaves a file out, or has the same ones in another order."""
    part = task.own_part(backend)
    return Setter(part, (*part.package, "defaults"))


def where(task: Task, setter: Setter[Part]) -> str:
    folder, name = posixpath.split(setter.layer.name)
    return f"{name if folder == task.folder else setter.layer.name}.yaml:{place_of(setter).line}"
