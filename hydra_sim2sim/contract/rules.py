"""Which key belongs to which list. The plugin, the resolver and the linter all ask here."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any

from hydra_sim2sim.contract.lists import ALLOWLIST, DENYLIST, WARNING_LIST
from hydra_sim2sim.contract.patterns import Pattern, pattern
from hydra_sim2sim.values.keys import Key, children


class Level(IntEnum):
    UNLISTED = 0
    ALLOW = 1
    WARN = 2
    DENY = 3

    @property
    def protected(self) -> bool:
        return self >= Level.WARN


@dataclass(frozen=True)
class Rule:
    pattern: Pattern
    level: Level
    rank: int
    """Whose rule it is. The built-in ones have rank 0, and any rule beats all those of a lower rank."""


def _rules(rank: int, allow: Iterable[str], warn: Iterable[str], deny: Iterable[str]) -> tuple[Rule, ...]:
    lists = {Level.ALLOW: allow, Level.WARN: warn, Level.DENY: deny}
    return tuple(Rule(pattern(text), level, rank) for level, texts in lists.items() for text in texts)


@dataclass(frozen=True)
class Contract:
    """The three lists, and how to compare what they name. `Contract()` is the built-in one."""

    rules: tuple[Rule, ...] = _rules(0, ALLOWLIST, WARNING_LIST, DENYLIST)
    ordered: tuple[Pattern, ...] = ()
    """Mappings whose order matters, besides observation and action terms."""
    unordered: tuple[Pattern, ...] = ()
    """Lists and mappings whose order does not."""
    renamed: Mapping[str, str] = field(default_factory=dict)
    """Path in old runs: path today."""
    recorded: frozenset[Key] = frozenset()
    """Keys that a run's snapshot holds. Those on no list today are warned about."""
    _deciding: dict[Key, Rule | None] = field(default_factory=dict, init=False, repr=False, compare=False)

    def extended(self, *, allow: Iterable[str] = (), warn: Iterable[str] = (), deny: Iterable[str] = ()) -> "Contract":
        """A contract in which these patterns beat all earlier ones."""
        return replace(self, rules=self.rules + _rules(self.rules[-1].rank + 1, allow, warn, deny))

    def ordering(self, texts: Sequence[str]) -> "Contract":
        """A contract in which these mappings' order matters. They are denied, as if by a built-in pattern."""
        return replace(self, rules=_rules(0, (), (), texts) + self.rules, ordered=(*self.ordered, *map(pattern, texts)))

    def rule(self, key: Key) -> Rule | None:
        """The rule that decides: by rank, then by the depth of its match, then by precision, then the strictest."""
        if key and key not in self._deciding:
            above = self.rule(key[:-1])
            here = [rule for rule in self.rules if rule.pattern.matches(key)]
            best = max(here, key=lambda rule: (rule.rank, rule.pattern.precision, rule.level), default=None)
            self._deciding[key] = above if best is None or (above and above.rank > best.rank) else best
        return self._deciding.get(key)

    def level(self, key: Key) -> Level:
        if rule := self.rule(key):
            return rule.level
        if self.recorded and any(key[:depth] in self.recorded for depth in range(1, len(key) + 1)):
            return Level.WARN
        return Level.UNLISTED

    def protected(self, tree: Any, key: Key = ()) -> Iterator[tuple[Key, Any]]:
        """The outermost protected keys of a tree that have a value."""
        if self.level(key).protected:
            if tree is not None:
                yield key, tree
            return
        for segment, child in children(tree):
            yield from self.protected(child, (*key, segment))
