"""The differences between two bodies, and the few lines that say them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from hydra_sim2sim.text import count
from hydra_sim2sim.values.keys import Value

BASE = "the base"
WORLD = "the world"
_NAMES_SHOWN = 4
_LINES_A_QUANTITY = 3


@dataclass(frozen=True)
class BodyFinding:
    quantity: str
    name: str
    """A joint, a foot, `BASE` or `WORLD`."""
    text: str
    """What differs, such as `axis flipped` or `0.1 against 2`. Findings with the same text share a line."""
    size: float = 0.0
    """The difference, in the quantity's unit."""
    share: float | None = None
    """For dynamics, the difference as a share of the larger value. Geometry has none."""
    is_error: bool = False
    source: Value = None
    target: Value = None


@dataclass(frozen=True)
class Unstated:
    """A quantity that only one side gives for a joint."""

    quantity: str
    name: str
    by_source: bool
    other: str = ""
    """The other side's value, if it is short."""


@dataclass(frozen=True)
class Unknown:
    """A quantity that cannot be compared for another reason."""

    quantity: str
    name: str
    reason: str


Outcome = BodyFinding | Unstated | Unknown
SIDES = ("the source", "the target")


@dataclass(frozen=True)
class Differences:
    outcomes: Sequence[Outcome] = ()
    sides: tuple[str, str] = SIDES
    """What the lines call the two bodies."""

    @property
    def findings(self) -> list[BodyFinding]:
        return [each for each in self.outcomes if isinstance(each, BodyFinding)]

    def errors(self) -> list[str]:
        return _geometry_lines([each for each in self.findings if each.is_error])

    def warnings(self, *, in_full: bool = False) -> list[str]:
        """Geometry, then dynamics, with the largest first. Unless `in_full`, a quantity's smaller lines are counted."""
        mild = [each for each in self.findings if not each.is_error]
        lines = _geometry_lines([each for each in mild if each.share is None])
        quantities: dict[str, list[list[BodyFinding]]] = {}
        for group in _grouped(each for each in mild if each.share is not None):
            quantities.setdefault(group[0].quantity, []).append(group)
        for quantity, groups in sorted(quantities.items(), key=lambda item: -(item[1][0][0].share or 0)):
            shown = len(groups) if in_full or len(groups) == _LINES_A_QUANTITY + 1 else _LINES_A_QUANTITY
            lines += [f"{quantity} of {_names(group, in_full)}: {group[0].text}" for group in groups[:shown]]
            if rest := sum(map(len, groups[shown:])):
                lines.append(f"{quantity} of {count(rest, 'more joint')}: smaller differences")
        return lines

    def unchecked(self) -> list[str]:
        groups: dict[tuple[str, str], list[Unstated | Unknown]] = {}
        for each in self.outcomes:
            if not isinstance(each, BodyFinding):
                groups.setdefault((each.quantity, self._reason(each)), []).append(each)
        return [
            f"{quantity} of {_names(group)} ({reason}{self._stated_value(group)})"
            for (quantity, reason), group in groups.items()
        ]

    def _reason(self, part: Unstated | Unknown) -> str:
        return (
            part.reason if isinstance(part, Unknown) else f"{self.sides[0 if part.by_source else 1]} does not state it"
        )

    def _stated_value(self, group: list[Unstated | Unknown]) -> str:
        """What the other side has, if that is the same for all."""
        values = {
            f"; {self.sides[1 if each.by_source else 0]} has {each.other}"
            if isinstance(each, Unstated) and each.other
            else ""
            for each in group
        }
        return values.pop() if len(values) == 1 else ""


def _geometry_lines(findings: list[BodyFinding]) -> list[str]:
    groups = sorted(_grouped(findings), key=lambda group: group[0].quantity != "joints")
    return [f"{_names(group, in_full=True)}: {group[0].text}" for group in groups]


def _grouped(findings: Iterable[BodyFinding]) -> list[list[BodyFinding]]:
    groups: dict[tuple[str, str], list[BodyFinding]] = {}
    for each in findings:
        groups.setdefault((each.quantity, each.text), []).append(each)
    return sorted(groups.values(), key=lambda group: -group[0].size)


def _names(group: Sequence[Outcome], in_full: bool = False) -> str:
    names = [each.name for each in group]
    if in_full or len(names) <= _NAMES_SHOWN:
        return ", ".join(names)
    return f"{BASE} and {count(len(names) - 1, 'joint')}" if BASE in names else count(len(names), "joint")


def millimetres(metres: float) -> str:
    return f"{1000 * metres:.{1 if metres < 0.00995 else 0}f} mm"
