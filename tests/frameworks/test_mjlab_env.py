"""mjlab 1.6, trained for one iteration by its own script. Its live envs are checked against that stock run."""

import random
from dataclasses import asdict

import mjlab.tasks  # noqa: F401  It registers the tasks.
import numpy as np
import pytest
import torch
from mjlab.envs import ManagerBasedRlEnv
from mjlab.rl import RslRlVecEnvWrapper
from mjlab.scripts.train import TrainConfig, run_train
from mjlab.tasks.registry import load_env_cfg

from hydra_sim2sim import (
    CrossBackendIncompatibleError,
    ExperimentTracker,
    check_dimensions,
    check_env,
    check_interface,
    resolve_sim2sim_config,
)
from hydra_sim2sim.job.live_config import as_saved
from hydra_sim2sim.runs import open_run

TASK = "Mjlab-Velocity-Flat-Unitree-Go1"


def small():
    cfg = TrainConfig.from_task(TASK)
    cfg.env.scene.num_envs, cfg.agent.max_iterations, cfg.agent.num_steps_per_env = 4, 1, 4
    cfg.agent.logger = "tensorboard"
    return cfg


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    run, cfg = tmp_path_factory.mktemp("mjlab") / "run", small()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CUDA_VISIBLE_DEVICES", "")
        run_train(TASK, cfg, run)
    return run, cfg


@pytest.fixture
def run(trained):
    return trained[0]


def play_env(change=lambda cfg: None):
    cfg = load_env_cfg(TASK, play=True)
    cfg.scene.num_envs, cfg.seed = 2, 1
    change(cfg)
    return ManagerBasedRlEnv(cfg, device="cpu")


def test_the_unchanged_env_passes_with_no_difference(run):
    report = check_env(run, RslRlVecEnvWrapper(play_env()))

    assert {each.level for each in report.findings} == {"unchecked"}
    assert {"observations", "terms.*.kind", "joints", "default_pose", "action_scale", "kp"} <= set(report.checked)


def another_scale(cfg):
    cfg.actions["joint_pos"].scale = 0.5


def another_order(cfg):
    terms = cfg.observations["actor"].terms
    terms["joint_pos"] = terms.pop("joint_pos")


def a_history(cfg):
    cfg.observations["actor"].terms["joint_vel"].history_length = 3


def another_pose(cfg):
    state = cfg.scene.entities["robot"].init_state
    state.joint_pos = {"FL_calf_joint": -1.5, **state.joint_pos}


@pytest.mark.parametrize(
    ("change", "key"),
    [
        (another_scale, "action_scale"),
        (another_order, "observations"),
        (a_history, "terms.joint_vel.history"),
        (another_pose, "default_pose.FL_calf_joint"),
    ],
)
def test_a_changed_env_is_refused(run, change, key):
    with pytest.raises(CrossBackendIncompatibleError, match=f"error: {key}"):
        check_env(run, play_env(change))


def test_a_recorded_env_shows_a_term_that_computes_something_else(tmp_path):
    def world_frame(cfg):
        term = cfg.observations["actor"].terms["base_ang_vel"]
        term.func, term.params = lambda env: env.scene["robot"].data.root_link_ang_vel_w, {}

    env = play_env()
    with ExperimentTracker(tmp_path, {"env": env.cfg}) as tracker:
        tracker.record_env(env)

    report = check_env(tmp_path, env)
    assert {"probes.observations", "probes.actions", "body.axis"} <= set(report.checked)
    assert not report.warnings
    with pytest.raises(CrossBackendIncompatibleError, match=r"probes\.observations\.actor\.base_ang_vel"):
        check_env(tmp_path, play_env(world_frame))


def test_the_env_and_the_random_streams_go_on_as_if_there_had_been_no_check(run):
    def rollout(between):
        env = play_env()
        env.reset()
        between(env)
        seen = [env.step(torch.randn(2, 12))[0]["actor"].tolist() for _ in range(2)]
        return seen, random.random(), np.random.rand()

    assert rollout(lambda env: check_env(run, env)) == rollout(lambda env: None)


def test_live_config_objects_are_what_the_run_saved(trained):
    run, cfg = trained
    assert as_saved(cfg.env) == open_run(run).config["env"]

    cfg = small()
    for given in (cfg, {"env": cfg.env, "agent": cfg.agent}, {"env": asdict(cfg.env), "agent": asdict(cfg.agent)}):
        assert resolve_sim2sim_config(run, given, mode="guard")
    another_scale(cfg.env)
    with pytest.raises(CrossBackendIncompatibleError, match=r"env\.actions\.joint_pos\.scale"):
        resolve_sim2sim_config(run, cfg, mode="guard")


def test_the_calls_that_take_values_see_the_stock_run(run):
    joints = [f"{leg}_{part}_joint" for leg in ("FR", "FL", "RR", "RL") for part in ("hip", "thigh", "calf")]
    assert "joints" in check_interface(run, joints=joints).checked
    assert len(check_dimensions(run, obs_groups_spec={"actor": 48}, action_dim=12).checked) == 2
    with pytest.raises(CrossBackendIncompatibleError, match="different order"):
        check_interface(run, joints=joints[::-1])
    with pytest.raises(CrossBackendIncompatibleError, match="input_width"):
        check_dimensions(run, obs_groups_spec={"actor": 5})
