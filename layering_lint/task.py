"""A task folder with its backends composed, and how they differ from their base and from each other."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from hydra_sim2sim.values import Key, get, parse_key
from layering_lint.composing import Composition
from layering_lint.config import Config, Part
from layering_lint.findings import InvalidConfig, Place
from layering_lint.layer import Layer
from layering_lint.root import App, Root
from layering_lint.source import LintSource


@dataclass
class Task:
    root: Root
    app: App
    folder: str
    configs: dict[str, Config] = field(default_factory=dict)
    """By backend, for those that compose as their author meant. MuJoCo, where policies are trained, is first."""
    bases: dict[str, Config] = field(default_factory=dict)
    """By backend: what the base and the app's defaults give without it."""
    failures: list[InvalidConfig] = field(default_factory=list)
    headerless: list[tuple[Part, str]] = field(default_factory=list)
    """The backend files that lack their siblings' `@package` header, and that header."""
    excused: list[Place] = field(default_factory=list)
    files: set[Path] = field(default_factory=set)
    """Every file that the task depends on."""

    @property
    def complete(self) -> bool:
        return len(self.configs) == len(self.root.layout.backends(self.folder))

    def own_part(self, backend: str) -> Part:
        return next(part for part in self.configs[backend].parts if part.config_path == f"{self.folder}/{backend}")

    def is_foreign(self, part: Part) -> bool:
        """Whether a file belongs to another task, which this one builds on."""
        path, layout = part.config_path, self.root.layout
        return posixpath.dirname(path) != self.folder and (layout.is_backend(path) or layout.is_base(path))


def tasks_of(root: Root) -> Iterator[Task]:
    for folder in root.layout.task_folders():
        for app in root.apps(folder):
            yield compose_task(root, app, folder)


def compose_task(root: Root, app: App, folder: str) -> Task:
    task, base_path = Task(root, app, folder), root.layout.base_in(folder)
    by_package: dict[Key, Config] = {}
    for name in sorted(root.layout.backends(folder), key=lambda name: name != "mujoco"):
        composition = Composition(root, app, f"{folder}/{name}")
        try:
            config = composition.of_backend()
            if any(_is_misplaced(root, part) for part in config.parts):
                continue  # Every key of that file would look like drift. Its header is the one fault.
            if base := next((part for part in config.parts if part.config_path == base_path), None):
                if base.package not in by_package:
                    by_package[base.package] = composition.of_base(base)
                task.bases[name] = by_package[base.package]
            task.configs[name] = config
        except InvalidConfig as error:
            task.failures.append(error)
        finally:
            task.files |= composition.files
            task.excused += composition.excused
    for name, package in list(_headerless(task)):
        task.headerless.append((task.own_part(name), package))
        del task.configs[name]
        task.bases.pop(name, None)
    return task


def _headerless(task: Task) -> Iterator[tuple[str, str]]:
    """The backends whose keys are meant for the package that a sibling's header names, and that package."""
    parts = {name: task.own_part(name) for name in task.configs}
    headers = {name: LintSource.package(task.root, part.layer) for name, part in parts.items()}
    for name in (name for name in parts if not headers[name]):
        keys = get(parts[name].values, parts[name].package)
        for sibling, header in headers.items():
            raw, package = task.configs[sibling].raw, parts[sibling].package
            if header and package != parts[name].package and any(key in (get(raw, package) or ()) for key in keys):
                yield name, header
                break


def ignored_header(root: Root, layer: Layer) -> tuple[str, Place] | None:
    """The package that a file asks for and the line that does, if Hydra will not see it and that matters."""
    written = None if LintSource.package(root, layer) else layer.written_package()
    at_top = "/" not in root.config_path(layer.path)
    return None if written is None or (at_top and written[0] == "_global_") else written


def _is_misplaced(root: Root, part: Part) -> bool:
    header = ignored_header(root, part.layer)
    return header is not None and parse_key(header[0].removeprefix("_global_")) != part.package
