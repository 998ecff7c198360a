import numpy as np
from numpy.typing import NDArray

from pyx_pool._engine import Engine
from pyx_pool.arguments import Ids

def set_constants(
    engine: Engine, env_ids: Ids, spans: Ids, frames_moved: bool, chunk: int
) -> NDArray[np.bool_] | None: ...
