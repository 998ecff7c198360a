"""The contract for code that has a config in hand, and no command line."""

import copy
import os
from collections.abc import Mapping
from typing import Any

from omegaconf import DictConfig

from hydra_sim2sim.contract.compare import Difference
from hydra_sim2sim.contract.rules import Contract
from hydra_sim2sim.job.live_config import LiveConfig, as_config, current_contract
from hydra_sim2sim.job.options import Mode, checked_mode
from hydra_sim2sim.report import Report
from hydra_sim2sim.restore.edits import Edit, apply
from hydra_sim2sim.restore.reconcile import reconcile, require_comparable
from hydra_sim2sim.restore.verdicts import Intent, Origin, Verdict, decide
from hydra_sim2sim.runs import open_run
from hydra_sim2sim.text import short
from hydra_sim2sim.values.keys import dotted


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
        """A new config to play with; or None, after a warning, for an old run when no mode was given."""
        cfg = as_config(cfg)
        contract = self.contract or current_contract(cfg)
        if self.run.is_old and self.mode is None:
            self.report = self._old_run_report(cfg, contract).logged()
            return None
        resolved, report = reconcile(self.run, copy.deepcopy(cfg), _Unseen(), contract, self.mode)
        self.report = report.logged()
        return resolved

    def _old_run_report(self, cfg: DictConfig, contract: Contract) -> Report:
        values = LiveConfig(cfg, contract).values
        run = self.run.renamed(contract, values)
        require_comparable(run, values, {}, contract)
        decisions = decide(run, values, contract, "strict", lambda _: Origin(Intent.CHOSEN))
        seen = "".join(f"\n  {each.difference}" for each in decisions if each.verdict != Verdict.UNCHECKED)
        warning = (
            f"{short(run.folder)} is an old run, with no contract_snapshot, so the current config is used as it is."
        )
        if seen:
            warning += f' It differs from what the run saved; pass mode="restore" to use those values:{seen}'
        unchecked = (dotted(each.difference.key) for each in decisions if each.verdict == Verdict.UNCHECKED)
        return Report(run.folder, warnings=(warning,), unchecked=tuple(unchecked) if run.file else ())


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


class _Unseen:
    """A target whose composition we did not see."""

    spell_mode = 'mode="{}"'

    @property
    def choices(self) -> Mapping[str, str | None]:
        return {}

    def origin(self, difference: Difference, live: LiveConfig) -> Origin:
        return Origin(Intent.CHOSEN)

    def restore(self, cfg: DictConfig, edits: list[Edit]) -> DictConfig:
        apply(cfg, edits)
        return cfg
