"""Play a run or a bundle on the task's robot. The player rolls it out and diagnoses it, and the task scores it."""

import logging
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
from omegaconf import DictConfig

from hydra_sim2sim import mujoco_interface
from hydra_sim2sim.deploy import names_a_bundle
from hydra_sim2sim.job.options import Options
from hydra_sim2sim.policy.compare import LEVELS, compare_specs
from hydra_sim2sim.policy.plain import from_plain
from hydra_sim2sim.report import Finding, Report
from sim2sim_lab.checkpoints import find_checkpoint
from sim2sim_lab.checks import checked_policy
from sim2sim_lab.env import Env
from sim2sim_lab.env.rewards import Objective
from sim2sim_lab.env.spec import CONFIG_KEYS, per_joint
from sim2sim_lab.errors import LabError
from sim2sim_lab.robots import task_robot
from sim2sim_lab.settings import EnvSettings, read_settings
from sim2sim_lab.trainers import load_actor
from sim2sim_player.control.situation import Situation
from sim2sim_player.playback import Playback
from sim2sim_player.playing import play_session
from sim2sim_player.session import Session, prepare

BUNDLE_TIMESTEP = 0.002
"""The longest physics step for a bundle, in s. Most were trained with much shorter steps than the lab's tasks."""
_OF_THE_POLICY = ("env.control", "env.observations", "env.gait.period")

log = logging.getLogger(__name__)


class Score:
    """Sums up a rollout by the task's own measures. An episode counts until the task says that it has fallen."""

    def __init__(self, objective: Objective) -> None:
        self._objective = objective

    def __call__(self, before: Situation, after: Situation) -> None:
        """Take one step. The player starts again from time zero if the integration broke down."""
        heights = self._objective.feet(after)[..., 2]
        if not before.time.any():
            self.is_up, self.returns = np.ones(len(heights), bool), np.zeros(len(heights))
            self._cycles: dict[int, np.ndarray] = {}  # The lowest and the highest that each foot was in each cycle.
        self.returns += self.is_up * self._objective.reward(before, after)[0]
        self.is_up &= ~self._objective.has_fallen(after)
        bounds = self._cycles.setdefault(int(before.time.max() / self._objective.clock.period), np.stack([heights] * 2))
        bounds[:] = np.minimum(bounds[0], heights), np.maximum(bounds[1], heights)
        bounds *= self.is_up[:, None]

    @property
    def foot_lift(self) -> float:
        """The m that a foot rises in a gait cycle, for the foot that rises least. The last cycle is not whole."""
        rises = [high - low for low, high in self._cycles.values()]
        return float(np.mean(rises[:-1] or rises, axis=0).min(axis=1).mean())


def play(cfg: DictConfig, source: Path, typed: list[str]) -> tuple[Playback, Score]:
    """Check and play what `+sim2sim.source_run` names. `typed` are the keys that the command line sets."""
    settings, options = read_settings(cfg), cfg.play
    command = options.speed, options.get("sideways", 0.0), options.get("turn", 0.0)
    session = _bundle(cfg, settings, source, command, typed) if names_a_bundle(source) else _run(cfg, source, command)
    objective = Objective(settings, session.robot, session.spec)
    score = Score(objective)
    playback = play_session(
        session,
        engine=cfg.sim_backend,
        episodes=options.episodes,
        seconds=options.seconds,
        seed=cfg.seed,
        frames=objective.soles,
        on_step=score,
        diagnose=options.get("diagnose", True),
    )
    score.is_up &= np.isnan(playback.trace.fell_at)
    return playback, score


def _run(cfg: DictConfig, source: Path, command: tuple[float, ...]) -> Session:
    """The plugin has already held `cfg` to the run's contract."""
    checkpoint = find_checkpoint(source)
    with closing(Env(cfg, num_envs=1, training=False)) as env:
        policy = checked_policy(source, cfg, env, lambda: load_actor(checkpoint, cfg.algo, env))
    for (name, (low, high)), value in zip(vars(env.settings.commands.ranges).items(), command, strict=True):
        if value and not low <= value <= high:
            log.warning("The command %s is outside env.commands.ranges.%s, [%s, %s].", value, name, low, high)
    log.info("Playing %s (%s) in %s", checkpoint.name, cfg.algo.name, cfg.sim_backend)
    return prepare(env.spec, task_robot(env.settings), command=command, network=policy)


def _bundle(
    cfg: DictConfig, settings: EnvSettings, source: Path, command: tuple[float, ...], typed: list[str]
) -> Session:
    """The bundle gives all that the policy depends on. Any such value that is typed too is held to the bundle's."""
    robot, options = task_robot(settings), Options.of(cfg)
    session = prepare(source, robot, command=command, allow=options.allow)
    stated, spec, names = session.stated, session.spec, session.spec.joint_names
    live = from_plain(mujoco_interface(robot.original, joints=names, feet=settings.scene.feet))
    robots = compare_specs([replace(stated, from_training=True)], [live]).findings if stated.body else ()
    findings = [each for each in robots if each.key.startswith(("body", "force_limits", "joint_limits"))]
    findings += [] if stated.body else [Finding("body", "unchecked", "the bundle does not describe its robot")]

    values = {"action_scale": settings.action_scale, "kp": settings.control.kp, "kd": settings.control.kd}
    values |= {"control_period": settings.ctrl_dt, "action_delay": int(settings.simulate_action_latency)}
    fields = {key: field for key in typed for field in values if f"{key}.".startswith(f"{CONFIG_KEYS[field]}.")}
    if others := [key for key in typed if key.startswith(_OF_THE_POLICY) and key not in fields]:
        raise LabError(f"A bundle has its own {', '.join(others)}. To play it with another, use sim2sim-rollout --set.")
    for field in fields.values():
        key, value = CONFIG_KEYS[field], values[field]
        value = value if field in ("control_period", "action_delay") else [*per_joint(key, value, names).values()]
        spec, before = from_plain({field: value}, spec, locate=lambda _: "the command line"), spec
        level = "warning" if field == "action_delay" else LEVELS[field]  # As the contract has it.
        found = compare_specs([before], [spec], labels=("bundle", "typed")).findings
        findings += [replace(each, key=key, level=level) for each in found if each.values]
    way_out = "Give the bundle's robot as env.scene.model_file and leave its values alone, or use +sim2sim.allow=[KEY]."
    options.judge(Report(tuple(findings))).enforced("this is not what the bundle was trained with:", way_out).logged()
    timestep = settings.sim_dt if "env.sim_dt" in typed else min(settings.sim_dt, BUNDLE_TIMESTEP)
    log.info("Playing %s in %s", session.network.name, cfg.sim_backend)
    return replace(session, spec=replace(spec, timestep=timestep))
