"""The shapes with which a `mujoco.MjModel`'s robot can touch the floor, and their friction."""

from collections.abc import Mapping
from dataclasses import replace

from hydra_sim2sim.body import space
from hydra_sim2sim.body.readers.mujoco_actuators import MjModel
from hydra_sim2sim.body.soles import Shape
from hydra_sim2sim.body.space import Pose

_GEOM_TYPES = dict(enumerate(("plane", "hfield", "sphere", "capsule", "ellipsoid", "cylinder", "box")))
"""In the order of `mjtGeom`. The rest are meshes."""


def pose_of(model: MjModel, prefix: str, index: int) -> Pose:
    """A row of `{prefix}pos` and `{prefix}quat`."""
    position, quaternion = (getattr(model, prefix + field)[index].tolist() for field in ("pos", "quat"))
    return Pose(space.vector(position), space.from_quaternion(quaternion))


def collision_shapes(model: MjModel, places: Mapping[int, tuple[str | None, Pose]]) -> dict[int, Shape]:
    """By geom id. `places` gives the link and the pose of each of the robot's bodies."""
    kinds = [_GEOM_TYPES.get(kind, "mesh") for kind in model.geom_type.tolist()]
    pairs = {frozenset(geoms): pair for pair, geoms in enumerate(zip(model.pair_geom1, model.pair_geom2, strict=True))}
    paired = frozenset().union(*pairs)
    solid = [
        geom
        for geom in range(model.ngeom)
        if model.geom_contype[geom] or model.geom_conaffinity[geom] or geom in paired
    ]
    floor = next((geom for geom in solid if kinds[geom] in ("plane", "hfield")), None)
    shapes = {}
    for geom in (geom for geom in solid if model.geom_bodyid[geom] in places):
        link, pose = places[model.geom_bodyid[geom]]
        size, pose = space.vector(model.geom_size[geom]), pose @ pose_of(model, "geom_", geom)
        shapes[geom] = shape = Shape(link, kinds[geom], size, pose, float(model.geom_friction[geom][0]))
        if floor is not None:
            friction = _between(model, geom, floor, pairs.get(frozenset((geom, floor))))
            shapes[geom] = replace(shape, floor_friction=friction or 0.0, meets_floor=friction is not None)
    return shapes


def _between(model: MjModel, a: int, b: int, pair: int | None) -> float | None:
    """The sliding friction that MuJoCo gives a contact of two geoms. None if they pass through each other."""
    if pair is not None:
        return float(model.pair_friction[pair][0]) if model.pair_dim[pair] > 1 else 0.0
    if not (model.geom_contype[a] & model.geom_conaffinity[b] or model.geom_contype[b] & model.geom_conaffinity[a]):
        return None
    ruling = [geom for geom in (a, b) if model.geom_priority[geom] == max(model.geom_priority[[a, b]])]
    return float(max(model.geom_friction[ruling, 0])) if max(model.geom_condim[ruling]) > 1 else 0.0
