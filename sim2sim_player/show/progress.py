"""A progress bar on stderr, for work that turns out to be long."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

_PATIENCE = 0.5


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the share that is done. The bar appears after half a second, on a terminal only."""
    began = time.monotonic()
    bars: list[Any] = []
    with ExitStack() as stack:

        def update(share: float) -> None:
            if not bars and time.monotonic() - began > _PATIENCE and sys.stderr.isatty():
                from rich.console import Console
                from rich.progress import Progress

                bar = stack.enter_context(Progress(console=Console(stderr=True), transient=True))
                bars.append((bar, bar.add_task(title, total=1)))
            for bar, task in bars:
                bar.update(task, completed=share)

        yield update
