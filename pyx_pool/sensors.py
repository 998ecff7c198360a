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


_STEP2_LEAVES_STALE_ACCELERATIONS = mujoco.mj_version() < 3_006_000
_OPAQUE = _types("USER PLUGIN")
_SUBTREE_VELOCITY = _types("SUBTREELINVEL SUBTREEANGMOM")
# Sensors known to need body poses and velocities only. Any other, or a future one, gets the whole two stages.
_KINEMATIC = _SUBTREE_VELOCITY | _types(
    "JOINTPOS JOINTVEL BALLQUAT BALLANGVEL FRAMEPOS FRAMEQUAT FRAMEXAXIS FRAMEYAXIS FRAMEZAXIS FRAMELINVEL "
    "FRAMEANGVEL GYRO VELOCIMETER MAGNETOMETER SUBTREECOM CLOCK"
)
_CONTACT = _types("CONTACT")
# Sensors known to read the pose of no geom, site or camera but those that they name. A ray, for one, reads every geom.
POSES_BY_ID = (
    _KINEMATIC
    | _CONTACT
    | _types(
        "TOUCH ACCELEROMETER FORCE TORQUE FRAMELINACC FRAMEANGACC CAMPROJECTION INSIDESITE E_POTENTIAL E_KINETIC "
        "TENDONPOS TENDONVEL ACTUATORPOS ACTUATORVEL ACTUATORFRC JOINTACTFRC TENDONACTFRC "
        "JOINTLIMITPOS JOINTLIMITVEL JOINTLIMITFRC TENDONLIMITPOS TENDONLIMITVEL TENDONLIMITFRC"
    )
)


class Shortcuts(NamedTuple):
    skippable: bool  # nothing but the caller reads the sensors, so a step may leave them out
    kinematic: bool  # position and velocity sensors need no inertia or constraints
    subtree_velocity: bool
    acceleration: bool  # some sensor needs the constraint solver
    contacts: bool  # some position sensor reads the contacts
    splittable: bool  # mj_step1 and mj_step2 give the sensors that mj_step does


def find_shortcuts(models: Iterable[mujoco.MjModel]) -> Shortcuts:
    """The shortcuts that are safe for all of `models`."""
    early: set[int] = set()
    opaque = acceleration = flexes = False
    for model in models:
        late = model.sensor_needstage == int(mujoco.mjtStage.mjSTAGE_ACC)
        early.update(model.sensor_type[~late].tolist())
        acceleration |= bool(late.any())
        flexes |= bool(model.nflex)
        # A step writes sensor history into the state; plugins and user sensors may read anything.
        opaque |= bool(model.sensor_history[:, 0].any() or model.nplugin or _OPAQUE & set(model.sensor_type.tolist()))
    kinematic = not opaque and early <= (_KINEMATIC if flexes else _KINEMATIC | _CONTACT)
    return Shortcuts(
        skippable=not opaque,
        kinematic=kinematic,
        subtree_velocity=bool(early & _SUBTREE_VELOCITY),
        acceleration=acceleration,
        contacts=bool(early & _CONTACT),
        splittable=not (acceleration and _STEP2_LEAVES_STALE_ACCELERATIONS),
    )
