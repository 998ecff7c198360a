"""Find the point of each foot that touches the floor, from the name of a site, a geom or a body."""

import mujoco
import numpy as np

from sim2sim_lab.errors import EnvConfigError
from sim2sim_player.robot import Robot
from sim2sim_player.robot.ground import collides
from sim2sim_player.robot.scene import FLOOR

SOLE_THICKNESS = 0.005
"""Geoms that reach within this of a foot's lowest point, in m, are part of its sole."""
_KINDS = (mujoco.mjtObj.mjOBJ_SITE, mujoco.mjtObj.mjOBJ_GEOM, mujoco.mjtObj.mjOBJ_BODY)


def add_soles(robot: Robot, feet: list[str], qpos: np.ndarray) -> list[str]:
    """Give the name of a site at each foot's sole, adding those that the robot's scene lacks.

    A site is the sole itself. A geom's or a body's sole is under its lowest geoms, in the pose `qpos`.
    """
    model, data = robot.model, robot.posed(qpos)
    solids = np.flatnonzero(collides(model) & (model.body_rootid[model.geom_bodyid] == robot.base))
    bottoms = np.array([mujoco.mj_geomDistance(model, data, model.geom(FLOOR).id, geom, 1e3, None) for geom in solids])
    bodies, sites = model.geom_bodyid[solids], []
    for name in feet:
        site, geom, body = (mujoco.mj_name2id(model, kind, name) for kind in _KINDS)
        own = solids == geom if geom >= 0 else (body >= 0) & (model.body_weldid[bodies] == model.body_weldid[body])
        if site < 0 and not own.any():
            lowest = sorted(list(dict.fromkeys(bodies[bottoms.argsort()]))[: len(feet)])
            raise EnvConfigError(
                f"env.scene.feet: the model has no site, geom or body {name} that can touch the floor. "
                f"Its lowest bodies are: env.scene.feet=[{','.join(model.body(each).name for each in lowest)}]"
            )
        sites.append(name if site >= 0 else f"sole of {name}")
        if site < 0:
            bottom, body = bottoms[own].min(), bodies[own][0]
            sole = [*data.geom_xpos[solids[own & (bottoms < bottom + SOLE_THICKNESS)], :2].mean(axis=0), bottom]
            robot.scene.bodies[body].add_site(
                name=sites[-1], pos=(sole - data.xpos[body]) @ data.xmat[body].reshape(3, 3)
            )
    return sites
