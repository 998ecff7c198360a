"""The physics engines, each behind the interface in `engine.py`."""

from __future__ import annotations

from sim2sim_lab.engines.engine import Engine
from sim2sim_lab.extras import needs_extra
from sim2sim_lab.settings import Settings, require_known

BACKENDS = ("mujoco", "motrix")


def make_engine(backend: str, settings: Settings, num_envs: int) -> Engine:
    """Import only the engine that is asked for."""
    require_known("sim_backend", [backend], BACKENDS)
    with needs_extra("lab", f"sim_backend={backend}"):
        if backend == "mujoco":
            from sim2sim_lab.engines.mujoco_engine import MujocoEngine

            return MujocoEngine(settings, num_envs)
        from sim2sim_lab.engines.motrix_engine import MotrixEngine

        return MotrixEngine(settings, num_envs)
