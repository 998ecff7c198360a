"""The env and the checked policy for what `+sim2sim.source_run` names: a training run or a deploy bundle."""

import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from omegaconf import DictConfig

from sim2sim_lab.checkpoints import find_checkpoint, reading
from sim2sim_lab.checks import checked_policy
from sim2sim_lab.env import Env
from sim2sim_lab.extras import needs_extra
from sim2sim_lab.policy import Policy
from sim2sim_lab.trainers import trainer_class

log = logging.getLogger(__name__)


@contextmanager
def from_run(cfg: DictConfig, source: Path) -> Iterator[tuple[Env, Policy]]:
    """The plugin has already held `cfg` to the run's contract."""
    trainer, checkpoint = trainer_class(cfg.algo.name), find_checkpoint(source)

    def load() -> Policy:
        with reading(checkpoint, cfg.algo.name):
            return trainer.load(checkpoint, cfg.algo, env.obs_groups_spec["actor"], env.action_dim)

    with _play_env(cfg, cfg) as env:
        policy = checked_policy(source, cfg, env, load)
        low, high = env.settings.commands.ranges.lin_vel_x
        if not low <= cfg.play.speed <= high:
            log.warning("play.speed=%s is outside env.commands.ranges.lin_vel_x, [%s, %s].", cfg.play.speed, low, high)
        log.info("Playing %s (%s) in %s", checkpoint.name, cfg.algo.name, cfg.sim_backend)
        yield env, policy


@contextmanager
def from_bundle(cfg: DictConfig, source: Path, overrides: list[str]) -> Iterator[tuple[Env, Policy]]:
    """The plugin has left the bundle to us. `overrides` are the command's."""
    with needs_extra("lab", "Playing a bundle"):
        from sim2sim_lab.bundles.onnx_policy import OnnxPolicy
        from sim2sim_lab.bundles.restore import restore_bundle
        from sim2sim_lab.bundles.trained_robot import check_robot

    restored, file = restore_bundle(cfg, source, overrides)
    with _play_env(restored, cfg) as env:
        policy = OnnxPolicy(file, env.obs_groups_spec["actor"], env.action_dim)
        check_robot(policy.metadata, env)
        log.info("Playing %s in %s", file.name, cfg.sim_backend)
        yield env, policy


def _play_env(env_cfg: DictConfig, cfg: DictConfig) -> closing[Env]:
    return closing(Env(env_cfg, num_envs=cfg.play.episodes, seed=cfg.seed, training=False))
