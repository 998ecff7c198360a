"""A waiver as it is written: `# layering: allow REASON [KEY: OURS vs THEIRS]`."""

import re
from dataclasses import dataclass

from layering_lint.findings import Place

WAIVER = re.compile(r"#\s*layering:\s*allow\b([^#]*(?:#\w.*)?)")

_PIN = r"\S+: (?:[^\s;]+ vs [^\s;]+|~[0-9a-f]{8})"
_PINS = re.compile(rf"(?<!\S)\[({_PIN}(?:; {_PIN})*)\]")


@dataclass(frozen=True)
class Waiver:
    place: Place
    line: int
    """The line that it speaks for: its own, or the next with a key if it stands alone."""
    length: int
    reason: str
    pins: frozenset[str]
    """The differences that it is tied to. With none, it covers every difference on its line."""

    @classmethod
    def of(cls, found: re.Match[str], place: Place, line: int) -> "Waiver":
        pins = frozenset(pin for each in _PINS.findall(found[1]) for pin in each.split("; "))
        reason = _PINS.sub("", found[1]).strip()
        return cls(place, line, len(found[0].rstrip()), reason if re.search(r"\w", reason) else "", pins)


def written(reason: str, pins: frozenset[str] | set[str] = frozenset()) -> str:
    return f"# layering: allow {reason}" + (f" {bracketed(pins)}" if pins else "")


def bracketed(pins: frozenset[str] | set[str]) -> str:
    return f"[{'; '.join(sorted(pins))}]"
