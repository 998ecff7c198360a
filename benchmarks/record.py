"""What recording costs: a job's start and end, opening a run, and policy probes. Times are CPU seconds.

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
from hydra_sim2sim.runs import files, open_run

CONFIG = {"env": {"action_scale": 0.25}, "reward": {"scales": {f"term_{n}": 1.0 for n in range(200)}}}
STATES, OBSERVATIONS, ACTIONS = 4, 100, 29


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def vector(size: int) -> list[float]:
    return [random.uniform(-1, 1) for _ in range(size)]


def record_policies(folder: Path, checkpoints: int) -> None:
    with ExperimentTracker(folder, CONFIG) as tracker:
        tracker.record_probes(range(STATES), lambda _: {"actor": vector(OBSERVATIONS)})
        for step in range(checkpoints):
            tracker.record_policy(f"model_{step}.pt", lambda _: vector(ACTIONS))


def bare_hash(file: Path) -> None:
    digest = hashlib.sha256()
    with file.open("rb", buffering=0) as stream:
        while block := stream.read(1 << 18):
            digest.update(block)


def one_gigabyte(folder: Path, count: int) -> None:
    """A job resumes in a folder that holds half of the files, and writes the other half."""
    weights = os.urandom(10**9 // count - 8)

    def save(steps: range) -> None:
        for step in steps:
            (folder / f"model_{step}.pt").write_bytes(os.urandom(8) + weights)

    def in_a_new_process(work: Callable[[], object]) -> float:
        files._hashes.clear()
        return seconds(work)

    with ExperimentTracker(folder, CONFIG):
        save(range(count // 2))
    tracker = ExperimentTracker(folder, CONFIG)
    start = in_a_new_process(tracker.start)
    save(range(count // 2, count))
    times = {
        "a job's start and end": start + seconds(tracker.close),
        "opening the folder": in_a_new_process(lambda: open_run(folder)),
        "opening one checkpoint": in_a_new_process(lambda: open_run(folder / "model_0.pt")),
    }
    hashing = seconds(lambda: [bare_hash(file) for file in folder.glob("*.pt")])
    print(f"1 GB in {count:,} checkpoints; a bare SHA-256 of them takes {hashing:.2f} s")
    for label, taken in times.items():
        print(f"  {label:<24}{taken:6.2f} s   {taken / hashing:.2f}x")


def main() -> None:
    for count in (20, 1000):
        with tempfile.TemporaryDirectory() as folder:
            one_gigabyte(Path(folder), count)
    with tempfile.TemporaryDirectory() as folder:
        few, many = (seconds(lambda n=n: record_policies(Path(folder, str(n)), n)) for n in (100, 1000))
    print(f"record_policy for 100 checkpoints: {few:.2f} s; for 1,000: {many:.2f} s")


if __name__ == "__main__":
    main()
