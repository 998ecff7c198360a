"""One thing that a comparison found."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from hydra_sim2sim.values.keys import Key, Value, parse_key

Level = Literal["error", "warning", "unchecked", "note"]


@dataclass(frozen=True)
class Stated:
    """A value, and who states it.

    Attributes:
        value: Plain data. None means that the key is absent.
        place: The file and line, or the object, that it comes from.
        subject: The joint or term that it belongs to, in a finding about several.
        side: Which of the compared things has it, such as `source` or `target`.
    """

    value: Value
    place: str = ""
    subject: str = ""
    side: str = ""


@dataclass(frozen=True)
class Finding:
    """One cause: a difference, something that could not be checked, or a remark.

    Attributes:
        key: What it is about, as `allow` and `deny` name it: a config's dotted key, or a field such as `kp`.
        level: An `error` makes the policy wrong, a `warning` makes its task harder, and a `note` needs no action.
        reason: What happened or why it matters, where the key and the values do not say so.
        values: Each value that takes part.
        subjects: The joints or terms that share this cause. Each has a key of its own, in which it takes the place of
            a `*` (`terms.*.scale`), or else follows the key (`kp.knee`).
        outcome: Whether the difference was restored, or allowed by the user. Either way it refuses nothing.
        topic: Findings of one topic, such as `the objective`, are counted in one line when there are many.
    """

    key: str
    level: Level
    reason: str = ""
    values: tuple[Stated, ...] = ()
    subjects: tuple[str, ...] = ()
    outcome: Literal["restored", "allowed"] | None = None
    topic: str = ""

    @property
    def label(self) -> str:
        """The outcome if there is one, and otherwise the level."""
        return self.outcome or self.level

    def path(self, subject: str = "") -> Key:
        """Give the segments of the key, for one of the subjects."""
        key = parse_key(self.key)
        if not subject:
            return key
        return tuple(subject if each == "*" else each for each in key) if "*" in key else (*key, subject)

    def by_subject(self) -> list["Finding"]:
        """Split the finding into one for each subject."""
        values: dict[str, list[Stated]] = {}
        for each in self.values:
            values.setdefault(each.subject, []).append(each)
        shared = values.get("", [])
        return [replace(self, subjects=(s,), values=(*shared, *values.get(s, ()))) for s in self.subjects] or [self]


def merged(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Join the findings that differ only in their subjects and values, so that one cause is one finding."""
    groups: dict[tuple[object, ...], list[Finding]] = {}
    for each in findings:
        groups.setdefault((each.key, each.level, each.reason, each.outcome, bool(each.subjects)), []).append(each)
    return tuple(
        replace(
            group[0],
            subjects=tuple(dict.fromkeys(subject for each in group for subject in each.subjects)),
            values=tuple({repr(value): value for each in group for value in each.values}.values()),
        )
        for group in groups.values()
    )
