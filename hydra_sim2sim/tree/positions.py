"""Where a key is written in a YAML file. It reads the nodes of PyYAML and of ruamel.yaml, which have one shape."""

from typing import Any, TypeAlias

import yaml

from hydra_sim2sim.values.documents import DataLoader
from hydra_sim2sim.values.keys import Key, Value

Node: TypeAlias = Any


class Positions:
    """Finds the nodes and lines of keys in one parsed YAML file."""

    def __init__(self, top: Node) -> None:
        self.top = top
        self._entries: dict[int, dict[Value, tuple[Node, Node]]] = {}

    @classmethod
    def of_text(cls, text: str) -> "Positions":
        """Parse a file's text with PyYAML."""
        return cls(yaml.compose(text, DataLoader))

    def line(self, key: Key) -> int:
        """Give the line of a key, counted from 1, or that of the nearest key above it that is written."""
        steps = self.steps(key)
        return steps[-1][0].start_mark.line + 1 if steps else 1

    def steps(self, key: Key) -> list[tuple[Node, Node]]:
        """List the key node and value node of each segment of a key, as far as it is written. An item is both."""
        steps, node = [], self.top
        for segment in key:
            if segment not in self.entries(node):
                break
            steps.append(self.entries(node)[segment])
            node = steps[-1][1]
        return steps

    def entries(self, node: Node) -> dict[Value, tuple[Node, Node]]:
        """Map each name or position in a collection to its key node and value node, merged keys included."""
        if node is None or node.id == "scalar":
            return {}
        if id(node) not in self._entries:
            items = {position: (item, item) for position, item in enumerate(node.value)}
            self._entries[id(node)] = items if node.id == "sequence" else self._keys(node)
        return self._entries[id(node)]

    def _keys(self, mapping: Node) -> dict[Value, tuple[Node, Node]]:
        merged: dict[Value, tuple[Node, Node]] = {}
        own = {}
        for name, value in mapping.value:
            if name.value == "<<" and not name.style:
                for other in value.value if value.id == "sequence" else [value]:
                    merged = self.entries(other) | merged
            else:
                own[name_of(name)] = name, value
        return merged | own


def name_of(key_node: Node) -> Value:
    """Give the value that a key's node has in OmegaConf: unquoted, `on` is True and `010` is 8."""
    text = key_node.value
    if key_node.style or (text[:1].isalpha() and len(text) > 5):
        return text
    loader = DataLoader("")
    return loader.construct_object(yaml.ScalarNode(loader.resolve(yaml.ScalarNode, text, (True, False)), text))
