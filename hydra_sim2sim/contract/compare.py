"""Compare two plain configs under a contract, leaf by leaf."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from hydra_sim2sim.contract.rules import Contract, Level
from hydra_sim2sim.contract.terms import term_names
from hydra_sim2sim.values.keys import Index, Key, Unknown, dotted, get, show, spelling


@dataclass(frozen=True)
class Difference:
    key: Key
    level: Level
    source: Any
    target: Any
    """None stands for null and absent alike. For an order, both sides are lists of names."""
    kind: Literal["value", "order", "unchecked"] = "value"

    @property
    def moved(self) -> list[tuple[Any, Any]]:
        """For an order: the source's and the target's name, at each place where they differ."""
        return [(ours, theirs) for ours, theirs in zip(self.source, self.target, strict=True) if not same(ours, theirs)]

    def sides(self) -> tuple[str, str]:
        """Both values, each on one short line."""
        if self.kind != "order":
            return show(self.source), show(self.target)
        more = ", ..." if len(self.moved) > 3 else ""
        source, target = (", ".join(map(show, names)) + more for names in zip(*self.moved[:3], strict=True))
        return source, target

    @property
    def label(self) -> str:
        return dotted(self.key) + (" (same names, different order)" if self.kind == "order" else "")

    def __str__(self) -> str:
        return "{}: source {}, target {}".format(self.label, *self.sides())


def digest(secret: str) -> str:
    """What a sidecar holds in place of protected text that came from the environment."""
    return f"${{sha256:{hashlib.sha256(secret.encode(errors='replace')).hexdigest()}}}"


def same(a: Any, b: Any) -> bool:
    """Equality of leaves: 1 equals 1.0 but not true, and NaN equals NaN."""
    if isinstance(a, str) and isinstance(b, str) and a != b and "${sha256:" in a + b:
        return a == digest(b) or b == digest(a)
    return isinstance(a, bool) == isinstance(b, bool) and (a == b or (a != a and b != b))


def compare(source: Any, target: Any, contract: Contract, *, everything: bool = False) -> list[Difference]:
    """The differences at protected keys, or at all keys, in the source's order."""
    found = _compare((), source, target, contract)
    return [difference for difference in found if everything or difference.level.protected]


def _compare(key: Key, source: Any, target: Any, contract: Contract) -> Iterator[Difference]:
    if isinstance(source, Unknown) or isinstance(target, Unknown):
        yield from _unknown(key, source, target, contract)
    elif isinstance(source, list) and isinstance(target, list):
        yield from _lists(key, source, target, contract)
    elif isinstance(source, dict | None) and isinstance(target, dict | None):
        yield from _mappings(key, source or {}, target or {}, contract)
    elif not same(source, target):
        yield from _whole(key, source, target, contract)


def _whole(key: Key, source: Any, target: Any, contract: Contract) -> Iterator[Difference]:
    """Values that do not line up. If the key itself is free, protected keys inside it still count."""
    yield Difference(key, contract.level(key), source, target)
    if not contract.level(key).protected:
        inside = {inner: None for side in (source, target) for inner, _ in contract.protected(side, key)}
        for inner in inside:
            yield from _compare(inner, get(source, inner[len(key) :]), get(target, inner[len(key) :]), contract)


def _unknown(key: Key, source: Any, target: Any, contract: Contract) -> Iterator[Difference]:
    level = contract.level(key)
    two_formulas = all(isinstance(side, str) and "${" in side for side in (source, target))
    if source != target and (two_formulas or not level.protected):
        yield Difference(key, level, source, target)
    if not level.protected:
        for side in (source, target):
            for inner, _ in contract.protected(side, key):
                pair = (get(each, inner[len(key) :], default=each) for each in (source, target))
                yield Difference(inner, contract.level(inner), *pair, kind="unchecked")  # type: ignore[misc]
    elif source == target or not two_formulas:
        yield Difference(key, level, source, target, "unchecked")


def _lists(key: Key, source: list[Any], target: list[Any], contract: Contract) -> Iterator[Difference]:
    known = not any(isinstance(item, Unknown) for item in (*source, *target))
    if len(source) != len(target):
        yield from _whole(key, source, target, contract)
    elif any(rule.matches(key) for rule in contract.unordered):
        ours, theirs = (sorted(side, key=_sort_key) for side in (source, target))
        inside = [found for found in _items(key, ours, theirs, contract) if found.level.protected or not known]
        if inside or _sort_key(ours) != _sort_key(theirs):
            kind: Any = "value" if known else "unchecked"
            level = max((found.level for found in inside), default=min(contract.level(key), Level.ALLOW))
            yield Difference(key, level, source, target, kind)
    elif known and all(isinstance(item, str) for item in (*source, *target)) and sorted(source) == sorted(target):
        if source != target:
            yield Difference(key, contract.level(key), source, target, "order")
    else:
        yield from _items(key, source, target, contract)


def _sort_key(item: Any) -> str:
    return json.dumps(json.loads(json.dumps(item), parse_int=float), sort_keys=True)


def _items(key: Key, source: list[Any], target: list[Any], contract: Contract) -> Iterator[Difference]:
    for position, (ours, theirs) in enumerate(zip(source, target, strict=True)):
        yield from _compare((*key, Index(position)), ours, theirs, contract)


def _mappings(key: Key, source: dict[Any, Any], target: dict[Any, Any], contract: Contract) -> Iterator[Difference]:
    source = {name if (own := spelling(target, name)) is None else own: value for name, value in source.items()}
    ours, theirs = (
        [name for name in term_names(contract, key, side) if contract.level((*key, name)) >= contract.level(key)]
        for side in (source, target)
    )
    for name in {**source, **target}:
        inner, pair = (*key, name), (source.get(name), target.get(name))
        # A term takes room in the vector even when it has no parameters.
        if None in pair and name in (*ours, *theirs) and not any(isinstance(side, Unknown) for side in pair):
            yield from _whole(inner, pair[0], pair[1], contract)
        else:
            yield from _compare(inner, pair[0], pair[1], contract)
    ours, theirs = [name for name in ours if name in theirs], [name for name in theirs if name in ours]
    if ours != theirs:
        yield Difference(key, contract.level(key), ours, theirs, "order")
