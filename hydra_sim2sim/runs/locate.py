"""From the path that a user gives to the run that it means."""

import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from types import ModuleType

from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.runs.readers import hydra_folder, isaac_lab, plain_config, sidecar, wandb_files
from hydra_sim2sim.runs.run import Run

_READERS: dict[ModuleType, int] = {sidecar: 3, isaac_lab: 3, hydra_folder: 3, plain_config: 1, wandb_files: 1}
"""The readers, best first, each with how many folders above a checkpoint it looks. `config.yaml` is a common name."""

_MAX_FOLDERS = 5000


def open_run(path: str | os.PathLike[str]) -> Run:
    """Read the run at a folder, or at a checkpoint, sidecar or saved config inside one."""
    if path is None or not os.fspath(path):
        raise Sim2SimError("The source run's path is empty. Give a run folder, or a checkpoint inside one.")
    start = Path(os.path.abspath(Path(path).expanduser()))  # noqa: PTH100 (resolve() would leave a linked run)
    try:
        return _open(start)
    except OSError as error:
        raise Sim2SimError(f"Cannot read the source run {start}: {error.strerror}.") from None


def _open(start: Path) -> Run:
    if not start.exists():
        raise Sim2SimError(f"The source run {start} does not exist. Give a run folder, or a checkpoint inside one.")
    if start.is_file() and (run := _read_named(start)):
        return run
    # `latest.pt -> run_7/model.pt` means run_7. A link into a store of blobs means the folder that it stands in.
    if start.is_symlink() and ((linked := _open(start.resolve())).file or start.is_dir()):
        return linked
    folder = start if start.is_dir() else start.parent
    if folder.name == ".hydra":
        folder = folder.parent if hydra_folder.find(folder.parent) else folder
    for height, place in enumerate(islice((folder, *folder.parents), max(_READERS.values()) + 1)):
        if height and hydra_folder.is_working_folder(place):
            break
        if run := _read_folder(place, height):
            return run
        if height == 0 and start.is_dir() and (inside := sorted(islice(_runs_below(folder), 11))):
            raise Sim2SimError(f"{folder} is not a run but a folder of runs. Pick one:{_listing(inside)}")
    return Run(folder)


def _read_named(file: Path) -> Run | None:
    """A file that was named outright is read, whatever else its folder holds."""
    if file.suffix == ".json" and (file.name.startswith("run_config") or not sidecar.find(file.parent)):
        run = sidecar.read(file)
        return run if run.file or file.name.startswith("run_config") else None
    if file.suffix not in (".yaml", ".yml") or file.parent.name == ".hydra":
        return None
    return (
        isaac_lab.read(file)
        if file.parent.name == "params" and file.stem in isaac_lab.PARTS
        else plain_config.read(file)
    )


def _read_folder(folder: Path, height: int) -> Run | None:
    for reader, reach in _READERS.items():
        files = reader.find(folder) if height <= reach else []
        if len(files) > 1:
            raise Sim2SimError(f"{folder} was used by several jobs, so it is ambiguous. Pick one:{_listing(files)}")
        if files and (run := reader.read(files[0])).file:
            return run
    return None


def _runs_below(folder: Path) -> Iterator[Path]:
    for parent, subfolders, _ in islice(os.walk(folder), _MAX_FOLDERS):
        if any(reader.find(Path(parent)) for reader in _READERS) and Path(parent) != folder:
            subfolders.clear()
            yield Path(parent)


def _listing(paths: list[Path]) -> str:
    return "".join(f"\n  {path}" for path in paths[:10]) + ("\n  ..." if len(paths) > 10 else "")
