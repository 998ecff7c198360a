"""Probe a spare env: which joint each observed number is, what it observes in two states, and how it is driven."""

import abc
import contextlib
import io
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from hydra_sim2sim.checks import action_probes, stored
from hydra_sim2sim.envs.managed import ManagedEnv
from hydra_sim2sim.policy.spec import PolicySpec, Term

SPARE_LACKS = ("events", "rewards", "terminations", "curriculum", "metrics", "recorders")
"""The managers that a spare env is built without: they randomize it, reset it or write files."""

_BASES = (
    {"root": [0.3, -0.2, 50.0, 0.9, 0.1, -0.3, 0.3], "velocity": [0.5, -0.3, 0.2, 0.4, -0.7, 0.9]},
    {"root": [0.3, -0.2, 50.0, 0.7, -0.5, 0.1, -0.5], "velocity": [-0.8, 0.6, -0.1, -1.1, 0.3, 0.6]},
)
"""Tilted and moving, since at rest every frame looks the same, and 50 m up, where the terrain plays no part."""
_ROUNDING = 1e-4


class ProbeableEnv(ManagedEnv):
    """An env of which a second can be built. Only that spare is ever placed, stepped or driven."""

    @abc.abstractmethod
    def spare(self) -> "ProbeableEnv":
        """Build a one-env copy with no noise or randomization."""

    @abc.abstractmethod
    def observe(self, root: Any, velocity: Any, angles: Any, speeds: Any) -> Any:
        """Place the robot, and give the policy's observation with a fresh history. Each argument is a one-row tensor.

        Args:
            root: The base's position in m, then its quaternion as wxyz.
            velocity: Its linear velocity in the world's frame, then its angular velocity in its own.
            angles: In rad, in the order of the robot's joints.
            speeds: In rad/s, in that order.
        """

    @abc.abstractmethod
    def targets(self) -> Mapping[str, float]:
        """Give the target that the last action set for each joint."""


class ProbeResults:
    """What probing a spare env shows.

    Attributes:
        spare: The env that was probed.
        spec: Its description.
        restless: The terms that are no function of the state, such as commands and clocks.
        probed: The terms that are, and that differ between the states.
        probes: The probes, in which all other terms read as zero.
    """

    def __init__(self, spare: ProbeableEnv) -> None:
        self.spare, self.spec = spare, spare.spec()
        # Each joint has a mark of its own, which is both its angle from the default pose and its speed.
        self._marks = {name: round(0.05 + 0.003 * n, 6) for n, name in enumerate(sorted(spare.robot.joint_names))}
        states = [
            {**base, "joints": {name: sign * mark for name, mark in self._marks.items()}}
            for base, sign in zip(_BASES, (1, -1), strict=True)
        ]
        self.restless = _varying([self._after_a_step(action, states[0]) for action in (0.0, 0.3, -0.3)])
        readings = [self._terms(state) for state in states]
        self._moved, self._unmoved = readings[0], self._terms({**states[0], "joints": {}})
        self.probed = _varying(readings) - self.restless
        vectors = [[value * (name in self.probed) for name in each for value in each[name]] for each in readings]
        self.probes = stored.Probes(
            [stored.ObservationProbe(state, {self.spec.group: v}) for state, v in zip(states, vectors, strict=True)],
            actions=self._action_probes(states[0]) if self.spec.joints else None,
        )

    def measured(self, spec: PolicySpec) -> PolicySpec:
        """Give each term of `spec` that reads joints the joints that it was seen to read, in their order."""
        return replace(spec, terms=tuple(replace(term, joints=self._joints(term)) for term in spec.terms or ()))

    def _joints(self, term: Term) -> tuple[str, ...] | None:
        """A number that moved by a joint's mark is that joint's."""
        before, after = self._unmoved.get(term.name, []), self._moved.get(term.name, [])
        moves = [(b - a) / (k or 1) for a, b, k in zip(before, after, (term.scale or (1,)) * len(after), strict=False)]
        names = [name for move in moves for name, mark in self._marks.items() if abs(move - mark) < _ROUNDING]
        return tuple(names[: term.width]) if names and len(names) == len(moves) else None

    def _action_probes(self, state: dict[str, Any]) -> stored.ActionProbes | None:
        """Targets are relative to the default pose. If they differ between two resets, they are randomized."""

        def drive(actions: list[stored.Vector]) -> Iterator[dict[str, float]]:
            self._after_a_step(0.0, state)  # A relative action depends on the state.
            for action in actions:
                self.spare.env.action_manager.process_action(self._tensor(action))
                self.spare.env.action_manager.apply_action()
                targets = self.spare.targets()
                yield {each.name: targets[each.name] - (each.default_pose or 0.0) for each in self.spec.joints or ()}

        first, second = (action_probes.driven(len(self.spec.joint_names), drive) for _ in range(2))
        return stored.ActionProbes(**first) if first == second else None

    def _after_a_step(self, action: float, state: dict[str, Any]) -> dict[str, stored.Vector]:
        self.spare.env.reset()
        self.spare.env.step(self._tensor([action] * (self.spec.output_width or 0)))
        return self._terms(state)

    def _terms(self, state: dict[str, Any]) -> dict[str, stored.Vector]:
        marks = self._tensor([state["joints"].get(name, 0.0) for name in self.spare.robot.joint_names])
        base = self._tensor(state["root"]), self._tensor(state["velocity"])
        numbers = iter(stored.as_vector(self.spare.observe(*base, self.spare.default_pose() + marks, marks)))
        return {term.name: [next(numbers) for _ in range(term.total_width or 0)] for term in self.spec.terms or ()}

    def _tensor(self, row: Sequence[float]) -> Any:
        return self.spare.env.action_manager.action.new_tensor([row])


def survey(build: Callable[[], ProbeableEnv]) -> ProbeResults:
    """Build a spare env, probe it and close it. Nothing is printed or compiled, and no global random stream moves."""
    import numpy as np
    import torch

    with contextlib.ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())
        stack.enter_context(torch.random.fork_rng(range(torch.cuda.device_count() * torch.cuda.is_initialized())))
        stack.enter_context(contextlib.redirect_stdout(io.StringIO()))
        stack.enter_context(torch.compiler.set_stance("force_eager"))  # One more batch size would take many seconds.
        torch.default_generator.manual_seed(0)
        spare = build()
        stack.callback(spare.env.close)
        return ProbeResults(spare)


def _varying(readings: list[dict[str, stored.Vector]]) -> set[str]:
    """The terms that do not read the same in all."""
    gaps = ((name, map(stored.gap, readings[0][name], each[name])) for each in readings for name in each)
    return {name for name, each in gaps if max(each, default=0) > _ROUNDING}
