"""The errors that a user of the lab can fix by changing a command, a config or a file, or by installing an extra."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from hydra.errors import CompactHydraException


class LabError(CompactHydraException):
    """Hydra prints the message without a traceback and exits with 1, in a sweep too."""


class EnvConfigError(LabError):
    """The config or the MJCF does not describe an env that can be built."""


class SimulationError(LabError):
    """The physics broke down, so that no later state or number can be trusted."""


@contextmanager
def needs_extra(extra: str, user: str) -> Iterator[None]:
    """Turn a package that is missing inside the block into the command that installs it."""
    gc.disable()  # Importing torch makes a host of objects that never die, and the collector would visit them often.
    try:
        yield
    except ModuleNotFoundError as error:
        raise LabError(
            f"{user} needs {error.name}, which is not installed. Run: pip install 'hydra-sim2sim[{extra}]'"
        ) from error
    finally:
        gc.freeze()
        gc.enable()
