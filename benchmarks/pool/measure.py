"""Runs inside one peer's venv: `measure.py JOB_AS_JSON`. Prints a line of JSON for each cell."""

import ctypes
import gc
import itertools
import json
import random
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import calls
import mujoco
import numpy as np
import psutil
import stepping
from robots import ROBOTS
from workload import FULLPHYSICS, Workload, make_workload

from pyx_pool import BatchEnvPool

Job = dict[str, Any]
SAMPLE_SECONDS = 0.003
CHAINED_CALLS = 3
CLOSE = 1.05


def timed(call: Callable[[], object], number: int, job: Job) -> float:
    """Return the seconds of one of `number` calls."""
    clock = getattr(time, job["clock"])
    start = clock()
    for _ in range(number):
        call()
    return (clock() - start) / number


def race(timers: dict[str, Callable[[], float]], number: int, rounds: int) -> dict[str, list[float]]:
    """Return each contender's seconds in each round. A round runs all of them once, in a shuffled order.

    The first contender is the pool's slowest. If a peer comes close to it, the race runs three times as long.
    """
    samples: dict[str, list[float]] = {name: [] for name in timers}
    # This is also the warm-up.
    repeats = max(1, round(SAMPLE_SECONDS / number / min(timer() for timer in timers.values())))
    shuffle, ours = random.Random(0), next(iter(timers))
    peers = [name for name in timers if name.startswith(("mj", "mujoco", "persistent", "theirs"))]
    for done in range(3 * rounds):
        if done == rounds and all(np.median(np.divide(samples[peer], samples[ours])) > CLOSE for peer in peers):
            break
        for name in shuffle.sample(list(timers), len(timers)):
            time.sleep(0.0005)  # lets the last contender's threads stop spinning
            samples[name].append(sum(timers[name]() for _ in range(repeats)) / repeats)
    return samples


def plain_loop(work: Workload, ncall: int, held: bool) -> np.ndarray:
    data, state = mujoco.MjData(work.model), work.state.copy()
    for _ in range(ncall if held else ncall * work.nstep):
        for row, control in zip(state, work.held if held else work.pd(state), strict=True):
            mujoco.mj_setState(work.model, data, row, FULLPHYSICS)
            data.ctrl[:], data.qacc_warmstart[:] = control, 0
            mujoco.mj_step(work.model, data, work.nstep if held else 1)
            mujoco.mj_getState(work.model, data, row, FULLPHYSICS)
    return state


def time_steps(work: Workload, job: Job) -> dict[str, list[float]]:
    steps = stepping.ours(work, ctypes.CDLL(job["law"])) | stepping.PEERS[job["peer"]](work)
    if not work.model.nsensor or job["peer"] == "mjbatch-uni":  # nothing to refresh, or a peer that cannot
        steps = {name: step for name, step in steps.items() if not name.endswith("fresh")}
    expected = {held: plain_loop(work, 2, held) for held in (False, True)}
    for name, step in steps.items():
        step(True)
        reached, plain = step(False)[:, : work.state.shape[1]], expected[name.endswith("control")]
        np.testing.assert_allclose(reached, plain, atol=1e-12, rtol=0, err_msg=f"{name} did other physics")
    ncall = CHAINED_CALLS if work.nbatch <= 16 else 1

    def timer(step: stepping.Step) -> float:
        step(True)
        return timed(partial(step, False), ncall, job)

    groups: dict[str, dict[str, Callable[[], float]]] = {}
    for name, step in steps.items():
        kind = next((kind for kind in ("control", "fresh") if name.endswith(kind)), "default")
        groups.setdefault(kind, {})[name] = partial(timer, step)
    return {name: each for timers in groups.values() for name, each in race(timers, ncall, job["rounds"]).items()}


def time_calls(work: Workload, job: Job) -> Iterator[tuple[str, dict[str, list[float]]]]:
    ours, theirs = calls.of_pool(work, stepping.our_pool(work)), calls.PEERS[job["peer"]](work)
    if job["peer"] == "mujoco-uni-runtime" and work.model.nmesh:
        del theirs["reset 256"]  # it copies the whole model for each env that it randomizes, which would take 10 GB
    for name in filter(theirs.__contains__, ours):
        number = 1 if name.endswith(("256", "forward")) else 10
        timers = {who: partial(timed, each[name], number, job) for who, each in (("ours", ours), ("theirs", theirs))}
        yield name, race(timers, number, job["rounds"])


def memory(work: Workload) -> dict[str, float]:
    """In MB and seconds. Pages of the pool's file count whole, and once, however many models map them."""

    def megabytes() -> float:
        usage = psutil.Process().memory_info()
        return (usage.rss - usage.shared) / 1e6

    size, before, start = work.model.nbuffer / 1e6, megabytes(), time.perf_counter()
    with BatchEnvPool(work.model, nbatch=work.nbatch, nthread=16) as pool:
        result = {"model": size, "seconds to build": time.perf_counter() - start}
        pool.step(work.state, nstep=4)
        result["pool on 16 threads"] = size + megabytes() - before
        before, start = megabytes(), time.perf_counter()
        pool.get_all_models()
        result["seconds for get_model"] = (time.perf_counter() - start) / work.nbatch
        pool.step(work.state, nstep=4)
        return result | {"get_model": (megabytes() - before) / work.nbatch}


def cells(job: Job) -> Iterator[dict[str, Any]]:
    wheels = Path(job["wheels"])
    if "memory" in job["kinds"]:  # first, while there is little freed memory for the pool to reuse
        yield {"kind": "memory", "name": "G1 (Playground)", **memory(make_workload("G1 (Playground)", wheels, 256))}
    for name in job["models"] if "step" in job["kinds"] else ():
        sizes = job["envs"] if ROBOTS[name].lean or job["full"] else [each for each in job["envs"] if each <= 16]
        work = make_workload(name, wheels, max([16, *sizes]))
        for nbatch, nthread in itertools.product(sizes, job["threads"]):
            if nthread <= nbatch:
                seconds = time_steps(replace(work.last(nbatch), nthread=nthread), job)
                yield {"kind": "step", "name": name, "envs": nbatch, "threads": nthread, "seconds": seconds}
    for nthread in job["threads"] if "call" in job["kinds"] else ():
        for visual, suffix in ((True, ""), (False, " (no meshes)")):
            work = replace(make_workload("Go1 on a height field", wheels, 256, visual), nthread=nthread)
            for name, seconds in time_calls(work, job):
                yield {"kind": "call", "name": name + suffix, "threads": nthread, "seconds": seconds}


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "this model caps the solver")  # the defaults are what is measured
    job = json.loads(sys.argv[1])
    gc.disable()
    for cell in cells(job):
        print(json.dumps(cell | {"peer": job["peer"], "mujoco": mujoco.__version__}), flush=True)
        gc.collect()
