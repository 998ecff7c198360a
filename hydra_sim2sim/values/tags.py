"""What a Python tag in a YAML file stands for, worked out without importing or calling anything.

`yaml.dump` writes a tag for every object that is not plain data. Each reads as the value that Hydra would be given.
"""

import posixpath
import struct

from hydra_sim2sim.values.keys import Value, get

_NUMPY_CODES = {"f2": "e", "f4": "f", "f8": "d", "i1": "b", "i2": "h", "i4": "i", "i8": "q", "b1": "?"}


def slice_text(start: Value, stop: Value, step: Value) -> str:
    """Spell a slice as Isaac Lab does for Hydra."""
    return f"slice({start},{stop},{step})"


def tagged_value(tag: str, data: Value) -> Value:
    """Give the value for a tag and the plain data beneath it. An unknown tag reads as that data."""
    kind, _, name = tag.rpartition("python/")[2].partition(":")
    if kind in ("name", "module"):
        return name
    if kind not in ("object/apply", "object/new"):
        return data
    if isinstance(data, dict):
        return data.get("dictitems", data.get("listitems", data))
    try:
        return _called(name, data)
    except (TypeError, ValueError, LookupError, struct.error):
        return data


def _called(name: str, arguments: list[Value]) -> Value:
    if name == "builtins.slice":
        return slice_text(*arguments)
    if name.startswith("pathlib."):
        return posixpath.join(*arguments) if arguments else "."
    if name == "collections.OrderedDict":
        return dict(*arguments)
    if name.startswith("numpy.") and name.endswith(".scalar"):
        dtype, raw = arguments
        order = ">" if get(dtype, ("state", 1)) == ">" else "<"
        return struct.unpack(order + _NUMPY_CODES[get(dtype, ("args", 0))], raw)[0]
    return arguments[0] if len(arguments) == 1 else arguments  # An enum's member is written as a call with its value.
