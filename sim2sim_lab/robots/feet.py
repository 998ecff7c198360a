"""Find the point of each foot that touches the floor, from the name of a site, a geom or a body."""

from __future__ import annotations

from dataclasses import dataclass

import mujoco
import numpy as np

from hydra_sim2sim.body.soles import depth
from sim2sim_lab.errors import EnvConfigError

# Geoms that reach within this of a foot's lowest point, in m, are part of its sole.
SOLE_THICKNESS = 0.005
_KINDS = (mujoco.mjtObj.mjOBJ_SITE, mujoco.mjtObj.mjOBJ_GEOM, mujoco.mjtObj.mjOBJ_BODY)


@dataclass(frozen=True)
class FootPoint:
    name: str
    is_site: bool
    body: int
    offset: np.ndarray  # of the sole, in the body's frame

    def position(self, data: mujoco.MjData) -> np.ndarray:
        return data.xpos[self.body] + data.xmat[self.body].reshape(3, 3) @ self.offset


def find_feet(names: list[str], model: mujoco.MjModel, data: mujoco.MjData) -> list[FootPoint]:
    """A site is the sole itself. A geom's or a body's sole is under its lowest geoms, in the pose that `data` has."""
    for name in names:
        if all(mujoco.mj_name2id(model, kind, name) < 0 for kind in _KINDS):
            raise EnvConfigError(
                f"env.scene.feet: the model has no site, geom or body {name}. "
                f"Its lowest bodies are: env.scene.feet=[{','.join(_lowest_bodies(model, data, len(names)))}]"
            )
    return [_foot(name, model, data) for name in names]


def _foot(name: str, model: mujoco.MjModel, data: mujoco.MjData) -> FootPoint:
    site, geom, body = (mujoco.mj_name2id(model, kind, name) for kind in _KINDS)
    if site >= 0:
        return FootPoint(name, True, int(model.site_bodyid[site]), model.site_pos[site].copy())
    if geom >= 0:
        body, geoms = int(model.geom_bodyid[geom]), np.array([geom])
    else:
        geoms = np.flatnonzero(collides(model) & (model.body_weldid[model.geom_bodyid] == model.body_weldid[body]))
    if not len(geoms) or not model.body(body).name:
        raise EnvConfigError(f"env.scene.feet: {name} needs a geom that collides, on a body that has a name.")
    bottoms = np.array([_bottom(model, data, geom) for geom in geoms.tolist()])
    sole = data.geom_xpos[geoms[bottoms < bottoms.min() + SOLE_THICKNESS]].mean(axis=0)
    sole[2] = bottoms.min()
    return FootPoint(name, False, body, data.xmat[body].reshape(3, 3).T @ (sole - data.xpos[body]))


def collides(model: mujoco.MjModel) -> np.ndarray:
    """For each geom, whether it can touch another."""
    paired = np.isin(np.arange(model.ngeom), [model.pair_geom1, model.pair_geom2])
    return paired | ((model.geom_contype | model.geom_conaffinity) != 0)


def _bottom(model: mujoco.MjModel, data: mujoco.MjData, geom: int) -> float:
    """The height of a geom's lowest point."""
    position, rotation = data.geom_xpos[geom], data.geom_xmat[geom].reshape(3, 3)
    kind = mujoco.mjtGeom(model.geom_type[geom]).name.removeprefix("mjGEOM_").lower()
    if kind != "mesh":
        return float(position[2]) - (depth(kind, model.geom_size[geom], rotation) or 0)
    mesh = model.geom_dataid[geom]
    vertices = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]]
    return float(position[2] + (vertices @ rotation[2]).min())


def _lowest_bodies(model: mujoco.MjModel, data: mujoco.MjData, count: int) -> list[str]:
    """In the model's order. They need not be level: a keyframe may hold the rear feet above the front ones."""
    geoms = np.flatnonzero(collides(model) & (model.body_weldid[model.geom_bodyid] > 0)).tolist()
    from_below = dict.fromkeys(model.geom_bodyid[sorted(geoms, key=lambda geom: _bottom(model, data, geom))].tolist())
    return [model.body(body).name for body in sorted(list(from_below)[:count])]
