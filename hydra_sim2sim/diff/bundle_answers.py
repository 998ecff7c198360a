"""What `sim2sim-diff` prints for deploy files."""

import re
import textwrap
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from hydra_sim2sim.checks.comparison import spelled
from hydra_sim2sim.checks.description import UNCLIPPED
from hydra_sim2sim.deploy.check import Conflict, Outcome
from hydra_sim2sim.deploy.files import Files
from hydra_sim2sim.diff.request import Answer, Request, verdict
from hydra_sim2sim.text import count, short, table
from hydra_sim2sim.values.keys import Value

_FIRST_FEW = 6
_NOTHING = "nothing compared."
_VERDICT = re.compile(r"^(?:Compatible|Incompatible|Identical).*?: (.*)\n?", re.M)
_WHOLE = ("control_period", "input_width", "output_width", "history_layout", "history_order")
_TERM_COLUMNS = ("kind", "width", "history", "scale", "clip", "period")


def as_verdict(outcome: Outcome, sides: list[Files], request: Request) -> Answer:
    passed_over, compatible, is_known = _passed_over(sides), not outcome.conflicts, outcome.is_known
    lines = _sections(outcome, passed_over, request)
    document = {
        "compatible": compatible if is_known else None,
        "files": [{"file": file, "format": title} for file, title in _files(outcome)],
        **not_read(passed_over),
        "differences": list(map(_entry, outcome.conflicts)),
        "allowed": list(map(_entry, outcome.allowed)),
        "checked": outcome.checked,
        "unchecked": outcome.unchecked,
        "warnings": outcome.warnings,
        "assumed": outcome.notes,
    }
    if not is_known:
        cause = "no two files state the same thing" if outcome.descriptions[1:] else "fewer than two files were read"
        return Answer("\n".join(lines), document, not_compared=f"{cause}, so nothing was compared.")
    unchecked = len(outcome.unchecked) + len(passed_over)
    words = verdict(compatible, warned=len(outcome.warnings) + len(outcome.allowed), unchecked=unchecked)
    return Answer("\n".join([*lines, f"{words}: {_counts(outcome, passed_over)}"]), document, compatible)


def as_one(configs: Answer, outcome: Outcome, sides: list[Files], request: Request) -> Answer:
    """Two runs' configs and their deploy files, with one verdict on the last line."""
    deployed, passed_over = as_verdict(outcome, sides, request), _passed_over(sides)
    compatible = configs.compatible and deployed.compatible
    not_compared = configs.not_compared if deployed.compatible else None
    parts = (configs.document, deployed.document)
    warned = sum(len(part.get(name, ())) for part in parts for name in ("warned", "warnings", "allowed"))
    unchecked = sum(len(part.get(name, ())) for part in parts for name in ("unchecked", "not_read"))
    without_configs = replace(outcome, descriptions=[each for each in outcome.descriptions if not each.is_training])
    lines = [_VERDICT.sub("", configs.text).rstrip(), "deploy files:"]
    lines += [textwrap.indent(line, "  ") for line in _sections(without_configs, passed_over, request)]
    if not not_compared:
        found = _VERDICT.search(configs.text)
        lines.append(
            f"{verdict(compatible, warned=warned, unchecked=unchecked)}. "
            f"Configs: {found[1] if found else _NOTHING} Deploy files: {_counts(outcome, passed_over)}"
        )
    document = {**configs.document, "compatible": None if not_compared else compatible, "deploy": deployed.document}
    return Answer("\n".join(lines), document, compatible, not_compared)


