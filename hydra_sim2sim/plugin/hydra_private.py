"""Every private name of Hydra that we rely on. No other module may use one."""

import functools
import importlib
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from hydra.core.default_element import DefaultsTreeNode, GroupDefault
from hydra.core.override_parser.types import Override
from hydra.plugins.config_source import ConfigResult, ConfigSource
from omegaconf import DictConfig


class _Function(NamedTuple):
    module: str
    """Relative to `hydra._internal`."""
    owner: str | None
    """Its class, if it is a method."""
    names: tuple[str, ...]
    """Its name, in the newest Hydra first."""
    parameters: set[str]
    """Those that its wrapper reads."""


_COMPOSING = {"self", "overrides", "run_mode"}
_FUNCTIONS = {
    "compose": _Function("config_loader_impl", "ConfigLoaderImpl", ("_load_configuration_impl",), _COMPOSING),
    "explain": _Function(
        "config_loader_impl", "ConfigLoaderImpl", ("_compute_defaults_list", "compute_defaults_list"), _COMPOSING
    ),
    "defaults": _Function(
        "config_loader_impl", None, ("create_defaults_list",), {"repo", "overrides_list", "skip_missing"}
    ),
    "sources": _Function(
        "config_repository", "ConfigRepository", ("initialize_sources",), {"self", "config_search_path"}
    ),
    "save": _Function("..core.utils", None, ("_save_config",), {"filename", "output_dir"}),
    # The context manager that Hydra holds around the task function. `on_job_end` is not called after Ctrl-C.
    "job": _Function("..core.utils", None, ("env_override",), set()),
}


def wrap(wrappers: Mapping[str, Callable[..., Any]]) -> str | None:
    """Wrap each named function of Hydra, once. If this Hydra lacks one, wrap none and return what is missing.

    A wrapper is called with the original function, and then with the call's arguments by name.
    """
    try:
        found = {role: _find(_FUNCTIONS[role]) for role in wrappers}
        _flattener()
    except (ImportError, AttributeError) as error:
        return str(error)
    for role, (owner, name) in found.items():
        if not hasattr(getattr(owner, name), "sim2sim_wrapper"):
            setattr(owner, name, _wrapped(getattr(owner, name), wrappers[role]))
    return None


def stock_compose() -> Callable[..., Any]:
    """Give Hydra's own function that composes a config, without our wrapper."""
    original: Callable[..., Any] = getattr(*_find(_FUNCTIONS["compose"])).__wrapped__
    return original


def stock_defaults_list(source: ConfigSource, config_name: str | None, overrides: Sequence[Override]) -> Any:
    """Build Hydra's `DefaultsList` from one source, without Hydra's own config."""
    repositories = _module("config_repository")
    search_path = _module("config_search_path_impl").ConfigSearchPathImpl()
    repo = repositories.CachingConfigRepository(repositories.ConfigRepository(search_path))
    repo.delegate.sources = [source]
    return _module("defaults_list").create_defaults_list(
        repo=repo, config_name=config_name, overrides_list=list(overrides), prepend_hydra=False, skip_missing=False
    )


def flatten_again(defaults: Any) -> None:
    """Bring a `DefaultsList`'s rows up to date after its tree was edited."""
    defaults.defaults = _flattener()(defaults.defaults_tree)


def append_group(defaults: Any, repo: Any, group: str, option: str, values: DictConfig) -> None:
    """Make a config group with these values the last of a `DefaultsList`, for this composition alone.

    An override would be relative to the primary config, and a launcher's worker does not read the `ConfigStore`.
    """
    result = ConfigResult("hydra-sim2sim", "structured://", values, {"package": "_global_"}, [])
    repo.cache[f"config_path={group}/{option}"] = result
    entry = GroupDefault(group=f"/{group}", value=option)
    entry.update_parent("", "")
    entry.set_package_header("_global_")
    root = defaults.defaults_tree
    root.children.append(DefaultsTreeNode(entry, parent=root))
    flatten_again(defaults)


def overriders(defaults: Any) -> dict[str, str | None]:
    """Map each overridden group to the config whose `override` entry did it, or to None for the command line."""
    return {group: about.containing_config_path for group, about in defaults.overrides.override_metadata.items()}


def value_overrides(defaults: Any) -> list[Override]:
    """List the overrides of a `DefaultsList` that set values rather than choose options."""
    return list(defaults.config_overrides)


def header(text: str) -> dict[str, str | None]:
    """Parse the `# @package` header of a config file's text."""
    return ConfigSource._get_header_dict(text[:512])


def _module(name: str) -> Any:
    return importlib.import_module(name if name.startswith(".") else f".{name}", "hydra._internal")


def _flattener() -> Any:
    return _module("defaults_list")._tree_to_list


def _find(function: _Function) -> tuple[Any, str]:
    owner = getattr(_module(function.module), function.owner) if function.owner else _module(function.module)
    name = next((name for name in function.names if hasattr(owner, name)), function.names[0])
    if missing := function.parameters.difference(_parameters(getattr(owner, name))):
        raise AttributeError(f"{name} has no parameter {min(missing)}")
    return owner, name


def _parameters(function: Any) -> tuple[str, ...]:
    code = inspect.unwrap(function).__code__
    return tuple(code.co_varnames[: code.co_argcount])


def _wrapped(original: Any, wrapper: Any) -> Any:
    @functools.wraps(original)
    def wrapped(*args: Any, **kwargs: Any) -> Any:
        return wrapper(original, **dict(zip(_parameters(original), args, strict=False)), **kwargs)

    wrapped.sim2sim_wrapper = True  # type: ignore[attr-defined]
    return wrapped
