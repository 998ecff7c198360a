"""File locks in a run's `.sim2sim/` folder. The system frees a lock when its process dies, however it dies."""

import contextlib
import hashlib
import os
import socket
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from hydra_sim2sim.errors import Sim2SimError

_FOLDER = ".sim2sim"
_PATIENCE = 120
"""Seconds."""


class Writer(NamedTuple):
    """A tracker that has a record open."""

    record_id: str
    process: str
    tracker_id: str

    @property
    def is_here(self) -> bool:
        return self.process == this_process()


def this_process() -> str:
    """A name that differs between processes, on shared file systems too, and does not show the host's."""
    return hashlib.sha256(f"{socket.gethostname()} {os.getpid()}".encode()).hexdigest()[:8]


@contextlib.contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """Hold while reading and then changing a run's sidecars. Readers need no lock."""
    (folder / _FOLDER).mkdir(parents=True, exist_ok=True)
    try:
        lock = _acquired(folder / _FOLDER / "lock", _PATIENCE)
    except Timeout as error:
        raise Sim2SimError(f"Another process has held {error.lock_file} for {_PATIENCE} s. Is it stuck?") from None
    try:
        yield
    finally:
        lock.release()


def announce(folder: Path, writer: Writer) -> FileLock:
    """Show other jobs that this one is running, for as long as the returned lock is held."""
    return _acquired(folder / _FOLDER / f"{'.'.join(writer)}.lock", _PATIENCE)


def running(folder: Path) -> list[Writer]:
    """The trackers that are alive. The lock files of the rest are removed. Call it within `exclusive`."""
    writers = []
    for file in (folder / _FOLDER).glob("*.*.*.lock"):
        try:
            _acquired(file, 0).release()
        except (Timeout, PermissionError):
            writers.append(Writer(*file.name.split(".")[:3]))
        else:
            file.unlink(missing_ok=True)
    return writers


def _acquired(file: Path, timeout: float) -> FileLock:
    lock = FileLock(file, thread_local=False)
    with contextlib.suppress(NotImplementedError):  # Some cluster file systems have no locks. Training must go on.
        lock.acquire(timeout=timeout, poll_interval=0.002)
    return lock
