"""Judge one saved run against another, as the flag would judge a backend file that held the second's values."""

from dataclasses import dataclass
from pathlib import Path

from hydra_sim2sim.checks.interface import dimension_faults, interface_differences, recorded_interface
from hydra_sim2sim.contract.rules import Contract
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.restore.judge import Judgement, Verdict, contract_for, judge
from hydra_sim2sim.restore.messages import NO_PROTECTED_KEYS
from hydra_sim2sim.restore.target import Target
from hydra_sim2sim.runs import Run, open_run
from hydra_sim2sim.text import short
from hydra_sim2sim.values.keys import dotted


@dataclass(frozen=True)
class RunDiff:
    judgement: Judgement
    target: Run
    errors: list[str]
    """Beyond the config: another task, dimension, joint or term."""
    warnings: list[str]
    """Beyond the config: another default pose, gain, limit or period."""
    unchecked: list[str]
    """Beyond the config: what only one run recorded, and the parts of the body that could not be compared."""

    @property
    def compatible(self) -> bool:
        return not self.judgement.having(Verdict.REFUSE) and not self.errors

    @property
    def not_compared(self) -> str | None:
        """Why finding no fault proves nothing. Runs that are equal at every key need no contract."""
        judgement = self.judgement
        if not self.compatible or not judgement.checks_nothing or not judgement.decisions:
            return None
        if judgement.unchecked:
            keys = ", ".join(map(dotted, judgement.unchecked))
            return f"none of the protected keys could be compared, so nothing was checked: {keys}."
        return f"the runs differ, but {NO_PROTECTED_KEYS}, and pass it with --contract."


def open_saved(path: Path) -> Run:
    """A run that saved a config."""
    run = open_run(path)
    if run.file is None:
        raise Sim2SimError(f"{short(run.folder)} holds no saved config. docs/runs.md lists the files that are read.")
    return run


def diff_runs(source: Run, target: Run, contract: Contract) -> RunDiff:
    contract = contract.for_config(target.config, source.config)
    source, target = source.renamed(contract), target.renamed(contract)
    contract = contract_for(source, target.config, contract_for(target, target.config, contract))
    played = Target(target.config, target.choices, keeps_order=target.keeps_order, saw=target.saw)
    judgement = judge(source, played, contract, "guard")
    interfaces = recorded_interface(source), recorded_interface(target)
    differences = interface_differences(*interfaces)
    by_one = ", ".join(sorted({*source.dimensions, *interfaces[0]} ^ {*target.dimensions, *interfaces[1]}))
    return RunDiff(
        judgement,
        target,
        errors=[
            *([f"another task: {judgement.other_task[0]}"] if judgement.other_task else []),
            *dimension_faults(source.dimensions, target.dimensions),
            *differences.errors,
        ],
        warnings=[*source.warnings, *target.warnings, *differences.warnings, *judgement.cautions],
        unchecked=[*([f"{by_one} (recorded by one run only)"] if by_one else []), *differences.unchecked],
    )


def heading(run: Run, contract: Contract) -> str:
    """The file that a run was read from, and its framework."""
    return short(run.file or run.folder) + (f" ({contract.profile.title})" if contract.profile else "")
