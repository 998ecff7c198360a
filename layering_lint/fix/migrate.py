"""`--fix`: migrate each task to a base.yaml, if every config that it touches still composes as before."""

import posixpath
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hydra_sim2sim.contract.rules import KeyLevel
from hydra_sim2sim.tree.defaults_entry import parse_entry
from hydra_sim2sim.tree.task_folders import BASE, normal
from hydra_sim2sim.values.keys import dotted, get, walk
from layering_lint.compose.merged import Config, equal
from layering_lint.compose.root import Root
from layering_lint.compose.source import LintSource
from layering_lint.compose.task import Task, compose_task, ignored_header, tasks_of
from layering_lint.differences.fault import Fault
from layering_lint.differences.faults import faults_of
from layering_lint.differences.sharing import ABSENT, Sharing
from layering_lint.files.config_file import ConfigFile
from layering_lint.findings import InvalidConfig
from layering_lint.fix.hoist import Unfixable, hoist
from layering_lint.scope import Scope


class Fixed(NamedTuple):
    root: Root
    """With the edits, which are not saved yet."""
    left: dict[str, str]
    """Why each task that was left alone was."""
    reordered: list[str]
    """The mappings whose keys change places. They lie outside the env and the contract, but the app might care."""


def fix_root(root: Root, scope: Scope) -> Fixed:
    tasks = original = list(tasks_of(root))
    left: dict[str, str] = {}
    wanted = [task.folder for task in tasks if scope.has_task(task)]
    pending = dict.fromkeys(wanted)
    while pending:
        folder = next(iter(pending))
        del pending[folder]
        left.pop(folder, None)
        try:
            root, composed = _fix_task(root, tasks, folder, scope)
        except (Unfixable, InvalidConfig) as reason:
            left[folder] = (
                f"the edit would break a file ({reason})" if isinstance(reason, InvalidConfig) else str(reason)
            )
            continue
        # One move can clear the way for another, and a second run must find nothing to do.
        pending |= dict.fromkeys(task.folder for task in composed if task.folder in wanted)
        fresh = {(task.app, task.folder): task for task in composed}
        tasks = [fresh.get((task.app, task.folder), task) for task in tasks]
    reordered = {key for pair in zip(original, tasks, strict=True) for key in _reordered(*pair)}
    return Fixed(root, left, sorted(reordered))


def _reordered(before: Task, after: Task) -> Iterator[str]:
    for name, config in before.configs.items():
        for key, value in walk(config.raw):
            if key and isinstance(value, dict) and list(value) != list(get(after.configs[name].raw, key)):
                yield dotted(key)


def _fix_task(root: Root, tasks: list[Task], folder: str, scope: Scope) -> tuple[Root, list[Task]]:
    """The root with one more task migrated, and the tasks that depend on the edits, composed anew."""
    own = [task for task in tasks if task.folder == folder]
    if any(task.failures for task in own):
        raise Unfixable("one of its backends does not compose")
    if scope.excluded_backends(own[0]) or scope.excludes(own[0].file(BASE) or root.path):
        raise Unfixable("one of its files is excluded")
    files = [root.read(f"{folder}/{name}") for name in own[0].backends]
    if not all(task.complete for task in own) or any(ignored_header(root, file) for file in files):
        raise Unfixable("one of its @package headers is missing, or ignored by Hydra")
    try:  # Anchors can move if every alias to them moves too, which trying it shows.
        return _proved(root, tasks, own[0], hoist(root, own[0], pin_anchors=False))
    except (Unfixable, InvalidConfig):
        return _proved(root, tasks, own[0], hoist(root, own[0], pin_anchors=True))


def _proved(root: Root, tasks: list[Task], own: Task, edits: list[ConfigFile]) -> tuple[Root, list[Task]]:
    if not edits:
        return root, []
    folder = own.folder
    files = [root.read(f"{folder}/{name}") for name in own.backends]
    if any(_is_linked(root, file) for file in [*edits, *files]):
        raise Unfixable("one of its files is reached through a symbolic link")
    fixed = Root(root.path, root.workspace.with_edits(edits))
    base = root.layout.base_in(folder)
    if base and edits[0].values != root.read(base).values and (other := _outside_user(root, tasks, base)):
        raise Unfixable(f"{root.config_path(other)}.yaml includes its base.yaml too, and would change")
    listed = [_listing_base(fixed, f"{folder}/{name}") for name in own.backends]
    fixed = Root(root.path, fixed.workspace.with_edits([file for file in listed if file]))
    touched = {file.path for file in [*edits, *files]}
    affected = [task for task in tasks if task.files & touched]
    composed = [compose_task(fixed, task.app, task.folder) for task in affected]
    for before, after in zip(affected, composed, strict=True):
        _check(before, after)
        if after.folder == folder and (group := _choice_above_base(after)):
            raise Unfixable(f"another option of {group} could override what moves, as it is composed after base.yaml")
    return fixed, composed


