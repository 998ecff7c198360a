"""The shapes with which a `mujoco.MjModel`'s robot can touch the floor, and their friction."""

import math
from collections.abc import Collection, Iterator, Mapping

from hydra_sim2sim.body import space
from hydra_sim2sim.body.readers.mujoco_actuators import MjModel
from hydra_sim2sim.body.soles import Shape
from hydra_sim2sim.body.space import Pose

Places = Mapping[int, tuple[str | None, Pose]]
"""For each of the robot's bodies, the joint whose link it is on, and its pose with every joint at zero."""

_GEOM_TYPES = dict(enumerate(("plane", "hfield", "sphere", "capsule", "ellipsoid", "cylinder", "box")))
"""In the order of `mjtGeom`. The rest are meshes."""


def pose_of(model: MjModel, prefix: str, index: int) -> Pose:
    """Read a row of `{prefix}pos` and `{prefix}quat`."""
    w, *axis = getattr(model, f"{prefix}quat")[index].tolist()
    turn = space.turn(axis, 2 * math.atan2(space.length(axis), w))
    return space.pose(getattr(model, f"{prefix}pos")[index], turn[:3, :3])


def collision_shapes(model: MjModel, places: Places, feet: Collection[str]) -> Iterator[Shape]:
    """List the robot's solid geoms. Those named in `feet` rank first, and then those that can touch the floor."""
    kinds = [_GEOM_TYPES.get(kind, "mesh") for kind in model.geom_type.tolist()]
    pairs = {frozenset(geoms): pair for pair, geoms in enumerate(zip(model.pair_geom1, model.pair_geom2, strict=True))}
    masks, paired = model.geom_contype | model.geom_conaffinity, frozenset().union(*pairs)
    solid = [geom for geom in range(model.ngeom) if masks[geom] or geom in paired]
    floor = next((geom for geom in solid if kinds[geom] in ("plane", "hfield")), None)
    for geom in (geom for geom in solid if model.geom_bodyid[geom] in places):
        link, pose = places[model.geom_bodyid[geom]]
        contact = None if floor is None else _friction(model, geom, floor, pairs.get(frozenset((geom, floor))))
        on_floor = contact or 0.0 if floor is not None and masks[floor] else contact
        rank = 2 if model.geom(geom).name in feet else int(contact is not None)
        placed, friction = pose @ pose_of(model, "geom_", geom), float(model.geom_friction[geom][0])
        yield Shape(link, kinds[geom], model.geom_size[geom], placed, friction, on_floor, rank)


def _friction(model: MjModel, a: int, b: int, pair: int | None) -> float | None:
    """Give the sliding friction that MuJoCo gives a contact of two geoms. None if they pass through each other."""
    if pair is not None:
        return float(model.pair_friction[pair][0]) if model.pair_dim[pair] > 1 else 0.0
    if not (model.geom_contype[a] & model.geom_conaffinity[b] or model.geom_contype[b] & model.geom_conaffinity[a]):
        return None
    ruling = [geom for geom in (a, b) if model.geom_priority[geom] == max(model.geom_priority[[a, b]])]
    return float(max(model.geom_friction[ruling, 0])) if max(model.geom_condim[ruling]) > 1 else 0.0
