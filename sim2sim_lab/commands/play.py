"""`sim2sim-play task=go2_joystick_flat/motrix +sim2sim.source_run=RUN`"""

import json
import logging
from pathlib import Path
from typing import Any

import hydra
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from hydra_sim2sim import source_run
from sim2sim_lab.commands.job import run_job, sweep_job
from sim2sim_lab.errors import LabError, needs_extra

ABOUT = """\
usage: sim2sim-play task=TASK +sim2sim.source_run=RUN_OR_BUNDLE [play.speed=0.6] [play.video=FILE] [KEY=VALUE ...]

Check a trained policy against the task, and roll it out. A run knows its own task; a bundle does not.
example: sim2sim-play task=go2_joystick_flat/motrix +sim2sim.source_run=go2"""
_CELLS = {
    "job": "#{}",
    "backend": "{}",
    "episodes": "{}",
    "falls": "{}",
    "commanded_speed": "{:.2f} m/s",
    "speed": "{:.2f} m/s",
    "return": "{:.1f}",
    "foot_lift": "{:.3f} m",
}

log = logging.getLogger(__name__)


def main() -> None:
    """Run the command. A sweep ends with one table of all its jobs."""
    sweep: list[dict[str, Any]] = []  # the results of the jobs that ran in this process

    def job(cfg: DictConfig) -> None:
        result, limit = _play(cfg), cfg.play.max_fall_rate
        sweep.append({"job": sweep_job(), **result})
        if limit is not None and result["falls"] / result["episodes"] > limit:
            raise LabError(
                f"{result['falls']} of {result['episodes']} episodes in {result['backend']} ended in a fall, "
                f"which is more than play.max_fall_rate={limit} allows."
            )

    try:
        run_job(job, ABOUT)
    finally:
        if len(sweep) > 1:
            print(f"\n{_table(sweep)}")


def _play(cfg: DictConfig) -> dict[str, Any]:
    source = source_run(cfg)
    if source is None:
        raise LabError("There is no run to play. Add +sim2sim.source_run=RUN, a folder of sim2sim-train or a bundle.")
    typed = [override.lstrip("+~").partition("=")[0] for override in HydraConfig.get().overrides.task]
    for key in (key for key in typed if key.startswith(("env.domain_rand", "env.noise_config"))):
        log.warning("%s has no effect: noise and domain randomization act only in training.", key)
    with needs_extra("lab", "sim2sim-play"):
        from sim2sim_lab.playing import play

    playback, score = play(cfg, source, typed)
    result = {
        "backend": cfg.sim_backend,
        "episodes": playback.episodes,
        "falls": int((~score.is_up).sum()),
        "commanded_speed": cfg.play.speed,
        "speed": playback.speed,
        "return": float(score.returns.mean()),
        "foot_lift": score.foot_lift,
        **{key: value for key, value in playback.plain().items() if key in ("command", "velocity", "causes")},
    }
    path = Path(HydraConfig.get().runtime.output_dir, "play.json")
    path.write_text(json.dumps(result, indent=2) + "\n", encoding="utf-8")
    if playback.exit_code or playback.notes or any(result["command"][1:]):
        print(f"{playback}\n")  # with its notes, all three axes and its diagnosis
    print(f"{_table([result])}\nSaved to {path}")
    if cfg.play.video:
        _film(Path(hydra.utils.to_absolute_path(str(Path(cfg.play.video).expanduser()))), playback)
    return result


def _film(path: Path, playback: Any) -> None:
    with needs_extra("lab", "play.video"):
        from sim2sim_player.show.video import write_video

    if sweep_job() is not None:  # Its jobs would overwrite each other's file.
        path = path.with_stem(f"{path.stem}_{sweep_job()}_{playback.engine}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()  # ffmpeg would not report a file that it cannot write.
    except OSError as error:
        raise LabError(f"Cannot write {path}: {error.strerror}.") from error
    write_video(path, playback.session.robot, [playback.trace])


def _table(results: list[dict[str, Any]]) -> str:
    """One row for each result. Plain text, so that no terminal width cuts a figure."""
    columns = [[key, *(_CELLS[key].format(result[key]) for result in results)] for key in _CELLS if key in results[0]]
    padded = [[cell.rjust(max(map(len, column))) for cell in column] for column in columns]
    return "\n".join("  ".join(row) for row in zip(*padded, strict=True))


if __name__ == "__main__":
    main()
