"""Turns samples into Markdown tables, a verdict on each target, and a plot. Ratios are medians of paired ratios."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

Cell = dict[str, Any]
PEERS = ["mujoco-uni-runtime", "mjbatch-uni", "mujoco.batch", "mujoco.rollout"]
PD, TIMERS_OFF = "ours, PDController", "floor, timers off"
ROBOTS, ALL = ("go2", "g1"), (16, 256, 4096)
TITLES = {"cartpole": "cartpole", "go2": "Go2", "g1": "G1"}
# (models, nbatch, slower, faster, least ratio, greatest ratio)
TARGETS = [
    *((tuple(TITLES), ALL, peer, "ours", 0.98, None) for peer in PEERS),
    *((("cartpole",), (n,), PEERS[0], "ours", least, None) for n, least in zip(ALL, (2.5, 1.7, 1.4), strict=True)),
    (("cartpole",), ALL, "mujoco.batch", "ours", 1.6, None),
    (("go2",), (16,), PEERS[0], "ours", 1.10, None),
    (("go2",), (16, 256), "mujoco.batch", "ours", 1.05, None),
    (ROBOTS, (16,), "ours", "floor", None, 1.05),
    (ROBOTS, (256, 4096), "ours", "floor", None, 1.02),
    (ROBOTS, ALL, PD, "floor", None, 1.00),
    (ROBOTS, ALL, "full", "posvel", 1.6, None),
]


def ratio(cell: Cell, over: str, under: str) -> float:
    return float(np.median(np.divide(cell["seconds"][over], cell["seconds"][under])))


def _markdown(title: str, header: list[str], rows: Iterable[list[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return f"### {title}\n\n" + "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def _ratios(cell: Cell, pairs: Iterable[tuple[str, str]]) -> list[str]:
    return [f"{ratio(cell, *pair):.2f}" if set(pair) <= set(cell["seconds"]) else "" for pair in pairs]


def _speed_table(cells: list[Cell]) -> str:
    peers = [peer for peer in PEERS if peer in cells[0]["seconds"]]
    pairs = [(peer, "ours") for peer in peers] + [(a, b) for a in ("ours", PD) for b in ("floor", TIMERS_OFF)]
    header = ["Model", "nbatch", "nstep", "Rounds", "Ours, µs an env-step", *(f"{peer} / ours" for peer in peers)]
    header += ["Ours / floor", "Ours / untimed floor", "PD / floor", "PD / untimed floor"]
    rows: list[list[object]] = []
    for cell in cells:
        ours, nbatch, nstep = cell["seconds"]["ours"], cell["nbatch"], cell["nstep"]
        microseconds = 1e6 * np.median(ours) / (nbatch * nstep)
        rows.append([TITLES[cell["model"]], nbatch, nstep, len(ours), f"{microseconds:.2f}", *_ratios(cell, pairs)])
    return _markdown(f"MuJoCo {cells[0]['mujoco']}", header, rows)


def _verdicts(cells: list[Cell]) -> Iterator[list[object]]:
    for models, sizes, over, under, least, greatest in TARGETS:
        chosen = [c for c in cells if c["model"] in models and c["nbatch"] in sizes and over in c.get("seconds", ())]
        chosen = [c for c in chosen if c["kind"] == ("sensors" if over == "full" else "speed")]
        found = [ratio(cell, over, under) for cell in chosen]
        if found:
            misses = sum(not (least or 0) <= value <= (greatest or np.inf) for value in found)
            yield [
                f"{over} / {under}",
                ", ".join(TITLES[name] for name in models),
                ", ".join(map(str, sorted({cell["nbatch"] for cell in chosen}))),
                f"≥ {least:.2f}" if least else f"≤ {greatest:.2f}",
                f"{min(found):.3f} to {max(found):.3f}",
                f"**missed** in {misses} of {len(found)}" if misses else "met",
            ]


def tables(cells: list[Cell]) -> str:
    speed, sensors, memory = ([c for c in cells if c["kind"] == kind] for kind in ("speed", "sensors", "memory"))
    pairs = [
        ("ours", "floor"),
        ("posvel", "floor"),
        ("full", "floor"),
        ("full", "posvel"),
        ("no initial_sensordata", "ours"),
        (PEERS[0], "ours"),
    ]
    return "\n".join(
        [
            _markdown("Targets", ["Ratio of times", "Models", "nbatch", "Target", "Measured", ""], _verdicts(cells)),
            *(
                _speed_table([cell for cell in speed if cell["mujoco"] == version])
                for version in dict.fromkeys(cell["mujoco"] for cell in speed)
            ),
            _markdown(
                "Sensors at every substep",
                ["MuJoCo", "Model", *(f"{over} / {under}" for over, under in pairs)],
                ([cell["mujoco"], TITLES[cell["model"]], *_ratios(cell, pairs)] for cell in sensors),
            ),
            _markdown(
                "Memory at 4096 G1 envs, KiB an env (target: 8)",
                ["MuJoCo", "Plain", "Mass and friction randomized"],
                ([cell["mujoco"], *(f"{kib:.1f}" for kib in cell["kib"].values())] for cell in memory),
            ),
        ]
    )


def plot(cells: list[Cell], path: Path) -> None:
    speed = [cell for cell in cells if cell["kind"] == "speed"]
    nstep, sizes = speed[0]["nstep"], sorted({cell["nbatch"] for cell in speed})
    models = list(dict.fromkeys(cell["model"] for cell in speed))
    figure = Figure(figsize=(12, 3.8), layout="constrained")
    for axes, model in zip(figure.subplots(1, len(models), squeeze=False)[0], models, strict=True):
        for place, peer in enumerate(PEERS):
            shown = [c for c in speed if (c["model"], c["nstep"]) == (model, nstep) and peer in c["seconds"]]
            positions = [sizes.index(cell["nbatch"]) + 0.21 * (place - 1.5) for cell in shown]
            bars = axes.bar(positions, [ratio(c, peer, "ours") for c in shown], 0.2, label=peer, color=f"C{place}")
            axes.bar_label(bars, fmt="%.2f", fontsize=7)
        axes.axhline(1, color="black", linewidth=0.8)
        axes.set(title=TITLES[model], xlabel="nbatch", xticks=range(len(sizes)), xticklabels=sizes)
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set_ylabel(f"peer's time / pyx_pool's time (nstep {nstep})")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    figure.savefig(path, dpi=130)
