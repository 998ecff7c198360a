"""Dotted patterns: `*` stands for any text within a segment, `**` for any number of segments."""

import re
from functools import cache

from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.values.keys import Key, parse_key

_SEPARATOR = "\0"
_ANY_SEGMENTS = "(?:[^\0]*\0)*"


class Pattern:
    def __init__(self, text: str) -> None:
        segments = [str(segment) for segment in parse_key(text)]
        if not segments or re.search(r'(^|\.)(\.|$)|[\s"\[\]]', re.sub(r'\[(\d+|".*?")\]', "x", text)):
            raise Sim2SimError(f"{text!r} is not a key pattern. Write dotted names, such as 'reward.*.weight'.")
        while len(segments) > 1 and segments[-1] == "**":  # A pattern covers its subtree anyway.
            segments.pop()
        self.text = text
        self.precision = (sum(segment != "**" for segment in segments), len("".join(segments).replace("*", "")))
        self._ending = segments[-1].rpartition("*")[2]
        self._regex = "".join(
            _ANY_SEGMENTS if segment == "**" else re.escape(segment).replace(r"\*", "[^\0]*") + _SEPARATOR
            for segment in segments
        )

    def matches(self, key: Key) -> bool:
        """Whether the pattern names exactly this key."""
        if not key or not str(key[-1]).endswith(self._ending):
            return False
        return re.fullmatch(self._regex, "".join(f"{segment}{_SEPARATOR}" for segment in key)) is not None

    def covers(self, key: Key) -> bool:
        """Whether the pattern names this key or one above it."""
        return any(self.matches(key[:depth]) for depth in range(len(key), 0, -1))


@cache
def pattern(text: str) -> Pattern:
    return Pattern(text)
