"""The edits that give the target the run's value for a difference, or the reason why there are none."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from hydra_sim2sim.contract.difference import Difference
from hydra_sim2sim.contract.rules import Contract, Level
from hydra_sim2sim.contract.terms import CODE_KEYS, term_names
from hydra_sim2sim.restore.edits import Assign, Edit, Remove, Reorder
from hydra_sim2sim.runs import Run
from hydra_sim2sim.values.keys import Index, Key, Value, children, dotted, get, show, walk
from hydra_sim2sim.values.paths import is_path

_ABSENT = object()


class Plan(NamedTuple):
    edits: tuple[Edit, ...] = ()
    objection: str | None = None


@dataclass(frozen=True)
class Planner:
    run: Run
    target: Value
    contract: Contract

    def plan(self, difference: Difference) -> Plan:
        if self.contract.patterns("never_restore").covers(difference.key):
            return Plan(objection="it is never restored")
        if difference.level == Level.WATCH and _kind(difference.source) != _kind(difference.target):
            return Plan(objection="an unlisted key is restored only over the same kind of value")
        edits = tuple(self._edits(difference))
        objections = (reason for edit in edits for reason in self._objections(edit, difference))
        return Plan(edits, next(objections, None))

    def _edits(self, difference: Difference) -> Iterator[Edit]:
        key, source, target = difference.key, self.run.config, self.target
        if difference.kind == "order" and isinstance(get(target, key), dict):
            yield Reorder(key, tuple(difference.source))
            return
        # A parent that one side lacks comes or goes whole: half a reward term is no use.
        above = (key[:depth] for depth in range(1, len(key)))
        key = next((parent for parent in above if get(source, parent) is None or get(target, parent) is None), key)
        if isinstance(key[-1], Index) and not any(children(item) for item in get(target, key[:-1]) or ()):
            key = key[:-1]
        value = get(source, key, _ABSENT)
        if value is not None and value is not _ABSENT:
            yield Assign(key, self._restorable(key, value))
            if get(target, key) is None and (names := self._order_for(key)):
                yield Reorder(key[:-1], names)
        elif key[-1] not in self._terms(key[:-1], target) and (kept := self._targets_own(key, get(target, key), key)):
            yield Assign(key, kept)
        else:
            yield Assign(key, None) if value is None else Remove(key)

    def _order_for(self, key: Key) -> tuple[Any, ...]:
        """The order that gives an added key its place. Outside terms it may matter too, as in a pose by joint name."""
        terms, siblings = self._terms(key[:-1], self.run.config), get(self.run.config, key[:-1])
        if key[-1] in terms:
            return terms
        is_new = isinstance(siblings, dict) and get(self.target, key, _ABSENT) is _ABSENT
        matters = is_new and self.contract.level(key[:-1]).protected and not self.contract.is_objective(key)
        return tuple(siblings) if matters and self._knows_order(list(siblings)) else ()

    def _knows_order(self, names: Sequence[Any]) -> bool:
        """Alphabetical order in a file from an unknown writer may be that writer's, whatever the other keys show."""
        in_doubt = self.run.saved_by is None and list(map(str, names)) == sorted(map(str, names))
        return len(names) < 2 or (self.run.keeps_order and not in_doubt)

    def _terms(self, key: Key, config: Value) -> tuple[Any, ...]:
        return tuple(term_names(self.contract, key, get(config, key)))

    def _restorable(self, key: Key, value: Value) -> Value:
        if not isinstance(value, dict):
            return value
        names = (name for name in value if not self.contract.patterns("never_restore").at((*key, name)))
        return {name: self._restorable((*key, name), value[name]) for name in names}

    def _targets_own(self, key: Key, value: Value, removed: Key) -> Value:
        """What stays of a mapping that is removed: its allowed keys. Noise goes with the terms that it was for."""
        if isinstance(value, dict):
            kept = {name: self._targets_own((*key, name), child, removed) for name, child in value.items()}
            return {name: child for name, child in kept.items() if child is not None} or None
        rule = self.contract.rule(key)
        is_allowed = (
            rule and rule.level == Level.ALLOW and (rule.is_users or not self.contract.level(removed).protected)
        )
        return value if is_allowed or self.contract.patterns("never_restore").covers(key) else None

    def _objections(self, edit: Edit, difference: Difference) -> Iterator[str]:
        if self.contract.setting("copies_values") and (refused := self._not_copied(edit)):
            app = self.contract.setting("title") or "the app"
            yield f"{app} copies values onto existing objects, so {refused} would not arrive; change it in the code"
        if isinstance(edit, Reorder) and not self._knows_order(edit.names):
            yield _unknown_order(edit.key)
        if not isinstance(edit, Assign):
            return
        # A run is data, and must not choose what is evaluated.
        for key, value in walk(edit.value, edit.key):
            if not self._knows_order(term_names(self.contract, key, value)):
                yield _unknown_order(key)
            if not isinstance(value, str) or value == get(self.target, key):
                continue
            if "${" in value or value == "???" or type(value) is not str:
                yield f"the run holds only text for {dotted(key)}, and a run's text is never evaluated"
            if key[-1] in CODE_KEYS and _package(value) not in self._packages:
                yield f"{show(value)} is code from a package that the target config does not name"
            if is_path(key, value) and not os.path.exists(value):  # noqa: PTH110 (Path.exists can raise)
                yield f"the run's {show(value)} is not on this machine"
            elif is_path(key, value) and difference.level == Level.WATCH and Path(value).is_dir():
                yield "the app may write into that folder"

    def _not_copied(self, edit: Edit) -> str | None:
        """What an app that copies values cannot take of an edit. Its objects fix their keys, order and types."""
        if isinstance(edit, Reorder):
            return "another order"
        present = get(self.target, edit.key, _ABSENT)
        value = edit.value if isinstance(edit, Assign) else _ABSENT
        if any(each is _ABSENT or _holds_mappings(each) for each in (present, value)):
            return "a term or key more or fewer"
        if value is None or isinstance(value, list) or type(value) is type(present):
            return None
        return "a value of another type"

    @cached_property
    def _packages(self) -> set[str]:
        named = (value for key, value in walk(self.target) if key and key[-1] in CODE_KEYS)
        return {_package(value) for value in named if isinstance(value, str)}


def _kind(value: Value) -> type:
    return float if type(value) is int else str if isinstance(value, str) else type(value)


def _holds_mappings(value: Value) -> bool:
    return any(isinstance(each, dict) for _, each in walk(value))


def _unknown_order(key: Key) -> str:
    return f"the run has them sorted by name, so the order of {dotted(key)} is unknown"


def _package(name: str) -> str:
    return re.split(r"[.:]", name)[0] if re.fullmatch(r"[\w.:]+", name) else name
