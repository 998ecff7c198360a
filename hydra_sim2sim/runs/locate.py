"""From the path that a user gives to the run that it means."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from hydra_sim2sim.contract.clauses import Loading
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.runs import origin, saved_config
from hydra_sim2sim.runs.combine import combine, disagreement
from hydra_sim2sim.runs.files import DOCUMENT, checkpoint_files
from hydra_sim2sim.runs.readers import hydra_folder, sidecar
from hydra_sim2sim.runs.run import Run
from hydra_sim2sim.text import listing, short
from hydra_sim2sim.values.paths import absolute

_MAX_FOLDERS = 5000
_PROJECT_FILES = (".git", "pyproject.toml", "setup.py")
_CONFIG_FOLDERS = ("cfg", "cfgs", "config", "configs")
_JSON_WEIGHTS = re.compile(r"(model|weights|checkpoint|ckpt|policy)[-_]?\d*\.json")
_WAY_OUT = "Give a run folder, or a checkpoint or saved config inside one."


def open_run(path: str | os.PathLike[str], loading: Loading | None = None) -> Run:
    """Read the run at a folder, or at a checkpoint, record or saved config inside one.

    Args:
        path: What the user named.
        loading: The `[checkpoint]` table of an app that is about to load the run; an empty one means that of the run's
            framework. A folder stands for the `files` that it names. If it `needs_file`, a folder of several jobs
            stands for the last of them, which becomes the run's `checkpoint`.

    Returns:
        The run. It has no `file` if no saved config describes its checkpoints.

    Raises:
        Sim2SimError: If the path is no run, or if jobs with different configs could be meant.
    """
    return combine(_open(path, loading))


def narrowed(run: Run, checkpoint: Path) -> Run:
    """Narrow a run down to the file or the subfolder that will be loaded.

    Returns:
        The run, with that `checkpoint` and the verdict on its origin.

    Raises:
        Sim2SimError: If a job with another config wrote it, or could have.
    """
    found = _open(checkpoint, None)
    is_listed = run.file and run.file.resolve() in {job.file.resolve() for job in (found, *found.others) if job.file}
    # Where no record lists the file, the user's word for a config is as good as any.
    if run.named and (is_listed or not found.file or (not found.files and found.folder == run.folder)):
        return run if checkpoint == run.folder else replace(run, checkpoint=checkpoint, unchecked_origin=None)
    found = combine(found)
    if found.file and (reason := disagreement(run, found)):
        raise Sim2SimError(
            f"{short(checkpoint)} is of the job in {short(found.file)}, and not of the one that was checked, "
            f"{short(run.file or run.folder)}: {reason}. Name that checkpoint as the source run."
        )
    doubt = found.unchecked_origin if found.file else origin.why_unproven(run, checkpoint.name, [])
    others = (*run.others, found, *found.others) if found.file and not is_listed else run.others
    return replace(run, checkpoint=checkpoint, unchecked_origin=None if run.named else doubt, others=others)


def _open(path: str | os.PathLike[str], loading: Loading | None) -> Run:
    if path is None or not os.fspath(path):
        raise Sim2SimError(f"The source run's path is empty. {_WAY_OUT}")
    start = absolute(path)
    try:
        if not start.exists():
            raise Sim2SimError(f"The source run {start} does not exist. {_WAY_OUT}")
        if start.is_file() and _is_config(start):
            if run := _read_config(start):
                return origin.of_named_record(run, loading)
            start = start.parent
        return origin.trace(*(_of_folder(start) if start.is_dir() else _of_file(start)), loading)
    except OSError as error:
        raise Sim2SimError(f"Cannot read the source run {start}: {error.strerror}.") from None


def _is_config(file: Path) -> bool:
    is_weights = _JSON_WEIGHTS.fullmatch(file.name) and _around(file)
    return file.suffix.lower() in (".yaml", ".yml", ".json") and not is_weights


def _read_config(file: Path) -> Run | None:
    """A file that was named is read, whatever else its folder holds. None means that it stands for its folder."""
    is_hydras, is_record = hydra_folder.run_folder(file.parent) != file.parent, file.name.startswith("run_config")
    run = None if is_hydras and not is_record and file.name != "config.yaml" else saved_config.read_file(file)
    if run and run.file:
        return run
    if is_hydras or is_record:
        return None
    raise Sim2SimError(
        f"{file} has a defaults list, so it is an app's config and not a run's. Point at a training run's folder."
    )


def _of_file(file: Path) -> tuple[list[Run], Path]:
    """The jobs of the run that holds a checkpoint, and the checkpoint's path in that run."""
    if DOCUMENT.search(file.name):
        raise Sim2SimError(f"{file} is not a run: it is neither a checkpoint nor a saved config. {_WAY_OUT}")
    # `latest.pt -> run_7/model.pt` means run_7. A link into a store of blobs means the folder that it stands in.
    for checkpoint in (file.resolve(), file) if file.is_symlink() else (file,):
        if jobs := _around(checkpoint):
            return jobs, checkpoint
    if not file.suffix:
        raise Sim2SimError(f"{file} is not named like a checkpoint, and no run holds it. {_WAY_OUT}")
    return [Run(file.parent)], file


