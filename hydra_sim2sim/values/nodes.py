"""Look into a live OmegaConf config without resolving it."""

from typing import Any

from omegaconf import DictConfig, OmegaConf


def as_written(mapping: DictConfig, name: Any) -> Any:
    """Return a mapping's entry, or None if it is absent, `???` or a `${...}`. No resolver is called."""
    if name not in mapping.keys() or OmegaConf.is_interpolation(mapping, name):  # noqa: SIM118
        return None
    return mapping.get(name, None)
