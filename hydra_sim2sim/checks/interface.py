"""The policy's interface as the live env has it, which equal configs do not guarantee."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace

from hydra_sim2sim.checks.verdict import settled
from hydra_sim2sim.deploy import training_specs
from hydra_sim2sim.job.live_config import unresolved
from hydra_sim2sim.job.options import Mode, Options
from hydra_sim2sim.policy.compare import LEVELS, compare_specs
from hydra_sim2sim.policy.plain import from_plain, to_plain
from hydra_sim2sim.policy.spec import policy_group
from hydra_sim2sim.report import Finding, Report, Stated
from hydra_sim2sim.runs import open_run
from hydra_sim2sim.values.keys import Value

WAY_OUT = "Use the run's robot model, observation terms and action, or train a policy for this env."


def check_interface(
    source_run_dir: str | os.PathLike[str],
    *,
    mode: Mode | None = None,
    allow: Sequence[str] = (),
    deny: Sequence[str] = (),
    **interface: Value,
) -> Report:
    """Compare an env's interface with what the run recorded, and with what its config and its export state.

    What changes the meaning of an input or an output is an error. Gains, limits and the control period warn.

    Args:
        source_run_dir: The run's folder, or one of its checkpoints.
        mode: With `strict`, every warning is an error.
        allow: Patterns of the keys whose differences refuse nothing.
        deny: Patterns of the keys at which any difference is an error.
        **interface: Keys of `policy.yaml`, all optional, such as `observations={group: {term: width}}`,
            `joints=[names in the action's order]`, `default_pose`, `action_scale` and `control_period`.

    Returns:
        What was checked and found. What only one side states is unchecked.

    Raises:
        CrossBackendIncompatibleError: The policy must not be played in this env.
        Sim2SimError: The run cannot be read, or a keyword is malformed.
    """
    run = open_run(source_run_dir)
    report = compare_specs(training_specs(run), [from_plain(as_interface(interface))])
    if report.checked:  # The caller chose what to compare, so what neither side mentions is not listed.
        report = replace(report, findings=tuple(each for each in report.findings if each.reason != "stated nowhere"))
    return settled(report, run, WAY_OUT, Options.of().overridden(mode=mode, allow=allow, deny=deny)).logged()


def check_dimensions(
    source_run_dir: str | os.PathLike[str],
    *,
    obs_groups_spec: Mapping[str, Value] | None = None,
    action_dim: int | None = None,
    allow: Sequence[str] = (),
) -> Report:
    """Compare an env's widths with the run's. Call it once the env exists, before the checkpoint is read.

    Args:
        source_run_dir: The run's folder, or one of its checkpoints.
        obs_groups_spec: The width of each observation group.
        action_dim: The width of the action.
        allow: Patterns of the keys whose differences refuse nothing, such as `obs_groups_spec.critic`.

    Returns:
        What was checked. If the run recorded no widths, the policy's are those that its config and its export state.

    Raises:
        CrossBackendIncompatibleError: A width differs.
    """
    run, target = open_run(source_run_dir), as_dimensions(obs_groups_spec, action_dim)
    if run.dimensions or not (stated := training_specs(run)):
        report = compare_dimensions(run.dimensions, target)
    else:
        groups = target.get("obs_groups_spec", {})
        widths = {"input_width": groups.get(policy_group(list(groups))), "output_width": target.get("action_dim")}
        whole = compare_specs(stated, [from_plain(widths)])
        report = Report(
            tuple(each for each in whole.findings if each.key in widths),
            tuple(key for key in whole.checked if key in widths),
        )
    return settled(report, run, WAY_OUT, Options.of().overridden(allow=allow)).logged()


def compare_dimensions(source: Mapping[str, Value], target: Mapping[str, Value]) -> Report:
    """Compare two results of `as_dimensions`."""
    findings = []
    for key, field in {"obs_groups_spec": "input_width", "action_dim": "output_width"}.items():
        if key in source and key in target:
            ours, theirs = (side[key] if isinstance(side[key], dict) else {"": side[key]} for side in (source, target))
            for group in (group for group in {**ours, **theirs} if ours.get(group) != theirs.get(group)):
                values = Stated(ours.get(group), side="source"), Stated(theirs.get(group), side="target")
                findings.append(Finding(f"{key}.{group}" if group else key, LEVELS[field], values=values))
        elif key in source or key in target or not target:
            findings.append(Finding(key, "unchecked", "nothing to compare it with"))
    return Report(tuple(findings), tuple(key for key in target if key in source))


def as_dimensions(obs_groups_spec: Value, action_dim: Value) -> dict[str, Value]:
    """Give the widths as a run stores them."""
    given = {"obs_groups_spec": obs_groups_spec, "action_dim": action_dim}
    return {name: unresolved(value) for name, value in given.items() if value is not None}


def as_interface(keywords: Mapping[str, Value]) -> dict[str, Value]:
    """Check the keywords of `record_interface`, and give them as a run stores them."""
    document = to_plain(from_plain({name: unresolved(value) for name, value in keywords.items()}))
    if "observations" in document and not any(document["terms"].values()):
        del document["terms"]  # It would replace the options that an earlier call recorded.
    return document
