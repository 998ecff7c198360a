"""What `sim2sim-diff` reads, prints and exits with when deploy files are involved."""

import re
import shlex
from pathlib import Path

import pytest
import yaml


def test_a_finding_names_the_joint_both_values_and_the_line(policy, diff, edit, tmp_path):
    policy.mjlab_onnx(tmp_path)
    edit(policy.unitree(tmp_path), "0.55, 0.55]", "0.55, 0.35]")
    code, text = diff(".")
    assert code == 1
    assert text.startswith("read: exported/policy.onnx ONNX with metadata params/deploy.yaml Unitree deploy file")
    assert "action_scale.RR_calf_joint 0.547 exported/policy.onnx (action_scale) 0.35 params/deploy.yaml:9" in text
    assert "no two files state it: control_period; action_offset; action_clip Incompatible: 1 difference" in text


@pytest.mark.parametrize(("key", "code"), [("kp", 0), ("kp.*_calf_joint", 0), ("kp.FL_calf_joint", 1), ("kd", 1)])
def test_a_difference_can_be_allowed_by_its_key(policy, diff, tmp_path, key, code):
    policy.own_onnx(tmp_path)
    policy.but(kp=50).unitree(tmp_path)
    report = diff.json(tmp_path, "--allow", key)
    assert (report["code"], len(report["allowed"]) + len(report["keys"])) == (code, 4)


def test_one_description_is_printed(policy, diff, tmp_path):
    code, text = diff(policy.rl_sar(tmp_path).parent)
    assert code == 0
    assert "input_width 90" in text
    assert "FL_calf_joint -1.4 43.9052 1.2214 position 0.5475" in text
    assert diff.json(tmp_path / "dog/walk")["terms"][0]["kind"] == "base_ang_vel"


def test_two_things_with_nothing_in_common_are_not_compared(policy, diff, run, tmp_path):
    report = diff.json(run, policy.unitree(tmp_path / "b"))
    assert (report["code"], report["compatible"]) == (2, None)


def test_a_file_is_not_vouched_for_by_itself(policy, diff, run):
    policy.onnx(run)
    assert diff(run, run / "exported")[0] == 2


def test_a_run_whose_export_it_says_nothing_of_still_prints_its_contract(policy, diff, run):
    policy.onnx(run)
    code, text = diff(run)
    assert (code, "protected keys" in text, "unchecked: run/exported/policy.onnx" in text) == (0, True, True)


def test_a_checkpoint_stands_for_its_run_and_is_never_opened(policy, diff, tmp_path):
    (policy.recorded(tmp_path / "run") / "model.pt").write_bytes(b"no archive")
    assert diff.json("run/model.pt", policy.but(period=0.01).unitree(tmp_path / "b"))["keys"] == ["control_period"]


def test_an_export_inside_its_run_is_held_to_the_run(policy, diff, tmp_path):
    policy.recorded(tmp_path / "run")
    policy.but(period=0.01).unitree(tmp_path / "run/for_robot")
    assert diff.json("run", "run/for_robot")["keys"] == ["control_period"]


def test_two_runs_with_equal_configs_differ_by_their_deploy_files(policy, diff, tmp_path):
    for name in "ab":
        policy.mjlab(tmp_path / name)
        policy.unitree(tmp_path / name)
    assert diff("a", "b")[0] == 0
    policy.but(period=0.01).unitree(tmp_path / "b")
    code, text = diff("a", "b")
    assert (code, text.lower().count("compatible")) == (1, 1)
    assert re.search(r"Incompatible\. Configs: 0 denied, .* Deploy files: 1 difference; .* unchecked\.$", text)
    assert diff.json("a", "b")["deploy"]["differences"][0]["key"] == "control_period"


