"""What recording costs: many policy probes, and a job's end and a play with large checkpoints.

Usage: python benchmarks/record.py
"""

import hashlib
import os
import random
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from hydra_sim2sim import ExperimentTracker
from hydra_sim2sim.runs import open_run

CONFIG = {"env": {"action_scale": 0.25}, "reward": {"scales": {f"term_{n}": 1.0 for n in range(200)}}}
STATES, OBSERVATIONS, ACTIONS = 4, 100, 29


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def vector(size: int) -> list[float]:
    return [random.uniform(-1, 1) for _ in range(size)]


def record_policies(folder: Path, checkpoints: int) -> None:
    with ExperimentTracker(folder, CONFIG) as tracker:
        tracker.record_probes(range(STATES), lambda _: {"actor": vector(OBSERVATIONS)})
        for step in range(checkpoints):
            (folder / f"model_{step}.pt").write_bytes(os.urandom(64))
            tracker.record_policy(f"model_{step}.pt", lambda _: vector(ACTIONS))


def large_checkpoints(folder: Path, jobs: int = 2, files: int = 10, megabytes: int = 50) -> None:
    """Two jobs share the folder, so that opening it must look at every checkpoint."""
    weights = os.urandom(megabytes * 1_000_000)
    for job in range(jobs):
        tracker = ExperimentTracker(folder, {**CONFIG, "seed": job}).start()
        for step in range(files):
            (folder / f"model_{job}_{step}.pt").write_bytes(os.urandom(8) + weights)
        closing = seconds(tracker.close)
    opening = seconds(lambda: open_run(folder))
    hashing = seconds(lambda: [hashlib.sha256(file.read_bytes()) for file in folder.glob("*.pt")])
    print(f"{jobs * files} checkpoints of {megabytes} MB; SHA-256 of them all takes {hashing:.2f} s")
    for label, taken in {"a job's end": closing, "opening the run": opening}.items():
        print(f"  {label:<18}{taken * 1e3:6.0f} ms   {taken / hashing:.3f}x")


def main(scratch: Path) -> None:
    few, many = (seconds(lambda n=n: record_policies(scratch / str(n), n)) for n in (100, 1000))
    print(f"record_policy for 100 checkpoints: {few:.2f} s; for 1,000: {many:.2f} s   {many / few:.1f}x")
    large_checkpoints(scratch / "large")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
