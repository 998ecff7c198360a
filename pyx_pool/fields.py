"""The model fields that can differ from env to env, and where a model stores them."""

from dataclasses import dataclass
from typing import NamedTuple

import mujoco
import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyx_pool._checks import all_finite
from pyx_pool._entries import NOWHERE
from pyx_pool.arguments import Floats, Ids, choice, floats
from pyx_pool.gains import gain_places
from pyx_pool.overlay import first_word


class Places(NamedTuple):
    """Where one model keeps a field that has `count` rows."""

    words: Ids  # (count, width, 2): the words that hold each value and its negative, or NOWHERE
    refused: NDArray[np.bool_] | None = None  # (count,) rows that cannot change
    warned: NDArray[np.bool_] | None = None  # rows whose change will not do what its name says


@dataclass(frozen=True, eq=False)
class Field:
    name: str
    width: int
    needs_constants: bool = False  # mj_setConst derives other fields from it
    moves_frames: bool = False
    is_gain: bool = False
    signed: bool = True

    def places(self, model: mujoco.MjModel) -> Places:
        if self.is_gain:
            words, refused, warned = gain_places(model, self.name)
            return Places(words, refused if refused.any() else None, warned if warned.any() else None)
        array = getattr(model.opt if self.name == "gravity" else model, self.name)
        plain = first_word(model, array) + np.arange(array.size).reshape(-1, self.width)
        simple = (model.body_simple > 0) & (model.body_dofnum > 0)
        words = np.stack([plain, np.full_like(plain, NOWHERE)], axis=-1)
        return Places(words, simple if self.moves_frames and simple.any() else None)

    def refusal(self, rows: list[int]) -> str:
        if self.is_gain:
            return (
                f"{self.name} cannot change for actuators {rows}: they have no such gain, or other parameters depend "
                "on it. Leave their entries as get_field reads them, and set their parameters through get_model."
            )
        return (
            f"{self.name} cannot change for bodies {rows}: MuJoCo compiled them as simple, with a diagonal mass "
            "matrix. Give each an <inertial> whose pos is slightly off the body's origin."
        )

    def warning(self, rows: list[int]) -> str:
        return (
            f"{self.name} was set for actuators {rows}, which are not position servos: kd does nothing there, and kp "
            "only scales ctrl. To vary a PDController's gains, give it a row of them for each env."
        )

    def checked(self, value: ArrayLike, *shapes: tuple[int, ...]) -> Floats:
        array = floats(self.name, value, *shapes)
        if not all_finite(array, self.signed):
            if not np.isfinite(array).all():
                raise ValueError(f"{self.name} must be finite, got {array[~np.isfinite(array)][0]}")
            raise ValueError(f"{self.name} must be >= 0, got {array.min()}")
        if self.name == "body_iquat":
            norms = np.linalg.norm(array.reshape(-1, 4), axis=1)
            if (off := abs(norms - 1) > 1e-4).any():  # MuJoCo would scale the inertia by it
                raise ValueError(f"body_iquat must hold unit quaternions, got one of length {norms[off][0]:.4g}")
        return array


_FIELDS = {
    field.name: field
    for field in [
        Field("body_mass", 1, needs_constants=True, signed=False),
        Field("body_ipos", 3, needs_constants=True, moves_frames=True),
        Field("body_iquat", 4, needs_constants=True, moves_frames=True),
        Field("body_inertia", 3, needs_constants=True, signed=False),
        Field("dof_armature", 1, needs_constants=True, signed=False),
        Field("gravity", 3),
        Field("geom_friction", 3, signed=False),
        Field("kp", 1, is_gain=True),
        Field("kd", 1, is_gain=True),
    ]
}
SUPPORTED_FIELDS = tuple(_FIELDS)


def find_field(name: str) -> Field:
    return _FIELDS.get(name) or choice("the field", name, _FIELDS)
