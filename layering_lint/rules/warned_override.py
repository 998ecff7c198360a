"""A backend gives a key on the warning list another value than its base.yaml or the other backends do.

The policy can be played, but may behave differently: the control period has changed, say.
"""

from collections.abc import Iterator
from typing import Final

from hydra_sim2sim.contract.rules import Level
from layering_lint.faults import Fault, findings_of
from layering_lint.findings import Finding

NAME: Final = "warned-override"
SEVERITY: Final = "warning"

FAILING = {
    "task/walk/base.yaml": "sim_dt: 0.005\n",
    "task/walk/motrix.yaml": "sim_dt: 0.01\n",
}
PASSING = FAILING | {"task/walk/motrix.yaml": "sim_dt: 0.01  # layering: allow stable at the longer step\n"}


def check(faults: list[Fault]) -> Iterator[Finding]:
    return findings_of((fault for fault in faults if fault.difference.level is Level.WARN), NAME, SEVERITY)
