"""One adapter for each `algo.name`, imported only when it is chosen. `base.py` has their interface."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sim2sim_lab.extras import LazyClass
from sim2sim_lab.settings import require_known

if TYPE_CHECKING:
    from sim2sim_lab.trainers.base import Trainer

TRAINERS = {
    "ppo": LazyClass("sim2sim_lab.trainers.ppo:PpoTrainer", extra="lab"),
    "appo": LazyClass("sim2sim_lab.trainers.appo:AppoTrainer", extra="all"),
    "sac": LazyClass("sim2sim_lab.trainers.sac:SacTrainer", extra="all"),
    "mlx_ppo": LazyClass("sim2sim_lab.trainers.mlx_ppo:MlxPpoTrainer", extra="all"),
}


def trainer_class(name: str) -> type[Trainer]:
    require_known("algo.name", [name], TRAINERS)
    return TRAINERS[name].load(f"algo={name}")
