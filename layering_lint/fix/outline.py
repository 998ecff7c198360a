"""A YAML file as nested blocks of its own lines, so that keys can move between files without being reformatted."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from ruamel.yaml.nodes import MappingNode, ScalarNode

from hydra_sim2sim.tree.positions import Node, name_of
from hydra_sim2sim.tree.provenance import MISSING
from hydra_sim2sim.values.keys import Key, Value
from layering_lint.files.config_file import ConfigFile


@dataclass(eq=False)
class Block:
    """A key of a block mapping. Anything else (a scalar, a list, a `{flow: mapping}`, an anchor) moves only whole."""

    name: Value = None
    indent: int = 0
    gap: list[str] = field(default_factory=list)
    """The blank lines and loose comments above it, which stay where they are."""
    lines: list[str] = field(default_factory=list)
    """The comment directly above the key, the key's line, and the value's lines unless it has children."""
    comments: list[str] = field(default_factory=list)
    children: "list[Block] | None" = None
    pinned: bool = False
    """Whether it must stay in its file, as the defaults list must."""

    def child(self, name: Value) -> "Block | None":
        return self._by_name.get(name)

    def append(self, child: "Block") -> None:
        self.children = self.children or []
        self.children.append(child)
        self._by_name.setdefault(child.name, child)

    def pop(self, child: "Block") -> "Block | None":
        """Take a child out, and return the one that followed it."""
        siblings = self.children or []
        position = siblings.index(child)
        del siblings[position]
        self._by_name.pop(child.name, None)
        return siblings[position] if position < len(siblings) else None

    @cached_property
    def _by_name(self) -> "dict[Value, Block]":
        return {child.name: child for child in reversed(self.children or [])}

    def leaves(self, key: Key = (), above: "tuple[Block, ...]" = ()) -> "Iterator[tuple[Key, tuple[Block, ...]]]":
        """The key of each value that is free to move, with the blocks that lead to it."""
        for child in list(self.children or ()):
            if child.children is not None:
                yield from child.leaves((*key, child.name), (*above, child))
            elif not child.pinned:
                yield (*key, child.name), (*above, child)

    def render(self) -> Iterator[str]:
        yield from (*self.gap, *self.lines)
        for child in self.children or ():
            yield from child.render()


class Outline:
    def __init__(self, file: ConfigFile, newline: str, *, pin_anchors: bool = True) -> None:
        self._file, self._newline, self._pin_anchors = file, newline, pin_anchors
        self._lines = [line if line.endswith(("\n", "\r")) else line + newline for line in file.lines]
        self._next = 1
        self.top = Block(children=self._blocks(file.node, len(self._lines) + 1))
        self._tail = self._lines[self._next - 1 :]
        if file.node is None:  # Only comments: they are the file's head.
            self.top.lines, self._tail = self._tail, []
        elif self.top.children:
            first = self.top.children[0]
            self.top.lines, first.gap = first.gap, []

    @property
    def extendable(self) -> bool:
        return self.top.children is not None or not self._file.values

    def text(self) -> str:
        return "".join([*self.top.render(), *self._tail])

    def add(self, trail: tuple[Block, ...], places_before: Callable[[Key, Value], Iterable[Value]]) -> bool:
        """Copy the last of another file's blocks, under the same parents. False if one cannot be extended here.

        `places_before` gives the names that must precede a new one in a mapping. Each is written as `???`.
        """
        parent, depth = self.top, 0
        while own := parent.child(trail[depth].name):
            if own.children is None or depth == len(trail) - 1:
                return False
            parent, depth = own, depth + 1
        for position, block in enumerate(trail[depth:], depth):
            siblings = parent.children or []
            step = block.indent - trail[position - 1].indent if position else 0
            copy = Block(block.name, siblings[0].indent if siblings else parent.indent + step)
            for name in places_before(tuple(each.name for each in trail[:position]), block.name):
                line = f"{_as_key(name)}: {MISSING}"
                parent.append(Block(name, copy.indent, lines=[f"{' ' * copy.indent}{line}{self._newline}"]))
            lines = block.lines if block.children is None else [_without_comment(block)]
            copy.lines = [self._moved(line, copy.indent - block.indent) for line in lines]
            copy.comments = list(block.comments) if block.children is None else []
            copy.children = None if block.children is None else []
            copy.gap = [self._newline] if parent.children and any(not line.strip() for line in block.gap) else []
            parent.append(copy)
            parent = copy
        return True

    def remove(self, trail: tuple[Block, ...], heir: "Outline") -> None:
        """Take out a block and the parents that it empties. Their comments go to the same keys in `heir`."""
        for depth in range(len(trail), 0, -1):
            block, parent = trail[depth - 1], trail[depth - 2] if depth > 1 else self.top
            if block.children:
                return
            heir._inherit(trail[:depth], block.comments)
            loose = block.gap if any(line.strip() for line in block.gap) else []
            if following := parent.pop(block):
                following.gap = [*loose, *following.gap] if loose else following.gap or block.gap
            else:
                heir._inherit(trail[:depth], [line.strip() for line in loose if line.strip()])

    def _inherit(self, trail: tuple[Block, ...], comments: list[str]) -> None:
        own = self.top
        for block in trail:
            found = own.child(block.name)
            if found is None:
                break
            own = found
        new = [comment for comment in dict.fromkeys(comments) if comment not in own.comments]
        own.comments += new
        place = next((n for n, line in enumerate(own.lines) if not line.lstrip().startswith("#")), len(own.lines))
        own.lines[place:place] = [f"{' ' * own.indent}{comment}{self._newline}" for comment in new]

    def _moved(self, line: str, shift: int) -> str:
        line = line.rstrip("\r\n")
        spaces = len(line) - len(line.lstrip(" "))
        return (" " * max(spaces + shift, 0) + line[spaces:] if line else "") + self._newline

    def _blocks(self, node: Node, limit: int) -> list[Block] | None:
        """The entries of a block mapping whose lines end before line `limit`."""
        file = self._file
        if not isinstance(node, MappingNode) or node.flow_style:
            return None
        places = [file.at(name.start_mark.index) for name, _ in node.value]
        lines = [place.line for place in places]
        # `? key` and `*alias : value` do not start their lines, or do not lie in order.
        if any(place.source[: place.column - 1].strip() for place in places) or lines != sorted({*lines}):
            return None
        if lines[0] < self._next:
            return None
        rows = zip(node.value, lines, [*lines[1:], limit], strict=True)
        return [self._block(name, value, line, end) for (name, value), line, end in rows]

    def _block(self, name: Node, value: Node, line: int, limit: int) -> Block:
        file, indent = self._file, name.start_mark.column
        start = line
        # What stands above a file's first key describes the file.
        while 1 < self._next < start and file.is_filler(start - 1) and file.lines[start - 2].find("#") == indent:
            start -= 1
        block = Block(name_of(name), indent, gap=self._lines[self._next - 1 : start - 1])
        self._next = line + 1
        merges = isinstance(value, MappingNode) and any(inner.value == "<<" for inner, _ in value.value)
        block.children = None if value.anchor or merges else self._blocks(value, limit)
        if block.children is None:
            while limit - 1 > line and (file.is_filler(limit - 1) or file.lines[limit - 2].rstrip() == "..."):
                limit -= 1
            self._next = limit
        end = line + 1 if block.children is not None else limit
        block.lines = self._lines[start - 1 : end - 1]
        block.comments = [comment for number in range(start, end) if (comment := file.comment(number))]
        tied = self._pin_anchors and block.children is None and (_has_anchor(name) or _has_anchor(value))
        block.pinned = (
            tied or name.value == "<<" or (indent == self._file.node.start_mark.column and name.value == "defaults")
        )
        return block


def _as_key(name: Value) -> str:
    """Text is quoted unless it is a plain word that YAML reads as text."""
    is_word = isinstance(name, str) and re.fullmatch(r"(?!(?i:yes|no|on|off|true|false|null)$)[^\W\d]\w*", name)
    return name if is_word else json.dumps(name, ensure_ascii=False)


def _without_comment(parent: Block) -> str:
    """A parent's own line. Its comments follow only when the whole of it has moved."""
    line = parent.lines[-1].rstrip()
    return line.removesuffix(parent.comments[-1]).rstrip() if parent.comments else line


def _has_anchor(node: Node) -> bool:
    """An alias counts: it is the anchored node itself."""
    if node.anchor or isinstance(node, ScalarNode):
        return bool(node.anchor)
    inside = (each for pair in node.value for each in pair) if isinstance(node, MappingNode) else node.value
    return any(map(_has_anchor, inside))
