"""A task folder with its backends composed."""

import posixpath
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from hydra_sim2sim.contract.rules import Contract
from hydra_sim2sim.tree.task_folders import split_name
from hydra_sim2sim.values.keys import Key, Value, get, parse_key
from layering_lint.compose.backend import BackendComposer, quoted
from layering_lint.compose.merged import Config, Part
from layering_lint.compose.options import other_options
from layering_lint.compose.root import App, Root
from layering_lint.compose.source import LintSource
from layering_lint.compose.variants import group_variants
from layering_lint.files.config_file import ConfigFile
from layering_lint.findings import InvalidConfig, Place


@dataclass
class Task:
    root: Root
    app: App
    folder: str
    backends: list[str]
    configs: dict[str, Config] = field(default_factory=dict)
    """By backend, for those that compose as their author meant. MuJoCo, where policies are trained, is first."""
    bases: dict[str, Config] = field(default_factory=dict)
    """By backend: what the base and the app's defaults give without it."""
    failures: dict[str, InvalidConfig] = field(default_factory=dict)
    headerless: dict[str, tuple[Part, str]] = field(default_factory=dict)
    """The backend files that lack their siblings' `@package` header, and that header."""
    excused: list[Place] = field(default_factory=list)
    files: set[Path] = field(default_factory=set)
    """Every file that the task depends on."""
    alternatives: "dict[str, Task]" = field(default_factory=dict)
    """The task under each other option that could matter, such as `algo=sac`."""

    @cached_property
    def contract(self) -> Contract:
        """With the profile of the framework that the configs are written for."""
        return self.root.contract_for([config.values for config in self.configs.values()])

    @property
    def variants(self) -> dict[str, list[str]]:
        """The backends that are compared with each other, by their suffix."""
        return group_variants(self.backends, self.named_in_settings)

    @property
    def named_in_settings(self) -> set[str]:
        """The files that `layering.toml` lists as backends by name."""
        return {name for layers in self.root.layout.declared_for(self.folder) for name in layers.backends}

    @property
    def complete(self) -> bool:
        return len(self.configs) == len(self.backends)

    def file(self, backend: str) -> Path:
        return self.root.tree.file(f"{self.folder}/{backend}")

    def drop(self, backends: set[str]) -> None:
        self.backends = [name for name in self.backends if name not in backends]
        for by_backend in (self.configs, self.bases, self.failures, self.headerless):
            for name in backends:
                by_backend.pop(name, None)
        for other in self.alternatives.values():
            other.drop(backends)

    def own_part(self, backend: str) -> Part:
        return next(part for part in self.configs[backend].parts if part.name == f"{self.folder}/{backend}")

    def own_values(self, backend: str) -> dict[Value, Value]:
        """What the files in the task's folder say, without the app's defaults."""
        parts = self.configs[backend].parts
        return Config(part for part in parts if posixpath.dirname(part.name) == self.folder).raw

    def is_in_base(self, part: Part) -> bool:
        """Of the files beneath a backend: whether one is the task's own, rather than a default of the app."""
        return part.name in self._base_files

    @cached_property
    def _base_files(self) -> set[str]:
        base = self.root.layout.base_in(self.folder)
        return LintSource(self.root).layering.brought_by(base) if base else set()

    def is_foreign(self, part: Part) -> bool:
        """Whether a file belongs to another task, which this one builds on."""
        path, layout = part.name, self.root.layout
        return posixpath.dirname(path) != self.folder and (layout.is_backend(path) or layout.is_base(path))


def tasks_of(root: Root) -> Iterator[Task]:
    for folder in root.layout.task_folders():
        for app in root.apps(folder):
            yield compose_task(root, app, folder)


