"""Long use grows neither memory nor threads."""

import sys

import pytest

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")]

SOAK = """
def usage():
    status = dict(line.split(":") for line in open("/proc/self/status"))
    return np.array([int(status["VmRSS"].split()[0]), int(status["Threads"]), sys.getallocatedblocks()])

def soak(count):
    for i in range(count // 10):
        once(i)
    before = usage()
    for i in range(count):
        once(i)
    print(*usage() - before)
"""


def check(output):
    kib, threads, objects = map(int, output.split())
    assert kib < 512
    assert threads == 0
    assert objects < 300


def test_100_000_calls(run_python):
    script = """
pool = BatchEnvPool(model, nbatch=4, nthread=2, on_unstable="ignore")
control, pd, bad = np.zeros((4, 1)), PDController(1, 0.1, 0), np.full((4, 3), np.nan)

def refused():
    try:
        pool.step(state, nstep=2, control_callback=lambda *_: None)
    except ValueError:
        pass

calls = [
    lambda: pool.step(state, nstep=2, control=control, return_sensor=True),
    lambda: pool.step(state, nstep=2, control_callback=lambda *_: control, return_control=True),
    lambda: pool.step(state, nstep=2, control_callback=pd),
    lambda: pool.step(bad, nstep=2),
    lambda: pool.forward(state),
    lambda: pool.reset([1], state[:1], randomization={"body_mass": [[0, np.random.uniform(1, 2)]]}),
    refused,
]
once = lambda i: calls[i % len(calls)]()
soak(100_000)
"""
    check(run_python(SOAK + script))


def test_1000_pools(run_python):
    script = """
def once(i):
    pool = BatchEnvPool(model, nbatch=4, nthread=3)
    pool.set_field_indexed(0, "body_mass", 1, 2.0)
    pool.get_model(1)
    pool.step(state, nstep=1)
    if i % 2:  # the others are left to the garbage collector
        pool.close()

soak(1000)
"""
    check(run_python(SOAK + script))
