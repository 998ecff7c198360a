"""`sim2sim-export RUN OUT`"""

import argparse
import logging
import sys
from pathlib import Path

from hydra_sim2sim import Sim2SimError
from sim2sim_lab.errors import LabError, needs_extra


def main() -> None:
    """Run the command. It exits with 1 if nothing was written."""
    parser = argparse.ArgumentParser(
        prog="sim2sim-export",
        description="Write a run's policy as OUT/exported/policy.onnx and OUT/policy.yaml. If Unitree's runner can "
        "run it as it was trained, also write OUT/params/deploy.yaml.",
        epilog="example: sim2sim-export runs/go2 bundle",
    )
    parser.add_argument("run", metavar="RUN", type=Path, help="a folder of sim2sim-train, or a checkpoint in it")
    parser.add_argument("out", metavar="OUT", type=Path, help="the bundle's folder; no file in it is overwritten")
    parser.add_argument("--model-file", metavar="MJCF", help="the run's robot model, if it has moved")
    arguments = parser.parse_args()
    logging.basicConfig(format="%(levelname)s: %(message)s")
    logging.getLogger("sim2sim_lab").setLevel(logging.INFO)
    try:
        with needs_extra("lab", "sim2sim-export"):
            from sim2sim_lab.export.bundle import export

            files = export(arguments.run.expanduser(), arguments.out.expanduser(), arguments.model_file)
    except (LabError, Sim2SimError) as error:
        print(f"sim2sim-export: {error}", file=sys.stderr)
        sys.exit(1)
    print(*(f"Wrote {file}" for file in files), sep="\n")


if __name__ == "__main__":
    main()
