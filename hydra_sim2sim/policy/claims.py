"""Flatten a spec into the values that it states, each in the one form in which it is compared."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from hydra_sim2sim.policy.align import arranged
from hydra_sim2sim.policy.spec import UNCLIPPED, WIDE_CLIP, JointSpec, PolicySpec, Range, Rounded, Term
from hydra_sim2sim.values.keys import Value

_AS_STATED = ("control_period", "action_delay", "normalizer")
_OF_HISTORY = ("history_layout", "history_order", "history_fill")
_OF_TERMS = ("kind", "history", "site", "period", "phase_offsets", "cosine_first", "rest_below", "offset", "params")
_OF_ANY_JOINT = ("default_pose", "kp", "kd", "force_limits", "joint_limits", "armature")
_ByJoint = Mapping[tuple[str, str], float]


@dataclass(frozen=True)
class Claim:
    """What one spec says at one key.

    Attributes:
        key: The field, with `*` for the subject in a term's.
        subject: The joint or term.
        value: None if the spec has the joint or term and does not state this field.
        place: Where it is written.
        unordered: For a list of names, the groups whose order is not stated.
        proves: False if agreement with it proves nothing, because it is known only in part.
        is_derived: Whether it only repeats other claims, as a width repeats the terms.
    """

    key: str
    subject: str
    value: Value
    place: str
    unordered: Sequence[Sequence[str]] = ()
    proves: bool = True
    is_derived: bool = False


def claims(spec: PolicySpec, action_order: Sequence[str], shared: _ByJoint) -> Iterator[Claim]:
    """List what a spec says.

    Args:
        spec: The description.
        action_order: The action's joints as some spec states them in full, or nothing.
        shared: For each joint and field, the first value that any spec states. Every spec's clip on the output becomes
            one on the target by the same scale and offset, so that a clip differs only where the clips do.
    """
    for claim in _as_stated(spec, action_order, shared):
        key = claim.key.replace("*", claim.subject)
        if key in spec.assumed:
            yield replace(claim, value=None)
        else:
            yield replace(claim, proves=False) if key in spec.guessed else claim


def _as_stated(spec: PolicySpec, action_order: Sequence[str], shared: _ByJoint) -> Iterator[Claim]:
    def own(key: str, value: Value, **more: Value) -> Claim:
        return Claim(key, "", value, spec.place(key), **more)

    terms = spec.terms or ()
    is_whole = bool(terms) and not spec.partial_terms
    widths = [term.total_width or 0 for term in terms]
    yield own("observations", tuple(term.name for term in terms) if is_whole else None)
    yield own("joints", spec.joint_names or None, unordered=spec.unordered, proves=not spec.unordered)
    inputs = sum(widths) if is_whole and all(widths) else None
    yield own("input_width", spec.input_width or inputs, is_derived=not spec.input_width)
    is_derived = not spec.output_width and "joints" not in spec.assumed  # Joints without names are still counted.
    yield own("output_width", spec.output_width or len(spec.joint_names) or None, is_derived=is_derived)
    has_history = any((term.history or 1) > 1 for term in terms)
    yield from (own(name, getattr(spec, name)) for name in _AS_STATED + (_OF_HISTORY if has_history else ()))
    for group, others in spec.other_groups.items():
        yield Claim(
            "observations", group, tuple(f"{t.name} ({t.total_width})" for t in others), spec.place("observations")
        )
    for term in terms:
        yield from _of_term(spec, term, action_order)
    seen: Counter[str] = Counter()
    for joint in spec.acted_and_held:
        seen[joint.name] += 1  # Several actuators may drive one joint.
        subject = joint.name if seen[joint.name] == 1 else f"{joint.name} ({seen[joint.name]})"
        values = {name: getattr(joint, name) for name in _OF_ANY_JOINT}
        if joint.name in spec.joint_names:
            values |= {name: getattr(joint, name) for name in ("action_type", "action_scale", "action_offset")}
            values["action_clip"] = _target_range(joint, shared)
        is_on_output = _effective(joint.output_clip or UNCLIPPED) != UNCLIPPED or not joint.action_clip
        for name, value in values.items():
            written = "output_clip" if name == "action_clip" and is_on_output else name
            yield Claim(name, subject, value, spec.place(written, joint))


def _of_term(spec: PolicySpec, term: Term, action_order: Sequence[str]) -> Iterator[Claim]:
    values = {name: getattr(term, name) for name in _OF_TERMS}
    values["width"] = term.total_width
    values["scale"] = term.scale[0] if term.scale and len(set(term.scale)) == 1 else term.scale
    values["zeroed"] = None if term.zeroed is None else sorted(term.zeroed)
    factor = abs(term.scale[0]) if term.scale_first and term.scale else 1
    values["clip"] = term.clip and tuple(bound / (factor or 1) for bound in _effective(term.clip))
    for name, value in values.items():
        yield Claim(f"terms.*.{name}", term.name, value, spec.place(name, term))
    if term.joints and "joints" not in spec.assumed:
        # Where the term and the action are both in the model's order, another spec's action tells that order.
        shared = [group for group in term.unordered if action_order and any({*group} <= {*g} for g in spec.unordered)]
        yield Claim(
            "terms.*.joints",
            term.name,
            arranged(term.joints, shared, action_order),
            spec.place("joints", term),
            [group for group in term.unordered if group not in shared],
            proves=not term.unordered,
            is_derived=(term.joints, term.unordered) == (spec.joint_names, spec.unordered),
        )


def _target_range(joint: JointSpec, shared: _ByJoint) -> Range | None:
    """The targets that the joint can get, after the clips on the network's output and on the target."""
    low, high = _effective(joint.action_clip or UNCLIPPED)
    bounds = _effective(joint.output_clip or UNCLIPPED)
    if bounds != UNCLIPPED:
        scale, pose = shared.get((joint.name, "action_scale")), shared.get((joint.name, "default_pose"))
        offset = shared.get((joint.name, "action_offset"), pose)
        if not scale or offset is None:
            return None
        slack = getattr(scale, "slack", 0.0), getattr(offset, "slack", 0.0)
        ends = sorted(Rounded(offset + scale * end, min(abs(end), WIDE_CLIP) * slack[0] + slack[1]) for end in bounds)
        low, high = max(low, ends[0]), min(high, ends[1])
    return (low, high) if joint.action_clip or joint.output_clip else None


def _effective(clip: Range) -> Range:
    low, high = (math.copysign(math.inf, bound) if abs(bound) >= WIDE_CLIP else bound for bound in clip)
    return low, high
