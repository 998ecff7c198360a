"""One YAML file: its values, and where its keys, comments and waivers stand.

Positions come from ruamel.yaml, and only when something asks for them: most files of most trees have no finding.
"""

import re
import warnings
from bisect import bisect_right
from functools import cached_property
from pathlib import Path

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.nodes import ScalarNode, SequenceNode

from hydra_sim2sim.tree.positions import Node, Positions
from hydra_sim2sim.values.keys import Key, Value
from layering_lint.files.reading import Unreadable, read_values
from layering_lint.files.waiver import WAIVER, Waiver
from layering_lint.findings import InvalidConfig, Place

BOM = "\ufeff"

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_PACKAGE = re.compile(r"#+\s*@package\s+(\S+)\s*")


class ConfigFile:
    def __init__(self, path: Path, content: str) -> None:
        self.path = path
        self.content = content
        """As saved, with its byte-order mark and line ends."""
        self.text = content.removeprefix(BOM)
        self.lines: list[str] = _LINE.findall(self.text)
        try:
            self.values = read_values(self.text)
        except Unreadable as error:
            raise InvalidConfig(self.place(error.key) if error.key else self.at(error.offset), str(error)) from None

    @property
    def defaults(self) -> Value:
        return self.values.get("defaults", []) if isinstance(self.values, dict) else []

    @property
    def newline(self) -> str:
        found = re.search(r"\r\n|\r|\n", self.text)
        return found[0] if found else "\n"

    def edited(self, text: str) -> "ConfigFile":
        return ConfigFile(self.path, BOM + text if self.content.startswith(BOM) else text)

    def line_at(self, offset: int) -> int:
        return max(bisect_right(self._starts, offset), 1)

    def at(self, offset: int, trail: tuple[int, ...] = ()) -> Place:
        if not self.lines:
            return Place(self.path)
        line = self.line_at(offset)
        source = self.lines[line - 1].rstrip("\r\n")
        return Place(self.path, line, min(offset - self._starts[line - 1], len(source)) + 1, source, trail)

    def place(self, key: Key) -> Place:
        """Where a key is written, or the nearest one above it that is."""
        steps = self.positions.steps(key)
        offsets = [name.start_mark.index for name, _ in steps]
        first_list = next((n for n, (_, value) in enumerate(steps) if isinstance(value, SequenceNode)), -1)
        return self.at(offsets[-1] if offsets else 0, tuple(map(self.line_at, offsets[first_list:])))

    @cached_property
    def positions(self) -> Positions:
        return Positions(self.node)

    @cached_property
    def node(self) -> Node:
        """The file as ruamel's nodes; None if it is empty, or one of the few that only YAML 1.1 accepts."""
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                return YAML(typ="safe", pure=True).compose(self.text.replace("\t", " "))
            except YAMLError:
                return None

    @cached_property
    def comments(self) -> dict[int, int]:
        """The offset of each comment, by line."""
        found: dict[int, int] = {}
        for sign in re.finditer(r"(?<!\S)#", self.text):
            if not self.in_scalar(sign.start()):
                found.setdefault(self.line_at(sign.start()), sign.start())
        return found

    def comment(self, line: int) -> str:
        start = self.comments.get(line)
        return "" if start is None else self.lines[line - 1][start - self._starts[line - 1] :].rstrip()

    def is_filler(self, line: int) -> bool:
        """Whether a line is blank or only a comment."""
        return self.lines[line - 1].strip() == self.comment(line) and not self.in_scalar(self._starts[line - 1])

    def takes_comment(self, line: int) -> bool:
        """False if the line ends inside a value, which a comment would become part of."""
        return not self.in_scalar(self._starts[line - 1] + len(self.lines[line - 1].rstrip("\r\n")))

    def in_scalar(self, offset: int) -> bool:
        before = bisect_right(self._scalars, (offset, len(self.text) + 1))
        return before > 0 and offset < self._scalars[before - 1][1]

    @cached_property
    def waivers(self) -> list[Waiver]:
        waivers = []
        for line, start in self.comments.items() if WAIVER.search(self.text) else ():
            alone = self.is_filler(line)
            # A line that was commented out takes its waiver with it.
            if found := (WAIVER.match if alone else WAIVER.search)(self.comment(line)):
                below = (number for number in range(line, len(self.lines) + 1) if not self.is_filler(number))
                waivers.append(Waiver.of(found, self.at(start + found.start()), next(below, line)))
        return waivers

    def waivers_of(self, place: Place) -> list[Waiver]:
        """Those that stand at a place and give a reason, whatever they are tied to."""
        return [waiver for line in dict.fromkeys(place.trail) for waiver in self._waivers_by_line.get(line, ())]

    @cached_property
    def _waivers_by_line(self) -> dict[int, list[Waiver]]:
        by_line: dict[int, list[Waiver]] = {}
        for waiver in (waiver for waiver in self.waivers if waiver.reason):
            by_line.setdefault(waiver.line, []).append(waiver)
        return by_line

    def written_package(self) -> tuple[str, Place] | None:
        """The first `# @package` line, whether or not Hydra will see it."""
        for line, start in self.comments.items() if "@package" in self.text else ():
            if self.is_filler(line) and (found := _PACKAGE.fullmatch(self.comment(line))):
                return found[1], self.at(start)
        return None

    @cached_property
    def _starts(self) -> list[int]:
        return [line.start() for line in _LINE.finditer(self.text)]

    @cached_property
    def _scalars(self) -> list[tuple[int, int]]:
        """The span of each scalar. That of a block scalar starts below its `|`, where a comment may still stand."""
        spans, seen, pending = [], set(), [self.node]
        while pending:
            node = pending.pop()
            if node is None or id(node) in seen:
                continue
            seen.add(id(node))
            if isinstance(node, ScalarNode):
                start = node.start_mark.index
                if node.style in ("|", ">"):
                    line = self.line_at(start)
                    start = self._starts[line - 1] + len(self.lines[line - 1])
                spans.append((start, node.end_mark.index))
            else:
                pending.extend(
                    node.value if isinstance(node, SequenceNode) else (n for pair in node.value for n in pair)
                )
        return sorted(spans)
