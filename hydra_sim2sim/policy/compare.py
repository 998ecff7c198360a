"""The one comparison of policy descriptions: a run with a live env, a run with a run, a bundle's files."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from hydra_sim2sim.body.compare import compare_bodies
from hydra_sim2sim.policy.align import aligned, arranged
from hydra_sim2sim.policy.claims import Claim, claims
from hydra_sim2sim.policy.spec import PolicySpec
from hydra_sim2sim.report import Finding, Level, Report, Stated, combine
from hydra_sim2sim.values.keys import Value

LEVELS: dict[str, Level] = {
    # These change what an input or an output means.
    "observations": "error",
    "terms": "error",
    "history_layout": "error",
    "history_order": "error",
    "input_width": "error",
    "normalizer": "error",
    "joints": "error",
    "output_width": "error",
    "default_pose": "error",
    "action_type": "error",
    "action_scale": "error",
    "action_offset": "error",
    "action_clip": "error",
    "action_delay": "error",
    # These make the task harder.
    "control_period": "warning",
    "kp": "warning",
    "kd": "warning",
    "history_fill": "warning",
    "force_limits": "warning",
    "joint_limits": "warning",
    "armature": "warning",
}
"""The level of a difference in each field."""

STRICT_WITHIN_A_BUNDLE = ("control_period", "kp", "kd")
"""A bundle's own files describe one controller, so between them a difference here is an error too."""

ALWAYS_NEEDED = frozenset(
    {"observations", "joints", "input_width", "output_width", "control_period", "history_layout", "history_order"}
    | {f"terms.*.{name}" for name in ("kind", "scale", "clip", "history")}
    | {"default_pose", "kp", "kd", "action_type", "action_scale", "action_offset", "action_clip"}
)
"""Fields that every policy has. Any other is unchecked only if some spec states it."""


@dataclass(frozen=True)
class _Witness:
    claim: Claim
    side: int
    from_training: bool


def compare_specs(*sides: Sequence[PolicySpec], labels: Sequence[str] = ()) -> Report:
    """Compare every description of a policy with the others. Joints are matched by name, and terms by kind or name.

    A key is checked only if training states it and another description does too; with several sides, one on another
    side. Everything else is unchecked.

    Args:
        sides: The descriptions of each thing: a bundle's files, a run, or a live env.
        labels: What the findings call each side. Two sides are `source` and `target` by default.
    """
    labels = labels or (("source", "target") if len(sides) == 2 else [""] * len(sides))
    given = sorted(((n, spec) for n, side in enumerate(sides) for spec in side), key=lambda x: not x[1].from_training)
    specs = aligned([spec for _, spec in given])
    order = next((spec.joint_names for spec in specs if spec.joints and not spec.unordered), ())
    shared = {
        (joint.name, name): value
        for spec in reversed(specs)
        for joint in spec.joints or ()
        for name in ("action_scale", "action_offset", "default_pose")
        if (value := getattr(joint, name)) is not None
    }
    table: dict[tuple[str, str], list[_Witness]] = {}
    for (side, _), spec in zip(given, specs, strict=True):
        for claim in claims(spec, order, shared):
            witnesses = table.setdefault((claim.key, claim.subject), [])
            witnesses += [] if claim.value is None else [_Witness(claim, side, spec.from_training)]
    acted = {name for spec in specs for name in spec.joint_names}
    held = {joint.name for spec in specs for joint in spec.held} - acted
    differences = {at: found for at, each in table.items() if (found := _difference(each, labels))}
    findings = [found for at, found in differences.items() if not _is_explained(at, differences)]
    # Files that agree on an order say nothing of another that was only taken to be in that order.
    doubts = {("joints", ""): ""} if any("joints" in spec.assumed for spec in specs) else {}
    if pairs := dict.fromkeys(pair for spec in specs for pair in spec.paired_by_place):
        doubts["observations", ""] = f"only their place pairs {', '.join(pairs)}"
    checked, overlaps = [], False
    for (key, subject), witnesses in table.items():
        is_compared = len({each.side for each in witnesses} if len(sides) > 1 else witnesses) > 1
        overlaps |= is_compared
        if (key, subject) in differences or ((key, subject) not in doubts and _is_proven(witnesses, len(sides))):
            checked.append(key)
        elif _is_needed(key, witnesses) and (witnesses or subject not in held):
            reason = doubts.get((key, subject)) or _why_unchecked(witnesses, is_compared)
            findings.append(Finding(key, "unchecked", reason, subjects=(subject,) if subject else ()))
    if not acted or not any(spec.terms for spec in specs):  # There is no joint or term to list these under.
        listed = {key for key, _ in table}
        findings += [
            Finding(key, "unchecked", _why_unchecked([], False))
            for key in ("default_pose", "kp", "kd", "action_scale", "terms.*.scale")
            if key not in listed
        ]
    report = Report(
        tuple(_without_needless_subjects(findings, table)),
        tuple(dict.fromkeys(checked)),
        inconclusive="" if overlaps or differences else "no two descriptions state the same thing",
    )
    report = combine(report, *_bodies(given, labels))
    # The armature is stated twice. The joints' own comes first, since training may set it in code, over the model's.
    second = "body.armature" if "armature" in checked else "armature" if "body.armature" in report.checked else ""
    return replace(report, findings=tuple(each for each in report.findings if each.key != second))


