"""Show how training goes: a bar on a terminal, a line now and then in a log file, and TensorBoard scalars."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from tensorboard.summary import Writer  # type: ignore[import-untyped]

LINES_WITHOUT_TERMINAL = 5


@contextmanager
def training_progress(title: str, iterations: int, run_dir: Path) -> Iterator[Callable[..., None]]:
    """Yield a function to call after each iteration, with its number, the env steps so far, and scalars to log."""
    console = Console(stderr=True, markup=False, highlight=False)
    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(bar_width=20),
        MofNCompleteColumn(),
        TextColumn("{task.fields[figures]}"),
        TimeRemainingColumn(elapsed_when_finished=True),
        console=console,
        refresh_per_second=2,
    )
    task = bar.add_task(title, total=iterations, figures="")
    line_interval = -(-iterations // LINES_WITHOUT_TERMINAL)
    started = time.perf_counter()

    def show(iteration: int, steps: int, scalars: dict[str, float]) -> None:
        rate = steps / (time.perf_counter() - started)
        for name, value in {**scalars, "speed/steps_per_second": rate}.items():
            writer.add_scalar(name, float(value), steps)
        reward = f"{scalars['episode/return']:.1f}" if "episode/return" in scalars else "-"
        figures = f"reward {reward}  {rate:,.0f} steps/s"
        bar.update(task, completed=iteration, figures=figures)
        if not console.is_terminal and iteration % line_interval == 0 and iteration < iterations:
            console.print(f"{title} {iteration}/{iterations} {figures}")

    with closing(Writer(str(run_dir))) as writer, bar:
        yield show
