"""`sim2sim-diff A B`: can a policy trained in A be played with B?"""

import argparse
import json
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from hydra_sim2sim.contract.rules import Contract
from hydra_sim2sim.diff import bundles, many_runs, models, one_run, two_runs
from hydra_sim2sim.diff.request import Answer, Request
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.job.options import Options
from hydra_sim2sim.text import command, emit

COMPARERS: tuple[Callable[[Request], Answer | None], ...] = (
    models.answer,
    bundles.answer,
    one_run.answer,
    two_runs.answer,
    many_runs.answer,
)
"""Each answers None to paths that are not of its kind. The first answer counts."""


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="sim2sim-diff",
        description="Compare runs under the contract, or print one run's contract.",
        epilog="Exits 0 if they are compatible, 1 if they are not, and 2 if they could not be compared.",
    )
    parser.add_argument(
        "paths",
        metavar="PATH",
        nargs="+",
        help="a run or bundle folder, a checkpoint, a YAML, JSON or ONNX file, or a robot's MJCF or URDF",
    )
    parser.add_argument("--all", action="store_true", help="list every difference, at free keys too")
    parser.add_argument("--format", choices=("text", "json"), default="text")
    parser.add_argument("--contract", metavar="FILE", help="a layering.toml to add to the built-in lists")
    parser.add_argument("--framework", metavar="NAME", help="the profile to use in place of the recognised one")
    parser.add_argument("--allow", metavar="PATTERN", action="append", default=[], help="free these keys")
    parser.add_argument("--bundles", action="store_true", help="check the bundle around each path, for pre-commit")
    args = parser.parse_intermixed_args(argv)
    return command(parser.prog, lambda: _run(args))


def _run(args: argparse.Namespace) -> int:
    if not all(args.paths):
        raise Sim2SimError("a path is empty. Give a run folder, or a file.")
    options = Options(allow=tuple(args.allow), contract=args.contract, framework=args.framework)
    request = Request(tuple(map(Path, args.paths)), options.adjust(Contract()), args.all, options.allow, args.bundles)
    answer = next(filter(None, (comparer(request) for comparer in COMPARERS)))
    emit(_dumps(answer.document) if args.format == "json" else answer.text)
    if answer.not_compared:
        raise Sim2SimError(answer.not_compared)
    return 0 if answer.compatible else 1


def _dumps(document: Any) -> str:
    """Strict JSON, which has no NaN or Infinity: those become strings."""
    return json.dumps(json.loads(json.dumps(document), parse_constant=str), indent=2)


if __name__ == "__main__":
    sys.exit(main())
