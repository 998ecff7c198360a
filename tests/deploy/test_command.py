"""What `sim2sim-diff` reads, prints and exits with when deploy files are involved."""

import json
import re
import shlex
from pathlib import Path

import pytest
import yaml

from hydra_sim2sim import ExperimentTracker
from hydra_sim2sim.diff.cli import main


@pytest.fixture
def diff(capsys, tmp_path, monkeypatch):
    """The exit code and the output on one line. `diff.json` gives the code, and the keys of the findings by label."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        code = main(list(map(str, arguments)))
        return code, " ".join("".join(capsys.readouterr()).split())

    def as_json(*arguments):
        code, text = run(*arguments, "--format", "json")
        document = json.loads(text)
        if isinstance(document, list):
            return code, [each["folder"] for each in document]
        keys = {label: [] for label in ("error", "warning", "allowed", "unchecked", "note")}
        for each in document["findings"]:
            keys[each["outcome"] or each["level"]].append(each["key"])
        return {**document, **keys, "code": code}

    run.json = as_json
    return run


def test_a_finding_names_the_joint_both_values_and_the_line(policy, diff, edit, tmp_path):
    policy.mjlab_onnx(tmp_path)
    edit(policy.unitree(tmp_path), "0.55, 0.55]", "0.55, 0.35]")
    code, text = diff(".")
    assert code == 1
    assert text.startswith("read: exported/policy.onnx ONNX with metadata read: params/deploy.yaml Unitree deploy file")
    assert (
        "action_scale.RR_calf_joint: 0.547 (exported/policy.onnx (action_scale)), 0.35 (params/deploy.yaml:9)" in text
    )
    assert "control_period" in diff.json(".")["unchecked"]


@pytest.mark.parametrize(("key", "code"), [("kp", 0), ("kp.*_calf_joint", 0), ("kp.FL_calf_joint", 1), ("kd", 1)])
def test_a_difference_can_be_allowed_by_its_key(policy, diff, tmp_path, key, code):
    policy.own_onnx(tmp_path)
    policy.but(kp=50).unitree(tmp_path)
    report = diff.json(tmp_path, "--allow", key)
    joints = [joint for each in report["findings"] if each["level"] == "error" for joint in each["subjects"]]
    assert (report["code"], len(joints)) == (code, 4)


def test_one_description_is_printed(policy, diff, tmp_path):
    code, text = diff(policy.rl_sar(tmp_path).parent)
    assert code == 0
    assert "control_period: 0.02" in text
    assert diff.json(tmp_path / "dog/walk")["description"]["terms"]["ang_vel"]["kind"] == "base_ang_vel"


def test_a_bundle_printed_as_yaml_agrees_with_it(policy, diff, capsys, tmp_path):
    policy.own_onnx(tmp_path / "a")
    policy.unitree(tmp_path / "a")
    assert main(["a", "--format", "yaml"]) == 0
    (tmp_path / "policy.yaml").write_text(capsys.readouterr().out)
    report = diff.json("a", "policy.yaml")
    assert (report["code"], {"joints", "action_scale", "observations"} <= set(report["checked"])) == (0, True)
    policy.but(kp=50).unitree(tmp_path / "a")
    code, text = diff("a", "--format", "yaml")
    assert (code, "policy_format" in text) == (1, False)


def test_two_things_with_nothing_in_common_are_not_compared(policy, diff, run, tmp_path):
    report = diff.json(run, policy.unitree(tmp_path / "b"))
    assert (report["code"], report["compatible"]) == (2, None)


def test_a_file_is_not_vouched_for_by_itself(policy, diff, run):
    policy.onnx(run)
    assert diff(run, run / "exported")[0] == 2


def test_a_run_whose_export_it_says_nothing_of_still_prints_its_contract(policy, diff, run):
    policy.onnx(run)
    code, text = diff(run)
    assert (code, "denied env.action_scale 0.25" in text, "unchecked: run/exported/policy.onnx" in text) == (
        0,
        True,
        True,
    )


def test_a_checkpoint_stands_for_its_run_and_is_never_opened(policy, diff, tmp_path):
    (policy.recorded(tmp_path / "run") / "model.pt").write_bytes(b"no archive")
    assert diff.json("run/model.pt", policy.but(period=0.01).unitree(tmp_path / "b"))["warning"][-1:] == [
        "control_period"
    ]


def test_an_export_inside_its_run_is_held_to_the_run(policy, diff, tmp_path):
    policy.recorded(tmp_path / "run")
    policy.but(period=0.01).unitree(tmp_path / "run/for_robot")
    assert diff.json("run", "run/for_robot")["warning"][-1:] == ["control_period"]


def test_two_runs_with_equal_configs_differ_by_their_deploy_files(policy, diff, tmp_path):
    for name in "ab":
        policy.mjlab(tmp_path / name)
        policy.unitree(tmp_path / name)
    assert diff("a", "b")[0] == 0
    policy.but(period=0.01).unitree(tmp_path / "b")
    for paths in ("ab", "aab"):
        report = diff.json(*paths)
        assert (report["code"], report["error"]) == (1, ["control_period"])


def test_two_runs_with_equal_exports_differ_by_their_configs(policy, diff, edit, tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
        policy.recorded(tmp_path / name)
        policy.own_onnx(tmp_path / name)
    assert diff("a", "b")[0] == 0
    for name, width in {"c": 64, "d": 32}.items():
        ExperimentTracker(tmp_path / name, {"hidden_dims": [width]}).start()
        policy.own_onnx(tmp_path / name)
    assert diff.json("c", "d")["error"][0].startswith("hidden_dims")


def test_a_placeholder_beside_two_configs_is_named_and_keeps_their_verdict(policy, diff, tmp_path):
    policy.mjlab(tmp_path / "a")
    policy.mjlab(tmp_path / "b")
    (tmp_path / "b/policy.onnx").touch()
    code, text = diff("a", "b")
    assert (code, "not read: b/policy.onnx it is empty" in text) == (0, True)
    assert "Compatible as far as checked" in text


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
    assert report["error"] == ["control_period"]
    assert [len(each["values"]) for each in report["findings"] if each["level"] == "error"] == [3]
    assert "joints" in report["unchecked"]


def test_the_hook_checks_the_policies_below_a_robots_base_file(policy, diff, tmp_path):
    policy.but(period=0.01).own_onnx(policy.rl_sar(tmp_path).parent)
    assert diff.json("--bundles", "dog/base.yaml") == (1, ["dog/walk"])


def test_a_period_names_the_lines_of_both_its_factors(policy, diff, edit, tmp_path):
    file = edit(policy.rl_sar(tmp_path), "  model_name", "  decimation: 2\n  model_name")
    assert "0.01 (dog/base.yaml:2 times dog/walk/config.yaml:2)" in diff(policy.recorded(tmp_path / "a"), file)[1]


@pytest.mark.parametrize(("old", "new", "line"), [("[-100", "[-1", 7), ("[100", "[1", 8)])
def test_a_clip_names_the_bound_that_differs(policy, diff, edit, tmp_path, old, new, line):
    text = diff(policy.recorded(tmp_path / "a"), edit(policy.rl_sar(tmp_path), old, new))[1]
    assert re.search(rf"error: action_clip.* dog/walk/config.yaml:(\d+\D+)*{line}\b", text)


def test_a_wrong_joint_map_shows_in_the_values_that_it_moves(policy, diff, edit, tmp_path):
    policy.mjlab(tmp_path)
    edit(policy.unitree(tmp_path), "4, 1, 10, 7, 5", "5, 1, 10, 7, 4")
    report = diff.json(".")
    assert ("default_pose" in report["error"], "joints" in report["unchecked"]) == (True, True)


def robot(path, joints, limit=30):
    links = "".join(f'<body><joint name="{name}" armature="0.01"/><geom size="0.1"/></body>' for name in joints)
    motors = "".join(f'<motor joint="{name}" forcerange="-{limit} {limit}"/>' for name in joints)
    base = f'<body><freejoint/><geom size="0.1"/>{links}</body>'
    path.write_text(f"<mujoco><worldbody>{base}</worldbody><actuator>{motors}</actuator></mujoco>")
    return path


def test_a_run_is_held_to_a_models_joints_limits_and_armature(diff, tmp_path):
    joints = ["hip", "knee"]
    tracker = ExperimentTracker(tmp_path / "run", {"ctrl_dt": 1}).start()
    tracker.record_interface(joints=joints, force_limits=30.1, armature=[0.01, 0.05])
    report = diff.json("run", robot(tmp_path / "a.xml", ["hip_joint", "knee_joint", "neck"]))
    assert (report["code"], report["warning"], "force_limits" in report["checked"]) == (0, ["armature"], True)
    assert "force_limits" in diff.json(robot(tmp_path / "a.xml", joints, limit=20), "run")["warning"]
    code, text = diff("run", robot(tmp_path / "a.xml", ["hip"]))
    assert (code, "joints.knee: a.xml has no such joint" in text) == (1, True)
    assert diff("run", robot(tmp_path / "a.xml", ["elbow"]))[0] == 2


def test_the_hook_checks_each_bundle_of_the_changed_files_once(policy, diff, tmp_path):
    hook = yaml.safe_load((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text())[1]
    (tmp_path / "ci.yaml").write_text("{{ not: yaml")
    good = [policy.onnx(tmp_path / "good"), policy.unitree(tmp_path / "good"), policy.rl_sar(tmp_path / "alone")]
    policy.unitree(tmp_path / "bad")
    bad = policy.but(history=1).onnx(tmp_path / "bad")
    assert all(re.search(hook["files"], str(file)) for file in (*good, bad))
    options = shlex.split(hook["entry"])[1:]
    assert diff(*options, "ci.yaml")[0] == 0
    assert diff.json(*options, "ci.yaml", *good) == (0, ["good", "alone/dog/walk"])
    assert diff("--bundles", "ci.yaml", *good)[0] == 2
    assert diff(*options, *good, bad)[0] == 1


def test_two_models_are_compared_and_a_lone_one_is_described(diff, tmp_path):
    a, b = robot(tmp_path / "a.xml", ["hip", "knee"]), robot(tmp_path / "b.xml", ["hip"])
    assert (diff(a, a)[0], diff(a, a, b)[0], diff(a, b, "--allow", "body")[0]) == (0, 1, 0)
    code, text = diff(a)
    assert (code, "knee" in text, "Compatible" in text) == (0, True, False)


@pytest.mark.parametrize("name", ["model.pt", "run_config.json"])
def test_an_export_is_not_vouched_for_by_itself_through_a_file_of_its_run(policy, diff, run, name):
    (run / "model.pt").touch()
    assert diff(run / name, policy.onnx(run))[0] == 2


def test_an_order_that_is_only_assumed_is_unchecked_although_other_files_agree_on_theirs(policy, diff, tmp_path):
    policy.recorded(tmp_path)
    policy.own_onnx(tmp_path)
    assert "joints" in diff.json(".")["checked"]
    policy.rl_gym(tmp_path, real=False)
    assert "joints" in diff.json(".")["unchecked"]


def test_joints_without_names_are_still_counted(policy, diff, tmp_path):
    ExperimentTracker(tmp_path / "run", {"ctrl_dt": 1}).start().record_interface(joints=["a", "b"], control_period=0.02)
    assert diff.json("run", policy.rl_gym(tmp_path / "b", real=False))["error"] == ["output_width"]


def test_the_hook_says_that_it_did_not_read_a_forks_config(policy, diff, edit, tmp_path):
    code, text = diff("--bundles", "--ignore-unrelated", edit(policy.unitree(tmp_path), "joint_ids_map", "sdk_order"))
    assert (code, "has no joint_ids_map" in text) == (0, True)


def test_files_anywhere_in_a_bundle_are_listed_and_many_are_counted(policy, diff, tmp_path):
    policy.isaac_lab(tmp_path)
    policy.unitree(tmp_path)
    others = ["robot.toml", "onnx/policy.onnx", "config/deploy.yaml", *(f"logs/{n}/a.yaml" for n in range(20))]
    for file in map(Path, [*others, "models/model_1.pt", ".git/a.yaml"]):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("a: 1")
    assert set(diff.json(".")["not_read"]) == set(others)
    code, text = diff(".")
    assert (code, text.count("not read:"), "and 17 more" in text) == (0, 7, True)
    assert all(name in text for name in others[:3]) and diff(".", "--all")[1].count("not read:") == len(others)


def test_a_bundle_with_files_in_other_subfolders_is_still_described(policy, diff, tmp_path):
    policy.unitree(tmp_path)
    policy.unitree(tmp_path / "old")
    code, text = diff(".")
    assert (code, "not read: old/params/deploy.yaml" in text) == (0, True)


def test_a_run_that_is_named_by_a_file_lists_what_else_was_read(policy, diff, tmp_path):
    policy.isaac_lab(tmp_path / "run")
    policy.onnx(tmp_path / "run")
    (tmp_path / "run/model_1.pt").write_text("")
    read = diff.json("run/model_1.pt", policy.unitree(tmp_path / "robot"))["read"]
    assert {"run/params/env.yaml", "run/exported/policy.onnx"} <= set(read)


def test_another_robots_model_names_no_joint_of_the_policy(policy, diff, tmp_path):
    pytest.importorskip("mujoco")
    policy.mjlab(tmp_path / "run")
    policy.onnx(tmp_path / "run")
    Path("arm.xml").write_text('<mujoco><worldbody><body><joint name="j"/><geom size="1"/></body></worldbody></mujoco>')
    assert diff("run", "arm.xml")[1].endswith("Not compared: arm.xml has none of the joints that A names.")