def _of_folder(start: Path) -> tuple[list[Run], Path | None]:
    """The jobs of the run that a folder is or lies in, and in the second case that folder."""
    folder = hydra_folder.run_folder(start.resolve() if start.is_symlink() else start)
    if jobs := _read_holder(folder) or _read(folder):
        return jobs, None
    checkpoints, inside = checkpoint_files(folder), sorted(islice(_runs_below(folder), 11))
    loose = [file for file in checkpoints if not any(file.is_relative_to(each) for each in inside)]
    if loose and (jobs := _read_below(folder)):
        return jobs, None
    if loose and (jobs := _around(folder)):
        return jobs, folder
    if inside:
        raise Sim2SimError(f"{folder} is not a run but a folder of runs. Pick one:{listing(inside)}")
    if (folder / "config.yaml").is_file() and not checkpoints:
        _read_config(folder / "config.yaml")  # It raises for an app's config.
    if not checkpoints and not sidecar.find(folder):
        raise Sim2SimError(f"{folder} is not a run: it holds no checkpoint and no saved config. {_WAY_OUT}")
    return [Run(folder)], None


def _read(folder: Path, *, near: bool = True, with_hydra: bool = True) -> list[Run]:
    """The jobs that the folder's own files describe."""
    if jobs := origin.recorded_jobs(folder):
        return jobs
    run = saved_config.read_folder(folder, near=near, with_hydra=with_hydra)
    return [run] if run else []


def _read_holder(folder: Path) -> list[Run]:
    """The run above `params/` or Playground's `checkpoints/`. Their files are that run's, and rank among its others."""
    names = {"params": "env.yaml", "checkpoints": "config.json"}
    if folder.name not in names or not (folder / names[folder.name]).is_file():
        return []
    return _read(folder.parent, with_hydra=not hydra_folder.is_working_folder(folder.parent))


def _read_below(folder: Path) -> list[Run]:
    """The config in a subfolder that is named for it, such as `cfg/env.yaml`. Beside code, that is an app's."""
    if any(folder.glob("*.py")):
        return []
    found = (saved_config.read_folder(folder / name, near=False, with_hydra=False) for name in _CONFIG_FOLDERS)
    return next(([replace(run, folder=folder)] for run in found if run), [])


def _around(part: Path) -> list[Run]:
    """The jobs of the nearest run that holds a checkpoint or a subfolder. The search ends at a project's root."""
    for height, folder in enumerate(part.parents, start=part.is_dir()):
        if jobs := _read_holder(folder):
            return jobs
        is_root = folder == Path.home() or any((folder / name).exists() for name in _PROJECT_FILES)
        is_shared = height > 0 and hydra_folder.is_working_folder(folder)
        if (is_shared or (is_root and height > 1)) and not sidecar.find(folder):
            break
        jobs = _read(folder, near=height <= 1) or (_read_below(folder) if height == 0 and not is_root else [])
        if jobs or is_root:
            return jobs
    return []


def _runs_below(folder: Path) -> Iterator[Path]:
    for parent, subfolders, _ in islice(os.walk(folder), _MAX_FOLDERS):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        if Path(parent) != folder and saved_config.has_files(Path(parent)):
            subfolders.clear()
            yield Path(parent)
