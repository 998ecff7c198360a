"""Compose one backend: Hydra says which files and in what order, and `Config` merges them."""

import posixpath
import re
import warnings
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from hydra.core.default_element import GroupDefault
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.errors import HydraException, MissingConfigException
from omegaconf.errors import OmegaConfBaseException

from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.plugin import hydra_private
from hydra_sim2sim.plugin.source import without_repeats
from hydra_sim2sim.tree.insert_base import descendants
from hydra_sim2sim.tree.task_folders import normal
from hydra_sim2sim.values.keys import Index, Value, parse_key
from layering_lint.compose.merged import Config, Part
from layering_lint.compose.root import App, Root
from layering_lint.compose.source import IN_CODE, LintSource, calls_resolver
from layering_lint.findings import InvalidConfig, Place

_NO_PRIMARY = "_no_primary_config_"


class BackendComposer:
    def __init__(self, root: Root, app: App, backend: str) -> None:
        self._root, self._app, self._backend = root, app, backend
        self._slot = root.slot(app.config_name, app.group)
        self._source = LintSource(root, app.group, posixpath.dirname(backend), self._slot.package if self._slot else "")
        self._source.stand_ins[_NO_PRIMARY] = []
        self._declared = [(self._checked(text), text) for text in app.overrides]
        self.choices: dict[str, GroupDefault] = {}
        """By override key: the option of each config group that the command would be free to change."""
        self.excused: list[Place] = []
        """The defaults entries that name no file, and that a waiver lets the linter go without."""

    @property
    def files(self) -> set[Path]:
        return self._source.files | {self._root.tree.file(self._backend)}

    def of_base(self, base: Part) -> Config:
        """The config that an empty backend file would give."""
        package = ".".join(("_global_", *base.package))
        self._source.stand_ins[self._backend] = [f"/{base.name}@{package}"]
        return self.of_backend()

    def of_backend(self) -> Config:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # Hydra's advice on style is for the app to show.
                result = self._defaults_list()
            entries = [(normal(entry.config_path), parse_key(entry.package or "")) for entry in result.defaults]
            real = [(path, package) for path, package in entries if path not in self._source.stand_ins]
            config = Config(Part.of(path, self._root.read(path), package) for path, package in real)
            for override in hydra_private.value_overrides(result):
                config.apply(override, self._root.read(self._backend))
            config.values  # noqa: B018 (runaway references are refused here)
        except RecursionError:
            place = self._root.read(self._backend).place(("defaults",))
            raise InvalidConfig(place, "it does not compose: its defaults include each other") from None
        except (HydraException, OmegaConfBaseException, ValueError, AssertionError) as error:
            raise self._explained(error) from None
        return config

    def _defaults_list(self) -> Any:
        app, slot, source = self._app, self._slot, self._source
        group = app.group if slot is None or slot.group == app.group else posixpath.dirname(self._backend)
        key = f"{group}@{slot.package}" if slot and slot.package else group
        option = self._backend.removeprefix(f"{group}/")
        given = {**dict(self._implied(slot.option if slot else None, option)), **dict(self._declared)}
        given[key] = f"{key}={quoted(option)}"
        declared = [(name, text) for name, text in self._declared if name != key]  # Two may add to one mapping.
        refusal: HydraException | None = None
        while True:
            try:
                others = [text for name, text in given.items() if name not in dict(declared)]
                overrides = [*map(_parsed, [*(text for _, text in declared), *others])]
                stock = hydra_private.stock_defaults_list(source, app.config_name or _NO_PRIMARY, overrides)
                result = without_repeats(stock, [source])
                break
            except MissingConfigException as error:
                missing = normal(error.missing_cfg_file or "")
                self._go_without(missing, self._entry(missing))
            except HydraException as error:
                if refusal or slot:
                    raise
                refusal, given[key] = error, f"+{given[key]}"  # No defaults list chooses from the group, it seems.
        nodes = (getattr(child, "node", child) for _, child in descendants(result.defaults_tree))
        choices = {node.get_override_key(): node for node in nodes if isinstance(node, GroupDefault)}
        self.choices = {name: node for name, node in choices.items() if name not in given}
        return result

    def _go_without(self, missing: str, place: Place) -> None:
        """Compose on without a config that no file holds, if the entry that names it is waived."""
        if self._root.workspace.read(place.path).waivers_of(place) and missing not in self._source.stand_ins:
            self._source.stand_ins[missing] = []
            self.excused.append(place)
            return
        folder, name = posixpath.split(missing)
        sibling = f"{posixpath.dirname(self._root.config_path(place.path))}/{name}".lstrip("/")
        if name == IN_CODE:
            message = f"the group {folder} has no files. If the app registers its options in code, waive this line"
        elif folder == sibling.partition("/")[0] and self._root.tree.file(sibling):
            message = f"there is no {missing}.yaml. To include the file beside this one, write /{sibling}"
        else:
            message = f"there is no {missing}.yaml. If the app registers that config in code, waive this line"
        raise InvalidConfig(place, message)

    def _checked(self, text: str) -> str:
        """The key of an override from layering.toml."""
        try:
            override = _parsed(text)
        except HydraException as error:
            cause = str(error).partition("\n")[0]
            raise Sim2SimError(f"{text!r} in layering.toml is not a Hydra override: {cause}.") from None
        if override.is_sweep_override() or (calls_resolver(text) and self._source.is_group(override.key_or_group)):
            raise Sim2SimError(f"{text!r} in layering.toml must name one option, with no sweep or resolver.")
        return text.partition("=")[0].lstrip("+~")

    def _implied(self, default: Value, option: str) -> Iterator[tuple[str, str]]:
        """With `task: ${algo}/g1/mujoco`, the backend `sac/go2/motrix` is meant for `algo=sac`."""
        for written, chosen in zip(str(default).split("/"), option.split("/"), strict=False):
            group = re.fullmatch(r"\$\{(\w+)\}", written)
            if group and self._root.tree.file(f"{group[1]}/{chosen}"):
                yield group[1], f"{group[1]}={quoted(chosen)}"

    def _explained(self, error: Exception) -> InvalidConfig:
        """Hydra's complaint, at the defaults list that it is about."""
        cause = " ".join((str(error) or type(error).__name__).split()).rstrip(".")
        # Hydra's errors carry no file, but name it before a colon. Only a file that the source served counts.
        named = (word for word in map(normal, re.findall(r"([\w./-]+)'?:", cause)) if word in self._source.served)
        path, primary = next(named, self._backend), self._app.config_name
        under = f" under {primary}.yaml" if primary not in (None, path) else ""
        return InvalidConfig(self._root.read(path).place(("defaults",)), f"it does not compose{under}: {cause}")

    def _entry(self, missing: str) -> Place:
        """The defaults entry that names this config, in the file that Hydra read last."""
        name = posixpath.basename(missing.removesuffix(f"/{IN_CODE}"))
        word = re.compile(rf"(?<![\w-]){re.escape(name)}(?![\w-])")
        files = [
            *map(self._root.read, reversed(self._source.served)),
            *map(self._root.workspace.read, sorted(self.files)),
        ]
        for file in files:
            if found := [Index(n) for n, entry in enumerate(file.defaults) if word.search(str(entry))]:
                return file.place(("defaults", found[-1]))
        return self._root.read(self._backend).place(("defaults",))


def quoted(option: str) -> str:
    return "'{}'".format(option.replace("'", "\\'"))


@cache
def _parsed(text: str) -> Override:
    return OverridesParser.create().parse_overrides([text])[0]
