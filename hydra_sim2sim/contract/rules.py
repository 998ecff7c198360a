"""Which key belongs to which list. The plugin, the resolver, the diff and the linter all ask here."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple

from hydra_sim2sim.contract.clauses import OBJECTIVE_ALIAS, Clauses, as_patterns, factors, profiles, recognise
from hydra_sim2sim.contract.lists import ALGORITHM_NAMES, ALLOWED_WHOLE, GENERIC
from hydra_sim2sim.contract.patterns import Pattern, PatternTable, pattern
from hydra_sim2sim.errors import Sim2SimError, suggestion
from hydra_sim2sim.values.keys import Key, Value, children, get, parse_key, walk


class KeyLevel(IntEnum):
    """The list that a key is on, from the least protected to the most."""

    UNLISTED = 0
    ALLOW = 1
    WATCH = 2
    """Inside the env or the policy's network, and on no list. It behaves as a warned key."""
    WARN = 3
    DENY = 4

    @property
    def protected(self) -> bool:
        """Whether a list denies the key or warns about it."""
        return self >= KeyLevel.WARN

    @property
    def checked(self) -> bool:
        """Whether a difference is judged by the mode table."""
        return self >= KeyLevel.WATCH


NO_FRAMEWORK = "none"
"""The name that asks for the generic lists alone."""

_GENERIC_RANK, _PROFILE_RANK = 0, 1
_WHOLE = PatternTable((pattern(text, True), text) for text in ALLOWED_WHOLE)
_ALGORITHM = PatternTable((pattern(text, True), text) for text in ALGORITHM_NAMES)
_LEVELS = {
    "allow": KeyLevel.ALLOW,
    "watch": KeyLevel.WATCH,
    "warn": KeyLevel.WARN,
    "deny": KeyLevel.DENY,
    "objective": KeyLevel.DENY,
}


class Rule(NamedTuple):
    """A pattern's claim on a key. Of several claims on one key, the greatest wins."""

    rank: int
    """Whose rule it is: the generic lists', the profile's, or from 2 up, a user's."""
    precision: tuple[int, int]
    level: KeyLevel

    @property
    def is_users(self) -> bool:
        """Whether it comes from a `layering.toml` or the command line."""
        return self.rank > _PROFILE_RANK


