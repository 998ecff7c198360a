"""The table of rules. A new rule is one file and one row.

Each has a `NAME`, a `SEVERITY`, a docstring for `--explain`, a `FAILING` and a `PASSING` tree, and
`check(survey: Survey) -> Iterator[LintFinding]`.
"""

import textwrap
from types import ModuleType

from layering_lint.rules import (
    backend_drift,
    denied_override,
    invalid_config,
    invalid_waiver,
    package_header,
    unmatched_pattern,
    unpinned_waiver,
    unused_waiver,
    warned_override,
)

RULES: dict[str, ModuleType] = {
    rule.NAME: rule
    for rule in (
        denied_override,
        backend_drift,
        warned_override,
        package_header,
        invalid_config,
        invalid_waiver,
        unmatched_pattern,
        unpinned_waiver,
        unused_waiver,
    )
}


def explain(name: str) -> str:
    rule = RULES[name]
    sections = [f"{name} ({rule.SEVERITY})", str(rule.__doc__).strip()]
    for title, files in (("Fails:", rule.FAILING), ("Passes:", rule.PASSING)):
        listing = (f"  {path}\n{textwrap.indent(text, '    | ')}" for path, text in files.items())
        sections.append(f"{title}\n{''.join(listing).rstrip()}")
    return "\n\n".join(sections)
