"""`sim2sim-diff A B`: each difference between two runs, by what it does."""

from pathlib import Path
from typing import Any

from hydra_sim2sim.contract.difference import Difference
from hydra_sim2sim.diff.request import Answer, Request, verdict
from hydra_sim2sim.diff.runs import RunDiff, diff_runs, heading, open_saved
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.restore.judge import Verdict
from hydra_sim2sim.runs import Run
from hydra_sim2sim.text import count, short, table
from hydra_sim2sim.values.keys import dotted
from hydra_sim2sim.values.secrets import masked

_GROUPS = {
    "denied": Verdict.REFUSE,
    "warned": Verdict.WARN,
    "harmless": Verdict.HARMLESS,
    "unchecked": Verdict.UNCHECKED,
    "other": Verdict.FREE,
}
_FIRST_FEW = 3


def answer(request: Request) -> Answer | None:
    if len(request.paths) != 2:
        return None
    source, target = map(open_saved, request.paths)
    _require_two(source, target, request.paths)
    diff = diff_runs(source, target, request.contract)
    groups = {name: [each.difference for each in diff.judgement.having(kind)] for name, kind in _GROUPS.items()}
    files = [f"{side}: {heading(run, diff.judgement.contract)}" for side, run in (("A", source), ("B", target))]
    document = {
        "compatible": None if diff.not_compared else diff.compatible,
        "files": [str(source.file), str(target.file)],
        "framework": diff.judgement.contract.framework,
        **{name: list(map(_entry, group)) for name, group in groups.items() if name != "other" or request.everything},
        "other_count": len(groups["other"]),
        "errors": diff.errors,
        "warnings": diff.warnings,
        "unchecked_beyond_config": diff.unchecked,
    }
    lines = [*files, *_findings(diff, groups, request.everything), *_summary(diff, groups)]
    return Answer("\n".join(lines), document, diff.compatible, diff.not_compared)


def _require_two(source: Run, target: Run, paths: tuple[Path, ...]) -> None:
    """A subfolder with no config of its own leads to its run's, and would be found equal to it."""
    if source.file == target.file and paths[0].resolve() != paths[1].resolve():
        for path in paths:
            if path.is_dir() and source.folder.resolve() in path.resolve().parents and path.resolve() != source.file:
                raise Sim2SimError(
                    f"{short(path)} holds no config of its own, so {short(source.file or path)} would be compared "
                    "with itself. Name the file that you mean."
                )


def _findings(diff: RunDiff, groups: dict[str, list[Difference]], everything: bool) -> list[str]:
    other = groups["other"]
    sections = {
        "denied": _rows([each for each in groups["denied"] if not each.objective]),
        "errors beyond the config": [f"  {error}" for error in diff.errors],
        "denied, and changing only the objective": _rows([each for each in groups["denied"] if each.objective]),
        "warned": _rows(groups["warned"]),
        "warnings beyond the config": [f"  {warning}" for warning in diff.warnings],
        "harmless": _rows(groups["harmless"]),
        "unchecked": _rows(groups["unchecked"]),
        "unchecked beyond the config": [f"  {part}" for part in diff.unchecked],
        "notes": [f"  {note}" for note in diff.judgement.notes],
        "other": _rows(other if everything else other[:_FIRST_FEW]),
    }
    if len(other) > _FIRST_FEW and not everything:
        sections["other"].append(f"  and {len(other) - _FIRST_FEW} more; --all lists them")
    return [line for name, rows in sections.items() if rows for line in (f"{name}:", *rows)]


def _summary(diff: RunDiff, groups: dict[str, list[Difference]]) -> list[str]:
    if diff.not_compared:
        return []
    if diff.compatible and diff.judgement.checks_nothing:
        return ["Identical: every key is equal. None of them is protected."]
    denied, warned = len(groups["denied"]), len(groups["warned"]) + len(diff.warnings)
    unchecked = len(groups["unchecked"]) + len(diff.unchecked)
    counts = [f"{denied} denied", f"{warned} warned", f"{unchecked} unchecked"]
    counts += [count(len(diff.errors), "error")] if diff.errors else []
    counts += [f"{len(groups['other'])} other"] if groups["other"] else []
    words = verdict(diff.compatible, warned=warned, unchecked=unchecked)
    lines = [f"{words}: {', '.join(counts)}; {count(len(diff.judgement.checked), 'key')} compared."]
    if denied and not diff.errors and all(each.objective for each in groups["denied"]):
        lines.append(
            "Only the objective is denied, not inputs, outputs or network. To accept that, pass --allow @objective."
        )
    return lines


def _rows(differences: list[Difference]) -> list[str]:
    return table(
        [
            (each.label, "a side was saved with its keys sorted", "", "")
            if each.kind == "unchecked order"
            else (each.label, f"A {each.sides()[0]}", f"B {each.sides()[1]}", each.note)
            for each in differences
        ]
    )


def _entry(difference: Difference) -> dict[str, Any]:
    a, b = (masked(difference.key, side) for side in (difference.source, difference.target))
    entry = {"key": dotted(difference.key), "kind": difference.kind, "a": a, "b": b}
    return entry | {name: value for name in ("objective", "note") if (value := getattr(difference, name))}
