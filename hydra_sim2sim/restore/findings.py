"""A judgement as a `Report`. A policy belongs to its task, so another task is an error that is never restored."""

import re
from collections.abc import Iterator
from dataclasses import replace

from hydra_sim2sim.contract.patterns import pattern
from hydra_sim2sim.contract.rules import KeyLevel
from hydra_sim2sim.report import Finding, Report, Stated
from hydra_sim2sim.restore.judgement import Decision, Judgement
from hydra_sim2sim.tree.task_folders import TASK_GROUP, task_folder
from hydra_sim2sim.values.keys import Value, dotted
from hydra_sim2sim.values.secrets import masked

OBJECTIVE = "the objective"
OTHER_TASK = "another task"
ONE_SIDED = "on one side only"
NEVER_SEEN = Finding("not looked at", "note", "the robot, its joint order and the observation's code")
"""What equal configs cannot show."""

_REASONS = {
    "order": "same names, different order",
    "unchecked order": "their order is unknown, since a side was saved with its keys sorted",
    "unchecked": "not proven equal",
}


def report(judgement: Judgement, sides: tuple[str, str] = ("source", "target")) -> Report:
    """Report every decision. At free keys, the values that training typed come first."""
    run, profile = judgement.run, judgement.contract.profile
    decisions = sorted(judgement.decisions, key=lambda each: _is_untyped(judgement, each))
    findings = [*_task_findings(judgement, sides), *(_finding(judgement, each, sides) for each in decisions)]
    return Report(
        (*findings, *_cautions(judgement)),
        tuple(map(dotted, judgement.checked)),
        inconclusive=_why_inconclusive(judgement, findings),
        source=run.folder,
        framework=profile.title if profile else None,
    )


def _finding(judgement: Judgement, decision: Decision, sides: tuple[str, str] = ("source", "target")) -> Finding:
    """Describe one decision, with both values."""
    difference, action, plan = decision.difference, decision.action, decision.plan
    key, reason = difference.key, difference.note or _REASONS.get(difference.kind, "")
    if action == "unchecked" and not difference.note:
        root = judgement.lacking(key)
        return Finding(dotted(root or key), action, ONE_SIDED if root else reason or _REASONS["unchecked"])
    source, target = difference.source, difference.target
    if difference.kind == "order":
        source, target = map(list, zip(*difference.moved[:3], strict=True))
    values = Stated(masked(key, source), side=sides[0]), Stated(masked(key, target), decision.where, side=sides[1])
    inputs = [] if plan.objection else [dotted(edit.key) for edit in plan.edits if edit.key != key[: len(edit.key)]]
    remarks = (
        reason,
        action == "error" and plan.objection and f"not restored, since {plan.objection}",
        inputs and f"at {', '.join(inputs)}",
    )
    found = Finding(dotted(key), "note", "; ".join(map(str, filter(None, remarks))), values)
    level = difference.level if difference.level.checked else judgement.unadjusted.level(key)
    if action == "restore" or level != difference.level:
        found = replace(found, level="error" if level == KeyLevel.DENY else "warning")
        return replace(found, outcome="restored" if action == "restore" else "allowed")
    if level.checked:
        return replace(found, level=action, topic=OBJECTIVE if difference.objective and action == "error" else "")
    if level == KeyLevel.UNLISTED and not judgement.contract.profile:  # Any such key may be part of the policy.
        return found if _is_untyped(judgement, decision) else replace(found, reason="typed in training")
    return replace(found, topic="free keys")


def _is_untyped(judgement: Judgement, decision: Decision) -> bool:
    """Tell whether training left a key as its files had it."""
    key = tuple(map(str, decision.difference.key))
    return not any(key[: len(typed)] == tuple(map(str, typed[: len(key)])) for typed in judgement.run.typed)


def _cautions(judgement: Judgement) -> Iterator[Finding]:
    """Give the profile's warnings whose conditions hold."""
    sides = (judgement.run.config, judgement.target.values)
    for caution in judgement.contract.entries("cautions") if judgement.run.file else ():
        keys = {key for side in sides for key, _ in pattern(caution.differs, True).find(side)}
        differs = any(each.difference.key[: len(key)] == key for each in judgement.decisions for key in keys)
        if differs and all(value is None for side in sides for _, value in pattern(caution.unset, True).find(side)):
            yield Finding(caution.unset, "warning", caution.say)


def _why_inconclusive(judgement: Judgement, findings: list[Finding]) -> str:
    """Say why, if no protected key was compared; or, where there is none, no key of the env or the network."""
    contract = judgement.contract
    protects = any(any(contract.protected(side)) for side in (judgement.run.config, judgement.target.values))
    if any(each.outcome for each in findings) or any(
        contract.level(key).protected >= protects for key in judgement.checked
    ):
        return ""
    if protects:
        return (
            "none of the protected keys could be compared, so there is nothing to check against. Check the path, "
            "give those keys plain values, or list keys that moved under [renamed] in layering.toml"
        )
    return (
        "no protected key exists on either side, so there is nothing to check against. Name the keys that the policy "
        'depends on, as deny = ["robot.action_gain"] in layering.toml'
    )


def _task_findings(judgement: Judgement, sides: tuple[str, str]) -> Iterator[Finding]:
    """Find how the target's task differs from the run's. Within one task folder, another `task_name` only warns."""
    run, target, contract = judgement.run, judgement.target, judgement.contract

    def differing(key: str, source: Value, target: Value, reason: str, refuses: bool = True) -> Finding:
        values = Stated(source, side=sides[0]), Stated(target, side=sides[1])
        return Finding(key, "error" if refuses else "warning", reason, values)

    trained, played = (contract.named_choices(side).get(TASK_GROUP) for side in (run.config, target.values))
    if trained and played and trained != played and contract.level(("task_name",)) != KeyLevel.ALLOW:
        yield differing(TASK_GROUP, trained, played, f"{OTHER_TASK}; pass {TASK_GROUP}={trained}")
        return
    ours, theirs = task_folder(run.choices), task_folder(target.choices)
    if ours and theirs and theirs not in (ours, contract.renamed.get(ours)):
        way_out = f'if the folder was renamed, add "{ours}" = "{theirs}" under [renamed] in layering.toml'
        yield differing(TASK_GROUP, ours, theirs, f"{OTHER_TASK}; {way_out}")
        return
    for each in (each.difference for each in judgement.decisions if each.difference.key[-1] == "task_name"):
        if each.level != KeyLevel.ALLOW and type(each.source) is type(each.target) is str:
            # A run that records no choices is of this folder if a file there gives its name.
            is_sibling = re.search(rf"task_name: *['\"]?{re.escape(each.source)}(?![\w-])", target.task_files)
            if is_sibling or (ours and theirs):
                reason = "another name within one task folder"
                yield differing(dotted(each.key), each.source, each.target, reason, judgement.column == "strict")
            else:
                yield differing(
                    dotted(each.key), each.source, each.target, f"{OTHER_TASK}; allow this key if it is not"
                )
