"""What each actuator of a `mujoco.MjModel` does to its joint, from MuJoCo 3.5 on. It imports no MuJoCo."""

import math
from dataclasses import dataclass
from typing import Any, TypeAlias

MjModel: TypeAlias = Any
Range = tuple[float, float]

UNLIMITED: Range = (-math.inf, math.inf)
JOINT_TYPES = ("free", "ball", "slide", "hinge")
"""In the order of `mjtJoint`."""

_JOINT_TRANSMISSIONS = (0, 1)  # mjTRN_JOINT, mjTRN_JOINTINPARENT
_FIXED_GAIN, _NO_BIAS, _AFFINE_BIAS = 0, 0, 1
_NO_ACTUATION = 2048  # Of mjtDisableBit.
_DC_MOTOR = 3  # Of mjtBias. Before MuJoCo 3.7, this number was a user's callback.
_SO3_TRANSMISSION = 6  # Of an <orientation>.
_VOLTAGE_INPUT, _TORQUE_INPUT, _CONTROLLER_INPUTS = 8, 4, 1 | 2 | 4  # Bits of actuator_ctrlspec


@dataclass(frozen=True)
class Actuator:
    """Gains and limits are at the joint, after the gear."""

    name: str
    joint: int | None
    """The joint that it drives, if it drives one directly."""
    gear: float
    """With a motor's gain, or the sign of a servo's, worked in. 0 if it is switched off."""
    kp: float
    kd: float
    force_limits: Range
    armature: float
    damping: float
    """Passive damping that it adds to the joint. A servo's is in `kd` instead."""
    was_misread: bool
    """Whether release 0.1.0 recorded other gains or limits for it."""


def actuators(model: MjModel) -> list[Actuator]:
    return [_actuator(model, index) for index in range(len(model.actuator_trnid))]


def _actuator(model: MjModel, index: int) -> Actuator:
    # Since an actuator may have several controls and outputs, their arrays have addresses of their own.
    control, output = _field(model, "ctrladr", index, index), _field(model, "outadr", index, index)
    gears = model.actuator_gear[output].tolist()
    gear = math.hypot(*gears) if any(gears[1:]) else gears[0]  # On a ball or a site, the gear is a vector.
    target, second = model.actuator_trnid[index].tolist()
    transmission = model.actuator_trntype[index]
    on_joint = transmission in _JOINT_TRANSMISSIONS or (transmission == _SO3_TRANSMISSION and second < 0)
    kp, kd, force_per_control = _law(model, index)
    limits = [UNLIMITED]
    if model.actuator_forcelimited[index]:
        low, high = model.actuator_forcerange[index].tolist()
        limits.append((-high, high) if transmission == _SO3_TRANSMISSION else (low, high))  # It limits the norm.
    if force_per_control and model.actuator_ctrllimited[control]:
        limits.append(_scaled(model.actuator_ctrlrange[control].tolist(), force_per_control))
    damping = _field(model, "damping", index, 0.0) * gear**2
    is_servo = bool(kp or kd)
    is_plain = model.actuator_gaintype[index] == _FIXED_GAIN and not any(gears[1:]) and not (is_servo and damping)
    return Actuator(
        name=model.actuator(index).name or f"actuator {index}",
        joint=target if on_joint else None,
        gear=gear * _gain(model, index),
        kp=kp * gear**2 + 0.0,
        kd=kd * gear**2 + (damping if is_servo else 0.0),
        force_limits=narrowest(*(_scaled(limit, gear) for limit in limits)) if gear else (0.0, 0.0),
        armature=_field(model, "armature", index, 0.0) * gear**2,
        damping=0.0 if is_servo else damping,
        was_misread=not is_plain or control != index or output != index,
    )


def _gain(model: MjModel, index: int) -> float:
    """What the control is multiplied by before the gear, apart from a servo's kp."""
    group = int(model.actuator_group[index])
    if model.opt.disableflags & _NO_ACTUATION or (0 <= group <= 30 and model.opt.disableactuator >> group & 1):
        return 0.0
    if model.actuator_gaintype[index] != _FIXED_GAIN:
        return 1.0
    gain = float(model.actuator_gainprm[index][0])
    return gain if model.actuator_biastype[index] == _NO_BIAS else -1.0 if gain < 0 else 1.0


def _law(model: MjModel, index: int) -> tuple[float, float, float | None]:
    """kp and kd before the gear; and for a motor, the force that one unit of its control gives at rest."""
    gain, bias = model.actuator_gainprm[index].tolist(), model.actuator_biasprm[index].tolist()
    kind, inputs = model.actuator_biastype[index], _field(model, "ctrlspec", index, 0)
    if kind == _DC_MOTOR and hasattr(model, "actuator_damping"):  # Both came with MuJoCo 3.7.
        resistance, constant, kp, kd, mode = gain[0], gain[1], gain[4], gain[6], gain[8]
        if inputs & _CONTROLLER_INPUTS:
            return kp, kd, 1.0 if inputs == _TORQUE_INPUT and not kp and not kd else None
        per_volt = constant / resistance
        if mode:  # Until 3.12, the controller gave volts, in position mode (1) or velocity mode (2).
            return (
                (kp * per_volt, (kd + constant) * per_volt, None)
                if mode == 1
                else (0, (kp + constant) * per_volt, None)
            )
        return 0.0, 0.0, per_volt if inputs in (0, _VOLTAGE_INPUT) else None
    if kind == _AFFINE_BIAS or model.actuator_trntype[index] == _SO3_TRANSMISSION:
        return -bias[1], -bias[2], None
    return 0.0, 0.0, gain[0] if kind == _NO_BIAS and model.actuator_gaintype[index] == _FIXED_GAIN else None


def _field(model: MjModel, name: str, index: int, default: Any) -> Any:
    """An actuator's entry in an array that older versions lack."""
    values = getattr(model, f"actuator_{name}", None)
    return default if values is None else values[index].item()


def _scaled(limits: Range, factor: float) -> Range:
    low, high = sorted(factor * bound for bound in limits)
    return low, high


def narrowest(*limits: Range) -> Range:
    return max(low for low, _ in limits), min(high for _, high in limits)