def test_a_placeholder_beside_two_configs_is_named_and_keeps_their_verdict(policy, diff, tmp_path):
    policy.mjlab(tmp_path / "a")
    policy.mjlab(tmp_path / "b")
    (tmp_path / "b/policy.onnx").touch()
    code, text = diff("a", "b")
    assert (code, "not read: b/policy.onnx it is empty" in text) == (0, True)
    assert re.search(r"Compatible, with unchecked parts\. Configs: .* Deploy files: nothing compared\.$", text)


def test_several_policies_in_one_folder_are_not_held_to_each_other(policy, diff, tmp_path):
    policy.onnx(tmp_path, name="encoder.onnx", inputs={"scan": 7})
    policy.onnx(tmp_path, name="actor.onnx")
    policy.unitree(tmp_path)
    code, text = diff(".")
    assert (code, text.count("name it to check it")) == (2, 2)
    (tmp_path / "actor.onnx").rename(tmp_path / "policy.onnx")
    assert diff(".")[0] == 0


def test_every_config_beside_a_run_is_held_to_it_and_none_vouches_for_another(policy, diff, tmp_path):
    policy.mjlab(tmp_path)
    for name in ("real", "sim"):
        policy.but(period=0.01).unitree(tmp_path).rename(tmp_path / f"params/deploy_{name}.yaml")
    report = diff.json(tmp_path)
    assert (report["keys"], len(report["differences"][0]["values"])) == (["control_period"], 3)
    assert "joint order" in report["unchecked"]


def test_the_hook_checks_the_policies_below_a_robots_base_file(policy, diff, tmp_path):
    policy.but(period=0.01).own_onnx(policy.rl_sar(tmp_path).parent)
    report = diff.json("--bundles", "dog/base.yaml")
    assert (report["code"], [each["folder"] for each in report["bundles"]]) == (1, ["dog/walk"])


def test_a_period_names_the_lines_of_both_its_factors(policy, diff, edit, tmp_path):
    file = edit(policy.rl_sar(tmp_path), "  model_name", "  decimation: 2\n  model_name")
    assert "0.01 s dog/base.yaml:2 times dog/walk/config.yaml:2" in diff(policy.recorded(tmp_path / "a"), file)[1]


@pytest.mark.parametrize(("old", "new", "line"), [("[-100", "[-1", 7), ("[100", "[1", 8)])
def test_a_clip_names_the_bound_that_differs(policy, diff, edit, tmp_path, old, new, line):
    text = diff(policy.recorded(tmp_path / "a"), edit(policy.rl_sar(tmp_path), old, new))[1]
    assert f"config.yaml:{line} (the target for an action of {new[1:]})" in text


def test_a_joint_map_that_nothing_confirms_is_named_beside_the_values_that_it_moves(policy, diff, edit, tmp_path):
    policy.mjlab(tmp_path)
    file = policy.unitree(tmp_path)
    assert "joint map" not in diff(".")[1]
    edit(file, "4, 1, 10, 7, 5", "5, 1, 10, 7, 4")
    code, text = diff(".")
    assert (code, "the joint map at params/deploy.yaml:1 is right" in text) == (1, True)
    assert "deploy.yaml:1: joint_ids_map goes past the 12 entries" in diff(edit(file, "11, 8]", "12, 8]"))[1]


def test_the_hook_checks_each_bundle_of_the_changed_files_once(policy, diff, tmp_path):
    hook = yaml.safe_load((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text())[1]
    (tmp_path / "ci.yaml").write_text("{{ not: yaml")
    good = [policy.onnx(tmp_path / "good"), policy.unitree(tmp_path / "good"), policy.rl_sar(tmp_path / "alone")]
    policy.unitree(tmp_path / "bad")
    bad = policy.but(history=1).onnx(tmp_path / "bad")
    assert all(re.search(hook["files"], str(file)) for file in (*good, bad))
    options = shlex.split(hook["entry"])[1:]
    assert diff(*options, "ci.yaml")[0] == 0
    report = diff.json(*options, "ci.yaml", *good)
    assert (report["code"], [each["folder"] for each in report["bundles"]]) == (0, ["good", "alone/dog/walk"])
    assert diff(*options, *good, bad)[0] == 1
