"""Turns samples into Markdown tables and a plot. A ratio is the median over rounds of a peer's time over the pool's."""

import textwrap
from collections.abc import Iterable
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np
from matplotlib.figure import Figure

Cell = dict[str, Any]
PEERS = ["mujoco.batch", "mujoco.rollout", "mjbatch-uni", "mujoco-uni-runtime"]
FRESH_PEERS = ["mujoco.batch, fresh", "persistent mujoco.batch, fresh", "mujoco-uni-runtime, fresh"]
PAIRS = [(ours, peer) for ours in ("callback", "workers") for peer in PEERS] + [
    (ours, peer) for ours in ("callback, fresh", "workers, fresh") for peer in FRESH_PEERS
]


def ratios(cells: Iterable[Cell], ours: str, peer: str) -> dict[tuple[str, int], float]:
    """By name and number of threads."""
    return {
        (cell["name"], cell["threads"]): float(np.median(np.divide(cell["seconds"][peer], cell["seconds"][ours])))
        for cell in cells
        if peer in cell["seconds"]
    }


def _markdown(title: str, header: list[str], rows: Iterable[list[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return f"### {title}\n\n" + "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def _of_kind(cells: list[Cell], kind: str) -> list[Cell]:
    return [cell for cell in cells if cell["kind"] == kind]


def _by_threads(found: dict[tuple[str, int], float], name: str) -> str:
    return " / ".join(f"{value:.2f}" for (each, _), value in found.items() if each == name)


def _step_table(cells: list[Cell]) -> str:
    names, rows = list(dict.fromkeys(cell["name"] for cell in cells)), []
    for ours, peer in PAIRS:
        if found := ratios(cells, ours, peer):
            robots = [value for (name, _), value in found.items() if name != "cartpole"]
            summary = f"{geometric_mean(robots):.2f} ({min(robots):.2f}-{max(robots):.2f})" if robots else ""
            rows.append([ours, peer, summary, *(_by_threads(found, name) for name in names)])
    header = ["Ours", "Peer", "Robots: geometric mean (range)", *names]
    return _markdown("Steps, for each number of threads", header, rows)


def _call_table(cells: list[Cell]) -> str:
    peers = dict.fromkeys(cell["peer"] for cell in cells)
    found = [ratios((cell for cell in cells if cell["peer"] == peer), "ours", "theirs") for peer in peers]
    first = {cell["name"]: cell for cell in reversed(cells)}
    rows = [
        [name, f"{1e6 * np.median(first[name]['seconds']['ours']):.1f}", *(_by_threads(each, name) for each in found)]
        for name in dict.fromkeys(cell["name"] for cell in cells)
    ]
    return _markdown("Other calls, for each number of threads", ["Call", "Ours, µs", *peers], rows)


def _memory_table(cells: list[Cell]) -> str:
    columns = ["model", "pool on 16 threads", "seconds to build", "get_model", "seconds for get_model"]
    rows = ([cell["mujoco"], *(f"{cell[column]:.3g}" for column in columns)] for cell in cells)
    return _markdown("Memory in MB; get_model is for each env", ["MuJoCo", *columns], rows)


def tables(cells: list[Cell]) -> str:
    makers = {"step": _step_table, "call": _call_table, "memory": _memory_table}
    return "\n".join(make(chosen) for kind, make in makers.items() if (chosen := _of_kind(cells, kind)))


def plot(cells: list[Cell], path: Path) -> None:
    """Each bar is the geometric mean over the numbers of threads."""
    steps = _of_kind(cells, "step")
    names = list(dict.fromkeys(cell["name"] for cell in steps))
    panels = {
        "A NumPy callback, default arguments": [("callback", peer) for peer in PEERS],
        "A controller inside the workers, with fresh sensors": [("workers, fresh", peer) for peer in FRESH_PEERS],
    }
    colours = {peer: f"C{index}" for index, peer in enumerate([*PEERS, "persistent mujoco.batch"])}
    figure = Figure(figsize=(11, 6.5), layout="constrained")
    for axes, (title, pairs) in zip(figure.subplots(2, 1), panels.items(), strict=True):
        for place, (ours, peer) in enumerate(pairs):
            if found := ratios(steps, ours, peer):
                shown = list(dict.fromkeys(name for name, _ in found))
                heights = [geometric_mean(value for key, value in found.items() if key[0] == name) for name in shown]
                label, offset = peer.removesuffix(", fresh"), 0.21 * (place - (len(pairs) - 1) / 2)
                positions = [names.index(name) + offset for name in shown]
                bars = axes.bar(positions, heights, 0.2, label=label, color=colours[label])
                axes.bar_label(bars, fmt="%.2f", fontsize=6)
                axes.legend(ncols=4, frameon=False, loc="upper left", fontsize=9)
        axes.axhline(1, color="black", linewidth=0.8)
        axes.set(title=title, ylabel="peer's time / pyx_pool's time", ymargin=0.2)
        axes.set_xticks(range(len(names)), [textwrap.fill(name, 13) for name in names], fontsize=9)
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=120)
