"""Which of an actuator's parameters are its stiffness `kp` and its damping `kd`."""

from typing import NamedTuple

import mujoco
import numpy as np

from pyx_pool._models.overlay import first_word
from pyx_pool._native import NOWHERE, UNKNOWN, Places


class _Gain(NamedTuple):
    plus: int | None = None  # the column of gainprm that holds it
    minus: int | None = None  # the column of biasprm that holds its negative
    settable: bool = True


_ABSENT = _Gain(settable=False)
_DAMPING = _Gain(minus=2)
_KINDS: dict[str, dict[str, _Gain]] = {
    "servo": {"kp": _Gain(0, 1), "kd": _DAMPING},
    "motor": {"kp": _Gain(0, 1), "kd": _DAMPING},  # where neither is a servo's gain; setting them warns
    "velocity servo": {"kp": _ABSENT, "kd": _Gain(0, 2)},
    "scaled servo": {"kp": _Gain(minus=1, settable=False), "kd": _DAMPING},  # a new kp alone would move its target
    "pid": {"kp": _Gain(minus=1), "kd": _DAMPING},
    "dc servo": {"kp": _Gain(4), "kd": _Gain(6)},
    "other": {"kp": _ABSENT, "kd": _ABSENT},
    "unknown": {"kp": _ABSENT, "kd": _ABSENT},
}


def _kind(model: mujoco.MjModel, actuator: int) -> str:
    gain, bias = model.actuator_gainprm[actuator], model.actuator_biasprm[actuator]
    if model.actuator_plugin[actuator] >= 0:
        return "unknown"
    match (
        mujoco.mjtGain(model.actuator_gaintype[actuator]).name.removeprefix("mjGAIN_"),
        mujoco.mjtBias(model.actuator_biastype[actuator]).name.removeprefix("mjBIAS_"),
    ):
        case "FIXED", "NONE":
            return "motor"
        case ("FIXED", "AFFINE") | ("SO3", "SO3"):
            if gain[0] == -bias[1]:
                return "servo"
            return "velocity servo" if bias[1] == 0 and gain[0] == -bias[2] else "scaled servo"
        case "PID", "AFFINE":
            return "pid"
        case "DCMOTOR", "DCMOTOR":
            return "dc servo" if gain[4:7].any() else "other"
        case ("MUSCLE", "MUSCLE") | ("AFFINE", "NONE"):  # these gains vary with ctrl
            return "other"
    return "unknown"


def _places(model: mujoco.MjModel, kinds: list[str], name: str) -> Places:
    gains = [_KINDS[kind][name] for kind in kinds]
    words = np.full((len(kinds), 2), NOWHERE, np.int64)
    for actuator, (plus, minus, _) in enumerate(gains):
        if kinds[actuator] == "unknown":
            words[actuator] = UNKNOWN
        if plus is not None:
            words[actuator, 0] = first_word(model, model.actuator_gainprm[actuator]) + plus
        if minus is not None:
            words[actuator, 1] = first_word(model, model.actuator_biasprm[actuator]) + minus
    refused, warned = np.array([not gain.settable for gain in gains]), np.array([kind == "motor" for kind in kinds])
    return Places(np.empty(len(kinds)), len(kinds), words=words, refused=refused, warned=warned)


def actuator_types(model: mujoco.MjModel) -> bytes:
    """Return a key that changes when an actuator's gain or bias type does."""
    return model.actuator_gaintype.tobytes() + model.actuator_biastype.tobytes()


def find_gains(model: mujoco.MjModel) -> dict[str, Places]:
    """Return where `model` keeps "kp" and "kd". Its parameters' present values tell the kinds of servo apart."""
    kinds = [_kind(model, actuator) for actuator in range(len(model.actuator_gainprm))]
    return {name: _places(model, kinds, name) for name in ("kp", "kd")}
