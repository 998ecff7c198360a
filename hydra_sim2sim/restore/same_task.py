"""A policy belongs to its task. Another task is an error, and is never restored."""

import re
from collections.abc import Iterator

from hydra_sim2sim.contract.rules import Contract, Level
from hydra_sim2sim.report import Finding, Stated
from hydra_sim2sim.restore.judgement import Judgement
from hydra_sim2sim.runs.same_task import task_folder
from hydra_sim2sim.tree.task_folders import TASK_GROUP
from hydra_sim2sim.values.keys import Value, dotted, get, parse_key

OTHER_TASK = "another task"


def task_findings(judgement: Judgement, sides: tuple[str, str]) -> Iterator[Finding]:
    """Find how the target's task differs from the run's. Within one task folder, another `task_name` only warns."""
    run, target, contract = judgement.run, judgement.target, judgement.contract

    def differing(key: str, source: Value, target: Value, reason: str, refuses: bool = True) -> Finding:
        values = Stated(source, side=sides[0]), Stated(target, side=sides[1])
        return Finding(key, "error" if refuses else "warning", reason, values)

    trained, played = (named_choices(side, contract).get(TASK_GROUP) for side in (run.config, target.values))
    if trained and played and trained != played and contract.level(("task_name",)) != Level.ALLOW:
        yield differing(TASK_GROUP, trained, played, f"{OTHER_TASK}; pass {TASK_GROUP}={trained}")
        return
    ours, theirs = task_folder(run.choices), task_folder(target.choices)
    if ours and theirs and theirs not in (ours, contract.renamed.get(ours)):
        way_out = f'if the folder was renamed, add "{ours}" = "{theirs}" under [renamed] in layering.toml'
        yield differing(TASK_GROUP, ours, theirs, f"{OTHER_TASK}; {way_out}")
        return
    for each in (each.difference for each in judgement.decisions if each.difference.key[-1] == "task_name"):
        if each.level != Level.ALLOW and type(each.source) is type(each.target) is str:
            # A run that records no choices is of this folder if a file there gives its name.
            is_sibling = re.search(rf"task_name: *['\"]?{re.escape(each.source)}(?![\w-])", target.task_files)
            if is_sibling or (ours and theirs):
                reason = "another name within one task folder"
                yield differing(dotted(each.key), each.source, each.target, reason, judgement.column == "strict")
            else:
                yield differing(
                    dotted(each.key), each.source, each.target, f"{OTHER_TASK}; allow this key if it is not"
                )


def named_choices(config: Value, contract: Contract) -> dict[str, str]:
    """Give the options that a config names by a key such as `task.name`, as its profile declares."""
    names = {group: get(config, parse_key(key)) for group, key in contract.table("choices").items()}
    return {group: name for group, name in names.items() if type(name) is str}
