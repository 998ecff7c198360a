"""Argument checks. The kernels trust every shape and id, so nothing reaches them except through here."""

from collections.abc import Mapping
from typing import Any, TypeVar

import mujoco
import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyx_pool._checks import are_ids

Floats = NDArray[np.float64]
Ids = NDArray[np.int64]
T = TypeVar("T")

_FLOAT64 = np.dtype(np.float64)
_USER_INPUTS = int(mujoco.mjtState.mjSTATE_USER)
_INT_MAX = 2**31 - 1


def integer(name: str, value: Any, minimum: int, maximum: int = _INT_MAX) -> int:
    if type(value) is not int:
        if not isinstance(value, int | np.integer) or isinstance(value, bool):
            raise TypeError(f"{name} must be an integer, got {value!r}")
        value = int(value)
    if not minimum <= value <= maximum:
        raise ValueError(f"{name} must be {f'>= {minimum}' if value < minimum else f'<= {maximum}'}, got {value}")
    return value


def chunk(chunk_size: int | None) -> int:
    """The kernels take 0 for "choose for me"."""
    return 0 if chunk_size is None else integer("chunk_size", chunk_size, 1)


def floats(name: str, value: ArrayLike, *shapes: tuple[int, ...]) -> Floats:
    """`value` as a C-contiguous float64 array of one of `shapes`. It is copied only if it is not one already."""
    array = np.asarray(value, _FLOAT64, "C")
    if array.shape not in shapes:
        raise ValueError(f"{name} must have shape {' or '.join(map(str, shapes))}, got {array.shape}")
    return array


def optional_floats(name: str, value: ArrayLike | None, *shapes: tuple[int, ...]) -> Floats | None:
    return None if value is None else floats(name, value, *shapes)


def ids(name: str, value: ArrayLike, count: int) -> Ids:
    """One id or a flat sequence of them, each below `count`, as a new array of the same shape."""
    array = np.array(value)
    if are_ids(array, count):
        return array
    if array.size and array.dtype.kind not in "iu":
        hint = "; for a mask, pass np.flatnonzero(mask)" if array.dtype.kind == "b" else ""
        raise TypeError(f"{name} must be of an integer type, got {array.dtype}{hint}")
    if array.ndim > 1:
        raise ValueError(f"{name} must be one id or a flat sequence, got shape {array.shape}")
    outside = (array < 0) | (array >= count)
    if outside.any():
        raise ValueError(f"{name} must be in [0, {count}), got {array[outside][0]}")
    return array.astype(np.int64)


def one_id(name: str, value: int, count: int) -> int:
    if type(value) is int and 0 <= value < count:
        return value
    return int(ids(name, integer(name, value, -_INT_MAX), count))


def choice(name: str, value: Any, choices: Mapping[Any, T]) -> T:
    try:
        return choices[value]
    except (KeyError, TypeError):  # an array is unhashable
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}") from None


def control_spec(spec: Any) -> int:
    bits = integer("control_spec", int(spec) if isinstance(spec, mujoco.mjtState) else spec, 0)
    if bits & ~_USER_INPUTS:
        raise ValueError(
            f"control_spec may hold only bits of mjSTATE_USER ({_USER_INPUTS}), got {bits}. "
            "Build it from mujoco.mjtState: the numbers differ between MuJoCo versions."
        )
    return bits


def check_callback_result(control: object, shape: tuple[int, int]) -> None:
    """Refuse, where converting would hide a copy in every substep."""
    if not isinstance(control, np.ndarray):
        raise ValueError(f"control_callback must return a numpy.ndarray, got {type(control).__name__}")
    if control.dtype != _FLOAT64:
        raise ValueError(f"control_callback must return float64, got {control.dtype}")
    if control.shape != shape:
        raise ValueError(f"control_callback must return shape {shape}, got {control.shape}")
    if not control.flags.c_contiguous:
        raise ValueError("control_callback must return a C-contiguous array; use np.ascontiguousarray")
