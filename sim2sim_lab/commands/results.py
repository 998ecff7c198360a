"""The table that `play` prints, and its `play.json`."""

import json
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sim2sim_lab.evaluation.rollout import WalkResult

_CELLS = {
    "job": "#{}",
    "backend": "{}",
    "episodes": "{}",
    "falls": "{}",
    "commanded_speed": "{:.2f} m/s",
    "speed": "{:.2f} m/s",
    "return": "{:.1f}",
    "foot_lift": "{:.3f} m",
}
_JSON_KEYS = ("backend", "episodes", "falls", "commanded_speed", "speed", "return")


def results_row(backend: str, walk: "WalkResult") -> dict[str, Any]:
    return {"backend": backend, **{key.removeprefix("episode_"): value for key, value in vars(walk).items()}}


def results_json(result: Mapping[str, Any]) -> str:
    return json.dumps({key: result[key] for key in _JSON_KEYS}, indent=2) + "\n"


def results_table(results: Sequence[Mapping[str, Any]]) -> str:
    """One row for each result. Plain text, so that no terminal width cuts a figure."""
    columns = [[key, *(_CELLS[key].format(result[key]) for result in results)] for key in results[0]]
    padded = [[cell.rjust(max(map(len, column))) for cell in column] for column in columns]
    return "\n".join("  ".join(row) for row in zip(*padded, strict=True))
