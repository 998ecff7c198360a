"""Give the task's env the terms, joint order, gains, pose and period of a bundle."""

import copy
import logging
import math
from pathlib import Path

from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import DictConfig, OmegaConf

from hydra_sim2sim import CrossBackendIncompatibleError
from hydra_sim2sim.contract.compare import compare
from hydra_sim2sim.contract.rules import Level
from hydra_sim2sim.deploy import Bundle, open_bundle
from hydra_sim2sim.deploy.joint_names import as_unitree_spells
from hydra_sim2sim.job.live_config import current_contract
from hydra_sim2sim.job.options import Options
from hydra_sim2sim.text import short
from hydra_sim2sim.values.keys import Value, get, parse_key, put
from sim2sim_lab.bundles.env_values import env_values
from sim2sim_lab.errors import LabError
from sim2sim_lab.robots.mjcf import load_robot, read_mjcf
from sim2sim_lab.settings import env_config, read_settings

# A bundle's gains are meant for a motor's fast loop. At the tasks' 10 ms, PD torques with those gains can chatter.
MAX_SIM_DT = 0.002
_DELETED = object()

log = logging.getLogger(__name__)


def restore_bundle(cfg: DictConfig, source: Path, overrides: list[str]) -> tuple[DictConfig, Path]:
    """The config of an env that is as the bundle describes it, and the ONNX file. `overrides` are the command's."""
    typed = [each.key_or_group for each in OverridesParser.create().parse_overrides(overrides)]
    task: Value = OmegaConf.to_container(env_config(cfg))
    settings = read_settings(cfg)
    model = read_mjcf(settings.scene.model_file).model
    if not model.nkey and "env.scene.default_keyframe_name" not in typed:  # The bundle has the pose.
        task["env"]["scene"]["default_keyframe_name"] = settings.scene.default_keyframe_name = None
    robot = load_robot(settings.scene, settings.control).joints

    bundle = _open(source, robot.names, cfg)
    values = env_values(bundle, robot)
    if bundle.policy is None:
        raise LabError(
            f"{bundle.folder} holds no ONNX file to play, and the lab does not run TorchScript. "
            "Put policy.onnx in its exported/ folder."
        )
    if "env.gait.period" in values and abs(cfg.play.speed) <= 0.1:
        log.warning("The lab's gait clock keeps running at this speed. Some policies were trained with it stopped.")
    restored = copy.deepcopy(task)
    for key, value in values.items():
        put(restored, parse_key(key), value)

    played = _with_typed_values(
        restored, task, [key for key in typed if key.split(".")[0] == "env"], cfg, bundle.folder
    )
    if "env.sim_dt" not in typed and played["env"]["ctrl_dt"] > 0:
        period = played["env"]["ctrl_dt"]
        played["env"]["sim_dt"] = period / math.ceil(round(period / min(settings.sim_dt, MAX_SIM_DT), 6))
    log.info("Read %s", ", ".join(short(file) for file in bundle.files))
    log.info("Restored %s; env.sim_dt is %.4g", ", ".join(values), played["env"]["sim_dt"])
    return DictConfig(played), bundle.policy


def _open(source: Path, joints: list[str], cfg: DictConfig) -> Bundle:
    try:
        bundle = open_bundle(source, joints=[*map(as_unitree_spells, joints)], allow=Options.of(cfg).allow)
    except CrossBackendIncompatibleError as error:
        way_out = "With +sim2sim.allow=[KEY], the deploy file's value is played."
        raise CrossBackendIncompatibleError(f"{error.args[0]} {way_out}") from None
    for warning in bundle.warnings:
        log.warning("%s", warning)
    return bundle


def _with_typed_values(restored: Value, task: Value, typed: list[str], cfg: DictConfig, folder: Path) -> Value:
    """A value on the command line is held to the bundle's as it would be to a run's: denied, warned or allowed."""
    mode = Options.of(cfg).mode
    if mode == "restore":
        return restored
    played = copy.deepcopy(restored)
    for key in map(parse_key, typed):
        put(played, key, copy.deepcopy(get(task, key)))
        if get(task, key, _DELETED) is _DELETED:
            del get(played, key[:-1])[key[-1]]
    differences = compare(restored, played, current_contract(cfg), everything=True)
    lowest_refused = Level.WATCH if mode == "strict" else Level.DENY
    if refused := [each for each in differences if each.level >= lowest_refused]:
        raise CrossBackendIncompatibleError(
            f"the command gives other values than {short(folder)} has:"
            + "".join(f"\n  {each}" for each in refused)
            + "\nLeave them out, or name them in +sim2sim.allow=[...] to play with them."
        )
    for each in differences:
        log.warning("Playing with another value than the bundle's. %s", each)
    return played
