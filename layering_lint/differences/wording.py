"""Put faults into words."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from hydra_sim2sim.contract.difference import Difference
from hydra_sim2sim.contract.rules import KeyLevel
from hydra_sim2sim.text import count
from hydra_sim2sim.values.keys import Key, Value, dotted, get, show
from layering_lint.compose.merged import place_of
from layering_lint.differences.fault import Fault
from layering_lint.findings import LintFinding, Place, Severity


def findings_of(faults: Iterable[Fault], rule: str, severity: Severity) -> Iterator[LintFinding]:
    """One finding for all that a single value changes: the items of a list, or the keys under a nulled parent."""
    together: dict[tuple[Place, Key], dict[Key, Fault]] = {}
    for fault in faults:
        group = together.setdefault((place_of(fault.whole), fault.whole.key), {})
        if fault.difference.key not in group or (group[fault.difference.key].option and not fault.option):
            group[fault.difference.key] = fault
    for (whole_place, _), group in together.items():
        fault, *rest = sorted(group.values(), key=lambda fault: (fault.difference.objective, fault.is_indirect))
        place, difference = whole_place if rest else fault.place, _narrowed(fault.difference)
        yield LintFinding(
            rule,
            severity,
            place,
            _message(fault, len(rest)),
            dotted(difference.key),
            "objective" if difference.objective else "policy",
        )


def _message(fault: Fault, more: int) -> str:
    difference = _narrowed(fault.difference)
    theirs, ours = (
        difference.sides() if difference.kind == "order" else map(_shown, (difference.source, difference.target))
    )
    allies = f" and for {', '.join(fault.allies)}" if fault.allies else ""
    message = f"{difference.label} is {ours} here{allies}, but {theirs} {fault.other}"
    if fault.kind == "restated":
        message = f"{difference.label} restates the value {fault.other}"
    if fault.is_indirect and difference.kind != "order":
        message = f"through {dotted(fault.setter.key)}, {message}"
    if fault.option:
        message = f"with {fault.option}, {message}"
    if more:
        message += f" (and {count(more, 'more difference')} in this value)"
    is_objective = difference.objective and fault.kind in ("override", "drift")
    is_about_playing = difference.harmless and not difference.sets_period  # Such as "inside the trained range".
    note = "" if is_about_playing else difference.note
    notes = [note, "objective only" if is_objective else ""]
    return "; ".join(filter(None, (message, *notes))) + (f". {fault.advice}" if fault.advice else "")


def _narrowed(difference: Difference) -> Difference:
    """A mapping of one unlisted key that one side lacks is named by that key."""
    sides = (difference.source, difference.target)
    mapping = next((side for side in sides if isinstance(side, dict)), {})
    if difference.level is not KeyLevel.WATCH or None not in sides or len(mapping) != 1 or None in mapping.values():
        return difference
    (name,) = mapping
    source, target = (get(side, (name,)) for side in sides)
    return _narrowed(replace(difference, key=(*difference.key, name), source=source, target=target))


def _shown(value: Value) -> str:
    if not isinstance(value, dict):
        return show(value)
    return f"{{{', '.join([*map(str, list(value)[:4]), *(['...'] if len(value) > 4 else [])])}}}"