def close(a: Value, b: Value) -> bool:
    """Tell whether two values are equal, but for an engine's float32 and the rounding of a hand-kept number."""
    if isinstance(a, tuple) or isinstance(b, tuple):
        a, b = (each if isinstance(each, tuple) else (each,) * len(other) for each, other in ((a, b), (b, a)))
        return len(a) == len(b) and all(map(close, a, b))
    if not (isinstance(a, float | int) and isinstance(b, float | int)):
        return bool(a == b)
    slack = max(getattr(a, "slack", 0.0), getattr(b, "slack", 0.0))
    return math.isclose(a, b, rel_tol=1e-5, abs_tol=slack + 1e-6)


def _difference(witnesses: list[_Witness], labels: Sequence[str]) -> Finding | None:
    """Hold each witness to the best one of all, and to the best one of its own side."""
    if len(witnesses) < 2 or all(each.claim.is_derived for each in witnesses):
        return None
    ranked = sorted(witnesses, key=lambda each: bool(each.claim.unordered))
    best_of_side = {each.side: each for each in reversed(ranked)}
    pairs = [(best, each) for each in ranked for best in (ranked[0], best_of_side[each.side])]
    pairs = [(a, b) for a, b in pairs if a is not b and not close(*_values(a.claim, b.claim))]
    if not pairs:
        return None
    key, subject = ranked[0].claim.key, ranked[0].claim.subject
    is_own = key in STRICT_WITHIN_A_BUNDLE and any(a.side == b.side for a, b in pairs)
    first, second = sorted(pairs[0], key=lambda each: each.side)
    values = tuple(
        Stated(each.claim.value, each.claim.place, subject, labels[each.side])
        for each in sorted(witnesses, key=lambda each: each.side)
    )
    reason = _reordering(*_values(first.claim, second.claim)) if key.endswith(("joints", "observations")) else ""
    level = "error" if is_own else LEVELS[key.partition(".")[0]]
    return Finding(key, level, reason, values, (subject,) if subject else ())


def _values(a: Claim, b: Claim) -> tuple[Value, Value]:
    """Two claims' values, with any names whose order is not stated arranged to agree as far as they can."""
    if not (a.unordered or b.unordered):
        return a.value, b.value
    ours = arranged(a.value, a.unordered, b.value)
    return ours, arranged(b.value, b.unordered, ours)


def _reordering(first: Sequence[str], second: Sequence[str]) -> str:
    """Say how two lists of names differ."""
    if sorted(first) != sorted(second):
        sides = {"first": [n for n in first if n not in second], "second": [n for n in second if n not in first]}
        return "; ".join(f"only the {side} has {', '.join(names)}" for side, names in sides.items() if names)
    index = next(index for index, name in enumerate(first) if name != second[index])
    permutation = [second.index(name) for name in first]
    return (
        f"same names, different order: [{index}] is {first[index]} against {second[index]}. "
        f"The first's [i] is the second's [p[i]], with p = {permutation}"
    )


def _is_explained(at: tuple[str, str], differences: dict[tuple[str, str], Finding]) -> bool:
    """A difference that another one explains, for the same joint or term, is no finding of its own."""
    key, subject = at
    if key == "action_offset" and (pose := differences.get(("default_pose", subject))):
        # The offset is usually a second copy of the pose, with the same mistake.
        return all(any(close(each.value, other.value) for other in pose.values) for each in differences[at].values)
    return key == "terms.*.width" and ("terms.*.history", subject) in differences


def _is_proven(witnesses: list[_Witness], sides: int) -> bool:
    whole = [each for each in witnesses if each.claim.proves]
    trained = next((each for each in whole if each.from_training), None)
    if trained is None:
        return False
    others = [each for each in whole if (each.side != trained.side if sides > 1 else each is not trained)]
    return any(close(trained.claim.value, each.claim.value) for each in others)


def _is_needed(key: str, witnesses: list[_Witness]) -> bool:
    """A claim that only repeats others is covered by them."""
    return not all(each.claim.is_derived for each in witnesses) if witnesses else key in ALWAYS_NEEDED


def _why_unchecked(witnesses: list[_Witness], is_compared: bool) -> str:
    if not witnesses:
        return "stated nowhere"
    if not any(each.from_training for each in witnesses):
        return "nothing from training states it"
    return "stated only in part, or by a label" if is_compared else "nothing to compare it with"


def _without_needless_subjects(
    findings: list[Finding], table: dict[tuple[str, str], list[_Witness]]
) -> Iterator[Finding]:
    """A field that is unchecked for every joint or term is named alone."""
    subjects: dict[str, set[str]] = {}
    for key, subject in table:
        subjects.setdefault(key, set()).add(subject)
    for each in Report(tuple(findings)).findings:
        is_whole = each.level == "unchecked" and set(each.subjects) == subjects.get(each.key)
        yield replace(each, subjects=()) if is_whole else each


def _bodies(given: list[tuple[int, PolicySpec]], labels: Sequence[str]) -> Iterator[Report]:
    bodies = sorted(((side, spec.body) for side, spec in given if spec.body), key=lambda each: each[0])
    if len(bodies) == 1:
        yield Report((Finding("body", "unchecked", "nothing to compare it with"),))
    for side, body in bodies[1:]:
        yield compare_bodies(bodies[0][1], body, sides=(labels[bodies[0][0]] or "first", labels[side] or "second"))
