"""A format means what its runner does with it."""

import pytest
import yaml

from hydra_sim2sim.deploy import open_bundle, training_specs
from hydra_sim2sim.deploy.formats import unitree
from hydra_sim2sim.policy.plain import from_plain
from hydra_sim2sim.runs import open_run

ACTION = ("actions", "JointPositionAction")


def changed(file, key, *value):
    """Set a key, or without a value delete it."""
    document = parent = yaml.safe_load(file.read_text())
    for name in key[:-1]:
        parent = parent[name]
    if value:
        parent[key[-1]] = value[0]
    else:
        del parent[key[-1]]
    file.write_text(yaml.safe_dump(document, sort_keys=False))
    return file


@pytest.mark.parametrize(
    "key",
    [
        *(("observations", "joint_vel_rel", name) for name in ("clip", "scale")),
        *((*ACTION, name) for name in ("clip", "joint_ids")),
        ("observations", "base_ang_vel", "params"),
        ("observations", "gait_phase", "params", "period"),
        ("commands", "base_velocity"),
    ],
)
def test_a_key_that_unitrees_runner_throws_without(policy, check, tmp_path, key):
    file = policy.but(terms=(*policy.terms, "gait_phase")).unitree(tmp_path)
    assert check(file).warnings == []
    found = check(changed(file, key))
    assert (found.warnings, key[-1] in found.text.partition("runner.keys")[2]) == (["runner.keys"], True)


@pytest.mark.parametrize(
    ("old", "new", "key"),
    [
        ("observations:\n", "observations:\n  use_gym_history: true\n", "runner.keys"),
        ("joint_vel_rel:", "joint_vel:", "runner.terms"),
        ("base_ang_vel:", "base_lin_vel:", "runner.terms"),
        ("JointPositionAction:", "joint_pos:", "runner.actions"),
    ],
)
def test_what_else_unitrees_runner_throws_on(policy, check, edit, tmp_path, old, new, key):
    assert check(edit(policy.unitree(tmp_path), old, new)).warnings == [key]


def test_unitrees_runner_ignores_the_order_of_an_actions_joint_ids(policy, check, tmp_path):
    swap = [1, 0, *range(2, 12)]
    run = policy.recorded(tmp_path / "run")
    harmless = changed(policy.unitree(tmp_path / "a"), (*ACTION, "joint_ids"), swap)
    assert (check(run, harmless).keys, check(run, harmless).warnings) == ([], ["runner.joint_ids"])
    relied_on = policy.but(joints=tuple(policy.joints[index] for index in swap)).unitree(tmp_path / "b")
    assert "joints" in check(run, changed(relied_on, (*ACTION, "joint_ids"), swap)).keys


def test_unitrees_runner_reads_past_an_action_for_some_of_the_joints(policy, check, tmp_path):
    action = {"clip": None, "scale": None, "offset": [0.0] * 4, "joint_ids": [0, 1, 2, 3]}
    assert "reads past the action's end" in check(changed(policy.unitree(tmp_path), ACTION, action)).text


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"action_delay": 1}, "delay"),
        ({"held": {"tail": {}}}, "every joint"),
        ({"action_type": "effort"}, "position targets"),
        ({"output_clip": 3}, "network's output"),
        ({"history_order": "newest_first"}, "oldest frame"),
        ({"history_fill": "zeros"}, "repeating"),
        ({"history_layout": "by_frame", "terms": {"command": {"history": 1}}}, "one history"),
        ({"terms": {"command": {"kind": "base_lin_vel"}}}, "no term command"),
        ({"terms": {"command": {"kind": "base_ang_vel"}}}, "once"),
        ({"terms": {"base_ang_vel": {"site": "imu"}}}, "site of base_ang_vel"),
        ({"terms": {"command": {"kind": "gait_phase", "rest_below": 0}}}, "clock rests"),
    ],
)
def test_what_a_deploy_yaml_cannot_hold(policy, change, reason):
    spec = from_plain(policy.keywords())
    assert unitree.obstacles(spec) == []
    (found,) = unitree.obstacles(from_plain(change, spec))
    assert reason in found


