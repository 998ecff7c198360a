"""Pick the reader for a file, and the file for a folder that has no record."""

from collections.abc import Iterator
from pathlib import Path

from hydra_sim2sim.contract.rules import Contract
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.runs.readers import hydra_folder, isaac_lab, sidecar, wandb_files
from hydra_sim2sim.runs.run import Run, follow
from hydra_sim2sim.text import listing
from hydra_sim2sim.values.documents import read_mapping, shows_sorting

_LOOSE = ("env.yaml", "config.yml", "config.json", "checkpoints/config.json")
"""Names that other programs use too, such as conda and Hugging Face."""


def read_file(file: Path) -> Run:
    """Read a YAML or JSON file, with the reader that its name or its shape calls for, or else as one whole config.

    Returns:
        Its run, which has no `file` if this is an app's config and not a run's.
    """
    if file in sidecar.find(hydra_folder.run_folder(file.parent)):
        return sidecar.read(file)
    if file.name == "config.yaml" and hydra_folder.run_folder(file.parent) != file.parent:
        return hydra_folder.read(file)
    document = read_mapping(file)
    if wandb_files.recognises(document):
        return wandb_files.as_run(document, file)
    if file.name.startswith("run_config") or sidecar.recognises(document):
        return sidecar.as_run(document, file)
    if isinstance(document.get("defaults"), list):  # Hydra composes from it, so it is only a part of any config.
        return Run(file.parent)
    is_part = file.stem in isaac_lab.PARTS and file.suffix != ".json" and file.stem not in document
    if is_part or isaac_lab.is_renamed_env(file, document):
        return isaac_lab.read(file)
    folder = file.parent.parent if file.parent.name == "checkpoints" else file.parent
    return Run(folder, file, config=follow(document, file), keeps_order=not shows_sorting(document))


def read_folder(folder: Path, *, near: bool = True, with_hydra: bool = True) -> Run | None:
    """Read the config that a folder holds besides any record.

    `near` is false for a folder far above a checkpoint. A file with a common name must then prove to be a run's.
    """
    if params := isaac_lab.find(folder / "params"):
        return isaac_lab.read(params)
    job_file = hydra_folder.find(folder) if with_hydra else None
    job = hydra_folder.read(job_file) if job_file else None
    try:
        own = next(_plain_files(folder, near), None)
    except Sim2SimError:
        if near and not job:
            raise
        own = None  # Nothing shows that the file is a run's.
    if job and job.file and not (own and _is_of_an_earlier_job(own, job)):
        return job
    if own or not near:
        return own
    if len(logged := wandb_files.find(folder)) > 1:
        raise Sim2SimError(f"{folder} was used by several jobs, so it is ambiguous. Pick one:{listing(logged)}")
    return read_file(logged[0]) if logged else None


def has_files(folder: Path) -> bool:
    """Tell whether a folder has a file with the name of a saved config. Nothing is read."""
    named = (folder / name for name in ("config.yaml", *_LOOSE))
    found = sidecar.find(folder) or isaac_lab.find(folder / "params") or hydra_folder.find(folder)
    return bool(found or wandb_files.find(folder) or any(file.is_file() for file in named))


def _plain_files(folder: Path, near: bool) -> Iterator[Run]:
    for name in ("config.yaml", *_LOOSE):
        if not (folder / name).is_file():
            continue
        run = read_file(folder / name)
        if run.file and ((near and name not in _LOOSE) or any(Contract().protected(run.config))):
            yield run


def _is_of_an_earlier_job(own: Run, job: Run) -> bool:
    """Whether `.hydra/`, which any later job replaces, contradicts what the app saved. That may be only a part."""
    is_whole = 2 * len(own.config.keys() & job.config.keys()) > len(job.config)
    shared = (each for each in own.differences(job) if each.source is not None and each.target is not None)
    return any(is_whole or each.level.protected for each in shared)
