"""Isaac Lab 3.0's own config code, which runs without a simulator: save as training does, then compose for play."""

import copy
import json
import re
import sys
from importlib.metadata import version

import gymnasium as gym
import pytest
from hydra.core.config_store import ConfigStore
from isaaclab.app import validate_launch
from isaaclab.cloner import expand_env_regex_ns
from isaaclab.utils import to_dict
from isaaclab_rl.entrypoints.common import dump_train_configs
from isaaclab_rl.rsl_rl import handle_deprecated_rsl_rl_cfg
from isaaclab_tasks.utils import get_checkpoint_path, resolve_task_config
from omegaconf.errors import UnsupportedValueType

from hydra_sim2sim import CrossBackendIncompatibleError

LIBRARIES = ("rsl_rl", "rl_games", "skrl", "sb3")
RSL_RL = "rsl_rl_cfg_entry_point"
G1 = "Isaac-Velocity-Flat-G1"
WITH_EVERY_AGENT = (G1, "Isaac-Cartpole", "Isaac-Cartpole-Camera-Direct", "Isaac-Velocity-Flat-AnymalD")
CHANGED_FOR_PLAY = ("IsaacContrib-Deploy-GearAssembly-Rizon4s-Grav-ROS-Inference", "IsaacContrib-UR10-Particle-Push")
"""Their play settings move objects or change how an episode starts. None changes the policy's interface."""
PARTLY_UNCHECKED = ("Showcase", "Navigation-3DObstacles")
"""The first save their spaces as pickled objects, and the second has rsl_rl's deprecated `policy`."""
NOT_FOR_HYDRA = (
    "IsaacContrib-Stack-Cube-Instance-Randomize-Franka",
    "IsaacContrib-Stack-Cube-Instance-Randomize-Franka-IK-Rel",
    "Isaac-Lift-Franka",
    "Isaac-Lift-Cloth-Franka",
    "Isaac-Lift-Cloth-Franka-Camera",
    "IsaacContrib-Multitask-Manipulation",
)
"""Their configs hold objects that OmegaConf refuses, so they take no Hydra override at all."""


def stock_tasks():
    """Each task with its first agent, and a few with all of theirs."""
    for task, spec in gym.registry.items():
        if "env_cfg_entry_point" in spec.kwargs:
            agents = sorted(
                (name for name in spec.kwargs if name.startswith(LIBRARIES)), key=lambda name: name != RSL_RL
            )
            for agent in agents[: None if task in WITH_EVERY_AGENT else 1] or [None]:
                yield task, agent


def train(run, task, agent=RSL_RL, overrides=(), change=None):
    """What a training script does to its configs before it saves them."""
    env_cfg, agent_cfg = resolve_task_config(task, agent, overrides=overrides)
    if change:
        change(env_cfg)
    validate_launch(env_cfg, {"livestream": 0})
    if agent and agent.startswith("rsl_rl"):
        # A copy, since some tasks register one object for every caller.
        agent_cfg = handle_deprecated_rsl_rl_cfg(copy.deepcopy(agent_cfg), version("rsl-rl-lib"))
    env_cfg.seed, env_cfg.log_dir = 42, str(run)
    for asset in vars(env_cfg.scene).values():
        if isinstance(getattr(asset, "prim_path", None), str):
            asset.prim_path = expand_env_regex_ns(asset.prim_path)
    dump_train_configs(str(run), env_cfg, agent_cfg or {})
    return run


def play(task, *overrides, agent=RSL_RL):
    return resolve_task_config(task, agent, play_mode=True, overrides=overrides)


def as_text(configs):
    """With the terms in order. A tuple equals a list, since Hydra turns one into the other."""
    return [json.dumps(each if isinstance(each, dict | None) else to_dict(each), default=repr) for each in configs]


@pytest.fixture(autouse=True)
def as_a_new_process(tmp_path, monkeypatch):
    store = ConfigStore.instance()  # Isaac Lab leaves each task in it, and Hydra copies all of it for every job.
    monkeypatch.setattr(store, "repo", dict(store.repo))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HYDRA_FULL_ERROR", "1")  # Hydra raises the refusal, where it would print it and exit.


