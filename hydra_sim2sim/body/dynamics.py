"""Where two bodies' masses and joint constants differ. These cost a policy speed, so they only warn."""

import math
from collections.abc import Iterator, Mapping

from hydra_sim2sim.body import tolerances
from hydra_sim2sim.body.description import Body, Joint
from hydra_sim2sim.body.findings import BASE, WORLD, BodyFinding, Outcome, Unstated, millimetres
from hydra_sim2sim.body.inertia import ENTRIES, Inertial
from hydra_sim2sim.body.space import Pose, Vector, length, scale

_CONSTANTS = ("armature", "damping", "friction_loss", "stiffness", "foot_friction")
_NEGLIGIBLE = 1e-4
"""Of the robot's mass. Modellers give a link that is only a frame a token mass, to please their engine."""
_REACH = 0.1
"""In m: a link's size, to rank a centre of mass that has moved among the other differences."""
_EARTH = (0.0, 0.0, -9.81)


def dynamics(source: Body, target: Body, poses: Mapping[str | None, Pose]) -> Iterator[Outcome]:
    """`poses` takes each link of the source to its place in the target."""
    token = _NEGLIGIBLE * sum(joint.link.mass or 0 for joint in source.joints.values())
    if not (source.is_fixed or target.is_fixed):
        yield from _link(BASE, source.base.placed(poses[None]), target.base, token)
    for name, ours in source.joints.items():
        yield from _link(name, ours.link.placed(poses[name]), target.joints[name].link, token)
        yield from _constants(name, ours, target.joints[name])
    yield from _gravity(source.gravity, target.gravity)


def number(quantity: str, name: str, a: float | None, b: float | None, unit: str = "") -> Iterator[Outcome]:
    """Compare one value. That a side is silent is worth saying only if the other's value is not zero."""
    if a is None or b is None:
        if stated := a or b:
            yield Unstated(quantity, name, a is None, f"{stated:.4g}{unit}")
    elif not math.isclose(a, b, rel_tol=tolerances.RELATIVE, abs_tol=1e-9):
        share = abs(a - b) / max(abs(a), abs(b))
        yield BodyFinding(quantity, name, f"{a:.4g} against {b:.4g}{unit}", abs(a - b), share, source=a, target=b)


def _gravity(a: Vector | None, b: Vector | None) -> Iterator[Outcome]:
    """That a side is silent is worth saying only if the other's gravity is not the Earth's."""
    ours, theirs = a or _EARTH, b or _EARTH
    gap, size = math.dist(ours, theirs), max(length(ours), length(theirs))
    if gap <= tolerances.RELATIVE * size:
        return
    shown = [f"[{', '.join(f'{part + 0.0:.4g}' for part in each)}]" for each in (ours, theirs)]
    if a and b:
        yield BodyFinding("gravity", WORLD, f"{' against '.join(shown)} m/s^2", gap, gap / size, source=a, target=b)
    else:
        yield Unstated("gravity", WORLD, a is None, f"{shown[a is None]} m/s^2")


def _constants(name: str, ours: Joint, theirs: Joint) -> Iterator[Outcome]:
    for field in _CONSTANTS:
        yield from number(field.replace("_", " "), name, getattr(ours, field), getattr(theirs, field))
    if ours.gear and theirs.gear:
        yield from number("gear", name, abs(ours.gear), abs(theirs.gear))
    on_floor = ours.floor_friction, theirs.floor_friction
    if None not in on_floor and on_floor != (ours.foot_friction, theirs.foot_friction):
        yield from number("friction with the floor", name, *on_floor)


def _link(name: str, ours: Inertial, theirs: Inertial, token: float) -> Iterator[Outcome]:
    masses = [mass for mass in (ours.mass, theirs.mass) if mass is not None]
    if masses and max(masses) <= token:
        return
    yield from number("mass", name, ours.mass, theirs.mass, " kg")
    if len(masses) == 1 or (masses and min(masses) <= token):
        return
    for quantity, a, b in (("centre of mass", ours.com, theirs.com), ("inertia", ours.inertia, theirs.inertia)):
        if (a is None) != (b is None):
            yield Unstated(quantity, name, a is None)
    if ours.com and theirs.com and (gap := math.dist(ours.com, theirs.com)) > tolerances.LENGTH:
        text, share = f"{millimetres(gap)} apart", min(1.0, gap / _REACH)
        yield BodyFinding("centre of mass", name, text, gap, share, source=ours.com, target=theirs.com)
    if ours.inertia and theirs.inertia:
        # An inertia that has only grown with the mass is no further news.
        expected = [ours.inertia, scale(ours.inertia, masses[1] / masses[0] if masses else 1)]
        size = max(math.hypot(*ours.inertia), math.hypot(*theirs.inertia))
        if min(math.dist(each, theirs.inertia) for each in expected) > tolerances.RELATIVE * size + 1e-12:
            pairs = zip(ENTRIES, ours.inertia, theirs.inertia, strict=True)
            entry, x, y = max(pairs, key=lambda each: abs(each[1] - each[2]))
            gap, text = math.dist(ours.inertia, theirs.inertia), f"{x:.3g} against {y:.3g} kg m^2 in {entry}"
            small, large = sorted(sum(inertia[:3]) for inertia in (ours.inertia, theirs.inertia))
            text += f"; {float(f'{large / small:.2g}'):g} times as much overall" if 0 < 2 * small <= large else ""
            yield BodyFinding("inertia", name, text, gap, gap / size, source=ours.inertia, target=theirs.inertia)
