"""Replay a few poses in the engine that really runs, to see whether its feet go where they went in training."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping

from hydra_sim2sim.body import tolerances
from hydra_sim2sim.checks.stored import FootProbe, Vector, as_vector
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.report import Finding
from hydra_sim2sim.values.keys import Value, plain

LocateFeet = Callable[[Value], Mapping[str, Value]]
"""Puts the robot in a pose and gives `{foot: [x, y, z]}`, in the base's frame and in m."""


def located(poses: Iterable[Value], locate_feet: LocateFeet) -> list[dict[str, Value]]:
    """Locate the feet in each pose, and give the probes as a run stores them."""
    if probes := [{"pose": plain(pose), "feet": _feet(locate_feet, pose)} for pose in poses]:
        return probes
    raise Sim2SimError("Foot probes need at least one pose.")


def foot_findings(probes: list[FootProbe], locate_feet: LocateFeet) -> Iterator[Finding]:
    """Report each foot's largest error over the poses."""
    pairs = [(probe.feet, _feet(locate_feet, probe.pose)) for probe in probes]
    for foot in dict.fromkeys(foot for source, _ in pairs for foot in source):
        gaps = [math.dist(source[foot], target[foot]) for source, target in pairs if foot in source and foot in target]
        if not gaps:
            yield Finding("probes.feet", "unchecked", f"the env has no foot {foot}")
        elif max(gaps) > tolerances.LENGTH:
            reason = f"up to {1000 * max(gaps):.0f} mm from where it was in the same pose"
            yield Finding(
                "probes.feet", "error" if max(gaps) > tolerances.LENGTH_ERROR else "warning", reason, (), (foot,)
            )


def _feet(locate_feet: LocateFeet, pose: Value) -> dict[str, Vector]:
    given = locate_feet(plain(pose))
    feet = {str(name): as_vector(position) for name, position in given.items()} if hasattr(given, "items") else {}
    if not feet or not all(len(position) == 3 and all(map(math.isfinite, position)) for position in feet.values()):
        raise Sim2SimError("locate_feet must return {foot: [x, y, z]}, with finite numbers.")
    return feet
