"""Where two bodies' masses, joint constants and actuators differ. Most of these only cost a policy speed."""

import math
from collections.abc import Mapping

import numpy as np

from hydra_sim2sim.body import tolerances
from hydra_sim2sim.body.description import Body, Joint, Link, Numbers
from hydra_sim2sim.body.inertia import placed
from hydra_sim2sim.body.space import Pose, length
from hydra_sim2sim.body.tally import BASE, Tally

_CONSTANTS = ("armature", "damping", "friction_loss", "stiffness", "velocity_limit", "foot_friction")
_MEANING = ("target_scale", "target_offset", "integrator", "velocity_target")
"""The entries of a servo's force law that change what its control means."""
_NEGLIGIBLE = 1e-4
"""Of the robot's mass. Modellers give a link that is only a frame a token mass, to please their engine."""
_EARTH = (0.0, 0.0, -9.81)


def compare_dynamics(source: Body, target: Body, poses: Mapping[str | None, Pose], tally: Tally) -> None:
    """Compare two bodies that have the same joints. `poses` takes each link of the source to the target's."""
    token = _NEGLIGIBLE * sum(joint.mass or 0 for joint in source.joints.values())
    if False not in (source.base.floating, target.base.floating):
        _link(BASE, placed(source.base, poses[None]), target.base, token, tally)
    # A model of motors leaves the loop to its code, so the same robot may have servos throughout. A few are a slip.
    drives = [{_control(ours), _control(target.joints[name])} for name, ours in source.joints.items()]
    keeps_some = {"motor"} in drives or {"servo"} in drives
    for name, ours in source.joints.items():
        theirs = target.joints[name]
        _link(name, placed(ours, poses[name]), theirs, token, tally)
        _drive(name, ours, theirs, keeps_some, tally)
        for field in _CONSTANTS:
            tally.numbers(field, name, getattr(ours, field), getattr(theirs, field))
        on_floor = ours.floor_friction, theirs.floor_friction
        if None not in on_floor and on_floor != (ours.foot_friction, theirs.foot_friction):
            tally.numbers("floor_friction", name, *on_floor)
    # That a side is silent about its world is worth saying only if the other's is unusual.
    a, b = source.gravity or _EARTH, target.gravity or _EARTH
    if math.dist(a, b) > tolerances.RELATIVE * max(length(a), length(b)):
        tally.numbers("gravity", "", source.gravity, target.gravity)
    if {*(source.physics or ())} != {*(target.physics or ())} and tally.both(
        "physics", "", source.physics, target.physics
    ):
        tally.add("physics", "", "warning", values=(source.physics, target.physics))


def _drive(name: str, ours: Joint, theirs: Joint, keeps_some: bool, tally: Tally) -> None:
    if 0 in (gears := (ours.gear, theirs.gear)):
        if tally.both("actuator", name, *(each if each is None else bool(each) for each in gears)) and any(gears):
            tally.add("actuator", name, "error", f"none in {tally.sides[gears.index(0)]}")
    # With no gear, as in a URDF, a positive command drives a joint along its axis.
    elif (ours.gear or bool(ours.axis)) * (theirs.gear or bool(theirs.axis)) < 0:
        tally.add("actuator", name, "error", "reversed by the sign of its gear or gain")
    controls, ranges = (_control(ours), _control(theirs)), [ours.control_range, theirs.control_range]
    if are_servos := None not in ranges:
        ranges = [each or (-math.inf, math.inf) for each in ranges]
    if ours.gear and theirs.gear and controls != ("servo", "servo"):  # A servo's gear is in its gains and its target.
        tally.numbers("gear", name, abs(ours.gear), abs(theirs.gear))
    if {*controls} == {"motor", "servo"}:
        reason = "the control is a force in one model and a target in the other"
        tally.add("force_law", name, "error" if keeps_some else "warning", reason, controls)
        return
    tally.numbers("control_range", name, ranges[0], ranges[1], tolerances.ANGLE)
    if tally.both("force_law", name, ours.force_law, theirs.force_law):
        tally.entries("force_law", name, _law(ours), _law(theirs), _MEANING if are_servos else ())


def _control(joint: Joint) -> str | None:
    """Tell what drives a joint, if anything does and its body says so."""
    if not joint.gear or joint.force_law is None:
        return None
    return "motor" if joint.control_range is None else "servo"


def _law(joint: Joint) -> dict[str, Numbers]:
    """Give the force law with a servo's target at the joint. Behind a gear of 2, a control means half the angle."""
    gear = abs(joint.gear or 1) if _control(joint) == "servo" else 1
    law = {"target_scale": (1.0,), **(joint.force_law or {})}
    return law | {name: tuple(x / gear for x in law[name]) for name in ("target_scale", "target_offset") if name in law}


def _link(name: str, ours: Link, theirs: Link, token: float, tally: Tally) -> None:
    masses = [mass for mass in (ours.mass, theirs.mass) if mass is not None]
    if not masses or max(masses) > token:
        tally.numbers("mass", name, ours.mass, theirs.mass)
    if len(masses) == 1 or (masses and min(masses) <= token):
        return
    if tally.both("com", name, ours.com, theirs.com):
        gap = math.dist(ours.com or (), theirs.com or ())
        if gap > tolerances.LENGTH:
            tally.add("com", name, "warning", values=(ours.com, theirs.com), share=min(1, 10 * gap))
    if tally.both("inertia", name, ours.inertia, theirs.inertia):
        a, b = np.array(ours.inertia), np.array(theirs.inertia)
        grown = a * (masses[1] / masses[0] if masses else 1)  # An inertia that has only grown with the mass is no news.
        gap, size = min(length(a - b), length(grown - b)), max(length(a), length(b))
        if gap > tolerances.RELATIVE * size + 1e-12:
            tally.add("inertia", name, "warning", values=(ours.inertia, theirs.inertia), share=length(a - b) / size)
