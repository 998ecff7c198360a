"""The policy's interface as the live env has it, which equal configs do not guarantee."""

import math
import os
from collections.abc import Iterator, Mapping
from typing import Any

from hydra_sim2sim.errors import CrossBackendIncompatibleError, Sim2SimError, suggestion
from hydra_sim2sim.job.live_config import unresolved
from hydra_sim2sim.report import Report
from hydra_sim2sim.runs import Run, open_run
from hydra_sim2sim.runs.readers import sidecar
from hydra_sim2sim.text import short
from hydra_sim2sim.values.keys import show

PER_JOINT = ("default_pose", "kp", "kd", "force_limits", "joint_limits")
FIELDS = ("observations", "joints", *PER_JOINT, "control_period")


def check_dimensions(
    source_run_dir: str | os.PathLike[str],
    *,
    obs_groups_spec: Mapping[str, Any] | None = None,
    action_dim: int | None = None,
) -> Report:
    """Compare the env's widths with the run's. Call it once the env exists, before the checkpoint is read."""
    run, target = open_run(source_run_dir), as_dimensions(obs_groups_spec, action_dim)
    _refuse(run, "dimensions", list(dimension_faults(run.dimensions, target)))
    return _report(run, sidecar.DIMENSIONS, run.dimensions, target, [])


def check_interface(source_run_dir: str | os.PathLike[str], **interface: Any) -> Report:
    """Compare the env's interface with the run's. What either side lacks is reported as unchecked.

    Another order, name or width is an error. Another number is a warning, since it may be the engine's own.

    Keyword Args:
        observations: `{group: {term: width}}`, with the terms in the vector's order.
        joints: The actuated joints' names, in the action's order.
        default_pose, kp, kd: One number a joint, or one for all.
        force_limits, joint_limits: `[low, high]` for each joint.
        control_period: Seconds between two actions.
    """
    run, target = open_run(source_run_dir), as_interface(interface)
    source = recorded_interface(run)
    _refuse(run, "interface", list(layout_faults(source, target)))
    return _report(run, FIELDS, source, target, list(number_differences(source, target)))


def as_dimensions(obs_groups_spec: Any, action_dim: Any) -> dict[str, Any]:
    given = zip(sidecar.DIMENSIONS, (obs_groups_spec, action_dim), strict=True)
    return {name: unresolved(value) for name, value in given if value is not None}


def as_interface(given: Mapping[str, Any]) -> dict[str, Any]:
    """Plain values in the one shape that is stored and compared."""
    for name in given:
        if name not in FIELDS:
            raise Sim2SimError(f"Unknown interface field {name!r}. {suggestion(name, FIELDS)}")
    interface = {name: unresolved(given[name]) for name in FIELDS if given.get(name) is not None}
    if "observations" in interface:
        try:
            groups = interface["observations"].items()
            interface["observations"] = {
                group: {str(k): int(v) for k, v in dict(terms).items()} for group, terms in groups
            }
        except (AttributeError, TypeError, ValueError):
            raise Sim2SimError("observations takes {group: {term: width}}, with the terms in order.") from None
    joints = interface.get("joints", [])
    if not isinstance(joints, list) or not all(isinstance(name, str) for name in joints):
        raise Sim2SimError("joints takes a list of the actuated joints' names, in the action's order.")
    for name in (name for name in PER_JOINT if name in interface):
        if not joints:
            raise Sim2SimError(f"{name} takes an entry for each joint, so pass joints too: their names, in order.")
        if not isinstance(interface[name], list | dict):
            interface[name] = [interface[name]] * len(joints)
        if not isinstance(interface[name], list) or len(interface[name]) != len(joints):
            raise Sim2SimError(f"{name} takes a list with an entry for each name in joints, which has {len(joints)}.")
    return interface


def recorded_interface(run: Run) -> dict[str, Any]:
    try:
        return as_interface({name: value for name, value in run.interface.items() if name in FIELDS})
    except Sim2SimError as error:
        raise sidecar.damaged(run.file, f"in its interface, {str(error).rstrip('.')}") from None


