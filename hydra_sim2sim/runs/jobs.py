"""Which job's sidecar describes a checkpoint."""

from pathlib import Path

from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.runs import saved_config
from hydra_sim2sim.runs.readers import sidecar
from hydra_sim2sim.runs.run import Run
from hydra_sim2sim.text import listing


def read(folder: Path, part: Path | None) -> Run | None:
    if len(files := sidecar.find(folder)) > 1:
        raise Sim2SimError(f"{folder} was used by several jobs, so it is ambiguous. Pick one:{listing(files)}")
    run = sidecar.read(files[0])
    return run if run.file else None


def read_named(file: Path) -> Run:
    run = sidecar.read(file)
    return run if run.file else saved_config.read_folder(run.folder) or run
