"""What a job does differently under `--multirun`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode


def in_sweep() -> bool:
    return HydraConfig.get().mode == RunMode.MULTIRUN


@contextmanager
def failure_shown_in_sweep() -> Iterator[None]:
    """Hydra runs every job of a sweep, and then shows the error of the first failed one only."""
    try:
        yield
    except Exception as error:
        if in_sweep():  # Not through the log, whose file may be that of the run that made this job refuse.
            print(f"Job #{HydraConfig.get().job.num} failed: {error}", file=sys.stderr)
        raise
