"""Bring a live config into line with a run, or refuse. The plugin and the resolver both come here."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Protocol

from omegaconf import DictConfig

from hydra_sim2sim.contract.difference import Difference
from hydra_sim2sim.contract.rules import Contract
from hydra_sim2sim.errors import CrossBackendIncompatibleError, Sim2SimError
from hydra_sim2sim.former_report import Report
from hydra_sim2sim.job.live_config import LiveConfig, unresolved
from hydra_sim2sim.job.options import Mode
from hydra_sim2sim.restore import messages
from hydra_sim2sim.restore.edits import Edit
from hydra_sim2sim.restore.judge import Decision, Judgement, Verdict, contract_for, judge
from hydra_sim2sim.restore.target import Origin, Target
from hydra_sim2sim.runs import Run
from hydra_sim2sim.text import short
from hydra_sim2sim.values.keys import dotted

_MAX_ROUNDS = 8


class Composer(Protocol):
    """Whoever made the config: it can tell where a value came from, and put another in its place."""

    spell_mode: str
    """How its user writes a mode, as a format string."""

    @property
    def choices(self) -> Mapping[str, str | None]: ...

    def origin(self, live: LiveConfig, contract: Contract, difference: Difference) -> Origin: ...

    def restore(self, cfg: DictConfig, edits: list[Edit]) -> DictConfig: ...


def reconcile(
    run: Run, cfg: DictConfig, composer: Composer, contract: Contract, mode: Mode | None
) -> tuple[DictConfig, Report]:
    """The config to play with, and what was done to it."""
    judgement = first_judgement(run, cfg, composer, contract, mode)
    restored: list[Decision] = []
    # Restoring one key can move another that refers to it, so judge again until nothing is left to do.
    for _ in range(_MAX_ROUNDS):
        if judgement.having(Verdict.REFUSE):
            raise messages.refusal(judgement, composer.spell_mode)
        if not (pending := judgement.having(Verdict.RESTORE)):
            return cfg, messages.report(judgement, restored)
        restored += pending
        cfg = composer.restore(cfg, list({(type(e), e.key): e for each in pending for e in each.edits}.values()))
        judgement = _judge(judgement.run, cfg, composer, judgement.contract, mode)
    stuck = [
        replace(each, verdict=Verdict.REFUSE, objection="the target does not keep the run's value") for each in pending
    ]
    raise messages.refusal(replace(judgement, decisions=stuck), composer.spell_mode)


def first_judgement(run: Run, cfg: DictConfig, composer: Composer, contract: Contract, mode: Mode | None) -> Judgement:
    """The judgement of the config as it stands. Raises if the two cannot be compared at all."""
    values = unresolved(cfg)
    run = run.renamed(contract.for_config(values, run.config), values)
    judgement = _judge(run, cfg, composer, contract_for(run, values, contract), mode)
    name = short(run.file or run.folder)
    if judgement.other_task:
        how, way_out = judgement.other_task
        raise CrossBackendIncompatibleError(f"{short(run.folder)} was trained on another task: {how}.\n{way_out}")
    protects = [any(judgement.contract.protected(side)) for side in (run.config, judgement.target.values)]
    if mode and (run.file is None or (run.lacks_snapshot and protects == [False, True])):
        raise Sim2SimError(
            f"{name} saved none of the target's protected keys, so {mode} mode has nothing to check against. "
            "Check the path, list keys that moved under [renamed] in layering.toml, or give no mode to play unchecked."
        )
    if mode == "strict" and run.warnings:
        raise Sim2SimError(f"{short(run.folder)}: {run.warnings[0]}. Name another checkpoint, or the record that fits.")
    if run.file and judgement.checks_nothing and not judgement.having(Verdict.REFUSE):
        if not any(protects):
            raise Sim2SimError(f"{name}: {messages.NO_PROTECTED_KEYS} or as +sim2sim.deny=[robot.action_gain].")
        if mode or not run.lacks_snapshot:
            raise Sim2SimError(
                f"{name}: none of the protected keys could be compared, so there is nothing to check against: "
                f"{', '.join(map(dotted, judgement.unchecked))}. Give them plain values, or allow them."
            )
    return judgement


def _judge(run: Run, cfg: DictConfig, composer: Composer, contract: Contract, mode: Mode | None) -> Judgement:
    live = LiveConfig(cfg, contract)
    target = Target(live.values, composer.choices, partial(composer.origin, live, contract), expressions=live.resolved)
    return judge(run, target, contract, mode)
