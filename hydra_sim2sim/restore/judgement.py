"""Judge each difference between a run and a target. The flag, the resolver and `sim2sim-diff` all come here."""

import copy
from dataclasses import dataclass, replace
from functools import cached_property

from hydra_sim2sim.contract.clauses import Clauses
from hydra_sim2sim.contract.compare import compare
from hydra_sim2sim.contract.difference import Difference
from hydra_sim2sim.contract.rules import Contract, KeyLevel
from hydra_sim2sim.restore import modes
from hydra_sim2sim.restore.planning import Plan, Planner
from hydra_sim2sim.restore.target import Intent, Origin, Target
from hydra_sim2sim.runs import Run
from hydra_sim2sim.values.keys import Index, Key, Unknown, Value, Withheld, get, put, walk


@dataclass(frozen=True)
class Decision:
    """What happens to one difference, with the file or override that set the target's value."""

    difference: Difference
    action: modes.Action
    where: str = ""
    plan: Plan = Plan()  # noqa: RUF009 (a tuple)


def contract_for(run: Run, target: Value, contract: Contract) -> Contract:
    """Add the framework's profile to a contract, and the levels and orders that the run recorded."""
    contract = contract.for_config(target, run.config, otherwise=run.framework)
    # A snapshot with no levels shows only that its keys were protected.
    unlisted = (key for key in run.snapshot or () if not contract.patterns("allow").covers(key))
    recorded = {**dict.fromkeys(unlisted, KeyLevel.WARN), **run.levels}
    levels = {key: max(level, contract.recorded.get(key, level)) for key, level in recorded.items()}
    return replace(
        contract, recorded={**contract.recorded, **levels}, recorded_order=contract.recorded_order | run.ordered
    )


@dataclass(frozen=True)
class Judgement:
    """A run against a target, under one column of the mode table."""

    run: Run
    target: Target
    contract: Contract
    column: str

    @cached_property
    def decisions(self) -> list[Decision]:
        """One for each difference, at free keys too."""
        self.run.require_one_config(self.contract)
        keeps_order = self.run.keeps_order and self.target.keeps_order
        found = compare(self.run.config, self._comparable(), self.contract, everything=True, keeps_order=keeps_order)
        decisions = list(map(self._decide, found))
        # The keys of the control period are restored together: the run's count with another step is a third period.
        kept = (each.difference for each in decisions if each.action != "restore" and each.difference.level.checked)
        partial = {formula for each in kept for formula in self.contract.formulas.at(each.key)}
        return [
            replace(each, action="warning", plan=Plan(objection="another key of the control period is kept"))
            if each.action == "restore"
            and each.difference.level < KeyLevel.DENY
            and partial.intersection(self.contract.formulas.at(each.difference.key))
            else each
            for each in decisions
        ]

    def having(self, action: modes.Action) -> list[Decision]:
        """Select the decisions with this action."""
        return [each for each in self.decisions if each.action == action]

    @cached_property
    def checked(self) -> list[Key]:
        """The keys at which both sides have a value that was compared. A list of scalars counts as one."""
        unknown = (each.difference for each in self.decisions if each.difference.kind == "unchecked")
        skipped = {each.key for each in unknown}
        leaves = (
            key[:-1] if isinstance(key[-1], Index) else key
            for key, leaf in walk(self.target.values)
            if not isinstance(leaf, dict | list | None) and self.contract.level(key).checked
            if get(self.run.config, key) is not None and self._both_saw(key)
            if not (skipped and any(key[:depth] in skipped for depth in range(1, len(key) + 1)))
        )
        return list(dict.fromkeys(leaves))

    @cached_property
    def unadjusted(self) -> Contract:
        """The contract without the command's `allow`, which is in its last clauses."""
        *earlier, last = self.contract.added or [Clauses()]
        return replace(self.contract, added=(*earlier, replace(last, allow=()))) if last.allow else self.contract

    def lacking(self, key: Key) -> Key | None:
        """Find the outermost protected key above this one, if one side has nothing there."""
        above = (key[:depth] for depth in range(1, len(key) + 1))
        root = next((each for each in above if self.contract.level(each).protected), None)
        return root if root and None in (get(self.run.config, root), get(self.target.values, root)) else None

    def _decide(self, difference: Difference) -> Decision:
        if not difference.level.checked:
            return Decision(difference, "note")
        if not self._both_saw(difference.key):
            difference = replace(difference, kind="unchecked")
        origin, is_denied = self.target.origin(difference), difference.level == KeyLevel.DENY
        row = ("denied" if is_denied else "warned", self._case(difference, origin))
        # All of a reward term is part of the objective, even a parameter with a denied name.
        weights = ((*difference.key[: depth + 1], "weight") for depth in range(len(difference.key)))
        is_objective = is_denied and any(map(self.contract.is_objective, weights))
        action = modes.action(("objective", "any"), self.column) if is_objective else None
        action = action or modes.action(row, self.column) or "error"
        plan = self._planner.plan(difference) if action == "restore" else Plan()
        if plan.objection:
            action = "error" if is_denied else "warning"
        return Decision(difference, action, origin.where, plan)

    def _case(self, difference: Difference, origin: Origin) -> str:
        """Pick the row of the mode table."""
        if difference.harmless:
            return "harmless"
        # A typed value contradicts the run unless it is proven equal. Where a clip lies today is no contradiction.
        is_excused = difference.kind == "unchecked order" or difference.note or difference.level < KeyLevel.DENY
        if origin.intent == Intent.TYPED and self.run.file and not (difference.is_unchecked and is_excused):
            return "typed"
        if difference.is_unchecked:
            return "unknown"
        if modes.is_old(self.run, self.contract) and (self.lacking(difference.key) or "${" in str(difference.source)):
            return "unsaved"
        is_new = difference.source is None and self.contract.default(difference.key) is None
        return "chosen" if origin.intent or is_new or self.contract.setting("copies_values") else "inherited"

    def _both_saw(self, key: Key) -> bool:
        """Tell whether both sides would hold a value for this key, had it been set."""
        return bool(self.run.file) and self.run.saw(key) and self.target.saw(key)

    def _comparable(self) -> Value:
        """Give the target's values, with a resolver's text in place of its result where the run has only text."""
        saved = {key: get(self.run.config, key) for key in self.target.expressions}
        texts = {
            key: text
            for key, text in self.target.expressions.items()
            if isinstance(saved[key], Withheld) or (isinstance(saved[key], Unknown) and saved[key] == text)
        }
        values = copy.deepcopy(self.target.values) if texts else self.target.values
        for key, text in texts.items():
            put(values, key, Unknown(text))
        return values

    @cached_property
    def _planner(self) -> Planner:
        return Planner(self.run, self.target, self.contract)
