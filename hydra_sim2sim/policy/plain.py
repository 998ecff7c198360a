"""A `PolicySpec` as plain data.

This one form is what `policy.yaml`, `--set`, the keywords of `record_interface` and a run's record all hold.
"""

import math
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, fields, replace
from typing import Annotated, Any, TypeVar, get_type_hints

import msgspec

from hydra_sim2sim.body import plain as plain_body
from hydra_sim2sim.errors import Sim2SimError, suggestion
from hydra_sim2sim.joints import match_joints, select_joints
from hydra_sim2sim.policy.spec import KINDS, UNCLIPPED, JointSpec, Motion, PolicySpec, Range, Term, policy_group
from hydra_sim2sim.values.keys import Key, Value, dotted, plain, show

JOINT_FIELDS = tuple(each.name for each in fields(JointSpec) if each.name not in ("name", "places"))
TERM_FIELDS = tuple(each.name for each in fields(Term) if each.name not in ("name", "unordered", "places"))
SCALARS = (
    *("network", "control_period", "timestep", "action_delay", "input_width", "output_width", "normalizer"),
    *("history_layout", "history_order", "history_fill"),
)
KEYS = (*SCALARS, "joints", *JOINT_FIELDS, "held", "observations", "history", "terms", "motion", "body")

_SECONDS = Annotated[float, msgspec.Meta(gt=0, le=1e6)]
_COUNT = Annotated[int, msgspec.Meta(ge=1)]
_TYPES = {
    **{name: hint for part in (PolicySpec, JointSpec, Motion, Term) for name, hint in get_type_hints(part).items()},
    **dict.fromkeys(("control_period", "timestep", "period", "fps"), _SECONDS),
    **dict.fromkeys(("history", "input_width", "output_width"), _COUNT),
    **dict.fromkeys(("action_delay", "width"), Annotated[int, msgspec.Meta(ge=0)]),
    "observations": dict[str, dict[str, int]],
}
_RANGES = tuple(name for name, hint in _TYPES.items() if hint == Range | None)
_Part = TypeVar("_Part", PolicySpec, JointSpec, Term)


def from_plain(
    document: Mapping[str, Value],
    base: PolicySpec | None = None,
    *,
    locate: Callable[[Key], str] = lambda key: "",
    names_are_kinds: bool = False,
) -> PolicySpec:
    """Read plain data as a spec, or lay it over one.

    Args:
        document: Values by the names in `KEYS`. A key whose value is None is not stated.
        base: What the document adds to or changes.
        locate: Gives the place at which a key is written, for errors and for the spec's `places`.
        names_are_kinds: Whether a term that is named after a kind has that kind, as in `policy.yaml`.

    Raises:
        Sim2SimError: A key is unknown or a value is of the wrong shape. It names the place and the nearest valid key.
    """
    reader = _Reader(locate, names_are_kinds)
    given = {name: value for name, value in reader.mapping((), plain(document), KEYS).items() if value is not None}
    spec = reader.fill(base or PolicySpec(), (), {name: given[name] for name in SCALARS if name in given})
    spec = reader.terms(reader.joints(spec, given), given)
    if "motion" in given:
        options = reader.mapping(("motion",), given["motion"], [each.name for each in fields(Motion)])
        stated = {name: reader.value(("motion", name), name, value) for name, value in options.items()}
        spec = replace(spec, motion=replace(spec.motion or Motion(), **stated))
    return replace(spec, body=plain_body.from_plain(given["body"])) if "body" in given else spec


def to_plain(spec: PolicySpec) -> dict[str, Value]:
    """Write what a spec states as plain data, with a list in the action's order for each field of the joints."""
    document = _stated(spec, SCALARS)
    if spec.joints:
        document["joints"] = spec.joint_names
        columns = {name: [getattr(joint, name) for joint in spec.joints] for name in JOINT_FIELDS}
        document |= {name: column for name, column in columns.items() if any(each is not None for each in column)}
    if spec.held:
        document["held"] = {joint.name: _stated(joint, JOINT_FIELDS) for joint in spec.held}
    if spec.terms:
        groups = {spec.group: spec.terms, **spec.other_groups}
        widths = {group: {term.name: term.total_width for term in terms} for group, terms in groups.items()}
        whole = {group: terms for group, terms in widths.items() if None not in terms.values()}
        document |= {"observations": whole} if spec.group in whole else {}
        document["terms"] = {term.name: _options(term, with_width=spec.group not in whole) for term in spec.terms}
    if spec.motion:
        document["motion"] = _stated(spec.motion, [each.name for each in fields(Motion)])
    document = msgspec.to_builtins(plain(document), enc_hook=float)
    return document | ({"body": plain_body.to_plain(spec.body)} if spec.body else {})


