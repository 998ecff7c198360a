"""Plan the edits that give the target the run's value for a difference, or say why there are none."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from hydra_sim2sim.contract.difference import Difference
from hydra_sim2sim.contract.rules import Contract, KeyLevel
from hydra_sim2sim.contract.terms import CODE_KEYS, term_names
from hydra_sim2sim.restore.edits import Assign, Edit, Remove, Reorder
from hydra_sim2sim.restore.target import Target
from hydra_sim2sim.runs import Run
from hydra_sim2sim.values.keys import Index, Key, Value, children, dotted, get, show, walk
from hydra_sim2sim.values.paths import is_path

_ABSENT = object()


class Plan(NamedTuple):
    """The edits for one difference, which are not to be made if there is an objection."""

    edits: tuple[Edit, ...] = ()
    objection: str | None = None


@dataclass(frozen=True)
class Planner:
    """Plans restores that build only what the run or the target had."""

    run: Run
    target: Target
    contract: Contract

    def plan(self, difference: Difference) -> Plan:
        """Plan for one difference. It may take several rounds, if the value is made from other keys."""
        if self.contract.is_another_algorithm(difference.key, difference.source, difference.target):
            return Plan(objection=f"it says which algorithm runs; use the run's, {show(difference.source)}")
        if self.contract.patterns("never_restore").covers(difference.key):
            return Plan(objection="the contract lists it under never_restore")
        if difference.level < KeyLevel.DENY and (reason := self._why_no_swap(difference)):
            return Plan(objection=reason)
        edits = tuple(self._edits(difference))
        return Plan(edits, next((reason for edit in edits for reason in self._objections(edit, difference)), None))

    def _why_no_swap(self, difference: Difference) -> str | None:
        """A key that is not denied is only swapped value for value, and only within a term that both sides have."""
        key, sides = difference.key, (difference.source, difference.target)
        if None in sides or any(map(_holds_mappings, sides)):
            return "only a denied key is added or removed"
        if difference.level == KeyLevel.WATCH and _kind(sides[0]) != _kind(sides[1]):
            return "it holds another kind of value"
        codes = ((*key[:depth], name) for depth in range(1, len(key)) for name in sorted(CODE_KEYS))
        other = next((code for code in codes if self._source(code) != self._played(code)), None)
        return f"{dotted(other)} names other code" if other else None

    def _edits(self, difference: Difference) -> Iterator[Edit]:
        key = difference.key
        if difference.kind == "order" and isinstance(self._played(key), dict):
            yield Reorder(key, tuple(difference.source))
            return
        # A parent that one side lacks comes or goes whole: half a reward term is no use.
        above = (key[:depth] for depth in range(1, len(key)))
        key = next((parent for parent in above if self._source(parent) is None or self._played(parent) is None), key)
        if isinstance(key[-1], Index) and not any(children(item) for item in self._played(key[:-1]) or ()):
            key = key[:-1]
        default = self.contract.default(key)
        value = self._source(key, _ABSENT if default is None else default)
        if value is not None and value is not _ABSENT:
            yield from self._at_the_ends(key, value) or [Assign(key, self._restorable(key, value))]
            if self._played(key) is None and (names := self._order_for(key)):
                yield Reorder(key[:-1], names)
        elif key[-1] not in self._terms(key[:-1], self.target.values) and (kept := self._targets_own(key, key)):
            yield Assign(key, kept)
        else:
            yield Assign(key, None) if value is None else Remove(key)

    def _at_the_ends(self, key: Key, value: Value) -> list[Edit]:
        """Restore the keys that a value is taken from, so that all who read them get the same.

        There is nothing to do there if they have the run's values already: the run did not take it from them.
        """
        chain, played = self.target.chain, self._played(key)
        links = {link: None for inner, _ in walk(played, key) for link in chain(inner)[1:] if len(chain(link)) == 1}
        ends = (end for end in links if not any(end[:depth] in links for depth in range(len(end))))
        # The run may be older than the key that is referred to. A plain reference shows what its value must be.
        saved = {end: self._source(end, value if self._played(end) == played else _ABSENT) for end in ends}
        return [Assign(end, self._restorable(key, new)) for end, new in saved.items() if new != self._played(end)]

    def _order_for(self, key: Key) -> tuple[Any, ...]:
        """Give the order that puts an added key in its place. It matters outside terms too, as in a pose by name."""
        terms, siblings = self._terms(key[:-1], self.run.config), self._source(key[:-1])
        if key[-1] in terms:
            return terms
        is_new = isinstance(siblings, dict) and self._played(key, _ABSENT) is _ABSENT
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

    def _targets_own(self, key: Key, removed: Key) -> Value:
        """Give what stays of a mapping that is removed: its allowed keys. Noise goes with the terms that it was for."""
        value, rule = self._played(key), self.contract.rule(key)
        if isinstance(value, dict):
            kept = {name: self._targets_own((*key, name), removed) for name in value}
            return {name: child for name, child in kept.items() if child is not None} or None
        is_own = rule and rule.level == KeyLevel.ALLOW and (rule.is_users or not self.contract.level(removed).protected)
        return value if is_own or self.contract.patterns("never_restore").covers(key) else None

    def _objections(self, edit: Edit, difference: Difference) -> Iterator[str]:
        if self.contract.setting("copies_values") and not self._can_be_copied(edit):
            app = self.contract.setting("title") or "the app"
            yield f"{app} copies values onto existing objects, so it would not arrive; change it in the code"
        if isinstance(edit, Reorder) and not self._knows_order(edit.names):
            yield _unknown_order(edit.key)
        if not isinstance(edit, Assign):
            return
        # An unlisted key may well be made from one that says what the job does, such as `test` or `experiment_name`.
        is_own = (
            level := self.contract.level(edit.key)
        ) == KeyLevel.ALLOW or level < difference.level == KeyLevel.WATCH
        if is_own and edit.key != difference.key[: len(edit.key)]:
            yield f"it is made from {dotted(edit.key)}, which is the target's own"
        if edit.value is _ABSENT:
            yield f"it is made from {dotted(edit.key)}, which the run lacks"
        # A run is data, and must not choose what is evaluated.
        for key, value in walk(edit.value, edit.key):
            if not self._knows_order(term_names(self.contract, key, value)):
                yield _unknown_order(key)
            if not isinstance(value, str) or value == self._played(key):
                continue
            if "${" in value or value == "???" or type(value) is not str:
                yield f"the run holds only text for {dotted(key)}, and a run's text is never evaluated"
            if CODE_KEYS.intersection((key[-1], difference.key[-1])) and _package(value) not in self._packages:
                yield f"{show(value)} is code from a package that the target config does not name"
            if is_path(key, value) and not os.path.exists(value):  # noqa: PTH110 (Path.exists can raise)
                yield f"the run's {show(value)} is not on this machine"
            elif is_path(key, value) and not self.contract.level(key).protected and self._may_be_written(Path(value)):
                yield "the app may write there"

    def _may_be_written(self, path: Path) -> bool:
        return path.is_dir() or self.run.folder.resolve() in path.resolve().parents

    def _can_be_copied(self, edit: Edit) -> bool:
        """Tell whether an app that copies values can take an edit. Its objects fix their keys, order and types."""
        present, value = self._played(edit.key, _ABSENT), edit.value if isinstance(edit, Assign) else _ABSENT
        if any(each is _ABSENT or _holds_mappings(each) for each in (present, value)):
            return False
        return value is None or isinstance(value, list) or type(value) is type(present)

    def _source(self, key: Key, default: Value = None) -> Value:
        return get(self.run.config, key, default)

    def _played(self, key: Key, default: Value = None) -> Value:
        return get(self.target.values, key, default)

    @cached_property
    def _packages(self) -> set[str]:
        named = (value for key, value in walk(self.target.values) if key and key[-1] in CODE_KEYS)
        return {_package(value) for value in named if isinstance(value, str)}


def _kind(value: Value) -> type:
    return float if type(value) is int else str if isinstance(value, str) else type(value)


def _holds_mappings(value: Value) -> bool:
    return any(isinstance(each, dict) for _, each in walk(value))


def _unknown_order(key: Key) -> str:
    return f"the run has them sorted by name, so the order of {dotted(key)} is unknown"


def _package(name: str) -> str:
    return re.split(r"[.:]", name)[0] if re.fullmatch(r"[\w.:]+", name) else name
