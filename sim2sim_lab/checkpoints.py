"""Where a run keeps its checkpoints: `model_<iteration>`, with the suffix of the trainer's format."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hydra_sim2sim.runs import checkpoint_files, open_run
from hydra_sim2sim.runs.checkpoint_names import has_weights_suffix
from sim2sim_lab.errors import LabError

PARTIAL = "partial"  # the stem of a checkpoint that is still being written
_NAME = re.compile(r"model_(\d+)\.(pt|safetensors)")


def checkpoint_name(iteration: int, suffix: str) -> str:
    return f"model_{iteration}{suffix}"


def iteration_of(checkpoint: Path) -> int:
    """0 for a file that has been given another name."""
    match = _NAME.fullmatch(checkpoint.name)
    return int(match[1]) if match else 0


def list_checkpoints(run_dir: Path) -> list[Path]:
    """The run's checkpoints, from the first iteration to the last."""
    return sorted((path for path in run_dir.iterdir() if _NAME.fullmatch(path.name)), key=iteration_of)


def trained_weights(folder: Path) -> list[Path]:
    """Checkpoints of any name or framework, in the folder or one such as its `checkpoints/`, as paths inside it."""
    files = [file.relative_to(folder) for file in checkpoint_files(folder)]
    return [file for file in files if has_weights_suffix(file) and len(file.parts) <= 2 and file.stem != PARTIAL]


def find_checkpoint(source: Path) -> Path:
    """The checkpoint that `source` names, or else the last one of the run or the job that it names."""
    run = open_run(source)
    if run.checkpoint and run.checkpoint.is_file():
        return run.checkpoint
    run_dir = run.checkpoint if run.checkpoint and list_checkpoints(run.checkpoint) else run.folder
    checkpoints = list_checkpoints(run_dir)
    if not checkpoints:
        raise LabError(
            f"{run_dir} holds no checkpoint (model_<iteration>.pt or .safetensors). "
            "Give +sim2sim.source_run the run folder that sim2sim-train printed, or a checkpoint in it."
        )
    return checkpoints[-1]


@contextmanager
def reading(checkpoint: Path, algo: str) -> Iterator[None]:
    """A damaged file raises nearly anything, and torch's own message advises loading it unsafely."""
    try:
        yield
    except Exception as error:
        raise LabError(
            f"{checkpoint} cannot be read as a checkpoint of algo={algo} ({type(error).__name__}). "
            "It is truncated or damaged, holds more than weights, or is of another trainer or network. "
            "Copy it again, or name another checkpoint of the run."
        ) from error
