"""From the path that a user gives to the run that it means."""

import os
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.runs import jobs, saved_config
from hydra_sim2sim.runs.checkpoint_names import is_checkpoint, is_document
from hydra_sim2sim.runs.checkpoints import checkpoint_files
from hydra_sim2sim.runs.readers import hydra_folder, plain_config, sidecar
from hydra_sim2sim.runs.run import Run
from hydra_sim2sim.text import listing

_MAX_FOLDERS = 5000
_PROJECT_FILES = (".git", "pyproject.toml", "setup.py")
_CONFIG_FOLDERS = ("cfg", "cfgs", "config", "configs")
_WAY_OUT = "Give a run folder, or a checkpoint or saved config inside one."


def open_run(path: str | os.PathLike[str]) -> Run:
    """Read the run at a folder, or at a checkpoint, sidecar or saved config inside one.

    A checkpoint that no saved config describes gives a run with no `file`.
    """
    if path is None or not os.fspath(path):
        raise Sim2SimError(f"The source run's path is empty. {_WAY_OUT}")
    start = Path(os.path.abspath(Path(path).expanduser()))  # noqa: PTH100 (resolve() would leave a linked run)
    try:
        if not start.exists():
            raise Sim2SimError(f"The source run {start} does not exist. {_WAY_OUT}")
        return _open_folder(start) if start.is_dir() else _open_file(start)
    except OSError as error:
        raise Sim2SimError(f"Cannot read the source run {start}: {error.strerror}.") from None


def leads_to(path: Path, run: Run) -> bool:
    """Whether a checkpoint or a subfolder inside a run's folder is that run's, and not another job's."""
    try:
        other = open_run(path)
        if _records(other) & _records(run):
            return True
        if run.format:
            return False
        # The run's config was named by hand, or lies where the search from a checkpoint does not look.
        return other.file is None or _records(other) <= _records(open_run(run.folder))
    except Sim2SimError:
        return False


def _records(run: Run) -> set[Path]:
    return {each.file.resolve() for each in (run, *run.others) if each.file}


def _open_file(file: Path) -> Run:
    is_config = file.suffix.lower() in plain_config.SUFFIXES
    if is_config and not is_checkpoint(file):
        return _open_config(file)
    if is_document(file):
        raise Sim2SimError(f"{file} is not a run: it is neither a checkpoint nor a saved config. {_WAY_OUT}")
    # `latest.pt -> run_7/model.pt` means run_7. A link into a store of blobs means the folder that it stands in.
    for checkpoint in (file.resolve(), file) if file.is_symlink() else (file,):
        if run := _around(checkpoint):
            return replace(run, checkpoint=checkpoint)
    if is_config:
        return _open_config(file)
    if not (file.suffix or is_checkpoint(file)):
        raise Sim2SimError(f"{file} is not named like a checkpoint, and no run holds it. {_WAY_OUT}")
    return Run(file.parent, checkpoint=file)


def _open_config(file: Path) -> Run:
    """A file that was named is read, whatever else its folder holds."""
    folder = hydra_folder.run_folder(file.parent)
    if file in sidecar.find(folder):
        return jobs.read_named(file)
    run = None if folder != file.parent and file.name != "config.yaml" else saved_config.read_file(file)
    if run and run.file:
        return run
    if folder != file.parent or file.name.startswith("run_config"):
        return _open_folder(folder)
    raise Sim2SimError(
        f"{file} has a defaults list, so it is an app's config and not a run's. Point at a training run's folder."
    )


def _open_folder(start: Path) -> Run:
    folder = hydra_folder.run_folder(start.resolve() if start.is_symlink() else start)
    if run := _read_holder(folder) or _read(folder):
        return run
    checkpoints, inside = checkpoint_files(folder), sorted(islice(_runs_below(folder), 11))
    loose = [file for file in checkpoints if not any(file.is_relative_to(each) for each in inside)]
    if loose and (run := _read_below(folder)):
        return run
    if loose and (run := _around(folder)):
        return replace(run, checkpoint=folder)
    if inside:
        raise Sim2SimError(f"{folder} is not a run but a folder of runs. Pick one:{listing(inside)}")
    if (folder / "config.yaml").is_file() and not checkpoints:
        return _open_config(folder / "config.yaml")
    if not checkpoints and not sidecar.find(folder):
        raise Sim2SimError(f"{folder} is not a run: it holds no checkpoint and no saved config. {_WAY_OUT}")
    return Run(folder)


def _read(folder: Path, part: Path | None = None, *, near: bool = True, with_hydra: bool = True) -> Run | None:
    """The run that the folder's own files describe. `part` is the checkpoint or subfolder that was asked for."""
    if sidecar.find(folder) and (run := jobs.read(folder, part)):
        return run
    return saved_config.read_folder(folder, near=near, with_hydra=with_hydra)


def _read_holder(folder: Path, part: Path | None = None) -> Run | None:
    """The run above `params/` or Playground's `checkpoints/`. Their files are that run's, and rank among its others."""
    names = {"params": "env.yaml", "checkpoints": "config.json"}
    if folder.name not in names or not (folder / names[folder.name]).is_file():
        return None
    return _read(folder.parent, part, with_hydra=not hydra_folder.is_working_folder(folder.parent))


def _read_below(folder: Path) -> Run | None:
    """The config in a subfolder that is named for it, such as `cfg/env.yaml`. Beside code, that is an app's."""
    if any(folder.glob("*.py")):
        return None
    found = (saved_config.read_folder(folder / name, near=False, with_hydra=False) for name in _CONFIG_FOLDERS)
    return next((replace(run, folder=folder) for run in found if run), None)


def _around(part: Path) -> Run | None:
    """The nearest run that holds a checkpoint or a subfolder. The search ends at a project's root."""
    for height, folder in enumerate(part.parents, start=part.is_dir()):
        if run := _read_holder(folder, part):
            return run
        is_root = folder == Path.home() or any((folder / name).exists() for name in _PROJECT_FILES)
        is_shared = height > 0 and hydra_folder.is_working_folder(folder)
        if (is_shared or (is_root and height > 1)) and not sidecar.find(folder):
            return None
        run = _read(folder, part, near=height <= 1)
        if run or is_root:
            return run
        if height == 0 and (run := _read_below(folder)):
            return run
    return None


def _runs_below(folder: Path) -> Iterator[Path]:
    for parent, subfolders, _ in islice(os.walk(folder), _MAX_FOLDERS):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        if Path(parent) != folder and saved_config.has_files(Path(parent)):
            subfolders.clear()
            yield Path(parent)
