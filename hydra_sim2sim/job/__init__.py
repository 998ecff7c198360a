"""The config of the job at hand, and the options that its command gives us.

Every Hydra app imports this file, so it uses only what Hydra has loaded already.
"""

from typing import Any, cast

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf

NODE = "sim2sim"
"""The key of a config that holds our options."""


def job_config() -> DictConfig | None:
    """Give the running job's whole config as it was composed, with its `hydra` node; None outside a job."""
    # Hydra keeps its own node attached to that config.
    composed = OmegaConf.select(cast(DictConfig, HydraConfig.get()), "..") if HydraConfig.initialized() else None
    return composed if isinstance(composed, DictConfig) else None


def as_written(mapping: DictConfig, name: Any) -> Any:
    """Return a mapping's entry, or None if it is absent, `???` or a `${...}`. No resolver is called."""
    if name not in mapping.keys() or OmegaConf.is_interpolation(mapping, name):  # noqa: SIM118
        return None
    return mapping.get(name, None)


def keys_under(mapping: DictConfig, name: str) -> set[str]:
    """Give the keys of a mapping's section, or none if it has no such section. No resolver is called."""
    section = as_written(mapping, name)
    return set(map(str, section)) if isinstance(section, DictConfig) else set()
