"""The model fields that can differ from env to env."""

from dataclasses import dataclass

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from pyx_pool.arguments import Floats, choice, floats


@dataclass(frozen=True)
class Field:
    name: str
    width: int
    needs_constants: bool = False  # mj_setConst derives other fields from it
    moves_frames: bool = False
    signed: bool = True

    def places(self, model: mujoco.MjModel) -> list[tuple[Floats, float]]:
        """Where the field lives: `(count, width)` views into `model`, each with the sign that it is stored with."""
        if self.name == "kp":
            return [(model.actuator_gainprm[:, 0:1], 1.0), (model.actuator_biasprm[:, 1:2], -1.0)]
        if self.name == "kd":
            return [(model.actuator_biasprm[:, 2:3], -1.0)]
        return [(getattr(model.opt if self.name == "gravity" else model, self.name).reshape(-1, self.width), 1.0)]

    def count(self, model: mujoco.MjModel) -> int:
        return len(self.places(model)[0][0])

    def checked(self, value: ArrayLike, *shapes: tuple[int, ...]) -> Floats:
        array = floats(self.name, value, *shapes)
        if not np.isfinite(array).all():
            raise ValueError(f"{self.name} must be finite, got {array[~np.isfinite(array)][0]}")
        if not self.signed and (array < 0).any():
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
        Field("kp", 1),
        Field("kd", 1),
    ]
}
SUPPORTED_FIELDS = tuple(_FIELDS)


def find_field(name: str) -> Field:
    return choice("the field", name, _FIELDS)
