"""Text for a terminal."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path


def short(path: str | os.PathLike[str]) -> str:
    """A path as the user would type it."""
    here = Path.cwd()
    return str(Path(path).relative_to(here) if Path(path).is_relative_to(here) and Path(path) != here else path)


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    """Indented lines with the columns lined up. One long cell does not widen its column for the rest."""
    widths = [max((len(cell) for cell in column if len(cell) <= 60), default=0) for column in zip(*rows, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def discard_stdout() -> None:
    """For a pipe that was closed, as by `| head`. Python would flush into it again as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
