"""The network's outputs go to the wrong joints.

The right order is one that some tool uses, or the stated one with two limbs or two joints exchanged.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, combinations, product

from hydra_sim2sim.deploy.motors import motor_order
from hydra_sim2sim.policy.plain import JOINT_FIELDS
from hydra_sim2sim.policy.spec import JOINT_KINDS
from hydra_sim2sim.values.keys import Value
from sim2sim_player.diagnosis.repair import Odds, Repair, Suspect

Order = tuple[str, ...]
_COMPARED = ("default_pose", "action_scale", "kp", "kd")


def repairs(suspect: Suspect) -> Iterator[Repair]:
    """Give other orders for the action, and for a term that has an order of its own."""
    names, limbs = suspect.names, suspect.limbs
    for order, title in known_orders(suspect).items():
        yield from _reordered(suspect, order, f"the policy expects {title}", Odds.USUAL)
    mirrored = tuple(limbs.twins.get(name, (name,))[0] for name in names)
    yield from _reordered(suspect, mirrored, "left and right are swapped", Odds.USUAL)
    for one, other in combinations(limbs.chains, 2):
        if len(one) == len(other) > 1:
            words = f"the limbs of {one[0]} and {other[0]} are swapped"
            yield from _reordered(suspect, _swapped(names, one, other), words, Odds.RARE)
    near = {pair for each in (*limbs.legs, *limbs.kinds) for pair in combinations(each, 2)}
    for (i, first), (j, second) in combinations(enumerate(names), 2):
        odds = Odds.RARE if j == i + 1 or {(first, second), (second, first)} & near else None
        yield from _reordered(suspect, _swapped(names, [first], [second]), f"{first} and {second} are swapped", odds)

    seen = [term for term in suspect.terms(*JOINT_KINDS) if set(term.joints or ()) == set(names)]
    if odd := [term for term in seen if term.joints != names]:
        changes = {f"terms.{term.name}.joints": list(names) for term in odd}
        yield Repair(next(iter(changes)), "The observed joint order is wrong: it must be the action's", changes)
        yield from _reordered(suspect, odd[0].joints or (), "it must be the observation's", Odds.USUAL)
    for order, title in list(known_orders(suspect).items())[:2] if seen else ():
        changes = {f"terms.{term.name}.joints": list(order) for term in seen}
        yield Repair(next(iter(changes)), f"The observed joint order is wrong: it must be {title}", changes, Odds.RARE)


def known_orders(suspect: Suspect) -> dict[Order, str]:
    """Give the orders in which tools list the driven joints, each with its name."""
    robot, names, limbs = suspect.robot, suspect.names, suspect.limbs
    orders: list[tuple[Sequence[str], str]] = [
        (robot.joints, "the model's order"),
        (robot.breadth_first, "Isaac Lab's breadth-first order"),
        (robot.actuated, "the order of the model's actuators"),
        (motor_order(names) or (), "the order of Unitree's motors"),
        ([*chain(*sorted(limbs.chains))], "Isaac Gym's order, with the limbs by name"),
        (sorted(names), "alphabetical order"),
    ]
    if len({*map(len, limbs.legs)}) == 1:
        sides = {leg: [end > 0 for end in limbs.ends[leg]] for leg in limbs.legs}
        for first, front, left in product((0, 1), (True, False), (True, False)):
            rank = {leg: (side[0] != front, side[1] != left) for leg, side in sides.items()}
            legs = sorted(limbs.legs, key=lambda leg: (rank[leg][first], rank[leg]))
            words = ", ".join(leg[0] for leg in legs)
            orders.append(([*chain(*legs)], f"one leg after the other, from {words}"))
            orders.append(([*chain(*zip(*legs, strict=True))], f"one kind of joint after the other, from {words}"))
            if len(legs) == 4 and len(legs[0]) == 4:  # Wheels come last.
                orders.append(([*chain(*(leg[:3] for leg in legs)), *(leg[3] for leg in legs)], f"legs from {words}"))
    known: dict[Order, str] = {}
    for listed, title in orders:
        if len(order := tuple(name for name in listed if name in names)) == len(names):
            known.setdefault(order, title)
    return known


def _swapped(names: Order, one: Sequence[str], other: Sequence[str]) -> Order:
    swaps = dict(zip([*one, *other], [*other, *one], strict=True))
    return tuple(swaps.get(name, name) for name in names)


def _reordered(suspect: Suspect, order: Order, words: str, odds: Odds | None) -> Iterator[Repair]:
    """A list of values either belongs to the names or to the positions. Whichever is more symmetric is taken.

    Without `odds`, the order is tried only if it makes the lists more symmetric.
    """
    if order == suspect.names:
        return
    columns = {name: [getattr(joint, name) for joint in suspect.stated.joints or ()] for name in JOINT_FIELDS}
    columns = {name: values for name, values in columns.items() if None not in values and len(set(values)) > 1}
    gain = {
        name: len(suspect.lopsided(name)) - len(suspect.lopsided(name, dict(zip(order, values, strict=True))))
        for name, values in columns.items()
        if name in _COMPARED
    }
    is_likelier = any(each > 0 for each in gain.values())
    if not (odds or is_likelier):
        return
    gain["action_offset"] = gain.get("default_pose", 0)
    for least in (1, 0):  # Where symmetry cannot tell, both are tried.
        unknown = 1 if is_likelier else min(0, *gain.values())
        staying: dict[str, Value] = {name: each for name, each in columns.items() if gain.get(name, unknown) >= least}
        changes = {"joints": list(order), **staying}
        yield Repair("joints", f"The joint order is wrong: {words}", changes, odds or Odds.RARE)
