"""What a file's name says about whether it holds weights. Only whole words count: "locomotion" is not "motion"."""

import re
from pathlib import PurePath

_WEIGHTS = frozenset((".pt", ".pth", ".ckpt", ".safetensors", ".msgpack", ".keras", ".ocdbt"))
"""A file with one of these suffixes is a checkpoint, whatever its name."""
_ARCHIVES = frozenset((".zip", ".pkl", ".pickle"))
"""A file with one of these is, unless it is named for other data. Any other suffix needs a telling name."""
_EXPORTS = frozenset((".onnx", ".jit", ".engine", ".tflite", ".mnn"))
_DOCUMENTS = re.compile(
    r"\.(py|pyc|ipynb|sh|md|rst|txt|log|out|err|csv|tsv|jsonl|ya?ml|toml|ini|html|pdf|diff|xml|urdf|usda?|mjb|stl|obj"
    r"|png|jpe?g|gif|svg|mp4|webm|avi|mov|tmp|lock)$|tfevents"
)
_JSON_WEIGHTS = re.compile(r"(model|weights|checkpoint|ckpt|policy)[-_]?\d*\.json")
_CHECKPOINT_FOLDERS = ("checkpoints", "checkpoint", "ckpt", "ckpts", "models", "weights", "nn")
_WEIGHTS_WORD = re.compile(r"\b(model|weight|checkpoint|ckpt|policy|actor|agent|learner)s?\b")
_TELLING_START = re.compile(r"(best|last|latest|final|params|state|ppo|sac|epoch|step|iter(ation)?)\b|\d+$")
_DATA_WORD = re.compile(
    r"\b(rollout|traj|trajectory|trajectories|replay|buffer|metric|result|motion|dataset|log|video|config|cfg)s?\b"
    r"|^(obs|observations|states|actions|episodes?)\b"
)


def is_checkpoint(file: PurePath) -> bool:
    """Whether a file's name, with its folder's, is that of a checkpoint or an exported policy."""
    if not may_hold_weights(file):
        return False
    if has_weights_suffix(file) or file.suffix.lower() in _EXPORTS:
        return True
    parent, words = file.parent.name.lower(), _words(file.stem)
    if parent == "params" or is_named_for_data(file):
        return False
    is_telling = parent in _CHECKPOINT_FOLDERS or _WEIGHTS_WORD.search(words) or _TELLING_START.match(words)
    return bool(is_telling) or file.suffix.lower() in _ARCHIVES


def may_hold_weights(file: PurePath) -> bool:
    """False only for documents, and for JSON that is not named for weights."""
    if file.suffix.lower() == ".json":
        return bool(_JSON_WEIGHTS.fullmatch(file.name.lower()))
    return not is_document(file)


def has_weights_suffix(file: PurePath) -> bool:
    """As in `model.pt` and `model.pth.tar`."""
    return any(suffix.lower() in _WEIGHTS for suffix in file.suffixes)


def is_named_for_data(file: PurePath) -> bool:
    """As `rollout.pt` and `state_log.npz` are, and `motion_policy.zip` is not."""
    words = _words(file.stem)
    return bool(_DATA_WORD.search(words)) and not _WEIGHTS_WORD.search(words)


def is_document(file: PurePath) -> bool:
    """Whether a file is code, a log, a picture or something else that is surely no checkpoint."""
    return bool(_DOCUMENTS.search(file.name.lower()))


def is_export(file: PurePath) -> bool:
    """Whether a path inside a run is that of an exported policy, such as `policy.onnx` or `exported/policy.pt`."""
    in_exports = re.search(r"\b(export(s|ed)?|deploy(ed|ment)?|jit)\b", _words(file.as_posix()))
    return bool(in_exports or _EXPORTS.intersection(file.suffixes))


def _words(name: str) -> str:
    return " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name)).lower()
