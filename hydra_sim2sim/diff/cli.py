"""`sim2sim-diff A B`: can a policy trained in run A be played with run B's config?"""

import argparse
import json
import sys
from collections.abc import Sequence
from typing import Any

from hydra_sim2sim.contract.compare import Difference
from hydra_sim2sim.contract.rules import Contract
from hydra_sim2sim.diff.runs import RunDiff, contract_for, diff_runs, protected_leaves
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.runs import Run, open_run
from hydra_sim2sim.text import count, discard_stdout, short, table
from hydra_sim2sim.tree.layering_toml import load_contract
from hydra_sim2sim.values.keys import Unknown, dotted, show, walk


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="sim2sim-diff",
        description="Compare two runs under the contract, or print one run's contract.",
        epilog="Exits 0 if the runs are compatible, 1 if they are not, and 2 if they could not be compared.",
    )
    parser.add_argument("source", metavar="A", help="a run folder, or a checkpoint or saved config inside one")
    parser.add_argument("target", metavar="B", nargs="?", help="the run to compare it with")
    parser.add_argument("--all", action="store_true", help="also list differences at keys that are not protected")
    parser.add_argument("--format", choices=("text", "json"), default="text")
    parser.add_argument("--contract", metavar="FILE", help="a layering.toml to add to the built-in lists")
    args = parser.parse_args(argv)
    try:
        contract = load_contract(args.contract) if args.contract else Contract()
        if args.target is None:
            _print(_contract(_open(args.source).renamed(contract), contract, args.format))
            return 0
        diff = diff_runs(_open(args.source), _open(args.target), contract)
        if not args.all:
            diff.require_a_contract()
        _print(_as_json(diff, args.all) if args.format == "json" else _as_text(diff, args.all))
        diff.require_a_contract()
    except Sim2SimError as error:
        print(f"sim2sim-diff: {error}", file=sys.stderr)
        return 2
    return 0 if diff.compatible else 1


def _print(text: str) -> None:
    try:
        print(text, flush=True)
    except BrokenPipeError:
        discard_stdout()


def _open(path: str) -> Run:
    run = open_run(path)
    if run.file is None:
        raise Sim2SimError(
            f"{short(run.folder)} holds no saved config in run_config.json, .hydra/, params/env.yaml or config.yaml."
        )
    return run


def _contract(run: Run, contract: Contract, form: str) -> str:
    contract = contract_for(contract, run)
    entries = [
        {"key": dotted(key), "list": _list_name(contract, key, value), "value": value}
        for key, value in protected_leaves(run.config, contract)
    ]
    if form == "json":
        return _dumps({"run": str(run.file), "contract": entries, **run.dimensions, "interface": run.interface})
    rows = [(entry["list"], entry["key"], show(entry["value"])) for entry in entries]
    rows += [("env", name, json.dumps(value)) for name, value in run.dimensions.items()]
    hint = [] if entries else ["Name the keys that matter in a layering.toml, and pass it with --contract."]
    return "\n".join([f"{short(run.file or run.folder)}: {count(len(entries), 'protected key')}", *table(rows), *hint])


def _list_name(contract: Contract, key: Any, value: Any) -> str:
    if any(isinstance(leaf, Unknown) for _, leaf in walk(value)):
        return "unchecked"
    return {"DENY": "denied", "WARN": "warned"}[contract.level(key).name]


def _groups(diff: RunDiff, everything: bool) -> dict[str, list[Difference]]:
    groups = {"denied": diff.denied, "warned": diff.warned, "unchecked": diff.unchecked}
    return {**groups, "other": diff.other} if everything else groups


def _as_text(diff: RunDiff, everything: bool) -> str:
    lines = []
    for name, differences in _groups(diff, everything).items():
        rows = [(each.label, f"A {each.sides()[0]}", f"B {each.sides()[1]}") for each in differences]
        lines += [f"{name}:", *table(rows)] if rows else []
    for name, notes in {"errors": diff.errors, "warnings": diff.warnings}.items():
        lines += [f"{name} beyond the config:", *(f"  {note}" for note in notes)] if notes else []
    if not diff.protected and diff.compatible:
        return "\n".join(lines if diff.other else ["Identical: every key is equal. None of them is protected."])
    counts = f"{len(diff.denied)} denied, {len(diff.warned)} warned, {len(diff.unchecked)} unchecked"
    verdict = "Compatible" if diff.compatible else "Incompatible"
    return "\n".join([*lines, f"{verdict}: {counts}, of {count(diff.protected, 'protected key')}."])


def _as_json(diff: RunDiff, everything: bool) -> str:
    groups = {
        name: [{"key": dotted(each.key), "kind": each.kind, "a": each.source, "b": each.target} for each in differences]
        for name, differences in _groups(diff, everything).items()
    }
    known = bool(diff.protected or not diff.other or diff.errors)
    return _dumps(
        {"compatible": diff.compatible if known else None, **groups, "errors": diff.errors, "warnings": diff.warnings}
    )


def _dumps(document: Any) -> str:
    """Strict JSON, which has no NaN or Infinity: those become strings."""
    return json.dumps(json.loads(json.dumps(document), parse_constant=str), indent=2)


if __name__ == "__main__":
    sys.exit(main())
