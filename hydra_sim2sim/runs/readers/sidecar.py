"""Read `run_config.json`, ours or UniLab's. docs/runs.md gives the format."""

import json
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from hydra_sim2sim.contract.rules import Level
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.runs.readers import hydra_folder
from hydra_sim2sim.runs.run import UNILAB, US, Run, follow
from hydra_sim2sim.values.digests import is_digest
from hydra_sim2sim.values.documents import parse_mapping, read_text, shows_sorting
from hydra_sim2sim.values.keys import Key, Unknown, Value, get, parse_key, put, walk

FORMAT = 2
DIMENSIONS = ("obs_groups_spec", "action_dim")
"""Entries of the snapshot that describe the env, not the config."""

POLICY_END, END = "]]}", "\n    ]\n  }\n}\n"
"""How a policy probe ends, and the file after the last. They come last, so that another can be appended."""

_NAME = re.compile(r"run_config(?:\.(\d+))?\.json")
_KEY_TAG = "!!key "
_SECTIONS = ("run", "config", "contract_snapshot", "levels", "checkpoints", "interface", "probes")


def name(number: int) -> str:
    return f"run_config.{number}.json" if number else "run_config.json"


def number(file: Path) -> int:
    return int(file.suffixes[0][1:]) if len(file.suffixes) > 1 else 0


def find(folder: Path) -> list[Path]:
    """A run's sidecars, from the first job's to the last's."""
    files = (file for place in (folder / ".hydra", folder) for file in place.glob("run_config*.json"))
    return sorted((file for file in files if _NAME.fullmatch(file.name)), key=number)


def encoded(document: dict[str, Value]) -> dict[str, Value]:
    """A document with only text for keys, as JSON needs."""
    result: dict[str, Value] = _with_keys(document, _encode_key)
    return result


def load(file: Path) -> dict[str, Value]:
    text = read_text(file)
    try:
        return checked(parse_mapping(text, file), file)
    except Sim2SimError:
        # A job that has not ended may be appending a policy probe, or may have been killed while it was.
        whole, policy_end, _ = text.rpartition(POLICY_END)
        if '\n    "ended": false,' not in whole or '\n    "policies": [\n' not in whole:
            raise
        return checked(parse_mapping(whole + policy_end + END, file), file)


def checked(raw: dict[Value, Value], file: Path) -> dict[str, Value]:
    """A sidecar's content, with its keys decoded and its format and sections checked."""
    try:
        document: dict[str, Value] = _with_keys(raw, _decode_key)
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


def recognises(document: dict[Value, Value]) -> bool:
    """Whether a document has a sidecar's shape, whatever its file is called."""
    has_sections = all(isinstance(document.get(section), dict) for section in ("run", "config"))
    return has_sections or "contract_snapshot" in document


def read(file: Path) -> Run:
    return as_run(load(file), file)


def as_run(document: dict[str, Value], file: Path) -> Run:
    """The run that a sidecar's content describes. It has no `file` if the content holds no config."""
    about, config, snapshot = document.get("run") or {}, document.get("config"), document.get("contract_snapshot")
    if not config and not snapshot:
        return Run(folder_of(file))
    run = Run(
        folder_of(file),
        file,
        saved_by=US if "format" in document else UNILAB,
        format=document.get("format"),
        config=follow(config or {}, file),
        keeps_order=not shows_sorting(document),
        levels=_levels(file, document.get("levels") or {}),
        ordered=frozenset(map(parse_key, _names(file, about, "ordered"))),
        framework=about["framework"] if isinstance(about.get("framework"), str) else None,
        interface=document.get("interface") or {},
        probes=document.get("probes") or {},
    )
    if snapshot is not None:
        run = _with_snapshot(replace(run, complete=bool(config)), snapshot, _names(file, about, "unresolved"))
    if "choices" not in about:
        return run if run.format else hydra_folder.with_choices(run)
    choices, _ = hydra_folder.job_choices({"runtime": about})
    typed = frozenset(_names(file, about, "typed_choices"))
    return replace(run, choices=choices, typed_choices=typed, config_name=hydra_folder.config_name(about))


def folder_of(file: Path) -> Path:
    return hydra_folder.run_folder(file.parent)


def damaged(file: Path | None, cause: str) -> Sim2SimError:
    return Sim2SimError(f"{file} is damaged: {cause}. Copy the file again from where the run was made.")


def _names(file: Path, about: dict[str, Value], field: str) -> list[str]:
    names = about.get(field, [])
    if not isinstance(names, list) or not all(isinstance(each, str) for each in names):
        raise damaged(file, f"run.{field} is not a list of names")
    return names


def _levels(file: Path, names: dict[str, Value]) -> dict[Key, Level]:
    try:
        return {parse_key(path): Level[name.upper()] for path, name in names.items()}
    except (AttributeError, KeyError, TypeError):
        raise damaged(file, "a value under 'levels' is not the name of a level") from None


def _with_snapshot(run: Run, snapshot: dict[Value, Value], unresolved: list[str]) -> Run:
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
    for key, value in list(walk(run.config)):
        if is_digest(value):
            put(run.config, key, str(value))  # It looks like a resolver's call, but can be compared.
    dimensions = {field: snapshot[field] for field in DIMENSIONS if snapshot.get(field) is not None}
    return replace(run, snapshot=frozenset(values), dimensions=dimensions)


def _encode_key(key: Value) -> str:
    """JSON keys are strings, and a config's may be integers."""
    return key if isinstance(key, str) and not key.startswith(_KEY_TAG) else _KEY_TAG + json.dumps(key)


def _decode_key(key: Value) -> Value:
    return json.loads(key.removeprefix(_KEY_TAG)) if str(key).startswith(_KEY_TAG) else key


def _with_keys(value: Value, convert: Callable[[Value], Value]) -> Value:
    if isinstance(value, dict):
        return {convert(key): _with_keys(child, convert) for key, child in value.items()}
    if isinstance(value, list):
        return [item if isinstance(item, float) else _with_keys(item, convert) for item in value]
    return value
