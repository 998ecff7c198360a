"""What happens to each difference. The flag, the resolver and `sim2sim-diff` all take their verdicts from `judge`."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property

from hydra_sim2sim.contract.clauses import Clauses
from hydra_sim2sim.contract.compare import compare
from hydra_sim2sim.contract.difference import Difference
from hydra_sim2sim.contract.patterns import pattern
from hydra_sim2sim.contract.period import formulas_naming
from hydra_sim2sim.contract.rules import Contract, Level
from hydra_sim2sim.job.options import Mode
from hydra_sim2sim.restore.edits import Edit
from hydra_sim2sim.restore.planning import Planner
from hydra_sim2sim.restore.target import Intent, Origin, Target
from hydra_sim2sim.runs import Run
from hydra_sim2sim.runs.same_task import other_task
from hydra_sim2sim.values import digests
from hydra_sim2sim.values.keys import Index, Key, Unknown, Value, dotted, get, put, walk


class Verdict(Enum):
    REFUSE = "refuse"
    RESTORE = "restore"
    WARN = "warn"
    UNCHECKED = "unchecked"
    HARMLESS = "harmless"
    FREE = "free"
    """Allowed, or on no list and outside the env and the network."""


@dataclass(frozen=True)
class Decision:
    difference: Difference
    verdict: Verdict
    origin: Origin | None = None
    """Not looked up for a free key."""
    edits: tuple[Edit, ...] = ()
    objection: str | None = None
    """Why it is not restored, although the mode would."""

    @property
    def is_typed(self) -> bool:
        return self.origin is not None and self.origin.intent == Intent.TYPED


@dataclass(frozen=True)
class Judgement:
    run: Run
    target: Target
    contract: Contract
    mode: Mode | None
    decisions: list[Decision]
    """Those about the policy's inputs, outputs and network come before those about its objective."""
    other_task: tuple[str, str] | None
    """How the target's task differs from the run's, and the way out."""

    def having(self, verdict: Verdict) -> list[Decision]:
        return [each for each in self.decisions if each.verdict == verdict]

    @cached_property
    def unchecked(self) -> dict[Key, Difference]:
        """By key, or by the outermost protected key if one side lacks all of that."""
        found = {}
        for difference in (each.difference for each in self.having(Verdict.UNCHECKED)):
            root = _outermost(difference.key, self.contract)
            sides = get(self.run.config, root), get(self.target.values, root)
            found[root if None in sides else difference.key] = difference
        return found

    @cached_property
    def checked(self) -> list[Key]:
        """The keys at which both sides have a value that was compared. A list of scalars counts as one."""
        skipped = {key for key, each in self.unchecked.items() if each.kind != "unchecked order"}
        leaves = (
            key[:-1] if isinstance(key[-1], Index) else key
            for key, leaf in walk(self.target.values)
            if not isinstance(leaf, dict | list | None) and self.contract.level(key).checked
            if get(self.run.config, key) is not None and self.run.saw(key) and self.target.saw(key)
            if not any(key[:depth] in skipped for depth in range(1, len(key) + 1))
        )
        return list(dict.fromkeys(leaves)) if self.run.file else []

    @cached_property
    def let_through(self) -> list[Decision]:
        """The differences that would count but for the command's `allow`, which is in the contract's last clauses."""
        *earlier, last = self.contract.added or [Clauses()]
        without = replace(self.contract, added=(*earlier, replace(last, allow=())))
        free = (each for each in self.having(Verdict.FREE) if last.allow and not each.difference.is_unchecked)
        return [each for each in free if each.difference.level != without.level(each.difference.key)]

    @cached_property
    def checks_nothing(self) -> bool:
        """Whether no protected key could be compared; or, where there is none, no key of the env or the network."""
        if self.let_through:
            return False
        protects = any(any(self.contract.protected(side)) for side in (self.run.config, self.target.values))
        compared = [*self.checked, *(each.difference.key for each in self.decisions if each.verdict in _COMPARED)]
        if protects and not self.unchecked:
            return not self.run.file
        return not any(self.contract.level(key).protected or not protects for key in compared)

    @property
    def notes(self) -> Iterator[str]:
        """Where the run's file says less than it seems to."""
        if not self.run.keeps_order and any(each.kind == "unchecked order" for each in self.unchecked.values()):
            yield "the run was saved with its keys sorted, so the order of its terms is unknown"
        differing = {each.difference.key for each in self.decisions}
        hidden = [key for key, value in walk(self.run.config) if digests.is_short(value) and key not in differing]
        if names := [dotted(key) for key in hidden if self.contract.level(key).checked]:
            yield f"{', '.join(names)}: hidden in the run as a secret; the target fits, as would one value in 256"

    @property
    def cautions(self) -> Iterator[str]:
        """The profile's warnings whose conditions hold."""
        for caution in self.contract.entries("cautions"):
            sides = (self.run.config, self.target.values)
            keys = {key for side in sides for key, _ in pattern(caution.differs, True).find(side)}
            differs = any(each.difference.key[: len(key)] == key for each in self.decisions for key in keys)
            is_set = any(value is not None for side in sides for _, value in pattern(caution.unset, True).find(side))
            if differs and self.run.file and not is_set:
                yield caution.say


