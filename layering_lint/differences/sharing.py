"""What a task's backends could leave to their base.yaml, with every composed value and order unchanged.

A merged mapping keeps each name where it first appeared, and the base comes first. So in a mapping whose order may
matter, the base can take a name only if it takes all those before it too, if only as `???`.
"""

import posixpath
from functools import cached_property
from itertools import takewhile

from hydra_sim2sim.contract.rules import KeyLevel
from hydra_sim2sim.tree.task_folders import BASE
from hydra_sim2sim.values.keys import Index, Key, Value, get, walk
from layering_lint.compose.merged import Config, equal
from layering_lint.compose.task import Task

ABSENT = object()


class Sharing:
    def __init__(self, task: Task) -> None:
        self._task = task
        self._queues: dict[Key, dict[Value, int]] = {}

    def belongs_in_base(self, key: Key, value: Value) -> bool:
        """Whether a value is a part of the env or protected, and the backends agree on it."""
        leaves = (inner for inner, each in walk(value, key) if not (isinstance(each, dict) and each))
        if not all(self.is_contract(leaf) and not self._is_free(leaf) for leaf in leaves):
            return False
        # A value that only equals the app's default may not equal another option's, so the task's own files count.
        values = {name: get(own, key, ABSENT) for name, own in self._own_values.items()}
        main = self._task.variants.get("", list(values))
        if len(values) == 1:  # With nobody to agree with, only what a backend file may not hold moves.
            return bool(self._task.bases) and self._task.contract.level(key).protected
        if len(main) == 1:
            main = list(values)
        # Another variant may differ, as long as it replaces the value.
        others = [own for name, own in values.items() if name not in main and not _alike(own, value)]
        replaced = ABSENT not in others and not any(isinstance(each, dict) for each in (value, *others))
        return all(_alike(values[name], value) for name in main) and (replaced or not others)

    def is_contract(self, key: Key) -> bool:
        """Whether a key is protected, or lies in the env or the policy's network."""
        level = self._task.contract.level
        return level(key).checked or any(level(key[:depth]) >= KeyLevel.WATCH for depth in range(1, len(key)))

    def has_room_for(self, key: Key) -> bool:
        """Whether the base can take a key without changing an order that may matter, or adding it to a backend."""
        key = tuple(takewhile(lambda segment: not isinstance(segment, Index), key))
        present = {get(config.raw, key, ABSENT) is not ABSENT for config in self._task.configs.values()}
        segments = ((key[:depth], name) for depth, name in enumerate(key) if self.is_contract(key[:depth]))
        return len(present) == 1 and (
            present == {False}
            or all(name in self.queue(above) or self._is_placed((*above, name)) for above, name in segments)
        )

    def queue(self, key: Key) -> dict[Value, int]:
        """The names that the base can add to a mapping, each with its turn: those that come next in every backend."""
        if key not in self._queues:
            orders = []
            for name, config in self._task.configs.items():
                mapping, placed = get(config.raw, key), get(self._beneath[name], key)
                names = mapping if isinstance(mapping, dict) else ()
                orders.append([each for each in names if not (isinstance(placed, dict) and each in placed)])
            common = takewhile(lambda names: len(set(names)) == 1, zip(*orders, strict=False))
            self._queues[key] = {names[0]: turn for turn, names in enumerate(common)}
        return self._queues[key]

    def _is_free(self, key: Key) -> bool:
        """Whether a key is each job's own business, as the number of envs is."""
        return self._task.contract.patterns("free").covers(key) and not self._task.contract.level(key).checked

    def _is_placed(self, key: Key) -> bool:
        return all(get(values, key, ABSENT) is not ABSENT for values in self._beneath.values())

    @cached_property
    def _own_values(self) -> dict[str, Value]:
        return {name: self._task.own_values(name) for name in self._task.configs}

    @cached_property
    def _beneath(self) -> dict[str, Value]:
        """By backend: what is composed up to the end of the base, or up to where a new base would go."""
        beneath, folder = {}, self._task.folder
        for name, config in self._task.configs.items():
            names = [part.name for part in config.parts]
            first_own = next(n for n, each in enumerate(names) if posixpath.dirname(each) == folder)
            end = names.index(f"{folder}/{BASE}") + 1 if name in self._task.bases else first_own
            beneath[name] = Config(config.parts[:end]).raw
        return beneath


def _alike(one: Value, other: Value) -> bool:
    """Equal, and with their keys in the same order."""
    return equal(one, other, exact=False) and [key for key, _ in walk(one)] == [key for key, _ in walk(other)]
