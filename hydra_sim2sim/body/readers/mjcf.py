"""Compile an MJCF file whose meshes and textures may be missing. MuJoCo is imported only when this is called."""

import os
import warnings
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

from hydra_sim2sim.body.readers.mujoco_actuators import MjModel
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.text import short

_TETRAHEDRON = [0.01 * each for each in (1, 1, 1, 1, -1, -1, -1, 1, -1, -1, -1, 1)]
_FACES = [0, 1, 2, 0, 3, 1, 0, 2, 3, 1, 3, 2]


@dataclass(frozen=True)
class Compiled:
    model: MjModel
    unknown_masses: frozenset[int]
    """Ids of the bodies that would get their mass from a mesh that could not be read."""


def compile_mjcf(path: Path) -> Compiled:
    try:
        import mujoco
    except ImportError:
        raise Sim2SimError(f'Reading {short(path)} needs MuJoCo: pip install "hydra-sim2sim[models]"') from None
    handler = mujoco.get_mju_user_warning()
    mujoco.set_mju_user_warning(lambda message: None)  # By default it writes MUJOCO_LOG.TXT into the user's folder.
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # They are about simulating it, perhaps with meshes that we have replaced.
            try:
                return _compile(mujoco, path, read_meshes=True)
            except ValueError:
                return _compile(mujoco, path, read_meshes=False)
    except (ValueError, mujoco.FatalError) as error:
        raise Sim2SimError(f"MuJoCo cannot read {short(path)}: {' '.join(str(error).split())}") from None
    finally:
        mujoco.set_mju_user_warning(handler)


def _compile(mujoco: Any, path: Path, read_meshes: bool) -> Compiled:
    """A mesh file is read only if it gives a body its mass. The others are replaced, which also saves their time."""
    spec = _parse(mujoco, path)
    spec.compiler.fusestatic = spec.compiler.discardvisual = False
    spec.compiler.LRopt.mode = mujoco.mjtLRMode.mjLRMODE_NONE  # Finding a muscle's range takes a simulation.
    for asset in (*spec.meshes, *spec.textures, *spec.hfields):
        if asset.file and not asset.name:  # Some versions name it after its file only when they compile.
            asset.name = PureWindowsPath(asset.file).stem
    for texture in spec.textures:
        texture.file, texture.cubefiles, texture.content_type = "", [""] * 6, ""
        texture.builtin, texture.width, texture.height, texture.nchannel = mujoco.mjtBuiltin.mjBUILTIN_FLAT, 1, 1, 3
    for field in (field for field in spec.hfields if field.file):
        field.file, field.content_type, field.nrow, field.ncol, field.userdata = "", "", 2, 2, [0.0] * 4
    weighed = [(body, geom.meshname) for body in spec.bodies[1:] for geom in body.geoms if _weighs(spec, body, geom)]
    needed = {mesh for _, mesh in weighed} if read_meshes else set()
    replaced = set()
    for mesh in (mesh for mesh in spec.meshes if mesh.file and mesh.name not in needed):
        replaced.add(mesh.name)
        mesh.file, mesh.content_type, mesh.scale = "", "", [1.0] * 3
        mesh.uservert, mesh.userface = _TETRAHEDRON, _FACES
    for geom in (geom for geom in spec.geoms if geom.meshname in replaced):
        geom.type = mujoco.mjtGeom.mjGEOM_MESH  # A capsule or box that is fitted to a mesh has no size without it.
    model = spec.compile()
    unknown = frozenset(body.id for body, mesh in weighed if mesh in replaced)
    is_scaled = getattr(spec.compiler, "settotalmass", 0) > 0  # Then every mass depends on every other.
    return Compiled(model, frozenset(range(model.nbody)) if unknown and is_scaled else unknown)


def _parse(mujoco: Any, path: Path) -> Any:
    if path.suffix == ".xml":
        return mujoco.MjSpec.from_file(str(path))
    # MuJoCo picks its parser by the suffix. Given text instead, it looks for included files in the working folder.
    text, folder, here = path.read_text(encoding="utf-8"), path.parent.resolve(), Path.cwd()
    os.chdir(folder)
    try:
        spec = mujoco.MjSpec.from_string(text)
    finally:
        os.chdir(here)
    spec.modelfiledir = f"{folder}/"
    return spec


def _weighs(spec: Any, body: Any, geom: Any) -> bool:
    """Whether a geom adds to its body's mass."""
    from_geoms = {0: False, 1: True}.get(int(spec.compiler.inertiafromgeom), not body.explicitinertial)
    low, high = spec.compiler.inertiagrouprange
    return bool(from_geoms and low <= geom.group <= high and geom.mass != 0 and (geom.mass > 0 or geom.density > 0))
