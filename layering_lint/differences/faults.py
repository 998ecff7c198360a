"""The differences within a task, each traced to the line that causes it, and each told once."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from hydra_sim2sim.contract.compare import compare
from hydra_sim2sim.contract.difference import Difference
from hydra_sim2sim.contract.rules import Level
from hydra_sim2sim.text import count
from hydra_sim2sim.tree.provenance import Setter, setters
from hydra_sim2sim.values.keys import Index, Key, Unknown, Value, dotted, get, walk
from layering_lint.compose.merged import Config, Part, equal, place_of
from layering_lint.compose.task import Task
from layering_lint.files.yaml_file import Waiver
from layering_lint.findings import Finding, Place, Severity

_OPEN = re.compile(r"\?\?\?|\$\{[^:${}]*\}")
"""In a value that could not be worked out: a `???`, or a reference to a key that is not there."""

Holders = tuple[Value, list[str]]
"""A value, and the backends that have it."""


@dataclass(frozen=True)
class Fault:
    difference: Difference
    """Its target is the value that `setter` gives."""
    setter: Setter[Part]
    other: str
    """Who has the other value, and where."""
    kind: Literal["override", "drift", "restated"]
    advice: str = ""

    @property
    def place(self) -> Place:
        return place_of(self.setter)

    @property
    def waivers(self) -> list[Waiver]:
        return self.setter.layer.file.waivers_of(self.place)

    @property
    def is_indirect(self) -> bool:
        """Whether the line at fault sets another key, which this one follows."""
        return self.setter.key != self.difference.key[: len(self.setter.key)]


def faults_of(task: Task) -> list[Fault]:
    overrides = {name: list(_overrides(task, name)) for name in task.bases}
    told = {name: [fault.difference for fault in faults] for name, faults in overrides.items()}
    restated = (fault for name in task.bases for fault in _restated(task, name))
    return [*(fault for faults in overrides.values() for fault in faults), *_drift(task, told), *restated]


def findings_of(faults: Iterable[Fault], rule: str, severity: Severity) -> Iterator[Finding]:
    """One finding for all that a single value changes: the items of a list, or the keys under a nulled parent."""
    together: dict[Value, dict[Key, Fault]] = {}
    for fault in faults:
        whole = _whole_value(fault.setter)
        together.setdefault((place_of(whole), whole.key), {}).setdefault(fault.difference.key, fault)
    for (whole_place, _), group in together.items():
        fault, *rest = sorted(group.values(), key=lambda fault: fault.is_indirect)
        difference = fault.difference
        theirs, ours = difference.sides()
        message = f"{difference.label} is {ours} here, but {theirs} {fault.other}"
        if fault.kind == "restated":
            message = f"{difference.label} restates the value {fault.other}"
        if fault.is_indirect and difference.kind != "order":
            message = f"through {dotted(fault.setter.key)}, {message}"
        if rest:
            message += f" (and {count(len(rest), 'more difference')} in this value)"
        yield Finding(
            rule, severity, whole_place if rest else fault.place, message + fault.advice, dotted(difference.key)
        )


def _whole_value(setter: Setter[Part]) -> Setter[Part]:
    """The list, if it is an item of a list that is set."""
    key = setter.key
    return _whole_value(Setter(setter.layer, key[:-1])) if key and isinstance(key[-1], Index) else setter


def _overrides(task: Task, name: str) -> Iterator[Fault]:
    config, base = task.configs[name], task.bases[name]
    for difference in compare(base.values, config.values, task.root.contract):
        setter = _blame(difference, config, base)
        if setter is None and not any(map(task.is_foreign, config.parts)):
            setter = _defaults_of(task, name)
        values = [get(each.values, difference.key) for each in task.configs.values()]
        # A value that the base leaves to its backends, or that another task supplies, is wrong only if they disagree.
        if setter and not (
            _left_open(base, difference.key) or task.is_foreign(setter.layer) or _disputed(difference, values)
        ):
            origin = base.setter(difference.key) if difference.source is not None else None
            other = f"in {_where(task, origin)}" if origin else "in base.yaml"
            agreed = task.complete and all(equal(value, values[0], exact=False) for value in values)
            advice = ". No backend differs, so it belongs in base.yaml" if agreed and difference.kind != "order" else ""
            yield Fault(difference, setter, other, kind="override", advice=advice)


def _restated(task: Task, name: str) -> Iterator[Fault]:
    config, base, own, contract = task.configs[name], task.bases[name], task.own_part(name), task.root.contract
    beneath = {part.name for part in base.parts}
    for key, value in walk(own.tree):
        if value is None or isinstance(value, dict) or any(isinstance(segment, Index) for segment in key):
            continue
        if contract.level(key) is not Level.DENY or get(base.raw, key) is None:
            continue
        # A file that undoes what a sibling or an included file did has to say the value again.
        alone = [setter.layer for setter in setters(config.parts, key) if setter.layer.name not in beneath] == [own]
        if alone and not compare(get(base.raw, key), value, contract, everything=True):
            other, origin = "that it has without this file; delete it here", base.setter(key)
            if origin and posixpath.dirname(origin.layer.name) not in ("", task.folder):
                other = f"in {origin.layer.name}.yaml. Under another option the backends may differ, so delete it"
            yield Fault(Difference(key, Level.DENY, value, value), Setter(own, key), other, "restated")


def _left_open(base: Config, key: Key) -> bool:
    values = (get(base.followed.values, key[: depth + 1]) for depth in range(len(key)))
    return any(isinstance(value, Unknown) and _OPEN.search(value) for value in values)


def _disputed(difference: Difference, values: list[Value]) -> bool:
    """Whether the base lacks a key that the backends give several values. That is one drift, not an override each."""
    agreed = all(value is None or equal(value, difference.target, exact=False) for value in values)
    return difference.source is None and not agreed


def _drift(task: Task, told: dict[str, list[Difference]]) -> Iterator[Fault]:
    if not task.configs:
        return
    first, *others = task.configs
    found = {
        name: compare(task.configs[first].values, task.configs[name].values, task.root.contract) for name in others
    }
    for topic in {(each.key, each.kind): each for differences in found.values() for each in differences}.values():
        groups: list[Holders] = []
        for name in task.configs:
            near = [each for each in found.get(name, ()) if _overlap(each, topic)]
            if any(_overlap(each, topic) for each in told.get(name, ())) or any(each.key != topic.key for each in near):
                continue
            value = near[0].target if near else topic.source
            group = next((names for held, names in groups if equal(held, value, exact=False)), None)
            if group is None:
                groups.append((value, group := []))
            group.append(name)
        if len(groups) > 1:
            yield from _minority(task, topic, groups)


def _minority(task: Task, topic: Difference, groups: list[Holders]) -> Iterator[Fault]:
    """Take as right the value that most backends have without a waiver, and report the others."""

    def waived(name: str) -> bool:
        config = task.configs[name]
        found = filter(None, map(config.setter, config.followed.chain(topic.key)))
        return any(each.layer.file.waivers and each.layer.file.waivers_of(place_of(each)) for each in found)

    usual = max(groups, key=lambda group: sum(not waived(name) for name in group[1]))
    for group in groups:
        for name in group[1] if group is not usual else ():
            ours = (group[0], [name])
            # A backend that merely lacks the key has no line to point at, so the one that sets it is shown.
            fault = _fault(task, topic, ours, usual) or _fault(task, topic, usual, group)
            others = f"for {', '.join(usual[1])}"
            yield fault or Fault(_between(topic, ours, usual), _defaults_of(task, name), others, "drift")


def _fault(task: Task, topic: Difference, ours: Holders, theirs: Holders) -> Fault | None:
    difference = _between(topic, ours, theirs)
    config, other = task.configs[ours[1][0]], task.configs[theirs[1][0]]
    setter = _blame(difference, config, other)
    if setter is None:
        return None
    origin = (_blame(difference, other, config) or other.setter(topic.key)) if theirs[0] is not None else None
    where = f" ({_where(task, origin)})" if origin else ""
    return Fault(difference, setter, f"for {', '.join(theirs[1])}{where}", kind="drift")


def _defaults_of(task: Task, name: str) -> Setter[Part]:
    """The cause when no line sets the value: the backend leaves a file out, or has the same ones in another order."""
    part = task.own_part(name)
    return Setter(part, (*part.package, "defaults"))


def _between(topic: Difference, ours: Holders, theirs: Holders) -> Difference:
    target, source = ours[0], theirs[0]
    if topic.kind == "order":  # Each order was cut to the names that it shares with the first backend.
        target, source = [name for name in target if name in source], [name for name in source if name in target]
    return replace(topic, source=source, target=target)


def _blame(difference: Difference, config: Config, other: Config) -> Setter[Part] | None:
    """The line that makes `config` differ, among the files that `other` does not have in the same package."""
    shared = {(part.name, part.package) for part in other.parts}
    links = config.followed.chain(difference.key)
    # Of `scale: ${tuned}` on both sides, it is `tuned` that differs.
    for link in sorted(links, key=lambda link: repr(get(config.raw, link)) == repr(get(other.raw, link))):
        found = setters(config.parts, link)[::-1]
        for setter in found if isinstance(get(config.raw, link), dict) else found[:1]:  # Mappings add up.
            if (setter.layer.name, setter.layer.package) not in shared:
                return setter
    return None


def _where(task: Task, setter: Setter[Part]) -> str:
    folder, name = posixpath.split(setter.layer.name)
    return f"{name if folder == task.folder else setter.layer.name}.yaml:{place_of(setter).line}"


def _overlap(one: Difference, other: Difference) -> bool:
    """Whether two differences are about the same thing: one order, or values of which one holds the other."""
    if one.key == other.key:
        return one.kind == other.kind or not isinstance(one.source, list)
    outer, inner = sorted((one, other), key=lambda each: len(each.key))
    return outer.kind != "order" and inner.key[: len(outer.key)] == outer.key
