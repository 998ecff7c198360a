"""`layering.toml`: a project's additions to the contract, and its layouts."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

from hydra_sim2sim.contract.clauses import OBJECTIVE_ALIAS, PATTERN_LISTS, parse_clauses, parse_table, read_toml
from hydra_sim2sim.contract.rules import Contract
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.tree.task_folders import DeclaredLayers


@dataclass(frozen=True)
class Settings:
    """What the `layering.toml` files of a tree say."""

    contract: Contract = field(default_factory=Contract)
    layers: tuple[DeclaredLayers, ...] = ()
    patterns: tuple[tuple[Path, str, str], ...] = ()
    """Each pattern as it was written: its file, its list and its text."""


def load_settings(files: Iterable[Path]) -> Settings:
    """Add the files to the built-in contract. A later file's entries beat an earlier one's."""
    settings = Settings()
    for file in files:
        table = read_toml(file)
        try:
            settings = _add(settings, file, table)
        except Sim2SimError as error:
            raise Sim2SimError(f"{file}: {error}") from None
    return settings


def load_contract(file: str | PathLike[str]) -> Contract:
    """Read a `layering.toml`, and give the built-in contract with it added."""
    return load_settings([Path(file)]).contract


def _add(settings: Settings, file: Path, table: dict[str, Any]) -> Settings:
    clauses, layers = parse_clauses(table, others=["layers"]), table.get("layers", [])
    if not isinstance(layers, list) or not all(isinstance(entry, dict) for entry in layers):
        raise Sim2SimError("start each layers entry with [[layers]], in double brackets.")
    texts = ((name, text) for name in PATTERN_LISTS for text in getattr(clauses, name) if text != OBJECTIVE_ALIAS)
    return Settings(
        settings.contract.adding(clauses),
        (*settings.layers, *map(_layers, layers)),
        (*settings.patterns, *((file, name, text) for name, text in texts)),
    )


def _layers(entry: dict[str, Any]) -> DeclaredLayers:
    layers = parse_table({"group": "", **entry}, DeclaredLayers, " in [[layers]]")
    if not layers.group.strip("/"):
        raise Sim2SimError('each [[layers]] entry needs a config group, such as group = "simulator".')
    return replace(layers, group=layers.group.strip("/"))
