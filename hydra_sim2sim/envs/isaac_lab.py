"""A live env of Isaac Lab. A process has one simulation, so there is no spare to probe, and no model file to read."""

from collections.abc import Mapping, Sequence
from typing import Any

from hydra_sim2sim.envs.managed import ManagedEnv, per_joint
from hydra_sim2sim.policy.spec import JOINT_KINDS, Term


class IsaacLabEnv(ManagedEnv):
    """Reads an `isaaclab.envs.ManagerBasedEnv`."""

    def default_pose(self) -> Any:
        pose = self.robot.data.default_joint_pos
        return getattr(pose, "torch", pose)  # Version 3 wraps its arrays.

    def model_interface(self, joints: Sequence[str]) -> Mapping[str, Any]:
        """Read the gains from the actuators, since the simulator has none for an explicit actuator."""
        gains = {
            (joint, key): gain
            for key, name in (("kp", "stiffness"), ("kd", "damping"))
            for each in self.robot.actuators.values()
            if hasattr(each, name)  # Newton's own actuators keep theirs elsewhere.
            for joint, gain in zip(each.joint_names, per_joint(getattr(each, name)), strict=True)
        }
        return {key: [gains.get((joint, key)) for joint in joints] for key in ("kp", "kd")}

    def resolved_term(self, group: str, term: Term) -> tuple[Any, tuple[str, ...] | None]:
        manager = self.env.observation_manager
        config = manager._group_obs_term_cfgs[group][manager.active_terms[group].index(term.name)]
        if term.kind not in JOINT_KINDS:
            return config, None
        asset = config.params.get("asset_cfg")
        names, ids = (
            self.env.scene[asset.name if asset else "robot"].joint_names,
            asset.joint_ids if asset else slice(None),
        )
        return config, tuple(names[ids] if isinstance(ids, slice) else (names[int(index)] for index in ids))
