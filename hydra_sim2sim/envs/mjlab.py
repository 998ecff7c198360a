"""A live env of mjlab 1.6."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

from hydra_sim2sim.checks.mujoco_model import mujoco_interface
from hydra_sim2sim.envs.probing import SPARE_LACKS, ProbeableEnv


class MjlabEnv(ProbeableEnv):
    """Reads a `mjlab.envs.ManagerBasedRlEnv`."""

    def default_pose(self) -> Any:
        return self.robot.data.default_joint_pos

    def model_interface(self, joints: Sequence[str]) -> Mapping[str, Any]:
        """Read the compiled model, which is never randomized. Its names begin with the entity's."""
        names = [f"{self.actions[0].cfg.entity_name}/{joint}" for joint in joints]
        interface = mujoco_interface(self.env.sim.mj_model, joints=names)
        return {key: value for key, value in interface.items() if key not in ("joints", "default_pose")}

    def spare(self) -> "MjlabEnv":
        cfg = copy.deepcopy(self.env.cfg)
        vars(cfg).update({name: {} for name in SPARE_LACKS}, seed=None)
        for group in filter(None, cfg.observations.values()):
            group.enable_corruption = False
        if cfg.scene.terrain:  # Rough ground takes seconds to generate.
            cfg.scene.terrain.terrain_type, cfg.scene.terrain.terrain_generator = "plane", None
        cfg.scene.num_envs = 1
        return MjlabEnv(type(self.env)(cfg, device=self.env.device), self.agent)

    def observe(self, root: Any, velocity: Any, angles: Any, speeds: Any) -> Any:
        if not self.robot.is_fixed_base:
            self.robot.write_root_link_pose_to_sim(root)
            self.env.sim.data.qvel[:, self.robot.indexing.free_joint_v_adr] = velocity
        self.robot.write_joint_state_to_sim(angles, speeds)
        self.env.sim.forward()
        self.env.scene.update(dt=0.0)  # It drops the sensors' cached readings.
        self.env.sim.sense()
        self.env.observation_manager.reset()
        groups = self.env.observation_manager.compute(update_history=True)
        return [groups[name] for name in self.config.group.split("+")]

    def targets(self) -> Mapping[str, float]:
        data = self.robot.data
        targets = data.joint_pos_target + data.joint_vel_target + data.joint_effort_target
        return dict(zip(self.robot.joint_names, targets[0].tolist(), strict=True))
