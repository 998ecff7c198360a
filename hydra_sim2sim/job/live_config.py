"""The config that a job is about to use, as plain values. Unlike a saved run's, its resolvers may be called."""

import copy
import dataclasses
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import yaml
from hydra.core.hydra_config import HydraConfig
from omegaconf import MISSING, DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from hydra_sim2sim.contract.rules import Contract
from hydra_sim2sim.job import NODE
from hydra_sim2sim.values.documents import DataLoader
from hydra_sim2sim.values.keys import Key, Unknown, Value, plain, put, walk
from hydra_sim2sim.values.references import Followed


class LiveConfig(Followed):
    """Reads a live config as plain `values`. Only a protected key's resolver is called, so no other secret is read."""

    def __init__(self, cfg: DictConfig, contract: Contract) -> None:
        super().__init__(own_values(cfg))
        self.resolved: dict[Key, str] = {}
        """The keys that a resolver gave, each with its text."""
        pending = [(key, text) for key, text in walk(self.values) if isinstance(text, Unknown)]
        pending = [(key, text) for key, text in pending if text != "???" and contract.level(key).protected]
        with _hydra_resolver(cfg, needed=any("hydra:" in text for _, text in pending)):
            for key, text in pending:
                try:
                    put(self.values, key, _resolve(cfg, key))
                except (OmegaConfBaseException, RecursionError):
                    continue  # It stays Unknown, and is reported as unchecked.
                self.resolved[key] = text


def unresolved(value: Any) -> Any:
    """Copy a value as plain data, with every `${...}` left as text."""
    return plain(OmegaConf.to_container(value) if OmegaConf.is_config(value) else value)


def as_config(cfg: Any) -> DictConfig:
    """Give a config as a `DictConfig`. One that holds functions or slices is not Hydra's, and goes by `as_saved`."""
    if isinstance(cfg, DictConfig):
        return cfg
    if any(callable(value) or isinstance(value, slice) for _, value in walk(_unpacked(cfg))):
        config = OmegaConf.create(as_saved(cfg))
    else:
        config = OmegaConf.structured(cfg) if dataclasses.is_dataclass(cfg) else OmegaConf.create(plain(_unpacked(cfg)))
    if not isinstance(config, DictConfig):
        raise TypeError(f"Expected the whole config as a DictConfig, dict or dataclass, not {type(cfg).__name__}.")
    return config


def as_saved(cfg: Any) -> Value:
    """Give a framework's config objects as the plain values that a reader finds in the `params/` that it saves.

    Isaac Lab and mjlab turn their configs into dicts and call `yaml.dump`. So does this, for each value that is not
    plain, and reads the text back as a run's is read.
    """

    def saved(value: Any) -> Value:
        if isinstance(value, dict):
            return {saved(name): saved(child) for name, child in value.items()}
        if isinstance(value, list):
            return list(map(saved, value))
        if value is None or type(value) in (str, int, float, bool):
            return value
        try:
            return plain(yaml.load(yaml.dump(value, sort_keys=False), DataLoader))
        except (TypeError, AttributeError, yaml.YAMLError):  # Such as a lock, which no framework could save either.
            return plain(value)

    return saved(_unpacked(cfg))


def _unpacked(value: Any) -> Any:
    """Dataclasses as dicts, by their own `to_dict` if they have one, and tuples as lists. All else stays as it is."""
    if OmegaConf.is_config(value):
        return unresolved(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        own = getattr(value, "to_dict", None)
        value = own() if own else {each.name: getattr(value, each.name, MISSING) for each in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {name: _unpacked(child) for name, child in value.items()}
    return [_unpacked(child) for child in value] if isinstance(value, list | tuple) else value


def own_values(cfg: DictConfig) -> dict[Value, Value]:
    """Copy a config as `unresolved` does, without Hydra's node and ours."""
    return {name: unresolved(value) for name, value in cfg.items_ex(resolve=False) if name not in ("hydra", NODE)}


def _resolve(cfg: Any, key: Key) -> Any:
    for segment in key:
        cfg = cfg[segment]
    return plain(OmegaConf.to_container(cfg, resolve=True) if OmegaConf.is_config(cfg) else cfg)


@contextmanager
def _hydra_resolver(cfg: DictConfig, needed: bool) -> Iterator[None]:
    """`${hydra:...}` reads a singleton that Hydra sets only after composition."""
    singleton = HydraConfig.instance()
    before = singleton.cfg
    if needed and "hydra" in cfg:
        singleton.set_config(copy.deepcopy(cfg))  # A copy, because it is made read-only.
    try:
        yield
    finally:
        singleton.cfg = before
