"""A bundle as one description."""

import json

import pytest

from hydra_sim2sim import CrossBackendIncompatibleError, Sim2SimError, check_interface
from hydra_sim2sim.deploy import find_files, merge, names_a_bundle, open_bundle, to_yaml
from hydra_sim2sim.policy.spec import PolicySpec, Term


def test_the_merged_description_is_plain_and_in_the_actions_order(policy, tmp_path):
    network, config = policy.onnx(tmp_path), policy.unitree(tmp_path)
    bundle = open_bundle(config, joints=sorted(policy.joints))
    assert (bundle.folder, bundle.policy, bundle.held, bundle.report.warnings) == (tmp_path, network, {}, ())
    assert bundle.interface["joints"] == list(policy.joints)
    assert bundle.interface["kp"] == policy.each(policy.kp, digits=1)
    assert type(bundle.interface["kp"][0]) is float
    assert bundle.interface["observations"]["actor"]["joint_vel_rel"] == 24
    assert bundle.interface["terms"]["base_ang_vel"] == {
        "kind": "base_ang_vel",
        "scale": 0.25,
        "history": 2,
        "clip": None,
    }


def test_our_own_export_gives_back_what_was_recorded(policy, tmp_path):
    interface = open_bundle(policy.own_onnx(tmp_path / "bundle")).interface
    assert json.loads(json.dumps(interface)) == policy.keywords()
    assert check_interface(policy.recorded(tmp_path / "run"), **interface).unchecked == ()


def test_a_conflict_is_refused_unless_named_and_then_the_runners_value_counts(policy, tmp_path):
    policy.mjlab_onnx(tmp_path)
    policy.but(scale=0.35).unitree(tmp_path)
    with pytest.raises(CrossBackendIncompatibleError, match=r"action_scale of FL_calf_joint"):
        open_bundle(tmp_path)
    bundle = open_bundle(tmp_path, allow=["action_scale"])
    assert (bundle.interface["action_scale"][-1], len(bundle.report.labelled("allowed"))) == (0.35, 1)


def test_joints_that_are_not_acted_on_are_held(policy, tmp_path):
    policy.mjlab_onnx(tmp_path, joint_names=[*policy.joints, "tail"], default_joint_pos=[*policy.each(policy.pose), 1])
    policy.unitree(tmp_path)
    assert open_bundle(tmp_path).held == {"tail": {"default_pose": 1.0}}


def test_joints_that_cannot_be_named_are_an_error_with_the_way_out(policy, edit, tmp_path):
    file, names = policy.unitree(tmp_path), [f"hinge_{index}" for index in range(12)]
    with pytest.raises(Sim2SimError, match="add joint_sdk_names"):
        _ = open_bundle(tmp_path, joints=names).interface
    assert "joints" in open_bundle(tmp_path, joints=names).spec.assumed
    edit(file, "step_dt", f"joint_sdk_names: {names}\nstep_dt")
    assert open_bundle(tmp_path, joints=names).interface["joints"][:2] == ["hinge_3", "hinge_0"]


def test_rl_sar_implies_its_wheels_history_and_limits(policy, edit, tmp_path):
    file = edit(policy.rl_sar(tmp_path), "  rl_kp", f"  wheel_indices: [11]\n  torque_limits: {[20] * 12}\n  rl_kp")
    spec = open_bundle(file).spec
    wheel = spec.joints[11]
    assert (wheel.action_type, wheel.action_offset, wheel.force_limits) == ("velocity", 0, (-20, 20))
    assert (spec.terms[3].zeroed, spec.terms[4].zeroed, spec.history_fill) == (("RR_calf_joint",), None, "zeros")


def test_of_several_configs_beside_a_run_the_named_or_the_usual_one_is_played(policy, tmp_path):
    policy.isaac_lab(tmp_path)
    real = policy.but(period=0.01).unitree(tmp_path).rename(tmp_path / "params/deploy_real.yaml")
    policy.unitree(tmp_path)
    periods = [open_bundle(each, allow=["control_period"]).interface["control_period"] for each in (tmp_path, real)]
    assert periods == [0.02, 0.01]


def test_a_run_or_a_hydra_apps_deploy_config_is_no_bundle(run):
    (run / "deploy.yaml").write_text("replicas: 3\n")
    assert not find_files(run).is_deployed
    assert not names_a_bundle(run / "absent")


def test_a_runners_config_is_played_before_a_policy_yaml_unless_that_is_named(policy, tmp_path):
    (file := tmp_path / "policy.yaml").write_text(to_yaml(open_bundle(policy.own_onnx(tmp_path)).spec, tmp_path))
    policy.but(period=0.01).unitree(tmp_path)
    periods = [open_bundle(each, allow=["control_period"]).spec.control_period for each in (tmp_path, file)]
    assert periods == [0.01, 0.02]


@pytest.mark.parametrize(("trained", "played", "assumed"), [(0.0, 0.0, set()), (None, 0.1, {"terms.clock.rest_below"})])
def test_a_value_that_is_stated_is_played_before_one_that_is_assumed(trained, played, assumed):
    training = PolicySpec((Term("phase", "gait_phase", rest_below=trained),))
    runner = PolicySpec((Term("clock", "gait_phase", rest_below=0.1),), assumed=frozenset({"terms.clock.rest_below"}))
    spec = merge([training, runner])
    assert (spec.terms[0].rest_below, spec.assumed) == (played, assumed)
