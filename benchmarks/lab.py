"""Time training with the defaults, and measure how each policy walks, turns and stands in both engines.

Each training is pinned to one CPU, which needs Linux, and timed from the command's start to its exit. Every policy is
played by this installation, for 32 episodes of 5 s under each command. It exits with 1 if one of this installation's
falls, misses the forward command by more than 0.1 m/s, or took more than half of the other installation's time.

example: python benchmarks/lab.py --beside /path/to/older/.venv/bin --only go2_0 g1_0
"""

import argparse
import json
import logging
import os
import resource
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

import hydra
import numpy as np

import sim2sim_lab
from sim2sim_lab.playing import play

TASKS = {"go2": "go2_joystick_flat", "g1": "g1_walk_flat"}
COMMANDS = {
    "go2": {"Forward": (0.6, 0, 0), "Sideways": (0, 0.3, 0), "Turning": (0, 0, 0.6), "Standing": (0, 0, 0)},
    "g1": {"Forward": (0.6, 0, 0), "Sideways": (0, 0.2, 0), "Turning": (0, 0, 0.4), "Standing": (0, 0, 0)},
}
"""Sideways and turning are at the edge of each task's range."""
CASES = {f"{robot}_{seed}": (robot, f"seed={seed}") for robot in TASKS for seed in range(3)}
CASES |= {f"go2_{algo}": ("go2", f"algo={algo}") for algo in ("appo", "sac", "mlx_ppo")}
ENGINES = ("mujoco", "motrix")


def train(scripts: Path, run: Path) -> dict[str, float]:
    """Give the seconds that a training took. One that is already in the folder is not repeated."""
    record, (robot, override) = run.with_suffix(".json"), CASES[run.name]
    if not record.exists():
        run.parent.mkdir(parents=True, exist_ok=True)
        words = [scripts / "sim2sim-train", f"task={TASKS[robot]}/mujoco", override, f"hydra.run.dir='{run}'"]
        cpu = {min(os.sched_getaffinity(0))}
        start, used = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run(
            words, cwd=run.parent, check=True, capture_output=True, preexec_fn=lambda: os.sched_setaffinity(0, cpu)
        )
        used = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used
        record.write_text(json.dumps({"clock": time.perf_counter() - start, "cpu": used}))
    return json.loads(record.read_text())


def walk(run: Path, engine: str) -> tuple[dict[str, float], int, float]:
    """Give the settled speed under each command, the falls under all of them, and the foot lift going forward."""
    robot, speeds, falls, lifts = CASES[run.name][0], {}, 0, []
    with hydra.initialize_config_dir(str(sim2sim_lab.CONF), version_base="1.3"):
        cfg = hydra.compose("config", [f"task={TASKS[robot]}/{engine}", f"+sim2sim.source_run='{run}'"])
    cfg.play.diagnose = False
    for name, command in COMMANDS[robot].items():
        cfg.play.speed, cfg.play.sideways, cfg.play.turn = command
        playback, score = play(cfg, run, typed=[])
        velocity = playback.trace.mean_velocity
        speeds[name] = velocity[np.argmax(command)] if any(command) else np.hypot(*velocity[:2])
        falls, lifts = falls + int((~score.is_up).sum()), [*lifts, score.foot_lift]
    return speeds, falls, lifts[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--beside", type=Path, metavar="BIN", help="the folder of another installation's commands")
    parser.add_argument("--only", nargs="+", choices=[*CASES, "all"], default=["go2_0"], help="default: go2_0")
    parser.add_argument("--folder", type=Path, help="keep the runs here, and reuse those that it holds")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    installations = {"other": arguments.beside, "this": Path(sysconfig.get_path("scripts"))}
    columns = ["Run", "Trained by", "Clock", "CPU", "Ratio", *COMMANDS["go2"], "Falls of 128", "Foot lift, cm"]
    rows, failed = [columns, ["---"] * len(columns)], False
    with tempfile.TemporaryDirectory() as scratch:
        for case in CASES if "all" in arguments.only else arguments.only:
            other = None
            for label, scripts in ((label, scripts) for label, scripts in installations.items() if scripts):
                run = Path(arguments.folder or scratch, label, case).resolve()
                seconds = train(scripts.absolute(), run)
                speeds, falls, lifts = zip(*(walk(run, engine) for engine in ENGINES), strict=True)
                ratio = other and seconds["cpu"] / other
                other = seconds["cpu"]
                rows.append(
                    [case, label, f"{seconds['clock']:.0f} s", f"{other:.0f} s", f"{ratio:.2f}" if ratio else ""]
                )
                rows[-1] += [" / ".join(f"{each[name]:.2f}" for each in speeds) for name in speeds[0]]
                rows[-1] += [" / ".join(map(str, falls)), " / ".join(f"{100 * each:.0f}" for each in lifts)]
                print(*rows[-1], sep=" | ", file=sys.stderr)
                is_slow = case[-1].isdigit() and (ratio or 0) > 0.5
                is_off = any(abs(each["Forward"] - 0.6) > 0.1 for each in speeds)
                failed |= label == "this" and (any(falls) or is_off or is_slow)
    print(f"\nMuJoCo / Motrix, in m/s and rad/s. The commands: {COMMANDS}\n")
    print(*(f"| {' | '.join(row)} |" for row in rows), sep="\n")
    sys.exit(int(failed))


if __name__ == "__main__":
    main()
