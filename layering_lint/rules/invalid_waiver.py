"""A waiver gives no reason, and so waives nothing.

The next reader needs to know whether the difference is still wanted.
"""

from collections.abc import Iterator
from typing import Final

from layering_lint.findings import LintFinding
from layering_lint.survey import Survey

NAME: Final = "invalid-waiver"
SEVERITY: Final = "error"

FAILING = {
    "task/walk/base.yaml": "action_scale: 0.25\n",
    "task/walk/motrix.yaml": "action_scale: 0.5  # layering: allow\n",
}
PASSING = FAILING | {
    "task/walk/motrix.yaml": "action_scale: 0.5  # layering: allow tuned [task.action_scale: 0.5 vs 0.25]\n"
}


def check(survey: Survey) -> Iterator[LintFinding]:
    for waiver in survey.waivers:
        if not waiver.reason:
            yield LintFinding(NAME, SEVERITY, waiver.place, "a waiver needs a reason: '# layering: allow REASON'")
