"""`layering.toml`: a project's additions to the contract, and its layouts."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

from hydra_sim2sim.contract.patterns import pattern
from hydra_sim2sim.contract.rules import Contract
from hydra_sim2sim.errors import Sim2SimError, suggestion
from hydra_sim2sim.tree.task_folders import DeclaredLayers
from hydra_sim2sim.values.documents import read_text

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

PATTERN_LISTS = ("deny", "warn", "allow", "ordered", "unordered")


@dataclass(frozen=True)
class Settings:
    contract: Contract = field(default_factory=Contract)
    layers: tuple[DeclaredLayers, ...] = ()
    patterns: tuple[tuple[Path, str, str], ...] = ()
    """Each pattern as it was written: its file, its list and its text."""


def load_settings(files: Iterable[Path]) -> Settings:
    """Add the files to the built-in contract. A later file's entries beat an earlier one's."""
    settings = Settings()
    for file in files:
        text = read_text(file, limit=1_000_000)
        try:
            settings = _add(settings, file, tomllib.loads(text))
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise Sim2SimError(f"{file} is not valid TOML: {error}.") from None
        except Sim2SimError as error:
            raise Sim2SimError(f"{file}: {error}") from None
    return settings


def load_contract(file: str | PathLike[str]) -> Contract:
    """The built-in contract with one `layering.toml` added."""
    return load_settings([Path(file)]).contract


def _add(settings: Settings, file: Path, table: dict[str, Any]) -> Settings:
    renamed, layers = table.get("renamed", {}), table.get("layers", [])
    _check_keys(table, (*PATTERN_LISTS, "renamed", "layers"))
    lists = {name: _strings(table, name) for name in PATTERN_LISTS}
    if not isinstance(renamed, dict) or not all(isinstance(new, str) and old and new for old, new in renamed.items()):
        raise Sim2SimError(
            '[renamed] takes lines of "old.path" = "new.path", with both sides in quotes. Lists go above it.'
        )
    for text in (*renamed, *renamed.values()):
        pattern(text)
    if not isinstance(layers, list) or not all(isinstance(entry, dict) for entry in layers):
        raise Sim2SimError("start each layers entry with [[layers]], in double brackets.")
    contract = replace(
        settings.contract.ordering(lists["ordered"]).extended(
            allow=lists["allow"], warn=lists["warn"], deny=lists["deny"]
        ),
        unordered=(*settings.contract.unordered, *map(pattern, lists["unordered"])),
        renamed={**settings.contract.renamed, **renamed},
    )
    written = ((file, name, text) for name, texts in lists.items() for text in texts)
    return Settings(contract, (*settings.layers, *map(_layers, layers)), (*settings.patterns, *written))


def _layers(entry: dict[str, Any]) -> DeclaredLayers:
    _check_keys(entry, DeclaredLayers._fields, " in [[layers]]")
    group, config_name = entry.get("group"), entry.get("config_name")
    if not isinstance(group, str) or not group.strip("/"):
        raise Sim2SimError('each [[layers]] entry needs a config group, such as group = "simulator".')
    if not isinstance(config_name, str | None):
        raise Sim2SimError('config_name takes the name of a primary config, such as "config".')
    return DeclaredLayers(group.strip("/"), _strings(entry, "backends"), config_name, _strings(entry, "overrides"))


def _check_keys(table: dict[str, Any], known: tuple[str, ...], where: str = "") -> None:
    for key in table:
        if key not in known:
            raise Sim2SimError(f"unknown key {key!r}{where}. {suggestion(key, known)}")


def _strings(table: dict[str, Any], name: str) -> tuple[str, ...]:
    value = table.get(name, [])
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise Sim2SimError(f'{name} takes a list of strings, such as {name} = ["..."].')
    return tuple(value)
