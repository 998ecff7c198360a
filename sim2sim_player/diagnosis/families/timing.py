"""Time is wrong: the history's layout, the control rate, a delay, or the gait's clock."""

from collections.abc import Iterator
from itertools import product

from sim2sim_player.diagnosis.repair import Odds, Repair, Suspect, tidy

_LAYOUTS = {"by_term": "each term's frames together", "by_frame": "one whole frame after the other"}
_ORDERS = {"oldest_first": "the oldest frame first", "newest_first": "the newest frame first"}
_CONTROL_PERIODS = {0.02: Odds.USUAL, 0.01: Odds.RARE, 0.005: Odds.LOOSE, 0.04: Odds.LOOSE}
_CLOCK_PERIODS = (0.4, 0.5, 0.6, 0.7, 0.8, 1.0)


def repairs(suspect: Suspect) -> Iterator[Repair]:
    """Give the other layouts of the history, the usual control periods, no delay, and other clocks."""
    spec = suspect.spec
    lengths = {term.history for term in suspect.terms()}
    for layout, order in product(_LAYOUTS, _ORDERS) if lengths != {1} else ():
        changes = {"history_layout": layout, "history_order": order}
        changes = {key: value for key, value in changes.items() if getattr(spec, key) != value}
        if changes and (layout == "by_term" or len(lengths) == 1):
            what = " and the ".join(key.replace("_", " ") for key in changes)
            needs = ", with ".join((_LAYOUTS | _ORDERS)[value] for value in changes.values())
            words = f"The {what} {'are' if len(changes) > 1 else 'is'} wrong: the policy expects {needs}"
            yield Repair(next(iter(changes)), words, changes)
    for period, odds in _CONTROL_PERIODS.items():
        words = f"The control period is wrong: the policy runs at a rate of {1 / period:g} Hz"
        if abs(period - (spec.control_period or 0)) > 1e-6:
            yield Repair("control_period", words, {"control_period": period}, odds)
    if spec.action_delay:
        yield Repair("action_delay", "The action delay is too long", {"action_delay": 0})

    for term in suspect.terms("gait_phase"):
        key, period = f"terms.{term.name}", term.period or 1
        swapped = {f"{key}.cosine_first": not term.cosine_first}
        yield Repair(f"{key}.cosine_first", "The gait clock's sine and cosine are swapped", swapped)
        for other in (*_CLOCK_PERIODS, tidy(1 / period), period / 2, period * 2):
            if not 0.75 < other / period < 1.33:
                yield Repair(f"{key}.period", "The gait clock's period is wrong", {f"{key}.period": other}, Odds.RARE)
        if len(term.phase_offsets or ()) == 2:
            for offsets in ([0.0, 0.5], [0.5, 0.0]):
                shifted = {f"{key}.phase_offsets": offsets}
                yield Repair(f"{key}.phase_offsets", "The gait clock's phase offsets are wrong", shifted)
        if (term.rest_below or 0) > 0.1:
            words = "The gait clock rests under a command that should move the robot"
            yield Repair(f"{key}.rest_below", words, {f"{key}.rest_below": 0.1})
