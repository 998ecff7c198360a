"""One place where two configs differ."""

from dataclasses import dataclass
from typing import Literal

from hydra_sim2sim.contract.rules import KeyLevel
from hydra_sim2sim.values.keys import Key, Value, dotted, show
from hydra_sim2sim.values.secrets import masked

DifferenceKind = Literal["value", "order", "unchecked", "unchecked order"]
_LABELS = {"order": " (same names, different order)", "unchecked order": " (order)"}


@dataclass(frozen=True)
class Difference:
    """A key with its level, and the value that each side has there."""

    key: Key
    level: KeyLevel
    source: Value
    target: Value
    """None stands for null and absent alike. For an order, both sides are lists of names."""
    kind: DifferenceKind = "value"
    objective: bool = False
    """Whether it changes only what the policy was trained for."""
    note: str = ""
    """What it amounts to, such as "50 Hz against 100 Hz"."""
    harmless: bool = False
    """Whether the policy plays as it was trained all the same. The note says why."""
    sets_period: bool = False
    """Whether the control period is worked out from this key."""

    @property
    def is_unchecked(self) -> bool:
        """Whether the values could not be shown to be either equal or different."""
        return self.kind in ("unchecked", "unchecked order")

    @property
    def moved(self) -> list[tuple[Value, Value]]:
        """For an order: the source's and the target's name, at each place where they differ."""
        return [pair for pair in zip(self.source, self.target, strict=True) if str(pair[0]) != str(pair[1])]

    def sides(self) -> tuple[str, str]:
        """Show both values, each on one short line."""
        if self.kind != "order":
            return show(masked(self.key, self.source)), show(masked(self.key, self.target))
        more = ", ..." if len(self.moved) > 3 else ""
        source, target = (", ".join(map(show, names)) + more for names in zip(*self.moved[:3], strict=True))
        return source, target

    @property
    def label(self) -> str:
        """The dotted key, with a remark if it is the order that differs."""
        return dotted(self.key) + _LABELS.get(self.kind, "")
