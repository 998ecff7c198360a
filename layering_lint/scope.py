"""What the command was asked to look at."""

from collections.abc import Iterable
from pathlib import Path

from hydra_sim2sim.tree.search_path import SETTINGS_FILE
from layering_lint.compose.task import Task


class Scope:
    def __init__(self, paths: Iterable[str], excluded: Iterable[str] = ()) -> None:
        self.paths = [*map(_absolute, paths)]
        self._included = {path.parent if path.name == SETTINGS_FILE else path for path in self.paths}
        self._excluded = {*map(_absolute, excluded)}

    def excludes(self, path: Path) -> bool:
        return _within(path, self._excluded)

    def has_file(self, file: Path) -> bool:
        return _within(file, self._included) and not self.excludes(file)

    def has_task(self, task: Task) -> bool:
        """A task counts whole if it depends on any of the paths: an edit to one backend shows up in another."""
        return any(map(self.has_file, task.files)) and not self.excludes(task.root.path / task.folder)

    def excluded_backends(self, task: Task) -> set[str]:
        return {name for name in task.backends if self.excludes(task.file(name))}


def _absolute(text: str) -> Path:
    """A file that is a link keeps its own name, since that is the name Hydra knows it by."""
    path = Path(text)
    return path.parent.resolve() / path.name if path.is_file() else path.resolve()


def _within(path: Path, tops: set[Path]) -> bool:
    return bool(tops) and (path in tops or not tops.isdisjoint(path.parents))
