"""The contract for code that has a config in hand, and no command line."""

import copy
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from hydra_sim2sim.contract.difference import Difference
from hydra_sim2sim.contract.rules import Contract
from hydra_sim2sim.job.live_config import LiveConfig, as_config, current_contract, unresolved
from hydra_sim2sim.job.options import Mode, checked_mode
from hydra_sim2sim.report import Report
from hydra_sim2sim.restore import messages
from hydra_sim2sim.restore.edits import Edit, apply, as_written
from hydra_sim2sim.restore.judge import Judgement, Verdict
from hydra_sim2sim.restore.reconcile import first_judgement, reconcile
from hydra_sim2sim.restore.target import UNSEEN, Origin
from hydra_sim2sim.runs import open_run
from hydra_sim2sim.runs.readers.hydra_folder import job_choices
from hydra_sim2sim.text import short


class Sim2SimConfigResolver:
    """Checks configs against one source run.

    It cannot see where a value came from, so it treats each as a backend file's: `guard` and `strict` refuse a denied
    difference, and `restore` restores it. `contract` defaults to the running Hydra app's, or else the built-in one.
    """

    def __init__(
        self, source_run_dir: str | os.PathLike[str], *, mode: Mode | None = None, contract: Contract | None = None
    ) -> None:
        self.run = open_run(source_run_dir)
        self.mode = checked_mode(mode)
        self.contract = contract
        self.report: Report | None = None
        """Of the last `resolve`."""

    def resolve(self, cfg: Any) -> DictConfig | None:
        """A new config to play with; or None, after a warning, for a run with no snapshot when no mode was given."""
        cfg = as_config(cfg)
        contract, composer = self.contract or current_contract(cfg), _UnseenComposer(_choices(cfg))
        if self.run.lacks_snapshot and self.mode is None:
            self.report = _left_as_it_is(first_judgement(self.run, cfg, composer, contract, None)).logged()
            return None
        resolved, report = reconcile(self.run, copy.deepcopy(cfg), composer, contract, self.mode)
        self.report = report.logged()
        return resolved


def resolve_sim2sim_config(
    source_run_dir: str | os.PathLike[str] | None,
    cfg: Any,
    *,
    mode: Mode | None = None,
    contract: Contract | None = None,
) -> DictConfig | None:
    """Use as `cfg = resolve_sim2sim_config(run, cfg) or cfg`, before the env is created. `cfg` is never changed."""
    if source_run_dir is None:
        return None
    return Sim2SimConfigResolver(source_run_dir, mode=mode, contract=contract).resolve(cfg)


@dataclass(frozen=True)
class _UnseenComposer:
    choices: Mapping[str, str | None]
    spell_mode = 'mode="{}"'

    def origin(self, live: LiveConfig, contract: Contract, difference: Difference) -> Origin:
        return UNSEEN

    def restore(self, cfg: DictConfig, edits: list[Edit]) -> DictConfig:
        apply(cfg, edits)
        return cfg


def _choices(cfg: DictConfig) -> Mapping[str, str | None]:
    """The config's group choices: from its own `hydra` node, or else the running job's."""
    hydra = as_written(cfg, "hydra") or (HydraConfig.get() if HydraConfig.initialized() else None)
    return job_choices(unresolved(hydra))[0]


def _left_as_it_is(judgement: Judgement) -> Report:
    differing = (
        each for each in judgement.decisions if each.verdict in (Verdict.REFUSE, Verdict.RESTORE, Verdict.WARN)
    )
    seen = "".join(f"\n  {each.difference}" for each in differing)
    run = judgement.run
    warning = f"{short(run.folder)} {messages.why_no_snapshot(run)}, so the current config is used as it is."
    if seen:
        warning += f' It differs from what the run saved; pass mode="restore" to use those values:{seen}'
    report = messages.report(judgement, [])
    return replace(report, warnings=(warning, *judgement.cautions), unchecked=report.unchecked if run.file else ())
