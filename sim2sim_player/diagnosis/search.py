"""Find the repairs under which a policy does best: many get a short trial, and the best few a long one."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace

from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.joints import match_joints
from sim2sim_player.diagnosis.families import FAMILIES
from sim2sim_player.diagnosis.repair import GAINS, Odds, Suspect
from sim2sim_player.diagnosis.trials import FALL, Trial, costs
from sim2sim_player.diagnosis.verdict import doubt
from sim2sim_player.overrides import overridden
from sim2sim_player.session import Session

_PROBES = ((0.5, 0.0, 0.0), (0.3, 0.2, 0.4), (0.4, -0.15, -0.4))
"""Mild commands that a walking policy knows. Some wrong repairs show only in a turn."""
_SECOND_ROUND, _FINALISTS, _LEADS = 30, 6, 3
_FAR_BEHIND = 1.5
"""A suspect that costs over this many times as much as the best gets no long trial."""


class Search:
    """Keeps what has been tried, so that nothing is tried twice.

    Attributes:
        original: The description as it was played.
        finals: The cost of each suspect that had the long trial, the original among them.
        tried: How many repairs and pairs of repairs were played.
    """

    def __init__(self, session: Session, tick: Callable[[], None] = lambda: None) -> None:
        stated = session.stated.renamed(match_joints(session.stated.joint_names, session.robot.joints))
        self.original = Suspect(session.robot, overridden(stated, {"joints": list(session.spec.joint_names)}))
        self.finals: dict[Suspect, float] = {}
        self.tried = 0
        self._session, self._tick = session, tick
        self._seen = {identity(self.original)}
        self._families: dict[Suspect, int] = {}
        self._singles: list[Suspect] = []

    def singles(self) -> None:
        """Try every repair alone."""
        self._singles = self._race(self._new(self.original, [*Odds]), 1.0)

    def pairs(self) -> None:
        """Try a second repair after those that did best, and every two usual ones together."""
        firsts = [each for each in self._singles if not each.repairs[0].only_helps]
        best = list(best_of_each_key(firsts))[:_LEADS]
        pairs = [pair for lead in best for pair in self._new(lead, [*Odds] if lead is best[0] else [Odds.USUAL])]
        for first in (each for each in firsts if each.repairs[0].odds is Odds.USUAL):
            pairs += self._new(first, [Odds.USUAL], self._families[first])
        self._race(pairs, 0.8)

    def _new(self, suspect: Suspect, odds: Collection[Odds], start: int = 0) -> list[Suspect]:
        """The suspect after each repair that leads to something new, from the family at `start` on."""
        found, done = [], [each.key for each in suspect.repairs]
        for index, family in list(enumerate(FAMILIES.values()))[start:]:
            for repair in (each for each in family(suspect) if each.odds in odds and each.key not in done):
                if repair.key in GAINS and not repair.changes.keys().isdisjoint(done):  # It would undo the first.
                    continue
                repaired = suspect.repaired(repair)
                try:
                    plays_as = identity(repaired)
                except Sim2SimError:  # The robot cannot stand like that, so it was not trained like that.
                    continue
                # A robot may walk for a while with a limp joint, but nobody must be told to deploy one.
                if plays_as not in self._seen and repaired.zero_gains <= self.original.zero_gains:
                    self._seen.add(plays_as)
                    self._families[repaired] = index
                    found.append(repaired)
        return found

    def _race(self, suspects: list[Suspect], seconds: float) -> list[Suspect]:
        """Rank suspects, the best first, with longer trials for fewer and fewer."""
        self.tried += len(suspects)
        first = self._ranked(suspects, Trial(seconds, _PROBES[:1]))
        second = self._ranked([each for each in first if first[each] < FALL][:_SECOND_ROUND], Trial(2.0, _PROBES[:2]))
        bound = min(FALL, _FAR_BEHIND * min(second.values(), default=0) + 0.1)
        finalists = [each for each in second if second[each] < bound][:_FINALISTS]
        finalists += [] if self.finals else [self.original]
        commands = _PROBES[:1] if self._session.spec.motion else _PROBES
        self.finals |= costs(self._session, finalists, Trial(4.0, commands, is_coarse=False), self._tick)
        return list(second | first)

    def _ranked(self, suspects: list[Suspect], trial: Trial) -> dict[Suspect, float]:
        """The cost of each. The likelier of two that stay up comes first, and the later of two that fall."""
        found = costs(self._session, suspects, trial, self._tick)
        ranks = {each: cost + 10 if cost >= FALL else doubt(each, cost) for each, cost in found.items()}
        return {each: found[each] for each in sorted(ranks, key=ranks.__getitem__)}


def best_of_each_key(ranked: Iterable[Suspect]) -> Iterable[Suspect]:
    """Keep only the first suspect of those whose repairs have the same keys."""
    best: dict[object, Suspect] = {}
    for each in ranked:
        best.setdefault(each.keys, each)
    return best.values()


def identity(suspect: Suspect) -> object:
    """Give what two suspects share if they play alike."""
    spec = suspect.spec
    scales = [(term.scale or (1.0,)) for term in spec.terms or ()]
    terms = [
        replace(term, scale=scale if len(set(scale)) > 1 else scale[:1], params=None)
        for term, scale in zip(spec.terms or (), scales, strict=True)
    ]
    timing = spec.history_layout, spec.history_order, spec.control_period, spec.action_delay
    return (
        spec.joints,
        tuple(terms),
        timing,
        suspect.physics,
        frozenset(filter(None, (each.built_in for each in suspect.repairs))),
    )
