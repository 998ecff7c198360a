from pyx_pool._engine import Engine
from pyx_pool.arguments import Floats, Ids
from pyx_pool.fields import Field, Places
from pyx_pool.overlay import Overlay

NOWHERE: int
UNKNOWN: int

def read(engine: Engine, envs: Ids, places: list[Places], rows: Ids | None) -> Floats: ...
def write(
    engine: Engine,
    overlay: Overlay,
    envs: Ids,
    changes: list[tuple[Field, list[Places], Floats]],
    rows: Ids | None,
    chunk: int,
) -> None: ...
