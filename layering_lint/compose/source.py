"""The config source from which Hydra works out a defaults list. It serves each file's header and defaults, no more."""

import builtins
from pathlib import Path, PurePosixPath

from hydra.core.object_type import ObjectType
from hydra.plugins.config_source import ConfigResult
from omegaconf import OmegaConf

from hydra_sim2sim.plugin import hydra_private
from hydra_sim2sim.plugin.source import LayeredSource
from hydra_sim2sim.tree.defaults_entry import parse_entry
from hydra_sim2sim.tree.insert_base import Layering
from hydra_sim2sim.tree.provenance import MISSING
from hydra_sim2sim.tree.task_folders import normal
from hydra_sim2sim.values.keys import Index, Value
from layering_lint.compose.root import Root
from layering_lint.files.config_file import ConfigFile
from layering_lint.findings import InvalidConfig

IN_CODE = "_registered_in_code_"
"""The option that is chosen from a group that has no files."""


class LintSource(LayeredSource):
    """Made for one composition: that of a backend in `folder`, chosen from `group` into `package`."""

    def __init__(self, root: Root, group: str = "", folder: str = "", package: str = "") -> None:
        super().__init__("layering-lint", f"{self.scheme()}://[]")
        self.root, self._group, self._folder, self._package = root, group, folder, package
        self.layering = Layering(root.layout, self._read)
        self.stand_ins: dict[str, builtins.list[str]] = {}
        """Configs to serve with these defaults and no values, whatever is on disk."""
        self.files: set[Path] = set()
        """Every file that was asked for."""
        self.served: builtins.list[str] = []
        """The config paths of the files that Hydra has loaded, in order."""

    @classmethod
    def package(cls, root: Root, file: ConfigFile) -> str | None:
        """The `@package` header that takes effect. Only in a layered folder is one read after a byte-order mark."""
        path = root.config_path(file.path)
        text = file.text if root.layout.base_of(path) or root.layout.is_base(path) else file.content
        try:
            return hydra_private.header(text[:1024].replace("\r\n", "\n"))["package"]
        except ValueError as error:
            raise InvalidConfig(file.at(0), f"Hydra cannot read the header: {error}") from None

    def load_config(self, config_path: str) -> ConfigResult:
        path = normal(config_path)
        entries, package = self._read(path)
        if path not in self.stand_ins:
            self.served.append(path)
            entries = self.layering.defaults(path) or entries
        config = OmegaConf.create({"defaults": entries} if entries else {})
        return ConfigResult(provider=self.provider, path=self.full_path(), config=config, header={"package": package})

    def is_config(self, config_path: str) -> bool:
        return normal(config_path) in self.stand_ins or bool(self.root.tree.file(normal(config_path)))

    def is_group(self, config_path: str) -> bool:
        on_disk = any((folder / config_path).is_dir() for folder in self.root.tree.roots)
        return on_disk or any(path.startswith(f"{config_path}/") for path in self.stand_ins)

    def list(self, config_path: str, results_filter: ObjectType | None) -> builtins.list[str]:
        tree = self.root.tree
        paths = (f"{each}/{name}" for each in (config_path, *tree.folders(config_path)) for name in tree.configs(each))
        return [path.removeprefix(f"{config_path}/") for path in paths]

    def _read(self, config_path: str) -> tuple[builtins.list[Value], str | None]:
        if config_path in self.stand_ins:
            return self.stand_ins[config_path], None
        self.files.add(self.root.tree.file(config_path))
        file = self.root.read(config_path)
        if not isinstance(file.defaults, builtins.list):
            raise InvalidConfig(file.place(("defaults",)), "defaults must be a list")
        entries = []
        for position, entry in enumerate(file.defaults):
            choice = parse_entry(entry)
            if calls_resolver(choice.name + choice.package):
                message = "this entry calls a resolver, which the linter never does. Make it a config group's option"
                raise InvalidConfig(file.place(("defaults", Index(position))), message)
            if not choice.chooses_from("hydra"):  # Hydra's own config is not composed.
                entries.append(self._settled(config_path, entry))
        return entries, self.package(self.root, file)

    def _settled(self, config_path: str, written: Value) -> Value:
        """The entry with `???` where the linter will choose the backend, and its first option for any other open one.

        The `???` also keeps Hydra 1.4 from turning `task: a/b` into `task/a: b`, which `task=c/d` could not override.
        """
        entry = parse_entry(written)
        is_slot = entry.chooses_from(self._group) and entry.package == self._package
        if is_slot and not config_path.startswith(f"{self._group}/"):
            key = next(iter(written))
            return {key if entry.group == self._group else key.replace(entry.group, self._folder, 1): MISSING}
        if entry.option != MISSING and not calls_resolver(entry.option):
            return written
        groups = (normal(str(above / entry.name)) for above in PurePosixPath(config_path).parents)
        return dict.fromkeys(written, next((name for group in groups for name in self.list(group, None)), IN_CODE))


def calls_resolver(text: Value) -> bool:
    return isinstance(text, str) and ":" in text.partition("${")[2]
