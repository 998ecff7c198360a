"""`--add-waivers`: write a waiver on every line that has a difference, and tie each to its values."""

from pathlib import Path

from layering_lint.compose.root import Root
from layering_lint.files.config_file import ConfigFile
from layering_lint.files.waiver import written
from layering_lint.runner import run_rules
from layering_lint.scope import Scope
from layering_lint.survey import Survey, survey

DEFAULT_REASON = "existing difference, not reviewed yet"


def waive_root(root: Root, scope: Scope, reason: str) -> Root:
    """The root with the waivers added and pinned, and not saved yet."""
    while True:  # Waiving one value can make another the odd one out.
        found = survey([root], scope)
        lines: dict[Path, set[int]] = {}
        for finding in run_rules(found):
            if finding.affects and finding.place.trail:
                lines.setdefault(finding.place.path, set()).add(finding.place.line)
        files = [file for _, file in found.files]
        edits = [_pinned(file, found, reason) or _waived(file, lines.get(file.path, set()), reason) for file in files]
        if not any(edits):
            return root
        root = Root(root.path, root.workspace.with_edits([file for file in edits if file]))


def _pinned(file: ConfigFile, found: Survey, reason: str) -> ConfigFile | None:
    """The file with its waivers tied to today's differences. One that gains a difference gains the reason too."""
    lines = list(file.lines)
    for waiver in file.waivers:
        pins = found.pins.get(waiver, set())
        pins = pins | waiver.pins if pins and file.path in found.unsure else pins
        if pins and pins != waiver.pins:
            grows = waiver.pins and pins - waiver.pins and reason not in waiver.reason
            line, start = lines[waiver.place.line - 1], waiver.place.column - 1
            text = written(f"{waiver.reason}; {reason}" if grows else waiver.reason, pins)
            lines[waiver.place.line - 1] = line[:start] + text + line[start + waiver.length :]
    return _with_comments(file, lines)


def _waived(file: ConfigFile, numbers: set[int], reason: str) -> ConfigFile | None:
    """A line whose waiver lacks a reason is left for its author."""
    lines = list(file.lines)
    for number in numbers - {each.line for each in file.waivers}:
        line = lines[number - 1]
        code = line.rstrip("\r\n")
        if file.takes_comment(number):
            lines[number - 1] = f"{code.rstrip(' ')}  {written(reason)}{line[len(code) :]}"
        else:
            lines[number - 1] = f"{line[: len(line) - len(line.lstrip(' '))]}{written(reason)}{file.newline}{line}"
    return _with_comments(file, lines)


def _with_comments(file: ConfigFile, lines: list[str]) -> ConfigFile | None:
    """None unless the new lines change the file's waivers, and none of its values."""
    if lines == file.lines:
        return None
    edited = file.edited("".join(lines))
    before, after = ([(waiver.line, waiver.pins) for waiver in each.waivers] for each in (file, edited))
    return edited if repr(edited.values) == repr(file.values) and before != after else None
