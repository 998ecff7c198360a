"""Read `run_config.json`, ours or UniLab's. docs/reference/runs.md gives the format."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from hydra_sim2sim.contract.rules import KeyLevel
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.runs.files import SeenFiles
from hydra_sim2sim.runs.readers import hydra_folder
from hydra_sim2sim.runs.run import UNILAB, US, Run, follow
from hydra_sim2sim.values.documents import COPY_AGAIN, parse_mapping, read_text, shows_sorting
from hydra_sim2sim.values.keys import Unknown, Value, Withheld, get, parse_key, put, walk

FORMAT = 3
DIMENSIONS = ("obs_groups_spec", "action_dim")
"""Entries of the snapshot that describe the env, not the config."""

_NAME = re.compile(r"run_config(?:\.(\d+))?\.json")
_KEY_TAG = "!!key "
_MARKS = ("???", "${hidden:", "${sha256:")
"""What stands for a missing value or a secret. Formats 1 and 2 wrote digests."""


@dataclass(frozen=True)
class _About:
    choices: dict[str, str | None] | None = None
    typed_choices: frozenset[str] = frozenset()
    typed: tuple[str, ...] = ()
    config_name: str | None = None
    ordered: tuple[str, ...] = ()
    framework: str | None = None
    unresolved: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Format2Files:
    found: dict[str, str] = field(default_factory=dict)
    written: dict[str, str] = field(default_factory=dict)
    also_written: dict[str, str] = field(default_factory=dict)
    ended: bool = False
    guest: bool = False

    def migrated(self) -> SeenFiles:
        return SeenFiles(self.found, self.written | self.also_written, self.ended, self.guest or bool(self.found), True)


@dataclass(frozen=True)
class _Record:
    run: _About = _About()
    config: dict[Value, Value] | None = None
    contract_snapshot: dict[Value, Value] | None = None
    levels: dict[str, Literal["deny", "warn"]] = field(default_factory=dict)
    files: SeenFiles | None = None
    checkpoints: _Format2Files | None = None
    interface: dict[str, Value] | None = None
    probes: dict[str, Value] | None = None


def name(number: int) -> str:
    """Name a folder's record: `run_config.json`, then `run_config.1.json`, and so on."""
    return f"run_config.{number}.json" if number else "run_config.json"


def number(file: Path) -> int:
    """Invert `name`."""
    return int(file.suffixes[0][1:]) if len(file.suffixes) > 1 else 0


def find(folder: Path) -> list[Path]:
    """List a run's records, from the first job's to the last's."""
    files = (file for place in (folder / ".hydra", folder) for file in place.glob("run_config*.json"))
    found = sorted((file for file in files if _NAME.fullmatch(file.name)), key=number)
    # A job takes a name by creating an empty file, just before it fills it.
    return [file for file in found if file.is_file() and file.stat().st_size] or found


def encoded(document: dict[str, Value]) -> dict[str, Value]:
    """Give a document only text for keys, as JSON needs."""
    result: dict[str, Value] = _with_keys(document, _encode_key)
    return result


def recognises(document: dict[Value, Value]) -> bool:
    """Tell whether a document has a record's shape, whatever its file is called."""
    has_sections = all(isinstance(document.get(section), dict) for section in ("run", "config"))
    return has_sections or "contract_snapshot" in document


def read(file: Path) -> Run:
    """Read a record. The run has no `file` if the record holds nothing."""
    text = read_text(file)
    if '\n    "guest": ' in text and '\n    "ended": false,' in text and '\n    "policies": [\n' in text:
        # Format 2 appended policy probes in place, so a killed job may have left half of one.
        text = text.rpartition("]]}")[0] + "]]}]}}"
    return as_run(parse_mapping(text, file), file)


def as_run(document: dict[Value, Value], file: Path) -> Run:
    """Turn a record's content into a run."""
    import msgspec

    version = document.get("format", 1)
    if type(version) is not int or version < 1:
        raise damaged(file, f"its format is {version!r}, not a version number")
    if version > FORMAT:
        raise Sim2SimError(
            f"{file} has format {version}, and this version reads up to {FORMAT}. Upgrade hydra-sim2sim."
        )
    try:
        sections = {name: each for name, each in _with_keys(document, _decode_key).items() if each is not None}
        record = msgspec.convert(sections, _Record)
    except (ValueError, TypeError, msgspec.ValidationError) as error:
        raise damaged(file, str(error)) from None
    about, folder = record.run, hydra_folder.run_folder(file.parent)
    if not (record.config or record.contract_snapshot or record.interface or record.probes):
        return Run(folder)
    run = Run(
        folder,
        file,
        saved_by=US if "format" in document else UNILAB,
        format=document.get("format"),
        config=follow(record.config or {}, file),
        complete=bool(record.config),
        keeps_order=next(iter(document)) in ("id", "format") or not shows_sorting(document),  # Ours begin so.
        levels={parse_key(path): KeyLevel[name.upper()] for path, name in record.levels.items()},
        ordered=frozenset(map(parse_key, about.ordered)),
        framework=about.framework,
        choices=about.choices or {},
        typed_choices=about.typed_choices,
        typed=frozenset(map(parse_key, about.typed)),
        config_name=about.config_name,
        interface=record.interface or {},
        probes=record.probes or {},
        files=record.checkpoints.migrated() if record.checkpoints else record.files,
    )
    if record.contract_snapshot is not None:
        run = _with_snapshot(run, record.contract_snapshot, about.unresolved)
    return run if run.format or about.choices else hydra_folder.with_choices(run)


def damaged(file: Path | None, cause: str) -> Sim2SimError:
    """Build the error for a record whose content makes no sense."""
    return Sim2SimError(f"{file} is damaged: {cause}. {COPY_AGAIN}")


def _with_snapshot(run: Run, snapshot: dict[Value, Value], unresolved: tuple[str, ...]) -> Run:
    """A snapshot is resolved, so `${` in it is only text, except at the keys that its writer left unresolved."""
    values = {parse_key(str(path)): value for path, value in snapshot.items() if path not in DIMENSIONS}
    if not all(0 < len(key) <= 100 for key in values):
        raise damaged(run.file, "a key of its contract_snapshot is not a dotted path")
    for key, value in values.items():
        put(run.config, key, value)
    marked = [key for key, text in walk(run.config) if isinstance(text, str) and text.startswith(_MARKS)]
    for key in (*marked, *map(parse_key, unresolved)):
        if isinstance(text := get(run.config, key), str):
            put(run.config, key, Unknown(text) if text == "???" else Withheld(text))
    dimensions = {name: snapshot[name] for name in DIMENSIONS if snapshot.get(name) is not None}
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
