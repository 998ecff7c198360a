"""What `sim2sim-diff` is asked, and what a comparer answers."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra_sim2sim.contract.rules import Contract


@dataclass(frozen=True)
class Request:
    paths: tuple[Path, ...]
    contract: Contract
    everything: bool = False
    """Whether to list what is otherwise only counted."""
    allow: tuple[str, ...] = ()
    """The patterns of `--allow`. For configs they are already in the contract."""
    each_bundle: bool = False
    """Whether each path stands for the bundle around it, to be checked by itself."""


@dataclass(frozen=True)
class Answer:
    text: str
    document: dict[str, Any]
    """For `--format json`."""
    compatible: bool = True
    not_compared: str | None = None
    """Why there is no verdict, although there is something to show. The command then exits with 2."""


def verdict(compatible: bool, *, warned: int, unchecked: int) -> str:
    """The first words of an answer's last line. A bare "Compatible" means that there is nothing more to read."""
    reservations = [name for name, number in {"warnings": warned, "unchecked parts": unchecked}.items() if number]
    if not compatible:
        return "Incompatible"
    return f"Compatible, with {' and '.join(reservations)}" if reservations else "Compatible"
