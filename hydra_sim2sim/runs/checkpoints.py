"""The checkpoints in a run's folder, and their fingerprints. A checkpoint is never parsed."""

import contextlib
import hashlib
import os
import re
import stat
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path, PurePath, PurePosixPath

from hydra_sim2sim.runs import checkpoint_names

_MAX_FOLDERS = 5000
_SAMPLES, _SAMPLE_BYTES = 16, 4096

_NUMBERED = re.compile(r"model_\d+\.pt")
_OTHER_RUN = ("run_config.json", ".hydra/config.yaml", "params/env.yaml")


Stamps = dict[str, tuple[int, int]]
"""By path inside the run: a file's time of change and its size."""


def checkpoint_files(folder: Path) -> list[Path]:
    """The checkpoints in a run's folder, at any depth, with `model_9.pt` before `model_10.pt`."""
    return [folder / name for name in among(stamps(folder))]


def among(names: Iterable[str]) -> list[str]:
    """The checkpoints among the paths inside a run. Those that are named for other data come first.

    Beside a file such as `model.pt`, only the suffixes of weights count. Exports count only if there is nothing else.
    """
    files = [file for file in map(PurePosixPath, names) if checkpoint_names.is_checkpoint(file)]
    trained = [file for file in files if not is_export(file, files)]
    weights = [file for file in trained if checkpoint_names.has_weights_suffix(file)]
    if not all(map(checkpoint_names.is_named_for_data, weights)):
        trained = weights
    return [str(file) for file in sorted(trained or files, key=_order)]


def is_export(file: PurePath, others: Iterable[PurePath]) -> bool:
    """Whether a path inside a run is one that play jobs write. Beside rsl-rl's `model_9.pt`, `policy.pt` is one."""
    if file.name == "policy.pt" and any(_NUMBERED.fullmatch(each.name) for each in others):
        return True
    return checkpoint_names.is_export(file)


def stamps(folder: Path) -> Stamps:
    """Of every file that could hold weights, named like a checkpoint or not."""
    found = {}
    for file in filter(checkpoint_names.may_hold_weights, _files(folder)):
        with contextlib.suppress(OSError):  # A running job may have pruned it.
            if stat.S_ISREG((status := file.stat()).st_mode):
                found[file.relative_to(folder).as_posix()] = status.st_mtime_ns, status.st_size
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


def _order(file: PurePath) -> list[str | int]:
    parts = re.split(r"([0-9]+)", file.as_posix())
    natural = (int(part) if place % 2 else part for place, part in enumerate(parts))
    return [not checkpoint_names.is_named_for_data(file), *natural]