@dataclass(frozen=True)
class Contract:
    """The generic lists, a framework's profile, and what the user adds. `Contract()` is the generic one."""

    added: tuple[Clauses, ...] = ()
    """The user's files and options. Each beats those before it."""
    framework: str | None = None
    """The profile in use. `for_config` picks it."""
    recorded: Mapping[Key, KeyLevel] = field(default_factory=dict)
    """The levels that keys had in a run's training. Only the user's rules can lower them."""
    recorded_order: frozenset[Key] = frozenset()
    """The mappings that were `ordered` in a run's training."""
    _deciding: dict[Key, Rule | None] = field(default_factory=dict, init=False, repr=False, compare=False)
    _tables: dict[str, PatternTable[str]] = field(default_factory=dict, init=False, repr=False, compare=False)

    def extended(self, *, allow: Iterable[str] = (), warn: Iterable[str] = (), deny: Iterable[str] = ()) -> "Contract":
        """Give a contract in which these patterns beat all earlier ones.

        Args:
            allow: Patterns of the keys that are the target's own.
            warn: Patterns of the keys whose differences play with a warning.
            deny: Patterns of the keys whose differences are never played.
        """
        return self.adding(Clauses(as_patterns("deny", deny), as_patterns("warn", warn), as_patterns("allow", allow)))

    def adding(self, *clauses: Clauses) -> "Contract":
        """Give a contract in which these clauses beat all earlier ones."""
        for name in (each.framework for each in clauses):
            if name not in (None, NO_FRAMEWORK) and name not in profiles():
                raise Sim2SimError(f"Unknown framework {name!r}. {suggestion(str(name), [*profiles(), NO_FRAMEWORK])}")
        return replace(self, added=(*self.added, *clauses))

    def for_config(self, *configs: Value, otherwise: str | None = None) -> "Contract":
        """Give the contract with the profile that the user chose, or else the first that one of the configs fits."""
        name = self.setting("framework") or next(filter(None, map(recognise, configs)), otherwise)
        name = name if name in profiles() else None
        return self if name == self.framework else replace(self, framework=name)

    @property
    def profile(self) -> Clauses | None:
        """The profile in use, if any."""
        return profiles()[self.framework] if self.framework else None

    def setting(self, name: str) -> Any:
        """Look up a single-valued field of `Clauses`, as the highest rank gives it."""
        return next((value for each in self._ranked[::-1] if (value := getattr(each, name)) is not None), None)

    def entries(self, name: str) -> list[Any]:
        """Join a list field of `Clauses` from all ranks, the highest first."""
        return [entry for each in self._ranked[::-1] for entry in getattr(each, name)]

    def patterns(self, name: str) -> PatternTable[str]:
        """Join a field of `Clauses` that holds patterns, from all ranks. Each pattern's entry is its text."""
        if name not in self._tables:
            self._tables[name] = PatternTable((each, each.text) for _, each in self._patterns(name))
        return self._tables[name]

    @cached_property
    def formulas(self) -> PatternTable[str]:
        """The keys that a formula for the control period reads, each with that formula."""
        return PatternTable(
            (pattern(text, True), each) for each in self.entries("control_period") for _, text in factors(each)
        )

    @cached_property
    def renamed(self) -> dict[str, str]:
        """The path that each key or task folder of older runs has today."""
        return self.table("renamed")

    def table(self, name: str) -> dict[str, Any]:
        """Join a mapping field of `Clauses` from all ranks. The higher rank's entry for a name counts."""
        return {entry: value for each in self._ranked for entry, value in getattr(each, name).items()}

    def default(self, key: Key) -> Value:
        """Give the value that a key equals when it is absent."""
        texts = self.patterns("defaults").at(key)
        return next(
            (each.defaults[text] for each in self._ranked[::-1] for text in texts if text in each.defaults), None
        )

    def named_choices(self, config: Value) -> dict[str, str]:
        """Give the options that a config names by a key such as `task.name`, as its profile declares."""
        names = {group: get(config, parse_key(key)) for group, key in self.table("choices").items()}
        return {group: name for group, name in names.items() if type(name) is str}

    def is_ordered(self, key: Key) -> bool:
        """Tell whether the order of a mapping is declared to matter."""
        return key in self.recorded_order or bool(self.patterns("ordered").at(key))

    def is_objective(self, key: Key) -> bool:
        """Tell whether a key changes only what the policy was trained for."""
        return self.patterns("objective").covers(key)

    def is_another_algorithm(self, key: Key, source: Value, target: Value) -> bool:
        """Tell whether two values that differ at a key are the names of algorithms, and the key is not allowed."""
        return type(source) is type(target) is str and bool(_ALGORITHM.at(key)) and self.level(key) != KeyLevel.ALLOW

    def level(self, key: Key) -> KeyLevel:
        """Tell which list a key is on."""
        rule = self.rule(key)
        return rule.level if rule else KeyLevel.UNLISTED

    def rule(self, key: Key) -> Rule | None:
        """Find the rule that decides: by rank, then the depth of its match, then precision, then the strictest."""
        if key and key not in self._deciding:
            self._deciding[key] = self._decide(key)
        return self._deciding.get(key)

    def protected(self, tree: Value, key: Key = ()) -> Iterator[tuple[Key, Value]]:
        """Find the outermost protected keys of a tree that have a value."""
        if self.level(key).protected:
            if tree is not None:
                yield key, tree
            return
        for segment, child in children(tree):
            yield from self.protected(child, (*key, segment))

    def levels(self, tree: Value) -> dict[Key, KeyLevel]:
        """Give what `recorded` needs in order to protect a config's keys as this contract does."""
        keys = (key for key, _ in walk(tree) if self.level(key).protected)
        return {key: self.level(key) for key in keys if self._rules.at(key) or not self.level(key[:-1]).protected}

    def _decide(self, key: Key) -> Rule | None:
        rule, here = self.rule(key[:-1]), self._rules.at(key)
        if here and rule and rule.level == KeyLevel.ALLOW and _WHOLE.covers(key[:-1]):
            here = [each for each in here if each.rank > _GENERIC_RANK]
        listed = max((each for each in here if each.level != KeyLevel.WATCH), default=None)
        if listed and not (rule and rule.level != KeyLevel.WATCH and rule.rank > listed.rank):
            rule = listed
        # A watch pattern lifts only an allow: a lower rank's, or one of its own rank further up.
        watch = max((each for each in here if each.level == KeyLevel.WATCH), default=None)
        if watch and (rule is None or (rule.level == KeyLevel.ALLOW and rule.rank + (rule is listed) <= watch.rank)):
            rule = watch
        is_unlisted = rule is None or (rule.level == KeyLevel.WATCH and not (watch and watch.is_users))
        if is_unlisted and self.patterns("free").at(key):
            rule = Rule(_GENERIC_RANK, (0, 0), KeyLevel.ALLOW)
        recorded = self.recorded.get(key)
        if recorded and (
            rule is None or (rule.level < recorded and (not rule.is_users or rule.level == KeyLevel.WATCH))
        ):
            rule = Rule(_GENERIC_RANK, (0, 0), recorded)
        return rule

    def _patterns(self, name: str) -> Iterator[tuple[int, Pattern]]:
        for rank, clauses in enumerate(self._ranked):
            for text in getattr(clauses, name):
                if text != OBJECTIVE_ALIAS:
                    yield rank, pattern(text, rank <= _PROFILE_RANK)
                elif name != "objective":
                    yield from ((rank, each) for _, each in self._patterns("objective"))

    @cached_property
    def _ranked(self) -> tuple[Clauses, ...]:
        return (GENERIC, self.profile or Clauses(), *self.added)

    @cached_property
    def _rules(self) -> PatternTable[Rule]:
        rows = [(each, rank, level) for name, level in _LEVELS.items() for rank, each in self._patterns(name)]
        rows += [(each, _GENERIC_RANK, KeyLevel.DENY) for _, each in self._patterns("ordered")]
        return PatternTable((each, Rule(rank, each.precision, level)) for each, rank, level in rows)
