"""Every private name of Hydra that we rely on.

No plugin type sees the overrides, the final search path or a job's start, so five functions are wrapped. Each
wrapper calls straight through unless the command asks for us or the tree is layered.
"""

import copy
import functools
import importlib
import inspect
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.plugins.config_source import ConfigSource
from hydra.types import RunMode
from omegaconf import DictConfig

from hydra_sim2sim.plugin.source import PROVIDER, LayeredSource, add_layered_source

NODE = "sim2sim"

_PARAMETERS = {
    "_load": {"self", "overrides", "run_mode"},
    "_explain": {"self", "overrides", "run_mode"},
    "_defaults": {"repo", "overrides_list", "skip_missing"},
    "_sources": {"self", "config_search_path"},
    "_job_start": {"config"},
}
"""What each wrapper reads from the call that it wraps."""

_steering: ContextVar[Any] = ContextVar("steering", default=None)
"""The `Composition` that shapes the defaults list being built, if any."""


def install() -> str | None:
    """Wrap Hydra, once. If this Hydra lacks something that we need, wrap nothing and return what."""
    try:
        loading = importlib.import_module("hydra._internal.config_loader_impl")
        loader = loading.ConfigLoaderImpl
        repository = importlib.import_module("hydra._internal.config_repository").ConfigRepository
        callbacks = importlib.import_module("hydra._internal.callbacks").Callbacks
        explain = "_compute_defaults_list" if hasattr(loader, "_compute_defaults_list") else "compute_defaults_list"
        wrappers: list[tuple[Any, str, Any]] = [
            (loader, "_load_configuration_impl", _load),
            (loader, explain, _explain),
            (loading, "create_defaults_list", _defaults),
            (repository, "initialize_sources", _sources),
            (callbacks, "on_job_start", _job_start),
        ]
        originals = [getattr(owner, name) for owner, name, _ in wrappers]
        for (_, name, wrapper), original in zip(wrappers, originals, strict=True):
            if missing := _PARAMETERS[wrapper.__name__].difference(_names(original)):
                raise AttributeError(f"{name} has no parameter {min(missing)}")
        _flatten()
    except (ImportError, AttributeError) as error:
        return str(error)
    for (owner, name, wrapper), original in zip(wrappers, originals, strict=True):
        if not hasattr(original, "sim2sim_wrapper"):
            setattr(owner, name, _wrap(original, wrapper))
    return None


def defaults_list(source: ConfigSource, config_name: str | None, overrides: Sequence[Override]) -> Any:
    """Hydra's `DefaultsList` for one source, without Hydra's own config. The source's `layering` removes repeats."""
    from hydra._internal.config_repository import CachingConfigRepository, ConfigRepository
    from hydra._internal.config_search_path_impl import ConfigSearchPathImpl
    from hydra._internal.defaults_list import create_defaults_list

    repo: Any = CachingConfigRepository(ConfigRepository(ConfigSearchPathImpl()))
    repo.delegate.sources = [source]
    arguments = {"config_name": config_name, "overrides_list": list(overrides), "skip_missing": False}
    return _layered(create_defaults_list, repo=repo, prepend_hydra=False, **arguments)


def overriders(defaults: Any) -> dict[str, str | None]:
    """For each overridden config group, the config whose `override` entry did it; None for the command line."""
    return {group: about.containing_config_path for group, about in defaults.overrides.override_metadata.items()}


def value_overrides(defaults: Any) -> list[Override]:
    """The overrides that set values rather than choose options."""
    return list(defaults.config_overrides)


def _flatten() -> Any:
    return importlib.import_module("hydra._internal.defaults_list")._tree_to_list


def _names(function: Any) -> tuple[str, ...]:
    code = inspect.unwrap(function).__code__
    return tuple(code.co_varnames[: code.co_argcount])


def _wrap(original: Any, wrapper: Any) -> Any:
    @functools.wraps(original)
    def wrapped(*args: Any, **kwargs: Any) -> Any:
        return wrapper(original, **dict(zip(_names(original), args, strict=False)), **kwargs)

    wrapped.sim2sim_wrapper = True  # type: ignore[attr-defined]
    return wrapped


def _sources(original: Any, self: Any, config_search_path: Any) -> None:
    """`--config-dir` and `hydra.searchpath` join the search path after the plugins have seen it."""
    search_path = copy.deepcopy(config_search_path)
    add_layered_source(search_path)
    original(self, search_path)


def _defaults(original: Any, **arguments: Any) -> Any:
    def build(overrides: list[Override], skip_missing: bool = arguments["skip_missing"]) -> Any:
        return _layered(original, **{**arguments, "overrides_list": overrides, "skip_missing": skip_missing})

    if composition := _steering.get():
        return composition.steer(build, arguments["repo"], arguments["overrides_list"])
    return build(arguments["overrides_list"])


def _layered(create: Any, **arguments: Any) -> Any:
    result = create(**arguments)
    for source in arguments["repo"].get_sources():
        if isinstance(source, LayeredSource) and source.layering.drop_repeats(result.defaults_tree):
            result.defaults = _flatten()(result.defaults_tree)
    return result


def _composer(original: Any, arguments: dict[str, Any]) -> Callable[[list[str], Any], DictConfig]:
    def compose(overrides: list[str], composition: Any) -> DictConfig:
        changed: dict[str, Any] = {"overrides": overrides}
        if parsed := arguments.get("parsed_overrides"):  # Hydra 1.4 parses them beforehand.
            rows = zip(parsed, arguments["overrides"], overrides, strict=True)
            parse = OverridesParser.create().parse_override
            changed["parsed_overrides"] = [done if old == new else parse(new) for done, old, new in rows]
        token = _steering.set(composition)
        try:
            cfg: DictConfig = original(**{**arguments, **changed})
        finally:
            _steering.reset(token)
        # Apps read `hydra.runtime.config_sources` by position, so it keeps its stock entries.
        sources = cfg.hydra.runtime.config_sources
        for index in [index for index, source in enumerate(sources) if source.provider == PROVIDER]:
            del sources[index]
        return cfg

    return compose


def _asks(overrides: list[str]) -> bool:
    return any(override.lstrip("+").startswith((f"{NODE}.", f"{NODE}=")) for override in overrides)


def _load(original: Any, **arguments: Any) -> DictConfig:
    compose, overrides = _composer(original, arguments), arguments["overrides"]
    cfg = None
    if not _asks(overrides):
        cfg = compose(overrides, None)
        if NODE not in cfg.keys():  # noqa: SIM118 (`in cfg` would resolve the value)
            return cfg

    from hydra_sim2sim.plugin.guard import guard

    return guard(compose, overrides, arguments["run_mode"], owner=arguments["self"], composed=cfg).cfg


def _explain(original: Any, **arguments: Any) -> Any:
    """`--info defaults` shows the list that the job would really be composed from."""
    if not _asks(arguments["overrides"]) or arguments["run_mode"] != RunMode.RUN:
        return original(**arguments)

    from hydra_sim2sim.plugin.guard import guard

    loader = arguments["self"]
    compose = _composer(type(loader)._load_configuration_impl.__wrapped__, arguments)
    return guard(compose, arguments["overrides"], RunMode.RUN, owner=loader).defaults or original(**arguments)


def _job_start(original: Any, **arguments: Any) -> None:
    from hydra_sim2sim.plugin.recording import record_job

    record_job(arguments["config"])
    original(**arguments)