def as_contract(outcome: Outcome) -> Answer:
    """All that one file states."""
    (description,) = outcome.descriptions
    interface = description.interface
    whole = {name: value for name in _WHOLE if (value := getattr(interface, name)) is not None}
    terms = [{"term": term.name, **{name: getattr(term, name) for name in _TERM_COLUMNS}} for term in interface.terms]
    names = dict.fromkeys([*(interface.joints or ()), *(j for each in interface.per_joint.values() for j in each)])
    joints = [{"joint": j, **{name: each.get(j) for name, each in interface.per_joint.items()}} for j in names]
    lines = [f"{file}: {title}" for file, title in _files(outcome)]
    lines += table([(name, spelled(value)) for name, value in whole.items()])
    lines += [line for rows in (terms, joints) if rows for line in ("", *_table(rows))]
    lines += [*(f"warning: {each}" for each in outcome.warnings), *(f"assumed: {each}" for each in outcome.notes)]
    document = {"file": str(description.file), "format": description.title, **whole, "terms": terms, "joints": joints}
    return Answer(
        "\n".join([*lines, "There is no second description to compare it with."]),
        document | {"warnings": outcome.warnings, "assumed": outcome.notes},
    )


def not_read(reasons: dict[Path, str]) -> dict[str, Value]:
    return {"not_read": [{"file": short(file), "reason": reason} for file, reason in reasons.items()]}


def _passed_over(sides: list[Files]) -> dict[Path, str]:
    return {file: reason for files in sides for file, reason in files.passed_over.items()}


def _sections(outcome: Outcome, passed_over: dict[Path, str], request: Request) -> list[str]:
    sections = {
        "read": table(_files(outcome)),
        "not read": table([(short(file), reason) for file, reason in passed_over.items()]),
        "differences": _conflicts(outcome.conflicts, request.everything),
        "allowed": _conflicts(outcome.allowed, request.everything),
        "warnings": [f"  {warning}" for warning in outcome.warnings],
        "assumed": [f"  {note}" for note in outcome.notes if outcome.is_known],
        "unchecked, since no two files state it": _paragraph(outcome.unchecked if outcome.is_known else []),
    }
    return [line for name, rows in sections.items() if rows for line in (f"{name}:", *rows)]


def _counts(outcome: Outcome, passed_over: dict[Path, str]) -> str:
    compared = f"{count(len(outcome.conflicts), 'difference')}; {count(len(outcome.checked), 'field')} compared"
    return f"{compared}, {len(outcome.unchecked) + len(passed_over)} unchecked." if outcome.is_known else _NOTHING


def _files(outcome: Outcome) -> list[tuple[str, str]]:
    rows = [(short(file), each.title) for each in outcome.descriptions for file in (each.file, *each.also_read)]
    return list(dict.fromkeys(rows))


def _conflicts(conflicts: list[Conflict], everything: bool) -> list[str]:
    lines = []
    for field, group in groupby(conflicts, lambda conflict: conflict.key.partition(".")[0]):
        by_values: dict[tuple[tuple[str, str], ...], list[str]] = {}
        for conflict in group:  # One edit often shows in several terms or joints.
            by_values.setdefault(tuple(conflict.values), []).append(conflict.key)
        alike = [Conflict("\n  ".join(keys), dict.fromkeys(values)) for values, keys in by_values.items()]
        shown = alike if everything or len(alike) <= _FIRST_FEW + 1 else alike[:_FIRST_FEW]
        lines += [line for conflict in shown for line in conflict.lines()]
        if len(shown) < len(alike):
            lines.append(
                f"  and {sum(map(len, list(by_values.values())[len(shown) :]))} more in {field}; --all lists them"
            )
    return lines


def _entry(conflict: Conflict) -> dict[str, Value]:
    return {"key": conflict.key, "values": [{"value": value, "place": place} for value, place in conflict.values]}


def _paragraph(items: list[str]) -> list[str]:
    return textwrap.wrap("; ".join(items), 120, initial_indent="  ", subsequent_indent="  ", break_long_words=False)


def _table(rows: list[dict[str, Value]]) -> list[str]:
    columns = [name for name in rows[0] if any(row[name] not in (None, UNCLIPPED) for row in rows)]
    return table([columns, *([_cell(name, row[name]) for name in columns] for row in rows)])


def _cell(column: str, value: Value) -> str:
    if value in (None, UNCLIPPED):
        return "-"
    if column == "scale" and len(set(value)) == 1:
        return spelled(value[0])
    return value if isinstance(value, str) else spelled(value)
