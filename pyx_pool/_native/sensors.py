"""What each type of sensor is known to read. A type that is not listed, such as a future one, gets no shortcut."""

import mujoco


def _types(names: str) -> set[int]:
    return {int(getattr(mujoco.mjtSensor, f"mjSENS_{name}")) for name in names.split()}


OPAQUE = _types("USER PLUGIN")
CONTACT = _types("CONTACT")
SUBTREE_VELOCITY = _types("SUBTREELINVEL SUBTREEANGMOM")
# These need only the bodies' poses and velocities.
KINEMATIC = SUBTREE_VELOCITY | _types(
    "JOINTPOS JOINTVEL BALLQUAT BALLANGVEL FRAMEPOS FRAMEQUAT FRAMEXAXIS FRAMEYAXIS FRAMEZAXIS FRAMELINVEL "
    "FRAMEANGVEL GYRO VELOCIMETER MAGNETOMETER SUBTREECOM CLOCK"
)
# These read the pose of no geom, site or camera but those that they name. A ray, for one, reads every geom.
POSES_BY_ID = (
    KINEMATIC
    | CONTACT
    | _types(
        "TOUCH ACCELEROMETER FORCE TORQUE FRAMELINACC FRAMEANGACC CAMPROJECTION INSIDESITE E_POTENTIAL E_KINETIC "
        "TENDONPOS TENDONVEL ACTUATORPOS ACTUATORVEL ACTUATORFRC JOINTACTFRC TENDONACTFRC "
        "JOINTLIMITPOS JOINTLIMITVEL JOINTLIMITFRC TENDONLIMITPOS TENDONLIMITVEL TENDONLIMITFRC"
    )
)
