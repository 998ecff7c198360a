"""A body as plain dicts and lists: the form that callers pass and that a run stores."""

import math
import re
from graphlib import CycleError, TopologicalSorter
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from hydra_sim2sim.body.description import Body, Foot, Joint, Sensor
from hydra_sim2sim.errors import Sim2SimError, suggestion
from hydra_sim2sim.values.keys import Value

_PARTS: dict[str, type] = {"joints": Joint, "feet": Foot, "sensors": Sensor}
_KEYS = ("base", *_PARTS, "gravity", "physics", "coupled", "apart")
_LINKS = {"joints": "parent", "feet": "joint", "sensors": "joint"}
"""The field that names each part's link. In it, None is a value: the base."""
_Part = TypeVar("_Part")


def to_plain(body: Body) -> dict[str, Value]:
    """Write what a body states as plain data, with numbers to seven digits."""
    document = msgspec.to_builtins(replace(body, weighed=None))
    for joint in document["joints"].values():
        for field in body.omitted:
            del joint[field]
    return {key: _tidy(document[key]) for key in _KEYS if document[key] is not None}


def from_plain(value: Value) -> Body:
    """Read plain data as a body.

    Raises:
        Sim2SimError: A field is unknown, or a value is of the wrong shape. It names the field.
    """
    given = _tidy(_convert("body", value, dict[str, Value]))
    given.pop("reread", None)  # A run of format 2 may have it.
    for key in given.keys() - _KEYS:
        raise Sim2SimError(f"Unknown field body.{key}. {suggestion(key, _KEYS)}")
    for key in given.keys() & _PARTS:  # One by one, since msgspec's errors leave out the keys of a dict.
        for name, part in _convert(f"body.{key}", given[key], dict[str, Value]).items():
            _convert(f"body.{key}.{name}", part, _PARTS[key])
    body = _convert("body", given, Body)
    places = {name: index for index, name in enumerate((None, *body.joints))}
    for key, field in _LINKS.items():
        for name, part in (getattr(body, key) or {}).items():
            if getattr(part, field) not in places:
                raise Sim2SimError(f"body.{key}.{name}.{field} takes a name in body.joints, or None for the base.")
    try:
        order: list[Value] = list(
            TopologicalSorter({name: [each.parent] for name, each in body.joints.items()}).static_order()
        )
    except CycleError as error:
        raise Sim2SimError(f"body.joints.{error.args[1][0]}.parent takes a joint that leads to the base.") from None
    is_sorted = all(places[joint.parent] < places[name] for name, joint in body.joints.items())
    joints = {name: _with_unit_axis(name, body.joints[name]) for name in (body.joints if is_sorted else order[1:])}
    return replace(body, joints=joints, omitted=frozenset({"parent", "type"}.difference(*given["joints"].values())))


def _convert(label: str, value: Value, kind: type[_Part]) -> _Part:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        problem, _, path = str(error).partition(" - at `$")
        if not path and (unknown := re.search("unknown field `(.*)`", problem)):
            problem += f". {suggestion(unknown[1], getattr(kind, '__struct_fields__', ()))[:-1]}"
        raise Sim2SimError(f"{label}{path[:-1]}: {re.sub('`float` .= -?1e.30', 'a finite number', problem)}.") from None


def _with_unit_axis(name: str, joint: Joint) -> Joint:
    if joint.axis and not any(joint.axis):
        raise Sim2SimError(f"body.joints.{name}.axis takes a direction, not zeros.")
    return replace(joint, axis=joint.axis and tuple(each / math.hypot(*joint.axis) for each in joint.axis))


def _tidy(value: Value) -> Value:
    """Leave out what is not stated, and the noise in a float's last digits."""
    if isinstance(value, dict):
        return {name: _tidy(child) for name, child in value.items() if child is not None or name in _LINKS.values()}
    if isinstance(value, list | tuple):
        return [_tidy(item) for item in value]
    return float(f"{round(value, 15):.7g}") + 0.0 if isinstance(value, float) else value
