"""Compose a command's config with a source run in mind: its choices followed, and its snapshot as the last group."""

from collections.abc import Callable, Mapping
from typing import Any

from hydra.core.config_store import ConfigStore
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from omegaconf import DictConfig, OmegaConf

from hydra_sim2sim.contract.compare import Difference
from hydra_sim2sim.contract.rules import Contract
from hydra_sim2sim.job.live_config import LiveConfig
from hydra_sim2sim.plugin.origins import Origins
from hydra_sim2sim.plugin.run_choices import follow_choices
from hydra_sim2sim.plugin.stack import Stack
from hydra_sim2sim.restore.edits import Assign, Edit, apply
from hydra_sim2sim.restore.verdicts import Origin
from hydra_sim2sim.runs import Run
from hydra_sim2sim.tree.layering_toml import load_settings
from hydra_sim2sim.tree.search_path import Tree
from hydra_sim2sim.tree.task_folders import Layout
from hydra_sim2sim.values.keys import Key, put

SNAPSHOT_GROUP = "sim2sim/snapshot"
SNAPSHOT_OPTION = "source_run"

Compose = Callable[[list[str], Any], DictConfig]
"""Hydra's own composition, given the overrides and the `Composition` that makes its defaults list."""


class Composition:
    """One command, composed once and then again if there are values to restore."""

    spell_mode = "+sim2sim.mode={}"

    defaults: Any
    """Hydra's defaults list, as last composed."""
    stack: Stack
    contract: Contract
    """The tree's own, until the guard adds the command's adjustments."""

    def __init__(self, compose: Compose, overrides: list[str], run: Run | None) -> None:
        self.run = run
        self.followed: list[Override] = []
        self.warnings: list[str] = []
        self._compose = compose
        self._overrides = overrides
        self._tree: Tree | None = None
        self._origins: Origins | None = None
        self._has_restored = False

    def compose(self, snapshot: dict[Any, Any] | None = None) -> DictConfig:
        if self.run is None:
            return self._compose(self._overrides, self)
        store = ConfigStore.instance()
        store.store(SNAPSHOT_OPTION, snapshot or {}, SNAPSHOT_GROUP, package="_global_", provider="hydra-sim2sim")
        try:
            return self._compose(self._overrides, self)
        finally:
            del store.repo["sim2sim"]["snapshot"]
            if not store.repo["sim2sim"]:
                del store.repo["sim2sim"]

    def defaults_list(self, build: Callable[..., Any], repo: Any, typed: list[Override]) -> Any:
        """Called in place of Hydra's making of the defaults list. What is added here stays out of `overrides.yaml`."""
        is_first = self._tree is None
        if is_first:
            self._tree = Tree.of_sources(repo.get_sources())
            settings = load_settings(self._tree.settings_files())
            self.contract, layout = settings.contract, Layout(self._tree, settings.layers)

            def stack_with(extra: list[Override]) -> Stack:
                return Stack(build([*extra, *typed], skip_missing=True), repo, layout, typed)

            if self.run:
                self.followed, self.warnings = follow_choices(self.run, typed, stack_with, self.contract)
        last = [OverridesParser.create().parse_override(f"+{SNAPSHOT_GROUP}={SNAPSHOT_OPTION}")] if self.run else []
        self.defaults = build([*self.followed, *typed, *last])
        if is_first:
            self.stack = Stack(self.defaults, repo, layout, typed)
        return self.defaults

    @property
    def choices(self) -> Mapping[str, str | None]:
        return self.stack.choices

    def origin(self, difference: Difference, live: LiveConfig) -> Origin:
        self._origins = self._origins or Origins(
            self.stack.files + self.stack.typed, self._tree or Tree([]), self.contract
        )
        return self._origins.of(difference, live)

    def restore(self, cfg: DictConfig, edits: list[Edit]) -> DictConfig:
        """Values arrive through the snapshot group. A merge cannot delete or reorder, so that is done afterwards."""
        merged = [] if self._has_restored else [edit for edit in edits if self._merges(cfg, edit)]
        self._has_restored = True
        if merged:
            snapshot: dict[Any, Any] = {}
            for edit in merged:
                put(snapshot, edit.key, edit.value)  # type: ignore[union-attr]
            cfg = self.compose(snapshot)
        apply(cfg, [edit for edit in edits if not any(edit is other for other in merged)])
        return cfg

    def _merges(self, cfg: DictConfig, edit: Edit) -> bool:
        """Whether merging is the same as assigning: a like value into plain mappings, with no override in the way."""
        if not isinstance(edit, Assign) or any(_touches(layer.package, edit.key) for layer in self.stack.typed):
            return False
        node: Any = cfg
        for segment in edit.key:
            if not isinstance(node, DictConfig) or OmegaConf.get_type(node) is not dict or OmegaConf.is_readonly(node):
                return False
            node = dict(node.items_ex(resolve=False)).get(segment)
        return not OmegaConf.is_config(node) or (OmegaConf.is_list(node) and isinstance(edit.value, list))


def _touches(typed: Key, key: Key) -> bool:
    return all(str(ours) == str(theirs) for ours, theirs in zip(typed, key, strict=False))