@pytest.mark.parametrize(("task", "agent"), list(stock_tasks()))
def test_stock_task_plays_with_nothing_changed(task, agent, tmp_path, capsys):
    try:
        without_flag = as_text(play(task, agent=agent))
        run = train(tmp_path / "run", task, agent)
    except ImportError as error:
        pytest.skip(f"the task needs a package that is not installed: {error!r:.80}")
    if task in NOT_FOR_HYDRA:
        with pytest.raises((UnsupportedValueType, NameError)):
            play(task, "+unrelated=1", agent=agent)
        return

    with_flag = as_text(play(task, f"+sim2sim.source_run={run}", agent=agent))

    report = capsys.readouterr().err
    assert with_flag == without_flag
    assert re.search(r"(?s)\(Isaac Lab\).* \d\d+ checked", report)
    assert "restored" not in report
    assert ("warning:" in report) == (task in CHANGED_FOR_PLAY), report
    assert ("unchecked:" in report) == any(part in task for part in PARTLY_UNCHECKED), report


def another_order(env_cfg):
    terms = vars(env_cfg.observations.policy)
    terms["base_lin_vel"] = terms.pop("base_lin_vel")


def one_term_fewer(env_cfg):
    delattr(env_cfg.observations.policy, "base_lin_vel")


def one_term_more(env_cfg):
    env_cfg.observations.policy.again = env_cfg.observations.policy.base_lin_vel


def number_for_none(env_cfg):
    env_cfg.observations.policy.joint_vel.scale = 0.05


@pytest.mark.parametrize("mode", [[], ["+sim2sim.mode=restore"]], ids=["default", "restore"])
@pytest.mark.parametrize("change", [another_order, one_term_fewer, one_term_more, number_for_none])
def test_value_that_would_not_arrive_is_refused(tmp_path, change, mode):
    run = train(tmp_path / "run", G1, change=change)

    with pytest.raises(CrossBackendIncompatibleError, match=r"env\.observations\.policy"):
        play(G1, f"+sim2sim.source_run={run}", *mode)


def test_other_values_are_refused_by_default_and_arrive_when_restored(tmp_path):
    run = train(tmp_path / "run", G1, overrides=["env.actions.joint_pos.scale=0.1", "agent.actor.hidden_dims=[8]"])

    with pytest.raises(CrossBackendIncompatibleError, match=r"joint_pos\.scale: source 0\.1, "):
        play(G1, f"+sim2sim.source_run={run}")
    env_cfg, agent_cfg = play(G1, f"+sim2sim.source_run={run}", "+sim2sim.mode=restore")

    assert (env_cfg.actions.joint_pos.scale, agent_cfg.actor.hidden_dims) == (0.1, [8])


def test_narrower_command_plays(tmp_path):
    run = train(tmp_path / "run", G1)

    env_cfg, _ = play(G1, f"+sim2sim.source_run={run}", "env.commands.base_velocity.ranges.lin_vel_x=(0.5,0.5)")

    assert env_cfg.commands.base_velocity.ranges.lin_vel_x == (0.5, 0.5)


def test_another_backend_in_its_own_joint_order_gets_a_warning(tmp_path, capsys):
    run = train(tmp_path / "run", G1, overrides=["physics=isaacsim_physx"])

    play(G1, f"+sim2sim.source_run={run}", "physics=physx")
    assert "joint_ordering" not in capsys.readouterr().err
    play(G1, f"+sim2sim.source_run={run}", "physics=newton_mjwarp")
    way_out = re.search(
        r"joint_ordering: null.*? pass (\S+) .*? with (\S+)", " ".join(capsys.readouterr().err.split())
    ).groups()

    env_cfg, _ = play(G1, f"+sim2sim.source_run={run}", "physics=newton_mjwarp", *way_out)

    assert env_cfg.scene.robot.joint_ordering == "physx"
    assert "warning" not in capsys.readouterr().err


def test_checkpoint_that_isaac_lab_looks_up_is_the_one_that_was_checked(tmp_path, monkeypatch):
    logs = tmp_path / "logs/rsl_rl/g1_flat"
    for name in ("2026-01-01_10-00-00", "2026-01-02_10-00-00"):
        for file in ("model_5.pt", "model_50.pt"):
            (logs / name).mkdir(parents=True, exist_ok=True)
            (logs / name / file).touch()
    run = train(logs / "2026-01-01_10-00-00", G1)

    for source, loaded in ((run, "model_50.pt"), (run / "model_5.pt", "model_5.pt")):
        _, agent_cfg = play(G1, f"+sim2sim.source_run={source}")
        assert get_checkpoint_path(str(logs), agent_cfg.load_run, agent_cfg.load_checkpoint) == str(run / loaded)
    monkeypatch.setattr(sys, "orig_argv", ["python", "play.py", f"--checkpoint={logs}/2026-01-02_10-00-00/model_5.pt"])
    with pytest.raises(CrossBackendIncompatibleError, match="--checkpoint"):
        play(G1, f"+sim2sim.source_run={run}")
