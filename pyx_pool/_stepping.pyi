from collections.abc import Callable

from pyx_pool._controllers import Controller
from pyx_pool._substep import Stepping
from pyx_pool.arguments import Floats

class OpenLoop(Stepping):
    def __call__(self, state: Floats, control: Floats | None) -> tuple[Floats, Floats | None]: ...

class NativeLoop(Stepping):
    def __call__(
        self, state: Floats, controller: Controller, sensordata: Floats | None
    ) -> tuple[Floats, Floats | None]: ...

class CallbackLoop(Stepping):
    def __call__(
        self, state: Floats, callback: Callable[..., object], sensordata: Floats | None
    ) -> tuple[Floats, Floats | None]: ...
