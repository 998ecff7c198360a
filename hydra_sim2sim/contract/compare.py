"""Compare two plain configs under a contract, leaf by leaf."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from hydra_sim2sim.contract.difference import Difference, DifferenceKind
from hydra_sim2sim.contract.period import control_period
from hydra_sim2sim.contract.rules import Contract, KeyLevel
from hydra_sim2sim.contract.spaces import as_saved, is_space_text
from hydra_sim2sim.contract.terms import term_names
from hydra_sim2sim.values.keys import Index, Key, Unknown, Value, Withheld, dotted, get, parse_key
from hydra_sim2sim.values.paths import is_path, same_file

_HIDDEN_INPUT = re.compile(r"\$\{\s*((oc\.)?env\s*:|now\s*:|hydra\s*:|[^:{}]*\})|\?\?\?")
"""An expression that reads something which its text does not show."""


def same(a: Any, b: Any) -> bool:
    """Tell whether two leaves are equal: 1 equals 1.0 but not true, and NaN equals NaN."""
    return isinstance(a, bool) == isinstance(b, bool) and (a == b or (a != a and b != b))


def compare(
    source: Value, target: Value, contract: Contract, *, everything: bool = False, keeps_order: bool = True
) -> list[Difference]:
    """List the differences between two plain configs, in the source's order.

    Args:
        source: The config that trained the policy.
        target: The config that would play it.
        contract: Gives each key its level, and says what counts as equal.
        everything: Whether to list differences at free keys too.
        keeps_order: False if a side was saved with its keys sorted. The order of terms is then unchecked.
    """
    found = _without_copies(list(_Comparison(contract, keeps_order).values((), source, target)))
    found = [each for each in found if everything or each.level.checked]
    derived = {each.key for each in found for side in (source, target) if _is_derived(each.key, side, contract)}
    found = [replace(each, kind="unchecked") if each.key in derived else each for each in found]
    return _with_period(found, source, target, contract)


@dataclass(frozen=True)
class _Comparison:
    contract: Contract
    keeps_order: bool

    def values(self, key: Key, source: Value, target: Value) -> Iterator[Difference]:
        if (source is None) != (target is None) and (default := self.contract.default(key)) not in (None, {}):
            if any(self.values(key, *(default if side is None else side for side in (source, target)))):
                yield from self._whole(key, source, target)
        elif isinstance(source, Unknown) or isinstance(target, Unknown):
            yield from self._unknown(key, source, target)
        elif is_space_text(source) != is_space_text(target):
            yield from self.values(key, as_saved(source), as_saved(target))
        elif isinstance(source, list) and isinstance(target, list):
            yield from self._lists(key, source, target)
        elif isinstance(source, dict) and isinstance(target, dict):
            yield from self._mappings(key, source, target)
        elif isinstance(source, dict | None) and isinstance(target, dict | None):
            yield from self._one_sided(key, source, target)
        elif not same(source, target):
            yield from self._leaves(key, source, target)

    def _difference(
        self, key: Key, source: Value, target: Value, kind: DifferenceKind = "value", **more: Any
    ) -> Difference:
        level = self.contract.level(key)
        if not level.protected and self.contract.is_another_algorithm(key, source, target):
            level = KeyLevel.DENY
        return Difference(key, level, source, target, kind, self.contract.is_objective(key), **more)

    def _leaves(self, key: Key, source: Value, target: Value) -> Iterator[Difference]:
        if isinstance(source, str) and isinstance(target, str) and self._respelled(source) == self._respelled(target):
            return
        is_one_file = is_path(key, source) and is_path(key, target) and same_file(source, target)
        if is_one_file is None:
            yield self._difference(key, source, target, "unchecked", note="the same name, but not both are here")
        elif not is_one_file:
            yield from self._whole(key, source, target)

    def _respelled(self, text: str) -> str:
        for usual, others in self.contract.table("aliases").items():
            for other in others:
                text = text.replace(other, usual)
        return text

    def _whole(self, key: Key, source: Value, target: Value) -> Iterator[Difference]:
        """Values that do not line up. If the key itself is not protected, protected keys inside it still count."""
        yield self._difference(key, source, target)
        if not self.contract.level(key).protected:
            inside = {inner: None for side in (source, target) for inner, _ in self.contract.protected(side, key)}
            for inner in inside:
                yield from self.values(inner, get(source, inner[len(key) :]), get(target, inner[len(key) :]))

    def _one_sided(self, key: Key, source: Value, target: Value) -> Iterator[Difference]:
        """A mapping that one side lacks. Its unlisted keys are one difference, or none beside a protected one.

        A warned mapping is one difference too, and so is `{}`.
        """
        inside, level = list(self._mappings(key, source or {}, target or {})), self.contract.level(key)
        is_empty = {} in (source, target) and self.contract.default(key) is None
        if is_empty or (len(inside) > 1 and {each.level for each in inside} == {level} == {KeyLevel.WARN}):
            yield self._difference(key, source, target)
        elif level not in (KeyLevel.WATCH, KeyLevel.UNLISTED) or all(each.level != level for each in inside):
            yield from inside
        else:
            listed = [each for each in inside if each.level > max(level, KeyLevel.ALLOW)]
            yield from listed or [self._difference(key, source, target)]

    def _unknown(self, key: Key, source: Value, target: Value) -> Iterator[Difference]:
        level = self.contract.level(key)
        is_withheld = Withheld in (type(source), type(target))
        if not level.checked and is_withheld:
            return
        if source == target and not (level.checked and (is_withheld or _HIDDEN_INPUT.search(source))):
            return
        are_formulas = all(isinstance(side, str) and "${" in side for side in (source, target))
        two_formulas = are_formulas and source != target and not is_withheld
        yield self._difference(key, source, target, "value" if two_formulas or not level.checked else "unchecked")
        if not level.protected:
            for side in (source, target):
                for inner, _ in self.contract.protected(side, key):
                    ours, theirs = (get(each, inner[len(key) :], default=each) for each in (source, target))
                    yield self._difference(inner, ours, theirs, "unchecked")

    def _lists(self, key: Key, source: list[Value], target: list[Value]) -> Iterator[Difference]:
        known = not any(isinstance(item, Unknown) for item in (*source, *target))
        if len(source) != len(target):
            yield from self._whole(key, source, target)
        elif self.contract.patterns("unordered").at(key):
            ours, theirs = (sorted(side, key=_sort_key) for side in (source, target))
            inside = [found for found in self._items(key, ours, theirs) if found.level.checked]
            if inside or _sort_key(ours) != _sort_key(theirs):
                level = max((found.level for found in inside), default=min(self.contract.level(key), KeyLevel.ALLOW))
                yield replace(self._difference(key, source, target, "value" if known else "unchecked"), level=level)
        elif source != target and self.contract.patterns("narrowable").covers(key) and _is_inside(target, source):
            yield self._difference(key, source, target, note="inside the trained range", harmless=True)
        elif known and all(isinstance(item, str) for item in (*source, *target)) and sorted(source) == sorted(target):
            if source != target:
                yield self._difference(key, source, target, "order")
        else:
            yield from self._items(key, source, target)

    def _items(self, key: Key, source: list[Value], target: list[Value]) -> Iterator[Difference]:
        for position, (ours, theirs) in enumerate(zip(source, target, strict=True)):
            yield from self.values((*key, Index(position)), ours, theirs)

    def _mappings(self, key: Key, source: dict[Any, Value], target: dict[Any, Value]) -> Iterator[Difference]:
        spellings = {str(name): name for name in target}  # JSON and the command line write the key 3 as "3".
        source = {name if name in target else spellings.get(str(name), name): value for name, value in source.items()}
        ours, theirs = (self._terms(key, side) for side in (source, target))
        for name in {**source, **target}:
            inner, a, b = (*key, name), source.get(name), target.get(name)
            if self._is_no_reward(inner, a) and self._is_no_reward(inner, b):
                continue
            # A term takes room in the vector even when it has no parameters.
            if (a is None or b is None) and (name in ours or name in theirs) and Unknown not in (type(a), type(b)):
                yield from self._whole(inner, a, b)
            else:
                yield from self.values(inner, a, b)
        shared = [name for name in ours if name in theirs], [name for name in theirs if name in ours]
        if not self.keeps_order and len(shared[0]) > 1:
            yield self._difference(key, *shared, "unchecked order")
        elif shared[0] != shared[1]:
            yield self._difference(key, *shared, "order")

    def _terms(self, key: Key, mapping: dict[Any, Value]) -> dict[Any, None]:
        level = self.contract.level
        return {name: None for name in term_names(self.contract, key, mapping) if level((*key, name)) >= level(key)}

    def _is_no_reward(self, key: Key, value: Value) -> bool:
        """Whether a value is absent, or a reward term with a weight of 0."""
        if isinstance(value, dict) and "weight" in value:
            key, value = (*key, "weight"), value["weight"]
            return same(value, 0) and bool(self.contract.patterns("weights").at(key))
        return value is None or (same(value, 0) and bool(self.contract.patterns("weights").at(key)))


def _sort_key(item: Value) -> str:
    return json.dumps(json.loads(json.dumps(item), parse_int=float), sort_keys=True)


def _is_inside(inner: Value, outer: Value) -> bool:
    """For ranges given as `[low, high]` or `[[lows], [highs]]`."""
    if len(inner) != 2:
        return False
    bounds = [bound if isinstance(bound, list) else [bound] for bound in (outer[0], *inner, outer[1])]
    if len(set(map(len, bounds))) > 1 or not all(type(each) in (int, float) for bound in bounds for each in bound):
        return False
    return all(a <= b <= c <= d for a, b, c, d in zip(*bounds, strict=True))


def _without_copies(found: list[Difference]) -> list[Difference]:
    """Under `env: {rewards: ${rewards}}` each difference shows twice. The one at the shorter key speaks for both."""
    kept = {(each.key, each.kind): each for each in found}
    for copy in sorted((each for each in found if each.level.checked), key=lambda each: -len(each.key)):
        for start in range(len(copy.key) - 1, 0, -1):
            first = kept.get((copy.key[start:], copy.kind))
            if first and first.level >= copy.level and (first.source, first.target) == (copy.source, copy.target):
                note = "; ".join(filter(None, (first.note, f"the same at {dotted(copy.key)}")))
                kept[first.key, first.kind] = replace(first, note=note)
                kept.pop((copy.key, copy.kind), None)
                break
    return list(kept.values())


def _is_derived(key: Key, side: Value, contract: Contract) -> bool:
    """Whether a side has only a placeholder for a key, which its app works out from other keys after composition."""
    return any(
        key[: len(root := parse_key(text))] == root
        and (get(side, root) in (None, {}) or is_space_text(get(side, root)))
        and any(get(side, parse_key(origin)) for origin in origins)
        for text, origins in contract.table("derived").items()
    )


def _with_period(found: list[Difference], source: Value, target: Value, contract: Contract) -> list[Difference]:
    """Give the keys behind the control period a note in Hz. Another step and count for the same period is harmless."""
    if not any(contract.formulas.at(each.key) for each in found):
        return found
    ours, theirs = control_period(source, contract), control_period(target, contract)
    if ours is None or theirs is None:
        return found
    equal = math.isclose(ours.seconds, theirs.seconds, rel_tol=1e-4)
    note = f"the control rate is {ours} on both sides" if equal else f"the control rate is {ours} against {theirs}"
    return [
        replace(each, note=note, harmless=equal and each.level < KeyLevel.DENY, sets_period=True)
        if each.key in ours.keys | theirs.keys
        else each
        for each in found
    ]
