"""Findings as text for people, and in three formats for machines. Text from the files stays text in each."""

import json
import unicodedata
from collections.abc import Callable
from importlib import metadata
from pathlib import Path
from urllib.parse import quote

from hydra_sim2sim.text import printable
from layering_lint.findings import LintFinding, Place
from layering_lint.rules import RULES, explain

Namer = Callable[[Path], str]

_WIDTH = 120
_COLOURS = {"error": "1;31", "warning": "1;33", "place": "1", "gutter": "34"}
_HEADINGS = {
    ("error", None): "Errors in files:",
    ("error", "policy"): "Errors that change the policy's inputs, outputs or network:",
    ("error", "objective"): "Errors that change only its objective:",
    ("warning", None): "Warnings about files:",
    ("warning", "policy"): "Warnings about the task and the policy:",
    ("warning", "objective"): "Warnings about the objective only:",
}


def one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n")


def as_text(findings: list[LintFinding], name: Namer, colour: bool = False) -> str:
    def paint(style: str, text: str) -> str:
        return f"\x1b[{_COLOURS[style]}m{text}\x1b[0m" if colour else text

    lines, heading = list[str](), ""
    has_both = {"policy", "objective"} <= {finding.affects for finding in findings}
    for finding in findings:
        if has_both and heading != (heading := _HEADINGS[finding.severity, finding.affects]):
            lines += [*([""] if lines else []), paint("place", heading)]
        place = finding.place
        where = paint("place", f"{one_line(name(place.path))}:{place.line}:{place.column}:")
        lines.append(
            f"{where} {paint(finding.severity, f'{finding.severity}[{finding.rule}]')} {one_line(finding.message)}"
        )
        if place.source:
            before, after = _excerpt(place.source, place.column - 1)
            indent = sum(_columns(char) for char in before)
            lines.append(f"{paint('gutter', f'{place.line:>5} |')} {before}{after}")
            lines.append(f"{paint('gutter', '      |')} {' ' * indent}{paint(finding.severity, '^')}")
    return "".join(f"{line}\n" for line in lines)


def as_github(findings: list[LintFinding], name: Namer) -> str:
    def escaped(text: str, special: str = "%") -> str:
        return "".join(quote(char) if char in special else char for char in one_line(text))

    return "".join(
        f"::{finding.severity} file={escaped(name(finding.place.path), '%:,')},line={finding.place.line},"
        f"col={finding.place.column},title={finding.rule}::{escaped(finding.message)}\n"
        for finding in findings
    )


def as_json(findings: list[LintFinding], name: Namer) -> str:
    rows = [
        {
            "rule": finding.rule,
            "severity": finding.severity,
            "path": name(finding.place.path),
            "line": finding.place.line,
            "column": finding.place.column,
            "key": finding.key,
            "message": finding.message,
        }
        for finding in findings
    ]
    return json.dumps(rows, indent=2) + "\n"


def as_sarif(findings: list[LintFinding], name: Namer) -> str:
    def location(place: Place) -> dict[str, object]:
        region = {"startLine": place.line, "startColumn": place.column}
        return {"artifactLocation": {"uri": _uri(name(place.path))}, "region": region}

    rules = [
        {
            "id": rule_name,
            "shortDescription": {"text": _sarif_text(str(rule.__doc__).partition("\n")[0])},
            "help": {"text": _sarif_text(explain(rule_name))},
            "defaultConfiguration": {"level": rule.SEVERITY},
        }
        for rule_name, rule in RULES.items()
    ]
    results = [
        {
            "ruleId": finding.rule,
            "level": finding.severity,
            "message": {"text": _sarif_text(finding.message)},
            "locations": [{"physicalLocation": location(finding.place)}],
        }
        for finding in findings
    ]
    driver = {"name": "layering-lint", "version": metadata.version("hydra-sim2sim"), "rules": rules}
    run = {"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results}
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


MACHINE_FORMATS = {"github": as_github, "json": as_json, "sarif": as_sarif}


def _excerpt(line: str, position: int) -> tuple[str, str]:
    """The part of a line around a position, cut there."""
    start = position - _WIDTH // 2 if position > _WIDTH - 20 else 0
    before = ("..." if start else "") + line[start:position]
    after = line[position : start + _WIDTH] + ("..." if len(line) > start + _WIDTH else "")
    return one_line(before.replace("\t", " ")), one_line(after.replace("\t", " "))


def _columns(char: str) -> int:
    return 0 if unicodedata.combining(char) else 2 if unicodedata.east_asian_width(char) in "WF" else 1


def _sarif_text(text: str) -> str:
    """In a SARIF message, `{0}` is a placeholder and `[a](b)` a link."""
    text = text.replace("{", "{{").replace("}", "}}")
    return text.replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]") if "](" in text else text


def _uri(path: str) -> str:
    return Path(path).as_uri() if Path(path).is_absolute() else quote(path, errors="surrogateescape")
