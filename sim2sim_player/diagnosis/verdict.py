"""The one rule for naming a cause. A wrong cause is worse than none."""

from collections.abc import Mapping

from sim2sim_player.diagnosis.repair import Suspect

GOOD = 0.4
"""A cured policy costs less than this, and less than `SHARE` of what it cost before."""
SHARE = 0.5
LEAD = 1.1
"""A repair of another key must cost this many times more."""
_SECOND_MISTAKE = 1.3
_ALIKE = 1.25


def handicap(suspect: Suspect) -> float:
    """Give the factor on a suspect's cost that stands for how unlikely its repairs are."""
    factor = _SECOND_MISTAKE ** max(0, len(suspect.repairs) - 1)
    for repair in suspect.repairs:
        factor *= repair.odds.value
    return factor


def cures(costs: Mapping[Suspect, float], original: Suspect) -> list[Suspect]:
    """List the suspects that do well, and far better than the original, the likeliest first."""
    good = [each for each, cost in costs.items() if cost < min(GOOD, SHARE * costs[original])]
    return sorted(good, key=lambda each: costs[each] * handicap(each))


def alternatives(costs: Mapping[Suspect, float], suspect: Suspect) -> list[Suspect]:
    """List the suspects that give the same keys other values, and do about as well."""
    alike = [each for each in costs if each.keys == suspect.keys and costs[each] < _ALIKE * costs[suspect]]
    return sorted((each for each in alike if each is not suspect), key=costs.__getitem__)


def culprit(costs: Mapping[Suspect, float], original: Suspect) -> Suspect | None:
    """Pick the suspect whose repairs are the cause: it cures the failure, and no other explanation comes near it."""
    best, *others = cures(costs, original) or [original]
    rivals = [each for each in others if not best.keys <= each.keys]
    is_clear = all(costs[each] * handicap(each) > LEAD * costs[best] * handicap(best) for each in rivals)
    best = min([best, *alternatives(costs, best)], key=handicap)  # A trial cannot tell these apart, but the odds can.
    return best if is_clear and best.repairs and not any(each.only_helps for each in best.repairs) else None
