"""The traps of each format, and files that are damaged."""

import shutil
import subprocess
import sys

import pytest

from hydra_sim2sim.deploy import graph
from hydra_sim2sim.deploy.motors import MOTORS, motor_order
from hydra_sim2sim.deploy.rounding import rounded
from hydra_sim2sim.policy.compare import close


@pytest.mark.parametrize(
    ("text", "quantity", "exact", "agree"),
    [
        ("0.07", "", 0.0745, True),
        ("0.9", "", 0.907, True),
        ("40", "", 40.179, True),
        ("0.0167", "period", 1 / 60, True),
        ("0.79", "angle", 0.785, True),
        ("158.0", "", 157.7, True),
        ("0.500", "", 0.51, False),
        ("150.0", "", 151, False),
        ("0.900", "", 0.907, False),
        ("0.2", "", 0.25, False),
        ("1", "", 1.4, False),
        ("0", "angle", 0.1, False),
        ("-0.1", "angle", -0.15, False),
        ("0.02", "period", 1 / 60, False),
    ],
)
def test_a_number_may_be_rounded_but_not_changed(text, quantity, exact, agree):
    assert close(rounded(text, quantity), exact) is agree


@pytest.mark.parametrize(("spelling", "differences"), [("0.90", 0), ("0.9000", 0), ("0.9001", 1), ("1.00", 1)])
def test_zeros_that_pad_a_hand_kept_number_claim_no_precision(policy, check, edit, tmp_path, spelling, differences):
    file = edit(policy.unitree(tmp_path / "b"), "[0.6, 0.9,", f"[0.6, {spelling},")
    assert len(check(policy.recorded(tmp_path / "a"), file).differing) == differences


def test_two_rounded_numbers_one_unit_apart_differ():
    assert not close(rounded("0.35"), rounded("0.36"))


@pytest.mark.parametrize(("shift", "code"), [(0.0008, 0), (0.002, 1)])
def test_a_pose_from_a_randomized_env_may_be_off_by_a_hundredth(policy, check, tmp_path, shift, code):
    file, pose = policy.unitree(tmp_path / "b"), policy.each(policy.pose)
    shifted = [round(angle + shift * (index + 1), 4) for index, angle in enumerate(pose)]
    file.write_text(file.read_text().replace(str(pose), str(shifted)))
    assert check(policy.recorded(tmp_path / "a"), file).code == code


def test_quotes_a_byte_order_mark_and_capitals_change_nothing(policy, check, edit, tmp_path):
    file = edit(policy.unitree(tmp_path), "step_dt: 0.02", "step_dt: '0.02'")
    text = file.read_text() + "  use_gym_history: 'false'\n"
    (tmp_path / "DEPLOY.YAML").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert check(policy.recorded(tmp_path / "a"), "DEPLOY.YAML").text.endswith(
        "Compatible as far as checked: 1 unchecked, 19 checked."
    )


def test_gains_written_in_the_policys_order_are_found(policy, check, edit, tmp_path):
    by_motor = str([21.3, 32.1, 43.9] * 4)
    file = edit(policy.unitree(tmp_path / "b"), by_motor, str(policy.each(policy.kp, digits=1)))
    assert "kp.FR_thigh_joint" in check(policy.recorded(tmp_path / "a"), file).differing


def test_the_poses_second_copy_is_held_to_the_first(policy, check, edit, tmp_path):
    edit(policy.unitree(tmp_path), "offset: [0.0,", "offset: [0.2,")
    assert check(tmp_path).keys == ["action_offset.motor 3"]


def test_a_scale_list_that_is_not_the_terms_width_is_found(policy, check, edit, tmp_path):
    edit(policy.unitree(tmp_path), "[0.05, 0.05,", "[0.05,")
    assert check(tmp_path).keys == ["terms.joint_vel_rel.width"]


def test_an_absolute_angle_is_not_the_angle_less_its_default(policy, check, edit, tmp_path):
    policy.mjlab_onnx(tmp_path)
    edit(policy.unitree(tmp_path), "joint_pos_rel:", "joint_pos:")
    assert check(".").keys == ["terms.joint_pos.kind"]


def test_an_unknown_term_is_unchecked_and_no_difference(policy, check, edit, tmp_path):
    edit(policy.isaac_lab(tmp_path), "mdp:projected_gravity", "mine:tilt")
    edit(policy.unitree(tmp_path), "projected_gravity:", "lean:")
    report = check(tmp_path)
    assert (report.code, "terms.projected_gravity.kind" in report.unchecked) == (0, True)


