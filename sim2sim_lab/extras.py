"""The commands come with every install, but what they need comes with an extra."""

from collections.abc import Iterator
from contextlib import contextmanager

from sim2sim_lab.errors import LabError


@contextmanager
def needs_extra(extra: str, user: str) -> Iterator[None]:
    """Turn a package that is missing inside the block into the command that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise LabError(
            f"{user} needs {error.name}, which is not installed. Run: pip install 'hydra-sim2sim[{extra}]'"
        ) from error
