"""Under `+sim2sim.source_run`, check the env that UniLab makes. This is the one function of an app that we wrap."""

import functools
import sys
from dataclasses import replace
from typing import Any

from omegaconf import DictConfig

from hydra_sim2sim.errors import CrossBackendIncompatibleError
from hydra_sim2sim.job.options import Options
from hydra_sim2sim.report import Finding, Report
from hydra_sim2sim.runs import Run
from hydra_sim2sim.text import emit


def watch(cfg: DictConfig, run: Run, options: Options) -> None:
    """Have `unilab.base.registry.make` check the next env that it makes. Do nothing if the app has not imported it."""
    registry: Any = sys.modules.get("unilab.base.registry")
    if registry is None:
        return
    make = getattr(registry.make, "unchecked_make", registry.make)  # An earlier job may have made no env.

    @functools.wraps(make)
    def checked_make(*args: Any, **kwargs: Any) -> Any:
        registry.make = make
        env = make(*args, **kwargs)
        try:
            emit(_checked(run, env, options).text(), error=True)
        except CrossBackendIncompatibleError:
            env.close()
            raise
        return env

    checked_make.unchecked_make = make  # type: ignore[attr-defined]
    registry.make = checked_make


def _checked(run: Run, env: Any, options: Options) -> Report:
    from hydra_sim2sim.checks.verdict import settled
    from hydra_sim2sim.envs import compare_env

    try:
        report, way_out = compare_env(run, env)
    except Exception as error:  # Nobody asked for this check by name, so an env that we cannot read still plays.
        report, way_out = Report((Finding("env", "unchecked", f"it could not be read: {error}"),)), ""
    if run.predates_recording and options.mode is None:  # An old run warns and plays.
        findings = (replace(each, level="warning") if each.level == "error" else each for each in report.findings)
        report = replace(report, findings=tuple(findings))
    report = replace(report, framework="the live env")
    return settled(report, run, way_out, options)
