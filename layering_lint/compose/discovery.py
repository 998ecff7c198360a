"""Find the config roots that some paths hold or lie in."""

import os
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path

from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.tree.layering_toml import load_settings
from hydra_sim2sim.tree.search_path import SETTINGS_FILE, Tree
from hydra_sim2sim.tree.task_folders import TASK_GROUP, Layout

_NOT_CONFIGS = frozenset({"__pycache__", "node_modules", "site-packages"})


def find_roots(paths: Iterable[Path], excludes: Callable[[Path], bool]) -> list[Path]:
    """A path outside any root is searched; one inside a root stands for that root."""
    roots: set[Path] = set()
    for path in paths:
        if not path.exists():
            raise Sim2SimError(f"{path} does not exist.")
        if excludes(path):
            continue
        folder = path.parent if path.name == SETTINGS_FILE else path
        below = [each for each, _ in _walk(folder, excludes) if is_root(each)]
        roots.update(below or islice(filter(is_root, folder.parents), 1))
    distinct: dict[tuple[Path, ...], Path] = {}
    for root in sorted(roots, key=lambda root: (root != root.resolve(), root)):  # A link and its target are one root.
        distinct.setdefault(tuple(each.resolve() for each in (root, *Tree([root]).settings_files())), root)
    return sorted(distinct.values())


def is_root(folder: Path) -> bool:
    tree = Tree([folder])
    files = tree.settings_files()
    if not files and not (folder / TASK_GROUP).is_dir():
        return False
    return any(Layout(tree, load_settings(files).layers).task_folders())


def config_files(root: Path) -> Iterator[Path]:
    """Every YAML file of a root, except those of another root inside it."""
    inner: list[Path] = []
    for folder, names in _walk(root):
        if folder != root and is_root(folder):
            inner.append(folder)
        if not any(map(folder.is_relative_to, inner)):
            yield from (folder / name for name in sorted(names) if name.endswith(".yaml") and name[0] != ".")


def _walk(top: Path, excludes: Callable[[Path], bool] = lambda _: False) -> Iterator[tuple[Path, list[str]]]:
    """Links to folders are followed, as Hydra follows them, but never back up to a folder that leads to them."""
    entered = {top: {top.resolve(), *top.resolve().parents}}
    for name, folders, files in os.walk(top, followlinks=True):
        folder = Path(name)
        above = entered.pop(folder)
        for child in (folder / each for each in folders):
            if not (_is_foreign(child) or excludes(child)) and (real := child.resolve()) not in above:
                entered[child] = {*above, real, *real.parents}
        folders[:] = sorted(each for each in folders if folder / each in entered)
        yield folder, files


def _is_foreign(folder: Path) -> bool:
    """Hidden folders, installed packages, and the copies that a Python build leaves behind."""
    built = folder.name == "build" and os.path.isdir(folder / "lib")  # noqa: PTH112 (Path.is_dir can raise)
    return folder.name.startswith(".") or folder.name in _NOT_CONFIGS or built
