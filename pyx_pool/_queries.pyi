from pyx_pool._engine import Engine
from pyx_pool.arguments import Floats, Ids

def forward(
    engine: Engine,
    env_ids: Ids | None,
    state: Floats,
    warmstart: Floats | None,
    skipsensor: bool,
    chunk: int,
) -> Floats: ...
def first_sensors(engine: Engine, state: Floats, chunk: int) -> Floats: ...
def site_jacobians(
    engine: Engine, state: Floats, sites: Ids, with_jacp: bool, with_jacr: bool, chunk: int
) -> tuple[Floats | None, Floats | None]: ...
def hfield_heights(
    engine: Engine, state: Floats, geom: int, offsets: Floats, body: int, alignment: int, clearance: bool, chunk: int
) -> Floats: ...
