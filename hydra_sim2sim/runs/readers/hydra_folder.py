"""The `.hydra/` folder that every Hydra job leaves. It describes the latest job that used the output folder."""

from dataclasses import replace
from pathlib import Path

from hydra_sim2sim.runs.run import HYDRA, Run, follow
from hydra_sim2sim.values.documents import read_mapping
from hydra_sim2sim.values.keys import Value, children, get, parse_key

NAME = ".hydra"
ORIGINAL = "original"
"""The folder inside `.hydra/` where we keep a run's files when a later job is about to replace them."""


def run_folder(folder: Path) -> Path:
    """Find the run of a job's output folder. HumanoidVerse's output folder is `<run>/.hydra`."""
    while folder.name == NAME or (folder.name, folder.parent.name) == (ORIGINAL, NAME):
        folder = folder.parent
    return folder


def find(folder: Path) -> Path | None:
    """Find a run's `.hydra/config.yaml`, preferring the one that we kept."""
    places = (folder / NAME / ORIGINAL, folder / NAME, folder / NAME / NAME / ORIGINAL, folder / NAME / NAME)
    return next((file for place in places if (file := place / "config.yaml").is_file()), None)


def has_original(folder: Path) -> bool:
    """Tell whether we kept an earlier job's files in a run."""
    return (file := find(folder)) is not None and file.parent.name == ORIGINAL


def read(file: Path) -> Run:
    """Read the job's config; or give a run with no `file`, if the job only played the run in its own folder."""
    folder, config, about = run_folder(file.parent), read_mapping(file), _about(file)
    source, output = get(config, ("sim2sim", "source_run")), get(about, ("runtime", "output_dir"))
    if isinstance(source, str) and (not isinstance(output, str) or Path(source).is_relative_to(output)):
        return Run(folder)
    choices, typed_choices = job_choices(about)
    name = get(about, ("job", "config_name"))
    return Run(
        folder,
        file,
        HYDRA,
        config=follow(config, file),
        choices=choices,
        typed_choices=frozenset(typed_choices),
        typed=frozenset(map(parse_key, typed_keys(about))),
        config_name=name if isinstance(name, str) else None,
    )


def is_working_folder(folder: Path) -> bool:
    """Tell whether jobs write `.hydra/` here because they are started here, so that it is no run's own."""
    file = find(folder)
    runtime = get(_about(file), ("runtime",)) if file else None
    return get(runtime, ("output_dir",), "") == get(runtime, ("cwd",))


def with_choices(run: Run) -> Run:
    """Add the choices that Hydra saved in the run's folder, if it did."""
    file = find(run.folder)
    job = read(file) if file else run
    return replace(
        run, choices=job.choices, typed_choices=job.typed_choices, typed=job.typed, config_name=job.config_name
    )


def job_choices(hydra: Value) -> tuple[dict[str, str | None], list[str]]:
    """Give the app's config groups with their options, and those that were typed, from a plain `hydra` node."""
    saved = get(hydra, ("runtime", "choices"))
    choices = {
        str(group): None if option is None else str(option)
        for group, option in (saved.items() if isinstance(saved, dict) else ())
        if not str(group).startswith(("hydra/", "sim2sim/"))
    }
    return choices, [group for group in choices if group in _overridden(hydra)]


def typed_keys(hydra: Value) -> list[str]:
    """List the dotted keys that a job's command line set, from its plain `hydra` node."""
    groups = job_choices(hydra)[0]
    return [key for key in _overridden(hydra) if key not in groups and not key.startswith("sim2sim.")]


def _overridden(hydra: Value) -> list[str]:
    return [str(line).partition("=")[0].lstrip("+~") for _, line in children(get(hydra, ("overrides", "task")))]


def _about(config_file: Path) -> Value:
    file = config_file.with_name("hydra.yaml")
    return get(read_mapping(file), ("hydra",)) if file.is_file() else None
