import mujoco
import numpy as np
from numpy.typing import NDArray

from pyx_pool._copies import Template
from pyx_pool._team import Team
from pyx_pool.arguments import Ids
from pyx_pool.pruning import Pruning
from pyx_pool.sensors import Shortcuts

class Engine:
    team: Team
    nbatch: int
    status: NDArray[np.uint8]
    flagged: int
    def __init__(
        self,
        template: Template,
        shared_model: mujoco.MjModel,
        shortcuts: Shortcuts,
        nbatch: int,
        nlane: int,
        cpu_ids: tuple[int, ...] | None,
    ) -> None: ...
    def close(self) -> None: ...
    def use_pruning(self, pruning: Pruning) -> None: ...
    def use_own_model(self, env: int, model: mujoco.MjModel, pruning: Pruning | None, watched: Ids | None) -> None: ...
    def use_overlay(self, runs: Ids, values: Ids) -> None: ...
    def clear_status(self) -> None: ...
    def first_message(self) -> str: ...
