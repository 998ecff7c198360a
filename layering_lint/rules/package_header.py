"""A file has a `# @package` line that Hydra will ignore, so all of its keys land somewhere else, silently.

Hydra reads the header only at the very top: not after another comment, `---` or a byte-order mark. (The plugin reads
it after a byte-order mark, but only in a task folder that has a base.yaml.) The same happens to a backend file that
lacks the header that its siblings have. A backend that is displaced is not compared until the header is mended.
"""

from collections.abc import Iterator
from typing import Final

from hydra_sim2sim.values.keys import dotted
from layering_lint.findings import Finding
from layering_lint.layer import BOM, YamlFile
from layering_lint.root import Root
from layering_lint.task import Task, ignored_header

NAME: Final = "package-header"
SEVERITY: Final = "error"

FAILING = {"task/walk/motrix.yaml": "# Tuned for Motrix.\n# @package _global_\nsim_backend: motrix\n"}
PASSING = {"task/walk/motrix.yaml": "# @package _global_\n# Tuned for Motrix.\nsim_backend: motrix\n"}


def check(root: Root, layer: YamlFile) -> Iterator[Finding]:
    if header := ignored_header(root, layer):
        package, place = header
        above = [line.strip() for line in layer.lines[: place.line - 1] if line.strip()]
        if above:
            cause = "a comment" if above[0].startswith("#") else "other text"
            cause += " comes before it. Move it to the first line"
        elif layer.content.startswith(BOM):
            cause = "a byte-order mark comes before it. Save the file as UTF-8 without one"
        else:
            cause = f"it is not written as '# @package {package}' at the top of the file"
        yield Finding(NAME, SEVERITY, place, f"Hydra ignores this header, because {cause}")


def check_task(task: Task) -> Iterator[Finding]:
    for part, package in task.headerless.values():
        message = f"this file has no header, so its keys land under {dotted(part.package)}, unlike its siblings'"
        yield Finding(NAME, SEVERITY, part.file.at(0), f"{message}. Start it with '# @package {package}'")
