"""Check the commands' own keys up front, so that a slip is named before any work is done."""

import math
from collections.abc import Callable
from typing import Any

from omegaconf import DictConfig, OmegaConf

from sim2sim_lab.errors import LabError


def check_train_options(cfg: DictConfig) -> None:
    _check_seed(cfg)
    for section in ("algo", "algo.learner"):
        for name in OmegaConf.select(cfg, section):
            if name.startswith("num_") or name.endswith(("_iterations", "_interval", "_size")):
                _check_count(cfg, f"{section}.{name}")


def check_play_options(cfg: DictConfig) -> None:
    _check_seed(cfg)
    _check_count(cfg, "play.episodes")
    _check(cfg, "play.seconds", "a positive number", lambda value: _is_number(value) and value > 0)
    _check(cfg, "play.speed", "a number", _is_number)
    _check(cfg, "play.video", "a file name", lambda value: value is None or isinstance(value, str))
    if cfg.play.max_fall_rate is not None:
        _check(cfg, "play.max_fall_rate", "between 0 and 1", lambda value: _is_number(value) and 0 <= value <= 1)


def _check_seed(cfg: DictConfig) -> None:
    _check(cfg, "seed", "a whole number from 0 to 2**31 - 1", lambda value: type(value) is int and 0 <= value < 2**31)


def _check_count(cfg: DictConfig, key: str) -> None:
    _check(cfg, key, "a whole number of at least 1", lambda value: type(value) is int and value >= 1)


def _check(cfg: DictConfig, key: str, wanted: str, accepts: Callable[[Any], bool]) -> None:
    value = OmegaConf.select(cfg, key)
    if not accepts(value):
        raise LabError(f"{key} must be {wanted}, not {value!r}.")


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and math.isfinite(value)
