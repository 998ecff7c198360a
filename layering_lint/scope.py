"""What the command was asked to look at."""

import os
from collections.abc import Iterable
from pathlib import Path

from hydra_sim2sim.tree.search_path import SETTINGS_FILE
from layering_lint.compose.task import Task


class Scope:
    def __init__(self, paths: Iterable[str], excluded: Iterable[str] = ()) -> None:
        self.paths = [*map(_absolute, paths)]
        self._included = {path.parent if path.name == SETTINGS_FILE else path for path in self.paths}
        self._real = {_real(path) for path in self._included}
        self._excluded = {path for text in excluded for path in (_absolute(text), _real(Path(text)))}

    def excludes(self, path: Path) -> bool:
        return bool(self._excluded) and any(_within(each, self._excluded) for each in (path, _real(path)))

    def has_file(self, file: Path) -> bool:
        return (_within(file, self._included) or _within(_real(file), self._real)) and not self.excludes(file)

    def has_task(self, task: Task) -> bool:
        """A task counts whole if it depends on any of the paths: an edit to one backend shows up in another."""
        return any(map(self.has_file, task.files)) and not self.excludes(task.root.path / task.folder)

    def excluded_backends(self, task: Task) -> set[str]:
        return {name for name in task.backends if self.excludes(task.file(name))}


def _absolute(text: str) -> Path:
    """A link keeps its own name, since that is the name Hydra knows it by."""
    return Path(os.path.abspath(text))  # noqa: PTH100


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # Path.resolve raises on a loop of links.


def _within(path: Path, tops: set[Path]) -> bool:
    return path in tops or not tops.isdisjoint(path.parents)
