"""Give the joints of every file the same names, so that the files can be compared joint by joint."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from hydra_sim2sim.checks.description import POLICY, Interface, close
from hydra_sim2sim.deploy.description import Description, KnownJoints
from hydra_sim2sim.deploy.joint_names import respelled
from hydra_sim2sim.deploy.motors import MOTORS, names_at
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.text import short
from hydra_sim2sim.values.keys import Value

_STAND_IN = re.compile(r"(joint|motor) \d+")


def is_named(joints: list[str] | None) -> bool:
    return bool(joints) and not any(_STAND_IN.fullmatch(name) for name in joints or ())


def with_names(sides: list[list[Description]], robot: Sequence[str] = ()) -> tuple[list[list[Description]], list[str]]:
    """The descriptions with their joints named as far as the files allow, and notes on what was assumed.

    A file asks the others of its own side first. `robot` holds the joints of a model that the policy is meant for.
    """
    notes: list[str] = []
    steps: tuple[Callable[[Description, list[Description]], Description], ...] = (
        lambda own, others: _by_motor(own, others, robot, notes),
        lambda own, others: _bound(own, others) if own.is_training else own,
        lambda own, others: own if own.is_training else _bound(own, others),
        _by_function,
        _by_motor_index,
        _by_position,
        lambda own, others: _by_value(own, others, notes),
    )
    sides = [list(side) for side in sides]
    for step in steps:
        for side in sides:
            for index, own in enumerate(side):
                pool = [*side, *(each for other in sides if other is not side for each in other)]
                side[index] = step(own, [each for each in pool if each is not own])
    return sides, list(dict.fromkeys(notes))


def _by_motor(own: Description, others: list[Description], robot: Sequence[str], notes: list[str]) -> Description:
    """Name a file's motors from a list in the files, or else from the one Unitree robot that fits all else."""
    if not own.motors:
        return own
    if own.motor_names and not names_at(own.motor_names, own.motors):
        raise Sim2SimError(f"{own.interface.places['joints']}: a motor index here is not among the joints' names.")
    for order in (each.motor_names for each in (own, *others) if each.motor_names):
        if names := names_at(order, own.motors):
            return _renamed(own, names)
    known = [names for each in others if is_named(names := each.all_joints or each.interface.joints)]
    patterns = next((each.patterns for each in others if each.patterns), None)
    fitting = {title: names for title, order in MOTORS.items() if (names := names_at(order, own.motors))}
    if evidence := next(iter(known), None) or robot:
        fitting = {title: respelled(names, evidence) for title, names in fitting.items()}
        fitting = {title: names for title, names in fitting.items() if set(names) <= set(evidence)}
    elif patterns and (patterns.acted or patterns.posed):
        fitting = {title: names for title, names in fitting.items() if _has_all(names, patterns.acted)}
        fitting = {title: names for title, names in fitting.items() if _has_all(MOTORS[title], patterns.posed)}
    else:
        fitting = {title: names for title, names in fitting.items() if len(names) == len(MOTORS["G1"])}
    if len(set(map(tuple, fitting.values()))) != 1:
        return own
    title, names = next(iter(fitting.items()))
    notes.append(f"{short(own.file)} names no joints: its motors are taken in the order of Unitree's {title}")
    return _renamed(own, names)


def _has_all(names: list[str], patterns: list[str]) -> bool:
    return all(any(re.match(pattern, name) for name in names) for pattern in patterns)


def _bound(own: Description, others: list[Description]) -> Description:
    if own.bind is None:
        return own
    complete = next((each.all_joints for each in (own, *others) if each.all_joints), None)
    named = [each for each in others if is_named(each.interface.joints)]
    named.sort(key=lambda each: not each.is_training)
    listed = [name for each in named for table in each.interface.per_joint.values() for name in table]
    listed += [name for each in named for name in each.interface.joints or ()]
    listed += [name for each in named for term in each.interface.terms for name in term.joints or ()]
    acted = named[0].interface.joints if named else None
    known = KnownJoints(
        names=complete or list(dict.fromkeys(listed)),
        complete=complete is not None,
        acted=acted,
        # Only a training config can overrule the model's order. A deploy file's order is what is being checked.
        unordered=named[0].interface.unordered if named and named[0].patterns else [acted or []],
        outputs=next((each.interface.output_width for each in others if each.is_network), None),
    )
    return replace(own, interface=own.bind(known))


