"""Time `layering-lint` beside stock Hydra composing the same configs, and see how it grows with tasks and keys.

    python benchmarks/lint.py [CONF]

CONF is a folder of config roots; the default is UniLab's of May 2026, in ../shared. Each figure is the best of
several runs of a fresh process, taken in turn, so that every one of them meets the same machine.
"""

import argparse
import json
import os
import platform
import subprocess
import sys
import tempfile
import time
from importlib.metadata import version
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

DEFAULT_TREE = Path(__file__).resolve().parents[2] / "shared/trees/unilab_2026_05/conf"
LINT = [sys.executable, "-m", "layering_lint"]

# The plugin is kept from loading, and only the loop is timed: Hydra is not charged for starting Python.
STOCK_HYDRA = """
import json, sys, time, types
sys.modules["hydra_plugins"] = types.ModuleType("hydra_plugins")
sys.modules["hydra_plugins"].__path__ = []
from hydra import compose, initialize_config_dir
wall, cpu = time.perf_counter(), time.process_time()
for root, configs in json.loads(sys.argv[1]).items():
    with initialize_config_dir(root, version_base="1.3"):
        for overrides in configs:
            compose("config", overrides)
assert "hydra_sim2sim" not in sys.modules
print(time.perf_counter() - wall, time.process_time() - cpu)
"""

KEYS = (100, 1000, 10_000)

REFUSED = {
    "a file of 6 MB": "a: 1\n" * 1_200_000,
    "nesting 100,000 deep": "a: " + "[" * 100_000 + "]" * 100_000,
    "aliases for 10^12 values": "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 10}]\n" for n in range(12)),
}


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def measure(command: list[str]) -> tuple[Cost, str]:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1) or not output:
        raise SystemExit(f"{command[:3]} failed")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak), output


def overrides_by_root(tree: Path) -> dict[str, list[list[str]]]:
    configs: dict[str, list[list[str]]] = {}
    for file in sorted(tree.glob("*/task/**/*.yaml")):
        name, _, *option = file.relative_to(tree).with_suffix("").parts
        algo = [f"algo={option[0]}"] if (tree / name / "algo" / f"{option[0]}.yaml").exists() else []
        if file.stem != "base":
            configs.setdefault(str(tree / name), []).append([f"task={'/'.join(option)}", *algo])
    return configs


def tenfold(tree: Path, target: Path) -> Path:
    """The same roots with ten copies of each task, which is harder than ten times the roots."""
    for file in tree.rglob("*.yaml"):
        path = target / file.relative_to(tree)
        for copy in range(10 if "task" in file.relative_to(tree).parts else 1):
            folder = path.parent.with_name(f"{path.parent.name}_{copy}") if copy else path.parent
            folder.mkdir(parents=True, exist_ok=True)
            text = file.read_text(encoding="utf-8").replace(f"/{path.parent.name}/", f"/{folder.name}/")
            (folder / path.name).write_text(text, encoding="utf-8")
    return target


def drifting(keys: int, target: Path) -> Path:
    """One task whose backends differ at this many keys: half by their values, and half by being there."""
    (target / "task/walk").mkdir(parents=True)
    for value, (name, count) in enumerate({"mujoco": keys, "motrix": keys // 2}.items(), 1):
        lines = "".join(f"    term_{number}: {value}\n" for number in range(count))
        (target / f"task/walk/{name}.yaml").write_text(f"# @package _global_\nreward:\n  scales:\n{lines}")
    return target


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tree", nargs="?", type=Path, default=DEFAULT_TREE, metavar="CONF")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    configs = overrides_by_root(options.tree.resolve())
    if not configs:
        parser.error(f"no <root>/task/<name>/<backend>.yaml in {options.tree}")

    stock = f"stock Hydra, {sum(map(len, configs.values()))} configs"
    with tempfile.TemporaryDirectory() as scratch:
        commands = {
            stock: [sys.executable, "-c", STOCK_HYDRA, json.dumps(configs)],
            "layering-lint": [*LINT, str(options.tree)],
            "ten times the tasks": [*LINT, str(tenfold(options.tree, Path(scratch, "tenfold")))],
        }
        for keys in KEYS:
            commands[f"{keys:,} drifting keys"] = [*LINT, str(drifting(keys, Path(scratch, f"keys_{keys}")))]
        for number, (label, text) in enumerate(REFUSED.items()):
            folder = Path(scratch, str(number), "task", "walk")
            folder.mkdir(parents=True)
            (folder / "mujoco.yaml").write_text(text)
            commands[f"refusing {label}"] = [*LINT, str(folder)]
        runs = [{label: measure(command) for label, command in commands.items()} for _ in range(options.repeats)]

    software = f"Python {platform.python_version()}, Hydra {version('hydra-core')}"
    print(f"{platform.machine()}, {os.cpu_count()} cores, {software}")
    print(f"{'':36}{'wall s':>8}{'CPU s':>8}{'peak MB':>9}")
    best = {}
    for label in commands:
        costs = [run[label][0] for run in runs]
        if label == stock:
            loops = (run[label][1].split() for run in runs)
            costs = [Cost(float(wall), float(cpu), costs[0].megabytes) for wall, cpu in loops]
        best[label] = cost = Cost(*map(min, zip(*costs, strict=True)))
        said = "" if label == stock else runs[0][label][1].splitlines()[-1]
        print(f"{label:36}{cost.seconds:8.2f}{cost.cpu_seconds:8.2f}{cost.megabytes:9.0f}  {said}")
    growth = [(f"{more:,} drifting keys", f"{fewer:,} drifting keys") for fewer, more in pairwise(KEYS)]
    for ours, peer in (("layering-lint", stock), ("ten times the tasks", "layering-lint"), *growth):
        wall, cpu, _ = (one / other for one, other in zip(best[ours], best[peer], strict=True))
        print(f"{ours} / {peer}: {wall:.2f} (CPU: {cpu:.2f})")


if __name__ == "__main__":
    main()
