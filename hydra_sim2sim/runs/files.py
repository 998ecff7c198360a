"""The files in a run's folder, and their hashes. A checkpoint is never parsed."""

import contextlib
import hashlib
import os
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

WEIGHTS = (".pt", ".pth", ".ckpt", ".safetensors", ".msgpack", ".keras", ".ocdbt")
SUFFIXES = (*WEIGHTS, ".zip", ".pkl", ".npz", ".bin")
"""The files that a folder stands for, unless a pattern names them."""

DOCUMENT = re.compile(r"\.(py|ipynb|sh|md|txt|log|csv|ya?ml|toml|diff|xml|urdf|png|mp4)$|tfevents", re.IGNORECASE)
"""The names of files that surely hold no weights."""

_OTHER_RUN = ("run_config.json", ".hydra/config.yaml", "params/env.yaml")
_SETTLED_NS = 20_000_000
"""A file changed more recently than this could change again within the same tick of its clock."""
_hashes: dict[tuple[int, ...], str] = {}


@dataclass(frozen=True)
class SeenFiles:
    """What a job saw in its folder. Both mappings lead from a path inside the run to the file's hash."""

    before: dict[str, str]
    written: dict[str, str] = field(default_factory=dict)
    """The files at the job's end whose content was not there at its start."""
    ended: bool = False
    from_job_start: bool = True
    """False if `before` was listed by the app's own tracker, which may have started after the app saved something."""
    sampled: bool = False
    """Whether the hashes are those of format 2."""

    def may_have_written(self, file: Path) -> bool:
        """Tell whether a file's content was new at the job's end, or is new to a job that has no end."""
        return self._hash(file) in self._new or not (self.ended or self.found(file))

    def found(self, file: Path) -> bool:
        """Tell whether a file's content was there at the job's start."""
        return self._hash(file) in self._old

    @property
    def _hash(self) -> Callable[[Path], str]:
        return _sampled_hash if self.sampled else whole_hash

    @cached_property
    def _old(self) -> set[str]:
        return set(self.before.values())

    @cached_property
    def _new(self) -> set[str]:
        return set(self.written.values())


def checkpoint_files(folder: Path, files: str = "") -> list[Path]:
    """List the checkpoints in a run's folder, at any depth, with `model_9.pt` before `model_10.pt`.

    Args:
        folder: The run's folder, or one inside it.
        files: A glob for their names. If nothing matches it, the usual suffixes count, and failing those, `.onnx`.
    """
    every = list(_files(folder))
    matching = [file for file in every if files and file.match(files)]
    found = [file for file in matching or every if has_suffix(file)] or matching
    return sorted(found or (file for file in every if file.suffix == ".onnx"), key=_order)


def has_suffix(file: str | Path, suffixes: tuple[str, ...] = SUFFIXES) -> bool:
    """Tell whether a file is named like a checkpoint, as `model.pt` and `model.pth.tar` are."""
    return str(file).lower().removesuffix(".tar").endswith(suffixes)


def hashes(folder: Path) -> dict[str, str]:
    """Hash every file of a run but its records, by its path inside the run."""
    found = {}
    for file in _files(folder):
        with contextlib.suppress(OSError):  # A running job may have pruned it.
            found[file.relative_to(folder).as_posix()] = whole_hash(file)
    return found


def whole_hash(file: Path) -> str:
    """Return a file's SHA-256. A process reads a file again only if it has changed."""
    status = file.stat()
    stamp = (status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns, hash(file))
    if stamp in _hashes:
        return _hashes[stamp]
    digest, is_settled = hashlib.sha256(), time.time_ns() - status.st_ctime_ns > _SETTLED_NS
    with file.open("rb", buffering=0) as stream:
        while block := stream.read(1 << 18):
            digest.update(block)
    if is_settled:
        _hashes[stamp] = digest.hexdigest()
    return digest.hexdigest()


def _sampled_hash(file: Path) -> str:
    """Format 2 hashed a file's size and 16 blocks of 4 kB, spread evenly over it."""
    size = file.stat().st_size
    digest = hashlib.sha256(b"%d:" % size)
    with file.open("rb") as stream:
        for block in range(16):
            stream.seek(block * max(size - 4096, 15 * 4096) // 15)
            digest.update(stream.read(4096))
    return digest.hexdigest()[:16]


def _files(folder: Path) -> Iterator[Path]:
    """Leave out records, hidden files, W&B's copies and nested runs; and in a linked folder, all but weights."""
    root, seen = folder.resolve(), set()
    for parent, subfolders, names in os.walk(folder, followlinks=True):
        here, real = Path(parent), Path(parent).resolve()
        is_other_run = here != folder and any(os.path.exists(here / name) for name in _OTHER_RUN)  # noqa: PTH110
        if is_other_run or real in seen or real in root.parents:
            subfolders.clear()
            continue
        seen.add(real)
        subfolders[:] = [name for name in subfolders if not name.startswith((".", "__")) and name != "wandb"]
        is_inside = real.is_relative_to(root)  # A link may lead to a whole data set.
        own = (name for name in names if not name.startswith((".", "run_config.")))
        yield from filter(os.path.isfile, (here / name for name in own if is_inside or has_suffix(name, WEIGHTS)))


def _order(file: Path) -> list[str | int]:
    parts = re.split(r"([0-9]+)", file.as_posix())
    return [has_suffix(file, WEIGHTS), *(int(part) if place % 2 else part for place, part in enumerate(parts))]
