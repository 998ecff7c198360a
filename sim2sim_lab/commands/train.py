"""`sim2sim-train task=go2_joystick_flat/mujoco algo=ppo`"""

import re
import shlex
import sys
from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from hydra_sim2sim import ExperimentTracker, source_run
from hydra_sim2sim.deploy import names_a_bundle
from hydra_sim2sim.job.options import Options
from sim2sim_lab import CONF
from sim2sim_lab.commands.job import run_job
from sim2sim_lab.errors import LabError, needs_extra
from sim2sim_lab.run_folder import claimed

ABOUT = """\
usage: sim2sim-train task=TASK [algo=ppo] [hydra.run.dir=DIR] [+sim2sim.source_run=RUN] [KEY=VALUE ...]

Train a walking policy, or continue from the checkpoint of a run.
example: sim2sim-train task=go2_joystick_flat/mujoco hydra.run.dir=go2"""

_TREE_FLAGS = {"main": "--config-path", "command-line": "--config-dir"}  # by Hydra's name for the provider


def main() -> None:
    """Run the command."""
    run_job(_train, ABOUT)


def _train(cfg: DictConfig) -> None:
    for override in HydraConfig.get().overrides.task:  # Hydra answers a misspelt key by advising `+`.
        if added := re.match(r"\+(algo\.(?!learner\.)[^=]+)=[^{]", override):
            raise LabError(
                f"+{added[1]}: the trainer reads no such key. --help lists its keys; most are under algo.learner. "
                f"If your own code reads it, write ++{added[1]}."
            )
    source = source_run(cfg)
    if source and names_a_bundle(source):
        raise LabError(f"{source} is a deploy bundle. Training continues only from a run of sim2sim-train.")
    with needs_extra("lab", "sim2sim-train"):
        from sim2sim_lab.trainers.loop import train

    run_dir = Path(HydraConfig.get().runtime.output_dir)
    with claimed(run_dir), ExperimentTracker(run_dir, cfg) as tracker:
        finished = train(cfg, tracker, source)
    print(f"Run folder: {run_dir}\nPlay it:    {_play_command(cfg, run_dir)}")
    if not finished:
        sys.exit(130)  # as a shell reports Ctrl-C; this also ends a sweep


def _play_command(cfg: DictConfig, source: Path) -> str:
    """Play in another engine, from the config tree that this command was given."""
    job = HydraConfig.get()
    task = Path(job.runtime.choices["task"]).with_name("motrix" if cfg.sim_backend == "mujoco" else "mujoco")
    words = ["sim2sim-play"]
    for root in job.runtime.config_sources:
        if root.schema == "file" and root.provider in _TREE_FLAGS and root.path != str(CONF):
            words.append(f"{_TREE_FLAGS[root.provider]}={root.path}")
    words += [f"task={task.as_posix()}", f"+sim2sim.source_run={_as_override_value(str(source))}"]
    # The contract does not restore env.scene, so a user's model must be named again.
    words += [override for override in job.overrides.task if override.lstrip("+").startswith("env.scene.")]
    # By default, a key that the run lacks is refused rather than deleted. It may lack one because its source did.
    if Options.of(cfg).mode == "restore" or any(override.startswith("~env.") for override in job.overrides.task):
        words.append("+sim2sim.mode=restore")
    return shlex.join(words)


def _as_override_value(text: str) -> str:
    return text if re.fullmatch(r"[\w./-]+", text, re.ASCII) else '"' + text.replace('"', r"\"") + '"'


if __name__ == "__main__":
    main()
