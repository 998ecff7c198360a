"""Replay a few poses in the engine that really runs, to see whether its feet go where they went in training."""

import math
from collections.abc import Callable, Iterable, Mapping

from hydra_sim2sim.body import tolerances
from hydra_sim2sim.body.findings import BodyFinding, Differences, Unstated, millimetres
from hydra_sim2sim.checks.vectors import as_vector, is_vector
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.values.keys import Value, plain

LocateFeet = Callable[[Value], Mapping[str, Value]]
"""Puts the robot in a pose and gives `{foot: [x, y, z]}`, in the base's frame and in m."""


def located(poses: Iterable[Value], locate_feet: LocateFeet) -> list[dict[str, Value]]:
    """What a run records."""
    probes = [{"pose": plain(pose), "feet": _feet(locate_feet, pose)} for pose in poses]
    if not probes:
        raise Sim2SimError("Foot probes need at least one pose.")
    return probes


def is_intact(probes: Value) -> bool:
    return isinstance(probes, list) and all(
        isinstance(probe, dict)
        and "pose" in probe
        and isinstance(probe.get("feet"), dict)
        and all(is_vector(position, 3) for position in probe["feet"].values())
        for probe in probes
    )


def foot_differences(probes: list[dict[str, Value]], locate_feet: LocateFeet) -> tuple[Differences, bool]:
    """Each foot's largest error over the poses, and whether any foot could be compared."""
    worst: dict[str, float] = {}
    unstated: dict[str, Unstated] = {}
    for probe in probes:
        source, target = probe["feet"], _feet(locate_feet, probe["pose"])
        for name in {**source, **target}:
            if name in source and name in target:
                worst[name] = max(worst.get(name, 0.0), math.dist(source[name], target[name]))
            else:
                unstated[name] = Unstated("foot probe", name, name not in source)
    findings = [_finding(name, gap) for name, gap in worst.items() if gap > tolerances.LENGTH]
    return Differences([*findings, *unstated.values()]), bool(worst)


def _finding(foot: str, gap: float) -> BodyFinding:
    text = f"up to {millimetres(gap)} from where it was in the same pose"
    return BodyFinding("foot", foot, text, gap, is_error=gap > tolerances.LENGTH_ERROR)


def _feet(locate_feet: LocateFeet, pose: Value) -> dict[str, list[float]]:
    given = locate_feet(plain(pose))
    feet = {str(name): as_vector(position) for name, position in given.items()} if hasattr(given, "items") else {}
    if not feet or not all(len(position) == 3 and all(map(math.isfinite, position)) for position in feet.values()):
        raise Sim2SimError("locate_feet must return {foot: [x, y, z]}, with finite numbers.")
    return feet
