"""Read JSON and YAML as data, within limits. Nothing in a file is ever constructed or run."""

import gc
import json
import re
from itertools import islice
from pathlib import Path
from typing import Any

import yaml  # OmegaConf's own parser, so that values read as they do in Hydra.

from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.values.keys import Value, children, plain, walk
from hydra_sim2sim.values.tags import tagged_value

MAX_BYTES = 50_000_000
MAX_DEPTH = 100
MAX_VALUES = 100_000
"""In a saved config. Two of this size compare in seconds."""
MAX_ALIASED = 100_000
"""Values that YAML aliases may add to a document."""

COPY_AGAIN = "Copy the file again from where the run was made."
_SHRINK = "Compare a copy without its largest lists."
_TOO_DEEP = f"it is nested deeper than {MAX_DEPTH} levels"
_TOO_MANY = f"it holds more than the limit of {MAX_VALUES:,} values"
_SafeLoader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class DataLoader(_SafeLoader):
    """Reads `1e-3` as a number and a date as text, like OmegaConf, and a tag as the plain value that it stands for."""

    def untagged(self, _tag: str, node: yaml.Node) -> Value:
        """Construct a tagged node as the plain value that it stands for."""
        if isinstance(node, yaml.MappingNode):
            return tagged_value(node.tag, self.construct_mapping(node, deep=True))
        if isinstance(node, yaml.SequenceNode):
            return tagged_value(node.tag, self.construct_sequence(node, deep=True))
        return tagged_value(node.tag, node.value)


DataLoader.add_multi_constructor("", DataLoader.untagged)
DataLoader.add_constructor("tag:yaml.org,2002:set", lambda loader, node: list(loader.construct_mapping(node)))
DataLoader.add_constructor("tag:yaml.org,2002:timestamp", DataLoader.construct_scalar)
DataLoader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?\d+(_\d+)*(\.[\d_]*)?[eE][-+]?\d+$"), list("-+0123456789")
)


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    """Read a UTF-8 file of at most `limit` bytes."""
    try:
        if path.stat().st_size > limit:
            raise Sim2SimError(f"Cannot read {path}: it is larger than the limit of {limit // 1_000_000} MB.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise Sim2SimError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise Sim2SimError(f"Cannot read {path}: it is not UTF-8 text. Save it as UTF-8.") from None


def read_mapping(path: Path) -> dict[Value, Value]:
    """Read the mapping in a saved config, which is JSON or YAML."""
    document = parse_mapping(read_text(path), path)
    if any(islice(walk(document), MAX_VALUES + 1, None)):
        raise Sim2SimError(f"Cannot read {path}: {_TOO_MANY}. {_SHRINK}")
    return document


def parse_mapping(text: str, path: Path, way_out: str = COPY_AGAIN) -> dict[Value, Value]:
    """Parse a file's text, as JSON or YAML by its suffix. `way_out` ends the message of an error."""
    try:
        if not text.strip():
            raise ValueError("it is empty")
        document = _parse_json(text) if path.suffix.lower() == ".json" else _parse_yaml(text)
        if not isinstance(document, dict):
            raise ValueError("it does not hold a mapping of keys to values")
    except (ValueError, yaml.YAMLError) as error:
        cause = " ".join(str(error).replace('in "<unicode string>",', "at").split())
        raise Sim2SimError(f"Cannot read {path}: {cause}. {_SHRINK if cause == _TOO_MANY else way_out}") from None
    return document


def shows_sorting(document: Value) -> bool:
    """Tell whether a document's writer sorted the keys, as `yaml.dump` and W&B do. Their order then says nothing.

    A few mappings may have escaped: an `OrderedDict`, or the top level after a line was added by hand.
    """
    shapes = {tuple(value): _is_sorted(list(value)) for key, value in walk(document) if key and isinstance(value, dict)}
    telling = [is_sorted for names, is_sorted in shapes.items() if len(names) > 2]
    if all(shapes.values()):
        return len(telling) > 1 or _is_sorted(list(document))
    return sum(telling) >= max(4, 0.8 * len(telling))


def _is_sorted(names: list[Value]) -> bool:
    if len({isinstance(name, str) for name in names}) > 1 or None in names:
        return True  # Keys that cannot be sorted are left as they come.
    numbers = [int(name) for name in names if re.fullmatch(r"-?\d{1,18}", str(name))]
    return names == sorted(names) or (len(numbers) == len(names) and numbers == sorted(numbers))


def _parse_json(text: str) -> Value:
    try:
        document = json.loads(text)
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    except json.JSONDecodeError as error:
        raise ValueError(f"it is truncated or not valid JSON ({error})") from None
    level = [document]
    for _ in range(MAX_DEPTH):
        level = [child for value in level for _, child in children(value) if isinstance(child, dict | list)]
    if level:
        raise ValueError(_TOO_DEEP)
    return document


def _parse_yaml(text: str) -> Value:
    check_yaml_limits(text, max_events=3 * MAX_VALUES + 9)  # A value takes at most its key, a start and an end.
    was_collecting = gc.isenabled()
    gc.disable()  # Looking for cycles among the new nodes would take three quarters of the time.
    try:
        return plain(yaml.load(text, DataLoader))
    finally:
        if was_collecting:
            gc.enable()


def check_yaml_limits(text: str, max_events: int | None = None) -> None:
    """Raise ValueError for deep nesting or an alias explosion, before anything is built, and YAMLError for bad YAML."""
    anchors: dict[str | None, tuple[int, int]] = {}  # The size and the height of each finished anchor.
    stack: list[list[Any]] = [[None, 0, 0]]  # The anchor, size and height of each open collection.
    aliased = 0
    for number, event in enumerate(yaml.parse(text, _SafeLoader)):
        if number == max_events:
            raise ValueError(_TOO_MANY)
        size, height = 1, 0
        if isinstance(event, yaml.CollectionStartEvent):
            anchors.pop(event.anchor, None)
            stack.append([event.anchor, 0, 0])
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, size, height = stack.pop()
            anchors[anchor] = size, height = size, height + 1
        elif isinstance(event, yaml.AliasEvent):
            if any(event.anchor == anchor for anchor, _, _ in stack):
                raise ValueError(f"the alias *{event.anchor} is inside its own anchor")
            size, height = anchors.get(event.anchor, (1, 0))
            aliased += size
            if aliased > MAX_ALIASED:
                raise ValueError(f"its aliases expand to more than {MAX_ALIASED:,} values")
        stack[-1][1] += size
        stack[-1][2] = max(stack[-1][2], height)
        if len(stack) - 1 + height > MAX_DEPTH:
            raise ValueError(_TOO_DEEP)
