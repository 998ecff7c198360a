"""A policy and a robot that have been read and fitted to each other."""

import math
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.policy.spec import PolicySpec
from hydra_sim2sim.values.keys import Value
from sim2sim_player.control.networks import Network
from sim2sim_player.overrides import overridden
from sim2sim_player.robot import Robot, fit, load_robot

Path = str | os.PathLike[str]
NetworkSource = Path | Callable[[np.ndarray], np.ndarray]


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
) -> Session:
    """Read a bundle and a model, and fit them to each other. The arguments are those of `play`."""
    if len(command) != 3 or not all(map(math.isfinite, command)):
        raise Sim2SimError(f"A command is three finite numbers: forward, sideways and yaw rate. Got {list(command)}.")
    robot = robot if isinstance(robot, Robot) else load_robot(robot)
    assert isinstance(bundle, PolicySpec)
    stated = overridden(bundle, overrides or {})
    spec, notes = fit(stated, robot)
    source = network or spec.network
    if not source:
        raise Sim2SimError("The bundle holds no ONNX or TorchScript file. Name one with --set network=FILE.")
    return Session(robot, stated, spec, Network(source), tuple(command), (*robot.notes, *notes))
