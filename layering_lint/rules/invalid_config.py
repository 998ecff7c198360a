"""A file is not valid YAML or has a duplicate key, or a backend does not compose or is saved as .yml.

The other files are still linted. A file may have up to 5 MB, 100 levels of nesting, and 100,000 values that come from
aliases. The linter runs none of the app's code, so it cannot see a config that the app registers in Hydra's
ConfigStore: waive that entry of the defaults list, and the rest is linted without it.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Final

from hydra_sim2sim.tree.task_folders import BASE, TASK_GROUP, split_name
from layering_lint.compose.root import Root
from layering_lint.findings import LintFinding, Place
from layering_lint.survey import Survey

NAME: Final = "invalid-config"
SEVERITY: Final = "error"

FAILING = {"task/walk/motrix.yaml": "env: {play_steps: 200}\nenv: {sim_backend: motrix}\n"}
PASSING = {"task/walk/motrix.yaml": "env: {play_steps: 200, sim_backend: motrix}\n"}


def check(survey: Survey) -> Iterator[LintFinding]:
    for error in survey.errors:
        yield LintFinding(NAME, SEVERITY, error.place, str(error))
    for file in filter(survey.scope.has_file, (file for root in survey.roots for file in _saved_as_yml(root))):
        yield LintFinding(NAME, SEVERITY, Place(file), f"Hydra does not read .yml files. Rename it to {file.stem}.yaml")


def _saved_as_yml(root: Root) -> Iterator[Path]:
    declared = root.settings.layers
    names = {BASE, *(name for layers in declared for name in layers.backends)}
    for group in {TASK_GROUP, *(layers.group for layers in declared)}:
        yield from (
            file for file in (root.path / group).rglob("*.yml") if file.stem in names or split_name(file.stem)[0]
        )
