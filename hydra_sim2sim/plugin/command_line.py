"""Take the source run's path as it was typed. Hydra's grammar would read `2026_01` as the number 202601."""

import re
from pathlib import Path

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException

_FLAG = re.compile(r"(\+{0,2}sim2sim\.source_run=)(.*)", re.DOTALL)
_NOT_A_BARE_PATH = re.compile(r"""null|['"].*|.*\$\{.*|(choice|glob|sort|shuffle)\(.*""", re.DOTALL)


def protect_paths(overrides: list[str]) -> tuple[list[str], str | None]:
    """Quote the flag's paths where Hydra's grammar would change them.

    Returns:
        The new overrides, and the flag's first path; None if there is none, or if it is a `${...}`.
    """
    protected, first = list(overrides), None
    for index, line in enumerate(overrides):
        if match := _FLAG.fullmatch(line):
            flag, text = match.groups()
            if not _NOT_A_BARE_PATH.fullmatch(text):
                paths = [text] if Path(text).exists() else [path.strip() for path in text.split(",")]
                protected[index] = flag + ",".join(map(_spelled, paths))
            first = _first_value(protected[index])
    return protected, first


def _spelled(path: str) -> str:
    is_safe = "," not in path and _first_value(f"key={path}") == path
    return path if is_safe else QuotedString(path, Quote.single).with_quotes()


def _first_value(line: str) -> str | None:
    try:
        override = OverridesParser.create().parse_override(line)
    except HydraException:
        return None
    value = next(iter(override.sweep_iterator())) if override.is_choice_sweep() else override.value()
    value = value.text if isinstance(value, QuotedString) else value
    return value if isinstance(value, str) and "${" not in value else None
