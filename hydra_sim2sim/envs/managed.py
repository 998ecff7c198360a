"""What the three frameworks share: an env with an action manager and an observation manager, read as a `PolicySpec`."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from hydra_sim2sim.deploy.formats import env_yaml
from hydra_sim2sim.job.live_config import as_saved
from hydra_sim2sim.policy.plain import from_plain
from hydra_sim2sim.policy.spec import UNCLIPPED, JointSpec, PolicySpec, Term
from hydra_sim2sim.report import Finding
from hydra_sim2sim.runs import Run
from hydra_sim2sim.values.keys import Value, plain

ACTION_TYPES: dict[str, Any] = {
    "JointPositionAction": "position",
    "RelativeJointPositionAction": "relative_position",
    "JointVelocityAction": "velocity",
    "JointEffortAction": "effort",
}
"""The action classes that have one target for each joint. All three frameworks call them so."""

SPARE_LACKS = ("events", "rewards", "terminations", "curriculum", "metrics", "recorders")
"""The managers that a spare env is built without: they randomize it, reset it or write files."""


class ManagedEnv:
    """A live env. A subclass for each framework says where that framework keeps things.

    Attributes:
        env: The framework's own env, without wrappers. It is only read, unless it is a spare.
        agent: The trainer's config, which may say which observation groups the policy sees.
        output_clip: The bound that a wrapper puts on the network's output, if one does.
        robot: The entity that the first action drives.
        groups: The observation groups that the policy sees, end to end.
    """

    title = ""
    model_file = ""
    """The file that the robot was loaded from, if a twin could share it."""

    def __init__(self, env: Any, agent: Value = None, output_clip: float | None = None) -> None:
        self.env, self.agent, self.output_clip = env, agent, output_clip
        self.actions = [env.action_manager.get_term(name) for name in env.action_manager.active_terms]
        self.robot = getattr(self.actions[0], "_entity", None) or self.actions[0]._asset
        self._described = self.described()
        self.groups = self._described.group.split("+")

    def described(self) -> PolicySpec:
        """Read the env's config as a saved run's is read. That gives the policy's groups, and each term's kind."""
        return env_yaml.describe(as_saved(self.env.cfg), "", agent=self.agent)

    def default_pose(self) -> Any:
        """Give each env's default angles, in the order of the robot's joints."""
        raise NotImplementedError

    def model_interface(self, joints: Sequence[str]) -> Mapping[str, Value]:
        """Give the body and these joints' gains and limits as far as they are known, as keys of `policy.yaml`."""
        raise NotImplementedError

    def spare(self) -> "ManagedEnv":
        """Build a one-env copy with no noise or randomization. Only a spare is placed, stepped or driven."""
        raise NotImplementedError(f"{self.title} has one simulation for each process")

    def twin(self, run: Run) -> "ManagedEnv | None":
        """Build a spare from a run's own config, or give None if the framework's runs cannot be rebuilt."""
        return None

    def observe(self, root: Any, velocity: Any, angles: Any, speeds: Any) -> Any:
        """Place the robot, and give the policy's observation with a fresh history. Each argument is a one-row tensor.

        Args:
            root: The base's position in m, then its quaternion as wxyz.
            velocity: Its linear velocity in the world's frame, then its angular velocity in its own.
            angles: In rad, in the order of the robot's joints.
            speeds: In rad/s, in that order.
        """
        raise NotImplementedError

    def targets(self) -> Mapping[str, float]:
        """Give the target that the last action set for each joint."""
        raise NotImplementedError

    def cure(self, errors: Sequence[Finding]) -> str:
        """Give the way out of a fault that is particular to the framework, if the errors show one."""
        return ""

    def spec(self) -> PolicySpec:
        """Read what the env gives a policy, and what it does with the policy's output."""
        described = self._described
        known = {term.name: term for term in described.terms or ()}
        terms = tuple(term for group in self.groups for term in self._terms(group, known))
        parts = [self._joints(action) for action in self.actions]
        spec = PolicySpec(
            terms=terms,
            joints=tuple(joint for part in parts for joint in part) if all(parts) else None,
            history_layout=described.history_layout,
            history_order=described.history_order,
            history_fill=described.history_fill,
            control_period=float(self.env.step_dt),
            output_width=self.env.action_manager.total_action_dim,
            group=described.group,
            format=described.format,
        )
        return from_plain(self.model_interface(spec.joint_names), spec) if spec.joints else spec

    def term_config(self, group: str, name: str) -> Any:
        """Give an observation term's config, as the manager resolved it."""
        return self.env.observation_manager.get_term_cfg(group, name)

    def term_joints(self, term: Term, config: Any) -> tuple[str, ...] | None:
        """Give the joints that a term reads. Where a spare can be probed, only that tells: a config may be wrong."""
        return None

    def _terms(self, group: str, known: Mapping[str, Term]) -> Iterator[Term]:
        manager = self.env.observation_manager
        for name, shape in zip(manager.active_terms[group], manager.group_obs_term_dim[group], strict=True):
            term, config = known.get(name, Term(name)), self.term_config(group, name)
            history, scale = max(config.history_length, 1), 1.0 if config.scale is None else plain(config.scale)
            yield replace(
                term,
                width=int(math.prod(shape)) // history,
                history=history,
                scale=tuple(scale) if isinstance(scale, list) else (scale,),
                clip=(config.clip[0], config.clip[1]) if config.clip else UNCLIPPED,
                joints=self.term_joints(term, config),
                unordered=(),
                places={},
            )

    def _joints(self, action: Any) -> list[JointSpec]:
        """The joints of one action term. There are none if it is no target for each joint, as a gripper's is not."""
        kind = next(
            (ACTION_TYPES[each.__name__] for each in type(action).__mro__ if each.__name__ in ACTION_TYPES), None
        )
        names = (getattr(action, "_target_names", None) or action._joint_names) if kind else []
        pose = dict(zip(self.robot.joint_names, per_joint(self.default_pose()), strict=True))
        clips = getattr(action, "_clip", None)
        return [
            JointSpec(
                name,
                default_pose=pose[name],
                action_type=kind,
                action_scale=per_joint(action._scale, len(names))[index],
                action_offset=per_joint(action._offset, len(names))[index],
                output_clip=(-self.output_clip, self.output_clip) if self.output_clip else None,
                action_clip=UNCLIPPED if clips is None else tuple(plain(clips[0][index])),
            )
            for index, name in enumerate(names)
        ]


def per_joint(values: Any, count: int = 1) -> list[Any]:
    """Give each joint's value, from one number or from a row for each env. A value that is randomized is None."""
    if isinstance(values, int | float):
        return [float(values)] * count
    return [column[0] if len(set(column)) == 1 else None for column in zip(*plain(values[:8]), strict=True)]
