"""`sim2sim-diff` on robot models: two files, or a file and a run that recorded its body."""

import math
from collections.abc import Iterator

from hydra_sim2sim.body import tolerances
from hydra_sim2sim.body.compare import compare_bodies
from hydra_sim2sim.body.dynamics import number
from hydra_sim2sim.body.findings import BASE, BodyFinding, Differences, Outcome, Unstated
from hydra_sim2sim.body.plain import to_plain
from hydra_sim2sim.contract.clauses import Clauses
from hydra_sim2sim.deploy.joint_names import respelled
from hydra_sim2sim.diff.request import Answer, Request, verdict
from hydra_sim2sim.diff.robots import Robot, is_model, read_model, read_run
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.text import count, short, table
from hydra_sim2sim.values.keys import Value

_SIDES = ("A", "B")


def answer(request: Request) -> Answer | None:
    paths = request.paths
    if request.each_bundle or not any(map(is_model, paths)):
        return None
    if len(paths) > 2:
        raise Sim2SimError("a robot model is compared with one other model or run. Give two paths.")
    if any(clauses != Clauses() for clauses in request.contract.added):
        raise Sim2SimError(
            "--allow, --contract and --framework apply to config keys, not to robot models. Leave them out."
        )
    if len(paths) == 1:
        return _describe(read_model(paths[0]))
    runs = {path: read_run(path) for path in paths if not is_model(path)}
    feet = [name for run in runs.values() for name in run.body.feet]
    a, b = (runs.get(path) or read_model(path, feet) for path in paths)
    if a.body.joints.keys().isdisjoint(b.body.joints):
        a, b = a.renamed(_without_prefix), b.renamed(_without_prefix)
    if a.body.joints.keys().isdisjoint(b.body.joints):
        b = b.renamed(lambda name: respelled([name], list(a.body.joints))[0])
    if a.body.joints.keys().isdisjoint(b.body.joints):
        raise Sim2SimError(
            f"no joint has the same name in {_sample(a)} and {_sample(b)}, so nothing was compared. "
            "If they are one robot, give its joints the same names; `sim2sim-diff MODEL` lists them."
        )
    results = (compare_bodies(x, y, sides=_SIDES, more=_settings(a, b)) for x in a.readings for y in b.readings)
    return _report(a, b, min(results, key=lambda differences: len(differences.findings)), request.everything)


def _without_prefix(joint: str) -> str:
    """`robot/hip` becomes `hip`. Attaching a robot to a scene, as mjlab does, prefixes its names."""
    return joint.rpartition("/")[2]


def _report(a: Robot, b: Robot, differences: Differences, everything: bool) -> Answer:
    errors, warnings = differences.errors(), differences.warnings(in_full=everything)
    unchecked = differences.unchecked()
    if a.actuators != b.actuators and sorted(a.actuators) == sorted(b.actuators):
        unchecked.append("the action's order (A and B list their actuators in different orders)")
    lines = [f"A: {_heading(a)}", f"B: {_heading(b)}"]
    for title, notes in {"errors": errors, "warnings, A against B": warnings, "unchecked": unchecked}.items():
        lines += [f"{title}:", *(f"  {note}" for note in notes)] if notes else []
    words = verdict(not errors, warned=len(warnings), unchecked=len(unchecked))
    counts = f"{count(len(errors), 'error')}, {len(warnings)} warned, {len(unchecked)} unchecked"
    lines.append(f"{words}: {counts}; {count(len(a.body.joints.keys() & b.body.joints.keys()), 'joint')} compared.")
    document = {
        "compatible": not errors,
        "files": [str(a.file), str(b.file)],
        "errors": errors,
        "warnings": warnings,
        "unchecked": unchecked,
        "findings": list(map(_entry, differences.findings)),
    }
    return Answer("\n".join(lines), document, compatible=not errors)


def _entry(finding: BodyFinding) -> dict[str, Value]:
    level = "error" if finding.is_error else "warning"
    values = {} if finding.source is None else {"a": finding.source, "b": finding.target}
    return {"level": level, "quantity": finding.quantity, "name": finding.name, "text": finding.text, **values}


def _describe(robot: Robot) -> Answer:
    rows = [
        (
            name,
            joint.type,
            f"after {joint.parent or BASE}",
            "" if joint.link.mass is None else f"{joint.link.mass:.4g} kg",
        )
        for name, joint in robot.body.joints.items()
    ]
    return Answer("\n".join([_heading(robot), *table(rows)]), {"file": str(robot.file), "body": to_plain(robot.body)})


def _heading(robot: Robot) -> str:
    return f"{short(robot.file)} ({count(len(robot.body.joints), 'joint')})"


def _sample(robot: Robot) -> str:
    names = list(robot.body.joints)
    return f"{short(robot.file)} ({', '.join(names[:2])}{', ...' if names[2:] else ''})"


def _settings(a: Robot, b: Robot) -> Iterator[Outcome]:
    """Limits, gains and the keyframes that both have, to the tolerances of a file and not of one engine's floats."""
    joints = a.body.joints.keys() & b.body.joints.keys()
    for field in (field for field in a.settings if field in b.settings):
        ours, theirs = a.settings[field], b.settings[field]
        for name in (name for name in {**ours, **theirs} if name in joints or (name in ours and name in theirs)):
            is_slide = name in joints and a.body.joints[name].type == "slide"
            if field in ("kp", "kd"):
                yield from number(field, name, ours.get(name), theirs.get(name))
            elif field == "force_limits":
                unit = "" if name not in joints else " N" if is_slide else " N m"
                yield from _values("force limit", name, ours.get(name), theirs.get(name), unit, 0.0)
            else:
                unit, tolerance = (" m", tolerances.LENGTH) if is_slide else (" rad", tolerances.ANGLE)
                quantity = "range" if field == "joint_limits" else field
                yield from _values(quantity, name, ours.get(name), theirs.get(name), unit, tolerance)


def _values(quantity: str, name: str, a: Value, b: Value, unit: str, tolerance: float) -> Iterator[Outcome]:
    """Compare two numbers or two ranges: to `tolerance`, or relatively if that is 0."""
    if a is None or b is None:
        yield Unstated(quantity, name, a is None)
        return
    pairs = list(zip(a, b, strict=True)) if isinstance(a, list | tuple) else [(a, b)]
    relative = 0.0 if tolerance else tolerances.RELATIVE
    gaps = [
        (abs(x - y), max(abs(x), abs(y)))
        for x, y in pairs
        if not math.isclose(x, y, rel_tol=relative, abs_tol=tolerance)
    ]
    if gaps:
        gap, size = max(gaps)
        text = f"{_spelled(a, not tolerance)} against {_spelled(b, not tolerance)}{unit}"
        yield BodyFinding(quantity, name, text, gap, 1.0 if math.isinf(gap) else gap / size, source=a, target=b)


def _spelled(value: Value, is_force: bool) -> str:
    if not isinstance(value, list | tuple):
        return f"{value:.4g}"
    return f"{value[1]:.4g}" if is_force and value[0] == -value[1] else f"[{value[0]:.4g}, {value[1]:.4g}]"
