"""A config whose values come with their line and precision, and whose faults name the line."""

import difflib
import re
from collections.abc import Callable
from pathlib import Path

from hydra_sim2sim.deploy.rounding import rounded
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.policy.spec import Range, Rounded
from hydra_sim2sim.report import Stated
from hydra_sim2sim.text import short
from hydra_sim2sim.tree.positions import Node, Positions
from hydra_sim2sim.values.documents import COPY_AGAIN, parse_mapping, read_text
from hydra_sim2sim.values.keys import Key, Value, children, dotted, get, show

TYPO = 0.82
"""How alike two keys must be for one to be a slip for the other. `rl_kp` and `rl_kd` have 0.8."""


class Document:
    """Plain data, with typed access by key.

    Args:
        data: The mapping.
        name: What places and errors call it.
        place: Says where a key is written, or the nearest one above it. By default that is `name`.
        by_hand: Whether its numbers may be rounded, as in a file that people edit.
    """

    def __init__(
        self, data: Value, name: str, place: Callable[[Key], str] | None = None, by_hand: bool = False
    ) -> None:
        self.data, self.name, self._by_hand = data, name, by_hand
        self.place = place or (lambda key: name)

    @classmethod
    def open(cls, path: Path, *, by_hand: bool = True) -> "Document":
        """Read a YAML file."""
        text, name = read_text(path), short(path)
        data = parse_mapping(text, Path(name), "Correct the file." if by_hand else COPY_AGAIN)
        positions = Positions.of_text(text)
        if by_hand:
            _refuse_repeated_keys(name, positions.top)
        return cls(data, name, lambda key: f"{name}:{positions.line(key)}", by_hand)

    def get(self, key: Key) -> Value:
        """Give the value at a key, or None."""
        return get(self.data, key)

    def first(self, *keys: Key) -> Key:
        """Pick the first of several spellings of a key that is set, or else the first."""
        return next((key for key in keys if self.get(key) is not None), keys[0])

    def fault(self, key: Key, expected: str) -> Sim2SimError:
        """Make the error for a value that is missing, or is not what is `expected`."""
        if self.get(key) is not None:
            return Sim2SimError(f"{self.place(key)}: {dotted(key)} is {show(self.get(key))}. It must be {expected}.")
        return self._slip(key) or Sim2SimError(f"{self.place(key)}: {dotted(key)} is missing. It must be {expected}.")

    def states(self, key: Key) -> bool:
        """Tell whether an optional key is set. A runner takes a mistyped one for absent, so that is an error."""
        if key[-1] not in self.mapping(key[:-1]) and (slip := self._slip(key)):
            raise slip
        return self.get(key) is not None

    def mapping(self, key: Key, *, required: bool = False) -> dict[Value, Value]:
        """Read a mapping. An absent one is empty, unless it is `required`."""
        value = self.get(key)
        if not isinstance(value, dict | None) or (required and not value):
            raise self.fault(key, "a mapping with entries")
        return value or {}

    def names(self, key: Key) -> list[str]:
        """Read a list of names or patterns. One alone counts as a list, and an absent list is empty."""
        value = self.get(key) or []
        names = [value] if isinstance(value, str) else value
        if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
            raise self.fault(key, "a list of names")
        return names

    def means_all(self, key: Key) -> bool:
        """Tell whether a `joint_ids` is absent, empty or Python's `slice(None)`, with or without its tag."""
        return self.get(key) in (None, [], [None] * 3) or bool(
            re.fullmatch(r"slice\((None,? ?)+\)", str(self.get(key)))
        )

    def flag(self, key: Key) -> bool:
        """Read true or false, in quotes or not. An absent flag is false."""
        text = str(self.get(key)).lower()
        if text not in ("true", "false", "none"):
            raise self.fault(key, "true or false")
        return text == "true"

    def number(self, key: Key, quantity: str = "") -> Rounded:
        """Read a number. People pad columns, so 40.20 says no more than 40.2."""
        try:
            number = rounded(str(self.get(key)), quantity)
        except ValueError:
            raise self.fault(key, "a number") from None
        return number if self._by_hand else Rounded(number)

    def whole(self, key: Key, least: int = 0) -> int:
        """Read a whole number."""
        number = self.number(key)
        if not number.is_integer() or not least <= number <= 100_000:
            raise self.fault(key, f"a whole number from {least} to 100000")
        return int(number)

    def numbers(self, key: Key, count: int | None = None, per: str = "") -> tuple[float, ...]:
        """Read one number, or a list of them."""
        keys = self.items(key, count, per) if isinstance(self.get(key), list) else [key]
        return tuple(map(self.number, keys))

    def column(self, key: Key, count: int, per: str, quantity: str = "") -> list[Stated]:
        """Read a number for each of `count` joints, with its line. `per` says, for the error, why so many."""
        return [Stated(self.number(item, quantity), self.place(item)) for item in self.items(key, count, per)]

    def one_or_column(self, key: Key, count: int, per: str) -> list[Stated]:
        """Read a column, for which one number may stand."""
        if isinstance(self.get(key), list):
            return self.column(key, count, per)
        return [Stated(self.number(key), self.place(key))] * count

    def bounds(self, key: Key) -> Range:
        """Read `[low, high]`."""
        low, high = map(self.number, self.items(key, 2, "the low and the high bound"))
        return low, high

    def period(self, step: Key, decimation: Key) -> Stated:
        """Multiply a time step by a decimation. The place has both lines, since either may be the one to edit."""
        seconds, steps = self.number(step, "period"), self.whole(decimation, 1)
        places = dict.fromkeys((self.place(step), self.place(decimation)))
        return Stated(Rounded(seconds * steps, seconds.slack * steps), " times ".join(places))

    def indices(self, key: Key, count: int | None = None, per: str = "", below: int = 100_000) -> tuple[int, ...]:
        """Read a list of distinct indices."""
        indices: dict[int, None] = {}
        for item in self.items(key, count, per):
            if (index := self.whole(item)) in indices:
                raise Sim2SimError(f"{self.place(item)}: {dotted(key)} has {index} twice. Keep one.")
            if index >= below:
                raise self.fault(item, f"below {below}, the number of joints")
            indices[index] = None
        return tuple(indices)

    def items(self, key: Key, count: int | None = None, per: str = "") -> list[Key]:
        """List the keys of a list's entries, of which there must be some, or exactly `count`."""
        value = self.get(key)
        if not isinstance(value, list) or not value:
            raise self.fault(key, "a list with entries")
        if count is not None and len(value) != count:
            raise Sim2SimError(f"{self.place(key)}: {dotted(key)} has {len(value)} entries, and needs {count}: {per}.")
        return [(*key, position) for position in range(len(value))]

    def _slip(self, key: Key) -> Sim2SimError | None:
        beside = {str(name).lower(): name for name, value in children(self.get(key[:-1])) if value is not None}
        for nearest in difflib.get_close_matches(str(key[-1]).lower(), beside, n=1, cutoff=TYPO):
            place = self.place((*key[:-1], beside[nearest]))
            return Sim2SimError(f"{place}: {dotted(key)} is missing. The nearest key is {beside[nearest]}.")
        return None


def _refuse_repeated_keys(file: str, node: Node) -> None:
    """A C++ runner reads the first of two equal keys, and a Python one the last."""
    seen = set()
    for name, value in node.value if node.id == "mapping" else ():
        if name.value in seen:
            raise Sim2SimError(f"{file}:{name.start_mark.line + 1}: {name.value} is set twice. Keep one.")
        seen.add(name.value)
        _refuse_repeated_keys(file, value)
