"""Train in MuJoCo with the defaults, play in both engines, and time the checks. It exits with 1 on a missed target.

Usage: python benchmarks/lab.py [--folder FOLDER] [--only go2_ppo_0 ...] [--set algo.max_iterations=10 ...]
It runs the commands that are installed beside this Python. Each case is pinned to one CPU, which needs Linux, and as
many run side by side as there are CPUs.
"""

import argparse
import json
import multiprocessing
import os
import subprocess
import sys
import sysconfig
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import hydra

import sim2sim_lab
from sim2sim_lab.checkpoints import find_checkpoint
from sim2sim_lab.trainers import trainer_class

TASKS = {"go2": "go2_joystick_flat", "g1": "g1_walk_flat"}
DRIFT = ("env.action_scale=0.5", "+sim2sim.allow=[env.action_scale]")
COLUMNS = (
    "Run",
    "Training",
    "MuJoCo",
    "Motrix",
    "Foot lift",
    "Falls, drifted",
    "Checks",
    "Whole play",
    "Missed",
)


@dataclass(frozen=True)
class Case:
    robot: str
    algo: str
    seed: int
    minutes: float  # the most that training may take

    @property
    def name(self) -> str:
        return f"{self.robot}_{self.algo}_{self.seed}"


CASES = [  # the longest first, so that the CPUs finish together
    *(Case("g1", "ppo", seed, 15) for seed in range(3)),
    *(Case("go2", algo, 0, 10) for algo in ("appo", "sac", "mlx_ppo")),
    *(Case("go2", "ppo", seed, 3) for seed in range(3)),
]


def command(name: str, output: Path, *overrides: str) -> tuple[float, str]:
    """The seconds from start to exit, and what it printed."""
    words = [str(Path(sysconfig.get_path("scripts"), name)), f"hydra.run.dir='{output}'", *overrides]
    start = time.perf_counter()
    done = subprocess.run(words, cwd=output.parent, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{' '.join(words)} failed:\n{done.stderr}")
    return time.perf_counter() - start, done.stdout


def play(run: Path, label: str, *overrides: str) -> dict[str, Any]:
    output = run.with_name(f"{run.name}_{label}")
    seconds, printed = command("sim2sim-play", output, f"+sim2sim.source_run='{run}'", *overrides)
    foot_lift = float(printed.splitlines()[-2].split()[-2])  # the table's last cell
    return json.loads((output / "play.json").read_text()) | {"seconds": seconds, "foot_lift": foot_lift}


def time_checks(run: Path, task: str) -> float:
    """Dimensions, interface, body and every kind of probe, as play calls them."""
    from sim2sim_lab.checks import checked_policy
    from sim2sim_lab.env import Env

    with hydra.initialize_config_dir(str(sim2sim_lab.CONF), version_base="1.3"):
        cfg = hydra.compose("config", [task, f"+sim2sim.source_run='{run}'"])
    with closing(Env(cfg, cfg.play.episodes, training=False)) as env:
        widths = env.obs_groups_spec["actor"], env.action_dim
        policy = trainer_class(cfg.algo.name).load(find_checkpoint(run), cfg.algo, *widths)
        start = time.perf_counter()
        checked_policy(run, cfg, env, lambda: policy)
        return time.perf_counter() - start


def missed(case: Case, training: float, motrix: dict[str, Any], checks: float) -> list[str]:
    share = motrix["speed"] / motrix["commanded_speed"]
    met = {"time": training <= 60 * case.minutes, "speed": share >= 0.5, "checks": checks < 1}
    if case.algo == "ppo":
        met |= {"speed": abs(share - 1) <= 0.15, "falls": motrix["falls"] <= 3, "lift": motrix["foot_lift"] >= 0.04}
    return [target for target, is_met in met.items() if not is_met]


def measure(case: Case, folder: Path, overrides: list[str]) -> list[str]:
    run = folder / case.name
    in_mujoco, in_motrix = (f"task={TASKS[case.robot]}/{backend}" for backend in ("mujoco", "motrix"))
    training, _ = command("sim2sim-train", run, in_mujoco, f"algo={case.algo}", f"seed={case.seed}", *overrides)
    mujoco, motrix = play(run, "mujoco", in_mujoco), play(run, "motrix", in_motrix)
    drifted = play(run, "drifted", in_motrix, *DRIFT)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:  # so that no cache is warm
        checks = fresh.submit(time_checks, run, in_motrix).result()
    return [
        case.name,
        f"{training:.0f} s",
        *(f"{result['speed']:.2f} m/s, {result['falls']} falls" for result in (mujoco, motrix)),
        f"{100 * motrix['foot_lift']:.1f} cm",
        str(drifted["falls"]),
        f"{1000 * checks:.0f} ms",
        f"{motrix['seconds']:.1f} s",
        ", ".join(missed(case, training, motrix, checks)),
    ]


def take_a_cpu(free: "multiprocessing.SimpleQueue[int]") -> None:
    os.sched_setaffinity(0, {free.get()})


def main() -> None:
    names = [case.name for case in CASES]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--folder", type=Path, help="keep the runs here")
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    parser.add_argument("--set", nargs="+", default=[], metavar="OVERRIDE", help="given to sim2sim-train")
    arguments = parser.parse_args()

    cpus = os.sched_getaffinity(0)
    free: multiprocessing.SimpleQueue[int] = multiprocessing.SimpleQueue()
    for cpu in cpus:
        free.put(cpu)

    print(f"Measuring {Path(sim2sim_lab.__file__).parent}\n\n| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|")
    failed = False
    with (
        tempfile.TemporaryDirectory() as scratch,
        ProcessPoolExecutor(len(cpus), initializer=take_a_cpu, initargs=(free,)) as workers,
    ):
        folder = Path(arguments.folder or scratch).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        cases = [case for case in CASES if case.name in arguments.only]
        for row in workers.map(partial(measure, folder=folder, overrides=arguments.set), cases):
            print(f"| {' | '.join(row)} |", flush=True)
            failed |= bool(row[-1])
    sys.exit(failed)


if __name__ == "__main__":
    main()
