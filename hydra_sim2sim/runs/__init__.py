"""Saved runs, ours and other frameworks'. A run is data: nothing in it is evaluated, and checkpoints are never read."""

from hydra_sim2sim.runs.locate import open_run
from hydra_sim2sim.runs.run import Run

__all__ = ["Run", "open_run"]