def test_unknown_terms_on_both_sides_are_taken_in_their_order(policy, check, edit, tmp_path):
    edit(policy.isaac_lab(tmp_path), "mdp:base_ang_vel", "mine:spin").write_text(
        (tmp_path / "params/env.yaml").read_text().replace(" base_ang_vel:", " spin:")
    )
    edit(policy.unitree(tmp_path), "projected_gravity:", "lean:")
    assert check(tmp_path).code == 0


def test_an_action_of_someones_own_has_no_known_width(policy, check, edit, tmp_path):
    file = edit(policy.unitree(tmp_path), "  JointPositionAction:", "  bow: {limit: 0.2}\n  JointPositionAction:")
    report = check(policy.own_onnx(tmp_path / "a"), file)
    assert (report.code, "output_width" in report.unchecked, "kp" in report.checked) == (0, True, True)


def test_the_policy_sees_every_group_that_the_trainer_gives_it(policy, check, edit, tmp_path):
    file = edit(policy.isaac_lab(tmp_path), f"[{', '.join(policy.joints)}]", "[.*]")
    edit(file, "observations:\n", "observations:\n  speed:\n    v: {func: 'mdp:base_lin_vel'}\n")
    policy.onnx(tmp_path, inputs={"obs": policy.inputs + 3})
    assert check(tmp_path).code == 1
    file.with_name("agent.yaml").write_text("obs_groups: {policy: [policy, speed]}\n")
    assert check(tmp_path).code == 0


def test_a_clip_that_bites_is_found(policy, check, edit, tmp_path):
    policy.isaac_lab(tmp_path)
    file = edit(policy.unitree(tmp_path), "params: {}\n    clip: null", "params: {}\n    clip: [-100, 100]")
    assert check(tmp_path).code == 0
    edit(file, "[-100, 100]", "[-5, 5]")
    assert check(tmp_path).keys == ["terms.base_ang_vel.clip"]


def test_the_trainers_clip_on_the_action_counts(policy, check, edit, tmp_path):
    policy.isaac_lab(tmp_path).with_name("agent.yaml").write_text("clip_actions: 3.0\n")
    file = policy.rl_sar(tmp_path / "b")
    assert "action_clip.FL_calf_joint" in check(tmp_path, file).keys
    edit(edit(file, str([-100] * 12), str([-3] * 12)), str([100] * 12), str([3] * 12))
    assert check(tmp_path, file).code == 0


def test_an_rl_sar_policy_that_was_copied_to_a_new_folder_needs_a_new_top_key(policy, check, edit, tmp_path):
    original = policy.rl_sar(tmp_path / "policy")
    copy = shutil.copytree(original.parent, tmp_path / "policy/dog/run") / "config.yaml"
    found = check(copy.parent)
    assert (found.code, found.keys) == (1, ["top_key"])
    assert "dog/walk" in found.text and "dog/run" in found.text
    assert check(original, edit(copy, "dog/walk:", "dog/run:")).code == 0
    assert check(original, shutil.copytree(original.parent, tmp_path / "backup")).code == 0  # No runner reads it there.


HELD = """imu_type: pelvis
arm_waist_joint2motor_idx: [12, 13]
arm_waist_kps: [300, 100]
arm_waist_kds: [3, 2]
arm_waist_target: [0, 0.3]
"""


def with_held_motors(file):
    file.write_text(file.read_text() + HELD)
    return file


@pytest.mark.parametrize(
    ("old", "new", "key"),
    [
        ("[300, 100]", "[300, 10]", "kp.motor 13"),
        ("[3, 2]", "[1, 2]", "kd.motor 12"),
        ("[0, 0.3]", "[0, -0.3]", "default_pose.motor 13"),
        ("pelvis", "torso", "terms.base_ang_vel.params"),
    ],
)
def test_what_only_rl_gym_states_is_compared_between_its_files(policy, check, edit, tmp_path, old, new, key):
    a, b = (with_held_motors(policy.rl_gym(tmp_path / side)) for side in "ab")
    assert check(a, b).code == check(a, policy.rl_gym(tmp_path / "mujoco", real=False)).code == 0
    assert check(a, edit(b, old, new)).differing == [key]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[300, 100]", "[300]", "arm_waist_kps has 1 entries, and needs 2"),
        ("[12, 13]", "[11, 13]", "is 11. It must be a motor that is not in leg_joint2motor_idx"),
    ],
)
def test_held_motors_that_the_script_cannot_command_are_an_error(policy, check, edit, tmp_path, old, new, message):
    found = check(edit(with_held_motors(policy.rl_gym(tmp_path)), old, new))
    assert found.code == 2
    assert message in found.text


