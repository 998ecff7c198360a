"""Keep the steps of a batch of episodes, and judge their falls."""

import mujoco
import numpy as np

from hydra_sim2sim.policy.spec import PolicySpec
from hydra_sim2sim.text import count
from sim2sim_player.control.situation import Frame, Situation, rotation_matrices
from sim2sim_player.control.terms import hears_command
from sim2sim_player.simulation import Simulation
from sim2sim_player.trace import Trace

MAX_TILT, MIN_HEIGHT = np.radians(60), 0.45
"""A robot has fallen when it tilts by more than this, or its centre of mass sinks below this share of its height."""
_BLOCK = 8
"""Steps that are judged together, which costs little more than judging one."""


class Recorder:
    """Fills the traces of one rollout.

    Attributes:
        up: (n,) the episodes that have not ended. It learns of a fall a few steps late, and the traces do not.
    """

    def __init__(self, simulation: Simulation, spec: PolicySpec, steps: int) -> None:
        now, robot, envs = simulation.now, simulation.robot, len(simulation.time)
        shapes = {
            "qpos": [robot.model.nq],
            "velocity": [3],
            "tilt": [],
            "torque": [len(robot.joints)],
            "clip_error": [],
        }
        self._arrays = {name: np.full((steps, envs, *shape), np.nan, np.float32) for name, shape in shapes.items()}
        self._simulation, self._driven = simulation, robot.qpos_index[robot.rows(spec.joint_names)]
        # The point of the base at which the whole robot's centre of mass starts. The base's origin may be anywhere.
        start = robot.posed(now.qpos[0])
        mujoco.mj_comPos(robot.model, start)
        self._center = now.base.rotation[0].T @ (start.subtree_com[robot.base] - now.qpos[0, :3])
        self._ground = robot.ground_height(now.qpos[0, :2])
        self._height = start.subtree_com[robot.base, 2] - self._ground
        self._waiting: list[tuple[np.ndarray, ...]] = []
        self._steps, self._judged = steps, 0
        self._fell_at, self.up = np.full(envs, np.nan), np.ones(envs, bool)
        self._diverged, self._gave_nan = np.zeros((2, envs), bool)
        self._is_told = hears_command(spec.terms or ())

    def record(self, before: Situation, after: Situation, gave_nan: np.ndarray) -> None:
        """Take the moments before and after a step. An episode in the boolean mask `gave_nan` ends as in a fall."""
        control = self._simulation.control
        self._waiting.append((before.time, before.qpos, before.qvel, control, after.diverged, gave_nan))
        if len(self._waiting) == _BLOCK or self._judged + len(self._waiting) == self._steps:
            self._judge(*map(np.array, zip(*self._waiting, strict=True)))
            self._judged, self._waiting = self._judged + len(self._waiting), []

    def trace(self, envs: slice) -> Trace:
        """Give the trace of some of the episodes, which share a command."""
        simulation, arrays = self._simulation, {name: array[:, envs] for name, array in self._arrays.items()}
        clip_error = arrays.pop("clip_error")
        nans = self._gave_nan[envs].sum()
        notes = [f"The network gave NaN in {count(nans, 'episode')}, which counts as a fall."] if nans else []
        return Trace(
            seconds=self._steps * simulation.period,
            command=simulation.command[envs.start],
            force_limits=simulation.dynamics.force_limits[envs.start],
            clip_error=clip_error if simulation.clip else None,
            fell_at=self._fell_at[envs],
            diverged=self._diverged[envs],
            timestep=simulation.timestep,
            notes=(*simulation.notes, *notes),
            is_told=self._is_told,
            **arrays,
        )

    def _judge(
        self,
        time: np.ndarray,
        qpos: np.ndarray,
        qvel: np.ndarray,
        control: np.ndarray,
        diverged: np.ndarray,
        gave_nan: np.ndarray,
    ) -> None:
        """The arguments are (step, episode, ...)."""
        robot = self._simulation.robot
        torque = self._simulation.dynamics.torque(control, qpos[..., robot.qpos_index], qvel[..., robot.qvel_index])
        alive = self.up & _up_to_first(diverged)
        velocity, tilt, clip_error, has_fallen = self._measure(time[alive], qpos[alive], qvel[alive])
        fell = np.zeros(time.shape, bool)
        fell[alive] = has_fallen | gave_nan[alive]
        counts = alive & _up_to_first(fell)
        values = qpos[alive], velocity, tilt, torque[alive], clip_error
        for array, value in zip(self._arrays.values(), values, strict=True):
            array[self._judged :][: len(time)][counts] = value[counts[alive]]
        self._fell_at[np.nonzero(fell & counts)[1]] = time[fell & counts]
        self._diverged |= (diverged & counts & ~fell).any(axis=0)
        self._gave_nan |= (gave_nan & counts).any(axis=0)
        self.up = self.up & ~(fell | diverged).any(axis=0)

    def _measure(self, time: np.ndarray, qpos: np.ndarray, qvel: np.ndarray) -> tuple[np.ndarray, ...]:
        """Work out the velocity, the tilt, the distance from the clip, and whether it is a fall, for each row."""
        base, clip = Frame.of_base(qpos, qvel), self._simulation.clip
        vertical, upright, clip_error = base.rotation[:, 2], np.array([0.0, 0.0, 1.0]), np.zeros(len(time))
        lowest = np.full(len(time), MIN_HEIGHT * self._height)
        if clip:
            wanted = clip.at(clip.qpos, time)
            upright, lowest = rotation_matrices(wanted[:, 3:7])[:, 2], lowest * wanted[:, 2] / clip.qpos[0, 2]
            clip_error = np.abs(qpos - wanted)[:, self._driven].mean(axis=1)
        tilt = np.arccos(np.clip((vertical * upright).sum(axis=1), -1, 1))
        moving = base.world_lin_vel + base.to_world(np.cross(base.ang_vel, self._center))
        heading = np.arctan2(base.rotation[:, 1, 0], base.rotation[:, 0, 0])
        level = (moving[:, 0] + 1j * moving[:, 1]) * np.exp(-1j * heading)
        velocity = np.column_stack([level.real, level.imag, base.to_world(base.ang_vel)[:, 2]])
        center = base.position + base.rotation @ self._center
        is_low = center[:, 2] - self._ground < lowest
        for row in np.flatnonzero(is_low):  # It may only have walked downhill.
            is_low[row] = center[row, 2] - self._simulation.robot.ground_height(center[row, :2]) < lowest[row]
        return velocity, tilt, clip_error, is_low | (tilt > MAX_TILT)


def _up_to_first(events: np.ndarray) -> np.ndarray:
    """Mark the steps of each episode up to its first event, and that one too."""
    return np.cumsum(events, axis=0) - events == 0
