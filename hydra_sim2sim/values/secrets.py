"""Which config values are secrets, going by the names of their keys alone."""

import re

from hydra_sim2sim.values.keys import Key, Value

_SECRET_KEY = re.compile(
    r"""
    ( password | passwd | passphrase | secret | credential | webhook(_url)? | authorization
    | (?<![a-z]) (api|access|private|secret|license|wandb|openai) [._]? key
    | (?<![a-z]) (api|access|auth|hf) [._]? token
    ) s? (_\d+)? (\.|$)
    | (?<![a-z]) (?<!pad_|bos_|eos_|unk_|sep_|cls_) (?<!mask_) (token|pwd) $
    """,
    re.VERBOSE,
)
"""It is matched against a dotted key in snake case. `num_tokens` and `policy_obs_key` are a model's, and no secrets."""
_BARE_CALL = re.compile(r"\?\?\?|\$\{[\w.]+:[^,]*\}")
"""An expression with no default in it, such as `${oc.env:API_KEY}`, gives nothing away."""


def is_secret(key: Key, value: Value) -> bool:
    """Tell whether a value is text or a whole number, at or under a key that is named like a secret."""
    if not isinstance(value, str | int) or isinstance(value, bool) or value == "" or _BARE_CALL.fullmatch(str(value)):
        return False
    names = ".".join(segment for segment in key if isinstance(segment, str))
    return _SECRET_KEY.search(re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", names).lower()) is not None


def masked(key: Key, value: Value) -> Value:
    """Return a value as it may be printed."""
    if isinstance(value, dict):
        return {name: masked((*key, name), child) for name, child in value.items()}
    if isinstance(value, list):
        return [masked(key, item) for item in value]
    return "hidden" if is_secret(key, value) else value
