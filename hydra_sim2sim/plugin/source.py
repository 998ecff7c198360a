"""The config source that serves each backend file with its base."""

import builtins
import json
import pickle
from collections.abc import Iterable
from functools import cache, cached_property, lru_cache
from typing import TYPE_CHECKING, Any

from hydra.core.config_search_path import ConfigSearchPath, SearchPathElement
from hydra.core.object_type import ObjectType
from hydra.core.plugins import Plugins
from hydra.plugins.config_source import ConfigLoadError, ConfigResult, ConfigSource
from omegaconf import DictConfig, OmegaConf

from hydra_sim2sim.plugin import hydra_private
from hydra_sim2sim.tree.search_path import Tree
from hydra_sim2sim.tree.task_folders import Layout, normal

if TYPE_CHECKING:
    from hydra_sim2sim.tree.insert_base import Layering

PROVIDER = "hydra-sim2sim"


class LayeredSource(ConfigSource):
    """Stands before the app's sources and passes everything on to them. Its path is their URLs, as a JSON list."""

    @staticmethod
    def scheme() -> str:
        return "sim2sim"

    def __reduce__(self) -> tuple[Any, ...]:
        # Hydra copies its sources for each composition. A copy starts afresh, so it sees edited files.
        return type(self), (self.provider, self.full_path())

    @cached_property
    def layering(self) -> "Layering":
        from hydra_sim2sim.tree.insert_base import Layering
        from hydra_sim2sim.tree.layering_toml import load_settings

        tree = Tree.from_urls(json.loads(self.path))
        return Layering(Layout(tree, load_settings(tree.settings_files()).layers), cache(self._read))

    def load_config(self, config_path: str) -> ConfigResult:
        result, defaults = self._load(config_path), self.layering.defaults(normal(config_path))
        if defaults and isinstance(result.config, DictConfig):
            result.config["defaults"] = defaults
        return result

    def is_group(self, config_path: str) -> bool:
        return any(source.is_group(config_path) for source in self._sources)

    def is_config(self, config_path: str) -> bool:
        return any(source.is_config(config_path) for source in self._sources)

    def available(self) -> bool:
        return any(source.available() for source in self._sources)

    def list(self, config_path: str, results_filter: ObjectType | None) -> builtins.list[str]:
        groups = (source for source in self._sources if source.is_group(config_path))
        return sorted({name for source in groups for name in source.list(config_path, results_filter)})

    @cached_property
    def _sources(self) -> builtins.list[ConfigSource]:
        kinds: dict[str, Any] = {kind.scheme(): kind for kind in Plugins.instance().discover(ConfigSource)}  # type: ignore[attr-defined]
        urls = json.loads(self.path)
        return [kinds[url.partition("://")[0] if "://" in url else "file"](self.provider, url) for url in urls]

    def _load(self, config_path: str) -> ConfigResult:
        source = next((source for source in self._sources if source.is_config(config_path)), None)
        if source is None:
            raise ConfigLoadError(f"Config not found : {config_path}")
        path, layout = normal(config_path), self.layering.layout
        if source.scheme() not in ("file", "pkg") or not (layout.base_of(path) or layout.is_base(path)):
            return source.load_config(config_path)
        text = layout.tree.file(path).read_text(encoding="utf-8-sig")
        result: ConfigResult = pickle.loads(_parsed(type(source), source.full_path(), path, text))
        result.header = hydra_private.header(text)  # Stock Hydra misses one that follows a byte-order mark.
        return result

    def _read(self, config_path: str) -> tuple[builtins.list[Any], str | None]:
        result = self._load(config_path)
        written = result.config.get("defaults", []) if isinstance(result.config, DictConfig) else []
        entries = OmegaConf.to_container(written) if OmegaConf.is_config(written) else written
        if not isinstance(entries, list):
            raise ConfigLoadError(f"Invalid defaults list in '{config_path}', defaults must be a list")
        return entries, result.header["package"]


@lru_cache(maxsize=64)
def _parsed(kind: type[ConfigSource], url: str, config_path: str, text: str) -> bytes:
    """Parsing is most of composing, and a restore composes twice. `text` is in the key so that edits are seen."""
    return pickle.dumps(kind(PROVIDER, url).load_config(config_path))


def without_repeats(defaults: Any, sources: Iterable[ConfigSource]) -> Any:
    """Take out of Hydra's `DefaultsList` each base that we inserted although another file lists it. Return the list."""
    for source in sources:
        if isinstance(source, LayeredSource) and source.layering.drop_repeats(defaults.defaults_tree):
            hydra_private.flatten_again(defaults)
    return defaults


def add_layered_source(search_path: ConfigSearchPath, kind: type[LayeredSource] = LayeredSource) -> None:
    """Put our source before the app's. A search path with nothing to layer is left exactly as it is."""
    elements = search_path.get_path()
    elements[:] = [element for element in elements if element.provider != PROVIDER]
    theirs = [element for element in elements if element.provider not in ("hydra", "schema")]
    urls = [str(element.path) for element in theirs]
    if kind is not LayeredSource or _has_layers(Tree.from_urls(urls)):
        ours = SearchPathElement(PROVIDER, f"{kind.scheme()}://{json.dumps(urls, ensure_ascii=False)}")
        elements.insert(elements.index(theirs[0]) if theirs else len(elements), ours)


def _has_layers(tree: Tree) -> bool:
    layout = Layout(tree)
    return bool(tree.settings_files()) or any(map(layout.base_in, layout.task_folders()))
