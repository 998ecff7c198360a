"""A waiver does not say which values it is for, so it would cover any later difference on its line too.

It still waives. `--add-waivers` adds the key and both values to it, and leaves its reason as it is.
"""

from collections.abc import Iterator
from typing import Final

from layering_lint.files.waiver import bracketed
from layering_lint.findings import LintFinding
from layering_lint.survey import Survey

NAME: Final = "unpinned-waiver"
SEVERITY: Final = "warning"

FAILING = {
    "task/walk/mujoco.yaml": "action_scale: 0.25\n",
    "task/walk/motrix.yaml": "action_scale: 0.5  # layering: allow tuned\n",
}
PASSING = FAILING | {
    "task/walk/motrix.yaml": "action_scale: 0.5  # layering: allow tuned [task.action_scale: 0.5 vs 0.25]\n"
}


def check(survey: Survey) -> Iterator[LintFinding]:
    for waiver in survey.waivers:
        if not waiver.pins and (pins := survey.pins.get(waiver)):
            message = (
                f"this waiver would cover any later value too. End it with {bracketed(pins)}, or run --add-waivers"
            )
            yield LintFinding(NAME, SEVERITY, waiver.place, message)
