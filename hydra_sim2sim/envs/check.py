"""Compare a live env with a run, or describe it for a run's record."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, cast

import msgspec

from hydra_sim2sim.checks import action_probes, interface, probes, stored, verdict
from hydra_sim2sim.deploy import training_specs
from hydra_sim2sim.envs import isaac_lab, managed, mjlab, probing, unilab
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.job.options import Mode, Options
from hydra_sim2sim.policy import compare, plain, spec
from hydra_sim2sim.report import Finding, Report, combine
from hydra_sim2sim.runs import Run, open_run
from hydra_sim2sim.values.keys import get

FRAMEWORKS: dict[str, type[managed.ManagedEnv]] = {
    "unilab": unilab.UniLabEnv,
    "mjlab": mjlab.MjlabEnv,
    "isaaclab": isaac_lab.IsaacLabEnv,
}
"""By the package that the env's observation manager comes from."""

EXPLAINED_BY = {
    "probes.observations": ("observations", "terms", "history", "input_width", "joints", "default_pose", "body"),
    "probes.actions": ("joints", "output_width", "default_pose", "action"),
}
"""A probe is not compared after an error at a key that begins so, since it would only find the same cause again."""


def check_env(
    source_run_dir: str | os.PathLike[str],
    env: Any,
    *,
    mode: Mode | None = None,
    allow: Sequence[str] = (),
    deny: Sequence[str] = (),
) -> Report:
    """Compare a live UniLab, mjlab or Isaac Lab env with the one that a run was trained in.

    The run may be a stock one, or one that `ExperimentTracker.record_env` described. Probes run in a one-env copy, so
    the env and the random streams stay as they were.

    Args:
        source_run_dir: The run's folder, or one of its checkpoints.
        env: A manager-based env, wrapped or not.
        mode: With `strict`, every warning is an error.
        allow: Patterns of the keys whose differences refuse nothing, such as `default_pose`.
        deny: Patterns of the keys at which any difference is an error, such as `kp`.

    Returns:
        What was checked and found. What only one side states is unchecked.

    Raises:
        CrossBackendIncompatibleError: The policy must not be played in this env.
        Sim2SimError: The run cannot be read, or the env is of another kind.
    """
    run, options = open_run(source_run_dir), Options.of().overridden(mode=mode, allow=allow, deny=deny)
    report, way_out = compare_env(run, env)
    return verdict.settled(report, run, way_out, options).logged()


def compare_env(run: Run, env: Any) -> tuple[Report, str]:
    """Compare a live env with a run, and give the report, not yet judged, with the way out of its errors."""
    live, remarks = _managed(env, run.config.get("agent")), list[Finding]()
    sources = [_of_the_env(each, live) for each in training_specs(run, getattr(live.robot, "joint_names", ()))]
    own, recorded = _survey_of(live, remarks), stored.stored_probes(run)
    if not own or [each.state for each in recorded.observations] != [each.state for each in own.probes.observations]:
        recorded = stored.Probes()  # Those of `record_probes` have states that only the user's code understands.
    needs_twin = isinstance(live, unilab.UniLabEnv) and not recorded.observations
    if needs_twin and (twin := _survey(lambda: cast(Any, live).twin(run, remarks), "the run's env", remarks)):
        places = {"": "rebuilt from the run's config"}
        sources.insert(0, replace(twin.measured(twin.spec), from_training=True, places=places))
        recorded = twin.probes
    elif needs_twin:
        remarks += cast(Any, live).swap_risk(run)
    target = own.measured(live.spec()) if own else live.spec()
    if not any(each.body for each in (target, *sources)):
        remarks.append(Finding("body", "unchecked", "stated nowhere"))
    seen = get(live.agent, ("obs_groups", "actor")) or ()
    remarks += [
        Finding(f"observations.{name}", "unchecked", "an image is not compared")
        for name in live.env.observation_manager.active_terms
        if name in seen and name not in target.group.split("+")
    ]
    remarks += live.delay_findings(run.config.get("env"))
    report = compare.compare_specs(sources, [target])
    report = combine(_with_probes(report, recorded, own) if own else report, Report(tuple(remarks)))
    reordered = [each.key for each in report.labelled("error") if each.reason.startswith("same names")]
    is_swap = isinstance(live, unilab.UniLabEnv) and reordered == ["terms.*.joints"]
    return report, unilab.SWAP_CURE if is_swap else interface.WAY_OUT


