"""One adapter for each `sim_backend`, imported only when it is chosen. `base.py` has their interface."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sim2sim_lab.extras import LazyClass
from sim2sim_lab.settings import require_known

if TYPE_CHECKING:
    from sim2sim_lab.engines.base import EngineAdapter

ENGINES = {
    "mujoco": LazyClass("sim2sim_lab.engines.mujoco_engine:MujocoEngine", extra="lab"),
    "motrix": LazyClass("sim2sim_lab.engines.motrix_engine:MotrixEngine", extra="lab"),
}


def engine_class(name: str) -> type[EngineAdapter]:
    require_known("sim_backend", [name], ENGINES)
    return ENGINES[name].load(f"sim_backend={name}")
