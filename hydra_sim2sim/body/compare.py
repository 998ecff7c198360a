"""Compare two bodies by meaning. NumPy is imported only when that is done."""

from msgspec.structs import replace

from hydra_sim2sim.body.description import Body
from hydra_sim2sim.body.tally import Tally
from hydra_sim2sim.joints import match_joints
from hydra_sim2sim.report import Report, combine


def compare_bodies(source: Body, target: Body, *, sides: tuple[str, str] = ("source", "target")) -> Report:
    """Compare two robots' geometry, masses, actuators and sensors.

    A joint that only one side has is reported, and welded at zero so that the rest can still be compared.

    Args:
        source: The reference. Findings use its names for the joints.
        target: The body to hold against it.
        sides: What the findings call the two.

    Returns:
        Findings with keys under `body.`, such as `body.axis`, whose subjects are joints, feet or sensors.
    """
    names = match_joints(target.joints, source.joints)
    readings = [(a, b.renamed(names)) for a in (source, source.weighed) if a for b in (target, target.weighed) if b]
    return min((each for a, b in readings for each in _comparisons(a, b, sides)), key=_weight)


def _weight(report: Report) -> list[int]:
    """Of several ways to read or place two bodies, the one that fits best is meant."""
    return [sum(len(each.subjects) or 1 for each in report.labelled(level)) for level in ("error", "warning")]


def _comparisons(source: Body, target: Body, sides: tuple[str, str]) -> list[Report]:
    from hydra_sim2sim.body.dynamics import compare_dynamics
    from hydra_sim2sim.body.geometry import Geometry, starts
    from hydra_sim2sim.body.inertia import welded

    shared = Tally(sides, checked=["body.joints"])
    _extras(source, target, sides[0], shared)
    _extras(target, source, sides[1], shared)
    if (source.joints or target.joints) and source.joints.keys().isdisjoint(target.joints):
        return [shared.report()]  # Two whole robots would be compared as bases.
    source, target = welded(source, target.joints), welded(target, source.joints)
    source, target = _completed(source, target, sides[0], shared), _completed(target, source, sides[1], shared)
    reports = []
    for start in starts(source.base, target.base):
        compare_dynamics(source, target, Geometry(source, target, start, tally := Tally(sides)).poses, tally)
        reports.append(combine(shared.report(), tally.report()))
    return reports


def _extras(own: Body, other: Body, side: str, tally: Tally) -> None:
    """Report the joints that only `own` has, and the parts of its model that are not described."""
    driven = {name for name, joint in own.joints.items() if joint.gear}
    # If it only adds passive joints, such as backlash to test a policy with, the rest of the robot is the same.
    is_mild = driven and driven <= other.joints.keys() <= own.joints.keys()
    for name in (name for name in own.joints if name not in other.joints):
        reason = f"only in {side}{', with no actuator' if is_mild else ''}"
        tally.add("joints", name, "warning" if is_mild else "error", reason)
    for name in own.apart:
        tally.add("joints", name, "unchecked", "no part of the robot")
    if own.coupled:
        tally.add("coupling", "", "unchecked", "constraints, tendons and actuators off the joints are not compared")
    if any(joint.type == "free" for joint in own.joints.values()):
        tally.add("sole", "", "unchecked", "the actuated joints are not on one floating base")


def _completed(own: Body, other: Body, side: str, tally: Tally) -> Body:
    """Give `own` the other's parents and types where it omits them. Those that are not the default are unchecked."""
    fields = sorted(own.omitted - other.omitted)
    joints = {}
    for name in (other if "parent" in fields else own).joints:  # Each joint comes after its parent.
        joints[name] = replace(own.joints[name], **{field: getattr(other.joints[name], field) for field in fields})
        for field in (field for field in fields if getattr(joints[name], field) != getattr(own.joints[name], field)):
            tally.add(field, name, "unchecked", f"not stated in {side}")
    return replace(own, joints=joints)