def env_record(env: Any, agent: Any = None) -> dict[str, dict[str, Any]]:
    """Describe and probe a live env, and give the entries for each section of a run's record.

    Args:
        env: A manager-based env, wrapped or not.
        agent: The trainer's config as plain data, if its `obs_groups` chooses what the policy sees.
    """
    live, remarks = _managed(env, agent), list[Finding]()
    if own := _survey_of(live, remarks):
        return {"interface": plain.to_plain(own.measured(live.spec())), "probes": msgspec.to_builtins(own.probes)}
    Report(tuple(remarks)).logged()
    return {"interface": plain.to_plain(live.spec())}


def _managed(env: Any, agent: Any) -> managed.ManagedEnv:
    given, clip = type(env).__name__, None
    while (inner := getattr(env, "unwrapped", None) or getattr(env, "env", env)) is not env:
        env, clip = inner, getattr(env, "clip_actions", None) or clip
    packages = (each.__module__.partition(".")[0] for each in type(getattr(env, "observation_manager", None)).__mro__)
    if framework := next((FRAMEWORKS[name] for name in packages if name in FRAMEWORKS), None):
        return framework(env, agent, clip)
    raise Sim2SimError(
        f"{given} is no manager-based env of UniLab, mjlab or Isaac Lab. "
        "Describe it yourself, with check_interface and record_interface."
    )


def _of_the_env(source: spec.PolicySpec, live: managed.ManagedEnv) -> spec.PolicySpec:
    """Leave out what is the trainer's: the normalizer, the critic, and the output's clip unless a wrapper has one."""
    joints = tuple(each if live.output_clip else replace(each, output_clip=None) for each in source.joints or ())
    return replace(source, joints=joints or None, normalizer=None, other_groups={})


def _survey_of(live: managed.ManagedEnv, remarks: list[Finding]) -> probing.ProbeResults | None:
    if isinstance(live, probing.ProbeableEnv):
        return _survey(live.spare, "a copy of the env", remarks)
    remarks.append(Finding("probes", "unchecked", "this framework cannot build a second env to probe"))
    return None


def _survey(
    build: Callable[[], probing.ProbeableEnv], what: str, remarks: list[Finding]
) -> probing.ProbeResults | None:
    try:
        return probing.survey(build)
    except Exception as error:  # The frameworks and the user's terms raise whatever they like.
        remarks.append(Finding("probes", "unchecked", f"{what} could not be probed: {str(error) or repr(error)}"))
        return None


def _with_probes(report: Report, source: stored.Probes, own: probing.ProbeResults) -> Report:
    """Add the comparison of the probes. A term that they compare by value needs no known kind."""
    errors, found = [each.key for each in report.labelled("error")], dict[str, Iterator[Finding]]()
    is_open = {key: not any(each.startswith(causes) for each in errors) for key, causes in EXPLAINED_BY.items()}
    if is_open["probes.observations"] and source.observations:
        found["probes.observations"] = _observation_findings(source, own)
        shown = [("terms.*.kind", "unchecked", (name,)) for name in own.probed]
        parts = (part for each in report.findings for part in each.by_subject())
        report = replace(report, findings=tuple(p for p in parts if (p.key, p.level, p.subjects) not in shown))
    if is_open["probes.actions"] and source.actions and own.probes.actions:
        found["probes.actions"] = action_probes.action_findings(
            source.actions, own.probes.actions.outputs, probes.TOLERANCE
        )
    return combine(report, probes.probe_report(found, EXPLAINED_BY))


def _observation_findings(source: stored.Probes, own: probing.ProbeResults) -> Iterator[Finding]:
    """Numbers that are zero in all of the run's probes were not probed there, and count as zero here."""
    ours, theirs = (
        [stored.as_vector([*p.observation.values()]) for p in side.observations] for side in (source, own.probes)
    )
    is_probed = [any(column) for column in zip(*ours, strict=True)]
    theirs = [[value * counts for value, counts in zip(each, is_probed, strict=False)] for each in theirs]
    pairs = [({own.spec.group: a}, {own.spec.group: b}) for a, b in zip(ours, theirs, strict=True)]
    for each in probes.observation_findings(pairs, own.spec, probes.TOLERANCE):
        is_restless = each.key.rpartition(".")[2] in own.restless
        yield Finding(each.key, "unchecked", "here it is no function of the state") if is_restless else each
