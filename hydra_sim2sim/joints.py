"""Decide which names mean the same joint. Files, envs, models and the player all ask here."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

_SUFFIX = "_joint"


def match_joints(names: Iterable[str], others: Iterable[str]) -> dict[str, str]:
    """Find, for each name, the one in `others` that means the same joint.

    Equal names match first. The rest match if they differ only in letter case, a namespace (`robot/`) or the ending
    `_joint`, and each side has just one such name.

    Returns:
        The match of each name that has one, in the order of `names`.
    """
    names, others = list(dict.fromkeys(names)), set(others)
    ours, theirs = set(names) - others, others - set(names)
    counts = Counter(map(_stem, ours)), Counter(map(_stem, theirs))
    by_stem = {_stem(name): name for name in theirs if counts[0][_stem(name)] == counts[1][_stem(name)] == 1}
    return {
        name: name if name in others else by_stem[_stem(name)]
        for name in names
        if name in others or _stem(name) in by_stem
    }


def select_joints(pattern: str, names: Sequence[str]) -> list[str]:
    """List the names that a regular expression matches in full.

    If it matches none as they are spelled, each is tried without its namespace, and with and without `_joint`.

    Raises:
        re.error: The pattern is no regular expression.
    """
    matches = re.compile(pattern).fullmatch
    return [name for name in names if name == pattern or matches(name)] or [
        name for name in names if matches(_bare(name)) or matches(_bare(name) + _SUFFIX)
    ]


def _bare(name: str) -> str:
    return name.rpartition("/")[2].removesuffix(_SUFFIX)


def _stem(name: str) -> str:
    return _bare(name.lower())