def test_rl_sar_counts_its_history_from_the_newest_frame(policy, check, edit, tmp_path):
    file = edit(policy.rl_sar(tmp_path / "b"), "[1, 0]", "[0, 1]")
    assert check(policy.recorded(tmp_path / "a"), file).keys == ["history_order"]


def test_scales_go_to_the_acted_joints_when_the_metadata_names_more(policy, check, tmp_path):
    lists = {"joint_names": ["tail", *policy.joints], "default_joint_pos": [1, *policy.each(policy.pose)]}
    policy.mjlab_onnx(tmp_path, **lists)
    policy.but(scale=0.3).unitree(tmp_path)
    assert check(tmp_path).keys == [f"action_scale.{joint}" for joint in policy.joints[8:]]


def test_the_engines_gains_for_a_plain_motor_are_not_the_pd_laws(policy, check, tmp_path):
    policy.mjlab_onnx(tmp_path, joint_stiffness=[1] * 12, joint_damping=[0] * 12)
    policy.unitree(tmp_path)
    report = check(tmp_path)
    assert (report.code, "kp" in report.unchecked) == (0, True)


def test_the_runs_own_motor_names_beat_unitrees(policy, check, tmp_path):
    policy.isaac_lab(tmp_path, joint_sdk_names=MOTORS["Go2"][::-1])
    policy.unitree(tmp_path)
    assert "joints" in check(tmp_path).keys


def named(file, names):
    file.write_text(f"{file.read_text()}joint_sdk_names: {names}\n")


def test_trainings_patterns_match_joints_named_without_the_suffix(policy, check, tmp_path):
    bare = [name.removesuffix("_joint") for name in MOTORS["Go2"]]
    policy.mjlab(tmp_path)
    named(policy.unitree(tmp_path), bare)
    report = check(tmp_path)
    assert (report.code, {"default_pose", "kp", "action_scale"} <= set(report.checked)) == (0, True)
    named(policy.but(pose=0.0).unitree(tmp_path), bare)
    assert sorted(check(tmp_path).keys) == [f"default_pose.{leg}_calf" for leg in ("FL", "FR", "RL", "RR")]


def test_patterns_that_match_no_joint_are_not_a_pose_of_zero(policy, check, tmp_path):
    policy.mjlab(tmp_path)
    named(policy.unitree(tmp_path), [f"m{index}" for index in range(12)])
    report = check(tmp_path)
    assert not [key for key in report.keys if key.startswith("default_pose")]
    assert "default_pose" in report.unchecked


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("11, 8]", "11, 18]", "goes up to motor 18, past the 12 entries"),
        ("history_length", "history_len", "history_length is missing. The nearest key is history_len"),
        ("offset", "ofset", "offset is missing. The nearest key is ofset"),
        ("params: {}", "params: {peroid: 0.8}", "period is missing. The nearest key is peroid"),
    ],
)
def test_a_slip_that_unitrees_runner_would_not_name_is_an_error(policy, check, edit, tmp_path, old, new, message):
    found = check(edit(policy.unitree(tmp_path), old, new))
    assert found.code == 2
    assert message in found.text


@pytest.mark.parametrize(("last", "message"), [(15, "sets none on 15"), (51, "Correct the index")])
def test_a_map_that_counts_up_may_skip_motors_of_a_unitree_robot(policy, check, edit, tmp_path, last, message):
    file = edit(policy.but(joints=tuple(MOTORS["Go2"])).unitree(tmp_path), "10, 11]", f"10, {last}]")
    found = check(file)
    assert message in found.text


@pytest.mark.parametrize(("scale", "keys"), [(0.5475, []), (0.3507, ['action_scale[".*_calf_link"]'])])
def test_with_no_names_anywhere_each_value_must_still_be_there(policy, check, tmp_path, scale, keys):
    file = policy.mjlab(tmp_path)
    file.write_text(file.read_text().replace("_joint", "_link"))
    policy.but(scale=scale).unitree(tmp_path)
    report = check(tmp_path)
    assert report.keys == keys
    assert "action_scale" not in report.checked


