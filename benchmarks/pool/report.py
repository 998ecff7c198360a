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
# Each of the pool's ways to step, and the peers' ways to do the same.
RIVALS = {
    "callback": PEERS,
    "workers": PEERS,
    "control": [f"{peer}, control" for peer in PEERS],
    "callback, fresh": FRESH_PEERS,
    "workers, fresh": FRESH_PEERS,
}


def ratios(cells: Iterable[Cell], ours: str, peer: str, /, **chosen: object) -> list[float]:
    """Return a ratio for each cell that has this peer and the `chosen` values."""
    return [
        float(np.median(np.divide(cell["seconds"][peer], cell["seconds"][ours])))
        for cell in cells
        if peer in cell["seconds"] and chosen.items() <= cell.items()
    ]


def _markdown(title: str, header: list[str], rows: Iterable[list[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return f"### {title}\n\n" + "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def _of_kind(cells: list[Cell], kind: str) -> list[Cell]:
    return [cell for cell in cells if cell["kind"] == kind]


def _distinct(cells: list[Cell], key: str) -> list[Any]:
    return list(dict.fromkeys(cell[key] for cell in cells))


def _listed(found: list[float]) -> str:
    return " / ".join(f"{value:.2f}" for value in found)


def _summary(found: list[float]) -> str:
    return f"{geometric_mean(found):.2f} ({min(found):.2f}-{max(found):.2f})" if found else ""


def _step_tables(cells: list[Cell]) -> str:
    pairs = [(ours, peer) for ours, peers in RIVALS.items() for peer in peers if ratios(cells, ours, peer)]
    robots, sizes = [cell for cell in cells if cell["name"] != "cartpole"], sorted(_distinct(cells, "envs"))
    rows = [
        [*pair, _summary(ratios(robots, *pair)), *(_summary(ratios(robots, *pair, envs=size)) for size in sizes)]
        for pair in pairs
    ]
    header = ["Ours", "Peer", "All", *(f"{size} envs" for size in sizes)]
    parts = [_markdown("Steps: geometric mean (range) over the robots and threads", header, rows)]
    for size in sizes:
        names = _distinct([cell for cell in cells if cell["envs"] == size], "name")
        rows = [[*pair, *(_listed(ratios(cells, *pair, envs=size, name=name)) for name in names)] for pair in pairs]
        parts.append(_markdown(f"Steps of {size} envs, for each number of threads", ["Ours", "Peer", *names], rows))
    return "\n".join(parts)


def _call_table(cells: list[Cell]) -> str:
    peers, first = _distinct(cells, "peer"), {cell["name"]: cell for cell in reversed(cells)}
    rows = [
        [name, f"{1e6 * np.median(first[name]['seconds']['ours']):.1f}"]
        + [_listed(ratios(cells, "ours", "theirs", peer=each, name=name)) for each in peers]
        for name in _distinct(cells, "name")
    ]
    return _markdown("Other calls, for each number of threads", ["Call", "Ours, µs", *peers], rows)


def _lowest_table(cells: list[Cell]) -> str:
    pairs = [("ours", "theirs"), *((ours, peer) for ours, peers in RIVALS.items() for peer in peers)]
    found = [
        (ratio, cell["name"], cell.get("envs", ""), cell["threads"], ours, cell["peer"] if ours == "ours" else peer)
        for cell in cells
        if "seconds" in cell
        for ours, peer in pairs
        for ratio in ratios([cell], ours, peer)
    ]
    rows = [[f"{ratio:.2f}", *rest] for ratio, *rest in sorted(found, key=lambda row: row[0])[:10]]
    return _markdown(f"The lowest of {len(found)} cells", ["Ratio", "Name", "Envs", "Threads", "Ours", "Peer"], rows)


def _memory_table(cells: list[Cell]) -> str:
    columns = ["model", "pool on 16 threads", "seconds to build", "get_model", "seconds for get_model"]
    rows = ([cell["mujoco"], *(f"{cell[column]:.3g}" for column in columns)] for cell in cells)
    return _markdown("Memory in MB; get_model is for each env", ["MuJoCo", *columns], rows)


def tables(cells: list[Cell]) -> str:
    makers = {"step": _step_tables, "call": _call_table, "memory": _memory_table}
    parts = [make(chosen) for kind, make in makers.items() if (chosen := _of_kind(cells, kind))]
    return "\n".join([*parts, _lowest_table(cells)])


def plot(cells: list[Cell], path: Path) -> None:
    """Draw a bar for the geometric mean over the batch sizes and threads, and a line over their range."""
    steps = _of_kind(cells, "step")
    names = _distinct(steps, "name")
    panels = {
        "callback": "A NumPy callback, default arguments",
        "control": "Controls given in advance",
        "workers, fresh": "A controller inside the workers, with fresh sensors",
    }
    colours = {peer: f"C{index}" for index, peer in enumerate([*PEERS, "persistent mujoco.batch"])}
    figure = Figure(figsize=(13, 9), layout="constrained")
    for axes, (ours, title) in zip(figure.subplots(len(panels), 1), panels.items(), strict=True):
        for place, peer in enumerate(RIVALS[ours]):
            found = {index: each for index, name in enumerate(names) if (each := ratios(steps, ours, peer, name=name))}
            if found:
                label, offset = peer.partition(",")[0], 0.21 * (place - (len(RIVALS[ours]) - 1) / 2)
                positions, values = np.add(list(found), offset), list(found.values())
                axes.bar(positions, list(map(geometric_mean, values)), 0.2, label=label, color=colours[label])
                axes.vlines(positions, list(map(min, values)), list(map(max, values)), "black", linewidth=0.8)
                axes.legend(ncols=4, frameon=False, loc="upper left", fontsize=9)
        axes.axhline(1, color="black", linewidth=0.8)
        axes.set(title=title, ylabel="peer's time / pyx_pool's time", ymargin=0.1)
        axes.set_xticks(range(len(names)), [textwrap.fill(name, 13) for name in names], fontsize=9)
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)
