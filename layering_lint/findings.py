"""What the linter reports, and where."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

Severity = Literal["error", "warning"]


@dataclass(frozen=True, order=True)
class Place:
    path: Path
    line: int = 1
    column: int = 1
    """Counted in characters, from 1."""
    source: str = field(default="", compare=False)
    """The text of the line."""
    trail: tuple[int, ...] = field(default=(), compare=False)
    """The lines on which a waiver applies here: the key's own and, within a list, those from the list's key down."""


@dataclass(frozen=True)
class LintFinding:
    rule: str
    severity: Severity
    place: Place
    message: str
    key: str | None = None
    affects: Literal["policy", "objective"] | None = None
    """For a difference: the policy's inputs, outputs or network, or only what it is trained for."""


class InvalidConfig(Exception):
    """A file that Hydra cannot read, or a config that it cannot compose."""

    def __init__(self, place: Place, message: str) -> None:
        super().__init__(message)
        self.place = place
