from pyx_pool._engine import Engine
from pyx_pool.arguments import Floats

class Stepping:
    recalled: bool
    last_warmstart: Floats | None
    applied_controls: Floats | None
    def __init__(
        self,
        engine: Engine,
        nstep: int,
        control_spec: int,
        ncontrol: int,
        warmstart: Floats | None,
        carry: bool,
        refresh: int,
        return_sensor: bool,
        return_control: bool,
        return_warmstart: bool,
        chunk: int,
    ) -> None: ...
