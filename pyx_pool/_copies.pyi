import mujoco

BUFFER_WORD: int

class Template:
    def __init__(self, model: mujoco.MjModel, narena: int = 0) -> None: ...
    def copy(self) -> mujoco.MjModel: ...
