"""The interface of a MuJoCo model. It reads the model's attributes, so it needs no import of MuJoCo."""

import math
from typing import Any

from hydra_sim2sim.errors import Sim2SimError, suggestion

_JOINT_TRANSMISSIONS = (0, 1)  # mjTRN_JOINT, mjTRN_JOINTINPARENT
_ONE_NUMBER_JOINTS = (2, 3)  # mjJNT_SLIDE, mjJNT_HINGE
_AFFINE_BIAS = 1  # mjBIAS_AFFINE: a position or velocity servo
_UNLIMITED = (-math.inf, math.inf)


def mujoco_interface(model: Any, *, keyframe: str | int | None = None, decimation: int | None = None) -> dict[str, Any]:
    """Keywords for `record_interface` and `check_interface`, from a `mujoco.MjModel`, in actuator order.

    Args:
        keyframe: The one that holds the default pose. Without it: the first, or `qpos0` if the model has none.
        decimation: Physics steps for each action. Without it there is no `control_period`.

    A model with only motors has no gains. Add the ones that your controller uses.
    """
    pose = _pose(model, keyframe)
    rows = [_actuator(model, index, pose) for index in range(len(model.actuator_trnid))]
    interface: dict[str, Any] = {name: [row[name] for row in rows] for name in (rows[0] if rows else ())}
    if not any(row["kp"] or row["kd"] for row in rows):
        interface = {name: values for name, values in interface.items() if name not in ("kp", "kd")}
    if decimation is not None:
        interface["control_period"] = float(model.opt.timestep) * decimation
    return interface


def _pose(model: Any, keyframe: str | int | None) -> Any:
    names = [model.key(index).name for index in range(model.nkey)]
    if keyframe is None:
        return model.key_qpos[0] if names else model.qpos0
    if keyframe not in names and keyframe not in range(len(names)):
        raise Sim2SimError(f"The model has no keyframe {keyframe!r}. {suggestion(str(keyframe), names or ['None'])}")
    return model.key(keyframe).qpos


def _actuator(model: Any, index: int, pose: Any) -> dict[str, Any]:
    joint, gear = int(model.actuator_trnid[index][0]), float(model.actuator_gear[index][0])
    on_joint = model.actuator_trntype[index] in _JOINT_TRANSMISSIONS and model.jnt_type[joint] in _ONE_NUMBER_JOINTS
    is_servo = model.actuator_biastype[index] == _AFFINE_BIAS
    limits = [model.actuator_forcerange[index] * gear] if model.actuator_forcelimited[index] else []
    if not is_servo and model.actuator_ctrllimited[index]:
        limits.append(model.actuator_ctrlrange[index] * model.actuator_gainprm[index][0] * gear)
    if on_joint and model.jnt_actfrclimited[joint]:
        limits.append(model.jnt_actfrcrange[joint])
    limits.append(_UNLIMITED)
    limited = on_joint and model.jnt_limited[joint]
    return {
        "joints": (model.joint(joint).name if on_joint else "") or model.actuator(index).name or f"actuator {index}",
        "default_pose": float(pose[model.jnt_qposadr[joint]]) if on_joint else 0.0,
        "kp": float(-model.actuator_biasprm[index][1]) * gear**2 + 0.0 if is_servo else 0.0,
        "kd": float(-model.actuator_biasprm[index][2]) * gear**2 + 0.0 if is_servo else 0.0,
        "force_limits": [float(max(map(min, limits))), float(min(map(max, limits)))],
        "joint_limits": [float(bound) for bound in (model.jnt_range[joint] if limited else _UNLIMITED)],
    }
