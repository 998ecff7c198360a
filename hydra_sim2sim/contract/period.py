"""The control period, which frameworks give as one key or as a step times a count."""

import math
from typing import NamedTuple

from hydra_sim2sim.contract.clauses import factors
from hydra_sim2sim.contract.patterns import pattern
from hydra_sim2sim.contract.rules import Contract
from hydra_sim2sim.values.keys import Key, Value


class Period(NamedTuple):
    """A control period in seconds, with the keys that it was worked out from."""

    seconds: float
    keys: frozenset[Key]

    def __str__(self) -> str:
        return f"{1 / self.seconds:.6g} Hz"


def control_period(config: Value, contract: Contract) -> Period | None:
    """Work it out by the first formula in which each pattern names one positive number, at one key or several."""
    for formula in contract.entries("control_period"):
        seconds, keys = 1.0, set[Key]()
        for exponent, text in factors(formula):
            found = {key: value for key, value in pattern(text, True).find(config) if value is not None}
            numbers = {value if type(value) in (int, float) else math.nan for value in found.values()}
            if len(numbers) != 1 or not 1e-9 < min(numbers) < 1e9:
                break
            seconds *= min(numbers) ** exponent
            keys.update(found)
        else:
            return Period(seconds, frozenset(keys))
    return None
