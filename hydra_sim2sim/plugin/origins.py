"""Which file and line, or which override, gave the target a value."""

from functools import cached_property
from pathlib import Path
from typing import Any

from hydra_sim2sim.contract.compare import Difference
from hydra_sim2sim.contract.rules import Contract
from hydra_sim2sim.plugin.stack import Layer
from hydra_sim2sim.restore.verdicts import Intent, Origin
from hydra_sim2sim.text import short
from hydra_sim2sim.tree.search_path import Tree
from hydra_sim2sim.values.documents import line_of, parse_nodes
from hydra_sim2sim.values.keys import Key, get, spelling, walk
from hydra_sim2sim.values.references import Followed

_NOT_SET = object()


class Origins:
    def __init__(self, layers: list[Layer], tree: Tree, contract: Contract) -> None:
        self._layers = [(layer, layer.tree) for layer in layers]
        self._tree = tree
        self._contract = contract

    def of(self, difference: Difference, config: Followed) -> Origin:
        """The most deliberate of the layers behind a difference, references included."""
        key, value = difference.key, get(config.values, difference.key)
        if difference.kind == "order" and isinstance(value, dict):
            # A mapping keeps each name where it first appeared, whoever changed its value later.
            links = [link for _, name in difference.moved for link in config.chain((*key, name))]
            found = [(self._setters(link)[:1], link) for link in links]
        else:
            leaves = [inner for inner, _ in walk(value, key) if self._contract.level(inner).protected]
            leaves = [leaf for leaf in leaves if not isinstance(get(config.values, leaf), dict)] or [key]
            found = [(self._setters(link)[-1:], link) for leaf in leaves for link in reversed(config.chain(leaf))]
        setters = [(layers[0], link) for layers, link in found if layers]
        if not setters:
            return Origin(Intent.DEFAULT)
        layer, link = max(setters, key=lambda setter: setter[0].intent)
        return Origin(layer.intent, self._where(layer, link))

    def _setters(self, key: Key) -> list[Layer]:
        """The layers that set a key since it was last nulled; or the one that nulled it, if none has."""
        setters: list[Layer] = []
        was_null = False
        for layer, tree in self._layers:
            value = _written(tree, key)
            if value is not _NOT_SET:
                setters = [layer] if was_null or value is None else [*setters, layer]
                was_null = value is None
        return setters

    def _where(self, layer: Layer, key: Key) -> str:
        if layer.intent == Intent.TYPED:
            return f"command line: {layer.name if len(layer.name) <= 100 else layer.name[:97] + '...'}"
        file = self._tree.file(layer.name)
        if file is None:
            return f"config {layer.name}"  # From the ConfigStore.
        if layer.name not in self._nodes:
            self._nodes[layer.name] = parse_nodes(file.read_text(encoding="utf-8-sig"))
        line = line_of(self._nodes[layer.name], key[len(layer.package) :])
        return f"{short(file) if isinstance(file, Path) else file}:{line}"

    @cached_property
    def _nodes(self) -> dict[str, Any]:
        return {}


def _written(tree: Any, key: Key) -> Any:
    """What a layer does to a key. A list or a scalar above it replaces all that was there."""
    replaces = False
    for segment in key:
        if tree == "???":
            return _NOT_SET
        replaces = replaces or not isinstance(tree, dict)
        own = spelling(tree, segment)
        if own is None:
            return (tree if isinstance(tree, str) else None) if replaces else _NOT_SET
        tree = tree[own]
    return _NOT_SET if tree == "???" else tree