def _is_linked(root: Root, file: ConfigFile) -> bool:
    """A file behind a link may serve other tasks under other names. A link to the whole root is no such risk."""
    depth = root.config_path(file.path).count("/")
    return any(path.is_symlink() for path in (file.path, *list(file.path.parents)[:depth]))


def _outside_user(root: Root, tasks: list[Task], base: str) -> Path | None:
    """A file that names this base, and that is part of no task, so that composing the tasks says nothing of it."""
    for file in sorted(set(root.files).difference(*(task.files for task in tasks))):
        with suppress(InvalidConfig):  # Reported with the other files.
            defaults, above = root.workspace.read(file).defaults, Path(root.config_path(file)).parents
            entries = map(parse_entry, defaults if isinstance(defaults, list) else ())
            names = [normal(name) for entry in entries for name in entry.configs]
            if any((folder / name).as_posix() == base for folder in above for name in names):
                return file
    return None


def _choice_above_base(task: Task) -> str | None:
    """A config group that lies between the base and a backend file. Only its default option has been composed."""
    for name in task.bases:
        parts = task.configs[name].parts
        paths = [part.name for part in parts]
        between = parts[paths.index(f"{task.folder}/{BASE}") + 1 : paths.index(f"{task.folder}/{name}") + 1]
        choices = (parse_entry(entry) for part in between for entry in part.file.defaults)
        groups = tuple(f"/{choice.group}" for choice in choices if choice.is_choice)
        for folder in (posixpath.dirname(part.name) for part in between):
            if folder != task.folder and f"/{folder}".endswith(groups) and len(task.root.tree.configs(folder)) > 1:
                return folder
    return None


def _listing_base(root: Root, backend: str) -> ConfigFile | None:
    """The backend file with its base in its defaults, so that it stays whole where the plugin is not installed."""
    file, folder = root.read(backend), backend.rpartition("/")[0]
    layering = LintSource(root).layering
    if not layering.inserts(backend):
        return None
    entry, text = f"/{root.layout.base_in(folder)}@_here_", file.text
    written = entry if entry.isascii() and not set(entry) & set(" ,:#[]{}") else repr(entry)
    listed = file.positions.entries(file.node).get("defaults")
    if listed is None:
        keys = (number for number in range(1, len(file.lines) + 1) if not file.is_filler(number))
        line = next((n for n in keys if not file.lines[n - 1].startswith(("---", "%"))), len(file.lines) + 1)
        start = len("".join(file.lines[: line - 1]))
        indent = " " * (file.node.start_mark.column if file.values else 0)
        return file.edited(f"{text[:start]}{indent}defaults: [{written}, _self_]{file.newline}{text[start:]}")
    items, position = listed[1].value, (layering.defaults(backend) or []).index(entry)
    if not items:
        raise Unfixable(f"{file.path.name} has an empty defaults list; delete it")
    item = items[min(position, len(items) - 1)]
    place = file.at(item.start_mark.index)
    between = ", " if listed[1].flow_style else file.newline + place.source[: place.column - 1]
    if position < len(items):
        start, addition = item.start_mark.index, written + between
    elif listed[1].flow_style:
        start, addition = item.end_mark.index, between + written
    else:
        start, addition = item.start_mark.index + len(place.source) - place.column + 1, between + written
    return file.edited(text[:start] + addition + text[start:])


def _check(before: Task, after: Task) -> None:
    pairs = [(before, after), *((task, after.alternatives.get(option)) for option, task in before.alternatives.items())]
    for old, new in pairs:
        for name, config in old.configs.items():
            if new is None or name not in new.configs:
                raise Unfixable(f"{before.folder}/{name} would no longer compose")
            if change := _change(old, config, new.configs[name]):
                raise Unfixable(f"{change} would change in {before.folder}/{name}")
    if (errors := _errors(after)) and not _errors(before):
        key, file = dotted(errors[0].difference.key), errors[0].place.path.name
        raise Unfixable(f"{key} cannot be cut out of {file}, and would override the base")


def _errors(task: Task) -> list[Fault]:
    faults = (fault for fault in faults_of(task) if fault.kind != "restated")
    return [fault for fault in faults if fault.difference.level is KeyLevel.DENY]


def _change(task: Task, old: Config, new: Config) -> str | None:
    """The first value that differs, or the first order that differs inside the env or a protected key."""
    for one, other in ((old.values, new.values), (old.raw, new.raw)):
        for key, value in walk(one):
            theirs = get(other, key, ABSENT)
            if isinstance(value, dict) and isinstance(theirs, dict):
                if extra := [name for name in theirs if name not in value]:
                    return dotted((*key, extra[0]))
                if list(value) != list(theirs) and Sharing(task).is_contract(key):
                    return f"the order of {dotted(key)}"
            elif not equal(value, theirs, exact=True):
                return dotted(key)
    return None
