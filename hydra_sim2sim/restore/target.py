"""The config that is about to play a run's policy, and what is known of where its values came from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from hydra_sim2sim.contract.difference import Difference
from hydra_sim2sim.values.keys import Key, Value


class Intent(IntEnum):
    """How deliberately the target's value was set."""

    INHERITED = 0
    """By the app's defaults or `base.yaml`, or by nothing."""
    CHOSEN = 1
    """By a backend file, or another option chosen on the command line."""
    TYPED = 2
    """As a value on the command line."""


class Origin(NamedTuple):
    """Who set a value, and where: a file and line, or an override."""

    intent: Intent
    where: str = ""


@dataclass(frozen=True)
class Target:
    """A config to judge. The defaults describe one that we did not see composed, so any value may be deliberate.

    Attributes:
        values: Plain data, with references followed.
        choices: The option of each config group.
        origin: Finds who set the value of a difference.
        chain: Gives a key, and then every key that its value was taken from.
        expressions: The text of each value that a resolver gave.
        task_files: The text of the files in its task folder.
        keeps_order: False if it was saved with its keys sorted.
        saw: For a saved run, tells whether it would hold a key, had that been set.
    """

    values: Value
    choices: Mapping[str, str | None] = field(default_factory=dict)
    origin: Callable[[Difference], Origin] = lambda _: Origin(Intent.CHOSEN)
    chain: Callable[[Key], list[Key]] = lambda key: [key]
    expressions: Mapping[Key, str] = field(default_factory=dict)
    task_files: str = ""
    keeps_order: bool = True
    saw: Callable[[Key], bool] = lambda _: True
