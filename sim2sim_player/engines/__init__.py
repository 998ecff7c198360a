"""The physics engines, each imported only when it is chosen. `base.py` has their interface."""

from pkgutil import resolve_name

from hydra_sim2sim.errors import Sim2SimError, suggestion
from sim2sim_player.engines.base import PhysicsEngine

ENGINES = {
    "mujoco": "sim2sim_player.engines.mujoco_engine:MujocoEngine",
    "motrix": "sim2sim_player.engines.motrix_engine:MotrixEngine",
}


def engine_class(name: str) -> type[PhysicsEngine]:
    """Import the engine of this name."""
    if name not in ENGINES:
        raise Sim2SimError(f"There is no engine {name!r}. {suggestion(name, ENGINES)}")
    try:
        return resolve_name(ENGINES[name])
    except ImportError as error:
        extra = "player" if name == "mujoco" else name
        raise Sim2SimError(f"Cannot load {name} ({error}): pip install 'hydra-sim2sim[{extra}]'") from None
