"""Play variants of a policy's spec and of the physics as one batch, with one call of the network at each step."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.policy.spec import PolicySpec
from sim2sim_player.control.networks import Network
from sim2sim_player.control.observer import Observer
from sim2sim_player.control.situation import Situation
from sim2sim_player.recorder import Recorder
from sim2sim_player.robot import Robot
from sim2sim_player.simulation import Physics, Simulation
from sim2sim_player.trace import Trace

JITTER = 0.03
"""Each episode starts with every joint off by up to this, in rad."""
PUSH_INTERVAL = 2.0
MAX_EPISODES, MAX_TRACE_BYTES = 2**14, 2**31


@dataclass(frozen=True)
class Variant:
    """One way to play a network.

    Attributes:
        spec: A fitted spec.
        physics: How the robot differs from its model.
        command: Forward and sideways speed in m/s, and yaw rate in rad/s.
        push: The m/s that the base gains every `PUSH_INTERVAL` seconds, in a random level direction.
    """

    spec: PolicySpec
    physics: Physics = Physics()  # noqa: RUF009 (it is frozen)
    command: Sequence[float] = (0.5, 0.0, 0.0)
    push: float = 0.0


class Pilot:
    """Closes the loop around a simulation: it observes, runs the network, and keeps each episode's memory.

    Attributes:
        gave_nan: (n,) whether the network has given NaN in an episode. The joints then get an action of zero.
    """

    def __init__(self, simulation: Simulation, specs: Sequence[PolicySpec], network: Network) -> None:
        now = simulation.now
        self._simulation, self._network, self._observer = simulation, network, Observer(specs, now)
        self._outputs = np.zeros_like(now.last_action)
        self._memory, self._has_begun = network.memory(len(specs)), False
        self.gave_nan = np.zeros(len(specs), bool)
        if network.width not in (None, total := sum(self._observer.widths.values())):
            terms = " + ".join(f"{name} {width}" for name, width in self._observer.widths.items())
            raise Sim2SimError(f"{network.name} takes {network.width} numbers, and the terms give {total}: {terms}.")

    def step(self, now: Situation, envs: np.ndarray) -> None:
        """Act on the present moment in the envs of the boolean mask, and advance the simulation."""
        due = self._simulation.due & envs
        obs = self._observer.advance(now, due) if self._has_begun else self._observer.reset(now)
        self._has_begun = True
        if due.any():
            outputs, memory = self._network(obs[due], [each[..., due, :] for each in self._memory])
            if outputs.shape[1] != self._outputs.shape[1]:
                raise Sim2SimError(
                    f"{self._network.name} gives {outputs.shape[1]} actions, for {self._outputs.shape[1]} joints."
                )
            if (is_nan := np.isnan(outputs)).any():
                if not now.time.any():
                    blamed = "a term gives NaN too" if np.isnan(obs).any() else "its weights are damaged"
                    raise Sim2SimError(f"{self._network.name} gives NaN at its first step: {blamed}.")
                self.gave_nan = self.gave_nan.copy()
                self.gave_nan[due] |= is_nan.any(axis=1)
            self._outputs[due] = np.where(is_nan, 0.0, outputs)
            for old, new in zip(self._memory, memory, strict=True):
                old[..., due, :] = new
        self._simulation.step(self._outputs, envs)


def rollout(
    robot: Robot,
    variants: Sequence[Variant],
    network: Network,
    *,
    episodes: int = 32,
    seconds: float = 10.0,
    engine: str = "mujoco",
    seed: int = 0,
    progress: Callable[[float], None] = lambda share: None,
    frames: Sequence[str] = (),
    on_step: Callable[[Situation, Situation], None] = lambda before, after: None,
) -> list[Trace]:
    """Play each variant for some episodes, and give a trace for each.

    Episode `i` of every variant has the same start and the same pushes. An episode ends at its fall, or with the clip.
    The variants share one timestep and integrator, which suit the shortest period and the stiffest gains among them.

    Args:
        robot: The model.
        variants: They may differ in anything but the network's widths, the timestep and the clip.
        network: The policy.
        episodes: How many for each variant.
        seconds: The length of an episode.
        engine: "mujoco" or "motrix".
        seed: Draws the starts and the pushes.
        progress: Is called after each step with the share that is done.
        frames: Sites or bodies whose frames `on_step` needs.
        on_step: Is called with the moments before and after each step. The rows of ended episodes mean nothing.
    """
    count, rate = episodes * len(variants), max(1 / (each.spec.control_period or 1) for each in variants)
    if count > MAX_EPISODES or 4 * count * seconds * rate * 2 * robot.model.nq > MAX_TRACE_BYTES:
        raise Sim2SimError(
            f"{count} episodes of {seconds:g} s would take too much memory. Play fewer, or shorter ones."
        )
    rng = np.random.default_rng(seed)
    batch = [variant for variant in variants for _ in range(episodes)]
    specs, pushes = [each.spec for each in batch], np.array([each.push for each in batch])
    with Simulation(robot, specs, engine, [each.physics for each in batch], frames) as simulation:
        simulation.command = np.array([each.command for each in batch], float)
        jitter = rng.uniform(-JITTER, JITTER, (episodes, len(robot.joints)))
        simulation.reset(joint_offsets=np.tile(jitter, (len(variants), 1)))
        pilot, now, clip = Pilot(simulation, specs, network), simulation.now, simulation.clip
        steps = max(1, round(min(seconds, clip.seconds if clip else seconds) / simulation.period))
        recorder = Recorder(simulation, specs[0], steps)
        for step in range(steps):
            if step and not step % round(PUSH_INTERVAL / simulation.period) and pushes.any():
                angle, pushed = np.tile(rng.uniform(0, 2 * np.pi, episodes), len(variants)), recorder.up & (pushes != 0)
                if pushed.any():
                    simulation.push(pushed, (pushes * [np.cos(angle), np.sin(angle)]).T[pushed])
                    now = simulation.now
            pilot.step(now, recorder.up)
            before, now = now, simulation.now
            recorder.record(before, now, pilot.gave_nan)
            on_step(before, now)
            progress((step + 1) / steps)
            if not recorder.up.any():
                break
    return [recorder.trace(slice(start, start + episodes)) for start in range(0, len(batch), episodes)]
