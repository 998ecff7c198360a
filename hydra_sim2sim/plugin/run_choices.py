"""Config groups that the command line leaves open follow the run's recorded choices."""

from collections.abc import Callable

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.errors import HydraException

from hydra_sim2sim.contract.rules import Contract, KeyLevel
from hydra_sim2sim.plugin.stack import Stack
from hydra_sim2sim.report import Finding
from hydra_sim2sim.runs import Run


def follow_choices(
    run: Run, typed: list[Override], stack_with: Callable[[list[Override]], Stack], contract: Contract, tunes: bool
) -> tuple[list[Override], list[Finding]]:
    """Give the overrides that repeat the run's choices, and a finding for each choice that is or cannot be repeated.

    Only groups that supply protected keys follow: the run's logger and launcher are its own business. If the command
    `tunes` the run, only those follow that supply the policy's inputs, outputs or network.
    """

    def supplies(stack: Stack, group: str) -> bool:
        keys = (key for layer in stack.files if group in layer.groups for key, _ in contract.protected(layer.tree))
        return any(
            not tunes or (contract.level(key) == KeyLevel.DENY and not contract.is_objective(key)) for key in keys
        )

    pinned = {override.get_key_element().lstrip("+~") for override in typed}
    choices = {**contract.named_choices(run.config), **run.choices}
    open_choices = {group: option for group, option in choices.items() if not _overlaps(group, pinned)}
    followed: list[Override] = []
    findings = []
    stack = stack_with([]) if open_choices else None
    for group, option in open_choices.items():  # Hydra records a parent before its children.
        if stack is None or stack.choices.get(group) == option:
            continue
        if group in stack.chosen_groups and group not in run.typed_choices:
            continue  # The backend asks for another option. That is a difference to judge, not to paper over.
        try:
            # Hydra records siblings last first, and appended groups compose in the order given.
            trial = [_override(group, option, listed=group in stack.choices), *followed]
            after = stack_with(trial)
        except (HydraException, ValueError):
            if supplies(stack, group):
                reason = f"the run chose {group}={option}, which no longer composes, so the default is used"
                findings.append(Finding(group, "warning", reason))
            continue
        if supplies(stack, group) or supplies(after, group) or stack.choices.get(group) == "???":
            followed, stack = trial, after
            findings.append(Finding(group, "note", f"followed the run to {group}={option}"))
    return followed, findings


def _overlaps(group: str, pinned: set[str]) -> bool:
    """Hydra 1.4 records the default `task: g1/mujoco` under the group `task/g1`."""
    return group in pinned or ("task" in pinned and group.startswith("task/") and "@" not in group)


def _override(group: str, option: str | None, listed: bool) -> Override:
    if "$" in f"{group}{option}" or ".." in f"{group}/{option}".split("/") or "'" in str(option):
        raise ValueError(option)  # A run's text is never evaluated, and never leads out of the tree.
    line = f"~{group}" if option is None else f"{'' if listed else '+'}{group}='{option}'"
    return OverridesParser.create().parse_override(line)
