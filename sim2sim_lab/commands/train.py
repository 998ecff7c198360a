"""`sim2sim-train task=go2_joystick_flat/mujoco algo=ppo`"""

import json
import logging
import re
import shlex
import sys
from pathlib import Path

import hydra
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from hydra_sim2sim import ExperimentTracker, source_run
from sim2sim_lab import CONF
from sim2sim_lab.checkpoints import list_checkpoints
from sim2sim_lab.commands.options import check_train_options
from sim2sim_lab.errors import LabError
from sim2sim_lab.extras import needs_extra
from sim2sim_lab.trainers import trainer_class

_TREE_FLAGS = {"main": "--config-path", "command-line": "--config-dir"}  # by Hydra's name for the provider

log = logging.getLogger(__name__)


@hydra.main(config_path=str(CONF), config_name="config", version_base="1.3")
def main(cfg: DictConfig) -> None:
    run_dir = Path(HydraConfig.get().runtime.output_dir)
    tracker = ExperimentTracker(run_dir, cfg).start()
    assert tracker.path
    # In a folder that an earlier job used with other values, the sidecar is numbered and the folder is ambiguous.
    source = run_dir if tracker.path.name == "run_config.json" else tracker.path
    if list_checkpoints(run_dir):
        if source.is_file() and "probes" not in json.loads(source.read_bytes()):
            source.unlink()  # this job's own: leave the trained run as playable as it was
        raise LabError(
            f"{run_dir} already holds a trained run. Choose another hydra.run.dir, or delete that folder.\n"
            "The run still plays, though Hydra has replaced its .hydra/ with this command's."
        )

    try:
        finished = _train(cfg, tracker)
    finally:
        if not list_checkpoints(run_dir):
            tracker.path.unlink(missing_ok=True)  # or a retry in this folder would be taken for the job that failed
    print(f"Run folder: {run_dir}\nPlay it:    {_play_command(cfg, source)}")
    if not finished:
        sys.exit(130)  # as a shell reports Ctrl-C; this also ends a sweep


def _train(cfg: DictConfig, tracker: ExperimentTracker) -> bool:
    check_train_options(cfg)
    if source := source_run(cfg):
        log.warning("Training starts from random weights. It takes only the contract of %s.", source)
    trainer = trainer_class(cfg.algo.name)
    with needs_extra("lab", "sim2sim-train"):
        from sim2sim_lab.trainers.loop import train

    return train(cfg, trainer, tracker)


def _play_command(cfg: DictConfig, source: Path) -> str:
    """Play in the other engine, from the config tree that this command was given."""
    job = HydraConfig.get()
    task = Path(job.runtime.choices["task"]).with_name("mujoco" if cfg.sim_backend == "motrix" else "motrix")
    words = ["sim2sim-play"]
    for root in job.runtime.config_sources:
        if root.schema == "file" and root.provider in _TREE_FLAGS and root.path != str(CONF):
            words.append(f"{_TREE_FLAGS[root.provider]}={root.path}")
    words += [f"task={task.as_posix()}", f"+sim2sim.source_run={_as_override_value(str(source))}"]
    # The scene is the target's own business, so the contract does not bring a user's model along.
    words += [override for override in job.overrides.task if override.lstrip("+").startswith("env.scene.")]
    return shlex.join(words)


def _as_override_value(text: str) -> str:
    return text if re.fullmatch(r"[\w./-]+", text, re.ASCII) else '"' + text.replace('"', r"\"") + '"'


if __name__ == "__main__":
    main()
