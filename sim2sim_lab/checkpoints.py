"""Where a run keeps its checkpoints: `model_<iteration>`, with the suffix of the trainer's format."""

import re
from pathlib import Path

from sim2sim_lab.errors import LabError

_NAME = re.compile(r"model_(\d+)\.(pt|safetensors)")


def checkpoint_name(iteration: int, suffix: str) -> str:
    return f"model_{iteration}{suffix}"


def list_checkpoints(run_dir: Path) -> list[Path]:
    """The run's checkpoints, from the first iteration to the last."""
    found = [(int(match[1]), path) for path in run_dir.iterdir() if (match := _NAME.fullmatch(path.name))]
    return [path for _, path in sorted(found)]


def find_checkpoint(source: Path) -> Path:
    """The checkpoint that `source` names, or the last one of the run if it names a folder or a sidecar."""
    if source.is_file() and source.suffix != ".json":
        return source
    run_dir = source if source.is_dir() else source.parent
    checkpoints = list_checkpoints(run_dir)
    if not checkpoints:
        raise LabError(
            f"{run_dir} holds no checkpoint (model_<iteration>.pt or .safetensors). "
            "Give +sim2sim.source_run the run folder that sim2sim-train printed, or a checkpoint in it."
        )
    return checkpoints[-1]
