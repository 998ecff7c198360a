"""Draft the edits that move what a task's backends agree on into its base.yaml. `fixing` proves them safe."""

from hydra_sim2sim.contract.terms import term_names
from hydra_sim2sim.tree.task_folders import BASE
from hydra_sim2sim.values.keys import Key, Value, get
from layering_lint.compose.merged import equal
from layering_lint.compose.root import Root
from layering_lint.compose.source import LintSource
from layering_lint.compose.task import Task
from layering_lint.files.yaml_file import YamlFile
from layering_lint.fix.outline import Block, Outline

_ABSENT = object()


class Unfixable(Exception):
    """Why a task is left alone."""


def hoist(root: Root, task: Task, *, pin_anchors: bool) -> list[YamlFile]:
    """The files that change, the base first."""
    contract = root.contract
    parts = [task.own_part(name) for name in task.configs]
    package, first = parts[0].package, parts[0].file
    if any(part.package != package for part in parts):
        raise Unfixable("its backend files are in different packages")
    base_path = root.layout.base_in(task.folder)
    header = LintSource.package(root, first)
    blank = f"# @package {header}{first.newline}" if header else ""
    base = root.read(base_path) if base_path else YamlFile(first.path.with_name(f"{BASE}.yaml"), blank)
    outline = Outline(base, base.newline if base.text else first.newline)
    # A value that equals the app's default may not equal another option's.
    views = [*map(task.own_values, task.configs)]

    def agreed(key: Key, value: Value) -> bool:
        full = (*package, *key)
        if len(views) == 1:  # With nobody to agree with, only what a backend file may not hold moves.
            return bool(base_path) and contract.level(full).protected
        return all(equal(get(view, full, _ABSENT), value, exact=False) for view in views)

    def keeps_order(key: Key) -> bool:
        """The base's terms come first, so a term can go there only when all those before it have."""
        block: Block | None = outline.top
        for depth, segment in enumerate(key):
            above = (*package, *key[:depth])
            held = [child.name for child in block.children or ()] if block else []
            orders = [term_names(contract, above, get(view, above)) for view in views]
            if segment not in held and any(segment in order for order in orders):
                before = [order[: order.index(segment)] for order in orders if segment in order]
                if not all(set(names) <= set(held) for names in before):
                    return False
            block = block.child(segment) if block else None
        return True

    added: dict[Key, Value] = {}
    outlines = [Outline(part.file, part.file.newline, pin_anchors=pin_anchors) for part in parts]
    for part, own in zip(parts, outlines, strict=True):
        for key, trail in own.top.leaves():
            value = get(part.file.values, key)
            if get(base.values, key, _ABSENT) is _ABSENT and agreed(key, value) and keeps_order(key):
                if not outline.extendable:
                    raise Unfixable("its base.yaml is not a block mapping, so keys cannot be added to it")
                if outline.add(trail):
                    added[key] = value
    extended = base.edited(outline.text()) if added else base
    changed = []
    for part, own in zip(parts, outlines, strict=True):
        before = own.text()
        for key, trail in own.top.leaves():
            value = get(part.file.values, key)
            if equal(get(extended.values, key, _ABSENT), value, exact=True) and agreed(key, value):
                own.remove(trail, outline)
        if own.text() != before:
            changed.append(part.file.edited(own.text()))
    return [base.edited(outline.text()), *changed] if added or changed else []