def _by_function(own: Description, others: list[Description]) -> Description:
    """Metadata has only the labels of a training config's terms. The config's functions say what they hold."""
    config = next((each.interface for each in others if each.patterns), None)
    if config is None or not own.is_network or own.interface.vocabulary != config.vocabulary or not own.interface.terms:
        return own
    kinds = {term.name: term.kind for term in config.terms}
    terms = [
        term if kinds.get(term.name, term.kind) == term.kind else replace(term, kind=kinds[term.name], width=None)
        for term in own.interface.terms
    ]
    return replace(own, interface=replace(own.interface, observations={POLICY: terms}))


def _by_motor_index(own: Description, others: list[Description]) -> Description:
    """Where no file has an order of names, two that map joints to motors can still be compared motor by motor."""
    if not own.numbered or not own.motors or any(is_named(each.all_joints or each.interface.joints) for each in others):
        return own
    return _renamed(own, [f"motor {motor}" for motor in own.motors])


def _by_position(own: Description, others: list[Description]) -> Description:
    """Take a file's joints to be in another file's order. The order itself is then unchecked."""
    if not own.numbered:
        return own
    acted = own.interface.joints or []
    for other in (each.interface for each in others if not each.numbered):
        if other.joints and not other.unordered and len(other.joints) == len(acted):
            theirs = dict(zip(acted, other.joints, strict=True))
            named = _renamed(own, [theirs.get(name, name) for name in own.numbered])
            return replace(named, interface=_unordered(named.interface))
    return replace(own, interface=replace(_unordered(own.interface), joints=None, output_width=len(acted) or None))


def _unordered(interface: Interface) -> Interface:
    groups = {name: [replace(term, joints=None) for term in terms] for name, terms in interface.observations.items()}
    return replace(interface, observations=groups, unordered=[interface.joints or []])


def _by_value(own: Description, others: list[Description], notes: list[str]) -> Description:
    """With patterns on one side and no names on the other, each joint is held to the nearest value of any pattern.

    An action scale that no joint has is added to both sides under its pattern, beside the other file's nearest value.
    """
    nameless = next((each for each in others if not each.is_training and _lacks_names(each.interface)), None)
    if own.patterns is None or nameless is None:
        return own
    per_joint = {name: dict(table) for name, table in own.interface.per_joint.items()}
    for field, values in own.patterns.values.items():
        theirs = nameless.interface.per_joint.get(field)
        if not values or not theirs:
            continue
        table = per_joint.setdefault(field, {})
        table |= {joint: _nearest(value, values) for joint, value in theirs.items() if value is not None}
        if field == "action_scale":  # Each of these patterns matches an acted joint.
            for pattern, value in values.items():
                if (
                    pattern
                    and not any(close(value, other) for other in theirs.values())
                    and value not in table.values()
                ):
                    table[pattern], theirs[pattern] = value, _nearest(value, theirs)
    notes.append(
        f"no file names the joints of {short(nameless.file)}: its values were looked for in {short(own.file)}, "
        "but which joint has which is unchecked"
    )
    return replace(own, interface=replace(own.interface, per_joint=per_joint, joints=None))


def _nearest(value: Value, table: dict[str, Value]) -> Value:
    return min(table.values(), key=lambda other: other != value if isinstance(value, str) else abs(other - value))


def _lacks_names(interface: Interface) -> bool:
    joints = interface.per_joint.get("default_pose")
    return bool(joints) and all(map(_STAND_IN.fullmatch, joints or ()))


def _renamed(own: Description, names: list[str]) -> Description:
    new, old = dict(zip(own.numbered, names, strict=True)), own.interface
    interface = replace(
        old,
        observations={
            group: [replace(term, joints=term.joints and [new[name] for name in term.joints]) for term in terms]
            for group, terms in old.observations.items()
        },
        joints=old.joints and [new[name] for name in old.joints],
        per_joint={
            field: {new[name]: value for name, value in table.items()} for field, table in old.per_joint.items()
        },
    )
    keys = {f"action_offset.{before}": f"action_offset.{after}" for before, after in new.items()}
    doubts = [(field, replace(finding, key=keys.get(finding.key, finding.key))) for field, finding in own.doubts]
    return replace(own, interface=interface, numbered=[], doubts=doubts)
