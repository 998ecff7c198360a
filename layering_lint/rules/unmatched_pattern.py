"""An entry of layering.toml matches no key or no file, so it protects nothing.

The usual cause is a misspelling, or a pattern that does not start at the top of the composed config. It is reported
only when every root that the file applies to is linted, and composes.
"""

import re
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import Final

from hydra_sim2sim.contract.clauses import OBJECTIVE_ALIAS, PATTERN_LISTS
from hydra_sim2sim.contract.patterns import pattern
from hydra_sim2sim.job import NODE
from hydra_sim2sim.tree.layering_toml import load_settings
from hydra_sim2sim.values.documents import read_text
from hydra_sim2sim.values.keys import Key, Value, parse_key, walk
from layering_lint.compose.discovery import is_root
from layering_lint.compose.merged import Part
from layering_lint.compose.root import Root
from layering_lint.compose.source import LintSource
from layering_lint.files.config_file import ConfigFile
from layering_lint.findings import LintFinding, Place
from layering_lint.survey import Survey

NAME: Final = "unmatched-pattern"
SEVERITY: Final = "warning"

FAILING = {
    "layering.toml": 'deny = ["control.stifness"]\n',
    "task/walk/mujoco.yaml": "# @package _global_\ncontrol: {stiffness: 40}\n",
}
PASSING = FAILING | {"layering.toml": 'deny = ["control.stiffness"]\n'}


def check(survey: Survey) -> Iterator[LintFinding]:
    for file in {file for root in survey.roots for file in root.tree.settings_files()}:
        governed = {root.path for root in survey.roots if file in root.tree.settings_files()}
        folders = (file.parent, *(each for each in file.parent.iterdir() if each.is_dir() and each.name[0] != "."))
        if all(folder in governed - survey.partial or not is_root(folder) for folder in folders):
            tasks = [task for task in survey.tasks if task.root.path in governed]
            trees = [config.values for task in tasks for config in task.configs.values()]
            trees += [_at_usual_package(root, each) for root, each in survey.files if root.path in governed]
            backends = {f"{task.folder}/{name}" for task in tasks for name in task.backends}
            yield from _unmatched(file, {key for tree in trees for key, _ in walk(tree)}, backends)


def _at_usual_package(root: Root, file: ConfigFile) -> Value:
    """A file's own values count too, since a pattern may be meant for an option that is not the default."""
    path = root.config_path(file.path)
    package = LintSource.package(root, file) or ".".join(path.split("/")[:-1])
    return Part.of(path, file, parse_key(package.removeprefix("_global_"))).tree


def _unmatched(file: Path, keys: set[Key], backends: set[str]) -> Iterator[LintFinding]:
    settings = load_settings([file])
    renamed = [("renamed", text) for text in settings.contract.renamed.values()]
    key = settings.contract.setting("checkpoint_key")
    loaded = [("checkpoint_key", key)] if key and parse_key(key)[0] != NODE else []
    listed = [(name, text) for name in PATTERN_LISTS for text in getattr(settings.contract.added[-1], name)]
    for name, text in [*listed, *renamed, *loaded]:
        is_matched = text == OBJECTIVE_ALIAS or any(map(pattern(text).matches, keys))
        if not is_matched and not (name == "allow" and _is_live_key(text)):
            yield LintFinding(NAME, SEVERITY, _place(file, name, text), f"{text} in {name} matches no key", text)
    for layers in settings.layers:
        names = {path.rpartition("/")[2] for path in backends if path.startswith(f"{layers.group}/")}
        if not names:
            message = f"the group {layers.group} has no backend files"
            yield LintFinding(NAME, SEVERITY, _place(file, "group", layers.group), message)
        for name in sorted(set(layers.backends) - names) if names else ():
            message = f"the group {layers.group} has no {name}.yaml"
            yield LintFinding(NAME, SEVERITY, _place(file, "backends", name), message)


def _is_live_key(text: str) -> bool:
    """Whether a pattern names a key of the live checks, such as `default_pose.knee`, which no config has."""
    from hydra_sim2sim.policy.spec import JointSpec, PolicySpec  # Few runs get here.

    names = {field.name for kind in (PolicySpec, JointSpec) for field in fields(kind)}
    return parse_key(text)[0] in {*names, "observations", "probes", "obs_groups_spec", "action_dim"}


def _place(file: Path, setting: str, text: str) -> Place:
    """The first time that a string is quoted after its setting's name. Python's TOML reader keeps no positions."""
    content = read_text(file)
    start = re.search(rf"^[^#\n]*?\b{setting}\s*[=\]]", content, re.MULTILINE)
    quoted = re.compile(rf"""^[^#\n]*?(["']){re.escape(text)}\1""", re.MULTILINE)
    found = quoted.search(content, start.start() if start else 0)
    offset = found.start(1) if found else start.start() if start else 0
    above = content[:offset].split("\n")
    return Place(file, len(above), len(above[-1]) + 1, content.split("\n")[len(above) - 1])
