"""`layering.toml`: a project's additions to the contract, and its layouts."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from hydra_sim2sim.contract.clauses import parse_clauses, parse_table, read_toml
from hydra_sim2sim.contract.rules import Contract
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.tree.task_folders import DeclaredLayers


@dataclass(frozen=True)
class Settings:
    """What the `layering.toml` files of a tree say."""

    contract: Contract
    layers: tuple[DeclaredLayers, ...]


def load_settings(files: Iterable[Path]) -> Settings:
    """Add the files to the built-in contract. A later file's entries beat an earlier one's."""
    contract, layers = Contract(), list[DeclaredLayers]()
    for file in files:
        table = read_toml(file)
        try:
            contract = contract.adding(parse_clauses(table, others=["layers"]))
            layers += _layers(table.get("layers", []))
        except Sim2SimError as error:
            raise Sim2SimError(f"{file}: {error}") from None
    return Settings(contract, tuple(layers))


def load_contract(file: str | PathLike[str]) -> Contract:
    """Read a `layering.toml`.

    Args:
        file: Its path.

    Returns:
        The built-in contract, with the file's entries added.

    Raises:
        Sim2SimError: The file cannot be read, or has an unknown key or a malformed pattern.
    """
    return load_settings([Path(file)]).contract


def _layers(entries: Any) -> Iterator[DeclaredLayers]:
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise Sim2SimError("start each layers entry with [[layers]], in double brackets.")
    for entry in entries:
        layers = parse_table({"group": "", **entry}, DeclaredLayers, " in [[layers]]")
        if not layers.group.strip("/"):
            raise Sim2SimError('each [[layers]] entry needs a config group, such as group = "simulator".')
        yield replace(layers, group=layers.group.strip("/"))
