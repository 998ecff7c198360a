"""Draft the edits that move what a task's backends agree on into its base.yaml. `migrate` proves them safe."""

from collections.abc import Iterator
from itertools import takewhile

from hydra_sim2sim.tree.task_folders import BASE
from hydra_sim2sim.values.keys import Key, Value, get
from layering_lint.compose.merged import equal
from layering_lint.compose.root import Root
from layering_lint.compose.source import LintSource
from layering_lint.compose.task import Task
from layering_lint.differences.sharing import ABSENT, Sharing
from layering_lint.files.config_file import ConfigFile
from layering_lint.fix.outline import Outline


class Unfixable(Exception):
    """Why a task is left alone."""


def hoist(root: Root, task: Task, *, pin_anchors: bool) -> list[ConfigFile]:
    """The files that change, the base first."""
    parts = [task.own_part(name) for name in task.configs]
    package, first = parts[0].package, parts[0].file
    if any(part.package != package for part in parts):
        raise Unfixable("its backend files are in different packages")
    base_path = root.layout.base_in(task.folder)
    header = LintSource.package(root, first)
    blank = f"# @package {header}{first.newline}" if header else ""
    base = root.read(base_path) if base_path else ConfigFile(first.path.with_name(f"{BASE}.yaml"), blank)
    outline = Outline(base, base.newline if base.text else first.newline)
    sharing = Sharing(task)
    held: dict[Key, Iterator[Value]] = {}

    def places_before(key: Key, name: Value) -> Iterator[Value]:
        """The names that a mapping of the base must hold before this one, and has not been given yet."""
        if sharing.is_contract((*package, *key)) and name in (queue := sharing.queue((*package, *key))):
            yield from takewhile(lambda each: each != name, held.setdefault(key, iter(queue)))

    added = False
    outlines = [Outline(part.file, part.file.newline, pin_anchors=pin_anchors) for part in parts]
    for part, own in zip(parts, outlines, strict=True):
        for key, trail in own.top.leaves():
            full, value = (*package, *key), get(part.file.values, key)
            if (
                get(base.values, key, ABSENT) is ABSENT
                and sharing.belongs_in_base(full, value)
                and sharing.has_room_for(full)
            ):
                if not outline.extendable:
                    raise Unfixable("its base.yaml is not a block mapping, so keys cannot be added to it")
                added |= outline.add(trail, places_before)
    extended = base.edited(outline.text()) if added else base
    changed = []
    for part, own in zip(parts, outlines, strict=True):
        before = own.text()
        for key, trail in own.top.leaves():
            value = get(part.file.values, key)
            in_base = equal(get(extended.values, key, ABSENT), value, exact=True)
            if in_base and sharing.belongs_in_base((*package, *key), value):
                own.remove(trail, outline)
        if own.text() != before:
            changed.append(part.file.edited(own.text()))
    return [base.edited(outline.text()), *changed] if added or changed else []
