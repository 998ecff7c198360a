"""Findings as lines of text."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence

from hydra_sim2sim.report.finding import Finding, Stated
from hydra_sim2sim.text import count, one_line, table
from hydra_sim2sim.values.keys import Value, dotted, plain, show

LABELS = ("error", "warning", "restored", "allowed", "unchecked", "note")
_WIDTH = 120
_FEW = 3
"""How many names or findings of one kind are spelled out, unless all are asked for."""


def sentence(finding: Finding, in_full: bool = False) -> str:
    """Say a finding on one line: its key, its values and its reason."""
    parts = [_values(each) for each in _examples(finding, in_full) if each]
    said = "; ".join(filter(None, [*parts, finding.reason]))
    return one_line(f"{_name(finding, in_full)}: {said}" if said else _name(finding, in_full))


def lines(findings: Iterable[Finding], in_full: bool = False) -> Iterator[str]:
    """Lay findings out for a terminal, errors first, each behind its label."""
    groups: dict[tuple[str, str, str], list[Finding]] = {}
    for each in sorted(findings, key=lambda each: (LABELS.index(each.label), bool(each.topic))):
        is_listed = each.label == "unchecked" and not each.values  # These share a line if they share a reason.
        shared = ("reason", each.reason) if is_listed else ("topic", each.topic)
        groups.setdefault((each.label, *shared), []).append(each)
    for (label, kind, text), group in groups.items():
        if kind == "reason":
            names = ", ".join(_name(each, in_full) for each in group)
            yield from _wrapped(f"{label}: {names} ({text})" if text else f"{label}: {names}")
        elif text and len(group) > _FEW and not in_full:
            keys = _some([each.key for each in group], in_full)
            yield from _wrapped(f"{label}: {count(len(group), 'difference')} in {text}: {keys}")
        else:
            yield from (line for each in group for line in _block(each, in_full))


def spelled(value: Value) -> str:
    """Show a value briefly, with numbers to six digits."""
    if isinstance(value, list | tuple) and value and all(isinstance(each, float) for each in value) and len(value) < 10:
        return f"[{', '.join(map(spelled, value))}]"
    return f"{value:.6g}" if isinstance(value, float) and not value.is_integer() else show(plain(value), 72)


def _block(finding: Finding, in_full: bool) -> Iterator[str]:
    """One line if that fits, and otherwise a row for each value."""
    line = f"  {finding.label}: {sentence(finding, in_full)}"
    if len(line) <= _WIDTH or not finding.values:
        yield from _wrapped(line.lstrip())
        return
    yield from _wrapped(f"{finding.label}: {_name(finding, in_full)}{finding.reason and ': '}{finding.reason}")
    stated = [each for example in _examples(finding, in_full) for each in example]
    rows = [[each.subject, each.side, spelled(each.value), each.place] for each in stated]
    columns = [column for column in zip(*rows, strict=True) if any(column)]
    yield from (one_line(f"    {row}") for row in table(list(zip(*columns, strict=True))))


def _name(finding: Finding, in_full: bool) -> str:
    if len(finding.subjects) == 1:
        return dotted(finding.path(finding.subjects[0]))
    return f"{finding.key} of {_some(finding.subjects, in_full)}" if finding.subjects else finding.key


def _some(names: Sequence[str], in_full: bool) -> str:
    if in_full or len(names) <= 2 * _FEW:
        return ", ".join(names)
    return f"{', '.join(names[:_FEW])} and {len(names) - _FEW} more"


def _examples(finding: Finding, in_full: bool) -> list[list[Stated]]:
    """The values of the first few subjects. Subjects with the same values are shown once, without their names."""
    examples: dict[str, list[Stated]] = {}
    for part in finding.by_subject():
        examples.setdefault(repr([(each.side, spelled(each.value)) for each in part.values]), list(part.values))
    if len(examples) == 1:
        return [[Stated(each.value, each.place, side=each.side) for each in next(iter(examples.values()))]]
    return [list(part.values) for part in finding.by_subject()] if in_full else list(examples.values())[:_FEW]


def _values(values: Sequence[Stated]) -> str:
    said = [f"{each.side} {spelled(each.value)}{each.place and f' ({each.place})'}".lstrip() for each in values]
    return f"{values[-1].subject} {', '.join(said)}".lstrip()


def _wrapped(text: str) -> list[str]:
    return textwrap.wrap(
        one_line(text),
        _WIDTH,
        initial_indent="  ",
        subsequent_indent="    ",
        break_long_words=False,
        break_on_hyphens=False,
    )
