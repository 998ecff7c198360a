"""Read a model file, and add what a file that holds only a robot lacks: a free joint and a floor."""

from pathlib import Path

import mujoco

from hydra_sim2sim.body.files import open_model
from hydra_sim2sim.body.mjcf import is_mjcf, load_mjcf, read_xml
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.text import count, short
from sim2sim_player.robot.ground import Ground

FLOOR = "sim2sim_floor"
"""A plane at height 0, which heights are measured against. It is solid only if the robot has no ground under it."""
_EVERY_BIT = 2**31 - 1


def read_scene(path: Path, obstacles: bool, is_drawn: bool = False) -> tuple[mujoco.MjSpec, list[str]]:
    """Read an MJCF or a URDF as a scene that compiles. Its visual meshes are read only if it `is_drawn`.

    Returns:
        The scene, and a sentence for each way in which it differs from the file.
    """
    is_urdf = not is_mjcf(read_xml(path))
    try:
        scene, unread, notes = (_urdf if is_urdf else _mjcf)(path, is_drawn)
        sensed = {name for sensor in scene.sensors for name in (sensor.objname, sensor.refname) if name}
        lost = [
            geom for geom in scene.geoms if geom.meshname in unread and (_is_solid(geom) or geom.name not in sensed)
        ]
        if solid := sum(map(_is_solid, lost)):
            notes.append(f"The meshes of {count(solid, 'collision geom')} cannot be read, so those were left out.")
        for geom in lost:
            scene.delete(geom)
        for name in sorted(unread - {geom.meshname for geom in scene.geoms}):
            scene.delete(scene.mesh(name))
        if scene.joints and not any(joint.type == mujoco.mjtJoint.mjJNT_FREE for joint in scene.joints):
            root = max(scene.worldbody.bodies, key=lambda body: len(body.find_all("joint")))
            if root.joints:
                raise Sim2SimError(f"{short(path)} is jointed to the world. The player needs a base that can float.")
            root.add_freejoint()
            notes += [] if is_urdf else [f"The model's base is fixed, so {root.name} was given a free joint."]
            for key in scene.keys:
                key.qpos, key.qvel = [0, 0, 0, 1, 0, 0, 0, *key.qpos] if len(key.qpos) else [], []
        model = scene.compile()
    except ValueError as error:
        raise Sim2SimError(f"MuJoCo cannot read {short(path)}: {' '.join(str(error).split())}") from None
    if not model.njnt or model.jnt_type[0] != mujoco.mjtJoint.mjJNT_FREE:
        raise Sim2SimError(f"{short(path)}: the robot must be the first body that moves. Put it before the others.")
    return scene, [*notes, *_lay_floor(scene, model, obstacles)]


def _is_solid(geom: mujoco.MjsGeom) -> bool:
    return bool(geom.contype or geom.conaffinity)


def _lay_floor(scene: mujoco.MjSpec, model: mujoco.MjModel, obstacles: bool) -> list[str]:
    ground = Ground(model)
    underfoot = ground.at(model.qpos0[:2])[1]
    is_cleared = not obstacles and underfoot not in ground.obstacles
    for geom in [geom for geom in scene.geoms if is_cleared and geom.id in ground.obstacles]:
        scene.delete(geom)
    fate = "left out, unless you give --obstacles" if is_cleared else "the robot may trip"
    notes = [f"The scene has {count(len(ground.obstacles), 'obstacle')}: {fate}."] if ground.obstacles else []
    floor = scene.worldbody.add_geom(name=FLOOR, type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1], condim=3)
    if underfoot >= 0 or ground.planes:
        floor.contype, floor.conaffinity, floor.group = 0, 0, 5
        return notes
    floor.contype, floor.conaffinity, floor.group = _EVERY_BIT, _EVERY_BIT, 0
    return [*notes, "The model has no floor, so one was added."]


def _mjcf(path: Path, is_drawn: bool) -> tuple[mujoco.MjSpec, frozenset[str], list[str]]:
    loaded = load_mjcf(path, assets="all" if is_drawn else "contact")
    if loaded.unknown_masses:
        name = loaded.model.body(min(loaded.unknown_masses)).name
        raise Sim2SimError(f"{short(path)}: the mass of {name} comes from a mesh that cannot be read. Add the meshes.")
    return loaded.spec, loaded.stand_ins, [f"In the model, {phrase}." for phrase in loaded.left_out]


def _urdf(path: Path, is_drawn: bool) -> tuple[mujoco.MjSpec, frozenset[str], list[str]]:
    open_model(path)  # It names the cause if this is xacro, another format, or no robot.
    scene = mujoco.MjSpec.from_string(read_xml(path).decode("utf-8-sig", "replace").lstrip())
    scene.compiler.fusestatic = scene.compiler.discardvisual = False
    scene.compiler.balanceinertia, scene.meshdir = True, ""
    for geom in scene.geoms:
        geom.conaffinity = 0
    needed = {geom.meshname for geom in scene.geoms if is_drawn or _is_solid(geom)}
    for mesh in scene.meshes:
        mesh.file = _find_mesh(mesh.file, path.absolute()) if mesh.name in needed else ""
    note = "A URDF does not say which links may touch, so the robot does not collide with itself."
    return scene, frozenset(mesh.name for mesh in scene.meshes if not mesh.file), [note]


def _find_mesh(name: str, urdf: Path) -> str:
    """Resolve a relative or `package://` path by its longest ending that exists near the URDF, or give ""."""
    parts = Path(name.rpartition("://")[2]).parts
    files = (folder.joinpath(*parts[start:]) for start in range(len(parts)) for folder in urdf.parents[:3])
    return next((str(file) for file in files if file.suffix.lower() in (".stl", ".obj") and file.is_file()), "")
