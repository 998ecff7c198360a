"""The one rule for naming a cause. A wrong cause is worse than none."""

import math
from collections.abc import Mapping

from sim2sim_player.diagnosis.repair import Suspect

GOOD, SHARE = 0.46, 0.6
"""A cured policy costs less than this, and less than this share of what it cost before. Standing still costs 0.5.
The less likely its repair, the further below `GOOD` it must be."""
SURE = 0.3
"""A cure that costs more than this may hide a second mistake."""
LEAD = 1.1
"""The doubt about a repair of another key must be this many times greater."""
_NOISE = 0.05
"""It is added to every cost, since the ratio of two small ones means little."""
_SECOND_MISTAKE, _ALIKE = 1.25, 1.2


def doubt(suspect: Suspect, cost: float = 0.0) -> float:
    """Weigh a suspect's cost by how unlikely its repairs are. The least is the best explanation."""
    return (cost + _NOISE) * _odds(suspect) * _SECOND_MISTAKE ** max(0, len(suspect.repairs) - 1)


def _odds(suspect: Suspect) -> float:
    return math.prod(repair.odds.value for repair in suspect.repairs)


def cures(costs: Mapping[Suspect, float], original: Suspect) -> list[Suspect]:
    """List the suspects that do well, and far better than the original, the likeliest first."""
    good = [each for each, cost in costs.items() if cost < min(GOOD / _odds(each), SHARE * costs[original])]
    return sorted(good, key=lambda each: doubt(each, costs[each]))


def alternatives(costs: Mapping[Suspect, float], suspect: Suspect) -> list[Suspect]:
    """List the suspects that give the same keys other values, and do about as well."""
    bound = _ALIKE * (costs[suspect] + _NOISE) - _NOISE
    alike = [each for each in costs if each is not suspect and each.keys == suspect.keys and costs[each] < bound]
    return sorted(alike, key=costs.__getitem__)


def culprit(costs: Mapping[Suspect, float], original: Suspect) -> Suspect | None:
    """Pick the suspect whose repairs are the cause: it cures the failure, and no other explanation comes near it."""
    if not (ranked := cures(costs, original)):
        return None
    best = ranked[0]
    if any(doubt(each, costs[each]) < LEAD * doubt(best, costs[best]) for each in ranked if not best.keys <= each.keys):
        return None
    best = min([best, *(each for each in alternatives(costs, best) if each in ranked)], key=doubt)
    return None if any(repair.only_helps for repair in best.repairs) else best
