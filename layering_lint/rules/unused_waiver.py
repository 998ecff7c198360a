"""A waiver has nothing to waive.

Left in place, it would let the difference come back unseen.
"""

from collections.abc import Iterator
from typing import Final

from layering_lint.files.waiver import bracketed
from layering_lint.findings import LintFinding
from layering_lint.survey import Survey

NAME: Final = "unused-waiver"
SEVERITY: Final = "warning"

FAILING = {"task/walk/motrix.yaml": "play_steps: 500  # layering: allow a longer video\n"}
PASSING = {"task/walk/motrix.yaml": "play_steps: 500  # a longer video\n"}


def check(survey: Survey) -> Iterator[LintFinding]:
    for waiver in survey.waivers:
        if not waiver.reason or waiver.place.path in survey.unsure:
            continue
        if waiver not in survey.pins:
            yield LintFinding(NAME, SEVERITY, waiver.place, "this waiver has nothing to waive; delete it")
        elif survey.pins[waiver] < waiver.pins:
            idle = bracketed(waiver.pins - survey.pins[waiver])
            yield LintFinding(
                NAME, SEVERITY, waiver.place, f"{idle} is no longer a difference; take it out of this waiver"
            )
