"""`--add-waivers`: write a waiver on every line that has a difference."""

from pathlib import Path

from layering_lint.compose.root import Root
from layering_lint.files.yaml_file import YamlFile
from layering_lint.runner import run_rules
from layering_lint.scope import Scope
from layering_lint.survey import survey

DEFAULT_REASON = "existing difference, not reviewed yet"


def waive_root(root: Root, scope: Scope, reason: str) -> Root:
    """The root with the waivers added, and not saved yet."""
    while True:  # Waiving one value can make another the odd one out.
        lines: dict[Path, set[int]] = {}
        for finding in run_rules(survey([root], scope)):
            if finding.key and finding.place.trail and not scope.excludes(finding.place.path):
                lines.setdefault(finding.place.path, set()).add(finding.place.line)
        edits = [_waived(root.workspace.read(path), numbers, reason) for path, numbers in lines.items()]
        if not any(edits):
            return root
        root = Root(root.path, root.workspace.with_edits([layer for layer in edits if layer]))


def _waived(layer: YamlFile, numbers: set[int], reason: str) -> YamlFile | None:
    """None if there is nowhere to write. A line whose waiver lacks a reason is left for its author."""
    lines, waiver = list(layer.lines), f"# layering: allow {reason}"
    for number in numbers - {each.line for each in layer.waivers}:
        line = lines[number - 1]
        code = line.rstrip("\r\n")
        if layer.takes_comment(number):
            lines[number - 1] = f"{code.rstrip(' ')}  {waiver}{line[len(code) :]}"
        else:
            lines[number - 1] = f"{line[: len(line) - len(line.lstrip(' '))]}{waiver}{layer.newline}{line}"
    if lines == layer.lines:
        return None
    edited = layer.edited("".join(lines))
    return edited if repr(edited.values) == repr(layer.values) and len(edited.waivers) > len(layer.waivers) else None
