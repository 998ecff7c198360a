"""`sim2sim-diff`: compare runs, bundles, deploy files and robot models."""

import argparse
import json
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from hydra_sim2sim.body.files import describe
from hydra_sim2sim.body.plain import to_plain as plain_body
from hydra_sim2sim.deploy import merge, read_each, to_yaml
from hydra_sim2sim.deploy.discovery import ELSEWHERE
from hydra_sim2sim.diff.compare import compare_sides
from hydra_sim2sim.diff.sides import Side, open_sides
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.policy.plain import to_plain
from hydra_sim2sim.report import Finding, Report, combine
from hydra_sim2sim.report.report import strict_json
from hydra_sim2sim.restore.saved import compare_runs, protected_values
from hydra_sim2sim.text import command, emit, one_line, short, table
from hydra_sim2sim.values.keys import Value, show

DESCRIPTION = """\
Compare training runs, exported policies, deploy files and robot models.

A path is a run's folder or checkpoint; a config (YAML or JSON); a bundle, which is
a folder with an exported network and its runner's config, or one of those files; or
a robot's MJCF or URDF. Each path is compared with the first. A lone path's files are
compared with each other or, if there is nothing to compare, described."""

EXAMPLES = """\
examples:
  sim2sim-diff runs/a runs/b               can A's policy be played with B's config?
  sim2sim-diff bundle/                     do the network and its deploy file agree?
  sim2sim-diff runs/a robot/deploy.yaml    does the robot's file say what training did?
  sim2sim-diff bundle/ scene.xml           does the model have the policy's joints and limits?
  sim2sim-diff go2.urdf go2.xml            are these the same robot?
  sim2sim-diff bundle/ --format yaml       write the bundle as a policy.yaml

Exits with 0 if nothing is wrong, 1 if there is an error, and 2 if a file cannot be
read or nothing could be compared."""


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit code."""
    parser = argparse.ArgumentParser(
        prog="sim2sim-diff", description=DESCRIPTION, epilog=EXAMPLES, formatter_class=argparse.RawTextHelpFormatter
    )
    add = parser.add_argument
    add("paths", metavar="PATH", nargs="+", help="a run, config, bundle, deploy file or robot model")
    add("--all", action="store_true", help="list everything that is otherwise only counted")
    add("--format", choices=("text", "json", "yaml"), default="text", help="yaml prints one path as a policy.yaml")
    add("--allow", metavar="PATTERN", action="append", default=[], help="accept differences at these keys; repeatable")
    add("--contract", metavar="FILE", help="a layering.toml to add to the built-in lists of config keys")
    add("--framework", metavar="NAME", help="the profile to use in place of the recognised one, or none")
    add("--bundles", action="store_true", help="check the bundle around each path by itself")
    add("--ignore-unrelated", action="store_true", help="with --bundles, pass over what has nothing to compare")
    args = parser.parse_intermixed_args(argv)
    if not all(args.paths):
        parser.error("a path is empty")
    if args.format == "yaml" and (args.bundles or len(args.paths) > 1):
        parser.error("--format yaml describes one policy, so give one path")
    args.paths = [Path(path).expanduser() for path in args.paths]
    return command(parser.prog, lambda: _each_bundle(args) if args.bundles else _compare(args))


def _compare(args: argparse.Namespace) -> int:
    contract = {"allow": args.allow, "contract_file": args.contract, "framework": args.framework}
    sides = open_sides(args.paths)
    report = compare_sides(sides, partial(compare_runs, **contract)).judged(args.allow)
    if args.format == "yaml":
        return _as_yaml(sides[0], report)
    if len(sides) > 1 or not report.inconclusive:
        return _print(args, report)
    # One path has nothing to be compared with. That is a failure only if a file that might have served was not read.
    side = sides[0]
    if side.model:
        text, data = describe(side.model), {"body": plain_body(side.model.body)}
    elif side.run:
        text, data = _protected_values(args, protected_values(side.run, **contract))
    else:
        spec = merge(side.specs)
        text, data = to_yaml(spec) if side.specs else "", to_plain(spec)
    exports = {short(spec.network) for spec in side.specs if spec.network and side.run}
    unheld = tuple(Finding(name, "unchecked", "the run states nothing that it could be held to") for name in exports)
    own = combine(side.report, Report(unheld)).judged(args.allow)
    if own.exit_code or (not side.run and ({*own.not_read.values()} - {ELSEWHERE} or len(side.specs) > 1)):
        return _print(args, replace(own, inconclusive=report.inconclusive), text, data)
    *lines, _ = own.text(args.all).splitlines()
    document = {**own.plain(), "compatible": None, "verdict": "Described.", "description": data}
    emit(_json(document) if args.format == "json" else "\n".join([text.rstrip(), *lines]))
    return 0


def _protected_values(args: argparse.Namespace, listing: Value) -> tuple[str, Value]:
    rows = [row for row in listing.rows if args.all or row[0] != "unlisted"]
    lines = list(map(one_line, table([(name, key, show(value)) for name, key, value in rows])))
    lines += [f"The control rate is {listing.control_rate}."] if listing.control_rate else []
    if hidden := len(listing.rows) - len(rows):
        lines.append(f"Keys of the env or the network that no list names, and that only warn: {hidden} (--all).")
    if not rows:
        lines.append("No key is protected. Name those that matter in a layering.toml, and pass it with --contract.")
    return "\n".join(lines), [dict(zip(("list", "key", "value"), row, strict=True)) for row in rows]


def _as_yaml(side: Side, report: Report) -> int:
    if not side.specs:
        raise Sim2SimError(f"no file of {short(side.path)} describes a policy in a known format.")
    if report.errors:
        emit(f"{report}\nCorrect the files, or --allow a key to print the runner's value.", error=True)
        return 1
    emit(to_yaml(merge(side.specs), Path.cwd()).rstrip())
    return 0


def _each_bundle(args: argparse.Namespace) -> int:
    found = [each for each in read_each(args.paths) if not (args.ignore_unrelated and each.is_unrelated)]
    reports = [replace(each.checked().judged(args.allow), source=each.folder) for each in found]
    codes = {each.exit_code for each in reports} - ({2} if args.ignore_unrelated else set())
    code = min(codes - {0}, default=0)
    if args.format == "json":
        emit(_json([{"folder": short(each.source or ""), **each.plain()} for each in reports]))
    else:
        emit("\n\n".join(each.text(args.all) for each in reports) or "None of these files is part of a bundle.")
    return code


def _print(args: argparse.Namespace, report: Report, text: str = "", description: Value = None) -> int:
    if args.format == "json":
        emit(_json(report.plain() | ({"description": description} if description else {})))
    else:
        emit("\n".join(filter(None, [text.rstrip(), report.text(args.all)])))
    return report.exit_code


def _json(document: Value) -> str:
    return json.dumps(strict_json(document), indent=2)


if __name__ == "__main__":
    sys.exit(main())
