"""A composed config: plain values merged as OmegaConf merges them, and the line that set each."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from hydra_sim2sim.contract.compare import same
from hydra_sim2sim.values.keys import Key, Unknown, dotted, get, spelling
from hydra_sim2sim.values.references import Followed
from layering_lint.findings import InvalidConfig, Place
from layering_lint.layer import Layer

MISSING = "???"


class Part(NamedTuple):
    """A file, at the package in which Hydra puts it."""

    config_path: str
    layer: Layer
    package: Key

    @property
    def values(self) -> Any:
        values: Any = self.layer.values
        if isinstance(values, dict) and "defaults" in values:
            values = {name: value for name, value in values.items() if name != "defaults"}
        for segment in reversed(self.package):
            values = {segment: values}
        return values

    def place(self, key: Key) -> Place:
        return self.layer.place(key[len(self.package) :])

    def decides(self, key: Key) -> Key | None:
        """`key` if the file gives it a value, or the key above it that the file nulls or replaces."""
        value, replaced = self.values, False
        for depth, segment in enumerate(key):
            own, replaced = spelling(value, segment), replaced or not isinstance(value, dict)
            if own is None:
                return key[:depth] if replaced and value != MISSING else None
            value = value[own]
        return None if value == MISSING else key


class Setter(NamedTuple):
    part: Part
    key: Key
    """The key as written: the one asked for, one above it, or one that it refers to."""

    @property
    def place(self) -> Place:
        return self.part.place(self.key)


class Config:
    def __init__(self, parts: Iterable[Part]) -> None:
        self.parts = list(parts)
        self.raw: dict[Any, Any] = {}
        """With every `${...}` as it is written."""
        for part in self.parts:
            if not isinstance(part.values, dict):
                raise InvalidConfig(part.layer.at(0), "it holds a list, where Hydra needs keys and values")
            self._merge(part, (), self.raw, part.values)

    @cached_property
    def followed(self) -> Followed:
        return Followed({name: value for name, value in self.raw.items() if name != "hydra"})

    @cached_property
    def values(self) -> Any:
        """What is compared: plain references are followed, and the rest is text."""
        return copied(self.followed.values)

    def setter(self, key: Key) -> Setter | None:
        return next(self.setters(key), None)

    def setters(self, key: Key) -> Iterator[Setter]:
        """The files that have a say on a key, the one with the last word first. A `???` yields to any value."""
        for part in reversed(self.parts):
            if (written := part.decides(key)) is not None:
                yield Setter(part, written)
        yield from (Setter(part, key) for part in reversed(self.parts) if get(part.values, key) == MISSING)

    def _merge(self, part: Part, key: Key, into: dict[Any, Any], values: dict[Any, Any]) -> None:
        for name, new in values.items():
            old = into.get(name)
            if isinstance(old, str) and "${" in old and (isinstance(new, dict | list) or new == MISSING):
                old = into[name] = self._referred((*key, name), old)
            if isinstance(old, dict) and isinstance(new, dict):
                self._merge(part, (*key, name), old, new)
            elif {type(old), type(new)} == {dict, list}:
                kinds = ("a mapping", "a list") if isinstance(new, dict) else ("a list", "a mapping")
                message = "{} is {} here and {} in an earlier file, which Hydra cannot merge"
                raise InvalidConfig(part.place((*key, name)), message.format(dotted((*key, name)), *kinds))
            elif new != MISSING or name not in into:
                into[name] = copied(new)

    def _referred(self, key: Key, text: str) -> Any:
        """OmegaConf merges into a copy of the container that a reference names at that moment."""
        followed = Followed(self.raw)
        if not isinstance(get(followed.values, key), dict | list):
            return text
        found = (get(self.raw, link) for link in followed.chain(key))
        return copied(next((value for value in found if isinstance(value, dict | list)), text))


def copied(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: copied(child) for name, child in value.items()}
    if isinstance(value, list):
        return [copied(item) for item in value]
    return str(value) if isinstance(value, Unknown) else value


def equal(one: Any, other: Any, *, exact: bool) -> bool:
    """Whether two values are the same. Only if `exact` does 1 differ from 1.0."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(equal(one[name], other[name], exact=exact) for name in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(equal(*pair, exact=exact) for pair in zip(one, other, strict=True))
    return same(one, other) and (not exact or type(one) is type(other))
