"""Plot command against velocity, tilt, and torque against its limit."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from sim2sim_player.recorder import MAX_TILT
from sim2sim_player.robot import Robot
from sim2sim_player.trace import Trace

_AXES = ("forward, m/s", "sideways, m/s", "turning, rad/s")
_FAINT_EPISODES = 8
_LIMIT: dict[str, Any] = {"color": "black", "linestyle": "--", "linewidth": 1}


def write_plot(path: Path, robot: Robot, traces: Mapping[str, Trace]) -> None:
    """Write a picture of the traces, by the name of their engine. The suffix of `path` gives its format.

    The bold line is the earliest fall, or else the first episode.
    """
    first = next(iter(traces.values()))
    titles = [*(_AXES if first.clip_error is None else ["off the clip, rad"]), "tilt, degrees"]
    figure = Figure(figsize=(12, 7), layout="constrained")
    axes = figure.subplot_mosaic([[title, "torque"] for title in titles], width_ratios=[2, 1])
    rows, thickness = np.arange(len(robot.joints)), 0.8 / len(traces)
    for index, (name, trace) in enumerate(traces.items()):
        color = f"C{index}"
        curves = np.moveaxis(trace.velocity, 2, 0) if trace.clip_error is None else [trace.clip_error]
        for title, values in zip(titles, [*curves, np.degrees(trace.tilt)], strict=True):
            axes[title].plot(trace.time, values[:, :_FAINT_EPISODES], color=color, alpha=0.15, linewidth=0.7)
            axes[title].plot(trace.time, values[:, trace.worst], color=color, label=name)
            axes[title].set_ylabel(title)
        axes[titles[-1]].plot(trace.fell_at, np.nanmax(np.degrees(trace.tilt), axis=0), "x", color=color)
        size, places = np.abs(trace.torque), rows - 0.4 + thickness * (index + 0.5)
        axes["torque"].barh(places, np.nanmax(size, axis=(0, 1)), thickness, color=color, alpha=0.35)
        axes["torque"].barh(places, np.nanmean(size, axis=(0, 1)), thickness, color=color)
    for title, told in zip(titles[:-1], first.command if first.clip_error is None else [0], strict=True):
        axes[title].axhline(told, label="told", **_LIMIT)
        axes[title].sharex(axes[titles[-1]])
    if any(trace.falls for trace in traces.values()):
        axes[titles[-1]].axhline(np.degrees(MAX_TILT), **_LIMIT)
    axes[titles[0]].legend(loc="lower right", ncols=3)
    axes[titles[-1]].set_xlabel("time, s")
    axes["torque"].plot(np.abs(first.force_limits).max(axis=1), rows, "k|", markersize=12)
    axes["torque"].set_yticks(rows, robot.joints, fontsize=8, parse_math=False)
    axes["torque"].set(xlabel="torque, N·m: mean, peak and | limit", ylim=(len(rows) - 0.5, -0.5))
    figure.savefig(path)
