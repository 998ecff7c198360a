"""Hold a policy's description against the model file of the robot that it is to drive."""

from collections.abc import Sequence
from dataclasses import replace

from hydra_sim2sim.body import tolerances
from hydra_sim2sim.body.files import Model
from hydra_sim2sim.joints import match_joints
from hydra_sim2sim.policy.align import aligned
from hydra_sim2sim.policy.compare import compare_specs
from hydra_sim2sim.policy.spec import JointSpec, PolicySpec, Rounded
from hydra_sim2sim.report import Finding, Report
from hydra_sim2sim.text import count, short
from hydra_sim2sim.values.keys import Value

_OF_A_MODEL = ("kp", "kd", "force_limits", "joint_limits", "armature", "body")


def compare_with_model(specs: Sequence[PolicySpec], model: Model, sides: tuple[str, str]) -> Report:
    """Check that the model has the policy's joints, and compare their gains, limits and armature, and the body.

    Args:
        specs: The descriptions of a bundle or a run. Where they contradict each other, that is reported too.
        model: An MJCF or URDF file.
        sides: What the findings call the two.
    """
    named = [spec for spec in aligned(specs) if "joints" not in spec.assumed]
    names = list(dict.fromkeys(name for spec in named for name in spec.joint_names))
    found = match_joints(names, [*model.body.joints, *model.joints])
    stated = tuple(
        JointSpec(name, **{field: _rounded(value) for field, value in values.items()})
        for name, values in model.joints.items()
        if name in found.values()
    )
    report = compare_specs(
        specs, [PolicySpec(held=stated, body=model.body, places={"": short(model.path)})], labels=sides
    )
    findings = [each for each in report.findings if each.level == "error" or each.key.startswith(_OF_A_MODEL)]
    if not found:
        has_body = any(key.startswith("body") for key in report.checked)
        reason = "" if has_body else f"{short(model.path)} has none of the joints that {sides[0]} names"
        return replace(report, findings=tuple(findings), inconclusive=reason)
    if lacking := tuple(name for name in names if name not in found):
        findings.append(Finding("joints", "error", f"{short(model.path)} has no such joint", subjects=lacking))
    else:
        findings.append(Finding("joints", "note", f"the model has all {count(len(found), 'joint')} of the policy"))
    return Report(tuple(findings), (*report.checked, "joint names"))


def _rounded(value: Value) -> Value:
    """A model file's numbers are rounded more coarsely than an engine's."""
    if isinstance(value, list | tuple):
        return tuple(map(_rounded, value))
    return Rounded(value, tolerances.RELATIVE * abs(value) if abs(value) < float("inf") else 0.0)
