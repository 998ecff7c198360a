"""The files and overrides that a config was composed from, and which of them gave it a value."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from hydra.core.default_element import DefaultsTreeNode, GroupDefault
from hydra.core.override_parser.types import Override

from hydra_sim2sim.contract.difference import Difference
from hydra_sim2sim.contract.rules import Contract, KeyLevel
from hydra_sim2sim.job.live_config import unresolved
from hydra_sim2sim.plugin import hydra_private
from hydra_sim2sim.restore.target import Intent, Origin
from hydra_sim2sim.tree.positions import Positions
from hydra_sim2sim.tree.provenance import Layer, introducer, setters
from hydra_sim2sim.tree.task_folders import Layout, normal
from hydra_sim2sim.values.keys import Key, get, parse_key, plain, walk
from hydra_sim2sim.values.references import Followed
from hydra_sim2sim.values.secrets import masked


@dataclass(frozen=True)
class StackLayer(Layer):
    """A layer, with how deliberately it was chosen."""

    intent: Intent
    groups: tuple[str, ...] = ()
    """The config groups whose options brought it in."""


class Stack:
    """Hydra's defaults list, explained. Make it before composing, which changes the loaded configs in place."""

    def __init__(self, defaults: Any, repo: Any, layout: Layout, typed: list[Override]) -> None:
        self._layout = layout
        self._positions: dict[str, Positions] = {}
        self._chosen = {
            normal(f"{override.key_or_group}/{option}")
            for override in typed
            if not override.is_sweep_override() and not override.is_delete()
            for option in _options(override.value())
        }
        self._overriders = hydra_private.overriders(defaults)
        self._lineages = {_path(lineage[-1]): lineage for lineage in _lineages(defaults.defaults_tree, ())}
        self.choices: dict[str, str | None] = {}
        self.chosen_groups: set[str] = set()
        """The groups whose option is chosen by a backend file or by an option on the command line."""
        for lineage in _lineages(defaults.defaults_tree, ()):
            if isinstance(node := lineage[-1], GroupDefault):
                self.choices[node.get_override_key()] = None if node.is_deleted() else node.get_name()
                if self._intent_behind(lineage, frozenset()) == Intent.CHOSEN:
                    self.chosen_groups.add(node.get_override_key())
        rows = (row for row in defaults.defaults if not f"{row.package}.".startswith("hydra."))
        self.files = [self._file(row, repo) for row in rows]
        self._primary = next((normal(row.config_path) for row in defaults.defaults if row.primary), None)
        values = hydra_private.value_overrides(defaults)
        self.typed = [_typed(override) for override in typed if override.is_delete() or override in values]

    def origin(self, config: Followed, contract: Contract, trained_with: str | None, difference: Difference) -> Origin:
        """Find the most deliberate of the layers behind a difference, references included.

        Args:
            config: The config that was composed from this stack.
            contract: It says which keys inside the difference count.
            trained_with: The run's primary config, if it recorded one.
            difference: How the config differs from the run's.
        """
        layers, key, value = self.files + self.typed, difference.key, get(config.values, difference.key)
        if difference.kind == "order" and isinstance(value, dict):
            # A mapping keeps each name where it first appeared, whoever changed its value later.
            links = [link for _, name in difference.moved for link in config.chain((*key, name))]
            found = [(setter.layer, link) for link in links if (setter := introducer(layers, link))]
        else:
            leaves = [inner for inner, _ in walk(value, key) if contract.level(inner).checked]
            leaves = [leaf for leaf in leaves if not isinstance(get(config.values, leaf), dict)] or [key]
            links = [link for leaf in leaves for link in reversed(config.chain(leaf))]
            found = [(setter.layer, link) for link in links for setter in setters(layers, link)[-1:]]
        if not found:
            return Origin(Intent.INHERITED)
        layer, link = max(found, key=lambda pair: pair[0].intent)
        # An unlisted key is not merely inherited if play's own config sets it.
        own_primary = self._primary if trained_with and normal(trained_with) != self._primary else None
        is_own = difference.level == KeyLevel.WATCH and any(setter.name == own_primary for setter, _ in found)
        return Origin(max(layer.intent, Intent.CHOSEN) if is_own else layer.intent, self._where(layer, link))

    def _where(self, layer: StackLayer, key: Key) -> str:
        if layer.intent == Intent.TYPED and masked(layer.package, layer.data) != layer.data:
            return "command line"
        if layer.intent == Intent.TYPED:
            return f"command line: {layer.name if len(layer.name) <= 100 else layer.name[:97] + '...'}"
        file = self._layout.tree.file(layer.name)
        if file is None:
            return f"config {layer.name}"  # From the ConfigStore.
        if layer.name not in self._positions:
            self._positions[layer.name] = Positions.of_text(file.read_text(encoding="utf-8-sig"))
        line = self._positions[layer.name].line(key[len(layer.package) :])
        return f"{layer.name}.yaml:{line}"  # From the config root, which may lie deep in site-packages.

    def _file(self, row: Any, repo: Any) -> StackLayer:
        lineage = self._lineages.get(normal(row.config_path), ())
        groups = tuple(node.get_override_key() for node in lineage if isinstance(node, GroupDefault))
        data = unresolved(repo.load_config(row.config_path).config)
        return StackLayer(
            normal(row.config_path), parse_key(row.package), data, self._intent(lineage, frozenset()), groups
        )

    def _intent(self, lineage: tuple[Any, ...], seen: frozenset[str]) -> Intent:
        path = _path(lineage[-1]) if lineage else ""
        if not lineage or path in seen or self._layout.is_base(path):
            return Intent.INHERITED
        if path in self._chosen or self._layout.is_backend(path):
            return Intent.CHOSEN
        return self._intent_behind(lineage, seen | {path})

    def _intent_behind(self, lineage: tuple[Any, ...], seen: frozenset[str]) -> Intent:
        """The intent of the file that picked this one: by an `override` entry, or else by listing it."""
        node = lineage[-1]
        overrider = self._overriders.get(node.get_override_key()) if isinstance(node, GroupDefault) else None
        return self._intent(self._lineages.get(normal(overrider), ()) if overrider else lineage[:-1], seen)


def _options(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _typed(override: Override) -> StackLayer:
    value = None if override.is_delete() else plain(override.value())
    return StackLayer(str(override.input_line), parse_key(override.key_or_group), value, Intent.TYPED)


def _lineages(item: Any, above: tuple[Any, ...]) -> Iterator[tuple[Any, ...]]:
    """Each entry of the defaults tree, after the entries that lead to it."""
    node = item.node if isinstance(item, DefaultsTreeNode) else item
    if not node.is_virtual() and not node.is_self():
        above = (*above, node)
        yield above
    for child in getattr(item, "children", None) or ():
        yield from _lineages(child, above)


def _path(node: Any) -> str:
    return "" if node.get_name() is None else normal(node.get_config_path())
