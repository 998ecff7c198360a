"""A `config.yaml` beside the checkpoint, as IsaacGymEnvs and HumanoidVerse save it."""

from pathlib import Path

from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.runs.readers import wandb_files
from hydra_sim2sim.runs.run import Run, follow
from hydra_sim2sim.values.documents import read_mapping


def find(folder: Path) -> list[Path]:
    return list(folder.glob("config.yaml"))


def read(file: Path) -> Run:
    document = read_mapping(file)
    if wandb_files.recognises(document):
        return wandb_files.read(file)
    if isinstance(document.get("defaults"), list):
        raise Sim2SimError(
            f"{file} has a defaults list, so it is an app's config and not a run's. Point at a training run's folder."
        )
    return Run(file.parent, file, follow(document, file))
