"""`policy.yaml`, as a person writes it and as it is printed."""

from dataclasses import replace

import pytest

from hydra_sim2sim import Sim2SimError
from hydra_sim2sim.deploy import open_bundle, read_bundle, to_yaml

BY_HAND = """policy_format: 1
network: exported/policy.onnx
control_period: 0.02
joints: [FL_hip, FR_hip, RL_hip, RR_hip, FL_thigh, FR_thigh, RL_thigh, RR_thigh, FL_calf, FR_calf, RL_calf, RR_calf]
default_pose: {.*_thigh: 0.75, .*_calf: -1.4, .*: 0}
kp: {.*_hip: 21.3, .*_thigh: 32, .*_calf: 44}
action_scale: [0.07, 0.07, 0.07, 0.07, 0.35, 0.35, 0.35, 0.35, 0.55, 0.55, 0.55, 0.55]
history: 2
terms:
  gyro: {kind: base_ang_vel, scale: 0.25}
  projected_gravity:
  command:
  joint_pos_rel:
  joint_vel: {scale: 0.05}
  last_action:
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "policy.yaml").write_text(BY_HAND)
    return tmp_path / "policy.yaml"


def test_a_file_with_patterns_and_rounded_numbers_agrees_with_its_run(policy, check, edit, file, tmp_path):
    policy.own_onnx(tmp_path)
    found = check(file)
    assert (found.differing, {"joints", "observations", "kp", "action_scale"} <= set(found.checked)) == ([], True)
    found = check(edit(file, "-1.4", "-1.5"))
    assert (len(found.keys), "policy.yaml:5" in found.text) == (4, True)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("control_period", "control_peroid", r"policy.yaml:3: .* Did you mean 'control_period'"),
        ("{scale: 0.05}", "{scal: 0.05}", r"policy.yaml:14: .* Did you mean 'scale'"),
        (".*_hip:", ".*_hips:", "policy.yaml:6: .* matches no joint"),
        ("0.07, ", "", "policy.yaml:7: action_scale has 11 entries"),
        ("history: 2", "history: 2\nhistory: 3", "policy.yaml:9: history is set twice"),
        ("joint_vel:", "joint_vell:", "policy.yaml:14: .* Did you mean 'joint_vel'"),
        ("FR_hip", "FL_hip", "policy.yaml:4: joints has FL_hip twice"),
        ("scale: 0.25", "scale: [1, 1]", "policy.yaml:10: .* one number or 3"),
        ("exported/policy", "nowhere", "policy.yaml:2: .*nowhere.onnx does not exist"),
        ("policy_format: 1", "", "Start it with `policy_format: 1`"),
        ("policy_format", "policy_fromat", "The nearest key is policy_fromat"),
        ("policy_format: 1", "policy_format: 2", "Upgrade hydra-sim2sim"),
    ],
)
def test_a_mistake_names_its_line(edit, file, old, new, message):
    with pytest.raises(Sim2SimError, match=message):
        read_bundle(edit(file, old, new))


def test_a_mistyped_version_is_found_under_any_file_name(edit, file):
    with pytest.raises(Sim2SimError, match="The nearest key is policy_fromat"):
        read_bundle(edit(file, "policy_format", "policy_fromat").rename(file.with_name("walk.yaml")))


def test_a_term_of_ones_own_may_be_named_like_a_kind_and_is_named_where_only_its_place_pairs_it(
    policy, check, edit, file, tmp_path
):
    policy.own_onnx(tmp_path)
    found = check(edit(file, "command:", "commands: {params: {}}"))
    assert (found.code, "observations (only their place pairs commands with command)" in found.text) == (0, True)
    spec = read_bundle(file).specs[-1]
    file.write_text(to_yaml(replace(spec, terms=tuple(replace(term, params=None) for term in spec.terms)), tmp_path))
    assert check(file).code == 0


def test_its_terms_give_the_width_that_the_network_must_take(policy, check, edit, file, tmp_path):
    policy.onnx(tmp_path)
    assert "input_width" in check(file).checked
    assert check(edit(file, "  command:\n", "")).keys == ["input_width"]
    assert check(edit(file, "history", f"input_width: {policy.inputs}\nhistory")).keys == ["input_width"]


def test_its_network_is_relative_to_it_and_beats_the_usual_name(policy, check, edit, file, tmp_path):
    policy.but(history=1).onnx(tmp_path)
    walk = policy.own_onnx(tmp_path / "walk")
    edit(file, "exported/", "walk/exported/")
    assert (open_bundle(tmp_path).policy, list(check(tmp_path).not_read)) == (walk, ["policy.onnx"])


@pytest.mark.parametrize("form", ["unitree", "rl_sar", "rl_gym", "legged_lab", "own_onnx", "mjlab_onnx"])
def test_what_is_printed_reads_back_equal(policy, tmp_path, form):
    if form == "rl_gym":
        policy = policy.but(terms=(*policy.terms, "gait_phase"), history=1)
    spec = open_bundle(getattr(policy, form)(tmp_path / "a"), joints=policy.joints).spec
    (tmp_path / "copy.yaml").write_text(text := to_yaml(spec, tmp_path))
    back = read_bundle(tmp_path / "copy.yaml").specs[-1]
    assert to_yaml(back, tmp_path).splitlines() == [line for line in text.splitlines() if line[0] != "#"]
    assert [
        replace(term, width=term.width and old.width) for term, old in zip(back.terms, spec.terms, strict=True)
    ] == [*spec.terms]
    assert (back.joints, back.control_period, back.network) == (spec.joints, spec.control_period, spec.network)
    assert sum(term.total_width for term in back.terms) == policy.inputs
    assert len(text.splitlines()) <= 30 and str(tmp_path) not in text


def test_what_was_only_assumed_is_printed_as_such(policy, tmp_path):
    spec = open_bundle(policy.unitree(tmp_path), joints=policy.joints).spec
    assert to_yaml(spec).startswith("policy_format: 1")
    assert to_yaml(replace(spec, unordered=(policy.joints,))).startswith(
        "# No file states these, so check them: joints"
    )
    assert "\naction_type: position\n" in to_yaml(spec)
