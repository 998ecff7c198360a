"""Time `sim2sim-diff` on a bundle, and on a folder with more and more configs.

python benchmarks/deploy.py BUNDLE

BUNDLE is a folder with a `params/deploy.yaml`, an ONNX file and a `params/env.yaml`. Each figure is the median CPU
time of three runs, start-up included. The peer is a script that only loads the network with onnx.
"""

import argparse
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

COMMAND = str(Path(sys.executable).with_name("sim2sim-diff"))


def cpu_seconds(*command: str | Path) -> float:
    """Give the median user and system time of a command."""
    times = []
    for _ in range(3):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.stderr:
            sys.exit(done.stderr)
        times.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
    return statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("bundle", type=Path)
    bundle = parser.parse_args().bundle
    peer = cpu_seconds(sys.executable, "-c", "import onnx, sys; onnx.load(sys.argv[1])", next(bundle.rglob("*.onnx")))
    own = cpu_seconds(COMMAND, bundle)
    print(f"one bundle: {own:.2f} s, {own / peer:.2f} of onnx.load's {peer:.2f} s\n")
    print("| Configs | The folder | `--bundles`, each named | The same, with no `env.yaml` |\n|---|---|---|---|")
    for count in (50, 200):
        with tempfile.TemporaryDirectory() as home:
            folder = shutil.copytree(bundle, Path(home, "bundle"), copy_function=shutil.copyfile)
            for each in (folder, folder / "params"):
                each.chmod(0o755)
            configs = [shutil.copyfile(folder / "params/deploy.yaml", folder / f"{n}.yaml") for n in range(count)]
            times = [cpu_seconds(COMMAND, folder), cpu_seconds(COMMAND, "--bundles", *configs)]
            (folder / "params/env.yaml").unlink()
            times.append(cpu_seconds(COMMAND, "--bundles", *configs))
        print(f"| {count} | " + " | ".join(f"{each:.2f} s" for each in times) + " |")


if __name__ == "__main__":
    main()
