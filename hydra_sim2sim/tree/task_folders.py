"""Which files of a tree are backend files, and which `base.yaml` lies beneath each."""

import posixpath
import re
from collections.abc import Iterable, Iterator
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
        """The names of a folder's backend files; none unless it is a task folder."""
        if folder not in self._backends:
            declared = self.declared_for(folder)
            is_task = folder.startswith(f"{TASK_GROUP}/")
            names = [name for name in self.tree.configs(folder) if name != BASE] if is_task or declared else []
            if not (is_task and _names_backends(names)):
                names = [name for name in names if any(name in (layers.backends or names) for layers in declared)]
            self._backends[folder] = names
        return self._backends[folder]

    def declared_for(self, folder: str) -> list[DeclaredLayers]:
        return [layers for layers in self.declared if f"{folder}/".startswith(f"{layers.group}/")]

    def named_in_settings(self, folder: str) -> set[str]:
        """The files that `layering.toml` lists as backends by name."""
        return {name for layers in self.declared_for(folder) for name in layers.backends}

    def variants(self, folder: str, names: list[str]) -> dict[str, list[str]]:
        """Backends by the suffix that they share: "" for `mujoco` and `motrix`, "flat" for `mujoco_flat`.

        A file that shares its suffix with none is a variant only if its simulator is compared through another file.
        So `mujoco_hora` beside `mujoco` is one, and `motrix_gpu` beside `mujoco` is a plain backend.
        """
        suffixes = sorted({split_name(name)[1] for name in names}, key=len, reverse=True)
        variants: dict[str, list[str]] = {}
        for name in names:
            simulator, suffix = split_name(name)
            if not simulator:  # One that we do not know, as in `superdex_flat`.
                suffix = next((each for each in suffixes if name.replace("-", "_").endswith(f"_{each}")), "")
            variants.setdefault(suffix, []).append(name)
        lone = {group[0]: suffix for suffix, group in variants.items() if suffix and len(group) == 1}
        compared = {_simulator(name) for name in names if name not in lone}
        for name, suffix in lone.items():
            if name in self.named_in_settings(folder) or _simulator(name) not in compared:
                variants.setdefault("", []).extend(variants.pop(suffix))
        return variants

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


def is_layered(tree: Tree) -> bool:
    """Whether an app's tree shows that it uses us."""
    return bool(tree.settings_files()) or any(Layout(tree).task_folders())


def split_name(name: str) -> tuple[str, str]:
    """The simulator that a file is named for and the suffix of its variant; both empty if it is named for none."""
    simulator, *words = re.split("[_-]", name)
    while words and words[0] in (*SIMULATORS, "warp"):  # `mujoco_warp` and `isaaclab_newton` are simulators too.
        del words[0]
    return (simulator, "_".join(words)) if simulator in SIMULATORS else ("", "")


def _simulator(name: str) -> str:
    """A file's name without its variant's suffix."""
    return name.replace("-", "_").removesuffix(f"_{split_name(name)[1]}")


def _names_backends(names: list[str]) -> bool:
    """Whether a file is named for a simulator beyond doubt, or two simulators have the same suffix.

    One suffixed name proves nothing: a suite of benchmarks has `mujoco_hopper` beside `atari_pong`.
    """
    found = {pair for pair in map(split_name, names) if pair[0]}
    certain = any(not suffix and simulator not in _AMBIGUOUS for simulator, suffix in found)
    return certain or len({suffix for _, suffix in found}) < len(found)


def normal(config_path: str) -> str:
    """One spelling for the several that Hydra accepts."""
    return posixpath.normpath(config_path).lstrip("/").removesuffix(".yaml")
