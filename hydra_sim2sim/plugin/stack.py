"""The files and overrides that a config was composed from, in order, each with how deliberately it was chosen."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from hydra.core.default_element import DefaultsTreeNode, GroupDefault
from hydra.core.override_parser.types import Override

from hydra_sim2sim.job.live_config import unresolved
from hydra_sim2sim.plugin import hydra_private
from hydra_sim2sim.restore.target import Intent
from hydra_sim2sim.tree.provenance import Layer
from hydra_sim2sim.tree.task_folders import Layout, normal
from hydra_sim2sim.values.keys import parse_key, plain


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
        self._chosen = {
            normal(f"{override.key_or_group}/{option}")
            for override in typed
            if not override.is_sweep_override() and not override.is_delete()
            for option in _options(override.value())
        }
        self._overriders = hydra_private.overriders(defaults)
        self._lineages = {_path(lineage[-1]): lineage for lineage in _lineages(defaults.defaults_tree, ())}
        self.choices: dict[str, str | None] = {}
        self.steered: set[str] = set()
        """The groups whose option is chosen by a backend file or by an option on the command line."""
        for lineage in _lineages(defaults.defaults_tree, ()):
            if isinstance(node := lineage[-1], GroupDefault):
                self.choices[node.get_override_key()] = None if node.is_deleted() else node.get_name()
                if self._intent_behind(lineage, frozenset()) == Intent.CHOSEN:
                    self.steered.add(node.get_override_key())
        rows = (row for row in defaults.defaults if not f"{row.package}.".startswith("hydra."))
        self.files = [self._file(row, repo) for row in rows]
        self.primary = next((normal(row.config_path) for row in defaults.defaults if row.primary), None)
        values = hydra_private.value_overrides(defaults)
        self.typed = [_typed(override) for override in typed if override.is_delete() or override in values]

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
