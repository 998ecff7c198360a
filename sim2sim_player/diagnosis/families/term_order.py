"""The observation's terms are in the wrong order."""

from collections.abc import Iterator
from itertools import combinations, permutations

from sim2sim_player.diagnosis.repair import Odds, Repair, Suspect

_SAME_PLACE = {"world_lin_vel": "base_lin_vel", "world_ang_vel": "base_ang_vel", "joint_pos": "joint_pos_rel"}
_BASE = ("base_ang_vel", "projected_gravity")
_JOINTS = ("joint_pos_rel", "joint_vel", "last_action")
_KNOWN = (
    *(("base_lin_vel", *head, *_JOINTS) for head in permutations((*_BASE, "command"))),
    ("base_lin_vel", *_BASE, *_JOINTS, "command"),
)
"""The orders that frameworks use. Any other term keeps its place."""


def repairs(suspect: Suspect) -> Iterator[Repair]:
    """Give the terms with two exchanged, with one moved, and in the orders that frameworks use."""
    terms = suspect.terms()
    names = [term.name for term in terms]

    def repair(order: list[str], words: str, odds: Odds) -> Repair:
        return Repair("terms", f"The order of the observation's terms is wrong: {words}", {"terms": order}, odds)

    for (i, first), (j, second) in combinations(enumerate(terms), 2):
        order = [*names[:i], second.name, *names[i + 1 : j], first.name, *names[j + 1 :]]
        is_usual = j == i + 1 or first.width == second.width
        yield repair(order, f"{first.name} and {second.name} are swapped", Odds.USUAL if is_usual else Odds.RARE)
    for old, new in permutations(range(len(names)), 2):
        rest = names[:old] + names[old + 1 :]
        words = f"{names[old]} belongs {f'after {rest[new - 1]}' if new else 'first'}"
        yield repair([*rest[:new], names[old], *rest[new:]], words, Odds.RARE)
    kinds = {term.name: _SAME_PLACE.get(term.kind or "", term.kind) for term in terms}
    for known in _KNOWN:
        ranked = sorted((name for name in names if kinds[name] in known), key=lambda name: known.index(kinds[name]))
        queue = iter(ranked)
        for order in (
            [next(queue) if name in ranked else name for name in names],
            [*ranked, *(name for name in names if name not in ranked)],
        ):
            yield repair(order, f"it must be {', '.join(order)}", Odds.RARE)
