"""A backend file gives a denied key another value than its base.yaml and the app's defaults do.

A policy trained on one backend cannot be played on this one. Nulling or replacing a parent counts too, and so does
a file pulled in through `defaults`. Restating the base's value is a warning: the copy is left behind when the base
changes. So is a value that every backend sets alike and the base lacks, which `--fix` moves.
"""

from collections.abc import Iterator
from typing import Final

from hydra_sim2sim.contract.rules import KeyLevel
from layering_lint.differences.wording import findings_of
from layering_lint.findings import LintFinding
from layering_lint.survey import Survey

NAME: Final = "denied-override"
SEVERITY: Final = "error"

FAILING = {
    "task/walk/base.yaml": "env: {action_scale: 0.25}\n",
    "task/walk/motrix.yaml": "env: {action_scale: 0.5}\n",
}
PASSING = FAILING | {"task/walk/motrix.yaml": "sim_backend: motrix\n"}


def check(survey: Survey) -> Iterator[LintFinding]:
    denied = [fault for fault in survey.faults if fault.difference.level is KeyLevel.DENY]
    yield from findings_of((fault for fault in denied if fault.kind == "override"), NAME, SEVERITY)
    yield from findings_of((fault for fault in denied if fault.kind in ("restated", "shared")), NAME, "warning")
