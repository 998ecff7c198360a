"""The models, with their own sensors and solver settings.

Eight come with their meshes from the `mjlab` and `playground` wheels. Three without meshes are read from `../shared`.
"""

from dataclasses import dataclass
from pathlib import Path

import mujoco
import numpy as np

WHEELS = ["mjlab==1.6.0", "playground==0.2.0"]
_ZOO, _PLAYGROUND = "mjlab/asset_zoo/robots", "mujoco_playground/_src"
_SHARED = Path(__file__).absolute().parents[3] / "shared"
_GO1 = f"{_PLAYGROUND}/locomotion/go1/xmls/scene_mjx_feetonly"


@dataclass(frozen=True)
class Robot:
    path: str
    meshes: str = ""  # the robot of mjlab's that has the mesh files which Playground downloads
    kp: float | None = None  # for a file without servos
    kd: float = 0.0
    pose: tuple[float, ...] = ()  # the start of qpos, for a file without a keyframe
    lean: bool = False  # it has no meshes, so the pool has the least to leave out


ROBOTS = {
    "Go1 (Playground)": Robot(f"{_GO1}_flat_terrain.xml", "unitree_go1"),
    "Go1 on a height field": Robot(f"{_GO1}_rough_terrain.xml", "unitree_go1"),
    "Go1 (mjlab)": Robot(
        f"{_ZOO}/unitree_go1/xmls/go1.xml", kp=25, kd=0.5, pose=(0, 0, 0.28, 1, 0, 0, 0, *(0, 0.9, -1.8) * 4)
    ),
    "G1 (Playground)": Robot(f"{_PLAYGROUND}/locomotion/g1/xmls/scene_mjx_feetonly_flat_terrain.xml", "unitree_g1"),
    "G1 (mjlab)": Robot(f"{_ZOO}/unitree_g1/xmls/g1.xml", kp=60, kd=1),
    "LEAP hand": Robot(f"{_PLAYGROUND}/manipulation/leap_hand/xmls/scene_mjx_cube.xml"),
    # These two were kept out of all tuning.
    "Spot": Robot(f"{_PLAYGROUND}/locomotion/spot/xmls/scene_mjx_feetonly_flat_terrain.xml", kp=300, kd=1),
    "YAM arm": Robot(f"{_ZOO}/i2rt_yam/xmls/yam.xml", kp=20, kd=0.5, pose=(0, 1, 1)),
    "Go2, no meshes": Robot(f"{_SHARED}/robots/go2/go2.xml", lean=True),
    "G1, no meshes": Robot(f"{_SHARED}/robots/g1/g1.xml", kp=40, kd=0.5, lean=True),
    "Unitree's Go2, no meshes": Robot(f"{_SHARED}/models/unitree-mujoco/go2.xml", kp=25, kd=0.5, lean=True),
    "cartpole": Robot(str(Path(__file__).with_name("cartpole.xml")), kp=20, kd=2, lean=True),
}


def is_here(name: str, wheels: Path) -> bool:
    return (wheels / ROBOTS[name].path).exists()


def _find_meshes(spec: mujoco.MjSpec, folders: list[Path]) -> None:
    """Point each mesh at its file. One that no wheel has becomes a tetrahedron; those are only ever drawn."""
    for mesh in spec.meshes:
        found = [path for folder in folders for path in folder.rglob(Path(mesh.file).name)]
        mesh.name = mesh.name or Path(mesh.file).stem
        mesh.file = str(found[0]) if found else ""
        if not found:
            mesh.uservert = (0.01 * np.eye(4, 3)).ravel()


def _add_motors(spec: mujoco.MjSpec) -> None:
    """mjlab adds the motors and the solver's settings in Python. These are like those of its tasks."""
    spec.option.timestep, spec.option.iterations, spec.option.ls_iterations = 0.005, 10, 20
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    for joint in spec.joints:
        if joint.type == mujoco.mjtJoint.mjJNT_HINGE:
            joint.armature = max(joint.armature, 0.01)
            spec.add_actuator(target=joint.name, trntype=mujoco.mjtTrn.mjTRN_JOINT)


def load(name: str, wheels: Path, visual: bool = True) -> tuple[mujoco.MjModel, np.ndarray]:
    """The model, and each actuator's stiffness.

    Every actuator becomes a plain motor, in joint order, so that a PD law is slices and arithmetic for everyone.
    """
    robot = ROBOTS[name]
    path = (wheels / robot.path).resolve()
    spec = mujoco.MjSpec.from_file(str(path))
    for asset in [*spec.textures, *spec.hfields]:
        asset.file = asset.file and str(path.parent / asset.file)
    _find_meshes(spec, [path.parent, *([wheels.resolve() / _ZOO / robot.meshes] if robot.meshes else [])])
    if not spec.actuators:
        _add_motors(spec)
    if name != "cartpole" and not spec.worldbody.geoms:
        spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1])
    spec.compiler.discardvisual = bool(spec.meshes) and (robot.lean or not visual)
    model = spec.compile()

    order = np.argsort(model.actuator_trnid[:, 0])
    kp = model.actuator_gainprm[order, 0] if robot.kp is None else np.full(model.nu, float(robot.kp))
    for field in ("actuator_trnid", "actuator_forcerange", "actuator_forcelimited"):
        getattr(model, field)[:] = getattr(model, field)[order]
    model.actuator_biastype[:] = int(mujoco.mjtBias.mjBIAS_NONE)
    model.actuator_gainprm[:, 0] = model.actuator_gear[:, 0] = 1
    model.actuator_ctrllimited[:] = False
    return model, kp
