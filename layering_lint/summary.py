"""What was checked and what was not, so that "No findings" is never taken for more than it is."""

from pathlib import Path

from hydra_sim2sim.text import count
from hydra_sim2sim.tree.task_folders import BASE, TASK_GROUP
from hydra_sim2sim.values.keys import Unknown, walk
from layering_lint.compose.task import Task
from layering_lint.differences.wording import findings_of
from layering_lint.findings import LintFinding
from layering_lint.survey import Survey


def summary(findings: list[LintFinding], survey: Survey) -> str:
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
        if isinstance(value, Unknown) and task.contract.level(key).checked
    }:
        clauses.append(f"{count(len(unresolved), 'value')} compared only as text")
    if alone := sorted({name for task in survey.tasks for name in _lone_variants(task)}):
        clauses.append(f"no other backend to compare with {', '.join(alone)}")
    if titles := sorted(
        {str(task.contract.profile.title or task.contract.framework) for task in survey.tasks if task.contract.profile}
    ):
        clauses.append(f"read as {' and '.join(titles)}")
    return f"{'; '.join(clauses)}."


def _lone_variants(task: Task) -> list[str]:
    """In a folder with several variants: the backends that have no other backend, and no base, to be held against."""
    variants = task.variants if len(task.variants) > 1 else {}
    return [names[0] for suffix, names in variants.items() if len(names) == 1 and (suffix or not task.bases)]


def protects(survey: Survey) -> bool:
    """Whether any backend has a value that is checked."""
    return any(
        not isinstance(value, dict | None) and task.contract.level(key).checked
        for task in survey.tasks
        for config in task.configs.values()
        for key, value in walk(config.values)
    )


def skipped_folders(survey: Survey) -> list[Path]:
    """The folders of the task group that were asked about, and that are neither a task nor a part of one.

    A base alone leaves nothing to compare.
    """
    composed = {file for task in survey.tasks for file in task.files}
    skipped = []
    for root, folder in ((each, name) for each in survey.roots for name in each.tree.folders(TASK_GROUP)):
        files = {root.tree.file(f"{folder}/{name}") for name in root.tree.configs(folder) if name != BASE}
        if any(map(survey.scope.has_file, files)) and not files & composed:
            skipped.append(root.path / folder)
    return skipped
