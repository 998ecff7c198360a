"""Follow plain `${a.b}` references in a config without running anything."""

import re
from collections.abc import Iterator

from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.values.keys import Index, Key, Unknown, Value, get, spelling

MAX_EXPANSION = 2_000_000
"""Values and characters that references may add to a config."""

_PATH = r"\s*(\.*)([^\s:,(){}'\"$\\]+)\s*"
_PLAIN = re.compile(_PATH)
_SELECT = re.compile(rf"\s*oc\.select:{_PATH}(?:,.*)?")
"""A reference with a default. It is followed when its key is there."""
_TOKEN = re.compile(r"\\\\|\\\$\{|\$\{|[{}]")
_NOWHERE = object()


class Followed:
    """A config with its references filled in. What cannot be is `Unknown`, with the references inside it filled in."""

    def __init__(self, raw: Value) -> None:
        self._raw = raw
        self._done: dict[Key, Value] = {}
        self._references: dict[Key, list[Key]] = {}
        self._budget = MAX_EXPANSION
        try:
            self.values: Value = self._value((), raw)
        except RecursionError:
            raise Sim2SimError("its ${...} references are nested too deeply to follow.") from None

    def chain(self, key: Key) -> list[Key]:
        """List `key`, then every key that its value was taken from, nearest first."""
        chain = [key]
        for link in chain:
            for depth in range(1, len(link) + 1):
                further = ((*reference, *link[depth:]) for reference in self._references.get(link[:depth], ()))
                chain.extend(found for found in further if found not in chain and len(chain) < 1000)
        return chain

    def _value(self, key: Key, raw: Value) -> Value:
        if isinstance(raw, dict):
            return {name: self._value((*key, name), child) for name, child in raw.items()}
        if isinstance(raw, list):
            return [self._value((*key, Index(position)), item) for position, item in enumerate(raw)]
        if raw == "???":
            return Unknown(raw)
        if not isinstance(raw, str) or "${" not in raw:
            return raw
        if key not in self._done:
            self._done[key] = Unknown(raw)  # What a cycle finds.
            self._done[key] = self._text(key, raw)
        return self._done[key]

    def _text(self, key: Key, text: str) -> Value:
        pieces = [self._interpolation(key, piece) if inside else piece for piece, inside in _split(text)]
        if len(pieces) == 1 and text.startswith("${"):
            return pieces[0] if pieces[0] is not text else Unknown(text)
        joined = "".join(map(str, pieces))
        return Unknown(joined) if "${" in joined or any(isinstance(piece, Unknown) for piece in pieces) else joined

    def _interpolation(self, key: Key, body: str) -> Value:
        body = str(self._text(key, body)) if "${" in body else body
        if match := _PLAIN.fullmatch(body) or _SELECT.fullmatch(body):
            dots, path = match.groups()
            start = key[: -len(dots)] if dots else ()
            reference = (*start, *re.findall(r"[^.\[\]]+", path))
            value = self._look_up(reference) if len(dots) <= len(key) else _NOWHERE
            if value is not _NOWHERE and (match.re is _PLAIN or value != "???"):
                self._references.setdefault(key, []).append(reference)
                return self._copy(value)
        return Unknown(f"${{{body}}}")

    def _look_up(self, reference: Key) -> Value:
        key: Key = ()
        raw = self._raw
        for depth, segment in enumerate(reference):
            if isinstance(raw, str):
                return get(self._value(key, raw), reference[depth:], _NOWHERE)
            own = spelling(raw, segment)
            if own is None:
                return _NOWHERE
            key, raw = (*key, own), raw[own]
        return self._value(key, raw)

    def _copy(self, value: Value) -> Value:
        self._budget -= len(value) + 1 if isinstance(value, str) else 10
        if self._budget < 0:
            raise Sim2SimError("its ${...} references expand to far more than any config holds.")
        if isinstance(value, dict):
            return {name: self._copy(child) for name, child in value.items()}
        return [self._copy(item) for item in value] if isinstance(value, list) else value


def _split(text: str) -> Iterator[tuple[str, bool]]:
    """Cut text into literal pieces and the bodies of its outermost interpolations, which are marked True."""
    depth = start = opened = 0
    for token in _TOKEN.finditer(text):
        if token[0] == "${" or (token[0] == "{" and depth):
            opened = opened if depth else token.start()
            depth += 1
        elif token[0] == "}" and depth:
            depth -= 1
            if not depth:
                if opened > start:
                    yield text[start:opened], False
                yield text[opened + 2 : token.start()], True
                start = token.end()
    if start < len(text):
        yield text[start:] if start else text, False
