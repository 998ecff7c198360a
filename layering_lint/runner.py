"""Run every rule of the table, and put the findings in order."""

from layering_lint.findings import LintFinding
from layering_lint.rules import RULES
from layering_lint.survey import Survey

_URGENCY = {None: 0, "policy": 1, "objective": 2}


def run_rules(survey: Survey) -> list[LintFinding]:
    """Errors first. Within each: faults of files, then of the policy's interface, then of its objective.

    A line that several backends or apps run into is told once, as an error if it is one for any.
    """
    findings = [finding for rule in RULES.values() for finding in rule.check(survey)]
    unique: dict[object, LintFinding] = {}
    for finding in sorted(findings, key=lambda finding: (finding.place, finding.severity)):
        unique.setdefault((finding.place, finding.key or finding.message), finding)
    return sorted(unique.values(), key=lambda finding: (finding.severity, _URGENCY[finding.affects]))
