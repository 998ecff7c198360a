"""A policy and a robot that have been read and fitted to each other."""

import math
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from hydra_sim2sim.deploy import open_bundle
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.policy.spec import PolicySpec
from hydra_sim2sim.report import Report
from hydra_sim2sim.report.lines import sentence
from hydra_sim2sim.values.keys import Value
from sim2sim_player.control.networks import Network
from sim2sim_player.control.terms import unknown_terms
from sim2sim_player.overrides import overridden, settled_keys
from sim2sim_player.robot import Robot, fit, load_robot

Path = str | os.PathLike[str]
NetworkSource = Path | Callable[[np.ndarray], np.ndarray]
_GUESSES = {"joints": "No file names the joints, so they are taken in the model's order."}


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
    bundle: Path | PolicySpec,
    robot: Path | Robot,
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
    guesses = [_GUESSES.get(key, f"No file states {key}, so it is assumed.") for key in sorted(stated.assumed)]
    notes = [*map(sentence, said), *guesses, *notes, *robot.notes]
    return Session(robot, stated, spec, Network(source), tuple(command), tuple(notes))
