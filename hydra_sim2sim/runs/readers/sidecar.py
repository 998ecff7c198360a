"""Read `run_config.json`, ours or UniLab's. docs/runs.md gives the format."""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.runs.readers import hydra_folder
from hydra_sim2sim.runs.run import Run, follow
from hydra_sim2sim.values.documents import read_mapping
from hydra_sim2sim.values.keys import Unknown, get, parse_key, put, walk

FORMAT = 1
DIMENSIONS = ("obs_groups_spec", "action_dim")
"""Entries of the snapshot that describe the env, not the config."""

_NAME = re.compile(r"run_config(?:\.(\d+))?\.json")
_KEY_TAG = "!!key "
_SECTIONS = ("run", "config", "contract_snapshot", "interface", "probes")


def name(number: int) -> str:
    return f"run_config.{number}.json" if number else "run_config.json"


def find(folder: Path) -> list[Path]:
    files = (file for file in folder.glob("run_config*.json") if _NAME.fullmatch(file.name))
    return sorted(files, key=lambda file: int(file.suffixes[0][1:]) if len(file.suffixes) > 1 else 0)


def dumps(document: dict[str, Any]) -> str:
    return json.dumps(_with_keys(document, _encode_key), indent=2) + "\n"


def load(file: Path) -> dict[str, Any]:
    """The document in a sidecar, with its keys as they were and its sections checked."""
    try:
        document: dict[str, Any] = _with_keys(read_mapping(file), _decode_key)
    except (ValueError, TypeError):
        raise damaged(file, f"a key that starts with {_KEY_TAG!r} is malformed") from None
    version = document.get("format", FORMAT)
    if type(version) is not int or version < 1:
        raise damaged(file, f"its format is {version!r}, not a version number")
    if version > FORMAT:
        raise Sim2SimError(
            f"{file} has format {version}, and this version reads up to {FORMAT}. Upgrade hydra-sim2sim."
        )
    for section in _SECTIONS:
        if not isinstance(document.get(section), dict | None):
            raise damaged(file, f"{section!r} is not a mapping")
    return document


def read(file: Path) -> Run:
    document = load(file)
    about, config, snapshot, interface, probes = (document.get(section) for section in _SECTIONS)
    about = about or {}
    if not config and not snapshot:
        saved = [*hydra_folder.find(file.parent)]
        return hydra_folder.read(saved[0]) if saved else Run(file.parent)
    run = Run(file.parent, file, follow(config or {}, file), interface=interface or {}, probes=probes or {})
    if snapshot is not None:
        run = _with_snapshot(replace(run, complete=bool(config)), snapshot, _names(file, about, "unresolved"))
    if "choices" not in about:
        return hydra_folder.with_choices(run)
    choices, _ = hydra_folder.job_choices({"runtime": about})
    return replace(run, choices=choices, typed_choices=frozenset(_names(file, about, "typed_choices")))


def damaged(file: Path | None, cause: str) -> Sim2SimError:
    return Sim2SimError(f"{file} is damaged: {cause}. Copy the file again from where the run was made.")


def _names(file: Path, about: dict[str, Any], field: str) -> list[str]:
    names = about.get(field, [])
    if not isinstance(names, list) or not all(isinstance(each, str) for each in names):
        raise damaged(file, f"run.{field} is not a list of names")
    return names


def _with_snapshot(run: Run, snapshot: dict[Any, Any], unresolved: list[str]) -> Run:
    """A snapshot is resolved, so `${` in it is only text, except at the keys that its writer could not resolve."""
    values = {parse_key(str(path)): value for path, value in snapshot.items() if path not in DIMENSIONS}
    if not all(0 < len(key) <= 100 for key in values):
        raise damaged(run.file, "a key of its contract_snapshot is not a dotted path")
    for key, value in values.items():
        put(run.config, key, value)
    missing = [key for key, value in walk(run.config) if value == "???"]
    for key in (*missing, *map(parse_key, unresolved)):
        if isinstance(text := get(run.config, key), str):
            put(run.config, key, Unknown(text))
    dimensions = {field: snapshot[field] for field in DIMENSIONS if snapshot.get(field) is not None}
    return replace(run, snapshot=frozenset(values), dimensions=dimensions)


def _encode_key(key: Any) -> str:
    """JSON keys are strings, and a config's may be integers."""
    return key if isinstance(key, str) and not key.startswith(_KEY_TAG) else _KEY_TAG + json.dumps(key)


def _decode_key(key: str) -> Any:
    return json.loads(key.removeprefix(_KEY_TAG)) if key.startswith(_KEY_TAG) else key


def _with_keys(value: Any, convert: Any) -> Any:
    if isinstance(value, dict):
        return {convert(key): _with_keys(child, convert) for key, child in value.items()}
    return [_with_keys(item, convert) for item in value] if isinstance(value, list) else value