_COMPARED = (Verdict.REFUSE, Verdict.RESTORE, Verdict.WARN, Verdict.HARMLESS)


def contract_for(run: Run, target: Value, contract: Contract) -> Contract:
    """The contract with the framework's profile, and with the levels and orders that the run recorded."""
    contract = contract.for_config(target, run.config, otherwise=run.framework)
    # A snapshot with no levels shows only that its keys were protected.
    unlisted = (key for key in run.snapshot or () if not contract.patterns("allow").covers(key))
    recorded = {**dict.fromkeys(unlisted, Level.WARN), **run.levels}
    levels = {key: max(level, contract.recorded.get(key, level)) for key, level in recorded.items()}
    return replace(
        contract, recorded={**contract.recorded, **levels}, recorded_order=contract.recorded_order | run.ordered
    )


def judge(run: Run, target: Target, contract: Contract, mode: Mode | None) -> Judgement:
    """A verdict on every difference between a run and a target. `mode` is None unless the user gave one."""
    run.require_one_config(contract)
    differences = compare(
        run.config,
        _as_the_run_has_it(target, run),
        contract,
        everything=True,
        keeps_order=run.keeps_order and target.keeps_order,
    )
    table = _Modes(run, target, contract, mode, Planner(run, target, contract))
    decisions = [table.decide(each) for each in sorted(differences, key=lambda each: each.objective)]
    task = other_task(run, target.values, target.choices, contract)
    return Judgement(run, target, contract, mode, _whole_period(decisions, contract), task)


@dataclass(frozen=True)
class _Modes:
    """The table of modes in docs/plugin.md."""

    run: Run
    target: Target
    contract: Contract
    mode: Mode | None
    planner: Planner

    def decide(self, difference: Difference) -> Decision:
        if not difference.level.checked:
            return Decision(difference, Verdict.FREE)
        origin, denied, strict = self.target.origin(difference), difference.level == Level.DENY, self.mode == "strict"
        if self._is_unchecked(difference, origin):
            typed = origin.intent == Intent.TYPED and difference.kind != "unchecked order" and self.run.file
            unchecked = difference if difference.is_unchecked else replace(difference, kind="unchecked")
            return Decision(unchecked, Verdict.REFUSE if denied and (strict or typed) else Verdict.UNCHECKED, origin)
        plan = self.planner.plan(difference) if self._restores(difference, origin.intent) else None
        if plan and not plan.objection:
            return Decision(difference, Verdict.RESTORE, origin, plan.edits)
        if difference.harmless and not (strict and difference.objective):
            return Decision(difference, Verdict.HARMLESS, origin)
        verdict = Verdict.REFUSE if denied or strict else Verdict.WARN
        return Decision(difference, verdict, origin, objection=plan.objection if plan else None)

    def _restores(self, difference: Difference, intent: Intent) -> bool:
        if self.mode == "strict" or intent == Intent.TYPED:
            return False
        if self.mode == "restore":
            return True
        if difference.harmless or self.contract.setting("copies_values"):
            return False
        if self.mode is None and self.run.lacks_snapshot and difference.level == Level.DENY:
            return True  # It must play, and cannot with another value.
        return intent == Intent.INHERITED and difference.source is not None

    def _is_unchecked(self, difference: Difference, origin: Origin) -> bool:
        key = difference.key
        if difference.is_unchecked or not (self.run.file and self.run.saw(key) and self.target.saw(key)):
            return True
        lenient = (
            self.run.lacks_snapshot and self.mode in (None, "restore") and not self.contract.setting("copies_values")
        )
        if not lenient or not difference.level.protected or origin.intent == Intent.TYPED:
            return False
        # A run with no snapshot may predate a key or its present path, so only what both sides have counts.
        root = _outermost(key, self.contract)
        sides = get(self.run.config, root), get(self.target.values, root)
        return None in sides or "${" in str(difference.source)


def _as_the_run_has_it(target: Target, run: Run) -> Value:
    """The target's values, with an expression in place of its result where the run saved only the expression."""
    keys = [key for key in target.expressions if isinstance(get(run.config, key), Unknown)]
    keys = [key for key in keys if get(run.config, key) == target.expressions[key]]
    values = copy.deepcopy(target.values) if keys else target.values
    for key in keys:
        put(values, key, Unknown(target.expressions[key]))
    return values


def _whole_period(decisions: list[Decision], contract: Contract) -> list[Decision]:
    """Restore all the keys of a period's formula, or none: the run's count with another step is a third period."""
    kept = (each.difference.key for each in decisions if each.verdict in (Verdict.WARN, Verdict.HARMLESS))
    partial = {formula for key in kept for formula in formulas_naming(key, contract)}

    def settled(decision: Decision) -> Decision:
        difference = decision.difference
        if decision.verdict != Verdict.RESTORE or difference.level == Level.DENY:
            return decision
        if partial.isdisjoint(formulas_naming(difference.key, contract)):
            return decision
        return replace(decision, verdict=Verdict.HARMLESS if difference.harmless else Verdict.WARN, edits=())

    return list(map(settled, decisions)) if partial else decisions


def _outermost(key: Key, contract: Contract) -> Key:
    """The protected key that `key` is part of, or else `key` itself."""
    return next((key[:depth] for depth in range(1, len(key)) if contract.level(key[:depth]).protected), key)
