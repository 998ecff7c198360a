"""Give the joints of every file the same names, so that the files can be compared joint by joint."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from hydra_sim2sim.deploy.motors import MOTORS, names_at
from hydra_sim2sim.deploy.reading import KnownJoints, Patterns, Reading, is_stand_in, numbered
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.joints import match_joints, select_joints
from hydra_sim2sim.policy.compare import close
from hydra_sim2sim.policy.spec import PolicySpec
from hydra_sim2sim.report import Finding, Stated


def with_names(sides: Sequence[Sequence[Reading]], robot: Sequence[str] = ()) -> list[list[Reading]]:
    """Name each file's joints as far as the other files allow. A file asks those of its own side first.

    Args:
        sides: The files of each thing that is compared.
        robot: The joints of a model that the policy is meant for, in the model's order.
    """
    patterns = [text for side in sides for each in side if each.patterns for text in each.patterns.posed]
    if 2 * sum(_has_all(robot, [text]) for text in patterns) < len(patterns):
        robot = ()  # Most of training's patterns match nothing in it, so it is another robot and can name no joint.
    steps: tuple[Callable[[Reading, list[Reading]], Reading], ...] = (
        lambda own, others: _by_motor(own, others, robot),
        lambda own, others: _bound(own, others, robot) if own.patterns else own,
        lambda own, others: _by_function(_bound(own, others, robot), others) if own.graph else own,
        _by_motor_index,
        lambda own, others: _by_position(own, others, robot),
        _by_value,
    )
    named = [list(side) for side in sides]
    for step in steps:
        # One file of each format answers for a side, so that the time grows linearly with the number of files.
        asked = [list({each.spec.format: each for each in side}.values()) for side in named]
        for index, side in enumerate(named):
            pool = [each for files in (asked[index], *asked[:index], *asked[index + 1 :]) for each in files]
            named[index] = [step(own, [each for each in pool if each is not own]) for own in side]
    return named


def _real_names(each: Reading) -> Sequence[str]:
    names = each.all_joints or [joint.name for joint in each.spec.acted_and_held]
    return () if any(map(is_stand_in, names)) else names


def _is_numbered(own: Reading) -> bool:
    return tuple(joint.name for joint in own.spec.acted_and_held[:1]) == numbered(1)


def _by_motor(own: Reading, others: list[Reading], robot: Sequence[str]) -> Reading:
    """Name a file's motors from a list in the files, or else from the one Unitree robot that fits all else."""
    if not own.motors:
        return own
    if own.motor_names and not names_at(own.motor_names, own.motors):
        raise Sim2SimError(f"{own.spec.place('joints')}: a motor index here is not among the joints' names.")
    for listed in filter(None, (names_at(each.motor_names, own.motors) for each in (own, *others))):
        return _renamed(own, listed)
    fitting = {title: names for title, order in MOTORS.items() if (names := names_at(order, own.motors))}
    evidence = next(filter(None, map(_real_names, others)), robot)
    patterns = next((each.patterns for each in others if each.patterns), Patterns([], [], {}))
    acted = len(own.spec.joint_names) or None
    if evidence:
        fitting = {title: names for title, names in fitting.items() if _fits(names[:acted], evidence)}
    elif patterns.acted or patterns.posed:
        fitting = {title: names for title, names in fitting.items() if _has_all(names, patterns.acted)}
        fitting = {title: names for title, names in fitting.items() if _has_all(MOTORS[title], patterns.posed)}
    else:
        fitting = {title: names for title, names in fitting.items() if len(names) == len(MOTORS["G1"])}
    if len(set(map(tuple, fitting.values()))) != 1:
        return own
    title, names = next(iter(fitting.items()))
    spelled = match_joints(names, evidence)
    note = Finding("joints", "note", f"no file names the motors, so they are taken in the order of Unitree's {title}")
    return replace(_renamed(own, [spelled.get(name, name) for name in names]), findings=(*own.findings, note))


def _fits(names: Sequence[str], evidence: Sequence[str]) -> bool:
    return len(match_joints(names, evidence)) == len(names)


