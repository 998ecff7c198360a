"""Collect what a comparison of two robots checks and finds, by one rule for each kind of value."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from hydra_sim2sim.body import tolerances
from hydra_sim2sim.report import Finding, Level, Report, Stated
from hydra_sim2sim.values.keys import Value

BASE = "base"
"""The subject of a finding about the base."""


@dataclass
class Tally:
    """The findings so far. Keys are given without `prefix`, and values as the source's and then the target's."""

    sides: tuple[str, str]
    prefix: str = "body."
    found: list[tuple[float, Finding]] = field(default_factory=list)
    checked: list[str] = field(default_factory=list)

    def add(
        self, key: str, subject: str, level: Level, reason: str = "", values: Value = (None, None), share: float = 2
    ) -> None:
        """Note a finding. `share` is a difference's part of the larger value, and the largest is listed first."""
        pairs = zip(values, self.sides, strict=True)
        stated = tuple(Stated(_rounded(value), "", subject, side) for value, side in pairs if value is not None)
        self.found.append((share, Finding(self.prefix + key, level, reason, stated, (subject,) if subject else ())))

    def both(self, key: str, subject: str, a: Value, b: Value) -> bool:
        """Tell whether both sides state a value. If only one does, it is unchecked."""
        if a is not None and b is not None:
            self.checked.append(self.prefix + key)
        elif a is not None or b is not None:
            shown = [each if isinstance(each, float) else None for each in (a, b)]
            self.add(key, subject, "unchecked", f"not stated in {self.sides[b is None]}", shown)
        return a is not None and b is not None

    def numbers(self, key: str, subject: str, a: Value, b: Value, within: float = 0) -> None:
        """Warn if two numbers, or two lists of them, differ by over `within`, or by 1% without it.

        That one side is silent is worth saying only if the other's value is not zero.
        """
        if (a or b or None not in (a, b)) and self.both(key, subject, a, b) and (share := differ(a, b, within)):
            self.add(key, subject, "warning", values=(a, b), share=share)

    def entries(
        self, key: str, subject: str, a: Mapping[str, Value], b: Mapping[str, Value], meaning: Collection[str] = ()
    ) -> None:
        """Warn of the parameters that differ between two tables. It is an error if one of them is in `meaning`."""
        if names := [name for name in {**a, **b} if differ(a.get(name, ()), b.get(name, ()))]:
            values = [
                ", ".join(f"{name}={' '.join(f'{x:.4g}' for x in table[name])}" for name in names if name in table)
                or "plain"
                for table in (a, b)
            ]
            reason = "" if {*names}.isdisjoint(meaning) else "the same control means another target"
            self.add(key, subject, "error" if reason else "warning", reason, values)

    def report(self) -> Report:
        """Give all that was noted."""
        ranked = sorted(self.found, key=lambda each: -round(each[0], 4))
        return Report(tuple(finding for _, finding in ranked), tuple(dict.fromkeys(self.checked)))


def differ(a: Value, b: Value, within: float = 0) -> float:
    """Give the largest difference as a share of the larger value, or 0 if it is within the tolerance."""
    ours, theirs = (each if isinstance(each, tuple | list) else [each] for each in (a, b))
    tolerance = {"rel_tol": 0 if within else tolerances.RELATIVE, "abs_tol": within or 1e-9}
    pairs = [(x, y) for x, y in zip(ours, theirs, strict=False) if not math.isclose(x, y, **tolerance)]
    shares = [1 if math.isinf(x - y) else abs(x - y) / max(abs(x), abs(y)) for x, y in pairs]
    return max(shares, default=0) if len(ours) == len(theirs) else 1


def _rounded(value: Value) -> Value:
    if isinstance(value, tuple | list):
        return list(map(_rounded, value))
    return float(f"{round(value, 9):.4g}") + 0.0 if isinstance(value, float) else value
