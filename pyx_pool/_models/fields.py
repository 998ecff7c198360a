"""The model's arrays and options as fields that can differ from env to env.

Every one takes the same path. The patterns here say what else a change to it needs, and which values are sound.
"""

import difflib
import fnmatch
import math
import re
from dataclasses import dataclass

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from pyx_pool._models.overlay import ASSETS
from pyx_pool._native import Places, address_of, check_range, floats
from pyx_pool._native.layout import INTS, OPTIONS, PROBE, WORD, WORDS


def _patterns(text: str) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, text.split())))


# Other integers are ids, addresses, counts and types: they lay the model out, and a wrong one would crash MuJoCo.
_SETTABLE_INTEGERS = _patterns(
    "opt.* *limited *_contype *_conaffinity *_condim pair_dim *_priority *_group *_castshadow eq_active0 "
    "actuator_actearly jnt_actgravcomp light_active mat_texuniform tex_data"
)
# The bounds that collisions use are derived from these.
_RESHAPING = _patterns(
    "body_ipos body_iquat site_pos site_quat "
    "geom_pos geom_quat geom_size geom_margin geom_gap geom_contype geom_conaffinity"
)
# mj_setConst derives other fields from these. A newer MuJoCo lists them itself.
_FEEDING_CONSTANTS = _patterns(
    "qpos0 qpos_spring body_pos body_quat body_mass body_inertia body_gravcomp jnt_pos jnt_axis *_armature "
    "actuator_gear actuator_cranklength actuator_damping* cam_pos cam_quat light_pos light_dir eq_data wrap_prm "
    "tendon_stiffness* tendon_damping* *_adhesion geom_surfacevel hfield_size flex_vert flex_*stiffness flex_*damping "
    + " ".join(getattr(mujoco.MjModel, "_setconst_inputs", ()))
)
# Pruning goes by these to decide that nothing reads a geom.
_ENDING_PRUNING = _patterns("*_contype *_conaffinity opt.density opt.viscosity")
_UNSIGNED = _patterns(
    "body_mass body_inertia *_armature *_friction *_frictionloss geom_size site_size opt.*iterations opt.density "
    "opt.viscosity"
)
_QUATERNIONS = _patterns("body_iquat body_quat geom_quat site_quat cam_quat")
_ENUMS = {"integrator": mujoco.mjtIntegrator, "cone": mujoco.mjtCone, "jacobian": mujoco.mjtJacobian}
_CHOICES = {
    f"opt.{name}": sorted(map(int, enum.__members__.values()))
    for name, enum in (_ENUMS | {"solver": mujoco.mjtSolver}).items()
} | {name: [1, 3, 4, 6] for name in ("geom_condim", "flex_condim", "pair_dim")}


def _simple_bodies(model: mujoco.MjModel) -> np.ndarray:
    return (model.body_simple > 0) & (model.body_dofnum > 0)


def _visual_geoms(model: mujoco.MjModel) -> np.ndarray:
    trees = zip(model.body_bvhadr, model.body_bvhnum, strict=True)
    colliding = np.concatenate([model.bvh_nodeid[first : first + count] for first, count in trees])
    return ~np.isin(np.arange(model.ngeom), colliding)


def _wrapping_geoms(model: mujoco.MjModel) -> np.ndarray:
    return np.isin(model.wrap_type, [int(mujoco.mjtWrap.mjWRAP_SPHERE), int(mujoco.mjtWrap.mjWRAP_CYLINDER)])


_SIMPLE = (
    "for bodies {}: MuJoCo compiled them as simple, with a diagonal mass matrix. Give each an <inertial> whose pos is "
    "slightly off the body's origin."
)
_VISUAL = "for geoms {}: MuJoCo compiled them not to collide. Give them a contype in the model, and clear it per env."
_NO_SUCH_GAIN = (
    "for actuators {}: they have no such gain, or other parameters depend on it. Leave their entries as get_field "
    "reads them, and set actuator_gainprm and actuator_biasprm."
)
# The rows of a field that the compiler has fixed, and why.
_FIXED_ROWS = {
    "body_ipos": (_simple_bodies, _SIMPLE),
    "body_iquat": (_simple_bodies, _SIMPLE),
    "geom_contype": (_visual_geoms, _VISUAL),
    "geom_conaffinity": (_visual_geoms, _VISUAL),
    "wrap_prm": (_wrapping_geoms, "in rows {}: for a wrapping geom it holds the id of the side site."),
}


