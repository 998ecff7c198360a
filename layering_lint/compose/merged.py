"""A composed config: plain values merged as OmegaConf merges them, and the line that set each."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from hydra.core.override_parser.types import Override

from hydra_sim2sim.contract.compare import same
from hydra_sim2sim.tree.provenance import MISSING, Layer, Setter, setters
from hydra_sim2sim.values.keys import Key, Unknown, Value, dotted, get, parse_key, plain, put
from hydra_sim2sim.values.references import Followed
from layering_lint.files.config_file import ConfigFile
from layering_lint.findings import InvalidConfig, Place


@dataclass(frozen=True)
class Part(Layer):
    """A file, at the package in which Hydra puts it."""

    file: ConfigFile

    @classmethod
    def of(cls, config_path: str, file: ConfigFile, package: Key) -> "Part":
        data = file.values
        if isinstance(data, dict) and "defaults" in data:
            data = {name: value for name, value in data.items() if name != "defaults"}
        return cls(config_path, package, data, file)

    def place(self, key: Key) -> Place:
        return self.file.place(key[len(self.package) :])


def place_of(setter: Setter[Part]) -> Place:
    return setter.layer.place(setter.key)


class Config:
    def __init__(self, parts: Iterable[Part]) -> None:
        self.parts = list(parts)
        self.raw: dict[Value, Value] = {}
        """With every `${...}` as it is written."""
        for part in self.parts:
            if not isinstance(part.tree, dict):
                raise InvalidConfig(part.file.at(0), "it holds a list, where Hydra needs keys and values")
            self._merge(part, (), self.raw, part.tree)

    @cached_property
    def followed(self) -> Followed:
        return Followed({name: value for name, value in self.raw.items() if name != "hydra"})

    @cached_property
    def values(self) -> Value:
        """What is compared: plain references are followed, and the rest is text."""
        return copied(self.followed.values)

    def setter(self, key: Key) -> Setter[Part] | None:
        """The file that has the last word on a key."""
        return next(reversed(setters(self.parts, key)), None)

    def apply(self, override: Override, backend: ConfigFile) -> None:
        """Apply an override as Hydra does: a mapping is merged in, at every depth, and anything else replaces."""
        key, value = parse_key(override.key_or_group), plain(override.value())
        if override.is_delete():
            if isinstance(parent := get(self.raw, key[:-1]), dict):
                parent.pop(key[-1], None)
        elif isinstance(value, dict) and isinstance(get(self.raw, key), dict):
            part = Part(str(override.input_line), key, value, backend)
            self._merge(part, (), self.raw, part.tree)
        else:
            put(self.raw, key, value)

    def _merge(self, part: Part, key: Key, into: dict[Value, Value], values: dict[Value, Value]) -> None:
        for name, new in values.items():
            old = into.get(name)
            if isinstance(old, str) and "${" in old and (isinstance(new, dict | list) or new == MISSING):
                old = into[name] = self._referred((*key, name), old)
            if isinstance(old, dict) and isinstance(new, dict):
                self._merge(part, (*key, name), old, new)
            elif {type(old), type(new)} == {dict, list}:
                kinds = ("a mapping", "a list") if isinstance(new, dict) else ("a list", "a mapping")
                message = "{} is {} here and {} in an earlier file, which Hydra cannot merge"
                raise InvalidConfig(part.place((*key, name)), message.format(dotted((*key, name)), *kinds))
            elif new != MISSING or name not in into:
                into[name] = copied(new)

    def _referred(self, key: Key, text: str) -> Value:
        """OmegaConf merges into a copy of the container that a reference names at that moment."""
        followed = Followed(self.raw)
        if not isinstance(get(followed.values, key), dict | list):
            return text
        found = (get(self.raw, link) for link in followed.chain(key))
        return copied(next((value for value in found if isinstance(value, dict | list)), text))


def copied(value: Value) -> Value:
    if isinstance(value, dict):
        return {name: copied(child) for name, child in value.items()}
    if isinstance(value, list):
        return [copied(item) for item in value]
    return str(value) if isinstance(value, Unknown) else value


def equal(one: Value, other: Value, *, exact: bool) -> bool:
    """Whether two values are the same. Only if `exact` does 1 differ from 1.0."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(equal(one[name], other[name], exact=exact) for name in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(equal(*pair, exact=exact) for pair in zip(one, other, strict=True))
    return same(one, other) and (not exact or type(one) is type(other))
