"""Give several descriptions of one policy the same names for the same joints and terms."""

from collections.abc import Callable, Sequence
from dataclasses import fields, replace

from hydra_sim2sim.joints import match_joints
from hydra_sim2sim.policy.spec import PolicySpec, Term


def aligned(specs: Sequence[PolicySpec]) -> list[PolicySpec]:
    """Rename joints and terms as the earliest spec that has them does. Nothing is reordered."""
    reference = next((spec for spec in specs if spec.terms and not spec.partial_terms), None)
    reference = reference or next((spec for spec in specs if spec.terms), None)
    known: dict[str, None] = {}
    result = []
    for spec in specs:
        spec = spec.renamed(match_joints(_joint_names(spec), known))
        known |= dict.fromkeys(_joint_names(spec))
        result.append(_with_term_names(spec, reference) if reference and spec.terms else spec)
    return result


def arranged(names: Sequence[str], unordered: Sequence[Sequence[str]], like: Sequence[str]) -> tuple[str, ...]:
    """Put each unordered group of `names` in the order that its members have in `like`."""
    ranks = {name: rank for rank, name in enumerate(like)}
    moved: dict[str, str] = {}
    for group in unordered:
        members = [name for name in names if name in group]
        moved.update(zip(members, sorted(members, key=lambda name: ranks.get(name, len(like))), strict=True))
    return tuple(moved.get(name, name) for name in names)


def _joint_names(spec: PolicySpec) -> list[str]:
    observed = [name for term in spec.terms or () for name in term.joints or ()]
    return [*(joint.name for joint in spec.acted_and_held), *observed]


def _with_term_names(spec: PolicySpec, reference: PolicySpec) -> PolicySpec:
    """Terms pair up by name and kind, then by kind, then by name.

    Across formats a term of unknown kind may go by any name, so the rest pair up in order, which proves nothing.
    """
    tests: list[Callable[[Term, Term], bool]] = [
        lambda a, b: a.name == b.name and (a.kind == b.kind or None in (a.kind, b.kind)),
        lambda a, b: a.kind is not None and a.kind == b.kind,
        lambda a, b: a.name == b.name,
        lambda a, b: None in (a.kind, b.kind) and spec.format != reference.format and not spec.partial_terms,
    ]
    terms, free = list(spec.terms or ()), list(reference.terms or ())
    names: dict[str, str] = {}
    by_place: list[str] = []
    for test in tests:
        for term in (term for term in terms if term.name not in names):
            if partner := next((other for other in free if test(term, other)), None):
                names[term.name] = free.pop(free.index(partner)).name
                by_place += [f"{term.name} with {partner.name}"] if test is tests[-1] else []
    taken = {term.name for term in reference.terms or ()}
    for term in terms:
        names.setdefault(term.name, f"{term.name} ({term.kind})" if term.name in taken else term.name)
    keys = {
        f"terms.{old}.{each.name}": f"terms.{new}.{each.name}" for old, new in names.items() for each in fields(Term)
    }
    return replace(
        spec,
        terms=tuple(replace(term, name=names[term.name]) for term in terms),
        assumed=frozenset(keys.get(key, key) for key in spec.assumed),
        guessed=frozenset(keys.get(key, key) for key in spec.guessed),
        paired_by_place=tuple(by_place),
    )
