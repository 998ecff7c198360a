"""What the plugin costs: an unrelated app's start-up, a composition with the flag, and how that grows.

Usage: python benchmarks/plugin.py [CONFIG_ROOT TASK RUN]
Without arguments it measures this repository's conf/ against a run that it records.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import hydra
import yaml
from omegaconf import OmegaConf

from hydra_sim2sim import ExperimentTracker
from hydra_sim2sim.restore.saved import compare_runs
from hydra_sim2sim.runs import open_run

# The same interpreter and packages on both sides: "stock" only hides our plugin from Hydra's scan.
UNRELATED_APP = """
import os, pkgutil, hydra
if os.environ["SIDE"] == "stock":
    walk = pkgutil.iter_modules
    pkgutil.iter_modules = lambda *a, **k: (m for m in walk(*a, **k) if "sim2sim" not in m.name)

@hydra.main(config_path=".", config_name="config", version_base="1.3")
def main(cfg):
    import sys
    assert ("hydra_sim2sim" in sys.modules) == (os.environ["SIDE"] != "stock")

main()
"""

COMPOSE = """
import sys, time, hydra
with hydra.initialize_config_dir(sys.argv[1], version_base="1.3"):
    start = time.perf_counter()
    hydra.compose("config", sys.argv[2:])
    print(time.perf_counter() - start)
"""


def paired(base: Callable[[], float], ours: Callable[[], float], pairs: int) -> tuple[float, float, float]:
    """The median time of each side and the median of their ratios, with the order alternating."""
    base(), ours()
    times = [(base(), ours()) if index % 2 else (ours(), base())[::-1] for index in range(pairs)]
    median = statistics.median
    return median(a for a, _ in times), median(b for _, b in times), median(b / a for a, b in times)


def start_up(folder: Path, side: str) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, "app.py"], cwd=folder, env={**os.environ, "SIDE": side}, check=True)
    return time.perf_counter() - start


def first_composition(root: Path, *overrides: str) -> float:
    """In a new process, so that the flag also pays for importing its code."""
    command = [sys.executable, "-c", COMPOSE, str(root), *overrides]
    return float(subprocess.run(command, check=True, capture_output=True, text=True).stdout)


def restoring(folder: Path, keys: int) -> Callable[[], float]:
    """Times a composition that restores this many reward weights, all of which the base has since changed."""
    root = folder / f"conf_{keys}"
    (root / "task/walk").mkdir(parents=True)
    (root / "config.yaml").write_text("defaults: [_self_, {task: '???'}]")
    (root / "task/walk/mujoco.yaml").write_text("# @package _global_\nsim_backend: mujoco")
    trained, today = ({"reward": {"scales": {f"term_{n}": weight for n in range(keys)}}} for weight in (1, 2))
    ExperimentTracker(folder / f"run_{keys}", trained).start()
    (root / "task/walk/base.yaml").write_text(f"# @package _global_\n{OmegaConf.to_yaml(today)}")
    return lambda: first_composition(root, "task=walk/mujoco", f"+sim2sim.source_run={folder / f'run_{keys}'}")


def largest_configs(folder: Path) -> tuple[Callable[[], float], Callable[[], float]]:
    """Time parsing two configs of 5 MB that are near the limit of values, and comparing them, in CPU seconds."""
    files = [folder / f"{name}.yaml" for name in "ab"]
    for scale, file in enumerate(files):
        term = {"func": f"a_package.{'a_long_module_name.' * 8}term", "params": {"sensor": "imu_in_the_pelvis"}}
        terms = {f"term_{n}": {**term, "scale": 1 if n % 100 else scale} for n in range(19_000)}
        config = json.loads(json.dumps({"env": {"observations": {"policy": {"terms": terms}}}}))
        file.write_text(yaml.dump(config, Dumper=yaml.CSafeDumper, sort_keys=False))

    def timed(work: Callable[[], object]) -> float:
        start = time.process_time()
        work()
        return time.process_time() - start

    return (
        lambda: timed(lambda: [yaml.load(file.read_text(), yaml.CSafeLoader) for file in files]),
        lambda: timed(lambda: compare_runs(*map(open_run, files)).text()),
    )


def show(label: str, result: tuple[float, float, float]) -> None:
    print(f"{label:<34}{result[0] * 1e3:6.0f} ms ->{result[1] * 1e3:6.0f} ms   {result[2]:.3f}x")


def main(folder: Path) -> None:
    (folder / "app.py").write_text(UNRELATED_APP)
    (folder / "config.yaml").write_text("model: {depth: 50}\n")
    show(
        "unrelated app, start to exit", paired(lambda: start_up(folder, "stock"), lambda: start_up(folder, "ours"), 150)
    )

    if sys.argv[1:]:
        root, task, run = Path(sys.argv[1]).resolve(), f"task={sys.argv[2]}", Path(sys.argv[3])
    else:
        root, task, run = Path(__file__).resolve().parents[1] / "conf", "task=g1_walk_flat/motrix", folder / "run"
        with hydra.initialize_config_dir(str(root), version_base="1.3"):
            ExperimentTracker(run, hydra.compose("config", [task, "env.action_scale=0.123"])).start()
    flag = (f"+sim2sim.source_run={run}", "+sim2sim.mode=restore")
    show(
        "composition, flag restoring",
        paired(lambda: first_composition(root, task), lambda: first_composition(root, task, *flag), 9),
    )
    show("restoring 300 keys, then 3,000", paired(restoring(folder, 300), restoring(folder, 3000), 3))
    show("two 5 MB configs: parse, compare", paired(*largest_configs(folder), 1))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
