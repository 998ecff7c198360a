"""Turn the network's output into the control of one affine actuator on each joint.

Every type of action is `torque = gain * target - stiffness * angle - damping * speed`, with other factors.
"""

from collections.abc import Callable, Sequence

import numpy as np

from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.policy.spec import UNCLIPPED, JointSpec, PolicySpec
from sim2sim_player.robot import Robot

_HUGE = 1e6
"""Outputs are cut off here, so that a network that blows up makes the robot fall and not the engine fail."""


def per_env(specs: Sequence[PolicySpec], describe: Callable[[PolicySpec], np.ndarray]) -> np.ndarray:
    """Stack an array for each env's spec, working it out once for each spec that several envs share."""
    arrays = {key: describe(spec) for key, spec in {id(spec): spec for spec in specs}.items()}
    if len({array.shape for array in arrays.values()}) > 1:
        raise Sim2SimError("The specs of one batch must have inputs of one width, and outputs of one width.")
    return np.stack([arrays[id(spec)] for spec in specs])


class Actuation:
    """The actuators of a batch in which each env may have its own spec. Arrays are (n, njoint), in the model's order.

    Args:
        specs: A fitted spec for each env.
        robot: The model.
        kp, kd: (n,) factors on the specs' gains.

    Attributes:
        default_pose, stiffness, damping, armature: In rad, N·m/rad, N·m·s/rad and kg·m².
        force_limits: (n, njoint, 2) in N·m.
        resting: The control under an action of zero.
    """

    def __init__(self, specs: Sequence[PolicySpec], robot: Robot, kp: np.ndarray, kd: np.ndarray) -> None:
        table = np.moveaxis(per_env(specs, lambda spec: _joint_table(spec, robot)), 2, 0)
        self.default_pose, self.armature, kps, kds, is_position, is_relative, is_velocity, is_effort, *limits = table
        kps, self.damping = kps * kp[:, None], kds * kd[:, None]
        self.stiffness, self.force_limits = is_position * kps, np.stack(limits, axis=2)
        self._gain = (is_position + is_relative) * kps + is_velocity * self.damping + is_effort
        rows = per_env(specs, lambda spec: np.array(robot.rows(spec.joint_names)))
        self._driven = rows + len(robot.joints) * np.arange(len(specs))[:, None]
        self._scale, self._offset, *bounds = np.moveaxis(per_env(specs, _action_table), 2, 0).copy()
        self._output_clip, self._target_clip = np.clip(bounds[:2], -_HUGE, _HUGE), bounds[2:]
        self.resting = self.control(np.zeros(rows.shape))[1]

    def control(self, outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Give the (n, naction) outputs after their clip, and the (n, njoint) control that they stand for."""
        actions = np.minimum(np.maximum(outputs, self._output_clip[0]), self._output_clip[1])
        wanted, targets = actions * self._scale + self._offset, self.default_pose.copy()
        targets.put(self._driven, np.minimum(np.maximum(wanted, self._target_clip[0]), self._target_clip[1]))
        return actions, self._gain * targets


def _joint_table(spec: PolicySpec, robot: Robot) -> np.ndarray:
    """A row for each joint of the model. One that the spec neither drives nor holds is passive."""
    given, rows = {joint.name: joint for joint in spec.acted_and_held}, []
    for name in robot.joints:
        stated = robot.stated[name]
        joint = given.get(name) or JointSpec(name, stated.default_pose, armature=stated.armature)
        numbers = joint.default_pose, joint.armature, joint.kp, joint.kd
        types = [joint.action_type == each for each in ("position", "relative_position", "velocity", "effort")]
        rows.append([*(number or 0.0 for number in numbers), *types, *(joint.force_limits or UNCLIPPED)])
    return np.array(rows, float)


def _action_table(spec: PolicySpec) -> np.ndarray:
    return np.array(
        [
            [each.action_scale, each.action_offset, *(each.output_clip or UNCLIPPED), *(each.action_clip or UNCLIPPED)]
            for each in spec.joints or ()
        ],
        float,
    )
