"""Hold a policy's description against the model file of the robot that it is to drive."""

from dataclasses import replace

from hydra_sim2sim.body import tolerances
from hydra_sim2sim.body.files import Model
from hydra_sim2sim.joints import match_joints
from hydra_sim2sim.policy.compare import compare_specs
from hydra_sim2sim.policy.spec import JointSpec, PolicySpec, Rounded
from hydra_sim2sim.report import Finding, Report, combine
from hydra_sim2sim.text import count, short
from hydra_sim2sim.values.keys import Value

_OF_A_MODEL = ("kp", "kd", "force_limits", "joint_limits", "armature", "body")


def compare_with_model(spec: PolicySpec, model: Model, sides: tuple[str, str] = ("source", "target")) -> Report:
    """Check that the model has the policy's joints, and compare their gains, limits and armature, and the body.

    Args:
        spec: A bundle's or a run's merged description.
        model: An MJCF or URDF file.
        sides: What the findings call the two.
    """
    names = [*spec.joint_names, *(joint.name for joint in spec.held)]
    found = {} if "joints" in spec.assumed else match_joints(names, [*model.body.joints, *model.joints])
    if not found and not spec.body:
        return Report(inconclusive=f"no file of {sides[0]} names a joint that {short(model.path)} has")
    stated = tuple(
        JointSpec(name, **{field: _rounded(value) for field, value in model.joints.get(name, {}).items()})
        for name in found.values()
    )
    compared = compare_specs([spec], [PolicySpec(held=stated, body=model.body, places={"": short(model.path)})], labels=sides)
    findings = [each for each in compared.findings if each.key.partition(".")[0] in _OF_A_MODEL]
    if lacking := tuple(name for name in names if found and name not in found):
        findings.append(Finding("joints", "error", f"{short(model.path)} has no such joint", subjects=lacking))
    elif found:
        findings.append(Finding("joints", "note", f"the model has all {count(len(found), 'joint')} of the policy"))
    checked = Report(checked=("joint names",) if found else ())
    return combine(replace(compared, findings=tuple(findings), inconclusive=""), checked)


def _rounded(value: Value) -> Value:
    """A model file's numbers are rounded more coarsely than an engine's."""
    if isinstance(value, list | tuple):
        return tuple(map(_rounded, value))
    return Rounded(value, tolerances.RELATIVE * abs(value) if abs(value) < float("inf") else 0.0)
