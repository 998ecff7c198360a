"""Benchmarks pyx_pool beside each peer, in a venv that holds the MuJoCo which that peer pins."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import venv
from collections.abc import Iterator
from pathlib import Path

import report

import pyx_pool
from pyx_pool.threads import choose_threads

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
VENVS = {  # name: (requirement, the peers in it)
    "mujoco-uni-runtime": ("mujoco-uni-runtime==0.5.0", ["mujoco-uni-runtime"]),
    "mjbatch-uni": ("mjbatch-uni==0.3.4", ["mjbatch-uni"]),
    "mujoco": ("mujoco==4.2.0", ["mujoco.batch", "mujoco.rollout"]),
}
MODELS = {
    "cartpole": HERE / "cartpole.xml",
    "go2": ROOT / "sim2sim_lab/robots/go2.xml",
    "g1": ROOT / "sim2sim_lab/robots/g1.xml",
}


def prepare_venv(name: str) -> Path:
    folder = ROOT / ".venvs" / name
    if not (folder / "bin/pip").exists():
        venv.create(folder, with_pip=True)
    subprocess.run([folder / "bin/python", "-m", "pip", "install", "--quiet", VENVS[name][0], "psutil"], check=True)
    return folder / "bin/python"


def measure(args: argparse.Namespace, scratch: Path) -> Iterator[report.Cell]:
    # Every venv imports the one build of pyx_pool that this Python has, and nothing else of this Python's.
    (scratch / "pyx_pool").symlink_to(Path(pyx_pool.__file__).parent)
    compiler = os.environ.get("CC", "cc")
    subprocess.run(
        [compiler, "-O2", "-shared", "-fPIC", "-pthread", HERE / "floor.c", "-o", scratch / "floor.so"], check=True
    )
    job = {name: getattr(args, name) for name in ("nbatch", "nstep", "threads", "seconds", "rounds")}
    job |= {"floor": str(scratch / "floor.so"), "models": {name: str(getattr(args, name)) for name in args.models}}
    environment = os.environ | {"PYTHONPATH": str(scratch), "OPENBLAS_NUM_THREADS": "1"}

    for name, python in [(name, prepare_venv(name)) for name in args.venvs]:
        command = [str(python), str(HERE / "measure.py"), json.dumps(job | {"peers": VENVS[name][1]})]
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
            for line in process.stdout or ():
                yield json.loads(line)
        if process.returncode:
            sys.exit(f"the benchmark failed in the {name} venv")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--venvs", nargs="+", choices=VENVS, default=list(VENVS), help="which peers to run")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS), help="which models to run")
    parser.add_argument("--nbatch", nargs="+", type=int, choices=[16, 256, 4096], default=[16, 256, 4096], help="envs")
    parser.add_argument("--nstep", nargs="+", type=int, default=[4, 10], help="substeps in a call")
    parser.add_argument("--threads", type=int, default=choose_threads(None, None)[0], help="for every contender")
    parser.add_argument("--seconds", type=float, default=2, help="the least time to spend on a cell")
    parser.add_argument("--rounds", type=int, default=7, help="the least number of rounds in a cell")
    parser.add_argument(
        "--out", type=Path, default=ROOT / "outputs/pool-bench", help="for the samples, tables and plot"
    )
    for name, path in MODELS.items():
        parser.add_argument(f"--{name}", type=Path, default=path, metavar="MJCF", help=f"the {name} model")
    args = parser.parse_args()

    args.out.mkdir(parents=True, exist_ok=True)
    cells = []
    with tempfile.TemporaryDirectory() as scratch:
        for cell in measure(args, Path(scratch)):
            cells.append(cell)
            (args.out / "samples.json").write_text(json.dumps(cells))  # an interrupted run keeps what it has
            print("MuJoCo {mujoco}: {kind} {model} {nbatch} x {nstep}".format(**cell), file=sys.stderr)
    tables = report.tables(cells)
    (args.out / "tables.md").write_text(tables, encoding="utf-8")
    print(tables)
    report.plot(cells, args.out / "pool-speed.png")
    print(f"The samples, the tables and a plot are in {args.out}")


if __name__ == "__main__":
    main()
