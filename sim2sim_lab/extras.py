"""Import the lab's optional packages late, and say how to install one that is missing."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from sim2sim_lab.errors import LabError


@contextmanager
def needs_extra(extra: str, user: str) -> Iterator[None]:
    """Turn a package that is missing inside the block into the command that installs it."""
    gc.disable()  # Importing torch makes a million objects that never die, and the collector would visit them often.
    try:
        yield
    except ModuleNotFoundError as error:
        raise LabError(
            f"{user} needs {error.name}, which is not installed. Run: pip install 'hydra-sim2sim[{extra}]'"
        ) from error
    finally:
        gc.freeze()
        gc.enable()
