"""A YAML file whose values come with their line and precision, and whose faults name the line."""

import difflib
import re
from pathlib import Path

from hydra_sim2sim.checks.description import Written
from hydra_sim2sim.deploy.precision import written
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.text import short
from hydra_sim2sim.tree.positions import Node, Positions
from hydra_sim2sim.values.documents import COPY_AGAIN, parse_mapping, read_text
from hydra_sim2sim.values.keys import Key, Value, children, dotted, get, show

_TYPO = 0.82
"""How alike two keys must be for one to be a slip for the other. `rl_kp` and `rl_kd` have 0.8."""


def has_keys(text: str, keys: tuple[str, ...], *, nested: bool = False) -> bool:
    """Whether a text has a format's keys. One may be mistyped or missing, which the format's reader then reports."""
    return sum(not re.search(rf"^{' +' if nested else ''}{key} *:", text, re.M) for key in keys) <= 1


class YamlFile:
    def __init__(self, path: Path, *, by_hand: bool = True) -> None:
        """`by_hand` is False for a file that a program wrote, whose numbers are not rounded."""
        text = read_text(path)
        self.path, self._name, self._by_hand = path, short(path), by_hand
        self.data = parse_mapping(text, Path(self._name), "Correct the file." if by_hand else COPY_AGAIN)
        self._positions = Positions.of_text(text)
        if by_hand:
            self._refuse_repeated_keys(self._positions.top)

    def get(self, key: Key) -> Value:
        return get(self.data, key)

    def place(self, key: Key) -> str:
        return f"{self._name}:{self._positions.line(key)}"

    def fault(self, key: Key, expected: str) -> Sim2SimError:
        if self.get(key) is not None:
            return Sim2SimError(f"{self.place(key)}: {dotted(key)} is {show(self.get(key))}. It must be {expected}.")
        return self._slip(key) or Sim2SimError(f"{self.place(key)}: {dotted(key)} is missing. It must be {expected}.")

    def states(self, key: Key) -> bool:
        """Whether an optional key is set. A runner takes a mistyped one for absent, so that is an error."""
        if key[-1] not in self.mapping(key[:-1]) and (slip := self._slip(key)):
            raise slip
        return self.get(key) is not None

    def mapping(self, key: Key, *, required: bool = False) -> dict[Value, Value]:
        value = self.get(key)
        if not isinstance(value, dict | None) or (required and not value):
            raise self.fault(key, "a mapping with entries")
        return value or {}

    def names(self, key: Key) -> list[str] | None:
        """A list of names or patterns. One alone counts as a list."""
        value = self.get(key)
        names = [value] if isinstance(value, str) else value
        if names is not None and not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
            raise self.fault(key, "a list of names")
        return names

    def means_all(self, key: Key) -> bool:
        """Whether a `joint_ids` is absent, empty or Python's `slice(None)`, with or without its tag."""
        return self.get(key) in (None, [], [None] * 3) or str(self.get(key)).startswith("slice(")

    def flag(self, key: Key) -> bool:
        text = str(self.get(key)).lower()
        if text not in ("true", "false", "none"):
            raise self.fault(key, "true or false")
        return text == "true"

    def number(self, key: Key, quantity: str = "") -> Written:
        value, steps = self.get(key), self._positions.steps(key)
        if isinstance(value, bool) or not isinstance(value, int | float | str):
            raise self.fault(key, "a number")
        text = steps[-1][1].value if len(steps) == len(key) else ""
        text = re.sub(r"(\.\d+?)0+$", r"\1", text)  # People pad columns: 40.20 says no more than 40.2.
        for spelling in (text, str(value)):  # YAML has spellings, such as `.inf`, that Python lacks.
            try:
                number = written(spelling, self.place(key), quantity)
            except ValueError:
                continue
            return number if self._by_hand else Written(number, 0.0, number.place)
        raise self.fault(key, "a number")

    def whole(self, key: Key, least: int = 0) -> int:
        number = self.number(key)
        if not number.is_integer() or not least <= number <= 100_000:
            raise self.fault(key, f"a whole number from {least} to 100000")
        return int(number)

    def numbers(self, key: Key, count: int | None = None, per: str = "", quantity: str = "") -> list[Written]:
        """A list of numbers. `per` says, for the error, what there must be `count` of."""
        return [self.number(item, quantity) for item in self.items(key, count, per)]

    def one_or_each(self, key: Key, count: int, per: str) -> list[Written]:
        return self.numbers(key, count, per) if isinstance(self.get(key), list) else [self.number(key)] * count

    def bounds(self, key: Key) -> list[float]:
        return list(self.numbers(key, 2, "the low and the high bound"))

    def indices(self, key: Key, below: int | None = None) -> list[int]:
        """A list of distinct indices."""
        indices = [self.whole(item) for item in self.items(key)]
        for position, index in enumerate(indices):
            if index in indices[:position]:
                raise Sim2SimError(f"{self.place((*key, position))}: {dotted(key)} has {index} twice. Keep one.")
            if below is not None and index >= below:
                raise self.fault((*key, position), f"below {below}, the number of joints")
        return indices

    def items(self, key: Key, count: int | None = None, per: str = "") -> list[Key]:
        value = self.get(key)
        if not isinstance(value, list) or not value:
            raise self.fault(key, "a list with entries")
        if count is not None and len(value) != count:
            raise Sim2SimError(f"{self.place(key)}: {dotted(key)} has {len(value)} entries, and needs {count}: {per}.")
        return [(*key, position) for position in range(len(value))]

    def _slip(self, key: Key) -> Sim2SimError | None:
        beside = {str(name).lower(): name for name, value in children(self.get(key[:-1])) if value is not None}
        for nearest in difflib.get_close_matches(str(key[-1]).lower(), beside, n=1, cutoff=_TYPO):
            place = self.place((*key[:-1], beside[nearest]))
            return Sim2SimError(f"{place}: {dotted(key)} is missing. The nearest key is {beside[nearest]}.")
        return None

    def _refuse_repeated_keys(self, node: Node) -> None:
        """A C++ runner reads the first of two equal keys, and a Python one the last."""
        seen = set()
        for name, value in node.value if node.id == "mapping" else ():
            if name.value in seen:
                raise Sim2SimError(f"{self._name}:{name.start_mark.line + 1}: {name.value} is set twice. Keep one.")
            seen.add(name.value)
            self._refuse_repeated_keys(value)
