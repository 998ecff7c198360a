"""Read a model file, and add what a file that holds only a robot lacks: a free joint and a floor."""

import re
from pathlib import Path

import mujoco

from hydra_sim2sim.body.files import open_model
from hydra_sim2sim.body.mjcf import load_mjcf, read_xml
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.text import count, short
from sim2sim_player.robot.ground import Ground

FLOOR = "sim2sim_floor"
"""A plane at height 0, which heights are measured against. It is solid only if the file has no ground of its own."""
_EVERY_BIT = 2**31 - 1


def read_scene(path: Path, obstacles: bool) -> tuple[mujoco.MjSpec, list[str]]:
    """Read an MJCF or a URDF as a scene that compiles.

    Returns:
        The scene, and a sentence for each way in which it differs from the file.
    """
    is_mjcf = re.match(rb"[^<]*(?:<[?!][^<]*)*<mujoco\b", read_xml(path))
    try:
        scene, missing, notes = _mjcf(path) if is_mjcf else _urdf(path)
        lost = [geom for geom in scene.geoms if geom.meshname in missing]
        if solid := sum(bool(geom.contype or geom.conaffinity) for geom in lost):
            notes.append(f"The meshes of {count(solid, 'collision geom')} cannot be read, so those were left out.")
        for element in [*lost, *(mesh for mesh in scene.meshes if mesh.name in missing)]:
            scene.delete(element)
        if scene.joints and not any(joint.type == mujoco.mjtJoint.mjJNT_FREE for joint in scene.joints):
            root = max(scene.worldbody.bodies, key=lambda body: len(body.find_all("joint")))
            if root.joints:
                raise Sim2SimError(f"{short(path)} is jointed to the world. The player needs a base that can float.")
            root.add_freejoint()
            notes += [f"The model's base is fixed, so {root.name} was given a free joint."] if is_mjcf else []
            for key in scene.keys:
                key.qpos, key.qvel = [0, 0, 0, 1, 0, 0, 0, *key.qpos] if len(key.qpos) else [], []
        model = scene.compile()
    except ValueError as error:
        raise Sim2SimError(f"MuJoCo cannot read {short(path)}: {' '.join(str(error).split())}") from None
    return scene, [*notes, *_lay_floor(scene, model, obstacles)]


def _lay_floor(scene: mujoco.MjSpec, model: mujoco.MjModel, obstacles: bool) -> list[str]:
    ground = Ground(model)
    if is_cleared := ground.obstacles and not obstacles and ground.at(model.qpos0[:2])[1] in ground.planes:
        for geom in [geom for geom in scene.geoms if geom.id in ground.obstacles]:
            scene.delete(geom)
    floor = scene.worldbody.add_geom(name=FLOOR, type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1], condim=3)
    if not (ground.planes or ground.obstacles):
        floor.contype, floor.conaffinity, floor.group = _EVERY_BIT, _EVERY_BIT, 0
        return ["The model has no floor, so one was added."]
    floor.contype, floor.conaffinity, floor.group = 0, 0, 5
    fate = "left out, unless you give --obstacles" if is_cleared else "the robot may trip"
    return [f"The scene has {count(len(ground.obstacles), 'obstacle')}: {fate}."] if ground.obstacles else []


def _mjcf(path: Path) -> tuple[mujoco.MjSpec, frozenset[str], list[str]]:
    loaded = load_mjcf(path)
    if loaded.unknown_masses:
        name = loaded.model.body(min(loaded.unknown_masses)).name
        raise Sim2SimError(f"{short(path)}: the mass of {name} comes from a mesh that cannot be read. Add the meshes.")
    return loaded.spec, loaded.stand_ins, [f"In the model, {phrase}." for phrase in loaded.left_out]


def _urdf(path: Path) -> tuple[mujoco.MjSpec, frozenset[str], list[str]]:
    open_model(path)  # It names the cause if this is xacro, another format, or no robot.
    scene = mujoco.MjSpec.from_string(read_xml(path).decode("utf-8-sig", "replace").lstrip())
    scene.compiler.fusestatic = scene.compiler.discardvisual = False
    scene.compiler.balanceinertia, scene.meshdir = True, ""
    for geom in scene.geoms:
        geom.conaffinity = 0
    for mesh in scene.meshes:
        mesh.file = _find_mesh(mesh.file, path.absolute())
    note = "A URDF does not say which links may touch, so the robot does not collide with itself."
    return scene, frozenset(mesh.name for mesh in scene.meshes if not mesh.file), [note]


def _find_mesh(name: str, urdf: Path) -> str:
    """Resolve a relative or `package://` path by its longest ending that exists near the URDF, or give ""."""
    parts = Path(name.rpartition("://")[2]).parts
    files = (folder.joinpath(*parts[start:]) for start in range(len(parts)) for folder in urdf.parents[:3])
    return next((str(file) for file in files if file.suffix.lower() in (".stl", ".obj") and file.is_file()), "")
