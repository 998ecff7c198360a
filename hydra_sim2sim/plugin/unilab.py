"""What `+sim2sim.source_run` does in UniLab: check the env that it makes, and keep it out of the source run.

UniLab writes its export and its video beside the checkpoint that it plays, and after training it plays whatever
`algo.load_run` names. No key of its config changes either. So we wrap the two functions that do, and the one that
makes an env. No other app's functions are wrapped.
"""

import functools
import inspect
import shutil
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from omegaconf import DictConfig

from hydra_sim2sim.contract.rules import Contract
from hydra_sim2sim.errors import CrossBackendIncompatibleError
from hydra_sim2sim.job.options import Options
from hydra_sim2sim.report import Finding, Report
from hydra_sim2sim.restore.edits import Assign, apply
from hydra_sim2sim.runs import Run
from hydra_sim2sim.text import emit, short

_LOOKUP = "resolve_checkpoint_path"
"""It gives the checkpoint, and the folder that is written to."""
NOT_YET_CHECKED = "That covers only the config. The env is checked when UniLab makes it, and may still be refused."


def keep_out_of(run: Run, cfg: DictConfig, trains: bool, is_set: bool) -> list[Finding]:
    """Send UniLab's outputs elsewhere, and say where.

    Args:
        run: The source run.
        cfg: The job's config, whose `algo.load_run` leads into it.
        trains: Whether the job trains. The new run is then the one that is played and exported.
        is_set: Whether the flag alone chose the run. Play exports into one that `--load-run` names, as it always does.
    """
    tracker = getattr(sys.modules.get("unilab.training.experiment"), "ExperimentTracker", None)
    lookup = getattr(sys.modules.get("unilab.utils.checkpoint"), _LOOKUP, None)
    if trains and hasattr(tracker, "update_summary"):
        _play_the_new_run(tracker)
    elif trains:
        apply(cfg, [Assign(("training", "no_play"), True)])
        return [
            Finding("training.no_play", "note", "set, since the play after training would export into the source run")
        ]
    elif lookup:
        outputs = Path("outputs", "sim2sim", *run.folder.parts[-2:]).absolute()
        _write_elsewhere(lookup, str(cfg.algo.load_run) if is_set else None, outputs)
        said = f"it goes to {short(outputs)}; add --load-run to export into the run itself"
        return [Finding("export", "note", said)] if is_set else []
    return []


def _play_the_new_run(tracker: Any) -> None:
    """The trainers call `update_summary` between training and play."""
    original = inspect.unwrap(tracker.update_summary)

    @functools.wraps(original)
    def update_summary(self: Any, *args: Any, **kwargs: Any) -> Any:
        tracker.update_summary = original
        new_run = str(Path(self.log_dir).absolute())
        apply(self.full_cfg, [Assign(("algo", "load_run"), new_run), Assign(("algo", "checkpoint"), -1)])
        return original(self, *args, **kwargs)

    tracker.update_summary = update_summary


def _write_elsewhere(lookup: Any, load_run: str | None, outputs: Path) -> None:
    original = inspect.unwrap(lookup)

    @functools.wraps(original)
    def redirected(logs: Any, name: Any, **kwargs: Any) -> Any:
        file, folder = original(logs, name, **kwargs)
        if file is None or str(name) != load_run:
            return file, folder
        outputs.mkdir(parents=True, exist_ok=True)
        for record in folder.glob("run_config.json"):  # UniLab's own guard reads it from this folder.
            shutil.copyfile(record, outputs / record.name)
        return file, outputs

    for name, module in list(sys.modules.items()):
        if name.startswith(("unilab.", "__main__")) and vars(module).get(_LOOKUP) is lookup:
            setattr(module, _LOOKUP, redirected)


def check_the_next_env(run: Run, options: Options, contract: Contract) -> bool:
    """Have `unilab.base.registry.make` check the next env that it makes against a run.

    Returns:
        Whether it will. Nothing is wrapped if the app has not imported that module.
    """
    registry: Any = sys.modules.get("unilab.base.registry")
    if registry is None:
        return False
    make = getattr(registry.make, "unchecked_make", registry.make)  # An earlier job may have made no env.

    @functools.wraps(make)
    def checked_make(*args: Any, **kwargs: Any) -> Any:
        registry.make = make
        env = make(*args, **kwargs)
        try:
            emit(_checked(run, env, options, contract).text(), error=True)
        except CrossBackendIncompatibleError:
            env.close()
            raise
        return env

    checked_make.unchecked_make = make  # type: ignore[attr-defined]
    registry.make = checked_make
    return True


def _checked(run: Run, env: Any, options: Options, contract: Contract) -> Report:
    from hydra_sim2sim.checks.verdict import settled
    from hydra_sim2sim.envs.check import compare_env

    try:
        report, way_out = compare_env(run, env)
    except Exception as error:  # Nobody asked for this check by name, so an env that we cannot read still plays.
        unread = Finding("env", "unchecked", f"it could not be read: {error}")
        report, way_out = Report((unread,), inconclusive="nothing in the env was checked"), ""
    if run.predates_recording and options.mode is None:  # An old run warns and plays.
        findings = (replace(each, level="warning") if each.level == "error" else each for each in report.findings)
        report = replace(report, findings=tuple(findings))
    return settled(replace(report, framework="the live env"), run, way_out, options, contract)
