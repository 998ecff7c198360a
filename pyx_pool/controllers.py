"""Controllers that need no Python between substeps: joint PD, and C function pointers."""

import ctypes
import math
from dataclasses import dataclass

from numpy.typing import ArrayLike

_DOUBLES = ctypes.POINTER(ctypes.c_double)
CONTROL_FUNCTION = ctypes.CFUNCTYPE(None, ctypes.c_int, ctypes.c_int, _DOUBLES, _DOUBLES, _DOUBLES)
"""`void control(int env, int step_index, const double *state, const double *sensordata, double *control)`"""


@dataclass(eq=False, slots=True)
class PDController:
    """Apply, before each substep, `clip(kp * (target - qpos) - kd * qvel, ±torque_limit)` to each motor's joint.

    Each attribute is a scalar, `(nu,)` or a row for each env that is stepped, in actuator order. Attributes are read
    at every `step`: assign to them, or write into them, between calls.

    Attributes:
        kp, kd: in N·m/rad and N·m·s/rad (N/m and N·s/m on a slide joint).
        target: joint positions in rad or m.
        torque_limit: in N·m at the joint. The model's own `ctrlrange` and `forcerange` apply as well.
    """

    kp: ArrayLike
    kd: ArrayLike
    target: ArrayLike
    torque_limit: ArrayLike = math.inf
