"""Run every rule over a root, and keep what concerns the paths that were asked about."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from hydra_sim2sim.tree.task_folders import TASK_GROUP
from hydra_sim2sim.values.keys import Key, Unknown, parse_key, walk
from layering_lint.config import Part
from layering_lint.discovery import is_root
from layering_lint.faults import faults_of
from layering_lint.findings import Finding, InvalidConfig
from layering_lint.layer import Waiver, YamlFile
from layering_lint.root import Root
from layering_lint.rules import (
    RULES,
    backend_drift,
    denied_override,
    invalid_config,
    invalid_waiver,
    package_header,
    unmatched_pattern,
    unused_waiver,
    warned_override,
)
from layering_lint.scope import Scope
from layering_lint.source import LintSource
from layering_lint.task import Task, tasks_of


@dataclass
class Report:
    """What was found in one root. It holds no config, so memory does not grow with the number of roots."""

    root: Path
    settings_files: list[Path]
    findings: list[Finding] = field(default_factory=list)
    waived: int = 0
    backends: set[str] = field(default_factory=set)
    """The config paths of the backends that were asked about."""
    unresolved: set[tuple[str, Key]] = field(default_factory=set)
    """The task and key of each protected value that only running the app would give."""
    protects: bool = False
    """Whether those backends have any protected key."""
    skipped: list[Path] = field(default_factory=list)
    """The folders of the task group that were asked about, and that are neither a task nor a part of one."""
    keys: set[Key] = field(default_factory=set)
    complete: bool = True
    """Whether every task was asked about and composed, and every file was read."""


def differences(task: Task) -> Iterator[Finding]:
    faults = faults_of(task)
    denied = [*denied_override.check(task, faults), *backend_drift.check(faults)]
    yield from denied
    told = {finding.place for finding in denied if finding.severity == "error"}
    yield from (finding for finding in warned_override.check(faults) if finding.place not in told)


def lint_root(root: Root, scope: Scope) -> Report:
    report = Report(root.path, root.tree.settings_files())
    used: set[Waiver] = set()
    waived: list[Finding] = []
    files = set(filter(scope.has_file, root.files))
    unsure: set[Path] = set()
    composed: set[Path] = set()
    for task in tasks_of(root):
        wanted, excluded = scope.has_task(task), scope.excluded_backends(task)
        task.drop(excluded)
        composed |= task.files
        whole = task.complete and not excluded
        report.complete &= wanted and whole
        unsure |= set() if whole else task.files
        for place in task.excused:
            used.update(root.workspace.layer(place.path).waivers_of(place))
        for finding in differences(task):
            waivers = root.workspace.layer(finding.place.path).waivers_of(finding.place)
            used.update(waivers)
            if wanted:
                (waived if waivers else report.findings).append(finding)
        if wanted:
            files |= {file for file in task.files if not scope.excludes(file)}
            _add_task(report, task)
    report.skipped = [*_skipped(root, files, composed)]
    report.findings += [each for each in invalid_config.check_suffixes(root) if scope.has_file(each.place.path)]
    for file in files:
        try:
            layer = root.workspace.layer(file)
            report.findings += [*package_header.check(root, layer), *invalid_waiver.check(layer)]
            if file not in unsure and file.is_relative_to(root.path):
                report.findings += unused_waiver.check(layer, used)
            if report.settings_files:
                report.keys.update(_own_keys(root, layer))
        except InvalidConfig as error:
            report.findings.append(invalid_config.check(error))
            report.complete = False
    report.findings, report.waived = _once(report.findings), len(_once(waived))
    return report


def _add_task(report: Report, task: Task) -> None:
    report.findings += [*map(invalid_config.check, task.failures.values()), *package_header.check_task(task)]
    report.backends.update(f"{task.folder}/{name}" for name in task.backends)
    for config in task.configs.values():
        report.protects = report.protects or any(task.root.contract.protected(config.values))
        for key, value in walk(config.followed.values):
            if report.settings_files:
                report.keys.add(key)
            if isinstance(value, Unknown) and task.root.contract.level(key).protected:
                report.unresolved.add((task.folder, key))


def _skipped(root: Root, asked: set[Path], composed: set[Path]) -> Iterator[Path]:
    for folder in root.tree.folders(TASK_GROUP):
        files = {root.tree.file(f"{folder}/{name}") for name in root.tree.configs(folder)}
        if files & asked and not files & composed:
            yield root.path / folder


def all_findings(reports: list[Report]) -> list[Finding]:
    findings = [finding for report in reports for finding in report.findings]
    for file in {file for report in reports for file in report.settings_files}:
        governed = [report for report in reports if file in report.settings_files]
        linted = {report.root for report in governed if report.complete}
        folders = (file.parent, *(each for each in file.parent.iterdir() if each.is_dir() and each.name[0] != "."))
        if all(folder in linted or not is_root(folder) for folder in folders):
            keys = {key for report in governed for key in report.keys}
            findings += unmatched_pattern.check(file, keys, {path for each in governed for path in each.backends})
    return _once(findings)


def _own_keys(root: Root, layer: YamlFile) -> Iterator[Key]:
    """A file's keys at its usual package, since a pattern may be meant for an option that is not the default."""
    path = root.config_path(layer.path)
    package = LintSource.package(root, layer) or ".".join(path.split("/")[:-1])
    return (key for key, _ in walk(Part.of(path, layer, parse_key(package.removeprefix("_global_"))).tree))


def _once(findings: list[Finding]) -> list[Finding]:
    """In file order. A line that several backends or apps run into is told once, as an error if it is one for any."""
    unique: dict[object, Finding] = {}
    for finding in sorted(
        findings, key=lambda finding: (finding.place, finding.severity, [*RULES].index(finding.rule))
    ):
        unique.setdefault((finding.place, finding.key or finding.message), finding)
    return list(unique.values())
