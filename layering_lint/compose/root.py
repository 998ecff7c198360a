"""A config root: its files, its contract, and the apps that compose its backends."""

import os
from collections.abc import Iterator
from dataclasses import astuple
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from hydra_sim2sim.contract.rules import Contract
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.tree.defaults_entry import Entry, parse_entry
from hydra_sim2sim.tree.layering_toml import load_settings
from hydra_sim2sim.tree.search_path import Tree
from hydra_sim2sim.tree.task_folders import TASK_GROUP, DeclaredLayers, Layout, normal
from hydra_sim2sim.values.keys import Key, Value, get
from layering_lint.compose.discovery import config_files
from layering_lint.files.config_file import ConfigFile
from layering_lint.files.workspace import Workspace
from layering_lint.findings import InvalidConfig


class App(NamedTuple):
    """One way to compose a folder's backends."""

    config_name: str | None
    group: str
    overrides: tuple[str, ...] = ()


class _WorkspaceTree(Tree):
    """Sees broken links and the files that are not saved yet, and asks the disk about each path once."""

    def __init__(self, roots: list[Path], workspace: Workspace) -> None:
        super().__init__(roots)
        self._workspace = workspace
        self._files: dict[str, Path | None] = {}

    def file(self, config_path: str) -> Any:
        if config_path not in self._files:
            files = (root / f"{config_path}.yaml" for root in self.roots)
            found = (file for file in files if file in self._workspace.edits or os.path.lexists(file))
            self._files[config_path] = next(found, None)
        return self._files[config_path]


class Root:
    def __init__(self, path: Path, workspace: Workspace) -> None:
        self.path, self.workspace = path, workspace
        self.tree = _WorkspaceTree([path], workspace)
        self._top_level = self.tree.configs("")
        self.tree = _WorkspaceTree([path, *self._search_path()], workspace)
        self.settings = load_settings(self.tree.settings_files())
        self._contracts: dict[str | None, Contract] = {}
        self.layout = Layout(self.tree, self.settings.layers)
        self._primaries: dict[str, list[str | None]] = {}

    @cached_property
    def files(self) -> list[Path]:
        return sorted({*config_files(self.path), *self.workspace.edits})

    def contract_for(self, configs: list[Value]) -> Contract:
        """One object for each framework, since a contract remembers the level of each key."""
        contract = self.settings.contract.for_config(*configs)
        return self._contracts.setdefault(contract.framework, contract)

    def read(self, config_path: str) -> ConfigFile:
        return self.workspace.read(self.tree.file(config_path))

    def config_path(self, file: Path) -> str:
        root = next(root for root in self.tree.roots if file.is_relative_to(root))
        return normal(file.relative_to(root).as_posix())

    def apps(self, folder: str) -> list[App]:
        apps = []
        for group, _, config_name, overrides in map(
            astuple, self.layout.declared_for(folder) or [DeclaredLayers(TASK_GROUP)]
        ):
            group = TASK_GROUP if group.startswith(f"{TASK_GROUP}/") else group
            if config_name and not self.tree.file(normal(config_name)):
                raise Sim2SimError(f"{self.path} has no {normal(config_name)}.yaml, which layering.toml names.")
            names = [normal(config_name)] if config_name else self._primary_configs(group)
            apps += [App(name, group, overrides) for name in names]
        return list(dict.fromkeys(apps))

    def slot(self, config_name: str | None, group: str) -> Entry | None:
        """The entry by which a primary config, or a config that it includes, chooses from a group."""
        entries = (entry for name in self._included(config_name, set()) for entry in self._defaults(name))
        return next((entry for entry in entries if entry.chooses_from(group) and not entry.is_override), None)

    def _primary_configs(self, group: str) -> list[str | None]:
        """The top-level configs that choose from the group, less those that are only a part of another."""
        if group not in self._primaries:
            names = [name for name in self._top_level if self.slot(name, group)]
            parts = {part for name in names for part in self._included(name, set()) if part not in (name, "config")}
            fallback = "config" if "config" in self._top_level else None
            self._primaries[group] = [*sorted(set(names) - parts)] or [fallback]
        return self._primaries[group]

    def _included(self, name: str | None, seen: set[str]) -> Iterator[str]:
        if name and name not in seen and self.tree.file(name):
            seen.add(name)
            yield name
            for entry in self._defaults(name):
                if not entry.is_choice:
                    yield from self._included(normal(entry.name), seen)

    def _defaults(self, name: str) -> list[Entry]:
        return [*map(parse_entry, self._list_in(name, ("defaults",)))]

    def _list_in(self, name: str, key: Key) -> list[Value]:
        try:
            return found if isinstance(found := get(self.read(name).values, key), list) else []
        except InvalidConfig:
            return []  # Reported with the other files.

    def _search_path(self) -> list[Path]:
        """The folders of `hydra.searchpath`. A package is looked for above the root, since importing it runs code."""
        folders: dict[Path, None] = {}
        for name in self._top_level:
            for url in self._list_in(name, ("hydra", "searchpath")):
                scheme, _, location = str(url).rpartition("://")
                location = location.replace(".", "/") if scheme == "pkg" else location
                found = (above / location for above in (self.path, *self.path.parents))
                if folder := next((each.resolve() for each in found if each.is_dir()), None):
                    folders[folder] = None
        return list(folders)
