"""Compose a command's config with a source run in mind: its choices followed, and its snapshot as the last group."""

from collections.abc import Callable, Mapping
from itertools import compress
from typing import Any

from hydra.core.config_store import ConfigStore
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from omegaconf import DictConfig, OmegaConf

from hydra_sim2sim.contract.difference import Difference
from hydra_sim2sim.contract.rules import Contract
from hydra_sim2sim.job.live_config import LiveConfig
from hydra_sim2sim.job.options import Options
from hydra_sim2sim.plugin.origins import Origins
from hydra_sim2sim.plugin.run_choices import follow_choices
from hydra_sim2sim.plugin.source_run import open_source
from hydra_sim2sim.plugin.stack import Stack
from hydra_sim2sim.restore.edits import Assign, Edit, apply
from hydra_sim2sim.restore.judge import contract_for
from hydra_sim2sim.restore.target import Origin
from hydra_sim2sim.runs import Run
from hydra_sim2sim.tree.layering_toml import Settings, load_settings
from hydra_sim2sim.tree.search_path import Tree
from hydra_sim2sim.tree.task_folders import Layout, normal
from hydra_sim2sim.values.keys import Key, Value, put
from hydra_sim2sim.values.nodes import as_written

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
    settings: Settings
    """Of the tree's `layering.toml`."""

    def __init__(self, compose: Compose, overrides: list[str], path: str | None, options: Options) -> None:
        self.run: Run | None = None
        """The run at `path`, once composed. None for a bundle that the app checks itself."""
        self._path = path
        self._options = options
        self.followed: list[Override] = []
        self.warnings: list[str] = []
        self._compose = compose
        self._overrides = overrides
        self._tree: Tree | None = None
        self._origins: Origins | None = None
        self._has_restored = False

    def compose(self, snapshot: dict[Value, Value] | None = None) -> DictConfig:
        if self._path is None:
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
            self.settings = load_settings(self._tree.settings_files())
            self.run = None if self._path is None else open_source(self._path, self.settings.contract)
            layout = Layout(self._tree, self.settings.layers)

            def stack_with(extra: list[Override]) -> Stack:
                return Stack(build([*extra, *typed], skip_missing=True), repo, layout, typed)

            if self.run:
                contract = contract_for(self.run, None, self._options.adjust(self.settings.contract))
                self.followed, self.warnings = follow_choices(self.run, typed, stack_with, contract)
        last = [OverridesParser.create().parse_override(f"+{SNAPSHOT_GROUP}={SNAPSHOT_OPTION}")] if self.run else []
        self.defaults = build([*self.followed, *typed, *last])
        if is_first:
            self.stack = Stack(self.defaults, repo, layout, typed)
        return self.defaults

    @property
    def choices(self) -> Mapping[str, str | None]:
        return self.stack.choices

    def origin(self, live: LiveConfig, contract: Contract, difference: Difference) -> Origin:
        if self._origins is None:
            trained_with = self.run and self.run.config_name
            own_primary = self.stack.primary if trained_with and normal(trained_with) != self.stack.primary else None
            self._origins = Origins(self.stack.files + self.stack.typed, self._tree or Tree([]), own_primary)
        return self._origins.of(difference, live, contract)

    def restore(self, cfg: DictConfig, edits: list[Edit]) -> DictConfig:
        """Values arrive through the snapshot group. A merge cannot delete or reorder, so that is done afterwards."""
        merges = [not self._has_restored and self._merges(cfg, edit) for edit in edits]
        self._has_restored = True
        snapshot: dict[Value, Value] = {}
        for edit in compress(edits, merges):
            if isinstance(edit, Assign):
                put(snapshot, edit.key, edit.value)
        cfg = self.compose(snapshot) if snapshot else cfg
        apply(cfg, [edit for edit, merged in zip(edits, merges, strict=True) if not merged])
        return cfg

    def _merges(self, cfg: DictConfig, edit: Edit) -> bool:
        """Whether merging is the same as assigning: a like value into plain mappings, with no override in the way."""
        if not isinstance(edit, Assign) or any(_touches(layer.package, edit.key) for layer in self.stack.typed):
            return False
        node: Any = cfg
        for segment in edit.key:
            if not isinstance(node, DictConfig) or OmegaConf.get_type(node) is not dict or OmegaConf.is_readonly(node):
                return False
            node = as_written(node, segment)
        return not OmegaConf.is_config(node) or (OmegaConf.is_list(node) and isinstance(edit.value, list))


def _touches(typed: Key, key: Key) -> bool:
    return all(str(ours) == str(theirs) for ours, theirs in zip(typed, key, strict=False))
