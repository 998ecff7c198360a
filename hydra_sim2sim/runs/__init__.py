"""Saved runs, ours and other frameworks'. A run is data: nothing in it is evaluated, and no checkpoint is parsed."""

from hydra_sim2sim.runs.files import checkpoint_files
from hydra_sim2sim.runs.locate import narrowed, open_run
from hydra_sim2sim.runs.run import Run

__all__ = ["Run", "checkpoint_files", "narrowed", "open_run"]
