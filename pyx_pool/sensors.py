"""Which sensor work a model lets the kernels leave out without changing any result."""

import enum
from collections.abc import Iterable
from typing import NamedTuple

import mujoco


class Refresh(enum.IntEnum):
    NONE = 0
    POSVEL = 1
    FULL = 2


REFRESHES = {False: Refresh.NONE, True: Refresh.FULL, "posvel": Refresh.POSVEL}


def _types(names: str) -> set[int]:
    return {int(getattr(mujoco.mjtSensor, f"mjSENS_{name}")) for name in names.split()}


_OPAQUE = _types("USER PLUGIN")
_SUBTREE_VELOCITY = _types("SUBTREELINVEL SUBTREEANGMOM")
# Sensors known to need body poses and velocities only. Any other, or a future one, gets the whole two stages.
_KINEMATIC = _SUBTREE_VELOCITY | _types(
    "JOINTPOS JOINTVEL BALLQUAT BALLANGVEL FRAMEPOS FRAMEQUAT FRAMEXAXIS FRAMEYAXIS FRAMEZAXIS FRAMELINVEL "
    "FRAMEANGVEL GYRO VELOCIMETER MAGNETOMETER SUBTREECOM CLOCK"
)


class Shortcuts(NamedTuple):
    skippable: bool  # nothing but the caller reads the sensors, so a step may leave them out
    kinematic: bool  # position and velocity sensors need no collisions, inertia or constraints
    subtree_velocity: bool
    acceleration: bool  # some sensor needs the constraint solver


def find_shortcuts(models: Iterable[mujoco.MjModel]) -> Shortcuts:
    """The shortcuts that are safe for all of `models`."""
    early: set[int] = set()
    opaque = acceleration = False
    for model in models:
        late = model.sensor_needstage == int(mujoco.mjtStage.mjSTAGE_ACC)
        early.update(model.sensor_type[~late].tolist())
        acceleration |= bool(late.any())
        # A step writes sensor history into the state; plugins and user sensors may read anything.
        opaque |= bool(model.sensor_history[:, 0].any() or model.nplugin or _OPAQUE & set(model.sensor_type.tolist()))
    return Shortcuts(not opaque, not opaque and early <= _KINEMATIC, bool(early & _SUBTREE_VELOCITY), acceleration)
