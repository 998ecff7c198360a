"""Read a model file, and add what a file that holds only a robot lacks: a free joint and a floor."""

from pathlib import Path

import mujoco

from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.text import count, short

FLOOR = "sim2sim_floor"
"""A plane at height 0, which heights are measured against. It is solid only if the file has no ground of its own."""


def read_scene(path: Path) -> tuple[mujoco.MjSpec, list[str]]:
    """Read an MJCF or a URDF as a scene that compiles.

    Returns:
        The scene, and a sentence for each way in which it differs from the file.
    """
    try:
        scene = mujoco.MjSpec.from_file(str(path))
        notes = _drop_missing_meshes(scene, path)
        scene.compiler.fusestatic = scene.compiler.discardvisual = False
        if path.suffix.lower() == ".urdf":
            notes.append("A URDF does not say which links may touch, so the robot does not collide with itself.")
            for geom in scene.geoms:
                geom.conaffinity = 0
        if not any(joint.type == mujoco.mjtJoint.mjJNT_FREE for joint in scene.joints) and scene.joints:
            root = max(scene.worldbody.bodies, key=lambda body: len(body.find_all("joint")))
            root.add_freejoint()
            notes.append(f"The model's base is fixed, so {root.name} was given a free joint.")
        model = scene.compile()
    except ValueError as error:
        raise Sim2SimError(f"MuJoCo cannot read {short(path)}: {' '.join(str(error).split())}") from None
    solid = (model.geom_contype | model.geom_conaffinity) != 0
    solid[model.pair_geom1] = solid[model.pair_geom2] = True
    ground = model.geom_type[solid & (model.body_weldid[model.geom_bodyid] == 0)]
    floor = scene.worldbody.add_geom(name=FLOOR, type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1])
    if len(ground):
        floor.contype, floor.conaffinity, floor.group = 0, 0, 5
    else:
        floor.contype, floor.conaffinity, floor.condim, floor.group = 0x7FFFFFFF, 0x7FFFFFFF, 3, 0
        notes.append("The model has no floor, so one was added.")
    if obstacles := int((ground != mujoco.mjtGeom.mjGEOM_PLANE).sum()):
        notes.append(f"The ground is not flat: it has {count(obstacles, 'geom')} other than planes.")
    return scene, notes


def _drop_missing_meshes(scene: mujoco.MjSpec, path: Path) -> list[str]:
    folder = path.parent / scene.meshdir
    missing = {
        mesh.name or Path(mesh.file).stem: mesh
        for mesh in scene.meshes
        if mesh.file and not (folder / mesh.file).exists()
    }
    for element in [*(geom for geom in scene.geoms if geom.meshname in missing), *missing.values()]:
        scene.delete(element)
    return [f"{len(missing)} of the model's meshes are missing, so their geoms were left out."] if missing else []
