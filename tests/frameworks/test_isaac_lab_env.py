"""Isaac Lab 3.0's own configs, managers, terms and actuators, checked against stock runs.

Its simulator cannot run without a GPU, so the scene and the articulation are stand-ins that hold tensors.
"""

from types import SimpleNamespace

import pytest
import torch
from isaaclab.managers import ActionManager, ObservationManager, SceneEntityCfg
from isaaclab.utils.string import resolve_matching_names, resolve_matching_names_values
from isaaclab_rl.entrypoints.common import dump_train_configs
from isaaclab_tasks.utils import resolve_task_config

from hydra_sim2sim import CrossBackendIncompatibleError, ExperimentTracker, check_env, resolve_sim2sim_config
from hydra_sim2sim.job.live_config import as_saved
from hydra_sim2sim.runs import open_run

GO2 = "Isaac-Velocity-Flat-UnitreeGo2"
LEGS, PARTS = ("FL", "FR", "RL", "RR"), ("hip", "thigh", "calf")
JOINTS = {
    GO2: [f"{leg}_{part}_joint" for part in PARTS for leg in LEGS],
    "Isaac-Velocity-Flat-AnymalD": [f"{leg}_{at}" for at in ("HAA", "HFE", "KFE") for leg in ("LF", "LH", "RF", "RH")],
    "Isaac-Cartpole": ["slider_to_cart", "cart_to_pole"],
    "Isaac-Reach-Franka": [*(f"panda_joint{n}" for n in range(1, 8)), "panda_finger_joint1", "panda_finger_joint2"],
}
ENVS = 2


class Articulation:
    def __init__(self, cfg, names):
        self.joint_names, self.num_joints = names, len(names)
        pose, vector = torch.zeros(ENVS, len(names)), SimpleNamespace(torch=torch.zeros(ENVS, 3))
        ids, _, angles = resolve_matching_names_values(cfg.init_state.joint_pos, names)
        pose[:, ids] = torch.tensor(angles, dtype=torch.float32)
        self.data = SimpleNamespace(
            **dict.fromkeys(("default_joint_pos", "joint_pos", "default_joint_vel"), SimpleNamespace(torch=pose)),
            **dict.fromkeys(("root_lin_vel_b", "root_ang_vel_b", "projected_gravity_b"), vector),
            joint_vel=SimpleNamespace(torch=pose),
        )
        self.actuators = {name: self._actuator(each) for name, each in cfg.actuators.items()}

    def _actuator(self, cfg):
        if hasattr(cfg, "network_file"):  # It would be downloaded. Newton's own actuators show no gains either.
            return object()
        ids, names = self.find_joints(cfg.joint_names_expr)
        return cfg.class_type(cfg, names, torch.tensor(ids), ENVS, "cpu")

    def find_joints(self, patterns, preserve_order=False, as_proxy=False):
        ids, names = resolve_matching_names(patterns, self.joint_names, preserve_order)
        return Indices(ids) if as_proxy else ids, names


class Indices(list):
    torch = property(torch.tensor)


def configs(task, play_mode):
    return resolve_task_config(task, "rsl_rl_cfg_entry_point", play_mode=play_mode, overrides=[])


def make_env(task, change=lambda cfg: None, joints=None):
    cfg, _ = configs(task, play_mode=True)
    change(cfg)
    env = SimpleNamespace(
        cfg=cfg,
        num_envs=ENVS,
        device="cpu",
        step_dt=cfg.sim.dt * cfg.decimation,
        sim=SimpleNamespace(is_playing=lambda: True),
        scene={"robot": Articulation(cfg.scene.robot, joints or JOINTS[task])},
        command_manager=SimpleNamespace(get_command=lambda name: torch.zeros(ENVS, 7 if "pose" in name else 3)),
    )
    env.action_manager = ActionManager(cfg.actions, env)
    env.observation_manager = ObservationManager(cfg.observations, env)
    return env


def stock_run(folder, task):
    dump_train_configs(str(folder), *configs(task, play_mode=False))
    return folder


@pytest.fixture(scope="module")
def go2(tmp_path_factory):
    return stock_run(tmp_path_factory.mktemp("go2"), GO2)


@pytest.mark.parametrize("task", JOINTS)
def test_a_stock_env_passes_with_no_difference(tmp_path, task):
    report = check_env(stock_run(tmp_path, task), SimpleNamespace(unwrapped=make_env(task), clip_actions=None))

    assert {each.level for each in report.findings} == {"unchecked"}
    assert {"observations", "default_pose", "action_scale", "action_type", "control_period"} <= set(report.checked)
    assert "probes" in report.unchecked


def setting(path, name, value):
    def change(cfg):
        for step in path.split("."):
            cfg = getattr(cfg, step)
        setattr(cfg, name, value)

    return change


@pytest.mark.parametrize(
    ("change", "key"),
    [
        (setting("actions.joint_pos", "scale", 0.5), "action_scale"),
        (setting("actions.joint_pos", "clip", {".*": (-1.0, 1.0)}), "action_clip"),
        (setting("observations.policy", "base_lin_vel", None), "observations"),
        (setting("observations.policy", "history_length", 3), "history"),
        (setting("observations.policy.joint_vel", "scale", 0.05), "terms.joint_vel.scale"),
        (
            setting("observations.policy.joint_pos", "params", {"asset_cfg": SceneEntityCfg("robot", ["F.*"])}),
            "terms.joint_pos.joints",
        ),
        (setting("scene.robot.init_state", "joint_pos", {".*": 0.3}), "default_pose"),
    ],
)
def test_a_changed_env_is_refused(go2, change, key):
    with pytest.raises(CrossBackendIncompatibleError, match=key):
        check_env(go2, make_env(GO2, change))


def test_other_gains_warn(go2):
    def softer(cfg):
        next(iter(cfg.scene.robot.actuators.values())).stiffness = 10.0

    assert [each.key for each in check_env(go2, make_env(GO2, softer)).labelled("warning")] == ["kp"]


def test_only_a_recorded_env_shows_that_another_backend_orders_the_joints_otherwise(go2, tmp_path):
    depth_first = make_env(GO2, joints=[f"{leg}_{part}_joint" for leg in LEGS for part in PARTS])
    assert "joints" in check_env(go2, depth_first).unchecked

    env = make_env(GO2)
    with ExperimentTracker(stock_run(tmp_path, GO2), {"env": env.cfg, "agent": configs(GO2, False)[1]}) as tracker:
        tracker.record_env(env)
    assert "joints" in check_env(tmp_path, env).checked
    with pytest.raises(CrossBackendIncompatibleError, match="joints: same names, different order"):
        check_env(tmp_path, depth_first)


def test_live_config_objects_are_what_the_run_saved(go2):
    env, agent = configs(GO2, play_mode=False)
    assert as_saved({"env": env, "agent": agent}) == open_run(go2).config
    assert resolve_sim2sim_config(go2, {"env": env, "agent": agent}, mode="strict")
