"""The config that is about to play a run's policy, and what is known of where its values came from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from hydra_sim2sim.contract.difference import Difference
from hydra_sim2sim.values.keys import Key, Value


class Intent(IntEnum):
    """How deliberately the target's value was set."""

    DEFAULT = 0
    """By the app's defaults or `base.yaml`, or by nothing."""
    CHOSEN = 1
    """By a backend file, or another option chosen on the command line."""
    TYPED = 2
    """As a value on the command line."""


class Origin(NamedTuple):
    intent: Intent
    where: str = ""


UNSEEN = Origin(Intent.CHOSEN)
"""For a config that we did not see composed. Any value may be deliberate."""


@dataclass(frozen=True)
class Target:
    values: Value
    choices: Mapping[str, str | None] = field(default_factory=dict)
    """Config group: the option that it was composed with."""
    origin: Callable[[Difference], Origin] = lambda _: UNSEEN
    expressions: Mapping[Key, str] = field(default_factory=dict)
    """The text of each value that a resolver gave."""
    keeps_order: bool = True
    saw: Callable[[Key], bool] = lambda _: True
    """For a target that is itself a saved run: whether it would hold a key, had that been set."""
