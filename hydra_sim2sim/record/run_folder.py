"""What earlier jobs left in the folder that a job records into."""

import contextlib
import shutil
from collections.abc import Iterator
from pathlib import Path

from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.runs import Run, checkpoint_files
from hydra_sim2sim.runs.readers import hydra_folder, sidecar


def records(folder: Path) -> Iterator[Run]:
    """Read a run's records of ours, the latest first. A damaged one is passed over, so as not to stop a training."""
    for file in reversed(sidecar.find(folder)):
        with contextlib.suppress(Sim2SimError):
            if (run := sidecar.read(file)).format:
                yield run


def keep_hydra_files(log_dir: Path, *, always: bool = False) -> None:
    """Copy the `.hydra/` files of a trained run that has no record of ours, before Hydra replaces them."""
    files, folder = log_dir / hydra_folder.NAME, hydra_folder.run_folder(log_dir)
    if not (files / "config.yaml").is_file() or hydra_folder.has_original(folder) or any(records(folder)):
        return
    if not hydra_folder.is_working_folder(folder) and (always or checkpoint_files(folder)):
        (files / hydra_folder.ORIGINAL).mkdir(exist_ok=True)
        for file in files.glob("*.yaml"):
            shutil.copy2(file, files / hydra_folder.ORIGINAL)
