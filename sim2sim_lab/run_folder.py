"""Keep a job out of a folder that holds a trained run, or in which another job is training."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from hydra_sim2sim.runs.files import WEIGHTS, checkpoint_files, has_suffix
from sim2sim_lab.checkpoints import PARTIAL
from sim2sim_lab.errors import LabError

LOCK_FILE = ".training.lock"


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Hold the folder for one training. The system lets go of the lock if the job is killed."""
    if weights := _trained_weights(folder):
        raise LabError(
            f"{folder} already holds a trained run ({weights[-1]}). Choose another hydra.run.dir. "
            "To train that run further, give it as +sim2sim.source_run."
        )
    try:
        lock = FileLock(folder / LOCK_FILE).acquire(blocking=False)
    except Timeout:
        raise LabError(f"Another job is training in {folder}. Give each training its own hydra.run.dir.") from None
    with lock:
        yield


def hydra_subdir(output_dir: str | None) -> str | None:
    """Give `hydra.output_subdir`: null in a folder in use, since Hydra writes there before a job can refuse."""
    with suppress(LabError):
        is_used = output_dir and (Path(output_dir, LOCK_FILE).exists() or _trained_weights(Path(output_dir)))
        with claimed(Path(output_dir or "")) if is_used else nullcontext():
            return ".hydra"
    return None


def _trained_weights(folder: Path) -> list[Path]:
    """Checkpoints of any name or framework, in the folder or one such as its `checkpoints/`, as paths inside it."""
    files = [file.relative_to(folder) for file in checkpoint_files(folder)]
    return [file for file in files if has_suffix(file, WEIGHTS) and len(file.parts) <= 2 and file.stem != PARTIAL]
