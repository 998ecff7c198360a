"""What was checked and what was not, so that "No findings" is never taken for more than it is."""

from pathlib import Path

from hydra_sim2sim.text import count
from hydra_sim2sim.tree.task_folders import TASK_GROUP
from hydra_sim2sim.values.keys import Unknown, walk
from layering_lint.differences.faults import findings_of
from layering_lint.findings import Finding
from layering_lint.survey import Survey


def summary(findings: list[Finding], survey: Survey) -> str:
    errors = sum(finding.severity == "error" for finding in findings)
    found = f"{count(errors, 'error')} and {count(len(findings) - errors, 'warning')}" if findings else "No findings"
    backends = {task.file(name) for task in survey.tasks for name in task.backends}
    tasks = {(task.root.path, task.folder) for task in survey.tasks if task.backends}
    clauses = [f"{found} in {count(len(backends), 'backend')} of {count(len(tasks), 'task')}"]
    if waived := {(finding.place, finding.key) for finding in findings_of(survey.waived, "", "warning")}:
        clauses.append(f"{len(waived)} waived")
    if unresolved := {
        (task.root.path, task.folder, key)
        for task in survey.tasks
        for config in task.configs.values()
        for key, value in walk(config.followed.values)
        if isinstance(value, Unknown) and task.root.contract.level(key).protected
    }:
        clauses.append(f"{count(len(unresolved), 'value')} compared only as text")
    return f"{'; '.join(clauses)}."


def protects(survey: Survey) -> bool:
    """Whether any backend has a protected key."""
    return any(
        any(task.root.contract.protected(each.values)) for task in survey.tasks for each in task.configs.values()
    )


def skipped_folders(survey: Survey) -> list[Path]:
    """The folders of the task group that were asked about, and that are neither a task nor a part of one."""
    composed = {file for task in survey.tasks for file in task.files}
    skipped = []
    for root, folder in ((each, name) for each in survey.roots for name in each.tree.folders(TASK_GROUP)):
        files = {root.tree.file(f"{folder}/{name}") for name in root.tree.configs(folder)}
        if any(map(survey.scope.has_file, files)) and not files & composed:
            skipped.append(root.path / folder)
    return skipped
