"""The contract for code that has a config in hand, and no command line."""

import copy
import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from omegaconf import DictConfig

from hydra_sim2sim.contract.compare import compare
from hydra_sim2sim.contract.rules import Contract
from hydra_sim2sim.job import as_written, job_config
from hydra_sim2sim.job.live_config import as_config, own_values, unresolved
from hydra_sim2sim.job.options import Mode, Options, checked_mode
from hydra_sim2sim.report import Finding, Report
from hydra_sim2sim.restore.reconcile import Composer, first_judgement, reconcile, vouched, why_no_snapshot
from hydra_sim2sim.runs import Run, open_run
from hydra_sim2sim.runs.readers.hydra_folder import job_choices
from hydra_sim2sim.values.references import Followed


class Sim2SimConfigResolver:
    """Checks configs against one source run.

    It cannot see where a value came from, so it treats each as a backend file's: `guard` and `strict` refuse a denied
    difference, and `restore` restores it.

    Args:
        source_run_dir: A run's folder, or a checkpoint or record inside one.
        mode: `guard`, `restore`, `strict` or `finetune`. It defaults to the config's `sim2sim.mode`.
        contract: It defaults to the running Hydra app's, or else the built-in one.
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
        """Give a new config to play with; or None, after a warning, for a run with no snapshot and no mode."""
        cfg = as_config(cfg)
        contract, composer = self.contract or Options.of(cfg).contract_in_force(), Composer(_choices(cfg, self.run))
        resolved, mode = None, self.mode or Options.of(cfg).mode
        if self.run.lacks_snapshot and mode is None:
            report = _left_as_it_is(self.run, first_judgement(self.run, cfg, composer, contract, None)[1])
        else:
            resolved, report = reconcile(self.run, copy.deepcopy(cfg), composer, contract, mode)
        self.report = vouched(report, self.run, mode).logged()
        return resolved


def resolve_sim2sim_config(
    source_run_dir: str | os.PathLike[str] | None,
    cfg: Any,
    *,
    mode: Mode | None = None,
    contract: Contract | None = None,
) -> DictConfig | None:
    """Bring a config into line with a run. Call it as `cfg = resolve_sim2sim_config(run, cfg) or cfg`.

    Args:
        source_run_dir: A run's folder, or a checkpoint or record inside one. With None, nothing is checked.
        cfg: The whole config, as a DictConfig, dict or dataclass, before the env is made. It is never changed.
        mode: `guard`, `restore`, `strict` or `finetune`. It defaults to the config's `sim2sim.mode`.
        contract: It defaults to the running Hydra app's, or else the built-in one.

    Returns:
        A new config to play with; or None, if there is no run, or it has no snapshot and no mode is given.

    Raises:
        CrossBackendIncompatibleError: A difference is refused.
        Sim2SimError: The run cannot be read, or there is nothing to check against.
    """
    if source_run_dir is None:
        return None
    return Sim2SimConfigResolver(source_run_dir, mode=mode, contract=contract).resolve(cfg)


def _choices(cfg: DictConfig, run: Run) -> Mapping[str, str | None]:
    """Find the config's group choices: in its own `hydra` node, or the running job's, if it is that job's config.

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


def _left_as_it_is(run: Run, report: Report) -> Report:
    """Turn what would be restored or refused into warnings."""
    way_out = 'so the current config is used as it is. Pass mode="restore" to use the values that the run saved'
    kept = (
        replace(each, level="warning", outcome=None) if each.label in ("error", "restored") else each
        for each in report.findings
    )
    warning = Finding("contract_snapshot", "warning", f"{why_no_snapshot(run)}, {way_out}")
    return replace(report, findings=(warning, *kept), inconclusive="")
