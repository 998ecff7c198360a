"""The backends of a task compose to different values of a denied key, or to different orders of terms.

A policy trained on one cannot be played on the other. The value that most backends have is taken as right, and
MuJoCo's in a tie. Where a backend merely lacks a key, the line that sets it for the others is shown.
Backends are compared within their variant, and under the other options of the app's config groups too.
"""

from collections.abc import Iterator
from typing import Final

from hydra_sim2sim.contract.rules import KeyLevel
from layering_lint.differences.wording import findings_of
from layering_lint.findings import LintFinding
from layering_lint.survey import Survey

NAME: Final = "backend-drift"
SEVERITY: Final = "error"

FAILING = {
    "task/walk/mujoco.yaml": "env: {action_scale: 0.25}\n",
    "task/walk/motrix.yaml": "env: {action_scale: 0.5}\n",
}
PASSING = FAILING | {"task/walk/motrix.yaml": "env: {action_scale: 0.25}\n"}


def check(survey: Survey) -> Iterator[LintFinding]:
    drift = (fault for fault in survey.faults if fault.kind == "drift" and fault.difference.level is KeyLevel.DENY)
    return findings_of(drift, NAME, SEVERITY)
