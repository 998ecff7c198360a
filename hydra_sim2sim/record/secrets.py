"""Keep secrets out of a sidecar, which people share with their checkpoints."""

import re

from hydra_sim2sim.contract.rules import Contract
from hydra_sim2sim.job.live_config import LiveConfig, job_resolver_calls
from hydra_sim2sim.values.digests import digest, is_digest
from hydra_sim2sim.values.keys import Key, Unknown, Value, get, put, walk

HIDDEN = Unknown("${hidden:}")
"""Stands for a secret at a key that is not checked."""

_SECRET_NAME = re.compile(
    r"(^|_)((api|access|secret|private|license|auth|signing|wandb|ssh)_?key|\w*pass(word|wd|phrase|code)|pwd|pin|secret"
    r"|credential|webhook(_url)?|authorization|(access|auth|api)?token)s?$|(^|_)(secrets|credentials)_"
)
_MODEL_TOKEN = re.compile(r"tokens$|(^|_)(n|num|max|per|pad|bos|eos|unk|sep|cls|mask|start|end|action)_token$")
_SECRET_IN_TEXT = re.compile(
    r"://([^/\s:@]*:[^/\s@$]+|[^/\s@$]{16,})@|(api_?key|token|password|secret|signature)=[^&$\s]", re.IGNORECASE
)
_BARE_CALL = re.compile(r"\?\?\?|\$\{[\w.]+:[^,]*\}")
_RESOLVER = re.compile(r"\$\{\s*([\w.-]+)\s*:")
_COMPUTING = re.compile(
    r"oc\.(decode|select|create|dict\.\w+)|hydra|now|eval|if|eq|contains|resolve_default|len|sum|add|sub|mul|div|int"
)
"""Resolvers that bring in nothing from outside the config and the job."""
_SETTING = re.compile(r"[-+]?(\d{1,3}|\d*\.\d+|\d+\.|[\d.]+e[-+]?\d+|inf|nan)|true|false|none|", re.IGNORECASE)
"""Values that no PIN or password looks like."""


def hide_secrets(live: LiveConfig, contract: Contract) -> None:
    """Replace each secret in `live.values`: by a digest where the key must stay comparable, or else by a mark."""
    values = live.values
    texts = {str(value) for key, value in walk(values) if _is_secret(key, value) and len(str(value)) >= 6}
    for key, call in {**job_resolver_calls(), **live.resolved}.items():
        given = get(values, key)
        secret = {inner: value for inner, value in walk(given, key) if _may_be_secret(inner, value, call)}
        if contract.level(key).protected:
            for inner, value in secret.items():
                put(values, inner, digest(value))
        elif secret or type(given) is str:  # The app has resolved its config. The call says as much, and hides more.
            put(values, key, call)
    secrets = {key for key, value in walk(values) if _is_secret(key, value)}
    for key, value in list(walk(values)) if secrets or texts else ():
        is_copy = isinstance(value, str) and any(text in value for text in texts)
        if _is_leaf(value) and (is_copy or not secrets.isdisjoint(live.chain(key))):
            put(values, key, digest(value) if contract.level(key).checked and type(value) is not Unknown else HIDDEN)


def _is_leaf(value: Value) -> bool:
    return isinstance(value, str | int) and not isinstance(value, bool) and value != "" and not is_digest(value)


def _is_secret(key: Key, value: Value) -> bool:
    """Whether a value is a secret by its key's name, or is a URL or a command with one in it."""
    if not _is_leaf(value) or (isinstance(value, Unknown) and _BARE_CALL.fullmatch(value)):
        return False
    return _names_a_secret(*key) or bool(_SECRET_IN_TEXT.search(str(value)))


def _names_a_secret(*names: Value) -> bool:
    text = "_".join(name for name in names if isinstance(name, str))
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", "_", text).lower()
    return bool(_SECRET_NAME.search(words)) and not _MODEL_TOKEN.search(words)


def _may_be_secret(key: Key, value: Value, call: str) -> bool:
    """Whether a resolver's result may be a secret. A gain or a layer's width from the environment is not."""
    if not _is_leaf(value) or isinstance(value, Unknown):
        return False
    if all(map(_COMPUTING.fullmatch, _RESOLVER.findall(call))) and not re.search("environ|getenv|open", call):
        return False
    words = re.findall(r"[\w.-]+", call)
    if _names_a_secret(*key) or any(map(_names_a_secret, words)):
        return True
    return not _SETTING.fullmatch(str(value)) and str(value) not in words
