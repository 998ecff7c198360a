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
from robots import ROBOTS, WHEELS, is_here

import pyx_pool

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
PEERS = {"mujoco-uni-runtime": "0.5.0", "mjbatch-uni": "0.3.4", "mujoco": "4.2.0"}
KINDS = ["memory", "step", "call"]


def pip_install(python: Path | str, *arguments: Path | str) -> None:
    subprocess.run([python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *arguments], check=True)


def prepare_venv(peer: str, venvs: Path) -> Path:
    folder = venvs / peer
    if not (folder / "bin/pip").exists():
        venv.create(folder, with_pip=True)
    pip_install(folder / "bin/python", f"{peer}=={PEERS[peer]}", "psutil")
    return folder / "bin/python"


def measure(args: argparse.Namespace, scratch: Path) -> Iterator[report.Cell]:
    pythons, wheels = {peer: prepare_venv(peer, args.venvs) for peer in args.peers}, args.venvs / "robots"
    if not wheels.exists():
        pip_install(sys.executable, "--no-deps", "--target", wheels, *WHEELS)
    # Every venv imports the one build of pyx_pool that this Python has, and nothing else of this Python's.
    (scratch / "pyx_pool").symlink_to(Path(pyx_pool.__file__).parent)
    flags = "-O2", "-ffp-contract=off", "-shared", "-fPIC"
    subprocess.run([os.environ.get("CC", "cc"), *flags, HERE / "pd.c", "-o", scratch / "pd.so"], check=True)
    job = {name: getattr(args, name) for name in ("kinds", "envs", "threads", "full", "rounds", "clock")}
    job["models"] = [name for name in args.models if is_here(name, wheels)]
    if missing := [name for name in args.models if name not in job["models"]]:
        print(f"Left out, as their files are not here: {'; '.join(missing)}", file=sys.stderr)
    job |= {"law": str(scratch / "pd.so"), "wheels": str(wheels)}
    environment = os.environ | {"PYTHONPATH": str(scratch), "OPENBLAS_NUM_THREADS": "1"}

    for peer, python in pythons.items():
        command = [str(python), str(HERE / "measure.py"), json.dumps(job | {"peer": peer})]
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
            yield from map(json.loads, process.stdout or ())
        if process.returncode:
            sys.exit(f"the benchmark failed in the {peer} venv")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="Example: run.py --peers mujoco --models cartpole --kinds step",
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS), help="which peers to run")
    parser.add_argument("--models", nargs="+", choices=ROBOTS, default=list(ROBOTS), help="which models to step")
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS, help="what to measure")
    parser.add_argument("--envs", nargs="+", type=int, default=[1, 16, 256], help="the batch sizes")
    parser.add_argument("--full", action="store_true", help="step the robots with meshes in batches over 16 too")
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2], help="for every contender")
    parser.add_argument("--rounds", type=int, default=5, help="in each cell; three times as many in a close one")
    parser.add_argument(
        "--clock",
        choices=["perf_counter", "process_time"],
        default="perf_counter",
        help="on a busy machine, use process_time and one thread",
    )
    parser.add_argument("--out", type=Path, default=ROOT / "outputs/pool-bench", help="for samples, tables and plot")
    parser.add_argument("--venvs", type=Path, default=ROOT / ".venvs", help="where the peers and robots are installed")
    args = parser.parse_args()

    args.out.mkdir(parents=True, exist_ok=True)
    cells = []
    with tempfile.TemporaryDirectory() as scratch:
        for cell in measure(args, Path(scratch)):
            cells.append(cell)
            (args.out / "samples.json").write_text(json.dumps(cells))  # an interrupted run keeps what it has
            print("{peer}: {kind}, {name}".format(**cell), file=sys.stderr)
    tables = report.tables(cells)
    (args.out / "tables.md").write_text(tables, encoding="utf-8")
    print(tables)
    report.plot(cells, args.out / "pool-speed.png")
    print(f"The samples, the tables and a plot are in {args.out}")


if __name__ == "__main__":
    main()
