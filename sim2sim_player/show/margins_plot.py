"""Plot margins: how each level of each change turns out."""

import os
from collections.abc import Sequence

from matplotlib.figure import Figure
from matplotlib.patches import Patch

from sim2sim_player.margins import Margins
from sim2sim_player.trace import Trace

_COLORS = {
    "follows": "#9fd3c7",
    "stays up, but does not follow": "#f7e08b",
    "some fall": "#f2a36b",
    "all fall": "#d9695f",
    "the integration broke down": "#cccccc",
}


def write_margins_plot(path: str | os.PathLike[str], results: Sequence[Margins]) -> None:
    """Write a picture with a row for each margin, and a panel for each engine. The suffix gives its format."""
    figure, shown = Figure(figsize=(8 * len(results), 4.6), layout="constrained"), set()
    for axes, result in zip(figure.subplots(1, len(results), squeeze=False)[0], results, strict=True):
        for row, margin in enumerate(result.margins.values()):
            for column, (level, trace) in enumerate(margin.traces.items()):
                shown.add(outcome := _outcome(trace))
                axes.barh(row, 0.96, 0.88, column, color=_COLORS[outcome])
                falls = f"\n{trace.falls} of {trace.episodes}" if outcome == "some fall" else ""
                axes.text(column + 0.48, row, margin.written(level) + falls, ha="center", va="center", fontsize=9)
        axes.set_yticks(range(len(result.margins)), list(result.margins))
        axes.set(title=f"Margins in {result.engine}", xticks=[], ylim=(len(result.margins) - 0.5, -0.5), frame_on=False)
        axes.tick_params(length=0)
    handles = [Patch(color=color, label=label) for label, color in _COLORS.items() if label in shown]
    figure.legend(handles=handles, loc="outside lower center", ncols=len(handles), frameon=False)
    figure.savefig(path)


def _outcome(trace: Trace) -> str:
    if trace.falls:
        return "all fall" if trace.falls == trace.episodes else "some fall"
    if trace.diverged.any():
        return "the integration broke down"
    return "follows" if trace.follows else "stays up, but does not follow"
