"""Compare a live env with a run, or describe it for a run's record."""

import contextlib
import logging
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import msgspec

from hydra_sim2sim.checks.action_probes import action_findings
from hydra_sim2sim.checks.interface import WAY_OUT
from hydra_sim2sim.checks.probes import TOLERANCE, not_probed, observation_findings
from hydra_sim2sim.checks.stored import ObservationProbe, Probes, as_vector, stored_probes
from hydra_sim2sim.checks.verdict import settled
from hydra_sim2sim.deploy import training_specs
from hydra_sim2sim.envs.isaac_lab import IsaacLabEnv
from hydra_sim2sim.envs.managed import ManagedEnv
from hydra_sim2sim.envs.mjlab import MjlabEnv
from hydra_sim2sim.envs.probing import ProbedState, Survey, unnoticed
from hydra_sim2sim.envs.unilab import UniLabEnv
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.job.options import Mode, Options
from hydra_sim2sim.policy.compare import compare_specs
from hydra_sim2sim.policy.plain import to_plain
from hydra_sim2sim.policy.spec import PolicySpec
from hydra_sim2sim.report import Finding, Report, combine
from hydra_sim2sim.runs import Run, open_run
from hydra_sim2sim.text import short
from hydra_sim2sim.values.keys import Value

FRAMEWORKS: dict[str, type[ManagedEnv]] = {"unilab": UniLabEnv, "mjlab": MjlabEnv, "isaaclab": IsaacLabEnv}
"""By the package that the env's observation manager comes from."""

EXPLAINED_BY = {
    "probes.observations": ("observations", "terms", "history", "input_width", "joints", "default_pose", "body"),
    "probes.actions": ("joints", "output_width", "default_pose", "action"),
}
"""A probe is not replayed after an error at a key that begins so, since it would only find the same cause again."""

_TWIN = {"": "rebuilt from the run's config"}

log = logging.getLogger("hydra_sim2sim")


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
    run = open_run(source_run_dir)
    report, way_out = compare_env(run, env)
    return settled(report, run, way_out, Options.of().overridden(mode=mode, allow=allow, deny=deny)).logged()


def compare_env(run: Run, env: Any) -> tuple[Report, str]:
    """Compare a live env with a run, and give the report, not yet judged, with the way out of its errors."""
    live, remarks = _managed(env, run.config.get("agent")), list[Finding]()
    sources = [
        _of_the_env(spec, with_clip=bool(live.output_clip)) for spec in training_specs(run, live.robot.joint_names)
    ]
    target, probes = live.spec(), _own_probes(run)
    if not probes.observations and (twin := _survey(lambda: live.twin(run), "the run's env", remarks)):
        rebuilt, probes = replace(twin.measured(twin.spec), from_training=True, places=_TWIN), twin.probes
        if twin.spare.model_file == live.model_file:
            reason = f"the run recorded no body, so an edit to {short(live.model_file)} since training is not seen"
            remarks.append(Finding("body", "unchecked", reason))
            rebuilt, target = replace(rebuilt, body=None), replace(target, body=None)
        sources.insert(0, rebuilt)
    states = [each.state for each in probes.observations]
    survey = _survey(live.spare, "a copy of the env", remarks, states)
    report = compare_specs(sources, [survey.measured(target) if survey else target])
    replays = [_replayed(key, probes, survey, report) for key in EXPLAINED_BY] if survey else []
    if survey and replays[0].checked:  # A term that was compared by value needs no known kind.
        parts = (part for each in report.findings for part in each.by_subject())
        shown = [("terms.*.kind", "unchecked", (name,)) for name in survey.probed]
        report = replace(report, findings=tuple(p for p in parts if (p.key, p.level, p.subjects) not in shown))
    report = combine(report, *replays, Report(tuple(remarks), framework=live.title))
    return report, live.cure(report.labelled("error")) or WAY_OUT


def env_record(env: Any, agent: Value = None) -> dict[str, dict[str, Value]]:
    """Describe and probe a live env, and give the entries for each section of a run's record.

    Args:
        env: A manager-based env, wrapped or not.
        agent: The trainer's config as plain data, if its `obs_groups` chooses what the policy sees.
    """
    live, remarks = _managed(env, agent), list[Finding]()
    if not (survey := _survey(live.spare, "a copy of the env", remarks)):
        Report(tuple(remarks)).logged()
        return {"interface": to_plain(live.spec())}
    probes = {name: value for name, value in msgspec.json.decode(msgspec.json.encode(survey.probes)).items() if value}
    return {"interface": to_plain(survey.measured(live.spec())), "probes": probes}


def _managed(env: Any, agent: Value) -> ManagedEnv:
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


def _of_the_env(spec: PolicySpec, with_clip: bool) -> PolicySpec:
    """Leave out what is the trainer's: the normalizer, the critic, and the output's clip unless a wrapper has one."""
    joints = spec.joints and tuple(each if with_clip else replace(each, output_clip=None) for each in spec.joints)
    return replace(spec, joints=joints, normalizer=None, other_groups={})


def _own_probes(run: Run) -> Probes:
    """The probes that `record_env` stored. Those of `record_probes` have states that only the user's code knows."""
    probes = stored_probes(run)
    try:
        for each in probes.observations:
            each.state = msgspec.convert(each.state, ProbedState)
    except msgspec.ValidationError:
        return Probes()
    return probes if probes.observations else Probes()


def _survey(
    build: Callable[[], ManagedEnv | None], what: str, remarks: list[Finding], states: Sequence[ProbedState] = ()
) -> Survey | None:
    """Build a spare env, probe it and close it. If that fails, add the reason to `remarks`."""
    try:
        with unnoticed():
            if spare := build():
                with contextlib.closing(spare.env):
                    return Survey(spare, states)
    except Exception as error:  # The frameworks and the user's terms raise whatever they like.
        log.debug("sim2sim: %s could not be probed", what, exc_info=True)
        remarks.append(Finding("probes", "unchecked", f"{what} could not be probed: {str(error) or repr(error)}"))
    return None


def _replayed(key: str, source: Probes, survey: Survey, described: Report) -> Report:
    if any(each.key.startswith(EXPLAINED_BY[key]) for each in described.labelled("error")):
        return Report((Finding(key, "unchecked", "it would repeat a difference that was found"),))
    if key == "probes.actions" and source.actions and (target := survey.probes.actions):
        return Report(tuple(action_findings(source.actions, target.outputs, TOLERANCE)), (key,))
    if key == "probes.observations" and source.observations:
        return Report(tuple(_observation_findings(source.observations, survey)), (key,))
    return Report((not_probed(key),))


def _observation_findings(recorded: list[ObservationProbe], survey: Survey) -> Iterator[Finding]:
    """Numbers that are zero in all of the run's probes were not probed there, and count as zero here."""
    ours, theirs = (
        [as_vector([*each.observation.values()]) for each in side] for side in (recorded, survey.probes.observations)
    )
    probed = [any(column) for column in zip(*ours, strict=True)]
    theirs = [[value * is_probed for value, is_probed in zip(each, probed, strict=False)] for each in theirs]
    pairs = [({survey.spec.group: a}, {survey.spec.group: b}) for a, b in zip(ours, theirs, strict=True)]
    for each in observation_findings(pairs, survey.spec, TOLERANCE):
        is_restless = each.key.rpartition(".")[2] in survey.restless
        yield Finding(each.key, "unchecked", "here it is no function of the state") if is_restless else each
