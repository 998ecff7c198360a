"""Check the commands' own keys up front, so that a slip is named before any work is done."""

import math
from collections.abc import Callable, Iterable
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import DictConfig, OmegaConf

from sim2sim_lab.errors import LabError
from sim2sim_lab.settings import require_known

PLAY_KEYS = ("episodes", "seconds", "speed", "sideways", "turn", "max_fall_rate", "video", "diagnose")
MAX_PLAY_SECONDS = 3600  # A rollout keeps every step's figures.


def check_train_options(cfg: DictConfig, overrides: Iterable[str]) -> None:
    """Refuse a seed or a count that no trainer could use, and a key that none would read."""
    _check_seed(cfg)
    _refuse_added_algo_keys(overrides)
    for section in ("algo", "algo.learner"):
        for name in OmegaConf.select(cfg, section):
            if name.startswith("num_") or name.endswith(("_iterations", "_interval", "_size")):
                _check_count(cfg, f"{section}.{name}")


def check_play_options(cfg: DictConfig) -> None:
    """Refuse an unknown key under `play`, or a value that cannot be played."""
    _check_seed(cfg)
    require_known("play", cfg.play, PLAY_KEYS)
    _check_count(cfg, "play.episodes")
    _check(
        cfg,
        "play.seconds",
        f"above 0 and at most {MAX_PLAY_SECONDS}",
        lambda value: _is_number(value) and 0 < value <= MAX_PLAY_SECONDS,
    )
    for name in {"speed", "sideways", "turn"} & set(cfg.play):
        _check(cfg, f"play.{name}", "a number", _is_number)
    _check(cfg, "play.video", "an .mp4 or .gif", lambda value: value is None or str(value).endswith((".mp4", ".gif")))
    if cfg.play.max_fall_rate is not None:
        _check(cfg, "play.max_fall_rate", "between 0 and 1", lambda value: _is_number(value) and 0 <= value <= 1)


def _refuse_added_algo_keys(overrides: Iterable[str]) -> None:
    """Hydra answers a misspelt key by advising `+`. A trainer reads only the keys of its file, and its learner's."""
    for override in OverridesParser.create().parse_overrides(list(overrides)):
        key = override.key_or_group
        is_new_key = override.is_add() and not isinstance(override.value(), dict)
        if is_new_key and key.startswith("algo.") and not key.startswith("algo.learner."):
            raise LabError(
                f"+{key}: the trainer reads no such key. --help lists its keys; most of them are under algo.learner. "
                f"If your own code reads it, write ++{key}."
            )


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