def test_isaac_labs_own_export_is_held_to_its_config(policy, check, edit, tmp_path):
    edit(policy.isaac_lab(tmp_path), f"[{', '.join(policy.joints)}]", "[.*]")
    policy.onnx(tmp_path)
    assert check(tmp_path).checked == ("input_width",)
    policy.but(history=1).onnx(tmp_path)
    assert check(tmp_path).keys == ["input_width"]


@pytest.mark.parametrize(("width", "keys"), [(4, []), (5, ["input_width.scan"])])
def test_each_group_of_terms_is_held_to_the_input_of_its_name(policy, check, tmp_path, width, keys):
    file = policy.unitree(tmp_path)
    head, terms = file.read_text().split("observations:\n")
    scan = "  scan:\n    heights: {params: {}, clip: null, scale: [1, 1, 1, 1]}\n"
    file.write_text(f"{head}observations:\n  obs:\n{''.join(f'  {line}' for line in terms.splitlines(True))}{scan}")
    policy.onnx(tmp_path, inputs={"obs": policy.inputs, "scan": width})
    assert check(tmp_path).keys == keys


def test_a_robot_is_known_by_its_joints_only_if_their_motors_are_certain():
    assert motor_order(["RL_calf_joint"]) == MOTORS["Go2"]
    assert motor_order(["left_knee_joint", "waist_yaw_joint"]) == MOTORS["G1"]
    assert motor_order(["left_hip_pitch_joint"]) is None
    assert motor_order(["tail"]) is None


@pytest.mark.parametrize(
    ("form", "old", "new", "message"),
    [
        ("unitree", "pos: [0.0, ", "pos: [", "deploy.yaml:5: default_joint_pos has 11 entries, and needs 12"),
        ("unitree", "stiffness: [21.3, ", "stiffness: [", "deploy.yaml:3: stiffness has 11 entries, and needs 12"),
        ("unitree", "stiffness: [", "stiffness: [1, ", "deploy.yaml:3: stiffness has 13 entries, and needs 12"),
        ("unitree", "damping: [", "damping: [1, ", "damping has 13 entries"),
        ("unitree", "scale: [0.07, ", "scale: [", "JointPositionAction.scale has 11 entries"),
        ("unitree", "map: [3, 0,", "map: [3, 3,", "joint_ids_map has 3 twice"),
        ("unitree", "step_dt: 0.02", "step_dt: 0,02", 'step_dt is "0,02". It must be a number'),
        ("unitree", "step_dt: 0.02", "step_dt: .nan", "must be a number"),
        ("unitree", "step_dt: 0.02", "step_dt: 0.01\nstep_dt: 0.02", "deploy.yaml:3: step_dt is set twice"),
        ("unitree", "observations:", "observation:", "observations is missing"),
        ("unitree", "step_dt:", "# step_dt:", "step_dt is missing"),
        ("unitree", "joint_ids: null", "joint_ids: [12]", "must be below 12"),
        ("unitree", "actions:", "actions: [", "Correct the file."),
        ("rl_sar", "priority: term", "priority: Term", "priority is Term. It must be time or term"),
        ("rl_sar", "  rl_kp", "  wheel_indices: [12]\n  rl_kp", "must be below 12"),
        ("rl_sar", "  rl_kp", "  # rl_kp", "rl_kp is missing. It must be"),
        ("rl_sar", "rl_kd: [", "rl_kd: [1, ", "rl_kd has 13 entries, and needs 12"),
        ("rl_sar", "mapping: [3,", "mapping: [30,", "a motor index here is not among"),
        ("rl_gym", "kps: [", "kps: [1, ", "kps has 13 entries, and needs 12"),
        ("mjlab", ".*_hip_joint", "(_hip_joint", "regular expressions"),
    ],
)
def test_a_damaged_file_is_an_error_that_names_the_line(policy, check, edit, tmp_path, form, old, new, message):
    found = check(policy.own_onnx(tmp_path / "a"), edit(getattr(policy, form)(tmp_path), old, new))
    assert found.code == 2
    assert message in found.text


@pytest.mark.parametrize("key", ["default_joint_pos", "joint_stiffness", "action_scale", "observation_terms_scale"])
def test_metadata_of_the_wrong_length_is_an_error(policy, check, tmp_path, key):
    found = check(policy.mjlab_onnx(tmp_path, **{key: [1, 2]}))
    assert (found.code, f"{key} has 2 entries" in found.text) == (2, True)


