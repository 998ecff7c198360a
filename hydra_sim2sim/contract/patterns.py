"""Dotted patterns: `*` stands for any text within a segment, `**` for any number of segments."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Generic, TypeVar

from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.values.keys import Key, Value, children, parse_key

_SEPARATOR = "\0"
_ANY_SEGMENTS = "(?:[^\0]*\0)*"
_T = TypeVar("_T")


class Pattern:
    """A `loose` pattern ignores letter case and underscores, so `action_scale` names `actionScale` too."""

    def __init__(self, text: str, loose: bool = False) -> None:
        segments = [str(segment) for segment in parse_key(text)]
        if not segments or re.search(r'(^|\.)(\.|$)|[\s"\[\]]', re.sub(r'\[(\d+|".*?")\]', "x", text)):
            raise Sim2SimError(f"{text!r} is not a key pattern. Write dotted names, such as 'reward.*.weight'.")
        while len(segments) > 1 and segments[-1] == "**":  # A pattern covers its subtree anyway.
            segments.pop()
        self.text = text
        self.loose = loose
        self.segments = tuple(_folded(each) if loose else each for each in segments)
        self.precision = (sum(each != "**" for each in segments), len("".join(self.segments).replace("*", "")))

    def matches(self, key: Key) -> bool:
        """Tell whether the pattern names exactly this key."""
        return _regex(self.segments).fullmatch(self._joined(key)) is not None

    def find(self, tree: Value, key: Key = (), position: int = 0) -> Iterator[tuple[Key, Value]]:
        """Find the keys of a config that the pattern names, with their values."""
        if position == len(self.segments):
            yield key, tree
        elif self.segments[position] == "**":
            yield from self.find(tree, key, position + 1)
            for name, child in children(tree):
                if isinstance(child, dict | list):
                    yield from self.find(child, (*key, name), position)
        else:
            wanted, hint = self.segments[position], _hint(self.segments[position])
            for name, child in children(tree):
                if hint in _squashed(str(name)) and _regex((wanted,)).fullmatch(self._joined((name,))):
                    yield from self.find(child, (*key, name), position + 1)

    def _joined(self, key: Key) -> str:
        return "".join((_folded(str(each)) if self.loose else str(each)) + _SEPARATOR for each in key)


class PatternTable(Generic[_T]):
    """Patterns, each with an entry. Compiling a pattern costs far more than ruling it out by its text."""

    def __init__(self, rows: Iterable[tuple[Pattern, _T]]) -> None:
        self._by_ending: dict[str, list[tuple[str, Pattern, _T]]] = {"*": []}
        for each, entry in rows:
            ending = "*" if "*" in each.segments[-1] else _squashed(each.segments[-1])
            self._by_ending.setdefault(ending, []).append((_hint("*".join(each.segments)), each, entry))

    def at(self, key: Key) -> list[_T]:
        """Give the entries of the patterns that name exactly this key."""
        text = _squashed(_SEPARATOR.join(map(str, key)))
        rows = self._by_ending.get(text.rpartition(_SEPARATOR)[2], []) + self._by_ending["*"]
        return [entry for hint, each, entry in rows if hint in text and key and each.matches(key)]

    def covers(self, key: Key) -> bool:
        """Tell whether a pattern names this key or one above it."""
        return any(self.at(key[:depth]) for depth in range(len(key), 0, -1))


@cache
def pattern(text: str, loose: bool = False) -> Pattern:
    """Parse a pattern, once."""
    return Pattern(text, loose)


def _folded(name: str) -> str:
    """One spelling for `action_scale`, `actionScale` and `ACTION_SCALE`. `_target_` is not `target`, and stays."""
    return name if name.startswith("_") else _squashed(name)


def _squashed(text: str) -> str:
    return text.replace("_", "").lower()


def _hint(text: str) -> str:
    """The longest text that every match has in it, once squashed."""
    return max(_squashed(text).split("*"), key=len)


@cache
def _regex(segments: tuple[str, ...]) -> re.Pattern[str]:
    parts = (
        re.escape(each).replace(r"\*", "[^\0]*") + _SEPARATOR if each != "**" else _ANY_SEGMENTS for each in segments
    )
    return re.compile("".join(parts))
