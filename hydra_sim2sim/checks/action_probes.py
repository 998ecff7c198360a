"""Replay a few actions through the code that turns them into joint targets, and name how it has changed."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from hydra_sim2sim.checks.stored import ActionProbes, as_vector, gap
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.joints import match_joints
from hydra_sim2sim.report import Finding
from hydra_sim2sim.text import count
from hydra_sim2sim.values.keys import Value, plain

Drive = Callable[[list[list[float]]], Value]
"""Applies actions from a reset, one a control step, and gives each step's `{joint: target}`, or a vector."""

_HOLD = 5
"""Steps for which each action is held, so that a delay of up to four can be measured."""
_SMALL, _LARGE = 0.25, 10.0
"""The small actions stay inside any clip. The large ones reach all but those that only guard against a blow-up."""
_ZERO, _SAME, _DISTINCT, _HIGH, _LOW = range(5)
"""The places of the actions in a record."""


def driven(action_dim: int, drive: Drive) -> dict[str, Value]:
    """Drive the joints, and give the probes as a run stores them.

    The actions are zero, the same for all joints, another for each, and large both ways.
    """
    if type(action_dim) is not int or action_dim < 1:
        raise Sim2SimError(f"Action probes take the width of the action, not {action_dim!r}.")
    distinct = [round(-_SMALL * (index + 1) / (2 * action_dim), 6) for index in range(action_dim)]
    actions = [[0.0] * action_dim, [_SMALL] * action_dim, distinct, [_LARGE] * action_dim, [-_LARGE] * action_dim]
    outputs = joint_outputs(actions, _HOLD, drive)
    if not all(math.isfinite(value) for series in outputs.values() for value in series):
        raise Sim2SimError("drive gave a NaN or an infinite value.")
    if all(len(set(series)) == 1 for series in outputs.values()):
        raise Sim2SimError("drive gave the same values for every action, so it would show nothing.")
    return {"actions": actions, "hold": _HOLD, "outputs": outputs}


def action_findings(probes: ActionProbes, target: dict[str, list[float]], tolerance: float) -> Iterator[Finding]:
    """Compare a run's probes with the target's `joint_outputs`. Report each kind of difference, with its joints."""
    source, names = probes.outputs, match_joints(target, probes.outputs)
    target = {names.get(name, name): series for name, series in target.items()}
    ours = {name: _Response(series, probes) for name, series in source.items()}
    for name in {**source, **target}:
        if name not in source or name not in target:
            reasons = [f"only the {'source' if name in source else 'target'} drives it"]
        else:
            theirs = _Response(target[name], probes)
            differs = max(map(gap, source[name], target[name])) > tolerance or _reads_another(ours[name], theirs)
            reasons = ([*_causes(ours, name, theirs, tolerance)] or [_worst(ours[name], theirs)]) if differs else []
        yield from (Finding("probes.actions", "error", reason, subjects=(name,)) for reason in reasons)


@dataclass(frozen=True)
class _Response:
    """One joint's value at every step."""

    series: list[float]
    probes: ActionProbes

    def settled(self, action: int) -> float:
        return self.series[(action + 1) * self.probes.hold - 1]

    def change(self, action: int) -> float:
        return self.settled(action) - self.settled(_ZERO)

    @property
    def scale(self) -> float:
        return self.change(_SAME) / self.probes.actions[_SAME][0]

    @property
    def input(self) -> float:
        """Its own element of the action that differs for every joint, whatever its scale."""
        return self.change(_DISTINCT) / self.scale if self.scale else math.nan

    @property
    def moves(self) -> list[int]:
        """The steps at which it changes, counted from the first action that is not zero."""
        steps = itertools.pairwise(self.series[self.probes.hold - 1 : 2 * self.probes.hold])
        return [step for step, (before, after) in enumerate(steps) if gap(before, after) > 1e-6]


def _reads_another(ours: _Response, theirs: _Response) -> bool:
    """Neighbours in a wide action are so close that, after a small scale, swapping them stays within the tolerance.

    An equal scale shows that the difference is not noise.
    """
    spacing = abs(ours.probes.actions[_DISTINCT][0])
    return math.isclose(ours.scale, theirs.scale, rel_tol=1e-4) and abs(ours.input - theirs.input) > spacing / 2


def _causes(source: dict[str, _Response], name: str, theirs: _Response, tolerance: float) -> Iterator[str]:
    ours = source[name]
    if not all(map(math.isfinite, theirs.series)):
        return
    if ours.moves and theirs.moves and ours.moves[0] != theirs.moves[0]:
        yield f"delay: source {count(ours.moves[0], 'step')}, target {theirs.moves[0]}"
    if len(ours.moves) > 1 or len(theirs.moves) > 1:  # It has not settled, so its scale cannot be read.
        if min(len(ours.moves), len(theirs.moves)) == 1:
            yield f"filter: only the {'source' if len(ours.moves) > 1 else 'target'} smooths the action"
        return
    if gap(ours.settled(_ZERO), theirs.settled(_ZERO)) > tolerance:
        yield f"offset: source {ours.settled(_ZERO):.4g}, target {theirs.settled(_ZERO):.4g}"
    if not theirs.moves:
        yield from [f"the target ignores the action for at least {ours.probes.hold} steps"] if ours.moves else []
        return
    if not math.isclose(ours.input, theirs.input, abs_tol=1e-4):
        others = [other for other in source if math.isclose(source[other].input, theirs.input, abs_tol=1e-4)]
        if not others:
            return  # It is not linear.
        yield f"order: the target gives it the action that the source gives {others[0]}"
    if not math.isclose(ours.scale, theirs.scale, rel_tol=tolerance):
        yield f"scale: source {ours.scale:.4g}, target {theirs.scale:.4g}"
    for action in (_HIGH, _LOW) if ours.scale and theirs.scale else ():
        a, b = ours.change(action) / ours.scale, theirs.change(action) / theirs.scale
        if gap(a, b) > tolerance:
            yield f"clip: an action of {ours.probes.actions[action][0]:g} counts as: source {a:.4g}, target {b:.4g}"
            return


def _worst(ours: _Response, theirs: _Response) -> str:
    step = max(range(len(ours.series)), key=lambda step: gap(ours.series[step], theirs.series[step]))
    return f"at step {step} of the probe, source {ours.series[step]:.4g}, target {theirs.series[step]:.4g}"


def joint_outputs(actions: list[list[float]], hold: int, drive: Drive) -> dict[str, list[float]]:
    """Hold each action for some steps, and give each joint's value at every step.

    The places of a vector are named `output[i]`.
    """
    steps = [list(action) for action in actions for _ in range(hold)]
    rows = plain(list(given) if isinstance(given := drive(steps), Iterator) else given)
    if isinstance(rows, list) and len(rows) == len(steps):
        named = [
            row if isinstance(row, dict) else {f"output[{i}]": value for i, value in enumerate(as_vector(row))}
            for row in rows
        ]
        if named[0] and all(row.keys() == named[0].keys() for row in named):
            outputs = {str(name): as_vector([row[name] for row in named]) for name in named[0]}
            if all(len(series) == len(steps) for series in outputs.values()):
                return outputs
    raise Sim2SimError(
        f"drive must return a list with a {{joint: number}} or a vector for each of its {len(steps)} actions."
    )
