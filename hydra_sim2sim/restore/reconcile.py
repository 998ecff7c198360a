"""Bring a live config into line with a run, or refuse. The plugin and the resolver both come here."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from omegaconf import DictConfig

from hydra_sim2sim.contract.clauses import OBJECTIVE_ALIAS
from hydra_sim2sim.contract.rules import Contract, KeyLevel
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.job.live_config import LiveConfig, unresolved
from hydra_sim2sim.job.options import Mode
from hydra_sim2sim.report import Finding, Report
from hydra_sim2sim.restore import findings, modes
from hydra_sim2sim.restore.edits import Edit, apply
from hydra_sim2sim.restore.judgement import Judgement, contract_for
from hydra_sim2sim.restore.target import Target
from hydra_sim2sim.runs import Run, checkpoint_files
from hydra_sim2sim.text import count, short

_MAX_ROUNDS = 8
_NOTHING_CHECKED = "no key was checked. If the weights were copied out of a run, name that run instead"


@dataclass
class Composer:
    """Whoever made a config. This one did not see it composed; the plugin's knows who set each value."""

    choices: Mapping[str, str | None] = field(default_factory=dict)
    spell_mode = 'mode="{}"'
    """How its user writes a mode, as a format string."""

    def target(self, live: LiveConfig, contract: Contract) -> Target:
        """Describe the config as it stands."""
        return Target(live.values, self.choices, chain=live.chain, expressions=live.resolved)

    def restore(self, cfg: DictConfig, edits: list[Edit]) -> DictConfig:
        """Make the edits, and return the config that has them."""
        apply(cfg, edits)
        return cfg


def reconcile(
    run: Run, cfg: DictConfig, composer: Composer, contract: Contract, mode: Mode | None
) -> tuple[DictConfig, Report]:
    """Restore what the mode restores, and refuse what it refuses.

    Returns:
        The config to play with, and the report, which has yet to be `vouched` for.

    Raises:
        CrossBackendIncompatibleError: If a difference that is refused remains.
        Sim2SimError: If there is nothing to check against.
    """
    judgement, report = first_judgement(run, cfg, composer, contract, mode)
    restored: list[Finding] = []
    # Restoring one key can move another that refers to it, so judge again until nothing is left to do.
    for _ in range(_MAX_ROUNDS):
        if not (pending := judgement.having("restore")):
            break
        restored += report.labelled("restored")
        edits = {(type(edit), edit.key): edit for each in pending for edit in each.plan.edits}
        cfg = composer.restore(cfg, list(edits.values()))
        judgement = replace(judgement, target=composer.target(LiveConfig(cfg, judgement.contract), judgement.contract))
        report = findings.report(judgement)
    reason = "the target does not keep the run's value"
    left = (
        replace(each, level="error", outcome=None, reason=reason) if each.label == "restored" else each
        for each in report.findings
    )
    report = replace(report, findings=(*restored, *left, *_old_run_warning(judgement)), inconclusive="")
    noun = "denied key" if all(each.difference.level == KeyLevel.DENY for each in judgement.having("error")) else "key"
    headline = f"{short(run.folder)} was trained with other values for {count(len(report.errors), noun)}:"
    return cfg, report.enforced(headline, "\n".join(_ways_out(judgement, composer.spell_mode)))


def first_judgement(
    run: Run, cfg: DictConfig, composer: Composer, contract: Contract, mode: Mode | None
) -> tuple[Judgement, Report]:
    """Settle the mode and judge the config as it stands. Raise if it is another task's, or cannot be compared."""
    values = unresolved(cfg)
    run = run.renamed(contract.for_config(values, run.config), values)
    contract = contract_for(run, values, contract)
    target = composer.target(LiveConfig(cfg, contract), contract)
    judgement = Judgement(run, target, contract, modes.settle(mode, run, contract))
    report = findings.report(judgement)
    other_task = Report(tuple(each for each in report.findings if each.reason.startswith(findings.OTHER_TASK)))
    other_task.enforced(f"{short(run.folder)} was trained on another task:", "Choose the run's task.")
    saved, needed = (any(contract.protected(side)) for side in (run.config, target.values))
    is_spared = judgement.column == modes.OLD_RUN and (needed or not run.file)
    if report.inconclusive and not is_spared and not (report.errors and (saved or not run.lacks_snapshot)):
        raise Sim2SimError(f"{short(run.file or run.folder)}: {report.inconclusive}.")
    return judgement, report


def vouched(report: Report, run: Run, mode: Mode | None) -> Report:
    """Add what no config shows: whether the run's job wrote the weights, which strict mode requires, and the robot."""
    origin = [Finding("origin", "unchecked", run.unchecked_origin)] if run.unchecked_origin else []
    if origin and mode == "strict":
        refusal = Report((replace(origin[0], level="error"),))
        refusal.enforced(f"The weights in {short(run.folder)} are not proven to be of its config:", "Or give no mode.")
    if not origin and (trusted := _taken_on_trust(run)):
        names = trusted[-1].name + (f" and {count(len(trusted) - 1, 'other file')}" if len(trusted) > 1 else "")
        reason = f"taken on trust, as you named {short(run.file or run.folder)}, which does not list {names}"
        origin = [Finding("origin", "note", reason)]
    inconclusive = "" if report.checked else _NOTHING_CHECKED
    return replace(report, findings=(*report.findings, *origin, findings.NEVER_SEEN), inconclusive=inconclusive)


def _taken_on_trust(run: Run) -> list[Path]:
    """List the checkpoints that may be loaded with a config that the user named, and that its job did not write."""
    if not run.named:
        return []
    loaded = run.checkpoint or run.folder
    files = [loaded] if loaded.is_file() else checkpoint_files(loaded)
    return [file for file in files if not (run.files and file.exists() and run.files.may_have_written(file))]


def why_no_snapshot(run: Run) -> str:
    """Say what kind of run has no snapshot."""
    kind = "an old run" if run.predates_recording else f"a run that {run.saved_by or 'its own framework'} saved"
    return f"this is {kind}, with no snapshot" if run.file else "this is an old run, with no saved config"


def _old_run_warning(judgement: Judgement) -> Iterator[Finding]:
    if modes.is_old(run := judgement.run, judgement.contract):
        used = f"the protected keys in {short(run.file)} are used, and the rest" if run.file else "all keys"
        yield Finding("contract_snapshot", "warning", f"{why_no_snapshot(run)}: {used} come from the current YAML")


def _ways_out(judgement: Judgement, spell_mode: str) -> Iterator[str]:
    refused = judgement.having("error")
    typed = [each for each in refused if each.where.startswith("command line")]
    if typed:
        yield "Take the overrides named above off the command line."
    if any(not (each in typed or each.plan.objection or each.difference.is_unchecked) for each in refused):
        yield f"Set the target to the source's values, or pass {spell_mode.format('restore')} to play with them."
    if refused and all(each.difference.objective for each in refused):
        yield (
            f"Only the objective is refused. To train on, pass {spell_mode.format('finetune')}; "
            f"to play, +sim2sim.allow=[{OBJECTIVE_ALIAS}]."
        )
    else:
        yield "To accept a difference on purpose, pass +sim2sim.allow=[KEY] or allow it in layering.toml."
