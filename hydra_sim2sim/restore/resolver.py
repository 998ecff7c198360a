"""The contract for code that has a config in hand, and no command line."""

import copy
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from omegaconf import DictConfig

from hydra_sim2sim.contract.compare import compare
from hydra_sim2sim.contract.difference import Difference
from hydra_sim2sim.contract.rules import Contract
from hydra_sim2sim.former_report import Report
from hydra_sim2sim.job.live_config import LiveConfig, as_config, current_contract, job_config, own_values, unresolved
from hydra_sim2sim.job.options import Mode, checked_mode
from hydra_sim2sim.restore import messages
from hydra_sim2sim.restore.edits import Edit, apply
from hydra_sim2sim.restore.judge import Judgement, Verdict
from hydra_sim2sim.restore.reconcile import first_judgement, reconcile
from hydra_sim2sim.restore.target import Intent, Origin
from hydra_sim2sim.runs import Run, open_run
from hydra_sim2sim.runs.readers.hydra_folder import job_choices
from hydra_sim2sim.text import short
from hydra_sim2sim.values.nodes import as_written
from hydra_sim2sim.values.references import Followed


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
        contract, composer = self.contract or current_contract(cfg), _UnseenComposer(_choices(cfg, self.run))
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
        return Origin(Intent.CHOSEN)

    def restore(self, cfg: DictConfig, edits: list[Edit]) -> DictConfig:
        apply(cfg, edits)
        return cfg


def _choices(cfg: DictConfig, run: Run) -> Mapping[str, str | None]:
    """The config's group choices: from its own `hydra` node, or else the running job's, if it is that job's config.

    It may have been edited since, or composed apart for the run's task. So it counts as the job's if it is nearer to
    that than to the run's.
    """
    if (own := as_written(cfg, "hydra")) or (job := job_config()) is None:
        return job_choices(unresolved(own))[0]
    values = Followed(own_values(cfg)).values
    from_job, from_run = (
        len(compare(other, values, Contract(), everything=True))
        for other in (Followed(own_values(job)).values, run.config)
    )
    return job_choices(unresolved(job.hydra))[0] if from_job < max(from_run, 1) else {}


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
