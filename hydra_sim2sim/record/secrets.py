"""Keep secrets out of a sidecar, which people share with their checkpoints."""

import re

from hydra_sim2sim.contract.rules import Contract
from hydra_sim2sim.job.live_config import LiveConfig, job_resolver_calls
from hydra_sim2sim.runs.same_task import names_the_task
from hydra_sim2sim.values.digests import digest
from hydra_sim2sim.values.keys import Key, Unknown, Value, get, put, walk
from hydra_sim2sim.values.secrets import can_be_secret, is_secret

HIDDEN = Unknown("${hidden:}")
"""Stands for a secret at a key that is not checked."""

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
    texts = {str(value) for key, value in walk(values) if is_secret(key, value) and len(str(value)) >= 6}
    for key, call in {**job_resolver_calls(), **live.resolved}.items():
        given = get(values, key)
        secret = {inner: value for inner, value in walk(given, key) if _may_be_secret(inner, value, call)}
        if contract.level(key).protected:
            for inner, value in secret.items():
                put(values, inner, digest(value))
        elif secret or type(given) is str:  # The app has resolved its config. The call says as much, and hides more.
            put(values, key, call)
    secrets = {key for key, value in walk(values) if is_secret(key, value)}
    for key, value in list(walk(values)) if secrets or texts else ():
        is_copy = isinstance(value, str) and _holds_any(value, texts) and not names_the_task(key, contract)
        if can_be_secret(value) and (is_copy or not secrets.isdisjoint(live.chain(key))):
            put(values, key, digest(value) if contract.level(key).checked and type(value) is not Unknown else HIDDEN)


def _holds_any(value: str, secrets: set[str]) -> bool:
    """A password that is a plain word, such as "unitree", is only a coincidence inside a longer name or a path."""
    names = re.findall(r"[\w./-]+", value)
    return any(text in (names if text.isalpha() and len(text) < 16 else value) for text in secrets)


def _may_be_secret(key: Key, value: Value, call: str) -> bool:
    """Whether a resolver's result may be a secret. A gain or a layer's width from the environment is not."""
    if not can_be_secret(value) or isinstance(value, Unknown):
        return False
    if all(map(_COMPUTING.fullmatch, _RESOLVER.findall(call))) and not re.search("environ|getenv|open", call):
        return False
    words = re.findall(r"[\w.-]+", call)
    if is_secret(key, value) or any(is_secret((word,), value) for word in words):
        return True
    return not _SETTING.fullmatch(str(value)) and str(value) not in words
