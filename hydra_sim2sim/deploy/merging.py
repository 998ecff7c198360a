"""Join the descriptions of one policy into the one that a program needs to play it."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any, TypeVar

from hydra_sim2sim.deploy.reading import is_stand_in
from hydra_sim2sim.policy.align import aligned
from hydra_sim2sim.policy.plain import TERM_FIELDS
from hydra_sim2sim.policy.spec import JointSpec, Motion, PolicySpec, Term

_Part = TypeVar("_Part", PolicySpec, JointSpec, Term, Motion)


def merge(specs: Sequence[PolicySpec]) -> PolicySpec:
    """Take each value from the last spec that states it. In a bundle that is the runner's config, as on the robot.

    Joints that no spec names are called `joint 0` or `motor 0` and so on, and `assumed` then holds `joints`.
    """
    ranked = aligned(specs[::-1]) or [PolicySpec()]
    acting = min(ranked, key=lambda s: (not s.joints, any(map(is_stand_in, s.joint_names)), _is_unordered(s)))
    seeing = min(ranked, key=lambda spec: (not spec.terms, spec.partial_terms))
    joints: dict[str, list[JointSpec]] = {}
    for joint in (joint for spec in ranked for joint in spec.acted_and_held):
        joints.setdefault(joint.name, []).append(joint)
    is_named = not any(map(is_stand_in, acting.joint_names))
    held = [name for name in joints if name not in acting.joint_names and not is_stand_in(name)] if is_named else []
    motions = [spec.motion for spec in ranked if spec.motion]
    doubts = {key for spec in ranked for key in spec.assumed if not any(_states(other, key) for other in ranked)}
    merged = _filled(ranked)
    return replace(
        merged,
        terms=seeing.terms and tuple(_term(term, ranked) for term in seeing.terms),
        joints=acting.joints and tuple(_filled(joints[name]) for name in acting.joint_names),
        held=tuple(_filled(joints[name]) for name in held),
        motion=_filled(motions) if motions else None,
        group=seeing.group,
        other_groups=seeing.other_groups,
        unordered=acting.unordered,
        partial_terms=seeing.partial_terms,
        assumed=frozenset(doubts | (set() if is_named else {"joints"})),
        from_training=all(spec.from_training for spec in ranked),
        places={**merged.places, "joints": acting.place("joints"), "observations": seeing.place("observations")},
    )


def _is_unordered(spec: PolicySpec) -> bool:
    return bool(spec.unordered) or "joints" in spec.assumed


def _states(spec: PolicySpec, key: str) -> bool:
    """Whether a spec states outright what another only assumes."""
    if key == "joints":
        return bool(spec.joints) and not _is_unordered(spec)
    parts = {"": spec.joints or (), **{f"terms.{term.name}": [term] for term in spec.terms or ()}}
    owner, _, name = key.rpartition(".")
    return key not in spec.assumed and any(getattr(part, name, None) is not None for part in parts.get(owner, ()))


def _term(term: Term, ranked: Sequence[PolicySpec]) -> Term:
    """The term, with what only the other specs state of it. An assumed value counts only if none states one."""
    pairs = [(spec, each) for spec in ranked for each in spec.terms or () if each.name == term.name]
    pairs = [(spec, each) for spec, each in pairs if each.kind == term.kind or None in (each.kind, term.kind)]
    alike = [_without_assumed(each, spec) for spec, each in pairs] + [each for _, each in pairs]
    covering = min(alike, key=lambda each: (not each.joints, bool(each.unordered)))
    sized = next((each for each in alike if each.width and each.history), term)
    filled = replace(_filled(alike), joints=covering.joints, unordered=covering.unordered, width=sized.width)
    return replace(filled, scale=filled.scale[:1]) if filled.scale and len(set(filled.scale)) == 1 else filled


def _without_assumed(term: Term, spec: PolicySpec) -> Term:
    blank: dict[str, Any] = {name: None for name in TERM_FIELDS if f"terms.{term.name}.{name}" in spec.assumed}
    return replace(term, **blank)


def _filled(parts: Sequence[_Part]) -> _Part:
    """The first part, with each field that it does not state taken from the next that does, with its place."""
    names = [each.name for each in fields(parts[0]) if getattr(parts[0], each.name) is None]
    donors = {name: next((part for part in parts if getattr(part, name) is not None), parts[0]) for name in names}
    values = {name: getattr(donor, name) for name, donor in donors.items()}
    if hasattr(parts[0], "places"):
        tables = {name: getattr(donor, "places") for name, donor in donors.items() if donor is not parts[0]}  # noqa: B009
        values["places"] = {**parts[0].places, **{name: at.get(name, at.get("", "")) for name, at in tables.items()}}
    return replace(parts[0], **values)
