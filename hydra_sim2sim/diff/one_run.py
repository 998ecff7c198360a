"""`sim2sim-diff RUN`: the run's contract."""

import json

from hydra_sim2sim.contract.period import control_period
from hydra_sim2sim.contract.rules import Contract, Level
from hydra_sim2sim.diff.request import Answer, Request
from hydra_sim2sim.diff.runs import heading, open_saved
from hydra_sim2sim.restore.judge import contract_for
from hydra_sim2sim.text import count, table
from hydra_sim2sim.values.keys import Key, Unknown, Value, children, dotted, show, walk
from hydra_sim2sim.values.secrets import masked

_LIST_NAMES = {Level.DENY: "denied", Level.WARN: "warned", Level.WATCH: "unlisted"}


def answer(request: Request) -> Answer | None:
    if len(request.paths) != 1:
        return None
    run = open_saved(request.paths[0])
    run = run.renamed(request.contract.for_config(run.config))
    contract = contract_for(run, run.config, request.contract)
    leaves = _checked_leaves(run.config, contract)
    unlisted = sum(contract.level(key) == Level.WATCH for key, _ in leaves)
    entries = [
        {"key": dotted(key), "list": _list_name(contract.level(key), value), "value": masked(key, value)}
        for key, value in leaves
        if request.everything or contract.level(key).protected
    ]
    rows = [(entry["list"], entry["key"], show(entry["value"])) for entry in entries]
    rows += [("env", name, json.dumps(value)) for name, value in run.dimensions.items()]
    lines = [f"{heading(run, contract)}: {count(len(leaves) - unlisted, 'protected key')}", *table(rows)]
    if period := control_period(run.config, contract):
        lines.append(f"The control rate is {period}.")
    if unlisted and not request.everything:
        lines.append(
            f"On no list, and warned about as part of the env or the network: {count(unlisted, 'key')} (--all)."
        )
    if len(leaves) == unlisted:
        lines.append("Name the keys that matter in a layering.toml, and pass it with --contract.")
    document = {"run": str(run.file), "framework": contract.framework, "contract": entries}
    return Answer("\n".join(lines), {**document, **run.dimensions, "interface": run.interface})


def _checked_leaves(value: Value, contract: Contract, key: Key = ()) -> list[tuple[Key, Value]]:
    """In order. A list of scalars counts as one."""
    if any(children(child) for _, child in children(value)) or (value and isinstance(value, dict)):
        return [leaf for name, child in children(value) for leaf in _checked_leaves(child, contract, (*key, name))]
    return [(key, value)] if value is not None and contract.level(key).checked else []


def _list_name(level: Level, value: Value) -> str:
    return "unchecked" if any(isinstance(leaf, Unknown) for _, leaf in walk(value)) else _LIST_NAMES[level]
