"""Play many suspects at once, and give each one number for how badly it does."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from sim2sim_player.control.actions import Actuation
from sim2sim_player.diagnosis.repair import Suspect
from sim2sim_player.engines.base import Dynamics
from sim2sim_player.integration import stabilize
from sim2sim_player.rollout import rollout
from sim2sim_player.session import Session
from sim2sim_player.trace import Trace

FALL = 2.0
"""The least that a fall costs. A good walk costs about 0.2."""
_COARSE = 0.004
"""The timestep that is fine enough to sort repairs by, in s."""
_BATCH = 256


@dataclass(frozen=True)
class Trial:
    """How a suspect is played.

    Attributes:
        seconds: The length of an episode.
        commands: It plays one episode under each.
        is_coarse: Whether a longer timestep will do.
    """

    seconds: float
    commands: Sequence[Sequence[float]]
    is_coarse: bool = True


def costs(
    session: Session, suspects: Sequence[Suspect], trial: Trial, tick: Callable[[], None]
) -> dict[Suspect, float]:
    """Play each suspect in MuJoCo, and give its mean cost. `tick` is called at every step."""
    timestep = max(session.spec.timestep or 0, _COARSE * trial.is_coarse)
    batches: dict[object, list[Suspect]] = {}
    known: dict[object, object] = {}
    for each in suspects:  # A batch shares its timestep and integrator, and one suspect must not change another's.
        spec = each.spec
        gains = frozenset((joint.name, joint.kp, joint.kd, joint.armature) for joint in spec.joints or ())
        if (gains, spec.control_period) not in known:
            known[gains, spec.control_period] = _integration(each, timestep)
        batches.setdefault((spec.control_period, known[gains, spec.control_period]), []).append(each)
    found: dict[Suspect, float] = {}
    for whole in batches.values():
        for batch in (whole[start : start + _BATCH] for start in range(0, len(whole), _BATCH)):
            specs = {each: replace(each.spec, timestep=timestep) for each in batch}
            variants = [each.variant(specs[each], command) for each in batch for command in trial.commands]
            traces = rollout(
                session.robot, variants, session.network, episodes=1, seconds=trial.seconds, progress=lambda _: tick()
            )
            means = np.reshape([cost(trace) for trace in traces], (len(batch), -1)).mean(axis=1)
            found |= dict(zip(batch, means.tolist(), strict=True))
    return found


def cost(trace: Trace) -> float:
    """Sum up one episode: its distance from the command or the clip, its tilt and its wobble. A fall costs most."""
    lasted = np.isfinite(trace.tilt).mean()
    if trace.falls or lasted < 1:
        return float(FALL * (2 - lasted))
    late = trace.time >= min(1.0, trace.seconds / 2)
    velocity, weights = trace.velocity[late, 0], np.array([1, 1, 0.5])
    if trace.clip_error is not None:
        return float(2 * trace.clip_error[late].mean() + trace.tilt[late].mean())
    error = np.linalg.norm((velocity.mean(axis=0) - trace.command) * weights)
    wobble = np.linalg.norm(velocity.std(axis=0) * weights)
    return float(min(FALL, error + 0.5 * wobble + trace.tilt[late].mean()))


def _integration(suspect: Suspect, timestep: float) -> tuple[int, float]:
    """The integrator and the timestep that a suspect would get if it were played alone."""
    robot, one = suspect.robot, np.ones(1)
    own, option = Actuation([suspect.spec], robot, one, one), copy(robot.model.opt)
    option.integrator = robot.scene.option.integrator
    dynamics = Dynamics(own.stiffness, own.damping, own.force_limits, own.armature, one, one, 0 * one)
    stabilize(option, robot, dynamics, robot.standing(own.default_pose[0]), timestep, suspect.spec.control_period or 0)
    return int(option.integrator), option.timestep
