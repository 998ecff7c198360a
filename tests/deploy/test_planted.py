"""Every kind of mistake is found in every format that can state it, and no format disagrees with another by itself."""

from itertools import combinations

import pytest

FORMATS = {  # What each cannot state.
    "unitree": (),
    "rl_sar": (),
    "own_onnx": (),
    "isaac_lab": (),
    "mjlab": ("joint order", "history layout"),
    "mjlab_onnx": ("period", "history layout"),
    "beyond_mimic_onnx": ("period", "history layout", "term scale"),
    "holosoma_onnx": ("period", "history layout", "term scale", "term order", "history", "pose", "action scale"),
}
MISTAKES = {
    "width": (lambda policy: {"terms": policy.terms[:-1]}, "input_width"),
    "term order": (lambda policy: {"terms": (*policy.terms[1::-1], *policy.terms[2:])}, "observations"),
    "history": (lambda policy: {"history": 3}, "terms.base_ang_vel.history"),
    "history layout": (lambda policy: {"by_frame": True}, "history_layout"),
    "joint order": (lambda policy: {"joints": (*policy.joints[1::-1], *policy.joints[2:])}, "joints"),
    "term scale": (lambda policy: {"gyro_scale": 0.2}, "terms.base_ang_vel.scale"),
    "action scale": (lambda policy: {"scale": 0.56}, "action_scale.RL_calf_joint"),
    "pose": (lambda policy: {"pose": -1.42}, "default_pose.RL_calf_joint"),
    "kp": (lambda policy: {"kp": 45.0}, "kp.RL_calf_joint"),
    "kd": (lambda policy: {"kd": 1.4}, "kd.RL_calf_joint"),
    "period": (lambda policy: {"period": 0.025}, "control_period"),
}


@pytest.mark.parametrize(
    ("a", "b"),
    [pair for pair in combinations(["recorded", *FORMATS], 2) if set(pair) - {"recorded", "isaac_lab", "mjlab"}],
)
def test_one_policy_agrees_with_itself_in_any_two_formats(policy, check, tmp_path, a, b):
    report = check(getattr(policy, a)(tmp_path / "a"), getattr(policy, b)(tmp_path / "b"))
    assert (report.code, set(report.differing) - {"history_fill"}) == (0, set())
    assert ({"kp", "kd"} <= set(report.checked)) is ((a, b) != ("unitree", "rl_sar"))  # Only training vouches.


@pytest.mark.slow
@pytest.mark.parametrize(
    ("form", "mistake"), [(form, each) for form in FORMATS for each in MISTAKES if each not in FORMATS[form]]
)
def test_a_planted_mistake_is_found(policy, check, tmp_path, form, mistake):
    change, key = MISTAKES[mistake]
    report = check(policy.own_onnx(tmp_path / "a"), getattr(policy.but(**change(policy)), form)(tmp_path / "b"))
    assert report.code == 1 or mistake in ("kp", "kd", "period")
    if mistake == "width" and form in ("isaac_lab", "mjlab"):  # No file here counts the joints that a term covers.
        key = "observations"
    assert key in report.differing
    if mistake not in ("width", "history"):
        assert {each.partition(".")[0] for each in report.differing} - {"history_fill"} == {key.partition(".")[0]}


@pytest.mark.parametrize("mistake", [None, *sorted(set(MISTAKES) - {"term order", "history", "history layout"})])
def test_unitree_rl_gym_against_the_run(policy, check, tmp_path, mistake):
    policy = policy.but(terms=(*policy.terms, "gait_phase"), history=1)
    change, key = MISTAKES.get(mistake, (lambda policy: {}, None))
    report = check(policy.recorded(tmp_path / "a"), policy.but(**change(policy)).rl_gym(tmp_path / "b"))
    assert key in report.differing if mistake else (report.differing, report.code) == ([], 0)


def test_unitree_rl_gyms_terms_are_those_of_its_script(policy, check, tmp_path):
    stock = policy.but(terms=(*policy.terms, "gait_phase"), history=1)
    trained = stock.but(terms=stock.terms[::-1]).recorded(tmp_path / "a")
    assert check(trained, stock.rl_gym(tmp_path / "b")).keys == ["observations"]


def test_an_edited_unitree_rl_gym_script_keeps_its_scales_and_loses_its_order(policy, check, tmp_path):
    report = check(policy.recorded(tmp_path / "a"), policy.but(gyro_scale=1.0).rl_gym(tmp_path / "b"))
    assert report.keys == ["terms.base_ang_vel.scale"]
    assert "observations" in report.unchecked


def test_a_file_without_a_joint_map_is_compared_by_position(policy, check, tmp_path):
    report = check(policy.rl_gym(tmp_path / "a"), policy.but(kp=50).rl_gym(tmp_path / "b", real=False))
    assert len(report.differing) == 4
    assert "joints" in report.unchecked
