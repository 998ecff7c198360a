"""`sim2sim-play task=go2_joystick_flat/motrix +sim2sim.source_run=RUN`"""

import logging
from pathlib import Path
from typing import Any

import hydra
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from hydra_sim2sim import source_run
from hydra_sim2sim.deploy import names_a_bundle
from sim2sim_lab import CONF
from sim2sim_lab.commands.options import check_play_options
from sim2sim_lab.commands.results import results_json, results_row, results_table
from sim2sim_lab.commands.sweeps import failure_shown_in_sweep, in_sweep
from sim2sim_lab.commands.usage import exit_unless_task_is_known
from sim2sim_lab.errors import LabError
from sim2sim_lab.extras import needs_extra

ABOUT = """\
usage: sim2sim-play task=TASK +sim2sim.source_run=RUN_OR_BUNDLE [play.speed=0.6] [play.video=FILE] [KEY=VALUE ...]

Check a trained policy against the task, and roll it out. A run knows its own task; a bundle does not."""

log = logging.getLogger(__name__)


def main() -> None:
    exit_unless_task_is_known(ABOUT)
    sweep: list[dict[str, Any]] = []  # the results of the jobs that ran in this process

    @hydra.main(config_path=str(CONF), config_name="config", version_base="1.3")
    def job(cfg: DictConfig) -> None:
        with failure_shown_in_sweep():
            result = _play(cfg)
            if in_sweep():
                sweep.append({"job": HydraConfig.get().job.num, **result})
            _check_fall_rate(result, cfg.play.max_fall_rate)

    try:
        job()
    finally:
        if len(sweep) > 1:
            print(f"\n{results_table(sweep)}")


def _play(cfg: DictConfig) -> dict[str, Any]:
    source = source_run(cfg)
    if source is None:
        raise LabError("There is no run to play. Add +sim2sim.source_run=RUN, a folder of sim2sim-train or a bundle.")
    check_play_options(cfg)
    overrides = list(HydraConfig.get().overrides.task)
    for override in overrides:
        if override.lstrip("+").startswith(("env.domain_rand", "env.noise_config")):
            log.warning("%s has no effect: noise and domain randomization act only in training.", override)
    with needs_extra("lab", "sim2sim-play"):
        from sim2sim_lab.evaluation.rollout import rollout
        from sim2sim_lab.evaluation.sources import from_bundle, from_run

    with from_bundle(cfg, source, overrides) if names_a_bundle(source) else from_run(cfg, source) as (env, policy):
        walk = rollout(env, policy, speed=cfg.play.speed, seconds=cfg.play.seconds, video=_video_path(cfg))
    result = results_row(cfg.sim_backend, walk)
    path = Path(HydraConfig.get().runtime.output_dir, "play.json")
    path.write_text(results_json(result), encoding="utf-8")
    print(f"{results_table([result])}\nSaved to {path}")
    return result


def _video_path(cfg: DictConfig) -> Path | None:
    if cfg.play.video is None:
        return None
    path = Path(hydra.utils.to_absolute_path(str(Path(cfg.play.video).expanduser())))
    # The jobs of a sweep would overwrite each other's file.
    return path.with_stem(f"{path.stem}_{HydraConfig.get().job.num}_{cfg.sim_backend}") if in_sweep() else path


def _check_fall_rate(result: dict[str, Any], limit: float | None) -> None:
    if limit is not None and result["falls"] / result["episodes"] > limit:
        raise LabError(
            f"{result['falls']} of {result['episodes']} episodes in {result['backend']} ended in a fall, "
            f"which is more than play.max_fall_rate={limit} allows."
        )


if __name__ == "__main__":
    main()
