"""The one comparison of two interfaces: a run with a live env, a run with a run, a deploy file with anything."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from hydra_sim2sim.checks.description import PER_JOINT, WIDE_CLIP, Interface, Term, Written, arranged, close
from hydra_sim2sim.values.keys import Value, show


@dataclass(frozen=True)
class Mismatch:
    key: str
    """`field`, `field.joint` or `terms.term.option`."""
    values: tuple[str, str]
    places: tuple[str, str]
    text: str
    """The finding as one line about a source and a target."""
    is_layout: bool
    """Whether some place of the observation or the action means something else. If not, only a number differs."""


@dataclass
class Comparison:
    source: Interface
    target: Interface
    findings: list[Mismatch] = field(default_factory=list)
    checked: set[str] = field(default_factory=set)
    """The fields that both sides state, by name or as `terms.term.option`."""
    ordered_terms: list[Term] = field(default_factory=list)
    """The terms of either side whose own order of joints was compared."""

    def values(self, key: str, a: Value, b: Value, *, joint: str = "", places: tuple[str, str] = ("", "")) -> None:
        """Compare one value, if both sides state it."""
        if a is None or b is None:
            return
        self.checked |= {key, f"{key}.{joint}"}
        if not close(a, b):
            unit = " s" if key.endswith("period") else ""
            shown = spelled(a) + unit, spelled(b) + unit
            text = f"{key}{f' of {joint}' if joint else ''}: source {shown[0]}, target {shown[1]}"
            is_layout = key.endswith(("width", "history", "history_layout", "history_order", "kind", "type"))
            if isinstance(a, list) and isinstance(b, list):  # The two bounds of a clip may stand on two lines.
                a, b = next((pair for pair in zip(a, b, strict=False) if not close(*pair)), (a, b))
            places = _place(a) or places[0], _place(b) or places[1]
            self.add(f"{key}.{joint}" if joint else key, shown, text, places, is_layout)

    def order(self, key: str, label: str, source: list[str], target: list[str], places: tuple[str, str]) -> None:
        """Compare two lists of names, and report the first place at which they part."""
        self.checked.add(key)
        if source == target:
            return
        padded = zip([*source, None], [*target, None], strict=False)
        index, (ours, theirs) = next((index, pair) for index, pair in enumerate(padded) if pair[0] != pair[1])
        text = f"{label}[{index}] is {show(ours)} in the source and {show(theirs)} in the target"
        shown = [f"[{index}] is {show(ours)}", f"[{index}] is {show(theirs)}"]
        if sorted(source) == sorted(target):
            permutation = [target.index(name) for name in source]
            text += f": same names, different order. source[i] is target[p[i]], with p = {permutation}"
        for side, (own, other) in enumerate([(source, target), (target, source)]):
            if only := ", ".join(name for name in own if name not in other):
                text += f". Only in the {('source', 'target')[side]}: {only}"
                shown[side] = f"has {only}"
                shown[1 - side] = shown[1 - side] if set(other) - set(own) else "does not"
        self.add(key, (shown[0], shown[1]), text, places)

    def joints(self, key: str, a: Interface | Term, b: Interface | Term, places: tuple[str, str] = ("", "")) -> None:
        """Compare two lists of joints, as far as their order is stated. Agreement on a part of it is no check."""
        if a.joints is None or b.joints is None:
            return
        ours = arranged(a.joints, a.unordered, b.joints)
        theirs = arranged(b.joints, b.unordered, ours)
        self.order(key, key, ours, theirs, places)
        if ours == theirs and (a.unordered or b.unordered):
            self.checked.remove(key)

    def add(self, key: str, shown: tuple[str, str], text: str, places: tuple[str, str], is_layout: bool = True) -> None:
        name = key.partition(".")[0]
        places = places[0] or self.source.places.get(name, ""), places[1] or self.target.places.get(name, "")
        self.findings.append(Mismatch(key, shown, places, text, is_layout))


def compare_interfaces(source: Interface, target: Interface) -> Comparison:
    """Compare what both sides state. Joints are matched by name, and terms by kind or by name."""
    result = Comparison(source, target)
    _observations(result, source, target)
    if all(any((term.history or 1) > 1 for term in side.terms) for side in (source, target)):
        result.values("history_layout", source.history_layout, target.history_layout)
        result.values("history_order", source.history_order, target.history_order)
    result.joints("joints", source, target)
    for name in PER_JOINT:
        ours, theirs = source.per_joint.get(name, {}), target.per_joint.get(name, {})
        for joint in (joint for joint in ours if joint in theirs):
            a, b = ours[joint], theirs[joint]
            result.values(name, *((_biting(a), _biting(b)) if name == "action_clip" else (a, b)), joint=joint)
    result.values("control_period", source.control_period, target.control_period)
    result.values("input_width", source.input_width, target.input_width)
    result.values("output_width", source.output_width, target.output_width)
    return result


def follows_the_action(term: Term, interface: Interface) -> bool:
    """Whether a term covers the action's joints in the action's order, so that one comparison serves for both."""
    return (term.joints, term.unordered) == (interface.joints, interface.unordered)


def spelled(value: Value) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(spelled, value))}]"
    return f"{value:.6g}" if isinstance(value, float) else show(value)


def _observations(result: Comparison, source: Interface, target: Interface) -> None:
    if not source.observations or not target.observations:
        return
    by_name = source.vocabulary == target.vocabulary == "recorded"
    groups = {name: name for name in {**source.observations, **target.observations}}
    for group, other in (groups if by_name else {str(source.policy_group): str(target.policy_group)}).items():
        ours, theirs = source.observations.get(group, []), target.observations.get(other, [])
        in_order = source.terms_in_order and target.terms_in_order
        pairs = dict(_pairs(ours, theirs, by_name, source.vocabulary == target.vocabulary or not in_order))
        names = [term.name for term in ours]
        others = [
            names[pairs[index]] if index in pairs else _told_apart(term, names) for index, term in enumerate(theirs)
        ]
        first = next((i for i, pair in enumerate(zip(names, others, strict=False)) if pair[0] != pair[1]), len(ours))
        places = ours[first].place if ours[first:] else "", theirs[first].place if theirs[first:] else ""
        if in_order:
            result.order("observations", f"observations.{group}", names, others, places)
        for index, own in sorted(pairs.items()):
            _term(result, group, ours[own], theirs[index])


def _pairs(ours: list[Term], theirs: list[Term], by_name: bool, same_words: bool) -> Iterator[tuple[int, int]]:
    """The positions, theirs and ours, of each term that both have."""
    tests = [lambda a, b: a.name == b.name]
    if not by_name:
        tests.insert(0, lambda a, b: a.name == b.name and (a.kind == b.kind or None in (a.kind, b.kind)))
        tests.insert(1, lambda a, b: a.kind is not None and a.kind == b.kind)
    left, right = dict(enumerate(ours)), dict(enumerate(theirs))
    for test in tests:
        for index, term in list(right.items()):
            own = next((own for own, candidate in left.items() if test(candidate, term)), None)
            if own is not None:
                del left[own], right[index]
                yield index, own
    if not same_words:  # A term that we do not know may go by any name in another format.
        rest = zip(right, left, strict=False)
        yield from ((index, own) for index, own in rest if None in (theirs[index].kind, ours[own].kind))


def _told_apart(term: Term, taken: list[str]) -> str:
    return f"{term.name} ({term.kind})" if term.name in taken else term.name


def _term(result: Comparison, group: str, a: Term, b: Term) -> None:
    key, places = f"terms.{a.name}", (a.place, b.place)
    result.values(f"{key}.kind", a.kind, b.kind, places=places)
    result.values(
        f"{key}.history", a.history, b.history, places=(a.history_place or a.place, b.history_place or b.place)
    )
    ours, theirs = (a.width, b.width) if a.history and b.history else (a.total_width, b.total_width)
    if ours is not None and theirs is not None and ours != theirs:
        text = f"observations.{group}.{a.name}: source is {ours} wide, target {theirs}"
        result.add(f"{key}.width", (str(ours), str(theirs)), text, places)
    elif not (follows_the_action(a, result.source) and follows_the_action(b, result.target)):
        source, target = result.source, result.target
        result.joints(f"{key}.joints", _like_action(a, source, target), _like_action(b, target, source), places)
        result.ordered_terms += [a, b] if f"{key}.joints" in result.checked else []
    if a.scale and b.scale and (len(a.scale) == len(b.scale) or 1 in (len(a.scale), len(b.scale))):
        _scales(result, f"{key}.scale", a.scale, b.scale, places)
    result.values(f"{key}.clip", *_clips(a, b), places=places)
    result.values(f"{key}.period", a.period, b.period, places=places)


def _like_action(term: Term, own: Interface, other: Interface) -> Term:
    """A term and an action that are both in the model's order share it, and the other side's action states it."""
    is_shared = all(any(set(group) <= set(acted) for acted in own.unordered) for group in term.unordered)
    if (
        not (term.joints and other.joints and is_shared)
        or other.unordered
        or set(other.joints) != set(own.joints or ())
    ):
        return term
    return replace(term, joints=arranged(term.joints, term.unordered, other.joints), unordered=[])


def _scales(result: Comparison, key: str, a: list[float], b: list[float], places: tuple[str, str]) -> None:
    """One finding for the term: of its one scale, or of the first component that differs."""
    width = max(len(a), len(b))
    pairs = list(zip(a * (width // len(a)), b * (width // len(b)), strict=True))
    index = next((index for index, pair in enumerate(pairs) if not close(*pair)), 0)
    result.values(key, *pairs[index], joint=str(index) if len(set(pairs)) > 1 else "", places=places)


def _clips(a: Term, b: Term) -> list[list[float] | None]:
    """Both clips in the same units: of the scaled value, if only one side scales first."""
    clips = [_biting(term.clip) if term.clip else None for term in (a, b)]
    if a.scale_first == b.scale_first:
        return clips
    return [
        clip if term.scale_first or not clip else [bound * (abs((term.scale or [1])[0]) or 1) for bound in clip]
        for term, clip in zip((a, b), clips, strict=True)
    ]


def _biting(clip: Value) -> Value:
    if not isinstance(clip, list):
        return clip
    return [
        Written(math.copysign(math.inf, bound), 0.0, _place(bound)) if abs(bound) >= WIDE_CLIP else bound
        for bound in clip
    ]


def _place(value: Value) -> str:
    return getattr(value, "place", "")
