"""Load an MJCF file as people send it: without its assets or its scene, or written for an older MuJoCo.

The rule: what MuJoCo would refuse, and is no part of the robot's bodies and joints, is left out and listed.
"""

import re
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any, Literal

from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.text import one_line, short

_TETRAHEDRON = [0.01 * each for each in (1, 1, 1, 1, -1, -1, -1, 1, -1, -1, -1, 1)]
_FACES = [0, 1, 2, 0, 3, 1, 0, 2, 3, 1, 3, 2]
_COMMENT = re.compile(rb"<!--.*?(?:-->|\Z)", re.DOTALL)
_REFERENCE = re.compile(rb"""<(include|model)\s[^<>]*?\bfile\s*=\s*["']([^"'<>]*)["'][^<>]*>(?:\s*</include>)?""")
_UNKNOWN = re.compile(r"unrecognized attribute: '([\w:.-]+)'\s+Element '(\w+)'")
_BODY_TAGS = ("body", "frame", "joint", "freejoint", "inertial", "geom", "site")
_ASSETS = ("all", "contact", "contact meshes", "mass", "none")
_NAMED = ("bodies", "geoms", "sites", "joints", "cameras", "tendons", "actuators", "meshes")


@dataclass(frozen=True)
class Loaded:
    """An MJCF file that compiles.

    Attributes:
        spec: Its `mujoco.MjSpec`, which may be edited and compiled again.
        model: The `mujoco.MjModel` of that spec.
        left_out: A phrase for each thing in the file that was not read, apart from assets.
        stand_ins: The names of the meshes that were replaced by a tetrahedron of 1 cm.
        unknown_masses: The ids of the bodies whose mass depends on such a mesh.
        text: The XML of the file and of those that it includes.
    """

    spec: Any
    model: Any
    left_out: tuple[str, ...]
    stand_ins: frozenset[str]
    unknown_masses: frozenset[int]
    text: bytes


def load_mjcf(path: Path, *, assets: Literal["all", "contact", "mass"] = "all") -> Loaded:
    """Load and compile an MJCF file.

    If an asset cannot be read, it is tried with fewer: those that collide or give a mass, the meshes among those, the
    meshes that give a mass, and none. A floor that only `<pair>`s name is added as a plane that only they touch.

    Args:
        path: The file, with any suffix.
        assets: Which to try first: "all" to draw it, "contact" to simulate it, "mass" to describe it.

    Raises:
        Sim2SimError: MuJoCo is not installed, or refuses the robot itself.
    """
    try:
        import mujoco
    except ImportError:
        raise Sim2SimError(f'Reading {short(path)} needs MuJoCo: pip install "hydra-sim2sim[models]"') from None
    handler, reader = mujoco.get_mju_user_warning(), _Texts(mujoco, path.absolute())
    mujoco.set_mju_user_warning(lambda message: None)  # By default it writes MUJOCO_LOG.TXT into the user's folder.
    try:
        for tried in _ASSETS[_ASSETS.index(assets) :]:
            try:
                with warnings.catch_warnings():
                    warnings.simplefilter("ignore")  # They may be about the meshes that were replaced.
                    return reader.load(tried, is_simulated=assets != "mass")
            except (ValueError, mujoco.FatalError) as error:
                cause = "; ".join([" ".join(str(error).split()), *reader.left_out])
    finally:
        mujoco.set_mju_user_warning(handler)
    raise Sim2SimError(f"MuJoCo cannot read {short(path)}: {one_line(cause)}")


def is_mjcf(xml: bytes) -> bool:
    """Tell whether a text's root is `<mujoco>`. It takes no XML parser, since MuJoCo accepts more than those do."""
    return bool(re.match(rb"[^<]*(?:<[?!][^<]*)*<mujoco\b", xml))


def read_xml(path: Path) -> bytes:
    """Read a file without its comments, whose lines are kept. Robots' files have `--` in them, which XML forbids."""
    try:
        return _COMMENT.sub(lambda comment: b"\n" * comment[0].count(b"\n"), path.read_bytes())
    except OSError as error:
        raise Sim2SimError(f"Cannot read {short(path)}: {error.strerror}.") from None


