"""What each actuator of a `mujoco.MjModel` does to its joint, from MuJoCo 3.5 on. It imports no MuJoCo."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from hydra_sim2sim.body.space import numbers

MjModel: TypeAlias = Any
Range = tuple[float, float]
Law = dict[str, tuple[float, ...]]

UNLIMITED: Range = (-math.inf, math.inf)
JOINT_TYPES: Any = ("free", "ball", "slide", "hinge")
"""In the order of `mjtJoint`."""

_JOINT_TRANSMISSIONS = (0, 1)  # mjTRN_JOINT, mjTRN_JOINTINPARENT
_FIXED_GAIN, _NO_BIAS, _AFFINE_BIAS, _INTEGRATOR = 0, 0, 1, 1
_NO_ACTUATION = 2048  # Of mjtDisableBit.
_DC_MOTOR = 3  # Of mjtBias. Before MuJoCo 3.7, this number was a user's callback.
_SO3_TRANSMISSION = 6  # Of an <orientation>.
_VOLTAGE_INPUT, _TORQUE_INPUT, _CONTROLLER_INPUTS = 8, 4, 1 | 2 | 4  # Bits of actuator_ctrlspec


@dataclass(frozen=True)
class Actuator:
    """One actuator. Gains and limits are at the joint, after the gear.

    Attributes:
        label: The name of the hinge or slide that it drives, or else its own.
        joint: The id of the joint that it drives, if it drives one directly.
        gear: With a motor's gain, or the sign of a servo's, worked in. 0 if it is switched off.
        damping: Passive damping that it adds to the joint. A servo's is in `kd` instead.
        control_range: Empty if there is none. None for a motor, whose range is part of `force_limits`.
        law: The compiled parameters that the other fields do not explain.
    """

    name: str
    label: str
    joint: int | None
    gear: float
    kp: float
    kd: float
    force_limits: Range
    armature: float
    damping: float
    control_range: tuple[float, ...] | None
    law: Law


def actuators(model: MjModel) -> list[Actuator]:
    """List a model's actuators, in its order."""
    return [_actuator(model, index) for index in range(len(model.actuator_trnid))]


def controls(model: MjModel) -> dict[str, tuple[int | None, list[Actuator]]]:
    """Give the joint's id and the actuators for each name that an action may use: of a hinge, slide or actuator."""
    drives = actuators(model)
    named = {name: joint for joint in range(model.njnt) if (name := _scalar_name(model, joint))}
    by_joint = {name: (joint, [each for each in drives if each.joint == joint]) for name, joint in named.items()}
    return {**{each.name: (each.joint, [each]) for each in drives}, **by_joint}


def settings(model: MjModel, joint: int | None, drives: Sequence[Actuator]) -> dict[str, Any]:
    """Give the `kp`, `kd`, `force_limits`, `joint_limits` and `armature` of a joint with these actuators."""
    forces = [numbers(np.sum([each.force_limits for each in drives] or [UNLIMITED], axis=0))]
    if is_scalar(model, joint) and model.jnt_actfrclimited[joint]:
        forces.append(numbers(model.jnt_actfrcrange[joint]))
    is_limited = is_scalar(model, joint) and model.jnt_limited[joint]
    rotor = 0.0 if joint is None else float(model.dof_armature[model.jnt_dofadr[joint]])
    return {
        "kp": sum((each.kp for each in drives), 0.0),
        "kd": sum((each.kd for each in drives), 0.0),
        "force_limits": _narrowest(forces),
        "joint_limits": numbers(model.jnt_range[joint]) if is_limited else UNLIMITED,
        "armature": rotor + sum(each.armature for each in drives),
    }


def force_law(model: MjModel, joint: int, drives: Sequence[Actuator]) -> Law:
    """Collect the parameters of a joint's springs and actuators that no named quantity explains, unless they are 0."""
    law = {name: _row(model, f"jnt_{name}", joint) for name in ("stiffnesspoly", "springyield", "actgravcomp")}
    law["dampingpoly"] = _row(model, "dof_dampingpoly", model.jnt_dofadr[joint])
    if is_scalar(model, joint) and (model.jnt_stiffness[joint] or law["stiffnesspoly"]):
        law["springref"] = _row(model, "qpos_spring", model.jnt_qposadr[joint])
    law["gears"] = tuple(sorted(drive.gear for drive in drives)) if len(drives) > 1 else ()
    for name, values in (entry for drive in drives for entry in drive.law.items()):
        law[name] = law.get(name, ()) + values
    return {name: values for name, values in law.items() if any(values) or name == "target_scale"}


def sensor_response(model: MjModel, index: int) -> Law:
    """Collect the parameters by which a sensor departs from the true value at each step, unless they are 0."""
    return {name: row for name in ("cutoff", "delay", "interval") if (row := _row(model, f"sensor_{name}", index))}


def is_scalar(model: MjModel, joint: int | None) -> bool:
    """Tell whether a joint is a hinge or a slide."""
    return joint is not None and JOINT_TYPES[model.jnt_type[joint]] in ("hinge", "slide")


def _scalar_name(model: MjModel, joint: int | None) -> str:
    return str(model.joint(joint).name) if is_scalar(model, joint) else ""


