"""Where Hydra calls us.

No plugin type sees the overrides, the final search path or a job's start and end, so we wrap the functions that do.
Each wrapper calls straight through unless the command asks for us or the tree is layered.
"""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.types import RunMode
from omegaconf import DictConfig

from hydra_sim2sim.job import NODE
from hydra_sim2sim.plugin import hydra_private
from hydra_sim2sim.plugin.source import PROVIDER, add_layered_source, without_repeats

_composition: ContextVar[Any] = ContextVar("composition", default=None)
"""The `Composition` that Hydra is composing for, if any. Hydra's calls in between have no argument to carry it."""


def install() -> str | None:
    """Wrap Hydra, once. If this Hydra lacks something that we need, wrap nothing and return what."""
    return hydra_private.wrap(
        {
            "compose": _compose,
            "explain": _explain,
            "defaults": _defaults,
            "sources": _sources,
            "save": _save,
            "job": _job,
        }
    )


def _sources(original: Any, self: Any, config_search_path: Any) -> None:
    """`--config-dir` and `hydra.searchpath` join the search path after the plugins have seen it."""
    search_path = copy.deepcopy(config_search_path)
    add_layered_source(search_path)
    original(self, search_path)


def _defaults(original: Any, **arguments: Any) -> Any:
    def build(overrides: list[Override], skip_missing: bool = arguments["skip_missing"]) -> Any:
        defaults = original(**{**arguments, "overrides_list": overrides, "skip_missing": skip_missing})
        return without_repeats(defaults, arguments["repo"].get_sources())

    if composition := _composition.get():
        return composition.defaults_list(build, arguments["repo"], arguments["overrides_list"])
    return build(arguments["overrides_list"])


def _overrides(arguments: dict[str, Any]) -> list[str]:
    """Give the command's overrides. Hydra 1.4 parses them beforehand, which is when it expands its aliases."""
    return [each.input_line for each in arguments.get("parsed_overrides") or ()] or arguments["overrides"]


def _composer(original: Any, arguments: dict[str, Any]) -> Callable[[list[str], Any], DictConfig]:
    def compose(overrides: list[str], composition: Any) -> DictConfig:
        changed: dict[str, Any] = {"overrides": overrides}
        if arguments.get("parsed_overrides") and overrides != _overrides(arguments):
            changed["parsed_overrides"] = OverridesParser.create().parse_overrides(overrides)
        token = _composition.set(composition)
        try:
            cfg: DictConfig = original(**{**arguments, **changed})
        finally:
            _composition.reset(token)
        # Apps read `hydra.runtime.config_sources` by position, so it keeps its stock entries.
        sources = cfg.hydra.runtime.config_sources
        for index in [index for index, source in enumerate(sources) if source.provider == PROVIDER]:
            del sources[index]
        return cfg

    return compose


def _asks(overrides: list[str]) -> bool:
    return any(override.lstrip("+").startswith((f"{NODE}.", f"{NODE}=")) for override in overrides)


def _compose(original: Any, **arguments: Any) -> DictConfig:
    compose, overrides = _composer(original, arguments), _overrides(arguments)
    cfg = None if _asks(overrides) else compose(overrides, None)
    if cfg is None or NODE in cfg.keys():  # noqa: SIM118 (`in cfg` would resolve the value)
        from hydra_sim2sim.plugin.guard import guard

        cfg = guard(compose, overrides, arguments["run_mode"], loader=arguments["self"], composed=cfg).cfg
    if any(override.startswith("+") for override in overrides):
        from hydra_sim2sim.plugin.misspellings import reject_misspellings

        reject_misspellings(overrides, cfg)
    return cfg


def _explain(original: Any, **arguments: Any) -> Any:
    """`--info defaults` shows the list that the job would really be composed from."""
    if not _asks(_overrides(arguments)) or arguments["run_mode"] != RunMode.RUN:
        return original(**arguments)

    from hydra_sim2sim.plugin.guard import guard

    compose = _composer(hydra_private.stock_compose(), arguments)
    return guard(compose, _overrides(arguments), RunMode.RUN, arguments["self"]).defaults or original(**arguments)


def _save(original: Any, **arguments: Any) -> None:
    if arguments["filename"] == "config.yaml" and (arguments["output_dir"] / "config.yaml").exists():
        from hydra_sim2sim.plugin.recording import before_hydra_saves

        before_hydra_saves()
    original(**arguments)


@contextmanager
def _job(original: Any, **arguments: Any) -> Iterator[None]:
    from hydra_sim2sim.plugin.recording import recording

    with original(**arguments), recording():
        yield
