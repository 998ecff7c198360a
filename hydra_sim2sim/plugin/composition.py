"""Compose a command's config with a source run in mind: its choices followed, and its snapshot as the last group."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from hydra.core.override_parser.types import Override
from omegaconf import DictConfig, OmegaConf

from hydra_sim2sim.contract.clauses import Loading
from hydra_sim2sim.contract.rules import Contract
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.job import as_written
from hydra_sim2sim.job.live_config import LiveConfig
from hydra_sim2sim.job.options import Options
from hydra_sim2sim.plugin import hydra_private
from hydra_sim2sim.plugin.run_choices import follow_choices
from hydra_sim2sim.plugin.stack import Stack
from hydra_sim2sim.report import Finding
from hydra_sim2sim.restore.edits import Assign, Edit
from hydra_sim2sim.restore.judgement import contract_for
from hydra_sim2sim.restore.reconcile import Composer
from hydra_sim2sim.restore.target import Target
from hydra_sim2sim.runs import Run, open_run
from hydra_sim2sim.tree.layering_toml import load_settings
from hydra_sim2sim.tree.search_path import Tree
from hydra_sim2sim.tree.task_folders import Layout, task_folder
from hydra_sim2sim.values.keys import Key, Value, put

SNAPSHOT_GROUP = "sim2sim/snapshot"
SNAPSHOT_OPTION = "source_run"

Compose = Callable[[list[str], Any], DictConfig]
"""Hydra's own composition, given the overrides and the `Composition` that makes its defaults list."""


class Composition(Composer):
    """One command, composed once and then again if there are values to restore.

    Attributes:
        run: The run at `path`, once composed. None for a bundle that the app checks itself.
        settings: Those of the tree's `layering.toml`.
        defaults: Hydra's defaults list, as last composed.
        findings: The config groups that followed the run, or could not.
    """

    spell_mode = "+sim2sim.mode={}"

    def __init__(self, compose: Compose, overrides: list[str], path: str | None, options: Options) -> None:
        self._compose, self._overrides, self._path, self._options = compose, overrides, path, options
        self.run: Run | None = None
        self.defaults: Any = None
        self.findings: list[Finding] = []
        self._followed: list[Override] = []
        self._snapshot: dict[Value, Value] = {}
        self._has_restored = False

    def compose(self) -> DictConfig:
        """Compose the command, with the values that are restored as its last config group."""
        return self._compose(self._overrides, self)

    def defaults_list(self, build: Callable[..., Any], repo: Any, typed: list[Override]) -> Any:
        """Make Hydra's defaults list, with the run's choices and the snapshot. They stay out of `overrides.yaml`.

        Args:
            build: Hydra's own function that makes the list from overrides.
            repo: Hydra's config repository.
            typed: The command's overrides.
        """
        is_first = self.defaults is None
        if is_first:
            tree = Tree.of_sources(repo.get_sources())
            self.settings = load_settings(tree.settings_files())
            self.run = None if self._path is None else _open_source(self._path, self.settings.contract)
            self._layout = Layout(tree, self.settings.layers)

            def stack_with(extra: list[Override]) -> Stack:
                return Stack(build([*extra, *typed], skip_missing=True), repo, self._layout, typed)

            if self.run:
                contract = contract_for(self.run, None, self._options.adjust(self.settings.contract))
                tunes = self._options.mode == "finetune"
                self._followed, self.findings = follow_choices(self.run, typed, stack_with, contract, tunes)
        self.defaults = build([*self._followed, *typed])
        if self.run:
            hydra_private.append_group(self.defaults, repo, SNAPSHOT_GROUP, SNAPSHOT_OPTION, DictConfig(self._snapshot))
        if is_first:
            self.stack = Stack(self.defaults, repo, self._layout, typed)
            self.choices = self.stack.choices
        return self.defaults

    def target(self, live: LiveConfig, contract: Contract) -> Target:
        """Describe the config as it stands, with the file or override behind each value."""
        tree, folder = self._layout.tree, task_folder(self.choices)
        origin = partial(self.stack.origin, live, contract, self.run.config_name if self.run else None)
        files = (tree.file(f"{folder}/{name}") for name in (tree.configs(folder) if folder else ()))
        texts = "\n".join(file.read_text(encoding="utf-8", errors="replace") for file in files if file)
        return replace(super().target(live, contract), origin=origin, task_files=texts)

    def restore(self, cfg: DictConfig, edits: list[Edit]) -> DictConfig:
        """Compose again with the values in the snapshot group, then make the edits that a merge cannot."""
        afterwards = []
        for edit in edits:
            if isinstance(edit, Assign) and not self._has_restored and self._merges(cfg, edit):
                put(self._snapshot, edit.key, edit.value)
            else:
                afterwards.append(edit)
        self._has_restored = True
        return super().restore(self.compose() if len(afterwards) < len(edits) else cfg, afterwards)

    def _merges(self, cfg: DictConfig, edit: Assign) -> bool:
        """Whether merging is the same as assigning: a like value into plain mappings, with no override in the way."""
        if any(_touches(layer.package, edit.key) for layer in self.stack.typed):
            return False
        node: Any = cfg
        for segment in edit.key:
            if not isinstance(node, DictConfig) or OmegaConf.get_type(node) is not dict or OmegaConf.is_readonly(node):
                return False
            node = as_written(node, segment)
        return not OmegaConf.is_config(node) or (OmegaConf.is_list(node) and isinstance(edit.value, list))


def _touches(typed: Key, key: Key) -> bool:
    return all(str(ours) == str(theirs) for ours, theirs in zip(typed, key, strict=False))


def _open_source(path: str, contract: Contract) -> Run | None:
    """Open the run; or give None for a bundle, in a tree whose `layering.toml` has `plays_bundles = true`."""
    plays_bundles, loading = contract.setting("plays_bundles"), contract.setting("checkpoint") or Loading()
    run = None if plays_bundles else open_run(path, loading)
    if run and run.file:
        return run

    from hydra_sim2sim.deploy import bundle_folder, find_files, names_a_bundle  # Most commands never need it.

    if plays_bundles:
        return None if path and names_a_bundle(path) else open_run(path, loading)
    if names_a_bundle(path) and find_files(bundle_folder(path)).configs:
        raise Sim2SimError(
            f"{path} is a deploy bundle, which has no config to hold this app's to. Give its training run, or check "
            "the bundle with sim2sim-diff. An app that reads bundles itself sets plays_bundles = true in layering.toml."
        )
    return run
