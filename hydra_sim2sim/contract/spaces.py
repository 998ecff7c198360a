"""Observation and action spaces, which Isaac Lab saves as plain values and hands to Hydra as JSON text."""

import json

from hydra_sim2sim.values.keys import Unknown, Value

_OPENINGS = ('{"type": "python", "space": ', '{"type": "gymnasium", "space": ')


def is_space_text(value: Value) -> bool:
    """Tell whether a value is a space as Isaac Lab spells it for Hydra."""
    return type(value) is str and value.startswith(_OPENINGS)


def as_saved(value: Value) -> Value:
    """Give a space as a run saves it: `Unknown` if that is a pickled object, as for Gymnasium's classes."""
    if not is_space_text(value):
        return value
    try:
        space = json.loads(value)
    except (ValueError, RecursionError):
        return Unknown(value)
    is_plain = space["type"] == "python" and space["space"] in ("Box", "Tuple", "Dict")
    return space.get("value") if is_plain else Unknown(f"a {space['space']} space")
