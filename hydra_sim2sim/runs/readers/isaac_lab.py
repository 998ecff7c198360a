"""The `env.yaml` and `agent.yaml` of Isaac Lab and mjlab, which become `env` and `agent`."""

from pathlib import Path

from hydra_sim2sim.runs.run import Run, follow
from hydra_sim2sim.values.documents import read_mapping, shows_sorting
from hydra_sim2sim.values.keys import Value

PARTS = ("env", "agent")


def find(folder: Path) -> Path | None:
    """Find the first of the two files that the folder has."""
    return next((file for part in PARTS if (file := folder / f"{part}.yaml").is_file()), None)


def is_renamed_env(file: Path, document: dict[Value, Value]) -> bool:
    """Tell whether a file is a copy of an `env.yaml`, such as `env_old.yaml`."""
    return file.stem != "config" and {"scene", "sim", "decimation"} <= document.keys()


def read(file: Path) -> Run:
    """Read one of the two files, with the other if it lies beside it."""
    files = {part: file.with_name(f"{part}.yaml") for part in PARTS} if file.stem in PARTS else {"env": file}
    if file.stem in PARTS:
        files[file.stem] = file
    config = {part: read_mapping(path) for part, path in files.items() if path.exists()}
    folder = file.parent.parent if file.parent.name == "params" else file.parent
    first = next(iter(config))
    return Run(
        folder,
        files[first],
        config=follow(config, file),
        keeps_order=not shows_sorting(config[first]),
        unsaved=frozenset(PARTS - config.keys()),
    )
