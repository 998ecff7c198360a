"""A file has a `# @package` line that Hydra will ignore, so all of its keys land somewhere else, silently.

Hydra reads the header only at the very top: not after another comment, `---` or a byte-order mark. (The plugin reads
it after a byte-order mark, but only in a task folder that has a base.yaml.) The same happens to a backend file that
lacks the header that its siblings have. A backend that is displaced is not compared until the header is mended.
"""

from collections.abc import Iterator
from typing import Final

from hydra_sim2sim.values.keys import dotted
from layering_lint.compose.task import ignored_header
from layering_lint.files.config_file import BOM, ConfigFile
from layering_lint.findings import LintFinding, Place
from layering_lint.survey import Survey

NAME: Final = "package-header"
SEVERITY: Final = "error"

FAILING = {"task/walk/motrix.yaml": "# Tuned for Motrix.\n# @package _global_\nsim_backend: motrix\n"}
PASSING = {"task/walk/motrix.yaml": "# @package _global_\n# Tuned for Motrix.\nsim_backend: motrix\n"}


def check(survey: Survey) -> Iterator[LintFinding]:
    for root, file in survey.files:
        if header := ignored_header(root, file):
            yield LintFinding(NAME, SEVERITY, header[1], f"Hydra ignores this header, because {_cause(file, *header)}")
    for part, package in (pair for task in survey.tasks for pair in task.headerless.values()):
        message = f"this file has no header, so its keys land under {dotted(part.package)}, unlike its siblings'"
        yield LintFinding(NAME, SEVERITY, part.file.at(0), f"{message}. Start it with '# @package {package}'")


def _cause(file: ConfigFile, package: str, place: Place) -> str:
    if above := "".join(file.lines[: place.line - 1]).strip():
        return f"{'a comment' if above.startswith('#') else 'other text'} comes before it. Move it to the first line"
    if file.content.startswith(BOM):
        return "a byte-order mark comes before it. Save the file as UTF-8 without one"
    return f"it is not written as '# @package {package}' at the top of the file"
