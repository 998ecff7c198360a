"""Which config values are secrets, going by the words of their keys and by their own text.

"Key", "token" and "pass" are also words of models and filters, as in `policy_obs_key`, `num_tokens` and `low_pass`.
They mean a secret only with more evidence.
"""

import re
from functools import lru_cache

from hydra_sim2sim.values.digests import is_digest
from hydra_sim2sim.values.keys import Key, Unknown, Value

_SERVICE = (
    r"(api|access|secret|private|license|auth|oauth|bearer|refresh|signing|encryption|ssh|db|smtp|bot|wandb|hf"
    r"|huggingface|openai|anthropic|gemini|aws|azure|gcp|github|gitlab|slack|discord|telegram|comet|neptune|mlflow)"
)
_SECRET = (
    r"\b(\w*pass(word|wd|phrase|code)|pwd|secret|credential|webhook( url)?|authorization"
    rf"|{_SERVICE} ?(key|token|pass))s?\b"
)
_SECRET_WORD = re.compile(rf"{_SECRET}|\b(token|key)s? {_SERVICE}\b")
_SECRET_NAME = re.compile(rf"{_SECRET}$")
_OF_A_MODEL = re.compile(
    r"\b(n|num|max|per|pad|bos|eos|unk|sep|cls|mask|start|end|action) token$"
    r"|\b(low|high|band|forward|backward|first|second|single|multi|render|per) pass$"
)
_GENERATED = re.compile(r"(?=[A-Za-z]*\d+[A-Za-z])[A-Za-z\d]{16}|[A-Za-z\d]{30}|[\da-f]{8}(-[\da-f]{4}){4}")
"""Text that a machine drew at random."""
_SECRET_IN_TEXT = re.compile(
    r"://([^/\s:@]*:[^/\s@$]+|[^/\s@$]{16,})@"
    r"|(api[-_]?key|token|password|secret|signature)=[^&$\s]"
    rf"|--({_SERVICE}[-_])*(token|password|secret|{_SERVICE}[-_]?key)\s+[^-$\s]"
    r"|\b(bearer|authorization: *(basic|token)) +[^$\s]",
    re.IGNORECASE,
)
_DEFAULT = re.compile(r"\$\{[\w.]+: *([\w./-]+) *, *(?!null *\}|'' *\}|\"\" *\})([^$}\s][^}]*)")
"""A name and its default, as in `${oc.env:API_KEY,hunter2}`."""
_BARE_CALL = re.compile(r"\?\?\?|\$\{[\w.]+:[^,]*\}")


def is_secret(key: Key, value: Value) -> bool:
    """Whether one value is a secret by its key, or is a URL, a header or a command with one in it."""
    if not can_be_secret(value) or (isinstance(value, Unknown) and _BARE_CALL.fullmatch(value)):
        return False
    names, is_text = _names(key), isinstance(value, str)
    if any(map(_SECRET_NAME.search, names)) or (names and re.search(r"\bpins?$", names[-1])):
        return True
    words = " ".join(names)
    if not is_text:  # Such as `secret_dim: 1024`, or the weight of a reward called `ball_pass`.
        return value > 999 and _ends_like_a_secret(words)
    if _SECRET_WORD.search(words) or _ends_like_a_secret(words) or _SECRET_IN_TEXT.search(value):
        return True
    if any(is_secret((name,), default) for name, default in _DEFAULT.findall(value)):
        return True
    if any(name.endswith("tokens") for name in names) and re.search(r"(?=[A-Za-z]*\d)[A-Za-z\d]{8}", value):
        return True
    return bool(re.search(r"\b(token|key|auth)s?\b", words) and _GENERATED.search(value))


def masked(key: Key, value: Value) -> Value:
    """A value as it may be printed."""
    if isinstance(value, dict):
        return {name: masked((*key, name), child) for name, child in value.items()}
    if isinstance(value, list):
        return [masked(key, item) for item in value]
    return "hidden" if is_secret(key, value) else value


def can_be_secret(value: Value) -> bool:
    """Text and whole numbers can; flags, fractions and digests cannot."""
    return isinstance(value, str | int) and not isinstance(value, bool) and value != "" and not is_digest(value)


def _ends_like_a_secret(words: str) -> bool:
    return bool(re.search(r"\b(token|pass|auth)$", words)) and not _OF_A_MODEL.search(words)


def _names(key: Key) -> list[str]:
    return [_words(segment) for segment in key if isinstance(segment, str)]


@lru_cache(maxsize=4096)
def _words(name: str) -> str:
    """`WANDB_API_KEY_2` and `wandbApiKey` are both "wandb api key"."""
    return " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)).lower()