class _Texts:
    """The texts of a model's files, which are mended in memory."""

    def __init__(self, mujoco: Any, path: Path) -> None:
        self._mujoco, self._path = mujoco, path
        self._texts: dict[Path, bytes] = {}
        self.left_out: dict[str, None] = {}
        self._read(path)

    def load(self, assets: str, is_simulated: bool) -> Loaded:
        spec = self._parse()
        spec.compiler.fusestatic = spec.compiler.discardvisual = False
        if not is_simulated:  # Finding a muscle's range takes a simulation.
            spec.compiler.LRopt.mode = self._mujoco.mjtLRMode.mjLRMODE_NONE
        for asset in (*spec.meshes, *spec.textures, *spec.hfields):  # Some versions name them only when they compile.
            asset.name = asset.name or PureWindowsPath(asset.file).stem
        self.left_out |= dict.fromkeys(self._drop_references(spec))
        weighed = [(body, geom) for body in spec.bodies[1:] for geom in body.geoms if _weighs(spec, body, geom)]
        paired = {name for pair in spec.pairs for name in (pair.geomname1, pair.geomname2)}
        solid = [geom for geom in spec.geoms if geom.contype or geom.conaffinity or geom.name in paired]
        heavy = [geom for _, geom in weighed]
        needed = {"all": None, "mass": heavy, "none": []}.get(assets, solid + heavy)
        for field in (field for field in spec.hfields if field.file and assets not in ("all", "contact")):
            field.file, field.content_type, field.nrow, field.ncol, field.userdata = "", "", 2, 2, [0.0] * 4
            self.left_out |= {f"the height field {field.name} is taken to be flat": None} if is_simulated else {}
        stand_ins = self._replace_assets(spec, None if needed is None else {geom.meshname for geom in needed})
        model = spec.compile()
        unknown = frozenset(body.id for body, geom in weighed if geom.meshname in stand_ins)
        if unknown and getattr(spec.compiler, "settotalmass", 0) > 0:  # Then every mass depends on every other.
            unknown = frozenset(range(model.nbody))
        return Loaded(spec, model, tuple(self.left_out), stand_ins, unknown, b"".join(self._texts.values()))

    def _read(self, path: Path) -> None:
        self._texts[path] = read_xml(path)
        for reference in _REFERENCE.finditer(self._texts[path]):
            name = reference[2].decode(errors="replace").replace("\\", "/")
            found = next((each for each in (self._path.parent / name, path.parent / name) if each.is_file()), None)
            if found and found.resolve() not in map(Path.resolve, self._texts):
                self._read(found)
            elif not found and reference[1] == b"include":
                self._texts[path] = self._texts[path].replace(reference[0], b"")
                self.left_out[f"the included file {name} is missing"] = None

    def _parse(self) -> Any:
        main = self._path if self._path.suffix == ".xml" else Path(f"{self._path}.xml")  # The suffix picks the parser.
        while True:
            files = {str(main if path == self._path else path): text for path, text in self._texts.items()}
            try:
                return self._mujoco.MjSpec.from_file(str(main), files if self.left_out or main != self._path else None)
            except ValueError as error:
                if not (unknown := _UNKNOWN.search(str(error))) or unknown[2] in _BODY_TAGS:
                    raise
                written = rf"""(<{unknown[2]}(?=\s)[^<>]*?)\s{re.escape(unknown[1])}\s*=\s*("[^"]*"|'[^']*')""".encode()
                texts = {path: re.sub(written, rb"\1", text) for path, text in self._texts.items()}
                if texts == self._texts:
                    raise
                self._texts = texts
                self.left_out[f"this MuJoCo has no <{unknown[2]} {unknown[1]}>"] = None

    def _drop_references(self, spec: Any) -> Iterator[str]:
        """Drop the pairs, excludes and sensors that name a part of a scene, but keep those with its floor."""
        known = {"", *(each.name for kind in _NAMED for each in getattr(spec, kind))}
        users = [(each, {each.geomname1, each.geomname2}) for each in spec.pairs]
        floors = Counter(name for _, names in users for name in names - known).most_common(1)
        kinds = self._mujoco.mjtGeom
        if floors and not any(geom.type in (kinds.mjGEOM_PLANE, kinds.mjGEOM_HFIELD) for geom in spec.geoms):
            floor = spec.worldbody.add_geom(name=floors[0][0], type=kinds.mjGEOM_PLANE, size=[0, 0, 1], pos=[0, 0, 0])
            floor.contype = floor.conaffinity = 0
            known.add(floor.name)
            yield f"{floor.name} is missing, and was taken to be the floor"
        users += [(each, {each.bodyname1, each.bodyname2}) for each in spec.excludes]
        users += [(each, {each.objname, each.refname}) for each in spec.sensors]
        for user in (user for user, names in users if names - known):
            spec.delete(user)
        if missing := sorted({name for _, names in users for name in names} - known):
            yield f"the contacts and sensors that name {', '.join(missing)} were left out, since the file lacks those"

    def _replace_assets(self, spec: Any, needed: set[str] | None) -> frozenset[str]:
        """Replace the meshes that are not defined. Given those that are `needed`, replace the rest and textures."""
        materials = {each.name for each in spec.materials}
        for each in (each for each in (*spec.geoms, *spec.sites) if each.material not in materials):
            each.material = ""
        undefined = {geom.meshname for geom in spec.geoms} - {"", *(mesh.name for mesh in spec.meshes)}
        replaced = [spec.add_mesh(name=name) for name in sorted(undefined)]
        if needed is not None:
            replaced += [mesh for mesh in spec.meshes if mesh.file and mesh.name not in needed]
            for texture in spec.textures:
                texture.file, texture.cubefiles, texture.content_type, texture.nchannel = "", [""] * 6, "", 3
                texture.builtin, texture.width, texture.height = self._mujoco.mjtBuiltin.mjBUILTIN_FLAT, 1, 1
            for skin in spec.skins:
                spec.delete(skin)
        for geom in (geom for geom in spec.geoms if geom.meshname and int(geom.typeinertia)):
            geom.typeinertia = self._mujoco.mjtGeomInertia.mjINERTIA_VOLUME  # `shellinertia` has moved to the mesh.
            spec.mesh(geom.meshname).inertia = self._mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL
        for mesh in replaced:
            mesh.file, mesh.content_type, mesh.scale = "", "", [1.0] * 3
            mesh.uservert, mesh.userface = _TETRAHEDRON, _FACES
        names = frozenset(mesh.name for mesh in replaced)
        for geom in (geom for geom in spec.geoms if geom.meshname in names):
            geom.type = self._mujoco.mjtGeom.mjGEOM_MESH  # A capsule that is fitted to a mesh has no size without it.
        return names


def _weighs(spec: Any, body: Any, geom: Any) -> bool:
    """Tell whether a geom adds to its body's mass."""
    from_geoms = {0: False, 1: True}.get(int(spec.compiler.inertiafromgeom), not body.explicitinertial)
    low, high = spec.compiler.inertiagrouprange
    return bool(from_geoms and low <= geom.group <= high and geom.mass != 0 and (geom.mass > 0 or geom.density > 0))
