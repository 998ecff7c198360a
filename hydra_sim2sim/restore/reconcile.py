"""Bring a target config into line with a run, or refuse. The plugin and the resolver both come here."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, Protocol

from omegaconf import DictConfig

from hydra_sim2sim.contract.compare import Difference
from hydra_sim2sim.contract.rules import Contract
from hydra_sim2sim.errors import CrossBackendIncompatibleError, Sim2SimError
from hydra_sim2sim.job.live_config import LiveConfig
from hydra_sim2sim.job.options import Mode
from hydra_sim2sim.report import Report
from hydra_sim2sim.restore.edits import Edit, Remove
from hydra_sim2sim.restore.verdicts import Decision, Origin, Verdict, decide, outermost, refusal
from hydra_sim2sim.runs import Run
from hydra_sim2sim.runs.same_task import other_task
from hydra_sim2sim.text import short
from hydra_sim2sim.values.keys import Index, Key, dotted, get, walk

_MAX_ROUNDS = 8
NO_PROTECTED_KEYS = (
    "no protected key exists on either side, so nothing would be checked. Name the keys that the policy depends on, "
    'as deny = ["robot.action_gain"] in layering.toml'
)


class Target(Protocol):
    """What only the caller knows about the config being checked."""

    spell_mode: str
    """How its user writes a mode, as a format string."""

    @property
    def choices(self) -> Mapping[str, str | None]: ...

    def origin(self, difference: Difference, live: LiveConfig) -> Origin: ...

    def restore(self, cfg: DictConfig, edits: list[Edit]) -> DictConfig: ...


def reconcile(
    run: Run, cfg: DictConfig, target: Target, contract: Contract, mode: Mode | None
) -> tuple[DictConfig, Report]:
    """The config to play with, and what was done to it. With no `mode`, guard a run, or restore an old one."""
    contract = replace(contract, recorded=run.snapshot or frozenset())
    live = LiveConfig(cfg, contract)
    run = run.renamed(contract, live.values)
    if contract.renamed:
        contract = replace(contract, recorded=run.snapshot or frozenset())
        live = LiveConfig(cfg, contract)
    require_comparable(run, live.values, target.choices, contract)
    mode = mode or ("restore" if run.is_old else "guard")
    restored: list[str] = []
    # Restoring one key can move another that refers to it, so check again until nothing is left to do.
    for _ in range(_MAX_ROUNDS):
        decisions = decide(run, live.values, contract, mode, _origins(target, live))
        if any(decision.verdict == Verdict.REFUSE for decision in decisions):
            raise refusal(run, decisions, mode, target.spell_mode)
        edits = [edit for decision in decisions for edit in decision.edits]
        if not edits:
            report = _report(run, live.values, contract, decisions, restored)
            if mode == "strict" and not report.checked:
                raise Sim2SimError(
                    f"{short(run.folder)} saved none of the target's protected keys, so strict mode has nothing to "
                    "check against. Check the path, or list keys that moved under [renamed] in layering.toml."
                )
            return cfg, report
        restored += [dotted(edit.key) + (" (removed)" if isinstance(edit, Remove) else "") for edit in edits]
        cfg = target.restore(cfg, edits)
        live = LiveConfig(cfg, contract)
    stuck = [
        replace(each, verdict=Verdict.REFUSE, objection="the target does not keep the run's value")
        for each in decisions
        if each.edits
    ]
    raise refusal(run, stuck, mode, target.spell_mode)


def _origins(target: Target, live: LiveConfig) -> Callable[[Difference], Origin]:
    return lambda difference: target.origin(difference, live)


def require_comparable(run: Run, values: Any, choices: Mapping[str, str | None], contract: Contract) -> None:
    if reason := other_task(run, values, choices, contract):
        raise CrossBackendIncompatibleError(
            f"{short(run.folder)} was trained on another task: {reason[0]}.\n{reason[1]}"
        )
    if run.file and not any(contract.protected(run.config)) and not any(contract.protected(values)):
        raise Sim2SimError(f"{short(run.file)}: {NO_PROTECTED_KEYS} or as +sim2sim.deny=[robot.action_gain].")


def _report(run: Run, values: Any, contract: Contract, decisions: list[Decision], restored: list[str]) -> Report:
    warnings = [
        f"{each.difference}{f' ({each.origin.where})' if each.origin.where else ''}"
        for each in decisions
        if each.verdict == Verdict.WARN
    ]
    if run.is_old:
        saved = (
            f": the protected keys in {short(run.file)} are used, and the rest"
            if run.file
            else " and no saved config, or not a run at all: nothing was checked, and all keys"
        )
        warnings.insert(0, f"this is an old run, with no contract_snapshot{saved} come from the current YAML")
    unchecked: dict[Key, None] = {}
    for key in (each.difference.key for each in decisions if each.verdict == Verdict.UNCHECKED):
        root = outermost(key, contract)
        unchecked[root if None in (get(run.config, root), get(values, root)) else key] = None
    checked = {
        dotted(key[:-1] if isinstance(key[-1], Index) else key): None
        for root, value in contract.protected(values)
        if get(run.config, root) is not None
        for key, leaf in walk(value, root)
        if not isinstance(leaf, dict | list | None) and contract.level(key).protected
        if not any(key[:depth] in unchecked for depth in range(len(root), len(key) + 1))
    }
    return Report(
        run.folder, tuple(checked), tuple(dict.fromkeys(restored)), tuple(warnings), tuple(map(dotted, unchecked))
    )
