"""Where a run keeps its checkpoints: `model_<iteration>`, with the suffix of the trainer's format."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hydra_sim2sim.runs import open_run
from sim2sim_lab.errors import LabError

PARTIAL = "partial"
"""The stem of a checkpoint that is still being written."""
_NAME = re.compile(r"model_(\d+)\.(pt|safetensors)")


def iteration_of(checkpoint: Path) -> int:
    """Read the iteration from a checkpoint's name. It is 0 for a file that has been given another name."""
    match = _NAME.fullmatch(checkpoint.name)
    return int(match[1]) if match else 0


def list_checkpoints(run_dir: Path) -> list[Path]:
    """List a folder's checkpoints, from the first iteration to the last."""
    return sorted((path for path in run_dir.iterdir() if _NAME.fullmatch(path.name)), key=iteration_of)


def find_checkpoint(source: Path) -> Path:
    """Find the checkpoint that `source` names, or else the last one of the run or the job that it names."""
    run = open_run(source)
    if run.checkpoint and run.checkpoint.is_file():
        return run.checkpoint
    checkpoints = (run.checkpoint and list_checkpoints(run.checkpoint)) or list_checkpoints(run.folder)
    if not checkpoints:
        raise LabError(
            f"{run.folder} holds no checkpoint (model_<iteration>.pt or .safetensors). "
            "Give +sim2sim.source_run the run folder that sim2sim-train printed, or a checkpoint in it."
        )
    return checkpoints[-1]


@contextmanager
def reading(checkpoint: Path, algo: str) -> Iterator[None]:
    """Name a checkpoint that cannot be read. It may raise nearly anything, and torch advises loading it unsafely."""
    try:
        yield
    except Exception as error:
        raise LabError(
            f"{checkpoint} cannot be read as a checkpoint of algo={algo} ({type(error).__name__}). "
            "It is truncated or damaged, holds more than weights, or is of another trainer or network. "
            "Copy it again, or name another checkpoint of the run."
        ) from error