def _stated(part: object, names: Collection[str]) -> dict[str, Value]:
    return {name: getattr(part, name) for name in names if getattr(part, name) is not None}


def _options(term: Term, with_width: bool) -> dict[str, Value]:
    options = _stated(term, [name for name in TERM_FIELDS if with_width or name != "width"])
    if term.unordered:
        del options["joints"]
    if term.scale and len(set(term.scale)) == 1:
        options["scale"] = term.scale[0]
    return options | ({"clip": None} if term.clip == UNCLIPPED else {})


@dataclass(frozen=True)
class _Reader:
    locate: Callable[[Key], str]
    names_are_kinds: bool

    def error(self, key: Key, text: str) -> Sim2SimError:
        place = self.locate(key)
        return Sim2SimError(f"{place}{place and ': '}{dotted(key) or 'The description'} {text}")

    def mapping(self, key: Key, value: Value, known: Collection[str] | None = None) -> dict[str, Value]:
        if not isinstance(value, dict):
            raise self.error(key, f"takes a mapping, not {show(value)}.")
        for name in value:
            if known is not None and name not in known:
                raise self.error((*key, name), f"is an unknown key. {suggestion(str(name), known)}")
        return value

    def value(self, key: Key, name: str, value: Value) -> Any:
        """Check one value against the type of the field `name`. One number stands for a whole scale or range."""
        if isinstance(value, int | float) and name in ("scale", *_RANGES):
            value = [value] if name == "scale" else [-value, value]
        try:
            typed = None if value is None else msgspec.convert(value, _TYPES[name], strict=False)
        except msgspec.ValidationError as error:
            choices = re.findall(r"'(\w+)'", str(_TYPES[name])) if "Literal" in str(_TYPES[name]) else []
            way_out = suggestion(str(value), choices) if choices else f"{error}."
            raise self.error(key, f"cannot be {show(value)}. {way_out}") from None
        numbers = [each for each in (typed if isinstance(typed, tuple) else [typed]) if isinstance(each, float)]
        if name in _RANGES and numbers and not numbers[0] <= numbers[1]:
            raise self.error(key, f"takes [low, high], not {show(value)}.")
        if (typed == () and name == "scale") or (name not in _RANGES and not all(map(math.isfinite, numbers))):
            raise self.error(key, f"takes finite numbers, not {show(value)}.")
        return typed

    def fill(self, part: _Part, key: Key, options: Mapping[str, Value]) -> _Part:
        values = {name: self.value((*key, name), name, value) for name, value in options.items() if value is not None}
        return replace(part, **values, places={**part.places, **{name: self.locate((*key, name)) for name in values}})

    def joints(self, spec: PolicySpec, given: Mapping[str, Value]) -> PolicySpec:
        if "joints" in given:
            spec = _with_joints(spec, self.value(("joints",), "joints", given["joints"]))
            spec = replace(spec, places={**spec.places, "joints": self.locate(("joints",))})
        joints = list(spec.joints or ())
        for name in (name for name in JOINT_FIELDS if name in given):
            for index, (key, value) in self._column(name, given[name], spec.joint_names).items():
                stated = {
                    name: self.value(key, name, value),
                    "places": {**joints[index].places, name: self.locate(key)},
                }
                joints[index] = replace(joints[index], **stated)
        held = {joint.name: joint for joint in spec.held}
        for name, options in self.mapping(("held",), given.get("held", {})).items():
            options = self.mapping(("held", name), options or {}, JOINT_FIELDS)
            held[name] = self.fill(held.get(name, JointSpec(name)), ("held", name), options)
        assumed = spec.assumed - set(given)
        return replace(spec, joints=tuple(joints) or None, held=tuple(held.values()), assumed=assumed)

    def _column(self, name: str, value: Value, joints: tuple[str, ...]) -> dict[int, tuple[Key, Value]]:
        """Spread one value, a list or name patterns over the joints. The first pattern that matches a joint wins."""
        if not joints:
            raise self.error((name,), "takes an entry for each joint, so give joints too: their names, in order.")
        if isinstance(value, dict):
            column: dict[int, tuple[Key, Value]] = {}
            for text, entry in reversed(value.items()):
                try:
                    selected = select_joints(str(text), joints)
                except re.error as error:
                    raise self.error((name, text), f"is no regular expression: {error}. `.*` is any text.") from None
                if not selected:
                    raise self.error((name, text), f"matches no joint. {suggestion(str(text), joints)}")
                column |= {index: ((name, text), entry) for index, joint in enumerate(joints) if joint in selected}
            return column
        is_pair = isinstance(value, list) and len(value) == 2 and all(isinstance(each, int | float) for each in value)
        if not isinstance(value, list) or (is_pair and name in _RANGES):
            return dict.fromkeys(range(len(joints)), ((name,), value))
        if len(value) != len(joints):
            raise self.error((name,), f"has {len(value)} entries, and joints has {len(joints)}.")
        return {index: ((name, index), entry) for index, entry in enumerate(value)}

    def terms(self, spec: PolicySpec, given: Mapping[str, Value]) -> PolicySpec:
        """`observations` or a list of names gives the order. So does a mapping, unless the order is already known."""
        widths = self.value(("observations",), "observations", given.get("observations", {}))
        options, known = given.get("terms", {}), {term.name: term for term in spec.terms or ()}
        group = policy_group(list(widths)) if widths else spec.group
        if isinstance(options, list):
            order, options = list(self.value(("terms",), "joints", options)), {}
        else:
            options = self.mapping(("terms",), options)
            order = list(widths.get(group) or (options if options and (spec.partial_terms or not known) else known))
        for name in (name for name in options if name not in order):
            raise self.error(("terms", name), f"is not a term of the policy. {suggestion(str(name), order)}")
        by_kind: dict[str | None, Term] = {term.kind: term for term in known.values()}
        terms = []
        for name in order:
            term = known.get(name) or by_kind.get(name) or Term(str(name), places={"": self.locate(("terms", name))})
            term = self._term(self.fill(term, (), {"history": given.get("history")}), name, options.get(name) or {})
            if name in widths.get(group, {}):
                width, rest = divmod(widths[group][name], term.history or 1)
                if rest:
                    raise self.error(("observations", group, name), f"takes the width of all {term.history} frames.")
                term = replace(term, width=width)
            terms.append(term)
        others = {name: tuple(Term(term, width=n) for term, n in each.items()) for name, each in widths.items()}
        others.pop(group, None)
        is_ordered = bool(widths or given.get("terms"))
        return replace(
            spec,
            terms=tuple(terms) or None,
            group=group,
            other_groups=others or spec.other_groups,
            partial_terms=spec.partial_terms and not is_ordered,
        )

    def _term(self, term: Term, name: str, options: Value) -> Term:
        options = self.mapping(("terms", name), options, TERM_FIELDS)
        implied = {"kind": name} if self.names_are_kinds and name in KINDS and not term.kind else {}
        implied |= {"clip": UNCLIPPED} if options.get("clip", True) is None else {}  # type: ignore[dict-item]
        term = replace(term, unordered=()) if options.get("joints") else term
        return self.fill(self.fill(term, ("terms", name), implied), ("terms", name), options)


def _with_joints(spec: PolicySpec, names: tuple[str, ...]) -> PolicySpec:
    """Put the spec's joints in this order. A name that it does not know renames the joint at that place."""
    matches = match_joints((joint.name for joint in spec.acted_and_held), names)
    if len(names) == len(spec.joint_names):
        places = zip(spec.joint_names, names, strict=True)
        matches |= {old: new for old, new in places if old not in matches and new not in matches.values()}
    spec = spec.renamed(matches)
    known = {joint.name: joint for joint in spec.acted_and_held}
    follows = (spec.joint_names, spec.unordered)
    terms = spec.terms and tuple(
        replace(term, joints=names, unordered=()) if (term.joints, term.unordered) == follows else term
        for term in spec.terms
    )
    joints = tuple(known.get(name, JointSpec(name)) for name in names)
    held = tuple(joint for joint in spec.held if joint.name not in names)
    return replace(spec, joints=joints, held=held, terms=terms, unordered=())
