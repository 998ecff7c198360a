"""A batch of robots that take a policy's actions. Each env may have its own spec and its own physics."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

import mujoco
import numpy as np

from hydra_sim2sim.policy.spec import PolicySpec
from sim2sim_player.control.actions import Actuation
from sim2sim_player.control.situation import Frame, Situation
from sim2sim_player.engines import engine_class
from sim2sim_player.engines.base import Dynamics, EngineState
from sim2sim_player.integration import stabilize
from sim2sim_player.robot import Robot
from sim2sim_player.robot.clip import load_clip

_FRAME_SENSORS = ("FRAMEPOS", "FRAMEQUAT", "FRAMELINVEL", "GYRO")
"""The sensor behind each field of a `Frame`."""


@dataclass(frozen=True)
class Physics:
    """How one env's robot differs from its model and its spec.

    Attributes:
        friction: A factor on the sliding friction of every contact.
        mass: A factor on every body's mass and inertia.
        payload: kg that are added to the base.
        kp, kd: Factors on the gains.
        strength: A factor on the force limits. In Motrix it must be the same for all envs.
        delay: Seconds before an action takes effect, on top of the spec's. It is rounded to whole physics steps.
    """

    friction: float = 1.0
    mass: float = 1.0
    payload: float = 0.0
    kp: float = 1.0
    kd: float = 1.0
    strength: float = 1.0
    delay: float = 0.0


class Simulation:
    """Owns an engine, so close it or use it in a `with`. Every env starts out standing in its default pose.

    Args:
        robot: The model.
        specs: A fitted spec for each env. The first gives the timestep and the motion clip of all.
        engine: "mujoco" or "motrix".
        physics: How each env differs from the model.
        frames: Sites or bodies that `now.frames` should hold, besides those that the terms need.

    Attributes:
        command: (n, 3) what each env is told. Assign a new array to change it.
        time: (n,) s since each episode began. Assign a new array to move the clocks.
        control: (n, njoint) what the actuators were last given.
        timestep: The physics step, in s.
        period: What one `step` takes, in s. It is the control period, if the specs have only one.
        due: (n,) whether the next `step` takes an env's action. Envs with a longer period skip some.
        notes: What was changed to keep the integration stable.
    """

    def __init__(
        self,
        robot: Robot,
        specs: Sequence[PolicySpec],
        engine: str = "mujoco",
        physics: Sequence[Physics] | None = None,
        frames: Sequence[str] = (),
    ) -> None:
        count = len(specs)
        table = np.array([astuple(each) for each in physics or [Physics()] * count], float)
        friction, mass, payload, kp, kd, strength, delay = table.T
        self.robot, self.clip = robot, load_clip(specs[0], robot)
        self.actuation = actuation = Actuation(specs, robot, kp, kd)
        limits = actuation.force_limits * strength[:, None, None]
        self.dynamics = Dynamics(
            actuation.stiffness, actuation.damping, limits, actuation.armature, friction, mass, payload
        )

        sites = [term.site for spec in specs for term in spec.terms or () if term.site]
        self._frames = list(dict.fromkeys([*frames, *sites, *([self.clip.anchor] if self.clip else [])]))
        scene = _with_sensors(robot, self._frames)
        periods, lags = np.array([(spec.control_period, spec.action_delay or 0) for spec in specs], float).T
        pose, longest = robot.standing(actuation.default_pose[0]), specs[0].timestep or scene.option.timestep
        self.notes = stabilize(scene.option, robot, self.dynamics, pose, longest, periods.min())
        self.timestep = scene.option.timestep
        self._engine = engine_class(engine)(robot, scene, self.dynamics)

        # In physics steps: each env's period and delay, one call of `step`, and one call of the engine.
        self._periods, delays = np.rint(np.array([periods, lags * periods + delay]) / self.timestep).astype(int)
        self._stride = int(np.gcd.reduce(self._periods))
        self._chunk = int(np.gcd.reduce([self._stride, *delays]))
        self._lags, self._all = delays // self._chunk, np.ones(count, bool)
        self._queue = np.zeros((self._lags.max() + 1, *actuation.resting.shape))  # The newest control is first.
        self._elapsed = np.zeros(count, int)
        self.period = self._stride * self.timestep
        self.command, self.time = np.zeros((count, 3)), np.zeros(count)
        self.control, self._last_action = actuation.resting, np.zeros((count, len(specs[0].joint_names)))
        self.reset()

    @property
    def due(self) -> np.ndarray:
        return self._elapsed % self._periods == 0

    @property
    def now(self) -> Situation:
        """The present moment. Each read makes a new one, so keep it for as long as nothing changes."""
        state = self._state
        base = Frame.of_base(state.qpos, state.qvel)
        rows = state.sensors.reshape(len(state.qpos), len(self._frames), 13).transpose(1, 0, 2)
        frames = [Frame(row[:, :3], row[:, 3:7], row[:, 7:10], row[:, 10:]) for row in rows]
        return Situation(
            robot=self.robot,
            qpos=state.qpos,
            qvel=state.qvel,
            base=base,
            frames=dict(zip(self._frames, frames, strict=True)),
            default_pose=self.actuation.default_pose,
            command=self.command,
            last_action=self._last_action,
            time=self.time,
            diverged=state.diverged,
            clip=self.clip,
        )

    def reset(self, envs: np.ndarray | None = None, joint_offsets: np.ndarray | None = None) -> None:
        """Start new episodes on the ground: at rest in the default pose, or as the clip starts.

        Args:
            envs: A boolean mask. By default, all.
            joint_offsets: (envs.sum(), njoint) rad that are added to the angles, in the model's order.
        """
        envs, robot, clip = self._all if envs is None else envs, self.robot, self.clip
        count = int(envs.sum())
        qpos = np.tile(clip.qpos[0] if clip else robot.model.qpos0, (count, 1))
        if not clip:
            qpos[:, 3:7], qpos[:, robot.qpos_index] = (1, 0, 0, 0), self.actuation.default_pose[envs]
        qpos[:, robot.qpos_index] += 0.0 if joint_offsets is None else joint_offsets
        qvel = np.tile(clip.first_qvel if clip else np.zeros(robot.model.nv), (count, 1))
        self.place(envs, np.array([robot.grounded(row) for row in qpos]), qvel)
        self._queue[:, envs], self._elapsed[envs] = self.actuation.resting[envs], 0
        self.time, self._last_action = np.where(envs, 0.0, self.time), np.where(envs[:, None], 0.0, self._last_action)

    def place(self, envs: np.ndarray, qpos: np.ndarray, qvel: np.ndarray) -> None:
        """Set the state of the envs in the boolean mask, from a row for each. Their episodes go on."""
        self._state: EngineState = self._engine.place(envs, qpos, qvel)

    def push(self, envs: np.ndarray, velocity: np.ndarray) -> None:
        """Add (envs.sum(), 2) m/s, in the world's frame, to the bases of the envs in the boolean mask."""
        qvel = self._state.qvel[envs]
        qvel[:, :2] += velocity
        self.place(envs, self._state.qpos[envs], qvel)

    def step(self, outputs: np.ndarray, envs: np.ndarray | None = None) -> None:
        """Take the network's (n, naction) outputs for the envs that are due, and advance by `period`.

        Envs outside the boolean mask `envs` are of no more interest, and the engine may leave them as they are.
        """
        due = self.due[:, None]
        actions, control = self.actuation.control(outputs)
        self._last_action, control = np.where(due, actions, self._last_action), np.where(due, control, self._queue[0])
        for _ in range(self._stride // self._chunk):
            self._queue[1:], self._queue[0] = self._queue[:-1], control
            self.control = self._queue[self._lags, np.arange(len(control))]
            self._state = self._engine.step(self.control, self._chunk, envs)
        self._elapsed += self._stride
        self.time = self.time + self.period

    def close(self) -> None:
        """Free the engine."""
        self._engine.close()

    def __enter__(self) -> "Simulation":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _with_sensors(robot: Robot, frames: list[str]) -> mujoco.MjSpec:
    """Copy the robot's scene, with sensors for each frame."""
    scene, kinds = robot.scene.copy(), mujoco.mjtObj
    for name in frames:
        site = scene.site(name) or scene.body(robot.body_named(name)).add_site(name=name, pos=[0, 0, 0], group=5)
        for sensor in _FRAME_SENSORS:
            kind = getattr(mujoco.mjtSensor, f"mjSENS_{sensor}")
            scene.add_sensor(name=f"{name} {sensor}", type=kind, objtype=kinds.mjOBJ_SITE, objname=site.name)
    return scene
