"""`--experimental-rerun` runs a pickled config. It ignores the flag and loads no plugin, so it checks nothing."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Any

from hydra.core.plugins import Plugins
from omegaconf import DictConfig, OmegaConf

from hydra_sim2sim.job import NODE


class _PluginScan:
    """Unpickling it makes Hydra load its plugins. The pickle names only Hydra, so it opens without us too."""

    def __reduce__(self) -> tuple[Any, ...]:
        return Plugins.instance, ()


@contextlib.contextmanager
def noticed_in_reruns(config: DictConfig) -> Iterator[None]:
    """Mark a job's config, so that a rerun from its pickle loads the plugin, which can then refuse the flag."""
    OmegaConf.get_cache(config)[NODE] = {"rerun": _PluginScan()}
    try:
        yield
    finally:
        OmegaConf.get_cache(config).pop(NODE, None)


def refuse_the_flag_in_a_rerun() -> None:
    """Exit if this is a rerun with one of our options. Hydra has no handler yet, so an error would show a traceback."""
    is_rerun = any(argument.startswith("--experimental-rerun") for argument in sys.argv)
    if is_rerun and any(argument.lstrip("+").startswith(f"{NODE}.") for argument in sys.argv):
        sys.exit(
            f"--experimental-rerun ignores all overrides, so +{NODE}.* would check nothing. "
            "Run the job's own command with the flag, or rerun without it."
        )
