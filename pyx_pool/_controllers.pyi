from pyx_pool.arguments import Floats, Ids

class Controller:
    reads_state: bool
    reads_sensors: bool

class JointPD(Controller):
    def __init__(
        self,
        kp: Floats,
        kd: Floats,
        target: Floats,
        limit: Floats,
        qpos_index: Ids,
        qvel_index: Ids,
    ) -> None: ...

class CFunction(Controller):
    def __init__(self, function: int, ncontrol: int, reads_sensors: bool) -> None: ...
