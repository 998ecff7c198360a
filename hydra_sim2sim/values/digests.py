"""What a sidecar holds in place of a secret that must stay comparable.

A whole hash gives a PIN or a password away to anyone who tries candidates, salted or not. So a digest keeps only the
first byte of the SHA-256 of a short value, which one in 256 of all candidates shares. It has no salt, because the
digests of several runs would then narrow the candidates down.
"""

import hashlib
import re

from hydra_sim2sim.values.keys import Value
from hydra_sim2sim.values.paths import without_folders

_DIGEST = re.compile(r"\$\{sha256:((?:[0-9a-f]{2})+)\}")


def digest(secret: Value) -> str:
    """One byte, and one more for each 16 characters, up to four. A path counts by its file name."""
    text = without_folders(str(secret))
    return f"${{sha256:{_sha256(text)[: 2 * min(1 + len(text) // 16, 4)]}}}"


def is_digest(value: Value) -> bool:
    return isinstance(value, str) and _DIGEST.fullmatch(value) is not None


def is_short(value: Value) -> bool:
    """Whether a value is a digest of one byte, which another value fits too often to be called equal."""
    return is_digest(value) and len(value) == len(digest(""))


def matches(a: Value, b: Value) -> bool:
    """Whether two values, one or both of them digests, stand for the same. Format 1 kept the whole hash."""
    return any(ours.startswith(theirs) or theirs.startswith(ours) for ours in _hashes(a) for theirs in _hashes(b))


def _hashes(value: Value) -> set[str]:
    if value is None or isinstance(value, dict | list):
        return set()
    found = _DIGEST.fullmatch(str(value))
    return {found[1]} if found else {_sha256(str(value)), _sha256(without_folders(str(value)))}


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
