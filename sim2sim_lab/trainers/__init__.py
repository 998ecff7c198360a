"""One adapter for each `algo.name`, imported only when it is chosen. `base.py` has their interface."""

import pkgutil
from pathlib import Path
from typing import Any

from omegaconf import DictConfig

from sim2sim_lab.checkpoints import reading
from sim2sim_lab.env import Env
from sim2sim_lab.errors import needs_extra
from sim2sim_lab.settings import require_known

TRAINERS = {"ppo": "PpoTrainer", "appo": "AppoTrainer", "sac": "SacTrainer", "mlx_ppo": "MlxPpoTrainer"}
"""The class in the module of each name."""


def trainer_class(name: str) -> Any:
    """Import the `Trainer` that `algo.name` chooses."""
    require_known("algo.name", [name], TRAINERS)
    with needs_extra("lab" if name == "ppo" else "all", f"algo={name}"):
        return pkgutil.resolve_name(f"{__name__}.{name}:{TRAINERS[name]}")


def load_actor(checkpoint: Path, algo: DictConfig, env: Env) -> Any:
    """Read a checkpoint's deterministic actor as an `Actor`, running no code from the file."""
    trainer = trainer_class(algo.name)
    with reading(checkpoint, algo.name):
        return trainer.load(checkpoint, algo, env.widths["actor"], env.action_dim)
