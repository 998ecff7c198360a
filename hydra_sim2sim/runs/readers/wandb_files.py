"""The `config.yaml` of a Weights & Biases run, where each top-level value is wrapped as `{desc, value}`."""

from pathlib import Path
from typing import Any

from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.runs.run import Run, follow
from hydra_sim2sim.values.documents import read_mapping
from hydra_sim2sim.values.keys import parse_key, put

_OWN_KEYS = ("_wandb", "wandb_version")


def find(folder: Path) -> list[Path]:
    patterns = ("files/config.yaml", "wandb/files/config.yaml", "wandb/*run-*/files/config.yaml")
    return sorted(file for pattern in patterns for file in folder.glob(pattern))


def recognises(document: dict[Any, Any]) -> bool:
    wrapped = (
        isinstance(entry, dict) and {"value"} <= entry.keys() <= {"desc", "value"} for entry in document.values()
    )
    return any(key in document for key in _OWN_KEYS) or all(wrapped)


def read(file: Path) -> Run:
    config: dict[Any, Any] = {}
    for name, entry in read_mapping(file).items():
        if name not in _OWN_KEYS:
            value = entry["value"] if isinstance(entry, dict) and "value" in entry else entry
            put(config, parse_key(str(name)) or (name,), value)  # Many loggers flatten a config into dotted names.
    if not config:
        raise Sim2SimError(
            f"{file} holds only W&B's own keys: the run never logged its config, so there is nothing to compare. "
            "Point at the training job's output folder instead."
        )
    return Run(file.parent, file, follow(config, file))
