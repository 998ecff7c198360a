"""Which of the layers that a config was merged from set a key."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

from hydra_sim2sim.values.keys import Key, Value, spelling

MISSING = "???"


@dataclass(frozen=True)
class Layer:
    """One file or override that a config was merged from."""

    name: str
    """A config path, or an override as it was typed."""
    package: Key
    data: Value

    @cached_property
    def tree(self) -> Value:
        """Its values, from the root of the config."""
        tree = self.data
        for segment in reversed(self.package):
            tree = {segment: tree}
        return tree


_L = TypeVar("_L", bound=Layer)


@dataclass(frozen=True)
class Setter(Generic[_L]):
    """A layer that writes to a key."""

    layer: _L
    key: Key
    """The key asked about, or the one above it that the layer nulls or replaces."""
    removes: bool = False


def setters(layers: Iterable[_L], key: Key) -> list[Setter[_L]]:
    """List the layers that write to a key, in order. The last one decides, and a `???` counts only if it is first."""
    found: list[Setter[_L]] = []
    for layer in layers:
        written = _written(layer.tree, key)
        if written and (written[1] != MISSING or (not found and written[0] == key)):
            found.append(Setter(layer, written[0], removes=written[1] is None))
    return found


def introducer(layers: Iterable[_L], key: Key) -> Setter[_L] | None:
    """Find the layer that gave a key its place in its mapping: the first to write it since it was last removed."""
    found = setters(layers, key)
    removals = [position for position, setter in enumerate(found) if setter.removes]
    return found[min(max(removals, default=-1) + 1, len(found) - 1)] if found else None


def _written(tree: Value, key: Key) -> tuple[Key, Value] | None:
    """The key that a layer writes, and the value. A list or a scalar above the key replaces all that was there."""
    replaces = False
    for depth, segment in enumerate(key):
        own, replaces = spelling(tree, segment), replaces or not isinstance(tree, dict)
        if own is None:
            return (key[:depth], tree if isinstance(tree, str) else None) if replaces else None
        tree = tree[own]
    return key, tree