def _has_all(names: Sequence[str], patterns: list[str]) -> bool:
    return all(select_joints(f"(?:{pattern}).*", names) for pattern in patterns)


def _bound(own: Reading, others: list[Reading], robot: Sequence[str]) -> Reading:
    """Apply a training config's patterns, or a network's metadata, to the joints that the other files name."""
    if own.bind is None:
        return own
    complete = next((each.all_joints for each in (own, *others) if each.all_joints), ())
    named = sorted(filter(_real_names, others), key=lambda each: not each.spec.from_training)
    listed = [joint.name for each in named for joint in each.spec.acted_and_held]
    acting = next((each for each in named if each.spec.joints), None)
    acted = acting.spec.joint_names if acting else ()
    known = KnownJoints(
        complete or list(dict.fromkeys(listed)) or robot,
        complete=bool(complete),
        of_model=not (complete or listed),
        acted=acted,
        # Only a training config can overrule the model's order. A deploy file's order is what is being checked.
        unordered=acting.spec.unordered if acting and acting.patterns else [acted],
        outputs=next((each.spec.output_width for each in others if each.graph), None),
    )
    return replace(own, spec=own.bind(known))


def _by_function(own: Reading, others: list[Reading]) -> Reading:
    """Metadata has only the labels of a training config's terms. The config's functions say what they hold."""
    config = next((each.spec for each in others if each.patterns), PolicySpec())
    kinds = {term.name: term.kind for term in config.terms or () if f"terms.{term.name}.kind" in own.spec.guessed}
    terms = tuple(
        term if kinds.get(term.name, term.kind) == term.kind else replace(term, kind=kinds[term.name], width=None)
        for term in own.spec.terms or ()
    )
    return replace(own, spec=replace(own.spec, terms=terms or None))


def _by_motor_index(own: Reading, others: list[Reading]) -> Reading:
    """Where no file has names, two that map joints to motors can still be compared motor by motor."""
    if not own.motors or not _is_numbered(own) or any(map(_real_names, others)):
        return own
    return _renamed(own, [f"motor {motor}" for motor in own.motors])


def _by_position(own: Reading, others: list[Reading], robot: Sequence[str]) -> Reading:
    """Take a file's joints to be in another file's order, or in the model's. The order itself is then unchecked."""
    if not _is_numbered(own):
        return own
    orders = [each.spec.joint_names for each in others if not (each.spec.unordered or _is_numbered(each))]
    fitting = (order for order in (*orders, () if own.motors else robot) if len(order) == len(own.spec.joint_names))
    own = _renamed(own, next(fitting, ()))
    return replace(own, spec=replace(own.spec, assumed=own.spec.assumed | {"joints"}))


def _by_value(own: Reading, others: list[Reading]) -> Reading:
    """With only patterns in training and no names here, each value must still be one that training has."""
    patterns = next((each.patterns for each in others if each.patterns), None)
    if patterns is None or _real_names(own):
        return own
    return replace(own, findings=(*own.findings, *_unmatched(own.spec, patterns)))


def _unmatched(spec: PolicySpec, patterns: Patterns) -> Iterator[Finding]:
    for name, trained in patterns.values.items():
        stated = [joint for joint in spec.joints or () if getattr(joint, name) is not None]
        deployed = {joint.name: Stated(getattr(joint, name), spec.place(name, joint)) for joint in stated}
        # Each pattern of the action's scale matches an acted joint, so its value must be here too.
        used = {pattern: value for pattern, value in trained.items() if pattern and name == "action_scale"}
        for ours, theirs in ((deployed, trained), (used, deployed)):
            for subject, value in ours.items() if theirs else ():
                if not any(close(value.value, other.value) for other in theirs.values()):
                    nearest = min(theirs.values(), key=lambda other: abs(other.value - value.value))
                    values = replace(value, subject=subject), replace(nearest, subject=subject)
                    yield Finding(name, "error", "no joint has this value in the other file", values, (subject,))


def _renamed(own: Reading, names: Sequence[str]) -> Reading:
    return replace(own, spec=own.spec.renamed(dict(zip(numbered(len(names)), names, strict=True))))
