"""A live env of Isaac Lab 2 or 3. A process has one simulation, so there is no spare to probe, and no body to read."""

from collections.abc import Mapping, Sequence
from typing import Any

from hydra_sim2sim.envs.managed import ManagedEnv, per_joint
from hydra_sim2sim.policy.spec import JOINT_KINDS, Term
from hydra_sim2sim.values.keys import Value, plain


class IsaacLabEnv(ManagedEnv):
    """Reads an `isaaclab.envs.ManagerBasedEnv`."""

    title = "Isaac Lab"

    def default_pose(self) -> Any:
        return _tensor(self.robot.data.default_joint_pos)

    def model_interface(self, joints: Sequence[str]) -> Mapping[str, Value]:
        """The gains are the actuators', since the simulator has none for an explicit actuator."""
        columns = {}
        for key, name in (("kp", "stiffness"), ("kd", "damping")):
            gains = {
                joint: gain
                for each in self.robot.actuators.values()
                if hasattr(each, name)  # Newton's own actuators keep theirs elsewhere.
                for joint, gain in zip(each.joint_names, per_joint(_tensor(getattr(each, name))), strict=True)
            }
            columns[key] = [gains.get(joint) for joint in joints]
        return columns

    def term_config(self, group: str, name: str) -> Any:
        manager = self.env.observation_manager
        return manager._group_obs_term_cfgs[group][manager.active_terms[group].index(name)]

    def term_joints(self, term: Term, config: Any) -> tuple[str, ...] | None:
        """The joints that the manager resolved for the term, in the physics backend's order."""
        if term.kind not in JOINT_KINDS:
            return None
        asset = config.params.get("asset_cfg")
        names = self.env.scene[asset.name if asset else "robot"].joint_names
        ids = plain(_tensor(asset.joint_ids)) if asset and not isinstance(asset.joint_ids, slice) else None
        return tuple(names[asset.joint_ids if asset else slice(None)] if ids is None else (names[i] for i in ids))


def _tensor(values: Any) -> Any:
    """Version 3 wraps its arrays."""
    return getattr(values, "torch", values)