@dataclass(frozen=True, eq=False, slots=True)
class ModelField:
    """An array of the model, one of its options (named "opt.timestep"), or the gain "kp" or "kd"."""

    name: str
    settable: bool = True
    is_gain: bool = False
    has_fixed_rows: bool = False
    is_asset: bool = False  # it may be large, so an env that changes it gets a model of its own
    is_real: bool = True  # it holds float64 values with no rule but their range
    needs_constants: bool = False
    reshapes: bool = False
    ends_pruning: bool = False
    minimum: float = -math.inf
    may_be_infinite: bool = False

    def places(self, model: mujoco.MjModel) -> Places:
        """Return where `model` keeps an array or an option. An option has one row."""
        if not self.name.startswith("opt."):
            array = getattr(model, self.name)
            fixed = _FIXED_ROWS[self.name][0](model) if self.has_fixed_rows else None
            return Places(array, len(array), address_of(array) - model._address, refused=fixed)
        name = self.name.removeprefix("opt.")
        if name in INTS:
            return Places(np.zeros((), np.int32), 1, 4 * INTS[name])
        value = np.asarray(getattr(model.opt, name))
        return Places(value, 1, WORD * WORDS[name] if name in WORDS else address_of(value) - model._address)

    def refusal(self, rows: list[int]) -> str:
        """Say why `rows`, which `Places.refused` marks, cannot change."""
        return f"{self.name} cannot change " + (_NO_SUCH_GAIN if self.is_gain else _FIXED_ROWS[self.name][1]).format(
            rows
        )

    def warning(self, rows: list[int]) -> str:
        """Say what a change to `rows`, which `Places.warned` marks, will do."""
        return (
            f"{self.name} was set for actuators {rows}, which are not position servos: kd does nothing there, and kp "
            "only scales ctrl. To vary a PDController's gains, give it a row of them for each env."
        )

    def checked(self, value: ArrayLike, places: Places, *shapes: tuple[int, ...]) -> np.ndarray:
        """Return `value` as a C-contiguous array of the field's type and of one of `shapes`."""
        array = floats(self.name, value, *shapes)
        check_range(self.name, array, self.minimum, self.may_be_infinite)
        if self.is_real:
            return array
        if _QUATERNIONS.match(self.name):
            norms = np.linalg.norm(array.reshape(-1, 4), axis=1)
            if (off := abs(norms - 1) > 1e-4).any():  # MuJoCo would scale what it turns
                raise ValueError(f"{self.name} must hold unit quaternions, got one of length {norms[off][0]:.4g}")
        if self.name in _CHOICES and (off := ~np.isin(array, _CHOICES[self.name])).any():
            raise ValueError(f"{self.name} must be one of {_CHOICES[self.name]}, got {array[off][0]:g}")
        with np.errstate(invalid="ignore", over="ignore"):
            converted = array.astype(places.dtype)
        if (off := ~np.isclose(converted, array, rtol=1e-6 if places.dtype.kind == "f" else 0, atol=1e-30)).any():
            raise ValueError(f"{self.name} holds values of type {places.dtype}, and {array[off][0]:g} is not one")
        return converted


def _describe(name: str, example: object) -> ModelField:
    dtype, reshapes = np.asarray(example).dtype, bool(_RESHAPING.match(name))
    return ModelField(
        name,
        settable=dtype.kind == "f" or bool(_SETTABLE_INTEGERS.match(name)),
        has_fixed_rows=name in _FIXED_ROWS,
        is_asset=name.startswith((*ASSETS, "bvh_")),
        is_real=dtype == np.float64 and not _QUATERNIONS.match(name),
        needs_constants=reshapes or bool(_FEEDING_CONSTANTS.match(name)),
        reshapes=reshapes,
        ends_pruning=bool(_ENDING_PRUNING.match(name)),
        minimum=mujoco.mjMINVAL if name == "opt.timestep" else 0 if _UNSIGNED.match(name) else -math.inf,
        may_be_infinite=name.endswith("range"),
    )


_MEMBERS = {name: getattr(PROBE, name) for name in dir(PROBE) if not name.startswith("_")}
_FIELDS = {name: _describe(name, array) for name, array in _MEMBERS.items() if isinstance(array, np.ndarray)}
_FIELDS |= {f"opt.{name}": _describe(f"opt.{name}", value) for name, value in OPTIONS.items()}
_FIELDS |= {"gravity": _FIELDS["opt.gravity"]} | {
    name: ModelField(name, is_gain=True, has_fixed_rows=True) for name in ("kp", "kd")
}

SUPPORTED_FIELDS = tuple(name for name, field in _FIELDS.items() if field.settable)
"""The names that can be set for each env. Every other array of the model can be read."""


def find_field(name: str) -> ModelField:
    """Return the field of that name, or say which names are close to it."""
    if field := _FIELDS.get(name):
        return field
    ending = [each for each in SUPPORTED_FIELDS if each.endswith((f"_{name}", f".{name}"))]
    close = ending or difflib.get_close_matches(str(name), SUPPORTED_FIELDS)
    hint = f" Did you mean {' or '.join(map(repr, close))}?" if close else ""
    raise ValueError(
        f"the field must be an array of mjModel, an option such as 'opt.timestep', 'kp' or 'kd'; got {name!r}.{hint}"
    )
