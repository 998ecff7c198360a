"""What a check that passed has to say."""

import logging
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from hydra_sim2sim.text import short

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
    framework: str | None = None
    """The title of the profile that applied."""
    changes: tuple[str, ...] = ()
    """Each difference that was restored, with both values."""
    allowed: tuple[str, ...] = ()
    """Each difference that `allow` let through, with both values."""
    notes: tuple[str, ...] = ()
    """What is worth knowing and needs no action, such as a harmless difference."""

    def __str__(self) -> str:
        counts = {
            "checked": self.checked,
            "restored": self.restored,
            "warned": self.warnings,
            "unchecked": self.unchecked,
        }
        summary = ", ".join(f"{len(items)} {label}" for label, items in counts.items())
        lists = {"followed": self.followed, "unchecked": self.unchecked}
        lines = {"restored": self.changes, "allowed": self.allowed, "note": self.notes, "warning": self.warnings}
        return "\n".join(
            [
                f"sim2sim: {short(self.source)}{f' ({self.framework})' if self.framework else ''}: {summary}",
                *(_paragraph(label, items) for label, items in lists.items() if items),
                *(f"  {label}: {line}" for label, items in lines.items() for line in items),
            ]
        )

    def logged(self) -> "Report":
        """Log what the user should know, and return the report."""
        for label, lines in {"restored": self.changes, "allowed": self.allowed, "note": self.notes}.items():
            for line in lines:
                log.info("sim2sim: %s: %s", label, line)
        for warning in self.warnings:
            log.warning("sim2sim: %s", warning)
        if self.unchecked:
            log.warning("sim2sim: unchecked against %s: %s", short(self.source), ", ".join(self.unchecked))
        return self


def _paragraph(label: str, items: Iterable[str]) -> str:
    text = f"{label}: {', '.join(items)}"
    return textwrap.fill(
        text, 120, initial_indent="  ", subsequent_indent="    ", break_long_words=False, break_on_hyphens=False
    )
