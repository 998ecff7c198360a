"""Rewrite a backend file's defaults list so that its `base.yaml` is composed beneath it, once."""

import posixpath
from collections.abc import Callable, Iterator
from typing import Any

from hydra.core.default_element import DefaultsTreeNode

from hydra_sim2sim.tree.defaults_entry import SELF, parse_entry
from hydra_sim2sim.tree.task_folders import BASE, Layout, normal
from hydra_sim2sim.values.keys import Value

Reader = Callable[[str], tuple[list[Value], str | None]]
"""Gives the `defaults` list of a config that exists, as written, and its `@package` header."""


class Layering:
    """Works out where each `base.yaml` of a layout is composed."""

    def __init__(self, layout: Layout, read: Reader) -> None:
        self.layout = layout
        self._read = read

    def defaults(self, config_path: str) -> list[Value] | None:
        """Give the defaults list that Hydra should see, or None for a file that has no base."""
        base = self.layout.base_of(config_path)
        if base is None:
            return None
        entries = self._entries(config_path)
        if self.inserts(config_path):
            entries = entries if SELF in entries else [*entries, SELF]
            place = next(n for n, entry in enumerate(entries) if entry == SELF or parse_entry(entry).is_override)
            entries = [*entries[:place], f"/{base}@_here_", *entries[place:]]
        return entries

    def inserts(self, config_path: str) -> bool:
        """Tell whether the file has a base that it includes neither by name nor through a sibling beneath it."""
        base = self.layout.base_of(config_path)
        if base is None:
            return False
        entries = self._entries(config_path)
        beneath = entries[: entries.index(SELF)] if SELF in entries else entries
        if base in self._reached(config_path, entries, base, {config_path}):
            return False
        if config_path in self._reached(base, self._entries(base), None, {base}):
            return False  # It is a part of the base.
        return all(self.layout.base_of(path) != base for path in self._reached(config_path, beneath, base, set()))

    def brought_by(self, config_path: str) -> set[str]:
        """Give the paths of a config and of all that it includes."""
        return {config_path, *self._reached(config_path, self._entries(config_path), None, {config_path})}

    def drop_repeats(self, root: DefaultsTreeNode) -> bool:
        """Take each inserted base out of Hydra's defaults tree if the tree holds it already. True if one was."""
        inserted, seen = [], set()
        for above, child in descendants(root):
            path, parent = _identity(child)[0], _identity(above[-1])[0]
            if self.layout.base_of(parent) == path and self.inserts(parent):
                inserted.append((above, child))
            else:
                seen.add(_identity(child))
        dropped = False
        for above, child in inserted:
            path, package = _identity(child)
            siblings = (each for each in map(_identity, above[:-1]) if self.layout.base_of(each[0]) == path)
            # A sibling that is pulled into another package is a fragment, such as `rewards@reward`.
            if (path, package) in seen or any(theirs != package for _, theirs in siblings):
                above[-1].children = [other for other in above[-1].children or () if other is not child]
                dropped = True
            else:
                seen.add((path, package))
        return dropped

    def _entries(self, config_path: str) -> list[Value]:
        """The file's own entries, with a bare `base` made to mean the sibling.

        After `task=g1/mujoco`, Hydra looks for `base` in `task/`, not in `task/g1/`.
        """
        entries = list(self._read(config_path)[0])
        base = self.layout.base_of(config_path)
        if base is None or self.layout.tree.file(f"{config_path.partition('/')[0]}/{BASE}") not in (
            None,
            self.layout.tree.file(base),
        ):
            return entries
        for index, entry in enumerate(map(parse_entry, entries)):
            if not entry.is_choice and normal(entry.name) == BASE and not entry.name.startswith("/"):
                package = entry.package or (None if self._read(base)[1] else "_here_")
                entries[index] = f"/{base}@{package}" if package else f"/{base}"
        return entries

    def _reached(self, config_path: str, entries: list[Value], base: str | None, seen: set[str]) -> Iterator[str]:
        """The files that these entries pull in, directly or not. Given a base: it, and those in the same package."""
        included = (entry for entry in map(parse_entry, entries) if not entry.is_override)
        for name, package in ((name, entry.package) for entry in included for name in entry.configs):
            folders = [""] if name.startswith("/") else [config_path.partition("/")[0], posixpath.dirname(config_path)]
            paths = (normal(posixpath.join(folder, name)) for folder in folders)
            path = next((path for path in paths if self.layout.tree.file(path)), None)
            if path and path not in seen and (base in (None, path) or package in ("", "_here_", "_global_")):
                seen.add(path)
                yield path
                yield from self._reached(path, self._entries(path), base, seen)


def descendants(*above: DefaultsTreeNode) -> Iterator[tuple[tuple[DefaultsTreeNode, ...], Any]]:
    """Yield each node under the last of these nodes, after the nodes that lead to it."""
    for child in above[-1].children or ():
        yield above, child
        if isinstance(child, DefaultsTreeNode):
            yield from descendants(*above, child)


def _identity(item: Any) -> tuple[str, str]:
    """The config path and package of a node of the defaults tree; empty for one that loads no file."""
    default = item.node if isinstance(item, DefaultsTreeNode) else item
    if default.is_virtual() or default.is_self() or default.is_deleted() or default.get_name() in (None, "???"):
        return "", ""
    return normal(default.get_config_path()), default.get_final_package()
