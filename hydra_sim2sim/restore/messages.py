"""A judgement in words: the error that refuses, and the report of a check that passed."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from hydra_sim2sim.contract.clauses import OBJECTIVE_ALIAS
from hydra_sim2sim.contract.rules import Level
from hydra_sim2sim.errors import CrossBackendIncompatibleError
from hydra_sim2sim.former_report import Report
from hydra_sim2sim.restore.edits import Remove
from hydra_sim2sim.restore.judge import Decision, Judgement, Verdict
from hydra_sim2sim.runs import Run
from hydra_sim2sim.text import count, short, table
from hydra_sim2sim.values.keys import dotted

NO_PROTECTED_KEYS = (
    "no protected key exists on either side, so nothing would be checked. Name the keys that the policy depends on, "
    'as deny = ["robot.action_gain"] in layering.toml'
)


def refusal(judgement: Judgement, spell_mode: str) -> CrossBackendIncompatibleError:
    """Every difference at once, then the way out. `spell_mode` is how the user writes a mode, as a format string."""
    refused, name = judgement.having(Verdict.REFUSE), short(judgement.run.folder)
    unproven = [each for each in refused if each.difference.is_unchecked]
    differing = [each for each in refused if not each.difference.is_unchecked]
    policy = [each for each in differing if not each.difference.objective]
    objective = [each for each in differing if each.difference.objective]
    noun = "denied key" if all(each.difference.level == Level.DENY for each in refused) else "key"
    lines = [f"{name} was trained with other values for {count(len(differing), noun)}:"] if differing else []
    lines += _rows(policy)
    sections = {
        "These change only its objective, and not its inputs, outputs or network:": objective if policy else [],
        f"{count(len(unproven), noun)} cannot be shown to equal those of {name}:": unproven,
        "These differ too, and would be restored:": judgement.having(Verdict.RESTORE),
        "These differ too, and would only be warned about:": judgement.having(Verdict.WARN),
    }
    if objective and not policy:
        lines += [
            *_rows(objective),
            "Only the objective is refused: rewards and commands, not inputs, outputs or network.",
        ]
    lines += [line for heading, decisions in sections.items() if decisions for line in (heading, *_rows(decisions))]
    lines += dict.fromkeys(f"Not restored: {each.objection}." for each in refused if each.objection)
    lines += (f"Warning: {caution}" for caution in judgement.cautions)
    return CrossBackendIncompatibleError("\n".join([*lines, *_ways_out(judgement, spell_mode)]))


def report(judgement: Judgement, restored: list[Decision]) -> Report:
    """Of a judgement that left nothing to do, after the decisions in `restored` were carried out."""
    contract, run = judgement.contract, judgement.run
    edits = [each.edits[0] for each in restored]  # A second one only gives an added key its place.
    warnings = [*run.warnings, *map(_line, judgement.having(Verdict.WARN)), *judgement.cautions]
    notes = [*map(_line, judgement.having(Verdict.HARMLESS)), *judgement.notes]
    if run.lacks_snapshot and not (run.file and contract.setting("copies_values")):  # Such a run is compared whole.
        used = (
            f"the protected keys in {short(run.file)} are used, and the rest"
            if run.file
            else "nothing was checked, and all keys"
        )
        warnings.insert(0, f"this {why_no_snapshot(run)}: {used} come from the current YAML")
    return Report(
        run.folder,
        checked=tuple(map(dotted, judgement.checked)),
        restored=tuple({dotted(edit.key) + (" (removed)" if isinstance(edit, Remove) else ""): None for edit in edits}),
        warnings=tuple(warnings),
        unchecked=tuple(replace(each, key=key).label for key, each in judgement.unchecked.items()),
        framework=contract.profile.title if contract.profile else None,
        changes=tuple(dict.fromkeys(map(_line, restored))),
        allowed=tuple(map(_line, judgement.let_through)),
        notes=tuple(notes),
    )


def why_no_snapshot(run: Run) -> str:
    """The end of a sentence about a run that has no snapshot."""
    if run.file is None:
        return "is an old run, with no saved config"
    kind = "an old run" if run.predates_recording else f"a run that {run.saved_by or 'its own framework'} saved"
    return f"is {kind}, with no contract_snapshot"


def _ways_out(judgement: Judgement, spell_mode: str) -> Iterator[str]:
    refused = judgement.having(Verdict.REFUSE)
    if any(each.is_typed for each in refused):
        yield "Take the overrides named above off the command line."
    restorable = (not (each.is_typed or each.objection or each.difference.is_unchecked) for each in refused)
    if judgement.mode != "restore" and any(restorable):
        yield f"Set the target to the source's values, or pass {spell_mode.format('restore')} to play with them."
    if all(each.difference.objective for each in refused):
        yield f"To fine-tune or play with another objective, pass +sim2sim.allow=[{OBJECTIVE_ALIAS}]."
    else:
        yield "To accept a difference on purpose, pass +sim2sim.allow=[KEY] or allow it in layering.toml."


def _line(decision: Decision) -> str:
    where = f" ({decision.origin.where})" if decision.origin and decision.origin.where else ""
    remarks = (decision.difference.note, decision.objection and f"kept, since {decision.objection}")
    return "; ".join([f"{decision.difference}{where}", *filter(None, remarks)])


def _rows(decisions: Iterable[Decision]) -> list[str]:
    cells = []
    for decision in decisions:
        source, target = decision.difference.sides()
        where = decision.origin.where if decision.origin else ""
        cells.append(
            (decision.difference.label, f"source {source}", f"target {target}", where, decision.difference.note)
        )
    return table(cells)
