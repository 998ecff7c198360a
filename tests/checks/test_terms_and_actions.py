"""The keywords that make a run a full description: what each term is, and what becomes of the action."""

import math

import pytest

from hydra_sim2sim import CrossBackendIncompatibleError, ExperimentTracker, Sim2SimError, check_interface

GYRO = {"kind": "base_ang_vel", "scale": 0.25, "clip": None, "history": 2}
ANGLES = {"kind": "joint_pos_rel", "scale": [1, 2], "history": 2, "joints": ["hip", "knee"]}
INTERFACE = {
    "observations": {"critic": {"gyro": 3}, "actor": {"gyro": 6, "angles": 4}},
    "terms": {"gyro": GYRO, "angles": ANGLES},
    "history_layout": "by_term",
    "history_order": "oldest_first",
    "joints": ["hip", "knee"],
    "action_scale": 0.5,
    "action_clip": [[-math.inf, math.inf], [-2, 0]],
}


@pytest.fixture
def source(tmp_path):
    ExperimentTracker(tmp_path, {"action_scale": 0.5}).start().record_interface(**INTERFACE)
    return tmp_path


def terms(gyro=(), angles=()):
    return {"terms": {"gyro": {**GYRO, **dict(gyro)}, "angles": {**ANGLES, **dict(angles)}}}


@pytest.mark.parametrize("change", [{}, terms({"scale": [0.25] * 3, "clip": [-100, 100]}), terms({"kind": None})])
def test_the_same_description_passes_however_it_is_spelled(source, change):
    report = check_interface(source, **{**INTERFACE, **change})
    assert {"terms.*.scale", "terms.*.clip", "history_order", "action_clip"} <= set(report.checked)
    assert report.warnings == ()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (terms(angles={"kind": "joint_pos"}), r"(?s)terms.angles.kind.*source +joint_pos_rel .*target +joint_pos"),
        (terms({"history": 1}), r"(?s)terms.gyro.history.*source +2 .*target +1"),
        (terms(angles={"joints": ["knee", "hip"]}), r"terms.angles.joints: .*\[0\] is hip"),
        (terms({"scale": 1}), r"(?s)terms.gyro.scale.*source +0.25 .*target +1"),
        (terms({"clip": [-5, 5]}), "terms.gyro.clip"),
        ({"action_scale": [0.5, 0.25]}, r"(?s)action_scale.knee.*source +0.5 .*target +0.25"),
        ({"history_layout": "by_frame"}, r"(?s)history_layout.*source +by_term .*target +by_frame"),
        ({"history_order": "newest_first"}, "(?s)history_order.*source +oldest_first"),
    ],
)
def test_another_meaning_is_an_error(source, change, message):
    with pytest.raises(CrossBackendIncompatibleError, match=message):
        check_interface(source, **{**INTERFACE, **change})


def test_two_actuators_on_one_joint_are_both_compared(tmp_path):
    ExperimentTracker(tmp_path, {"a": 1}).start().record_interface(joints=["hip", "hip"], kp=[20, 0])
    report = check_interface(tmp_path, joints=["hip", "hip"], kp=[30, 0])
    assert [(each.key, each.subjects) for each in report.labelled("warning")] == [("kp", ("hip",))]


@pytest.mark.parametrize(
    "change",
    [
        terms({"kind": "gyroscope"}),
        terms({"scales": 1}),
        terms({"history": 4}),
        terms({"clip": [5, -5]}),
        {"terms": {"absent": {}}},
        {"history_layout": "time"},
        {"action_clip": "wide"},
    ],
)
def test_a_malformed_description_is_an_error(source, change):
    with pytest.raises(Sim2SimError, match=r"takes|Did you mean|cannot be|is not a term"):
        check_interface(source, **{**INTERFACE, **change})
