"""`nthread=None` keeps to a container's CPU quota."""

import pytest

from pyx_pool import BatchEnvPool, _threads
from pyx_pool._threads import cpu_quotas

V1 = "4:memory:/a\n3:cpu,cpuacct:/docker/a\n"


@pytest.mark.parametrize(
    ("groups", "files", "expected"),
    [
        ("0::/\n", {"cpu.max": "150000 100000\n"}, [1.5]),
        ("0::/\n", {"cpu.max": "max 100000\n"}, []),
        ("0::/pod/a:b\n", {"pod/a:b/cpu.max": "400000 100000", "pod/cpu.max": "100000 50000"}, [4, 2]),
        (V1, {"cpu,cpuacct/cpu.cfs_quota_us": "50000\n", "cpu,cpuacct/cpu.cfs_period_us": "100000\n"}, [0.5]),
        (V1, {"cpu,cpuacct/cpu.cfs_quota_us": "-1\n", "cpu,cpuacct/cpu.cfs_period_us": "100000\n"}, []),
    ],
)
def test_quotas_of_both_versions(tmp_path, groups, files, expected):
    for name, text in {"proc/self/cgroup": groups, **{f"sys/fs/cgroup/{k}": v for k, v in files.items()}}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert list(cpu_quotas(tmp_path)) == expected


def test_a_system_without_control_groups_has_none(tmp_path):
    assert not list(cpu_quotas(tmp_path))


@pytest.mark.parametrize(("quotas", "expected"), [([], 8), ([16, 2.5], 3), ([0.2], 1), ([64], 8)])
def test_the_default_is_the_lowest_limit_rounded_up(monkeypatch, model, quotas, expected):
    monkeypatch.setattr(_threads.os, "sched_getaffinity", lambda pid: set(range(8)), raising=False)
    monkeypatch.setattr(_threads, "cpu_quotas", lambda: quotas)
    with BatchEnvPool(model, nbatch=1) as default, BatchEnvPool(model, nbatch=1, nthread=5) as chosen:
        assert (default.nthread, chosen.nthread) == (expected, 5)
