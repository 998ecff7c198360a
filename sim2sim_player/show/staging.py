"""What the video and the viewer share: a model that shows up well, and a camera that follows the robot."""

import mujoco
import numpy as np

from sim2sim_player.robot import Robot
from sim2sim_player.robot.ground import collides
from sim2sim_player.robot.scene import read_scene


class Stage:
    """A robot's file, read again with its visual meshes. Poses may come from any engine."""

    def __init__(self, robot: Robot, qpos: np.ndarray) -> None:
        scene = read_scene(robot.path, robot.obstacles, is_drawn=True)[0]
        if not scene.lights:
            scene.worldbody.add_light(pos=[0, 0, 4], dir=[-0.3, 0.4, -1], type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL)
        tiles = {"type": mujoco.mjtTexture.mjTEXTURE_2D, "builtin": mujoco.mjtBuiltin.mjBUILTIN_CHECKER}
        scene.add_texture(name="sim2sim", rgb1=[0.4, 0.48, 0.56], rgb2=[0.5, 0.58, 0.66], width=64, height=64, **tiles)
        material = scene.add_material(name="sim2sim", texrepeat=[2, 2], texuniform=True)
        material.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = "sim2sim"
        for geom in scene.geoms:
            if geom.type == mujoco.mjtGeom.mjGEOM_PLANE:  # Walking shows only against a pattern.
                geom.material, geom.size = "sim2sim", [0, 0, 1]
        self.model = model = scene.compile()
        model.vis.headlight.ambient, model.light_castshadow = 0.4, False
        self.data, self._base = mujoco.MjData(model), robot.base
        is_own = model.body_rootid[model.geom_bodyid] == robot.base
        self._is_bare = not (is_own & ~collides(model) & (model.geom_group < 3)).any()
        self.pose(qpos)
        self._height = self.data.subtree_com[robot.base, 2]

    def pose(self, qpos: np.ndarray) -> None:
        """Put the robot at `qpos`."""
        self.data.qpos = qpos
        mujoco.mj_kinematics(self.model, self.data)
        mujoco.mj_comPos(self.model, self.data)
        mujoco.mj_camlight(self.model, self.data)

    def aim(self, camera: mujoco.MjvCamera, options: mujoco.MjvOption) -> None:
        """Make a camera follow the robot. One that has no visual geoms is drawn by its masses and collision geoms."""
        camera.type, camera.trackbodyid = mujoco.mjtCamera.mjCAMERA_TRACKING, self._base
        camera.azimuth, camera.elevation, camera.distance = 115, -15, 0.5 + 3 * self._height
        camera.lookat = self.data.subtree_com[self._base]
        options.flags[mujoco.mjtVisFlag.mjVIS_INERTIA] = options.geomgroup[3] = self._is_bare
