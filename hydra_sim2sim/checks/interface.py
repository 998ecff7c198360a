"""The policy's interface as the live env has it, which equal configs do not guarantee."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from hydra_sim2sim.body.compare import compare_bodies
from hydra_sim2sim.body.plain import from_plain
from hydra_sim2sim.checks.comparison import compare_interfaces
from hydra_sim2sim.checks.keywords import FIELDS, as_interface, described
from hydra_sim2sim.errors import CrossBackendIncompatibleError, Sim2SimError
from hydra_sim2sim.former_report import Report
from hydra_sim2sim.job.live_config import unresolved
from hydra_sim2sim.runs import Run, open_run
from hydra_sim2sim.runs.readers import sidecar
from hydra_sim2sim.text import short
from hydra_sim2sim.values.keys import Value, show


@dataclass
class InterfaceDifferences:
    """Lines about the fields that both sides have."""

    errors: list[str] = field(default_factory=list)
    """Some place of the observation or the action means something else, or the body has another geometry."""
    warnings: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)


def check_dimensions(
    source_run_dir: str | os.PathLike[str],
    *,
    obs_groups_spec: Mapping[str, Value] | None = None,
    action_dim: int | None = None,
) -> Report:
    """Compare the env's widths with the run's. Call it once the env exists, before the checkpoint is read."""
    run, target = open_run(source_run_dir), as_dimensions(obs_groups_spec, action_dim)
    _refuse(run, "dimensions", list(dimension_faults(run.dimensions, target)))
    return _report(run, sidecar.DIMENSIONS, run.dimensions, target, InterfaceDifferences())


def check_interface(source_run_dir: str | os.PathLike[str], **interface: Value) -> Report:
    """Compare the env's interface with the run's. What either side lacks is reported as unchecked.

    Another order, name or width is an error. Another number is a warning, since it may be the engine's own.

    Keyword Args:
        observations: `{group: {term: width}}`, with the terms in the vector's order.
        joints: The actuated joints' names, in the action's order.
        default_pose, kp, kd: One number a joint, or one for all.
        force_limits, joint_limits: `[low, high]` for each joint.
        control_period: Seconds between two actions.
        terms: `{term: {kind, scale, clip, scale_first, history, period, joints}}`, for the policy's group.
        history_layout, history_order: `by_term` or `by_frame`; `oldest_first` or `newest_first`.
        action_type: `position`, `relative_position`, `velocity` or `effort`. One for each joint, or one for all.
        action_scale, action_offset: A joint's target is `action * scale + offset`. One number a joint, or one for all.
        action_clip: `[low, high]` of each joint's target.
        body: The robot's joints and masses, as `mujoco_interface` gives them. Other geometry is an error too.
    """
    run, target = open_run(source_run_dir), as_interface(interface)
    source = recorded_interface(run)
    differences = interface_differences(source, target)
    _refuse(run, "interface", differences.errors)
    return _report(run, FIELDS, source, target, differences)


def as_dimensions(obs_groups_spec: Value, action_dim: Value) -> dict[str, Value]:
    given = zip(sidecar.DIMENSIONS, (obs_groups_spec, action_dim), strict=True)
    return {name: unresolved(value) for name, value in given if value is not None}


def recorded_interface(run: Run) -> dict[str, Value]:
    try:
        return as_interface({name: value for name, value in run.interface.items() if name in FIELDS})
    except Sim2SimError as error:
        raise sidecar.damaged(run.file, f"in its interface, {str(error).rstrip('.')}") from None


def dimension_faults(source: dict[str, Value], target: dict[str, Value]) -> Iterator[str]:
    for name in (name for name in sidecar.DIMENSIONS if name in source and name in target):
        ours, theirs = source[name], target[name]
        if isinstance(ours, dict) and isinstance(theirs, dict):
            pairs = {f"{name}.{group}": (ours.get(group), theirs.get(group)) for group in {**ours, **theirs}}
        else:
            pairs = {name: (ours, theirs)}
        yield from (f"{label}: source {show(a)}, target {show(b)}" for label, (a, b) in pairs.items() if a != b)


def interface_differences(source: dict[str, Value], target: dict[str, Value]) -> InterfaceDifferences:
    """Compare two results of `as_interface`."""
    result, misread = InterfaceDifferences(), _misread(source, target)
    doubtful = {f"{number}.{name}" for number in ("kp", "kd", "force_limits") for name in misread}
    for finding in compare_interfaces(described(source), described(target)).findings:
        if finding.key not in doubtful:
            (result.errors if finding.is_layout else result.warnings).append(finding.text)
    if "body" in source and "body" in target:
        body = compare_bodies(from_plain(source["body"]), from_plain(target["body"]))
        result.errors += body.errors()
        result.warnings += body.warnings()
        result.unchecked += body.unchecked()
    if misread:
        result.unchecked.append(f"gains and force limits of {', '.join(misread)} (release 0.1.0 may have misread them)")
    return result


def _misread(source: dict[str, Value], target: dict[str, Value]) -> list[str]:
    """Joints whose numbers one side may have from release 0.1.0's `mujoco_interface`, which gave no body."""
    sides = ((source, target), (target, source))
    return [
        name
        for old, new in sides
        if "body" not in old and "force_limits" in old
        for name in new.get("body", {}).get("reread", ())
    ]


def _refuse(run: Run, subject: str, faults: list[str]) -> None:
    if faults:
        raise CrossBackendIncompatibleError(
            f"the env does not have the {subject} that {short(run.folder)} was trained with:"
            + "".join(f"\n  {fault}" for fault in faults)
            + "\nUse the run's robot model and observation terms, in the same order, or train a policy for this env."
        )


def _report(run: Run, names: tuple[str, ...], source: Value, target: Value, found: InterfaceDifferences) -> Report:
    checked = tuple(name for name in names if name in source and name in target)
    known = [name for name in names if name in source or name in target] or names
    unchecked = (*(name for name in known if name not in checked), *found.unchecked)
    return Report(run.folder, checked, warnings=tuple(found.warnings), unchecked=unchecked).logged()
