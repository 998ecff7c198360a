"""The ground of a model: all that collides and is fixed to the world."""

import mujoco
import numpy as np

FAR = 1e3
"""A distance in m that nothing in a scene reaches."""


def collides(model: mujoco.MjModel) -> np.ndarray:
    """Tell, for each geom, whether it can touch another."""
    paired = np.isin(np.arange(model.ngeom), [model.pair_geom1, model.pair_geom2])
    return paired | ((model.geom_contype | model.geom_conaffinity) != 0)


class Ground:
    """Measures heights with a ray from above. It changes how the model looks, though not its physics.

    Attributes:
        planes, obstacles: The ids of its geoms that are planes, and of the others.
    """

    def __init__(self, model: mujoco.MjModel) -> None:
        is_ground = collides(model) & (model.body_weldid[model.geom_bodyid] == 0)
        is_plane = model.geom_type == mujoco.mjtGeom.mjGEOM_PLANE
        self.planes, self.obstacles = (np.flatnonzero(is_ground & each).tolist() for each in (is_plane, ~is_plane))
        self._model = model
        model.geom_matid, model.geom_rgba[:, 3] = -1, is_ground  # A ray passes through what is transparent.
        model.geom_size[is_plane, :2] = 0  # Contacts know no edge to a plane.
        self._data = mujoco.MjData(model)
        mujoco.mj_kinematics(model, self._data)

    def at(self, xy: np.ndarray) -> tuple[float, int]:
        """Find the highest ground at a point: its height in m and its geom, or 0 and -1 where there is none."""
        start, down, geom = np.array([*xy, FAR]), np.array([0.0, 0.0, -1.0]), np.zeros(1, np.int32)
        distance = mujoco.mj_ray(self._model, self._data, start, down, None, True, -1, geom)
        return FAR - distance if distance >= 0 else 0.0, int(geom[0])
