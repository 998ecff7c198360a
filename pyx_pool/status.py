"""What went wrong in which env, and how the caller hears of it."""

import enum
import warnings

import numpy as np
from numpy.typing import NDArray


class Status(enum.IntFlag):
    """The bits of `BatchEnvPool.status`."""

    DIVERGED = 1
    """A NaN or huge position, velocity or acceleration. In a step, MuJoCo then resets the env to `qpos0`."""
    BAD_CONTROL = 2
    """A NaN or huge control. The substep was taken with zero control."""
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
    Status.DIVERGED: "diverged (MuJoCo resets such an env when it steps it)",
    Status.BAD_CONTROL: "had a NaN or huge control, and got none",
    Status.ENGINE_WARNING: "drew a warning",
}
_MAX_NAMED = 10


def _name_envs(flagged: NDArray[np.uint8]) -> str:
    envs = np.flatnonzero(flagged).tolist()
    more = f" and {len(envs) - _MAX_NAMED} more" if len(envs) > _MAX_NAMED else ""
    return f"envs {envs[:_MAX_NAMED]}{more}"


def report(status: NDArray[np.uint8], said: str, on_unstable: str, stepped: bool) -> None:
    """Raise, or warn once, about the envs that a call flagged. `said` is MuJoCo's own message, if it had one."""
    if (failed := status & np.uint8(Status.ENGINE_ERROR)).any():
        raise EngineError(f"MuJoCo failed in {_name_envs(failed)}: {said}", tuple(np.flatnonzero(failed).tolist()))
    if on_unstable == "ignore":
        return
    groups = [(status & np.uint8(flag), text) for flag, text in _DESCRIPTIONS.items()]
    message = "; ".join(f"{_name_envs(envs)} {text}" for envs, text in groups if envs.any())
    message += ". Each stopped after that substep. See pool.status." if stepped else ". See pool.status."
    if said:
        message += f" MuJoCo said: {said}"
    if on_unstable == "raise":
        raise InstabilityError(message, tuple(np.flatnonzero(status).tolist()))
    warnings.warn(message, InstabilityWarning, stacklevel=3)  # the line that called the pool
