"""Any YAML or JSON file that holds a config, such as IsaacGymEnvs' `config.yaml` and Playground's `config.json`."""

from pathlib import Path

from hydra_sim2sim.runs.run import Run, follow
from hydra_sim2sim.values.documents import shows_sorting
from hydra_sim2sim.values.keys import Value

SUFFIXES = (".yaml", ".yml", ".json")


def is_apps_config(document: dict[Value, Value]) -> bool:
    """Tell whether a file is one that Hydra composes from, and so only a part of any run's config."""
    return isinstance(document.get("defaults"), list)


def as_run(document: dict[Value, Value], file: Path) -> Run:
    """Take a file's whole content as a run's config."""
    folder = file.parent.parent if file.parent.name == "checkpoints" else file.parent
    return Run(folder, file, config=follow(document, file), keeps_order=not shows_sorting(document))