def compose_task(root: Root, app: App, folder: str) -> Task:
    task, base_path = Task(root, app, folder, root.layout.backends(folder)), root.layout.base_in(folder)
    by_package: dict[Key, Config] = {}
    choices = {}
    for name in sorted(task.backends, key=lambda name: split_name(name)[0] != "mujoco"):
        composer = BackendComposer(root, app, f"{folder}/{name}")
        try:
            config = composer.of_backend()
            if any(_is_misplaced(root, part) for part in config.parts):
                continue  # Every key of that file would look like drift. Its header is the one fault.
            choices[name] = composer.choices
            if base := next((part for part in config.parts if part.name == base_path), None):
                if base.package not in by_package:
                    by_package[base.package] = composer.of_base(base)
                task.bases[name] = by_package[base.package]
            task.configs[name] = config
        except InvalidConfig as error:
            task.failures[name] = error
        finally:
            task.files |= composer.files
            task.excused += composer.excused
    task.drop(_fragments(task))
    for name, package in list(_headerless(task)):
        task.headerless[name] = task.own_part(name), package
        del task.configs[name]
        task.bases.pop(name, None)
    if len(task.configs) > 1:
        first, *others = (choices[name] for name in task.configs)
        shared = {key: node for key, node in first.items() if all(key in each for each in others)}
        for key, option in other_options(root, task.contract, [*task.configs.values()], shared):
            task.alternatives[f"{key}={option}"] = _under_option(task, f"{key}={quoted(option)}")
    return task


def _under_option(task: Task, override: str) -> Task:
    """A backend that does not compose under the option is left out: the two may not be meant for each other."""
    other = Task(task.root, task.app._replace(overrides=(*task.app.overrides, override)), task.folder, task.backends)
    for name in task.configs:
        composer = BackendComposer(task.root, other.app, f"{task.folder}/{name}")
        with suppress(InvalidConfig):
            other.configs[name] = composer.of_backend()
        task.files |= composer.files
        task.excused += composer.excused
    return other


def _fragments(task: Task) -> set[str]:
    """The files that the base or the backends include, unless they are named as backends themselves."""
    pieces = {part.name for base in task.bases.values() for part in base.parts}
    users: Counter[str] = Counter()
    for name, config in task.configs.items():
        own = task.own_part(name)
        included = [part for part in config.parts if part is not own]
        users.update({part.name for part in included})
        # Of two files with names that say nothing, one may be a backend that the other builds on.
        pieces |= {part.name for part in included if split_name(name)[0] or part.package != own.package}
    pieces |= {path for path, number in users.items() if number > 1}
    named = task.named_in_settings
    peered = {name for suffix, names in task.variants.items() for name in names if not suffix or len(names) > 1}
    named |= {name for name in peered if split_name(name)[0]}
    return {name for name in task.backends if f"{task.folder}/{name}" in pieces and name not in named}


def _headerless(task: Task) -> Iterator[tuple[str, str]]:
    """The backends whose keys are meant for the package that a sibling's header names, and that package."""
    parts = {name: task.own_part(name) for name in task.configs}
    headers = {name: LintSource.package(task.root, part.file) for name, part in parts.items()}
    for name in (name for name in parts if not headers[name]):
        keys = get(task.own_values(name), parts[name].package)
        for sibling, header in headers.items():
            package = parts[sibling].package
            theirs = get(task.configs[sibling].raw, package)
            shares_keys = isinstance(keys, dict) and isinstance(theirs, dict) and keys.keys() & theirs.keys()
            if header and package != parts[name].package and shares_keys:
                yield name, header
                break


def ignored_header(root: Root, file: ConfigFile) -> tuple[str, Place] | None:
    """The package that a file asks for and the line that does, if Hydra will not see it and that matters."""
    written = None if LintSource.package(root, file) else file.written_package()
    at_top = "/" not in root.config_path(file.path)
    return None if written is None or (at_top and written[0] == "_global_") else written


def _is_misplaced(root: Root, part: Part) -> bool:
    header = ignored_header(root, part.file)
    return header is not None and parse_key(header[0].removeprefix("_global_")) != part.package
