"""A body as plain dicts and lists: the form that callers pass and that a run stores."""

import math
from collections.abc import Collection
from dataclasses import asdict

from hydra_sim2sim.body.description import JOINT_TYPES, Body, Foot, Joint
from hydra_sim2sim.body.inertia import Inertial
from hydra_sim2sim.body.space import IDENTITY, ORIGIN, Pose, Vector, length, unit, vector
from hydra_sim2sim.errors import Sim2SimError, suggestion
from hydra_sim2sim.values.keys import Value, show

_NUMBERS = (
    *("zero", "armature", "damping", "friction_loss", "stiffness", "gear"),
    *("sole", "foot_friction", "floor_friction"),
)
_INERTIAL = ("mass", "com", "inertia")
_LINKS = ("parent", "joint")
"""The fields in which None is a value: the base."""


def to_plain(body: Body) -> dict[str, Value]:
    joints = {name: {**asdict(joint), "link": None, **asdict(joint.link)} for name, joint in body.joints.items()}
    base = {"floating": body.floating, **asdict(body.base), **(asdict(body.mount) if body.mount else {})}
    feet = {name: asdict(foot) for name, foot in body.feet.items()}
    world = {"gravity": body.gravity, "physics": body.physics}
    notes = {"coupled": body.coupled or None, "apart": body.apart or None, "reread": body.reread or None}
    plain: dict[str, Value] = _tidy({"base": base, "joints": joints, "feet": feet, **world, **notes})
    return plain


def from_plain(value: Value) -> Body:
    body = _mapping("body", value, ("base", "joints", "feet", "gravity", "physics", "coupled", "apart", "reread"))
    base = _mapping("body.base", body.get("base", {}), ("floating", *_INERTIAL, "position", "rotation"))
    floating, coupled = _flag("body.base", base, "floating"), bool(_flag("body", body, "coupled"))
    given = {
        name: _mapping(
            f"body.joints.{name}", fields, ("type", "parent", "axis", "anchor", "footprint", *_INERTIAL, *_NUMBERS)
        )
        for name, fields in _mapping("body.joints", body.get("joints")).items()
    }
    joints = {name: _joint(f"body.joints.{name}", fields) for name, fields in given.items()}
    omitted = frozenset({"parent", "type"}.difference(*given.values()))
    feet = {
        name: _foot(f"body.feet.{name}", fields, joints)
        for name, fields in _mapping("body.feet", body.get("feet", {})).items()
    }
    return Body(
        _parents_first(joints),
        _inertial("body.base", base),
        floating,
        _mount(base),
        feet,
        coupled,
        gravity=_vector("body", body, "gravity", 3),
        physics=_texts(body, "physics") if "physics" in body else None,
        apart=_texts(body, "apart"),
        omitted=omitted,
        reread=_texts(body, "reread"),
    )


def _tidy(value: Value) -> Value:
    """Without what is not stated, and without the noise in a float's last digits."""
    if isinstance(value, dict):
        return {name: _tidy(child) for name, child in value.items() if child is not None or name in _LINKS}
    if isinstance(value, tuple):
        return [_tidy(item) for item in value]
    return float(f"{round(value, 15):.7g}") + 0.0 if isinstance(value, float) else value


def _joint(label: str, fields: dict[str, Value]) -> Joint:
    kind, parent, axis = fields.get("type", "hinge"), fields.get("parent"), _vector(label, fields, "axis", 3)
    if kind not in JOINT_TYPES:
        raise Sim2SimError(f"{label}.type takes one of {', '.join(JOINT_TYPES)}, not {show(kind)}.")
    if not isinstance(parent, str | None):
        raise Sim2SimError(f"{label}.parent takes the name of the joint before it, not {show(parent)}.")
    if axis and not length(axis):
        raise Sim2SimError(f"{label}.axis takes a direction, not zeros.")
    numbers = {name: _number(label, fields, name) for name in _NUMBERS}
    anchor, points = _vector(label, fields, "anchor", 3), fields.get("footprint")
    if points is not None and not (isinstance(points, list) and all(_is_vector(point, 2) for point in points)):
        raise Sim2SimError(f"{label}.footprint takes a list of [x, y], not {show(points)}.")
    footprint = None if points is None else tuple(map(vector, points))
    return Joint(
        kind, parent, axis and unit(axis), anchor, link=_inertial(label, fields), footprint=footprint, **numbers
    )


