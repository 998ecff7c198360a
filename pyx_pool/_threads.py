"""How many threads a pool gets, and on which CPUs."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

import numpy as np

from pyx_pool._native import integer

_QUOTA_FILES = [["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]]  # of control groups 2 and 1


def _groups(root: Path) -> Iterator[Path]:
    """The folders of the process's groups and their parents. A container may see only the last."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text(errors="surrogateescape").splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or "cpu" in controllers.split(","):
                group = PurePosixPath(path.lstrip("/"))
                yield from (root / "sys/fs/cgroup" / controllers / folder for folder in [group, *group.parents])


def cpu_quotas(root: Path = Path("/")) -> Iterator[float]:
    """Yield each limit that Linux's control groups set, as a container's `--cpus` does, in CPUs."""
    for group in _groups(root):
        for names in _QUOTA_FILES:
            with suppress(OSError, ValueError):  # no such file, or "max"
                quota, period = (int(word) for name in names for word in (group / name).read_text().split())
                if quota > 0:
                    yield quota / period


def choose_threads(nthread: int | None, cpu_ids: Sequence[int] | None) -> tuple[int, tuple[int, ...] | None]:
    """Check both arguments and fill in `nthread`."""
    available = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None
    if nthread is not None:
        nthread = integer("nthread", nthread, 0)
    if cpu_ids is None:
        if nthread is None:
            nthread = len(available) if available else os.cpu_count() or 1
            nthread = min([nthread, *map(math.ceil, cpu_quotas())])
        return nthread, None

    if isinstance(cpu_ids, str | bytes) or not isinstance(cpu_ids, Sequence | np.ndarray):
        raise TypeError(f"cpu_ids must be a sequence of integers, got {cpu_ids!r}")
    cpus = tuple(integer("each of cpu_ids", cpu, 0) for cpu in cpu_ids)
    if not cpus:
        raise ValueError("cpu_ids must be non-empty; pass None to leave the workers unpinned")
    if len(set(cpus)) != len(cpus):
        raise ValueError(f"cpu_ids must be unique, got {cpus}")
    if nthread not in (None, len(cpus)):
        raise ValueError(f"the length of cpu_ids ({len(cpus)}) must equal nthread ({nthread})")
    if available is None:
        raise ValueError("cpu_ids is not available on this system: pinning needs Linux")
    if missing := sorted(set(cpus) - available):
        raise ValueError(f"cpu_ids {missing} are not available to this process, which may use {sorted(available)}")
    return len(cpus), cpus
