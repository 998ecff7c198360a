"""Compare the sides, pair by pair, on everything that both of a pair hold."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

from hydra_sim2sim.body.files import compare_models
from hydra_sim2sim.diff.sides import Side
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.policy.compare import compare_specs
from hydra_sim2sim.policy.robot import compare_with_model
from hydra_sim2sim.policy.spec import PolicySpec
from hydra_sim2sim.report import Report, combine
from hydra_sim2sim.runs import Run
from hydra_sim2sim.text import short

CompareRuns = Callable[[Run, Run, tuple[str, str]], Report]


def compare_sides(sides: Sequence[Side], compare_runs: CompareRuns) -> Report:
    """Hold a lone side's files against each other, or every side against the first.

    Sides that the first leaves unchecked are also held against the next such side. There is no verdict unless each
    side could be compared.
    """
    first, *others = sides
    reports = [_pair(first, other, compare_runs) for other in others] or [compare_specs(first.specs)]
    inconclusive = next((each.inconclusive for each in reports if each.inconclusive), "")
    doubtful = [other for other, report in zip(others, reports, strict=False) if report.unchecked]
    reports += [_pair(a, b, compare_runs) for a, b in pairwise(doubtful)]
    return replace(combine(*(side.report for side in sides), *reports), inconclusive=inconclusive)


def _pair(a: Side, b: Side, compare_runs: CompareRuns) -> Report:
    if a.model and b.model:
        return compare_models(a.model, b.model, sides=(a.label, b.label))
    for policy, robot in ((a, b), (b, a)):
        if robot.model:
            return compare_with_model(policy.specs, robot.model, (policy.label, robot.label))
    reports = []
    if a.run and b.run:
        _require_two_runs(a, b)
        reports.append(compare_runs(a.run, b.run, (a.label, b.label)))
    if a.says_more or b.says_more:
        reports.append(compare_specs(_own(a, b), _own(b, a), labels=(a.label, b.label)))
    is_compared = not all(each.inconclusive for each in reports)
    return replace(combine(*reports), inconclusive="" if is_compared else reports[0].inconclusive)


def _own(side: Side, other: Side) -> list[PolicySpec]:
    """A file cannot vouch for itself, so one that both paths hold counts only for the inner path."""
    outer = side.run.folder if side.run and not other.run else side.path  # A config or a checkpoint stands for its run.
    is_outer = outer.resolve() in other.path.resolve().parents
    shared = {spec.place("") for spec in other.specs} if is_outer else set()
    return [spec for spec in side.specs if spec.place("") not in shared]


def _require_two_runs(a: Side, b: Side) -> None:
    """A subfolder with no config of its own leads to its run's, and would be found equal to it."""
    for side, other in ((a, b), (b, a)):
        is_shared = side.run and other.run and side.run.file == other.run.file
        if is_shared and side.path.is_dir() and other.path.resolve() in side.path.resolve().parents:
            raise Sim2SimError(
                f"{short(side.path)} holds no config of its own, so {short(other.path)} would be compared with itself. "
                "Name the file that you mean."
            )
