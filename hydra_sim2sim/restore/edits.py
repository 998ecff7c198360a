"""Changes to a live config, and making them."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from omegaconf import DictConfig, ListConfig, OmegaConf, flag_override
from omegaconf.errors import OmegaConfBaseException

from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.job import as_written
from hydra_sim2sim.values.keys import Key, Value, dotted


@dataclass(frozen=True)
class Assign:
    """Set a key."""

    key: Key
    value: Value


@dataclass(frozen=True)
class Remove:
    """Delete a key."""

    key: Key


@dataclass(frozen=True)
class Reorder:
    """Put the named entries of a mapping in this order."""

    key: Key
    names: tuple[Any, ...]


Edit = Assign | Remove | Reorder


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


def _assign(parent: Any, segment: Any, value: Value) -> None:
    written = as_written(parent, segment) if isinstance(parent, DictConfig) else None
    if OmegaConf.is_config(written):
        with _unlocked(written):
            parent[segment] = value
    else:
        parent[segment] = value


def _reorder(mapping: Any, names: tuple[Any, ...]) -> None:
    """Put the named entries in this order, in the places that they hold now."""
    items = dict(mapping.items_ex(resolve=False))
    moving = [own for own in (_own(mapping, name) for name in names) if own in items]
    order, is_moving = iter(moving), set(moving)
    with _unlocked(mapping):
        for name in [next(order) if name in is_moving else name for name in items]:
            del mapping[name]
            mapping[name] = items[name]


def _container(node: Any, key: Key) -> Any:
    """Find the container at `key`, making it if need be. A reference leads to its origin, which all readers share."""
    for segment in key:
        segment = _own(node, segment)
        if not OmegaConf.is_config(node.get(segment, None)):
            with _unlocked(node):
                node[segment] = {}
        node = node[segment]
    return node


def _own(node: Any, segment: Any) -> Any:
    if isinstance(node, ListConfig):
        return int(segment)
    if isinstance(segment, str) and segment in node.keys():  # noqa: SIM118
        return segment
    return next((name for name in node if str(getattr(name, "name", name)) == str(segment)), segment)


@contextmanager
def _unlocked(node: Any) -> Iterator[Any]:
    with flag_override(node, ["struct", "readonly"], False):
        yield node
