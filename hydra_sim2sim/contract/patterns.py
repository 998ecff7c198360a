"""Dotted patterns: `*` stands for any text within a segment, `**` for any number of segments."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, cached_property, lru_cache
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
        self.segments = tuple(map(self._spelled, segments))
        self._longest_piece = _longest_piece("*".join(self.segments))
        self.precision = (sum(each != "**" for each in segments), len("".join(self.segments).replace("*", "")))

    def matches(self, key: Key) -> bool:
        """Whether the pattern names exactly this key."""
        text = _joined(key, self.loose)
        # Compiling costs far more than matching, and most patterns are ruled out without it.
        return self._longest_piece in text and self._regex.fullmatch(text) is not None

    def matches_segment(self, position: int, segment: object) -> bool:
        ours, theirs = self.segments[position], self._spelled(segment)
        if "*" not in ours:
            return ours == theirs
        return _longest_piece(ours) in theirs and re.fullmatch(_expression(ours), theirs) is not None

    def find(self, tree: Value, key: Key = (), position: int = 0) -> Iterator[tuple[Key, Value]]:
        """The keys of a config that the pattern names, with their values."""
        if position == len(self.segments):
            yield key, tree
            return
        any_depth = self.segments[position] == "**"
        if any_depth:
            yield from self.find(tree, key, position + 1)
        for segment, child in children(tree):
            if any_depth and isinstance(child, dict | list):
                yield from self.find(child, (*key, segment), position)
            elif not any_depth and self.matches_segment(position, segment):
                yield from self.find(child, (*key, segment), position + 1)

    @cached_property
    def _regex(self) -> re.Pattern[str]:
        parts = (_ANY_SEGMENTS if segment == "**" else _expression(segment) + _SEPARATOR for segment in self.segments)
        return re.compile("".join(parts))

    def _spelled(self, segment: object) -> str:
        return folded(str(segment)) if self.loose else str(segment)


class PatternTable(Generic[_T]):
    """Patterns, each with an entry. They are indexed by their last segment, so a lookup tries only a few."""

    def __init__(self, rows: Iterable[tuple[Pattern, _T]]) -> None:
        self._by_ending: dict[str | None, list[tuple[Pattern, _T]]] = {None: []}
        for row in rows:
            ending = row[0].segments[-1]
            self._by_ending.setdefault(None if "*" in ending else folded(ending), []).append(row)
        self._candidates: dict[str, list[tuple[Pattern, _T]]] = {}

    def at(self, key: Key) -> list[_T]:
        """The entries of the patterns that name exactly this key."""
        if not key:
            return []
        ending = str(key[-1])
        if ending not in self._candidates:
            rows = (*self._by_ending.get(folded(ending), ()), *self._by_ending[None])
            self._candidates[ending] = [row for row in rows if row[0].matches_segment(-1, ending)]
        return [entry for each, entry in self._candidates[ending] if each.matches(key)]

    def covers(self, key: Key) -> bool:
        """Whether a pattern names this key or one above it."""
        return any(self.at(key[:depth]) for depth in range(len(key), 0, -1))


@cache
def pattern(text: str, loose: bool = False) -> Pattern:
    return Pattern(text, loose)


@lru_cache(maxsize=4096)
def folded(name: str) -> str:
    """One spelling for `action_scale`, `actionScale` and `ACTION_SCALE`. `_target_` is not `target`, and stays."""
    return name if name.startswith("_") else name.replace("_", "").lower()


@lru_cache(maxsize=256)
def _joined(key: Key, loose: bool) -> str:
    return "".join((folded(str(segment)) if loose else str(segment)) + _SEPARATOR for segment in key)


@cache
def _longest_piece(text: str) -> str:
    return max(text.split("*"), key=len)


@cache
def _expression(segment: str) -> str:
    return re.escape(segment).replace(r"\*", "[^\0]*")
