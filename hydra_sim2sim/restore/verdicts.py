"""What happens to each difference: the table of modes, and the message that refuses."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum, IntEnum
from typing import Any, NamedTuple

from hydra_sim2sim.contract.compare import Difference, compare
from hydra_sim2sim.contract.rules import Contract, Level
from hydra_sim2sim.errors import CrossBackendIncompatibleError
from hydra_sim2sim.job.options import Mode
from hydra_sim2sim.restore.edits import Edit, edits_for, objection
from hydra_sim2sim.runs import Run
from hydra_sim2sim.text import count, short, table
from hydra_sim2sim.values.keys import Key, get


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


class Verdict(Enum):
    REFUSE = "refuse"
    RESTORE = "restore"
    WARN = "warn"
    UNCHECKED = "unchecked"


@dataclass(frozen=True)
class Decision:
    difference: Difference
    origin: Origin
    verdict: Verdict
    edits: tuple[Edit, ...] = ()
    objection: str | None = None


def decide(
    run: Run, target: Any, contract: Contract, mode: Mode, origin_of: Callable[[Difference], Origin]
) -> list[Decision]:
    decisions = []
    for difference in compare(run.config, target, contract):
        origin = origin_of(difference)
        if _is_unchecked(difference, origin, run, target, contract):
            decisions.append(Decision(difference, origin, Verdict.UNCHECKED))
            continue
        wanted = _restores(mode, origin.intent, in_source=difference.source is not None)
        edits = edits_for(difference, run.config, target, contract) if wanted else []
        reason = objection(edits, target) if wanted else None
        if wanted and not reason:
            decisions.append(Decision(difference, origin, Verdict.RESTORE, tuple(edits)))
        else:
            verdict = Verdict.REFUSE if difference.level == Level.DENY else Verdict.WARN
            decisions.append(Decision(difference, origin, verdict, objection=reason))
    return decisions


def _restores(mode: Mode, intent: Intent, in_source: bool) -> bool:
    if mode == "guard":
        return intent == Intent.DEFAULT and in_source
    return mode == "restore" and intent != Intent.TYPED


def _is_unchecked(difference: Difference, origin: Origin, run: Run, target: Any, contract: Contract) -> bool:
    if difference.kind == "unchecked" or not run.saw(difference.key):
        return True
    if not run.is_old:
        return False
    # An old run may predate a key or its present path, so only what both sides have counts.
    root = outermost(difference.key, contract)
    lacking = get(run.config, root) is None or (get(target, root) is None and origin.intent != Intent.TYPED)
    return lacking or "${" in str(difference.source)


def outermost(key: Key, contract: Contract) -> Key:
    """The protected key that `key` is part of."""
    return next(key[:depth] for depth in range(1, len(key) + 1) if contract.level(key[:depth]).protected)


def refusal(run: Run, decisions: list[Decision], mode: Mode, spell: str) -> CrossBackendIncompatibleError:
    """Every difference at once, then the way out. `spell` is how the user writes a mode."""
    groups = {verdict: [each for each in decisions if each.verdict == verdict] for verdict in Verdict}
    refused = groups[Verdict.REFUSE]
    headings = {
        Verdict.REFUSE: f"{short(run.folder)} was trained with other values for {count(len(refused), 'denied key')}:",
        Verdict.RESTORE: "These differ too, and would be restored:",
        Verdict.WARN: "These differ too, and would only be warned about:",
    }
    lines = [
        line for verdict, heading in headings.items() if groups[verdict] for line in (heading, *rows(groups[verdict]))
    ]
    lines += dict.fromkeys(f"Not restored: {each.objection}." for each in refused if each.objection)
    if any(each.origin.intent == Intent.TYPED for each in refused):
        lines.append("Take the overrides named above off the command line.")
    if mode != "restore" and any(each.origin.intent != Intent.TYPED and not each.objection for each in refused):
        lines.append(f"Set the target to the source's values, or pass {spell.format('restore')} to play with them.")
    lines.append("To accept a difference on purpose, pass +sim2sim.allow=[KEY] or allow it in layering.toml.")
    return CrossBackendIncompatibleError("\n".join(lines))


def rows(decisions: Iterable[Decision]) -> list[str]:
    cells = []
    for decision in decisions:
        source, target = decision.difference.sides()
        cells.append((decision.difference.label, f"source {source}", f"target {target}", decision.origin.where))
    return table(cells)
