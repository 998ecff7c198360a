"""Check the target env and the loaded policy against the source run, then roll the policy out."""

import logging
from contextlib import closing
from pathlib import Path
from typing import Any

from omegaconf import DictConfig

from hydra_sim2sim import check_dimensions, check_interface, check_probes
from hydra_sim2sim.runs import open_run
from sim2sim_lab.checkpoints import find_checkpoint
from sim2sim_lab.env import Env
from sim2sim_lab.env.probes import Prober
from sim2sim_lab.errors import LabError
from sim2sim_lab.evaluation.rollout import rollout
from sim2sim_lab.trainers.base import Policy, Trainer, on_lists

log = logging.getLogger(__name__)


def play(cfg: DictConfig, trainer: type[Trainer], source: Path, video: Path | None) -> dict[str, Any]:
    """The plugin has already held `cfg` to the run's contract."""
    _warn_of_another_model(cfg, source)
    with closing(Env(cfg, num_envs=cfg.play.episodes, seed=cfg.seed, training=False)) as env:
        policy = checked_policy(cfg, trainer, source, env)
        result = rollout(env, policy, speed=cfg.play.speed, seconds=cfg.play.seconds, video=video)
    return {
        "backend": cfg.sim_backend,
        "episodes": result.episodes,
        "falls": result.falls,
        "commanded_speed": result.commanded_speed,
        "speed": result.speed,
        "return": result.episode_return,
        "foot_lift": result.foot_lift,
    }


def checked_policy(cfg: DictConfig, trainer: type[Trainer], source: Path, env: Env) -> Policy:
    """The run's policy, if it will meet in `env` what it met in training. The checkpoint is read only if it fits."""
    dimensions = check_dimensions(source, obs_groups_spec=env.obs_groups_spec, action_dim=env.action_dim)
    interface = check_interface(source, **env.interface())
    checkpoint = find_checkpoint(source)
    policy = _load(trainer, checkpoint, cfg.algo, env)
    with closing(Prober(cfg)) as prober:
        probes = check_probes(source, observe=prober.observe, act=on_lists(policy))
    checked = ", ".join(dimensions.checked + interface.checked + probes.checked) or "nothing"
    log.info("Checked on the live env: %s", checked)  # the checks log their own warnings, and what they left unchecked
    log.info("Playing %s (%s) in %s", checkpoint.name, cfg.algo.name, cfg.sim_backend)
    return policy


def _warn_of_another_model(cfg: DictConfig, source: Path) -> None:
    """The contract leaves the scene to the target, and no check sees masses or shapes."""
    trained = open_run(source).config.get("env", {}).get("scene", {}).get("model_file")
    if trained not in (None, cfg.env.scene.model_file):
        log.warning("The run was trained with env.scene.model_file=%s, not %s.", trained, cfg.env.scene.model_file)


def _load(trainer: type[Trainer], checkpoint: Path, algo: DictConfig, env: Env) -> Policy:
    try:
        return trainer.load(checkpoint, algo, env.obs_groups_spec["actor"], env.action_dim)
    except Exception as error:
        # A damaged file raises nearly anything, and torch's own message advises loading it unsafely.
        raise LabError(
            f"{checkpoint} cannot be read as a checkpoint of algo={algo.name} ({type(error).__name__}). "
            "It is truncated or damaged, holds more than weights, or is of another trainer or network. "
            "Copy it again, or give +sim2sim.source_run another checkpoint of the run."
        ) from error
