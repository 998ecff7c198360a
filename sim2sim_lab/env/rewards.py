"""What a task asks of the robot: its reward terms, and what counts as a fall."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from hydra_sim2sim.policy.spec import PolicySpec, Term
from sim2sim_lab.env.feet import add_soles
from sim2sim_lab.env.spec import per_joint
from sim2sim_lab.settings import EnvSettings, require_known
from sim2sim_player.control.situation import Situation
from sim2sim_player.robot import Robot


class Objective:
    """Scores the steps of one policy on one robot.

    Attributes:
        clock: The policy's clock, which the gait follows. While it rests, every foot should be on the ground.
        home: The `qpos` of the default pose.
        soles: A site for each foot. A simulation must be asked for their frames.
    """

    def __init__(self, settings: EnvSettings, robot: Robot, spec: PolicySpec) -> None:
        require_known("env.reward.scales", settings.reward.scales, TERMS)
        self.settings, self._seconds = settings, spec.control_period
        clocks = (term for term in spec.terms or () if term.kind == "gait_phase")
        self.clock = next(clocks, Term("", period=settings.gait.period))
        pose = {joint.name: joint.default_pose for joint in spec.acted_and_held}
        self.home = robot.standing(np.array([pose.get(name, 0.0) for name in robot.joints]))
        self.soles, self._ground = add_soles(robot, settings.scene.feet, self.home), robot.ground_height(self.home[:2])
        weights = per_joint("env.reward.pose_weights", settings.reward.pose_weights, spec.joint_names)
        self._pose_weights = np.array([weights.get(name, 0.0) for name in robot.joints])

    def feet(self, now: Situation) -> np.ndarray:
        """Give the soles' (n, nfoot, 3) positions in m, with heights from the ground."""
        return np.stack([now.frames[name].position for name in self.soles], axis=1) - [0.0, 0.0, self._ground]

    def has_fallen(self, now: Situation) -> np.ndarray:
        """Tell which envs are past `env.max_tilt_deg` or `env.min_base_height`."""
        is_tilted = now.base.rotation[:, 2, 2] < np.cos(np.radians(min(self.settings.max_tilt_deg, 180)))
        return is_tilted | (now.qpos[:, 2] - self._ground < self.settings.min_base_height)

    def reward(self, before: Situation, after: Situation) -> tuple[np.ndarray, dict[str, float]]:
        """Give a step's (n,) reward, and each term's mean rate per second. It is never negative, so no fall pays."""
        gait, feet = self.settings.gait, self.feet(after)
        is_walking = _squared(after.command)[:, None] >= (self.clock.rest_below or 0.0) ** 2
        swing = np.where(is_walking, (after.time[:, None] / self.clock.period + gait.offsets) % 1, np.inf)
        step = Transition(
            self.settings,
            before,
            after,
            height=after.qpos[:, 2] - self._ground,
            feet=feet,
            foot_speed=np.sqrt(_squared((feet - self.feet(before))[..., :2])) / self._seconds,
            swing=swing / gait.swing_fraction,
            pose_weights=self._pose_weights,
        )
        rates = {name: scale * TERMS[name](step) for name, scale in self.settings.reward.scales.items() if scale}
        total = np.maximum(sum(rates.values(), np.zeros(len(feet))), 0) * self._seconds
        return total.astype(np.float32), {f"reward/{name}": rate.sum() / len(rate) for name, rate in rates.items()}


@dataclass(frozen=True)
class Transition:
    """One control step, with a row for each env."""

    settings: EnvSettings
    before: Situation
    after: Situation
    height: np.ndarray  # of the base, in m
    feet: np.ndarray  # (n, nfoot, 3) in m
    foot_speed: np.ndarray  # (n, nfoot) over the ground, in m/s
    swing: np.ndarray  # (n, nfoot): from 0 to 1 while the clock wants the foot in the air, and otherwise above 1
    pose_weights: np.ndarray


def _squared(vectors: np.ndarray) -> np.ndarray:
    return np.einsum("...i,...i->...", vectors, vectors)


TERMS: dict[str, Callable[[Transition], np.ndarray]] = {
    "alive": lambda step: np.ones(len(step.height)),
    "tracking_lin_vel": lambda step: np.exp(
        -_squared((step.after.command - step.after.base.lin_vel)[:, :2]) / step.settings.reward.tracking_sigma
    ),
    # Unlike the Gaussian, it pulls as hard on a robot that stands still as on one that is nearly up to speed.
    "lin_vel_error": lambda step: np.sqrt(_squared((step.after.command - step.after.base.lin_vel)[:, :2])),
    # Not a Gaussian: exploration shakes the base so hard that its tails would teach nothing.
    "tracking_ang_vel": lambda step: (
        1 / (1 + (step.after.command - step.after.base.ang_vel)[:, 2] ** 2 / step.settings.reward.tracking_sigma)
    ),
    "feet_height": lambda step: np.maximum(1 - 2 * np.abs(_off_the_arch(step)).mean(axis=1), 0),
    "feet_slip": lambda step: (step.foot_speed * (step.swing > 1)).sum(axis=1),
    "lin_vel_z": lambda step: step.after.qvel[:, 2] ** 2,
    "ang_vel_xy": lambda step: _squared(step.after.base.ang_vel[:, :2]),
    "tilt": lambda step: _squared(step.after.base.rotation[:, 2, :2]),
    "base_height": lambda step: (step.height - step.settings.reward.base_height_target) ** 2,
    "action_rate": lambda step: _squared(step.after.last_action - step.before.last_action),
    "pose": lambda step: (step.after.joint_pos - step.after.default_pose) ** 2 @ step.pose_weights,
}
"""Each gives (n,) values of zero or more. The sign is in `env.reward.scales`."""


def _off_the_arch(step: Transition) -> np.ndarray:
    """How far each foot is from an arch during its swing, and from the ground otherwise, in swing heights.

    The reward is linear in it: under a Gaussian, a foot that has never left the ground earns nothing for a first lift.
    """
    return step.feet[..., 2] / step.settings.gait.swing_height - np.sin(np.pi * np.minimum(step.swing, 1))
