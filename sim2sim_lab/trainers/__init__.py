"""One thin adapter for each `algo=`, imported only when it is chosen."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

from sim2sim_lab.errors import LabError
from sim2sim_lab.extras import needs_extra

if TYPE_CHECKING:
    from sim2sim_lab.trainers.base import Trainer

# algo.name, which is also the module's name: (class, the extra that installs its library)
TRAINERS = {
    "ppo": ("PpoTrainer", "lab"),
    "appo": ("AppoTrainer", "all"),
    "sac": ("SacTrainer", "all"),
    "mlx_ppo": ("MlxPpoTrainer", "all"),
}


def trainer_class(name: str) -> type[Trainer]:
    if name not in TRAINERS:
        raise LabError(f"There is no trainer for algo.name={name}. Choose from {', '.join(TRAINERS)}.")
    class_name, extra = TRAINERS[name]
    with needs_extra(extra, f"algo={name}"):
        return getattr(importlib.import_module(f"{__name__}.{name}"), class_name)
