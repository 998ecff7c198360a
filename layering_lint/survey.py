"""What the rules look at: the composed tasks and the files that the command was asked about."""

from dataclasses import dataclass, field
from pathlib import Path

from layering_lint.compose.root import Root
from layering_lint.compose.source import LintSource
from layering_lint.compose.task import Task, tasks_of
from layering_lint.differences.fault import Fault
from layering_lint.differences.faults import faults_of
from layering_lint.differences.pins import apply_waivers
from layering_lint.files.config_file import ConfigFile
from layering_lint.files.waiver import Waiver
from layering_lint.findings import InvalidConfig
from layering_lint.scope import Scope


@dataclass
class Survey:
    scope: Scope
    roots: list[Root]
    tasks: list[Task] = field(default_factory=list)
    files: list[tuple[Root, ConfigFile]] = field(default_factory=list)
    errors: list[InvalidConfig] = field(default_factory=list)
    """The files that cannot be read, and the backends that do not compose."""
    faults: list[Fault] = field(default_factory=list)
    waived: list[Fault] = field(default_factory=list)
    pins: dict[Waiver, set[str]] = field(default_factory=dict)
    """For each waiver that has a use: the pins of the differences on its line. One of a defaults entry has none."""
    unsure: set[Path] = field(default_factory=set)
    """The files whose waivers may have uses that were not seen."""
    partial: set[Path] = field(default_factory=set)
    """The roots of which some task or file was left out, or is broken."""

    @property
    def waivers(self) -> list[Waiver]:
        return [waiver for _, file in self.files for waiver in file.waivers]


def survey(roots: list[Root], scope: Scope) -> Survey:
    found = Survey(scope, roots)
    for root in roots:
        _add_root(found, root)
    return found


def _add_root(found: Survey, root: Root) -> None:
    scope = found.scope
    paths = set(filter(scope.has_file, root.files))
    for task in tasks_of(root):
        wanted, excluded = scope.has_task(task), scope.excluded_backends(task)
        task.drop(excluded)
        whole = task.complete and not excluded
        found.unsure |= set() if whole else task.files
        found.partial |= set() if wanted and whole else {root.path}
        for place in task.excused:
            for waiver in root.workspace.read(place.path).waivers_of(place):
                found.pins.setdefault(waiver, set())
        standing, waived = apply_waivers(faults_of(task), found.pins)
        if wanted:
            found.faults += standing
            found.waived += waived
            paths |= {path for path in task.files if not scope.excludes(path)}
            found.tasks.append(task)
            found.errors += task.failures.values()
    for path in paths:
        try:
            file = root.workspace.read(path)
            LintSource.package(root, file)  # Raises if Hydra cannot read the header.
        except InvalidConfig as error:
            found.errors.append(error)
            found.partial.add(root.path)
            continue
        found.files.append((root, file))
        if not path.is_relative_to(root.path):
            found.unsure.add(path)