def _actuator(model: MjModel, index: int) -> Actuator:
    # Since an actuator may have several controls and outputs, their arrays have addresses of their own.
    control, output = _field(model, "ctrladr", index, index), _field(model, "outadr", index, index)
    gears = model.actuator_gear[output].tolist()
    gear = math.hypot(*gears) if any(gears[1:]) else gears[0]  # On a ball or a site, the gear is a vector.
    (target, second), transmission = model.actuator_trnid[index].tolist(), model.actuator_trntype[index]
    on_joint = transmission in _JOINT_TRANSMISSIONS or (transmission == _SO3_TRANSMISSION and second < 0)
    kp, kd, force_per_control = _gains(model, index)
    control_range = numbers(model.actuator_ctrlrange[control]) if model.actuator_ctrllimited[control] else ()
    limits = [np.multiply(control_range, force_per_control) if force_per_control and control_range else UNLIMITED]
    if model.actuator_forcelimited[index]:
        low, high = model.actuator_forcerange[index].tolist()
        limits.append((-high, high) if transmission == _SO3_TRANSMISSION else (low, high))  # It limits the norm.
    damping, name = _field(model, "damping", index, 0.0) * gear**2, model.actuator(index).name or f"actuator {index}"
    return Actuator(
        name=name,
        label=_scalar_name(model, target if on_joint else None) or name,
        joint=target if on_joint else None,
        gear=gear * _gain(model, index),
        kp=kp * gear**2 + 0.0,
        kd=kd * gear**2 + (damping if kp or kd else 0.0),
        force_limits=_narrowest([np.multiply(each, gear) for each in limits]) if gear else (0.0, 0.0),
        armature=_field(model, "armature", index, 0.0) * gear**2,
        damping=0.0 if kp or kd else damping,
        control_range=None if force_per_control else control_range,
        law={
            **_unexplained(model, index, kp or kd),
            "velocity_target": (float(bool(kd and not kp)),),
            "gear_axis": tuple(each / gear for each in gears if any(gears[1:])),
        },
    )


def _gain(model: MjModel, index: int) -> float:
    """Give what the control is multiplied by before the gear, apart from a servo's kp."""
    group = int(model.actuator_group[index])
    if model.opt.disableflags & _NO_ACTUATION or (0 <= group <= 30 and model.opt.disableactuator >> group & 1):
        return 0.0
    gain = float(model.actuator_gainprm[index][0]) if model.actuator_gaintype[index] == _FIXED_GAIN else 1.0
    return gain if model.actuator_biastype[index] == _NO_BIAS else -1.0 if gain < 0 else 1.0


def _gains(model: MjModel, index: int) -> tuple[float, float, float | None]:
    """Give kp and kd before the gear; and for a motor, the force that one unit of its control gives at rest."""
    gain, bias = model.actuator_gainprm[index].tolist(), model.actuator_biasprm[index].tolist()
    kind, inputs = model.actuator_biastype[index], _field(model, "ctrlspec", index, 0)
    if kind == _DC_MOTOR and hasattr(model, "actuator_damping"):  # Both came with MuJoCo 3.7.
        constant, per_volt, kp, kd, mode = gain[1], gain[1] / gain[0], gain[4], gain[6], gain[8]
        if inputs & _CONTROLLER_INPUTS:
            return kp, kd, 1.0 if inputs == _TORQUE_INPUT and not kp and not kd else None
        if mode:  # Until 3.12, the controller gave volts, in position mode (1) or velocity mode (2).
            return kp * per_volt if mode == 1 else 0, ((kd if mode == 1 else kp) + constant) * per_volt, None
        return 0.0, 0.0, per_volt if inputs in (0, _VOLTAGE_INPUT) else None
    if kind == _AFFINE_BIAS or model.actuator_trntype[index] == _SO3_TRANSMISSION:
        return -bias[1], -bias[2], None
    return 0.0, 0.0, gain[0] if kind == _NO_BIAS and model.actuator_gaintype[index] == _FIXED_GAIN else None


def _unexplained(model: MjModel, index: int, servo_gain: float) -> Law:
    """Give what sets an actuator apart from a motor, or from a servo whose control is its target."""
    gain_type, bias_type, dynamics = (_field(model, name, index, 0) for name in ("gaintype", "biastype", "dyntype"))
    names = ["dampingpoly", "delay", *(["actrange"] if model.actuator_actlimited[index] else [])]
    names += ["dyntype", "dynprm", "actearly"] if dynamics > _INTEGRATOR else []
    law: Law = {"integrator": (float(dynamics == _INTEGRATOR),), "plugin": (float(model.actuator_plugin[index] >= 0),)}
    if gain_type == _FIXED_GAIN and bias_type == _AFFINE_BIAS and servo_gain:
        scale = abs(float(model.actuator_gainprm[index][0]) / servo_gain)  # Its sign is the gear's.
        law["target_offset"] = (float(model.actuator_biasprm[index][0]) / servo_gain,)
        law |= {} if math.isclose(scale, 1, rel_tol=1e-6) else {"target_scale": (scale,)}
    elif (gain_type, bias_type) != (_FIXED_GAIN, _NO_BIAS):
        names += ["gaintype", "gainprm", "biastype", "ctrlspec"]
        law["biasprm"] = _row(model, "actuator_biasprm", (index, slice(1 if bias_type == _AFFINE_BIAS else None)))
    return law | {name: _row(model, f"actuator_{name}", index) for name in names}


def _row(model: MjModel, name: str, index: Any) -> tuple[float, ...]:
    """Read a row without its trailing zeros. It is empty if this version of MuJoCo lacks the array."""
    return numbers(np.trim_zeros(np.ravel(getattr(model, name)[index]), "b")) if hasattr(model, name) else ()


def _field(model: MjModel, name: str, index: int, default: Any) -> Any:
    """Read an actuator's entry in an array that older versions lack."""
    return getattr(model, f"actuator_{name}")[index].item() if hasattr(model, f"actuator_{name}") else default


def _narrowest(limits: Sequence[Any]) -> Range:
    return float(max(map(min, limits))), float(min(map(max, limits)))
