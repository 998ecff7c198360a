"""Compare two saved runs under the contract."""

from dataclasses import dataclass, replace
from typing import Any

from hydra_sim2sim.checks.interface import dimension_faults, layout_faults, number_differences, recorded_interface
from hydra_sim2sim.contract.compare import Difference, compare
from hydra_sim2sim.contract.rules import Contract, Level
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.restore.reconcile import NO_PROTECTED_KEYS
from hydra_sim2sim.runs import Run
from hydra_sim2sim.runs.same_task import other_task
from hydra_sim2sim.values.keys import Key, children


@dataclass(frozen=True)
class RunDiff:
    denied: list[Difference]
    warned: list[Difference]
    unchecked: list[Difference]
    other: list[Difference]
    errors: list[str]
    """Beyond the config: another task, dimension, joint or term."""
    warnings: list[str]
    """Beyond the config: another default pose, gain, limit or period."""
    protected: int
    """How many protected keys the runs have."""

    @property
    def compatible(self) -> bool:
        return not self.denied and not self.errors

    def require_a_contract(self) -> None:
        """Runs that differ with no key protected are not known to be compatible."""
        if not self.protected and self.other and not self.errors:
            raise Sim2SimError(f"The runs differ, but {NO_PROTECTED_KEYS}, and pass it with --contract.")


def diff_runs(source: Run, target: Run, contract: Contract) -> RunDiff:
    source, target = source.renamed(contract), target.renamed(contract)
    contract = contract_for(contract, source, target)
    groups: dict[str, list[Difference]] = {"denied": [], "warned": [], "unchecked": [], "other": []}
    for difference in compare(source.config, target.config, contract, everything=True):
        if not difference.level.protected:
            groups["other"].append(difference)
        elif difference.kind == "unchecked" or not (source.saw(difference.key) and target.saw(difference.key)):
            groups["unchecked"].append(difference)
        else:
            groups["denied" if difference.level == Level.DENY else "warned"].append(difference)
    task = other_task(source, target.config, target.choices, contract)
    interfaces = recorded_interface(source), recorded_interface(target)
    return RunDiff(
        **groups,
        errors=[
            *([f"another task: {task[0]}"] if task else []),
            *dimension_faults(source.dimensions, target.dimensions),
            *layout_faults(*interfaces),
        ],
        warnings=list(number_differences(*interfaces)),
        protected=len({key for run in (source, target) for key, _ in protected_leaves(run.config, contract)}),
    )


def contract_for(contract: Contract, *runs: Run) -> Contract:
    return replace(contract, recorded=frozenset(key for run in runs for key in run.snapshot or ()))


def protected_leaves(value: Any, contract: Contract, key: Key = ()) -> list[tuple[Key, Any]]:
    """The protected values of a config, in order. A list of scalars counts as one."""
    if any(children(child) for _, child in children(value)) or (value and isinstance(value, dict)):
        return [leaf for name, child in children(value) for leaf in protected_leaves(child, contract, (*key, name))]
    return [(key, value)] if value is not None and contract.level(key).protected else []
