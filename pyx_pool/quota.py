"""The CPU time that Linux's control groups allow this process, as a container's `--cpus` sets it."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

_FILES = [["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]]  # of version 2 and version 1


def _groups(root: Path) -> Iterator[Path]:
    """The folders of the process's groups and their parents. A container may see only the last."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text(errors="surrogateescape").splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or "cpu" in controllers.split(","):
                group = PurePosixPath(path.lstrip("/"))
                yield from (root / "sys/fs/cgroup" / controllers / folder for folder in [group, *group.parents])


def cpu_quotas(root: Path = Path("/")) -> Iterator[float]:
    """Each limit that applies, in CPUs."""
    for group in _groups(root):
        for names in _FILES:
            with suppress(OSError, ValueError):  # no such file, or "max"
                quota, period = (int(word) for name in names for word in (group / name).read_text().split())
                if quota > 0:
                    yield quota / period
