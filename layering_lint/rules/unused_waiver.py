"""A waiver has nothing to waive.

Left in place, it would hide the next difference on its line.
"""

from collections.abc import Iterator
from typing import Final

from layering_lint.findings import Finding
from layering_lint.layer import Waiver, YamlFile

NAME: Final = "unused-waiver"
SEVERITY: Final = "warning"

FAILING = {"task/walk/motrix.yaml": "play_steps: 500  # layering: allow a longer video\n"}
PASSING = {"task/walk/motrix.yaml": "play_steps: 500  # a longer video\n"}


def check(layer: YamlFile, used: set[Waiver]) -> Iterator[Finding]:
    for waiver in layer.waivers:
        if waiver.reason and waiver not in used:
            yield Finding(NAME, SEVERITY, waiver.place, "this waiver has nothing to waive; delete it")
