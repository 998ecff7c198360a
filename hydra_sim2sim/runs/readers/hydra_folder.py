"""The `.hydra/` folder that every Hydra job leaves."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from hydra_sim2sim.runs.run import Run, follow
from hydra_sim2sim.values.documents import read_mapping
from hydra_sim2sim.values.keys import get


def find(folder: Path) -> list[Path]:
    return list(folder.glob(".hydra/config.yaml"))


def read(file: Path) -> Run:
    folder, config = file.parent.parent, read_mapping(file)
    if get(config, ("sim2sim", "source_run")) and (folder / "config.yaml").is_file():
        return Run(folder)  # A later job played the run in place. The run's own config is beside it.
    return with_choices(Run(folder, file, follow(config, file)))


def is_working_folder(folder: Path) -> bool:
    """Whether jobs write `.hydra/` here because they are started here. It then describes only the latest of them."""
    file = folder / ".hydra" / "hydra.yaml"
    runtime = get(read_mapping(file), ("hydra", "runtime")) if file.is_file() else None
    return get(runtime, ("output_dir",), "") == get(runtime, ("cwd",))


def with_choices(run: Run) -> Run:
    """Add the choices that Hydra saved in the run's folder, if it did."""
    file = run.folder / ".hydra" / "hydra.yaml"
    if not file.is_file():
        return run
    choices, typed = job_choices(get(read_mapping(file), ("hydra",)))
    return replace(run, choices=choices, typed_choices=frozenset(typed))


def job_choices(hydra: Any) -> tuple[dict[str, str | None], list[str]]:
    """From a job's plain `hydra` node: the app's config groups with their options, and those that were typed."""
    saved, overrides = get(hydra, ("runtime", "choices")), get(hydra, ("overrides", "task"))
    choices = {
        str(group): None if option is None else str(option)
        for group, option in (saved.items() if isinstance(saved, dict) else ())
        if not str(group).startswith(("hydra/", "sim2sim/"))
    }
    keys = {str(line).partition("=")[0].lstrip("+") for line in (overrides if isinstance(overrides, list) else ())}
    return choices, [group for group in choices if group in keys]
