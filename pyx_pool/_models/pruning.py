"""Takes what no step reads out of MuJoCo's loops: visual geoms, idle sites, cameras and lights. Ids stay as they are.

No model is changed. The result is a few words to replace in a thread's own copy of the mjModel struct: smaller counts,
and pointers to other arrays.
"""

from typing import NamedTuple

import mujoco
import numpy as np
from numpy.typing import NDArray

from pyx_pool._native import POSES, address_of
from pyx_pool._native.layout import WORDS
from pyx_pool._native.sensors import POSES_BY_ID

Mask = NDArray[np.bool_]
_GEOM, _SITE, _CAMERA = (int(getattr(mujoco.mjtObj, f"mjOBJ_{name}")) for name in ("GEOM", "SITE", "CAMERA"))
_WITHOUT_SITES = [int(getattr(mujoco.mjtTrn, f"mjTRN_{name}")) for name in ("JOINT", "JOINTINPARENT", "TENDON", "BODY")]


class Pruning(NamedTuple):
    # Rows of (word, the outputs that need it left alone, its value in a step with sensors, and in a step without).
    words: NDArray[np.int64]
    arrays: tuple[np.ndarray, ...]  # what the new pointers point to


def _may_read_any_pose(model: mujoco.MjModel) -> bool:
    return bool(
        model.nflex
        or model.nplugin
        or model.opt.density
        or model.opt.viscosity
        or (model.wrap_type != int(mujoco.mjtWrap.mjWRAP_JOINT)).any()  # a spatial tendon
        or not POSES_BY_ID.issuperset(model.sensor_type.tolist())
    )


def _mask(count: int, *ids: np.ndarray) -> Mask:
    return np.isin(np.arange(count), np.concatenate([part.ravel() for part in ids]))


def _sensed(model: mujoco.MjModel, kind: int) -> np.ndarray:
    return np.append(model.sensor_objid[model.sensor_objtype == kind], model.sensor_refid[model.sensor_reftype == kind])


def _read_geoms(model: mujoco.MjModel) -> Mask:
    named = _mask(model.ngeom, model.pair_geom1, model.pair_geom2, _sensed(model, _GEOM))
    return named | ((model.geom_contype | model.geom_conaffinity) != 0)


def _sites_in_physics(model: mujoco.MjModel) -> Mask:
    tied = model.eq_objtype == _SITE
    driven = model.actuator_trnid[~np.isin(model.actuator_trntype, _WITHOUT_SITES)]
    return _mask(model.nsite, model.eq_obj1id[tied], model.eq_obj2id[tied], driven)


def _trimmed_geoms(model: mujoco.MjModel, read: Mask) -> dict[str, np.ndarray]:
    """Cut the unread geoms off both ends of each body's list."""
    starts, counts, bodies = model.body_geomadr.copy(), model.body_geomnum.copy(), np.zeros_like(model.geom_bodyid)
    collides = (model.body_contype | model.body_conaffinity) != 0
    for body in np.flatnonzero(counts):
        start, count = starts[body], counts[body]
        kept = np.flatnonzero(read[start : start + count])
        first, end = (kept[0], kept[-1] + 1) if len(kept) else (0, 0)
        if collides[body] and end - first < 2:  # MuJoCo finds the contacts of a body with one geom in another way
            first = max(0, min(first, count - 2))
            end = min(first + 2, count)
        starts[body], counts[body] = start + first, end - first
        bodies[start + first : start + end] = body  # the broad phase passes over the geoms of the world
    return {"body_geomadr": starts, "body_geomnum": counts, "geom_bodyid": bodies}


def _bodies_may_meet(model: mujoco.MjModel) -> bool:
    """Whether the masks let any two bodies other than the world collide."""
    moving = model.geom_bodyid > 0
    contype = np.bitwise_or.reduce(np.append(model.geom_contype[moving], model.body_contype[1:]))
    return bool((contype & np.append(model.geom_conaffinity[moving], model.body_conaffinity[1:])).any())


def _end(mask: Mask) -> int:
    return int(np.flatnonzero(mask).max(initial=-1)) + 1


def prune(model: mujoco.MjModel, *, same_frames: bool) -> Pruning:
    """`same_frames` promises that `geom_sameframe` and `site_sameframe` will stay as they are in `model`."""
    if _may_read_any_pose(model):
        return Pruning(np.empty((0, 4), np.int64), ())
    geoms, in_physics = _read_geoms(model), _sites_in_physics(model)
    sites = in_physics | _mask(model.nsite, _sensed(model, _SITE))
    arrays = _trimmed_geoms(model, geoms)
    if same_frames:  # an unread one between read ones then only copies its body's pose
        for name, read in (("geom_sameframe", geoms), ("site_sameframe", sites)):
            flags = np.where(read, getattr(model, name), int(mujoco.mjtSameFrame.mjSAMEFRAME_BODY))
            arrays[name] = flags.astype(np.uint8)
    rows = [
        (WORDS["nsite"], POSES["site"], _end(sites), _end(in_physics)),
        (WORDS["ncam"], POSES["cam"], _end(_mask(model.ncam, _sensed(model, _CAMERA))), 0),
        (WORDS["nlight"], POSES["light"], 0, 0),
    ]
    for name, array in arrays.items():
        rows.append((WORDS[name], POSES["geom" if "geom" in name else "site"], address_of(array), address_of(array)))
    if not _bodies_may_meet(model):  # ngeom serves only the search for such pairs, which is then left out
        rows.append((WORDS["ngeom"], POSES["geom"], 0, 0))
    return Pruning(np.array(rows, np.int64), tuple(arrays.values()))