def dimension_faults(source: dict[str, Any], target: dict[str, Any]) -> Iterator[str]:
    for name in (name for name in sidecar.DIMENSIONS if name in source and name in target):
        ours, theirs = source[name], target[name]
        if isinstance(ours, dict) and isinstance(theirs, dict):
            pairs = {f"{name}.{group}": (ours.get(group), theirs.get(group)) for group in {**ours, **theirs}}
        else:
            pairs = {name: (ours, theirs)}
        yield from (f"{label}: source {show(a)}, target {show(b)}" for label, (a, b) in pairs.items() if a != b)


def layout_faults(source: dict[str, Any], target: dict[str, Any]) -> Iterator[str]:
    """Differences in what each place of the observation and the action means."""
    if "observations" in source and "observations" in target:
        for group in {**source["observations"], **target["observations"]}:
            ours, theirs = source["observations"].get(group, {}), target["observations"].get(group, {})
            yield from _order_faults(f"observations.{group}", list(ours), list(theirs))
            for term in (term for term in ours if ours[term] != theirs.get(term, ours[term])):
                yield f"observations.{group}.{term}: source is {ours[term]} wide, target {theirs[term]}"
    if "joints" in source and "joints" in target:
        yield from _order_faults("joints", source["joints"], target["joints"])


def number_differences(source: dict[str, Any], target: dict[str, Any]) -> Iterator[str]:
    comparable = source.get("joints") == target.get("joints")
    for name in (name for name in PER_JOINT if comparable and name in source and name in target):
        for joint, a, b in zip(source["joints"], source[name], target[name], strict=True):
            if not _close(a, b):
                yield f"{name} of {joint}: source {_number(a)}, target {_number(b)}"
    periods = source.get("control_period"), target.get("control_period")
    if None not in periods and not _close(*periods):
        yield f"control_period: source {_number(periods[0])} s, target {_number(periods[1])} s"


def _order_faults(label: str, source: list[str], target: list[str]) -> Iterator[str]:
    if source == target:
        return
    padded = zip([*source, None], [*target, None], strict=False)
    place, (ours, theirs) = next((index, pair) for index, pair in enumerate(padded) if pair[0] != pair[1])
    first = f"{label}[{place}] is {show(ours)} in the source and {show(theirs)} in the target"
    if sorted(source) == sorted(target):
        permutation = [target.index(name) for name in source]
        yield f"{first}: same names, different order. source[i] is target[p[i]], with p = {permutation}"
    else:
        sides = {"source": (source, target), "target": (target, source)}
        only = {side: [name for name in own if name not in other] for side, (own, other) in sides.items()}
        yield first + "".join(f". Only in the {side}: {', '.join(names)}" for side, names in only.items() if names)


def _close(a: Any, b: Any) -> bool:
    """Equal, but for an engine's float32."""
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(_close, a, b))
    numbers = isinstance(a, int | float) and isinstance(b, int | float)
    return math.isclose(a, b, rel_tol=1e-5, abs_tol=1e-6) if numbers else bool(a == b)


def _number(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_number, value))}]"
    return f"{value:.6g}" if isinstance(value, float) else show(value)


def _refuse(run: Run, subject: str, faults: list[str]) -> None:
    if faults:
        raise CrossBackendIncompatibleError(
            f"the env does not have the {subject} that {short(run.folder)} was trained with:"
            + "".join(f"\n  {fault}" for fault in faults)
            + "\nUse the run's robot model and observation terms, in the same order, or train a policy for this env."
        )


def _report(run: Run, names: tuple[str, ...], source: Any, target: Any, warnings: list[str]) -> Report:
    checked = tuple(name for name in names if name in source and name in target)
    known = [name for name in names if name in source or name in target] or names
    unchecked = tuple(name for name in known if name not in checked)
    return Report(run.folder, checked, warnings=tuple(warnings), unchecked=unchecked).logged()
