"""`sim2sim-diff` on robot models: two files, or a file and a run that recorded its body."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from hydra_sim2sim.body import tolerances
from hydra_sim2sim.body.compare import compare_bodies
from hydra_sim2sim.body.dynamics import number
from hydra_sim2sim.body.findings import Differences, Finding, Unstated
from hydra_sim2sim.diff.robots import Robot, is_model, read_model, read_run
from hydra_sim2sim.text import count
from hydra_sim2sim.values.keys import Value

_SIDES = ("A", "B")


@dataclass(frozen=True)
class ModelDiff:
    a: Robot
    b: Robot
    differences: Differences

    @property
    def joints(self) -> int:
        return len(self.a.body.joints.keys() & self.b.body.joints.keys())

    @property
    def compatible(self) -> bool:
        return not self.differences.errors()

    @property
    def unchecked(self) -> list[str]:
        lines = self.differences.unchecked(*_SIDES)
        if self.a.actuators != self.b.actuators and sorted(self.a.actuators) == sorted(self.b.actuators):
            lines.append("the action's order (A and B list their actuators in different orders)")
        return lines

    def as_text(self, in_full: bool = False) -> str:
        groups = {
            "errors": self.differences.errors(),
            "warnings (A against B)": self.differences.warnings(in_full=in_full),
            "unchecked": self.unchecked,
        }
        lines = [line for name, notes in groups.items() if notes for line in (f"{name}:", *(f"  {n}" for n in notes))]
        errors, warnings, unchecked = map(len, groups.values())
        counts = f"{count(errors, 'error')}, {count(warnings, 'warning')}, {unchecked} unchecked"
        verdict = "Compatible" if self.compatible else "Incompatible"
        return "\n".join([*lines, f"{verdict}: {counts}, over {count(self.joints, 'joint')} in common."])

    def as_json(self) -> dict[str, Value]:
        findings = [
            {
                "level": "error" if each.is_error else "warning",
                "quantity": each.quantity,
                "name": each.name,
                "text": each.text,
                **({} if each.source is None else {"a": each.source, "b": each.target}),
            }
            for each in self.differences.findings
        ]
        return {
            "compatible": self.compatible,
            "errors": self.differences.errors(),
            "warnings": self.differences.warnings(in_full=True),
            "unchecked": self.unchecked,
            "findings": findings,
        }


def diff_models(source: Path, target: Path) -> ModelDiff:
    runs = {path: read_run(path) for path in (source, target) if not is_model(path)}
    feet = [name for run in runs.values() for name in run.body.feet]
    a, b = (runs.get(path) or read_model(path, feet) for path in (source, target))
    if a.body.joints.keys().isdisjoint(b.body.joints):
        a, b = a.without_prefixes(), b.without_prefixes()
    results = (compare_bodies(x, y, sides=_SIDES, more=_settings(a, b)) for x in a.readings for y in b.readings)
    return ModelDiff(a, b, min(results, key=lambda differences: len(differences.findings)))


def _settings(a: Robot, b: Robot) -> Iterator[Finding | Unstated]:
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


def _values(quantity: str, name: str, a: Value, b: Value, unit: str, tolerance: float) -> Iterator[Finding | Unstated]:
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
        yield Finding(quantity, name, text, gap, 1.0 if math.isinf(gap) else gap / size, source=a, target=b)


def _spelled(value: Value, is_force: bool) -> str:
    if not isinstance(value, list | tuple):
        return f"{value:.4g}"
    return f"{value[1]:.4g}" if is_force and value[0] == -value[1] else f"[{value[0]:.4g}, {value[1]:.4g}]"