def test_a_tracking_policys_clip_lies_beside_its_file_with_a_column_for_each_motor(policy, edit, tmp_path):
    file = edit(policy.unitree(tmp_path), "velocity_commands:", "motion_command:")
    file.with_name("dance.csv").touch()
    motion = open_bundle(tmp_path, joints=policy.joints).spec.motion
    assert (motion.file, motion.joints[:2]) == (str(file.with_name("dance.csv")), ("FR_hip_joint", "FR_thigh_joint"))


def test_in_mjlabs_pose_the_first_pattern_that_matches_wins(policy, check, tmp_path):
    key, pose = ("scene", "entities", "robot", "init_state", "joint_pos"), {".*_thigh": 0.75, ".*_calf": -1.4}
    policy.unitree(tmp_path)
    changed(policy.mjlab(tmp_path), key, pose | {".*": 0.0})
    assert check(tmp_path).keys == []
    changed(policy.mjlab(tmp_path), key, {".*": 0.0} | pose)
    assert len(check(tmp_path).keys) == 8


@pytest.mark.parametrize(
    ("change", "key"),
    [
        ({}, None),
        ({"history": 3}, "input_width"),
        ({"by_frame": False}, "history_layout"),
        ({"kp": 9}, "kp.RL_calf_joint"),
    ],
)
def test_legged_lab_deploy_keeps_its_history_by_frame(policy, check, tmp_path, change, key):
    policy = policy.but(by_frame=True)
    found = check(policy.but(**change).recorded(tmp_path / "a"), policy.legged_lab(tmp_path / "b"))
    assert key in found.differing if key else (found.differing, found.code) == ([], 0)


def test_a_script_without_motors_takes_the_models_order(policy, tmp_path):
    file = policy.but(terms=(*policy.terms, "gait_phase"), history=1).rl_gym(tmp_path, real=False)
    spec = open_bundle(file, joints=policy.joints).spec
    assert (spec.joint_names, spec.assumed, spec.terms[-1].period) == (policy.joints, {"joints"}, 0.8)
    assert spec.place("scale", spec.terms[0]).endswith("dog.yaml:4")


def test_a_models_joint_that_no_actuator_of_training_drives_is_not_acted_on(policy, edit, tmp_path):
    file = edit(policy.isaac_lab(tmp_path), f"[{', '.join(policy.joints)}]", "[.*]")
    changed(file, ("scene", "robot", "actuators", "legs", "joint_names_expr"), [".*_joint"])
    policy.onnx(tmp_path)
    spec = open_bundle(tmp_path, joints=[*policy.joints, "tail"]).spec
    assert (spec.joint_names, spec.unordered) == (policy.joints, (policy.joints,))


@pytest.mark.parametrize("backend", ["mujoco", "motrix"])
def test_only_on_mujoco_does_unilab_observe_joints_in_its_configs_order(policy, check, edit, tmp_path, backend):
    edit(policy.unilab(tmp_path) / "run_config.json", "mujoco", backend)
    policy.unitree(tmp_path)
    found = check(tmp_path)
    assert (found.keys, "terms.*.joints" in found.checked) == ([], backend == "mujoco")


def test_a_stock_run_describes_itself(policy, tmp_path):
    (spec,) = training_specs(open_run(policy.unilab(tmp_path)))
    assert (spec.joint_names, spec.unordered, spec.control_period) == (policy.joints, (), 0.02)
    assert spec.joints[0].action_scale == 0.0745
    (tmp_path / "policy.onnx").touch()
    (tmp_path / "deploy.yaml").write_text("joint_ids_map: broken")
    assert training_specs(open_run(tmp_path))[0].terms == spec.terms


def test_a_clips_columns_follow_a_joint_that_is_renamed():
    spec = from_plain({"joints": ["hip", "foot"], "motion": {"joints": ["foot", "hip"]}})
    assert from_plain({"joints": ["hip", "wheel"]}, spec).motion.joints == ("wheel", "hip")
