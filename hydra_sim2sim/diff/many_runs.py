"""`sim2sim-diff A B C ...`: the runs grouped by contract, and one table of the keys at which the groups differ."""

from dataclasses import dataclass
from itertools import combinations

from hydra_sim2sim.contract.difference import Difference
from hydra_sim2sim.contract.period import control_period
from hydra_sim2sim.contract.terms import term_names
from hydra_sim2sim.diff.request import Answer, Request, verdict
from hydra_sim2sim.diff.runs import RunDiff, diff_runs, open_saved
from hydra_sim2sim.restore.judge import Verdict
from hydra_sim2sim.runs import Run
from hydra_sim2sim.text import count, short, table
from hydra_sim2sim.values.keys import Value, dotted, get, show
from hydra_sim2sim.values.secrets import masked

_LISTS = {
    Verdict.REFUSE: "denied",
    Verdict.WARN: "warned",
    Verdict.HARMLESS: "harmless",
    Verdict.UNCHECKED: "unchecked",
}


@dataclass(frozen=True)
class _Group:
    runs: list[Run]
    diff: RunDiff
    """Of its first run against the first run of all."""


def answer(request: Request) -> Answer:
    runs = list(map(open_saved, request.paths))
    diffs = [diff_runs(runs[0], run, request.contract) for run in runs]
    groups: dict[str, _Group] = {}
    for run, diff in zip(runs, diffs, strict=True):
        groups.setdefault(_signature(diff), _Group([], diff)).runs.append(run)
    # What the first run left unchecked, the others may still show each other.
    open_groups = [group for group in groups.values() if group.diff.judgement.unchecked or group.diff.unchecked]
    among = [diff_runs(a.runs[0], b.runs[0], request.contract) for a, b in combinations(open_groups, 2)]
    found: dict[str, tuple[str, Difference]] = {}
    for kind, name in {**_LISTS, **({Verdict.FREE: "other"} if request.everything else {})}.items():
        for diff in (*(group.diff for group in groups.values()), *among):
            for decision in diff.judgement.having(kind):
                found.setdefault(decision.difference.label, (name, decision.difference))
    cells = {label: [_value(group.diff, each) for group in groups.values()] for label, (_, each) in found.items()}
    numbered = list(enumerate(groups.values(), start=1))
    beyond = [
        f"contract {number} against contract 1: {kind}: {line}"
        for number, group in numbered
        for kind, lines in {
            "error": group.diff.errors,
            "warning": group.diff.warnings,
            "unchecked": group.diff.unchecked,
        }.items()
        for line in lines
    ]
    beyond += [f"{_names(diff)}: error: {line}" for diff in among for line in diff.errors]
    lines = [f"contract {n}: {', '.join(short(run.file or run.folder) for run in each.runs)}" for n, each in numbered]
    rows = [(name, label, *map(show, cells[label])) for label, (name, _) in found.items()]
    if any(each.sets_period for _, each in found.values()):
        judgements = (group.diff.judgement for group in groups.values())
        rates = (control_period(each.target.values, each.contract) or "unknown" for each in judgements)
        rows.append(("", "control rate", *map(str, rates)))
    lines += table([("", "key", *(f"contract {number}" for number, _ in numbered)), *rows]) if rows else []
    compatible = all(diff.compatible for diff in (*diffs, *among))
    not_compared = next((diff.not_compared for diff in diffs if diff.not_compared), None) if compatible else None
    names = [name for name, _ in found.values()]
    warned = names.count("warned") + sum(len(diff.warnings) for diff in diffs)
    unchecked = names.count("unchecked") + sum(len(diff.unchecked) for diff in diffs)
    words = verdict(compatible, warned=warned, unchecked=unchecked)
    summary = [] if not_compared else [f"{words}: {count(len(runs), 'run')} with {count(len(groups), 'contract')}."]
    document = {
        "compatible": None if not_compared else compatible,
        "contracts": [
            {"files": [str(run.file) for run in each.runs], "errors": each.diff.errors, "warnings": each.diff.warnings}
            for each in groups.values()
        ],
        "keys": [
            {"key": dotted(each.key), "kind": each.kind, "list": name, "values": cells[label]}
            for label, (name, each) in found.items()
        ],
    }
    return Answer("\n".join([*lines, *beyond, *summary]), document, compatible, not_compared)


def _names(diff: RunDiff) -> str:
    return f"{short(diff.target.folder)} against {short(diff.judgement.run.folder)}"


def _signature(diff: RunDiff) -> str:
    """Equal for runs that differ from the first in the same way. Of the control period, only the result counts."""
    differing = (each.difference for each in diff.judgement.decisions if each.verdict in _LISTS)
    rows = {
        each.note if each.sets_period else f"{each.label} {each.level} {each.target!r}"
        for each in differing
        if each.objective or not each.harmless
    }
    unseen = (diff.judgement.unchecked and diff.target.keeps_order, diff.unchecked and diff.target.interface)
    return repr((sorted(rows), diff.errors, diff.warnings, diff.unchecked, unseen))


def _value(diff: RunDiff, difference: Difference) -> Value:
    value = get(diff.judgement.target.values, difference.key)
    is_order = isinstance(value, dict) and difference.kind in ("order", "unchecked order")
    return term_names(diff.judgement.contract, difference.key, value) if is_order else masked(difference.key, value)
