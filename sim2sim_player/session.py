"""A policy and a robot that have been read and fitted to each other."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from hydra_sim2sim.deploy import open_bundle
from hydra_sim2sim.deploy.discovery import PathLike
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.policy.spec import PolicySpec
from hydra_sim2sim.report import Report
from hydra_sim2sim.report.lines import sentence
from hydra_sim2sim.values.keys import Value
from sim2sim_player.control.networks import Network
from sim2sim_player.control.terms import hears_command, unknown_terms, unused_options
from sim2sim_player.overrides import overridden, settled_keys
from sim2sim_player.robot import Robot, fit, load_robot

NetworkSource = PathLike | Callable[[np.ndarray], np.ndarray]
AT_LIMIT = 0.01
"""How near a joint's limit counts as on it, in rad."""


@dataclass(frozen=True)
class Session:
    """All that a rollout needs.

    Attributes:
        robot: The model.
        stated: The spec as the files and the overrides state it, with the place of each value.
        spec: That spec, fitted to the robot.
        network: The policy.
        command: Forward and sideways speed in m/s, and yaw rate in rad/s.
        notes: What was assumed, or changed in the model.
    """

    robot: Robot
    stated: PolicySpec
    spec: PolicySpec
    network: Network
    command: tuple[float, ...]
    notes: tuple[str, ...]


def prepare(
    bundle: PathLike | PolicySpec,
    robot: PathLike | Robot,
    *,
    command: Sequence[float] = (0.5, 0.0, 0.0),
    overrides: Mapping[str, Value] | None = None,
    allow: Sequence[str] = (),
    network: NetworkSource | None = None,
    obstacles: bool = False,
) -> Session:
    """Read a bundle and a model, and fit them to each other. The arguments are those of `play`."""
    if len(command) != 3 or not all(map(math.isfinite, command)):
        raise Sim2SimError(f"A command is three finite numbers: forward, sideways and yaw rate. Got {list(command)}.")
    robot = robot if isinstance(robot, Robot) else load_robot(robot, obstacles)
    overrides, report = overrides or {}, Report()
    if not isinstance(bundle, PolicySpec):
        opened = open_bundle(bundle, joints=robot.joints, allow=[*allow, *settled_keys(overrides)])
        bundle, report = opened.spec, opened.report
    stated = overridden(bundle, overrides)
    source = network or stated.network or ""
    missing = [] if source else ["network: the path of the ONNX or TorchScript file"]
    spec, notes = fit(stated, robot, [*missing, *unknown_terms(stated.terms or ())])
    said = [each for each in report.findings if each.level != "unchecked" and (each.level != "note" or not each.values)]
    notes = [*map(sentence, said), *_doubts(stated, overrides), *unused_options(spec), *notes, *robot.notes]
    notes += _unused_allowances(report, allow)
    return Session(robot, stated, spec, Network(source), tuple(command), tuple(notes))


def _doubts(spec: PolicySpec, overrides: Mapping[str, Value]) -> Iterator[str]:
    """Say what the files only stand in for, and what the player cannot show or judge."""
    terms = spec.terms or ()
    if "joints" in spec.assumed:
        yield "No file names the joints, so they are taken in the model's order."
    if assumed := sorted(spec.assumed - {"joints", *overrides}):
        yield f"No file states these, so they are assumed: {', '.join(assumed)}."
    guessed = spec.guessed - set(overrides)
    if named := [term for term in terms if term.name != term.kind and f"terms.{term.name}.kind" in guessed]:
        yield f"By their names alone, {', '.join(f'{term.name} is taken to be {term.kind}' for term in named)}."
    if spec.timestep and spec.control_period and (steps := round(spec.control_period / spec.timestep, 3)) % 1:
        longest = spec.control_period / math.ceil(steps)
        yield f"A timestep of {spec.timestep:g} s does not divide the control period, so at most {longest:g} s is used."
    if any(term.kind == "height_scan" for term in terms):
        yield "The height scan reads as if all the ground were level."
    if not (hears_command(terms) or (spec.motion and spec.motion.file)):
        yield "No term holds the command, so only falls are judged."


def _unused_allowances(report: Report, allow: Sequence[str]) -> Iterator[str]:
    allowed = Report(tuple(replace(each, outcome=None) for each in report.findings if each.outcome == "allowed"))
    for key in allow:
        if not any(each.outcome for each in allowed.judged([key]).findings):
            yield f"Allowing {key} has no effect: the bundle's files do not disagree there."


def pose_outside_limits(session: Session) -> Iterator[str]:
    """Give a sentence if the model's joints cannot reach the default pose."""
    names, pose = session.spec.joint_names, np.array([joint.default_pose for joint in session.spec.joints or ()])
    low, high = np.array([session.robot.stated[name].joint_limits for name in names]).T
    if (outside := (pose < low - AT_LIMIT) | (pose > high + AT_LIMIT)).any():
        yield f"The default pose is outside the model's joint limits at {some_names(names, outside)}."


def some_names(names: Sequence[str], chosen: np.ndarray) -> str:
    """Write the first few of the names that a boolean mask picks, and count the rest."""
    picked = [name for name, is_chosen in zip(names, chosen, strict=True) if is_chosen]
    return ", ".join(picked[:4]) + (f" and {len(picked) - 4} more" if picked[4:] else "")
