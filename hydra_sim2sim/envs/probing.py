"""Probe a spare env: which joint each observed number is, what it observes in two states, and how it is driven."""

import contextlib
import io
import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import msgspec

from hydra_sim2sim.checks.action_probes import driven
from hydra_sim2sim.checks.stored import ActionProbes, ObservationProbe, Probes, Vector, as_vector, gap
from hydra_sim2sim.envs.managed import ManagedEnv
from hydra_sim2sim.joints import match_joints
from hydra_sim2sim.policy.spec import PolicySpec, Term

_HIGH_UP = (0.3, -0.2, 50.0)
"""In m. Up here no foot touches the ground and no ray finds it, so the terrain plays no part."""
_ROUNDING = 1e-4


class ProbedState(msgspec.Struct, forbid_unknown_fields=True):
    """A state of the robot. Each joint's number is both its angle from the default pose and its speed."""

    quaternion: tuple[float, ...]
    velocity: tuple[float, ...]
    joints: dict[str, float]


class Survey:
    """What probing a spare env has shown.

    Attributes:
        spare: The env that was probed.
        spec: Its description.
        restless: The terms that are no function of the state, such as commands and clocks.
        probed: The terms that are, and that differ between the states.
        probes: The probes, in which all other terms read as zero.
    """

    def __init__(self, spare: ManagedEnv, states: Sequence[ProbedState] = ()) -> None:
        """Probe a spare in the states that a run recorded, or else in two that are tilted and moving."""
        self.spare, self.spec = spare, spare.spec()
        marks = {name: round(0.05 + 0.003 * index, 6) for index, name in enumerate(spare.robot.joint_names)}
        marked = ProbedState((0.9, 0.1, -0.3, 0.3), (0.5, -0.3, 0.2, 0.4, -0.7, 0.9), marks)
        other = ProbedState(
            (0.7, -0.5, 0.1, -0.5), (-0.8, 0.6, -0.1, -1.1, 0.3, 0.6), {n: -m for n, m in marks.items()}
        )
        self.restless = _varying([self._after_a_step(action, marked) for action in (0.0, 0.3, -0.3)])
        self._marks, self._moved = marks, self._terms(marked)
        self._unmoved = self._terms(msgspec.structs.replace(marked, joints={}))
        readings = [self._terms(state) for state in states or (marked, other)]
        self.probed = _varying(readings) - self.restless
        vectors = [
            [value if name in self.probed else 0.0 for name in each for value in each[name]] for each in readings
        ]
        observations = [
            ObservationProbe(state, {self.spec.group: vector})
            for state, vector in zip(states or (marked, other), vectors, strict=True)
        ]
        self.probes = Probes(observations, actions=self._action_probes(marked) if self.spec.joints else None)

    def measured(self, spec: PolicySpec) -> PolicySpec:
        """Give each term of `spec` that reads joints the joints that it was seen to read, in their order."""
        return replace(spec, terms=tuple(replace(term, joints=self._joints(term)) for term in spec.terms or ()))

    def _joints(self, term: Term) -> tuple[str, ...] | None:
        """Every joint was moved by an amount of its own, so a number that moved by that amount is that joint's."""
        before, after = self._unmoved[term.name], self._moved[term.name]
        moves = [(b - a) / (k or 1) for a, b, k in zip(before, after, (term.scale or (1,)) * len(after), strict=False)]
        names = [name for move in moves for name, mark in self._marks.items() if abs(move - mark) < _ROUNDING]
        return tuple(names[: term.width]) if len(names) == len(moves) else None

    def _action_probes(self, state: ProbedState) -> ActionProbes | None:
        """Targets are relative to the default pose. If they differ between two resets, they are randomized."""

        def drive(actions: list[Vector]) -> Iterator[dict[str, float]]:
            self.spare.env.reset()
            self._terms(state)  # A relative action depends on the state.
            for action in actions:
                self.spare.env.action_manager.process_action(self._tensor(action))
                self.spare.env.action_manager.apply_action()
                targets = self.spare.targets()
                yield {each.name: targets[each.name] - (each.default_pose or 0.0) for each in self.spec.joints or ()}

        first, second = (driven(len(self.spec.joint_names), drive) for _ in range(2))
        return ActionProbes(**first) if first == second else None

    def _after_a_step(self, action: float, state: ProbedState) -> dict[str, Vector]:
        self.spare.env.reset()
        self.spare.env.step(self._tensor([action] * (self.spec.output_width or 0)))
        return self._terms(state)

    def _terms(self, state: ProbedState) -> dict[str, Vector]:
        spare, matches = self.spare, match_joints(self.spare.robot.joint_names, state.joints)
        offsets = self._tensor([state.joints.get(matches.get(name, ""), 0.0) for name in spare.robot.joint_names])
        root, velocity = self._tensor([*_HIGH_UP, *state.quaternion]), self._tensor(state.velocity)
        numbers = iter(as_vector(spare.observe(root, velocity, spare.default_pose() + offsets, offsets)))
        return {term.name: [next(numbers) for _ in range(term.total_width or 0)] for term in self.spec.terms or ()}

    def _tensor(self, row: Sequence[float]) -> Any:
        return self.spare.env.action_manager.action.new_tensor([row])


def _varying(readings: list[dict[str, Vector]]) -> set[str]:
    """The terms that do not read the same in all."""
    first = readings[0]
    return {name for each in readings for name in each if max(map(gap, first[name], each[name]), default=0) > _ROUNDING}


@contextlib.contextmanager
def unnoticed() -> Iterator[None]:
    """Keep what happens inside from printing or compiling, and from moving any global random stream."""
    import numpy as np
    import torch

    states = random.getstate(), np.random.get_state()
    devices = range(torch.cuda.device_count()) if torch.cuda.is_initialized() else ()
    eager = torch.compiler.set_stance  # Compiling an env's kernels for one more batch size takes many seconds.
    with torch.random.fork_rng(devices), eager("force_eager"), contextlib.redirect_stdout(io.StringIO()):
        torch.default_generator.manual_seed(0)
        try:
            yield
        finally:
            random.setstate(states[0])
            np.random.set_state(states[1])
