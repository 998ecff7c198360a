"""What the three frameworks share: an env with an action manager and an observation manager, read as a `PolicySpec`."""

import abc
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from hydra_sim2sim.deploy.formats import env_yaml
from hydra_sim2sim.job.live_config import as_saved
from hydra_sim2sim.policy.plain import from_plain
from hydra_sim2sim.policy.spec import UNCLIPPED, JointSpec, PolicySpec, Term
from hydra_sim2sim.report import Finding, Stated
from hydra_sim2sim.values.keys import Value, get, plain

ACTION_TYPES: dict[str, Any] = {
    "JointPositionAction": "position",
    "RelativeJointPositionAction": "relative_position",
    "JointVelocityAction": "velocity",
    "JointEffortAction": "effort",
}
"""The action classes that have one target for each joint. All three frameworks call them so."""
_LAGS = ("delay_min_lag", "delay_max_lag")


class ManagedEnv(abc.ABC):
    """A live env. A subclass for each framework says where that framework keeps things.

    Attributes:
        env: The framework's own env, without wrappers. It is only read, unless it is a spare.
        agent: The trainer's config, which may say which observation groups the policy sees.
        output_clip: The bound that a wrapper puts on the network's output, if one does.
        robot: The entity that the first action drives.
        config: The env's config, read as a saved run's is. It gives the policy's groups, and each term's kind.
    """

    def __init__(self, env: Any, agent: Value = None, output_clip: float | None = None) -> None:
        self.env, self.agent, self.output_clip = env, agent, output_clip
        self.actions = [env.action_manager.get_term(name) for name in env.action_manager.active_terms]
        self.robot, self.config = _entity(self.actions[0]), env_yaml.describe(as_saved(env.cfg), "", agent=agent)

    @abc.abstractmethod
    def default_pose(self) -> Any:
        """Give each env's default angles, in the order of the robot's joints."""

    @abc.abstractmethod
    def model_interface(self, joints: Sequence[str]) -> Mapping[str, Value]:
        """Give the body and these joints' gains and limits as far as they are known, as keys of `policy.yaml`."""

    def resolved_term(self, group: str, term: Term) -> tuple[Any, tuple[str, ...] | None]:
        """Give a term's config as the manager resolved it, and its joints if no probe will measure them."""
        return self.env.observation_manager.get_term_cfg(group, term.name), None

    def spec(self) -> PolicySpec:
        """Read what the env gives a policy, and what it does with the policy's output."""
        parts = [self._joints(action) for action in self.actions]
        spec = PolicySpec(
            terms=tuple(term for group in self.config.group.split("+") for term in self._terms(group)),
            joints=tuple(joint for part in parts for joint in part) if all(parts) else None,
            history_layout=self.config.history_layout,
            history_order=self.config.history_order,
            history_fill=self.config.history_fill,
            control_period=float(self.env.step_dt),
            output_width=self.env.action_manager.total_action_dim,
            group=self.config.group,
        )
        return from_plain(self.model_interface(spec.joint_names), spec) if spec.joints else spec

    def delay_findings(self, trained: Value) -> Iterator[Finding]:
        """Compare the lag of each of the policy's terms with that in a run's `env` config.

        Neither a `PolicySpec` nor a probe shows it, since probes start from an empty buffer.
        """
        for group in self.config.group.split("+"):
            for name in self.env.observation_manager.active_terms[group]:
                config, saved = self.resolved_term(group, Term(name))[0], get(trained, ("observations", group, "terms"))
                lags = [getattr(config, key, 0) for key in _LAGS]
                if get(saved, (name,)) is None:
                    if any(lags):
                        yield Finding("terms.*.delay", "unchecked", "the run does not state it", subjects=(name,))
                elif (trained_lags := [get(saved, (name, key)) or 0 for key in _LAGS]) != lags:
                    values = Stated(trained_lags, "", name, "source"), Stated(lags, "", name, "target")
                    yield Finding("terms.*.delay", "warning", "the least and the most steps of lag", values, (name,))

    def _terms(self, group: str) -> Iterator[Term]:
        manager, known = self.env.observation_manager, {term.name: term for term in self.config.terms or ()}
        for name, shape in zip(manager.active_terms[group], manager.group_obs_term_dim[group], strict=True):
            config, joints = self.resolved_term(group, term := known.get(name, Term(name)))
            history, scale = max(config.history_length, 1), 1.0 if config.scale is None else plain(config.scale)
            yield replace(
                term,
                width=int(math.prod(shape)) // history,
                history=history,
                scale=tuple(scale) if isinstance(scale, list) else (scale,),
                clip=(config.clip[0], config.clip[1]) if config.clip else UNCLIPPED,
                joints=joints,
                unordered=(),
                places={},
            )

    def _joints(self, action: Any) -> list[JointSpec]:
        """The robot's joints in one action term. A term that is not a target for each, as a gripper's, has none."""
        kinds = [ACTION_TYPES[each.__name__] for each in type(action).__mro__ if each.__name__ in ACTION_TYPES]
        if not kinds or _entity(action) is not self.robot:
            return []
        names = getattr(action, "_target_names", None) or action._joint_names
        pose = dict(zip(self.robot.joint_names, per_joint(self.default_pose()), strict=True))
        clips = plain(action._clip[0]) if action.cfg.clip is not None else [UNCLIPPED] * len(names)
        columns = zip(
            names, *(per_joint(each, len(names)) for each in (action._scale, action._offset)), clips, strict=True
        )
        return [
            JointSpec(
                name,
                default_pose=pose[name],
                action_type=kinds[0],
                action_scale=scale,
                action_offset=offset,
                output_clip=(-self.output_clip, self.output_clip) if self.output_clip else None,
                action_clip=(low, high),
            )
            for name, scale, offset, (low, high) in columns
        ]


def per_joint(values: Any, count: int = 1) -> list[Any]:
    """Give each joint's value, from one number or from a row for each env. A value that is randomized is None."""
    rows = [[float(values)] * count] if isinstance(values, int | float) else plain(values[:8])
    return [column[0] if len(set(column)) == 1 else None for column in zip(*rows, strict=True)]


def _entity(action: Any) -> Any:
    return action._asset if hasattr(action, "_asset") else action._entity
