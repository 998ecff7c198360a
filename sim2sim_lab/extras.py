"""Import the lab's optional packages late, and say how to install one that is missing."""

import pkgutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from sim2sim_lab.errors import LabError


class LazyClass(NamedTuple):
    """A class that is imported only when it is chosen: a row of `ENGINES` or `TRAINERS`."""

    path: str  # module:Class
    extra: str  # the extra that installs its library

    def load(self, chosen_by: str) -> Any:
        with needs_extra(self.extra, chosen_by):
            return pkgutil.resolve_name(self.path)


@contextmanager
def needs_extra(extra: str, user: str) -> Iterator[None]:
    """Turn a package that is missing inside the block into the command that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise LabError(
            f"{user} needs {error.name}, which is not installed. Run: pip install 'hydra-sim2sim[{extra}]'"
        ) from error
