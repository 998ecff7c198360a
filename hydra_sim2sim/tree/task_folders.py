"""Which files of a tree are backend files, and which `base.yaml` lies beneath each."""

import posixpath
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from hydra_sim2sim.tree.search_path import Tree

TASK_GROUP = "task"
BASE = "base"
SIMULATORS = frozenset(
    {"mujoco", "motrix", "mjx", "mjwarp", "newton", "genesis", "isaacgym", "isaacsim", "isaaclab", "drake", "pybullet"}
)


class DeclaredLayers(NamedTuple):
    """A `[[layers]]` entry of `layering.toml`."""

    group: str
    backends: tuple[str, ...] = ()
    """The backend files in the group and in the folders below it; every file but the base if empty."""
    config_name: str | None = None
    overrides: tuple[str, ...] = ()


class Layout:
    def __init__(self, tree: Tree, declared: Iterable[DeclaredLayers] = ()) -> None:
        self.tree = tree
        self.declared = tuple(declared)
        self._backends: dict[str, list[str]] = {}

    def backends(self, folder: str) -> list[str]:
        """The names of a folder's backend files; none unless it is a task folder."""
        if folder not in self._backends:
            declared = [layers for layers in self.declared if f"{folder}/".startswith(f"{layers.group}/")]
            is_task = folder.startswith(f"{TASK_GROUP}/")
            names = [name for name in self.tree.configs(folder) if name != BASE] if is_task or declared else []
            if not (is_task and SIMULATORS.intersection(names)):
                names = [name for name in names if any(name in (layers.backends or names) for layers in declared)]
            self._backends[folder] = names
        return self._backends[folder]

    def task_folders(self) -> Iterator[str]:
        groups = dict.fromkeys([TASK_GROUP, *(layers.group for layers in self.declared)])
        folders = dict.fromkeys(folder for group in groups for folder in (group, *self.tree.folders(group)))
        return (folder for folder in folders if self.backends(folder))

    def is_backend(self, config_path: str) -> bool:
        folder, name = posixpath.split(config_path)
        return name in self.backends(folder)

    def is_base(self, config_path: str) -> bool:
        folder, name = posixpath.split(config_path)
        return name == BASE and bool(self.backends(folder))

    def base_in(self, folder: str) -> str | None:
        """The config path of a task folder's base, if it has one."""
        base = f"{folder}/{BASE}"
        return base if self.backends(folder) and self.tree.file(base) else None

    def base_of(self, config_path: str) -> str | None:
        return self.base_in(posixpath.dirname(config_path)) if self.is_backend(config_path) else None


def normal(config_path: str) -> str:
    """One spelling for the several that Hydra accepts."""
    return posixpath.normpath(config_path).lstrip("/").removesuffix(".yaml")
