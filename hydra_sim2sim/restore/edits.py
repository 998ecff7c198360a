"""Turn a difference into the edits that give the target the source's value, and make them."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from omegaconf import DictConfig, ListConfig, OmegaConf, flag_override
from omegaconf.errors import OmegaConfBaseException

from hydra_sim2sim.contract.compare import Difference
from hydra_sim2sim.contract.rules import Contract, Level
from hydra_sim2sim.contract.terms import CODE_KEYS, term_names
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.values.keys import Index, Key, Unknown, children, dotted, get, show, walk

_NEVER_RESTORED = "default_angles"  # Each backend takes them from its own keyframe.
_ABSENT = object()


@dataclass(frozen=True)
class Assign:
    key: Key
    value: Any


@dataclass(frozen=True)
class Remove:
    key: Key


@dataclass(frozen=True)
class Reorder:
    key: Key
    names: tuple[Any, ...]


Edit = Assign | Remove | Reorder


def edits_for(difference: Difference, source: Any, target: Any, contract: Contract) -> list[Edit]:
    key = difference.key
    if difference.kind == "order" and isinstance(get(target, key), dict):
        return [Reorder(key, tuple(difference.source))]
    # A parent that one side lacks comes or goes whole: half a reward term is no use.
    above = (key[:depth] for depth in range(1, len(key)))
    key = next((parent for parent in above if get(source, parent) is None or get(target, parent) is None), key)
    if isinstance(key[-1], Index) and not any(children(item) for item in get(target, key[:-1]) or ()):
        key = key[:-1]
    value = get(source, key, _ABSENT)
    if value is not None and value is not _ABSENT:
        terms = tuple(term_names(contract, key[:-1], get(source, key[:-1])))
        return [Assign(key, _restorable(value)), *([Reorder(key[:-1], terms)] if key[-1] in terms else [])]
    is_term = key[-1] in term_names(contract, key[:-1], get(target, key[:-1]))
    if not is_term and (kept := _targets_own(key, get(target, key), contract, contract.level(key).protected)):
        return [Assign(key, kept)]
    return [Assign(key, None) if value is None else Remove(key)]


def _restorable(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _restorable(child) for name, child in value.items() if name != _NEVER_RESTORED}
    return value


def _targets_own(key: Key, value: Any, contract: Contract, inside_contract: bool) -> Any:
    """What stays of a mapping that goes: its allowed keys. Noise goes with the terms that it was for."""
    if isinstance(value, dict):
        kept = {name: _targets_own((*key, name), child, contract, inside_contract) for name, child in value.items()}
        return {name: child for name, child in kept.items() if child is not None} or None
    rule = contract.rule(key)
    return value if rule and rule.level == Level.ALLOW and (rule.rank > 0 or not inside_contract) else None


def objection(edits: Iterable[Edit], target: Any) -> str | None:
    """Why these values cannot be put into the target: a run is data, and must not choose what is evaluated."""
    packages = {_package(value) for key, value in walk(target) if _picks_code(key, value)}
    for edit in edits:
        if not isinstance(edit, Assign):
            continue
        for key, value in walk(edit.value, edit.key):
            if value == get(target, key):
                continue
            if isinstance(value, Unknown) or (isinstance(value, str) and "${" in value):
                return f"the run holds only text for {dotted(key)}, and a run's text is never evaluated"
            if _picks_code(key, value) and _package(value) not in packages:
                return f"{show(value)} is code from a package that the target config does not name"
    return None


def _picks_code(key: Key, value: Any) -> bool:
    return bool(key) and key[-1] in CODE_KEYS and isinstance(value, str)


def _package(name: str) -> str:
    return re.split(r"[.:]", name)[0] if re.fullmatch(r"[\w.:]+", name) else name


def apply(cfg: DictConfig, edits: Iterable[Edit]) -> None:
    """Change `cfg` in place, whatever its struct and read-only flags. New terms are put in order last."""
    for edit in sorted(edits, key=lambda edit: isinstance(edit, Reorder)):
        try:
            if isinstance(edit, Reorder):
                _reorder(_container(cfg, edit.key), edit.names)
                continue
            with _unlocked(_container(cfg, edit.key[:-1])) as parent:
                segment = _own(parent, edit.key[-1])
                if isinstance(edit, Assign):
                    _assign(parent, segment, edit.value)
                elif isinstance(parent, ListConfig):
                    parent[segment] = None
                elif segment in parent.keys():  # noqa: SIM118 (`in parent` would resolve the value)
                    del parent[segment]
        except OmegaConfBaseException as error:
            raise Sim2SimError(
                f"Cannot restore {dotted(edit.key)}: the target's schema refuses the run's value "
                f"({str(error).splitlines()[0]}). Change the schema, or pass +sim2sim.allow=[{dotted(edit.key)}]."
            ) from None


def _assign(parent: Any, segment: Any, value: Any) -> None:
    written = dict(parent.items_ex(resolve=False)).get(segment) if isinstance(parent, DictConfig) else None
    if OmegaConf.is_config(written):
        with _unlocked(written):
            parent[segment] = value
    else:
        parent[segment] = value


def _reorder(mapping: Any, names: tuple[Any, ...]) -> None:
    """Put the named entries in this order, in the places that they hold now."""
    items = dict(mapping.items_ex(resolve=False))
    moving = [own for own in (_own(mapping, name) for name in names) if own in items]
    order = iter(moving)
    with _unlocked(mapping):
        for name in [next(order) if name in moving else name for name in items]:
            del mapping[name]
            mapping[name] = items[name]


def _container(node: Any, key: Key) -> Any:
    """The container at `key`, made if need be. A reference to one becomes a copy, so that its origin is unchanged."""
    for segment in key:
        segment = _own(node, segment)
        child = node.get(segment, None)
        with _unlocked(node):
            if not OmegaConf.is_config(child):
                node[segment] = {}
            elif OmegaConf.is_interpolation(node, segment):
                node[segment] = OmegaConf.to_container(child)
        node = node[segment]
    return node


def _own(node: Any, segment: Any) -> Any:
    if isinstance(node, ListConfig):
        return int(segment)
    return next((name for name in node if str(getattr(name, "name", name)) == str(segment)), segment)


@contextmanager
def _unlocked(node: Any) -> Iterator[Any]:
    with flag_override(node, ["struct", "readonly"], False):
        yield node
