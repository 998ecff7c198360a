"""Runs inside one peer's venv: `measure.py JOB_AS_JSON`. Prints a line of JSON for each cell."""

import gc
import itertools
import json
import random
import sys
import time
from pathlib import Path
from typing import Any

import contenders
import mujoco
import numpy as np
import psutil
from contenders import Run
from floor import floor
from workload import Workload, make_workload

from pyx_pool import BatchEnvPool

SAMPLE_SECONDS = 0.01
MAX_SUBSTEPS = 40  # in one trajectory: G1 would topple in a longer one


def race(runs: dict[str, Run], work: Workload, seconds: float, min_rounds: int) -> dict[str, list[float]]:
    """Seconds per call for each contender in each round. A round runs all of them once, in a shuffled order."""
    calls = max(1, round(SAMPLE_SECONDS / min(runs["ours"](1)[0] for _ in range(2))))
    ncall = min(calls, max(1, MAX_SUBSTEPS // work.nstep))
    repeats = calls // ncall
    reached = {name: run(ncall)[1] for name, run in runs.items()}  # also the warm-up
    for name, qpos in reached.items():
        np.testing.assert_allclose(qpos, reached["floor"], atol=1e-12, rtol=0, err_msg=f"{name} did other physics")

    samples: dict[str, list[float]] = {name: [] for name in runs}
    shuffle, deadline = random.Random(0), time.monotonic() + seconds
    while len(samples["ours"]) < min_rounds or time.monotonic() < deadline:
        for name in shuffle.sample(list(runs), len(runs)):
            time.sleep(0.001)  # lets the last contender's threads stop spinning
            samples[name].append(sum(runs[name](ncall)[0] for _ in range(repeats)) / (repeats * ncall))
    return samples


def speed_runs(work: Workload, job: dict[str, Any]) -> dict[str, Run]:
    return {
        "ours": contenders.ours(work),
        "ours, PDController": contenders.ours_pd(work),
        "floor": floor(work, Path(job["floor"]), profiler=True),
        "floor, timers off": floor(work, Path(job["floor"]), profiler=False),
    } | {name: contenders.PEERS[name](work) for name in job["peers"]}


def sensor_runs(work: Workload, job: dict[str, Any]) -> dict[str, Run]:
    runs = {
        "ours": contenders.ours_with_sensors(work, refresh=False),
        "posvel": contenders.ours_with_sensors(work, refresh="posvel"),
        "full": contenders.ours_with_sensors(work, refresh=True),
        "no initial_sensordata": contenders.ours(work, sensors=True),
        "floor": floor(work, Path(job["floor"]), profiler=True),
    }
    if "mujoco-uni-runtime" in job["peers"]:
        runs["mujoco-uni-runtime"] = contenders.uni_runtime(work, sensors=True)
    return runs


def resident_kib() -> int:
    return psutil.Process().memory_info().rss // 1024


def memory(work: Workload) -> dict[str, float]:
    """Growth of the resident set for each env, counting the threads' MjData and model copies too."""
    rng, model = np.random.default_rng(0), work.model
    randomization = {
        name: getattr(model, name).ravel() * rng.uniform(0.8, 1.2, (work.nbatch, getattr(model, name).size))
        for name in ("body_mass", "geom_friction")
    }
    before = resident_kib()
    with BatchEnvPool(model, nbatch=work.nbatch, nthread=work.nthread) as pool:
        pool.step(work.state, nstep=1)
        plain = resident_kib()
        pool.reset(np.arange(work.nbatch), work.state, randomization=randomization)
        pool.step(work.state, nstep=1)
        return {"plain": (plain - before) / work.nbatch, "randomized": (resident_kib() - before) / work.nbatch}


def main(job: dict[str, Any]) -> None:
    def measure(kind: str, name: str, nbatch: int, nstep: int) -> None:
        work = make_workload(name, Path(job["models"][name]), nbatch, nstep, job["threads"])
        cell = {"kind": kind, "mujoco": mujoco.__version__, "model": name, "nbatch": nbatch, "nstep": nstep}
        if kind == "memory":
            cell["kib"] = memory(work)
        else:
            runs = (speed_runs if kind == "speed" else sensor_runs)(work, job)
            cell["seconds"] = race(runs, work, job["seconds"], job["rounds"])
        print(json.dumps(cell), flush=True)
        gc.collect()

    if "g1" in job["models"]:
        measure("memory", "g1", 4096, 1)  # first, while there is no freed memory for the pool to reuse
    for name, nbatch, nstep in itertools.product(job["models"], job["nbatch"], job["nstep"]):
        measure("speed", name, nbatch, nstep)
    for name in job["models"]:
        measure("sensors", name, 256, 4)


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
