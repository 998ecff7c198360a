"""The `config.yaml` of a Weights & Biases run, where each top-level value is wrapped as `{desc, value}`."""

from dataclasses import replace
from pathlib import Path

from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.runs.readers import sidecar
from hydra_sim2sim.runs.run import Run, follow
from hydra_sim2sim.values.keys import Value, parse_key, put
from hydra_sim2sim.values.tags import slice_text

_OWN_KEYS = ("_wandb", "wandb_version")
_RSL_RL_PARTS = {"env_cfg": "env", "train_cfg": "agent", "runner_cfg": "agent"}
"""What rsl-rl logs, and its name in the `params/` of the same run."""
_SLICE = ("slice_start", "slice_stop", "slice_step")


def find(folder: Path) -> list[Path]:
    """List the configs that W&B saved in a folder, one for each job."""
    patterns = ("files/config.yaml", "wandb/files/config.yaml", "wandb/*run-*/files/config.yaml")
    return sorted(file for pattern in patterns for file in folder.glob(pattern))


def recognises(document: dict[Value, Value]) -> bool:
    """Tell whether a document has W&B's shape, whatever its file is called."""
    wrapped = (
        isinstance(entry, dict) and {"value"} <= entry.keys() <= {"desc", "value"} for entry in document.values()
    )
    return any(key in document for key in _OWN_KEYS) or (bool(document) and all(wrapped))


def as_run(document: dict[Value, Value], file: Path) -> Run:
    """Unwrap what a job logged, in the layout of the run's own files if it is UniLab's or rsl-rl's."""
    logged: dict[Value, Value] = {}
    for name, entry in document.items():
        if name not in _OWN_KEYS:
            value = _as_given(entry["value"] if isinstance(entry, dict) and "value" in entry else entry)
            put(logged, parse_key(str(name)) or (name,), value)  # Many loggers flatten a config into dotted names.
    if not logged:
        raise Sim2SimError(
            f"{file} holds only W&B's own keys: the run never logged its config, so there is nothing to compare. "
            "Point at the training job's output folder instead."
        )
    if sidecar.recognises(logged):  # UniLab logs the content of its run_config.json.
        run = sidecar.as_run(logged, file)
    else:
        run = Run(file.parent, file, config=follow(_as_params(logged) or logged, file))
    return replace(run, saved_by="W&B", keeps_order=False)


def _as_params(logged: dict[Value, Value]) -> dict[str, Value] | None:
    if "env_cfg" not in logged or not logged.keys() & {"train_cfg", "runner_cfg"}:
        return None
    return {part: logged[name] for name, part in _RSL_RL_PARTS.items() if name in logged}


def _as_given(value: Value) -> Value:
    """W&B writes a slice as a mapping."""
    if isinstance(value, dict):
        if value.keys() == set(_SLICE):
            return slice_text(*(value[name] for name in _SLICE))
        return {name: _as_given(child) for name, child in value.items()}
    return [_as_given(item) for item in value] if isinstance(value, list) else value
