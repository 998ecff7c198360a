"""What a file's name says about whether it holds weights."""

from pathlib import Path

from hydra_sim2sim.runs.files import WEIGHTS, has_suffix


def has_weights_suffix(file: Path) -> bool:
    return has_suffix(file, WEIGHTS)
