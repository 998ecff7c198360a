"""What an action sets, what a term holds, and which joints each covers."""

import re

import pytest
import yaml

from hydra_sim2sim import CrossBackendIncompatibleError, Sim2SimError, check_interface

PATTERNS = [".*_hip_joint", ".*_thigh_joint", ".*_calf_joint"]
ALL = "!!python/object/apply:builtins.slice [null, null, null]"


def fields(report):
    return {key.partition(".")[0] for key in report.keys}


@pytest.mark.parametrize("other", ["recorded", "mjlab_onnx", "isaac_lab", "rl_sar"])
def test_a_velocity_action_is_no_position_action(policy, check, edit, tmp_path, other):
    file = edit(policy.unitree(tmp_path / "b"), "JointPositionAction", "JointVelocityAction")
    assert fields(check(getattr(policy, other)(tmp_path / "a"), file)) == {"action_type"}


@pytest.mark.parametrize("name", ["JointEffortAction", "JointVelocityAction", "RelativeJointPositionAction"])
def test_the_class_in_env_yaml_gives_the_type(policy, check, edit, tmp_path, name):
    edit(policy.isaac_lab(tmp_path), "JointPositionAction", name)
    policy.unitree(tmp_path)
    assert fields(check(tmp_path)) == {"action_type"}


@pytest.mark.parametrize("name", ["joint_pos", "wheels"])
def test_the_name_of_an_mjlab_action_does_not_vouch_for_its_type(policy, check, edit, tmp_path, name):
    edit(policy.mjlab(tmp_path), "actions:\n  joint_pos:", f"actions:\n  {name}:")
    edit(policy.unitree(tmp_path), "JointPositionAction", "JointVelocityAction")
    report = check(tmp_path)
    assert (report.code, "action_type" in report.unchecked) == (0, True)


def test_a_wheel_takes_a_velocity(policy, check, edit, tmp_path):
    file = edit(policy.rl_sar(tmp_path / "b"), "  rl_kp", "  wheel_indices: [1]\n  rl_kp")
    assert check(policy.recorded(tmp_path / "a"), file).keys == ["action_type.FR_hip_joint"]


def test_a_live_env_is_held_to_the_runs_action_type(policy, tmp_path):
    with pytest.raises(CrossBackendIncompatibleError, match=r"source\s+position .*\s+target\s+effort"):
        check_interface(policy.recorded(tmp_path), joints=list(policy.joints), action_type="effort")
    with pytest.raises(Sim2SimError, match=r"action_type cannot be torque\. Choose from"):
        check_interface(tmp_path, joints=list(policy.joints), action_type="torque")


@pytest.mark.parametrize("offset", ["", "offset: null", f"offset: {[0] * 12}"])
def test_no_offset_is_not_the_default_pose_unless_the_run_had_none(policy, check, edit, tmp_path, offset):
    file = edit(policy.unitree(tmp_path), f"offset: {policy.each(policy.pose)}", offset)
    policy.mjlab_onnx(tmp_path)
    assert fields(check(tmp_path)) == {"action_offset"}
    (tmp_path / "copy.yaml").write_text(file.read_text())
    assert fields(check(file, "copy.yaml")) == {"action_offset"}
    edit(policy.mjlab(tmp_path), "use_default_offset: true", "use_default_offset: false\n    offset: 0.0")
    assert check(tmp_path).code == 0


@pytest.mark.parametrize(("patterns", "keys"), [(PATTERNS, []), (PATTERNS[::-1], ["joints"])])
def test_patterns_that_preserve_their_order_fix_a_part_of_it(policy, check, edit, tmp_path, patterns, keys):
    edit(policy.isaac_lab(tmp_path), f"[{', '.join(policy.joints)}]", str(patterns))
    policy.unitree(tmp_path)
    report = check(tmp_path)
    assert (report.keys, "joints" in report.unchecked) == (keys, not keys)


@pytest.mark.parametrize(("step", "keys"), [(1, []), (-1, ["joints"])])
def test_actions_follow_each_other_whatever_the_order_of_the_model(policy, check, tmp_path, step, keys):
    file = policy.mjlab(tmp_path)
    config = yaml.safe_load(file.read_text())
    action = config["actions"].pop("joint_pos")
    config["actions"] = {f"pos_{i}": action | {"actuator_names": [each]} for i, each in enumerate(PATTERNS[::step])}
    file.write_text(yaml.safe_dump(config, sort_keys=False))
    policy.unitree(tmp_path)
    assert check(tmp_path).keys == keys


