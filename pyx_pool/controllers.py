"""Controllers that need no Python between substeps: joint PD, and C function pointers."""

import ctypes
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from pyx_pool._controllers import JointPD
from pyx_pool.arguments import Ids, floats

_DOUBLES = ctypes.POINTER(ctypes.c_double)
CONTROL_FUNCTION = ctypes.CFUNCTYPE(None, ctypes.c_int, ctypes.c_int, _DOUBLES, _DOUBLES, _DOUBLES)
"""`void control(int env, int step_index, const double *state, const double *sensordata, double *control)`"""


@dataclass(eq=False, slots=True)
class PDController:
    """Before each substep, applies `clip(kp * (target - qpos) - kd * qvel, ±torque_limit)` to each motor's joint.

    Each attribute is a scalar, `(nu,)` or `(nbatch, nu)`, in actuator order. Attributes are read at every `step`:
    assign to them, or write into them, between calls.

    Attributes:
        kp, kd: in N·m/rad and N·m·s/rad (N/m and N·s/m on a slide joint).
        target: joint positions in rad or m.
        torque_limit: in N·m at the joint. The model's own `ctrlrange` and `forcerange` apply as well.
    """

    kp: ArrayLike
    kd: ArrayLike
    target: ArrayLike
    torque_limit: ArrayLike = math.inf


class Motors(NamedTuple):
    qpos_index: Ids
    qvel_index: Ids


def _motors_of(model: mujoco.MjModel) -> Motors:
    scalar_joints = (int(mujoco.mjtJoint.mjJNT_HINGE), int(mujoco.mjtJoint.mjJNT_SLIDE))
    joints = model.actuator_trnid[:, 0]
    for actuator, joint in enumerate(joints):
        if not (
            model.actuator_trntype[actuator] == int(mujoco.mjtTrn.mjTRN_JOINT)
            and model.jnt_type[joint] in scalar_joints
            and model.actuator_dyntype[actuator] != int(mujoco.mjtDyn.mjDYN_INTEGRATOR)
            and model.actuator_gaintype[actuator] == int(mujoco.mjtGain.mjGAIN_FIXED)
            and model.actuator_biastype[actuator] == int(mujoco.mjtBias.mjBIAS_NONE)
            and model.actuator_gear[actuator, 0] * model.actuator_gainprm[actuator, 0] != 0
        ):
            name = mujoco.mj_id2name(model, mujoco.mjtObj.mjOBJ_ACTUATOR, actuator) or actuator
            raise ValueError(
                f"PDController computes torques, but actuator {name!r} is not a motor on a hinge or slide joint. "
                "A position servo runs its own PD: pass its targets as `control`."
            )
    if len(joints) != model.nu:
        raise ValueError("PDController needs one control for each actuator")
    return Motors(model.jnt_qposadr[joints].astype(np.int64), model.jnt_dofadr[joints].astype(np.int64))


def find_motors(models: Sequence[mujoco.MjModel]) -> Motors:
    first, *others = map(_motors_of, models)
    if not all(np.array_equal(a, b) for other in others for a, b in zip(first, other, strict=True)):
        raise ValueError("PDController needs the same joints behind the actuators of every model")
    return first


def bind_pd(pd: PDController, motors: Motors, nbatch: int) -> JointPD:
    nu = len(motors.qpos_index)
    shapes = (nbatch, nu), (nu,), ()
    limit = floats("PDController.torque_limit", pd.torque_limit, *shapes)
    if pd.torque_limit is not math.inf and not (limit >= 0).all():
        raise ValueError("PDController.torque_limit must be >= 0: it limits the torque's magnitude")
    return JointPD(
        floats("PDController.kp", pd.kp, *shapes),
        floats("PDController.kd", pd.kd, *shapes),
        floats("PDController.target", pd.target, *shapes),
        limit,
        *motors,
    )


def function_address(callback: Any) -> int | None:
    """The address behind a ctypes function or a numba `cfunc`; None for any other callback."""
    function = getattr(callback, "ctypes", callback)
    if not isinstance(function, ctypes._CFuncPtr):  # type: ignore[attr-defined]
        return None
    declared = function.argtypes  # None for a function taken straight from a CDLL
    if declared is not None and not (
        len(declared) == 5
        and all(kind is ctypes.c_int for kind in declared[:2])
        and all(kind in (_DOUBLES, ctypes.c_void_p) for kind in declared[2:])
    ):
        raise TypeError(
            "a C control_callback must be void(int env, int step_index, double *state, double *sensordata, "
            f"double *control); this one takes ({', '.join(kind.__name__ for kind in declared)})"
        )
    if not function:
        raise ValueError("control_callback is a null function pointer")
    return ctypes.cast(function, ctypes.c_void_p).value