@pytest.mark.parametrize(
    ("form", "key"),
    [
        *(("unitree", key) for key in ("joint_ids_map", "step_dt", "stiffness", "default_joint_pos", "observations")),
        *(("rl_sar", key) for key in ("rl_kp", "rl_kd", "observations")),
        *(("rl_gym", key) for key in ("kps", "kds", "default_angles", "num_obs", "num_actions")),
    ],
)
def test_a_mistyped_key_does_not_hide_a_file(policy, check, edit, tmp_path, form, key):
    file = edit(getattr(policy, form)(tmp_path), f"{key}:", f"{key.title()}:")
    file = file.rename(file.with_name("walk.yaml"))
    for path in (file.parent, file):
        found = check(path)
        assert (found.code, f"{key} is missing. The nearest key is {key.title()}." in found.text) == (2, True)


@pytest.mark.parametrize(("added", "code"), [("", 2), ("action_space: 12\n", 0)])
def test_an_env_yaml_without_terms_is_cut_off_unless_its_task_is_direct(policy, check, tmp_path, added, code):
    file = policy.isaac_lab(tmp_path)
    file.write_text(file.read_text().partition("observations:")[0] + added)
    policy.unitree(tmp_path)
    found = check(tmp_path)
    assert (found.code, "cut off, and lacks observations, actions" in found.text) == (code, bool(code))


def test_an_onnx_cut_anywhere_in_its_graph_or_metadata_is_an_error(policy, check, tmp_path):
    file = policy.own_onnx(tmp_path)
    content = file.read_bytes()
    for size in (0, 1, 2, len(content) // 2, content.index(b"sim2sim_interface") - 8, len(content) - 1):
        file.write_bytes(content[:size])
        found = check(tmp_path)
        assert (found.code, "truncated" in found.text or "empty" in found.text) == (2, True)


def test_an_lfs_pointer_is_named_as_such(check, tmp_path):
    (tmp_path / "policy.onnx").write_text("version https://git-lfs.github.com/spec/v1\n")
    assert "git lfs pull" in check(tmp_path).text


def test_external_weights_must_be_whole_and_beside_the_model(policy, check, tmp_path):
    file = policy.onnx(tmp_path, save_as_external_data=True, location="policy.onnx.data")
    data = file.with_name("policy.onnx.data")
    assert "Cannot read" not in check(file).text and "policy.onnx.data" not in check(file).text
    data.write_bytes(data.read_bytes()[:-1])
    assert "policy.onnx.data is truncated" in check(file).text
    data.rename(tmp_path / "weights.data1")
    assert "policy.onnx.data, which is missing" in check(file).text
    data.symlink_to(tmp_path / "weights.data1")
    assert "outside its own folder" in check(file).text
    file.write_bytes(file.read_bytes().replace(b"policy.onnx.data", b"../weights.data1"))
    assert "outside its own folder" in check(file).text


def test_external_weights_in_a_constant_are_looked_for_too(policy, check, tmp_path):
    onnx, file = pytest.importorskip("onnx"), policy.onnx(tmp_path)
    model = onnx.load(file)
    model.graph.node.insert(0, onnx.helper.make_node("Constant", [], ["w"], value=model.graph.initializer.pop()))
    onnx.save(model, file, save_as_external_data=True, convert_attribute=True, location="w.data")
    file.with_name("w.data").unlink()
    assert "w.data, which is missing" in check(file).text


def test_without_onnx_a_bundle_is_not_passed(policy, check, tmp_path, monkeypatch):
    policy.onnx(tmp_path)
    policy.unitree(tmp_path)
    monkeypatch.setitem(sys.modules, "onnx", None)
    monkeypatch.setattr(graph, "_schema", graph._schema.__wrapped__)
    found = check(tmp_path)
    assert (found.code, "pip install 'hydra-sim2sim[deploy]'" in found.text) == (2, True)


@pytest.mark.slow
def test_a_check_imports_no_numerical_library_and_leaves_onnx_usable(policy, tmp_path):
    code = (
        "import sys; from hydra_sim2sim.diff.cli import main; main([sys.argv[1]]); "
        "assert not {'numpy', 'torch', 'onnxruntime'} & set(sys.modules); "
        "import onnx; onnx.checker.check_model(onnx.load(sys.argv[1]))"
    )
    subprocess.run([sys.executable, "-c", code, policy.onnx(tmp_path)], check=True, capture_output=True)
