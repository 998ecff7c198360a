"""What went wrong in which env, and how the caller hears of it."""

import enum
import warnings

import numpy as np
from numpy.typing import NDArray

from pyx_pool._engine import Engine


class Status(enum.IntFlag):
    """The bits of `BatchEnvPool.status`."""

    DIVERGED = 1
    """A NaN or huge position, velocity or acceleration. In a step, MuJoCo then resets the env to `qpos0`."""
    BAD_CONTROL = 2
    """A NaN or huge `ctrl`. MuJoCo steps with zero control."""
    ENGINE_ERROR = 4
    """MuJoCo gave up on the env, and the call raised `EngineError`."""
    ENGINE_WARNING = 8
    """Any other MuJoCo warning, such as contacts dropped for lack of memory."""


class InstabilityWarning(RuntimeWarning):
    """A call flagged some envs in `status`."""


class _FlaggedError(RuntimeError):
    def __init__(self, message: str, env_ids: tuple[int, ...] = ()) -> None:
        super().__init__(message)
        self.env_ids = env_ids


class InstabilityError(_FlaggedError):
    """A call flagged `env_ids`, in a pool made with `on_unstable="raise"`."""


class EngineError(_FlaggedError):
    """MuJoCo raised an error in `env_ids`. The pool is still usable."""


_DESCRIPTIONS = {
    Status.DIVERGED: "diverged (a step resets such an env)",
    Status.BAD_CONTROL: "had a NaN or huge control, and got none",
    Status.ENGINE_WARNING: "drew a warning",
}
_MAX_NAMED = 10


def _name_envs(flagged: NDArray[np.uint8]) -> str:
    envs = np.flatnonzero(flagged).tolist()
    more = f" and {len(envs) - _MAX_NAMED} more" if len(envs) > _MAX_NAMED else ""
    return f"envs {envs[:_MAX_NAMED]}{more}"


def raise_engine_errors(engine: Engine) -> None:
    failed = engine.status & np.uint8(Status.ENGINE_ERROR)
    if failed.any():
        message = f"MuJoCo failed in {_name_envs(failed)}: {engine.first_message()}"
        raise EngineError(message, tuple(np.flatnonzero(failed).tolist()))


def report(engine: Engine, on_unstable: str) -> None:
    """Raise, or warn once, about the envs that the last call flagged."""
    raise_engine_errors(engine)
    if on_unstable == "ignore":
        return
    groups = [(engine.status & np.uint8(flag), text) for flag, text in _DESCRIPTIONS.items()]
    message = "; ".join(f"{_name_envs(envs)} {text}" for envs, text in groups if envs.any()) + ". See pool.status."
    if said := engine.first_message():
        message += f" MuJoCo said: {said}"
    if on_unstable == "raise":
        raise InstabilityError(message, tuple(np.flatnonzero(engine.status).tolist()))
    warnings.warn(message, InstabilityWarning, stacklevel=5)  # the line that called the pool
