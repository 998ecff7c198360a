"""The live checks of `hydra_sim2sim`: what training records of its env, and how a later env is held to that."""

import logging
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from omegaconf import DictConfig, OmegaConf

from hydra_sim2sim import ExperimentTracker, check_dimensions, check_interface, check_probes
from hydra_sim2sim.runs import open_run
from sim2sim_lab.env import Env
from sim2sim_lab.env.probes import Prober

Policy = Callable[[np.ndarray], np.ndarray]
"""From (n, width) float32 observations to (n, action_dim) actions, without exploration."""
PROBES = 4
JUDGED_KEYS = ("action_scale", "simulate_action_latency", "control", "observations", "gait", "ctrl_dt", "sim_dt")
"""The contract has judged these keys of `env`, and may have let a difference through. The live checks are there to test
the code and the robot, so they run with the run's own values."""

log = logging.getLogger(__name__)


def record_env(tracker: ExperimentTracker, cfg: DictConfig) -> None:
    """Record the widths, the interface and the body of the config's env, and its answers to the probes."""
    with closing(Prober(cfg)) as env:
        tracker.record_dimensions(obs_groups_spec=env.obs_groups_spec, action_dim=env.action_dim)
        tracker.record_interface(**env.interface(), normalizer=cfg.algo.obs_normalization)
        tracker.record_probes(env.states(PROBES), env.observe)
        tracker.record_action_probes(env.action_dim, env.drive)
        tracker.record_foot_probes(env.poses(PROBES), env.locate_feet)


def checked_policy(source: Path, cfg: DictConfig, env: Env, load: Callable[[], Policy]) -> Policy:
    """Give the policy that `load` gives, if it is the run's and `env` is what it trained in.

    It is loaded only if it fits. The checks log their own warnings, and what they left unchecked.
    """
    dimensions = check_dimensions(source, obs_groups_spec=env.obs_groups_spec, action_dim=env.action_dim)
    trained = {key: value for key, value in open_run(source).config.get("env", {}).items() if key in JUDGED_KEYS}
    own: Any = OmegaConf.to_container(cfg.env, resolve=True)
    with closing(Prober(DictConfig({"sim_backend": cfg.sim_backend, "env": own | trained}))) as prober:
        interface = check_interface(source, **prober.interface(), normalizer=cfg.algo.obs_normalization)
        policy = load()
        probes = check_probes(
            source, observe=prober.observe, act=on_lists(policy), drive=prober.drive, locate_feet=prober.locate_feet
        )
    has_body = any(key.startswith("body") for key in interface.checked)
    parts = {"dimensions": dimensions.checked, "interface": "joints" in interface.checked, "body": has_body}
    log.info("Checked on the live env: %s", ", ".join([*filter(parts.get, parts), *probes.checked]) or "nothing")
    return policy


def on_lists(policy: Policy) -> Callable[[dict[str, list[float]]], list[float]]:
    """Wrap a policy as the probes call it: on one observation, in plain lists."""
    return lambda obs: policy(np.array([obs["actor"]], np.float32))[0].tolist()
