"""What a check that passed has to say."""

import logging
import os
import sys
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

log = logging.getLogger("hydra_sim2sim")


@dataclass(frozen=True)
class Report:
    source: Path
    checked: tuple[str, ...] = ()
    restored: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    unchecked: tuple[str, ...] = ()
    followed: tuple[str, ...] = ()
    """Config groups that took the run's choice, as `group=option`."""

    def __str__(self) -> str:
        counts = {
            "checked": self.checked,
            "restored": self.restored,
            "warned": self.warnings,
            "unchecked": self.unchecked,
        }
        summary = ", ".join(f"{len(items)} {label}" for label, items in counts.items())
        lists = {"followed": self.followed, "restored": self.restored, "unchecked": self.unchecked}
        return "\n".join(
            [
                f"sim2sim: {short(self.source)}: {summary}",
                *(_paragraph(label, items) for label, items in lists.items() if items),
                *(f"  warning: {warning}" for warning in self.warnings),
            ]
        )

    def logged(self) -> "Report":
        """Log what the user should know, and return the report."""
        for warning in self.warnings:
            log.warning("sim2sim: %s", warning)
        if self.unchecked:
            log.warning("sim2sim: unchecked against %s: %s", short(self.source), ", ".join(self.unchecked))
        return self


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


def _paragraph(label: str, items: Iterable[str]) -> str:
    text = f"{label}: {', '.join(items)}"
    return textwrap.fill(
        text, 120, initial_indent="  ", subsequent_indent="    ", break_long_words=False, break_on_hyphens=False
    )
