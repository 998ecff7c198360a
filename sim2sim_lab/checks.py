"""The live checks of `hydra_sim2sim`: what training records of its env, and how a later env is held to that."""

import logging
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from omegaconf import DictConfig, OmegaConf

from hydra_sim2sim import ExperimentTracker, check_dimensions, check_interface, check_probes
from hydra_sim2sim.runs import open_run
from sim2sim_lab.env import Env
from sim2sim_lab.env.probes import Prober
from sim2sim_lab.policy import Policy, on_lists
from sim2sim_lab.settings import env_config

PROBES = 4

# The contract has judged these keys, and may have let a difference through. The probes are there to test the code,
# so they are replayed with the run's own values.
JUDGED_KEYS = ("env.action_scale", "env.simulate_action_latency", "env.control", "env.observations", "env.gait.period")

log = logging.getLogger(__name__)


def record_env(tracker: ExperimentTracker, cfg: DictConfig, env: Env) -> None:
    tracker.record_dimensions(obs_groups_spec=env.obs_groups_spec, action_dim=env.action_dim)
    tracker.record_interface(**env.interface())
    with closing(Prober(cfg)) as prober:
        tracker.record_probes(prober.states(PROBES), prober.observe)
        tracker.record_action_probes(env.action_dim, prober.drive)
        tracker.record_foot_probes(prober.poses(PROBES), prober.locate_feet)


def checked_policy(source: Path, cfg: DictConfig, env: Env, load: Callable[[], Policy]) -> Policy:
    """The policy that `load` gives, if it is the run's and `env` is what it trained in. It is loaded only if it fits.

    The checks log their own warnings, and what they left unchecked.
    """
    dimensions = check_dimensions(source, obs_groups_spec=env.obs_groups_spec, action_dim=env.action_dim)
    interface = check_interface(source, **env.interface())
    policy = load()
    with closing(Prober(_with_the_runs_values(cfg, source))) as prober:
        probes = check_probes(
            source, observe=prober.observe, act=on_lists(policy), drive=prober.drive, locate_feet=prober.locate_feet
        )
    parts = {"dimensions": dimensions.checked, "interface": interface.checked, "body": "body" in interface.checked}
    checked = [name for name, was_checked in parts.items() if was_checked]
    log.info("Checked on the live env: %s", ", ".join([*checked, *probes.checked]) or "nothing")
    return policy


def _with_the_runs_values(cfg: DictConfig, source: Path) -> DictConfig:
    trained, probed = DictConfig(open_run(source).config), env_config(cfg)
    for key in JUDGED_KEYS:
        if (value := OmegaConf.select(trained, key)) is not None:
            OmegaConf.update(probed, key, value, merge=False)
    return probed
