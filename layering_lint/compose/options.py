"""The other options of an app's config groups, such as `algo=sac`, under which backends that agree could differ."""

import posixpath
from collections.abc import Iterator

from hydra.core.default_element import GroupDefault

from hydra_sim2sim.contract.rules import Contract
from hydra_sim2sim.tree.defaults_entry import parse_entry
from hydra_sim2sim.tree.task_folders import BASE
from hydra_sim2sim.values.keys import Key, get, parse_key, walk
from layering_lint.compose.merged import Config, Part
from layering_lint.compose.root import Root
from layering_lint.compose.source import LintSource
from layering_lint.findings import InvalidConfig

_PARTS_OF_OPTIONS = (BASE, "common")


def other_options(
    root: Root, contract: Contract, configs: list[Config], choices: dict[str, GroupDefault]
) -> Iterator[tuple[str, str]]:
    """The override key and name of each option that is worth composing. A choice of logger is not."""
    free = {key: node for key, node in choices.items() if not _is_settled(root, configs, node.get_group_path())}
    referred = {link for config in configs for link in _referred(config, contract)} if free else set()
    for key, node in free.items():
        group, current = node.get_group_path(), node.get_name()
        packages = {parse_key(node.get_final_package()), tuple(group.split("/"))}
        # Deeper files belong to groups of their own.
        names = [name for name in LintSource(root).list(group, None) if name.count("/") == str(current).count("/")]
        relevant = {name for name in names if _is_relevant(root, f"{group}/{name}", packages, contract, referred)}
        for name in names:
            is_option = posixpath.basename(name) not in _PARTS_OF_OPTIONS and not name.startswith("_")
            if is_option and name != current and relevant & {name, current}:
                yield key, name


def _is_settled(root: Root, configs: list[Config], group: str) -> bool:
    """Whether the task overrides the group's option, or the option follows another group's, as in `${algo}`."""
    for part in (part for config in configs for part in config.parts):
        for entry in map(parse_entry, part.file.defaults):
            if entry.is_choice and f"/{group}".endswith(f"/{entry.group}"):
                by_task = entry.is_override and root.layout.backends(posixpath.dirname(part.name))
                if by_task or ("${" in str(entry.option) and ":" not in str(entry.option)):
                    return True
    return False


def _referred(config: Config, contract: Contract) -> Iterator[Key]:
    """The keys that checked keys take their values from."""
    for key, value in walk(config.raw):
        if (
            isinstance(value, str)
            and "${" in value
            and any(contract.level(each).checked for each, _ in walk(get(config.values, key), key))
        ):
            yield from config.followed.chain(key)[1:]


def _is_relevant(root: Root, config_path: str, packages: set[Key], contract: Contract, referred: set[Key]) -> bool:
    """Whether an option could give a checked key its value."""
    try:
        file = root.read(config_path)
        header = LintSource.package(root, file)
    except InvalidConfig:
        return False  # Reported with the other files.
    packages = packages | {parse_key(header.removeprefix("_global_"))} if header else packages
    keys = (key for package in packages for key, _ in walk(Part.of(config_path, file, package).tree))
    return bool(file.defaults) or any(key in referred or contract.level(key).checked for key in keys)
