"""Configs as plain dicts and lists, and the keys that address them."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from enum import Enum
from typing import Any, TypeAlias

Value: TypeAlias = Any
"""A config value as plain data: None, a bool, a number, text, or a list or dict of such values.

It is not a union, because a value's shape follows from its key, which a type checker cannot see.
"""

Key = tuple[Any, ...]
"""The path to a value, one segment a level. Segments may be integers or contain dots."""

_BARE = r'[^.\[\]"\x00-\x1f\x7f-\x9f]+'
_SEGMENT = re.compile(rf'\.?({_BARE})|\[(-?\d+|"(?:[^"\\]|\\.)*")\]')


class Index(int):
    """A segment that is a position in a list, not an integer key of a mapping."""


class Unknown(str):
    """The text of a value that could not be worked out: `???`, or a call to a resolver."""


class Withheld(Unknown):
    """The text that a record holds in place of a value that may be a secret. It proves nothing equal, even itself."""


def dotted(key: Key) -> str:
    """Spell a key: `a.b`, with `a[3]` for an integer and `a[".*"]` for a segment that holds punctuation."""
    parts = []
    for segment in key:
        if isinstance(segment, int) and not isinstance(segment, bool):
            parts.append(f"[{int(segment)}]")
        elif re.fullmatch(_BARE, str(segment)):
            parts.append(f".{segment}")
        else:
            parts.append(f"[{json.dumps(str(segment))}]")
    return "".join(parts).removeprefix(".")


def parse_key(text: str) -> Key:
    """Split a dotted key into its segments; the inverse of `dotted`."""
    return tuple(bare or json.loads(bracketed) for bare, bracketed in _SEGMENT.findall(text))


def children(value: Value) -> list[tuple[Any, Value]]:
    """List the segments and values directly inside a dict or a list; none for any other value."""
    if isinstance(value, dict):
        return list(value.items())
    if isinstance(value, list):
        return [(Index(position), item) for position, item in enumerate(value)]
    return []


def walk(value: Value, key: Key = ()) -> Iterator[tuple[Key, Value]]:
    """Yield every value in a tree with its key, parents first."""
    yield key, value
    for segment, child in children(value):
        yield from walk(child, (*key, segment))


def spelling(container: Value, segment: Any) -> Any:
    """Find a container's key for `segment`, or None. JSON and the command line write the key 3 as "3"."""
    if isinstance(container, dict):
        if segment in container:
            return int(segment) if isinstance(segment, Index) else segment
        return next((own for own in _spelled_alike(str(segment)) if own in container), None)
    if isinstance(container, list) and str(segment).isdecimal() and int(segment) < len(container):
        return Index(segment)
    return None


def _spelled_alike(text: str) -> Iterator[Any]:
    """The keys that print as `text`."""
    yield text
    if text in ("True", "False"):
        yield text == "True"
    elif re.fullmatch(r"0|-?[1-9]\d{0,30}", text):
        yield int(text)
    elif re.fullmatch(r"-?\d+\.\d+", text):
        yield float(text)


def get(tree: Value, key: Key, default: Value = None) -> Value:
    """Return the value at a key, or `default` if the tree has none there."""
    for segment in key:
        own = spelling(tree, segment)
        if own is None:
            return default
        tree = tree[own]
    return tree


def put(tree: Value, key: Key, value: Value) -> None:
    """Set a value in place, making the mappings above it."""
    own = spelling(tree, key[0])
    segment = key[0] if own is None else own
    if len(key) > 1:
        child = None if own is None else tree[own]
        if not isinstance(child, dict) and spelling(child, key[1]) is None:
            child = {}
        put(child, key[1:], value)
        value = child
    tree[segment] = value


def plain(value: Any) -> Value:
    """Copy a value as only what JSON can hold. Arrays and tensors become lists."""
    if isinstance(value, Enum):
        return value.name
    if hasattr(type(value), "tolist"):
        return plain(value.tolist())
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping):
        return {plain(name): plain(child) for name, child in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else repr(value)


def show(value: Value, width: int = 48) -> str:
    """Write a value on one short line."""
    if value is None:
        return "absent"
    if isinstance(value, dict):
        return f"{{{len(value)} {'key' if len(value) == 1 else 'keys'}}}"
    if isinstance(value, str) and re.fullmatch(r"[^\W\d][\w.:/-]*", value):
        return value
    text = json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, list) and len(text) > width:
        return f"{text[: width - 16]}...] ({len(value)} items)"
    return text if len(text) <= 4 * width else f"{text[: 4 * width]}..."
