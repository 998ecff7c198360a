"""Which files of a run are checkpoints, going by their names. A checkpoint is never parsed."""

import contextlib
import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path, PurePath

_MAX_FOLDERS = 5000
_SAMPLES, _SAMPLE_BYTES = 16, 4096

_WEIGHTS = frozenset((".pt", ".pth", ".ckpt", ".safetensors", ".msgpack", ".keras", ".ocdbt"))
"""Suffixes of checkpoints. Others, such as `.zip` and `.pkl`, need a telling name too."""
_EXPORTS = frozenset((".onnx", ".jit", ".engine", ".tflite", ".mnn"))
_DOCUMENTS = re.compile(
    r"\.(py|pyc|ipynb|sh|md|rst|txt|log|out|err|csv|tsv|jsonl|ya?ml|toml|ini|html|pdf|diff|xml|urdf|usda?|mjb|stl|obj"
    r"|png|jpe?g|gif|svg|mp4|webm|avi|mov|tmp|lock)$|tfevents"
)
_TELLING = re.compile(
    r"model|weights|checkpoint|ckpt|policy|actor|agent|learner|^(best|last|latest|final|params|state|ppo|sac)"
    r"|^(\d+|(epoch|step|iter)\w*)$"
)
_JSON_WEIGHTS = re.compile(r"(model|weights|checkpoint|ckpt|policy)[-_]?\d*\.json")
_NUMBERED = re.compile(r"model_\d+\.pt")
_ROLLOUT_DATA = re.compile(r"rollout|traj|replay|buffer|metric|result|motion|dataset|^(obs|states|actions|episodes)")
_OTHER_RUN = ("run_config.json", ".hydra/config.yaml", "params/env.yaml")


def checkpoint_files(folder: Path) -> list[Path]:
    """The checkpoints in a run's folder, at any depth, with `model_9.pt` before `model_10.pt`.

    Exports, such as `policy.onnx` and `exported/policy.pt`, count only if there is nothing else: play jobs write them.
    """
    files = [file for file in _files(folder) if is_checkpoint(file) and file.is_file()]
    trained = [file for file in files if not _is_export(file.relative_to(folder))]
    if any(file.name == "policy.onnx" or _NUMBERED.fullmatch(file.name) for file in files):
        trained = [file for file in trained if file.name != "policy.pt"]  # rsl-rl's TorchScript export.
    return sorted(trained or files, key=_natural_order)


def is_checkpoint(file: PurePath) -> bool:
    """Whether a file's name, with its folder's, is that of a checkpoint or an exported policy."""
    name, suffix, parent = file.name.lower(), file.suffix.lower(), file.parent.name.lower()
    if suffix == ".json":
        return bool(_JSON_WEIGHTS.fullmatch(name))
    if is_document(file) or parent == "params" or (_ROLLOUT_DATA.search(name) and not _TELLING.match(name)):
        return False
    in_checkpoints = parent in ("checkpoints", "checkpoint", "ckpt", "ckpts", "models", "weights", "nn")
    return suffix in _WEIGHTS | _EXPORTS or in_checkpoints or bool(_TELLING.search(name.removesuffix(suffix)))


def is_document(file: PurePath) -> bool:
    """Whether a file is code, a log, a picture or something else that is surely no checkpoint."""
    return bool(_DOCUMENTS.search(file.name.lower()))


def stamps(folder: Path) -> dict[str, tuple[int, int]]:
    """Each checkpoint's path inside the run, with its time of change and its size."""
    found = {}
    for file in checkpoint_files(folder):
        with contextlib.suppress(OSError):  # A running job may have pruned it.
            found[file.relative_to(folder).as_posix()] = (status := file.stat()).st_mtime_ns, status.st_size
    return found


def fingerprints(folder: Path, names: Iterable[str]) -> dict[str, str]:
    marks = {}
    for name in names:
        with contextlib.suppress(OSError):
            marks[name] = _fingerprint(folder / name)
    return marks


def _fingerprint(file: Path) -> str:
    """A digest of a file's size and of 64 kB spread over it, so that a large checkpoint costs no more than a small."""
    with file.open("rb", buffering=0) as stream:
        size = os.fstat(stream.fileno()).st_size
        digest = hashlib.sha256(b"%d:" % size)
        if size <= _SAMPLES * _SAMPLE_BYTES:
            digest.update(stream.read())
        else:
            for sample in range(_SAMPLES):
                stream.seek(sample * (size - _SAMPLE_BYTES) // (_SAMPLES - 1))
                digest.update(stream.read(_SAMPLE_BYTES))
    return digest.hexdigest()[:16]


def _files(folder: Path) -> Iterator[Path]:
    """The files below a folder, but for hidden ones, W&B's copies, and those of other runs inside it."""
    seen = set()
    for parent, subfolders, names in islice(os.walk(folder, followlinks=True), _MAX_FOLDERS):
        here = Path(parent)
        if (real := here.resolve()) in seen or real in folder.resolve().parents:
            subfolders.clear()
            continue
        seen.add(real)
        subfolders[:] = [
            name
            for name in subfolders
            if not name.startswith((".", "__")) and name != "wandb"
            if not any((here / name / marker).exists() for marker in _OTHER_RUN)
        ]
        yield from (here / name for name in names if not name.startswith("."))


def _is_export(file: PurePath) -> bool:
    in_exports = any(re.search("export|deploy|jit", part.lower()) for part in file.parts)
    return in_exports or bool(_EXPORTS.intersection(file.suffixes))


def _natural_order(file: Path) -> list[str | int]:
    return [int(part) if place % 2 else part for place, part in enumerate(re.split(r"([0-9]+)", file.as_posix()))]