def choose_joints(file, ids):
    config = yaml.safe_load(file.read_text())
    config["observations"]["joint_pos_rel"] |= {"params": {"asset_cfg": {"joint_ids": ids}}, "scale": [1] * len(ids)}
    file.write_text(yaml.safe_dump(config, sort_keys=False))


@pytest.mark.parametrize(
    ("ids", "preserve", "differs"),
    [
        (range(8), False, False),
        (range(7, -1, -1), False, False),
        (range(1, 9), False, True),
        (range(7), False, True),
        (range(8), True, False),
        (range(7, -1, -1), True, True),
    ],
)
def test_a_terms_joints_are_held_to_the_training_config(policy, check, edit, tmp_path, ids, preserve, differs):
    asset = f"{{asset_cfg: {{joint_names: {PATTERNS[:2]}, joint_ids: {ALL}, preserve_order: {preserve}}}}}"
    edit(policy.isaac_lab(tmp_path), "joint_pos_rel\n      params: {}", f"joint_pos_rel\n      params: {asset}")
    choose_joints(policy.unitree(tmp_path), list(ids))
    report = check(tmp_path)
    assert report.keys == ["terms.joint_pos.joints"] * differs
    assert ("terms.joint_pos.joints" in report.unchecked or "terms.*.joints" in report.unchecked) is not differs


def test_a_term_and_an_action_that_are_both_in_the_models_order_share_it(policy, check, tmp_path):
    policy.mjlab(tmp_path)
    choose_joints(policy.unitree(tmp_path), [1, 0, *range(2, 12)])
    assert check(tmp_path).keys == ["terms.joint_pos.joints"]


def test_a_terms_own_order_is_unchecked_by_metadata_and_checked_by_a_record(policy, check, tmp_path):
    choose_joints(file := policy.unitree(tmp_path / "a"), list(range(12))[::-1])
    assert "terms.joint_pos.joints" in check(policy.mjlab_onnx(tmp_path / "b"), file).unchecked
    assert check(policy.rl_sar(tmp_path / "c"), file).keys == ["terms.dof_pos.joints"]


@pytest.mark.parametrize("with_metadata", [False, True])
def test_a_stock_label_does_not_vouch_for_another_function(policy, check, edit, tmp_path, with_metadata):
    file = edit(policy.isaac_lab(tmp_path), "mdp:base_ang_vel", "mine:spin")
    policy.unitree(tmp_path)
    if with_metadata:
        policy.mjlab_onnx(tmp_path)
    report = check(tmp_path)
    assert (report.code, "terms.base_ang_vel.kind" in report.unchecked) == (0, True)
    edit(file, "mine:spin", "mdp:root_ang_vel_w")
    assert check(tmp_path).keys == ["terms.base_ang_vel.kind"]


def test_a_term_with_modifiers_is_not_taken_for_the_stock_one(policy, check, edit, tmp_path):
    file = policy.isaac_lab(tmp_path)
    indent = re.search(r"( +)func: \S*mdp:base_ang_vel", file.read_text())[1]
    edit(file, "mdp:base_ang_vel", f"mdp:base_ang_vel\n{indent}modifiers: [{{func: mine:low_pass}}]")
    policy.unitree(tmp_path)
    assert "terms.base_ang_vel.kind" in check(tmp_path).unchecked


def test_a_term_that_unitrees_runner_lacks_is_warned_of(policy, check, edit, tmp_path):
    found = check(edit(policy.unitree(tmp_path), "base_ang_vel:", "base_angvel:"))
    assert found.warnings == ["runner.terms"]
    assert "has no term base_angvel (is it base_ang_vel?)" in found.text


def test_metadata_that_states_no_history_does_not_deny_one(policy, check, tmp_path):
    policy.mjlab_onnx(tmp_path, observation_terms_history_length=[])
    policy.unitree(tmp_path)
    report = check(tmp_path)
    assert (report.code, "terms.*.history" in report.unchecked) == (0, True)
    policy.but(history=3).unitree(tmp_path)
    assert check(tmp_path).keys == ["input_width"]