def _foot(label: str, value: Value, joints: dict[str, Joint]) -> Foot:
    fields = _mapping(label, value, ("joint", "position"))
    position = _vector(label, fields, "position", 3)
    if position is None or "joint" not in fields or fields["joint"] not in (None, *joints):
        raise Sim2SimError(f"{label} takes a position, and as its joint a name in body.joints, or None for the base.")
    return Foot(fields["joint"], position)


def _inertial(label: str, fields: dict[str, Value]) -> Inertial:
    mass = _number(label, fields, "mass")
    if mass is not None and mass < 0:
        raise Sim2SimError(f"{label}.mass takes a number that is not negative, not {mass:g}.")
    return Inertial(mass, _vector(label, fields, "com", 3), _vector(label, fields, "inertia", 6))


def _mount(base: dict[str, Value]) -> Pose | None:
    if "position" not in base and "rotation" not in base:
        return None
    rows = base.get("rotation", list(map(list, IDENTITY)))
    if not isinstance(rows, list) or len(rows) != 3 or not all(_is_vector(row, 3) for row in rows):
        raise Sim2SimError(f"body.base.rotation takes three rows of three numbers, not {show(rows)}.")
    return Pose(_vector("body.base", base, "position", 3) or ORIGIN, tuple(map(vector, rows)))


def _parents_first(joints: dict[str, Joint]) -> dict[str, Joint]:
    ordered: dict[str, Joint] = {}
    while waiting := [name for name in joints if name not in ordered]:
        for name in waiting:
            if joints[name].parent is None or joints[name].parent in ordered:
                ordered[name] = joints[name]
        if len(ordered) + len(waiting) == len(joints):
            raise Sim2SimError(
                f"body.joints.{waiting[0]}.parent takes a joint that leads to the base, "
                f"and {joints[waiting[0]].parent} does not. Give None for a joint on the base."
            )
    return ordered


def _mapping(label: str, value: Value, known: Collection[str] | None = None) -> dict[str, Value]:
    if not isinstance(value, dict) or not all(isinstance(name, str) for name in value):
        raise Sim2SimError(f"{label} takes a mapping of names, not {show(value)}.")
    for name in value:
        if known is not None and name not in known:
            raise Sim2SimError(f"Unknown field {label}.{name}. {suggestion(name, known)}")
    return {name: child for name, child in value.items() if child is not None or name in _LINKS}


def _flag(label: str, fields: dict[str, Value], name: str) -> bool | None:
    if not isinstance(flag := fields.get(name), bool | None):
        raise Sim2SimError(f"{label}.{name} takes true or false, not {show(flag)}.")
    return flag


def _texts(fields: dict[str, Value], name: str) -> tuple[str, ...]:
    texts = fields.get(name, [])
    if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
        raise Sim2SimError(f"body.{name} takes a list of names, not {show(texts)}.")
    return tuple(texts)


def _number(label: str, fields: dict[str, Value], name: str) -> float | None:
    if name in fields and not _is_vector([fields[name]], 1):
        raise Sim2SimError(f"{label}.{name} takes a finite number, not {show(fields[name])}.")
    return float(fields[name]) if name in fields else None


def _vector(label: str, fields: dict[str, Value], name: str, size: int) -> Vector | None:
    if name in fields and not _is_vector(fields[name], size):
        raise Sim2SimError(f"{label}.{name} takes {size} finite numbers, not {show(fields[name])}.")
    return vector(fields[name]) if name in fields else None


def _is_vector(value: Value, size: int) -> bool:
    return (
        isinstance(value, list)
        and len(value) == size
        and all(isinstance(each, int | float) and math.isfinite(each) for each in value)
    )
