"""A waiver has nothing to waive.

Left in place, it would hide the next difference on its line.
"""

from collections.abc import Iterator
from typing import Final

from layering_lint.findings import Finding
from layering_lint.survey import Survey

NAME: Final = "unused-waiver"
SEVERITY: Final = "warning"

FAILING = {"task/walk/motrix.yaml": "play_steps: 500  # layering: allow a longer video\n"}
PASSING = {"task/walk/motrix.yaml": "play_steps: 500  # a longer video\n"}


def check(survey: Survey) -> Iterator[Finding]:
    for waiver in (waiver for _, file in survey.files for waiver in file.waivers):
        if waiver.reason and waiver not in survey.used_waivers:
            yield Finding(NAME, SEVERITY, waiver.place, "this waiver has nothing to waive; delete it")
