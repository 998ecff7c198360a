"""A backend gives a warned key another value than its base.yaml or the other backends do.

The policy can be played, but may behave differently: the control period has changed, say. A key inside the env or
the policy's network that no list names counts as warned.
"""

from collections.abc import Iterator
from typing import Final

from hydra_sim2sim.contract.rules import KeyLevel
from layering_lint.differences.wording import findings_of
from layering_lint.findings import LintFinding
from layering_lint.survey import Survey

NAME: Final = "warned-override"
SEVERITY: Final = "warning"

FAILING = {
    "task/walk/base.yaml": "sim_dt: 0.005\n",
    "task/walk/motrix.yaml": "sim_dt: 0.01\n",
}
PASSING = FAILING | {"task/walk/motrix.yaml": "sim_dt: 0.01  # layering: allow stable [task.sim_dt: 0.01 vs 0.005]\n"}


def check(survey: Survey) -> Iterator[LintFinding]:
    denied = {fault.place for fault in survey.faults if fault.difference.level is KeyLevel.DENY}
    warned = (
        fault for fault in survey.faults if fault.difference.level is not KeyLevel.DENY and fault.place not in denied
    )
    return findings_of(warned, NAME, SEVERITY)
