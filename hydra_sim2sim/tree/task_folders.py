"""Which files of a tree are backend files, and which `base.yaml` lies beneath each."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from hydra_sim2sim.tree.search_path import Tree

TASK_GROUP = "task"
BASE = "base"
SIMULATORS = frozenset(
    {"mujoco", "motrix", "mjx", "mjwarp", "newton", "genesis", "isaacgym", "isaacsim", "isaaclab", "drake", "pybullet"}
)
_AMBIGUOUS = frozenset({"newton", "genesis", "drake"})
"""Simulators whose names mean other things too, as in `task/rootfind/newton.yaml`."""


@dataclass(frozen=True)
class DeclaredLayers:
    """A `[[layers]]` entry of `layering.toml`."""

    group: str
    backends: tuple[str, ...] = ()
    """The backend files in the group and in the folders below it; every file but the base if empty."""
    config_name: str | None = None
    overrides: tuple[str, ...] = ()


class Layout:
    """Sorts the files of a tree into backend files, bases and the rest."""

    def __init__(self, tree: Tree, declared: Iterable[DeclaredLayers] = ()) -> None:
        self.tree = tree
        self.declared = tuple(declared)
        self._backends: dict[str, list[str]] = {}

    def backends(self, folder: str) -> list[str]:
        """List the names of a folder's backend files; none unless it is a task folder."""
        if folder not in self._backends:
            declared = self.declared_for(folder)
            is_task = folder.startswith(f"{TASK_GROUP}/")
            names = [name for name in self.tree.configs(folder) if name != BASE] if is_task or declared else []
            if not (is_task and _names_backends(names)):
                names = [name for name in names if any(name in (layers.backends or names) for layers in declared)]
            self._backends[folder] = names
        return self._backends[folder]

    def declared_for(self, folder: str) -> list[DeclaredLayers]:
        """List the `[[layers]]` entries whose group is this folder or lies above it."""
        return [layers for layers in self.declared if f"{folder}/".startswith(f"{layers.group}/")]

    def task_folders(self) -> Iterator[str]:
        """Yield every folder that has backend files."""
        groups = dict.fromkeys([TASK_GROUP, *(layers.group for layers in self.declared)])
        folders = dict.fromkeys(folder for group in groups for folder in (group, *self.tree.folders(group)))
        return (folder for folder in folders if self.backends(folder))

    def is_backend(self, config_path: str) -> bool:
        """Tell whether a config is a backend file."""
        folder, name = posixpath.split(config_path)
        return name in self.backends(folder)

    def is_base(self, config_path: str) -> bool:
        """Tell whether a config is the base of a task folder."""
        folder, name = posixpath.split(config_path)
        return name == BASE and bool(self.backends(folder))

    def base_in(self, folder: str) -> str | None:
        """Give the config path of a task folder's base, if it has one."""
        base = f"{folder}/{BASE}"
        return base if self.backends(folder) and self.tree.file(base) else None

    def base_of(self, config_path: str) -> str | None:
        """Give the config path of the base beneath a backend file, if it has one."""
        return self.base_in(posixpath.dirname(config_path)) if self.is_backend(config_path) else None


def is_layered(tree: Tree) -> bool:
    """Tell whether an app uses us: its tree has a `layering.toml` or a task folder."""
    return bool(tree.settings_files()) or any(Layout(tree).task_folders())


def split_name(name: str) -> tuple[str, str]:
    """Split a file's name, such as `mujoco_flat`, into its simulator and suffix. Both are "" if it names none."""
    simulator, *words = re.split("[_-]", name)
    while words and words[0] in (*SIMULATORS, "warp"):  # `mujoco_warp` and `isaaclab_newton` are simulators too.
        del words[0]
    return (simulator, "_".join(words)) if simulator in SIMULATORS else ("", "")


def _names_backends(names: list[str]) -> bool:
    """Whether a file is named for a simulator beyond doubt, or two simulators have the same suffix.

    One suffixed name proves nothing: a suite of benchmarks has `mujoco_hopper` beside `atari_pong`.
    """
    found = {pair for pair in map(split_name, names) if pair[0]}
    certain = any(not suffix and simulator not in _AMBIGUOUS for simulator, suffix in found)
    return certain or len({suffix for _, suffix in found}) < len(found)


def normal(config_path: str) -> str:
    """Give a config path one spelling, with no leading slash and no suffix."""
    return posixpath.normpath(config_path).lstrip("/").removesuffix(".yaml")


def task_folder(choices: Mapping[str, str | None]) -> str | None:
    """Return the folder of the chosen backend file. It goes by names alone, since a run's folder may be gone."""
    for group, option in choices.items():
        group = group.partition("@")[0]
        folder, name = posixpath.split(normal(f"{group}/{option}"))
        if option and folder.startswith(f"{TASK_GROUP}/") and (group == TASK_GROUP or name in SIMULATORS):
            return folder
    return None
